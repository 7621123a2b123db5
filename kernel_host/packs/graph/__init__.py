"""Knowledge graphs that the chat model builds in as many phases as it sees fit, kept in SQLite."""

import asyncio
import re
from pathlib import Path
from typing import Annotated, Literal

from semantic_kernel.functions import kernel_function

from kernel_host import ToolError, call_context, hints
from kernel_host.packs._text import example
from kernel_host.packs.graph import formats
from kernel_host.packs.graph.model import Graph, State, one_line
from kernel_host.packs.graph.store import Store

SUFFIXES = {"svg": ".svg", "json": ".json", "graphml": ".graphml", "mermaid": ".mmd"}

GraphName = Annotated[str | None, "The graph's number or topic. Leave out for the newest graph."]


@kernel_function(description="Build a new knowledge graph about a topic, in phases, and save it.")
@hints(
    capabilities=["knowledge graphs"],
    examples=[
        example("create a Norse mythology graph", topic="Norse mythology"),
        example("create a jazz history graph", topic="jazz history"),
        example("build a photosynthesis graph", topic="photosynthesis"),
        example("make a Roman emperors knowledge graph", topic="Roman emperors"),
        example("generate a machine learning concept map", topic="machine learning"),
        example("make me a Star Wars graph", topic="Star Wars"),
        example("create a graph of the solar system", topic="the solar system"),
        example("create a graph of the months of the year", topic="the months of the year"),
        example("build a graph about the French Revolution", topic="the French Revolution"),
        example("build a knowledge graph on renewable energy", topic="renewable energy"),
        example("make a graph of programming languages", topic="programming languages"),
        example("generate a knowledge graph for Cold War alliances", topic="Cold War alliances"),
        example("start a new graph about coffee", topic="coffee"),
        example("I want a knowledge graph of human anatomy", topic="human anatomy"),
        example("map out Shakespeare's plays as a graph", topic="Shakespeare's plays"),
        example("put together a concept map of climate change", topic="climate change"),
        example("new graph: Egyptian gods", topic="Egyptian gods"),
        example("construct a graph covering World War I", topic="World War I"),
        example("create a graph"),
        example("build a new knowledge graph"),
    ],
    counterexamples=[
        "plot a graph of y = x^2",
        "make a bar graph of monthly sales",
        "create a line graph of the share price",
        "what is a knowledge graph",
        "tell me about Norse mythology",
    ],
)
async def build_graph(topic: Annotated[str, "What the graph is about."]) -> str:
    if not (topic := one_line(topic)):
        raise ToolError("Name a topic for the graph.")
    return await _build(Graph(topic, one_line(call_context().request)))


