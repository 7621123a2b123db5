"""What a request means after some calls. A complete new request inherits nothing.

Any other is tried as a sum on the last result, with its pronoun written out, as an edit of the last call, and as a
call to another tool that takes over the last call's values. The first of these that has an opinion decides.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.catalogue.usage import as_json
from kernel_host.routing.dialogue.edits import edited
from kernel_host.routing.dialogue.history import Earlier
from kernel_host.routing.dialogue.pronouns import points, written_out
from kernel_host.routing.dialogue.results import sums, with_result
from kernel_host.routing.dialogue.twin_names import named_servers
from kernel_host.routing.judge.stops import Stop, Stopped
from kernel_host.routing.parse.words import NOT, SQL, Word
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.view import Context, View

Decide = Callable[[str], Outcome]
_LEANING = frozenset({"backward", "again"})
_PLAUSIBLE = 0.5


def leans_on_history(outcome: Outcome) -> bool:
    """Whether the text may mean something else in another conversation."""
    sentence = outcome.request.sentence
    if not sentence.words[0].classes.isdisjoint(("resuming", "operator")):
        return True
    if _LEANING.isdisjoint(sentence.classes) and "pronoun" not in sentence.classes:
        return False
    values = outcome.tried.call.covered if outcome.tried and outcome.is_local else ()
    return any(
        at not in values and (word.classes & _LEANING or points(sentence, at)) for at, word in enumerate(sentence.words)
    )


def stands_alone(outcome: Outcome) -> bool:
    """Whether a request is certain, and says in its own words what to do. A statement in SQL or a sum does."""
    if not outcome.is_local or outcome.tried is None:
        return outcome.is_local
    call, view = outcome.tried.call, outcome.tried.call.view
    if _is_sum(outcome) or any(view.words[span.start].kind in SQL for span in call.reading.spans):
        return True
    return any(at not in call.covered and _says_what_to_do(view, at) for at in range(len(view.words)))


def followed(pipeline: Pipeline, alone: Outcome, earlier: Sequence[Earlier], decide_alone: Decide) -> Outcome:
    sentence, last = alone.request.sentence, earlier[-1]
    if alone.decision.stop == "too_long":
        return alone
    if (text := with_result(sentence, last)) and (found := decide_alone(text)).is_complete and _is_sum(found):
        return _leaning(found)
    if sentence.opening.is_operator and (text or sums(last)):
        return _unclear(pipeline, alone)
    if _is_new_request(alone):
        return alone
    turn = [call for call in earlier if call.text == last.text] if last.text else [last]
    readings = [found for text, value in written_out(sentence, turn) if _takes(found := decide_alone(text), value)]
    if len({as_json([found.decision.best]) for found in readings}) > 1:
        return _unclear(pipeline, alone)
    if certain := next((found for found in readings if found.is_complete and stands_alone(found)), None):
        return _leaning(certain)
    if len({as_json([call.tool, call.values]) for call in turn}) > 1:
        return alone if stands_alone(alone) else _unclear(pipeline, alone)
    return _going_on(pipeline, alone, last)


def _going_on(pipeline: Pipeline, alone: Outcome, last: Earlier) -> Outcome:
    found, is_marked = _changed(pipeline, alone, last), _is_marked(alone)
    if found.is_local:
        return _leaning(found)
    lacking = alone.tried.call.missing if alone.tried else []
    carried = {name: value for name, value in last.values.items() if name in lacking}
    if carried and alone.tried and "one" not in alone.request.sentence.classes:  # "with sizes", "any comments on it?"
        tool = alone.decision.tool
        if (
            tool
            and tool != last.tool
            and stands_alone(alone)
            and len(carried) == len(lacking)
            and not alone.decision.choices
        ):
            found = edited(pipeline, alone, tool, Context(carried), moved=True)
        if found.is_local or is_marked or (alone.is_local and alone.tried.call.reading.spans):
            return _leaning(found)
    if not alone.is_local:
        is_likelier = found.decision.certainty > max(alone.decision.certainty, _PLAUSIBLE)
        return _leaning(found) if is_marked or is_likelier else alone
    if is_marked and not alone.is_complete:
        return _unclear(pipeline, alone)
    return alone if stands_alone(alone) else _leaning(found)


def _changed(pipeline: Pipeline, alone: Outcome, last: Earlier) -> Outcome:
    """The last call with the request's values, or on the server that it names."""
    sentence, catalogue = alone.request.sentence, pipeline.catalogue
    servers, rest = named_servers(pipeline, alone.text)
    named = [name for name in catalogue.names[catalogue.position[last.tool]] if catalogue.tools[name].group in servers]
    if len(named) == 1:
        alone = replace(alone, request=pipeline.parse(rest or "?"))
        return edited(pipeline, alone, named[0], Context(last.values), moved=named[0] != last.tool)
    for word, following in pairwise(() if named else sentence.words):  # "not Toronto, Vancouver"
        if word.key == NOT and (name := _name_of(following, last)):
            rest = f"{sentence.text[: word.start]} {sentence.text[following.end :].lstrip(', ')}".strip()
            return edited(
                pipeline, replace(alone, request=pipeline.parse(rest or "?")), last.tool, Context(last.values, name)
            )
    return edited(pipeline, alone, last.tool, Context(last.values))


def _is_new_request(alone: Outcome) -> bool:
    """It is certain without the history, or it names its tool and lacks nothing, however doubtful it is."""
    classes = alone.request.sentence.classes
    if alone.is_complete and stands_alone(alone) and _LEANING.isdisjoint(classes):
        return True
    if alone.tried is None or alone.tried.call.missing or _is_marked(alone):
        return False
    return (
        alone.tried.call.view.has_verb
        and alone.tried.call.view.has_noun
        and classes.isdisjoint(("onward", "correction"))
    )


def _is_marked(alone: Outcome) -> bool:
    return alone.decision.leans_on_history or not _LEANING.isdisjoint(alone.request.sentence.classes)


def _says_what_to_do(view: View, at: int) -> bool:
    """A label, or a word such as "to", only says which value follows."""
    word, role = view.words[at], view.roles[at]
    is_cue = word.lower in view.language.relations or word.key in view.profile.labels
    return role == "own" or (
        role == "known" and not is_cue and word.classes.isdisjoint(("onward", "pronoun", "backward"))
    )


def _is_sum(outcome: Outcome) -> bool:
    return bool(outcome.tried and any(span.slot.type is Type.EXPRESSION for span in outcome.tried.call.reading.spans))


def _name_of(word: Word, call: Earlier) -> str | None:
    """The argument whose value a word spells."""
    meaning = getattr(word.value, "zone", word.value)
    return next(
        (name for name, value in call.values.items() if word.text.lower() == str(value).lower() or meaning == value),
        None,
    )


def _takes(found: Outcome, value: Any) -> bool:
    """Whether a rewritten request is a plausible call with the value that was put in."""
    values = found.tried.values.values() if found.tried else ()
    is_taken = any(str(one) == str(value) or (isinstance(one, list) and value in one) for one in values)
    return is_taken and found.decision.certainty > _PLAUSIBLE


def _leaning(outcome: Outcome) -> Outcome:
    outcome.decision.leans_on_history, outcome.decision.exact = True, False
    return outcome


def _unclear(pipeline: Pipeline, alone: Outcome) -> Outcome:
    return _leaning(Outcome(pipeline.stopped(alone.decision, Stopped(Stop.UNCLEAR_REFERENCE)), alone.request))
