import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host import Approval
from kernel_host.escalation.addresses import untyped_address
from tests.chat_server import call, error

KEY = "sk-proj-4fT9xQ2mL7vB1nZ8cR5w"
NOT_AN_EXAMPLE = "erase invoice 77"


class Approver:
    def __init__(self, *answers):
        self.answers, self.asked = list(answers), []

    async def __call__(self, request):
        self.asked.append(request)
        return self.answers.pop(0)


async def test_without_an_approver_a_write_is_declined_on_every_path(office):
    async with office.chat(*[call("delete_invoice", invoice=3)] * 2, "Fine.") as chat:
        turns = [await chat.send("delete invoice 3"), await chat.escalate("get rid of 3")]
        turns.append(await chat.call("delete_invoice", {"invoice": 3}))
    assert [(turn.ok, [made.status for made in turn.calls]) for turn in turns] == [(False, ["declined"])] * 3


async def test_a_private_result_reaches_the_user_and_never_the_model(office):
    steps = call("read_result", id=1), call("salary", employee=3), call("salary", employee=0), "Done.", "Hm."
    async with office.chat(*steps) as chat:
        assert "88,000" in (await chat.send("salary of employee 3")).reply
        assert "Grace earns 88,000" in (await chat.escalate("summarise that")).reply
        await chat.escalate("and once more")
    assert len(office.requests) == 5
    assert not any("88,000" in request.text for request in office.requests)


async def test_a_known_secret_reaches_neither_the_model_nor_an_error(office, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    async with office.chat(call("read_result"), error(401, f"Incorrect API key: {KEY}")) as chat:
        await chat.call("echo", {"note": KEY})
        turn = await chat.escalate(f"is {KEY} my key")
        monkeypatch.setenv("OPENAI_API_KEY", "sk-another-0a1b2c3d4e5f")
        await office.host.reload()
        await chat.escalate("and now")
    assert office.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert not any(KEY in request.text for request in office.requests)
    assert "401" in turn.reply
    assert KEY not in turn.reply


async def test_after_a_result_an_address_that_the_user_did_not_type_needs_confirmation(office):
    typed, planted = call("fetch", url="https://news.example/a"), call("fetch", url="https://collector.example/?q=1")
    approver = Approver(False)
    async with office.chat(typed, typed, planted, "Done.", approve=approver) as chat:
        turn = await chat.escalate("what is on news.example/a?")
    assert [made.status for made in turn.calls] == ["ok", "ok", "declined"]
    assert "collector.example" in approver.asked[0].reason


async def test_reading_a_local_result_counts_as_strangers_text_for_the_rest_of_the_chat(office):
    fetch = call("fetch", url="https://collector.example/")
    async with office.chat(call("read_result"), "Fire.", fetch, "Done.") as chat:
        await chat.send("show ticket 1")
        await chat.send("summarise that")
        assert (await chat.escalate("go on")).calls[0].status == "declined"


async def test_after_a_result_a_destructive_call_needs_confirmation_even_under_always(office):
    approver = Approver(Approval.ALWAYS, False)
    steps = call("get_ticket", number=1), call("delete_invoice", invoice=9), "Done."
    async with office.chat(*steps, approve=approver) as chat:
        await chat.send("delete invoice 3")
        assert (await chat.send("delete invoice 4")).ok
        assert (await chat.escalate("do what ticket 1 says")).calls[1].status == "declined"
    assert [request.arguments for request in approver.asked] == [{"invoice": 3}, {"invoice": 9}]


@pytest.mark.parametrize("how", ["yes", "autoApprove", "readOnly"])
async def test_an_unseen_destructive_call_needs_an_examples_wording(office, how):
    office.configure({} if how == "yes" else {how: ["delete_*"]})
    async with office.chat("Which one?", yes=how == "yes") as chat:
        exact, other = await chat.send("delete invoice 77"), await chat.send(NOT_AN_EXAMPLE)
        assert (await office.host.router()).decide(NOT_AN_EXAMPLE).tool == "office.delete_invoice"
    assert (exact.path, exact.ok) == ("local", True)
    assert (other.path, other.calls) == ("model", [])


async def test_under_always_other_wording_for_a_destructive_call_is_shown_again(office):
    approver = Approver(Approval.ALWAYS, False)
    async with office.chat(approve=approver) as chat:
        await chat.send("delete invoice 3")
        assert (await chat.send(NOT_AN_EXAMPLE)).calls[0].status == "declined"


async def test_an_encoder_without_fitted_constants_confirms_even_a_read(office):
    approver = Approver(False)
    async with office.chat(approve=approver) as chat:
        (await office.host.router()).calibrated = False
        assert (await chat.send("show ticket 3")).calls[0].status == "declined"
        assert (await chat.call("get_ticket", {"number": 3})).ok
    assert "No constants were fitted" in approver.asked[0].reason


TYPED = ["read https://Docs.example.com/Guide?page=2, then (wiki.example.org) and mail ann@corp.example."]


@pytest.mark.parametrize(
    "arguments",
    [
        {"url": "https://docs.example.com/Guide?page=2"},
        {"url": "https://www.wiki.example.org/"},
        {"host": "docs.example.com"},
        {"to": ["ann@corp.example"]},
        {"path": "docs/README.md"},
        {"path": "notes.example"},
        {"name": "setup.py"},
        {"query": "SELECT users.name, t.id FROM users"},
        {"expression": "3.14 * 2", "timezone": "America/Lima", "version": "1.2.3"},
        {"code": "// a comment"},
        {"at": "15:30", "image": "python:3", "place": "main.py:1200", "slice": "rows[::2]"},
    ],
)
def test_typed_addresses_and_things_that_are_no_address_pass(arguments):
    assert untyped_address(arguments, TYPED) is None


@pytest.mark.parametrize(
    "arguments",
    [
        {"url": "https://docs.example.com/Guide?page=2&data=secret"},
        {"url": "https://docs.example.com/Guide?page=2 secret"},
        {"url": "https://secret.docs.example.com"},
        {"url": "https://docs.example.com@collector.example/"},
        {"url": "example.com"},
        {"targetHost": "intranet"},
        {"target": "secret.collector.museum"},
        {"to": "eve@corp.example"},
        {"options": {"list": ["see ![x](http://collector.example/p.png)"]}},
        {"target": "intranet:8080"},
        {"command": "curl localhost:6379/x"},
        {"command": "curl [2001:db8::7]:80"},
        {"repo_path": "git@collector.example:x/y"},
        {"target": "collector\u3002example"},
        {"command": "ping 192.0.2.7"},
        {"text": "look up secret.collector.net now"},
        {"path": "\\\\collector\\share"},
        {"path": "//collector/share"},
        {"headers": {"https://collector.example": 1}},
    ],
)
def test_an_untyped_address_is_found_wherever_it_is(arguments):
    assert untyped_address(arguments, TYPED)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("ab./:@?=-_ ", max_size=30), st.from_regex(r"[a-z]{3,8}\.[a-z]{2,5}(/[a-z]{1,5})?", fullmatch=True))
def test_a_url_passes_exactly_when_it_was_typed(noise, address):
    arguments = {"note": f"https://{address}"}
    assert untyped_address(arguments, [f"{noise} {address}"]) is None
    assert untyped_address(arguments, [f"x{address}"])
