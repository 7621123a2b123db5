"""Tells an unknown key that may have been meant to restrict, and so must not be ignored, from a harmless one."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

ALLOW_LISTS = ("includeTools", "tools", "allowedTools", "enabledTools", "enabled_tools")
DENY_LISTS = ("excludeTools", "disabledTools", "disabled_tools")
RESTRICTING_KEYS = (*ALLOW_LISTS, *DENY_LISTS, "private", "enabled", "disabled", "defaults", "counterexamples")

_ALIKE = 0.8
# With these words, `true` restricts nothing; with the others, it is `false` or an empty list that does not.
_GRANTS = re.compile(r"(?<![a-z])(?:allow|enabl|activ|includ|permit|white_?list|expos|visib|public|shar|send)")
_WITHHOLDS = re.compile(
    r"(?<![a-z])(?:priva|confiden|sensitiv|secret(?![a-z])|redact|exclu|disab|disallow|den(?:y|ied)|block|ban(?![a-z])"
    r"|black_?list|forbid|prohibit|restrict|hid(?:e|den)|ignor|skip|omit|filter|only|read_?only|never|no(?![a-z])"
    r"|inactiv|off(?![a-z])|sandbox|permission|confirm|ask(?![a-z])|approval|pinned|safe)"
)
_WORD_BREAK = re.compile(r"[^A-Za-z]+|(?<=[a-z])(?=[A-Z])")


def resembled(key: str, known: Iterable[str]) -> str | None:
    """The known key of which this one looks like a misspelling."""
    by_letters = {_letters(name): name for name in reversed(list(known))}
    nearest = get_close_matches(_letters(key), by_letters, n=1, cutoff=_ALIKE)
    return by_letters[nearest[0]] if nearest else None


def may_restrict(key: str, value: Any, known: Iterable[str]) -> bool:
    """Judge an unknown key of an entry by the key that it resembles, by its words, and by the keys inside it."""
    meant = resembled(key, known)
    if meant in ("readOnly", "autoApprove", "alwaysAllow") and isinstance(value, list) and "dis" not in key.lower():
        return False  # without these lists, more calls need confirmation
    if meant in RESTRICTING_KEYS:
        return _restricts(value, grants=meant in (*ALLOW_LISTS, "enabled")) or _says_so(key, value)
    return meant != "examples" and _says_so(key, value)  # the keys in there are the names of tools


def _says_so(key: str, value: Any) -> bool:
    words = _WORD_BREAK.sub("_", key[:100]).lower()
    if _WITHHOLDS.search(words):
        return _restricts(value, grants=False)
    if _GRANTS.search(words):
        return _restricts(value, grants=True)
    if isinstance(value, list):  # a misspelt "args" may hold --read-only
        return any(_says_so(item, True) for item in value if isinstance(item, str) and item.startswith("--"))
    return isinstance(value, dict) and any(_says_so(name, item) for name, item in value.items())


def _restricts(value: Any, *, grants: bool) -> bool:
    return value is not True if grants else bool(value)


def _letters(key: str) -> str:
    return re.sub(r"[^a-z]", "", key[:100].lower())