@kernel_function(description="Resume a saved knowledge graph that is unfinished, or extend one with more.")
@hints(
    capabilities=["knowledge graphs"],
    examples=[
        example("resume graph 3", graph="3"),
        example("resume the jazz history graph", graph="jazz history"),
        example("continue building graph 12", graph="12"),
        example("continue the Roman emperors graph", graph="Roman emperors"),
        example("finish the coffee graph", graph="coffee"),
        example("finish building graph number 5", graph="5"),
        example("carry on with graph 2", graph="2"),
        example("resume the graph"),
        example("continue the latest graph"),
        example("resume building my last graph"),
        example("extend graph 4", graph="4"),
        example("extend graph 1 with the moons of Jupiter", graph="1", instruction="moons of Jupiter"),
        example("extend graph 5 with the Vikings", graph="5", instruction="Vikings"),
        example("extend graph 2 with the Stuarts", graph="2", instruction="Stuarts"),
        example("extend the Irish history graph with the Normans", graph="Irish history", instruction="Normans"),
        example("extend graph 6 with river ports", graph="6", instruction="river ports"),
        example("add the Habsburgs to graph 3", graph="3", instruction="Habsburgs"),
        example("extend the Norse mythology graph with giants", graph="Norse mythology", instruction="giants"),
        example("expand graph 7 to cover naval battles", graph="7", instruction="naval battles"),
        example("expand the coffee graph with brewing methods", graph="coffee", instruction="brewing methods"),
        example("add the minor characters to the Star Wars graph", graph="Star Wars", instruction="minor characters"),
        example("add trade routes to graph 6", graph="6", instruction="trade routes"),
        example("grow graph 9 with key inventions", graph="9", instruction="key inventions"),
        example("extend the graph with famous albums", instruction="famous albums"),
        example("add side effects to the latest graph", instruction="side effects"),
    ],
    counterexamples=[
        "remove Loki from graph 2",
        "rename graph 3",
        "merge graph 1 and graph 2",
        "resume the download",
        "continue",
        "carry on",
        "add a trend line to the chart",
    ],
)
async def extend_graph(
    graph: GraphName = None,
    instruction: Annotated[str | None, "What to add. Leave out to go on where the build stopped."] = None,
) -> str:
    found = await asyncio.to_thread(_store().find, graph)
    if instruction := one_line(instruction or ""):
        # An extension that did not finish is still owed.
        owed = found.instruction if found.state is not State.COMPLETE else ""
        found.instruction = "; ".join(dict.fromkeys(filter(None, (owed, instruction))))
    elif found.state is State.COMPLETE:
        raise ToolError(f'Graph {found.id} is already complete. Say what to add: "extend graph {found.id} with …".')
    return await _build(found)


@kernel_function(description="List the saved knowledge graphs, with their size and state.")
@hints(
    read_only=True,
    capabilities=["knowledge graphs"],
    examples=[
        example(text)
        for text in (
            "list graphs", "list my graphs", "list all knowledge graphs", "list the saved graphs", "my graphs",
            "which graphs do I have", "what graphs are there", "what graphs have I built", "show all graphs",
            "show me my graphs", "show the list of graphs", "do I have any graphs", "how many graphs are saved",
            "give me an overview of my graphs", "display all stored graphs", "which knowledge graphs exist",
            "see the graphs built so far", "available graphs",
        )
    ],
    counterexamples=[
        "list the types of graphs in statistics",
        "delete all graphs",
        "which graph database is best",
        "list my files",
        "what are graphs used for",
    ],
)  # fmt: skip
def list_graphs() -> str:
    return "\n".join(f"- {graph.summary()}" for graph in _store().all()) or "There are no graphs yet."


@kernel_function(description="Show the nodes and edges of one saved knowledge graph, as text.")
@hints(
    read_only=True,
    capabilities=["knowledge graphs"],
    examples=[
        example("show graph 3", graph="3"),
        example("show me graph number 11", graph="11"),
        example("show the Norse mythology graph", graph="Norse mythology"),
        example("show me my coffee graph", graph="coffee"),
        example("show the saved graph about the solar system", graph="the solar system"),
        example("display graph 2", graph="2"),
        example("display the jazz history graph", graph="jazz history"),
        example("open graph 8", graph="8"),
        example("open the Star Wars graph", graph="Star Wars"),
        example("view graph 5", graph="5"),
        example("print graph 1", graph="1"),
        example("what's in graph 4", graph="4"),
        example("what is in the Roman emperors graph", graph="Roman emperors"),
        example("let me see the photosynthesis graph", graph="photosynthesis"),
        example("show the nodes and edges of graph 6", graph="6"),
        example("show the graph"),
        example("show my latest graph"),
        example("view the newest graph"),
    ],
    counterexamples=[
        "show the commit graph",
        "show a graph of CPU usage",
        "delete graph 3",
        "who is the most connected node in graph 2",
        "compare graph 1 with graph 4",
    ],
)
def show_graph(graph: GraphName = None) -> str:
    return formats.as_text(_store().find(graph))


