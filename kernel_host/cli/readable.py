"""Lays a result out for reading: JSON objects as fields, lists of records as tables. No value is left out."""

import json
from collections.abc import Sequence
from textwrap import TextWrapper
from typing import Any

from rich.cells import cell_len
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from kernel_host.cli.output import Style
from kernel_host.cli.text import inert, one_line

# Past these a layout is slow, or too narrow to help, and the JSON is printed as it came.
MAX_LAID_OUT_CHARS = 100_000
MAX_RECORDS = 500
MAX_VALUES = 3_000
MAX_DEPTH = 8
# A column counts as this wide at most when deciding whether a table fits: longer cells wrap well enough.
WRAPPED_WIDTH = 30


def readable(text: str, width: int) -> RenderableType | None:
    """Return a layout for a JSON object or array, or None for text that is better printed as it is."""
    is_large = len(text) > MAX_LAID_OUT_CHARS or text.count("{") + text.count("[") > MAX_RECORDS
    if is_large or not text.lstrip().startswith(("{", "[")):
        return None
    try:
        # Numbers stay as they were written: 19.90 is a price, not 19.9.
        value = json.loads(text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_record)
        return _layout(value, width, 0) if _count(value) <= MAX_VALUES else None
    except (ValueError, RecursionError):
        return None


def wrapped(text: str, width: int) -> str:
    """Break long lines between words. Indented lines are likely code, and addresses stay whole to be copied."""
    if len(text) > MAX_LAID_OUT_CHARS:
        return text
    wrapper = TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    return "\n".join(
        wrapper.fill(line) if line[width:] and not line[0].isspace() else line for line in text.split("\n")
    )


def grid(rows: Sequence[Sequence[Text]], header: Sequence[str] = ()) -> Table:
    """A table without borders whose cells wrap and are never cut."""
    titles = header or [""] * max(map(len, rows), default=0)
    columns = [Column(Text(one_line(title)), overflow="fold") for title in titles]
    table = Table(*columns, box=None, pad_edge=False, show_header=bool(header), header_style=Style.STRONG)
    for row in rows:
        table.add_row(*row)
    return table


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a repeated key would hide a value")
    return record


def _count(value: Any) -> int:
    return 1 if _is_simple(value) else sum(map(_count, value.values() if isinstance(value, dict) else value))


def _layout(value: Any, width: int, depth: int) -> RenderableType:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if _is_simple(value):
        return Text(_simple(value))
    if isinstance(value, dict):
        return _fields(value, width, depth)
    if table := _table(value, width):
        return table
    items = Table.grid(Column(width=2), Column(overflow="fold"))
    for item in value:
        items.add_row(Text("•"), _layout(item, width - 2, depth + 1))
    return items


def _fields(record: dict[str, Any], width: int, depth: int) -> RenderableType:
    parts: list[RenderableType] = []
    run: list[list[Text]] = []
    for name, value in record.items():
        label = Text(one_line(name), Style.QUIET)
        if _is_simple(value):
            run.append([label, Text(_simple(value))])
            continue
        if run:
            parts.append(grid(run))
            run = []
        parts += [label, Padding(_layout(value, width - 2, depth + 1), (0, 0, 0, 2), expand=False)]
    return Group(*parts, *([grid(run)] if run else []))


def _table(records: list[Any], width: int) -> Table | None:
    if not all(isinstance(record, dict) and record and all(map(_is_simple, record.values())) for record in records):
        return None
    names = list(dict.fromkeys(name for record in records for name in record))
    if len(names) > width:
        return None
    rows = [[_simple(record[name]) if name in record else "" for name in names] for record in records]
    needed = sum(min(max(map(cell_len, column)), WRAPPED_WIDTH) + 2 for column in zip(names, *rows, strict=True))
    return grid([[Text(cell) for cell in row] for row in rows], names) if needed <= width else None


def _is_simple(value: Any) -> bool:
    """Whether a value reads well in one cell. A list does if commas can separate its items."""
    if isinstance(value, list):
        return all(isinstance(item, str) and 0 < len(item) <= WRAPPED_WIDTH and "," not in item for item in value)
    return not (isinstance(value, dict) and value)


def _simple(value: Any) -> str:
    if isinstance(value, str):
        return inert(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(inert, value)) if value else "(none)"
