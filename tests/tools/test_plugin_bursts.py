"""More calls at once than a plugin has threads."""

import asyncio
import sys
import threading

import psutil
import pytest

from kernel_host.tools.plugins import threads
from tests.tools.support import call, until

# No call returns until `count` of them are running, so calls that ran one by one would never end.
MEETING = """
import threading
waves = threading.Barrier(%d)

@kernel_function
%s meet():
    waves.wait(30)
    return "met"
"""


@pytest.mark.skipif(sys.platform == "win32", reason="counts file descriptors")
@pytest.mark.parametrize(
    ("kind", "width"), [("def", threads.MAX_SPARE_THREADS), ("async def", threads.MAX_SPARE_LOOPS)]
)
async def test_f76_f77_a_burst_runs_in_waves_and_leaves_no_thread_or_descriptor(bench, kind, width):
    bench.plugin("p", MEETING % (width, kind))
    async with bench.open() as box:
        descriptors = psutil.Process().num_fds()
        calls = await asyncio.gather(*(call(box, "p.meet") for _ in range(3 * width)))
        assert {made.result for made in calls} == {"met"}
        await until(lambda: not any(thread.name == "plugin p, spare" for thread in threading.enumerate()))
        assert psutil.Process().num_fds() <= descriptors


async def test_f76_time_in_the_queue_does_not_count(bench, monkeypatch):
    monkeypatch.setattr(threads, "MAX_SPARE_THREADS", 0)
    bench.plugin("p", "@kernel_function\ndef nap(): time.sleep(0.1)")
    async with bench.configure(local=[{"name": "p", "timeout": 2}]).open() as box:
        calls = await asyncio.gather(*(call(box, "p.nap") for _ in range(25)))
    assert {made.status for made in calls} == {"ok"}


async def test_f76_a_queue_that_never_moves_fails_the_call_which_then_never_runs(bench, monkeypatch):
    monkeypatch.setattr(threads, "MAX_SPARE_THREADS", 0)
    code = "import threading\nfree, ran = threading.Event(), []\n@kernel_function\ndef hold(n: int):"
    bench.plugin("p", f"{code}\n    ran.append(n)\n    free.wait(60)\n    return ran")
    async with bench.configure(local=[{"name": "p", "timeout": 2}]).open() as box:
        first, second = await asyncio.gather(call(box, "p.hold", n=1), call(box, "p.hold", n=2))
        assert "timed out" in first.result and "was not run" in second.result
        sys.modules["p"].free.set()
        assert (await call(box, "p.hold", n=3)).result == "[1,3]"
