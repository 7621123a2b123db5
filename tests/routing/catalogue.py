"""A small office's tools, for routing tests. Some have examples and some only a schema."""

from datetime import UTC, datetime

from kernel_host import Router

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)  # a Wednesday
TEXT = {"type": "string"}
INTEGER = {"type": "integer"}
DATE = {"type": "string", "format": "date"}


def tool(name, description, properties=None, required=(), *, reads=True, examples=(), **more):
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties or {}, "required": list(required)},
        "annotations": {"readOnlyHint": reads},
        "examples": [one if isinstance(one, str) else {"text": one[0], "arguments": one[1]} for one in examples],
        **more,
    }


def trip(text, origin, destination, **more):
    return text, {"origin": origin, "destination": destination, **more}


TOOLS = [
    tool(
        "find_trains",
        "Find trains between two cities",
        {"origin": TEXT, "destination": TEXT, "date": DATE},
        ["origin", "destination"],
        examples=[
            trip("trains from Bern to Milan", "Bern", "Milan"),
            trip("find a train from Porto to Madrid on 2027-05-01", "Porto", "Madrid", date="2027-05-01"),
            trip("trains to Vienna from Prague tomorrow", "Prague", "Vienna", date="2026-01-02"),
            trip("any trains from Leeds to York on March 3", "Leeds", "York", date="2026-03-03"),
        ],
    ),
    tool(
        "recent_alerts",
        "List recent alerts",
        {
            "hours": {"type": "number", "maximum": 500},
            "severity": {"enum": ["low", "high"], "type": "string"},
            "resolved": {"type": "boolean", "default": False},
        },
        examples=[
            ("show recent alerts", {}),
            ("alerts from the last 6 hours", {"hours": 6}),
            ("list the alerts of the past twelve hours", {"hours": 12}),
            ("high severity alerts", {"severity": "high"}),
            ("any urgent alerts?", {"severity": "high"}),
            ("alerts, resolved ones included", {"resolved": True}),
        ],
    ),
    tool(
        "post_update",
        "Post a status update",
        {"message": TEXT},
        ["message"],
        reads=False,
        examples=[
            ("post update: the lift is fixed", {"message": "the lift is fixed"}),
            ('post "Lunch is here"', {"message": "Lunch is here"}),
            ("post an update saying we are back online", {"message": "we are back online"}),
        ],
    ),
    tool(
        "search_wiki",
        "Search the wiki",
        {"query": TEXT},
        ["query"],
        examples=[
            ("search the wiki for parental leave", {"query": "parental leave"}),
            ("wiki pages about parking", {"query": "parking"}),
        ],
        counterexamples=["search the wiki for itself"],
    ),
    tool(
        "get_review",
        "Get a code review",
        {"owner": TEXT, "repo": TEXT, "review_number": {"type": "integer"}},
        ["owner", "repo", "review_number"],
    ),
    tool("print_files", "Print files on paper", {"paths": {"type": "array", "items": TEXT}}, ["paths"], reads=False),
    tool("delete_draft", "Delete the draft", reads=False),
    tool("get_local_time", "Get the time in a time zone", {"timezone": TEXT}, ["timezone"]),
    tool("get_badge", "Get a badge", {"badge_id": {"type": "string", "pattern": r"^B-\d{3}$"}}, ["badge_id"]),
    tool("apply_layout", "Apply a desk layout", {"layout": {"type": "object"}}, ["layout"], reads=False),
    tool("turn_off_lights", "Turn off the lights", reads=False),
    tool("run_report", "Run a SELECT statement in SQL", {"sql": TEXT}, ["sql"]),
    tool(
        "track_parcel",
        "Track a parcel",
        {"parcel_id": TEXT},
        ["parcel_id"],
        examples=["where has parcel 8812 got to", "is my delivery 1907 nearby"],
    ),
]
ROTA = tool("rota", "Look up the duty roster of a team", {"team": TEXT, "loud": {"type": "boolean"}}, ["team"])


def router(tools=TOOLS, **options):
    return Router.from_tools(tools, **{"timezone": "Europe/Oslo", "clock": lambda: NOW, **options})


def call(decision):
    return decision.tool, decision.arguments


def made(decision):
    """The whole call that would be made, or None."""
    return call(decision) if decision.action in ("run", "confirm") else None
