"""A request, parsed once for all the tools that read it."""

from dataclasses import dataclass, field

from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.rank.encoder import Encoder, Term, Vector
from kernel_host.routing.read.values import Moment
from kernel_host.routing.read.word_votes import features


@dataclass(slots=True)
class Request:
    sentence: Sentence
    encoder: Encoder
    moment: Moment
    _features: Vector | None = field(default=None, init=False)

    def term(self, at: int) -> Term:
        return self.encoder.term(self.sentence.masks[at] or self.sentence.words[at].lower)

    @property
    def features(self) -> Vector:
        if self._features is None:
            self._features = features(self.sentence, self.encoder)
        return self._features
