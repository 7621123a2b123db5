"""What speaks for and against a stretch of words as a slot's value. Each clue has one fitted weight."""

from itertools import pairwise
from math import log, log1p

from kernel_host.routing.catalogue.codes import code_of
from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.catalogue.usage import outline
from kernel_host.routing.parse.words import CURRENCY_SIGNS, PLAIN, Kind, Word, as_typed
from kernel_host.routing.read.span import Clues, Item, Target
from kernel_host.routing.read.surroundings import agreement, bound_after, cue_at, relation
from kernel_host.routing.read.units import factor
from kernel_host.routing.read.values import Form
from kernel_host.routing.read.view import View

_TAKES = {role: f"takes_{role}" for role in ("own", "known", "glue", "name", "value")}
_WITHIN_PROSE = dict.fromkeys(("own", "known", "glue"), "prose_word")
_USUAL_RARITY, _UNRELATED = 0.45, 0.15
_VAGUE = frozenset({"vague", "pronoun", "me", "constraint", "asking", "filler", "article", "possessive", "ordinal"})
_CAPITALISED = (Kind.NAME, Kind.PLACE)
_FEW_KINDS = 6
"""A slot that expects no more kinds than this is told by the kind of its value."""
_ENDS = {"from": "above", "to": "below"}
_NO_LISTS = frozenset({"idiom", "place"})
_LEAST_LEAD = -0.3
"""Prose may hold any word, so none counts against it by more than this."""


def opening(view: View, target: Target, start: int) -> Clues:
    """The clues of a value's first word and of what stands before it."""
    slot, context, at = target.slot, view.context, cue_at(view.sentence, start)
    clues: Clues = {"required" if slot.required else "optional": 1.0}
    if kind := _kind_clue(target, view.words[start]):
        clues[kind] = 1.0
    if slot.type in TEXTS:
        _add_looks(view, target, start, clues)
    is_new_day = slot.type in TEXTS and view.words[start].kind is Kind.DATE and Kind.DATE not in target.use.kinds
    if context and (slot.name == context.asked if context.asked else slot.name in context.values and not is_new_day):
        clues["expected"] = 1.0
    if (view.words[at].key if at >= 0 else "") in target.use.before:
        clues["seen_before"] = 1.0
    said = relation(view.sentence, start, slot)
    _add_relation(view, target, start, said, clues)
    if start and view.words[start - 1].key in CURRENCY_SIGNS and not _takes_money(view, target, view.words[start - 1]):
        clues["other_label"] = 1.0
    if at >= 0:
        _add_cue(view, target, at, said, clues)
    if at == start - 1 >= 0 and slot.type in TEXTS:
        _add_cut(view, target, at, start, clues)
    return clues


def _kind_clue(target: Target, first: Word) -> str | None:
    slot = target.slot
    if slot.type not in TEXTS or slot.parts:
        is_moment = slot.type is Type.DATE or slot.type is Type.TIME
        return "odd_kind" if is_moment and first.kind not in slot.kinds else "typed"
    if first.kind is Kind.TEXT or (first.quoted and Kind.TEXT in target.use.kinds):
        return "typed"
    if first.kind not in slot.kinds and first.kind not in target.use.kinds:
        return None if target.is_prose else "odd_kind"
    is_telling = first.kind in target.use.kinds or len(slot.kinds) <= _FEW_KINDS
    return "typed" if is_telling and first.kind not in PLAIN else None


def _add_looks(view: View, target: Target, start: int, clues: Clues) -> None:
    first, use = view.words[start], target.use
    if first.quoted:
        clues |= {"quoted_name": 1.0} if target.slot.type is Type.NAME and " " in first.text else {}
    elif use.stated:
        clues["unusual_kind"] = log((use.stated + 1) / (use.kinds.get(first.kind, 0) + 0.5)) * view.entry.trust
    if first.kind in PLAIN and not first.quoted and start in view.sentence.heads:
        clues["opens_clause"] = 1.0


def _add_relation(view: View, target: Target, start: int, said: str, clues: Clues) -> None:
    slot = target.slot
    if said in _ENDS and slot.type is Type.NUMBER and "count" not in slot.roles and _is_range(view):
        said = said if said in slot.relations else _ENDS[said]
    if fits := said and (1 if said in target.use.relations and said != "place" else agreement(said, slot)):
        clues["relation_fits" if fits > 0 else "relation_clashes"] = 1.0
    elif "without" in slot.relations and slot.type is not Type.BOOLEAN and "seen_before" not in clues:
        clues["relation_clashes"] = 1.0
    elif (
        slot.type in (Type.ZONE, Type.CHOICE) and slot.relations & {"from", "to"} and _follows_amount(view, start, said)
    ):
        clues["relation_fits"] = 1.0 if "from" in slot.relations else -1.0


