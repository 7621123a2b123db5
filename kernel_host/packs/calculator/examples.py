"""Routing hints. In each request the expression is in braces, with the words that say what to do with its numbers."""

from kernel_host import hints
from kernel_host.packs._text import example, marked

_REQUESTS = """
    calculate {48 * 17} | calculate {(120 + 35) / 5} | what is {7 + 8} | what's {1,250 - 399} | {640 / 16}
    what is {12 times 9} | how much is {96 divided by 8} | compute {3^7} | {19 plus 23} | {902 - 77} | {6*14}
    what is {2 to the power of 12} | evaluate {4.5 * (2 - 0.25)} | solve {81 / 9 + 6} | what does {14 x 6} equal
    tell me the result of {500 minus 137} | do the math: {sqrt(50) * 2} | give me the answer to {13 squared}
    can you figure out {100 mod 7} | {75 minus 18} | what's {-8 + 31} | {33 * 3} = | {seven times eleven}
    what is {forty two divided by six} | {27 multiplied by 4} | what's {9 cubed} | what is {6 factorial}
    what's the {square root of 169} | find the {cube root of 64} | {square root of 25/49} | {sqrt 81}
    what is the {square of 17} | {log base 2 of 512} | what's {sin 45 degrees} | {84 over 12} | {11 plus 4 times 6}
    what's {18% of 240} | work out {35 percent of 60} | {7.5% of 1,200} | how much is {12% of 90 euros}
    {25% off 64} | what is {30% off $120} | how much is {15 percent off of 200} | {70 plus 8%} | {$45 minus 10%}
    what's an {18% tip on $62} | {56 with 25% off} | what's {240 decreased by 5%} | what is {64 increased by 25%}
    {increase 300 by 12%} | {reduce 90 by 30%} | {add 19% to 250} | {take 15% off 140} | what is {10% more than 70}
    {what percent of 60 is 9} | {what percentage is 14 of 56} | {12 is what percent of 48} | {3/8 as a percentage}
    what's {18 out of 24 as a percent} | {percent change from 40 to 52} | what is {5/8 as a decimal}
    {3/5 of 200} | what is {7/8 of 64} | what's {half of 86} | {a quarter of 300} | what is {three fifths of 45}
    what is {5/6 divided by 2/3} | {1/3 + 1/6} | what's {2 3/4 times 8} | {12 ÷ 3/4} | what is {2/5 squared}
    what's {27 to the power of 2/3} | {3 1/3 - 1 1/6} | {two and a half times 14}
    {2.5k * 4} | what is {80k / 12} | how much is {3 million times 7} | what's {1.2 billion divided by 400}
    {add 14 and 29} | {add 8 to 61} | please {add up 4, 17 and 22} | can you {add 250 and 175} | {add 3.5, 9 and 1}
    {subtract 9 from 44} | {subtract 5% from 380} | {take 12 from 90} | {take 6 away from 31} | {deduct 40 from 500}
    {multiply 16 by 25} | {multiply 7 and 13} | {divide 144 by 9} | could you {divide 75 by 4}
    what's the {sum of 18 and 46} | {sum of 5, 10, 15 and 20} | what is the {total of 12.50, 8 and 3.25}
    what is the {product of 6 and 21} | {difference between 82 and 19} | what's the {difference between 7.5 and 12}
    what is {8 less than 50} | what's {14 more than 39} | {average of 12, 15 and 27} | find the {median of 9, 2, 14}
    what's the {average of 70 and 95} | what is the {mean of 4, 8, 6, 2} | {gcd of 48 and 180} | {lcm of 6 and 15}
    {double 38} | what's {twice 64} | {triple 17} | {halve 250} | what is the {remainder of 59 divided by 7}
    {split 96 between 3 people} | {split $210 among 6} | {split 75 three ways} | {share 500 equally between 8}
    {round 2.71828 to 3 decimal places} | {round 18.456 to 1 decimal} | {round 1,267 to the nearest hundred}
    {one third of 36} | {five eighths of 48} | what is {a sixth of 72} | {three quarters of 1,000} | {four thirds of 6}
    what's {6% of 820 dollars} | {40 pounds plus 12%} | {split 130 dollars between 4 friends}
    what is {5 to the 4th power} | {2 to the 3rd} | {60 plus 7% tax} | how much is {$35 with a 20% tip}
    {round 7.5} | what's {22/7 rounded to 2 decimals}
"""

CALCULATE = hints(
    read_only=True,
    capabilities=["calculations", "arithmetic", "math"],
    examples=[
        *marked(_REQUESTS, "expression"),
        example("calculate something for me"),
        example("I need to do a calculation"),
    ],
    counterexamples=[
        "solve 2x + 3 = 11 for x",
        "what is 30 miles in kilometres",
        "calculate my mortgage payment",
        "explain how long division works",
        "is 3 less than 8",
        "what is the derivative of x^2",
        "is 91 a prime number",
        "is 17 more than 12",
        "add milk and eggs to my list",
        "add 2 chairs to the order",
        "what's the difference between a frog and a toad",
        "what is the average salary of a nurse",
        "split the file into 3 parts",
        "call 212-555-0147",
        "what is 50 dollars in euros",
    ],
)
