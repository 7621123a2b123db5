import json
import os
import threading

from kernel_host import Host
from tests.chat_server import error

LACKING = [f"office.{name}" for name in "compose_poem delete_invoice echo fetch get_ticket nap rota".split()]
LACKING += ["payroll.salary"]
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
    declared = tool["parameters"]["properties"]
    required = tool["parameters"].get("required", [])
    arguments = {name: 77 if declared[name]["type"] == "integer" else "roses" for name in required}
    text = " ".join([tool["description"], *map(str, arguments.values())])
    return json.dumps({"examples": [{"text": text, "arguments": arguments}]})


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
    assert len(report.failed) == 40 + len(LACKING)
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


UNREADABLE = {
    b'{"examples": [': "ends too soon",
    b"[1]": 'one object, such as {"examples"',
    b'"who has the pager"': 'one object, such as {"examples"',
    b"": "is empty",
    b" \r\n// nothing yet": "is empty",
    b'{"version": 2}': '"version" 2',
    b'{"examples": 3}': "must be a list",
    b'{"examples": [1]}': 'needs a "text"',
    b"\xff\xfe{": "UTF-8",
}


async def test_f74_an_unreadable_file_is_kept_and_named_with_the_cause(office):
    await index(office)
    async with office.chat():
        for content, cause in UNREADABLE.items():
            rota_file(office).write_bytes(content)
            await office.host.reload()
            (warning,) = office.host.warnings
            assert rota_file(office).name in warning and cause in warning
            assert (await office.host.plan_examples()).tools == []
            assert rota_file(office).read_bytes() == content


async def test_f74_index_deletes_what_a_killed_run_left_half_written(office):
    await index(office)
    drafts = [office.folder / "index" / folder / ".a.json.0123456789ab.tmp" for folder in ("", "examples")]
    for draft in drafts:
        draft.write_text('{"exam')
        os.utime(draft, (0, 0))
    async with Host.open(office.folder, lazy=True) as host:
        await host.index()
    assert not any(draft.exists() for draft in drafts) and rota_file(office).exists()


async def test_an_authors_examples_are_topped_up_to_the_full_number(office):
    office.configure(office={"examples": {"nap": [f"doze {'z' * length}" for length in range(1, 25)]}})
    plan, _ = await index(office)
    assert "office.nap" not in plan.tools
    (request,) = [request for request in office.requests if described(request)["name"] == "office.get_ticket"]
    assert '"examples": 20 requests' in request.messages[0]["content"]
    assert "look up ticket 930" in str(described(request)["known examples"])
    async with office.chat():
        (ticket,) = [tool for tool in office.host.catalogue() if tool["name"] == "office.get_ticket"]
    assert len(ticket["examples"]) == 4 + 1


async def test_examples_are_written_in_the_workspaces_language_and_kept_apart(office):
    office.configure(localTools=[{"name": name, "enabled": False} for name in ("clock", "weather")])
    assert "calculator.calculate" not in (await index(office))[0].tools
    assert all("in English" in request.text for request in office.requests)
    english, office.server.requests[:] = rota_file(office), []
    office.configure(localTools=[{"name": name, "enabled": False} for name in ("clock", "weather")], language="de")
    async with office.chat():
        assert any(f"{english.name} is not used, because it is for another" in each for each in office.host.warnings)
    assert {"office.rota", "calculator.calculate"} <= set((await index(office))[0].tools)
    assert all("in German" in request.text for request in office.requests)
    assert english.exists() and english.with_suffix(".de.json").exists()
    async with office.chat():
        assert office.host.warnings == []


async def test_without_a_model_there_is_nothing_to_plan(office, no_model):
    plan, report = await index(office)
    assert (plan.tools, report.written) == ([], {})
