"""Requests to Fedlex. Text enters a query only through `literal` or `iri`, and files come only from its file store."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import date
from typing import Any

from kernel_host import ToolError
from kernel_host.packs._http import StatusError, fetch, fetch_json, url_setting

SERVICE = "Fedlex"
DATA = "https://fedlex.data.admin.ch"
VOCABULARY = f"{DATA}/vocabulary/"
MAX_ROWS = 10_000
ROWS_A_REQUEST = 2_000
# The endpoint's own cap on rows is not published, so only a reply shorter than any likely cap counts as the last.
SURELY_UNCAPPED_ROWS = 100

_PREFIXES = {"j": "http://data.legilux.public.lu/resource/ontology/jolux#", "s": "http://www.w3.org/2004/02/skos/core#"}
_LANGUAGE_CODES = {"DEU": "de", "FRA": "fr", "ITA": "it", "ENG": "en", "ROH": "rm"}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


class Row(dict[str, str]):
    """One solution. An unbound variable reads as empty text, and the language tag of `x` is under `x@`."""

    def __missing__(self, name: str) -> str:
        return ""

    def day(self, name: str) -> date | None:
        with suppress(ValueError):
            return date.fromisoformat(self[name][:10])
        return None

    def leaf(self, name: str) -> str:
        """The last segment of an IRI, which is the code of a vocabulary's term."""
        return self[name].rpartition("/")[2]

    def language(self, name: str) -> str:
        return _LANGUAGE_CODES.get(self.leaf(name), "")


def literal(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def iri(value: str) -> str:
    if not re.fullmatch(r'https?://[^\x00-\x20<>"{}|^`\\]+', value):
        raise ToolError(f"{SERVICE} sent an identifier that is not a valid IRI.")
    return f"<{value}>"


def one_of(variable: str, iris: Iterable[str]) -> str:
    return f"VALUES ?{variable} {{ {' '.join(map(iri, iris))} }}"


def language_iri(code: str) -> str:
    (name,) = (name for name, known in _LANGUAGE_CODES.items() if known == code)
    return iri(f"http://publications.europa.eu/resource/authority/language/{name}")


def public_link(resource: str, language: str) -> str:
    return f"{resource.replace(DATA, 'https://www.fedlex.admin.ch', 1)}/{language}"


async def select(variables: str, pattern: str, *, order: str = "", limit: int = MAX_ROWS) -> list[Row]:
    """The distinct solutions of `pattern`, up to `limit`, however many requests that takes."""
    # Only the prefixes in use, and no indentation: long queries are the ones that the endpoint refuses.
    prefixes = "".join(f"PREFIX {name}: <{value}>\n" for name, value in _PREFIXES.items() if f" {name}:" in pattern)
    body = re.sub(r"\n\s*", " ", pattern)
    query = f"{prefixes}SELECT DISTINCT {variables} WHERE {{ {body} }} ORDER BY {order} {variables}"
    rows: list[Row] = []
    while len(rows) < limit:
        batch = await _run(f"{query} LIMIT {min(ROWS_A_REQUEST, limit - len(rows))} OFFSET {len(rows)}")
        rows += batch
        if len(batch) < SURELY_UNCAPPED_ROWS:
            break
    return rows


async def download(url: str) -> bytes:
    """A file that the graph names, from the host that the setting `base_url` names."""
    for origin in (DATA, url_setting("base_url", DATA).partition("?")[0]):
        if url.startswith(f"{origin}/filestore/"):
            return await fetch(SERVICE, url_setting("base_url", DATA, url.removeprefix(origin)))
    raise ToolError(f"{SERVICE} named a file outside its file store, which was not fetched.")


def read_rows(reply: Mapping[str, Any]) -> list[Row]:
    """Cells are read by value alone, so the legacy type `typed-literal` needs no care."""
    try:
        return [
            Row(
                {name: str(cell["value"]) for name, cell in solution.items()}
                | {f"{name}@": str(cell["xml:lang"]) for name, cell in solution.items() if "xml:lang" in cell}
            )
            for solution in reply["results"]["bindings"]
        ]
    except (KeyError, TypeError, AttributeError):
        raise ToolError(f"{SERVICE} sent a reply that is not a SPARQL result. Try again later.") from None


async def _run(query: str) -> list[Row]:
    url = url_setting("base_url", DATA, "/sparqlendpoint")
    try:
        reply = await fetch_json(SERVICE, url, form={"query": query}, accept="application/sparql-results+json")
    except StatusError as error:
        if error.status == 400:
            raise ToolError(
                f"{error} Its firewall refuses some valid queries; fewer or other words may work."
            ) from None
        raise
    return read_rows(reply)
