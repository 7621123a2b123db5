"""What a request means after some calls. A complete new request inherits nothing.

Any other is tried as a sum on the last result, as an edit of the last call, with its pronoun written out, and as a call
to another tool that takes over the last call's values. An edit without a word such as "and" comes after the pronoun.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.dialogue.edits import doubted, edited
from kernel_host.routing.dialogue.history import PastCall, last_turn
from kernel_host.routing.dialogue.new_values import is_as_typed
from kernel_host.routing.dialogue.pronouns import Thing, describes_by_pronoun, is_taken, written_out
from kernel_host.routing.dialogue.results import sums, with_result
from kernel_host.routing.dialogue.twin_names import named_servers
from kernel_host.routing.dialogue.wording import (
    LEANING,
    PLAUSIBLE,
    is_one,
    is_sum,
    marks_of,
    opens_as_request,
    points,
    says_what_to_do,
    stands_alone,
)
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.judge.stops import Stop, Stopped
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import NOT, Kind, Word
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.span import Span
from kernel_host.routing.read.view import Context, View
from kernel_host.schema import canonical

Decide = Callable[[str], Outcome]
_OPENS_DESCRIPTION = frozenset({"article", "vague", "asking"})
_ENDS_DESCRIPTION = frozenset({"vague", "asking", "constraint", "turning", "picks"})


def followed(pipeline: Pipeline, alone: Outcome, earlier: Sequence[PastCall], decide_alone: Decide) -> Outcome:
    sentence, last = alone.request.sentence, earlier[-1]
    if alone.decision.stop == "too_long":
        return alone
    if (text := with_result(sentence, last)) and (found := decide_alone(text)).is_complete and is_sum(found):
        return _leaning(found)
    if (sentence.opening.is_operator and (text or sums(last))) or _may_lose_a_thing(alone, last):
        return _unclear(pipeline, alone)
    call = alone.tried.call if alone.tried and alone.is_local else None
    if call and any(_describes_a_result(call.view, span) for span in call.reading.spans):
        return _unclear(pipeline, alone)
    if describes_by_pronoun(sentence) and not (alone.is_complete and alone.tried and alone.tried.call.covered):
        return _unclear(pipeline, alone)
    if _is_comment(alone):
        return doubted(pipeline, alone, Doubt("follow_up", sentence.text, {"bias": 1.0, "remark": 2.0}))
    turn = last_turn(earlier)
    if _is_new_request(alone, last):
        # "Screenshot it" is whole as it is, and yet the pronoun may give it one more argument.
        others = _without_pronoun(pipeline, sentence, turn, decide_alone) if alone.decision.leans_on_history else ()
        return _unclear(pipeline, alone) if any(one.decision.best != alone.decision.best for one in others) else alone
    is_one_tool = all(call.tool == last.tool for call in turn)
    differing = {
        name for call in turn for name in call.values | last.values if call.values.get(name) != last.values.get(name)
    }
    last = _named_again(alone, earlier) or last
    edit = _changed(pipeline, alone, last, earlier) if is_one_tool else None
    if edit and differing and not (edit.tried and differing <= edit.tried.call.values.keys()):
        edit = None  # after several calls, it has to replace all in which they differ
    if edit and edit.is_local and marks_of(sentence):
        return _leaning(edit)
    readings = list(_without_pronoun(pipeline, sentence, turn, decide_alone))
    if len({canonical([found.decision.best]) for found in readings}) > 1:
        return _unclear(pipeline, alone)
    if certain := next((found for found in readings if found.is_complete and stands_alone(found)), None):
        return _leaning(certain)
    return _going_on(pipeline, alone, edit, last) if edit else _by_itself(pipeline, alone)


def _without_pronoun(
    pipeline: Pipeline, sentence: Sentence, turn: Sequence[PastCall], decide_alone: Decide
) -> Iterator[Outcome]:
    """The plausible calls that a request makes once its pronoun is written out."""
    for text, thing in written_out(sentence, turn):
        found = decide_alone(text)
        if not (found.tried and found.decision.certainty > PLAUSIBLE and is_taken(thing, found.tried.call)):
            continue
        call, before = found.tried.call, thing.call
        is_same = call.view.entry is before.entry and found.tried.values == before.values
        is_owner = any(word.classes >= {"pronoun", "possessive"} for word in sentence.words)
        if not _asks_for(call, thing, strictly=is_same or is_owner) or (is_owner and _owns_its_like(call, thing)):
            continue
        is_renamed = not thing.values.keys() <= call.values.keys()
        found = doubted(pipeline, found, Doubt("follow_up", text, {"bias": 1.0, "pronoun": 1.0 + is_renamed}))
        yield _completed(pipeline, found, before) or found


def _asks_for(call: Draft, thing: Thing, *, strictly: bool) -> bool:
    """Whether the user's own words ask for the tool, as those of "love this page" do not.

    Strictly, the tool knows them all: "its comments", but not "its id" or "is it a good one", which are in the result.
    """
    view = call.view
    rest = [at for at, word in enumerate(view.words) if at not in call.covered and word.start not in thing.place]
    if not strictly:
        return any(says_what_to_do(view, at) for at in rest)
    rest = [at for at in rest if "asking" not in view.words[at].classes]
    return all(view.roles[at] != "unknown" for at in rest) and any(
        says_what_to_do(view, at) and view.words[at].key not in view.profile.labels for at in rest
    )


def _owns_its_like(call: Draft, thing: Thing) -> bool:
    """In "the size of its folder", the noun says what kind of value the tool takes, and so means another one."""
    view = call.view
    noun = next((word.key for word in view.words if word.start > thing.place.stop), None)
    spans = (span for span in call.reading.spans if view.words[span.start].start in thing.place)
    return noun not in view.profile.name and any(noun in span.target.use.before for span in spans)


def _describes_a_result(view: View, span: Span) -> bool:
    """Whether a text value is no more than words such as "whatever comes back", "the top result" or "that error"."""
    first, last = view.words[span.start], view.words[span.stop - 1]
    if span.slot.type not in TEXTS or first.quoted or "dictated" in span.clues or not is_as_typed(span):
        return False
    if not span.target.is_prose and any(points(view.sentence, at) for at in range(span.start, span.stop)):
        return True
    lead = first.classes | view.words[max(span.start - 1, 0)].classes & {"article"}
    return last.kind is Kind.WORD and bool(lead & _OPENS_DESCRIPTION and last.classes & _ENDS_DESCRIPTION)


def _is_comment(alone: Outcome) -> bool:
    """After a result, "so many files" has a tool's words, but no value, no question, and no opening of a request."""
    if not (alone.tried and alone.is_complete) or alone.tried.call.covered or alone.tried.call.has_precedent:
        return False
    return not opens_as_request(alone.tried.call.view)


