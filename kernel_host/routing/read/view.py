"""A request as one tool sees it: which words the tool knows, and how its examples' words vote on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from kernel_host.routing.catalogue.entry import Entry
from kernel_host.routing.parse.sentence import Mood
from kernel_host.routing.parse.words import PLAIN, UNTYPED, Kind, Word
from kernel_host.routing.request import Request

Role = Literal["own", "known", "glue", "unknown", "name", "value"]
"""`own` words are in the tool's name or first sentence, `known` ones in its examples or its arguments' names."""
_CONVERSATIONAL = frozenset({"onward", "again", "backward", "correction", "resuming", "pronoun"})


@dataclass(frozen=True, slots=True)
class Context:
    """What a reading goes on from: the values so far, and the slot that was asked for, if any."""

    values: Mapping[str, Any] = field(default_factory=dict)
    asked: str | None = None
    verbatim: bool = False
    """The whole text is that slot's value."""


class View:
    def __init__(self, entry: Entry, request: Request, context: Context | None = None) -> None:
        self.entry, self.request, self.context = entry, request, context
        self.sentence, self.words = request.sentence, request.sentence.words
        self.roles = [self._role(word) for word in self.words]
        self.votes: list[list[float]] = []
        """For each word: the vote for wording, then for each of the entry's slots."""
        if entry.slots and entry.usage.examples:
            self.votes = entry.votes.of(request.features).tolist()

    @property
    def names_tool(self) -> bool:
        """Whether the request has the tool's verb, or asks for something, and also one of its nouns."""
        return self.has_noun and self.has_verb

    @property
    def has_noun(self) -> bool:
        nouns = self.entry.profile.nouns
        return not nouns or any(word.key in nouns for word in self.words)

    @property
    def has_verb(self) -> bool:
        profile, sentence = self.entry.profile, self.sentence
        if profile.reads and (sentence.mood is Mood.QUESTION or "asking" in sentence.classes):
            return True
        heads = [
            self.words[at]
            for at in sentence.heads
            if self.roles[at] == "known" or (self.roles[at] == "own" and self.words[at].key not in profile.topic)
        ]
        return any(word.lower in self.entry.usage.heads for word in heads) or any(
            word.key in profile.verbs for word in self.words
        )

    def _role(self, word: Word) -> Role:
        entry, key = self.entry, word.key
        if word.is_glue or (self.context and not _CONVERSATIONAL.isdisjoint(word.classes)):
            return "glue"
        if word.kind not in UNTYPED and word.kind is not Kind.PLACE:
            return "own" if key in entry.profile.own and not word.quoted else "value"
        if key in entry.profile.own or (
            word.kind is Kind.COMPOUND and entry.profile.own.issuperset(self.sentence.language.name_keys(key))
        ):
            return "own"
        if word.kind is not Kind.WORD and word.kind is not Kind.FLAG and word.text not in entry.usage.spellings:
            return "known" if key in entry.profile.labels and word.kind in PLAIN else "name"
        if key in entry.usage.wording or key in entry.profile.labels:
            return "known"
        return "known" if "asking" in word.classes and entry.profile.reads else "unknown"
