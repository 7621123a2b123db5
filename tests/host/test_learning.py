import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from kernel_host import KernelHostError
from kernel_host.learning.lessons import Lesson, LessonStore
from kernel_host.workspace import Workspace
from tests.chat_server import call, calls

PAYMENTS, BILLING = "who's on call for payments", "who's on call for billing"
TEACH = call("rota", team="payments"), "Ada."


def lessons_file(office):
    return Workspace(office.folder.resolve()).data_dir / "lessons.sqlite"


async def test_one_escalation_makes_the_next_such_request_local_now_and_after_a_rebuild(office):
    async with office.chat(*TEACH, learn=True) as chat:
        assert (await chat.send(PAYMENTS)).path == "model"
        turn = await chat.send(BILLING)
    assert (turn.path, turn.reply) == ("local", "Ada covers billing")
    assert office.notices("learned") == [f'Learned: "{PAYMENTS}" is for office.rota.']
    assert not any(b"payments" in path.read_bytes() for path in office.folder.rglob("*") if path.is_file())
    assert os.name != "posix" or lessons_file(office).stat().st_mode & 0o077 == 0
    shutil.rmtree(office.folder / "index")
    async with office.chat(learn=True) as chat:
        assert (await chat.send(BILLING)).path == "local"


async def test_the_python_api_neither_learns_nor_recalls_unless_asked(office):
    async with office.chat(*TEACH) as chat:
        await chat.send(PAYMENTS)
        assert office.host.lessons() == []
    async with office.chat(*TEACH, learn=True) as chat:
        await chat.send(PAYMENTS)
    async with office.chat(*TEACH) as chat:
        assert (await chat.send(PAYMENTS)).path == "model"


async def test_learn_false_in_the_config_turns_learning_off(office):
    office.configure(learn=False)
    async with office.chat(*TEACH, learn=True) as chat:
        await chat.send(PAYMENTS)
    assert (office.notices("learned"), lessons_file(office).exists()) == ([], False)


NO_LESSON = {
    "the call failed": (PAYMENTS, [call("rota", team="nobody"), "Sorry."]),
    "it was a second try": (PAYMENTS, [call("rota", team="nobody"), *TEACH]),
    "it was declined": ("bin bill 4", [call("delete_invoice", invoice=4), "Fine."]),
    "it gave up on a broken call": ("deal with the ticket", [calls(("get_ticket", "{")), "Sorry."]),
    "the model failed": (PAYMENTS, [TEACH[0]]),
    "it leans on an earlier turn": ("do that again for payments", TEACH),
    "a value came from an earlier turn": ("pull up my usual case", [call("get_ticket", number=4711), "Here."]),
    "the model read an earlier result": (PAYMENTS, [call("read_result"), *TEACH]),
    "the model asked back": ("deal with the ticket", ["Which one?"]),
    "F55: the model overlooked the tool": (PAYMENTS, ["I have no access to your rota."]),
    "F55: the model echoed a note": (PAYMENTS, [TEACH[0], "[The host ran office.rota {}: ok.]"]),
    "the model worked on the result": ("how many letters has ticket 12", [call("get_ticket", number=12), "It has 32."]),
    "it is far from every tool": ("how do I cook pasta", ["Boil it."]),
    "the text holds a credential": (f"{PAYMENTS}, my password is hunter2!x", TEACH),
    "an argument holds one": (PAYMENTS, [call("rota", team="ghp_4fT9xQ2mL7vB1nZ8cR5w"), "Ada."]),
}


@pytest.mark.parametrize(("text", "steps"), NO_LESSON.values(), ids=NO_LESSON)
async def test_a_doubtful_turn_teaches_nothing(office, text, steps):
    async with office.chat(*steps, learn=True) as chat:
        await chat.send("show ticket 4711")
        await chat.escalate(text)
        assert (office.host.lessons(), office.notices("learned")) == ([], [])


async def test_an_answer_to_the_models_question_teaches_nothing(office):
    async with office.chat("Which team?", *TEACH, learn=True) as chat:
        await chat.send("who's on call")
        assert (await chat.send("payments")).calls
        assert office.host.lessons() == []


