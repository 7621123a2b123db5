"""Make an example, a lesson or a counterexample into a sample that an entry can take in."""

from typing import Any

from kernel_host.routing.catalogue.alignment import Alignment, Spelling, align
from kernel_host.routing.catalogue.entry import Entry, Sample
from kernel_host.routing.catalogue.slot import TEXTS, Type
from kernel_host.routing.parse.words import Kind
from kernel_host.routing.read.search import read
from kernel_host.routing.read.surroundings import cue_at
from kernel_host.routing.read.values import Moment
from kernel_host.routing.read.view import View
from kernel_host.routing.request import Request


def aligned(entry: Entry, sample: Sample, moment: Moment) -> Sample:
    """Work out which of a sample's words are values."""
    if sample.arguments is not None:
        sample.alignment = align(sample.sentence, sample.arguments, entry.slots, moment)
        _drop_own_zone(entry, sample.alignment.unspelled, {moment.zone} if sample.learned else {moment.zone, "UTC"})
    elif not entry.slots:
        sample.alignment = Alignment()
    else:
        # Without the words' votes, which every start would have to work out for every tool.
        request = Request(sample.sentence, entry.encoder, moment)
        sample.alignment = _guessed(View(entry, request, voting=False))
    return sample


def _drop_own_zone(entry: Entry, unspelled: dict[str, Any], own: set[str]) -> None:
    """The user's zone goes without saying. Authors, who cannot know it, write UTC in its place."""
    for name, value in list(unspelled.items()):
        if (
            name in entry.slots
            and entry.slots[name].type is Type.ZONE
            and str(value).removeprefix("Etc/") in {zone.removeprefix("Etc/") for zone in own}
        ):
            del unspelled[name]


def _guessed(view: View) -> Alignment | None:
    """For an example without arguments. None if a word might be a value that the reading missed.

    As wording, such a word would later be dropped from calls.
    """
    entry, alignment = view.entry, Alignment()
    spans = [span for span in read(view).spans if "typed" in span.clues or span.score > 4]
    for span in spans:
        use = span.target.use
        alignment.spellings += [
            Spelling(span.slot, start, stop, [use.form(span.slot, view.words[start])]) for start, stop, _ in span.items
        ]
    covered, used = alignment.covered(), sum(span.slot.bits for span in spans)
    unfilled = [slot for slot in entry.slots.values() if not slot.bits & used]
    takes_words = any(slot.type in TEXTS and Kind.WORD in slot.kinds for slot in unfilled)
    for at, (word, role) in enumerate(zip(view.words, view.roles, strict=True)):
        follows_preposition = (cue := cue_at(view.sentence, at)) >= 0 and "preposition" in view.words[cue].classes
        is_option = "constraint" in word.classes or any(
            word.key in slot.described for slot in unfilled if not slot.required
        )
        may_be_value = role in ("value", "name") or (
            role == "unknown" and (is_option or (takes_words and follows_preposition))
        )
        if at not in covered and may_be_value and (unfilled or role == "value"):
            return None
    return alignment
