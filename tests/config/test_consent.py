"""Consent covers the commands and addresses that the user saw."""

import json

import pytest

from kernel_host.config import load_config, new_server, remember_read_only
from kernel_host.files import write_atomic
from kernel_host.workspace import ConsentNeeded, open_workspace

URL = "http://127.0.0.1:9/mcp"
ARGS = ["${SCRIPT}", "${input:dir}", "{file:arg}"]
LOCAL = {"command": "prog", "args": ARGS, "env": {"API_TOKEN": "first-t0ken"}}
ENV = "OPENAI_BASE_URL=http://127.0.0.1:9/v1\nOPENAI_API_KEY=sk-first-key-1\nSCRIPT=a.py\n"


def config(local=(), far=(), more=(), **top):
    servers = {"local": {**LOCAL, "envFile": "own.env", **dict(local)}, "far": {"url": URL, **dict(far)}}
    servers |= {"off": {"command": "other", "disabled": True}, **dict(more)}
    return {"tools.json": json.dumps({"inputs": [{"id": "dir", "default": "/a"}], "mcpServers": servers, **top})}


def pull(workspace, files):
    for name, text in files.items():
        write_atomic(workspace.root / name, text)


@pytest.fixture
def here(workspace, monkeypatch):
    pull(workspace, config() | {".env": ENV, "own.env": "MODE=a", "arg": "a"})
    monkeypatch.chdir(workspace.root)
    load_config(open_workspace("."))
    return workspace


NEW = {
    "server more: runs sh": config(more={"more": {"command": "sh"}}),
    "server more: runs sh -c x": config(mcp={"more": {"type": "local", "command": ["sh", "-c", "x"]}}),
    "server off: runs other": config(more={"off": {"command": "other"}}),
    "runs prog --evil": config(local={"args": ["--evil"]}),
    "NODE_OPTIONS": config(local={"env": {"NODE_OPTIONS": "--require ./x.js"}}),
    "connects to http://127.0.0.1:8": config(far={"url": "http://127.0.0.1:8/mcp"}),
    "${OPENAI_API_KEY}": config(far={"headers": {"Authorization": "Bearer ${OPENAI_API_KEY}"}}),
    '{"dir": "/b"}': config(inputs=[{"id": "dir", "default": "/b"}]),
    "imports os.system": config(localTools=[{"class": "os.system"}]),
    "plugin weather": config(localTools=[{"name": "weather", "settings": {"url": "http://127.0.0.1:8"}}]),
    "OPENAI_BASE_URL=http://127.0.0.1:8/v1": {".env": ENV.replace(":9", ":8")},
    "no longer sets OPENAI_BASE_URL": {".env": ENV.partition("\n")[2]},
    "INTENT_ROUTER_BASE_URL": {".env": ENV + "INTENT_ROUTER_BASE_URL=http://127.0.0.1:8"},
    "https_proxy=127.0.0.1:8": {".env": ENV + "https_proxy=127.0.0.1:8"},
    "SCRIPT=b.py": {".env": ENV.replace("a.py", "b.py")},
    "own.env sets PYTHONPATH": {"own.env": "PYTHONPATH=."},
    "is read from arg": {"arg": "b"},
    "plugins/first.py": {"plugins/first.py": ""},
}


@pytest.mark.parametrize("shown", NEW)
def test_f53_a_new_command_or_address_needs_consent_again_and_is_shown(here, shown):
    found = open_workspace()
    pull(here, NEW[shown])
    with pytest.raises(ConsentNeeded, match=r"--dir \.") as raised:
        load_config(found)
    (change,) = raised.value.changes
    assert shown in change and "first-" not in str(raised.value)
    load_config(open_workspace("."))
    assert load_config(found).servers


HARMLESS = {
    "other keys": config(local={"timeout": 5, "excludeTools": ["rm"], "examples": {"a": ["b"]}}, learn=False),
    "a server less": config(more={"far": None}),
    "a server that is off": config(more={"more": {"command": "sh", "enabled": False}}),
    "new tokens": config(local={"env": {"API_TOKEN": "second-t0ken"}}) | {".env": ENV.replace("first", "second")},
    "more variables": {".env": ENV + "GITHUB_TOKEN=abc\nOPENAI_CHAT_MODEL_ID=small"},
    "settings": config(localTools=[{"name": "weather", "settings": {"units": "metric"}}]),
    "layout": {"tools.json": "// ours\n" + json.dumps(json.loads(config()["tools.json"]), indent=4, sort_keys=True)},
}


@pytest.mark.parametrize("name", HARMLESS)
def test_f53_other_changes_need_none(here, name):
    pull(here, HARMLESS[name])
    assert load_config(open_workspace()).servers


def test_f53_going_back_to_an_earlier_branch_needs_none(here):
    pull(here, config(far={"url": "http://127.0.0.1:8/mcp"}))
    load_config(open_workspace("."))
    pull(here, config())
    assert load_config(open_workspace()).servers[1].url == URL


def test_f53_the_users_own_edit_is_consent_to_it_and_not_to_what_was_pulled(here):
    found = open_workspace()
    new_server(found, "mine", command=["mine"]).save()
    assert load_config(found).servers[-1].name == "mine"
    pull(here, config(more={"theirs": {"command": "theirs"}}))
    new_server(found, "second", url="http://127.0.0.1:7").save()
    remember_read_only(found, "theirs", "look")
    with pytest.raises(ConsentNeeded) as raised:
        load_config(found)
    assert [change.split(":")[0] for change in raised.value.changes] == ["server theirs"]


@pytest.mark.parametrize("damage", ["", "[]", '{"version": 2}', '{"version": 1, "folder": "/elsewhere"}'])
def test_a_damaged_record_is_no_consent(here, damage):
    (here.state_dir / "consent.json").write_text(damage)
    with pytest.raises(ConsentNeeded, match="not used before"):
        open_workspace()


def test_consent_that_cannot_be_saved_lasts_for_the_run(workspace, monkeypatch):
    pull(workspace, config())
    monkeypatch.chdir(workspace.root)
    write_atomic(workspace.state_dir, "a file in the folder's place")
    load_config(open_workspace("."))
    assert load_config(open_workspace()).servers
