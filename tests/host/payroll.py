"""A drop-in that the host tests' workspace marks as private."""

from semantic_kernel.functions import kernel_function

from kernel_host import ToolError, hints


@kernel_function
@hints(
    read_only=True,
    examples=[
        {"text": "salary of employee 17", "arguments": {"employee": 17}},
        {"text": "what is the salary of employee 204", "arguments": {"employee": 204}},
    ],
)
def salary(employee: int) -> str:
    """Look up an employee's salary."""
    if employee == 0:
        raise ToolError("The row of Grace, 88,000, is locked.")
    return "Grace earns 88,000"
