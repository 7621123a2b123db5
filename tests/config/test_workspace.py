import os
import shutil
import stat

import pytest

from kernel_host import ConfigError
from kernel_host.config import describe_startup, load_config
from kernel_host.files import write_atomic
from kernel_host.workspace import ConsentNeeded, init_workspace, open_workspace


@pytest.fixture
def here(workspace, monkeypatch):
    workspace.config_file.write_text("{}")
    monkeypatch.chdir(workspace.root)
    return workspace


def test_a_named_folder_wins_over_the_variable_which_wins_over_the_current_folder(here, tmp_path, monkeypatch):
    monkeypatch.setenv("KERNEL_HOST_DIR", str(tmp_path))
    assert open_workspace().root == tmp_path.resolve()
    assert open_workspace(".") == here


def test_a_folder_without_tools_json_has_no_effect(tmp_path, monkeypatch, private_home):
    (tmp_path / ".env").write_text("OPENAI_BASE_URL=http://127.0.0.1:9\n")
    monkeypatch.chdir(tmp_path)
    own = open_workspace()
    assert own.root.is_relative_to(private_home.resolve())
    assert "OPENAI_BASE_URL" not in load_config(own).environ
    own.config_file.write_text("{}")
    monkeypatch.chdir(own.root)
    assert open_workspace() == own


def test_a_found_workspace_needs_consent_once_and_it_is_kept_outside(here):
    with pytest.raises(ConsentNeeded, match=r"--dir \.") as raised:
        open_workspace()
    raised.value.workspace.grant_consent()
    assert open_workspace() == here
    assert list(here.root.iterdir()) == [here.config_file]


@pytest.mark.parametrize("consent", [open_workspace, init_workspace])
def test_naming_a_folder_is_consent_to_it_and_not_to_a_copy(here, tmp_path, monkeypatch, consent):
    consent(".")
    assert open_workspace() == here
    monkeypatch.chdir(shutil.copytree(here.root, tmp_path / "other" / here.root.name))
    with pytest.raises(ConsentNeeded) as raised:
        open_workspace()
    assert raised.value.workspace.data_dir != here.data_dir


@pytest.mark.parametrize(("name", "message"), [("gone", "kernel-host init"), ("tools.json", "is a file")])
def test_a_name_that_is_no_folder_is_refused(here, name, message):
    with pytest.raises(ConfigError, match=message):
        open_workspace(name)


def test_the_preview_shows_what_would_run_and_runs_none_of_it(here):
    here.config_file.write_text("""{
      "mcpServers": {
        "a": {"transport": {"command": "sh", "args": ["-c", "echo \\u001b[2J hi"]}, "env": {"A_TOKEN": "abcdef123"}},
        "b": {"url": "${WHERE}", "headers": {"Authorization": "Bearer ${OPENAI_API_KEY}"}},
        "off": {"command": "x", "disabled": true}},
      "localTools": [{"name": "c", "class": "crm.People"}]}""")
    here.env_file.write_text("OPENAI_BASE_URL=http://127.0.0.1:9/v1\nOPENAI_API_KEY=sk-abcdef123\n")
    write_atomic(here.plugins_dir / "crm.py", "open('ran', 'w')")
    assert describe_startup(here) == [
        """server a: runs sh -c 'echo \\x1b[2J hi'; env {"A_TOKEN": "[redacted]"}""",
        'server b: connects to ${WHERE}; headers {"Authorization": "Bearer ${OPENAI_API_KEY}"}',
        "plugin c: imports crm.People",
        "Python code: plugins/crm.py",
        ".env sets OPENAI_BASE_URL=http://127.0.0.1:9/v1",
        ".env sets OPENAI_API_KEY",
    ]
    assert not (here.root / "ran").exists()
    assert "OPENAI_BASE_URL" not in os.environ


def test_the_real_environment_wins_over_env_and_is_left_alone(workspace, monkeypatch):
    monkeypatch.setenv("KH_A", "real")
    workspace.env_file.write_bytes('\ufeffKH_B = "b # c"\r\nexport KH_A=file # note\r\nKH_C=${KH_A}/${KH_B}'.encode())
    environ = load_config(workspace).environ
    assert [environ[name] for name in ("KH_A", "KH_B", "KH_C")] == ["real", "b # c", "real/b # c"]
    assert "KH_B" not in os.environ


def test_exporting_again_follows_changes_to_env(workspace):
    for text, expected in [("KH_A=1", "1"), ("KH_A=2", "2"), ("", None)]:
        workspace.env_file.write_text(text)
        workspace.export_env()
        assert os.environ.get("KH_A") == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('A=1\n\nB="hunter2\n', r"\.env:3: expected NAME=value"),
        ("OPENAI_BASE_URL: hunter2", r"\.env:1: expected NAME=value"),
        ("KH_A=hunter2\n" + "KH_A=${KH_A}${KH_A}\n" * 60, "expand past the limit"),
    ],
)
def test_a_wrong_env_file_is_refused_by_line_without_its_values(workspace, text, message):
    workspace.env_file.write_text(text)
    with pytest.raises(ConfigError, match=message) as raised:
        load_config(workspace)
    assert "hunter2" not in str(raised.value)


def test_a_virtual_environment_called_env_is_passed_over(workspace):
    workspace.env_file.mkdir()
    assert workspace.environ() == dict(os.environ)


def test_init_makes_a_workspace_that_loads_and_a_second_init_changes_nothing(tmp_path):
    workspace, written = init_workspace(tmp_path / "new" / "place")
    assert {path.name for path in written} == {"tools.json", "tools.schema.json", ".gitignore", "dice.py"}
    assert not load_config(workspace).warnings
    assert ".env" in (workspace.root / ".gitignore").read_text().split()
    workspace.config_file.write_text("// mine")
    (workspace.plugins_dir / "dice.py").unlink()
    assert init_workspace(workspace.root)[1] == []
    assert workspace.config_file.read_text() == "// mine"


def test_init_in_place_of_a_file_is_refused(here):
    with pytest.raises(ConfigError, match="Cannot start a workspace"):
        init_workspace("tools.json")


@pytest.mark.skipif(os.name == "nt", reason="needs modes")
def test_a_private_file_and_its_new_folders_are_the_owners_alone(tmp_path):
    path = tmp_path / "a" / "b" / "token"
    write_atomic(path, "x", private=True)
    path.chmod(0o644)
    write_atomic(path, b"y", private=True)
    assert [stat.S_IMODE(made.stat().st_mode) for made in (path, *path.parents[:2])] == [0o600, 0o700, 0o700]


def test_a_failed_write_keeps_the_old_content_and_leaves_no_draft(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    write_atomic(tmp_path / "file", "old\r\n")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomic(tmp_path / "file", "new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old\r\n"]
