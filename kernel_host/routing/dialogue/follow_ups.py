"""Requests that go on from the last call: with another value, with "it" for one of its values, or from its result."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.catalogue.usage import UNSEEN, as_json
from kernel_host.routing.dialogue.history import Earlier
from kernel_host.routing.dialogue.twin_names import named_servers
from kernel_host.routing.judge.attempt import Attempt, attempt
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.judge.stops import Stop, Stopped
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.sentence import Mood, Sentence
from kernel_host.routing.parse.words import NOT, PLAIN, Kind, Word
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.view import Context, View

Decide = Callable[[str], Outcome]
_NUMBER = re.compile(r"(?:≈ ?)?(-?\d[\d,]{0,40}(?:\.\d{1,40})?(?:e[+-]?\d{1,3})?%?)")
_LEANING = frozenset({"backward", "again"})
_PLAUSIBLE = 0.5


def leans_on_history(outcome: Outcome) -> bool:
    """Whether the text may mean something else in another conversation."""
    sentence, values = (
        outcome.request.sentence,
        outcome.tried.call.covered if outcome.tried and outcome.is_local else (),
    )
    if not sentence.words[0].classes.isdisjoint(("resuming", "operator")):
        return True
    wording = (at for at in range(len(sentence.words)) if at not in values)
    return not sentence.classes.isdisjoint(_LEANING | {"pronoun"}) and any(
        not _LEANING.isdisjoint(sentence.words[at].classes) or _points(sentence, at) for at in wording
    )


def stands_alone(outcome: Outcome) -> bool:
    """Whether a request is certain, and says in its own words what to do."""
    if not outcome.is_local or outcome.tried is None:
        return outcome.is_local
    call = outcome.tried.call
    view = call.view
    is_whole_value = any(
        view.words[span.start].kind in (Kind.SELECT, Kind.MODIFY, Kind.DEFINE) or span.slot.type is Type.EXPRESSION
        for span in call.reading.spans
    )
    return is_whole_value or any(
        at not in call.covered
        and (
            role == "own"
            or (
                role == "known"
                and view.words[at].lower not in view.sentence.language.relations
                and view.words[at].key not in view.entry.profile.labels
                and view.words[at].classes.isdisjoint(("onward", "pronoun", "backward"))
            )
        )
        for at, role in enumerate(view.roles)
    )


def followed(pipeline: Pipeline, alone: Outcome, earlier: Sequence[Earlier], decide_alone: Decide) -> Outcome:
    """What a request means after some calls. A complete new request inherits nothing."""
    sentence, last = alone.request.sentence, earlier[-1]
    if alone.decision.stop == "too_long":
        return alone
    if rewritten := _on_result(sentence, last):
        found = decide_alone(rewritten)
        is_sum = found.tried and any(span.slot.type is Type.EXPRESSION for span in found.tried.call.reading.spans)
        if (found.is_complete and is_sum) or "operator" in _opening(sentence).classes:
            return _leaning(found) if found.is_complete and is_sum else _escalated(pipeline, alone)
    is_marked = not sentence.classes.isdisjoint(_LEANING) or alone.decision.leans_on_history
    if stands_alone(alone) and alone.is_complete and sentence.classes.isdisjoint(_LEANING):
        return alone
    if (
        alone.tried
        and not (is_marked or alone.tried.call.missing)
        and sentence.classes.isdisjoint(("onward", "correction"))
        and alone.tried.call.view.names_tool
    ):
        return alone  # complete, though doubtful
    turn = [call for call in earlier if call.text == last.text] if last.text else [last]
    referred = [found for text, value in _without_pronoun(sentence, turn) if _takes(found := decide_alone(text), value)]
    if (
        len(
            {
                as_json([one.decision.best and one.decision.best.tool, one.tried and one.tried.values])
                for one in referred
            }
        )
        > 1
    ):
        return _escalated(pipeline, alone)
    if certain := next((one for one in referred if one.is_complete and stands_alone(one)), None):
        return _leaning(certain)
    if len({as_json([call.tool, call.values]) for call in turn}) > 1:
        return alone if stands_alone(alone) else _escalated(pipeline, alone)
    found = _changed(pipeline, alone, last)
    if found.is_local:
        return _leaning(found)
    lacking = alone.tried.call.missing if alone.tried else []
    carried = {name: value for name, value in last.values.items() if name in lacking}
    if carried and alone.tried and "one" not in sentence.classes:  # "with sizes", "any comments on it?"
        tool = str(alone.decision.best and alone.decision.best.tool)
        if (
            stands_alone(alone)
            and tool != last.tool
            and len(carried) == len(lacking)
            and len(alone.decision.choices) < 2
        ):
            found = edited(pipeline, alone, tool, Context(carried), moved=True)
        if found.is_local or is_marked or (alone.is_local and alone.tried.call.reading.spans):
            return _leaning(found)
    if alone.is_local and not alone.is_complete and is_marked:
        return _escalated(pipeline, alone)
    is_likelier = found.decision.certainty > max(alone.decision.certainty, _PLAUSIBLE)
    keeps = stands_alone(alone) if alone.is_local else not (is_marked or is_likelier)
    return alone if keeps else _leaning(found)


def edited(pipeline: Pipeline, alone: Outcome, tool: str, context: Context, *, moved: bool = False) -> Outcome:
    """Read a request as new values for an earlier call. `moved`: it names another server, which is change enough."""
    tried = attempt(View(pipeline.entry_of(tool), alone.request, context))
    doubts = [_follow_up_doubt(tried, alone, context, moved), *tried.doubts]
    decision = pipeline.judge(replace(alone.decision), tried, doubts, [tool])
    decision.exact = False
    return Outcome(decision, alone.request, tried, doubts)


def _changed(pipeline: Pipeline, alone: Outcome, last: Earlier) -> Outcome:
    sentence, tool, asked = alone.request.sentence, last.tool, None
    servers, rest = named_servers(pipeline, alone.text)
    twins = pipeline.catalogue.names[pipeline.catalogue.position[tool]]
    named = [name for name in twins if pipeline.catalogue.tools[name].group in servers]
    if len(named) == 1:
        tool, alone = named[0], replace(alone, request=pipeline.parse(rest or "?"))
    for word, following in pairwise(sentence.words):  # "not Toronto, Vancouver"
        name = next((name for name, value in last.values.items() if _spells(following, value)), None)
        if word.key == NOT and name and not named:
            rest = f"{sentence.text[: word.start]} {sentence.text[following.end :].lstrip(', ')}".strip()
            asked, alone = name, replace(alone, request=pipeline.parse(rest or "?"))
    return edited(pipeline, alone, tool, Context(last.values, asked), moved=tool != last.tool)


def _follow_up_doubt(tried: Attempt, alone: Outcome, context: Context, moved: bool) -> Doubt:
    call = tried.call
    view, sentence = call.view, call.view.sentence
    changed = [name for name, value in call.values.items() if context.values.get(name) != value]
    wording = [at for at, role in enumerate(view.roles) if at not in call.covered and role != "glue"]
    is_marked = context.asked is not None or not sentence.classes.isdisjoint(
        ("onward", "again", "backward", "correction")
    )
    evidence = {"bias": 1.0, "unmarked": float(not is_marked)}
    if not (changed or moved or "again" in sentence.classes) or (call.missing and not context.asked):
        evidence["changes_nothing"] = 1.0
    if (
        (rival := alone.tried)
        and rival.call.view.entry is not view.entry
        and len(rival.call.view.words) == len(view.words)
    ):
        names_rival = any(
            rival.call.view.roles[at] == "own" and view.roles[at] != "own" and "asking" not in view.words[at].classes
            for at in range(len(view.words))
        )
        evidence["other_tool"] = float(names_rival)
    has_verb = any(view.words[at].key in view.entry.profile.verbs | view.entry.profile.name for at in wording)
    if has_verb and not is_marked and "pronoun" not in sentence.classes and not view.entry.profile.reads:
        evidence["changes_nothing"] = 1.0  # it is a new order, and what it lacks is asked for
    if (
        sentence.mood is not Mood.ORDER
        and len(view.words) - len(call.covered) > 1
        and "correction" not in sentence.classes
        and (sentence.mood is Mood.STATEMENT or not view.entry.profile.reads or "copula" in _opening(sentence).classes)
    ):
        evidence["remark"] = 1.0
    for span in call.reading.spans:
        first, old = view.words[span.start], context.values.get(span.slot.name)
        is_cued = not span.clues.keys().isdisjoint(("relation_fits", "label_before", "label_after"))
        is_directed = "relation_fits" in span.clues or context.asked
        rivals = [
            name
            for name in context.values
            if name != span.slot.name
            and name not in call.values
            and name in view.entry.slots
            and _fits(view.entry.slots[name], context.values[name], span.slot, first, sentence)
        ]
        if rivals and not (
            is_directed or (is_cued and not any(view.entry.slots[name].pool == span.slot.pool for name in rivals))
        ):
            evidence["two_would_fit"] = 1.0
        if old is None and not span.slot.parts:
            evidence["adds"] = 1.0 - is_cued / 2
        elif span.slot.type is Type.NAME and span.items[0][2] is None and not span.slot.parts:
            evidence["other_kind"] = float(_kind(old, sentence) != _family(first.kind))
        if first.kind is Kind.WORD and span.items[0][2] is None and first.value is None:
            evidence["plain_word"] = 1.0 if is_marked else 2.0
    return Doubt("follow_up", sentence.text, evidence)


def _fits(slot: Slot, old: Any, taken: Slot, word: Word, sentence: Sentence) -> bool:
    """Whether a word could as well replace this other value."""
    return (
        slot.type is taken.type
        and slot.choices == taken.choices
        and (slot.type is not Type.NAME or _kind(old, sentence) == _family(word.kind))
        and slot.type is not Type.BOOLEAN
    )


def _family(kind: Kind) -> Kind:
    return Kind.WORD if kind in PLAIN or kind in (Kind.PLACE, Kind.TEXT) else kind


def _kind(value: Any, sentence: Sentence) -> Kind | None:
    words = scan(str(value[0] if isinstance(value, list) and value else value)[:200], sentence.language)
    return _family(words[0].kind) if words else None


def _spells(word: Word, value: Any) -> bool:
    return word.text.lower() == str(value).lower() or getattr(word.value, "zone", word.value) == value


def _opening(sentence: Sentence) -> Word:
    return next(
        (
            word
            for word in sentence.words
            if word.classes.isdisjoint(("polite", "resuming", "onward", "sequence")) and word.key != ","
        ),
        sentence.words[0],
    )


def _on_result(sentence: Sentence, last: Earlier) -> str | None:
    """The request with the last result written out, if it calculates with that: "plus 9", "half of it"."""
    found = _NUMBER.fullmatch(str(last.result).strip()[:100])
    sums = [
        value
        for name, value in last.values.items()
        if name in last.entry.slots and last.entry.slots[name].type is Type.EXPRESSION
    ]
    result = (
        (f"({found[1]})" if found[1][0] == "-" else found[1])
        if found
        else f"({sums[0]})"
        if sums and last.result is None
        else None
    )
    first = _opening(sentence)
    if result is None:
        return "?" if "operator" in first.classes and sums else None
    pointing = next(
        (word for word in sentence.words if "pronoun" in word.classes and "plural" not in word.classes), None
    )
    if pointing:
        return f"{sentence.text[first.start : pointing.start]}{result}{sentence.text[pointing.end :]}"
    is_one_number = sum(word.kind in (Kind.NUMBER, Kind.SUM) for word in sentence.words) <= 1 and not any(
        word.kind is Kind.SUM for word in sentence.words
    )
    goes_on = (
        "operator" in first.classes or first.text[:1] in "+*/^" or (sums and is_one_number and "step" in first.classes)
    )
    return f"{result} {sentence.text[first.start :]}" if goes_on else None


def _points(sentence: Sentence, at: int) -> bool:
    """Whether a word is a pronoun that stands for something, unlike "it" in "what time is it"."""
    words, word = sentence.words, sentence.words[at]
    if "pronoun" not in word.classes or ("near" in word.classes and at + 1 < len(words) and not words[at + 1].is_glue):
        return False
    beside = words[max(at - 1, 0) : at + 2]
    return (
        "pointer" in word.classes or "plural" in word.classes or not any("copula" in other.classes for other in beside)
    )


def _without_pronoun(sentence: Sentence, turn: Sequence[Earlier]) -> Iterator[tuple[str, Any]]:
    """The request with each value of the last turn in a pronoun's place, and that value."""
    words, language = sentence.words, sentence.language
    places = [
        at
        for at, word in enumerate(words)
        if "pronoun" in word.classes
        and "picks" not in word.classes
        and not (at + 1 < len(words) and "picks" in words[at + 1].classes)
    ]
    for at in [at for at in places if _points(sentence, at)][-1:] or places[-1:]:
        word = words[at]
        has_noun = (
            "pointer" in word.classes
            and at + 1 < len(words)
            and words[at + 1].kind is Kind.WORD
            and not words[at + 1].is_glue
        )
        opening = sentence.text[_opening(sentence).start : word.start]
        for value, label in (one for call in turn for one in _referents(call)):
            items = value if isinstance(value, list) else [value]
            if (len(items) > 1) != ("plural" in word.classes):
                continue
            said = ", ".join(f'"{item}"' if " " in str(item) else str(item) for item in items)
            if has_noun:
                said = f"{words[at + 1].text} {said}"
            elif "elsewhere" in word.classes and not (at and "preposition" in words[at - 1].classes):
                said = f"{language.data['relations']['place'].split()[0]} {said}"
            elif label and language.key(label) not in {other.key for other in words}:
                said = f"{label} {said}"
            rest = sentence.text[words[at + has_noun].end :]
            yield f"{opening}{said}{rest}", items[0]


