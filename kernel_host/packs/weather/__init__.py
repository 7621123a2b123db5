"""The weather now and in the coming days, from Open-Meteo. Every answer names the place found and credits the data."""

from typing import Annotated, Literal

from semantic_kernel.functions import kernel_function

from kernel_host.packs.weather import examples


@kernel_function(description="Get the current weather in a place, or its forecast for a date or a number of days.")
@examples.GET_WEATHER
async def get_weather(
    location: Annotated[str, 'The city or place, with its region or country if needed: "Paris, Texas".'],
    date: Annotated[str | None, "The date to forecast, as YYYY-MM-DD. Leave out for the weather now."] = None,
    days: Annotated[int | None, "The number of days to forecast, from 1 to 16."] = None,
    units: Annotated[Literal["celsius", "fahrenheit"] | None, "The temperature unit, if the user names one."] = None,
    period: Annotated[
        Literal["this week", "weekend", "next week"] | None,
        "Seven days from today, the coming weekend, or next Monday to Sunday.",
    ] = None,
) -> str:
    from kernel_host.packs.weather.forecast import report

    return await report(location, date, days, units, period)
