"""Requests that are worded almost like a call, and mean another call or none."""

import pytest

from kernel_host import Router
from tests.routing.catalogue import INTEGER, TEXT, made, router, tool
from tests.routing.shop import each, shop, worded


def conversion(source, time, target):
    return "convert_time", {"source_timezone": source, "time": time, "target_timezone": target}


ROME_TO_TOKYO = conversion("Europe/Rome", "07:00", "Asia/Tokyo")


@pytest.mark.parametrize(
    ("text", "name", "arguments"),
    [
        ("close repair 44", "close_repair", {"repair_id": 44}),
        ("could you close repair 44?", "close_repair", {"repair_id": 44}),
        ("turn the thermostat down to 17", "set_thermostat", {"degrees": 17}),
        ("refunds over $60", "list_refunds", {"min_amount": 60}),
        ("repairs assigned to Noor", "list_repairs", {"mechanic": "Noor"}),
        ("what bookings do we have on Monday", "get_bookings", {"day": "2027-03-15"}),
        ("what bookings did we have on Monday", "get_bookings", {"day": "2027-03-08"}),
        ("convert 7am from Rome to Tokyo", *ROME_TO_TOKYO),
        ("time in Beirut", "get_time", {"timezone": "Asia/Beirut"}),
        ("show order 0070031", "get_order", {"order_id": "0070031"}),
        ("has order 5 shipped", "get_order", {"order_id": "5"}),
        ("talk fast", "set_speaking_speed", {"speed": "fast"}),
        ("\ufeffshow order 5", "get_order", {"order_id": "5"}),
    ],
)
def test_the_plain_twin_of_a_trap_is_served(text, name, arguments):
    assert made(shop().decide(text)) == (name, arguments)


TRAPS = {
    "a question on a write": [
        ("is repair 44 closed", ("get_repair", {"repair_id": 44})),
        ("did you close repair 44?", ("get_repair", {"repair_id": 44})),
        ("who closed repair 44", ("get_repair", {"repair_id": 44})),
        ("is the thermostat set to 20?", None),
    ],
    "a statement on a write": [
        ("I closed repair 44", None),
        ("Ines closed repair 44", None),
        ("Ines set the thermostat to 20", None),
        ("we set the thermostat to 20", None),
    ],
    "by against to": [
        ("turn the thermostat down by 3", None),
        ("turn the thermostat up by 2 degrees", None),
        ("turn the thermostat down 3 degrees", None),
    ],
    "the other bound": [
        ("refunds under $60", None),
        ("list refunds below 60", None),
        ("show refunds of at most $60", None),
    ],
    "a person": [("repairs assigned to me", None), ("list my repairs", None), ("assign repair 9 to me", None)],
    "a past weekday": [
        ("what were the bookings on Friday", ("get_bookings", {"day": "2027-03-05"})),
        ("what was the weather in Ghent on Monday", ("get_forecast", {"city": "Ghent", "day": "2027-03-08"})),
    ],
    "the direction": [
        ("what time in Tokyo is 7am in Rome", ROME_TO_TOKYO),
        ("convert 7am to Tokyo from Rome", ROME_TO_TOKYO),
        ("copy b.txt from a.txt", ("copy_file", {"source": "a.txt", "destination": "b.txt"})),
    ],
    "an ambiguous place": [
        ("time in Bali", ("get_time", {"timezone": "Asia/Makassar"})),
        ("time in Georgia", None),
        ("time in Springfield", None),
    ],
    "a region that is also a word": [
        ("what time is it in Lebanon, OR", ("get_time", {"timezone": "America/Los_Angeles"})),
        ("weather in Portland, ME", ("get_forecast", {"city": "Portland, ME"})),
    ],
    "a holiday that is also a place": [("time until Easter", None), ("what time is it until Easter", None)],
    "another verb": [("ship order 5", None), ("deliver order 5", None), ("return order 5", None)],
    "small talk": [("nice talk, thank you", None), ("talk soon", None), ("that was fast", None)],
}


