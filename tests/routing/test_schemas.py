"""Tools without examples, and the forms in which tools are given."""

import pytest
from pydantic import BaseModel

from tests.routing.catalogue import INTEGER, TEXT, TOOLS, made, router, tool


class Contact(BaseModel):
    email: str
    age: int | None = None


class NewContact(BaseModel):
    contact: Contact


BARE = [
    tool("read_query", "Execute a SELECT query on the database", {"query": TEXT}, ["query"]),
    tool("write_query", "Execute an INSERT, UPDATE or DELETE query", {"query": TEXT}, ["query"], reads=False),
    tool("describe_table", "Get the columns of a table", {"table_name": TEXT}, ["table_name"]),
    tool("list_tables", "List the tables of the database"),
    tool("git_commit", "Record changes in the repository", {"message": TEXT}, ["message"], reads=False),
    tool("git_log", "Show the commit history", {"max_count": INTEGER}),
    tool("add_contact", "Add a contact", reads=False, inputSchema=NewContact.model_json_schema()),
]


@pytest.fixture(scope="module")
def bare():
    return router(BARE)


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("select * from orders", "read_query", {"query": "select * from orders"}),
        ("DELETE FROM orders WHERE id = 3", "write_query", {"query": "DELETE FROM orders WHERE id = 3"}),
        ("describe orders", "describe_table", {"table_name": "orders"}),
        ('git commit -m "wip"', "git_commit", {"message": "wip"}),
        ("add contact kim@example.com", "add_contact", {"contact": {"email": "kim@example.com"}}),
        ("add contact kim@example.com age 31", "add_contact", {"contact": {"email": "kim@example.com", "age": 31}}),
    ],
)
def test_a_request_runs_from_the_schema_alone(bare, text, name, arguments):
    decision = bare.decide(text)
    assert made(decision) == (name, arguments), decision.reason


def test_a_flat_objects_missing_field_is_asked_for(bare):
    asked = bare.decide("add a contact")
    assert asked.action == "ask"
    assert made(bare.answer(asked, "kim@example.com")) == ("add_contact", {"contact": {"email": "kim@example.com"}})


def function(record):
    return {"name": record["name"], "description": record["description"], "parameters": record["inputSchema"]}


@pytest.mark.parametrize(
    "form",
    [
        pytest.param(lambda record: {"type": "function", "function": function(record)}, id="chat"),
        pytest.param(lambda record: {"type": "function", **function(record), "strict": False}, id="responses"),
    ],
)
def test_a_tool_in_openais_form_is_served_and_confirmed_as_it_has_no_read_only_mark(form):
    decision = router([form(record) for record in TOOLS]).decide("get badge B-123")
    assert (decision.action, made(decision)) == ("confirm", ("get_badge", {"badge_id": "B-123"}))


def test_an_example_that_cannot_be_used_is_named_with_the_reason():
    examples = [("find the room Aurora", {"room": "Aurora"}), ("find the big one upstairs", {"room": "Borealis"})]
    rooms = tool("find_room", "Find a meeting room", {"room": TEXT}, ["room"], examples=examples)
    assert router([rooms]).unusable_examples() == [
        ("find_room", "find the big one upstairs", "its text does not spell the value of room")
    ]
    assert router([rooms | {"fallback": True}]).unusable_examples() == []
