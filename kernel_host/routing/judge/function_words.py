"""A pronoun, a tense or an "and" is evidence only where the call may have dropped what it stands for."""

from functools import cache

from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.catalogue.usage import UNSEEN
from kernel_host.routing.judge.evidence import Piece
from kernel_host.routing.judge.leftover import Leftover
from kernel_host.routing.parse.words import Kind

_COMMANDS = frozenset({"action", "asking"})
_FIXES_THE_PAST = (Kind.DATE, Kind.HASH, Kind.CODE)


@cache
def pieces(classes: frozenset[str]) -> tuple[Piece[Leftover], ...]:
    """The evidence that a word of these classes can give as one of these; nothing, if it is none of them."""
    return next(((piece,) for name, piece in _BY_CLASS if name in classes), ())


def person(left: Leftover) -> float:
    """It means the user, as in "assigned to me", and an argument for a person is empty. "Show me" means nothing."""
    view, previous = left.view, left.previous
    is_addressee = left.word.key == "me" and previous and not previous.classes.isdisjoint(_COMMANDS | {"filler"})
    if is_addressee or left.at < min(view.sentence.heads, default=0):
        return 0.0
    empty = (*left.unfilled, *(view.entry.slots[name] for name in left.call.missing))
    narrows = 0.6 * (view.profile.reads and bool(view.entry.slots) and _narrows(left))
    if any("person" in slot.roles for slot in empty):
        return max(left.rarity, narrows)
    if narrows:
        return left.rarity * narrows
    # Any name could be a person's, if the examples write it with a capital.
    named = (slot for slot in empty if slot.type is Type.NAME and not slot.roles)
    return left.rarity * 0.6 * any(Kind.NAME in view.usage.slots.get(slot.name, UNSEEN).kinds for slot in named)


def _narrows(left: Leftover) -> bool:
    """It picks among what the tool lists, as in "payments I took" and "which are mine". "My payments" may be all."""
    view, following = left.view, left.following
    if "possessive" in left.word.classes or view.profile.nouns.isdisjoint(word.key for word in view.words[: left.at]):
        return False
    if following is None:
        return left.previous is not None and "copula" in left.previous.classes
    return view.roles[left.at + 1] == "unknown" and following.kind is Kind.WORD and following.classes <= {"action"}


def turns_verb(left: Leftover) -> float:
    """As "out" does to "take", it may turn a verb round, and the tool changes something by another verb."""
    view = left.view
    is_near = bool(view.entry.slots) or any(0 < left.at - at <= 3 for at in view.sentence.heads)
    return 0.0 if view.profile.reads or view.context or view.opens_with_own_verb or not is_near else left.rarity**2


def past_tense(left: Leftover) -> float:
    """It asks about the past, and the call has no date or id that says when."""
    view = left.view
    is_fixed = any(view.words[span.start].kind in _FIXES_THE_PAST for span in left.call.reading.spans)
    return 0.0 if is_fixed or view.profile.looks_back else left.rarity


def points_back(left: Leftover) -> float:
    """It may stand for something in an earlier turn."""
    call, classes = left.call, left.word.classes
    if left.view.context:
        return 0.0
    if "pronoun" not in classes:  # "again" or "same"; or "now" before a request that does not say what it is about
        if "resuming" in classes:
            return float(left.at == 0 and not left.view.has_noun)
        return left.rarity * (0.5 if call.reading.spans and not call.missing and not left.unfilled else 1.5)
    if call.missing:  # "how big is it" lacks a thing, while "is it raining" only lacks a place
        return 1.5 * (left.rarity if _stands_for_nothing(left) else 1)
    is_open = (
        call.takes_own_zone
        or call.implied
        or any(slot.type in TEXTS or "elsewhere" in classes for slot in left.unfilled)
    )
    has_antecedent = "elsewhere" not in classes and _follows_thing(left)
    if _stands_for_nothing(left) or has_antecedent or (call.reading.spans and not is_open):
        return 0.0
    return left.rarity if is_open else (1 + left.rarity) / 2


def _follows_thing(left: Leftover) -> bool:
    """A value comes before it; or for a tool that takes none, a noun."""
    view = left.view
    if view.entry.slots:
        return any(span.stop <= left.at for span in left.call.reading.spans)
    return any(not view.words[at].classes and at not in view.sentence.heads for at in range(left.at))


def _stands_for_nothing(left: Leftover) -> bool:
    """As in "what time is it", "this week" and "the open ones"."""
    classes, roles = left.word.classes, left.view.roles
    if "pointer" in classes:
        return "near" in classes and left.following is not None and roles[left.at + 1] != "glue"
    if "picks" in classes:
        follows_order = left.view.sentence.orders_at(left.at - 1)  # "open one" does not say which
        return left.at > 0 and roles[left.at - 1] in ("own", "known") and not follows_order
    return "plural" not in classes and any(
        word and "copula" in word.classes for word in (left.previous, left.following)
    )


def joins_requests(left: Leftover) -> float:
    """It is "and" or "then": the more so before a verb, and the less before a further argument."""
    view, call = left.view, left.call
    rest = next((at for at in range(left.at + 1, len(view.words)) if view.roles[at] != "glue"), None)
    if left.at == 0:
        return float(not view.context and not view.has_noun)
    if view.context or rest is None or left.word.key == ",":
        return 0.0
    is_argument = rest in call.covered or (view.words[rest].key in view.profile.labels and rest + 1 in call.covered)
    if is_argument and all(word.classes.isdisjoint(("sequence", "pronoun")) for word in view.words[left.at : rest]):
        return left.rarity / 4
    is_command = not _COMMANDS.isdisjoint(view.words[rest].classes) and set(view.roles[: left.at]) != {"glue"}
    if is_command or "sequence" in left.word.classes:
        return 1.0
    is_new_clause = rest == left.at + 1 and rest not in call.covered and view.roles[rest:].count("unknown") > 1
    return 0.5 if is_new_clause else float(left.rarity**0.5 / 2)


_BY_CLASS = (
    *(
        ("me", person),
        ("past", past_tense),
        ("turning", turns_verb),
        ("joiner", joins_requests),
        ("sequence", joins_requests),
    ),
    *((name, points_back) for name in ("pronoun", "backward", "again", "resuming")),
)