@pytest.mark.parametrize(
    ("before", "answer"),
    [
        (["Which team? I know of several."], "the people who run payments"),
        (["Please name the team."], "the payments one"),
        ([call("get_ticket", number=1), "It names two teams. Which?"], "payments"),
        ([call("get_ticket", number=1), "Shall I look up the rota?"], "yes, look up the rota"),
    ],
)
async def test_an_answer_teaches_nothing_however_the_model_asked(office, before, answer):
    async with office.chat(*before, *TEACH, learn=True) as chat:
        await chat.escalate("sort this out")
        assert (await chat.escalate(answer)).ok
        assert answer not in [lesson.text for lesson in office.host.lessons()]


async def test_a_new_request_teaches_though_the_last_reply_offered_more(office):
    async with office.chat(call("get_ticket", number=1), "On fire. Anything else?", *TEACH, learn=True) as chat:
        await chat.escalate("sort this out")
        await chat.send(PAYMENTS)
        assert (await chat.send(BILLING)).path == "local"


async def test_several_calls_replace_a_lesson_and_never_become_local(office):
    both = calls(("rota", {"team": "a"}), ("rota", {"team": "b"}))
    async with office.chat(*TEACH, both, "Both.", "Hm.", learn=True) as chat:
        await chat.send(PAYMENTS)
        await chat.escalate(PAYMENTS.upper())
        assert [lesson.tool for lesson in office.host.lessons()] == [None]
        assert (await chat.send(PAYMENTS)).path == "model"


async def test_a_value_that_the_model_composed_once_is_neither_replayed_nor_announced(office):
    async with office.chat(call("rota", team="team-7"), "Ada.", "Hm?", learn=True) as chat:
        await chat.send(PAYMENTS)
        assert (await chat.send(BILLING)).calls == []
    assert office.notices("learned") == []


async def test_f55_an_answer_from_memory_leaves_a_lesson_as_it_is(office):
    async with office.chat(*TEACH, "Still Ada.", learn=True) as chat:
        await chat.send(PAYMENTS)
        await chat.escalate(PAYMENTS)
        assert (await chat.send(BILLING)).reply == "Ada covers billing"


async def test_without_a_model_the_user_teaches_by_hand(office, no_model):
    async with office.chat(learn=True) as chat:
        assert (await chat.send(PAYMENTS)).path == "none"
        assert not (await chat.teach(PAYMENTS, "rota", {"team": "nobody"})).ok
        assert office.host.lessons() == []
        await chat.teach(PAYMENTS, "rota", {"team": "payments"})
        assert (await chat.send(BILLING)).reply == "Ada covers billing"


async def test_wrong_unlearns_an_escalation_and_the_same_call_is_not_learned_again(office):
    async with office.chat(*TEACH * 3, learn=True) as chat:
        await chat.send(PAYMENTS)
        correction = await chat.wrong()
        assert "already ran" not in correction.message
        await chat.escalate(correction.request)
        assert [(lesson.tool, list(lesson.rejected)) for lesson in office.host.lessons()] == [(None, ["office.rota"])]
        assert (await chat.send(BILLING)).path == "model"
    assert "marked this turn as wrong" in office.requests[2].text


async def test_wrong_stops_a_local_call_for_good_and_says_that_a_write_ran(office, no_model):
    async with office.chat(learn=True, yes=True) as chat:
        with pytest.raises(KernelHostError, match="nothing to correct"):
            await chat.wrong()
        await chat.send("delete invoice 3")
        assert "office.delete_invoice already ran" in (await chat.wrong()).message
    async with office.chat(learn=True, yes=True) as chat:
        assert (await chat.send("delete invoice 3")).calls == []
        assert await office.host.forget("Delete invoice 3")
        assert (await chat.send("delete invoice 3")).ok


async def test_wrong_changes_nothing_for_others_when_learning_is_off(office):
    async with office.chat() as chat:
        await chat.send("show ticket 3")
        assert "learning is off" in (await chat.wrong()).message
        assert (await office.host.conversation().send("show ticket 3")).path == "local"


