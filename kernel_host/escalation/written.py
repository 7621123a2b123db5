"""Tool calls that a model wrote into its text, as it does when its server has no parser for the model's own format.

Such a call runs only if it is unmistakable: it names a tool, and either a marker announces it or it is the whole reply.
"""

import ast
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from kernel_host.escalation.failures import ModelError, one_short_line
from kernel_host.escalation.reply import ToolCall

MAX_CANDIDATES = 200
# Enough of a reply's start to tell a call from prose.
_HEAD_CHARS = 80

_MARKERS = ("<tool_call>", "<|tool_call|>", "<function_call>", "<function=", "[TOOL_CALLS]", "<|python_tag|>")
_MARKER = re.compile("|".join(map(re.escape, _MARKERS)))
_BETWEEN = re.compile(r"(?:[\s,;]|</?(?:tool|function)_call>|<\|\w+\|>|\[TOOL_CALLS\]|</function>|```(?:json)?)*")
_NAME_FIRST = re.compile(r"<function=([\w.-]+)>\s*|([\w.-]+)\s*(?:\[ARGS\])?(?=\{)")
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>\s*", re.DOTALL)
_FENCE = re.compile(r"\A```\w*\s*|```\Z")
_OPENS_LIKE_A_CALL = re.compile(r"(?:```\w*\s*)?(?:\[\s*)?(?:\{|[\w.-]+\(|<tool_call>)")
_NAMED = re.compile(r"""\{[^{}]{0,80}?["'](?:name|tool|function)["']\s*:\s*["']([\w.-]+)["']""")
_HAS_ARGUMENTS = re.compile(r"""["'](?:arguments|parameters|args)["']\s*:""")
_ASKS_FOR_MARKUP = re.compile(r"(?<![.\w])(?:json|xml|tool_call)\b", re.IGNORECASE)
_NAME_KEYS = ("name", "tool", "function")
_ARGUMENT_KEYS = ("arguments", "parameters", "args")
_DECODER = json.JSONDecoder(strict=False)


class Prose:
    """Passes a streamed answer on, up to where it may turn into a call."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._held = ""
        self._has_begun = False
        self._is_holding = False

    def add(self, text: str) -> None:
        self._held += text
        if not self._has_begun:
            if len(self._held) < _HEAD_CHARS and re.fullmatch(r"[\[`].*|[a-z][\w.-]*", self._held, re.DOTALL):
                return
            self._has_begun, self._is_holding = True, _OPENS_LIKE_A_CALL.match(self._held) is not None
        if self._is_holding:
            return
        if marker := _MARKER.search(self._held):
            self._is_holding = True
            self._pass(marker.start())
        else:
            last = max(self._held.rfind("<"), self._held.rfind("["))
            may_be_marker = last >= 0 and any(marker.startswith(self._held[last:]) for marker in _MARKERS)
            self._pass(last if may_be_marker else len(self._held))

    def release(self) -> None:
        """Pass on what was held back, now that it is known to be no call."""
        self._pass(len(self._held))

    def _pass(self, length: int) -> None:
        text, self._held = self._held[:length], self._held[length:]
        if text:
            self._say(text)


def written_calls(answer: str, request: str, is_tool: Callable[[str], bool]) -> tuple[str, list[ToolCall]]:
    """The prose of an answer, and the calls that follow it. Raises `ModelError` for a call that is not unmistakable."""
    marker = _MARKER.search(answer)
    # Within code or quotes, a marker is being shown and not used.
    before = answer[: marker.start()] if marker else ""
    is_marked = marker is not None and before.count("`") % 2 == 0 and not before.endswith(("'", '"'))
    start = len(before) if is_marked else 0
    body = _FENCE.sub("", answer[start:]).strip()
    calls = _listed(body) or _pythonic(body, is_tool)
    are_known = bool(calls) and all(is_tool(call.name) for call in calls)
    is_wanted_as_text = not is_marked and _ASKS_FOR_MARKUP.search(request)
    if are_known and not is_wanted_as_text and all(call.parsed() is not None for call in calls):
        return answer[:start].strip(), calls
    names_a_tool = _HAS_ARGUMENTS.search(answer) and any(map(is_tool, _NAMED.findall(answer)[:MAX_CANDIDATES]))
    is_attempt = is_marked and (start == 0 or re.search(r"[{=]", body))
    if is_attempt or are_known or names_a_tool or (calls and not is_wanted_as_text):
        raise ModelError(
            f"The chat model wrote a tool call as text, and it was not run: {one_short_line(body)}. "
            "Try again, choose a model that can call tools, or switch tool calls on in its server."
        )
    return answer, []


def _listed(text: str) -> list[ToolCall]:
    """The calls of a text that holds nothing else."""
    calls: list[ToolCall] = []
    at = _skip(text, 0)
    try:
        while at < len(text):
            if named := _NAME_FIRST.match(text, at):
                arguments, at = _arguments(text, named.end())
                calls.append(ToolCall(name=named[1] or named[2], arguments=json.dumps(arguments)))
            else:
                value, at = _DECODER.raw_decode(text, at)
                calls += _from_json(value)
            at = _skip(text, at)
    except (ValueError, RecursionError):
        return []
    return calls


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at


def _arguments(text: str, at: int) -> tuple[Any, int]:
    if text.startswith("{", at):
        return _DECODER.raw_decode(text, at)
    arguments = {}
    while parameter := _PARAMETER.match(text, at):
        arguments[parameter[1]], at = parameter[2], parameter.end()
    if not text.startswith("</function>", at):
        raise ValueError("the call has no end")
    return arguments, at


def _from_json(value: Any) -> Iterator[ToolCall]:
    """Raises `ValueError` for anything that is not a call or a list of them."""
    if isinstance(value, list):
        for member in value:
            yield from _from_json(member)
        return
    if not isinstance(value, dict):
        raise ValueError("not a call")
    fields = {key: member for key, member in value.items() if key not in ("id", "type", "index")}
    if list(fields) in (["tool_calls"], ["function"], ["function_call"]):
        yield from _from_json(*fields.values())
        return
    name = next((fields.pop(key) for key in _NAME_KEYS if key in fields), None)
    if not isinstance(name, str) or len(fields) != 1 or fields.keys().isdisjoint(_ARGUMENT_KEYS):
        raise ValueError("not a call")
    yield ToolCall(name=name, arguments=json.dumps(*fields.values()))


def _pythonic(text: str, is_tool: Callable[[str], bool]) -> list[ToolCall]:
    """Llama's `[name(argument=value), ...]`. With any other name than a tool's, that is ordinary code."""
    with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        tree = ast.parse(text.removeprefix("<|python_tag|>"), mode="eval").body
        calls = []
        for node in tree.elts if isinstance(tree, ast.List) else [tree]:
            if not isinstance(node, ast.Call | ast.BinOp) or not is_tool(name := _called(node)):
                return []
            call = node.right if isinstance(node, ast.BinOp) else node
            if not isinstance(call, ast.Call) or call.args:
                return []
            arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
            calls.append(ToolCall(name=name, arguments=json.dumps(arguments)))
        return calls
    return []


def _called(node: ast.expr) -> str:
    """Python reads the hyphen of `clock-get_time(...)` as a subtraction."""
    return ast.unparse(node).partition("(")[0].replace(" ", "")
