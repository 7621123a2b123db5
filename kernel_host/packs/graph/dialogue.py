"""What the chat model is told in each phase, and how its reply is read."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from kernel_host.packs.graph.model import MAX_NODES, Graph, one_line

PROBLEMS_REPORTED = 5
INSTRUCTIONS = f"""\
You build a knowledge graph in phases, and you decide how many the topic needs: one for a small closed set, \
several for a broad subject, each covering one aspect of it.

Reply with one JSON object and nothing else:
{{"decision": "continue" or "complete", "reasoning": "why", "response": "one sentence for the user on this phase", \
"graphSpec": {{"nodes": [{{"name": "...", "description": "..."}}], \
"edges": [{{"source": "...", "target": "...", "relation": "..."}}]}}}}

- graphSpec holds only what this phase adds. It may be absent when the decision is "complete".
- Decide "complete" if the graph serves the request once this phase is added, and "continue" if it needs another.
- An edge's source and target are exact names of nodes, from this phase or an earlier one.
- Keep names short and distinct, and relations to a few words, read from source to target.
- A graph holds at most {MAX_NODES} nodes."""


def _as_text(value: Any) -> Any:
    """Models write a year as a number, and an empty field as null."""
    if value is None:
        return ""
    return one_line(str(value)) if type(value) in (str, int, float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]


class _Node(BaseModel):
    name: Name
    description: Text = ""


class _Edge(BaseModel):
    source: Name
    target: Name
    relation: Name


class _Spec(BaseModel):
    nodes: list[_Node] | None = None
    edges: list[_Edge] | None = None


class Reply(BaseModel):
    decision: Annotated[Literal["continue", "complete"], BeforeValidator(lambda value: str(value).strip().lower())]
    reasoning: Text = ""
    response: Text = ""
    spec: _Spec | None = Field(None, alias="graphSpec")

    @property
    def nodes(self) -> list[tuple[str, str]]:
        return [(node.name, node.description) for node in (self.spec and self.spec.nodes) or ()]

    @property
    def edges(self) -> list[tuple[str, str, str]]:
        return [(edge.source, edge.target, edge.relation) for edge in (self.spec and self.spec.edges) or ()]


class MalformedReply(Exception):
    """The message says what is wrong, in words for the model."""


def prompt(graph: Graph) -> list[dict[str, str]]:
    """The request and the whole graph so far. It needs no history, so a build can resume from the database."""
    so_far = {
        "nodes": [{"name": node.name, "description": node.description} for node in graph.nodes],
        "edges": [{"source": edge.source, "target": edge.target, "relation": edge.relation} for edge in graph.edges],
    }
    problems = graph.phases[-1].problems if graph.phases else []
    lines = [
        f"Topic: {graph.topic}",
        graph.request and f"The user's request: {graph.request}",
        graph.instruction and f"The user now asks to extend the graph: {graph.instruction}",
        *(f"Phase {phase.number}: {phase.response} ({phase.reasoning})" for phase in graph.phases),
        f"The graph so far: {json.dumps(so_far, ensure_ascii=False)}",
        *problems,
        "Send those edges again with the right names or with their nodes, or leave them out." if problems else "",
        f"Write phase {len(graph.phases) + 1}.",
    ]
    return [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": "\n".join(filter(None, lines))}]


def repair_request(reply: str, error: MalformedReply) -> list[dict[str, str]]:
    return [
        {"role": "assistant", "content": one_line(reply) or "(empty)"},  # providers refuse an empty message
        {"role": "user", "content": f"That reply cannot be used: {error}. Send the whole JSON object again, alone."},
    ]


def read_reply(text: str) -> Reply:
    """Read a JSON object that stands alone, in a code fence or after some prose. Raises `MalformedReply`."""
    text = text.strip()
    fence = None if text.startswith("{") else re.search(r"```\w*\s*(?=\{)", text)
    if (start := text.find("{", fence.end() if fence else 0)) < 0:
        raise MalformedReply("it holds no JSON object")
    try:
        data, _ = json.JSONDecoder(strict=False).raw_decode(text[start:])
        reply = Reply.model_validate(data)
    except ValidationError as error:
        found = [f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors()]
        raise MalformedReply("; ".join(found[:PROBLEMS_REPORTED])) from None
    except (ValueError, RecursionError) as error:
        raise MalformedReply(f"it is not valid JSON ({error})") from None
    if not (reply.nodes or reply.edges) and data.keys() & {"nodes", "edges", "graph", "graph_spec", "graphspec"}:
        raise MalformedReply('nodes and edges belong inside "graphSpec"')
    if reply.spec is None and reply.decision == "continue":
        raise MalformedReply('"graphSpec" is required when the decision is "continue"')
    return reply