def _is_new_request(alone: Outcome, last: PastCall) -> bool:
    """It is certain without the history, or it names its tool and lacks nothing, however doubtful it is."""
    if alone.tried is None:
        return alone.is_local
    call, view, classes = alone.tried.call, alone.tried.call.view, alone.request.sentence.classes
    if not LEANING.isdisjoint(classes):
        return False
    if call.missing:  # "the first lines of a file" means another file, about which to ask
        slots = [view.entry.slots[name] for name in call.missing]
        lacks_thing = any("path" in slot.roles or slot.words[-1:] == ["id"] for slot in slots)
        return lacks_thing and alone.is_local and "one" in classes and not marks_of(view.sentence)
    if not alone.decision.leans_on_history and view.has_verb and view.has_noun:
        return alone.is_complete or not marks_of(alone.request.sentence)
    if not (alone.is_complete and stands_alone(alone)) or _drops_pronoun(alone):
        return False
    # After "close repair 4", the words "and repair 9" do not ask to show it.
    names_its_tool = view.has_verb and not view.profile.nouns.isdisjoint(view.sentence.keys)
    return names_its_tool or view.entry is last.entry or not alone.decision.leans_on_history


def _may_lose_a_thing(alone: Outcome, last: PastCall) -> bool:
    """Its call takes "the red one" for a number, or "and the time?" for the time here and not in the last place."""
    if not (alone.tried and alone.is_complete):
        return False
    call, view = alone.tried.call, alone.tried.call.view
    if not call.covered and "resuming" in view.words[0].classes:
        slots = [last.entry.slots[name] for name in last.values if name in last.entry.slots]
        had_place = any(slot.type is Type.ZONE or "place" in slot.roles for slot in slots)
        return had_place and any(slot.type is Type.ZONE for slot in view.entry.slots.values())
    return any(
        at > 1 and "article" in view.words[at - 2].classes and view.roles[at - 1] != "own" and is_one(view, at)
        for at in call.covered
    )


def _drops_pronoun(alone: Outcome) -> bool:
    """Whether the call leaves out the object of "undo that" or "email it to Ines", and no example does so."""
    if alone.tried is None or not alone.decision.leans_on_history or alone.tried.call.has_precedent:
        return False
    call, sentence = alone.tried.call, alone.request.sentence
    # After a value, the pronoun may stand for that: "order 5 is done, close it".
    first_value = min(call.covered, default=len(sentence.words))
    objects = [at + 1 for at in sentence.heads if at + 1 < first_value]
    usual = call.view.usage.wording if call.reading.spans or call.view.has_noun else ()
    return any(points(sentence, at) and sentence.words[at].key not in usual for at in objects)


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
    is_whole = not _drops_pronoun(alone) if alone.is_complete else not _is_marked(alone)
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
