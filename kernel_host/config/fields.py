"""Typed access to the keys of one object. A null counts as absent; a value of the wrong type raises `Mistake`."""

from collections.abc import Collection, Iterable

from kernel_host.config.document import Node
from kernel_host.config.model import suggestion

MAX_WARNINGS = 100


class Fields:
    def __init__(self, members: Iterable[Node]) -> None:
        self.members = [member for member in members if member.value is not None]
        self._by_key: dict[str, list[Node]] = {}
        for member in self.members:
            self._by_key.setdefault(member.key, []).append(member)

    @classmethod
    def of(cls, node: Node | None, example: str = '{"name": "value"}') -> "Fields":
        if node and not isinstance(node.value, dict):
            raise node.mistake(f"must be an object, such as {example}.")
        return cls(node.children if node else ())

    def unknown(self, known: Collection[str]) -> list[Node]:
        """Keys such as "//" and "_comment" are how people write comments in strict JSON."""
        return [
            member
            for member in self.members
            if member.key not in known and not member.key.lstrip("_$").startswith(("//", "#", "comment"))
        ]

    def warn_of_unknown(self, known: Collection[str], warnings: list[str], misplaced: str = "") -> None:
        for member in self.unknown(known)[: max(MAX_WARNINGS - len(warnings), 0)]:
            looks_like_server = isinstance(member.value, dict) and member.value.keys() & {"command", "url"}
            advice = (misplaced if looks_like_server else "") or suggestion(member.key, known)
            warnings.append(member.note(f"unknown key, ignored.{advice}"))

    def every(self, *keys: str) -> list[Node]:
        return [node for key in keys for node in self._by_key.get(key, ())]

    def node(self, key: str) -> Node | None:
        """JSON parsers keep the last of two values in silence, and the lost one may be a restriction."""
        nodes = self._by_key.get(key)
        if not nodes:
            return None
        for other in nodes[1:]:
            if other.value != nodes[0].value:
                raise other.mistake(f"is also set on line {nodes[0].line}. Keep one of the two.")
        return nodes[0]

    def nodes(self) -> list[Node]:
        """Each key's one value."""
        return [node for key in self._by_key if (node := self.node(key))]

    def filled(self, *keys: str) -> Node | None:
        """The first of these keys that has some text. Other clients write "" for a key that is not in use."""
        return next((node for key in keys if (node := self.node(key)) and text(node).strip()), None)

    def flag(self, key: str) -> bool | None:
        node = self.node(key)
        if node and not isinstance(node.value, bool):
            raise node.mistake("must be true or false, without quotes.")
        return node.value if node else None

    def strings(self, *keys: str, example: str) -> tuple[str, ...]:
        """The lists under these keys, joined."""
        return tuple(item for key in keys if (node := self.node(key)) for item in strings(node, example))


def text(node: Node) -> str:
    if not isinstance(node.value, str):
        raise node.mistake("must be text in double quotes.")
    return node.value


def items(node: Node | None, example: str) -> list[Node]:
    if node and not isinstance(node.value, list):
        raise node.mistake(f"must be a list, such as {example}.")
    return node.children if node else []


def strings(node: Node, example: str) -> list[str]:
    return [text(item) for item in items(node, example)]