@pytest.mark.parametrize(("old", "new"), [("def rota", "def duty"), ("rota(team: str)", "rota(team: int)")])
async def test_a_lesson_that_no_longer_fits_is_set_aside_until_it_does(office, no_model, old, new):
    async with office.chat(learn=True) as chat:
        await chat.teach(PAYMENTS, "rota", {"team": "payments"})
        office.edit_plugin(old, new)
        await office.host.reload()
        assert office.host.lessons()[0].set_aside
        assert (await chat.send(PAYMENTS)).calls == []
        office.edit_plugin(new, old)
        await office.host.reload()
        assert (await chat.send(BILLING)).ok


async def test_what_is_forgotten_leaves_the_router_and_the_disk(office, no_model):
    async with office.chat(learn=True) as chat:
        await chat.teach(PAYMENTS, "rota", {"team": "payments"})
        assert await office.host.forget_all() == 1
        assert (await chat.send(BILLING)).calls == []
    assert b"payments" not in lessons_file(office).read_bytes()


@pytest.mark.parametrize("fault", ["damaged", "newer"])
async def test_an_unusable_file_is_reported_and_left_as_it_is(office, fault):
    path = lessons_file(office)
    LessonStore(path).put(Lesson("anything"))
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    if fault == "damaged":
        path.write_bytes(b"not a database" * 100)
    before = path.read_bytes()
    async with office.chat(*TEACH, learn=True) as chat:
        assert fault in office.host.warnings[0]
        assert (await chat.send(PAYMENTS)).ok
    assert "not saved" in office.notices("warning")[0]
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "row",
    [b'["zzz \xff", null, {}, {}]', b'["zzz \\ud800", null, {}, {}]', b'["zzz", "office.ro', b"[" * 5_000, b"7", b""],
    ids=range(6),
)
async def test_f73_one_damaged_lesson_is_set_aside_and_can_be_forgotten(office, no_model, row):
    LessonStore(lessons_file(office)).put(Lesson(PAYMENTS, "office.rota", {"team": "payments"}))
    with closing(sqlite3.connect(lessons_file(office))) as database, database:
        database.execute("INSERT INTO lessons VALUES (CAST(? AS TEXT), CAST(? AS TEXT))", (b"\xfe", row))
    async with office.chat(learn=True) as chat:
        assert (await chat.send(BILLING)).reply == "Ada covers billing"
        assert office.host.warnings == ["1 lesson is damaged and set aside. kernel-host learned shows which."]
        (damaged,) = [lesson for lesson in office.host.lessons() if lesson.set_aside]
        assert await office.host.forget(damaged.text)
        assert ([lesson.text for lesson in office.host.lessons()], office.host.warnings) == ([PAYMENTS], [])


WRITER = """
import itertools, pathlib, sys
from kernel_host.learning.lessons import Lesson, LessonStore
for number in itertools.count():
    LessonStore(pathlib.Path(sys.argv[1])).put(Lesson(f"{sys.argv[2]} {number}"))
    print(number, flush=True)
    if number < 19:
        input()
"""


def test_two_writers_that_are_killed_lose_nothing_that_was_saved(tmp_path):
    path = tmp_path / "data" / "lessons.sqlite"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen([sys.executable, "-c", WRITER, path, "a"], **pipes) as first,
        subprocess.Popen([sys.executable, "-c", WRITER, path, "b"], **pipes) as second,
    ):
        for _ in range(20):
            for writer in (first, second):
                assert writer.stdout.readline()
            for writer in (first, second):
                print(file=writer.stdin, flush=True)
        first.kill()
        second.kill()
    assert {lesson.text for lesson in LessonStore(path).load()} >= {f"{w} {n}" for w in "ab" for n in range(20)}


async def test_a_follow_up_is_neither_taught_nor_corrected_for_good(office):
    async with office.chat(*TEACH, learn=True) as chat:
        await chat.escalate("do that again for payments")
        assert "this conversation only" in (await chat.wrong()).message
        assert (await chat.teach("do that again for payments", "rota", {"team": "payments"})).ok
        assert office.host.lessons() == []
