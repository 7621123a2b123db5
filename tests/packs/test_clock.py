from datetime import date

import pytest

from kernel_host import ToolError
from kernel_host.packs import clock
from kernel_host.packs.clock import convert_time, count_days, get_date, get_time


@pytest.mark.parametrize(
    ("name", "shown"),
    [("asia/tokyo", "Asia/Tokyo (JST, UTC+09:00)"), ("São Paulo", "America/Sao_Paulo"), ("GMT+2", "in UTC+02:00")],
)
async def test_a_zone_is_found_by_name_city_or_offset(name, shown):
    assert shown in await get_time(name)


@pytest.mark.parametrize("name", ["Atlantis", "Europe", "West", "zone.tab"])
async def test_an_unknown_zone_is_refused(name):
    with pytest.raises(ToolError, match="Unknown time zone"):
        await get_time(name)


async def test_a_conversion_names_a_change_of_day():
    reply = await convert_time("3pm", "New York", "Tokyo", "2027-07-01")
    assert reply.endswith("is 04:00 on Friday, 2 July 2027 in Asia/Tokyo (JST, UTC+09:00), the next day")


async def test_a_repeated_time_is_given_twice():
    _, first, second = (await convert_time("02:30", "Berlin", "UTC", "2027-10-31")).splitlines()
    assert "is 00:30" in first
    assert "is 01:30" in second


@pytest.mark.parametrize(
    ("time", "date", "cause"),
    [("02:30", "2027-03-28", "go forward"), ("3", None, "read the time"), ("9:00", "1/2/27", "YYYY-MM-DD")],
)
async def test_a_skipped_or_unclear_time_is_refused(time, date, cause):
    with pytest.raises(ToolError, match=cause):
        await convert_time(time, "Berlin", "UTC", date)


async def test_a_regions_abbreviation_means_its_wall_clock_in_summer_too():
    assert "is 19:00" in await convert_time("3pm", "EST", "UTC", "2027-07-01")


@pytest.fixture
def friday(monkeypatch):
    monkeypatch.setattr(clock, "_today", lambda: date(2028, 2, 25))


@pytest.mark.parametrize(
    ("day", "reply"),
    [
        (date(2028, 2, 26), "Saturday, 26 February 2028 (tomorrow)"),
        (date(2028, 3, 1), "Wednesday, 1 March 2028 (in 5 days)"),
        (date(2028, 2, 18), "Friday, 18 February 2028 (7 days ago)"),
    ],
)
async def test_another_day_is_named_with_its_distance(friday, day, reply):
    assert await get_date(day) == reply


async def test_days_are_counted_until_since_and_between(friday):
    assert await count_days(end=date(2028, 3, 1)) == "5 days until Wednesday, 1 March 2028"
    assert await count_days(start=date(2028, 2, 24)) == "1 day since Thursday, 24 February 2028"
    assert (await count_days(date(2027, 1, 1), date(2030, 1, 1))).startswith(
        "1,096 days from Friday, 1 January 2027 to"
    )
    with pytest.raises(ToolError, match="after its end"):
        await count_days(start=date(2028, 3, 1))
