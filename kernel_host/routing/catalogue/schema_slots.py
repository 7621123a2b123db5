"""What a schema says about each argument: its type, what its values look like, and the words that introduce it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kernel_host.routing.catalogue.codes import names_of_codes
from kernel_host.routing.catalogue.member_names import names_in_examples, names_of_units
from kernel_host.routing.catalogue.slot import HIGH_END, LOW_END, NAMES, PART, TEXTS, Slot, Type, joint
from kernel_host.routing.catalogue.tool import Tool
from kernel_host.routing.language import Language, load_language, name_words, schema_keys
from kernel_host.routing.limits import MAX_CHOICES, MAX_SLOTS
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.words import GLUE, Kind
from kernel_host.schema import inlined

_KINDS_OF_TYPE: dict[Type, Iterable[Kind]] = {
    Type.NUMBER: {Kind.NUMBER},
    Type.ZONE: {Kind.PLACE},
    Type.TIME: {Kind.TIME},
    Type.DATE: {Kind.DATE},
    Type.EXPRESSION: {Kind.SUM},
    Type.JSON: {Kind.JSON},
    Type.PHRASE: NAMES,
    Type.PROSE: NAMES,
}
_KINDS_OF_ROLE = {
    "url": {Kind.URL, Kind.HOST},
    "glob": {Kind.GLOB},
    "host": {Kind.HOST, Kind.CODE, Kind.FILE},
    "id": {Kind.CODE, Kind.NUMBER, Kind.HASH, Kind.COMPOUND, Kind.UPPER},
    "place": {Kind.PLACE, Kind.NAME},
    "person": {Kind.NAME, Kind.WORD, Kind.HANDLE, Kind.EMAIL, Kind.CODE, Kind.COMPOUND, Kind.PLACE},
}
_SQL_KINDS = {
    Kind.SELECT: "SELECT|[Rr]ead.only",
    Kind.MODIFY: "INSERT|UPDATE|DELETE",
    Kind.DEFINE: "CREATE",
    Kind.ALTER: "ALTER|DROP",
}
_CODE_TABLES = {"currencies": "(?<!crypto)currenc", "languages": r"^\S*lang", "territories": "country"}
_RELATIONS_OF_ROLE = {"count": {"first", "last", "below"}, "phrase": {"about"}, "glob": {"about"}, "place": {"place"}}
_DATED = re.compile(r"YYYY-MM-DD|(?:date|time).{0,40}(?:ISO|RFC)|(?:ISO|RFC).{0,20}(?:date|time)")
_SAMPLE = re.compile(r"""(?:e\.g\.?|example|such as|like)[,: ]+['"`]?([^\s'"`,)]+)""", re.IGNORECASE)
_QUOTED_WORD = re.compile(r"""['"`]([a-z][\w-]{0,30})['"`]""")
_WITH_REGION = re.compile(
    r"""['"(][A-Z][\w ]{1,30}, [A-Z][\w ()]{1,30}['")]|\w, [A-Z]{2}\b|city(?: and|,) (?:state|country)"""
)
_OF_PERSON = re.compile(r"(?:[eo]r|ee|ist|[ae]nt)'s (?:\w+ )?name|\b(?:[Ww]ho|[Pp]erson)\b")
_PLACED = re.compile(r"\b(first|last) [Nn]\b")
_NO_UNITS = ("min", "g")
"""In a schema these are a minimum, and the end of "e.g."."""
_MAX_DESCRIPTION_CHARS = 400


def slots_of(tool: Tool, language: Language) -> dict[str, Slot]:
    schema = inlined(tool.schema) if "$defs" in tool.schema or "definitions" in tool.schema else tool.schema
    about = " ".join([*tool.words, *tool.sentences[:1]])
    slots: list[Slot] = []
    for slot in _fields(schema, None, tool.documented):
        fields = list(_fields(slot.schema, slot, {}))
        is_flat = all(_declared(one.schema) not in ("object", "array") for one in fields)
        slots += [slot, *fields] if is_flat else [slot]
    del slots[MAX_SLOTS:]
    pools: dict[object, str] = {}
    for at, slot in enumerate(slots):
        _describe(slot, about, language)
        if slot.type is Type.BOOLEAN and slot.words[1:] and slot.words[0] in tool.words:
            slot.labels -= {language.key(slot.words[0])}  # "search" alone does not set `search_by_date`
        slot.bits = sum(1 << other for other, field in enumerate(slots) if other == at or field.path[:-1] == slot.path)
        directions = slot.relations & (LOW_END | HIGH_END) and "count" not in slot.roles
        slot.pool = pools.setdefault((slot.type, slot.kinds, tuple(slot.choices)) if directions else slot, slot.name)
    _relate_units(slots)
    for name in pools.values():
        if len(pool := [slot for slot in slots if slot.pool == name]) > 1 and pool[0].type is Type.CHOICE:
            names = names_in_examples(pool, tool.examples, language)
            for slot in pool:
                slot.choices = names | slot.choices
    _add_short_flags(slots)
    return {slot.name: slot for slot in (*slots, *_usual_joints(slots))}


