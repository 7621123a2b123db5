"""What a request's own words show: that it leans on an earlier turn, or that it can do without one."""

from collections.abc import Callable

from kernel_host.routing.catalogue.slot import Type
from kernel_host.routing.language import Language
from kernel_host.routing.parse.sentence import Mood, Sentence
from kernel_host.routing.parse.words import SQL, Kind, Word
from kernel_host.routing.pipeline import Outcome
from kernel_host.routing.read.view import View

Decide = Callable[[str], Outcome]
LEANING = frozenset({"backward", "again"})
"""Words such as "instead", which mean nothing without an earlier turn."""
MARKS = LEANING | {"onward", "correction"}
"""With those that may go on from one, such as "only" and "sorry"."""
PLAUSIBLE = 0.5
"""A reading with this certainty is too doubtful to run, but too likely to pass over."""


def leans_on_history(outcome: Outcome) -> bool:
    """Whether the text may mean something else in another conversation."""
    sentence = outcome.request.sentence
    if not sentence.words[0].classes.isdisjoint(("resuming", "operator")):
        return True
    if LEANING.isdisjoint(sentence.classes) and "pronoun" not in sentence.classes:
        return False
    values = outcome.tried.call.covered if outcome.tried and outcome.is_local else ()
    return any(
        at not in values and (word.classes & LEANING or points(sentence, at)) for at, word in enumerate(sentence.words)
    )


def with_mended_opening(sentence: Sentence) -> str | None:
    """The text with a typo put right that hid an idiom at its start, as in "waht about"."""
    first = sentence.words[:2]
    if (said := tuple(word.lower for word in first)) not in sentence.language.idioms:
        return None
    return " ".join(said) + sentence.text[first[-1].end :]


def marks_of(sentence: Sentence) -> set[str]:
    """Which `MARKS` it has. An "and" is one only at the start, and not in "Lima and Oslo"."""
    words = sentence.words
    free = (word for at, word in enumerate(words) if "joiner" not in word.classes or not at or words[at - 1].is_glue)
    return {name for word in free for name in word.classes & MARKS}


def points(sentence: Sentence, at: int) -> bool:
    """Whether a word is a pronoun that stands for something, unlike "it" in "what time is it"."""
    words, classes = sentence.words, sentence.words[at].classes
    if "pronoun" not in classes or ("near" in classes and at + 1 < len(words) and not words[at + 1].is_glue):
        return False
    has_copula = any("copula" in word.classes for word in words[max(at - 1, 0) : at + 2])
    return "pointer" in classes or "plural" in classes or not has_copula


def listed_classes(word: Word, language: Language) -> frozenset[str]:
    """As a dictionary has them. In a request, "one" is a number and "that's" only filler."""
    return language.classes(word.lower) | language.classes(word.text.lower().partition("'")[0])


def is_one(view: View, at: int) -> bool:
    """Whether a number is spelled as the pronoun of "the other one"."""
    return view.words[at].kind is Kind.NUMBER and "picks" in listed_classes(view.words[at], view.language)


def stands_alone(outcome: Outcome) -> bool:
    """Whether a request is certain, and says in its own words what to do. A statement in SQL or a sum does."""
    if not outcome.is_local or outcome.tried is None:
        return outcome.is_local
    call, view = outcome.tried.call, outcome.tried.call.view
    if any(at not in call.covered and says_what_to_do(view, at) for at in range(len(view.words))):
        return True
    opening = view.sentence.opening
    if call.has_precedent and "filler" in opening.classes and call.reading.spans:
        return True  # "go to example.org", as in an example
    return is_sum(outcome) or any(view.words[span.start].kind in SQL for span in call.reading.spans)


def opens_as_request(view: View) -> bool:
    """It is a question, or a clause starts with a verb, with a word of the tool's name, or as an example does."""
    sentence, words = view.sentence, view.words
    firsts = [at for clause in sentence.clauses for at in [one for one in clause if view.roles[one] != "glue"][:1]]
    openings = view.usage.heads.keys() | view.language.verbs
    is_order = any(view.roles[at] == "own" or words[at].lower in openings for at in (*sentence.heads, *firsts))
    return is_order or not firsts or sentence.mood is Mood.QUESTION


def says_what_to_do(view: View, at: int) -> bool:
    """A label, or a word such as "to", only says which value follows."""
    word, role = view.words[at], view.roles[at]
    if role != "known":
        return role == "own"
    is_cue = word.lower in view.language.relations or word.key in view.profile.labels
    return not is_cue and word.classes.isdisjoint(("onward", "pronoun", "backward", "constraint"))


def is_sum(outcome: Outcome) -> bool:
    return bool(outcome.tried and any(span.slot.type is Type.EXPRESSION for span in outcome.tried.call.reading.spans))
