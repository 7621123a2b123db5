"""The examples of docs/plugins.md, run as they stand."""

import re
from pathlib import Path

from kernel_host.tools.records import Scope
from tests.tools.support import call

PAGE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")


async def test_the_examples_do_what_the_page_says(bench):
    for name, code in re.findall(r"`plugins/(\w+)\.py`:\n\n```python\n(.*?)```", PAGE, re.DOTALL):
        bench.plugin(name, code, header="")
    (bench.root / "tools.json").write_text(re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1])
    async with bench.open() as box:
        seats = await box.call(box.resolve("count_seats").name, {"room": "Lima"}, Scope())
        assert f"room=Lima\n{seats.result}\n" in PAGE
        assert (await box.call("rooms.book", {"room": "Oslo"}, Scope())).status == "declined"
        assert (await call(box, "notebook.add_note", text="hi")).result == "Noted for support."
        assert "notes.add_note" not in box.tools
