"""The configuration as a newcomer meets it: through the CLI, with real plugins and a real server."""

import json
import re
import sys

import pytest

from kernel_host import ConfigError, Host


def test_a_new_workspace_answers_from_its_sample_and_from_an_added_server(cli, tmp_path):
    assert cli("init", cwd=tmp_path).returncode == 0
    added = cli("add", "time", "--", sys.executable, "-m", "mcp_server_time", cwd=tmp_path)
    assert added.returncode == 0, added.stderr
    listed = json.loads(cli("tools", "--json", cwd=tmp_path).stdout)
    assert {"dice.roll_die", "time.get_current_time"} <= {tool["name"] for tool in listed}
    turn = json.loads(cli("ask", "roll a die with 8 sides", "--json", cwd=tmp_path).stdout)
    assert turn["path"] == "local"
    assert re.fullmatch(r"You rolled [1-8] of 8\.", turn["reply"])


async def test_the_python_api_runs_nothing_in_a_folder_that_it_merely_found(workspace, monkeypatch):
    workspace.config_file.write_text("{}")
    workspace.plugins_dir.mkdir()
    (workspace.plugins_dir / "mark.py").write_text("open('ran', 'w').close()")
    monkeypatch.chdir(workspace.root)
    with pytest.raises(ConfigError, match=r'Host\.open\("\."\)'):
        async with Host.open():
            pass
    assert not (workspace.root / "ran").exists()
