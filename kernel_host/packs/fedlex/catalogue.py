"""What the graph says about laws: search by title, one law's record, and the systematic classification."""

import asyncio
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from kernel_host import ToolError
from kernel_host.packs._prose import chunks, counted, paragraphs, turn_to, untagged
from kernel_host.packs._swiss import LANGUAGE_NAMES, best, typed

from . import citations, laws
from .sparql import VOCABULARY, Row, iri, language_iri, literal, one_of, public_link, select

MAX_SEARCH_WORDS = 20
MAX_SEARCH_ROWS = 2_000
LAWS_A_PAGE = 15
ENTRIES_A_PAGE = 60
EARLIER_VERSIONS_SHOWN = 12

_ROOTS = [f"{prefix}{digit}" for prefix in ("", "0.") for digit in range(1, 10)]


async def search(text: str, languages: list[str], include_repealed: bool, page: int) -> str:
    query = typed(text, "search text")
    number = citations.sr_number(query)
    found, complete = (await laws.numbered(number), True) if number else await _titled(query, languages)
    today = citations.today()
    current = [law for law in found if law.in_force(today)]
    shown = found if include_repealed or not current else current
    caution = "" if complete else f"Only the first {MAX_SEARCH_ROWS:,} matching titles were read. Add a word."
    if not shown:
        advice = "Only titles and abbreviations are searched, not the text of laws; try fewer or other words."
        return paragraphs(f'No law matches "{query}". {advice}', caution)
    # The SR numbers an act before the ordinances under it, so the shorter number is the likelier answer.
    shown.sort(
        key=lambda law: (
            not law.in_force(today),
            query.lower() not in map(str.lower, law.abbreviations.values()),
            not law.sr or law.sr.startswith("0."),
            len(law.sr),
            law.sr,
        )
    )
    listed, footer = turn_to(chunks(shown, LAWS_A_PAGE), page)
    hidden = f" ({len(found) - len(shown):,} more not in force; include_repealed lists them)" * (
        len(shown) < len(found)
    )
    return paragraphs(
        f'{counted(len(shown), "law")} for "{query}"{hidden}:',
        "\n".join(law.entry(languages) for law in listed),
        caution,
        footer,
    )


async def _titled(query: str, languages: list[str]) -> tuple[list[laws.Law], bool]:
    """Laws whose title has every word, and whether those are all of them."""
    # Letters and digits go apart, since a title can hold a tag between them: CO<sub>2</sub>.
    words = re.findall(r"[^\W\d_]+|\d+", _folded(query))
    if not 0 < len(words) <= MAX_SEARCH_WORDS:
        raise ToolError(f"Search for 1 to {MAX_SEARCH_WORDS} words of a law's title, or for its abbreviation.")
    tests = " && ".join(f"CONTAINS(LCASE(STR(?title)), {literal(word)})" for word in words)
    is_abbreviation = f'LCASE(COALESCE(STR(?short), "")) = {literal(query.lower())}'
    only = f"FILTER(?language = {language_iri(languages[0])})" if len(languages) == 1 else ""
    rows = await select(
        laws.LAW_VARIABLES,
        f"""?law a j:ConsolidationAbstract ; j:isRealizedBy ?text . ?text j:language ?language ; j:title ?title
        OPTIONAL {{ ?text j:titleShort ?short }} {laws.LAW_DETAILS} {only}
        FILTER(({tests}) || {is_abbreviation})""",
        order=f'DESC({is_abbreviation}) COALESCE(STR(?status), "z")',  # the best survive, should the limit cut
        limit=MAX_SEARCH_ROWS,
    )
    # A word as short as an abbreviation is inside too many others: "OR" is in every "Verordnung".
    short = [word for word in re.findall(r"[^\W_]+", _folded(query)) if len(word) <= 3]
    fitting = (row for row in rows if _has_words(f"{untagged(row['title'])} {row['short']}", short))
    return laws.read_laws(fitting), len(rows) < MAX_SEARCH_ROWS


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().replace("ß", "ss")  # Swiss German has no ß


def _has_words(title: str, words: Iterable[str]) -> bool:
    """Whether each word starts or ends one in the title, as in a compound; one of two letters must stand alone."""
    return all(re.search(rf"\b{word}\b" if len(word) < 3 else rf"\b{word}|{word}\b", _folded(title)) for word in words)


