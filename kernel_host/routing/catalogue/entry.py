"""All that is known of one tool. An entry never changes: `extended` gives another, at the cost of what is new."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from kernel_host.routing.catalogue.alignment import Alignment
from kernel_host.routing.catalogue.profile import Profile
from kernel_host.routing.catalogue.slot import TEXTS, Slot
from kernel_host.routing.catalogue.usage import Usage
from kernel_host.routing.judge.stops import stop_phrases
from kernel_host.routing.language import Language
from kernel_host.routing.limits import MAX_VOTERS
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import UNTYPED, Kind
from kernel_host.routing.rank.encoder import Embedding, Encoder, Vector
from kernel_host.routing.rank.neighbours import Neighbours
from kernel_host.routing.rank.vote import terms_of
from kernel_host.routing.read.word_votes import (
    ENDS,
    QUESTIONS,
    STARTS,
    WIDTH,
    WITHIN,
    WORDING,
    Labels,
    WordVotes,
    features,
)

_IN_VALUE = 0.3
"""What a word within a value counts for in the choice of tool, beside wording's 1."""
_HALF_TRUST = 6
"""With this many examples, they count as much as the schema."""
_MANY_EXAMPLES = 40
_BATCH = 24
_KNOWN_WORDS = 150
_WELL_KNOWN = 0.85
"""A word that already gets this vote for its label would add nothing as a voter."""


@dataclass(slots=True, eq=False)
class Sample:
    """An example, a lesson or a counterexample, with what was worked out of it."""

    text: str
    sentence: Sentence
    embedding: Embedding
    arguments: Mapping[str, Any] | None = None
    alignment: Alignment | None = None
    """None if it is not known which words are values. It then counts for the choice of tool alone."""
    learned: bool = False
    is_counterexample: bool = False


