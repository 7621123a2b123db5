"""Asks for a forecast and words it. A value that the service lacks is left out, never shown as zero."""

import datetime as dt
from typing import Any

from pydantic import BaseModel, FiniteFloat

from kernel_host import ToolError, call_context
from kernel_host.packs.weather.places import find
from kernel_host.packs.weather.service import ask

MAX_DAYS = 16
OUTLOOK_DAYS = 2
CREDIT = "Weather data by Open-Meteo.com (https://open-meteo.com/), places by GeoNames"
UNITS = {"celsius": ("°C", "kmh", "km/h"), "fahrenheit": ("°F", "mph", "mph")}
DAY_WORDS = {"today": 0, "tomorrow": 1}
SKIES = {
    0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "freezing fog",
    51: "light drizzle", 53: "drizzle", 55: "heavy drizzle", 56: "freezing drizzle", 57: "freezing drizzle",
    61: "light rain", 63: "rain", 65: "heavy rain", 66: "freezing rain", 67: "freezing rain",
    71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains",
    80: "light showers", 81: "showers", 82: "heavy showers", 85: "snow showers", 86: "heavy snow showers",
    95: "thunderstorm", 96: "thunderstorm with hail", 99: "thunderstorm with hail",
}  # fmt: skip


class _Now(BaseModel):
    temperature_2m: FiniteFloat | None = None
    weather_code: int | None = None
    apparent_temperature: FiniteFloat | None = None
    wind_speed_10m: FiniteFloat | None = None
    relative_humidity_2m: FiniteFloat | None = None


class _Days(BaseModel):
    time: list[dt.date] = []
    weather_code: list[int | None] = []
    temperature_2m_min: list[FiniteFloat | None] = []
    temperature_2m_max: list[FiniteFloat | None] = []
    precipitation_probability_max: list[FiniteFloat | None] = []


class _Forecast(BaseModel):
    current: _Now = _Now()
    daily: _Days = _Days()


async def report(location: str, date: str | None, days: int | None, units: str | None, period: str | None) -> str:
    units = units or str(call_context().settings.get("units", "celsius")).lower()
    if units not in UNITS:
        raise ToolError(f'The units must be "celsius" or "fahrenheit", not {units!r}.')
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise ToolError(f"A forecast covers 1 to {MAX_DAYS} days.")
    if period and (date or days):
        raise ToolError(f'Give either the period "{period}", or a date and a number of days.')
    start = _start(date)
    degrees, wind_unit, speed = UNITS[units]
    past_days = int(isinstance(start, dt.date))  # The user's today may already be yesterday there.
    place, name = await find(location)
    params = {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "timezone": "auto",
        "current": ",".join(_Now.model_fields),
        "daily": ",".join(field for field in _Days.model_fields if field != "time"),
        "forecast_days": MAX_DAYS if date or period else days or OUTLOOK_DAYS,
        "past_days": past_days,
        "temperature_unit": units,
        "wind_speed_unit": wind_unit,
    }
    forecast = await ask("forecast_url", params, _Forecast)
    if period and forecast.daily.time:
        start, days = _days_of(period, forecast.daily.time[0])
    if date or days or period:
        lines = _chosen_days(forecast.daily, start, days or 1, degrees)
        is_today = not (days or period) and start in (0, *forecast.daily.time[past_days:][:1])
        heading = f"{name}: {_now(forecast.current, degrees, speed) if is_today else ''}".rstrip()
    else:
        lines = [_day(forecast.daily, at, degrees) for at in range(len(forecast.daily.time))[:OUTLOOK_DAYS]]
        now = _now(forecast.current, degrees, speed)
        if not (now or lines):
            raise ToolError(f"Open-Meteo has no weather for {name} at the moment.")
        heading = f"{name}: {now or 'no current reading'}"
    return "\n".join([heading, *lines, "", CREDIT])


def _start(date: str | None) -> dt.date | int:
    """A date, or a number of days after the place's own today."""
    typed = (date or "today").strip().lower()
    try:
        return DAY_WORDS[typed] if typed in DAY_WORDS else dt.date.fromisoformat(typed)
    except ValueError:
        raise ToolError(f'Cannot read the date {date!r}. Write YYYY-MM-DD, "today" or "tomorrow".') from None


def _days_of(period: str, today: dt.date) -> tuple[int, int]:
    """In how many days the period starts, and how many it has. On a Sunday, the weekend is what is left of it."""
    to_monday = 7 - today.weekday()
    if period == "weekend":
        return max(to_monday - 2, 0), min(to_monday, 2)
    return (to_monday if period == "next week" else 0), 7


def _chosen_days(daily: _Days, start: dt.date | int, count: int, degrees: str) -> list[str]:
    if not daily.time:
        raise ToolError("Open-Meteo sent no forecast for that place.")
    first = start if isinstance(start, dt.date) else daily.time[0] + dt.timedelta(start)
    if first not in daily.time:
        raise ToolError(f"There is no forecast for {first}: it covers {daily.time[0]} to {daily.time[-1]}.")
    lines = [_day(daily, at, degrees) for at in range(daily.time.index(first), len(daily.time))[:count]]
    return lines if len(lines) == count else [*lines, "- The forecast goes no further."]


def _now(now: _Now, degrees: str, speed: str) -> str:
    return _listed(
        _figure("{} " + degrees, now.temperature_2m),
        _sky(now.weather_code),
        _figure("feels like {} " + degrees, now.apparent_temperature),
        _figure("wind {} " + speed, now.wind_speed_10m),
        _figure("humidity {}%", now.relative_humidity_2m),
    )


def _day(daily: _Days, at: int, degrees: str) -> str:
    def of(values: list[Any]) -> Any:
        return values[at] if at < len(values) else None

    facts = _listed(
        _sky(of(daily.weather_code)),
        _figure("high {} " + degrees, of(daily.temperature_2m_max)),
        _figure("low {} " + degrees, of(daily.temperature_2m_min)),
        _figure("{}% chance of precipitation", of(daily.precipitation_probability_max)),
    )
    day = daily.time[at]
    return f"- {day:%a} {day.day} {day:%b}: {facts or 'no data'}"


def _sky(code: int | None) -> str:
    return "" if code is None else SKIES.get(code, f"weather code {code}")


def _figure(template: str, value: float | None) -> str:
    return "" if value is None else template.format(round(value))


def _listed(*facts: str) -> str:
    return ", ".join(filter(None, facts))
