import base64
import html
import json
import random
import string
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernel_host.secrets import MAX_SCANNED_CHARS, Secrets, looks_like_credential

RANDOM = "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=36))
HEX = random.Random(0).randbytes(20).hex()
URL = "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("keys", "secret"),
    [
        ({"env": {"GITHUB_PERSONAL_ACCESS_TOKEN": "plain-words"}}, "plain-words"),
        ({"env": {"PGPASSWORD": "two words"}}, "two words"),
        ({"env": {"DB_PASS": 12345678}}, "12345678"),
        ({"env": {"STRIPE_KEY": "abc123def456"}}, "abc123def456"),
        ({"env": {"ANYTHING": RANDOM}}, RANDOM),
        ({"env": {"ANYTHING": HEX}}, HEX),
        ({"env": {"DATABASE_URL": "postgres://me:p%40ssword@db/x"}}, "p@ssword"),
        ({"env": {"DSN": "Server=db;Password=hunter22;Pooling=true"}}, "hunter22"),
        ({"env": {"HEADERS": '{"Authorization": "Bearer abc.def.ghi"}'}}, "abc.def.ghi"),
        ({"headers": {"Authorization": "Bearer plainword"}}, "plainword"),
        ({"headers": {"Authorization": "Basic dXNlcjpwYXNz"}}, "dXNlcjpwYXNz"),
        ({"headers": {"X-Api-Key": "plain-words"}}, "plain-words"),
        ({"headers": {"Cookie": "a=1; sid=abc123def456"}}, "abc123def456"),
        ({"args": ["--api-key", "plain-words"]}, "plain-words"),
        ({"args": ["--header", "Authorization: Basic dXNlcjpwYXNz"]}, "dXNlcjpwYXNz"),
        ({"args": ["--token=plain-words"]}, "plain-words"),
        ({"args": ["-e", "API_TOKEN=plain-words"]}, "plain-words"),
        ({"url": f"{URL}/mcp?x=1&apiKey=plain-words"}, "plain-words"),
        ({"url": f"{URL}/s/{RANDOM}/mcp"}, RANDOM),
        ({"defaults": {"auth": {"client_secret": "plain-words"}}}, "plain-words"),
    ],
)
@pytest.mark.parametrize("enabled", [True, False])
def test_a_configured_credential_is_hidden_even_if_its_entry_is_off(load, keys, secret, enabled):
    launch = {"url": URL} if keys.keys() & {"url", "headers"} else {"command": "x"}
    config = load({"mcpServers": {"s": {**launch, **keys, "enabled": enabled}}})
    assert config.servers[0].error is None
    assert config.secrets.redact(f"got {secret}!") == "got [redacted]!"
    assert secret not in repr(config)


def test_secrets_come_from_the_environment_env_files_and_expanded_variables(load, workspace, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "from-provider")
    monkeypatch.setenv("HTTPS_PROXY", "http://me:from-proxy@127.0.0.1:9")
    workspace.env_file.write_text("SOME_TOKEN=from-env\nHARMLESS_NAME=from-variable\n")
    (workspace.root / "s.env").write_text("SECRET=from-file")
    config = load(
        {
            "mcpServers": {"s": {"command": "x", "envFile": "s.env"}},
            "localTools": [{"name": "weather", "settings": {"api_key": "${HARMLESS_NAME}"}}],
        }
    )
    assert "from" not in config.secrets.redact("from-provider from-proxy from-env from-variable from-file")


def test_ordinary_settings_are_not_hidden():
    settings = {
        "MAX_TOKENS": "100000",
        "TOKEN_URL": "https://example.com/oauth2/token",
        "GOOGLE_APPLICATION_CREDENTIALS": "/home/me/key-2024.json",
        "SORT_KEY": "created_at",
        "AUTH_MODE": "interactive",
        "POSTGRES_PASSWORD": "postgres",
        "OPENAI_API_KEY": "ollama",
        "MODEL": "Meta-Llama-3-70B-Instruct-Turbo",
        "TENANT_ID": "3bf5f6c4-b9f3-4932-ba70-6a1b2c3d4e5f",
        "API_TOKEN": "${API_TOKEN}",
        "args": ["-y", "@modelcontextprotocol/server-filesystem", "--no-token", "--verbose", "/tmp/pytest-0/test_a0"],
    }
    secrets = Secrets()
    secrets.collect(settings)
    assert secrets.redact_data(settings) == settings


ESCAPES = [str, repr, json.dumps, quote, quote_plus, html.escape, lambda text: quote(text, safe="")]
ESCAPES += [lambda text: text.encode().hex(), lambda text: base64.b64encode(text.encode()).decode()]