async def record(name: str, languages: list[str]) -> str:
    named = await laws.named(name, languages)
    law, languages, today = named.current(), named.languages, citations.today()
    known, rows = await asyncio.gather(
        laws.versions(law),
        select(
            "?adopted ?act ?kind ?topic",
            f"""{one_of("law", [law.iri])} ?law a j:ConsolidationAbstract
            OPTIONAL {{ ?law j:dateDocument ?adopted }} OPTIONAL {{ ?law j:basicAct ?act }}
            OPTIONAL {{ ?law j:typeDocument ?type . ?type s:prefLabel ?kind }}
            OPTIONAL {{ ?law j:classifiedByTaxonomyEntry ?own . ?own s:broader ?above . ?above s:prefLabel ?topic }}""",
        ),
    )
    facts = rows[0] if rows else Row()
    current = laws.version_on(today, known) if law.in_force(today) else None
    earlier = [
        str(version.first_day) for version in reversed(known) if version.first_day <= today and version != current
    ]
    more = len(earlier) - EARLIER_VERSIONS_SHOWN
    fields = {
        "Status": law.standing(),
        "Type": best({row["kind@"]: untagged(row["kind"]) for row in rows}, languages),
        "Subject": best({row["topic@"]: untagged(row["topic"]) for row in rows}, languages),
        "Adopted": facts.day("adopted"),
        "Abbreviations": ", ".join(f"{short} ({code})" for code, short in law.abbreviations.items()),
        "Languages": ", ".join(name for code, name in LANGUAGE_NAMES.items() if code in law.titles),
        "Version in force": current and current.first_day,
        "Future versions, not yet in force": ", ".join(str(v.first_day) for v in known if v.first_day > today),
        "Earlier versions": ", ".join(earlier[:EARLIER_VERSIONS_SHOWN]) + f" and {more} more" * (more > 0),
        "First published": facts["act"] and public_link(facts["act"], languages[0]),
        "Link": law.link(languages),
    }
    others = [other.entry(languages) for other in named.laws if other is not law]
    return paragraphs(
        "\n".join([law.name(languages), *(f"{label}: {value}" for label, value in fields.items() if value)]),
        "\n".join([f"Also called {named.name}:", *others]) if others else "",
    )


@dataclass
class Entry:
    """A heading of the classification, or the place of one law in it."""

    number: str
    labels: dict[str, str] = field(default_factory=dict)

    def line(self, languages: list[str]) -> str:
        return f"{self.number} {best(self.labels, languages)}".strip()


def read_entries(rows: Iterable[Row]) -> dict[str, Entry]:
    """Entries by IRI, in the SR's order: its numbers are decimal, so they sort as text."""
    entries: dict[str, Entry] = {}
    for row in sorted(rows, key=lambda row: row["number"]):
        entries.setdefault(row["entry"], Entry(row["number"])).labels[row["label@"]] = untagged(row["label"])
    return entries


async def browse(text: str | None, languages: list[str], page: int) -> str:
    spelled = typed(text or "", "SR number")
    number = citations.sr_number(spelled)
    if spelled and not number:
        raise ToolError(f'"{spelled}" is not an SR number, such as 2, 23 or 0.1. To look for words, use search_laws.')
    if number is None or number == "0":
        roots = await _entries(_numbered([root for root in _ROOTS if root.startswith(number or "")]))
        above, below = [], sorted(roots.values(), key=lambda entry: entry.number.startswith("0."))
        head = "Systematic Compilation (SR). Domestic law is under 1 to 9, treaties are under 0.1 to 0.9."
    else:
        if not (found := await _entries(_numbered([number]))):
            raise ToolError(f"The classification has no entry {number}. Leave the number out to start at the top.")
        here = iri(next(iter(found)))
        parents, children = await asyncio.gather(
            _entries(f"{here} s:broader+ ?entry"), _entries(f"?entry s:broader {here}")
        )
        above, below = [*parents.values(), next(iter(found.values()))], list(children.values())
        head = "\n".join("  " * depth + entry.line(languages) for depth, entry in enumerate(above))
    listed, footer = turn_to(chunks(below, ENTRIES_A_PAGE), page)
    lines = [f"{'  ' * len(above)}- {entry.line(languages)}" for entry in listed]
    return paragraphs("\n".join([head, *lines]), "" if below else "Nothing is classified below this entry.", footer)


def _numbered(numbers: Iterable[str]) -> str:
    """Other vocabularies have notations too, so the entry's IRI is checked."""
    return f"""?entry s:notation ?wanted FILTER(STR(?wanted) IN ({", ".join(map(literal, numbers))}))
        FILTER(STRSTARTS(STR(?entry), {literal(f"{VOCABULARY}legal-taxonomy/")}))"""


async def _entries(pattern: str) -> dict[str, Entry]:
    details = "OPTIONAL { ?entry s:notation ?number } OPTIONAL { ?entry s:prefLabel ?label }"
    return read_entries(await select("?entry ?number ?label", f"{pattern} {details}"))
