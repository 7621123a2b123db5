from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from kernel_host.routing.parse.places import named_zone
from tests.routing.catalogue import made
from tests.routing.shop import shop


@pytest.mark.parametrize(
    ("place", "zone"),
    [
        ("London, Ontario", "America/Toronto"),
        ("Sydney, Nova Scotia", "America/Halifax"),
        ("Vancouver, BC", "America/Vancouver"),
        ("Queensland", "Australia/Brisbane"),
        ("Perth, WA", "Australia/Perth"),
        ("Vancouver, WA", "America/Los_Angeles"),
        ("Berlin, DE", "Europe/Berlin"),
        ("Mumbai, IN", "Asia/Kolkata"),
        ("Toronto, CA", "America/Toronto"),
        ("Dublin, OH", "America/New_York"),
        ("UTC+5:30", "Asia/Kolkata"),
    ],
)
def test_a_place_with_its_region_has_one_zone(place, zone):
    assert made(shop().decide(f"time in {place}")) == ("get_time", {"timezone": zone})


@pytest.mark.parametrize("place", ["Ontario, CA", "GMT-3:30", "UTC-14"])
def test_a_place_without_one_zone_escalates(place):
    assert shop().decide(f"time in {place}").action == "escalate"


def test_an_offset_gives_only_a_zone_that_keeps_it_all_year():
    for minutes in range(-14 * 60, 14 * 60 + 1, 15):
        hours, rest = divmod(abs(minutes), 60)
        zone = named_zone(f"UTC{'-' if minutes < 0 else '+'}{hours}:{rest:02}").zone
        assert zone or rest or hours > 12
        for month in (1, 7) if zone else ():
            assert ZoneInfo(zone).utcoffset(datetime(2027, month, 15)) == timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("place", "zone"),
    [
        ("Cancun", "America/Cancun"),
        ("Islamabad", "Asia/Karachi"),
        ("Bridgetown", "America/Barbados"),
        ("Philadelphia", "America/New_York"),
        ("Calcutta", "Asia/Kolkata"),
        ("Waterloo", None),
        ("Granada", None),
        ("Monterey", None),
        ("Salisbury", None),
    ],
)
def test_another_citys_nickname_does_not_take_a_name(place, zone):
    assert made(shop().decide(f"time in {place}")) == (zone and ("get_time", {"timezone": zone}))


def test_a_word_after_an_article_is_no_town():
    history = [{"text": "time in Lisbon", "tool": "get_time", "arguments": {"timezone": "Europe/Lisbon"}}]
    decision = shop().decide("and what's the date over there", history)
    assert decision.arguments.get("timezone") in (None, "Europe/Lisbon")
