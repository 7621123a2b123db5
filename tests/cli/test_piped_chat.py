"""`chat` driven by another program, and the ways in which that program can end it."""

import json
import os
import re
import signal
import subprocess
import sys

import psutil
import pytest

from kernel_host.routing.limits import MAX_REQUEST_CHARS
from tests.chat_server import ChatServer
from tests.cli.conftest import NO_CLOCK, TIME_SERVER, configure, turns
from tests.conftest import COMMAND
from tests.packs.support import Service


def open_meteo(request):
    if request.path == "/search":
        return {"results": [{"name": "Paris", "country": "France", "latitude": 48.85, "longitude": 2.35}]}
    return {"current": {"temperature_2m": 18, "weather_code": 2}}


def test_the_first_transcript(cli, workspace):
    (workspace / "plugins" / "desk.py").unlink()
    requests = [
        "hello",
        "what's the weather in Paris?",
        "calculate 15 * 23",
        "what is the status of order 12345?",
        "track my order",
        "how do I cook pasta?",
    ]
    with Service(open_meteo) as weather, ChatServer("Boil it in salted water.") as model:
        settings = {"geocoding_url": f"{weather.url}/search", "forecast_url": f"{weather.url}/forecast"}
        configure(workspace, localTools=[{"name": "weather", "settings": settings}])
        process = cli("chat", input="\n".join(requests), env=model.env)
    expected = [
        f"Workspace: {re.escape(str(workspace))}",
        "Here's what I can do: time, calculations, weather, orders",
        "Hello",
        "Paris.*: 18 °C, partly cloudy",
        r"Executed: weather\.get_weather \([\d.]+ m?s local \+ [\d.]+ m?s tool\)",
        "\n345\n",
        "Order 12345",
        r"Which order id\?",
        "(?i:no tool fits)",
        "Boil it in salted water.\n",
    ]
    assert re.search(".*".join(expected), process.stdout, re.DOTALL), process.stdout
    assert (process.returncode, process.stderr, len(model.requests)) == (0, "", 1)


def test_json_is_one_line_a_turn_whatever_plugins_print_or_read(cli, workspace):
    too_long = "calculate 1 + 1" + " " * 3 * MAX_REQUEST_CHARS + "no, don't"
    requests = ["make noise", "", "/stats", "read the guest book", too_long, "track my order", "12345", "qwpz vvk"]
    process = cli("chat", "--json", input="\r\n".join(requests))
    assert [(turn["path"], turn["ok"]) for turn in turns(process)] == [
        ("local", True),
        ("local", True),
        ("rule", False),
        ("local", False),
        ("local", True),
        ("none", False),
    ]
    assert process.stdout.isascii() and "\x1b" in turns(process)[1]["reply"]
    for noise in ("desk is loading", "from print", "from the descriptor", "from a child", "answered locally"):
        assert noise in process.stderr


def test_a_failed_server_is_named_with_its_cause_and_the_rest_work(cli, workspace):
    broken = {"command": sys.executable, "args": ["-c", "raise SystemExit('ACME_KEY is not set')"]}
    configure(workspace, mcpServers={"acme": broken, "time": TIME_SERVER}, localTools=NO_CLOCK)
    process = cli("chat", "--json", input="what time is it in Tokyo\ncalculate 1 + 1\n")
    assert process.stderr.count("acme failed: ") == 1 and "ACME_KEY is not set" in process.stderr
    assert [turn["calls"][0]["tool"] for turn in turns(process)] == ["time.get_current_time", "calculator.calculate"]


@pytest.mark.skipif(os.name != "posix", reason="these signals are POSIX")
@pytest.mark.parametrize(("ending", "code"), [("SIGTERM", 143), ("SIGHUP", 129), ("SIGINT", 130), ("pipe", 141)])
def test_every_ending_shuts_the_servers_down(workspace, ending, code):
    configure(workspace, mcpServers={"time": TIME_SERVER}, localTools=NO_CLOCK)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "chat", "--json"], **pipes, text=True, cwd=workspace) as chat:
        print("what time is it in Tokyo", file=chat.stdin, flush=True)
        assert json.loads(chat.stdout.readline())["ok"]
        servers = psutil.Process(chat.pid).children(recursive=True)
        if ending == "pipe":
            chat.stdout.close()
            print("hello", file=chat.stdin, flush=True)
        else:
            print("brew coffee", file=chat.stdin, flush=True)
            assert any("Grinding" in line for line in chat.stderr)
            chat.send_signal(getattr(signal, ending))
        assert chat.wait(timeout=40) == code
        assert "Traceback" not in chat.stderr.read()
    assert servers and not psutil.wait_procs(servers, timeout=10)[1]


def test_the_chat_speaks_of_the_call_and_keeps_the_routers_reason_for_why(cli, workspace):
    request = "don't track order 12345"
    reason = json.loads(cli("route", "--json", request).stdout)["reason"]
    with ChatServer("Fine.") as model:
        shown = cli("chat", input=f"track order 12345\n{request}\n/why\n", env=model.env).stdout
    before, _, after = shown.partition("Fine.")
    assert re.search(r'Executed: orders\.get_order \(.*\) with order_id="12345"\n', before)
    assert reason not in before and reason in after


def test_the_chat_says_once_what_index_would_gain_and_cost(cli, workspace):
    assert "kernel-host index" not in cli("chat").stdout
    with ChatServer() as model:
        first, second = (cli("chat", input="hello\nhello\n", env=model.env).stdout for _ in range(2))
    assert len(re.findall(r"more requests would run locally.* in \d+ requests \(about [\d,]+ tokens\)", first)) == 1
    assert "kernel-host index" not in second and not model.requests


def test_pin_keeps_an_answer_that_was_given_twice(cli, workspace):
    lines = ["/pin", *["track my order", "12345"] * 2, "/pin", "track my order"]
    shown = cli("chat", input="\n".join(lines)).stdout
    assert re.search(
        r'nothing to pin.*as order_id for all tools of orders, type /pin.*is now "12345".*Order 12345', shown, re.DOTALL
    )
    assert shown.count("Which order id?") == 2 and '"defaults"' in (workspace / "tools.json").read_text()


def test_f80_ask_answers_without_a_server_that_hangs_and_names_it(cli, workspace):
    configure(
        workspace,
        mcpServers={
            "archive": {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"], "timeout": 900}
        },
    )
    process = cli("ask", "calculate 1 + 1")
    assert (process.returncode, process.stdout) == (0, "2\n") and "archive is still starting" in process.stderr
