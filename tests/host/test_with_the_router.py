"""Follow-ups, several requests, replayed calls and languages, from the user's words to the call."""

import sys

import git

from kernel_host.conversation.questions import from_folder
from kernel_host.turn import Pin
from tests.chat_server import call

EVERYONE = "show the night shift"


def made(turn):
    return [(each.tool, each.arguments) for each in turn.calls]


async def test_a_follow_up_builds_on_a_local_call(office, no_model):
    async with office.chat() as chat:
        await chat.send("show ticket 41")
        assert made(await chat.send("same for 42")) == [("office.get_ticket", {"number": 42})]
        assert made(await chat.send("again")) == [("office.get_ticket", {"number": 42})]


async def test_a_follow_up_builds_on_a_call_of_the_model(office):
    async with office.chat(call("get_ticket", number=41), "It burns.", learn=True) as chat:
        await chat.escalate("what is wrong in case 41")
        turn = await chat.send("same for 42")
        assert "same for 42" not in [lesson.text for lesson in office.host.lessons()]
    assert (turn.path, made(turn)) == ("local", [("office.get_ticket", {"number": 42})])


async def test_a_follow_up_computes_with_the_last_result(office, no_model):
    office.configure(localTools=[{"name": "weather", "enabled": False}])
    async with office.chat() as chat:
        await chat.send("what is 20 * 4")
        assert (await chat.send("minus 15")).reply == "65"


async def test_several_requests_run_locally(office, no_model):
    async with office.chat() as chat:
        turn = await chat.send("show ticket 41 and salary of employee 9")
    assert made(turn) == [("office.get_ticket", {"number": 41}), ("payroll.salary", {"employee": 9})]


async def test_wrong_stops_several_calls_for_good(office, no_model):
    async with office.chat(learn=True) as chat:
        assert (await chat.send("show ticket 41 and salary of employee 9")).ok
        await chat.wrong()
        assert (await chat.send("show ticket 41 and salary of employee 9")).calls == []
        assert (await chat.send("show ticket 41")).ok


async def test_what_is_no_answer_calls_nothing_and_never_mind_drops_the_question(office, no_model):
    async with office.chat() as chat:
        await chat.send("show a ticket")
        assert (await chat.send("hmm let me check")).calls == []
        await chat.send("show a ticket")
        assert made(await chat.send("I think it's 512")) == [("office.get_ticket", {"number": 512})]
        await chat.send("show a ticket")
        assert ((await chat.send("never mind")).path, chat.question) == ("rule", None)


async def test_a_composed_call_is_announced_and_replayed_once_the_model_has_made_it_twice(office):
    steps = call("rota", team="team-7"), "Ada."
    async with office.chat(*steps * 2, learn=True) as chat:
        await chat.send(EVERYONE)
        assert office.notices("learned") == []
        assert (await chat.send(EVERYONE)).path == "model"
        assert office.notices("learned") == [f'Learned: "{EVERYONE}" is for office.rota.']
        assert (await chat.send(EVERYONE)).reply == "Ada covers team-7"
    async with office.chat(learn=True) as chat:
        assert (await chat.send(EVERYONE)).reply == "Ada covers team-7"


async def test_two_different_calls_or_a_composed_date_are_never_replayed(office):
    teams = ["team-7", "team-8", "2027-03-01", "2027-03-01"]
    async with office.chat(*(step for team in teams for step in (call("rota", team=team), "Ada.")), learn=True) as chat:
        for _ in teams:
            assert (await chat.send(EVERYONE)).path == "model"
        assert [decision.action for decision in await chat.plan(EVERYONE)] == ["escalate"]
    assert office.notices("learned") == []


async def test_the_router_reads_the_workspaces_language(office, no_model):
    examples = [{"text": f"zeige Ticket {number}", "arguments": {"number": number}} for number in (4, 71, 305)]
    office.configure(office={"examples": {"get_ticket": examples}}, language="de")
    async with office.chat() as chat:
        assert made(await chat.send("zeige bitte Ticket 1.500")) == [("office.get_ticket", {"number": 1500})]


async def test_an_answer_to_the_models_question_is_not_taken_for_a_follow_up(office):
    asking = call("get_ticket", number=41), "It mentions several invoices. Which one should I look at?"
    async with office.chat(*asking, "I see.", *asking) as chat:
        await chat.escalate("sort out case 41")
        assert (await chat.send("12")).path == "model"
        await chat.escalate("sort out case 41")
        assert made(await chat.send("and 42?")) == [("office.get_ticket", {"number": 42})]


async def test_real_git_runs_where_the_user_started_and_offers_the_pin_at_its_second_call(
    office, tmp_path, monkeypatch
):
    repo = tmp_path / "repo"
    git.Repo.init(repo).close()
    office.configure(mcpServers={"git": {"command": sys.executable, "args": ["-m", "mcp_server_git"]}})
    monkeypatch.chdir(repo)
    async with office.chat() as chat:
        for _ in range(2):
            turn = await chat.send("git status")
            turn = await chat.send(".") if chat.question else turn
            assert (turn.ok, made(turn)) == (True, [("git.git_status", {"repo_path": str(repo)})])
        assert await chat.pin() == Pin("git", "repo_path", "${cwd}")


def test_only_a_path_that_the_user_means_from_here_is_made_absolute(tmp_path):
    arguments = {"repo_path": "..", "path": ".", "pattern": ".", "files": ["."]}
    assert from_folder(arguments, [], tmp_path) == arguments | {"repo_path": str(tmp_path.parent)}
    assert from_folder(arguments, arguments, tmp_path) == arguments | {
        "repo_path": str(tmp_path.parent),
        "path": str(tmp_path),
    }
