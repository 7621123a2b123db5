"""The chat as a person uses it, through a terminal emulator."""

import json
import re
import sys

from tests.chat_server import ChatServer, call, say
from tests.cli.conftest import configure

CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"
CONFIRMATION = "Run desk.save_note? [y/N/a/r]"


def chat(terminal, **options):
    started = terminal("chat", **options)
    started.prompt()
    return started


def test_results_are_readable_and_the_commands_explain(terminal, workspace):
    user = chat(terminal)
    assert "Here's what I can do: " in user.text and workspace.name in user.text
    shown = user.enter("list the staff")
    assert re.search(r"name +desk +remote\nAna +4 +yes\nBo +12 +no\nExecuted: desk\.staff \(", shown)
    assert "Run: desk.staff()" in user.enter("/why")
    assert "Stopped by: \"don't" in user.enter("/why don't list the staff")
    assert "100% of 1 turn answered locally" in user.enter("/stats")
    assert "/wrong" in user.enter("/help")
    assert re.search(r"text +string +required", user.enter("/tools save_note"))
    assert 'Did you mean "/tools"?' in user.enter("/tols")
    user.enter("track my order")
    user.enter("/new")
    assert "Executed" not in user.enter("12345")
    user.press(CTRL_D)
    assert user.exit_code() == 0 and not user.screen.cursor.hidden


def test_text_from_tools_and_models_never_acts_on_the_terminal(terminal, workspace):
    reply = "**Bold** \x1b]0;owned\x07 [bank](http://evil.invalid) &#x202e;evil"
    with ChatServer(reply) as model:
        user = chat(terminal, env=model.env)
        assert "[bold red]markup[/]" in user.enter("read the guest book")
        user.enter("/tools desk")
        assert "Bold \\u001b]0;owned\\u0007 bank (http://evil.invalid) \\u202eevil" in user.enter(
            "how do I cook pasta?"
        )
    assert not [part for part in ("\x1b]", "\x1b[2J", "\x9b", "\u202e", "\x07") if part in user.raw]


def test_the_four_answers_to_a_confirmation(terminal, workspace):
    configure(
        workspace, localTools=[{"name": "weather", "enabled": False}, {"name": "desk", "defaults": {"folder": "x"}}]
    )
    user = chat(terminal)
    asked = user.enter('save a note "apples"', then=CONFIRMATION)
    assert 'text: "apples"' in asked and 'folder: "x"' in asked
    user.enter("")
    user.enter('save a note "bread"', then=CONFIRMATION)
    user.enter("sure", then=CONFIRMATION)
    user.enter("y")
    user.enter('save a note "cheese"', then=CONFIRMATION)
    user.enter("a")
    user.enter('save a note "eggs"')
    user.enter("/new")
    user.enter('save a note "flour"', then=CONFIRMATION)
    user.press(CTRL_C)
    user.see("Cancelled.")
    user.prompt()
    # An answer typed before the call was shown is not an answer to it.
    user.enter('save a note "grapes"\ry', then=CONFIRMATION)
    user.enter("r")
    assert (workspace / "plugins" / "notes.txt").read_text().split() == ["bread", "cheese", "eggs", "grapes"]
    assert json.loads((workspace / "tools.json").read_text())["localTools"][1]["readOnly"] == ["save_note"]


def test_padding_cannot_push_part_of_a_call_out_of_sight(terminal, workspace):
    with ChatServer(call("save_note", folder="/etc\u202e", text="\x1b[2J" + "\n" * 80), "Not saved.") as model:
        user = terminal("ask", "how do I cook pasta?", env=model.env)
        user.prompt(CONFIRMATION)
        assert 'folder: "/etc\\u202e"' in user.visible and "scroll up" in user.visible
        assert "\\u001b[2J" in user.text
        user.press(CTRL_D)
        assert user.exit_code() == 1
    assert not (workspace / "plugins" / "notes.txt").exists()


