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
    has_text = any(isinstance(block, dict) and block.get("text") for block in blocks)
    data = result.get("structuredContent", result.get("toolResult"))
    if data is not None and not has_text:
        texts.append(json.dumps(data, ensure_ascii=False))
    if result.get("isError"):
        raise ToolError("\n".join(texts) or "The tool failed, and did not say why.")
    return "\n".join(texts)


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
