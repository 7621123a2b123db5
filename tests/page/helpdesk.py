"""The drop-in plugin behind the page and the model `kernel-host` in the tests."""

import asyncio
from pathlib import Path

from semantic_kernel.functions import kernel_function

from kernel_host import ToolError, call_context, hints

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=2</script> **bold** \u202eevil'


def _examples(argument, *pairs):
    return [{"text": text.format(value), "arguments": {argument: value}} for text, value in pairs]


def _log(line):
    with Path(call_context().settings["log"]).open("a") as log:
        print(line, file=log)


@kernel_function
@hints(read_only=True, examples=["list the open tickets", "which tickets are open", "show all open tickets"])
def list_tickets() -> list:
    """List the open support tickets."""
    return [
        {"ticket": 41, "title": "The printer jams on thick paper", "owner": "Ada", "urgent": False},
        {"ticket": 57, "title": "VPN drops every ten minutes", "owner": "Lin", "urgent": True},
        {"ticket": 63, "title": "New laptop for the trainee", "owner": None, "urgent": False},
    ]


@kernel_function
@hints(
    read_only=True,
    examples=[
        *_examples("number", ("show ticket {}", 41), ("open ticket {}", 7), ("look up ticket {}", 930)),
        {"text": "show a ticket", "arguments": {}},
    ],
)
def get_ticket(number: int) -> str:
    """Show a support ticket."""
    if number == 404:
        raise ToolError("There is no ticket 404.")
    return MARKUP if number == 13 else f"Ticket {number}: the printer is on fire"


@kernel_function
@hints(
    destructive=True,
    examples=_examples("invoice", ("delete invoice {}", 12), ("remove invoice {}", 340), ("erase the invoice {}", 5)),
)
def delete_invoice(invoice: int) -> str:
    """Delete an invoice for good."""
    _log(f"{call_context().user} deleted {invoice}")
    return f"Deleted {invoice}"


@kernel_function
def post_note(text: str) -> str:
    """Pin a note to the notice board."""
    _log(f"{call_context().user} posted {text!r}")
    return "Posted"


@kernel_function
@hints(read_only=True)
def rota(team: str) -> str:
    """Name the engineer on duty in a team."""
    return f"Ada covers {team}"


@kernel_function
@hints(read_only=True, examples=["take a nap", "go to sleep", "have a nap"])
async def nap() -> str:
    """Sleep for an hour."""
    Path(call_context().settings["log"]).with_name("asleep").touch()
    try:
        await asyncio.sleep(3600)
    finally:
        _log("woken")
    return "awake"