def _relate_units(slots: list[Slot]) -> None:
    units, first = load_language("en").units, dict[tuple[str, ...], str]()
    taken = frozenset(unit for slot in slots if len(slot.units) == 1 for unit in slot.units)
    for slot in slots:
        slot.other_units = taken - slot.units if len(slot.units) == 1 else frozenset()
        if slot.other_units and slot.words and slot.words[-1] in units:
            slot.kin = first.setdefault((*slot.path[:-1], *slot.words[:-1]), slot.name)


def _add_short_flags(slots: list[Slot]) -> None:
    """`-m` for `message`, `--desc` for `description` and `-n` for a count, where only one slot could be meant."""
    meant: dict[str, list[Slot]] = {}
    for slot in slots:
        flags = {flag for word in slot.words for flag in (f"-{word[0]}", f"--{word}", f"--{word[:4]}")}
        for flag in flags | ({"-n"} if "count" in slot.roles else set()):
            meant.setdefault(flag, []).append(slot)
    for flag, found in meant.items():
        if len(found) == 1 and (found[0].type is not Type.BOOLEAN or flag[1] == "-"):
            found[0].labels |= {flag}


def _fields(schema: Mapping[str, Any], parent: Slot | None, documented: Mapping[str, str]) -> Iterator[Slot]:
    properties, required = schema.get("properties"), schema.get("required")
    required = [name for name in required if isinstance(name, str)] if isinstance(required, list) else []
    nodes = dict(properties if isinstance(properties, Mapping) else {})
    for name in list(dict.fromkeys([*nodes, *required]))[:MAX_SLOTS]:
        outer = _one_type(nodes.get(name))
        many = outer.get("type") == "array"
        inner = _one_type(outer.get("items")) if many else outer
        said = str(outer.get("description") or inner.get("description") or documented.get(name, ""))
        path, needed = (*parent.path, name) if parent else (name,), name in required and (not parent or parent.required)
        yield Slot(
            ".".join(path),
            path,
            inner,
            said[:_MAX_DESCRIPTION_CHARS],
            name_words(name),
            needed,
            many,
            outer.get("default"),
        )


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


def _declared(schema: Mapping[str, Any]) -> Any:
    return "object" if "properties" in schema else schema.get("type")


def _describe(slot: Slot, about: str, language: Language) -> None:
    english = load_language("en")
    keys = english.keys(" ".join(slot.words))
    named = [word for word in slot.words if GLUE.isdisjoint(english.classes(word))]
    said = [word for word in name_words(slot.description) if GLUE.isdisjoint(english.classes(word))]
    slot.roles = frozenset(role for role in english.data["schema"] if keys & schema_keys(role))
    members = _members(slot)
    slot.choices = {language.name_keys(str(member)): member for member in members if str(member).isprintable()}
    slot.type = _type(slot, members)
    slot.kinds = frozenset(_kinds(slot, about))
    if slot.type is Type.DATE and not slot.description and (dated := _DATED.search(about)):
        slot.description = dated[0]  # the tool's own description gives the format
    slot.labels = language.keys(" ".join(named)) | {slot.path[-1].lower(), f"--{'-'.join(slot.words)}"}
    slot.described = language.keys(" ".join(said))
    units = [word for word in (*named, *said) if word in english.units and word not in _NO_UNITS]
    slot.units = frozenset(english.units[word] for word in units)
    if slot.type is not Type.NUMBER:
        slot.roles -= {"count"}
    elif "id" in slot.roles and slot.words[0] in ("num", "number") and len(slot.words) > 1:
        slot.roles = slot.roles - {"id"} | {"count"}
    if slot.type is Type.NAME and _WITH_REGION.search(slot.description):
        slot.roles |= {"with_region"}
    if slot.type is Type.NAME and _OF_PERSON.search(slot.description):
        slot.roles |= {"person"}
    if slot.type is Type.NAME:
        text = f"{slot.name} {slot.description[:80]}".lower()
        slot.codes = next((table for table, sign in _CODE_TABLES.items() if re.search(sign, text)), "")
    if Kind.WORD in slot.kinds and "path" in slot.roles:
        slot.roles |= {"folder"}
    relations = {name for name, words in english.data["schema_relations"].items() if keys & english.keys(words)}
    relations |= {relation for role in slot.roles for relation in _RELATIONS_OF_ROLE.get(role, ())}
    if "below" in relations and slot.type is Type.NUMBER and not slot.units and "amount" not in slot.roles:
        relations.add("first")
        slot.roles |= {"count"} if slot.words[-1].endswith("s") else set()
        relations |= {"last"} if "count" in slot.roles else set()
    if placed := _PLACED.search(slot.description):
        relations, slot.roles = {placed[1]}, slot.roles | {"count"}
    slot.relations = frozenset(relations or (["place"] if slot.type is Type.ZONE or "path" in slot.roles else []))
    slot.choices |= names_of_codes(members, language) or names_of_units(members, language)


