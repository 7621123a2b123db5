"""Arithmetic as people type it. Nothing is passed to `eval`, and a result is exact unless it starts with ≈."""

from typing import Annotated

from semantic_kernel.functions import kernel_function

from kernel_host.packs.calculator import examples


@kernel_function(description="Calculate the value of an arithmetic expression.")
@examples.CALCULATE
async def calculate(
    expression: Annotated[str, "The arithmetic expression, such as (2 + 3) * 4, 15% of 80, sqrt(2) or average(3, 5)."],
) -> str:
    from kernel_host.packs.calculator.parser import evaluate

    return evaluate(expression)
