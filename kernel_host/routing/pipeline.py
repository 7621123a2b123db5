"""One request, taken alone, from text to decision: parse, rank, read, judge."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import prod
from operator import attrgetter

import numpy as np

from kernel_host.routing.catalogue.entry import Entry
from kernel_host.routing.catalogue.lessons import Knowledge
from kernel_host.routing.catalogue.slot import Slot, Type
from kernel_host.routing.decision import Action, Call, Cause, Decision, Neighbour, Tier
from kernel_host.routing.judge.attempt import Attempt, stop_of
from kernel_host.routing.judge.evidence import Doubt
from kernel_host.routing.judge.stops import Stop, Stopped
from kernel_host.routing.judge.verdict import Verdict, is_certain, verdict
from kernel_host.routing.limits import MAX_LOCAL_CHARS, MAX_LOCAL_WORDS
from kernel_host.routing.parse.sentence import Sentence
from kernel_host.routing.parse.words import Word
from kernel_host.routing.rank.encoder import Depth
from kernel_host.routing.rank.neighbours import Query
from kernel_host.routing.rank.vote import Tally, terms_of
from kernel_host.routing.read.draft import nested
from kernel_host.routing.read.values import Moment
from kernel_host.routing.request import Request

_CLEAR = 12.5
"""The clarity from which a skim is enough."""
HIGH_CONFIDENCE = 0.995
MEDIUM_CONFIDENCE = 0.85
_RUNNER_UP, _RUNNERS_UP = 0.35, 20
_STEER, _GROUP_EXAMPLE = 0.35, 0.65
_NO_TOOL = 0.9
"""With this much doubt about the tool, that is the reason to give, whatever else is wrong."""
_FAR = 0.45
"""Two tools that are both less similar than this to a request do not both fit it."""
_UNSERVED = 0.999
_SCORE_SCALE = 25
"""It brings the vote's log-odds to about 0 to 1, for display."""
_MAX_MEMBERS_SHOWN = 12


@dataclass(slots=True)
class Outcome:
    """A decision with what it was made from, for the dialogue to go on with."""

    decision: Decision
    request: Request
    tried: Attempt | None = None
    doubts: Sequence[Doubt] = ()
    servers: Sequence[str] = ()
    """The groups of twins that the request named."""
    vote_evidence: dict[str, float] = field(default_factory=dict)
    """What `confidence` was made of."""
    text: str = ""
    """The request with those names."""

    @property
    def is_local(self) -> bool:
        return self.decision.action in (Action.RUN, Action.CONFIRM, Action.ASK)

    @property
    def is_complete(self) -> bool:
        return self.decision.action in (Action.RUN, Action.CONFIRM)


