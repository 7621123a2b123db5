"""Read the reply to a question: a value, a correction, "never mind", or something else altogether."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kernel_host.routing.catalogue.alignment import flattened
from kernel_host.routing.catalogue.entry import Entry
from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.catalogue.usage import UNSEEN, outline
from kernel_host.routing.decision import Action, Call, Decision
from kernel_host.routing.dialogue.edits import edited
from kernel_host.routing.dialogue.small_talk import plain
from kernel_host.routing.dialogue.wording import Decide, listed_classes, stands_alone
from kernel_host.routing.judge.attempt import attempt
from kernel_host.routing.parse.sentence import Mood, Sentence
from kernel_host.routing.parse.words import NOT, Kind, Word
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.surroundings import cue_at
from kernel_host.routing.read.view import Context, View

_INTERJECTING = frozenset({"polite", "negator", "correction"})
_DESCRIBING = frozenset({"article", "vague", "asking", "filler", "negator"})
_LEADS_TO_TALK = frozenset({"me", "asking", "vague"})
_DEICTIC = frozenset({"me", "you", "pronoun", "backward"})
"""Words with which people speak of the conversation itself."""


def answered(pipeline: Pipeline, asked: Decision, text: str, decide_alone: Decide) -> Outcome | None:
    """None means that the text is no answer."""
    tool, alone = str(asked.tool), decide_alone(text)
    entry, sentence = pipeline.entry_of(tool), alone.request.sentence
    slot = entry.slots.get(asked.missing[0]) if asked.missing and not asked.choices else None
    takes_yes = slot is not None and slot.type is Type.BOOLEAN and len(sentence.words) == 1
    if not takes_yes and sentence.language.patterns["drop"].fullmatch(plain(sentence.text)):
        return Outcome(Decision(Action.REPLY, "The question is dropped.", reply="All right."), alone.request)
    if asked.choices:
        return _chosen_twin(pipeline, asked, text, alone)
    is_ruled_out = alone.decision.stop == "too_long" or (not takes_yes and _hesitates(sentence))
    values = flattened(asked.arguments, entry.slots)
    corrects = _corrects(sentence.words, values)
    if slot is None or is_ruled_out or (_is_other_request(alone, tool, entry) and not corrects):
        return None
    is_text = slot.type is Type.PHRASE or entry.usage.slots.get(slot.name, UNSEEN).is_prose(slot)
    if is_text and corrects:  # "sorry, ticket 9" is no text for the comment
        found = edited(pipeline, alone, tool, Context(values))
        return found if found.is_local and found.tried and slot.name not in found.tried.values else None
    verbatim = is_text and not _frames_text(sentence.words, slot)
    tried = attempt(View(entry, alone.request, Context(values, slot.name, verbatim)))
    if not tried.call.reading.spans or (_is_talk(sentence, slot) if verbatim else _is_remark(tried.call, is_text)):
        return None
    base = replace(alone.decision, filled_from=asked.filled_from)
    outcome = Outcome(pipeline.judge(base, tried, tried.doubts, [tool]), alone.request, tried, tried.doubts)
    outcome.decision.exact = asked.exact
    return outcome if outcome.is_local else None


def _hesitates(sentence: Sentence) -> bool:
    """It starts as "let me check" or "never mind, …" does."""
    patterns, first = sentence.language.patterns, sentence.words[0]
    drops = patterns["drop"].fullmatch(plain(sentence.text.partition(",")[0])) and "correction" not in first.classes
    return not first.quoted and bool(drops or patterns["hesitation"].match(plain(sentence.text)))


def _is_other_request(alone: Outcome, tool: str, entry: Entry) -> bool:
    """It is a request in its own right, or calls this one off, as "don't send it" does."""
    first, *rest = alone.request.sentence.words
    if not rest:
        return False
    calls_off = "negator" in first.classes and rest[0].key.lstrip(NOT) in entry.profile.verbs | entry.profile.name
    return calls_off or (stands_alone(alone) and (alone.decision.tool != tool or alone.is_complete))


def _frames_text(words: list[Word], slot: Slot) -> bool:
    """Whether the reply has words around the text: `use "wip"`, "the message is wip"."""
    if len(words) > 1 and any(word.quoted for word in words) and all(word.quoted or word.classes for word in words):
        return True
    named = [word for word in words[:3] if "article" not in word.classes]
    return words[0].kind is Kind.MARK or (len(named) > 1 and named[0].key in slot.labels and "link" in named[1].classes)


def _is_talk(sentence: Sentence, slot: Slot) -> bool:
    """Whether a reply speaks about the text that was asked for, or about the conversation, and is not that text.

    Any words could be a text, so it takes little: the user can put a text in quotes.
    """
    words = sentence.words
    if words[0].quoted:
        return False
    classes = [listed_classes(word, sentence.language) for word in words]
    is_order_to_show = "asking" in classes[0] and any(word.is_glue for word in words[1:2])
    is_plain_no = words[0].key == NOT and "'" not in words[0].lower and all(word.key != "," for word in words[1:2])
    if sentence.mood is Mood.QUESTION or is_order_to_show or (classes[0] & _INTERJECTING and not is_plain_no):
        return True
    is_described = any(
        word.key.lstrip(NOT) in slot.labels and classes[at] & _DESCRIBING for at, word in enumerate(words[1:])
    )
    has_content = any(word.kind is not Kind.WORD or word.classes <= {"place", "action"} for word in words)
    return (
        is_described
        or not has_content
        or any(one & _DEICTIC and not one >= {"pronoun", "possessive"} for one in classes)
    )


def _is_remark(call: Draft, is_text: bool) -> bool:
    """Any remark has an ordinary word. That is a value only if the rest of the reply leads up to it: "make it blue"."""
    view, span = call.view, call.reading.spans[0]
    word, use = view.words[span.start], span.target.use
    if is_text:
        return span.start == 0 and len(view.words) > 1 and not word.quoted  # the frame would be part of the text
    if word.kind is not Kind.WORD or span.items[0][2] is not None or word.value or "seen_value" in span.clues:
        return False
    rest = [at for at in range(len(view.words)) if at not in call.covered]
    if not word.classes.isdisjoint(_DEICTIC | {"yes"}) or (rest and view.sentence.mood is Mood.QUESTION):
        return True
    has_cue = "seen_before" in span.clues or "label_before" in span.clues
    before, cue = [at for at in rest if at < span.start], view.words[cue_at(view.sentence, span.start)]
    is_unlike = use.stated and Kind.WORD not in use.kinds
    if before and not has_cue and (is_unlike or word.classes - {"place"} or cue.classes & _LEADS_TO_TALK):
        return True
    return any(
        (view.roles[at] == "unknown" and "light" not in view.words[at].classes)
        or (at > span.start and view.words[at].classes & (_DEICTIC | {"preposition"}))
        for at in rest
    )


def _corrects(words: list[Word], values: Mapping[str, Any]) -> bool:
    """It starts as a correction does, or ends in another code like one that the call has."""
    is_set_off = any(word.key == "," or "correction" in word.classes for word in words[1:2])
    is_like_value = words[-1].kind is Kind.CODE and outline(words[-1].text) in map(outline, map(str, values.values()))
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
