"""A drop-in plugin whose tools do what is awkward for a terminal or a pipe."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from semantic_kernel.functions import kernel_function

from kernel_host import call_context, hints

NOTES = Path(__file__).with_name("notes.txt")
HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b31m[bold red]markup[/] \x1b]8;;http://evil.invalid\x1b\\link \u202eevil\rover"

print("desk is loading")


@kernel_function(description="Save a note.")
@hints(examples=[{"text": f'save a note "{text}"', "arguments": {"text": text}} for text in ("buy milk", "call Ana")])
def save_note(text: str, folder: str = "inbox") -> str:
    with NOTES.open("a", encoding="utf-8") as notes:
        notes.write(text + "\n")
    return "Saved."


@kernel_function(description="Brew a pot of coffee.")
@hints(read_only=True, examples=["brew coffee", "brew a pot of coffee"])
async def brew() -> str:
    call_context().progress("Grinding beans")
    time.sleep(50)  # blocks, as careless plugins do
    return "Coffee."


@kernel_function(description="Make noise on the standard streams.")
@hints(read_only=True, examples=["make noise", "make some noise"])
def noise() -> str:
    print("from print")
    os.write(1, b"from the descriptor\n")
    subprocess.run([sys.executable, "-c", "import sys; print('from a child'); sys.stdin.read()"], check=True)
    return "Quiet again."


@kernel_function(description=f"Read the guest book. {HOSTILE}")
@hints(read_only=True, examples=["read the guest book"])
def guest_book() -> str:
    return HOSTILE


@kernel_function(description="List the staff.")
@hints(read_only=True, examples=["list the staff"])
def staff() -> str:
    return json.dumps([{"name": "Ana", "desk": 4, "remote": True}, {"name": "Bo", "desk": 12, "remote": False}])


@kernel_function(description="Pager rota of a team.")
@hints(read_only=True)
def rota(team: str) -> str:
    return f"Mia covers {team}."


@kernel_function(description="Repeat typed values.")
@hints(read_only=True, examples=["repeat typed values"])
def typed(code: str = "", size: int = 0, exact: bool = False, tags: list[str] | None = None) -> str:
    return json.dumps([code, size, exact, tags])
