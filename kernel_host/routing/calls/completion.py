"""Add the arguments that no word spells, and find those that are still missing."""

import json
from itertools import pairwise

from kernel_host.routing.calls import implied
from kernel_host.routing.calls.draft import Draft
from kernel_host.routing.calls.slots import Slot, Type, counts_results
from kernel_host.routing.calls.stop import Stop
from kernel_host.routing.decision import Cause
from kernel_host.routing.text.lexicon import ASKING, FILLER, keys

_ORDINALS = keys("first last latest top final")
_AGREEMENT = 0.8


def complete(draft: Draft) -> None:
    grammar, call = draft.grammar, draft.call
    if not _ORDINALS.isdisjoint(draft.keys):
        _count_one(draft)
    for name, knowledge in grammar.implied.items():
        _imply(draft, grammar.slots[name], knowledge)
    absent = [slot for slot in grammar.required if slot.name not in call.arguments]
    zones = [slot.name for slot in absent if slot.type is Type.ZONE]
    if len(zones) == 1:
        call.arguments[zones[0]], call.filled_from[zones[0]] = draft.setting.zone, "(your time zone)"
    call.missing = [slot.name for slot in absent if slot.name not in call.arguments]
    if any(slot.type is Type.JSON for slot in absent):
        raise Stop(Cause.NO_PRECEDENT, "", "{tool} takes a nested object, which only typed JSON can fill locally.")


def _count_one(draft: Draft) -> None:
    """Where examples have "the first 5 lines", "the first line" is a count of one."""
    call, count = draft.call, draft.grammar.chain.count
    for cue, noun in pairwise(draft.wording):
        if cue.key not in _ORDINALS or noun.start - cue.end > 1 or noun.word.endswith("s") or noun.key in FILLER:
            continue
        for values in draft.grammar.values.values():
            name = values.slot.name
            is_precedent = min(count(cue.key, values), count(values, noun.key)) >= 1
            if is_precedent and counts_results(values.slot) and name not in call.arguments:
                call.arguments[name], call.filled_from[name] = 1, f"{cue.text} {noun.text}"


def _imply(draft: Draft, slot: Slot, knowledge: implied.Implied) -> None:
    call, content = draft.call, draft.keys - FILLER
    found = {value: words for words, value in knowledge.triggers if words <= content}
    if slot.name in call.arguments:
        found = {value: words for value, words in found.items() if not words - ASKING <= slot.described}
        if slot.type is Type.NAME or found.keys() <= {implied.encode(call.arguments[slot.name])}:
            return
    elif (same := knowledge.by_wording.get(content)) is not None:
        found = {same: found.get(same, frozenset())}
    elif not found and content.isdisjoint(knowledge.doubtful):
        found = _agreed(slot, knowledge)
    if len(found) != 1 or slot.name in call.arguments:
        telling = knowledge.doubtful.union(*found.values())
        word = next(atom.text for atom in draft.wording if atom.key in telling)
        raise Stop(Cause.AMBIGUOUS, word, "It is not clear what “{word}” says about {other}.", other=slot.name)
    ((value, words),) = found.items()
    draft.triggers |= words
    if value != implied.ABSENT:
        call.arguments[slot.name] = json.loads(value)
        said = " ".join(atom.text for atom in draft.wording if atom.key in words)
        call.filled_from[slot.name] = said or "(the examples agree)"


def _agreed(slot: Slot, knowledge: implied.Implied) -> dict[str, frozenset[str]]:
    """The value that examples take when nothing prompts one."""
    for value, count in knowledge.unprompted.most_common(1):
        if count >= _AGREEMENT * knowledge.unprompted.total():
            return {value: frozenset()}
        if slot.required:
            raise Stop(Cause.NO_PRECEDENT, "", "The examples of {tool} disagree on {other}; state it.", other=slot.name)
    return {implied.ABSENT: frozenset()}
