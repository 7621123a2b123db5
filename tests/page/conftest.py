import shutil

import pytest

from tests.page.browser import Tab, open_chromium
from tests.page.firm import open_firm


@pytest.fixture(scope="package")
def running_firm(tmp_path_factory):
    with open_firm(tmp_path_factory.mktemp("firm")) as firm:
        yield firm


@pytest.fixture
def firm(running_firm):
    return running_firm.reset()


# For one module at a time: Playwright keeps an event loop running, beside which no asynchronous test could.
@pytest.fixture(scope="module")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with open_chromium(program) as browser:
        yield browser


@pytest.fixture
def tabs(chromium, firm):
    """Opens the page as some key. No test may leave a script error, a breach of the policy or an outside request."""
    opened = []

    def open_tab(tenant="alice", path="/", served=None, **options):
        opened.append(Tab(chromium, served or firm.served, **options))
        return opened[-1].open(tenant, path)

    yield open_tab
    for tab in opened:
        tab.page.context.close()
    assert [fault for tab in opened for fault in tab.faults] == []
