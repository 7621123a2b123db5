"""Which law a name means on a given day, and which of its versions applies then.

A repealed law can share its number and abbreviation with its successor, so a name alone never settles it.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

from kernel_host import ToolError
from kernel_host.packs._prose import untagged
from kernel_host.packs._swiss import best, law_name

from . import citations
from .sparql import Row, literal, one_of, public_link, select

MAX_NAMESAKES = 40

_UNPUBLISHED, _REPEALED, _PENDING = "1", "3", "4"
LAW_VARIABLES = "?law ?sr ?oldSr ?status ?start ?out ?end ?language ?title ?short"
LAW_DETAILS = """
    OPTIONAL { ?law j:classifiedByTaxonomyEntry ?entry . ?entry s:notation ?sr }
    OPTIONAL { ?law j:historicalLegalId ?oldSr }
    OPTIONAL { ?law j:inForceStatus ?status }
    OPTIONAL { ?law j:dateEntryInForce ?start }
    OPTIONAL { ?law j:dateNoLongerInForce ?out }
    OPTIONAL { ?law j:dateEndApplicability ?end }"""


@dataclass
class Law:
    iri: str
    sr: str
    status: str
    first_day: date | None
    last_day: date | None
    titles: dict[str, str] = field(default_factory=dict)
    abbreviations: dict[str, str] = field(default_factory=dict)

    def in_force(self, day: date) -> bool:
        """The dates decide. The status describes only today, so it counts only where a date is missing."""
        started = self.first_day <= day if self.first_day else self.status != _PENDING
        ended = self.last_day < day if self.last_day else self.status == _REPEALED and day >= citations.today()
        return started and not ended

    def is_current(self) -> bool:
        return self.in_force(citations.today()) and self.status != _UNPUBLISHED

    def standing(self) -> str:
        today = citations.today()
        since = f" since {self.first_day}" if self.first_day else ""
        if self.in_force(today):
            if self.status == _UNPUBLISHED:
                return "no longer published in the SR"
            if not (self.status or self.first_day):
                return "status not recorded"
            return f"in force{since}" + (f", until {self.last_day}" if self.last_day else "")
        if self.first_day and self.first_day > today:
            return f"not in force until {self.first_day}"
        if self.last_day and self.last_day < today:
            return f"no longer in force ({self.first_day or '?'} to {self.last_day})"
        return "not yet in force" if self.status == _PENDING else "no longer in force"

    def name(self, languages: Sequence[str]) -> str:
        language = self._language(languages)
        title, short = self.titles.get(language) or "(no title)", self.abbreviations.get(language, "")
        return (f"SR {self.sr} " if self.sr else "") + title + ("" if short in title else f" ({short})")

    def link(self, languages: Sequence[str]) -> str:
        return public_link(self.iri, self._language(languages))

    def entry(self, languages: Sequence[str]) -> str:
        """The law as an item of a list."""
        return f"- {self.name(languages)}\n  {self.standing()}; {self.link(languages)}"

    def _language(self, languages: Sequence[str]) -> str:
        return best({code: code for code in self.titles}, languages) or languages[0]


@dataclass(frozen=True, order=True)
class Version:
    first_day: date
    iri: str


@dataclass(frozen=True)
class Named:
    """The laws, past, present and future, that go by a typed name."""

    name: str
    laws: list[Law]
    languages: list[str]
    """The languages to answer in, led by that of the abbreviation: "CO" asks for French."""

    def on(self, day: date) -> Law:
        if not (in_force := [law for law in self.laws if law.in_force(day)]):
            raise ToolError(f"No law called {self.name} was in force on {day}. Fedlex has:\n{self._list(self.laws)}")
        return self._only(in_force)

    def current(self) -> Law:
        """The law in force today, or else the latest one."""
        return self._only([law for law in self.laws if law.in_force(citations.today())] or self.laws)

    def _only(self, laws: list[Law]) -> Law:
        for language in self.languages:  # one abbreviation can mean another law in another language
            if own := [law for law in laws if _plain(law.abbreviations.get(language, "")) == _plain(self.name)]:
                laws = [law for law in own if law.abbreviations[language] == self.name] or own
                break
        if len({law.sr or law.iri for law in laws}) > 1:
            raise ToolError(f"Several laws are called {self.name}. Name one by its SR number:\n{self._list(laws)}")
        return max(laws, key=lambda law: law.first_day or date.min)

    def _list(self, laws: Iterable[Law]) -> str:
        return "\n".join(law.entry(self.languages) for law in laws)


async def named(text: str, languages: list[str]) -> Named:
    """Look up an SR number, an abbreviation or a short title. Raises `ToolError` if no law goes by it."""
    name, language = law_name(text)
    if not name:
        raise ToolError('Name a law by its SR number or abbreviation, such as "220" or "OR".')
    if number := citations.sr_number(name):
        name, laws = f"SR {number}", await numbered(number)
    else:
        laws = await _abbreviated(name) or await _bracketed(name)
    if not laws:
        raise ToolError(f'Fedlex has no law called "{name}". Find its SR number with search_laws.')
    own = {code for law in laws for code, short in law.abbreviations.items() if _plain(short) == _plain(name)}
    return Named(name, laws, sorted(languages, key=lambda code: (code != language, code not in own)))


async def numbered(number: str) -> list[Law]:
    laws = await _described(f"""
        {{ ?law j:classifiedByTaxonomyEntry ?entry . ?entry s:notation ?n }} UNION {{ ?law j:historicalLegalId ?n }}
        FILTER(STR(?n) = {literal(number)})""")
    return [law for law in laws if law.sr == number]  # a renumbered law keeps its old number as the historical one


async def versions(law: Law) -> list[Version]:
    """Oldest first, future ones included."""
    rows = await select(
        "?start ?version", f"{one_of('law', [law.iri])} ?version j:isMemberOf ?law ; j:dateApplicability ?start"
    )
    return read_versions(rows)


def read_versions(rows: Iterable[Row]) -> list[Version]:
    return sorted({Version(day, row["version"]) for row in rows if (day := row.day("start"))})


def version_on(day: date, known: Iterable[Version]) -> Version | None:
    """The latest to start by `day`. End dates are missing or overlap too often to choose by."""
    return max((version for version in known if version.first_day <= day), default=None)


def read_laws(rows: Iterable[Row]) -> list[Law]:
    """Fold rows of `LAW_VARIABLES`, which repeat for each language, into laws."""
    laws: dict[str, Law] = {}
    for row in rows:
        if not (law := laws.get(row["law"])):
            out = row.day("out")
            ends = filter(None, (row.day("end"), out - timedelta(days=1) if out and out > date.min else None))
            number = (row["sr"] or row["oldSr"]).strip()
            law = laws[row["law"]] = Law(
                row["law"], number, row.leaf("status"), row.day("start"), min(ends, default=None)
            )
        for texts, name in ((law.titles, "title"), (law.abbreviations, "short")):
            if text := untagged(row[name]):
                texts.setdefault(row.language("language"), text)
    return list(laws.values())


async def _abbreviated(name: str) -> list[Law]:
    bare = _plain(name)
    spellings = ", ".join(literal(bare + ending) for ending in ("", ".", " ", ". "))
    return await _described(f"""
        {{ ?text j:titleShort ?name }} UNION {{ ?text j:titleAlternative ?name }}
        FILTER(LCASE(STR(?name)) IN ({spellings})) ?law j:isRealizedBy ?text .""")


async def _bracketed(name: str) -> list[Law]:
    """Titles end in their short forms, as in "(Datenschutzgesetz, DSG)", also where the graph has no abbreviation."""
    forms = (form.format(name.lower()) for form in ("({})", "({},", ", {})", ": {})"))
    tests = " || ".join(f"CONTAINS(LCASE(STR(?title)), {literal(form)})" for form in forms)
    return await _described(f"?law j:isRealizedBy ?text . ?text j:title ?title FILTER({tests})")


async def _described(pattern: str) -> list[Law]:
    """The laws that `pattern` binds to `?law`, newest first, with their names in every language."""
    found = await select("?law", f"?law a j:ConsolidationAbstract . {pattern}", limit=MAX_NAMESAKES + 1)
    if len(found) > MAX_NAMESAKES:
        raise ToolError(f"More than {MAX_NAMESAKES} laws go by that name. Find the one that you mean with search_laws.")
    if not found:
        return []
    rows = await select(
        LAW_VARIABLES,
        f"""{one_of("law", (row["law"] for row in found))} ?law a j:ConsolidationAbstract . {LAW_DETAILS}
        OPTIONAL {{ ?law j:isRealizedBy ?text . ?text j:language ?language
            OPTIONAL {{ ?text j:title ?title }} OPTIONAL {{ ?text j:titleShort ?short }} }}""",
    )
    return sorted(read_laws(rows), key=lambda law: law.first_day or date.min, reverse=True)


def _plain(abbreviation: str) -> str:
    return abbreviation.lower().removesuffix(".")
