"""The router's knowledge: the tools' entries with their index and vote, kept in step as lessons come and go."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from kernel_host.errors import ConfigError, KernelHostError
from kernel_host.routing.calls.forms import Setting
from kernel_host.routing.encoder import Encoder, Progress
from kernel_host.routing.entry import Entry
from kernel_host.routing.groups import Groups
from kernel_host.routing.index import Index, TextSet
from kernel_host.routing.text.atoms import Atom, masked, scan
from kernel_host.routing.text.typos import Speller
from kernel_host.routing.tool import MAX_EXAMPLE_CHARS, Example, Tool
from kernel_host.routing.twins import Mentions, families, merged
from kernel_host.routing.vote import Vote
from kernel_host.schema import problem

TEMPLATE_BUDGET = 20_000
"""Generated examples in all. Past it, each tool gets fewer, but never under four."""
_CONFUSABLE = 0.9


class Catalogue:
    def __init__(
        self,
        records: Sequence[Mapping[str, Any]],
        groups: Mapping[str, Mapping[str, Any]],
        encoder: Encoder,
        ceiling: int,
        setting: Setting,
        cache: Path | None = None,
        progress: Progress | None = None,
    ) -> None:
        tools = [Tool.from_record(record) for record in records]
        self.tools = {tool.name: tool for tool in tools}
        if len(self.tools) < len(tools):
            twice = next(tool.name for tool in tools if self.tools[tool.name] is not tool)
            raise ConfigError(f"Two tools are named {twice}; names must be unique.")
        self.groups = Groups(tools, groups)
        ceiling = max(1, min(ceiling, max(4, TEMPLATE_BUDGET // max(len(tools), 1))))
        self.entries: list[Entry] = []
        self.position: dict[str, int] = {}
        self.mentions: dict[tuple[str, ...], Mentions] = {}
        for family in families(tools):
            self.position |= dict.fromkeys((tool.name for tool in family), len(self.entries))
            self.entries.append(Entry(merged(family), setting, ceiling))
            if len(family) > 1:
                self.entries[-1].twins = family
                self.mentions.setdefault(tuple(tool.group for tool in family), Mentions(family))
        self.names = [[tool.name for tool in entry.twins or [entry.tool]] for entry in self.entries]
        self.index = Index(encoder)
        self.embedded = self._embed(cache, progress)
        self.vote = Vote(self.entries, self.index)
        self.speller = Speller(self.vote.spellings(), self._is_known)
        self.group_vectors = self.index.vectors()[[self.index.row_of[text] for text, _ in self.groups.examples]]
        self.unserved = TextSet(self.index)
        """Texts that no single call serves."""
        self._changed: dict[int, set[str]] | None = None
        """While lessons are replayed: the terms of each entry that the vote has yet to take in."""
        self._taught: dict[str, set[int]] = {}

    def _embed(self, cache: Path | None, progress: Progress | None) -> int:
        texts = [text for entry in self.entries for text in entry.texts()]
        texts += [other.masked for entry in self.entries for other in entry.counterexamples]
        texts += [text for text, _ in self.groups.examples]
        is_current = cache is not None and self.index.restore(cache, set(texts))
        embedded = self.index.add(texts, progress)
        if cache is not None and not is_current:
            self.index.save(cache)
        return embedded

    @contextmanager
    def relearning(self, folder: Path) -> Iterator[None]:
        index, first = self.index, len(self.index.texts)
        index.spare, self._changed = Index(index.encoder), {}
        index.spare.restore(folder)
        try:
            yield
        finally:
            saved, changed, index.spare, self._changed = index.spare, self._changed, None, None
            for position, terms in changed.items():
                self.vote.update(position, terms)
        if index.texts[first:] != saved.texts:
            index.since(first).save(folder, private=True)

    def _update(self, position: int, terms: Iterable[str]) -> None:
        if self._changed is None:
            self.vote.update(position, terms)
        else:
            self._changed.setdefault(position, set()).update(terms)

    def named(self, positions: Iterable[int]) -> list[str]:
        return [name for position in positions for name in self.names[position]]

    def find_twins(self, text: str) -> tuple[list[str], str]:
        """The groups of twins that a text names, and the text without those words."""
        groups: list[str] = []
        for mentions in self.mentions.values():
            found, text = mentions.find(text)
            groups += found
        return groups, text

    def _is_known(self, atom: Atom) -> bool:
        return self.vote.knows(atom.key) or self.index.encoder.frequency(atom.word) > 0

    def learn(self, text: str, tool: str | None, arguments: Mapping[str, Any], setting: Setting) -> None:
        if tool is not None and (fault := problem(self._entry(tool).tool.schema, arguments)):
            raise KernelHostError(f"These arguments do not fit {tool}: {fault}.")
        self.forget(text)
        if len(text) > MAX_EXAMPLE_CHARS or not (atoms := scan(text)):
            return
        if tool is None:
            self.unserved.add(text, masked(atoms))
            return
        entry = self._entry(tool)
        sample = entry.sample(Example(self._unnamed(entry, text), dict(arguments)), setting, learned=True)
        sample.text = text
        self.index.add([sample.masked])
        self._update(self.position[tool], entry.add(sample))
        self._taught.setdefault(text, set()).add(self.position[tool])

    def reject(self, text: str, tool: str) -> None:
        entry = self._entry(tool)
        entry.reject(self._unnamed(entry, text[:MAX_EXAMPLE_CHARS]), learned=True)
        entry.counterexamples[-1].text = text
        self.index.add([entry.counterexamples[-1].masked])
        self._taught.setdefault(text, set()).add(self.position[tool])

    def forget(self, text: str) -> None:
        self.unserved.discard(text)
        for position in self._taught.pop(text, ()):
            entry = self.entries[position]
            before = list(entry.terms)
            entry.forget(text)
            self._update(position, before)

    def confusable(self) -> list[tuple[str, str]]:
        pairs = []
        for position, centroid in enumerate(self.vote.centroids[:-1]):
            later = self.vote.centroids[position + 1 :] @ centroid
            if later.max() >= _CONFUSABLE:
                pairs.append((-later.max(), position, position + 1 + int(np.argmax(later))))
        return [(self.names[one][0], self.names[other][0]) for _, one, other in sorted(pairs)]

    def _entry(self, tool: str) -> Entry:
        if tool not in self.position:
            raise KernelHostError(f"There is no tool named {tool}.")
        return self.entries[self.position[tool]]

    def mentions_of(self, entry: Entry) -> Mentions:
        return self.mentions[tuple(tool.group for tool in entry.twins)]

    def _unnamed(self, entry: Entry, text: str) -> str:
        return self.mentions_of(entry).find(text)[1] if entry.twins else text
