"""Phrases that rule out a local call whatever the tool: the sentence vector is blind to all of them."""

import re
from collections.abc import Iterator, Sequence

from kernel_host.routing.decision import Cause
from kernel_host.routing.text.atoms import UNTYPED, Atom, Kind, scan
from kernel_host.routing.text.lexicon import CONSTRAINTS, NOT, POLITE

_NEXT = r"(?:\ (?:the|a|an|my|its|with))?(?:\ \S+)?"
_NEGATION = r"""
    (?:^|(?<=[,.;:]\ )|(?<=please\ )|(?<=but\ )|(?<=and\ )|(?<=just\ )|(?<=you\ )|(?<=\bi\ )|(?<=let's\ ))
    (?:don'?t|do\ not|never|not|no)(?:\ \S+)?
    |no\ need|never\ ?mind|hold\ off|avoid|refrain|rather\ (?:than|not)|stop\ \w+ing|(?:should|must)(?:n'?t|\ not)"""
_CONDITION = rf"""
    (?:if|unless|whenever|once|provided|assuming|suppose|supposing|imagine|in\ case|as\ (?:soon|long)\ as){_NEXT}"""
_ABOUT_TOOL = r"""
    how\ (?:do|can|could|would|should)\ (?:i|we|you|one)|how\ to|what\ (?:would|will)\ happen|what\ happens
    |(?:what|how)\ (?:does|do|would|will)\ (?:\S+\ ){1,6}(?:do|work|mean|return)$
    |should\ (?:i|we)|is\ it\ (?:possible|safe|ok)|difference\ between\ (?!_)|is\ there\ a\ (?:way|tool|command)
    |^what(?:'s|\ is)\ an?
    |(?:which|what)\ (?:tool|command|function|argument|parameter|option|flag)s?
    |(?:tool|command|function)\ (?:for|do|does)|supports?|^does\ \S+|^(?:did|have)\ (?:you|i|we)\ \S+
    |(?:told|asked)\ me|says?\ to|^i\ (?:just\ |already\ )?(?!need)\w{2,}ed"""
_JUDGEMENT = r"""
    summar(?:i[sz]e|y)|tl;?dr|explain|why|review|critique|evaluate|analy[sz]e|interpret|recommend|suggest|figure\ out
    |make\ sense|think|opinion|worth|sensible|suitable|appropriate|meaningful|descriptive|whatever|the\ right"""
_EARLIER_TURN = r"""
    same|again|(?:previous|earlier|above|aforementioned)(?:\ \S+)?|instead|as\ well|too$|the\ rest
    |^(?:and|also|what\ about|how\ about|now\ (?:the|for|in|with|do))
    |^(?:(?:ok|okay|please)\ (?:,\ )?)?(?:continue|go\ on|go\ ahead|carry\ on|proceed|more|next|yes|retry|do\ it)$
    |(?:that|this|other|first|second|third|last|next)\ one|you\ (?:just|said|mentioned|listed|showed|found)
    |those\ _|(?<!s\ )(?:those|that)\ (?!(?:is|are|was|were|have|has|do|does|in|to|with|as|i|we|you|_)\b)\w+"""
_SEVERAL = rf"""
    (?<!ahead\ )(?<!go\ )(?<!try\ )(?:and|&)(?!\ (?:the\ )?_){_NEXT}
    |then|also|afterwards?|after\ that|followed\ by|plus|;|&&|\|"""
_OBJECTION = re.compile(
    rf"""(?<!\S)(?:(?P<NEGATION>{_NEGATION})|(?P<CONDITION>{_CONDITION})|(?P<ABOUT_TOOL>{_ABOUT_TOOL})
    |(?P<JUDGEMENT>{_JUDGEMENT})|(?P<EARLIER_TURN>{_EARLIER_TURN})|(?P<SEVERAL>{_SEVERAL}))(?!\S)""",
    re.VERBOSE,
)
_ASIDE = re.compile(
    r"""(?:i\ |we\ )?just\ \w+ed\b|back\ from\s
    |(?:the\ |my\ |our\ )?(?!(?:i|we|it|this|that|wh\w+|how|here|there|let)\b)
    \w+(?:'s|\ is|\ are)\ (?:still\ )?(?:\w+ing|full|broken|slow|stuck)\b""",
    re.VERBOSE,
)
_ASIDE_WORDS = 9
_NO_ASIDE = CONSTRAINTS | {NOT}
_POINTING = re.compile(
    r"(?<!is )(?<!are )(?<!will )(?<!does )\b(?:it|them|they|that|those|these|there|him|her)\b(?! (?:is|are|was)\b)"
)


def skeleton(atoms: Sequence[Atom], wording: Sequence[Atom]) -> str:
    """The request's own words, with `_` for each atom of a value."""
    own = {atom.start for atom in wording}
    return " ".join([atom.word if atom.start in own else "_" for atom in atoms])


def objections(words: str) -> Iterator[tuple[Cause, str]]:
    """Each phrase of a skeleton that rules out a local call."""
    for found in _OBJECTION.finditer(words):
        yield Cause[str(found.lastgroup)], found[0]


def without_aside(atoms: list[Atom]) -> tuple[list[Atom], list[Atom]]:
    """Split off a remark that opens a request and asks for nothing, as in "the disk is full, list the logs".

    The user's own traits and wishes are not such remarks: they may be constraints.
    """
    end = next((at for at, atom in enumerate(atoms[:_ASIDE_WORDS]) if atom.key in (",", ".", "!")), 0)
    aside = atoms[:end]
    if not aside or any(atom.kind is not Kind.WORD or atom.key in _NO_ASIDE for atom in aside):
        return [], atoms
    words = " ".join(atom.word for atom in aside if atom.key not in POLITE)
    is_plain = all(phrase.startswith("i ") for _, phrase in objections(words))
    return (aside, atoms[end + 1 :]) if is_plain and _ASIDE.match(words) and atoms[end + 1 :] else ([], atoms)


def leans_on_earlier_turn(text: str) -> bool:
    """Whether the text may mean something else in another conversation."""
    atoms = scan(text)
    words = skeleton(atoms, [atom for atom in atoms if atom.kind in UNTYPED])
    return any(cause is Cause.EARLIER_TURN for cause, _ in objections(words)) or _POINTING.search(words) is not None
