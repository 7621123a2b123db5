"""Annotations that Semantic Kernel takes and pydantic does not."""

import pytest

from tests.tools.support import HEADER, call, health

TYPES = """
import dataclasses
from typing import TYPE_CHECKING, Any, Callable, Generic, List, NotRequired, Optional, Protocol, TypedDict, TypeVar
if TYPE_CHECKING:
    from decimal import Context

class Lamp(TypedDict):
    id: Annotated[int, "Its number"]
    is_on: bool | None
    label: NotRequired[str]

class Room(TypedDict, total=False):
    lamps: list[Lamp]
    annex: "Room"

class Point:
    x: int
    def __init__(self, x): self.x = x
    def __repr__(self): return f"<{self.x!r}>"

@dataclasses.dataclass
class Scene:
    lamp: Lamp

class Named(Protocol):
    name: str

T = TypeVar("T")
class Box(TypedDict, Generic[T]):
    item: T
"""
CASES = [
    ("Lamp", {"id": 1, "is_on": True}, "{'id': 1, 'is_on': True}"),
    ("Lamp", {"id": 1, "colour": "red"}, "{'id': 1, 'colour': 'red'}"),
    ("Annotated[Optional[Lamp], 'A lamp']", {"id": 1}, "{'id': 1}"),
    ("List['Lamp']", [{"id": 1}], "[{'id': 1}]"),
    ("dict[str, Lamp]", {"a": {"id": 1}}, "{'a': {'id': 1}}"),
    ("Room", {"annex": {"lamps": [{"id": 1}]}}, "{'annex': {'lamps': [{'id': 1}]}}"),
    ("Box[int]", {"item": 1}, "{'item': 1}"),
    ("Scene", {"lamp": {"id": 1}}, "Scene(lamp={'id': 1})"),
    ("Point | None", {"x": 1}, "<1>"),
    ("tuple[Point, ...]", [{"x": 1}], "(<1>,)"),
    ("dict[str, list[Point]]", {"a": [{"x": 1}]}, "{'a': [<1>]}"),
    ("Named", {"name": "a"}, "{'name': 'a'}"),
    ("list['Context']", [1], "[1]"),
    ("Callable[[int], int] | int", 1, "1"),
    ("object", [1], "[1]"),
    ("T", 1, "1"),
]


@pytest.mark.parametrize("future", ["", "from __future__ import annotations\n"])
async def test_f70_each_type_gets_its_value(bench, future):
    functions = (f"@kernel_function\ndef f{n}(it: {case[0]}): return repr(it)" for n, case in enumerate(CASES))
    bench.plugin("p", "\n".join([TYPES, *functions]), header=future + HEADER)
    async with bench.open() as box:
        assert (health(box, "p").cause, list(health(box, "p").warnings)) == (None, [])
        results = [(await call(box, f"p.f{n}", it=case[1])).result for n, case in enumerate(CASES)]
        assert results == [case[2] for case in CASES]
        lamp = box.tools["p.f0"].schema["properties"]["it"]
        assert (lamp["required"], lamp["properties"]["id"]) == (
            ["id"],
            {"type": "integer", "description": "Its number"},
        )
        assert (await call(box, "p.f0", it={"id": "one"})).status == "error"
