"""Read the reply to a question: a value, a correction, "never mind", or something else altogether."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from kernel_host.routing.catalogue.alignment import flattened
from kernel_host.routing.catalogue.entry import Entry
from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.catalogue.usage import UNSEEN, outline
from kernel_host.routing.decision import Action, Call, Decision
from kernel_host.routing.dialogue.edits import edited
from kernel_host.routing.dialogue.follow_ups import stands_alone
from kernel_host.routing.dialogue.small_talk import plain
from kernel_host.routing.judge.attempt import attempt
from kernel_host.routing.limits import MAX_LOCAL_CHARS
from kernel_host.routing.parse.sentence import Mood, Sentence
from kernel_host.routing.parse.words import NOT, Kind, Word
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.view import Context, View


def answered(pipeline: Pipeline, asked: Decision, text: str, decide_alone: Callable[[str], Outcome]) -> Outcome | None:
    """None means that the text is no answer."""
    tool, patterns = str(asked.tool), pipeline.catalogue.setup.language.patterns
    entry, said = pipeline.entry_of(tool), plain(text[:MAX_LOCAL_CHARS])
    slot = entry.slots.get(asked.missing[0]) if asked.missing and not asked.choices else None
    alone = decide_alone(text)
    request, words = alone.request, alone.request.sentence.words
    takes_yes = slot is not None and slot.type is Type.BOOLEAN and len(words) == 1
    if patterns["drop"].fullmatch(said) and not takes_yes:
        return Outcome(Decision(Action.REPLY, "The question is dropped.", reply="All right."), request)
    if asked.choices:
        return _chosen_twin(pipeline, asked, text, alone)
    drops_first = (
        patterns["drop"].fullmatch(plain(text[:MAX_LOCAL_CHARS].partition(",")[0]))
        and "correction" not in words[0].classes
    )
    is_talk = (patterns["hesitation"].match(said) or drops_first) and not takes_yes and not words[0].quoted
    if slot is None or is_talk or _is_other_request(alone, tool, entry):
        return None
    values, base = flattened(asked.arguments, entry.slots), replace(alone.decision, filled_from=asked.filled_from)
    is_text = slot.type is Type.PHRASE or entry.usage.slots.get(slot.name, UNSEEN).is_prose(slot)
    if _is_remark(request.sentence, is_text):
        return None
    if is_text and _corrects(words, values):  # "sorry, ticket 9" is no text for the comment
        found = edited(pipeline, replace(alone, decision=base), tool, Context(values))
        return found if found.is_local and found.tried and slot.name not in found.tried.values else None
    context = Context(values, slot.name, verbatim=is_text and words[0].kind is not Kind.MARK)
    tried = attempt(View(entry, request, context))
    if not tried.call.reading.spans:
        return None
    outcome = Outcome(pipeline.judge(base, tried, tried.doubts, [tool]), request, tried, tried.doubts)
    outcome.decision.exact = asked.exact
    return outcome if outcome.is_local else None


def _is_other_request(alone: Outcome, tool: str, entry: Entry) -> bool:
    """It is a request in its own right, or calls this one off, as "don't send it" does."""
    first, *rest = alone.request.sentence.words
    if not rest or alone.decision.stop == "too_long":
        return alone.decision.stop == "too_long"
    calls_off = "negator" in first.classes and rest[0].key.lstrip(NOT) in entry.profile.verbs | entry.profile.name
    return calls_off or (stands_alone(alone) and (alone.decision.tool != tool or alone.is_complete))


def _is_remark(sentence: Sentence, is_text: bool) -> bool:
    """A question back is no answer, unless it offers a value: "is it 12345?". Nor is "haven't got one" a text."""
    first, *rest = sentence.words
    if first.quoted or not rest:
        return False
    if not is_text:
        return sentence.mood is Mood.QUESTION and all(word.kind in (Kind.WORD, Kind.MARK) for word in sentence.words)
    is_order_to_show = "asking" in first.classes and rest[0].is_glue
    is_denial = any(word.key == NOT and "'" in word.lower for word in sentence.words[: 1 + ("me" in first.classes)])
    return sentence.mood is Mood.QUESTION or is_order_to_show or is_denial


def _corrects(words: list[Word], values: Mapping[str, Any]) -> bool:
    """It starts as a correction does, or ends in another code like one that the call has."""
    is_set_off = any(word.key == "," or "correction" in word.classes for word in words[1:2])
    is_like_value = words[-1].kind is Kind.CODE and outline(words[-1].text) in {
        outline(str(one)) for one in values.values()
    }
    return is_like_value or (is_set_off and not words[0].classes.isdisjoint(("correction", "polite", "me")))


def _chosen_twin(pipeline: Pipeline, asked: Decision, text: str, alone: Outcome) -> Outcome | None:
    catalogue = pipeline.catalogue
    mentions = catalogue.mentions_of(catalogue.position[str(asked.tool)])
    group = mentions and mentions.answer(text)
    names = [
        name
        for name in asked.choices
        if name in catalogue.tools and (text.strip() == name or catalogue.tools[name].group == group)
    ]
    if not names:
        return None
    decision = replace(asked, certainty=min(asked.certainty * len(asked.choices), 1.0))
    return Outcome(pipeline.called(decision, Call(names[0], asked.arguments, asked.missing), names), alone.request)
