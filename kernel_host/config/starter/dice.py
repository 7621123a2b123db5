"""A sample drop-in. Every .py file in this folder is loaded: copy this one, change it or delete it."""

import random
from typing import Annotated

from semantic_kernel.functions import kernel_function

from kernel_host import ToolError, hints


@kernel_function(description="Roll a die")
@hints(
    read_only=True,  # without this, each call waits for a yes
    capabilities=["dice"],
    examples=[
        {"text": "roll a die", "arguments": {}},
        {"text": "roll the dice", "arguments": {}},
        {"text": "throw a die for me", "arguments": {}},
        {"text": "roll a die with 20 sides", "arguments": {"sides": 20}},
        {"text": "throw a 12 sided die", "arguments": {"sides": 12}},
    ],
    counterexamples=["roll back the release", "who invented dice"],
)
def roll_die(sides: Annotated[int, "How many sides the die has"] = 6) -> str:
    if sides < 2:
        raise ToolError("A die needs at least 2 sides.")
    return f"You rolled {random.randint(1, sides)} of {sides}."
