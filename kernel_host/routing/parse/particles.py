"""Join a verb with the particle that ends its clause, as German writes "ausschalten" in "schalte das Licht aus"."""

from collections.abc import Iterator

from kernel_host.routing.language import Language
from kernel_host.routing.parse.words import PLAIN, Kind, Word

_AFTER_A_CLAUSE = frozenset({"mark", "polite", "joiner", "sequence", "here"})


def join_particles(words: list[Word], language: Language) -> None:
    """Only `lower`, `key` and `classes` change, so a value is still cut from the text as it was typed."""
    for at, word in enumerate(words):
        if word.kind is not Kind.WORD or word.lower not in language.particles or not _ends_clause(words, at):
            continue
        verb = next(
            (one for one in _clause_before(words, at) if word.lower + one.lower in language.glossary.verbs), None
        )
        if verb:
            _read_as(verb, word.lower + verb.lower, language)
            word.classes = frozenset({"polite"})
        elif meant := language.particles[word.lower]:
            _read_as(word, meant, language)


def _ends_clause(words: list[Word], at: int) -> bool:
    return at > 0 and all(not _AFTER_A_CLAUSE.isdisjoint(word.classes) for word in words[at + 1 : at + 2])


def _clause_before(words: list[Word], at: int) -> Iterator[Word]:
    """From its start, where the verb of an order stands."""
    start = max((one + 1 for one in range(at) if words[one].kind is Kind.MARK and words[one].key in ",.;!?"), default=0)
    return (word for word in words[start:at] if word.kind in PLAIN)


def _read_as(word: Word, verb: str, language: Language) -> None:
    word.lower, word.key, word.classes = verb, language.key(verb), language.classes(verb)
