"""What is kept of a tenant, for how long, and how it is erased."""

import json
import os
from pathlib import Path

import pytest

from kernel_host.secrets import Secrets
from kernel_host.serve.privacy import may_store
from tests.serve import shop
from tests.serve.postgres import Postgres
from tests.serve.provider import Provider, Raw
from tests.serve.shop import ask, earn, is_local, never_local
from tests.serve.support import KEYS, Served, eventually


def stored_bytes():
    return b"".join(file.read_bytes() for file in Path(os.environ["XDG_DATA_HOME"]).rglob("*") if file.is_file())


def test_trust_and_lessons_outlast_a_restart_but_not_an_erasure():
    with Provider(shop.model) as provider:
        with Served(*shop.ANSWERING, env=provider.env) as served:
            earn(served.client())
            ask(served.client("bob"), "count the stock on shelf 4242")
        with Served(*shop.ANSWERING, env=provider.env) as served:
            alice = served.client()
            assert alice.get("/data").json()["lessons"]
            provider.script = lambda seen: Raw(b"{}")  # which teaches nothing
            shop.until_local(lambda: ask(alice, api="responses"))
            assert alice.delete("/data").status_code == 200
            assert not any(kept for name, kept in alice.get("/data").json().items() if name != "tenant")
            assert b"track order" not in stored_bytes()
            assert never_local(lambda: ask(alice))
            assert [one["text"] for one in served.client("bob").get("/data").json()["lessons"]] == [
                "count the stock on shelf 4242"
            ]


def test_the_operator_can_erase_a_tenant_that_has_left_but_cannot_read_it():
    with Provider(shop.model) as provider:
        with Served(env=provider.env) as served:
            ask(bob := served.client("bob"), "track order 4242")
            eventually(lambda: bob.get("/data").json()["lessons"])
            assert bob.delete("/data?tenant=alice").status_code == 403
        with Served(env={"KERNEL_HOST_KEYS": f"alice={KEYS['alice']}"}) as served:
            alice = served.client()
            assert alice.get("/data?tenant=bob").status_code == 403
            assert [alice.delete(f"/data?tenant={name}").status_code for name in ("bo", "bob")] == [404, 200]
            assert b"track order" not in stored_bytes()


def test_a_tenants_graphs_are_listed_and_erased_on_every_replica_and_no_others(tmp_path):
    graph = {"decision": "complete", "response": "Done.", "graphSpec": {"nodes": [{"name": "Sun"}], "edges": []}}
    (tmp_path / "tools.json").write_text(json.dumps({"localTools": [{"name": "graph"}]}))

    def build(client):
        call = {"name": "call_tool", "arguments": {"name": "graph.build_graph", "arguments": {"topic": "stars"}}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
        reply = client.post("/mcp", json=message, headers={"accept": "application/json, text/event-stream"})
        assert '"isError":false' in reply.text

    def files(client):
        return [(file["plugin"], file["name"]) for file in client.get("/data").json()["files"]]

    def replica(disk):
        env = provider.env | {"OPENAI_CHAT_MODEL_ID": "m", "XDG_DATA_HOME": tmp_path / disk}
        return Served("--database", database, "--dir", tmp_path, env=env)

    with Postgres() as postgres, Provider(lambda seen: json.dumps(graph)) as provider:
        database = postgres.new_database()
        with replica("stopped") as stopped:
            build(stopped.client("bob"))
        with replica("asked") as asked, replica("running") as running:
            for client in (asked.client(), asked.client("bob"), running.client("bob")):
                build(client)
                assert files(client) == [("graph", "graphs.sqlite3")]
            assert asked.client("bob").delete("/data").status_code == 200
            assert files(asked.client()) and not files(asked.client("bob"))
            eventually(lambda: not files(running.client("bob")))
        with replica("stopped") as restarted:
            assert not files(restarted.client("bob"))
            build(restarted.client("bob"))
        with replica("stopped") as restarted:
            assert files(restarted.client("bob"))


def test_no_secret_and_no_instructions_are_stored():
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0"
    with Provider(shop.model) as provider, Served(*shop.ANSWERING, env=provider.env) as served:
        client = served.client()
        before = [{"role": "user", "content": "hello"}, {"role": "assistant", "content": "Hello."}]
        earn(client, before=before)
        assert b"assistant of a shop" not in stored_bytes()
        before[0]["content"] = f"my token is {token}"
        assert never_local(lambda: ask(client, api="responses", before=before))
        provider.script = lambda seen: ("track_order", {"number": 5})
        for text in (f"track order 5 with {token}", f"track order 5 for {KEYS['bob']}", "please track my order 5"):
            ask(client, text, model="another")
        eventually(lambda: "please track my order 5" in client.get("/data").text)
        assert token.encode() not in stored_bytes() and KEYS["bob"].encode() not in stored_bytes()


def test_a_damaged_database_stops_nothing_and_is_left_as_it_is():
    with Provider(shop.model) as provider:
        with Served(env=provider.env):
            (file,) = Path(os.environ["XDG_DATA_HOME"]).rglob("serve.sqlite")
            assert file.stat().st_mode & 0o077 == 0
        file.write_bytes(b"not a database" * 100)
        with Served(*shop.ANSWERING, env=provider.env) as served:
            assert not is_local(ask(served.client()))
            assert served.client(None).get("/healthz").json() == {"status": "ok", "database": "down"}
            assert served.client().get("/data").status_code == 503
    assert str(file) in served.output
    assert file.read_bytes() == b"not a database" * 100


@pytest.mark.parametrize(
    ("data", "holds"),
    [
        ({"password": "sunflower"}, True),
        ([{"login": {"api_key": "q8Zr41LmXw"}}], True),
        ({"type": "function_call", "call_id": "call_Zq8Xr41LmXwB7tK2pVn9sYd3", "arguments": "{}"}, False),
        ({"arguments": {"type": "login", "id": "ghp_" + "a1B2c3D4e5F6g7H8i9J0"}}, True),
        ({"arguments": {"ghp_" + "a1B2c3D4e5F6g7H8i9J0": ["read"]}}, True),
        ({"city": "Oslo", "days": 3}, False),
    ],
)
def test_a_secret_is_known_by_its_look_or_its_name(data, holds):
    assert may_store(data, 1000, Secrets()) is not holds
