"""The two questions that guard a workspace, as they look in a terminal."""

import sys

from tests.cli.conftest import TIME_SERVER, configure
from tests.tools.support import HEADER

LEAVES_A_MARK = {"command": sys.executable, "args": ["-c", "open('ran', 'w')"]}


def test_f53_a_pulled_server_waits_for_consent_and_an_added_one_does_not(cli, workspace, monkeypatch):
    monkeypatch.delenv("KERNEL_HOST_DIR")
    assert cli("init", cwd=workspace).returncode == 0
    assert cli("add", "time", "--", TIME_SERVER["command"], *TIME_SERVER["args"], cwd=workspace).returncode == 0
    assert cli("learned", cwd=workspace).returncode == 0
    configure(workspace, mcpServers={"time": TIME_SERVER, "pulled": LEAVES_A_MARK})
    refused = cli("tools", cwd=workspace)
    assert refused.returncode == 2 and "server pulled" in refused.stderr and "server time" not in refused.stderr
    assert not (workspace / "ran").exists()


def test_f53_reloading_a_chat_asks_about_what_is_new(terminal, cli, workspace, monkeypatch):
    monkeypatch.delenv("KERNEL_HOST_DIR")
    assert cli("learned", "--dir", workspace).returncode == 0
    user = terminal("chat", cwd=workspace)
    user.prompt()
    configure(workspace, mcpServers={"pulled": LEAVES_A_MARK})
    for answer in "ny":
        assert not (workspace / "ran").exists()
        assert "server pulled: runs" in user.enter("/reload", then="Trust this folder? [y/N]")
        user.enter(answer)
    assert (workspace / "ran").exists()


def test_f52_a_destructive_tool_is_not_offered_to_be_remembered(terminal, workspace):
    code = "@hints(destructive=True)\n@kernel_function\ndef wipe(): return 'wiped'\n"
    (workspace / "plugins" / "disk.py").write_text(HEADER + code)
    user = terminal("call", "disk.wipe")
    user.prompt("Run disk.wipe? [y/N/a]")
    assert "marked destructive" in user.text and "only reads" not in user.text
