import tomllib
from functools import cache
from importlib.resources import files

import pytest

from kernel_host import ConfigError
from kernel_host.routing.language import LANGUAGES
from tests.routing.catalogue import DATE, made, router, tool
from tests.routing.shop import each, worded

PAYING = {
    "en": "pay {amount} euros|please pay {amount} euros|transfer {amount} euros|send {amount} euros",
    "de": "zahle {amount} Euro|bitte bezahle {amount} Euro|überweise {amount} Euro|sende {amount} Euro",
    "fr": "paie {amount} euros|merci de payer {amount} euros|vire {amount} euros|envoie {amount} euros",
    "it": "paga {amount} euro|per favore paga {amount} euro|trasferisci {amount} euro|invia {amount} euro",
    "es": "paga {amount} euros|por favor paga {amount} euros|transfiere {amount} euros|envía {amount} euros",
}
BOOKINGS = {
    "en": "bookings for {day}|show the bookings on {day}|which bookings are there on {day}",
    "de": "Buchungen für {day}|zeige die Buchungen am {day}|welche Buchungen gibt es am {day}",
    "fr": "réservations pour {day}|montre les réservations du {day}|quelles sont les réservations le {day}",
    "it": "prenotazioni per {day}|mostra le prenotazioni del {day}|quali prenotazioni ci sono il {day}",
    "es": "reservas para {day}|muestra las reservas del {day}|qué reservas hay el {day}",
}
OPEN_TABLES = ("same", "idioms", "relations")
OTHERS = [code for code in LANGUAGES if code != "en"]


@cache
def speaking(code):
    """The schemas are in English, and the examples in the router's language."""
    paying = worded(PAYING[code], *each("amount", 20, 340, 75))
    bookings = worded(BOOKINGS[code], *each("day", "2027-04-02", "2027-06-19"))
    tools = [
        tool("pay", "Pay an amount in euros", {"amount": {"type": "number"}}, ["amount"], reads=False, examples=paying),
        tool("get_bookings", "Get the bookings for a day", {"day": DATE}, ["day"], examples=bookings),
    ]
    return router(tools, language=code)


def pay(code, amount):
    return PAYING[code].split("|")[0].format(amount=amount)


@pytest.mark.parametrize(
    ("code", "typed", "amount"),
    [
        *[(code, *one) for code in OTHERS for one in [("1.500", 1500), ("2,5", 2.5), ("1.234,56", 1234.56)]],
        ("en", "1,500", 1500),
        ("en", "2.5", 2.5),
        ("de", "zweiundvierzig", 42),
        ("fr", "quarante-deux", 42),
        *[("fr", f"1{space}500", 1500) for space in " \xa0\u202f"],
        ("it", "quarantadue", 42),
        ("es", "cuarenta y dos", 42),
    ],
)
def test_a_number_is_read_by_the_rules_of_the_language(code, typed, amount):
    assert made(speaking(code).decide(pay(code, typed))) == ("pay", {"amount": amount})


@pytest.mark.parametrize(
    ("code", "text", "day"),
    [
        ("de", "Buchungen für morgen", "2027-03-11"),
        ("de", "Buchungen für Freitag", "2027-03-12"),
        ("de", "zeige die Buchungen am 3. Mai 2027", "2027-05-03"),
        ("de", "zeige die Buchungen am 03.05.2027", "2027-05-03"),
        ("fr", "réservations pour demain", "2027-03-11"),
        ("fr", "réservations pour vendredi", "2027-03-12"),
        ("fr", "montre les réservations du 3 mai 2027", "2027-05-03"),
        ("fr", "montre les reservations du 03/05/2027", "2027-05-03"),
        ("it", "prenotazioni per domani", "2027-03-11"),
        ("it", "prenotazioni per venerdì", "2027-03-12"),
        ("it", "mostra le prenotazioni del 3 maggio 2027", "2027-05-03"),
        ("it", "mostra le prenotazioni del 03/05/2027", "2027-05-03"),
        ("es", "reservas para mañana", "2027-03-11"),
        ("es", "reservas para el viernes", "2027-03-12"),
        ("es", "muestra las reservas del 3 de mayo de 2027", "2027-05-03"),
        ("es", "muestra las reservas del 03/05/2027", "2027-05-03"),
    ],
)
def test_a_date_is_read_by_the_rules_of_the_language(code, text, day):
    assert made(speaking(code).decide(text)) == ("get_bookings", {"day": day})


@pytest.mark.parametrize(
    ("code", "text", "stop"),
    [
        ("de", "zahle die 50 Euro nicht", "negation"),
        ("de", "zahle 50 Euro, falls die Ware da ist", "condition"),
        ("fr", "ne paie pas 50 euros", "negation"),
        ("fr", "n'envoie pas 50 euros", "negation"),
        ("fr", "paie 50 euros si le colis arrive", "condition"),
        ("it", "non pagare 50 euro", "negation"),
        ("it", "paga 50 euro se il pacco arriva", "condition"),
        ("es", "no pagues 50 euros", "negation"),
        ("es", "paga 50 euros si llega el paquete", "condition"),
    ],
)
def test_negation_and_condition_stop_a_call(code, text, stop):
    decision = speaking(code).decide(text)
    assert (decision.action, decision.stop) == ("escalate", stop)


@pytest.mark.parametrize("wording", range(4))
@pytest.mark.parametrize(("code", "spoken"), [pair for code in OTHERS for pair in [("en", code), (code, "en")]])
def test_a_request_in_another_language_never_runs_with_a_misread_number(code, spoken, wording):
    text = PAYING[spoken].split("|")[wording].format(amount="1,500" if spoken == "en" else "1.500")
    assert made(speaking(code).decide(text)) in (None, ("pay", {"amount": 1500}))


@pytest.mark.parametrize("code", OTHERS)
def test_an_english_request_never_runs_with_a_date_read_day_first(code):
    assert made(speaking(code).decide("show the bookings on 03/05/2027")) is None


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(ConfigError, match=", ".join(LANGUAGES)):
        router(language="nl")


def data(code):
    return tomllib.loads((files("kernel_host.routing.language") / f"{code}.toml").read_text("utf-8"))


def outline(code):
    """The names that the code looks up. A language may lack a word for a relation, and has its own idioms."""
    tables = {name: table for name, table in data(code).items() if isinstance(table, dict)}
    keys = {f"{name}.{key}" for name, table in tables.items() if name not in OPEN_TABLES for key in table}
    return {*data(code), *keys}


@pytest.mark.parametrize("code", OTHERS)
def test_every_language_file_has_the_same_tables(code):
    assert outline(code) == outline("de")
    assert outline(code) <= outline("en")
    assert data(code)["relations"].keys() <= data("en")["relations"].keys()
    of_schemas = {"opposites", "schema", "schema_relations", "schema_verbs"}
    assert data("en").keys() - data(code).keys() == of_schemas
