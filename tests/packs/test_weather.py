import logging
import re
from datetime import date, timedelta

import pytest

from kernel_host import ToolError
from kernel_host.packs._http import fetch
from kernel_host.packs.weather import get_weather
from tests.packs.support import Response, Service, lend, sample

PLACES = [
    {"name": "Paris", "latitude": 48.9, "longitude": 2.3, "country": "France", "admin1": "Île-de-France"},
    {"name": "Paris", "latitude": 33.7, "longitude": -95.6, "country": "United States", "admin1": "Texas"},
]
FORECAST = {
    "current": {"temperature_2m": 18.2, "weather_code": 2, "wind_speed_10m": None},
    "daily": {"time": ["2027-05-01", "2027-05-02"], "weather_code": [None, 63], "temperature_2m_max": [None, -0.2]},
}


def open_meteo(request):
    return FORECAST if "latitude" in request.query else {"results": PLACES} if request.query["name"] == "Paris" else {}


async def weather(*arguments, handler=open_meteo, **named):
    with Service(handler) as service:
        with lend(settings={"geocoding_url": service.url, "forecast_url": service.url, "api_key": "k3y-value"}):
            reply = await get_weather(*arguments, **named)
        return reply, service.requests[-1].query


async def test_the_reply_names_the_place_skips_nulls_and_gives_credit(caplog):
    caplog.set_level(logging.INFO)
    reply, query = await weather("Paris")
    assert reply.startswith("Paris, France: 18 °C, partly cloudy\n- Sat 1 May: no data\n")
    assert "Weather data by Open-Meteo.com" in reply
    assert query["apikey"] not in caplog.text


@pytest.mark.parametrize("location", ["Paris, Texas", "Paris, TX", "Paris texas"])
async def test_a_qualifier_picks_the_place(location):
    reply, query = await weather(location, units="fahrenheit")
    assert reply.startswith("Paris, Texas, United States: 18 °F")
    assert (query["latitude"], query["temperature_unit"]) == ("33.7", "fahrenheit")


async def test_today_comes_with_the_weather_now():
    assert (await weather("Paris", "today"))[0].startswith(
        "Paris, France: 18 °C, partly cloudy\n- Sat 1 May: no data\n\n"
    )


@pytest.mark.parametrize(("date", "now"), [("tomorrow", ""), ("2027-05-02", " 18 °C, partly cloudy")])
async def test_a_date_gives_that_day_alone(date, now):
    """For an ISO date the service is asked to start a day early, so its second day is today."""
    assert (await weather("Paris", date))[0].startswith(f"Paris, France:{now}\n- Sun 2 May: rain, high 0 °C\n\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Paris, Peru"], "no Paris in Peru"),
        (["Xyzzy"], "no place"),
        (["my area"], "where you are"),
        (["Here"], "where you are"),
        (["Paris", "2028-01-01"], "no forecast"),
    ],
)
async def test_no_other_place_or_day_is_substituted(arguments, cause):
    with pytest.raises(ToolError, match=cause):
        await weather(*arguments)


@pytest.mark.parametrize(
    ("today", "period", "days"),
    [
        (3, "weekend", [8, 9]),
        (8, "weekend", [8, 9]),
        (9, "weekend", [9]),
        (5, "this week", range(5, 12)),
        (3, "next week", range(10, 17)),
        (9, "next week", range(10, 17)),
    ],
)
async def test_a_period_is_counted_from_the_places_own_today(today, period, days):
    daily = {"time": [str(date(2027, 5, today) + timedelta(ahead)) for ahead in range(16)]}  # 3 May is a Monday
    reply, _ = await weather("Paris", period=period, handler=lambda request: {"results": PLACES, "daily": daily})
    assert re.findall(r"(\d+) May", reply) == list(map(str, days))


async def test_a_nickname_is_spelled_out_and_a_query_in_a_setting_is_kept():
    with Service(open_meteo) as service, lend(settings={"geocoding_url": f"{service.url}/search/?team=a"}):
        with pytest.raises(ToolError, match="no place"):
            await get_weather("L.A.")
        assert (service.requests[0].path, service.requests[0].query) == (
            "/search",
            {"team": "a", "name": "Los Angeles", "count": "100"},
        )


async def test_recorded_replies_are_read():
    places, forecast = sample("open-meteo-geocoding.json"), sample("open-meteo-forecast.json")
    reply, _ = await weather("Hollywood, CA", handler=lambda request: places if "name" in request.query else forecast)
    assert reply.startswith("Hollywood, California, United States: overcast")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Response("", 429, {"Retry-After": "7"}), "in 7 seconds"),
        (Response({"reason": "bad key k3y-value"}, 400), r"bad key \[key\]"),
        (Response("", 503), "not available"),
        ("<html>", "a web page"),
        ({"results": [{}]}, "no usable"),
    ],
)
async def test_a_failing_service_is_explained(answer, cause):
    with pytest.raises(ToolError, match=cause):
        await weather("Paris", handler=lambda request: answer)


async def test_a_request_is_bounded_in_time_and_size():
    with Service(lambda request: slow.closing.wait()) as slow, pytest.raises(ToolError, match="did not answer"):
        await fetch("It", slow.url, timeout=0.1)
    with Service(lambda request: "x" * 100) as large, pytest.raises(ToolError, match="limit of 10 bytes"):
        await fetch("It", large.url, max_bytes=10)