def _is_range(view: View) -> bool:
    """As in "from $200 to $900"."""
    numbers = [at for at, word in enumerate(view.words) if word.kind is Kind.NUMBER]
    cues = [view.language.relations.get(view.words[cue_at(view.sentence, at)].lower) for at in numbers]
    return view.profile.reads and ("from", "to") in pairwise(cues)


def _follows_amount(view: View, start: int, said: str) -> bool:
    """What is converted stands right by its unit or its place: "100 USD", "3pm in Tokyo"."""
    return start > 0 and view.words[start - 1 - (said == "place" and start > 1)].kind in (Kind.TIME, Kind.NUMBER)


def _takes_money(view: View, target: Target, sign: Word) -> bool:
    """An argument named for several things, such as `min_seats`, counts those."""
    slot = target.slot
    counts = "".join(slot.words).endswith("s") and "amount" not in slot.roles
    fits = view.language.units[sign.key] in slot.units if slot.units else not counts
    return fits and slot.roles.isdisjoint(("count", "id"))


def _add_cue(view: View, target: Target, at: int, said: str, clues: Clues) -> None:
    slot, profile, word = target.slot, view.profile, view.words[at]
    key, earlier = word.key, view.words[at - 1].key if at else ""
    if "introducer" in word.classes and slot.type in TEXTS:
        # A colon leads up to prose or a query, and "called" to a name.
        fits = slot.type is not Type.NAME if key == ":" else slot.type is not Type.PROSE or slot.required
        clues |= {"introduced": 1.0} if fits else {}
    is_link = word.kind is Kind.FLAG or "link" in word.classes or "introducer" in word.classes
    if (is_link and (earlier in profile.labels or earlier in profile.nouns)) or (
        said == "to" and earlier in slot.labels
    ):
        key = earlier if key not in slot.labels or earlier in profile.labels else key  # "limit: 5", "title to X"
    if key in slot.labels:
        clues["label_before"] = 1.0
    elif key in profile.labels and key not in profile.name and _may_label(view, key, at):
        clues["other_label"] = 1.0
    elif key in slot.described or (key in profile.own and (slot.required or len(view.entry.slots) == 1)):
        clues["by_tool_word"] = 1.0


def _may_label(view: View, key: str, at: int) -> bool:
    """A number's name labels no word ("brightness kitchen"), and its unit nothing further ("2 hours 5 minutes")."""
    if any(slot.type is not Type.NUMBER and key in slot.labels for slot in view.entry.slots.values()):
        return True
    is_unit = at > 0 and view.words[at].lower in view.language.units and view.words[at - 1].kind is Kind.NUMBER
    return not is_unit and any(word.kind is Kind.NUMBER for word in view.words[at + 1 : at + 3])


def closing(view: View, target: Target, stop: int) -> Clues:
    """The clues of what stands after a value."""
    slot, words = target.slot, view.words
    is_last = stop == len(words) or (stop + 1 == len(words) and "polite" in words[stop].classes)
    key = "" if is_last else words[stop].key
    clues: Clues = {"seen_after": 1.0} if key in target.use.after else {}
    if is_last:
        return clues | {"ends_request": 1.0} if slot.type is Type.PROSE or slot.type is Type.PHRASE else clues
    unit = view.language.units.get(words[stop].lower) if slot.type is Type.NUMBER else None
    if key in slot.labels or unit in slot.units or factor(unit, slot):
        clues["label_after"] = 1.0
    elif unit and (slot.units or not clues):
        clues["other_label"] = 1.0
    elif key in slot.described or (
        key in view.profile.nouns and ("count" in slot.roles or slot.type is not Type.NUMBER)
    ):
        clues["by_tool_word"] = 1.0
    if slot.type in TEXTS:
        _add_cut(view, target, stop, stop - 1, clues)
    elif at := bound_after(view.sentence, stop):
        fits = agreement(view.language.relations[words[at].lower], slot)
        if fits > 0 or (fits and words[at].key in ("≥", "≤")):
            clues["relation_fits" if fits > 0 else "relation_clashes"] = 1.0
    return clues


def _add_cut(view: View, target: Target, outside: int, edge: int, clues: Clues) -> None:
    """A value seldom ends in the middle of a name."""
    word, own = view.words[outside], view.words[edge]
    if own.quoted:
        return
    is_name = word.kind in _CAPITALISED or (
        word.text.istitle() and view.roles[outside] == "unknown" and not word.classes
    )
    if is_name and own.kind in _CAPITALISED and view.roles[outside] != "own":
        clues["cuts_name"] = 1.0


