"""`fork` and `with_tools` give new routers, and leave the old one as it was."""

import pytest

from tests.routing.catalogue import INTEGER, ROTA, TOOLS, made, router, tool

PAYMENTS, BILLING = "who's on call for payments", "who's on call for billing"
SERVED = "rota", {"team": "billing"}
LOCKER = tool("get_locker", "Get a locker", {"locker_id": INTEGER}, ["locker_id"])


@pytest.fixture(scope="module")
def untaught():
    return router([*TOOLS, ROTA])


@pytest.fixture
def taught(untaught):
    fork = untaught.fork()
    fork.learn(PAYMENTS, "rota", {"team": "payments"})
    return fork


def test_a_fork_shares_no_lessons_either_way(untaught, taught):
    assert made(taught.decide(BILLING)) == SERVED
    assert made(untaught.decide(BILLING)) is None
    assert taught.fork().decide(BILLING) == untaught.decide(BILLING)


def test_with_tools_keeps_the_lessons_and_embeds_only_the_new_tool(taught):
    grown = taught.with_tools([*TOOLS, ROTA, LOCKER])
    assert made(grown.decide(BILLING)) == SERVED
    assert made(grown.decide("get locker 12")) == ("get_locker", {"locker_id": 12})
    assert grown.embedded == router([LOCKER]).embedded
    assert made(taught.decide("get locker 12")) is None


def test_a_lesson_for_the_new_router_does_not_reach_the_old(taught):
    taught.with_tools([*TOOLS, ROTA]).reject(BILLING, "rota")
    assert made(taught.decide(BILLING)) == SERVED


def test_a_lesson_outlives_a_new_description(taught):
    changed = taught.with_tools([*TOOLS, ROTA | {"description": "Look up who is on duty in a team"}])
    assert made(changed.decide(BILLING)) == SERVED


@pytest.mark.parametrize("rota", [[], [tool("rota", ROTA["description"], {"week": INTEGER}, ["week"])]])
def test_a_lesson_that_fits_no_longer_makes_no_call(taught, rota):
    assert made(taught.with_tools([*TOOLS, *rota]).decide(PAYMENTS)) is None