class Entry:
    def __init__(self, profile: Profile, encoder: Encoder, templates: Mapping[str, Embedding]) -> None:
        self.profile, self.encoder = profile, encoder
        self.slots: dict[str, Slot] = profile.slots
        self.usage, self.terms = Usage(), profile.terms
        self.samples: list[Sample] = []
        self.precedents: dict[str, Sample] = {}
        """The examples that may run locally, by their masked texts."""
        self.unusable: dict[str, tuple[Sample, str | None]] = {}
        """The others, each with the slot whose value was composed."""
        self.rejected: dict[str, Sample] = {}
        """The counterexamples."""
        self.rejected_heads: set[str] = set()
        self.neighbours, self.against = Neighbours(templates), Neighbours({})
        self.nouns = profile.nouns
        """What it acts on, in the words of its name or of its examples."""
        self.trust, self.novelty = 0.0, dict[str, float]()
        self.lessons = 0
        self.reads_in_context = False
        """Whether its votes are worth a pass: many examples have plain words in each of several slots."""

    def extended(self, samples: Sequence[Sample]) -> "Entry":
        entry = copy(self)
        entry.usage, entry.samples = self.usage.copied(), [*self.samples, *samples]
        for name in ("slots", "terms", "precedents", "unusable", "rejected"):
            setattr(entry, name, getattr(self, name).copy())
        usable = [sample for sample in samples if entry._count(sample)]
        entry.lessons += sum(sample.learned for sample in usable)
        served = {one.sentence.masked: one.embedding for one in samples if not one.is_counterexample}
        entry.neighbours = Neighbours(served, self.neighbours, layered=any(one.learned for one in samples))
        entry.against = Neighbours({masked: one.embedding for masked, one in entry.rejected.items()}, self.against)
        entry.rejected_heads = {
            one.sentence.words[at].lower for one in entry.rejected.values() for at in one.sentence.heads
        }
        entry.nouns = self.profile.nouns | entry.usage.common()
        entry.trust, entry.novelty = entry.usage.examples / (entry.usage.examples + _HALF_TRUST), entry.usage.novelty()
        entry.reads_in_context = entry.encoder.calibrated and _has_rival_slots(entry)
        for name in ("columns", "votes", "known_words"):
            vars(entry).pop(name, None)
        if "votes" in vars(self) and entry.reads_in_context == self.reads_in_context:
            entry.votes = entry._with_voters(self.votes, usable)
        return entry

    def prepare(self) -> None:
        """Work out now what the first request would otherwise wait for."""
        if self.samples:
            self.votes, self.known_words  # noqa: B018

    def as_written(self, masked: str) -> str:
        sample = self.precedents.get(masked) or self.unusable.get(masked, (None,))[0]
        return sample.text if sample else masked

    def has_wording(self, sentence: Sentence) -> bool:
        """Whether an example has these very words, padding and spelling included. Typed values may differ."""
        if sentence.masked not in self.precedents:
            return False
        alike = (sample for sample in self.samples if sample.sentence.masked == sentence.masked)
        return any(not sample.is_counterexample and sample.sentence.verbatim == sentence.verbatim for sample in alike)

    def _count(self, sample: Sample) -> bool:
        """Take a sample into the counts, and say whether it can teach the reader."""
        sentence, alignment, masked = sample.sentence, sample.alignment, sample.sentence.masked
        if sample.is_counterexample:
            # To the encoder "don't do X" is "do X". The stops see to such texts.
            if sample.learned or not (next(stop_phrases(sentence, ()), None) or len(sentence.heads) > 1):
                self.rejected[masked] = sample
            return False
        covered = alignment.covered() if alignment else set()
        for at, word in enumerate(sentence.words):
            weight = _IN_VALUE if at in covered and word.kind in UNTYPED else 1
            for term in terms_of([word]):
                self.terms[term] = self.terms.get(term, 0.0) + weight
        composed = self.usage.composed(alignment, sentence, self.slots, learned=sample.learned) if alignment else None
        if alignment is None or composed:
            self.unusable[masked] = sample, composed
            if alignment:
                self.usage.add_composed(alignment, sentence)
            return False
        self.slots |= {one.slot.name: one.slot for one in alignment.spellings if one.slot.name not in self.slots}
        self.usage.add(alignment, sentence, self.slots)
        self.precedents[masked] = sample
        return True

    @cached_property
    def columns(self) -> dict[str, int]:
        """Where each slot's votes are."""
        own = {name: column for column, name in enumerate(self.slots, WORDING + 1)}
        return {name: own[slot.kin or name] for name, slot in self.slots.items()}

    @cached_property
    def votes(self) -> WordVotes:
        usable = [sample for sample in self.samples if sample.alignment and sample.sentence.masked in self.precedents]
        room, latest = MAX_VOTERS * 3 // 2, []
        for sample in reversed(usable):
            if (room := room - len(sample.sentence.words)) > 0:
                latest.append(sample)
        return self._with_voters(WordVotes.empty(WIDTH + self.reads_in_context * self.encoder.dimensions), latest[::-1])

    @cached_property
    def known_words(self) -> Vector:
        """A vector for each word of the tool's description, and for the commonest of its examples' wording."""
        language, described = self.profile.language, self.profile.described.replace(":", "").split(" ")
        words = dict.fromkeys([*described, *dict(self.usage.spellings.most_common(_KNOWN_WORDS))])
        content = [meant for word in words if (meant := _content(language, word))]
        return np.array([self.encoder.term(word).vector for word in content or [""]])

    def _with_voters(self, votes: WordVotes, samples: Sequence[Sample]) -> WordVotes:
        columns = self.columns
        for start in range(0, len(samples) if columns else 0, _BATCH):
            batch = samples[start : start + _BATCH]
            rows = np.concatenate(
                [features(sample.sentence, self.encoder, in_context=self.reads_in_context) for sample in batch]
            )
            labels = np.concatenate([_labels(sample, columns) for sample in batch], axis=1)
            votes = _extended(votes, rows, labels, len(columns) + 1)
        return votes


def _has_rival_slots(entry: Entry) -> bool:
    uses = (use for name, use in entry.usage.slots.items() if name in entry.slots and entry.slots[name].type in TEXTS)
    return entry.usage.examples >= _MANY_EXAMPLES and sum(Kind.WORD in use.kinds for use in uses) > 1


def _labels(sample: Sample, columns: Mapping[str, int]) -> Labels:
    labels = np.full((len(QUESTIONS), len(sample.sentence.words)), WORDING)
    for one in sample.alignment.spellings if sample.alignment else ():
        label = columns[one.slot.name]
        labels[WITHIN, one.start : one.stop] = labels[STARTS, one.start] = labels[ENDS, one.stop - 1] = label
    return labels


@lru_cache(maxsize=5_000)
def _content(language: Language, word: str) -> str | None:
    """A word as the encoder sees it, unless the language lists it or it is no plain word."""
    return language.english(word) if word.isalpha() and word.islower() and not language.classes(word) else None


def _extended(votes: WordVotes, rows: Vector, labels: Labels, size: int) -> WordVotes:
    if len(votes.voters) > MAX_VOTERS // 4 and len(votes.weights) == size:
        is_new = np.take_along_axis(votes.of(rows), labels[None], axis=0).min(axis=(0, 1)) < _WELL_KNOWN
        rows, labels = rows[is_new], labels[:, is_new]
    votes = votes.extended(rows, labels, size)
    return votes.thinned(MAX_VOTERS * 3 // 4) if len(votes.voters) > MAX_VOTERS else votes
