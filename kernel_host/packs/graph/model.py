"""A graph and how it grows. Names merge only when equal but for case and spacing, and no edge dangles."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

MAX_NODES = 200

# Control characters act on terminals and are illegal in XML; lone surrogates cannot be stored.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def one_line(text: str) -> str:
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def key(name: str) -> str:
    # Not casefold, which would merge "Maße" with "Masse".
    return unicodedata.normalize("NFC", one_line(name).lower())


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


class State(StrEnum):
    COMPLETE = "complete"
    UNFINISHED = "unfinished"  # still running, cancelled or killed
    STOPPED = "stopped"  # by a limit
    FAILED = "failed"


@dataclass(frozen=True)
class Node:
    name: str
    description: str
    phase: int


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    relation: str
    phase: int

    def __str__(self) -> str:
        return f"{self.source} —{self.relation}→ {self.target}"


@dataclass
class Phase:
    """What one reply of the model added, and what of it was refused."""

    number: int
    reasoning: str
    response: str
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Edges that were refused, in words for the model."""
    overflow: int = 0
    """Nodes that did not fit under `MAX_NODES`."""


@dataclass
class Graph:
    topic: str
    request: str = ""
    instruction: str = ""
    """What the latest extension is to add."""
    id: int | None = None
    """None until the first phase is stored."""
    state: State = State.UNFINISHED
    cause: str = ""
    """Why it stopped or failed."""
    phases: list[Phase] = field(default_factory=list)

    @property
    def nodes(self) -> list[Node]:
        return [node for phase in self.phases for node in phase.nodes]

    @property
    def edges(self) -> list[Edge]:
        return [edge for phase in self.phases for edge in phase.edges]

    @property
    def size(self) -> str:
        return f"{counted(len(self.nodes), 'node')}, {counted(len(self.edges), 'edge')}"

    @property
    def status(self) -> str:
        if self.state is State.UNFINISHED:
            return "unfinished: it was interrupted, or is still being built"
        return f"{self.state}: {self.cause}" if self.cause else str(self.state)

    def summary(self) -> str:
        return f"Graph {self.id}, {self.topic} ({self.size}, {counted(len(self.phases), 'phase')}): {self.status}"

    def grow(
        self, reasoning: str, response: str, nodes: Iterable[tuple[str, str]], edges: Iterable[tuple[str, str, str]]
    ) -> Phase:
        """Append a phase with those of these `(name, description)` and `(source, target, relation)` that are new."""
        phase = Phase(len(self.phases) + 1, reasoning, response)
        names = {key(node.name): node.name for node in self.nodes}
        for name, description in nodes:
            if key(name) in names:
                continue
            if len(names) >= MAX_NODES:
                phase.overflow += 1
                continue
            names[key(name)] = name
            phase.nodes.append(Node(name, description, phase.number))
        known = {(edge.source, edge.target, key(edge.relation)) for edge in self.edges}
        for source, target, relation in edges:
            if unknown := [f'"{name}"' for name in dict.fromkeys((source, target)) if key(name) not in names]:
                refused = Edge(source, target, relation, phase.number)
                phase.problems.append(f"The edge {refused} was not added: unknown node {' and '.join(unknown)}.")
                continue
            edge = Edge(names[key(source)], names[key(target)], relation, phase.number)
            if (identity := (edge.source, edge.target, key(relation))) not in known:
                known.add(identity)
                phase.edges.append(edge)
        self.phases.append(phase)
        return phase