@pytest.mark.parametrize(
    ("text", "right"), [pytest.param(*one, id=f"{kind}: {one[0]}") for kind, cases in TRAPS.items() for one in cases]
)
def test_a_trap_gets_the_right_call_or_none(text, right):
    assert [made(decision) for decision in shop().plan(text)] in ([None], [right])


@pytest.mark.parametrize(
    ("language", "patterns", "text"),
    [
        ("en", "set the heating to {degrees}|lower the heating to {degrees}", "lower the heating 3 degrees"),
        ("de", "stelle die Heizung auf {degrees}|senke die Heizung auf {degrees}", "senke die Heizung um 3"),
        ("fr", "règle le chauffage à {degrees}|baisse le chauffage à {degrees}", "baisse le chauffage de 3"),
        ("it", "imposta il termostato a {degrees}|abbassa il termostato a {degrees}", "abbassa il termostato di 3"),
        ("es", "pon el termostato a {degrees}|baja el termostato a {degrees}", "baja el termostato 3 grados"),
    ],
)
def test_a_step_is_not_taken_for_the_new_level_in_any_language(language, patterns, text):
    examples = worded(patterns, *each("degrees", 21, 17))
    heating = tool("set_heating", "Set the heating", {"degrees": INTEGER}, ["degrees"], reads=False, examples=examples)
    assert made(router([heating], language=language).decide(text)) is None


@pytest.mark.parametrize(("taught", "other"), [("on", "off"), ("off", "on")])
@pytest.mark.parametrize("state", ["boolean", "string"])
def test_one_lesson_on_a_switch_does_not_serve_its_opposite(state, taught, other):
    values = {"on": True, "off": False} if state == "boolean" else {"on": "1", "off": "0"}
    lamps = router([tool("set_lamp", "Control a lamp", {"room": TEXT, "power": {"type": state}}, ["room", "power"])])
    lamps.learn(f"switch {taught} the garage lamp", "set_lamp", {"room": "garage", "power": values[taught]})
    right = "set_lamp", {"room": "garage", "power": values[other]}
    assert made(lamps.decide(f"switch {other} the garage lamp")) in (None, right)


def switch(name, description, flag, examples):
    properties = {"unit": {"type": "integer"}, flag: {"type": "boolean"}}
    return {"name": name, "description": description, "inputSchema": {"properties": properties}, "examples": examples}


def test_a_flag_in_the_other_case_is_another_flag():
    examples = [{"text": f"eject -F {unit}", "arguments": {"unit": unit, "force": True}} for unit in (1, 2, 3)]
    drive = Router.from_tools([switch("eject", "Eject a drive", "force", examples)])
    assert made(drive.decide("eject -F 4")) == ("eject", {"unit": 4, "force": True})
    assert made(drive.decide("eject -f 4")) != ("eject", {"unit": 4, "force": True})


def test_a_lesson_on_up_says_nothing_of_down():
    pumps = Router.from_tools([switch("set_pump", "Start or stop a pump", "running", [])])
    pumps.learn("spin up pump 2", "set_pump", {"unit": 2, "running": True})
    assert made(pumps.decide("spin up pump 5")) == ("set_pump", {"unit": 5, "running": True})
    assert made(pumps.decide("spin down pump 5")) is None


@pytest.mark.parametrize("text", ["close repair 44?", "the thermostat is at 20?"])
def test_a_question_mark_without_a_request_changes_nothing(text):
    assert made(shop().decide(text)) is None


def test_a_name_is_spelled_as_the_examples_spell_it():
    examples = [{"text": f"water the {bed.lower()}", "arguments": {"bed": bed}} for bed in ("Lawn", "Roses", "Herbs")]
    garden = Router.from_tools([tool("water", "Water a bed", {"bed": TEXT}, ["bed"]) | {"examples": examples}])
    assert made(garden.decide("please water the roses")) == ("water", {"bed": "Roses"})
