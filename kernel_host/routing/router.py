"""The router: a request in, a `Decision` out. It runs nothing and calls no chat model."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from kernel_host.errors import ConfigError
from kernel_host.routing import answers, evidence, rules, wording
from kernel_host.routing import decision as decisions
from kernel_host.routing.calls.draft import Call
from kernel_host.routing.calls.forms import Setting
from kernel_host.routing.calls.stop import Stop
from kernel_host.routing.catalogue import Catalogue
from kernel_host.routing.choice import contest, stands_out, verdict
from kernel_host.routing.decision import Action, Cause, Decision, Tier
from kernel_host.routing.encoder import DEFAULT_MODEL, Progress, load_encoder
from kernel_host.routing.entry import Entry
from kernel_host.routing.groups import MAX_OFFERED
from kernel_host.routing.request import Request
from kernel_host.routing.settings import DEFAULT_EXAMPLES, IndexSettings
from kernel_host.schema import problem

Records = Sequence[Mapping[str, Any]]
GroupSettings = Mapping[str, Mapping[str, Any]]
Clock = Callable[[], datetime]


class Router:
    """Build one with `from_tools` or `open`. Not for use from several threads while it learns."""

    def __init__(
        self,
        tools: Records,
        groups: GroupSettings | None,
        timezone: str | tzinfo | None,
        clock: Clock | None,
        settings: IndexSettings,
        cache: Path | None = None,
        progress: Progress | None = None,
    ) -> None:
        tools = [_as_mcp(tool) for tool in tools]
        self._made_from = tools, groups, timezone, clock, settings, cache
        self.save_error: OSError | None = None
        self._lessons: list[tuple[str, tuple[Any, ...]]] = []
        self._zone, self._clock = _zone(timezone), clock or datetime.now
        encoder = self._encoder = load_encoder(settings.model)
        self._catalogue = Catalogue(tools, groups or {}, encoder, settings.examples, self._setting(), cache, progress)
        self.model, self.calibrated = settings.model, encoder.calibrated
        self.embedded = self._catalogue.embedded
        """How many texts had to be embedded to build this router."""
        self.groups = self._catalogue.groups.members
        known = sorted(self._catalogue.tools.values(), key=lambda tool: not tool.yields)
        self.topics = list(dict.fromkeys((tool.capabilities or [tool.group])[0] for tool in known))

    @classmethod
    def from_tools(
        cls,
        tools: Records,
        *,
        groups: GroupSettings | None = None,
        timezone: str | tzinfo | None = None,
        clock: Clock | None = None,
        model: str | None = None,
        examples: int = DEFAULT_EXAMPLES,
        language: str = "en",
    ) -> "Router":
        """A router in memory, for tools as in MCP's `tools/list`. Raises `ConfigError`."""
        return cls(tools, groups, timezone, clock, IndexSettings(model or DEFAULT_MODEL, examples))

    @classmethod
    def open(
        cls,
        tools: Records,
        folder: Path,
        *,
        groups: GroupSettings | None = None,
        timezone: str | tzinfo | None = None,
        clock: Clock | None = None,
        model: str | None = None,
        examples: int | None = None,
        language: str = "en",
        progress: Progress | None = None,
    ) -> "Router":
        """A router whose index is kept in `folder`. It remembers `model` and `examples`. Raises `ConfigError`."""
        if model and Path(model).expanduser().is_dir():
            model = str(Path(model).expanduser().resolve())
        saved = IndexSettings.load(folder)
        settings = IndexSettings(model or saved.model, examples or saved.examples)
        router = cls(tools, groups, timezone, clock, settings, folder / "cache", progress)
        if settings != saved:
            try:
                settings.save(folder)
            except OSError as error:
                raise ConfigError(f"Cannot save the index options in {folder}: {error.strerror}.") from error
        return router

    def fork(self) -> "Router":
        return Router(*self._made_from)

    def with_tools(self, tools: Records, *, groups: GroupSettings | None = None) -> "Router":
        router = Router(tools, groups, *self._made_from[2:])
        for method, lesson in list(self._lessons):
            if method == "forget" or lesson[1] is None or lesson[1] in router._catalogue.tools:
                getattr(router, method)(*lesson)
        return router

    def unusable_examples(self) -> list[tuple[str, str, str]]:
        return [
            (entry.tool.name, entry.originals[text], "it has a value that its text does not spell")
            for entry in self._catalogue.entries
            for text, usable in entry.precedents.items()
            if not usable
        ]

    def plan(self, text: str, history: Records = ()) -> list[Decision]:
        return [self.decide(text, history)]

    def decide(self, text: str, history: Records = ()) -> Decision:
        if refusal := rules.refusal(text):
            return refusal
        decision = self._route(text)
        decision.leans_on_history = wording.leans_on_earlier_turn(text[: rules.MAX_LOCAL_CHARS])
        if reply := rules.small_talk(text, self.topics):
            vote = {name: getattr(decision, name) for name in ("candidates", "confidence", "tier", "offered")}
            return Decision(Action.REPLY, "A rule answers.", reply=reply, **vote)
        return decision

    def answer(self, asked: Decision, text: str) -> Decision | None:
        """Go on from an `ask` with the user's reply. None means that the reply is a new request."""
        catalogue = self._catalogue
        if asked.tool not in catalogue.position or rules.refusal(text) or len(text) > rules.MAX_LOCAL_CHARS:
            return None
        entry = catalogue.entries[catalogue.position[asked.tool]]
        call = Call(dict(asked.arguments), list(asked.missing), dict(asked.filled_from))
        if asked.choices:
            group = catalogue.mentions_of(entry).answer(text)
            names = [name for name in asked.choices if text.strip() == name or catalogue.tools[name].group == group]
            return self._called(replace(asked), entry, names, call) if names else None
        given = answers.answered(entry.grammar, asked.missing, text, self._setting()) if asked.missing else None
        if given is None or problem(entry.tool.schema, call.arguments | given, partial=True):
            return None
        other = self.decide(text)
        if other.action is Action.REPLY or (other.tool and " " in text.strip() and other.tool != asked.tool):
            return None
        call.arguments |= given
        call.filled_from |= dict.fromkeys(given, text.strip())
        call.missing = [name for name in call.missing if name not in given]
        return self._called(replace(asked), entry, [asked.tool], call)

    def learn(self, text: str, tool: str | None, arguments: Mapping[str, Any] | None = None) -> None:
        """Make a text an example, in place of any earlier lesson on it. `tool=None`: no single call serves it.

        Raises `KernelHostError` if the tool is unknown or the arguments do not fit it.
        """
        self._catalogue.learn(text, tool, arguments or {}, self._setting())
        self._lessons.append(("learn", (text, tool, arguments)))

    def reject(self, text: str, tool: str) -> None:
        """Make a text a counterexample of a tool. Raises `KernelHostError` if the tool is unknown."""
        self._catalogue.reject(text, tool)
        self._lessons.append(("reject", (text, tool)))

    def forget(self, text: str) -> None:
        """Undo `learn` and `reject` for a text."""
        self._catalogue.forget(text)
        self._lessons.append(("forget", (text,)))

    def relearning(self, folder: Path) -> AbstractContextManager[None]:
        """A block for replaying many lessons. Their vectors are kept in `folder`, so that the next replay is quick."""
        return self._catalogue.relearning(folder)

    def nearest(self, text: str, limit: int) -> list[str]:
        if not self._catalogue.entries:
            return []
        request = Request.read(text, self._catalogue, self._setting())
        tally = evidence.count_votes(self._catalogue, request)[0]
        return self._catalogue.named(dict.fromkeys([*tally.ranking, *np.argsort(-tally.scores).tolist()]))[:limit]

    def offer(self, text: str, groups: Sequence[str] | None) -> list[str]:
        """The nearest tools of these groups, or of all."""
        ranked = self.nearest(text, len(self._catalogue.tools))
        return ranked[:MAX_OFFERED] if groups is None else self._catalogue.groups.within(groups, ranked)

    @property
    def example_count(self) -> int:
        return sum(map(len, self._catalogue.vote.rows))

    def confusable(self) -> list[tuple[str, str]]:
        """Pairs of tools whose examples are much alike, the most alike first."""
        return self._catalogue.confusable()

    def keyword_overlaps(self) -> list[tuple[str, list[str]]]:
        return self._catalogue.groups.overlaps()

    def _setting(self) -> Setting:
        return Setting(self._zone.key, self._clock().astimezone(self._zone).date(), self._encoder.frequency)

    def _route(self, text: str, *, find_twins: bool = True) -> Decision:
        catalogue = self._catalogue
        if not catalogue.entries:
            return Decision(Action.ESCALATE, "No tools are loaded.", cause=Cause.NO_TOOL)
        groups, rest = catalogue.find_twins(text) if find_twins and len(text) <= rules.MAX_LOCAL_CHARS else ([], text)
        request = Request.read(rest, catalogue, self._setting())
        tally, steered = evidence.count_votes(catalogue, request)
        attempts = [] if request.is_long else contest(catalogue.entries, tally.candidates, request)
        position = tally.candidates[0].position
        entry, names = catalogue.entries[position], catalogue.names[position]
        if groups and not (names := [name for name in names if catalogue.tools[name].group in groups]):
            return self._route(text, find_twins=False)  # those words are part of a request for another tool
        decision = evidence.weigh(catalogue, tally, steered, groups)
        is_example = entry.precedents.get(request.masked, False)
        if not attempts:
            outcome: Call | Stop = Stop(Cause.NO_PRECEDENT, "", "The request is too long for a local call.")
        elif groups and len(names) > 1:
            outcome = Stop(Cause.SEVERAL, "", "The request names several servers; name one.")
        else:
            outcome = verdict(catalogue, tally.candidates, attempts, request)
        if isinstance(outcome, Call) and decision.tier is Tier.LOW and not is_example and not stands_out(attempts):
            outcome = Stop(
                Cause.TWO_TOOLS, "", "{tool} fits, but the vote for it is weak; say more exactly what to do."
            )
        if isinstance(outcome, Call):
            decision.exact = entry.has_wording(request.atoms, request.masked)
            return self._called(decision, entry, names, outcome)
        decision.reason = outcome.reason(decision.candidates[0][0])
        decision.cause, decision.stopped_by = outcome.cause, outcome.word or None
        return decision

    def _called(self, decision: Decision, entry: Entry, names: list[str], call: Call) -> Decision:
        """Complete a decision with a call to one of `names`."""
        tool = self._catalogue.tools[names[0]]
        decision.tool, decision.choices = tool.name, names if len(names) > 1 else []
        decision.arguments, decision.missing, decision.filled_from = call.arguments, call.missing, call.filled_from
        decision.action, decision.reply = Action.ASK, None
        decision.certainty, decision.best = decision.confidence, decisions.Call(tool.name, call.arguments, call.missing)
        if decision.choices:
            groups = " or ".join(self._catalogue.tools[name].group for name in names)
            decision.reason, decision.reply = f"Several servers have this tool; name {groups}.", f"Which one: {groups}?"
        elif call.missing:
            decision.reason = f"{tool.name} needs {', '.join(call.missing)}, which the request does not state."
            decision.reply = answers.question(entry.grammar.slots[call.missing[0]])
        elif tool.read_only and self.calibrated:
            decision.action, decision.reason = Action.RUN, f"Every word fits {tool.name}, which only reads."
        else:
            why = "it is not marked read-only" if self.calibrated else f"no constants were fitted for {self.model}"
            decision.action, decision.reason = Action.CONFIRM, f"Every word fits {tool.name}; confirm it, as {why}."
        return decision


def _as_mcp(tool: Any) -> Any:
    tool = tool.get("function", tool) if isinstance(tool, Mapping) else tool
    return {**tool, "inputSchema": tool["parameters"]} if isinstance(tool, Mapping) and "parameters" in tool else tool


def _zone(timezone: str | tzinfo | None) -> ZoneInfo:
    try:
        if timezone is None:
            from tzlocal import get_localzone_name

            timezone = get_localzone_name() or "UTC"
        return ZoneInfo(str(timezone))
    except (LookupError, ValueError, OSError) as error:
        raise ConfigError(f"The time zone must be an IANA name such as Europe/Oslo; set TZ to one. {error}") from error
