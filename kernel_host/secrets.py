"""Knows the secrets that were configured and hides them; spots text that may hold one that was not.

All of it takes time linear in the text: a pattern starts at a word's edge or a literal, or has a bounded length.
"""

import base64
import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, TypeVar, cast
from urllib.parse import quote, quote_plus, unquote

T = TypeVar("T")

REDACTED = "[redacted]"
PROVIDER_KEYS = ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY", "INTENT_ROUTER_API_KEY")
MIN_SECRET_CHARS = 6
"""Hiding anything shorter wherever it occurs would blank out ordinary words and numbers."""
MAX_SCANNED_CHARS = 50_000
"""A longer request is not read, and is taken to hold a credential."""

# Stand-ins and well-known defaults, which people need as words.
_STOCK_WORD = re.compile(
    r"ollama|lm-?studio|not-needed|unused|anything|placeholder|changeme|example|default|password|secret|postgres",
    re.IGNORECASE,
)
# Switches, and variables that are not yet expanded.
_NO_SECRET = re.compile(
    r"(?i:^(?:|[01]|true|false|yes|no|on|off|none|null|enabled|disabled|required|optional|bearer|oauth2|\[redacted])$)"
    r"|\$\{[\w:-]++\}|\{(?:env|file):|^(?:\w+ )?\$[A-Z_]+$"
)
_SHORT_CODE = re.compile(r"(?=.*[A-Za-z])(?=.*[\d!@#$%^&*])\S{4,}")
_LINE_BREAK = re.compile(r"\r?\n|(?:\\r)?\\n")
_WRAPPED_BASE64 = re.compile(
    rf"(?<![A-Za-z0-9+/])(?:[A-Za-z0-9+/]{{56,}}+(?:{_LINE_BREAK.pattern}))++[A-Za-z0-9+/]*+=*"
)

# Names, as `_words` gives them, whose value is a secret whatever it looks like; then those where its looks decide.
_SECRET_NAME = re.compile(
    r"(?:password|passwd|passphrase|passcode|secrets?|token|credentials?|authorization|cookie|pwd|_pass|_pat|_pw"
    r"|(?:api|access|secret|private|licen[cs]e|subscription|auth|app|master|signing|encryption|account)_?key)"
    r"(?:_(?:\d{1,3}|prod|production|staging|dev|test|value|b64|base64))?$"
)
_MAYBE_SECRET_NAME = re.compile(r"(?:keys?|auth|sig|signature|session|bearer|jwt|^_code)$|_(?:secret|token|password)_")
_ID_NAME = re.compile(r"_(?:id|sha|commit|rev|hash)$")
_WORD_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])")
_PLACE = re.compile(r"(?:~|\.{1,2}|[A-Za-z]:)[/\\]|/[A-Z]?[a-z._-]++(?:/|$)|https?://")

