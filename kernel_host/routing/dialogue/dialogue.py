"""A request in its conversation: an answer, a follow-up, one request of its own, or several."""

from collections.abc import Mapping, Sequence
from typing import Any

from kernel_host.routing.catalogue.entry import Sample
from kernel_host.routing.decision import Decision
from kernel_host.routing.dialogue.answers import answered
from kernel_host.routing.dialogue.follow_ups import followed
from kernel_host.routing.dialogue.history import PastCall, open_question, past_calls
from kernel_host.routing.dialogue.pieces import pieces_of
from kernel_host.routing.dialogue.replay import replayed
from kernel_host.routing.dialogue.several import as_one, as_several
from kernel_host.routing.dialogue.twin_names import with_twin_names
from kernel_host.routing.dialogue.wording import leans_on_history, with_mended_opening
from kernel_host.routing.pipeline import Outcome, Pipeline


class Dialogue:
    def __init__(self, pipeline: Pipeline, repeated: Mapping[str, tuple[int, Sample]]) -> None:
        self.pipeline, self._repeated = pipeline, repeated

    def decide(self, text: str, history: Sequence[Mapping[str, Any]], *, several: bool) -> list[Outcome]:
        earlier = past_calls(history, self.pipeline)
        if earlier and (asked := open_question(earlier[-1])):
            if answer := self.answer(asked, text):
                return [answer]
            earlier = []
        whole = self._after(text, earlier)
        if len(pieces := pieces_of(whole.request.sentence)) < 2:
            return [whole]
        if several:
            return as_several(self.pipeline, whole, pieces, earlier, self._after)
        return [as_one(self.pipeline, whole, pieces, self._after)]

    def answer(self, asked: Decision, text: str) -> Outcome | None:
        return answered(self.pipeline, asked, text, self._alone)

    def _after(self, text: str, earlier: Sequence[PastCall]) -> Outcome:
        alone = self._alone(text)
        if not earlier:
            return alone
        if mended := with_mended_opening(alone.request.sentence):
            alone = self._alone(mended)
        return followed(self.pipeline, alone, earlier, self._alone)

    def _alone(self, text: str) -> Outcome:
        outcome = with_twin_names(self.pipeline, text)
        outcome.text = text
        outcome.decision.leans_on_history = leans_on_history(outcome)
        return replayed(self.pipeline, outcome, self._repeated) if self._repeated else outcome
