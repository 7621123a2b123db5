"""Arithmetic as people type it. Nothing is passed to `eval`, and a result is exact unless it starts with ≈."""

from typing import Annotated

from semantic_kernel.functions import kernel_function

from kernel_host import hints
from kernel_host.packs._text import example

# In each request, the expression is in braces.
REQUESTS = (
    "calculate {48 * 17}",
    "calculate {(120 + 35) / 5}",
    "what is {7 + 8}",
    "what's {1,250 - 399}",
    "what is {12 times 9}",
    "how much is {96 divided by 8}",
    "what's {18% of 240}",
    "work out {35 percent of 60}",
    "compute {3^7}",
    "what is {2 to the power of 12}",
    "what's the {square root of 169}",
    "find the {cube root of 64}",
    "evaluate {4.5 * (2 - 0.25)}",
    "solve {81 / 9 + 6}",
    "{640 / 16}",
    "{19 plus 23}",
    "what does {14 x 6} equal",
    "tell me the result of {500 minus 137}",
    "do the math: {sqrt(50) * 2}",
    "give me the answer to {13 squared}",
    "can you figure out {100 mod 7}",
)


@kernel_function(description="Calculate the value of an arithmetic expression.")
@hints(
    read_only=True,
    capabilities=["calculations", "arithmetic", "math"],
    examples=[
        *(
            example(text.replace("{", "").replace("}", ""), expression=text.partition("{")[2].partition("}")[0])
            for text in REQUESTS
        ),
        example("calculate something for me"),
        example("I need to do a calculation"),
    ],
    counterexamples=[
        "solve 2x + 3 = 11 for x",
        "what is 30 miles in kilometres",
        "calculate my mortgage payment",
        "explain how long division works",
        "what is the derivative of x^2",
        "is 91 a prime number",
    ],
)
async def calculate(
    expression: Annotated[str, "The arithmetic expression, such as (2 + 3) * 4, 15% of 80 or sqrt(2)."],
) -> str:
    from kernel_host.packs.calculator.parser import evaluate

    return evaluate(expression)
