import json
from pathlib import Path

import pytest

from kernel_host import ConfigError
from kernel_host.evaluation import evaluate, evaluate_suite, load_cases
from tests.routing.catalogue import ROTA, TOOLS, router

SUITES = Path(__file__).parents[3] / "shared" / "suites"
CASES = [
    {"text": "low severity alerts", "tool": "recent_alerts", "arguments": {"severity": ["low"], "hours": ["", 1]}},
    {"text": "find a train", "tool": "find_trains", "arguments": {}, "missing": ["origin", "destination"]},
    {"text": "wiki pages about Bikes", "tool": "search_wiki", "arguments": {"query": ["bikes"]}},
    {"text": "show recent alerts alphabetically", "tool": "recent_alerts", "arguments": {}},
    {"text": "track my parcel", "tool": None},
]


def test_each_figure_counts_what_it_is_defined_to():
    report = evaluate(router(), TOOLS, CASES)
    expected = {"top1": 100, "local": 50, "wrong": 50, "misfires": 20, "bad_asks": 20, "unasked_writes": 0}
    assert {name: report.figures[name] for name in expected} == expected
    assert [one.case["text"] for one in report.wrong_calls] == [CASES[2]["text"], CASES[4]["text"]]
    assert {cause: len(cases) for cause, cases in report.escalations.items()} == {"unexplained word": 1}
    assert evaluate(router(), TOOLS, CASES, exact=False).figures["local"] == 75


def test_with_learning_only_the_last_third_is_scored():
    teams = ("payments", "search", "billing")
    cases = [{"text": f"who's on call for {team}", "tool": "rota", "arguments": {"team": [team]}} for team in teams]
    assert evaluate(router([ROTA]), [ROTA], cases).figures["local"] == 0
    report = evaluate(router([ROTA]), [ROTA], cases, learn=True)
    assert (len(report.results), report.figures["local"]) == (1, 100)


def test_a_cases_file_may_have_a_byte_order_mark_and_blank_lines(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_bytes(("\r\n\r\n".join(map(json.dumps, CASES))).encode("utf-8-sig"))
    assert load_cases(path) == CASES


@pytest.mark.parametrize("line", ["{", "[]", '{"text": "a"}', '{"text": "a", "tool": "b", "arguments": {"c": 1}}'])
def test_a_bad_case_is_reported_with_its_line(tmp_path, line):
    path = tmp_path / "cases.jsonl"
    path.write_text(f"{json.dumps(CASES[0])}\n{line}\n")
    with pytest.raises(ConfigError, match="line 2"):
        load_cases(path)


@pytest.mark.skipif(not SUITES.is_dir(), reason="needs the suites in ../shared")
@pytest.mark.parametrize(
    ("suite", "at_least", "at_most"),
    [
        ("everyday-taught", {"local": 70, "top1": 95, "offered": 99}, {"wrong": 2, "offered_size": 22}),
        ("everyday", {"local": 30, "top1": 80}, {"misfires": 1}),
        ("snips", {"local": 15}, {"wrong": 5}),
    ],
)
def test_quality_holds_on_the_suites(suite, at_least, at_most):
    figures = evaluate_suite(SUITES / suite).figures
    assert all(figures[name] >= bound for name, bound in at_least.items()), figures
    assert all(figures[name] <= bound for name, bound in {**at_most, "unasked_writes": 0}.items()), figures
