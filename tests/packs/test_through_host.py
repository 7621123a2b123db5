"""The packs as a user meets them, with the settings that docs/packs.md shows."""

import json
import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

from kernel_host import Host
from tests.chat_server import ChatServer, Reply
from tests.conftest import COMMAND
from tests.packs.support import Service
from tests.packs.test_graph import phase
from tests.packs.test_weather import open_meteo

ROOT = Path(__file__).parents[2]
REPLIES = {
    "calculate 15 * 23": "345",
    "add 6 and 18": "24",
    "what is 7/8 divided by 1/4": "3.5",
    "40% off 90": "54",
    "time in GMT+4": "UTC+04:00",
    "what's the date tomorrow": "(tomorrow)",
    "how many days until 2199-01-01": "days until Tuesday, 1 January 2199",
    "weather in Paris, TX": "Paris, Texas",
    "weather in Paris this weekend": "Paris, France:\n- Sat 1 May",
    "weather in my area": "?",
    "what time is it in Tokyo": "Asia/Tokyo",
    "what's the weather in Paris?": "Paris, France: 18 °C",
    "what is the status of order 12345?": "shipped",
    "track order 99999": "does not exist",
    "Create a Greek mythology graph": "Greek mythology (1 node, 0 edges, 1 phase): complete",
    "list my graphs": "Graph 1",
    "extend graph 1 with the Titans": "2 phases): complete",
}


async def test_plain_requests_are_served_locally(tmp_path, monkeypatch):
    config = json.loads(re.search(r"```json\n(.*?)```", (ROOT / "docs/packs.md").read_text("utf-8"), re.DOTALL)[1])
    shutil.copytree(ROOT / "plugins", tmp_path / "plugins")
    with Service(open_meteo) as service, ChatServer(default=phase("complete", ["Zeus"])) as chat:
        config["localTools"][0]["settings"] |= {"geocoding_url": service.url, "forecast_url": service.url}
        (tmp_path / "tools.json").write_text(json.dumps(config))
        for name, value in chat.env.items():
            monkeypatch.setenv(name, value)
        async with Host.open(tmp_path) as host:
            for request, expected in REPLIES.items():
                turn = await host.conversation(yes=True).send(request)
                assert (turn.path, expected in turn.reply) == ("local", True), turn
            sums = host.conversation()
            assert [(await sums.send(text)).reply for text in ("what is 20 * 4", "plus 9")] == ["80", "89"]
            assert (await sums.send("10% off")).reply == "80.1"
            router = await host.router()
            assert router.unusable_examples() == []
            assert router.decide("weather in Portland ME tomorrow").arguments.get("location") != "Portland"
            for text in ("what's the weather like in Lisbon tomorrow", "weather in Lisbon today"):
                assert router.decide(text).arguments.keys() == {"location", "date"}
            assert router.decide("what's the date tomorrow in Tokyo").tool != "weather.get_weather"
            oslo = {"text": "weather in Oslo", "tool": "weather.get_weather", "arguments": {"location": "Oslo"}}
            assert router.decide("and tomorrow?", [oslo]).arguments.keys() == {"location", "date"}
            assert {router.decide(text, [oslo]).action for text in ("ugh rain again", "brr, so cold")} == {"escalate"}


CHATS = {
    "weather in Paris and Oslo": [{"location": "Paris"}, {"location": "Oslo"}],
    "time and weather in Paris": [{"timezone": "Europe/Paris"}, {"location": "Paris"}],
    "time in Paris // what's the weather there": [{"location": "Paris"}],
    "weather in Paris // what time is it there": [{"timezone": "Europe/Paris"}],
    "weather in Paris // in fahrenheit": [{"location": "Paris", "units": "fahrenheit"}],
    "time in Oslo // again // and Lima // again // and Tokyo": [{"timezone": "Asia/Tokyo"}],
    "what is 20 * 4, then minus 15": [{"expression": "what is 20 * 4"}, {"expression": "(20 * 4) minus 15"}],
    "is it cold outside // Paris": [{"location": "Paris"}],
    "weather in Paris tomorrow // and the weekend?": [{"location": "Paris", "period": "weekend"}],
    "what is 12 * 4 // take away 8": [{"expression": "48 take away 8"}],
    "100/8": [{"expression": "100/8"}],
    "what's the weather // hmm, let me think // Paris": [{"location": "Paris"}],
}


async def test_chats_without_a_model_end_in_the_right_calls(tmp_path):
    def anywhere(request):
        request.query["name"] = "Paris"
        return open_meteo(request)

    with Service(anywhere) as service:
        weather = {"name": "weather", "settings": {"geocoding_url": service.url, "forecast_url": service.url}}
        (tmp_path / "tools.json").write_text(json.dumps({"localTools": [weather]}))
        async with Host.open(tmp_path) as host:
            for lines, calls in CHATS.items():
                chat = host.conversation()
                turns = [await chat.send(line) for line in lines.split(" // ")]
                assert (turns[-1].ok, [call.arguments for call in turns[-1].calls]) == (True, calls), lines
            for no_sum in ("9/11", "24/7", "50/50", "2020-2024"):
                assert not (await host.conversation().send(no_sum)).calls
            assert turns[1].reply.endswith('or say "never mind". Which location?')


def test_a_killed_build_keeps_its_phases_and_resumes(tmp_path, cli):
    (tmp_path / "tools.json").write_text('{"localTools": [{"name": "graph"}]}')
    asked_for_third = threading.Event()

    def stall(request):
        asked_for_third.set()
        return Reply(end="stall")

    script = phase("continue", ["Zeus"]), phase("continue", ["Hera"], [("Zeus", "Hera")]), stall
    with ChatServer(*script, phase("complete", ["Ares"])) as chat:
        build = [*COMMAND, "call", "build_graph", "topic=Greek gods", "--yes", "--dir", tmp_path]
        with subprocess.Popen(build, env=os.environ | chat.env, stdin=subprocess.DEVNULL) as process:
            try:
                while not asked_for_third.wait(0.1):
                    assert process.poll() is None
            finally:
                process.kill()
        assert "(2 nodes, 1 edge, 2 phases): unfinished" in cli("call", "list_graphs", "--dir", tmp_path).stdout
        resumed = cli("call", "extend_graph", "--yes", "--dir", tmp_path, env=chat.env)
    assert "(3 nodes, 1 edge, 3 phases): complete" in resumed.stdout
    assert "Hera" in chat.requests[-1].text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{", "\ufeff{", "shipped"),
        ('"version": 1', '"version": 2', "mistake at version"),
        ('"status": "shipped", ', "", "mistake at orders.12345.status"),
        ('"orders": {', '"orders": [], "other": {', "mistake at orders"),
        ('"version": 1', '"version": 1,', "line 2"),
    ],
)
async def test_an_edited_orders_file_is_read_or_its_mistake_is_placed(tmp_path, old, new, cause):
    file = shutil.copytree(ROOT / "plugins", tmp_path / "plugins") / "orders.json"
    file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")
    (tmp_path / "tools.json").write_text("{}")
    async with Host.open(tmp_path, lazy=True) as host:
        assert cause in (await host.conversation().call("get_order", {"order_id": "12345"})).reply
