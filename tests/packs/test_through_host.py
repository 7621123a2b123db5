"""The packs as a user meets them, with the settings that docs/packs.md shows."""

import json
import re
import shutil
from pathlib import Path

from kernel_host import Host
from tests.chat_server import ChatServer
from tests.packs.support import Service
from tests.packs.test_graph import phase
from tests.packs.test_weather import open_meteo

ROOT = Path(__file__).parents[2]
REPLIES = {
    "calculate 15 * 23": "345",
    "what time is it in Tokyo": "Asia/Tokyo",
    "what's the weather in Paris?": "Paris, France: 18 °C",
    "what is the status of order 12345?": "shipped",
    "track order 99999": "does not exist",
    "Create a Greek mythology graph": "Greek mythology (1 node, 0 edges, 1 phase): complete",
    "list my graphs": "Graph 1",
}


async def test_plain_requests_are_served_locally(tmp_path, monkeypatch):
    config = json.loads(re.search(r"```json\n(.*?)```", (ROOT / "docs/packs.md").read_text("utf-8"), re.DOTALL)[1])
    shutil.copytree(ROOT / "plugins", tmp_path / "plugins")
    with Service(open_meteo) as service, ChatServer(phase("complete", ["Zeus"])) as chat:
        config["localTools"][0]["settings"] |= {"geocoding_url": service.url, "forecast_url": service.url}
        (tmp_path / "tools.json").write_text(json.dumps(config))
        for name, value in chat.env.items():
            monkeypatch.setenv(name, value)
        async with Host.open(tmp_path) as host:
            for request, expected in REPLIES.items():
                turn = await host.conversation(yes=True).send(request)
                assert (turn.path, expected in turn.reply) == ("local", True), turn
