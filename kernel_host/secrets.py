"""Knows the secrets that were configured and hides them; spots text that may hold one that was not.

Every pattern here takes time linear in the text: each starts at a word's edge or at a literal, and never retries.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote

T = TypeVar("T")

REDACTED = "[redacted]"
PROVIDER_KEYS = ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "INTENT_ROUTER_API_KEY")
MIN_SECRET_CHARS = 6
"""Hiding anything shorter would blank out ordinary words and numbers."""

# Stand-ins and well-known defaults. They guard nothing, and are words that people need in their requests.
_STAND_INS = frozenset(
    "ollama lm-studio lmstudio not-needed unused anything placeholder changeme example default password secret "  # noqa: SIM905
    "postgres enabled disabled required optional bearer oauth2".split()
)
_SECRET_WORD = re.compile(
    r"(?:password|passwd|passphrase|passcode|secrets?|token|credentials?|authorization|cookie"
    r"|(?:api|access|secret|private|licen[cs]e|subscription|auth|app|master|signing|encryption|account)_?key"
    r"|_(?:pass|pat|pw)|[^_]_?pwd)(?:_(?:\d{1,3}|prod|production|staging|dev|test|value|b64|base64))?$"
)
_MAYBE_SECRET_WORD = re.compile(r"(?:keys?|auth|sig|signature|session|bearer|jwt|_code)$|secret|token|passw")
_WORD_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])")
_PATH = re.compile(r"(?:~|\.{1,2})[/\\]|[A-Za-z]:[/\\]|/[a-z._-]++/|/[A-Z][a-z]++/|https?://")

_ISSUED = re.compile(
    r"""(?<![\w-])(?:
        (?:sk|pk|rk)[-_](?=[\w-]{0,60}\d|[\w-]{32})[\w-]{8,}+
      | (?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|gsk_|xai-|pplx-|tvly-|ntn_|lin_api_|sbp_|whsec_|shpat_)
        [\w-]{10,}+
      | (?:hf|npm|secret)_[A-Za-z0-9]{24,}+
      | (?:AIza|ya29\.|pypi-Ag)[\w-]{20,}+
      | (?:AKIA|ASIA)[A-Z0-9]{16}
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+
    )""",
    re.VERBOSE | re.ASCII,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY")
_URL_USER = re.compile(r"://([^\s/:@]*+)(?::([^\s/]*))?@")
_SCHEME = re.compile(r"\b(bearer|basic|token) ++([\w.~+/=|:-]++)", re.IGNORECASE)
_LABEL = re.compile(r"""(?<![\w-])([\w-]++)["']?[ \t]*+[=:][ \t]*+""")
_VALUE = re.compile(r""""([^"\n]{1,4096}+)"|'([^'\n]{1,4096}+)'|([^\s;&"']{1,4096})""")
_RUN = re.compile(r"[A-Za-z0-9+_-]{20,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_HEX = re.compile(r"[0-9a-fA-F-]+")
_SPOKEN_WORD = re.compile(
    r"(?<![a-z])(?:(?P<chosen>pass(?:word|wd|phrase|code|wort)|pin(?= (?:code|number|is)\b|[:=])|pw|pwd(?=[:=]| is)"
    r"|credentials|cvv)|secret|token|(?:api|access|private|licen[cs]e)[ _-]?key|otp|(?:2fa|recovery|security) code"
    r"|(?P<loose>key|login|auth))(?![a-z])",
    re.IGNORECASE,
)
_CARD = re.compile(r"(?<![\d.-])[3-6]\d{3}(?:[ -]?\d){11,12}(?![\d-])")


class Secrets:
    """The secrets that one host knows. It only grows, and may be read from any thread."""

    def __init__(self) -> None:
        self._forms: tuple[str, ...] = ()

    def add(self, secret: str) -> None:
        """Hide this value from now on, also where it is escaped for JSON, Python or a URL."""
        secret = secret.strip()
        if len(secret) < MIN_SECRET_CHARS or secret.casefold() in _STAND_INS or secret in self._forms:
            return
        escaped = json.dumps(secret)[1:-1]
        forms = {secret, escaped, json.dumps(escaped)[1:-1], escaped.replace("/", "\\/"), repr(secret)[1:-1]}
        forms |= {json.dumps(secret, ensure_ascii=False)[1:-1], quote(secret, safe="", errors="replace")}
        if _PRIVATE_KEY.search(secret):  # logs are redacted a line at a time
            forms |= {line for line in secret.split() if len(line) >= 20}
        self._forms = tuple(sorted({*self._forms, *forms} - {REDACTED}, key=len, reverse=True))

    def collect(self, value: object, name: str = "") -> None:
        """Add whatever looks like a credential in an environment, headers, settings, a URL or a list of arguments."""
        if isinstance(value, Mapping):
            for key, item in value.items():
                self.collect(item, str(key))
        elif isinstance(value, list | tuple):
            for before, item in pairwise(["", *value]):
                is_option = isinstance(before, str) and before.startswith("-") and "=" not in before
                self.collect(item, before if is_option and not str(item).startswith("--") else name)
        elif isinstance(value, str | int):
            for secret in _credentials(name, str(value)):
                self.add(secret)

    def collect_named(self, environ: Mapping[str, str]) -> None:
        """Like `collect`, for a whole environment, where a random-looking value is mostly some harmless id."""
        for name, value in environ.items():
            if name in PROVIDER_KEYS:
                self.add(value)
            elif _is_secret(name, value) or "@" in value or _ISSUED.match(value):
                self.collect(value, name)

    def redact(self, text: str) -> str:
        """Do this before cutting text short, or half of a secret may be left."""
        for form in self._forms:
            text = text.replace(form, REDACTED)
        return text

    def redact_data(self, data: T) -> T:
        """A copy of JSON-like data with each string redacted."""
        value: Any = data
        if isinstance(value, str):
            value = self.redact(value)
        elif isinstance(value, Mapping):
            value = {self.redact_data(key): self.redact_data(item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            value = [self.redact_data(item) for item in value]
        return cast(T, value)

    def holds_credential(self, text: str) -> bool:
        """Whether the text holds a known secret or something like one, and so must not be learned or kept."""
        return any(form in text for form in self._forms) or looks_like_credential(text)


def looks_like_credential(text: str) -> bool:
    """Whether a request seems to hold a key, token, password or card number. Hashes, ids and paths do not count."""
    return bool(
        _PRIVATE_KEY.search(text)
        or any(_embedded(text))
        or any(_is_spoken_secret(cue, text) for cue in _SPOKEN_WORD.finditer(text))
        or any(_is_random(word) for word in text.split() if "://" not in word for word in _RUN.findall(word))
        or any(_is_card(match[0]) for match in _CARD.finditer(text))
    )


def _credentials(name: str, value: str) -> Iterator[str]:
    """The secrets in one configured value: all of it, parts of it, or both."""
    if _is_secret(name, value) or _PRIVATE_KEY.search(value):
        yield value
    yield from _embedded(value)
    if value.startswith(("http://", "https://")):  # hosted servers and webhooks often carry their key in the path
        runs: Iterable[str] = _RUN.findall(value.partition("://")[2].partition("/")[2])
    else:
        runs = [value] if _RUN.fullmatch(value.rstrip("=").replace("/", "")) and not _PATH.match(value) else []
    is_id = _words(name).endswith(("_id", "_sha", "_commit", "_rev", "_hash"))
    yield from (run for run in runs if not is_id and (_is_random(run) or (len(run) >= 32 and _HEX.fullmatch(run))))


def _embedded(text: str) -> Iterator[str]:
    """Secrets that the text itself marks as such: by an issuer's prefix, a URL's syntax, a scheme or a label."""
    yield from _ISSUED.findall(text)
    for user, password in _URL_USER.findall(text):
        if password:
            yield from (password, unquote(password), f"{user}:{password}@")
            yield base64.b64encode(unquote(f"{user}:{password}").encode(errors="replace")).decode()
        elif len(user) >= 20:
            yield user
    for scheme, token in _SCHEME.findall(text):
        if _is_unwordlike(token) or (scheme.lower() == "bearer" and len(token) >= 12):
            yield token
    for label in _LABEL.finditer(text):
        if _MAYBE_SECRET_WORD.search(words := _words(label[1])) or _SECRET_WORD.search(words):
            found = _VALUE.match(text, label.end())
            if found and _is_secret(label[1], value := found[found.lastindex or 0]):
                yield from (value, unquote(value))


def _words(name: str) -> str:
    """`X-Api-Key`, `--api-key` and `apiKey` all end in `_api_key`."""
    return "_" + _WORD_BREAK.sub("_", name[-100:]).strip("_").lower()


def _is_secret(name: str, value: str) -> bool:
    words = _words(name)
    if words in ("_pwd", "_oldpwd") and name.isupper() and value.startswith(("/", "\\")):
        return False
    if _PATH.match(value):  # the name of a key file, or a token's endpoint
        return False
    if words == "_pwd" or _SECRET_WORD.search(words):
        return True
    return bool(_MAYBE_SECRET_WORD.search(words)) and _is_unwordlike(value)


def _is_unwordlike(value: str) -> bool:
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return (len(value) >= 10 and mixed and " " not in value) or _is_random(value)


def _is_random(run: str) -> bool:
    """Names fall into long pieces at changes of case; random text falls into short ones."""
    if len(run) < 20 or _HEX.fullmatch(run):
        return False
    return any(
        len(part) >= 16 and len(part) < 2.9 * len(_PIECE.findall(part)) for part in re.split(r"[_-]{2,}", run)
    ) and (any(len(part) >= 12 and not _HEX.fullmatch(part) for part in re.split(r"[_/-]", run)))


def _is_spoken_secret(cue: re.Match[str], text: str) -> bool:
    """Whether "password", "token" or the like is followed by its value. People choose plain words as passwords."""
    following = [word.rstrip(".,?") for word in text[cue.end() : cue.end() + 200].split()[:6]]
    if cue["loose"]:
        return any(len(word) >= 16 and _is_unwordlike(word) and not _PATH.match(word) for word in following[:2])
    if any(_is_unwordlike(word) and not _PATH.match(word) and "@" not in word for word in following):
        return True
    if not cue["chosen"]:
        return any(len(word) >= 6 and any(map(str.isdigit, word)) for word in following[:2])
    if any(word.lower() in ("is", "to", "was", "as", "=") or word.endswith(":") for word in following[:-1]):
        return True
    return any(len(word) >= 3 and not word.isalpha() for word in following[:3]) or (
        bool(following) and following[0].lower() not in _AFTER_PASSWORD
    )


_AFTER_PASSWORD = frozenset(
    "reset resets policy policies manager managers change changes field expiry rules requirements strength hashing "  # noqa: SIM905
    "for of in on with and or that please now again from at has does expire expired expires".split()
) | {""}


def _is_card(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0
