"""The result of `tools/call` as text, whatever kinds of content it holds and however sloppily."""

import json
from collections.abc import Mapping
from typing import Any

from kernel_host.errors import ToolError
from kernel_host.tools.results import binary_note


def text_of_result(result: Mapping[str, Any]) -> str:
    """Raises `ToolError` if the server marked the result as a failure."""
    content = result.get("content")
    blocks = content if isinstance(content, list) else [content] if content else []
    texts = [text for text in map(_text_of_block, blocks) if text]
    data = result.get("structuredContent", result.get("toolResult"))
    if data is not None and not (texts and _is_said(data, blocks, texts)):
        texts.append(json.dumps(data, ensure_ascii=False))
    if result.get("isError"):
        raise ToolError("\n".join(texts) or "The tool failed, and did not say why.")
    return "\n".join(texts)


def _is_said(data: Any, blocks: list[Any], texts: list[str]) -> bool:
    """Whether the text already holds the structured result. MCP asks servers to repeat it there, and not all do."""
    parsed, whole = [_parsed(text) for text in texts], "\n".join(texts)
    # A result has to be an object, so servers wrap any other value under a single key.
    value = next(iter(data.values())) if isinstance(data, dict) and len(data) == 1 else data
    if data in (*parsed, {}) or value in (*parsed, *texts, parsed, texts, whole, blocks):
        return True
    return isinstance(value, dict | list) and _tight(json.dumps(value, ensure_ascii=False)) in _tight(whole)


def _tight(text: str) -> str:
    return "".join(text.split())


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _text_of_block(block: Any) -> str:
    match block:
        case str(text) | {"text": str(text)} | {"resource": {"text": str(text)}}:
            return text
        case {"resource": {"blob": str(data)} as resource}:
            return f"{resource.get('uri', '')} {_binary('resource', resource, data)}".strip()
        case {"type": str(kind), "data": str(data)}:
            return _binary(kind, block, data)
        case {"uri": str(uri)} | {"resource": {"uri": str(uri)}}:
            label = block.get("title") or block.get("name")
            link = f"{label}: {uri}" if label else uri
            return f"{link} ({block['description']})" if block.get("description") else link
    return json.dumps(block, ensure_ascii=False)


def _binary(kind: str, block: Mapping[str, Any], base64: str) -> str:
    return binary_note(str(block.get("mimeType") or kind), len(base64.rstrip("=")) * 3 // 4)
