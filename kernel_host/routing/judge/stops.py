"""The stops: each rules a local call out, whatever the other evidence. docs/routing.md has a line for each."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import Enum

from kernel_host.routing.decision import Cause
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import NOT


class Stop(Enum):
    # Meaning that no call can carry.
    NEGATION = Cause.NEGATION, "“{word}” negates something, which a local call cannot honour."
    CONDITION = Cause.CONDITION, "“{word}” sets a condition, which a local call cannot check."
    ABOUT_TOOL = Cause.ABOUT_TOOL, "“{word}” asks about a tool, not for a call."
    JUDGEMENT = Cause.JUDGEMENT, "“{word}” asks for judgement, which takes a chat model."
    # No call can be made of the words.
    TOO_LONG = Cause.NO_PRECEDENT, "The request is too long for a local call."
    TWO_READINGS = Cause.AMBIGUOUS, "“{word}” has no single reading as a value for {tool}."
    OTHER_LANGUAGE = Cause.AMBIGUOUS, "“{word}” may follow the rules of another language than the router's."
    NESTED = Cause.NO_PRECEDENT, "{tool} takes a nested object, which only typed JSON can fill locally."
    SCHEMA = Cause.SCHEMA, "The schema of {tool} rejects the call: {word}."
    UNCLEAR_SERVER = Cause.SEVERAL, "It is not clear whether the request is for {word} alone; start it with the server."
    UNCLEAR_REFERENCE = Cause.EARLIER_TURN, "It is not clear what in the earlier turns the request refers to."
    # An example or a lesson says so of this very wording.
    COMPOSED = Cause.NO_PRECEDENT, "For this wording, {tool} took a value that the chat model composed."
    REJECTED = Cause.COUNTEREXAMPLE, "“{word}” is known not to be a request for {tool}."


@dataclass(frozen=True, slots=True)
class Stopped:
    stop: Stop
    word: str = ""


def stop_phrases(sentence: Sentence, values: Container[int]) -> Iterator[tuple[str, str]]:
    """Each phrase of the wording that no call can carry, after the name of its stop."""
    for at, word in enumerate(sentence.words):
        if word.key == NOT and at not in values:
            later = (
                one for one in range(at + 1, len(sentence.words)) if one in values or not sentence.words[one].is_glue
            )
            negated = next(later, None)
            what = "" if negated is None else " _" if negated in values else f" {sentence.words[negated].lower}"
            yield "negation", word.lower + what
    for found in sentence.language.stops.finditer(sentence.skeleton(values)):
        yield str(found.lastgroup), found[0]
