import pytest

from tests.law.commentary_server import Onlinekommentar
from tests.law.fedlex_server import Fedlex
from tests.packs.support import lend


@pytest.fixture
def settings():
    """The running pack's settings, which a test may change."""
    values = {"base_url": "http://127.0.0.1:1"}
    with lend(settings=values):
        yield values


@pytest.fixture
def fedlex(settings):
    with Fedlex() as server:
        settings["base_url"] = server.url
        yield server


@pytest.fixture
def commentaries(settings):
    with Onlinekommentar() as server:
        settings["base_url"] = server.base_url
        yield server
