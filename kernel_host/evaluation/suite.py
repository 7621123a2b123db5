"""Read a file of cases, or a folder with cases, their catalogue and their settings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from kernel_host.errors import ConfigError
from kernel_host.routing.router import Router

Json = Mapping[str, Any]
_FIELDS: dict[str, type] = {"tool": str, "also": list, "arguments": dict, "missing": list}
_SETTINGS = ("timezone", "now", "language", "exact")
_ALIKE = 0.61
_LISTS_OF_OBJECTS = ("tools", "history", "lessons", "calls")


@dataclass(frozen=True, slots=True)
class Suite:
    tools: Sequence[Json]
    cases: Sequence[Json]
    timezone: str = "UTC"
    now: datetime | None = None
    language: str | None = None
    exact: bool = True
    """Whether strings must match to the letter."""

    def router(self, tools: Sequence[Json]) -> Router:
        now = self.now
        return Router.from_tools(
            tools, timezone=self.timezone, clock=(lambda: now) if now else None, language=self.language
        )


def load_suite(folder: Path) -> Suite:
    """Raises `ConfigError`."""
    cases, catalogue, path = load_cases(folder / "cases.jsonl"), folder / "catalogue.json", folder / "settings.json"
    tools = _parse(_read(catalogue), str(catalogue))
    if not isinstance(tools, list):
        raise ConfigError(f"{catalogue} must hold a list of tools.")
    settings = _parse(_read(path), str(path)) if path.exists() else {}
    try:
        now = datetime.fromisoformat(settings["now"]) if settings.get("now") else None
    except (AttributeError, TypeError, ValueError) as error:
        raise ConfigError(
            f'{path} must hold an object, and its "now" a time such as 2027-03-10T09:00:00+01:00.'
        ) from error
    if misspelt := _misspelt(settings, _SETTINGS):
        raise ConfigError(f"{path}: {misspelt}.")
    # Labels that were converted from other data sets are loose about case and punctuation, and mostly have no `kind`.
    exact = bool(settings.get("exact", any("kind" in case for case in cases)))
    return Suite(tools, cases, settings.get("timezone") or "UTC", now, settings.get("language") or None, exact)


def load_cases(path: Path) -> list[Json]:
    """Read one case a line. Raises `ConfigError` with the line of a mistake."""
    cases: list[Json] = []
    if (text := _read(path)).lstrip().startswith("["):
        raise ConfigError(f"{path} holds a JSON list; write one case a line, without the brackets and commas.")
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            cases.append(_parse(line, f"{path}, line {number}"))
            if mistake := _mistake(cases[-1]):
                raise ConfigError(f"{path}, line {number}: {mistake}.")
    if not cases:
        raise ConfigError(f"{path} holds no cases.")
    return cases


def _mistake(case: Any) -> str | None:
    if not isinstance(case, dict) or not isinstance(case.get("text"), str) or not case.keys() & {"tool", "calls"}:
        return 'a case is an object with "text" and "tool" (null for none)'
    for name in _LISTS_OF_OBJECTS:
        if not isinstance(case.get(name) or [], list) or not all(isinstance(one, dict) for one in case.get(name) or ()):
            return f'"{name}" must be a list of objects'
    if not all(
        isinstance(lesson.get("text"), str) and isinstance(lesson.get("arguments") or {}, dict)
        for lesson in case.get("lessons") or ()
    ):
        return 'each lesson has a "text", a "tool" and an object of "arguments"'
    for call in (case, *(case.get("calls") or ()), *(case.get("history") or ())):
        if misspelt := _misspelt(call, (*_FIELDS, *_LISTS_OF_OBJECTS)):
            return misspelt
        if wrong := next((name for name, kind in _FIELDS.items() if not isinstance(call.get(name), kind | None)), None):
            return f'"{wrong}" has the wrong type'
        if not all(isinstance(name, str) for field in ("also", "missing") for name in call.get(field) or ()):
            return '"also" and "missing" are lists of names'
    labels = (
        values for call in (case, *(case.get("calls") or ())) for values in (call.get("arguments") or {}).values()
    )
    return (
        None
        if all(isinstance(values, list) for values in labels)
        else "give each argument a list of its accepted values"
    )


def _misspelt(given: Json, known: Sequence[str]) -> str | None:
    """Other keys are the user's own notes, and are ignored."""
    for key in given.keys() - set(known):
        if meant := get_close_matches(key.lower(), [name for name in known if name not in given], 1, _ALIKE):
            return f'"{key}" is not read; write "{meant[0]}"'
    return None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise ConfigError(f"{path} is not UTF-8; save it in that encoding.") from error


def _parse(text: str, place: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{place} is not JSON: {error}.") from error