@pytest.mark.parametrize("escape", ESCAPES)
def test_a_secret_is_hidden_however_it_was_escaped(escape):
    secrets = Secrets()
    secrets.add('pä"ss\\w/ö <rd')
    assert secrets.redact(escape('pä"ss\\w/ö <rd')).strip("'\"") == "[redacted]"


@settings(derandomize=True, deadline=None)
@given(before=st.binary(max_size=130), after=st.binary(max_size=70), secret=st.sampled_from(["hunter22", RANDOM]))
def test_a_secret_is_hidden_inside_a_file_that_was_encoded_as_base64(before, after, secret):
    secrets, file = Secrets(), before + secret.encode() + after
    secrets.add(secret)
    wrapped = base64.encodebytes(file).decode()
    for text in (
        base64.b64encode(file).decode(),
        base64.urlsafe_b64encode(file).decode(),
        wrapped,
        json.dumps(wrapped),
    ):
        assert "[redacted]" in secrets.redact(text)
    harmless = base64.encodebytes(before + after).decode()
    assert secrets.redact(harmless) == harmless


@pytest.mark.parametrize("value", ["4921", "cat", "postgres"])
def test_a_password_that_could_be_any_word_is_hidden_after_its_name_and_only_there(value):
    secrets = Secrets()
    secrets.collect_named({"DB_PASSWORD": value, "USE_TOKEN": "true"})
    secrets.collect(["--password", value])
    dump = json.dumps({"DB_PASSWORD": value})
    for text in (f"DB_PASSWORD={value}", f"DB_PASSWORD: '{value}'", f"db --password {value}", dump, json.dumps(dump)):
        assert secrets.redact(text) == text.replace(value, "[redacted]")
    ordinary = f"order {value}, DB_PASSWORD={value}x, USE_TOKEN=true"
    assert secrets.redact(ordinary) == ordinary


def test_a_short_password_that_is_no_word_is_hidden_wherever_it_stands_alone():
    secrets = Secrets()
    secrets.collect({"DB_PASSWORD": "x7k2"})
    assert secrets.redact("login with x7k2 failed in box7k2") == "login with [redacted] failed in box7k2"


def test_a_secret_that_holds_another_goes_whole_and_updates_keep_both():
    old, new = Secrets(), Secrets()
    old.add("abcdef-and-more")
    new.add("abcdef")
    assert new.redact("abcdef") == "[redacted]"
    new.update(old)
    assert new.redact_data({"k": ["abcdef-and-more", 1]}) == {"k": ["[redacted]", 1]}
    assert new.holds_credential("echo abcdef")


def test_each_line_of_a_private_key_is_hidden():
    secrets = Secrets()
    secrets.collect(f"-----BEGIN PRIVATE KEY-----\n{RANDOM}\n-----END PRIVATE KEY-----")
    assert secrets.redact(RANDOM) == "[redacted]"


@pytest.mark.parametrize(
    "text",
    [
        f"save ghp_{RANDOM}",
        "note sk-proj-abc123def456",
        f"remember {RANDOM}",
        f"my api key is {HEX}",
        "log in with password hunter2",
        "the wifi password is sunshine",
        "set the password for bob to sunshine",
        "DB_PASSWORD=sunshine",
        "use token abc123xyz",
        "my pin is 4921",
        "connect to postgres://me:pw@db/x",
        "fetch https://example.com/?access_token=abcdef",
        "send Authorization: Bearer abc.def.ghi",
        "pay with 4111 1111 1111 1111",
        "-----BEGIN OPENSSH PRIVATE KEY-----",
    ],
)
def test_a_request_with_a_credential_is_noticed(text):
    assert looks_like_credential(text)


@pytest.mark.parametrize(
    "text",
    [
        "who's on call for payments",
        f"show commit {HEX}",
        "get order 3bf5f6c4-b9f3-4932-ba70-6a1b2c3d4e5f",
        "read src/main/java/AbstractSingletonProxyFactoryBean2.java",
        "checkout feature/JIRA-1234-add-oauth2-login",
        "reset my password",
        "what is the password policy",
        "how many tokens did I use",
        "the key of the song is C",
        "calculate 4111111111111112 + 1",
        "what time is it at 2027-01-02T09:00:00+01:00",
        "install sk-learn",
    ],
)
def test_hashes_ids_paths_and_talk_of_passwords_are_not_credentials(text):
    assert not looks_like_credential(text)


def test_a_request_too_long_to_scan_is_not_kept():
    assert not looks_like_credential("a" * MAX_SCANNED_CHARS)
    assert looks_like_credential("a" * (MAX_SCANNED_CHARS + 1))
