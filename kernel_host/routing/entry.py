"""Everything that the router knows about one tool: its examples, its counterexamples, and what they teach."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from kernel_host.routing.calls.alignment import Aligned, align
from kernel_host.routing.calls.forms import Setting
from kernel_host.routing.calls.grammar import Grammar
from kernel_host.routing.calls.unlabelled import guess
from kernel_host.routing.templates import templates
from kernel_host.routing.text.atoms import PLAIN, SQL, UNTYPED, Atom, Kind, masked, scan
from kernel_host.routing.text.lexicon import FILLER, POLITE, key_of
from kernel_host.routing.tool import Example, Tool, name_words

_VALUE_WORD = 0.3
"""What a word within a value counts for in the choice of tool, beside wording's 1."""
# Masking hides what is special about a counterexample's place or statement, so their keys are kept.
_TELLING = UNTYPED | SQL | {Kind.PLACE}


@dataclass(slots=True)
class Sample:
    text: str
    masked: str
    atoms: list[Atom]
    aligned: Aligned | None
    """None if it is not known which words are values. It then counts for the choice of tool alone."""
    learned: bool


@dataclass(slots=True)
class Counterexample:
    text: str
    masked: str
    keys: frozenset[str]
    learned: bool


class Entry:
    def __init__(self, tool: Tool, setting: Setting, ceiling: int) -> None:
        self.tool = tool
        self.twins: list[Tool] = []
        """All the tools that this entry stands for, if it stands for several."""
        self.grammar = Grammar(tool)
        self.templates = list(islice(dict.fromkeys(filter(None, templates(self.grammar))), ceiling))
        self.samples: list[Sample] = []
        self.counterexamples: list[Counterexample] = []
        self.precedents: dict[str, bool] = {}
        """For each example's masked text, whether it may be run locally."""
        self.originals: dict[str, str] = {}
        """For each example's masked text, the text as it was written."""
        self.terms = self._schema_terms()
        for example in sorted(tool.examples, key=lambda example: example.arguments is None):
            self.add(self.sample(example, setting, learned=False))
        for text in tool.counterexamples:
            self.reject(text, learned=False)

    def sample(self, example: Example, setting: Setting, *, learned: bool) -> Sample:
        atoms = scan(example.text)
        if example.arguments is None:
            aligned = guess(self.grammar, example.text, atoms, setting)
        else:
            aligned = align(example.text, atoms, example.arguments, self.grammar.slots, setting)
            aligned.drop_own_zone(self.grammar.slots, setting.zone, learned=learned)
        return Sample(example.text, masked(atoms), atoms, aligned, learned)

    def add(self, sample: Sample) -> set[str]:
        """Returns the terms whose counts changed."""
        self.samples.append(sample)
        self.originals[sample.masked] = sample.text
        is_precedent = sample.aligned is None or self.grammar.add(sample.aligned, learned=sample.learned)
        self.precedents[sample.masked] = is_precedent or (
            not sample.learned and self.precedents.get(sample.masked, False)
        )
        wording = terms(sample.aligned.wording() if sample.aligned else sample.atoms)
        values = set(terms(sample.atoms)).difference(wording)
        for term in (*wording, *values):
            self.terms[term] += _VALUE_WORD if term in values and term[0] != "<" else 1
        return values.union(wording)

    def reject(self, text: str, *, learned: bool) -> None:
        atoms = scan(text)
        keys = frozenset(atom.key for atom in atoms if atom.kind in _TELLING) - FILLER
        self.counterexamples.append(Counterexample(text, masked(atoms), keys, learned))
        self.grammar.suspect |= keys

    def forget(self, text: str) -> None:
        """Drop what was learned from a text, and count the rest again."""
        samples = [one for one in self.samples if not (one.learned and one.text == text)]
        self.counterexamples = [one for one in self.counterexamples if not (one.learned and one.text == text)]
        self.grammar, self.samples, self.precedents, self.originals = Grammar(self.tool), [], {}, {}
        self.terms = self._schema_terms()
        for sample in samples:
            self.add(sample)
        self.grammar.suspect.update(*(one.keys for one in self.counterexamples))

    def has_wording(self, atoms: list[Atom], masked_text: str) -> bool:
        """Whether an example has these very words, padding and spelling included. Typed values may differ."""
        if not self.precedents.get(masked_text):
            return False
        words = _verbatim(atoms)
        return any(sample.masked == masked_text and _verbatim(sample.atoms) == words for sample in self.samples)

    def texts(self) -> list[str]:
        """The masked texts that vote for this tool."""
        return list(dict.fromkeys([*self.precedents, *self.templates]))

    def _schema_terms(self) -> defaultdict[str, float]:
        tool, grammar = self.tool, self.grammar
        weights: dict[str, float] = {}

        def weigh(words: Iterable[str], weight: float) -> None:
            for word in words:
                for term in _word_terms(word, key_of(word)):
                    weights[term] = max(weights.get(term, 0.0), weight)

        weigh(name_words(" ".join(tool.sentences[1:])), 0.3)
        for slot in grammar.slots.values():
            weigh([*slot.words, *name_words(" ".join(map(str, slot.choices.values())))], 0.7)
            kinds = slot.kinds if len(slot.kinds) < 8 else slot.kinds & {Kind.PATH, Kind.FILE, Kind.CODE, Kind.PLACE}
            for kind in kinds - PLAIN:
                weights[f"<{kind.name}>"] = max(
                    weights.get(f"<{kind.name}>", 0), 3 / len(slot.kinds) ** 0.5 * (1 if slot.required else 0.3)
                )
        weigh(name_words(" ".join([tool.group, *tool.capabilities])), 1.0)
        for sentence in tool.sentences[:1]:
            weights |= dict.fromkeys(terms(atom for atom in scan(sentence) if atom.kind in PLAIN), 1.0)
        weights |= dict.fromkeys(grammar.verbs, 1.0)
        weigh(tool.words, 3.0)
        return defaultdict(float, weights)


def terms(atoms: Iterable[Atom]) -> list[str]:
    """What the word vote counts: each word's key and spelling, and each typed value's kind."""
    found: list[str] = []
    for atom in atoms:
        if atom.kind not in UNTYPED:
            found.append(f"<{atom.kind.name}>")
        elif atom.kind is not Kind.MARK:
            found += _word_terms(atom.word, atom.key)
    return list(dict.fromkeys(found))


def _verbatim(atoms: list[Atom]) -> list[str]:
    return [atom.text.lower() if atom.kind in UNTYPED else atom.kind for atom in atoms]


def _word_terms(word: str, key: str) -> tuple[str, ...]:
    return () if key in POLITE else (key,) if key in FILLER else (key, f"={word}")