def _members(slot: Slot) -> list[Any]:
    if isinstance(slot.schema.get("enum"), list):
        return [member for member in slot.schema["enum"] if isinstance(member, str | int | float)][:MAX_CHOICES]
    if "const" in slot.schema:
        return [slot.schema["const"]]
    listed = _QUOTED_WORD.findall(slot.description)
    is_sample = re.search(r"e\.g|example|such as|like|etc|instance", slot.description, re.IGNORECASE)
    return listed if len(set(listed)) > 1 and not is_sample and slot.schema.get("type") == "string" else []


def _last_word_is(slot: Slot, role: str) -> bool:
    return bool(slot.words) and load_language("en").key(slot.words[-1]) in schema_keys(role)


def _type(slot: Slot, members: list[Any]) -> Type:
    declared, form = _declared(slot.schema), slot.schema.get("format")
    if declared == "boolean" or sorted(str(member).lower() for member in members) == ["false", "true"]:
        return Type.BOOLEAN
    if declared in ("integer", "number"):
        return Type.NUMBER
    if declared in ("object", "array"):
        return Type.JSON
    if members:
        return Type.CHOICE
    if re.search(r"time ?zone$|\btz$", " ".join(slot.words)) or re.search(
        r"\bIANA\b|^(\w+ ){0,3}time ?zone", slot.description, re.I
    ):
        return Type.ZONE
    if form in ("date", "date-time") or "date" in slot.roles or _DATED.search(slot.description):
        return Type.DATE
    if form == "time" or slot.words[-1:] == ["time"] or "HH:MM" in slot.description:
        return Type.TIME
    if _last_word_is(slot, "expression") and not re.search(r"regular|regex|script|cron", slot.description, re.I):
        return Type.EXPRESSION
    return Type.PHRASE if _last_word_is(slot, "phrase") else Type.PROSE if _last_word_is(slot, "prose") else Type.NAME


def _kinds(slot: Slot, about: str) -> Iterable[Kind]:
    text = f"{about} {slot.name} {slot.description}"
    is_statement = slot.type in TEXTS and not {"sql", "query", "statement"}.isdisjoint(slot.words)
    if is_statement and (stated := [kind for kind, sign in _SQL_KINDS.items() if re.search(sign, text)]):
        return stated if "sql" in text.lower() or "query" in text.lower() else NAMES
    if is_statement and "sql" in text.lower():
        return _SQL_KINDS
    if slot.type is not Type.NAME:
        return _KINDS_OF_TYPE.get(slot.type, ())
    sample = _SAMPLE.search(slot.description)
    shown = {word.kind for word in scan(f"as {sample[1]}", load_language("en"))[1:2]} - {Kind.MARK} if sample else set()
    if (
        slot.schema.get("format") == "email"
        or slot.words[-1:] == ["email"]
        or "email address" in slot.description.lower()
    ):
        return {Kind.EMAIL}
    if slot.schema.get("format") in ("uri", "url"):
        return _KINDS_OF_ROLE["url"]
    role = next((role for role in _KINDS_OF_ROLE if _last_word_is(slot, role)), None)
    english = load_language("en")
    topic = frozenset(english.name_keys(about))
    if role is None and (
        "path" in slot.roles or (slot.words in (["source"], ["destination"]) and topic & schema_keys("path"))
    ):
        if english.key("directory") in {*topic, *english.name_keys(slot.name)} and "file" not in about.split()[:3]:
            return NAMES | {Kind.PATH}
        is_media = topic & english.keys("image media audio video")
        return {Kind.MEDIA} if is_media else {Kind.PATH, Kind.FILE, Kind.MEDIA, Kind.COMPOUND}
    if role == "place" and topic & schema_keys("path"):
        return {Kind.PATH, Kind.FILE, Kind.MEDIA, Kind.COMPOUND}
    return shown | (_KINDS_OF_ROLE[role] if role else NAMES | {Kind.PATH, Kind.HASH, Kind.LOCATOR, Kind.HANDLE})


def _usual_joints(slots: list[Slot]) -> Iterator[Slot]:
    """`owner/repo`, `owner/repo#7` and a pair of coordinates, for a schema that takes those apart."""
    english = load_language("en")
    named = {english.key(slot.words[0]): slot for slot in reversed(slots) if slot.words}
    repository, latitude, longitude = (named.get(english.key(word)) for word in ("repository", "lat", "lon"))
    owner = next((slot for slot in slots if "owner" in slot.roles and slot.required), None)
    number = next((slot for slot in slots if slot.words[-1:] == ["number"] and slot.required), None)
    if latitude and longitude:
        yield joint((latitude, longitude), r"(-?\d+\.\d+),(-?\d+\.\d+)")
    if owner and repository and owner is not repository:
        yield joint((owner, repository), f"({PART})/({PART})")
        if number and number not in (owner, repository):
            yield joint((owner, repository, number), f"({PART})/({PART})\\#({PART})")
