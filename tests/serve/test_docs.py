"""The server's pages state the numbers that the code uses."""

import re
from pathlib import Path

from kernel_host.serve import limits, trust
from kernel_host.serve.keys import Tenant
from kernel_host.serve.metrics import Metrics

DOCS = Path(__file__).parents[2] / "docs"
RUNNING = (DOCS / "running-a-server.md").read_text("utf-8")


def test_the_agreements_that_a_limit_needs():
    rows = re.findall(
        r"^\| (\d) \| (\d+) \| (\d+) \| (\d+) \|$", (DOCS / "gateway.md").read_text("utf-8"), re.MULTILINE
    )
    assert len(rows) == 3
    for max_wrong, *totals in rows:
        assert [trust.enough(wrong, int(max_wrong) / 100) - wrong for wrong in (0, 1, 5)] == list(map(int, totals))


def test_every_limit_is_stated():
    for name, value in vars(limits).items():
        if name.startswith("MAX_"):
            stated = f"{value // 2**20} MB" if "BYTES" in name else f"{value:,}"
            assert re.search(rf"\b{stated}\b", RUNNING), name


def test_every_metric_is_explained():
    names = re.findall(r"^# TYPE kernel_host_(\w+)", Metrics().text_for(Tenant("a", True)).decode(), re.MULTILINE)
    assert names and [name for name in names if f"`{name}`" not in RUNNING and not name.endswith("_created")] == []
