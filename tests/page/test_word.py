"""The task pane against a stand-in for Office.js, and its manifests."""

import json
import re
import shutil
import subprocess
import tarfile
import zipfile

import jsonschema_rs
import pytest
from lxml import etree
from playwright.sync_api import expect

from kernel_host.errors import ConfigError
from kernel_host.packs.fedlex import NOTICE
from kernel_host.serve.page.addin import app_package, server_address
from tests.chat_server import call

SCHEMAS = "@microsoft/app-manifest@1.1.2"


def file_of(tab):
    return tab.page.evaluate("() => file")


@pytest.mark.parametrize("mode", ["Off", "TrackMineOnly"])
def test_only_insert_changes_the_document_and_that_is_tracked(tabs, mode):
    tab = tabs(path="/word", width=320)
    tab.page.evaluate("(mode) => { file.mode = mode }", mode)
    before = file_of(tab)
    tab.ask("show me Art. 41 OR")
    assert file_of(tab) == before

    tab.button("Insert").dblclick()
    expect(tab.reply).to_contain_text("Inserted as a tracked change.")
    after = file_of(tab)
    added = after["runs"][2:-1]
    assert (after["runs"][:2] + after["runs"][-1:], after["mode"]) == (before["runs"], mode)
    assert all(run["tracked"] for run in added)
    text = "".join(run["text"] for run in added)
    assert ("SR 220" in text, "Art. 41" in text, text.count(NOTICE)) == (True, True, 1)
    [link] = [run for run in added if "href" in run]
    assert link["href"] == link["text"] and link["href"].endswith("#art_41")
    assert tab.overflow() == []


def test_markdown_is_inserted_as_plain_text(firm, tabs):
    firm.script("## Advice\n\n3. Cite **both**\n4. See [the act](https://law.example/a)\n\n| a | b |\n|-|-|\n| 1 | 2 |")
    tab = tabs(path="/word")
    tab.ask("tell me a story about the sea")
    tab.button("Insert").click()
    expect(tab.reply).to_contain_text("Inserted")
    text = "".join(run["text"] for run in file_of(tab)["runs"][2:-1])
    assert text == "Advice\n3. Cite both\n4. See the act (https://law.example/a)\na\tb\n1\t2"


def test_a_selection_goes_only_where_it_is_asked_for_and_teaches_nothing(firm, tabs):
    firm.script("Hello.", call("rota", team="Müller"), "Ada.", call("rota", team="francs"), "Ada.")
    tab = tabs(path="/word")
    before = file_of(tab)
    tab.ask("tell me a story about the sea")
    assert "Müller" not in firm.model.requests[0].text

    tab.button("Use selection").click()
    expect(tab.page.locator(".attached")).to_contain_text("Müller owes")
    tab.ask("who is holding the pager for Müller")
    assert "Müller owes 9,400 francs.\\nHe denies it." in firm.model.requests[1].text
    tab.page.reload()
    tab.ask("who is holding the pager for francs")
    tab.button("Wrong").click()
    expect(tab.reply).to_contain_text("Nothing was recorded")
    assert not re.search("Müller|francs", str(firm.served.client().get("/api/lessons").json()))
    assert file_of(tab) == before


def test_a_selected_citation_is_looked_up_locally_and_teaches_nothing(firm, tabs):
    tab = tabs(path="/word")
    tab.page.evaluate("() => { file.runs[1].text = 'Art. 41 OR\\r' }")
    tab.button("Use selection").click()
    expect(tab.page.locator(".attached")).to_contain_text("Art. 41 OR")
    expect(tab.press("Send")).to_contain_text("SR 220")
    tab.button("Wrong").click()
    expect(tab.reply).to_contain_text("Nothing was recorded")
    assert (firm.served.client().get("/api/lessons").json()["lessons"], firm.model.requests) == ([], [])


@pytest.mark.parametrize(
    ("change", "message"), [({"isProtected": True}, "Word refused"), ({"version": 1.3}, "track changes")]
)
def test_a_word_that_cannot_insert_leaves_the_document_alone(tabs, change, message):
    tab = tabs(path="/word")
    before = tab.page.evaluate("(change) => Object.assign(file, change)", change | {"selected": -1})
    tab.ask("show ticket 8")
    tab.button("Insert").click()
    expect(tab.reply.get_by_role("alert")).to_contain_text(message)
    assert file_of(tab) == before


def test_the_manifest_names_files_that_the_server_has_and_no_key(firm, cli, tmp_path):
    done = cli("word-manifest", re.search(r"Page +(\S+)", firm.served.output)[1], cwd=tmp_path)
    assert (done.returncode, "could not be checked" in done.stderr, "HTTPS" in done.stderr) == (0, False, True)
    manifest = etree.parse(written := tmp_path / "kernel-host-word.xml")
    assert "key" not in written.read_text() + done.stdout
    assert set(manifest.xpath("//@resid")) <= set(manifest.xpath("//@id"))
    addresses = {value for value in manifest.xpath("//@DefaultValue") if "://" in value}
    assert f"{firm.served.url}/word" in addresses
    assert {firm.served.client(None).get(address).status_code for address in addresses} == {200}

    other = cli("word-manifest", firm.model.url, cwd=tmp_path)
    assert (other.returncode, "already exists" in other.stderr) == (2, True)
    assert "another page is there" in cli("word-manifest", firm.model.url, "-o", "b.xml", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    "typed", ["https://A.example:8765/", " https://a.example:8765/v1\n", "https://a.example:8765/word"]
)
def test_an_address_is_taken_as_people_paste_it(typed):
    assert server_address(typed) == "https://a.example:8765"


@pytest.mark.parametrize("typed", ["a.example", "ftp://a.example", 'https://a.example/"<', "https://u:p@a.example", ""])
def test_any_other_address_is_refused(typed):
    with pytest.raises(ConfigError, match="not a server's address"):
        server_address(typed)


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm, which brings Microsoft's schema")
def test_the_package_fits_microsofts_schema(tmp_path):
    (package := tmp_path / "package.zip").write_bytes(app_package("https://tools.example:8765"))
    with zipfile.ZipFile(package) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        assert set(manifest["icons"].values()) <= set(archive.namelist())
    subprocess.run(["npm", "pack", "--silent", SCHEMAS], cwd=tmp_path, check=True, capture_output=True, timeout=300)
    with tarfile.open(next(tmp_path.glob("*.tgz"))) as archive:
        name = f"package/build/json-schemas/teams/v{manifest['manifestVersion']}/MicrosoftTeams.schema.json"
        validator = jsonschema_rs.validator_for(json.loads(archive.extractfile(name).read()))
    validator.validate(manifest)
    assert not validator.is_valid(manifest | {"id": "not a GUID"})
