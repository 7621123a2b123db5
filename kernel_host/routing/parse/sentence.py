"""A text as a whole: its words, its clauses, its mood, and the form in which the encoder sees it."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from kernel_host.routing.language import Language
from kernel_host.routing.parse.words import GLUE, UNTYPED, Kind, Word

_PADDING = frozenset({"polite", "article"})
_SILENT_MARKS = frozenset(",.?!:-¿¡")
_SKIPPED = frozenset({"polite", "mark"})
_SKIPPED_AT_START = _SKIPPED | {"resuming", "correction"}
_LEAD_IN = frozenset({"polite", "resuming", "onward", "sequence"})
_SHORT_FORM = 4
_ENDS_CLAUSE = frozenset(",.;!?")


class Mood(StrEnum):
    ORDER = "order"
    QUESTION = "question"
    STATEMENT = "statement"


_MOODS = tuple(Mood)
"""In a text of several clauses, the first of these that any has."""


@dataclass(slots=True)
class Sentence:
    text: str
    words: list[Word]
    language: Language
    masks: list[str] = field(init=False)
    """What the encoder sees for each word: a typed value's kind, and nothing for padding.

    Its time grows with each word, and requests that differ only in values and padding share one vector.
    """
    masked: str = field(init=False)
    clauses: list[list[int]] = field(init=False)
    """The places of each clause's words, without politeness."""
    heads: list[int] = field(init=False)
    """Where each clause has its first word, after any "could you please"."""
    mood: Mood = field(init=False)
    classes: set[str] = field(init=False)
    keys: set[str] = field(init=False)
    """Both of all its words."""

    def __post_init__(self) -> None:
        self.heads, self.clauses, self.classes, self.keys, self.masks = [], [], set(), set(), []
        english = self.language.english
        for word in self.words:
            word.is_glue = not GLUE.isdisjoint(word.classes)
            self.classes |= word.classes
            self.keys.add(word.key)
            is_padding = word.is_glue and (word.key in _SILENT_MARKS or not _PADDING.isdisjoint(word.classes))
            said = word.kind if word.kind not in UNTYPED else word.lower if word.is_glue else english(word.lower)
            self.masks.append("" if is_padding else said)
        moods = [self._read_clause(clause) for clause in _clauses(self.words)]
        self.mood = next((mood for mood in _MOODS if mood in moods), Mood.ORDER)
        is_asked_for = any(head != clause[0] for head, clause in zip(self.heads, self.clauses, strict=True))
        if self.text.rstrip().endswith("?") and not (is_asked_for or (len(moods) > 1 and Mood.ORDER in moods)):
            self.mood = Mood.QUESTION
        if not any(self.masks):
            self.masks = [word.lower for word in self.words]
        self.masked = " ".join(filter(None, self.masks))

    @property
    def opening(self) -> Word:
        """Its first word after any "and now please"."""
        return next(
            (word for word in self.words if _LEAD_IN.isdisjoint(word.classes) and word.key != ","), self.words[0]
        )

    def orders_at(self, at: int) -> bool:
        """Whether a clause opens there with a verb that the language lists."""
        return at in self.heads and self.words[at].lower in self.language.verbs

    def _read_clause(self, clause: list[int]) -> Mood | None:
        """Note the clause's head. The mood is None for a fragment such as "open tickets for Sam"."""
        patterns, words = self.language.patterns, self.words
        line = " ".join([_sketch(words[at]) for at in clause])
        asked = patterns["order"].match(line)
        skipped = asked[0].count(" ") + 1 if asked and line[asked.end() : asked.end() + 1] == " " else 0
        self.heads.append(clause[skipped])
        head = words[clause[skipped]]
        self.classes |= {"past"} if patterns["past"].match(line) else set()
        self.clauses.append(clause)
        if skipped:
            return Mood.ORDER
        if patterns["question"].search(line):
            return Mood.QUESTION
        stated = patterns["statement"].search(line)
        is_verb = "asking" in head.classes or head.lower in self.language.verbs
        if stated and (not is_verb or stated[0] == head.lower):  # "many" asks, but not in "so many files"
            return Mood.STATEMENT
        verb = words[clause[-1]] if self.language.particles else head  # "das Licht ausschalten"
        return Mood.ORDER if head.lower in self.language.verbs or verb.lower in self.language.verbs else None

    @property
    def verbatim(self) -> list[str]:
        return [word.text.lower() if word.kind in UNTYPED else word.kind for word in self.words]

    def skeleton(self, values: Container[int]) -> str:
        """The words in lower case, with `_` for those at these places, and without politeness."""
        words = enumerate(self.words)
        return " ".join(["_" if at in values else word.lower for at, word in words if "polite" not in word.classes])


def _clauses(words: Sequence[Word]) -> list[list[int]]:
    """The places of each clause's words, without politeness. What follows a colon is dictated, and so is left out."""
    clauses: list[list[int]] = [[]]
    for at, word in enumerate(words):
        if word.key == ":" and clauses[-1]:
            break
        if (word.key in _ENDS_CLAUSE and not _abbreviates(words, at)) or "sequence" in word.classes:
            clauses.append([])
        elif word.classes.isdisjoint(_SKIPPED if clauses[-1] else _SKIPPED_AT_START):
            clauses[-1].append(at)
    return [clause for clause in clauses if clause]


def _abbreviates(words: Sequence[Word], at: int) -> bool:
    """As the dot of "Art. 41" and "no. 7b" does."""
    is_inside = words[at].key == "." and 0 < at < len(words) - 1
    return is_inside and len(words[at - 1].text) <= _SHORT_FORM and words[at + 1].text[:1].isdigit()


def _sketch(word: Word) -> str:
    is_name = word.kind is Kind.NAME or (word.kind is Kind.WORD and word.text[0].isupper() and not word.classes)
    return "N" if is_name else word.lower if word.kind in UNTYPED else "_"
