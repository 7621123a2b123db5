"""A list within a request stands for one call for each item: "delete 5 and 6 from A", "size and age of B"."""

from collections.abc import Iterator
from itertools import takewhile

from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.dialogue.new_values import is_as_typed
from kernel_host.routing.dialogue.pieces import listed
from kernel_host.routing.dialogue.wording import Decide, says_what_to_do
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import Kind, Word
from kernel_host.routing.pipeline import Outcome, Pipeline
from kernel_host.routing.read.draft import Draft
from kernel_host.routing.read.span import Span
from kernel_host.schema import canonical

_ANY_TEXT = frozenset({"prose", "phrase", "reading"})
"""The roles that do not say what sort of thing a value is."""


def each_item(pipeline: Pipeline, sentence: Sentence, decide: Decide) -> tuple[list[Word], list[Outcome]]:
    """The items, and the call that each makes with all that stands around the list. Nothing, unless all are certain."""
    places = listed(sentence.words)
    items = [sentence.words[at] for at in places]
    if any(
        "introducer" in word.classes and word.kind is Kind.WORD
        for word in sentence.words[: min(places, default=0)][-1:]
    ):
        return [], []  # what follows "called" may be one name
    for before, after in _frames(pipeline, sentence, places[0], places[-1]) if places else ():
        texts = (f"{before}{sentence.text[word.start : word.end]}{after}" for word in items)
        parts = list(takewhile(lambda part: part.is_complete, map(decide, texts)))
        if len(parts) == len(items):
            return items, parts
    return [], []


def are_values(parts: list[Outcome], items: list[Word]) -> bool:
    """Whether the calls are alike but for one value, which is each one's item."""
    shapes = {(part.decision.tool, frozenset(part.decision.arguments)) for part in parts}
    differ = len({canonical(part.decision.arguments) for part in parts}) == len(parts)
    return len(shapes) == 1 and differ and all(map(_takes_as_one_value, parts, items))


def may_be_one_name(sentence: Sentence, parts: list[Outcome], items: list[Word]) -> bool:
    """Two words may be one firm, title or phrase, unless the argument is for a person, a place or the like."""
    span = _span_of(parts[0].tried.call, items[0]) if len(items) == 2 and parts[0].tried else None
    if span is None or span.slot.roles - _ANY_TEXT or span.slot.type not in TEXTS or any(word.quoted for word in items):
        return False
    kinds, between = {word.kind for word in items}, sentence.text[items[0].end : items[1].start].split()
    return len(between) == 1 and (kinds == {Kind.NAME} or (kinds == {Kind.WORD} and span.target.use.longest > 1))


def may_end_in_talk(parts: list[Outcome], items: list[Word]) -> bool:
    """The second of two items of a write may be a further order or a remark: "check out main and relax"."""
    call = parts[-1].tried.call if len(items) == 2 and parts[-1].tried else None
    span = call and _span_of(call, items[-1])
    if not (call and span) or call.view.profile.reads:
        return False
    return is_as_typed(span) and items[-1].kind is Kind.WORD and "seen_value" not in span.clues


def are_tools(parts: list[Outcome], items: list[Word]) -> bool:
    """Whether each item names another tool, and all take the same values."""
    values = {frozenset(part.decision.filled_from.values()) for part in parts}
    differ = len({part.decision.tool for part in parts}) == len(parts)
    return len(values) == 1 and differ and all(map(_is_named_by, parts, items))


def _frames(pipeline: Pipeline, sentence: Sentence, first: int, last: int) -> Iterator[tuple[str, str]]:
    """The text before and after a list without any "both"; and then with a noun beside it in the singular."""
    text, words = sentence.text, sentence.words
    both = next((word for word in words[:first] if word.classes & {"plural", "pronoun"} == {"plural"}), None)
    before, after = text[: words[first].start], text[words[last].end :]
    before = before[: both.start] + before[both.end :].lstrip() if both else before
    yield before, after
    if first and (noun := _singular(pipeline, words[first - 1])):
        yield noun.join(before.rsplit(words[first - 1].text, 1)), after
    elif last + 1 < len(words) and (noun := _singular(pipeline, words[last + 1])):
        yield before, after.replace(words[last + 1].text, noun, 1)


def _singular(pipeline: Pipeline, word: Word) -> str | None:
    setup = pipeline.catalogue.setup
    shorter = (word.lower[:-cut] for cut in (1, 2) if word.kind is Kind.WORD and not word.is_glue)
    return next((one for one in shorter if setup.language.key(one) == word.key and setup.encoder.knows(one)), None)


def _takes_as_one_value(part: Outcome, word: Word) -> bool:
    """A list argument would take all the items at once, and "salt and pepper" is one phrase."""
    if part.tried is None:
        return False
    span = _span_of(part.tried.call, word)
    if span is None or span.slot.many or (span.stop - span.start > 1 and span.slot.type is not Type.CHOICE):
        return False
    is_order = word.text in part.tried.call.view.language.verbs or "turning" in word.classes
    if is_order and is_as_typed(span):
        return False  # "create branch x and push"
    return word.quoted or span.slot.type not in (Type.PHRASE, Type.PROSE)


def _span_of(call: Draft, word: Word) -> Span | None:
    return next((span for span in call.reading.spans if call.view.words[span.stop - 1].text == word.text), None)


def _is_named_by(part: Outcome, word: Word) -> bool:
    """Whether the word says which tool is meant."""
    if part.tried is None or not part.tried.call.values or part.tried.call.view.context:
        return False
    call = part.tried.call
    places = (at for at, one in enumerate(call.view.words) if one.text == word.text and at not in call.covered)
    return any(says_what_to_do(call.view, at) for at in places)