def inside(view: View, target: Target, items: list[Item]) -> Clues:
    """The clues of the words that a value takes from the wording."""
    slot, (start, stop, settled) = target.slot, items[0]
    clues: Clues = {}
    if items[-1][1] > start + 1 and settled is None and slot.type in TEXTS and not view.words[start].quoted:
        clues["further_words"] = items[-1][1] - start - 1
    if target.is_prose and start and stop > start + 1 and "introducer" in view.words[start - 1].classes:
        return clues | {"dictated": 1.0}
    if len(items) > 1 and any(_kind_clue(target, view.words[item[0]]) == "odd_kind" for item in items[1:]):
        clues["odd_kind"] = 1.0
    roles, leads, lead, starts, ends = view.roles, target.leads, 0.0, 0.0, 0.0
    for start, stop, settled in items:
        if leads:
            starts, ends = starts + target.starts[start], ends + target.ends[stop - 1]
        is_read = settled is not None or slot.type is Type.EXPRESSION
        for at in range(start, stop):
            role, is_within_prose = roles[at], target.is_prose and at > start
            if is_read and role != "own":
                name: str | None = "takes_value"
            else:
                name = (_WITHIN_PROSE if is_within_prose else _TAKES).get(role)
            if name:
                clues[name] = clues.get(name, 0.0) + 1
            if leads:
                lead += max(leads[at], _LEAST_LEAD) if is_within_prose else leads[at]
        if settled is None and (slot.type in TEXTS or (slot.type is not Type.ZONE and view.words[start].kind in PLAIN)):
            _add_free(view, target, start, stop, clues)
    if leads:
        trust = view.entry.trust
        clues["votes"], clues["start_votes"], clues["end_votes"] = lead * trust, starts * trust, ends * trust
    return clues


def _add_free(view: View, target: Target, start: int, stop: int, clues: Clues) -> None:
    slot, use, words = target.slot, target.use, view.words[start:stop]
    is_long = target.is_prose or slot.type is Type.PHRASE
    is_code = words[0].kind is Kind.CODE
    is_number = len(words) == 1 and words[0].kind is Kind.NUMBER  # having seen that very one says nothing
    said = " ".join([word.lower for word in words])
    if len(words) == 1 and (often := view.usage.wording.get(words[0].key)):
        clues["seen_as_wording"] = log1p(often)
    if (
        (not is_number and said in use.values)
        or (is_code and _names_itself(target, words[0]))
        or _names_code(view, target, words)
    ):
        clues["seen_value"] = 1.0
    elif len(words) == 1 and is_code and outline(words[0].text) in use.outlines:
        clues["seen_value"] = 0.6
    elif (words[0].classes or view.roles[start] == "own") and all(
        _is_vague(word, view.roles[at] == "own" and (is_long or "typo" in word.classes))
        for at, word in enumerate(words, start)
    ):
        clues["vague"] = 1.0
    elif start and "possessive" in view.words[start - 1].classes and view.roles[start:stop] == ["known"]:
        clues["vague"] = 1.0  # "my area"
    if target.is_prose:
        return
    if len(words) > 1:
        further = 0 if is_long else sum([word.kind not in _CAPITALISED for word in words[max(use.longest, 1) :]])
        looks = {
            _look(word) for at, word in enumerate(words, start) if not word.is_glue and (at or word.kind not in PLAIN)
        }
        _count(clues, longer_name=further, mixed_looks=len(looks) > 1)
    for at, word in enumerate(words, start):
        if word.kind is Kind.WORD and view.roles[at] == "unknown":
            rarity, familiar = view.request.term(at).rarity - _USUAL_RARITY, max(view.familiarity(at) - _UNRELATED, 0)
            _count(clues, rare_word=rarity, like_wording=familiar, listed_word=not word.classes <= _NO_LISTS)


def _look(word: Word) -> bool | None:
    """Whether it has a capital; None for a typed value."""
    return word.text[0].isupper() if word.kind in PLAIN or word.kind is Kind.PLACE else None


def _count(clues: Clues, **amounts: float) -> None:
    for name, amount in amounts.items():
        if amount:
            clues[name] = clues.get(name, 0.0) + amount


def _names_itself(target: Target, word: Word) -> bool:
    """As "task-7" does for `task_id`."""
    prefix = word.lower.partition("-")[0]
    return len(prefix) > 2 and any(named.startswith(prefix) for named in target.slot.words)


def _names_code(view: View, target: Target, words: list[Word]) -> bool:
    """As "Polish" does for a slot that takes codes of languages."""
    slot, said = target.slot, as_typed(view.sentence.text, words)
    if not slot.codes or len(said) <= 3 or target.use.form(slot, words[0]) is not Form.CODE:
        return False
    return code_of(said, slot.codes, view.language) is not None


def _is_vague(word: Word, is_wording: bool) -> bool:
    """It describes a value, or is a month, and so is no name."""
    if word.kind is Kind.WORD and (is_wording or not _VAGUE.isdisjoint(word.classes)):
        return True
    return "calendar" in word.classes and "constraint" in word.classes
