"""A request, parsed once for all the tools that read it."""

from dataclasses import dataclass, field

from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.rank.encoder import Encoder, Vector
from kernel_host.routing.read.values import Moment
from kernel_host.routing.read.word_votes import features


@dataclass(slots=True)
class Request:
    sentence: Sentence
    encoder: Encoder
    moment: Moment
    _features: Vector | None = field(default=None, init=False)

    @property
    def features(self) -> Vector:
        if self._features is None:
            self._features = features(self.sentence, self.encoder)
        return self._features
