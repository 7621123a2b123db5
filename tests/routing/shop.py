"""A bicycle shop's tools, each with a few examples, for tests of meaning and of conversations."""

from functools import cache

from tests.routing.catalogue import DATE, INTEGER, TEXT, router, tool


def worded(patterns, *rows):
    """An example for each pattern, with the rows of arguments in turn."""
    paired = ((pattern, rows[at % len(rows)]) for at, pattern in enumerate(patterns.split("|")))
    return [(pattern.format(**row), row) for pattern, row in paired]


def each(name, *values):
    return [{name: value} for value in values]


def conversion(text, source, time, target):
    return text, {"source_timezone": source, "time": time, "target_timezone": target}


TOOLS = [
    tool(
        "get_order",
        "Get an order and its status",
        {"order_id": TEXT},
        ["order_id"],
        examples=worded(
            "show order {order_id}|where is order {order_id}|has order {order_id} shipped|status of order {order_id}"
            "|look up order {order_id}|was order {order_id} delivered|get order {order_id}|order {order_id} details",
            *each("order_id", "4410", "982", "77120", "63"),
        ),
    ),
    tool(
        "get_repair",
        "Get a repair job",
        {"repair_id": INTEGER},
        ["repair_id"],
        examples=worded(
            "show repair {repair_id}|look up repair {repair_id}|get repair {repair_id}|details of repair {repair_id}",
            *each("repair_id", 12, 340, 57),
        ),
    ),
    tool(
        "close_repair",
        "Close a repair job",
        {"repair_id": INTEGER},
        ["repair_id"],
        reads=False,
        examples=worded(
            "close repair {repair_id}|mark repair {repair_id} as closed|close the repair job {repair_id}"
            "|please close repair {repair_id}",
            *each("repair_id", 18, 205, 66),
        ),
    ),
    tool(
        "assign_repair",
        "Assign a repair job to a mechanic",
        {"repair_id": INTEGER, "mechanic": TEXT},
        ["repair_id", "mechanic"],
        reads=False,
        examples=worded(
            "assign repair {repair_id} to {mechanic}|give repair {repair_id} to {mechanic}"
            "|assign {mechanic} to repair {repair_id}|hand repair {repair_id} over to {mechanic}",
            {"repair_id": 31, "mechanic": "Ines"},
            {"repair_id": 8, "mechanic": "Tomas"},
            {"repair_id": 140, "mechanic": "Noor"},
        ),
    ),
    tool(
        "list_repairs",
        "List repair jobs",
        {"mechanic": TEXT, "limit": INTEGER},
        examples=[
            *worded("list repairs|show all repairs|list the repair jobs", {}),
            *worded("repairs assigned to {mechanic}|list repairs for {mechanic}", *each("mechanic", "Ines", "Tomas")),
            *worded("list the first {limit} repairs|show {limit} repairs", *each("limit", 3, 10)),
        ],
    ),
    tool(
        "set_thermostat",
        "Set the thermostat to a temperature",
        {"degrees": INTEGER},
        ["degrees"],
        reads=False,
        examples=worded(
            "set the thermostat to {degrees}|turn the thermostat down to {degrees}"
            "|turn the thermostat up to {degrees} degrees|thermostat to {degrees}",
            *each("degrees", 19, 16, 22),
        ),
    ),
    tool(
        "list_refunds",
        "List refunds",
        {"min_amount": {"type": "number"}},
        examples=[
            ("list refunds", {}),
            *worded(
                "refunds over ${min_amount}|list refunds above {min_amount}|show refunds of at least ${min_amount}",
                *each("min_amount", 40, 250, 75),
            ),
        ],
    ),
    tool(
        "get_bookings",
        "Get the workshop's bookings for a day",
        {"day": DATE},
        ["day"],
        examples=[
            *worded("bookings on {day}|show the bookings for {day}", *each("day", "2027-04-02", "2027-06-19")),
            ("what bookings do we have on Friday", {"day": "2027-03-12"}),
            ("bookings for tomorrow", {"day": "2027-03-11"}),
            ("what bookings did we have yesterday", {"day": "2027-03-09"}),
        ],
    ),
    tool(
        "get_time",
        "Get the current time in a time zone",
        {"timezone": TEXT},
        ["timezone"],
        examples=[
            ("time in Nairobi", {"timezone": "Africa/Nairobi"}),
            ("what time is it in Seoul", {"timezone": "Asia/Seoul"}),
            ("current time in Lisbon", {"timezone": "Europe/Lisbon"}),
            ("what's the time in Bogota", {"timezone": "America/Bogota"}),
        ],
    ),
    tool(
        "convert_time",
        "Convert a time from one time zone to another",
        {"source_timezone": TEXT, "time": {**TEXT, "description": "24-hour time (HH:MM)"}, "target_timezone": TEXT},
        ["source_timezone", "time", "target_timezone"],
        examples=[
            conversion("convert 4pm from Lisbon to Seoul", "Europe/Lisbon", "16:00", "Asia/Seoul"),
            conversion("convert 8am from Nairobi to Bogota", "Africa/Nairobi", "08:00", "America/Bogota"),
            conversion("what is 11am in Seoul in Nairobi", "Asia/Seoul", "11:00", "Africa/Nairobi"),
            conversion("2pm Bogota time in Lisbon", "America/Bogota", "14:00", "Europe/Lisbon"),
        ],
    ),
    tool(
        "get_forecast",
        "Get the weather forecast for a city",
        {"city": TEXT, "day": DATE},
        ["city"],
        examples=[
            *worded(
                "forecast for {city}|weather in {city}|what's the weather in {city}|show the forecast for {city}",
                *each("city", "Ghent", "Turin", "Cork"),
            ),
            ("forecast for Lyon tomorrow", {"city": "Lyon", "day": "2027-03-11"}),
            ("weather in Malaga on Friday", {"city": "Malaga", "day": "2027-03-12"}),
        ],
    ),
    tool(
        "calculate",
        "Calculate an arithmetic expression",
        {"expression": TEXT},
        ["expression"],
        examples=worded(
            "what is {expression}|calculate {expression}|{expression}|what's {expression}|{expression}|{expression}",
            *each("expression", "14 * 3", "90 / 4", "7 plus 12", "55 minus 8", "square root of 144", "6 times 11"),
        ),
    ),
    tool(
        "read_file",
        "Read a file",
        {"path": TEXT},
        ["path"],
        examples=worded(
            "read {path}|show the file {path}|read the file {path}|open {path}",
            *each("path", "prices.csv", "docs/hours.md", "stock.txt"),
        ),
    ),
    tool(
        "copy_file",
        "Copy a file",
        {"source": TEXT, "destination": TEXT},
        ["source", "destination"],
        reads=False,
        examples=worded(
            "copy {source} to {destination}|copy the file {source} to {destination}|clone {source} as {destination}",
            {"source": "prices.csv", "destination": "old.csv"},
            {"source": "menu.txt", "destination": "docs/menu.txt"},
        ),
    ),
    tool(
        "post_notice",
        "Post a notice on the staff board",
        {"message": TEXT},
        ["message"],
        reads=False,
        examples=worded(
            'post a notice: {message}|post a notice saying {message}|post the notice "{message}"',
            *each("message", "the van is back", "we close early on Friday", "New pumps have arrived"),
        ),
    ),
    tool(
        "set_speaking_speed",
        "Set how fast the voice talks",
        {"speed": {"type": "string", "enum": ["slow", "normal", "fast"]}},
        reads=False,
        examples=[
            *worded("talk {speed}|speak at a {speed} speed", *each("speed", "slow", "fast")),
            ("change how you talk", {}),
        ],
    ),
]


@cache
def shop():
    """One router for all tests. A test that teaches it must take a `fork`."""
    return router(TOOLS)


def turn(text, name, result=None, **arguments):
    """An entry of a history."""
    return {"text": text, "tool": name, "arguments": arguments} | ({} if result is None else {"result": result})
