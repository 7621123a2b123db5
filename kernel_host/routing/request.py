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
    _features: dict[bool, Vector] = field(default_factory=dict, init=False)

    def term(self, at: int) -> Term:
        return self.encoder.term(self.sentence.masks[at] or self.sentence.words[at].lower)

    def features(self, *, in_context: bool) -> Vector:
        if in_context not in self._features:
            self._features[in_context] = features(self.sentence, self.encoder, in_context=in_context)
        return self._features[in_context]
