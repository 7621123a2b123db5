import asyncio
import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from kernel_host import ToolError
from kernel_host.packs.graph import build_graph, export_graph, extend_graph, list_graphs, show_graph
from kernel_host.packs.graph.formats import as_mermaid
from kernel_host.packs.graph.layout import place
from kernel_host.packs.graph.model import Graph
from tests.packs.support import lend


def phase(decision, nodes=(), edges=()):
    spec = {
        "nodes": [{"name": name, "description": None} for name in nodes],
        "edges": [{"source": source, "target": target, "relation": "knows"} for source, target in edges],
    }
    return json.dumps({"decision": decision, "reasoning": "r", "response": "Done.", "graphSpec": spec})


class Model:
    def __init__(self):
        self.script, self.prompts, self.progress = [], [], []

    async def __call__(self, messages):
        self.prompts.append(messages[-1]["content"])
        if isinstance(step := self.script.pop(0), BaseException):
            raise step
        return step


@pytest.fixture
def model(tmp_path):
    model = Model()
    with lend(request="map the Tudors", data_dir=tmp_path, progress=model.progress.append, complete=model):
        yield model


async def test_the_model_sees_the_graph_and_only_equal_names_merge(model):
    second = phase("continue", ["henry  vii", "Henry VIII"], [("HENRY VII", "Henry VIII")])
    model.script = [phase("continue", ["Henry VII"]), f"Here:\n```json\n{second}\n```", '{"decision": "complete"}']
    assert "(2 nodes, 1 edge, 3 phases): complete" in await build_graph("Tudor kings")
    assert all(text in model.prompts[2] for text in ("map the Tudors", "Henry VIII", "knows"))
    assert model.progress[1] == "Phase 2: +1 node, +1 edge. Done."
    assert "- Henry VII\n  - knows → Henry VIII" in show_graph("tudor")


async def test_a_malformed_reply_and_an_unknown_node_go_back_to_the_model(model):
    model.script = ["oops", phase("complete", ["A"], [("A", "B")]), phase("complete", ["B"], [("A", "B")])]
    assert "1 edge, 2 phases): complete" in await build_graph("t")
    assert "no JSON" in model.prompts[1]
    assert 'unknown node "B"' in model.prompts[2]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([phase("continue", [n]) for n in range(50)], "50 phases"),
        ([phase("complete", range(201))], "limit of 200 nodes"),
        ([phase("continue", ["A"])] * 3, "added nothing"),
    ],
)
async def test_a_limit_is_named_and_is_never_complete(model, script, cause):
    model.script = list(script)
    reply = await build_graph("t")
    assert cause in reply
    assert "complete" not in reply + list_graphs()


@pytest.mark.parametrize(
    ("ending", "error", "state"),
    [
        ([ToolError("down")], ToolError, "failed: down"),
        (["{", "{"], ToolError, "malformed twice"),
        ([asyncio.CancelledError()], asyncio.CancelledError, "unfinished"),
    ],
)
async def test_a_broken_build_keeps_its_phases_and_can_be_resumed_and_extended(model, ending, error, state):
    model.script = [phase("continue", ["A"]), *ending, phase("complete", ["B"]), phase("complete", ["C"])]
    with pytest.raises(error):
        await build_graph("t")
    assert state in list_graphs()
    assert "2 nodes, 0 edges, 2 phases): complete" in await extend_graph()
    assert "3 nodes" in await extend_graph("1", "the queens")
    assert "the queens" in model.prompts[-1]


@pytest.mark.parametrize("others", [[], ["B"], ["B", "C", "D"]])
async def test_names_stay_text_in_every_export_and_no_file_is_replaced(model, tmp_path, others):
    name = '<b>"A" & [x]</b>'
    model.script = [phase("complete", [name, *others], [(name, to) for to in (name, *others[:1])])]
    await build_graph("t")
    for kind in ("svg", "graphml", "json", "mermaid"):
        export_graph(format=kind)
    files = {path.suffix: path.read_text("utf-8") for path in (tmp_path / "exports").iterdir()}
    assert name in ElementTree.fromstring(files[".svg"]).itertext()
    assert name in ElementTree.fromstring(files[".graphml"]).itertext()
    assert json.loads(files[".json"])["nodes"][0]["name"] == name
    assert 'n0["#60;b#62;#34;A#34; #38; #91;x#93;#60;#47;b#62;"]' in files[".mmd"]
    with pytest.raises(ToolError, match="already exists"):
        export_graph(path=str(tmp_path / "exports" / "1-t.svg"))


def test_boxes_never_overlap_even_around_one_hub():
    halves, links = np.tile([60.0, 16.0], (60, 1)), np.array([(0, n) for n in range(1, 50)])
    centres = place(halves, links, halves[:49] / 2)
    assert (np.abs(centres[:, None] - centres) < 2 * halves).all(2).sum() == 60  # each with itself


def test_a_name_is_never_a_mermaid_statement():
    graph = Graph("t")
    graph.grow("", "", [("wind direction LR", "")], [])
    assert 'n0["wind direction#32;LR"]' in as_mermaid(graph)


async def test_graphs_stored_in_version_1_open_whole_and_can_be_resumed(model, tmp_path):
    shutil.copy(Path(__file__).parents[1] / "fixtures/v1/graphs/graphs.sqlite3", tmp_path)
    assert list_graphs().splitlines() == [
        "- Graph 1, Tudor kings (3 nodes, 2 edges, 2 phases): complete",
        "- Graph 2, Swiss cities (1 node, 0 edges, 1 phase): failed: The chat model is down",
    ]
    assert show_graph("1").endswith("- Henry VIII: A king\n  - knows → Elizabeth I\n- Elizabeth I")
    model.script = [phase("complete", ["Bern"], [("Zürich", "Bern")])]
    assert "(2 nodes, 1 edge, 2 phases): complete" in await extend_graph("2")


async def test_users_of_one_host_share_no_graphs_and_choose_no_path(model, tmp_path):
    model.script = [phase("complete", ["Bern"])]
    with lend(data_dir=tmp_path, complete=model, user="../ann"):
        await build_graph("Swiss cities")
        assert f"Wrote {tmp_path / 'users'}" in export_graph()
        with pytest.raises(ToolError, match="Leave out the path"):
            export_graph(path=str(tmp_path / "out.svg"))
    for user in ("bob", None):
        with lend(data_dir=tmp_path, user=user):
            assert list_graphs() == "There are no graphs yet."
