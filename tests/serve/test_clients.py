"""Real clients, streamed and not, take a local call for a model's and finish the tool loop."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.serve.provider import Provider
from tests.serve.support import KEYS, Served

CLIENTS = Path(__file__).with_name("clients")

slow = pytest.mark.skipif(not os.environ.get("ALL_CLIENTS"), reason="`make clients` installs and runs these")


def model(seen):
    if not seen.text:
        last = seen.items[-1]
        return f"{last.get('call_id') or last['tool_call_id']}: {last.get('output') or last['content']}"
    (tool,) = seen.body["tools"]
    function = tool.get("function", tool)
    unsaid = dict.fromkeys(function["parameters"]["required"])
    return function["name"], unsaid | {"number": int(seen.text.split()[-1])}


@pytest.fixture(scope="module")
def run():
    with Provider(model) as provider, Served("--answer", "*", "--max-wrong", "20", env=provider.env) as served:

        def run(*command, cwd=None):
            env = os.environ | {"OPENAI_BASE_URL": f"{served.url}/v1", "OPENAI_API_KEY": KEYS["bob"]}
            done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=900)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout.splitlines()

        yield run


def test_openai_and_semantic_kernel(run):
    assert len(run(sys.executable, CLIENTS / "quick.py")) == 6


@slow
def test_langchain_openai_agents_pydantic_ai_and_agent_framework(run):
    assert len(run("uv", "run", "--quiet", "--script", CLIENTS / "libraries.py")) == 14


@slow
def test_openai_for_node_and_vercels_ai(run, tmp_path):
    shutil.copy(CLIENTS / "node.mjs", tmp_path)
    run("npm", "install", "--prefix", tmp_path, "--silent", "openai", "ai", "@ai-sdk/openai", "zod")
    assert len(run("node", "node.mjs", cwd=tmp_path)) == 8
