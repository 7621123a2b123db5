"""What a schema says about each argument: its type, what its values look like, and the words that introduce it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Any

from kernel_host.routing.text.atoms import PLAIN, Kind, scan
from kernel_host.routing.text.lexicon import FILLER, NOT, key_of, keys
from kernel_host.routing.tool import Tool, name_keys, name_words
from kernel_host.schema import inlined

MAX_SLOTS = 60
MAX_CHOICES = 300


class Type(IntEnum):
    NAME = auto()
    """A short string."""
    PHRASE = auto()
    """A few words, such as a search query."""
    PROSE = auto()
    """Any text, such as a message."""
    NUMBER = auto()
    BOOLEAN = auto()
    CHOICE = auto()
    ZONE = auto()
    TIME = auto()
    DATE = auto()
    EXPRESSION = auto()
    JSON = auto()


@dataclass(slots=True, eq=False)
class Slot:
    name: str
    schema: Mapping[str, Any]
    """Of one value: for a list, of an item."""
    type: Type
    required: bool
    many: bool
    default: Any
    words: list[str]
    keys: frozenset[str]
    """The keys of its name."""
    described: frozenset[str]
    """The keys of its name and its description."""
    description: str
    kinds: frozenset[Kind] = frozenset()
    cues: frozenset[str] = frozenset()
    labels: frozenset[str] = frozenset()
    """The cues that are its very name: `base`, `base_branch`, `--base-branch`."""
    wants_comma: bool = False
    """Its description shows values such as "City, Country"."""
    is_code: bool = False
    """Its description shows only values in capitals."""
    choices: dict[tuple[str, ...], Any] = field(default_factory=dict)
    parts: tuple["Slot", ...] = ()
    """The arguments that one word fills together, as `owner/repo` does."""
    layout: str = ""
    """A pattern with a group for each of those. Without one, each gets the whole word."""

    @property
    def is_id(self) -> bool:
        return not self.keys.isdisjoint(_ID)

    def is_default(self, value: Any) -> bool:
        return not self.required and value == self.default


TEXTS = frozenset({Type.NAME, Type.PHRASE, Type.PROSE})
NAMES = PLAIN | {Kind.CODE, Kind.PLACE}
PATHS = frozenset({Kind.PATH, Kind.FILE, Kind.MEDIA})
DIVISIBLE = frozenset({Kind.PATH, Kind.FILE, Kind.SUM, Kind.LOCATOR, Kind.URL, Kind.HOST, Kind.CODE, Kind.COMPOUND})
"""Kinds whose parts can fill several arguments."""
PART = "[^/#:@,]+"
_IDS = frozenset({Kind.CODE, Kind.NUMBER, Kind.HASH, Kind.COMPOUND, Kind.UPPER})
_KINDS_OF_TYPE: dict[Type, Iterable[Kind]] = {
    Type.NUMBER: {Kind.NUMBER},
    Type.BOOLEAN: (),
    Type.CHOICE: NAMES | {Kind.TEXT, Kind.NUMBER, Kind.PATH, Kind.DATE},
    Type.ZONE: PLAIN | {Kind.PLACE},
    Type.TIME: {Kind.TIME},
    Type.DATE: {Kind.DATE},
    Type.EXPRESSION: PLAIN | {Kind.NUMBER, Kind.SUM, Kind.MARK, Kind.TEXT},
    Type.JSON: {Kind.JSON},
    Type.PHRASE: NAMES | {Kind.TEXT},
    Type.PROSE: NAMES | {Kind.TEXT},
}
_PROSE = keys("message content text body title description comment note summary prompt subject reason caption question")
_NOTING = "append|record|log|remember"
"""A tool that starts so takes free text for its object, whatever that is called."""
_PHRASE = keys("query q keyword term topic search phrase")
_PLACE = keys("city location country address origin destination place town")
_PATH = keys("path file filename filepath directory")
_ID = keys("id number sha hash key code uuid no")
_DIRECTIONS = keys("source target from to old new start end origin destination src dst dest base head min max")
_COUNT = keys("limit count maximum size n top results head tail")

# An argument whose name has a word on the left is introduced by those on the right.
_CUES = [
    (keys(names), keys(cues) | {NOT} if "excluding" in names else keys(cues))
    for names, cues in (
        ("source from origin src base old", "from off based"),
        ("target to destination dest dst new recipient", "to"),
        ("start begin", "since after from between"),
        ("since", "from between"),
        ("end", "until before to and"),
        ("until", "to and"),
        ("query q keyword term topic search phrase pattern", "for about matching containing mentioning on"),
        ("path directory repository namespace project channel database", "in under inside of"),
        ("city location country place timezone", "in for at"),
        ("name title", "called"),
        ("message text content body comment", "saying"),
        ("limit count maximum n top", "top last first latest limit maximum most"),
        ("head", "first top"),
        ("tail", "last final bottom"),
        ("author creator", "by"),
        ("excluding", "ignoring skipping"),
    )
]
_TWO_PARTS = re.compile(
    r"""['"(][A-Z][\w ]{1,30}, [A-Z][\w ()]{1,30}['")]|\w, [A-Z]{2}\b|city(?: and|,) (?:state|country)"""
)
_DATED = re.compile(r"YYYY-MM-DD|(?:date|time).{0,40}(?:ISO|RFC)|(?:ISO|RFC).{0,20}(?:date|time)")
_SAMPLE = re.compile(r"""(?:e\.g\.?|example|such as|like)[,: ]+['"`]?([^\s'"`,)]+)""", re.IGNORECASE)
_QUOTED_WORD = re.compile(r"""['"`]([a-z][\w-]{0,30})['"`]""")


