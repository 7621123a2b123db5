"""What a request means after some calls. A complete new request inherits nothing.

Any other is tried as a sum on the last result, as an edit of the last call, with its pronoun written out, and as a call
to another tool that takes over the last call's values. An edit without a word such as "and" comes after the pronoun.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.dialogue.edits import edited
from kernel_host.routing.dialogue.history import PastCall, last_turn
from kernel_host.routing.dialogue.new_requests import is_new_request, loses_meaning
from kernel_host.routing.dialogue.pronouns import without_pronoun
from kernel_host.routing.dialogue.results import sums, with_result
from kernel_host.routing.dialogue.twin_names import named_servers
from kernel_host.routing.dialogue.wording import (
    LEANING,
    PLAUSIBLE,
    Decide,
    is_sum,
    marks_of,
    stands_alone,
)
from kernel_host.routing.judge.stops import Stop, Stopped
from kernel_host.routing.parse.words import NOT, Word
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.view import Context
from kernel_host.schema import canonical


def followed(pipeline: Pipeline, alone: Outcome, earlier: Sequence[PastCall], decide_alone: Decide) -> Outcome:
    sentence, last, turn = alone.request.sentence, earlier[-1], last_turn(earlier)
    if alone.decision.stop == "too_long":
        return alone
    if (text := with_result(sentence, last)) and (found := decide_alone(text)).is_complete and is_sum(found):
        return _leaning(found)
    if (sentence.opening.is_operator and (text or sums(last))) or loses_meaning(alone, last):
        return _unclear(pipeline, alone)
    if is_new_request(alone, last):
        # "Screenshot it" is whole as it is, and yet the pronoun may give it one more argument.
        others = without_pronoun(pipeline, sentence, turn, decide_alone) if alone.decision.leans_on_history else ()
        return _unclear(pipeline, alone) if any(one.decision.best != alone.decision.best for one in others) else alone
    last = _named_again(alone, earlier) or last
    changed = _changed(pipeline, alone, last, earlier)
    edit = changed if _holds_for_all(changed, turn) else None
    if edit and edit.is_local and marks_of(sentence):
        return _leaning(edit)
    readings = list(without_pronoun(pipeline, sentence, turn, decide_alone))
    if len({canonical([found.decision.best]) for found in readings}) > 1:
        return _unclear(pipeline, alone)
    if certain := next((found for found in readings if found.is_complete and stands_alone(found)), None):
        return _leaning(certain)
    return _going_on(pipeline, alone, edit, last) if edit else _by_itself(pipeline, alone)


def _holds_for_all(edit: Outcome, turn: Sequence[PastCall]) -> bool:
    """After several calls, an edit has to replace all in which they differ."""
    new = edit.tried.call.values if edit.tried else {}
    kept = ((call.tool, {name: old for name, old in call.values.items() if name not in new}) for call in turn)
    return len(set(map(canonical, kept))) == 1


def _going_on(pipeline: Pipeline, alone: Outcome, edit: Outcome, last: PastCall) -> Outcome:
    if edit.is_local:
        return _leaning(edit)
    if alone.decision.tool != last.tool and (moved := _completed(pipeline, alone, last)):
        return _leaning(moved)
    if not alone.is_local:
        is_edit = _is_marked(alone) or edit.decision.certainty > max(alone.decision.certainty, PLAUSIBLE)
        return _leaning(edit) if is_edit else alone
    # To ask for what the last call had would be tiresome, unless the request is a bare "show an order".
    is_known = alone.decision.tool == last.tool and alone.decision.arguments and alone.decision.missing
    return _leaning(edit) if is_known else _by_itself(pipeline, alone)


def _by_itself(pipeline: Pipeline, alone: Outcome) -> Outcome:
    if not (alone.is_local or _is_marked(alone)):
        return alone
    is_whole = alone.is_complete or not _is_marked(alone)
    return alone if is_whole and stands_alone(alone) else _unclear(pipeline, alone)


def _changed(pipeline: Pipeline, alone: Outcome, last: PastCall, earlier: Sequence[PastCall]) -> Outcome:
    """The last call with the request's values, or on the server that it names."""
    sentence, catalogue = alone.request.sentence, pipeline.catalogue

    def only(text: str) -> Outcome:
        return replace(alone, request=pipeline.parse(text.strip() or "?"))

    servers, rest = named_servers(pipeline, alone.text)
    named = [name for name in catalogue.names[catalogue.position[last.tool]] if catalogue.tools[name].group in servers]
    if len(named) == 1:
        return edited(pipeline, only(rest), named[0], Context(last.values), moved=named[0] != last.tool)
    for word, following in pairwise(() if named else sentence.words):  # "not Toronto, Vancouver"
        if word.key == NOT and (name := _name_of(following, last)):
            later = (one.start for one in sentence.words if one.start > following.start and one.key != ",")
            rest = sentence.text[: word.start] + sentence.text[next(later, len(sentence.text)) :]
            return edited(pipeline, only(rest), last.tool, Context(last.values, name))
        if word.key in last.entry.profile.labels and following.classes == {"pronoun"}:  # "limit it to 4"
            rest = sentence.text[: word.end] + sentence.text[following.end :]
            return edited(pipeline, only(rest), last.tool, Context(last.values))
    return edited(pipeline, alone, last.tool, Context(last.values), earlier)


def _completed(pipeline: Pipeline, found: Outcome, last: PastCall) -> Outcome | None:
    """A call that is certain but for some arguments, with those of the last call: "with sizes", "and its log"."""
    decision = found.decision
    if not (decision.tool and decision.missing and stands_alone(found)) or decision.choices:
        return None
    if not last.values.keys() >= set(decision.missing) or "one" in found.request.sentence.classes:
        return None
    slots, unstated = (
        pipeline.entry_of(decision.tool).slots,
        last.values.keys() - {*decision.missing, *decision.arguments},
    )
    if any(name in slots and slots[name].type is Type.NAME for name in unstated):
        return None  # a branch or a folder of the last call may still be meant
    carried = Context({name: last.values[name] for name in decision.missing})
    completed = edited(pipeline, found, decision.tool, carried, moved=True)
    return completed if completed.is_local else None


def _named_again(alone: Outcome, earlier: Sequence[PastCall]) -> PastCall | None:
    """The call that "show that diff again" means, which need not be the last."""
    sentence = alone.request.sentence
    if "again" not in sentence.classes or alone.tried is None:
        return None
    entry = alone.tried.call.view.entry
    is_named = not (entry.profile.name - earlier[-1].entry.profile.own).isdisjoint(sentence.keys)
    return next((call for call in reversed(earlier) if call.entry is entry and is_named), None)


def _is_marked(alone: Outcome) -> bool:
    return alone.decision.leans_on_history or not LEANING.isdisjoint(alone.request.sentence.classes)


def _name_of(word: Word, call: PastCall) -> str | None:
    """The argument whose value a word spells."""
    meaning = getattr(word.value, "zone", word.value)
    return next(
        (name for name, value in call.values.items() if word.text.lower() == str(value).lower() or meaning == value),
        None,
    )


def _leaning(outcome: Outcome) -> Outcome:
    outcome.decision.leans_on_history, outcome.decision.exact = True, False
    return outcome


def _unclear(pipeline: Pipeline, alone: Outcome) -> Outcome:
    return _leaning(Outcome(pipeline.stopped(alone.decision, Stopped(Stop.UNCLEAR_REFERENCE)), alone.request))
