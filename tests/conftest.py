"""No test sees the developer's own workspace, keys or lessons, or leaves anything in their folders.

The cache folder is left alone, so the encoder is downloaded once and not once a test.
"""

import os
import subprocess
import sys

import pytest

USER_FOLDERS = ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA")
OWN_VARIABLES = ("OPENAI_", "AZURE_OPENAI_", "INTENT_ROUTER_", "KERNEL_HOST_")
COMMAND = (sys.executable, "-m", "kernel_host")


def isolate(patch, home):
    for name in [name for name in os.environ if name.startswith(OWN_VARIABLES)]:
        patch.delenv(name)
    for name in USER_FOLDERS:
        patch.setenv(name, str(home / name.lower()))


@pytest.fixture(scope="session", autouse=True)
def _private_session(tmp_path_factory):
    """Covers fixtures of a wider scope, which are set up before a test's own folders exist."""
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory):
    """The folder that holds this test's config, data and state. Variables that a workspace's `.env` set are undone."""
    before = dict(os.environ)
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, home)
        yield home
    for name in os.environ.keys() - before.keys():
        del os.environ[name]


@pytest.fixture
def cli(tmp_path_factory):
    """Run the CLI as a process with no terminal, by default in an empty folder.

    `cli("ask", "hello", "--dir", workspace, input="", env={...}, cwd=...)` returns the `CompletedProcess`.
    """
    empty = tmp_path_factory.mktemp("cwd")

    def run(*arguments, input="", env=None, cwd=empty, timeout=180):
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            input=input,
            env=os.environ | {name: str(value) for name, value in (env or {}).items()},
            cwd=cwd,
            timeout=timeout,
            capture_output=True,
            encoding="utf-8",
        )

    return run
