"""A request, parsed and encoded once for all the tools that read it."""

from dataclasses import dataclass, field

from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.rank.encoder import Vector
from kernel_host.routing.read.values import Moment
from kernel_host.routing.read.word_votes import features, word_vectors


@dataclass(slots=True)
class Request:
    sentence: Sentence
    vector: Vector
    encoded: Vector
    moment: Moment
    _vectors: Vector | None = field(default=None, init=False)
    _features: Vector | None = field(default=None, init=False)

    @property
    def word_vectors(self) -> Vector:
        if self._vectors is None:
            self._vectors = word_vectors(self.sentence, self.encoded)
        return self._vectors

    @property
    def features(self) -> Vector:
        if self._features is None:
            self._features = features(self.sentence, self.word_vectors)
        return self._features
