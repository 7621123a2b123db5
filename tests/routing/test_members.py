"""Enums and flags whose values the request does not spell as the schema does."""

from functools import cache

import pytest

from kernel_host.routing.language import LANGUAGES, load_language
from kernel_host.routing.language.glossary import _table
from tests.routing.catalogue import TEXT, made, router, tool

NUMBER = {"type": "number"}


@pytest.mark.parametrize("name", ["verbs", "words"])
def test_each_row_of_the_glossary_has_one_english_word_and_a_cell_for_each_language(name):
    codes, *rows = _table(name)
    assert codes == list(LANGUAGES)
    assert [row for row in rows if len(row) != len(codes) or not row[0].isalpha()] == []


@pytest.mark.parametrize(
    ("code", "word", "english"),
    [
        ("de", "storniere", "cancel"),
        ("de", "rechnungen", "invoices"),
        ("fr", "supprimez", "delete"),
        ("it", "fatture", "invoice"),
        ("es", "almacenes", "warehouse"),
    ],
)
def test_a_common_word_in_any_form_is_the_english_word_of_a_schema(code, word, english):
    language = load_language(code)
    assert language.key(word) == language.key(english)


def moving(places, lines, code):
    enum = {"enum": places}
    arguments = {"amount": NUMBER, "from_place": enum, "to_place": enum}
    examples = [(text, dict(zip(arguments, values, strict=True))) for text, *values in lines]
    return router([tool("move_stock", "Move stock", arguments, list(arguments), examples=examples)], language=code)


def best(decision):
    return decision.best and tuple(decision.best.arguments.get(name) for name in ("amount", "from_place", "to_place"))


def test_members_with_a_direction_are_read_by_their_translations():
    lines = [("verschiebe 5 vom Lager zur Werkstatt", 5, "warehouse", "workshop")]
    decision = moving(["warehouse", "workshop", "store"], lines, "de").decide("verschiebe 9 vom Laden zum Lager")
    assert best(decision) == (9, "store", "warehouse")


def test_members_with_a_direction_are_read_by_the_words_of_the_examples():
    lines = [
        ("verschiebe 5 von der Scheune zum Schuppen", 5, "barn", "shed"),
        ("verschiebe 7 vom Schuppen zum Dachboden", 7, "shed", "attic"),
        ("verschiebe 2 vom Dachboden zur Scheune", 2, "attic", "barn"),
    ]
    decision = moving(["barn", "shed", "attic"], lines, "de").decide("verschiebe 9 vom Schuppen zur Scheune")
    assert best(decision) == (9, "shed", "barn")


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("en", "move 3 from pounds to ounces"),
        ("de", "verschiebe 3 von Pfund nach Unzen"),
        ("it", "sposta 3 da lbs a once"),
    ],
)
def test_symbols_of_units_are_read_by_their_names(code, text):
    assert best(moving(["g", "kg", "lb", "oz"], [], code).decide(text)) == (3, "lb", "oz")


@cache
def fuel():
    lines = [
        *[(text, "petrol") for text in ("unleaded price nearby", "super price nearby", "what does unleaded cost")],
        *[(text, "diesel") for text in ("diesel price", "what does derv cost")],
        ("what does autogas cost", "lpg"),
    ]
    examples = [(text, {"fuel": member}) for text, member in lines]
    kinds = {"fuel": {"enum": ["petrol", "diesel", "lpg"]}}
    return router([tool("get_fuel_price", "Get the price of a fuel", kinds, ["fuel"], examples=examples)])


@pytest.mark.parametrize("text", ["gpl price nearby", "hydrogen price nearby", "what does kerosene cost"])
def test_an_unknown_word_does_not_take_the_usual_member(text):
    assert made(fuel().decide(text)) is None


def test_a_word_of_the_examples_stands_for_its_member():
    assert made(fuel().decide("unleaded price")) == ("get_fuel_price", {"fuel": "petrol"})


