"""A graph as one SVG file with no script, font or link, so that it opens offline. Names are only ever text."""

import textwrap
import unicodedata
from dataclasses import dataclass
from html import escape

import numpy as np

from kernel_host.packs.graph.geometry import Points, border, boxes_overlap, segment_hits_box
from kernel_host.packs.graph.layout import place
from kernel_host.packs.graph.model import Graph, Node

MAX_LABELLED_ARROWS = 600
"""Past this, relations show only under the pointer."""
NAME_SIZE, RELATION_SIZE, TITLE_SIZE, NOTE_SIZE = 15, 12, 24, 13
LINE_HEIGHT = 1.2
MARGIN = 30
PADDING = np.array([9.0, 7.0])
LANE = 7
LOOP_HEIGHT = 24
LABEL_STOPS = np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.26, 0.74, 0.18, 0.82])
COLOURS = (  # fill and line, by phase
    ("#dbeafe", "#2563eb"), ("#ffedd5", "#c2570c"), ("#dcfce7", "#15803d"), ("#f3e8ff", "#9333ea"),
    ("#ffe4e6", "#e11d48"), ("#cffafe", "#0e7490"), ("#fef9c3", "#8a6d00"), ("#e5e7eb", "#4b5563"),
)  # fmt: skip
STYLE = """text { font-family: Helvetica, Arial, sans-serif }
.arrow:hover path { stroke-width: 3; stroke-opacity: 1 }
.node:hover rect { stroke-width: 3 }"""


@dataclass
class _Label:
    lines: list[str]
    size: int

    @classmethod
    def wrapped(cls, text: str, size: int) -> "_Label":
        return cls(textwrap.wrap(text, 18, max_lines=4, placeholder="…") or [""], size)

    @property
    def half(self) -> Points:
        """An estimate on the wide side, since the viewer chooses the font."""
        width = max(sum(map(_width, line)) for line in self.lines)
        return np.array([width * self.size / 2, LINE_HEIGHT * len(self.lines) * self.size / 2])

    def draw(self, centre: Points, colour: str) -> str:
        step = LINE_HEIGHT * self.size
        top = centre[1] - step * (len(self.lines) - 1) / 2 + 0.35 * self.size
        return "".join(
            _text(line, centre[0], top + at * step, self.size, colour, "middle") for at, line in enumerate(self.lines)
        )


@dataclass
class _Arrow:
    """All the edges from one node to another."""

    source: int
    target: int
    phase: int
    relations: str
    label: _Label


def as_svg(graph: Graph) -> str:
    nodes, arrows = graph.nodes, _arrows(graph)
    names = [_Label.wrapped(node.name, NAME_SIZE) for node in nodes]
    halves = np.array([name.half + PADDING for name in names]).reshape(-1, 2)
    links = np.array([(arrow.source, arrow.target) for arrow in arrows], dtype=np.intp).reshape(-1, 2)
    label_halves = np.array([arrow.label.half + 1 for arrow in arrows]).reshape(-1, 2)
    loops = links[:, 0] == links[:, 1]

    # A loop and its label sit on top of their box, so the layout gets a taller box.
    headroom = np.zeros_like(halves)
    headroom[links[loops, 0], 1] = LOOP_HEIGHT / 2 + label_halves[loops, 1]
    centres = place(halves + headroom, links[~loops], label_halves[~loops]) + headroom
    starts, ends = _ends(links, centres, halves)
    spots = (starts + ends) / 2
    spots[loops, 1] -= LOOP_HEIGHT + label_halves[loops, 1]
    labelled = len(arrows) <= MAX_LABELLED_ARROWS
    if labelled:
        _spread_labels(spots, label_halves, np.flatnonzero(~loops).tolist(), (starts, ends), (centres, halves))

    parts = [_draw_arrow(arrow, nodes, start, end) for arrow, start, end in zip(arrows, starts, ends, strict=True)]
    for arrow, spot, half in zip(arrows, spots, label_halves, strict=True) if labelled else ():
        parts.append(_rect(spot, half, 'fill="#fff" fill-opacity=".9"') + arrow.label.draw(spot, _line(arrow.phase)))
    parts += [_draw_node(*each) for each in zip(nodes, names, centres, halves, strict=True)]
    corners = np.vstack([[0, 0], centres - halves, centres + halves, spots - label_halves, spots + label_halves])
    return _page(graph, parts, corners.min(0), corners.max(0))


def _arrows(graph: Graph) -> list[_Arrow]:
    at = {node.name: index for index, node in enumerate(graph.nodes)}
    bundles: dict[tuple[int, int], tuple[int, list[str]]] = {}
    for edge in graph.edges:
        bundles.setdefault((at[edge.source], at[edge.target]), (edge.phase, []))[1].append(edge.relation)
    return [
        _Arrow(*pair, phase, text := ", ".join(relations), _Label.wrapped(text, RELATION_SIZE))
        for pair, (phase, relations) in bundles.items()
    ]


