"""The weather now and in the coming days, from Open-Meteo. Every answer names the place found and credits the data."""

from typing import Annotated, Literal

from semantic_kernel.functions import kernel_function

from kernel_host import hints
from kernel_host.packs._text import example


@kernel_function(description="Get the current weather in a place, or its forecast for a date or a number of days.")
@hints(
    read_only=True,
    capabilities=["weather", "forecast", "temperature"],
    examples=[
        example("what's the weather in Madrid", location="Madrid"),
        example("weather in Cape Town", location="Cape Town"),
        example("how is the weather in Portland, Maine right now", location="Portland, Maine"),
        example("what is the weather like in Hanoi today", location="Hanoi"),
        example("Glasgow weather", location="Glasgow"),
        example("tell me the current temperature in Quito", location="Quito"),
        example("how hot is it in Phoenix", location="Phoenix"),
        example("how cold is it outside in Tallinn now", location="Tallinn"),
        example("is it raining in Bergen", location="Bergen"),
        example("is it sunny in Nice, France at the moment", location="Nice, France"),
        example("how windy is it in Wellington", location="Wellington"),
        example("do I need an umbrella in Dublin today", location="Dublin"),
        example("what's the forecast for Geneva", location="Geneva"),
        example("check the weather conditions for Osaka in celsius", location="Osaka", units="celsius"),
        example("temperature in Boston in fahrenheit", location="Boston", units="fahrenheit"),
        # Dates are in ISO form, so that the router converts "tomorrow" or "on Friday" and does not pass the words.
        example("what will the weather be in Vienna 2027-04-09", location="Vienna", date="2027-04-09"),
        example("will it rain 2027-10-21 in Porto", location="Porto", date="2027-10-21"),
        example("is it going to snow in Calgary on 2027-02-14", location="Calgary", date="2027-02-14"),
        example("weather forecast for Naples on 2027-05-03", location="Naples", date="2027-05-03"),
        example("5 day forecast for Seattle", location="Seattle", days=5),
        example("show the weather in Krakow for the next 3 days", location="Krakow", days=3),
        example("give me a 10 day weather forecast for San Diego", location="San Diego", days=10),
        example("what's the weather in Lyon this week", location="Lyon", days=7),
        example("Tampere weather this week", location="Tampere", days=7),
        example("what's the forecast for the week in Accra", location="Accra", days=7),
        example("weekly forecast for Perth", location="Perth", days=7),
        example("what's the humidity in Manaus", location="Manaus"),
        example("what's the weather"),
        example("how's the weather today"),
        example("get me the weather forecast"),
    ],
    counterexamples=[
        "what was the weather in Madrid last summer",
        "what was the weather in Lyon last week",
        "weather in Accra next week",
        "what's the climate like in Peru",
        "when is the best time to visit Osaka",
        "why does it rain so much in Bergen",
        "what temperature should I bake bread at",
        "what's the sales forecast for March",
    ],
)
async def get_weather(
    location: Annotated[str, 'The city or place, with its region or country if needed: "Paris, Texas".'],
    date: Annotated[str | None, "The date to forecast, as YYYY-MM-DD. Leave out for the weather now."] = None,
    days: Annotated[int | None, "The number of days to forecast, from 1 to 16."] = None,
    units: Annotated[Literal["celsius", "fahrenheit"] | None, "The temperature unit, if the user names one."] = None,
) -> str:
    from kernel_host.packs.weather.forecast import report

    return await report(location, date, days, units)
