"""What one argument's values look like, from its schema at first and then from examples."""

from collections import Counter
from collections.abc import Sequence

from kernel_host.routing.calls.counts import END, START, Chain
from kernel_host.routing.calls.forms import Form, choice_keys, default_form, split
from kernel_host.routing.calls.slots import NAMES, PATHS, TEXTS, Slot, Type, counts_results, is_place
from kernel_host.routing.text import dates
from kernel_host.routing.text.atoms import PLAIN, SQL, Atom, Kind
from kernel_host.routing.text.lexicon import ARITHMETIC, ARITHMETIC_GLUE, FILLER, NOT, PRONOUNS

_NEVER = 1e-9
_WHOLE = SQL | {Kind.JSON, Kind.URL}
_STOP_CHANCE = {Type.NAME: 0.9, Type.PHRASE: 0.55, Type.PROSE: 0.3, Type.EXPRESSION: 0.2, Type.CHOICE: 0.9}
# An example of one kind is a precedent for these too.
_RELATED = dict.fromkeys(NAMES, NAMES | {Kind.TEXT}) | {
    Kind.PLACE: PLAIN | {Kind.PLACE, Kind.TEXT},
    Kind.CODE: frozenset({Kind.CODE, Kind.COMPOUND, Kind.HASH, Kind.TEXT}),
    Kind.HASH: frozenset({Kind.CODE, Kind.HASH}),
    Kind.TEXT: NAMES | {Kind.TEXT},
    Kind.FILE: PATHS | {Kind.HOST},
    Kind.PATH: frozenset({Kind.PATH, Kind.COMPOUND}),
}


