import re
import tomllib
from datetime import date
from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest

from kernel_host import ConfigError
from kernel_host.routing.language import LANGUAGES, load_language
from kernel_host.routing.parse.dates import Day, Looking
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.words import Kind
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
OPEN_TABLES = ("same", "idioms", "relations", "orders", "sums")
ONLY_IN_GERMAN = ("particles", "numbers.and_a_half")
NOT_IN_ENGLISH = {"orders", "sums", "words.half"}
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
        ("de", "1.500,-", 1500),
        ("de", "1'500.50", 1500.5),
        ("de", "zweieinhalb", 2.5),
        ("de", "anderthalb", 1.5),
        ("de", "zwoelf", 12),
        ("de", "2 Mio", 2_000_000),
        ("fr", "14€90", 14.9),
        ("fr", "septante-cinq", 75),
        ("it", "3 mila", 3000),
        ("it", "quindici", 15),
        ("es", "veintidos", 22),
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
        ("de", "zeige die Buchungen am 3.5", "2027-05-03"),
        ("de", "zeige die Buchungen am 03.05.27", "2027-05-03"),
        ("de", "Buchungen für Freitag, den 12. März", "2027-03-12"),
        ("de", "Buchungen für übernächsten Montag", "2027-03-22"),
        ("de", "ich hätte gern die Buchungen für Freitag", "2027-03-12"),
        ("fr", "réservations pour après demain", "2027-03-12"),
        ("fr", "montre les réservations du vendredi 12 mars", "2027-03-12"),
        ("it", "prenotazioni per il 15 aprile", "2027-04-15"),
        ("it", "prenotazioni per l'8/7", "2027-07-08"),
        ("es", "reservas para el 03-05-2027", "2027-05-03"),
        ("es", "reservas para antes de ayer", "2027-03-08"),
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


def values(code, text):
    return [word.value for word in scan(text, load_language(code)) if word.kind in (Kind.TIME, Kind.DATE, Kind.NUMBER)]


@pytest.mark.parametrize(
    ("code", "text", "time"),
    [
        ("de", "halb zwölf abends", "23:30"),
        ("de", "dreiviertel acht", "07:45"),
        ("de", "um 14.30 Uhr", "14:30"),
        ("fr", "à dix heures et quart", "10:15"),
        ("fr", "à dix heures moins le quart", "09:45"),
        ("fr", "à huit heures trente", "08:30"),
        ("it", "alle dieci meno un quarto", "09:45"),
        ("it", "ore 11.40", "11:40"),
        ("es", "a las diez menos cuarto", "09:45"),
        ("es", "a las 12 de la noche", "00:00"),
        ("es", "a las 2 de la noche", "02:00"),
    ],
)
def test_a_time_is_read_as_people_say_it(code, text, time):
    assert values(code, text) == [time]


@pytest.mark.parametrize(
    ("code", "text"),
    [
        ("en", "tonight at 8:30"),
        ("de", "abends um 8 Uhr"),
        ("es", "esta noche a las 9"),
        ("de", "Montag nächster Woche"),
        ("es", "el lunes de la semana que viene"),
        ("es", "1,234"),
    ],
)
def test_a_value_that_may_mean_another_has_no_reading(code, text):
    assert values(code, text) == [None]


def test_a_weekday_that_contradicts_its_date_escalates():
    assert speaking("de").decide("Buchungen für Freitag, den 13. März").stop == "two_readings"


@pytest.mark.parametrize(("code", "text"), [("de", "Buchungen für 03/05/27"), ("fr", "réservations pour 03/05")])
def test_a_short_date_is_read_day_first_only_in_the_routers_language(code, text):
    assert made(speaking(code).decide(text)) == ("get_bookings", {"day": "2027-05-03"})
    assert made(speaking(code).decide(f"show the bookings on {text.split()[-1]}")) is None


@pytest.mark.parametrize(
    ("code", "text", "stop"),
    [
        ("fr", "ne paie plus 50 euros", "negation"),
        ("fr", "paie 50 euros quand le colis arrivera", "condition"),
        ("it", "paga 50 euro dopo che arriva", "condition"),
        ("es", "en cuanto llegue, paga 50 euros", "condition"),
        ("de", "zahle 50 Euro, nachdem die Ware kam", "condition"),
    ],
)
def test_less_plain_negations_and_conditions_stop_a_call_too(code, text, stop):
    assert speaking(code).decide(text).stop == stop


