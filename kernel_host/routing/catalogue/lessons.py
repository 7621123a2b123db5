"""One router's lessons, as a layer over a catalogue that it may share with others."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import RLock
from typing import Any

from kernel_host.errors import KernelHostError
from kernel_host.routing.catalogue.catalogue import Catalogue
from kernel_host.routing.catalogue.entry import Entry, Sample
from kernel_host.routing.catalogue.samples import aligned
from kernel_host.routing.limits import MAX_EXAMPLE_CHARS
from kernel_host.routing.rank.encoder import Embedding
from kernel_host.routing.rank.neighbours import Neighbours
from kernel_host.routing.rank.vectors import load_vectors, save_vectors
from kernel_host.routing.rank.vote import Vote
from kernel_host.routing.read.values import Moment
from kernel_host.schema import problem


@dataclass(frozen=True, slots=True)
class Knowledge:
    """A catalogue with some lessons. It never changes, so a thread can decide on it while another learns."""

    catalogue: Catalogue
    entries: list[Entry]
    vote: Vote
    unserved: Neighbours
    """The texts that no single call serves."""


class Lessons:
    def __init__(self, catalogue: Catalogue) -> None:
        self._knowledge = Knowledge(catalogue, catalogue.entries, catalogue.vote, Neighbours({}))
        self._catalogue, self._lock = catalogue, RLock()
        self._taught: dict[int | None, dict[tuple[str, bool], Sample]] = {}
        """By an entry's position, or None for no tool; then by the text, and whether it is a counterexample."""
        self._stale: set[int | None] = set()
        self.repeated: dict[str, tuple[int, Sample]] = {}
        """The lessons that were given twice, by `wording`."""
        self._stored: dict[str, Embedding] | None = None
        """While lessons are replayed: the vectors that need no pass of the encoder."""

    def knowledge(self) -> Knowledge:
        if self._stale and self._stored is None:
            with self._lock:
                self._settle()
        return self._knowledge

    def learn(self, text: str, tool: str | None, arguments: Mapping[str, Any], moment: Moment) -> None:
        position = None if tool is None else self._position(tool)
        if tool is not None and (fault := problem(self._catalogue.tools[tool].schema, arguments)):
            raise KernelHostError(f"These arguments do not fit {tool}: {fault}.")
        with self._lock:
            known = self._taught.get(position, {}).get((text, False))
            is_again = known is not None and known.arguments == arguments
            self._drop(text, keep=known if is_again else None)
            if known and is_again:
                self.repeated |= {} if position is None else {wording(known.sentence.text): (position, known)}
            elif text.strip() and len(text) <= MAX_EXAMPLE_CHARS:
                sample = replace(self._sample(text, position), arguments=dict(arguments))
                self._put(
                    position, sample if position is None else aligned(self._knowledge.entries[position], sample, moment)
                )
            self.knowledge()

    def reject(self, text: str, tool: str) -> None:
        position = self._position(tool)
        with self._lock:
            self._put(position, replace(self._sample(text, position), is_counterexample=True))
            self.knowledge()

    def forget(self, text: str) -> None:
        """The tool's entry is made again when it is next needed, so forgetting many texts costs no more than one."""
        with self._lock:
            self._drop(text, keep=None)

    @contextmanager
    def replaying(self, folder: Path | None) -> Iterator[None]:
        encoder = self._catalogue.setup.encoder
        stored = self._stored = load_vectors(folder, encoder) if folder else {}
        try:
            yield
        finally:
            with self._lock:  # first, so that no thread that decides is left to do it
                self._settle()
                self._stored = None
        vectors = {one.sentence.masked: one.embedding for samples in self._taught.values() for one in samples.values()}
        if folder and vectors.keys() != stored.keys():
            with suppress(OSError):  # they are only a cache
                save_vectors(folder, encoder, vectors, private=True)

    def moved(self, catalogue: Catalogue, moment: Moment) -> "Lessons":
        """The same lessons over another catalogue, less those that no longer fit a tool."""
        lessons, old = Lessons(catalogue), self._catalogue
        with self._lock:
            knowledge, repeated = self.knowledge(), self.repeated.copy()
            taught = {position: samples.copy() for position, samples in self._taught.items()}
        entries, places = catalogue.entries.copy(), dict[Sample, tuple[int, Sample]]()
        lessons._taught[None] = taught.pop(None, {})
        for before, samples in taught.items():
            position = next(
                (catalogue.position[name] for name in old.names[before or 0] if name in catalogue.position), None
            )
            if position is None or before is None:
                continue
            if catalogue.entries[position] is old.entries[before]:
                entries[position], lessons._taught[position] = knowledge.entries[before], samples
                places |= {sample: (position, sample) for sample in samples.values()}
                continue
            for sample in samples.values():
                if sample.arguments is None or not problem(entries[position].profile.tool.schema, sample.arguments):
                    places[sample] = (
                        position,
                        sample if sample.is_counterexample else aligned(entries[position], replace(sample), moment),
                    )
                    lessons._put(*places[sample])
        lessons.repeated = {text: places[sample] for text, (_, sample) in repeated.items() if sample in places}
        vote = catalogue.vote
        for position, (base, entry) in enumerate(zip(catalogue.entries, entries, strict=True)):
            vote = vote if entry is base else vote.updated(position, entry.neighbours, base.terms, entry.terms)
        lessons._knowledge = Knowledge(catalogue, entries, vote, knowledge.unserved)
        lessons.knowledge()
        return lessons

    def _position(self, tool: str) -> int:
        if tool not in self._catalogue.position:
            raise KernelHostError(f"There is no tool named {tool}.")
        return self._catalogue.position[tool]

    def _sample(self, text: str, position: int | None) -> Sample:
        catalogue = self._catalogue
        mentions = None if position is None else catalogue.mentions_of(position)
        sentence = catalogue.sentence((mentions.find(text)[1] if mentions else text)[:MAX_EXAMPLE_CHARS])
        if self._stored and sentence.masked in self._stored:
            return Sample(text, sentence, self._stored[sentence.masked], learned=True)
        return Sample(text, sentence, catalogue.setup.encoder.embed(sentence.masked), learned=True)

    def _put(self, position: int | None, sample: Sample) -> None:
        self._taught.setdefault(position, {})[sample.text, sample.is_counterexample] = sample
        self._stale.add(position)
        self.repeated.pop(wording(sample.sentence.text), None)

    def _drop(self, text: str, keep: Sample | None) -> None:
        for position, samples in self._taught.items():
            for key in ((text, False), (text, True)):
                if key in samples and samples[key] is not keep:
                    self.repeated.pop(wording(samples.pop(key).sentence.text), None)
                    self._stale.add(position)

    def _settle(self) -> None:
        """Bring the entries up to date. One that only gained lessons is extended; any other is made again."""
        knowledge = self._knowledge
        entries, vote, unserved = knowledge.entries.copy(), knowledge.vote, knowledge.unserved
        for position in self._stale:
            samples = list(self._taught[position].values())
            if position is None:
                unserved = Neighbours({sample.text: sample.embedding for sample in samples})
                continue
            base, old = self._catalogue.entries[position], entries[position]
            held = old.samples[len(base.samples) :]
            start, new = (old, samples[len(held) :]) if samples[: len(held)] == held else (base, samples)
            entry = entries[position] = start.extended(new) if new else start
            entry.prepare()
            vote = vote.updated(position, entry.neighbours, old.terms, entry.terms)
        self._knowledge = Knowledge(self._catalogue, entries, vote, unserved)
        self._stale.clear()


def wording(text: str) -> str:
    return " ".join(text.lower().split()).rstrip(".?!")
