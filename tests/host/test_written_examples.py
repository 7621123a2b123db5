import json
import threading

import pytest

from kernel_host import Host
from tests.chat_server import error

LACKING = ["office.compose_poem", "office.echo", "office.fetch", "office.nap", "office.rota"]
ROTA = {
    "examples": [
        {"text": "who has the pager for payments", "arguments": {"team": "payments"}},
        {"text": "who has the pager for search", "arguments": {"team": "search"}},
        {"text": "pager for 7", "arguments": {"team": 7}},
        {"text": "pager for ops in Lima", "arguments": {"team": "ops", "city": "Lima"}},
        {"text": "the pager", "arguments": {}},
    ],
    "incomplete": [{"text": "who has the pager", "arguments": {}}],
    "counterexamples": ["give the pager to Ada"],
}


def described(request):
    return json.loads(request.messages[1]["content"])


def author(request):
    tool = described(request)
    if tool["name"] == "office.rota":
        return f"Here you are:\n```json\n{json.dumps(ROTA)}\n```"
    arguments = dict.fromkeys(tool["parameters"].get("required", []), "roses")
    return json.dumps({"examples": [{"text": f"{tool['description']} roses", "arguments": arguments}]})


async def index(office, default=author):
    office.server.default = default
    async with Host.open(office.folder, lazy=True) as host:
        plan = await host.plan_examples()
        return plan, await host.write_examples(plan)


def rota_file(office):
    (path,) = (office.folder / "index" / "examples").glob("office-rota.*")
    return path


async def test_each_tool_without_examples_takes_one_request_and_then_routes_locally(office):
    plan, report = await index(office)
    assert (sorted(plan.tools), plan.model, len(office.requests)) == (LACKING, "scripted", len(LACKING))
    assert (report.written["office.rota"], report.dropped, report.failed) == (3, 3, {})
    async with office.chat() as chat:
        assert (await chat.send("who has the pager for billing")).reply == "Ada covers billing"
        assert office.host.warnings == []
    assert len(office.requests) == len(LACKING)


async def test_requests_run_side_by_side_and_wait_out_a_rate_limit(office):
    together = threading.Barrier(2, timeout=20)

    def meet(request):
        together.wait()
        return error(429, headers={"Retry-After": "0.05"})

    office.script(meet, meet)
    assert sorted((await index(office))[1].written) == LACKING


async def test_a_second_run_asks_only_for_what_failed_or_changed_and_overwrites_nothing(office):
    _, report = await index(office, lambda request: "no" if "office.nap" in request.text else author)
    assert list(report.failed) == ["office.nap"]
    path = rota_file(office)
    path.write_text(edited := path.read_text().replace("search", "my own edit"))
    assert (await index(office))[0].tools == ["office.nap"]
    office.edit_plugin("Name the engineer on duty", "Page the engineer on duty")
    async with office.chat() as chat:
        assert "has changed" in office.host.warnings[0]
        assert "my own edit" not in str(office.host.catalogue())
        assert (await chat.send("hello")).ok
    assert (await index(office))[0].tools == ["office.rota"]
    assert path.read_text() == edited


async def test_a_wrong_key_stops_the_run_early(office):
    office.add_machines(40)
    _, report = await index(office, error(401))
    assert len(report.failed) == 45
    assert len(office.requests) <= 4


async def test_a_file_as_an_editor_saves_it_is_read_and_its_mistakes_are_named(office):
    await index(office)
    rota_file(office).write_bytes(
        b'\xef\xbb\xbf{ // mine\r\n"examples": [{"text": "duty for ops", "arguments": {"team": "ops"}},\r\n'
        b'{"text": "duty", "arguments": {"tem": "x"}},],}\r\n'
    )
    async with office.chat() as chat:
        assert (await chat.send("duty for billing")).reply == "Ada covers billing"
        assert ["no argument tem" in warning for warning in office.host.warnings] == [True]


@pytest.mark.parametrize("content", [b'{"examples": [', b"[]", b'{"version": 2}', b'{"examples": 3}', b"\xff\xfe{"])
async def test_an_unreadable_file_is_named_and_kept(office, content):
    await index(office)
    rota_file(office).write_bytes(content)
    assert (await index(office))[0].tools == []
    async with office.chat():
        assert rota_file(office).name in office.host.warnings[0]
    assert rota_file(office).read_bytes() == content


async def test_without_a_model_there_is_nothing_to_plan(office, no_model):
    plan, report = await index(office)
    assert (plan.tools, report.written) == ([], {})
