"""A drop-in whose tool takes no time, so that all of a turn is the host's."""

from semantic_kernel.functions import kernel_function

from kernel_host import hints


@kernel_function(description="Show a support ticket")
@hints(
    read_only=True,
    examples=[
        {"text": "show ticket 4711", "arguments": {"number": 4711}},
        {"text": "what is the state of ticket 815", "arguments": {"number": 815}},
        {"text": "look up support ticket 90210", "arguments": {"number": 90210}},
        {"text": "show my ticket", "arguments": {}},
    ],
)
def show_ticket(number: int) -> str:
    return f"Ticket {number} is open."