def slots_of(tool: Tool) -> list[Slot]:
    schema = inlined(tool.schema) if "$defs" in tool.schema or "definitions" in tool.schema else tool.schema
    properties, required = schema.get("properties"), schema.get("required")
    required = [name for name in required if isinstance(name, str)] if isinstance(required, list) else []
    nodes: dict[str, Any] = dict.fromkeys(required) | dict(properties if isinstance(properties, Mapping) else {})
    about = " ".join([*tool.words, *tool.sentences[:1]])
    return [
        _slot(name, node, name in required, about, tool.documented.get(name, ""))
        for name, node in list(nodes.items())[:MAX_SLOTS]
    ]


def joint(parts: tuple[Slot, ...], layout: str) -> Slot:
    """The slot of a word that fills several arguments."""
    together = frozenset().union(*(part.keys for part in parts))
    cues = together | keys("in on of for from")
    kinds = DIVISIBLE if layout else frozenset()
    slot = replace(parts[0], type=Type.NAME, many=False, wants_comma=False, kinds=kinds, parts=parts, layout=layout)
    return replace(slot, cues=cues, labels=together, keys=together)


def usual_joints(slots: Mapping[str, Slot]) -> Iterator[tuple[tuple[str, ...], str]]:
    """`owner/repo`, `owner/repo#7` and a pair of coordinates, for a schema that takes those apart."""
    owner, repository, number = (
        next((name for name, slot in slots.items() if slot.keys & keys(words) and slot.required), None)
        for words in ("owner workspace organization", "repository", "number")
    )
    latitude, longitude = (
        next((name for name in slots if key_of(name) == key_of(word)), None) for word in ("lat", "lon")
    )
    if latitude and longitude:
        yield (latitude, longitude), r"(-?\d+\.\d+),(-?\d+\.\d+)"
    if owner and repository and owner != repository:
        yield (owner, repository), f"({PART})/({PART})"
        if number:
            yield (owner, repository, number), f"({PART})/({PART})\\#({PART})"


def _one_type(node: Any) -> Mapping[str, Any]:
    """Look through `anyOf` and type lists to the first alternative that is not null."""
    if not isinstance(node, Mapping):
        return {}
    for union in ("anyOf", "oneOf", "allOf"):
        if isinstance(node.get(union), list):
            options = [option for option in node[union] if isinstance(option, Mapping) and option.get("type") != "null"]
            if options and all("const" in option for option in options):
                return {**node, "enum": [option["const"] for option in options]}
            node = {**(options[0] if options else {}), **node}
    if isinstance(node.get("type"), list):
        return {**node, "type": next((name for name in node["type"] if name != "null"), None)}
    return dict(node)


def _slot(name: str, node: Any, required: bool, about: str, documented: str) -> Slot:
    outer = _one_type(node)
    many = outer.get("type") == "array"
    schema = _one_type(outer.get("items")) if many else outer
    description = str(outer.get("description") or schema.get("description") or documented)[:400]
    words = name_words(name)
    own = frozenset(map(key_of, words))
    described = own | frozenset(name_keys(description)) - FILLER
    slot = Slot(name, schema, Type.NAME, required, many, outer.get("default"), words, own, described, description)
    slot.choices = {name_keys(str(member)): member for member in _members(slot)[:MAX_CHOICES]}
    slot.type = _type(slot, about)
    kinds = _name_kinds(slot, about) if slot.type is Type.NAME else _KINDS_OF_TYPE[slot.type]
    slot.kinds = _sql_kinds(slot, about) or frozenset(kinds)
    slot.wants_comma = slot.type is Type.NAME and _TWO_PARTS.search(description) is not None
    slot.labels = own - FILLER | {name.lower(), f"--{'-'.join(words)}", f"--{name.lower()}"}
    slot.cues = slot.labels.union(*(cues for names, cues in _CUES if names & own))
    if slot.type is Type.NAME and (sample := _SAMPLE.search(description)):
        shown = scan(sample[1])[:1]
        slot.is_code = any(atom.text.isupper() and atom.text.isalpha() for atom in shown)
        slot.kinds |= {atom.kind for atom in shown if atom.kind is not Kind.MARK} | (
            {Kind.UPPER} if slot.is_code else set()
        )
    if NOT in own:  # `not_contains` follows "doesn't contain", and never plain "contains"
        slot.cues = slot.labels = (slot.cues - own).union(NOT + cue for cue in own - {NOT})
        slot.cues |= frozenset() if "not" in words else {NOT}
    return slot