class Pipeline:
    def __init__(self, knowledge: Knowledge, moment: Moment, *, skim_doubt: float = 1.0) -> None:
        self._skims, self._skim_doubt = knowledge.catalogue.setup.encoder.calibrated, skim_doubt
        self.knowledge, self.catalogue, self.moment = knowledge, knowledge.catalogue, moment

    def decide(self, text: str, servers: list[str] | None = None) -> Outcome:
        """`servers` are the groups of twins that the request named."""
        request = self.parse(text)
        tally, steered = self.rank(request)
        if len(text) > MAX_LOCAL_CHARS or len(request.sentence.words) > MAX_LOCAL_WORDS:
            return Outcome(self.stopped(self._ranked(tally, steered, None, []), Stopped(Stop.TOO_LONG)), request)
        similarity, unserved = self.knowledge.unserved.nearest(tally.query)
        found = verdict(self.knowledge.entries, tally, request, (similarity, unserved))
        if tally.query.depth is Depth.SKIM and found.tool_doubt.risk > self._skim_doubt:
            tally, steered = self.rank(request, thorough=True)
            similarity, unserved = self.knowledge.unserved.nearest(tally.query)
            found = verdict(self.knowledge.entries, tally, request, (similarity, unserved), found.attempts)
        decision = self._ranked(tally, steered, found, servers or [])
        names = self.catalogue.names[tally.candidates[0].position]
        names = [name for name in names if self.catalogue.tools[name].group in servers] if servers else names
        doubts = [found.tool_doubt, *found.tried.doubts]
        if similarity > _UNSERVED:
            self.stopped(decision, Stopped(Stop.REJECTED, unserved))
        elif servers and len(names) != 1:
            self.stopped(decision, Stopped(Stop.UNCLEAR_SERVER, " and ".join(servers)))
        else:
            self.judge(decision, found.tried, doubts, names)
            is_far = decision.cause is Cause.TWO_TOOLS and tally.candidates[0].nearest[0] < _FAR
            if is_far or (found.tool_doubt.risk > _NO_TOOL and decision.cause not in (Cause.NEGATION, Cause.CONDITION)):
                decision.cause, decision.reason, decision.stopped_by = Cause.NO_TOOL, "No tool fits the request.", None
        return Outcome(decision, request, found.tried, doubts, servers or (), found.evidence)

    def parse(self, text: str) -> Request:
        setup, start = self.catalogue.setup, text[:MAX_LOCAL_CHARS].removeprefix("\ufeff")
        words = self.catalogue.words(start)
        self.catalogue.speller.correct(words, self._is_known)
        return Request(Sentence(start, words, setup.language), setup.encoder, self.moment)

    def _is_known(self, word: Word) -> bool:
        setup = self.catalogue.setup
        return word.key in self.knowledge.vote.counts or setup.encoder.knows(setup.language.english(word.lower))

    def rank(self, request: Request, *, thorough: bool = False) -> tuple[Tally, list[str]]:
        """The first clear vote, or the deepest; and the groups that a keyword or a group's example steers to."""
        catalogue, vote, encoder = self.catalogue, self.knowledge.vote, request.encoder
        words = vote.shared_words(terms_of(request.sentence.words))
        by_keyword = catalogue.groups.by_keyword(request.sentence.text)
        for depth in tuple(Depth) if self._skims and not thorough else [Depth.PASS]:
            query = Query(depth, (encoder.skim if depth is Depth.SKIM else encoder.recall)(request.sentence.masked))
            tally, steered = vote.tally(query, words, self._boosts(by_keyword)), by_keyword
            similarity, example = catalogue.steering[0].nearest(query)
            if not steered and similarity >= _GROUP_EXAMPLE and similarity >= tally.candidates[0].nearest[0]:
                steered = [catalogue.steering[1][example]]
                tally = vote.tally(query, words, self._boosts(steered))
            if tally.clarity > _CLEAR:
                break
        return tally, steered

    def _boosts(self, groups: list[str]) -> dict[int, float]:
        catalogue = self.catalogue
        return {catalogue.position[name]: _STEER for group in groups for name in catalogue.groups.members[group]}

    def nearest(self, text: str) -> list[str]:
        tally = self.rank(self.parse(text), thorough=True)[0]
        return self._named(list(dict.fromkeys([*tally.ranking, *np.argsort(-tally.rough).tolist()])))

    def judge(self, decision: Decision, tried: Attempt, doubts: list[Doubt], names: list[str]) -> Decision:
        """Complete a decision with a call to one of `names`, or with the reason for none."""
        call, entry = tried.call, tried.call.view.entry
        if stopped := stop_of(tried):
            return self.stopped(decision, stopped, names[0])
        decision.best = Call(names[0], nested(entry.slots, tried.values), call.missing)
        risks = [doubt.risk for doubt in doubts]
        certainty = prod([1 - risk for risk in risks])
        decision.certainty = certainty / len(names)
        if is_certain(certainty, asks=bool(call.missing) or len(names) > 1):
            decision.exact = entry.has_wording(call.view.sentence)
            decision.filled_from = {**decision.filled_from, **call.filled_from}
            return self.called(decision, decision.best, names)
        _escalate(decision)
        gravest = max(doubts, key=lambda doubt: doubt.risk / (1 + (doubt.part == "tool")))  # the others say more
        decision.cause, reason = gravest.explained()
        other = next((name for name, _ in decision.candidates if name not in names), "")
        decision.reason = reason.format(word=gravest.about, tool=names[0], other=other)
        decision.stopped_by = gravest.about if gravest.part in ("word", "topic", "value") else None
        return decision

    def called(self, decision: Decision, call: Call, names: list[str]) -> Decision:
        """Make a decision the call, or the question that the call needs first."""
        tools = self.catalogue.tools
        tool, entry = tools[names[0]], self.entry_of(names[0])
        decision.tool, decision.choices = tool.name, names if len(names) > 1 else []
        decision.best = Call(tool.name, call.arguments, call.missing)
        decision.arguments, decision.missing = call.arguments, call.missing
        decision.action, decision.reply = Action.ASK, None
        decision.cause = decision.stop = decision.stopped_by = None
        if decision.choices:
            groups = " or ".join(tools[name].group for name in names)
            decision.reason, decision.reply = f"Several servers have this tool; name {groups}.", f"Which one: {groups}?"
        elif call.missing:
            decision.reason = f"{tool.name} needs {', '.join(call.missing)}, which the request does not state."
            decision.reply = _question(entry.slots[call.missing[0]])
        elif tool.read_only and self.catalogue.setup.encoder.calibrated:
            decision.action, decision.reason = Action.RUN, f"The request fits {tool.name}, which only reads."
        else:
            why = "no constants were fitted for this encoder" if tool.read_only else "it is not marked read-only"
            decision.action, decision.reason = Action.CONFIRM, f"The request fits {tool.name}; confirm it, as {why}."
        return decision

    def stopped(self, decision: Decision, stopped: Stopped, tool: str | None = None) -> Decision:
        _escalate(decision)
        decision.certainty, decision.best = 0.0, None
        decision.cause, reason = stopped.stop.value
        decision.reason = reason.format(word=stopped.word, tool=tool or decision.candidates[0][0])
        decision.stop, decision.stopped_by = stopped.stop.name.lower(), stopped.word or None
        return decision

    def entry_of(self, tool: str) -> Entry:
        return self.knowledge.entries[self.catalogue.position[tool]]

    def _ranked(self, tally: Tally, steered: list[str], found: Verdict | None, servers: list[str]) -> Decision:
        """An escalation, as yet without a reason: the candidates, and the tools that the chat model would be shown."""
        catalogue, candidates = self.catalogue, tally.candidates
        names, first = catalogue.names, candidates[0].position
        confidence = found.confidence if found else 0.0
        tier = (
            Tier.HIGH
            if confidence >= HIGH_CONFIDENCE
            else Tier.MEDIUM
            if confidence >= MEDIUM_CONFIDENCE or steered
            else Tier.LOW
        )
        scored = [(name, one.score / _SCORE_SCALE) for one in candidates for name in names[one.position]]
        if servers:
            scored.sort(key=lambda pair: (-pair[1], catalogue.tools[pair[0]].group not in servers))
        else:
            confidence /= len(names[first])
        floor = tally.rough.item(first) - _RUNNER_UP
        runners_up = tally.ranking[:_RUNNERS_UP] if tier is Tier.MEDIUM else []
        close = self._named([one for one in runners_up if tally.rough.item(one) >= floor])
        routed = steered + catalogue.groups.of(names[first])
        offered = catalogue.groups.offer(tier, routed, close, self._named(tally.ranking))
        decision = Decision(Action.ESCALATE, "", candidates=scored, confidence=confidence, tier=tier, offered=offered)
        decision.margin = found.margin / _SCORE_SCALE if found else 0.0
        for one in filter(attrgetter("known_nearest"), candidates[:3]):
            similarity, masked = one.nearest
            text = self.knowledge.entries[one.position].as_written(masked)
            decision.neighbours.append(Neighbour(text, names[one.position][0], similarity))
        return decision

    def _named(self, positions: list[int]) -> list[str]:
        names = self.catalogue.names
        return [name for position in positions for name in names[position]]


def _escalate(decision: Decision) -> None:
    decision.action, decision.tool, decision.reply, decision.stop = Action.ESCALATE, None, None, None
    decision.arguments, decision.missing, decision.choices, decision.exact = {}, [], [], False


def _question(slot: Slot) -> str:
    name = " ".join(slot.words) or slot.name
    if slot.type is Type.BOOLEAN:
        return f"{name.capitalize()}: yes or no?"
    members = list(dict.fromkeys(map(str, slot.choices.values())))
    return f"Which {name}? ({', '.join(members)})" if 0 < len(members) <= _MAX_MEMBERS_SHOWN else f"Which {name}?"