def _referents(call: Earlier) -> Iterator[tuple[Any, str]]:
    """The things that a call named, each with the noun that an id needs. Its required ones hide the others."""
    slots = [call.entry.slots[name] for name in call.values if name in call.entry.slots]
    things = [
        slot
        for slot in slots
        if slot.type in (Type.NAME, Type.ZONE)
        or (slot.type is Type.NUMBER and "id" in slot.roles)
        or (slot.type is Type.CHOICE and not slot.required)
    ]
    things = [slot for slot in things if not call.entry.usage.slots.get(slot.name, UNSEEN).is_prose(slot)]
    for slot in [slot for slot in things if slot.required] or things:
        is_number = str(call.values[slot.name]).isdigit() and len(slot.words) > 1
        yield call.values[slot.name], slot.words[0] if is_number else ""


def _takes(found: Outcome, value: Any) -> bool:
    """Whether a rewritten request is a plausible call with the value that was put in."""
    values = found.tried.values.values() if found.tried else ()
    is_taken = any(str(one) == str(value) or (isinstance(one, list) and value in one) for one in values)
    return is_taken and found.decision.certainty > _PLAUSIBLE


def _leaning(outcome: Outcome) -> Outcome:
    outcome.decision.leans_on_history, outcome.decision.exact = True, False
    return outcome


def _escalated(pipeline: Pipeline, alone: Outcome) -> Outcome:
    decision = pipeline.stopped(alone.decision, Stopped(Stop.UNCLEAR_REFERENCE))
    return _leaning(Outcome(decision, alone.request))
