"""A law's changes, each listed once, though the graph repeats it for every source, language and article.

A new law that took over the SR number counts as a change: for the reader it is the largest one.
"""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta

from kernel_host import ToolError
from kernel_host.packs._prose import chunks, counted, paragraphs, turn_to, untagged
from kernel_host.packs._swiss import best

from . import citations, laws
from .sparql import MAX_ROWS, Row, iri, literal, one_of, public_link, select

CHANGES_A_PAGE = 20

_KINDS = {"1": "amendment", "2": "repeal", "5": "entry into force", "6": "correction"}
_CAUTION = "Fedlex's list can have gaps and wrong dates. An article's footnotes, in get_law_text, give its own history."


@dataclass
class Change:
    law: laws.Law
    day: date | None
    act: str = ""
    """The IRI of the amending act, if it is known."""
    day_is_the_acts: bool = False
    milestone: bool = False
    """The law as a whole began or ended."""
    kinds: set[str] = field(default_factory=set)
    targets: set[str] = field(default_factory=set)
    comments: list[str] = field(default_factory=list)


async def history(name: str, first: date, last: date, languages: list[str], page: int) -> str:
    named = await laws.named(name, languages)
    law, languages = named.current(), named.languages
    # An abbreviation can change with a total revision while the number stays.
    holders = await laws.numbered(law.sr) if law.sr and named.name != f"SR {law.sr}" else named.laws
    holders = [holder for holder in holders if holder.sr == law.sr]
    changes = [change for holder in holders for change in await _changes(holder, first, languages)]
    changes += [change for holder in holders for change in _milestones(holder, holder is not holders[-1])]
    changes = [change for change in changes if change.day is None or first <= change.day <= last]
    changes.sort(key=lambda change: (change.day or date.min, change.law.first_day or date.min), reverse=True)

    listed, footer = turn_to(chunks(changes, CHANGES_A_PAGE), page)
    titles = await _titles({change.act for change in listed if change.act}, languages)
    span = (f" since {first}" if first > date.min else "") + (f" until {last}" if last < date.max else "")
    summary = f"{counted(len(changes), 'change')}{span}, newest first:" if changes else f"No change is recorded{span}."
    return paragraphs(
        f"{law.name(languages)}\n{law.link(languages)}",
        "\n".join([summary, *(_entry(change, law, titles, languages) for change in listed)]),
        footer,
        _CAUTION,
    )


async def _changes(law: laws.Law, since: date, languages: list[str]) -> list[Change]:
    impacts = f"?impact j:impactToLegalResource ?to . ?to j:legalResourceSubdivisionIsPartOf {iri(law.iri)} ."
    # Two queries, since one would multiply the rows and be long enough for the endpoint to refuse.
    rows, sources = await asyncio.gather(
        select(
            "?impact ?to ?date ?type ?comment",
            f"""{impacts} OPTIONAL {{ ?impact j:legalResourceImpactHasDateEntryInForce ?date }}
            OPTIONAL {{ ?impact j:legalResourceImpactHasType ?type }}
            OPTIONAL {{ ?impact j:impactToLegalResourceComment ?comment FILTER(STR(?comment) != "") }}
            FILTER(!BOUND(?date) || STR(?date) >= {literal(since.isoformat())})""",
        ),
        select(
            "?impact ?act ?date",
            f"""{impacts} ?impact j:impactFromLegalResource ?part . ?part j:legalResourceSubdivisionIsPartOf ?act
            OPTIONAL {{ ?act j:dateEntryInForce ?date }}""",
        ),
    )
    if max(len(rows), len(sources)) >= MAX_ROWS:
        raise ToolError(f"This law's history is past the limit of {MAX_ROWS:,} records. See {law.link(languages)}")
    return read_changes(law, rows, {row["impact"]: row for row in sources}, languages)


def read_changes(law: laws.Law, rows: Iterable[Row], sources: Mapping[str, Row], languages: list[str]) -> list[Change]:
    """Group impacts by amending act and day."""
    impacts: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        impacts[row["impact"]].append(row)
    changes: dict[tuple[str, date | None], Change] = {}
    for impact, repeats in impacts.items():
        source, own_day = sources.get(impact, Row()), repeats[0].day("date")
        day = own_day or source.day("date")
        change = changes.setdefault((source["act"], day), Change(law, day, source["act"], day_is_the_acts=True))
        change.day_is_the_acts &= own_day is None
        change.kinds |= {_KINDS.get(row.leaf("type"), "other change") for row in repeats if row["type"]}
        change.targets |= {row["to"].removeprefix(f"{law.iri}/") for row in repeats}
        comment = best({row["comment@"]: untagged(row["comment"]) for row in repeats}, languages)
        if comment and comment not in change.comments:
            change.comments.append(comment)
    return list(changes.values())


def _milestones(law: laws.Law, has_predecessor: bool) -> list[Change]:
    end = law.last_day + timedelta(days=1) if law.last_day and law.last_day < date.max else None
    start = "a new law enters into force under this number" if has_predecessor else "the law enters into force"
    events = {start: law.first_day, "the law ceases to be in force": end}
    return [Change(law, day, milestone=True, kinds={event}) for event, day in events.items() if day]


async def _titles(acts: set[str], languages: list[str]) -> dict[str, str]:
    pattern = f"{one_of('act', sorted(acts))} ?act j:isRealizedBy ?text . ?text j:title ?title"
    titles: dict[str, dict[str, str]] = defaultdict(dict)
    if acts:
        for row in await select("?act ?language ?title", f"{pattern} OPTIONAL {{ ?text j:language ?language }}"):
            titles[row["act"]][row.language("language")] = untagged(row["title"])
    return {act: best(texts, languages) for act, texts in titles.items()}


def _entry(change: Change, current: laws.Law, titles: Mapping[str, str], languages: list[str]) -> str:
    when = str(change.day or "Date not recorded")
    if change.day and change.day_is_the_acts:
        when += " (the amending act's date)"
    if change.day and change.day > citations.today():
        when += " (still to come)"
    lines = [f"- {when}: {', '.join(sorted(change.kinds)) or 'change'}"]
    if change.law.iri != current.iri:
        lines.append(f"Of: {change.law.name(languages)}, {change.law.standing()}")
    if not change.milestone:
        affected = dict.fromkeys(filter(None, [_parts(change.targets), *change.comments]))
        lines.append(f"Affects: {'; '.join(affected) or 'articles not recorded'}")
    if change.act:
        lines.append(" ".join(filter(None, ["By:", titles.get(change.act), public_link(change.act, languages[0])])))
    return "\n  ".join(lines)


def _parts(targets: set[str]) -> str:
    """Articles in their order, then other subdivisions. The target "text" is the law as a whole."""
    numbers = {target: citations.articles(target.partition("/")[0]) for target in targets - {"text"}}
    others = sorted(target for target, number in numbers.items() if not number)
    return ", ".join([*map(str, sorted(set(filter(None, numbers.values())))), *others])
