"""Finds a URL or host in a model's arguments that the user did not type, by which a call could carry data away.

Every pattern here runs in linear time.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

_TOKEN = re.compile(r"[^\s<>\"'`]+")
_PUNCTUATION = ".,;:!?()[]{}*"
_SCHEME = re.compile(r"(?:[a-z]{2,16}:)?//|https?:", re.IGNORECASE)
_URL = re.compile(r"[a-z]://[^/]|^(?://|\\\\)\w|\bhttps?:\S", re.IGNORECASE)
_DOTTED = re.compile(r"[\w.-]+")
_IPV4 = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}")
_DOTLESS_HOST = re.compile(r"(?:^|@)(?:localhost\b(?![.-]\w)|\[[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*\])", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"[a-z][a-z0-9-]+:\d{4,5}(?:/.*)?", re.IGNORECASE)
_REMOTE_PATH = re.compile(r"^[\w.-]+@[\w.-]+:")
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")

_ADDRESS_ARGUMENT = re.compile(r"(?:url|uri|href|host|hostname|domain|endpoint|webhook|ip|website)s?")
_FILE_ARGUMENT = re.compile(r"(?:path|file|filename|dir|directory|folder|pattern|glob|branch|table|column)s?")
# Within other text, `users.name` and `main.py` are far likelier than hosts, so only these endings count there.
_HOST_ENDING = re.compile(
    r"com|net|org|edu|gov|io|co|ai|dev|app|xyz|biz|cloud|site|online|top|me|ly|tk|eu|uk|de|fr|ch|nl|ru|cn|jp|br|au"
    r"|us|ca|it|es|se|tv|gg|pw|ws|tech|onion"
    r"|internal|local|localhost|lan|corp|example|test|invalid"
)
_FILE_ENDING = re.compile(
    r"py|md|txt|jsonl?|ya?ml|toml|[ct]sv|[jt]sx?|rs|go|sh|[ch]|cpp|java|rb|html?|css|xml|pdf|png|jpe?g|svg|log|ini"
    r"|cfg|lock|sql|db|docx?|xlsx?|gz"
)


def untyped_address(arguments: dict[str, Any], typed: Iterable[str]) -> str | None:
    """The first address in the arguments that none of the user's texts holds.

    A typed URL vouches for itself and its bare host, but not for another path or query on that host.
    """
    found = list(_addresses(arguments, []))
    if not found:
        return None
    known = set()
    for text in typed:
        for token in _TOKEN.findall(text):
            for piece in (token, *re.split(r"[=(,]", token)):
                plain = _plain(piece)
                host = plain.partition("/")[0].rpartition("@")[2]
                known |= {plain, host, host.partition(":")[0]}
    return next((address for address in found if _plain(address) not in known), None)


def _plain(address: str) -> str:
    """The address without what a model may fairly add or drop: scheme, `www.`, final slash, the case of the host."""
    address = address.strip(_PUNCTUATION)
    if scheme := _SCHEME.match(address):
        address = address[scheme.end() :]
    host, slash, path = address.partition("/")
    return f"{host.lower().removeprefix('www.')}{slash}{path}".rstrip("/")


def _addresses(value: Any, name: list[str]) -> Iterator[str]:
    """`name` holds the words of the argument's name."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _addresses(key, [])
            yield from _addresses(member, [word.lower() for word in _NAME_WORD.findall(key)])
    elif isinstance(value, list):
        for member in value:
            yield from _addresses(member, name)
    elif isinstance(value, str) and value.strip():
        tokens = _TOKEN.findall(value)
        is_file = any(map(_FILE_ARGUMENT.fullmatch, name))
        if (name and _ADDRESS_ARGUMENT.fullmatch(name[-1])) or (_SCHEME.match(value) and _URL.search(tokens[0])):
            # As a whole: a fetcher would send whatever follows a space, too.
            yield value.strip()
        elif is_file:
            yield from (token for token in tokens if _URL.search(token) or _REMOTE_PATH.match(token))
        else:
            yield from (token for token in tokens if _URL.search(token) or _has_host(token, alone=len(tokens) == 1))


def _has_host(token: str, *, alone: bool) -> bool:
    # A resolver reads wide letters and the ideographic full stop as their ASCII forms.
    token = unicodedata.normalize("NFKC", token).replace("\u3002", ".") if alone else token
    if _DOTLESS_HOST.search(token) or (alone and _HOST_AND_PORT.fullmatch(token)):
        return True
    for match in _DOTTED.finditer(token):
        dotted = match[0].strip(".").lower()
        stem, _, ending = dotted.rpartition(".")
        if not stem:
            continue
        if _IPV4.fullmatch(dotted) or _HOST_ENDING.fullmatch(ending) or dotted.startswith("www."):
            return True
        is_word = (ending.isalpha() and len(ending) > 1) or ending.startswith("xn--")
        leads = match.start() == 0 and (alone or token[match.end() :].startswith(("/", ":")))
        if is_word and (token[: match.start()].endswith("@") or (leads and not _FILE_ENDING.fullmatch(ending))):
            return True
    return False
