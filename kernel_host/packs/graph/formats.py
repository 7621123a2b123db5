"""A graph as text, JSON, GraphML and Mermaid. In each, a name is only ever text."""

import json
import re
from dataclasses import asdict
from xml.etree import ElementTree

from kernel_host.packs.graph.model import Graph

JSON_VERSION = 1


def as_text(graph: Graph) -> str:
    lines = [f"{graph.summary()}.", ""]
    edges = graph.edges
    for node in graph.nodes:
        lines.append(f"- {node.name}: {node.description}" if node.description else f"- {node.name}")
        lines += [f"  - {edge.relation} → {edge.target}" for edge in edges if edge.source == node.name]
    return "\n".join(lines)


def as_json(graph: Graph) -> str:
    document = {
        "version": JSON_VERSION,
        "topic": graph.topic,
        "state": graph.state,
        "cause": graph.cause,
        "nodes": [asdict(node) for node in graph.nodes],
        "edges": [asdict(edge) for edge in graph.edges],
        "phases": [{"number": p.number, "reasoning": p.reasoning, "response": p.response} for p in graph.phases],
    }
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def as_graphml(graph: Graph) -> str:
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    # Gephi and yEd show the attribute that is called "label".
    keys = {"graph": ("topic", "status"), "node": ("label", "description", "phase"), "edge": ("relation", "phase")}
    for owner, names in keys.items():
        for name in names:
            kind = "int" if name == "phase" else "string"
            attributes = {"id": f"{owner}_{name}", "for": owner, "attr.name": name, "attr.type": kind}
            ElementTree.SubElement(root, "key", attributes)

    def add(
        parent: ElementTree.Element, tag: str, values: tuple[object, ...], **attributes: str
    ) -> ElementTree.Element:
        element = ElementTree.SubElement(parent, tag, attributes)
        for name, value in zip(keys[tag], values, strict=True):
            ElementTree.SubElement(element, "data", key=f"{tag}_{name}").text = str(value)
        return element

    ids = _ids(graph)
    body = add(root, "graph", (graph.topic, graph.status), edgedefault="directed")
    for node in graph.nodes:
        add(body, "node", (node.name, node.description, node.phase), id=ids[node.name])
    for edge in graph.edges:
        add(body, "edge", (edge.relation, edge.phase), source=ids[edge.source], target=ids[edge.target])
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def as_mermaid(graph: Graph) -> str:
    ids = _ids(graph)
    nodes = [f"    {ids[node.name]}[{_quoted(node.name)}]" for node in graph.nodes]
    edges = [f"    {ids[edge.source]} -->|{_quoted(edge.relation)}| {ids[edge.target]}" for edge in graph.edges]
    return "\n".join(["flowchart LR", *nodes, *edges, ""])


def _ids(graph: Graph) -> dict[str, str]:
    return {node.name: f"n{at}" for at, node in enumerate(graph.nodes)}


def _quoted(label: str) -> str:
    """Mermaid reads HTML, Markdown, icons and "direction TB" even inside quotes, so such text goes in as entities."""
    markup = r"[!-&*+/:-@\[-`{-~]|^-|(?<=[0-9])[.)](?= |$)|(?<=direction) "
    return '"' + re.sub(markup, lambda sign: f"#{ord(sign[0])};", label) + '"'