class Values:
    def __init__(self, slot: Slot, bits: int) -> None:
        self.slot = slot
        self.bits = bits
        """Which arguments it fills, one bit each."""
        self.kinds = set(slot.kinds) | ({Kind.JSON} if slot.many else set())
        self.seen: Counter[str] = Counter()
        self.longest = (
            1 if slot.parts or (slot.type is Type.NAME and not is_place(slot)) else 40 if slot.type is Type.PROSE else 4
        )
        """The most words that an unquoted value may have."""
        self.largest = slot.default if isinstance(slot.default, int | float) else 0
        self.prose = slot.type is Type.PROSE
        self.possessive = False
        """An example's value ends in 's."""
        self._sentences = 0
        self.looked_up: set[str] = set()
        """Names that examples gave for words other than those typed, such as a ticker for a company."""
        self.fewest: int | None = None
        """The length of its shortest list in an example."""
        self.siblings: list[Values] = []
        self.labels: frozenset[str] = frozenset()
        """The words of its name that neither the tool's name nor another argument's has."""
        self.inner: set[str] = set()
        self.inner_kinds: set[Kind] = set()
        self._forms: dict[str, Counter[Form]] = {}
        self._words, self._shapes, self._lexicon = Chain(), Chain(), Chain()
        self._choice_words = {key for member in slot.choices for key in member}

    def share_with(self, other: "Values") -> None:
        """Pool the values seen: that London was once a target says nothing about its next use."""
        self._words, self._shapes, self._lexicon = other._words, other._shapes, other._lexicon
        self.seen, self._forms, self.looked_up = other.seen, other._forms, other.looked_up
        self.siblings = other.siblings = other.siblings or [other]
        self.siblings.append(self)

    def add(self, atoms: Sequence[Atom], forms: Sequence[Form]) -> None:
        first = atoms[0]
        self.possessive |= atoms[-1].word.endswith("'s")
        self.seen[" ".join(atom.word for atom in atoms)] += 1
        self._forms.setdefault(_form_key(first), Counter()).update(forms)
        if self.slot.type in TEXTS:
            self.kinds |= _RELATED.get(first.kind, {first.kind}) if not self.slot.parts else {first.kind}
            words = first.word.split() if first.kind is Kind.TEXT else [atom.word for atom in atoms]
            if len(words) > 1:
                self.longest = max(self.longest, len(words) + 2)
            self._sentences += len(words) > 5 and not FILLER.isdisjoint(words)
            self.prose = self.slot.type is Type.PROSE or self._sentences * 8 >= self.seen.total()
        else:
            self.kinds.add(first.kind)
        if len(atoms) > 1:
            self.inner.update(atom.key for atom in atoms)
            self.inner_kinds.update(atom.kind for atom in atoms if atom.kind is not Kind.MARK)
            self.longest = max(self.longest, len(atoms) + 1)
        if isinstance(first.value, int | float):
            self.largest = max(self.largest, abs(first.value))
        word, kind = START, START
        for atom in atoms:
            self._words.add(word, atom.word)
            self._shapes.add(kind, atom.shape)
            self._lexicon.add(atom.kind, atom.word)
            word, kind = atom.word, atom.shape
        self._words.add(word, END)
        self._shapes.add(kind, END)

    def form(self, first: Atom) -> Form:
        kind, votes = first.kind, self._forms.get(_form_key(first))
        if kind is Kind.JSON:
            return Form.MEANING
        if not votes:
            return self._form_without_precedent(first)
        if self.slot.type is Type.ZONE:
            return Form.MEANING
        if kind in (Kind.DATE, Kind.TIME) and votes[Form.MEANING] == max(votes.values()):
            return Form.MEANING
        if kind in PLAIN and votes[Form.UPPER] == max(votes.values()) >= 3:
            return Form.UPPER
        return max(Form, key=lambda form: votes[form])

    def _form_without_precedent(self, first: Atom) -> Form:
        if self.slot.type in TEXTS and (first.quoted or self.prose):
            return Form.TYPED
        if first.kind is Kind.DATE and (
            others := [votes for key, votes in self._forms.items() if key.startswith(Kind.DATE)]
        ):
            return Form.MEANING if any(votes[Form.MEANING] for votes in others) else Form.TYPED
        if _form_key(first) == "-" and counts_results(self.slot):
            return Form.BARE  # "-20" as shells write a count
        return default_form(self.slot, first.kind)

    def takes(self, atom: Atom) -> bool:
        """Whatever is in quotes is also plain text, and free text can start with anything."""
        is_text = self.slot.type in TEXTS and Kind.TEXT in self.kinds and not self.slot.parts
        return atom.kind in self.kinds or (is_text and (atom.quoted or (self.prose and atom.kind is not Kind.MARK)))

    def opens(self, atom: Atom, rarity: float) -> float:
        """The chance that a value starts with this atom. `rarity` is the atom's chance among those of its kind."""
        if not self.admits(atom):
            return 0.0
        if self.slot.layout:
            return 10 * rarity  # few words of its kind have this very layout
        if self.slot.type is Type.CHOICE:
            return 1 / len(self.slot.choices)
        if (atom.key in FILLER or atom.key in PRONOUNS) and atom.kind is Kind.WORD and not self.prose:
            rarity /= 100
        shape = self._shapes.probability(
            START, atom.shape, 1 / min(len(self.kinds), 5) if atom.kind in self.kinds else 0.01
        )
        return self._words.probability(
            START, atom.word, shape * self._lexicon.probability(atom.kind, atom.word, rarity)
        )

    def continues(self, previous: Atom, atom: Atom, rarity: float) -> float:
        """The chance that a value goes on from `previous` to this atom."""
        slot_type = self.slot.type
        if slot_type is Type.ZONE:  # "Portland, Maine"
            return (
                0.3 if (atom.key == "," and previous.kind is Kind.PLACE) or (atom.rank and previous.key == ",") else 0.0
            )
        if self.longest == 1 or slot_type not in _STOP_CHANCE or previous.kind in _WHOLE:
            return 0.0
        if slot_type is Type.CHOICE or slot_type is Type.EXPRESSION:
            return 0.5 if self.admits(atom, inside=True) else 0.0
        if (previous.quoted or atom.quoted or atom.kind in _WHOLE) and not self.prose:
            return 0.0
        shape = self._shapes.probability(previous.shape, atom.shape, (1 - self._stop_chance()) * _share(atom, previous))
        word = self._lexicon.probability(atom.kind, atom.word, rarity)
        return self._words.probability(previous.word, atom.word, shape * word)

    def closes(self, last: Atom) -> float:
        """The chance that a value ends with this atom."""
        if self.slot.type is Type.ZONE and last.kind is Kind.MARK:
            return _NEVER
        if last.quoted or self.longest == 1 or self.slot.type not in TEXTS:
            return 1.0
        return self._words.probability(last.word, END, self._shapes.probability(last.shape, END, self._stop_chance()))

    def _stop_chance(self) -> float:
        return _STOP_CHANCE[Type.PROSE if self.prose else self.slot.type]

    def admits(self, atom: Atom, *, inside: bool = False) -> bool:
        slot = self.slot
        if slot.parts:
            return split(slot, atom.text) is not None
        if slot.type is Type.ZONE:
            return isinstance(atom.value, str) and atom.kind is not Kind.TIME
        if slot.type is Type.CHOICE:
            return atom.kind is Kind.JSON or self._choice_words.issuperset(choice_keys(atom) or (NOT,))
        if slot.type is Type.EXPRESSION and atom.kind not in (Kind.NUMBER, Kind.SUM, Kind.TEXT):
            return atom.key in ARITHMETIC or atom.key == "(" or (inside and atom.key in ARITHMETIC_GLUE)
        return True


def _form_key(first: Atom) -> str:
    if first.kind is Kind.DATE:  # a tool that takes "tomorrow" need not take "Friday"
        return f"{first.kind} {dates.family(first.word)}"
    return (
        Kind.WORD if first.kind in PLAIN else "-" if first.kind is Kind.NUMBER and first.text[0] == "-" else first.kind
    )


def _share(atom: Atom, previous: Atom) -> float:
    """How often a word of this kind follows one of that kind, within any value."""
    return 0.6 if atom.kind is previous.kind else 0.25 if atom.kind is Kind.WORD else 0.05
