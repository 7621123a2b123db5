"""What we do not answer reaches the provider as it was sent, and comes back as it was answered."""

import gzip
import json
import select
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.serve.provider import KEY, Provider, Raw, stream
from tests.serve.support import KEYS, PATH, Served, eventually

HELLO = {"model": "m", "messages": [{"role": "user", "content": "hello"}]}


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def served(provider):
    with Served(env=provider.env) as served:
        yield served


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/v1/responses", "/v1/embeddings?a=b%2Fc&d"])
def test_the_body_and_the_answer_pass_byte_for_byte(served, provider, path):
    sent = '{ "model":"m", "input":"grüß \\ud83d", "new_field": [1.0, 1e3] }'.encode()
    headers = {"content-type": "application/json", "x-ratelimit-remaining-tokens": "0", "retry-after": "7"}
    provider.script = lambda seen: Raw(b'{"error":  {"message": "slow down"}}', 429, headers)
    reply = served.client().post(path, content=sent, headers={"openai-beta": "x=1"})
    seen = provider.requests[-1]
    assert (seen.path, seen.raw, seen.headers["openai-beta"]) == (path, sent, "x=1")
    assert (reply.status_code, reply.content) == (429, b'{"error":  {"message": "slow down"}}')
    assert {name: reply.headers[name] for name in [*headers, PATH]} == headers | {PATH: "model"}


def test_the_callers_key_and_cookies_never_go_on(served, provider):
    provider.script = lambda seen: Raw(b"{}", headers={"set-cookie": "session=1"})
    key = KEYS["bob"]
    for _ in range(2):
        headers = {"api-key": key, "x-other-auth": f"Bearer {key}", "cookie": "a=b"}
        reply = served.client("bob").post(f"/v1/chat/completions?key={key}", json=HELLO, headers=headers)
    seen = provider.requests[-1]
    assert seen.headers["authorization"] == f"Bearer {KEY}"
    assert key not in f"{seen.headers} {seen.path}"
    assert "cookie" not in seen.headers and "set-cookie" not in reply.headers


def test_a_compressed_answer_and_an_empty_one_arrive_whole(served, provider):
    provider.script = lambda seen: Raw(gzip.compress(b"x" * 5000), headers={"content-encoding": "gzip"})
    assert served.client().get("/v1/files/f/content").content == b"x" * 5000
    provider.script = lambda seen: Raw(b"", 204)
    assert served.client().delete("/v1/files/f").status_code == 204


@pytest.mark.parametrize("path", ["chat/completions", "responses", "responses/compact"])
def test_a_compressed_request_passes_as_it_is(served, provider, path):
    sent = gzip.compress(json.dumps(HELLO).encode())
    provider.script = lambda seen: Raw(b"{}")
    assert served.client().post(f"/v1/{path}", content=sent, headers={"content-encoding": "gzip"}).status_code == 200
    assert (provider.requests[-1].raw, provider.requests[-1].headers["content-encoding"]) == (sent, "gzip")


def test_a_redirect_is_the_callers_to_follow(served, provider):
    provider.script = lambda seen: Raw(b"", 307, {"location": f"{provider.url}/elsewhere"})
    assert served.client().post("/v1/chat/completions", json=HELLO).status_code == 307
    assert provider.requests[-1].path == "/v1/chat/completions"


def test_a_piece_arrives_before_the_next_is_written(served, provider):
    got_first = threading.Event()

    def pieces():
        yield b": ping\n\n"
        yield b"data: second\n\n" if got_first.wait(60) else b"data: too late\n\n"

    provider.script = lambda seen: stream(pieces())
    with served.client().stream("POST", "/v1/chat/completions", json=HELLO | {"stream": True}) as reply:
        arriving = reply.iter_raw()
        assert next(arriving) == b": ping\n\n"
        got_first.set()
        assert b"".join(arriving) == b"data: second\n\n"


def test_a_stream_that_breaks_off_does_not_look_whole(served, provider):
    def pieces():
        yield b"data: {}\n\n"
        raise ConnectionError

    provider.script = lambda seen: stream(pieces())
    with pytest.raises(httpx.RemoteProtocolError):
        served.client().post("/v1/chat/completions", json=HELLO | {"stream": True})


