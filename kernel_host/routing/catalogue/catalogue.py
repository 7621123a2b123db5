"""All the tools' entries, before any lesson. Routers share a catalogue, and it never changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any

from kernel_host.errors import ConfigError
from kernel_host.routing.catalogue.entry import Entry, Sample
from kernel_host.routing.catalogue.groups import Groups
from kernel_host.routing.catalogue.profile import Profile
from kernel_host.routing.catalogue.samples import aligned
from kernel_host.routing.catalogue.tool import Tool, is_provider_tool
from kernel_host.routing.catalogue.twins import Mentions, families, merged
from kernel_host.routing.language import Language
from kernel_host.routing.limits import MAX_TEMPLATES
from kernel_host.routing.parse.scan import scan
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.typos import Speller
from kernel_host.routing.parse.words import Word
from kernel_host.routing.rank.encoder import Depth, Embedding, Encoder
from kernel_host.routing.rank.neighbours import Neighbours
from kernel_host.routing.rank.vectors import Progress, embed, load_vectors, save_vectors
from kernel_host.routing.rank.vote import Vote
from kernel_host.routing.read.values import Moment

Records = Sequence[Mapping[str, Any]]
GroupSettings = Mapping[str, Mapping[str, Any]]
_CONFUSABLE = 0.93
_WORDING = 0.7
"""A term that counts less for every tool is only in their details or in values, and corrects no typo."""


@dataclass(frozen=True, slots=True)
class Setup:
    """What a catalogue is built with, beside its tools."""

    encoder: Encoder
    language: Language
    max_templates: int
    cache: Path | None


class Catalogue:
    def __init__(
        self,
        records: Records,
        groups: GroupSettings,
        setup: Setup,
        moment: Moment,
        previous: "Catalogue | None" = None,
        progress: Progress | None = None,
    ) -> None:
        """The entries of `previous` are taken over for each tool that has not changed. Raises `ConfigError`."""
        tools = [Tool.from_record(record) for record in records if not is_provider_tool(record)]
        self.setup, self.tools = setup, {tool.name: tool for tool in tools}
        if len(self.tools) < len(tools):
            twice = next(tool.name for tool in tools if self.tools[tool.name] is not tool)
            raise ConfigError(f"Two tools are named {twice}; names must be unique.")
        self.groups = Groups(tools, groups)
        found = families(tools)
        self.names = [[tool.name for tool in family] for family in found]
        """For each entry, the tools that it stands for: one, or several twins."""
        self.position = {name: at for at, names in enumerate(self.names) for name in names}
        self.mentions = {
            tuple(tool.group for tool in one): Mentions(one, setup.language) for one in found if len(one) > 1
        }
        self._vectors: dict[str, Embedding] = {}
        self.embedded = 0
        self.save_error: OSError | None = None
        self._by_hash: dict[bytes, Entry] = {}
        self.entries = self._entries([merged(family) for family in found], moment, previous, progress)
        self.vote = Vote([(one.neighbours, one.terms) for one in self.entries], setup.encoder.dimensions)
        wording = (
            term[1:] for term, counts in self.vote.counts.items() if term[0] == "=" and max(counts.values()) >= _WORDING
        )
        self.speller = Speller(wording, setup.language)

    def words(self, text: str) -> list[Word]:
        """At least one: a text of nothing but marks is read as an empty quotation."""
        return scan(text, self.setup.language) or scan('""', self.setup.language)

    def sentence(self, text: str) -> Sentence:
        return Sentence(text, self.words(text), self.setup.language)

    def _entries(
        self, tools: list[Tool], moment: Moment, previous: "Catalogue | None", progress: Progress | None
    ) -> list[Entry]:
        setup, kept = self.setup, previous._by_hash if previous else {}
        ceiling = max(1, min(setup.max_templates, max(4, MAX_TEMPLATES // max(len(tools), 1))))
        hashes = [blake2b(f"{tool!r}".encode(errors="replace")).digest() for tool in tools]
        new = {
            key: Profile(tool, setup.language, ceiling)
            for key, tool in zip(hashes, tools, strict=True)
            if key not in kept
        }
        written = {
            text
            for one in new.values()
            for text in (*(example.text for example in one.tool.examples), *one.tool.counterexamples)
        }
        sentences = {text: self.sentence(text) for text in written}
        steering = {self.sentence(text).masked: group for text, group in self.groups.examples}
        wanted = [*steering]
        for key in hashes:
            if key in kept:
                wanted += [*kept[key].neighbours.texts, *(sample.sentence.masked for sample in kept[key].samples)]
            else:
                texts = [*(example.text for example in new[key].tool.examples), *new[key].tool.counterexamples]
                wanted += [*new[key].templates, *(sentences[text].masked for text in texts)]
        self._embed(list(dict.fromkeys(wanted)), previous, progress)
        self.steering = Neighbours({text: self._vectors[text] for text in steering}), steering
        """The groups' examples, and the group of each."""
        for key in hashes:
            self._by_hash[key] = kept.get(key) or self._entry(new[key], sentences, moment)
        return [self._by_hash[key] for key in hashes]

    def _embed(self, texts: list[str], previous: "Catalogue | None", progress: Progress | None) -> None:
        encoder, cache = self.setup.encoder, self.setup.cache
        stored = previous._vectors if previous else load_vectors(cache, encoder) if cache else {}
        vectors = embed(encoder, [text for text in texts if text not in stored], progress)
        self._vectors = {text: vectors[text] if text in vectors else stored[text] for text in texts}
        self.embedded = len(vectors)
        if cache and (vectors or len(stored) != len(texts) or (previous and previous.save_error)):
            try:
                save_vectors(cache, encoder, self._vectors)
            except OSError as error:  # a read-only workspace still routes; it only starts more slowly
                self.save_error = error

    def _entry(self, profile: Profile, sentences: Mapping[str, Sentence], moment: Moment) -> Entry:
        def sample(text: str, **more: Any) -> Sample:
            masked = sentences[text].masked
            return Sample(text, sentences[text], self._vectors[masked], **more)

        tool = profile.tool
        entry = Entry(profile, self.setup.encoder, {text: self._vectors[text] for text in profile.templates})
        examples = [sample(example.text, arguments=example.arguments) for example in tool.examples]
        # Those with arguments come first, and help to read the others.
        if labelled := [aligned(entry, one, moment) for one in examples if one.arguments is not None]:
            entry = entry.extended(labelled)
        rest = [aligned(entry, one, moment) for one in examples if one.arguments is None]
        rest += [sample(text, is_counterexample=True) for text in tool.counterexamples]
        entry = entry.extended(rest) if rest else entry
        if self.embedded:  # a warm start should be quick, so there each tool waits for its first request
            entry.prepare()
        return entry

    def confusable(self) -> list[tuple[str, str]]:
        pairs, centroids = [], self.vote.centroids[Depth.PASS]
        for position, centroid in enumerate(centroids[:-1]):
            later = centroids[position + 1 :] @ centroid
            if later.max() >= _CONFUSABLE:
                pairs.append((-later.max(), position, position + 1 + int(later.argmax())))
        return [(self.names[one][0], self.names[other][0]) for _, one, other in sorted(pairs)]

    def mentions_of(self, position: int) -> Mentions | None:
        return self.mentions.get(tuple(self.tools[name].group for name in self.names[position]))