def flag(name, text, *, required=True):
    arguments = {"card_id": {"type": "string"}, name: {"type": "boolean"}}
    card = tool("set_card", "Change a card", arguments, ["card_id", *[name] * required], reads=False)
    decision = router([card]).decide(text)
    return decision.best and decision.best.arguments.get(name)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("locked", "lock card C-12", True),
        ("locked", "lock card C-12, ending its use", True),
        ("on", "stop card C-12", False),
        ("locked", "unlock card C-12", False),
        ("locked", "set card C-12 to not locked", False),
        ("locked", "enable card C-12", None),
        ("locked", "remove the lock from card C-12", None),
        ("locked", "no need to lock card C-12", None),
        ("disabled", "disable card C-12", True),
        ("disabled", "enable card C-12", False),
        ("enabled", "disable card C-12", False),
        ("enabled", "opt card C-12 out", False),
        ("opted_out", "opt card C-12 out", True),
        ("opted_out", "opt card C-12 in", False),
        ("opt_in", "opt card C-12 out", False),
        ("opt_in", "opt card C-12 in", True),
    ],
)
def test_a_required_flag_follows_the_meaning_of_its_name(name, text, value):
    assert flag(name, text) is value


def test_the_opposite_of_an_optional_flags_name_does_not_outweigh_the_name():
    assert flag("include_closed", "change open and closed card C-12", required=False) is True


def test_what_users_say_they_have_sets_no_flag():
    assert flag("sleeve", "change card C-12, with a sleeve", required=False) is True
    assert flag("sleeve", "change card C-12, we have our own sleeve", required=False) is None


def level(lines, text):
    examples = [(said, {"level": one}) for said, one in lines]
    volume = tool("set_volume", "Set the volume", {"level": NUMBER}, ["level"], reads=False, examples=examples)
    return made(router([volume]).decide(text))


def test_a_word_stands_for_a_number_once_two_examples_agree():
    lines = [("set the volume to 30", 30), ("volume to 55", 55), ("set the volume to maximum", 100)]
    assert level(lines, "volume to maximum please") is None
    assert level([*lines, ("maximum volume", 100)], "volume to maximum please") == ("set_volume", {"level": 100})


def test_an_article_counts_one_of_what_the_argument_counts():
    lines = [("buche 2 Nächte", {"nights": 2}), ("buche 5 Nächte", {"nights": 5})]
    hotel = tool("book_hotel", "Book a hotel", {"nights": NUMBER}, ["nights"], reads=False, examples=lines)
    assert made(router([hotel], language="de").decide("buche eine Nacht")) == ("book_hotel", {"nights": 1})


def test_arguments_that_differ_only_in_their_unit_share_what_the_examples_show():
    arguments = dict.fromkeys(["hours", "minutes", "start_hours", "start_minutes"], NUMBER)
    lines = [
        (f"extend the {old} minute timer by {new} minutes", {"start_minutes": old, "minutes": new})
        for old, new in [(20, 5), (10, 3), (45, 15)]
    ]
    timer = tool("extend_timer", "Extend a timer", arguments, reads=False, examples=lines)
    assert router([timer]).decide("extend the 2 hour timer by 1 hour").best.arguments == {"start_hours": 2, "hours": 1}


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        ("rates for the Mexican peso", {"base": "MXN"}),
        ("rates for yen", {"base": "JPY"}),
        ("rates for nok", {"base": "NOK"}),
        ("rates for BTC", {"base": "BTC"}),
        ("rates for francs", None),
        ("holidays in South Korea", {"country": "KR"}),
        ("holidays in Sydney", None),
        ("holidays in UK", None),
    ],
)
def test_a_currency_or_a_country_is_sent_as_its_code_without_an_enum(text, arguments):
    rates = [
        (f"rates for {name}", {"base": code})
        for name, code in (("USD", "USD"), ("euros", "EUR"), ("the Swiss franc", "CHF"), ("the Indian rupee", "INR"))
    ]
    country = {"country": TEXT | {"description": "Two-letter country code"}}
    tools = [
        tool("get_rates", "Exchange rates", {"base": TEXT | {"description": "Currency"}}, ["base"], examples=rates),
        tool("list_holidays", "List public holidays", country, ["country"]),
    ]
    best = router(tools).decide(text).best
    assert (best and best.arguments) == arguments


def test_words_are_joined_as_the_examples_join_them():
    names = ("oak log", "torch", "iron ore", "stone axe")
    examples = [(f"equip {name}", {"item": name.replace(" ", "_")}) for name in names]
    equip = router([tool("equip", "Equip an item", {"item": TEXT}, ["item"], examples=examples)])
    assert equip.decide("equip copper shovel").best.arguments == {"item": "copper_shovel"}
