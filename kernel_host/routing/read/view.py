"""A request as one tool sees it: which words the tool knows, and how its examples' words vote on them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from kernel_host.routing.catalogue.entry import Entry
from kernel_host.routing.parse.sentence import Mood
from kernel_host.routing.parse.words import PLAIN, UNTYPED, Kind, Word
from kernel_host.routing.read.word_votes import WITHIN, WORDING
from kernel_host.routing.request import Request

Role = Literal["own", "known", "glue", "unknown", "name", "value"]
"""`own` words are in the tool's name or first sentence, `known` ones in its examples or its arguments' names."""
_FAINT_VOTE = np.array([[0.1], [0.2], [0.2]], dtype=np.float32)
"""For each question: a vote below this is next to none."""
_CONVERSATIONAL = frozenset({"onward", "again", "backward", "correction", "resuming", "pronoun"})


@dataclass(frozen=True, slots=True)
class Context:
    """What a reading goes on from: the values so far, and the slot that was asked for, if any."""

    values: Mapping[str, Any] = field(default_factory=dict)
    asked: str | None = None
    verbatim: bool = False
    """The whole text is that slot's value."""


class View:
    def __init__(self, entry: Entry, request: Request, context: Context | None = None, *, voting: bool = True) -> None:
        self.entry, self.request, self.context = entry, request, context
        self.profile, self.usage = entry.profile, entry.usage
        self.sentence, self.words, self.language = request.sentence, request.sentence.words, request.sentence.language
        self.roles = [self._role(word) for word in self.words]
        self.has_noun = not self.profile.nouns or not entry.nouns.isdisjoint(self.sentence.keys)
        """Whether the request names something that the tool acts on."""
        self.has_verb = self._has_verb()
        self.votes: list[list[float]] = []
        """For wording and then for each slot: the vote of each word. Empty if the tool has no examples."""
        self.leads: list[list[float]] = []
        self.starts: list[list[float]] = []
        self.ends: list[list[float]] = []
        self.best_votes: list[float] = []
        self.best_leads: list[float] = []
        self._familiarity: dict[int, float] = {}
        if voting and entry.slots and entry.usage.examples:
            votes = entry.votes.of(request.features(in_context=entry.reads_in_context))
            odds = np.log(np.maximum(votes, 0) + _FAINT_VOTE)
            self.votes = votes[:, WITHIN].tolist()
            self.leads, self.starts, self.ends = ((odds - odds[WORDING]) / 2).swapaxes(0, 1).tolist()
            self.best_votes, self.best_leads = list(map(max, *self.votes)), list(map(max, *self.leads))

    @property
    def opens_with_own_verb(self) -> bool:
        return any(self.words[at].key in self.profile.verbs for at in self.sentence.heads)

    def familiarity(self, at: int) -> float:
        """How near a word's vector is to that of a word which the tool knows."""
        if at not in self._familiarity:
            self._familiarity[at] = max(np.vecdot(self.entry.known_words, self.request.term(at).vector).tolist())
        return self._familiarity[at]

    def _role(self, word: Word) -> Role:
        profile, key, kind = self.profile, word.key, word.kind
        if word.is_glue or (self.context and not _CONVERSATIONAL.isdisjoint(word.classes)):
            return "glue"
        if key in profile.own or (kind is Kind.FLAG and self.language.key(word.lower.lstrip("-")) in profile.name):
            return "own"
        if (
            kind is Kind.WORD
            or kind is Kind.FLAG
            or ((kind in UNTYPED or kind is Kind.DATE) and word.text in self.usage.spellings)
        ):
            is_known = key in self.usage.wording or key in profile.labels
            return "known" if is_known or (profile.reads and "asking" in word.classes) else "unknown"
        if kind is Kind.COMPOUND and profile.own.issuperset(self.language.name_keys(key)):
            return "own"
        if kind in PLAIN and key in profile.labels:
            return "known"
        return "name" if kind in PLAIN or kind is Kind.PLACE else "value"

    def _has_verb(self) -> bool:
        """Whether the request has the tool's verb, starts as its examples do, or asks a tool that only tells."""
        profile, sentence = self.profile, self.sentence
        if not profile.verbs.isdisjoint(sentence.keys):
            return True
        if profile.reads and (sentence.mood is Mood.QUESTION or "asking" in sentence.classes):
            return True
        heads = [self.words[at] for at in sentence.heads if self.roles[at] in ("own", "known")]
        return any(word.lower in self.usage.heads and word.key not in profile.topic for word in heads)
