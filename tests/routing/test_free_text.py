"""A tool with many examples and several arguments for plain words reads each word in its sentence."""

from functools import cache
from itertools import product

import numpy as np
import pytest

from kernel_host.routing.rank.encoder import MAX_TOKENS, load_encoder
from tests.routing.catalogue import TEXT, made, router, tool

PLANTS = ["sweet basil", "garlic", "runner beans", "kale", "wild thyme", "leeks", "red onions", "fennel"]
BEDS = ["herb spiral", "greenhouse", "north border", "cold frame", "orchard", "raised bed", "polytunnel"]
WORDINGS = ["sow {plant} in the {bed}", "plant {plant} in the {bed}", "the {bed} gets {plant}"]
EXAMPLES = [
    (WORDINGS[at % 3].format(plant=plant, bed=bed), {"plant": plant, "bed": bed})
    for at, (plant, bed) in enumerate(product(PLANTS, BEDS))
]


@cache
def garden(examples):
    properties = {"plant": TEXT, "bed": TEXT}
    return router([tool("sow", "Sow a plant in a bed", properties, properties, examples=EXAMPLES[:examples])])


def reads_in_context(one):
    return one._dialogue().pipeline.entry_of("sow").reads_in_context


def test_only_many_examples_are_worth_a_pass():
    assert (reads_in_context(garden(20)), reads_in_context(garden(56))) == (False, True)


def test_new_values_of_several_words_reach_their_arguments():
    best = garden(56).decide("sow purple carrots in the east border").best
    assert best.arguments == {"plant": "purple carrots", "bed": "east border"}


def test_lessons_carry_a_tool_past_that_number_of_examples():
    learner = garden(20).fork()
    for text, arguments in EXAMPLES[20:]:
        learner.learn(text, "sow", arguments)
        assert made(learner.decide("sow garlic in the orchard")) == ("sow", {"plant": "garlic", "bed": "orchard"})
    assert reads_in_context(learner)


def test_a_word_has_another_vector_in_another_sentence():
    in_context = load_encoder().in_context
    river, money = in_context(("the", "river", "bank"))[2], in_context(("the", "savings", "bank"))[2]
    assert not np.allclose(river, money, atol=0.05)


@pytest.mark.parametrize("words", [["xqzjvkwp" * 9] * 30, ["sow"] * (MAX_TOKENS + 5)])
def test_words_past_the_encoder_s_length_have_no_context(words):
    rows = load_encoder().in_context(tuple(words))
    assert (len(rows), rows[0].any(), rows[-1].any()) == (len(words), True, False)