def _members(slot: Slot) -> list[Any]:
    if isinstance(slot.schema.get("enum"), list):
        return [member for member in slot.schema["enum"] if isinstance(member, str | int | float)]
    if "const" in slot.schema:
        return [slot.schema["const"]]
    listed = _QUOTED_WORD.findall(slot.description)
    is_sample = re.search(r"e\.g|example|such as|like|etc|instance", slot.description, re.IGNORECASE)
    return listed if len(set(listed)) > 1 and not is_sample and slot.schema.get("type") == "string" else []


def _type(slot: Slot, about: str) -> Type:
    declared, form = slot.schema.get("type"), slot.schema.get("format")
    last = key_of(slot.words[-1]) if slot.words else ""
    if declared == "boolean":
        return Type.BOOLEAN
    if declared in ("integer", "number"):
        return Type.NUMBER
    if declared in ("object", "array") or "properties" in slot.schema:
        return Type.JSON
    if slot.choices:
        return Type.CHOICE
    if last == key_of("timezone") or re.search(r"\bIANA\b|^(\w+ ){0,3}time ?zone", slot.description, re.IGNORECASE):
        return Type.ZONE
    if slot.words[-2:] == ["time", "zone"]:
        return Type.ZONE
    if form in ("date", "date-time") or slot.keys & keys("date timestamp datetime") or _DATED.search(slot.description):
        return Type.DATE
    if form == "time" or last == "time":
        return Type.TIME
    if last in keys("expression expr formula") and not re.search(r"regular|regex|script|cron", slot.description, re.I):
        return Type.EXPRESSION
    if last in _PHRASE:
        return Type.PHRASE
    is_object = len(slot.words) == 1 and re.match(rf"(?:{_NOTING}) {re.escape(slot.words[0])}\b", about)
    is_noted = is_object and not slot.many and slot.keys.isdisjoint(_PATH | _ID)
    return Type.PROSE if last in _PROSE or is_noted else Type.NAME


def _sql_kinds(slot: Slot, about: str) -> frozenset[Kind]:
    text = f"{about} {slot.name} {slot.description}"
    if slot.type not in TEXTS or not slot.keys & keys("sql query statement") or "sql" not in text.lower():
        return frozenset()
    patterns = {
        Kind.SELECT: "SELECT|[Rr]ead.only",
        Kind.MODIFY: "INSERT|UPDATE|DELETE",
        Kind.DEFINE: "CREATE",
        Kind.ALTER: "ALTER|DROP",
    }
    return frozenset([kind for kind, pattern in patterns.items() if re.search(pattern, text)] or patterns)


def _name_kinds(slot: Slot, about: str) -> frozenset[Kind]:
    last = key_of(slot.words[-1]) if slot.words else ""
    if slot.schema.get("format") in ("uri", "url") or last in keys("url uri link href"):
        return frozenset({Kind.URL, Kind.HOST})
    if slot.schema.get("format") == "email" or last == "email":
        return frozenset({Kind.EMAIL})
    if last in keys("pattern glob"):
        return frozenset({Kind.GLOB, Kind.TEXT})
    if last in keys("domain host hostname"):
        return frozenset({Kind.HOST, Kind.CODE, Kind.FILE})
    topic = frozenset(name_keys(about))
    if slot.keys & _PATH or (slot.keys & keys("source destination") and topic & _PATH):
        if key_of("directory") in topic and "file" not in keys(" ".join(about.split()[:3])):
            return NAMES | {Kind.PATH, Kind.TEXT}
        media = topic & keys("image media audio video")
        return frozenset({Kind.MEDIA, Kind.TEXT}) if media else PATHS | {Kind.TEXT, Kind.COMPOUND}
    if last in _ID:
        return _IDS | {Kind.TEXT}
    if "email address" in slot.description.lower():
        return frozenset({Kind.EMAIL, Kind.TEXT})
    if last in _PLACE:
        return frozenset({Kind.PLACE, Kind.NAME, Kind.TEXT})
    return NAMES | {Kind.TEXT, Kind.PATH, Kind.HASH, Kind.LOCATOR}


def role(slot: Slot) -> tuple[Type, frozenset[str]] | None:
    """Equal for arguments that differ only in direction, such as `from_city` and `to_city`."""
    if slot.type is Type.ZONE or slot.type is Type.DATE:
        return slot.type, frozenset()
    return (slot.type, slot.keys - _DIRECTIONS) if slot.keys & _DIRECTIONS else None


def is_folder(slot: Slot) -> bool:
    return bool(slot.keys & _PATH) and Kind.WORD in slot.kinds


def is_place(slot: Slot) -> bool:
    return slot.type is Type.NAME and not slot.keys.isdisjoint(_PLACE)


def counts_results(slot: Slot) -> bool:
    return slot.type is Type.NUMBER and bool(slot.keys & _COUNT)