def _ends(links: np.ndarray, centres: Points, halves: Points) -> tuple[Points, Points]:
    """Where each arrow leaves and meets a box. Two opposite arrows each keep to their own lane."""
    pairs = set(map(tuple, links.tolist()))
    ends = np.zeros((2, len(links), 2))
    for at, (source, target) in enumerate(links.tolist()):
        a, b = centres[source], centres[target]
        if source == target:
            ends[:, at] = a + np.array([[-10, -halves[source, 1]], [10, -halves[source, 1]]])
            continue
        ends[:, at] = border(a, halves[source], b), border(b, halves[target] + 2, a)
        if (target, source) in pairs:
            ends[:, at] += np.array([a[1] - b[1], b[0] - a[0]]) / np.linalg.norm(b - a) * LANE
    return ends[0], ends[1]


def _spread_labels(
    spots: Points, halves: Points, movable: list[int], lines: tuple[Points, Points], boxes: tuple[Points, Points]
) -> None:
    """Slide each label along its arrow to where it covers least: boxes and labels first, then other arrows."""
    starts, ends = lines
    for at in movable * 3:
        trials = (starts[at] + LABEL_STOPS[:, None] * (ends[at] - starts[at]))[:, None]
        others = np.arange(len(spots)) != at
        cost = 8 * boxes_overlap(trials, halves[at] + 6, *boxes).sum(1)
        cost += 8 * boxes_overlap(trials, halves[at], spots[others], halves[others]).sum(1)
        cost += segment_hits_box(starts[others], ends[others], trials, halves[at]).sum(1)
        spots[at] = trials[np.argmin(cost), 0]


def _draw_arrow(arrow: _Arrow, nodes: list[Node], start: Points, end: Points) -> str:
    bend = "L"
    if arrow.source == arrow.target:
        top = start[1] - LOOP_HEIGHT * 1.3
        bend = f"C{start[0] - 14:.1f},{top:.1f} {end[0] + 14:.1f},{top:.1f} "
    return (
        f'<g class="arrow"><title>{escape(f"{nodes[arrow.source].name} {arrow.relations} {nodes[arrow.target].name}")}'
        f'</title><path d="M{start[0]:.1f},{start[1]:.1f} {bend}{end[0]:.1f},{end[1]:.1f}" fill="none" '
        f'stroke="{_line(arrow.phase)}" stroke-opacity=".55" stroke-width="1.3" '
        f'marker-end="url(#head{(arrow.phase - 1) % len(COLOURS)})"/></g>'
    )


def _draw_node(node: Node, name: _Label, centre: Points, half: Points) -> str:
    tip = escape(f"{node.name}: {node.description}" if node.description else node.name)
    return f'<g class="node"><title>{tip}</title>{_box(centre, half, node.phase)}{name.draw(centre, "#111827")}</g>'


def _page(graph: Graph, parts: list[str], low: Points, high: Points) -> str:
    """The drawing, under a title and above a key to the phases' colours."""
    title = textwrap.shorten(graph.topic, 100, placeholder="…")
    status = textwrap.shorten(f"{graph.size}; {graph.status}", 150, placeholder="…")
    notes = {
        phase.number: textwrap.shorten(f"Phase {phase.number}: {phase.response}", 150, placeholder="…").rstrip(":")
        for phase in graph.phases
        if phase.nodes or phase.edges
    }
    left, top, bottom = low[0], low[1] - 70, high[1] + 15
    parts += [_text(title, left, top + 20, TITLE_SIZE, "#111827"), _text(status, left, top + 42, NOTE_SIZE, "#4b5563")]
    for number, note in notes.items():
        bottom += 22
        parts.append(_box(np.array([left + 8, bottom - 5]), np.array([8.0, 7.0]), number))
        parts.append(_text(note, left + 24, bottom, NOTE_SIZE, "#374151"))
    widest = max(_Label([title], TITLE_SIZE).half[0], _Label([status, *notes.values()], NOTE_SIZE).half[0] + 12) * 2
    width, height = max(high[0] - left, widest) + 2 * MARGIN, bottom - top + 2 * MARGIN
    x, y = left - MARGIN, top - MARGIN
    heads = "".join(
        f'<marker id="head{at}" viewBox="0 0 10 8" refX="9" refY="4" markerWidth="10" markerHeight="8" '
        f'markerUnits="userSpaceOnUse" orient="auto"><path d="M0,0 L10,4 L0,8 z" fill="{line}"/></marker>'
        for at, (_, line) in enumerate(COLOURS)
    )
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
            f'viewBox="{x:.0f} {y:.0f} {width:.0f} {height:.0f}">',
            f"<title>{escape(graph.topic)}</title><style>{STYLE}</style><defs>{heads}</defs>",
            f'<rect x="{x:.0f}" y="{y:.0f}" width="100%" height="100%" fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _width(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "MWmw@%…":
        return 1.0
    return 0.34 if character in " iljtfrI.,'-()" else 0.74 if character.isupper() else 0.61


def _line(phase: int) -> str:
    return COLOURS[(phase - 1) % len(COLOURS)][1]


def _box(centre: Points, half: Points, phase: int) -> str:
    fill, line = COLOURS[(phase - 1) % len(COLOURS)]
    return _rect(centre, half, f'fill="{fill}" stroke="{line}" stroke-width="1.3"')


def _rect(centre: Points, half: Points, paint: str) -> str:
    (x, y), (width, height) = centre - half, 2 * half
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" rx="5" {paint}/>'


def _text(text: str, x: float, y: float, size: int, colour: str, anchor: str = "start") -> str:
    look = f'font-size="{size}" fill="{colour}" text-anchor="{anchor}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {look}>{escape(text)}</text>'
