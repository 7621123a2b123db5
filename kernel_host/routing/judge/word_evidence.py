"""The evidence from each word that is no part of a value. One that nothing explains may be a constraint."""

from collections.abc import Iterator
from math import log

from kernel_host.routing.catalogue.slot import TEXTS, Slot, Type
from kernel_host.routing.catalogue.usage import UNSEEN, sort_of
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.parse.words import NOT, PLAIN, Kind, Word
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.surroundings import cue_at

_MEANINGFUL_GLUE = frozenset({"pronoun", "me", "past", "joiner", "sequence", "no", "resuming"})
_SORTS = {"value": "unused_value", "name": "unused_name", "constraint": "constraint"}
_COMMANDS = frozenset({"action", "asking"})


def word_doubts(call: Draft) -> Iterator[Doubt]:
    view = call.view
    given = {*call.values, *call.missing, *(view.context.values if view.context else ())}
    unfilled = [
        slot
        for name, slot in view.entry.slots.items()
        if name not in given and not slot.parts and not any(one.startswith(f"{name}.") for one in given)
    ]
    cues = {
        at
        for span in call.reading.spans
        if "relation_fits" in span.clues
        for at in range(max(span.start - 3, 0), span.start)
        if view.words[at].lower in view.sentence.language.relations or view.words[at].key == NOT
    }
    for at, word in enumerate(view.words):
        role = view.roles[at]
        if (
            word.key in view.entry.profile.opposites
            and at not in call.covered
            and not view.entry.profile.name <= {one.key for one in view.words}
        ):
            yield Doubt("word", word.text, {"bias": 1.0, "other_action": 2.0})
        if at in call.covered or at in cues or (role == "glue" and _MEANINGFUL_GLUE.isdisjoint(word.classes)):
            continue
        if (
            not _MEANINGFUL_GLUE.isdisjoint(word.classes)
            and role != "own"
            and (role == "glue" or "no" not in word.classes)
        ):
            evidence = _function_word(call, at, unfilled)
        elif role in ("own", "known") or _belongs_to_value(call, word):
            evidence = _known(call, at, unfilled)
        else:
            evidence = _unknown(call, at, unfilled)
        if evidence:
            yield Doubt("word", word.text, {"bias": 1.0, **evidence})


def _belongs_to_value(call: Draft, word: Word) -> bool:
    """As a unit or a word of its description does."""
    slots, unit = call.view.entry.slots, call.view.sentence.language.units.get(word.lower)
    given = [slots[name] for name in (*call.values, *call.missing)]
    is_plain = word.kind is Kind.WORD and "constraint" not in word.classes
    return any(unit in slot.units or (is_plain and word.key in slot.described) for slot in given)


def _known(call: Draft, at: int, unfilled: list[Slot]) -> dict[str, float]:
    view, word = call.view, call.view.words[at]
    profile, usage = view.entry.profile, view.entry.usage
    evidence = {}
    if pointing := _pointing(call, word, unfilled):
        evidence["points_at_argument"] = pointing
    if word.lower not in usage.spellings and word.lower not in profile.spellings and word.key in profile.name:
        # "tickets" is not one ticket, and "closed" is not "close".
        is_inflected = (
            word.lower.startswith(tuple(profile.tool.words)) and word.lower not in view.sentence.language.verbs
        )
        evidence |= {"other_form": 1.0} if is_inflected else {}
    if at in view.sentence.heads and _is_other_action(call, word):
        evidence["other_action"] = 1.0 if profile.reads else 0.4
    return evidence


def _pointing(call: Draft, word: Word, unfilled: list[Slot]) -> float:
    """How surely a word asks for an argument that the call lacks."""
    profile, usage = call.view.entry.profile, call.view.entry.usage
    seen = usage.wording.get(word.key, 0)
    if word.key in profile.name or any(word.key in found.triggers for found in call.implied.values()):
        return 0.0
    explained = max(
        (
            usage.slots.get(name, UNSEEN).beside.get(word.key, 0)
            for name in call.values
            if not call.view.entry.slots[name].required
        ),
        default=0,
    )
    is_label = any(word.key in call.view.entry.slots[name].labels for name in (*call.values, *call.missing))
    surest, said = 0.0, None if word.is_glue else call.view.sentence.language.relations.get(word.lower)
    words = call.view.words
    if said in ("first", "last"):  # "the latest commits" asks for no number, but "the latest commit" asks for one
        is_plural = any(one.lower.endswith("s") for one in words[words.index(word) + 1 :][:2])
        if not is_plural and any(said in slot.relations for slot in unfilled):
            return 1.0
        said = None
    for slot in unfilled:
        use = usage.slots.get(slot.name, UNSEEN)
        named = (
            (word.key in slot.labels or (word.key,) in slot.choices or said in slot.relations)
            and not is_label
            and word.key not in profile.own
        )
        beside, usual = use.beside.get(word.key, 0), use.stated / (usage.examples + 1)
        surest = max(
            surest, (beside - explained + (1.0 if named else usual * 0.5) * 1.0) / (seen + 1) - (0 if named else usual)
        )
    return surest if surest > 0.25 else 0.0


def _is_other_action(call: Draft, word: Word) -> bool:
    profile, usage = call.view.entry.profile, call.view.entry.usage
    is_verb = word.lower in call.view.sentence.language.verbs and "light" not in word.classes
    is_its_verb = word.key in profile.verbs or word.key in profile.name or word.lower in usage.heads
    following = call.view.words[call.view.words.index(word) + 1 :][:1]
    is_noun = any("preposition" in one.classes and "by" not in one.lower for one in following) and profile.reads
    return is_verb and not is_its_verb and not is_noun