@pytest.mark.parametrize("code", LANGUAGES)
def test_a_router_that_is_given_no_language_takes_that_of_its_examples(code):
    paying = worded(PAYING[code], *each("amount", 20))
    tools = [tool("pay", "Pay an amount in euros", {"amount": {"type": "number"}}, ["amount"], examples=paying)]
    assert router(tools).language == code
    assert router(tools, language="en").language == "en"


@pytest.mark.parametrize(
    ("code", "text", "expression"),
    [
        ("de", "1.500 * 2", "1500 * 2"),
        ("de", "1.500*2,5", "1500*2.5"),
        ("de", "was ist 12 geteilt durch 2,5", "12 / 2.5"),
        ("fr", "calcule 1 500 fois 2,5", "1500 * 2.5"),
        ("it", "calcola 12 diviso per 4", "12 / 4"),
        ("es", "calcula 7 más 2,5", "7 + 2.5"),
        ("de", "zwölf mal zweieinhalb", "12 * 2.5"),
        ("de", "1,234 * 2", None),
        ("de", "max(1,5) * 2", None),
    ],
)
def test_a_sum_reaches_the_tool_in_english_notation(code, text, expression):
    best = calculating(code).decide(text).best
    assert (best and best.arguments["expression"]) == expression


def calculating(code):
    examples = [("what is 2 + 3", {"expression": "2 + 3"}), ("1,500 * 7", {"expression": "1,500 * 7"})]
    arguments = {"expression": {"type": "string"}}
    return router([tool("calculate", "Calculate a sum", arguments, ["expression"], examples=examples)], language=code)


@pytest.mark.parametrize(("result", "expression"), [("1.234", "1.234 + 1"), ("1,234.5", "1234.5 + 1")])
def test_a_result_is_not_read_again_by_the_rules_of_the_language(result, expression):
    last = {"text": "2 * 3", "tool": "calculate", "arguments": {"expression": "2 * 3"}, "result": result}
    assert made(calculating("es").decide("más 1", [last])) == ("calculate", {"expression": expression})


def test_an_unknown_language_is_refused_with_the_known_ones():
    with pytest.raises(ConfigError, match=", ".join(LANGUAGES)):
        router(language="nl")


def data(code):
    return tomllib.loads((files("kernel_host.routing.language") / f"{code}.toml").read_text("utf-8"))


def outline(code):
    """The names that the code looks up. A language may lack a word for a relation, and has its own idioms."""
    tables = {name: table for name, table in data(code).items() if isinstance(table, dict)}
    keys = {f"{name}.{key}" for name, table in tables.items() if name not in OPEN_TABLES for key in table}
    return {name for name in (*data(code), *keys) if not name.startswith(ONLY_IN_GERMAN)}


@pytest.mark.parametrize("code", OTHERS)
def test_every_language_file_has_the_same_tables(code):
    assert outline(code) == outline("de")
    assert outline(code) - NOT_IN_ENGLISH <= outline("en")
    assert data(code)["relations"].keys() <= data("en")["relations"].keys()
    of_schemas = {"opposites", "schema", "schema_relations", "schema_verbs"}
    assert data("en").keys() - data(code).keys() == of_schemas


PAGE = (Path(__file__).parents[2] / "docs" / "languages.md").read_text(encoding="utf-8")


def test_the_pages_request_goes_as_it_says(capsys):
    code = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    exec(code, {})
    assert capsys.readouterr().out == code.rpartition("# ")[2]


@pytest.mark.parametrize(("code", "typed", "read"), re.findall(r"^\| `(\w\w)` \| (.+) \| (.+) \|$", PAGE, re.MULTILINE))
def test_the_pages_spellings_are_read_as_it_says(code, typed, read):
    (value,) = values(code, typed)
    assert str(value.resolved(date(2027, 3, 10), Looking.AHEAD) if isinstance(value, Day) else value) == read
