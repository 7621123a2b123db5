import pytest

from tests.tools.support import Bench
from tests.tools.web import Web


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def web(bench):
    with Web() as web:
        bench.configure({"s": {"url": web.url}})
        yield web