def _unknown(call: Draft, at: int, unfilled: list[Slot]) -> dict[str, float]:
    view, word = call.view, call.view.words[at]
    entry = view.entry
    if "light" in word.classes and at in view.sentence.heads:
        return {"other_action": 0.25}
    sort = sort_of(word)
    is_arithmetic = "arithmetic" in word.classes and any(
        entry.slots[name].type is Type.EXPRESSION for name in call.values
    )
    novelty = entry.novelty.get(sort, 0.0)
    evidence = {"unknown": 1.0, "novelty": log(1 + 10 * novelty)}
    if not word.classes.isdisjoint(("backward", "again")):
        evidence["points_back"] = 0.6
    if sort != "plain" or is_arithmetic:
        evidence["unused_value" if is_arithmetic else _SORTS[sort]] = 1.0
    undoes = any(
        view.sentence.language.key(word.lower.removeprefix(one)) in entry.profile.name
        for one in view.sentence.language.data["undoing"].split()
    )
    is_command = undoes or (_is_other_action(call, word) and at in view.sentence.heads)
    if len(entry.known_words) and word.kind in PLAIN and not (is_command and (undoes or entry.profile.reads)):
        evidence["like_known_word"] = float((entry.known_words @ view.request.word_vectors[at]).max())
    if word.key in entry.profile.details:
        evidence["in_description"] = 1.0
    if word.key in entry.usage.suspect:
        evidence["suspect"] = 1.0
    if is_command:
        evidence["other_action"] = 1.0 if entry.profile.reads or undoes else 0.4
    if entry.slots and not view.context and not view.names_tool:
        evidence["instead_of_name"] = 1.0
    clause = next((clause for clause in view.sentence.clauses if at in clause), [])
    if (
        len(view.sentence.clauses) > 1
        and clause
        and clause is not view.sentence.clauses[-1]
        and call.covered.isdisjoint(clause)
        and "value" not in (view.roles[place] for place in clause)
    ):
        is_trait = "me" in view.words[clause[0]].classes and "past" not in view.sentence.classes
        evidence["aside"] = 0.3 if is_trait else 1.0
    if (cue := cue_at(view.sentence, at)) >= 0 and "preposition" in view.words[cue].classes:
        evidence["after_preposition"] = 1.0
    if not entry.slots and not is_command:
        evidence["no_arguments"] = min(novelty * (1 if sort == "plain" else 10), 1.0)
    if call.missing or any(slot.type is not Type.NUMBER for slot in unfilled):
        evidence["open_argument"] = 1.0
    if view.votes:
        evidence["voted_value"] = max(1 - view.votes[at][0], 0) * entry.trust
    if pointing := _pointing(call, word, unfilled) or any(word.key in slot.described for slot in unfilled) * 0.5:
        evidence["points_at_argument"] = pointing
    return evidence


def _function_word(call: Draft, at: int, unfilled: list[Slot]) -> dict[str, float]:
    """A pronoun, a tense or an "and" matters only where the call may have dropped what it stands for."""
    view, word = call.view, call.view.words[at]
    words, usage = view.words, view.entry.usage
    unseen = 1 / (1 + usage.wording.get(word.key, 0))
    rest = [place for place in range(at + 1, len(words)) if view.roles[place] != "glue"]
    if "me" in word.classes:
        is_addressee = at > 0 and not words[at - 1].classes.isdisjoint(_COMMANDS | {"filler"}) and word.key == "me"
        asks_for_self = at < min(view.sentence.heads, default=0) or is_addressee
        people = [
            slot for slot in (*unfilled, *(view.entry.slots[name] for name in call.missing)) if "person" in slot.roles
        ]
        return {"person": unseen} if people and not asks_for_self else {}
    if "past" in word.classes:
        is_fixed = any(words[span.start].kind in (Kind.DATE, Kind.HASH, Kind.CODE) for span in call.reading.spans)
        return {} if is_fixed or view.entry.profile.looks_back else {"past_tense": unseen}
    if "pronoun" in word.classes:
        is_empty = (
            any("copula" in one.classes for one in words[max(at - 1, 0) : at + 2]) and "plural" not in word.classes
        )
        is_empty |= "picks" in word.classes and bool(at) and view.roles[at - 1] in ("own", "known")  # "the open ones"
        is_open = (
            call.missing
            or call.takes_own_zone
            or call.implied
            or any(slot.type in TEXTS or "elsewhere" in word.classes for slot in unfilled)
        )
        if view.context or (is_empty and "pointer" not in word.classes and not call.missing):
            return {}
        is_determiner = "near" in word.classes and rest[:1] == [at + 1]
        has_antecedent = any(span.stop <= at for span in call.reading.spans) and "elsewhere" not in word.classes
        if not call.missing and (is_determiner or has_antecedent or (call.reading.spans and not is_open)):
            return {}
        return {"points_back": 1.5 if call.missing else unseen if is_open else (1 + unseen) / 2}
    if "no" in word.classes:
        return {} if view.context else {"constraint": unseen, "unknown": unseen}
    if not at and not view.context and "resuming" in word.classes and not view.has_noun:
        return {"points_back": 1.0}
    if view.context or not rest or not at:
        return {}
    following = words[rest[0]]
    if word.key == "," or word.classes.isdisjoint(("joiner", "sequence")):
        return {}
    if rest[0] in call.covered or (following.key in view.entry.profile.labels and rest[0] + 1 in call.covered):
        return {"joins_requests": unseen / 4}
    is_command = not _COMMANDS.isdisjoint(following.classes) and any(role != "glue" for role in view.roles[:at])
    weight = 1.0 if is_command or "sequence" in word.classes else 0.5 * unseen**0.5
    return {"joins_requests": weight}
