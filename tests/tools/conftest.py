import pytest

from tests.tools.support import Bench


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