@kernel_function(description="Export a saved knowledge graph to a file: an SVG picture, JSON, GraphML or Mermaid.")
@hints(
    capabilities=["knowledge graphs"],
    examples=[
        example("export graph 3 as svg", graph="3", format="svg"),
        example("export graph 1 as json", graph="1", format="json"),
        example("export graph 10 to graphml", graph="10", format="graphml"),
        example("export graph 2 as mermaid", graph="2", format="mermaid"),
        example("export the coffee graph as JSON", graph="coffee", format="json"),
        example("export the Norse mythology graph to GraphML", graph="Norse mythology", format="graphml"),
        example("save the jazz history graph as a Mermaid diagram", graph="jazz history", format="mermaid"),
        example("save graph 5 in svg format", graph="5", format="svg"),
        example("convert graph 7 to a graphml file", graph="7", format="graphml"),
        example("export the graph as mermaid", format="mermaid"),
        example("export my latest graph to json", format="json"),
        example("export graph 4", graph="4"),
        example("export the Star Wars graph as a picture", graph="Star Wars"),
        example("draw graph 6", graph="6"),
        example("make a picture of graph 9", graph="9"),
        example("visualize the Roman emperors graph", graph="Roman emperors"),
        example("export the graph"),
        example("export graph 2 to maps/gods.svg", graph="2", path="maps/gods.svg"),
        example("save graph 8 as ~/planets.graphml", graph="8", path="~/planets.graphml"),
        example("write the coffee graph to coffee.json", graph="coffee", path="coffee.json"),
    ],
    counterexamples=[
        "export graph 3 as pdf",
        "export the table as json",
        "import a graph from gods.graphml",
        "email graph 2 to Dana",
        "what is GraphML",
    ],
)
def export_graph(
    graph: GraphName = None,
    format: Annotated[
        Literal["svg", "json", "graphml", "mermaid"] | None, "The file format. By default the path's, or svg."
    ] = None,
    path: Annotated[str | None, "A new file, or a folder, to write to. Leave out for the pack's own folder."] = None,
) -> str:
    if path and call_context().user is not None:
        raise ToolError(
            "On a host that several users share, an export goes to the pack's own folder. Leave out the path."
        )
    found = _store().find(graph)
    try:
        target, kind = _destination(found, format, path)
        content = _rendered(found, kind)
        target.parent.mkdir(parents=True, exist_ok=True)
        # Only the pack's own earlier exports are ever replaced.
        with target.open("x" if path else "w", encoding="utf-8") as file:
            file.write(content)
    except FileExistsError as error:
        raise ToolError(f"{error.filename} already exists. Choose another path.") from None
    except (OSError, ValueError, RuntimeError) as error:
        raise ToolError(f"Cannot write the export: {error}.") from error
    return f"{found.summary()}.\nWrote {target}"


def _store() -> Store:
    return Store(call_context().user_dir)


async def _build(graph: Graph) -> str:
    from kernel_host.packs.graph.builder import build

    return await build(graph, _store(), call_context())


def _destination(graph: Graph, kind: str | None, path: str | None) -> tuple[Path, str]:
    target = Path(path).expanduser().absolute() if path else call_context().user_dir / "exports"
    if not path or path.endswith(("/", "\\")) or target.is_dir():
        kind = kind or "svg"
        name = "-".join([str(graph.id), *re.findall(r"\w+", graph.topic.lower())])[:60]
        return target / (name + SUFFIXES[kind]), kind
    if kind := kind or next((name for name, suffix in SUFFIXES.items() if suffix == target.suffix.lower()), None):
        return target, kind
    raise ToolError(f"Cannot tell the format of {target.name}. End it in one of {', '.join(SUFFIXES.values())}.")


def _rendered(graph: Graph, kind: str) -> str:
    from kernel_host.packs.graph.picture import as_svg

    writers = {"svg": as_svg, "json": formats.as_json, "graphml": formats.as_graphml, "mermaid": formats.as_mermaid}
    return writers[kind](graph)
