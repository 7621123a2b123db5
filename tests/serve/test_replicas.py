"""Two real servers on one real PostgreSQL, while one of them is killed and the database crashes."""

import threading
from contextlib import suppress

import httpx

from tests.serve import shop
from tests.serve.postgres import Postgres
from tests.serve.provider import Provider, Raw
from tests.serve.shop import ask, earn, is_local, never_local, until_local
from tests.serve.support import Served, eventually


def lessons(client):
    reply = client.get("/data")
    return {lesson["text"] for lesson in reply.json()["lessons"]} if reply.status_code == 200 else set()


def test_any_replica_serves_any_request_and_no_written_lesson_is_lost():
    with Postgres() as postgres, Provider(shop.model) as provider:
        options = (*shop.ANSWERING, "--database", postgres.new_database())
        with Served(*options, env=provider.env) as first, Served(*options, env=provider.env) as second:
            one, other = first.client(), second.client()
            earn(one)
            provider.script = lambda seen: Raw(b"{}")  # so that the second can learn nothing by itself
            ours = until_local(lambda: ask(other, api="responses")).json()
            provider.script = shop.model
            result = {"type": "function_call_output", "call_id": ours["output"][0]["call_id"], "output": "shipped"}
            follow = {"model": "m", "previous_response_id": ours["id"], "input": [result]}
            assert one.post("/v1/responses", json=follow).status_code == 200

            def traffic(client):
                with suppress(httpx.TransportError):
                    while True:
                        ask(client, shop.counting())

            (sending := threading.Thread(target=traffic, args=[first.client()])).start()
            eventually(lambda: any("shelf" in text for text in lessons(other)))
            written = lessons(other)
            first.process.kill()
            sending.join()

            postgres.crash()
            eventually(lambda: other.get("/healthz").json()["database"] == "down")
            assert never_local(lambda: ask(other))
            provider.script = lambda seen: ("count_stock", {"shelf": 9})
            assert not is_local(ask(other, "how many are left on shelf 9"))
            provider.script = shop.model
            with Served(*options, env=provider.env) as third:
                assert not is_local(ask(third.client()))
                postgres.start()
                eventually(lambda: lessons(third.client()) >= written | {"how many are left on shelf 9"})
                until_local(lambda: ask(other))
