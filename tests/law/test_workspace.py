"""The workspace of docs/swiss-law.md, with each service's URL pointed at a stand-in."""

import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from kernel_host import Host
from kernel_host.packs.fedlex import NOTICE
from tests.chat_server import ChatServer, call
from tests.law.commentary_server import Onlinekommentar
from tests.law.court_server import DECISION, court_server
from tests.law.fedlex_server import SHELL, Fedlex
from tests.packs.support import Response

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "swiss-law.md").read_text(encoding="utf-8")
CONFIG = (DOCS / "legal-research" / "tools.json").read_text(encoding="utf-8")

TEXT, CHANGES, SEARCH = "fedlex.get_law_text", "fedlex.list_amendments", "onlinekommentar.search_commentaries"
KEY = "0b1e5c2a-77aa-4bcd-8e21-3f4a5b6c7d8e"
LOCAL = {
    "Art. 23a BV": (TEXT, {"law": "BV", "article": "23a"}),
    "show me article 9 of SR 235.1": (TEXT, {"law": "235.1", "article": "9"}),
    "show me Art. 41 OR in Italian": (TEXT, {"law": "OR", "article": "41", "language": "Italian"}),
    "zeig mir Art. 41 OR": (TEXT, {"law": "OR", "article": "41"}),
    "montre-moi l'art. 41 CO": (TEXT, {"law": "CO", "article": "41"}),
    "what changed in SR 142.20 since 2024-06-01": (CHANGES, {"law": "142.20", "since": "2024-06-01"}),
    "what changed in the ZGB in 2024": (CHANGES, {"law": "ZGB", "since": "2024", "until": "2024"}),
    "what changed in SR 235.1 before 2023": (CHANGES, {"law": "235.1", "before": "2023"}),
    "what changed in the DSG after 2023": (CHANGES, {"law": "DSG", "after": "2023"}),
    "was hat sich im DSG seit 2023 geändert": (CHANGES, {"law": "DSG", "since": "2023"}),
    "browse SR 0.10": ("fedlex.browse_taxonomy", {"number": "0.10"}),
    "search laws for animal welfare": ("fedlex.search_laws", {"query": "animal welfare"}),
    "Kommentar zu Art. 18 DSG": (SEARCH, {"law": "DSG", "article": "18"}),
    "search commentaries for data portability": (SEARCH, {"query": "data portability"}),
    f"get commentary {KEY}": ("onlinekommentar.get_commentary_by_id", {"id": KEY}),
}
FOR_THE_MODEL = [
    "explain Art. 41 OR",
    "compare Art. 41 OR with Art. 97 OR",
    "show me Art. 41 OR and Art. 42 OR",
    "what changed in Art. 41 OR since 2020",
]


@pytest.fixture(scope="module")
def research(tmp_path_factory):
    with Fedlex() as fedlex, Onlinekommentar() as commentaries, court_server() as courts:
        config = json.loads(CONFIG)
        config["localTools"][0]["settings"]["base_url"] = fedlex.url
        config["localTools"][1]["settings"]["base_url"] = commentaries.base_url
        config["mcpServers"]["entscheidsuche"]["url"] = courts
        folder = tmp_path_factory.mktemp("research")
        (folder / "tools.json").write_text(json.dumps(config))
        yield SimpleNamespace(folder=folder, commentaries=commentaries)


def run_check(folder):
    command = [sys.executable, DOCS / "legal-research" / "check.py", folder]
    return subprocess.run(command, capture_output=True, text=True, timeout=180)


def test_the_page_shows_the_workspace_as_it_is():
    assert f"```json\n{CONFIG}```" in PAGE


async def test_a_lawyers_requests_are_answered_with_no_chat_model(research):
    expected = {
        "show me Art. 41 OR": "Art. 41\n(1) 30 Tage nach dem Schaden",
        "what changed in SR 235.1 since 2023": "5 changes since 2023-01-01",
        "find commentary on Art. 18 DSG": "On this provision:\n- Art. 18 DSG",
    }
    async with Host.open(research.folder) as host:
        for request, part in expected.items():
            turn = await host.conversation().send(request)
            assert (turn.path, turn.ok) == ("local", True), turn.decision.reason
            assert part in turn.reply
        assert host.warnings == []


async def test_requests_route_locally_with_their_exact_arguments_or_not_at_all(research):
    async with Host.open(research.folder) as host:
        decide = (await host.router()).decide
        assert {text: (decide(text).tool, decide(text).arguments) for text in LOCAL} == LOCAL
        assert {decide(text).action for text in LOCAL} == {"run"}
        assert [text for text in FOR_THE_MODEL if decide(text).action != "escalate"] == []
        documented = dict(re.findall(r"^\| (.+) \| `(\w+\.\w+)` \|$", PAGE, re.MULTILINE))
        assert documented
        assert {text: decide(text).tool for text in documented if decide(text).action == "run"} == documented


async def test_one_question_takes_the_model_through_a_pack_and_an_mcp_server(research, monkeypatch):
    script = [
        call(TEXT, law="OR", article="41"),
        call("entscheidsuche.search", query="Art. 41 OR"),
        "One decision applies it.",
    ]
    with ChatServer(*script) as model:
        for name, value in model.env.items():
            monkeypatch.setenv(name, value)
        async with Host.open(research.folder) as host:
            turn = await host.conversation().send("how have the courts applied Art. 41 OR?")
    assert (turn.path, turn.ok, turn.reply) == ("model", True, "One decision applies it.")
    assert [(made.tool, made.status) for made in turn.calls] == [(TEXT, "ok"), ("entscheidsuche.search", "ok")]
    assert {model.requests[0].function(made.tool) for made in turn.calls} <= set(model.requests[0].tools)
    law, decisions = model.requests[-1].results
    assert "30 Tage nach dem Schaden" in law
    assert NOTICE in law
    assert DECISION["url"] in decisions


async def test_a_service_that_never_answers_ends_in_a_time_out(tmp_path):
    with Fedlex() as stalled:
        stalled.handler = lambda request: stalled.closing.wait()
        entry = {"name": "fedlex", "timeout": 0.5, "settings": {"base_url": stalled.url}}
        (tmp_path / "tools.json").write_text(json.dumps({"localTools": [entry]}))
        async with Host.open(tmp_path, lazy=True) as host:
            turn = await host.conversation().call("get_law_text", {"law": "OR"})
    assert not turn.ok
    assert "0.5 s" in turn.reply


def test_the_command_line_prints_an_article(research, cli):
    done = cli("call", "get_law_text", "law=220", "article=41", "date=2022", "--dir", research.folder)
    assert done.returncode == 0, done.stderr
    assert "(1bis)[3] Ersetzt werden:\n  a. Flächen:" in done.stdout


def test_the_check_passes_on_working_services(research):
    done = run_check(research.folder)
    assert done.returncode == 0, done.stdout + done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines()] == ["ok"] * 8


def test_the_check_names_what_fails(research, monkeypatch, tmp_path):
    monkeypatch.setattr(research.commentaries, "handler", lambda request: Response(SHELL, 503))
    config = json.loads((research.folder / "tools.json").read_text())
    config["mcpServers"]["entscheidsuche"]["url"] = research.commentaries.url
    (tmp_path / "tools.json").write_text(json.dumps(config))
    done = run_check(tmp_path)
    assert done.returncode == 1
    assert re.findall(r"FAILED +(\S+): .*503", done.stdout) == [SEARCH, "entscheidsuche"]
