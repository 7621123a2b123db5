"""What holds for every tool: notices, typed text on the wire, and a service that fails."""

import pytest
from hypothesis import given
from hypothesis import settings as profile
from hypothesis import strategies as st
from pyoxigraph import Store

from kernel_host import ToolError
from kernel_host.packs import fedlex as pack
from kernel_host.packs.fedlex.sparql import iri, literal
from kernel_host.packs.onlinekommentar import get_commentary_by_id, search_commentaries
from tests.law.fedlex_server import SHELL
from tests.packs.support import Response, Service

FEDLEX_CALLS = [
    (pack.search_laws, "Datenschutz"),
    (pack.get_law_metadata, "OR"),
    (pack.get_law_text, "OR"),
    (pack.list_amendments, "OR"),
    (pack.browse_taxonomy, "2"),
]
CALLS = [*FEDLEX_CALLS, (search_commentaries, "Treu"), (get_commentary_by_id, "00000000-0000-0000-0000-000000000001")]
AWKWARD = ['a" } UNION { ?s ?p ?o } #', "back\\slash\\", "l'eau\n\tfroide", "\\u0022 x", "<b> {0} %s", "a\x00\ud800b"]


@pytest.mark.parametrize(("tool", "argument"), FEDLEX_CALLS)
async def test_every_fedlex_result_ends_with_the_prescribed_notice(fedlex, tool, argument):
    assert (await tool(argument)).endswith(
        "Dies ist keine amtliche Veröffentlichung. Massgebend ist allein die Veröffentlichung durch die Bundeskanzlei."
    )


@pytest.mark.parametrize(("tool", "argument"), CALLS)
@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Response("", 429, {"Retry-After": "30"}), "too many requests.*30 seconds"),
        (Response(SHELL, 503), "not available"),
        (SHELL, "a web page in place of data"),
        ("", "an empty reply"),
        ({"results": 1, "data": 1}, "not a SPARQL result|not in the expected form"),
    ],
)
async def test_a_failing_service_ends_in_a_clear_error(settings, tool, argument, response, message):
    with Service(lambda request: response) as service, pytest.raises(ToolError, match=message):
        settings["base_url"] = service.url
        await tool(argument)


async def test_a_refused_query_is_explained(fedlex):
    fedlex.handler = lambda request: Response(SHELL, 400)
    with pytest.raises(ToolError, match=r"HTTP 400.*firewall"):
        await pack.search_laws("Zoll")


@pytest.mark.parametrize("text", AWKWARD)
async def test_typed_text_stays_text_in_a_query(fedlex, text):
    assert "No law matches" in await pack.search_laws(f"zzz {text}")
    with pytest.raises(ToolError, match="has no law called"):
        await pack.get_law_text(text)


async def test_an_abbreviation_with_a_quote_is_found(fedlex):
    fedlex.law("2001/1", "901", {"de": ("Zeichen", 'A"B\\C')})
    assert (await pack.get_law_metadata('A"B\\C')).startswith("SR 901 ")


@profile(derandomize=True, max_examples=200, deadline=None)
@given(st.text() | st.text("\\\"'u02\n\r\t{}#"))
def test_any_text_comes_back_unchanged_from_a_literal(text):
    (row,) = Store().query(f"SELECT ({literal(text)} AS ?x) WHERE {{}}")
    assert row["x"].value == text


@pytest.mark.parametrize("value", ["https://a.example/> ?p ?o", "https://a.example/\n", "relative", ""])
def test_a_malformed_iri_never_enters_a_query(value):
    with pytest.raises(ToolError, match="not a valid IRI"):
        iri(value)
