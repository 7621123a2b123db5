"""The router: a request in, a `Decision` out. It runs nothing and calls no chat model."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from kernel_host.errors import ConfigError
from kernel_host.routing.catalogue.catalogue import Catalogue, GroupSettings, Records, Setup
from kernel_host.routing.catalogue.groups import MAX_OFFERED
from kernel_host.routing.catalogue.lessons import Lessons
from kernel_host.routing.catalogue.tool import Tool, as_mcp
from kernel_host.routing.decision import Action, Cause, Decision
from kernel_host.routing.dialogue.dialogue import Dialogue
from kernel_host.routing.dialogue.small_talk import refusal, small_talk
from kernel_host.routing.language import language_of_examples, load_language
from kernel_host.routing.pipeline import Pipeline
from kernel_host.routing.rank.encoder import load_encoder
from kernel_host.routing.rank.model_files import DEFAULT_MODEL
from kernel_host.routing.rank.vectors import Progress
from kernel_host.routing.read.values import Moment
from kernel_host.routing.settings import DEFAULT_EXAMPLES, IndexSettings

Clock = Callable[[], datetime]


class Router:
    """Build one with `from_tools` or `open`. Threads can share it."""

    def __init__(
        self,
        catalogue: Catalogue,
        lessons: Lessons,
        model: str,
        zone: ZoneInfo,
        clock: Clock,
        *,
        skim_doubt: float = 1.0,
    ) -> None:
        self._skim_doubt = skim_doubt
        self._catalogue, self._lessons, self._zone, self._clock = catalogue, lessons, zone, clock
        self.model, self.calibrated = model, catalogue.setup.encoder.calibrated
        self.language = catalogue.setup.language.code
        self.embedded = catalogue.embedded
        """How many texts had to be embedded to build this router."""
        self.save_error = catalogue.save_error
        """Why the index could not be saved, if it could not. The router works all the same."""
        self.groups = catalogue.groups.members
        known = sorted(catalogue.tools.values(), key=lambda tool: not tool.is_fallback)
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
        language: str | None = None,
    ) -> "Router":
        """A router in memory, for tools as in MCP or in OpenAI's Chat or Responses API. Raises `ConfigError`."""
        settings = IndexSettings(model or DEFAULT_MODEL, examples)
        return cls._build(tools, groups, timezone, clock, settings, language)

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
        language: str | None = None,
        progress: Progress | None = None,
    ) -> "Router":
        """A router whose index is kept in `folder`. It remembers `model` and `examples`. Raises `ConfigError`."""
        if model and Path(model).expanduser().is_dir():
            model = str(Path(model).expanduser().resolve())
        saved = IndexSettings.load(folder)
        settings = IndexSettings(model or saved.model, examples or saved.examples)
        router = cls._build(tools, groups, timezone, clock, settings, language, folder / "cache", progress)
        if settings != saved:
            try:
                settings.save(folder)
            except OSError as error:
                router.save_error = error
        return router

    @classmethod
    def _build(
        cls,
        tools: Records,
        groups: GroupSettings | None,
        timezone: str | tzinfo | None,
        clock: Clock | None,
        settings: IndexSettings,
        language: str | None,
        cache: Path | None = None,
        progress: Progress | None = None,
    ) -> "Router":
        zone, clock = _zone(timezone), clock or partial(datetime.now, UTC)
        spoken = language_of_examples(_example_texts(tools)) if language is None else load_language(language)
        setup = Setup(load_encoder(settings.model), spoken, settings.examples, cache)
        catalogue = Catalogue(tools, groups or {}, setup, _moment(zone, clock), progress=progress)
        return cls(catalogue, Lessons(catalogue), settings.model, zone, clock)

    def fork(self, *, skim_doubt: float = 1.0) -> "Router":
        """A router for the same tools, without any lessons. It shares all else, and so costs next to nothing.

        A skim that leaves a greater chance than `skim_doubt` of the wrong tool is followed by a pass. A low one is
        slower, and tells the surest calls apart better.
        """
        return self._with(self._catalogue, Lessons(self._catalogue), min(skim_doubt, self._skim_doubt))

    def with_tools(self, tools: Records, *, groups: GroupSettings | None = None) -> "Router":
        """A router for changed tools, with these lessons. Only what changed is built. Raises `ConfigError`."""
        catalogue = Catalogue(tools, groups or {}, self._catalogue.setup, self._now(), self._catalogue)
        return self._with(catalogue, self._lessons.moved(catalogue, self._now()), self._skim_doubt)

    def _with(self, catalogue: Catalogue, lessons: Lessons, skim_doubt: float) -> "Router":
        return Router(catalogue, lessons, self.model, self._zone, self._clock, skim_doubt=skim_doubt)

    def decide(self, text: str, history: Records = ()) -> Decision:
        """One call for the whole request, or none. `history` holds the earlier calls, oldest first."""
        return self._decisions(text, history, several=False)[0]

    def plan(self, text: str, history: Records = ()) -> list[Decision]:
        """A decision for each call of a request, in order, if all are certain. Otherwise what `decide` gives."""
        return self._decisions(text, history, several=True)

    def answer(self, asked: Decision, text: str) -> Decision | None:
        """Go on from an `ask` with the user's reply. None means that the reply is no answer to it."""
        if (
            asked.tool not in self._catalogue.tools
            or refusal(text)
            or small_talk(text, [], self._catalogue.setup.language)
        ):
            return None
        outcome = self._dialogue().answer(asked, text)
        return outcome.decision if outcome else None

    def learn(self, text: str, tool: str | None, arguments: Mapping[str, Any] | None = None) -> None:
        """Make a text an example, in place of any earlier lesson on it. `tool=None`: no single call serves it.

        The same lesson a second time lets that wording run even with a value that the text does not spell.
        Raises `KernelHostError` if the tool is unknown or the arguments do not fit it.
        """
        self._lessons.learn(text, tool, arguments or {}, self._now())

    def reject(self, text: str, tool: str) -> None:
        """Make a text a counterexample of a tool. Raises `KernelHostError` if the tool is unknown."""
        self._lessons.reject(text, tool)

    def forget(self, text: str) -> None:
        """Undo `learn` and `reject` for a text."""
        self._lessons.forget(text)

    def relearning(self, folder: Path | None = None) -> AbstractContextManager[None]:
        """A block for many lessons, which take effect at its end. A folder keeps their vectors for the next time."""
        return self._lessons.replaying(folder)

    def nearest(self, text: str, limit: int) -> list[str]:
        return self._dialogue().pipeline.nearest(text)[:limit] if self._catalogue.entries else []

    def offer(self, text: str, groups: Sequence[str] | None) -> list[str]:
        """The nearest tools of these groups, or of all."""
        ranked = self.nearest(text, len(self._catalogue.tools))
        return ranked[:MAX_OFFERED] if groups is None else self._catalogue.groups.within(groups, ranked)

    @property
    def example_count(self) -> int:
        return sum(len(entry.neighbours.texts) for entry in self._lessons.knowledge().entries)

    def unusable_examples(self) -> list[tuple[str, str, str]]:
        """The tool, the text and the reason, for each example that counts for the choice of tool alone."""
        return [
            (entry.profile.tool.name, sample.text, _UNREAD if slot is None else _UNSPELLED.format(slot))
            for entry in self._catalogue.entries
            if not entry.profile.tool.is_fallback
            for sample, slot in entry.unusable.values()
        ]

    def confusable(self) -> list[tuple[str, str]]:
        """Pairs of tools whose examples are much alike, the most alike first."""
        return self._catalogue.confusable()

    def keyword_overlaps(self) -> list[tuple[str, list[str]]]:
        return self._catalogue.groups.overlaps()

    def _decisions(self, text: str, history: Records, *, several: bool) -> list[Decision]:
        if refused := refusal(text):
            return [refused]
        if self._catalogue.entries:
            decisions = [one.decision for one in self._dialogue().decide(text, history, several=several)]
        else:
            decisions = [Decision(Action.ESCALATE, "No tools are loaded.", cause=Cause.NO_TOOL)]
        if reply := small_talk(text, self.topics, self._catalogue.setup.language):
            vote = {name: getattr(decisions[0], name) for name in ("candidates", "confidence", "tier", "offered")}
            return [Decision(Action.REPLY, "A rule answers.", reply=reply, **vote)]
        return decisions

    def _dialogue(self) -> Dialogue:
        pipeline = Pipeline(self._lessons.knowledge(), self._now(), skim_doubt=self._skim_doubt)
        return Dialogue(pipeline, self._lessons.repeated)

    def _now(self) -> Moment:
        return _moment(self._zone, self._clock)


_UNREAD = "it is not clear which of its words are values; give its arguments"
_UNSPELLED = "its text does not spell the value of {}"


def _example_texts(tools: Records) -> Iterator[str]:
    taught = (Tool.from_record(one) for one in tools if as_mcp(one).get("examples"))
    return (example.text for tool in taught for example in tool.examples[:3])


def _moment(zone: ZoneInfo, clock: Clock) -> Moment:
    return Moment(zone.key, clock().astimezone(zone).date())


def _zone(timezone: str | tzinfo | None) -> ZoneInfo:
    try:
        if timezone is None:
            from tzlocal import get_localzone_name

            timezone = get_localzone_name() or "UTC"
        return ZoneInfo(str(timezone))
    except (LookupError, ValueError, OSError) as error:
        raise ConfigError(f"The time zone must be an IANA name such as Europe/Oslo; set TZ to one. {error}") from error
