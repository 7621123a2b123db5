"""Keys, Host and Origin, TLS, limits, and what `serve` says when it cannot start."""

import re
import socket
import ssl
import time
from contextlib import ExitStack

import httpx
import pytest
import trustme

from kernel_host.errors import ConfigError
from kernel_host.serve import limits
from kernel_host.serve.keys import PASS_SECONDS, Keys
from tests.serve.provider import Provider, Raw
from tests.serve.support import KEYS, PATH, Served, eventually

SITE = "https://app.example"


@pytest.fixture(scope="module")
def provider():
    with Provider(lambda seen: Raw(b"{}")) as provider:
        yield provider


@pytest.fixture(scope="module")
def served(provider):
    with Served("--allow-host", "gateway.example", "--allow-origin", SITE, env=provider.env) as served:
        yield served


def begin(served, tenant, length):
    """A connection on which a request's body is still to come."""
    connection = socket.create_connection(("127.0.0.1", httpx.URL(served.url).port), 60)
    head = f"Host: localhost\r\nAuthorization: Bearer {KEYS[tenant]}\r\nContent-Length: {length}"
    connection.sendall(f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n".encode())
    return connection


@pytest.mark.parametrize("key", [None, "wrong", KEYS["alice"][:-1], "pass.99999999999." + "0" * 32])
@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/models", "/v1/files", "/metrics", "/data", "/mcp"])
def test_nothing_works_without_a_key(served, provider, key, path):
    before = len(provider.requests)
    for method in ("GET", "POST"):
        reply = served.client(key).request(method, path, json={})
        assert (reply.status_code, reply.json()["error"]["code"], reply.headers[PATH]) == (
            401,
            "invalid_api_key",
            "local",
        )
    assert len(provider.requests) == before


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example:80"}, 403),
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:1", "origin": "http://localhost:2"}, 403),
        ({"host": "localhost:1", "origin": "http://localhost:1"}, 200),
        ({"host": "Gateway.example:443"}, 200),
        ({"host": "[::1]:8765"}, 200),
        ({"origin": SITE}, 200),
    ],
    ids=str,
)
def test_only_known_hosts_and_origins_are_served(served, headers, status):
    assert served.client().get("/metrics", headers=headers).status_code == status


def test_only_an_allowed_site_passes_a_browsers_preflight(served):
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization"}
    for origin, allowed in ((SITE, SITE), ("https://other.example", None)):
        reply = served.client(None).options("/v1/chat/completions", headers=asking | {"origin": origin})
        assert reply.headers.get("access-control-allow-origin") == allowed


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff", b"[" * 100_000], ids=lambda body: str(body[:4]))
def test_a_body_that_is_no_json_object_is_refused(served, body):
    assert served.client().post("/v1/responses", content=body).json()["error"]["code"] == "invalid_json"


def test_a_body_past_the_limit_is_refused_before_it_is_sent(served):
    with begin(served, "alice", limits.MAX_BODY_BYTES + 1) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    pieces = (b" " * 2**20 for _ in range(limits.MAX_BODY_BYTES // 2**20 + 1))
    assert served.client().post("/v1/files", content=pieces).status_code == 413


def test_too_many_tools_are_refused(served):
    reply = served.client().post("/v1/responses", json={"tools": [{}] * (limits.MAX_TOOLS + 1)})
    assert reply.json()["error"]["code"] == "too_many_tools"


def test_a_tenant_with_too_many_open_requests_is_refused_and_no_other(served):
    resource = pytest.importorskip("resource")
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * limits.MAX_REQUESTS_OF_A_TENANT), hard))
    alice, bob = served.client(), served.client("bob")
    with ExitStack() as connections:
        for _ in range(limits.MAX_REQUESTS_OF_A_TENANT):
            connections.enter_context(begin(served, "bob", 10))
        eventually(lambda: f"open_requests {limits.MAX_REQUESTS_OF_A_TENANT + 1}" in alice.get("/metrics").text)
        refused = bob.get("/v1/files")
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
    eventually(lambda: bob.get("/v1/files").status_code == 200)


def test_the_printed_link_signs_in_without_showing_a_key(served):
    assert KEYS["alice"] not in served.output
    assert served.client(re.search(r"#key=(\S+)", served.output)[1]).get("/data").json()["tenant"] == "alice"


def test_a_pass_expires(monkeypatch):
    keys, later = Keys(KEYS), time.time() + PASS_SECONDS + 60
    given = keys.operators_pass()
    monkeypatch.setattr(time, "time", lambda: later)
    assert keys.tenant(given) is None


def test_the_first_start_makes_a_key_that_the_next_one_takes_over_tls(tmp_path):
    with Served(env={"KERNEL_HOST_KEYS": None}) as first:
        key = re.search(r"kh-\S+", first.output)[0]
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "both.pem")
    with Served("--tls-cert", tmp_path / "both.pem", env={"KERNEL_HOST_KEYS": None}) as second:
        assert second.url.startswith("https://") and key not in second.output
        assert second.client(key, verify=trusting).get("/metrics").status_code == 200


@pytest.mark.parametrize(
    "listed", ["q8Zr41LmXw", "q8Zr41LmXw==", "a=", ",", "a=q8Zr41LmXw,b=q8Zr41LmXw", "a=1,a=q8Zr41LmXw"]
)
def test_a_wrong_list_of_keys_is_refused_without_quoting_it(listed, tmp_path):
    with pytest.raises(ConfigError, match="Entry") as raised:
        Keys.load({"KERNEL_HOST_KEYS": listed}, tmp_path)
    assert "q8Zr41LmXw" not in str(raised.value)


def test_keys_may_be_spaced_out_and_hold_an_equals_sign(tmp_path):
    assert Keys.load({"KERNEL_HOST_KEYS": " a = eA== ,\r\n b=y, "}, tmp_path).by_name == {"a": "eA==", "b": "y"}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--max-wrong", "0"], "percentage"),
        (["--database", "mysql://user:hunter22@localhost/db"], "postgresql://"),
        (["--tls-cert", "absent.pem"], "No such file"),
        (["--tls-cert", __file__], "PEM"),
        (["--allow-origin", "*"], "like https://"),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_a_wrong_option_gets_a_clear_error(cli, options, said):
    done = cli("serve", "--port", "0", *options, env={"KERNEL_HOST_KEYS": "a=b"})
    assert (done.returncode, said in done.stderr, "hunter22" in done.stderr) == (2, True, False), done.stderr


def test_a_port_in_use_is_named(cli, served):
    done = cli("serve", "--port", httpx.URL(served.url).port)
    assert (done.returncode, "another --port" in done.stderr) == (2, True)
