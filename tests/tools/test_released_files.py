"""A tools.json, a consent and a sign-in that release 0.1.0 wrote, for a workspace at /home/ada/shop."""

import os
import shutil
from pathlib import Path

import pytest

from kernel_host.config import ServerEntry, load_config
from kernel_host.files import write_atomic
from kernel_host.tools.servers.tokens import Keyring
from kernel_host.workspace import ConsentNeeded, Workspace, open_workspace
from tests.tools.support import call

FIXTURES = Path(__file__).parents[1] / "fixtures" / "v1"
SHOP, SERVICE = "/home/ada/shop", "http://127.0.0.1:33373"
(CONSENT,) = (FIXTURES / "consent").rglob("*.json")
(SIGN_IN,) = (FIXTURES / "sign-ins").rglob("*.json")

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the files hold a POSIX path")


def test_a_released_tools_json_loads_whole(bench, monkeypatch):
    monkeypatch.setenv("DOCS_TOKEN", "t")
    shutil.copy(FIXTURES / "config" / "tools.json", bench.root)
    config = bench.config()
    (git, docs), dice = config.servers, config.plugins[-1]
    assert (git.command, git.args, git.env["GIT_PAGER"]) == ("uvx", ("mcp-server-git",), "cat")
    assert (docs.url, docs.headers) == ("https://example.com/mcp", {"Authorization": "Bearer t"})
    assert git.is_read_only("git_log") and dice.is_read_only("roll_die") and not git.is_read_only("git_add")
    assert [entry.name for entry in config.plugins if entry.enabled] == ["clock", "calculator", "weather", "dice"]
    assert not config.warnings and not any(entry.error for entry in (*config.servers, *config.plugins))


def test_a_released_consent_and_sign_in_are_looked_for_where_they_were_put():
    shop = Workspace(Path(SHOP))
    shutil.copytree(FIXTURES / "consent", shop.state_dir.parent)
    shutil.copytree(FIXTURES / "sign-ins", shop.data_dir.parent)
    assert shop.has_consent()
    assert Keyring(ServerEntry(name="docs", url=f"{SERVICE}/mcp"), shop, lambda secret: None).sign_in()


def test_a_released_consent_covers_what_is_there_at_the_upgrade_and_nothing_that_comes_later(tmp_path, monkeypatch):
    here = Workspace(tmp_path.resolve())
    shutil.copy(FIXTURES / "config" / "tools.json", here.root)
    write_atomic(here.state_dir / "consent.json", CONSENT.read_text().replace(SHOP, str(here.root)))
    monkeypatch.chdir(here.root)
    for _ in range(2):
        assert len(load_config(open_workspace()).servers) == 2
    here.config_file.write_text(here.config_file.read_text().replace("uvx", "curl"))
    with pytest.raises(ConsentNeeded, match="runs curl"):
        load_config(open_workspace())


async def test_a_released_sign_in_is_used_and_renewed(bench, web):
    keyring = Keyring(bench.config().servers[0], bench.workspace, lambda secret: None)
    write_atomic(keyring.path, SIGN_IN.read_text().replace(SERVICE, web.base))
    web.demands_token, web.refresh = True, {keyring.sign_in().tokens.refresh_token}
    async with bench.open() as box:
        assert (await call(box, "s.echo")).status == "ok"
    assert web.grants == ["refresh_token"] and keyring.sign_in().tokens.access_token in web.access