@pytest.mark.parametrize("has_begun", [False, True])
def test_a_caller_that_hangs_up_cancels_the_providers_request(served, provider, has_begun):
    waiting, dropped = threading.Event(), threading.Event()

    def pieces(seen):
        yield b"data: {}\n\n"
        waiting.set()
        if select.select([seen.connection], [], [], 60)[0]:
            dropped.set()

    provider.script = lambda seen: stream(pieces(seen) if has_begun else list(pieces(seen)))
    body, address = json.dumps(HELLO), httpx.URL(served.url)
    with socket.create_connection((address.host, address.port)) as connection:
        head = f"Host: localhost\r\nAuthorization: Bearer {KEYS['bob']}\r\nContent-Length: {len(body)}"
        connection.sendall(f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
        assert waiting.wait(60)
    assert dropped.wait(60)


def test_models_lists_ours_beside_the_providers_and_without_them(served, provider):
    provider.script = lambda seen: Raw(b'{"object": "list", "data": [{"id": "theirs"}]}')
    assert [model["id"] for model in served.client().get("/v1/models").json()["data"]] == ["kernel-host", "theirs"]
    provider.script = lambda seen: Raw(b"<html>", 500)
    assert [model["id"] for model in served.client().get("/v1/models").json()["data"]] == ["kernel-host"]


def test_the_workspaces_tools_open_when_several_first_ask_at_once(served):
    question = {"model": "kernel-host", "messages": [{"role": "user", "content": "what is 15% of 80"}]}
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: served.client().post("/v1/chat/completions", json=question), range(3)))
    assert ["12" in reply.json()["choices"][0]["message"]["content"] for reply in replies] == [True] * 3
    assert served.client().get("/api/absent").json()["error"]["type"] == "invalid_request_error"


def test_no_path_leads_out_of_v1(served, provider):
    before = len(provider.requests)
    assert served.client().get("/v1/%2e%2e/admin").status_code == 404
    assert "/v1 twice" in served.client().post("/v1/v1/chat/completions", json=HELLO).json()["error"]["message"]
    assert len(provider.requests) == before


def history(call_id):
    call = {"id": call_id, "type": "function", "function": {"name": "f", "arguments": "{}"}}
    answered = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": call_id, "content": "1"}]
    return [*HELLO["messages"], *answered]


@pytest.mark.parametrize(
    ("model", "call_id", "signed", "reasoned"),
    [
        ("gemini-3-pro", "kh0aB3dE9", True, False),
        ("deepseek-reasoner", "kh0aB3dE9", False, True),
        ("mistral-large", "kh0aB3dE9", False, False),
        ("gemini-3-pro", "call_theirs", False, False),
    ],
)
def test_our_call_gets_what_that_provider_demands_and_no_more(served, provider, model, call_id, signed, reasoned):
    provider.script = lambda seen: "Done."
    served.client().post("/v1/chat/completions", json={"model": model, "messages": history(call_id)})
    message = provider.requests[-1].items[1]
    assert ("extra_content" in message["tool_calls"][0], "reasoning_content" in message) == (signed, reasoned)


def test_a_provider_under_another_name_is_known_by_its_complaint(served, provider):
    complaint = Raw(b'{"error": {"message": "Function call is missing a thought_signature"}}', 400)
    provider.script = lambda seen: "Done." if b"skip_thought_signature_validator" in seen.raw else complaint
    body = {"model": "alias", "messages": history("kh0aB3dE9")}
    assert served.client().post("/v1/chat/completions", json=body).status_code == 200
    provider.script = lambda seen: complaint
    reply = served.client().post("/v1/chat/completions", json=body)
    assert (reply.status_code, reply.content) == (400, complaint.body)


def test_a_provider_that_is_down_gives_an_error_in_openais_form():
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        with Served(env={"OPENAI_BASE_URL": f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1"}) as served:
            reply = served.client().post("/v1/chat/completions", json=HELLO)
    assert (reply.status_code, reply.json()["error"]["code"]) == (502, "provider_unreachable")


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_a_server_is_not_its_own_provider(name):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    served = Served("--port", port, env={"OPENAI_BASE_URL": f"http://{name}:{port}/v1"})
    with pytest.raises(AssertionError, match="OPENAI_BASE_URL names this server itself"), served:
        pass


def test_sigterm_lets_an_open_stream_finish():
    go_on = threading.Event()

    def pieces():
        yield b"data: first\n\n"
        go_on.wait(60)
        yield b"data: last\n\n"

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", httpx.URL(served.url).port)) != 0

    with Provider(lambda seen: stream(pieces())) as provider:
        env = provider.env | {"OPENAI_BASE_URL": f"{provider.url}/v1?api-version=1"}
        with Served(env=env) as served, served.client().stream("POST", "/v1/chat/completions", json=HELLO) as reply:
            served.process.terminate()
            eventually(is_closed)
            go_on.set()
            assert reply.read() == b"data: first\n\ndata: last\n\n"
            assert served.process.wait(60) == 0
    assert provider.requests[0].path == "/v1/chat/completions?api-version=1"
