from itertools import pairwise

import numpy as np
import pytest

from kernel_host.routing.rank.encoder import unit_rows
from kernel_host.routing.read.word_votes import WordVotes

EMPTY = WordVotes.empty()
RANDOM = np.random.default_rng(0)
VOTERS, WORDS = (unit_rows(RANDOM.normal(size=(count, EMPTY.voters.shape[1])).astype(np.float32)) for count in (30, 8))
WITHIN = [0, 1] * 5 + [0, 1, 2, 3] * 5
LABELS = np.array([WITHIN, np.multiply(WITHIN, [0, 1] * 15), np.multiply(WITHIN, [1, 1, 0] * 10)])


@pytest.mark.parametrize("cuts", [(0, 10, 30), (0, 1, 4, 29, 30), range(31)])
def test_votes_extended_in_steps_equal_those_solved_at_once(cuts):
    votes = EMPTY
    for start, stop in pairwise(cuts):
        votes = votes.extended(VOTERS[start:stop], LABELS[:, start:stop], max(WITHIN[:stop]) + 1)
    assert votes.of(WORDS) == pytest.approx(EMPTY.extended(VOTERS, LABELS, 4).of(WORDS), abs=2e-3)


def test_a_voter_gets_its_own_label():
    assert EMPTY.extended(VOTERS, LABELS, 4).of(VOTERS) == pytest.approx(np.eye(4)[:, LABELS], abs=0.15)


def test_extending_leaves_the_earlier_votes_as_they_were():
    earlier = EMPTY.extended(VOTERS[:10], LABELS[:, :10], 2)
    before = earlier.of(WORDS)
    earlier.extended(VOTERS[10:], LABELS[:, 10:], 4)
    assert np.array_equal(earlier.of(WORDS), before)


def test_thinning_keeps_the_voters_that_no_other_speaks_for():
    twice = np.concatenate([VOTERS[:10], VOTERS]), np.concatenate([LABELS[:, :10], LABELS], axis=1)
    thinned = EMPTY.extended(*twice, 4).thinned(20)
    assert len(thinned.voters) == 20
    assert thinned.of(VOTERS[10:]) == pytest.approx(np.eye(4)[:, LABELS[:, 10:]], abs=0.15)
