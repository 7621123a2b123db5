"""Graphs in SQLite. A phase and the state that it leads to are stored in one transaction, or not at all."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from kernel_host import ToolError
from kernel_host.packs.graph.model import Edge, Graph, Node, Phase, State, key

VERSION = 1
TABLES = (
    "graphs (id INTEGER PRIMARY KEY AUTOINCREMENT, topic, request, instruction, state, cause)",
    "phases (graph REFERENCES graphs, number, reasoning, response, problems, PRIMARY KEY (graph, number))",
    "nodes (graph REFERENCES graphs, name, description, phase, UNIQUE (graph, name))",
    "edges (graph REFERENCES graphs, source, target, relation, phase, UNIQUE (graph, source, target, relation))",
)


class Store:
    """Each method opens its own connection, so it may run in any thread. Failures are `ToolError`s."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "graphs.sqlite3"

    def save_phase(self, graph: Graph) -> None:
        """Store the graph's last phase and its state. A new graph gets its id."""
        phase = graph.phases[-1]
        with self._transaction() as db:
            insert = "INSERT INTO graphs (topic, request) VALUES (?, ?)"
            number = graph.id or db.execute(insert, (graph.topic, graph.request)).lastrowid
            if db.execute("SELECT 1 FROM phases WHERE graph = ? AND number = ?", (number, phase.number)).fetchone():
                raise ToolError(f"Another build is adding to graph {number}, so this one stopped.")
            row = (number, phase.number, phase.reasoning, phase.response, json.dumps(phase.problems))
            db.execute("INSERT INTO phases VALUES (?, ?, ?, ?, ?)", row)
            nodes = [(number, node.name, node.description, node.phase) for node in phase.nodes]
            db.executemany("INSERT INTO nodes VALUES (?, ?, ?, ?)", nodes)
            edges = [(number, edge.source, edge.target, edge.relation, edge.phase) for edge in phase.edges]
            db.executemany("INSERT INTO edges VALUES (?, ?, ?, ?, ?)", edges)
            _write_state(db, number, graph)
        graph.id = number

    def save_state(self, graph: Graph) -> None:
        with self._transaction() as db:
            _write_state(db, graph.id, graph)

    def all(self) -> list[Graph]:
        with self._transaction() as db:
            return [_read(db, number) for (number,) in db.execute("SELECT id FROM graphs ORDER BY id").fetchall()]

    def find(self, name: str | None) -> Graph:
        """A graph by number, topic, or words of only one topic; the newest of equals, and of all if unnamed."""
        with self._transaction() as db:
            topics: dict[int, str] = dict(db.execute("SELECT id, topic FROM graphs ORDER BY id"))
            if not topics:
                raise ToolError('There are no graphs yet. Ask for one: "create a graph of the solar system".')
            return _read(db, _choose(topics, name) if name and name.strip() else max(topics))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, isolation_level=None)) as db, db:
                db.execute("BEGIN IMMEDIATE")
                (version,) = db.execute("PRAGMA user_version").fetchone()
                if version > VERSION:
                    raise ToolError(f"{self.path} was written by a newer kernel-host. Upgrade to use it.")
                if not version:
                    for table in TABLES:
                        db.execute(f"CREATE TABLE {table}")
                    db.execute(f"PRAGMA user_version = {VERSION}")
                yield db
        except (sqlite3.Error, OSError) as error:
            raise ToolError(f"Cannot use the graph database {self.path}: {error}.") from error


def _choose(topics: dict[int, str], name: str) -> int:
    wanted = key(name)
    words = set(re.findall(r"\w+", wanted))
    matches = (
        [number for number in topics if wanted.removeprefix("#") == str(number)]
        or [number for number, topic in topics.items() if key(topic) == wanted]
        or [number for number, topic in topics.items() if words and words <= set(re.findall(r"\w+", key(topic)))]
    )
    if len({key(topics[number]) for number in matches}) == 1:
        return max(matches)
    choices = "; ".join(f"{number}: {topics[number]}" for number in matches or topics)
    raise ToolError(f"{'Several graphs match' if matches else 'No graph matches'} {name!r}. Choose from {choices}.")


def _write_state(db: sqlite3.Connection, number: int | None, graph: Graph) -> None:
    row = (graph.instruction, graph.state.value, graph.cause, number)
    db.execute("UPDATE graphs SET instruction = ?, state = ?, cause = ? WHERE id = ?", row)


def _read(db: sqlite3.Connection, number: int) -> Graph:
    def rows(query: str) -> sqlite3.Cursor:
        return db.execute(f"{query} = ? ORDER BY rowid", (number,))

    head = rows("SELECT topic, request, instruction, state, cause FROM graphs WHERE id")
    topic, request, instruction, state, cause = head.fetchone()
    phases = [
        Phase(at, reasoning, response, problems=json.loads(problems))
        for at, reasoning, response, problems in rows(
            "SELECT number, reasoning, response, problems FROM phases WHERE graph"
        )
    ]
    for node in (Node(*row) for row in rows("SELECT name, description, phase FROM nodes WHERE graph")):
        phases[node.phase - 1].nodes.append(node)
    for edge in (Edge(*row) for row in rows("SELECT source, target, relation, phase FROM edges WHERE graph")):
        phases[edge.phase - 1].edges.append(edge)
    return Graph(topic, request, instruction, number, State(state), cause, phases)
