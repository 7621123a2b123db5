"""The drop-in plugin of the MCP server's tests."""

import asyncio
import os

from semantic_kernel.functions import kernel_function

from kernel_host import ToolError, call_context, hints

print("a plugin that prints as it loads")


@kernel_function
@hints(read_only=True)
def get_ticket(number: int, project: str) -> str:
    """Show a support ticket."""
    print("a plugin that prints as it runs")
    if number == 0:
        raise ToolError("There is no ticket 0.")
    return f"{project}-{number}: the printer is on fire in Zürich"


@kernel_function
@hints(destructive=True)
def delete_invoice(invoice: int) -> str:
    """Delete an invoice for good."""
    with open(call_context().settings["log"], "a") as log:  # noqa: PTH123
        print(invoice, file=log)
    return f"Deleted {invoice}"


@kernel_function
@hints(read_only=True)
def show_token() -> str:
    """Show the access token."""
    return f"The token is {os.environ['DESK_API_KEY']}"


@kernel_function
@hints(read_only=True)
def who_am_i() -> str:
    """Name the caller."""
    return str(call_context().user)


@kernel_function
@hints(read_only=True)
async def count_stock() -> str:
    """Count what is in the warehouse."""
    for shelf in "ABC":
        call_context().progress(f"Shelf {shelf}")
        await asyncio.sleep(0)
    return "3 shelves"


@kernel_function
def wipe_disk() -> str:
    """Wipe the disk."""
    return "wiped"
