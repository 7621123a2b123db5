"""What the Swiss law packs share: languages as people name them, and typed text checked before it is sent."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from kernel_host import ToolError, call_context

MAX_INPUT_CHARS = 300

LANGUAGE_NAMES = {"de": "German", "fr": "French", "it": "Italian", "en": "English", "rm": "Romansh"}
_SPELLINGS = {
    "de": ("german", "deutsch", "allemand", "tedesco", "deu"),
    "fr": ("french", "französisch", "français", "francais", "francese", "fra"),
    "it": ("italian", "italienisch", "italien", "italiano", "ita"),
    "en": ("english", "englisch", "anglais", "inglese", "eng"),
    "rm": ("romansh", "rätoromanisch", "romanche", "romancio", "rumantsch", "roh"),
}
# The codes that lawyers cite by name. Fedlex knows them under longer titles, and Onlinekommentar by abbreviation.
_CODES = {
    "de": "obligationenrecht=OR, zivilgesetzbuch=ZGB, strafgesetzbuch=StGB, bundesverfassung=BV, "
    "zivilprozessordnung=ZPO, strafprozessordnung=StPO, datenschutzgesetz=DSG",
    "fr": "code des obligations=CO, code civil=CC, code pénal=CP, constitution=Cst., code de procédure civile=CPC, "
    "code de procédure pénale=CPP",
    "it": "codice delle obbligazioni=CO, codice civile=CC, codice penale=CP, costituzione=Cost., "
    "codice di procedura civile=CPC, codice di procedura penale=CPP",
}
_ABBREVIATIONS = {
    name: (short, language)
    for language, pairs in _CODES.items()
    for name, short in (pair.split("=") for pair in pairs.split(", "))
}
_SWISS = re.compile(r"^schweizerische[nrs]? | (?:suisse|svizzer[ao]|fédérale|federale)$")

WITHIN_ARTICLE = (
    r"(?:,? (?:abs|absatz|al|alinéa|cpv|capoverso|par|para|paragraphe?|lit|let|lett|lettre|lettera|bst|buchstabe"
    r"|ziff|ziffer|ch|chiffre|n|cifra|satz)\b.*)"
)
"""What follows an article's number to name a part of it."""


def law_name(text: str) -> tuple[str, str | None]:
    """A law's name out of its sentence, as in "des Obligationenrechts"; and the language of a code's name."""
    name = typed(text, "name of the law")
    name = re.sub(r"^(?:des|der|du|de la|del|della) ", "", name)
    name = re.sub(r"(gesetz|recht|buch)e?s$", r"\1", name)
    return _ABBREVIATIONS.get(_SWISS.sub("", name.casefold()), (name, None))


def typed(text: str, what: str) -> str:
    """`text` as one line of printable characters. Raises `ToolError` past `MAX_INPUT_CHARS`."""
    if len(text) > MAX_INPUT_CHARS:
        raise ToolError(f"The {what} is longer than the limit of {MAX_INPUT_CHARS} characters.")
    return "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFC", text).split())))


def languages(asked: str | None, among: Sequence[str] = tuple(LANGUAGE_NAMES)) -> list[str]:
    """The codes to try, best first: the language asked for alone, or else all, led by the setting `language`."""
    if asked:
        return [_code(asked, among, "The language")]
    first = _code(str(call_context().settings.get("language") or among[0]), among, 'The setting "language"')
    return list(dict.fromkeys([first, *among]))


def best(texts: Mapping[str, str], preferred: Sequence[str]) -> str:
    """The text in the first preferred language that has one, or else in any language, or else nothing."""
    return next((texts[code] for code in (*preferred, *LANGUAGE_NAMES, *texts) if texts.get(code)), "")


def _code(name: str, among: Sequence[str], what: str) -> str:
    spelled = typed(name, "language").casefold()
    for code in among:
        if spelled in (code, f"{code}-ch", *_SPELLINGS[code]):
            return code
    raise ToolError(f'{what} must be one of {", ".join(among)}, not "{spelled}".')