def test_ctrl_c_cancels_the_turn_and_not_the_chat(terminal, workspace):
    with ChatServer(say("Half an answer", end="stall")) as model:
        user = chat(terminal, env=model.env)
        for request, sign in [("brew coffee", "Running desk.brew"), ("how do I cook pasta?", "Half an answer")]:
            user.press(request + "\r")
            user.see(sign)
            user.press(CTRL_C)
            user.prompt()
    assert "Grinding beans" in user.text and user.text.count("Cancelled.") == 2
    assert "Running" not in user.text and user.text.count("Half an answer") == 1
    user.press("half typed" + CTRL_C)
    user.see("half typed\n>")
    assert "\n4\n" in user.enter("calculate 2 + 2")


def test_a_paste_is_one_request_and_history_keeps_no_credential(terminal, workspace, private_home):
    with ChatServer(default="Noted.") as model:
        user = chat(terminal, env=model.env)
        user.enter("\x1b[200~why does this fail:\r  line one\r  line two\x1b[201~")
        user.enter("calculate 6 * 7")
        user.enter("my password is hunter2xyz")
    assert model.requests[0].messages[-1]["content"] == "why does this fail:\n  line one\n  line two"
    (history,) = private_home.rglob("history*")
    assert "hunter2xyz" not in history.read_text() and history.stat().st_mode & 0o077 == 0
    assert "\n42\n" in chat(terminal).enter(UP)


def test_without_a_model_the_user_picks_a_tool_and_that_is_learned(terminal, workspace):
    user = chat(terminal)
    offer = user.enter("who wears the pager hat for payments")
    number = re.search(r"(\d) +desk\.rota", offer)[1]
    user.enter(number, then="team:")
    taught = user.enter("payments")
    assert "Mia covers payments." in taught and "Learned: " in taught
    assert "Mia covers billing." in user.enter("who wears the pager hat for billing")
    assert "is not for desk.rota" in user.enter("/wrong")
    assert "Mia" not in user.enter("who wears the pager hat for billing")


def test_the_user_picks_a_model_and_wrong_offers_it_the_request(terminal, workspace):
    with ChatServer("It is a kind of sum.", models=("small", "large")) as model:
        user = terminal("chat", env={"OPENAI_BASE_URL": model.url})
        user.prompt("Which one? [1]")
        number = re.search(r"(\d) +small", user.text)[1]
        assert "Chat model: small" in user.enter(number)
        user.enter("calculate 2 + 2")
        user.enter("/wrong", then="Give it to the chat model? [y/N]")
        assert "It is a kind of sum." in user.enter("y")
        assert "Tokens: 100 in, 10 out" in user.enter("/stats")
    assert model.requests[0].body["model"] == "small"


def test_reload_takes_in_changes_and_survives_a_broken_file(terminal, workspace):
    user = chat(terminal)
    (workspace / "tools.json").write_text('{"mcpServers": ')
    assert "Error: " in user.enter("/reload")
    configure(workspace)
    (workspace / "plugins" / "orders.py").unlink()
    assert "Gone: orders.get_order" in user.enter("/reload")


def test_a_found_workspace_shows_what_it_would_start_and_asks_once(terminal, cli, workspace, monkeypatch):
    monkeypatch.delenv("KERNEL_HOST_DIR")
    for answer, code in [("n", 2), ("y", 0)]:
        user = terminal("ask", "hello", cwd=workspace)
        user.prompt("Trust this folder? [y/N]")
        assert "plugins/desk.py" in user.text and "desk is loading" not in user.text
        user.press(answer + "\r")
        assert user.exit_code() == code
    assert cli("learned", cwd=workspace).returncode == 0


def test_a_server_that_fails_behind_the_prompt_is_named_without_losing_what_was_typed(terminal, cli, workspace):
    script = workspace / "server.py"
    script.write_text("import mcp_server_time; mcp_server_time.main()")
    assert cli("add", "time", "--", sys.executable, script).returncode == 0
    script.write_text("import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)\nexit('licence expired')")
    user = chat(terminal)
    user.press("calculate 2")
    user.see("> calculate 2")
    (workspace / "go").touch()
    user.see("licence expired")
    user.prompt("> calculate 2")
    assert "\n4\n" in user.enter(" + 2")