_ISSUED = re.compile(
    r"""(?<![\w-])(?:
        [srp]k[-_](?=[\w-]{0,60}\d|[\w-]{32})[\w-]{8,}+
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
_SCHEME = re.compile(r"\b(bearer|basic|token) ++([\w.~+/=|:!@#$%^&*-]++)", re.IGNORECASE)
_SCHEME_WORD = re.compile(r"^(?:bearer|basic|token|bot|api-?key) +", re.IGNORECASE)
_LABEL = re.compile(r"""(?<![\w-])([\w-]++)["']?[ \t]*+[=:][ \t]*+""")
_VALUE = re.compile(r""""([^"\n]{1,512}+)"|'([^'\n]{1,512}+)'|((?:Bearer |Basic )?[^\s;&"']{1,512})""")
_RUN = re.compile(r"[A-Za-z0-9+_-]{20,}")
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{20,}+=*")
_HEX = re.compile(r"[0-9a-fA-F-]+")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")

_CUE = re.compile(
    r"(?<![a-z])(?:(?P<chosen>pass(?:word|wd|phrase|code|wort)|pwd?(?=[:=]| is\b))|(?P<digits>pin|cvv|otp|2fa)"
    r"|secret|token|credentials|(?:api|access|private|licen[cs]e)[ _-]?key|(?:recovery|security) code"
    r"|(?P<loose>key|auth))(?![a-z])",
    re.IGNORECASE,
)
_LEADS_TO_VALUE = re.compile(r"is|to|was|as|=|.*:", re.IGNORECASE)
_ABOUT_PASSWORDS = re.compile(
    r"|resets?|polic(?:y|ies)|managers?|changes?|field|expir\w+|rules|requirements|strength|hashing"
    r"|for|of|in|on|with|and|or|that|please|now|again|from|at|has|does",
    re.IGNORECASE,
)
_CARD = re.compile(r"(?<![\w.-])[3-6]\d{3}(?:[ -]?\d){11,12}(?![\w-])")


class Secrets:
    """The secrets that one host knows. It only grows, and may be read from any thread."""

    def __init__(self) -> None:
        self._forms: set[str] = set()
        self._longest_first: list[str] = []
        self._in_base64: frozenset[str] = frozenset()
        self._patterns: frozenset[re.Pattern[str]] = frozenset()
        """Each matches a short secret, after a first group that stays."""

    def add(self, secret: str, name: str = "") -> None:
        """Hide this value from now on, also where it is escaped, or encoded as base64 or hex.

        A value that could be an ordinary word or number is hidden only where it follows its `name`.
        """
        secret = secret.strip()
        if secret in self._forms or _NO_SECRET.search(secret):
            return
        if len(secret) >= MIN_SECRET_CHARS and not _STOCK_WORD.fullmatch(secret):
            in_base64 = _in_base64(secret)
            self._in_base64 |= in_base64
            self._forms.update(in_base64, _spellings(secret))
        elif _SHORT_CODE.fullmatch(secret):
            self._patterns |= {re.compile(rf"(?<!\w)(){re.escape(secret)}(?!\w)")}
        elif name:
            label = rf"""{re.escape(name)}[\\"']{{0,2}}[ =:,]{{1,3}}[\\"']{{0,2}}"""
            self._patterns |= {re.compile(rf"({label}){re.escape(secret)}(?![\w-])")}

    def update(self, other: "Secrets") -> None:
        """Hide all that `other` hides, as after a reload, when history may still hold an earlier secret."""
        self._forms.update(other._forms)
        self._in_base64 |= other._in_base64
        self._patterns |= other._patterns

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
                self.add(secret, name if _is_secret(name, secret) else "")

    def collect_named(self, environ: Mapping[str, str]) -> None:
        """Like `collect`, for a whole environment, where a random-looking value is mostly some harmless id."""
        for name, value in environ.items():
            if name in PROVIDER_KEYS:
                self.add(value)
            elif name in ("PWD", "OLDPWD"):
                continue
            elif _is_secret(name, value) or "://" in value or _ISSUED.match(value):
                self.collect(value, name)

    def redact(self, text: str) -> str:
        """Do this before cutting text short, or half of a secret may be left."""
        if self._in_base64 and ("\n" in text or "\\n" in text):
            text = _WRAPPED_BASE64.sub(self._unless_secret, text)
        for form in self._ordered():
            text = text.replace(form, REDACTED)
        for pattern in self._patterns:
            text = pattern.sub(rf"\1{REDACTED}", text)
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
        return self.redact(text) != text or looks_like_credential(text)

    def _unless_secret(self, block: re.Match[str]) -> str:
        """A line break may fall inside the secret, so such a block goes whole."""
        joined = _LINE_BREAK.sub("", block[0])
        return REDACTED if any(form in joined for form in self._in_base64) else block[0]

    def _ordered(self) -> list[str]:
        """Longest first, so that a secret that contains another goes whole."""
        ordered = self._longest_first
        if len(ordered) != len(self._forms):
            ordered = self._longest_first = sorted(self._forms.copy(), key=len, reverse=True)
        return ordered


def _spellings(secret: str) -> set[str]:
    """As JSON, Python, a URL, a web page and a hex dump write it."""
    escaped, raw = json.dumps(secret)[1:-1], secret.encode(errors="replace")
    forms = {secret, escaped, json.dumps(escaped)[1:-1], escaped.replace("/", "\\/"), repr(secret)[1:-1]}
    forms |= {json.dumps(secret, ensure_ascii=False)[1:-1], quote(raw), quote(raw, safe=""), quote_plus(raw)}
    forms |= {html.escape(secret), html.escape(secret, quote=False), raw.hex(), raw.hex().upper()}
    if _PRIVATE_KEY.search(secret):  # logs are redacted a line at a time
        forms |= set(_BASE64.findall(secret.replace("\\n", "\n")))
    return forms


def _in_base64(secret: str) -> set[str]:
    """Alone, and inside a longer text, where it starts at one of three offsets and its edges blend with the rest."""
    raw = secret.encode(errors="replace")
    forms = {base64.b64encode(raw).decode()}
    for offset, blended in ((0, 0), (1, 2), (2, 3)):
        forms.add(base64.b64encode(bytes(offset) + raw).decode()[blended : (offset + len(raw)) * 4 // 3])
    return forms | {form.replace("+", "-").replace("/", "_") for form in forms}


def looks_like_credential(text: str) -> bool:
    """Whether a request seems to hold a key, token, password or card number. Hashes, ids and paths do not count."""
    return bool(
        len(text) > MAX_SCANNED_CHARS
        or _PRIVATE_KEY.search(text)
        or any(_embedded(text))
        or any(_follows(cue, text) for cue in _CUE.finditer(text))
        or any(_is_random(run) for word in text.split() if not _PLACE.match(word) for run in _BASE64.findall(word))
        or any(_is_card(number) for number in _CARD.findall(text))
    )


def _credentials(name: str, value: str) -> Iterator[str]:
    """The secrets in one configured value: all of it, parts of it, or both."""
    if _is_secret(name, value) or _PRIVATE_KEY.search(value):
        yield from (value, _SCHEME_WORD.sub("", value))
        if _words(name).endswith("cookie"):
            yield from filter(_is_unwordlike, re.split(r"[;=]", value))
    yield from _embedded(value)
    runs: Iterable[str] = ()
    if value.startswith(("http://", "https://")):  # hosted servers and webhooks often carry their key in the path
        runs = _RUN.findall(value.partition("://")[2].partition("/")[2])
    elif _BASE64.fullmatch(value) and not _PLACE.match(value) and not _ID_NAME.search(_words(name)):
        runs = [value]
    yield from (run for run in runs if _is_random(run) or (len(run) >= 32 and _HEX.fullmatch(run)))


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
        if _is_unwordlike(token) or (scheme.lower() == "bearer" and len(token) >= 8 and not token.isalpha()):
            yield token
    for label in _LABEL.finditer(text):
        found = _VALUE.match(text, label.end())
        if found and _is_secret(label[1], value := found[found.lastindex or 0]):
            yield from (value, unquote(value), _SCHEME_WORD.sub("", value))


def _words(name: str) -> str:
    """`X-Api-Key`, `--api-key` and `apiKey` all end in `_api_key`."""
    return "_" + _WORD_BREAK.sub("_", name[-100:]).strip("_").lower()


def _is_secret(name: str, value: str) -> bool:
    if _PLACE.match(value):  # where a key or a token is, not what it is
        return False
    words = _words(name)
    return bool(_SECRET_NAME.search(words) or (_MAYBE_SECRET_NAME.search(words) and _is_unwordlike(value)))


def _is_unwordlike(value: str) -> bool:
    value = value[:64]
    is_mixed = len(value) >= 10 and " " not in value and re.search(r"\d", value) and re.search(r"[A-Za-z]", value)
    return bool(is_mixed) or _is_random(value)


def _is_random(run: str) -> bool:
    """Split at changes of case and at digits, a name falls into words, and random text into crumbs."""
    parts = [part for part in re.split(r"[_/+-]", run) if len(part) >= 8 and not _HEX.fullmatch(part)]
    length = sum(map(len, parts))
    return length >= 18 and " " not in run and length < 3.2 * sum(len(_PIECE.findall(part)) for part in parts)


def _follows(cue: re.Match[str], text: str) -> bool:
    """Whether "password", "token" or the like is followed by its value."""
    words = [word.rstrip(".,?") for word in text[cue.end() : cue.end() + 200].split()[:6]]
    codes = [word for word in words if not _PLACE.match(word) and _is_unwordlike(word)]
    if cue["digits"]:
        return any(len(word) >= 3 and word.strip(":=").isdigit() for word in words[:3])
    if cue["loose"]:
        return any(len(word) >= 16 for word in codes if word in words[:2])
    if not cue["chosen"]:
        return any("@" not in word for word in codes) or any(len(w) >= 6 and not w.isalpha() for w in words[:2])
    # People choose plain words as passwords, so here the sentence's shape decides.
    return bool(words) and (
        not _ABOUT_PASSWORDS.fullmatch(words[0])
        or any(_LEADS_TO_VALUE.fullmatch(word) for word in words[:-1])
        or any("@" not in word for word in codes)
    )


def _is_card(number: str) -> bool:
    """Luhn's check."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0
