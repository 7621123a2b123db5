import json
from dataclasses import replace
from pathlib import Path

import pytest

from kernel_host import ConfigError
from kernel_host.evaluation import Report, evaluate, evaluate_suite, load_cases
from tests.routing.catalogue import ROTA, TOOLS, router
from tests.routing.shop import TOOLS as SHOP
from tests.routing.shop import shop, turn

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


def labelled(name, **arguments):
    return {"tool": name, "arguments": {key: [value] for key, value in arguments.items()}}


def test_certain_right_counts_only_calls_at_95_or_more():
    right, *_, escalated, _ = evaluate(router(), TOOLS, CASES).results
    wrong = replace(right, is_best_right=False)
    at = [(right, 0.99), (right, 0.95), (right, 0.97), (wrong, 0.96), (wrong, 0.94), (right, 0.9), (escalated, 0.99)]
    results = [replace(one, decisions=[replace(one.decision, certainty=certainty)]) for one, certainty in at]
    assert Report(results).figures["certain_right"] == 75
    assert Report(results[4:]).figures["certain_right"] is None


def test_a_cases_history_is_its_own():
    case = {"text": "again", **labelled("get_time", timezone="America/Lima")}
    history = [turn("time in Lima", "get_time", timezone="America/Lima")]
    assert [one.right for one in evaluate(shop(), SHOP, [case | {"history": history}, case]).results] == [True, False]


def test_a_cases_lessons_are_its_own():
    case = {"text": "who's on call for billing", **labelled("rota", team="billing")}
    lessons = [turn("who's on call for payments", "rota", team="payments")]
    report = evaluate(router([ROTA]), [ROTA], [case | {"lessons": lessons}, case])
    assert [one.right for one in report.results] == [True, False]


@pytest.mark.parametrize(
    ("verb", "name", "numbers", "right"),
    [
        ("close", "close_repair", [4, 9], True),
        ("close", "close_repair", [9, 4], False),
        ("show", "get_repair", [9, 4], True),
        ("show", "get_repair", [4], False),
        ("show", "get_repair", [4, 4], False),
        ("show", "get_repair", [4, 9, 11], False),
    ],
)
def test_calls_must_all_be_made_and_writes_in_order(verb, name, numbers, right):
    calls = [labelled(name, repair_id=number) for number in numbers]
    figures = evaluate(shop(), SHOP, [{"text": f"{verb} repair 4 and 9", "calls": calls}]).figures
    assert (figures["local"], figures["misfires"]) == ((100, 0) if right else (0, 100))


def write_suite(folder, settings):
    bookings = next(one for one in SHOP if one["name"] == "get_bookings")
    examples = [{"text": f"Buchungen für {day}", "arguments": {"day": day}} for day in ("2027-04-02", "2027-06-19")]
    case = {"text": "Buchungen für morgen", **labelled("get_bookings", day="2027-03-12")}
    files = {"catalogue.json": [bookings | {"examples": examples}], "cases.jsonl": case, "settings.json": settings}
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


SETTINGS = {"language": "de", "timezone": "Pacific/Auckland", "now": "2027-03-10T14:00:00+00:00"}


def test_eval_reads_a_suites_settings_and_prints_certain_right(cli, tmp_path):
    done = cli("eval", write_suite(tmp_path, SETTINGS))
    figures = dict(line.split()[:2] for line in done.stdout.partition("Figures\n")[2].splitlines())
    assert (done.returncode, figures["local"], figures["certain_right"]) == (0, "100.0", "100.0")


@pytest.mark.parametrize("change", [{"language": "en"}, {"timezone": "UTC"}, {"now": "2027-03-20T14:00:00+00:00"}])
def test_each_setting_counts(tmp_path, change):
    assert evaluate_suite(write_suite(tmp_path, SETTINGS | change)).figures["local"] == 0


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ([], "object"),
        ({"now": "noon"}, "now"),
        ({"timezone": "Mars"}, "time zone"),
        ({"language": "nl"}, "language"),
        ({"langauge": "de"}, "langauge"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, settings, named):
    with pytest.raises(ConfigError, match=named):
        evaluate_suite(write_suite(tmp_path, settings))


def test_a_cases_file_may_have_a_byte_order_mark_and_blank_lines(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_bytes(("\r\n\r\n".join(map(json.dumps, CASES))).encode("utf-8-sig"))
    assert load_cases(path) == CASES


@pytest.mark.parametrize(
    "line",
    [
        "{",
        "[]",
        '{"text": "a"}',
        '{"text": "a", "tool": "b", "arguments": {"c": 1}}',
        '{"text": "a", "tool": "b", "args": {"c": [1]}}',
        '{"text": "a", "tool": "b", "missing": [["c"]]}',
        '{"text": "a", "tool": "b", "history": ["c"]}',
        '{"text": "a", "tool": "b", "history": [{"tool": "b", "also": 3}]}',
        '{"text": "a", "tool": "b", "lessons": [{"tool": "b"}]}',
        '{"text": "a", "calls": [{"tool": "b", "arguments": {"c": 1}}]}',
    ],
)
def test_a_bad_case_is_reported_with_its_line(tmp_path, line):
    path = tmp_path / "cases.jsonl"
    path.write_text(f"{json.dumps(CASES[0])}\n{line}\n")
    with pytest.raises(ConfigError, match="line 2"):
        load_cases(path)


@pytest.mark.skipif(not SUITES.is_dir(), reason="needs the suites in ../shared")
@pytest.mark.parametrize(
    ("suite", "at_least", "at_most"),
    [
        ("everyday-taught", {"local": 81, "top1": 96, "offered": 99}, {"wrong": 1.5, "offered_size": 19}),
        ("everyday", {"local": 46, "top1": 80}, {"misfires": 1}),
        ("snips", {"local": 36, "top1": 96, "certain_right": 95}, {"wrong": 5}),
        ("followups", {"local": 74}, {"misfires": 1, "bad_asks": 3}),
        ("several", {"local": 73}, {"misfires": 1}),
        ("native-de", {"local": 47}, {"misfires": 1}),
    ],
)
def test_quality_holds_on_the_suites(suite, at_least, at_most):
    figures = evaluate_suite(SUITES / suite).figures
    assert all(figures[name] >= bound for name, bound in at_least.items()), figures
    assert all(figures[name] <= bound for name, bound in {**at_most, "unasked_writes": 0}.items()), figures
