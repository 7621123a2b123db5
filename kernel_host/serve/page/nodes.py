"""Turns a model's Markdown and a tool's result into nodes, which the page draws without parsing any HTML.

A node is a string, which stays text, or `[tag, attributes, *children]`. Tags and attributes come from this file alone,
but for the address of a link, which is a web or mail address. An image becomes a link, so that nothing is fetched.
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from kernel_host.visible import inert

Node = str | list[Any]

MAX_DEPTH = 40
MAX_RESULT_DEPTH = 6
MAX_COLUMNS = 20

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://[^\s<>\"`\\]+")
_CLOSING = ".,;:!?'»”’]}*"
# A tab or a run of spaces inside a line, or the head of a diff: the text counts on characters of one width.
_ALIGNED = re.compile(r"\t|\S {3,}\S|^@@ -\d", re.MULTILINE)
# The page's own title is the only first-level heading.
_HEADINGS = {f"h{level}": f"h{min(level + 1, 6)}" for level in range(1, 7)}


def markdown(text: str) -> list[Node]:
    """One node for each block."""
    root: list[Any] = []
    _add(_MARKDOWN.parse(inert(text)), [root], in_link=False)
    return root


def _add(tokens: Sequence[Token], opened: list[list[Any]], *, in_link: bool) -> None:
    for token in tokens:
        parent = opened[-1]
        if token.nesting > 0:
            element = _element(token) if len(opened) < MAX_DEPTH else None
            if element:
                parent.append(element)
            opened.append(element or parent)
        elif token.nesting < 0:
            opened.pop()
        elif token.type == "inline":
            _add(token.children or (), opened, in_link=False)
        else:
            parent += _leaf(token, in_link=in_link)
        in_link = token.type == "link_open" or (in_link and token.type != "link_close")


def _element(token: Token) -> list[Any] | None:
    if token.type == "link_open":
        href = str(token.attrs["href"])
        return ["a", {"href": href}] if _LINKABLE.match(href) else None
    if token.hidden:  # a paragraph of a tight list
        return None
    attributes = {"start": token.attrs["start"]} if "start" in token.attrs else {}
    if "style" in token.attrs:
        attributes["class"] = str(token.attrs["style"]).removeprefix("text-align:")
    return [_HEADINGS.get(token.tag, token.tag), attributes]


def _leaf(token: Token, *, in_link: bool) -> list[Node]:
    text = inert(token.content)  # Once more, as an entity may have spelled a control character.
    match token.type:
        case "fence" | "code_block":
            return [["pre", {}, text.removesuffix("\n")]]
        case "code_inline":
            return [["code", {}, text]]
        case "softbreak" | "hardbreak":
            return [["br", {}]]
        case "hr":
            return [["hr", {}]]
        case "image":
            label, source = f"[image: {text}]" if text else "[image]", str(token.attrs["src"])
            return [["a", {"href": source}, label] if _LINKABLE.match(source) and not in_link else label]
    return [text] if in_link else _linked(text)


def _linked(text: str) -> list[Node]:
    """The text, in which each web address is a link."""
    nodes: list[Node] = []
    done = 0
    for match in _ADDRESS.finditer(text):
        address = match[0].rstrip(_CLOSING if "(" in match[0] else f"{_CLOSING})")
        nodes += [text[done : match.start()], ["a", {"href": address}, address]]
        done = match.start() + len(address)
    return [node for node in (*nodes, text[done:]) if node]


def result(text: str) -> Node:
    """JSON as tables, with no value left out; anything else as it is, since a tool's asterisk is no markup."""
    if text.lstrip().startswith(("{", "[")):
        try:
            # Numbers stay as they were written: 19.90 is a price, not 19.9.
            value = json.loads(text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_record)
            return ["div", {}, *_laid_out(value, 0)]
        except (ValueError, RecursionError):
            pass
    return ["pre" if _ALIGNED.search(text) else "p", {}, *_linked(inert(text) or "The result is empty.")]


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError("a repeated key would hide a value")
    return record


def _laid_out(value: Any, depth: int) -> list[Node]:
    if depth > MAX_RESULT_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, str):
        return _linked(inert(value))
    if isinstance(value, bool):
        return ["yes" if value else "no"]
    if not value:
        return ["(none)"]

    def cell(member: Any) -> Node:
        return ["td", {}, *_laid_out(member, depth + 1)]

    if isinstance(value, dict):
        fields: list[Node] = [
            ["tr", {}, ["th", {"scope": "row"}, inert(name)], cell(member)] for name, member in value.items()
        ]
        return [["table", {}, ["tbody", {}, *fields]]]
    are_records = all(isinstance(item, dict) and item for item in value)
    names = list(dict.fromkeys(name for item in value for name in item)) if are_records else []
    if not 0 < len(names) <= MAX_COLUMNS:
        return [["ul", {}, *(["li", {}, *_laid_out(item, depth + 1)] for item in value)]]
    head = ["tr", {}, *(["th", {"scope": "col"}, inert(name)] for name in names)]
    rows: list[Node] = [["tr", {}, *(cell(item.get(name, "")) for name in names)] for item in value]
    return [["table", {}, ["thead", {}, head], ["tbody", {}, *rows]]]
