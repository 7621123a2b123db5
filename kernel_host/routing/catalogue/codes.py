"""What people call ISO codes: "Spain" for `ES`, "francs" for `CHF`, "German" for `de`."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from kernel_host.routing.language import Language

_TABLES = {"[A-Z]{3}": "currencies", "[A-Z]{2}": "territories", "[a-z]{2}": "languages"}


def names_of_codes(members: Sequence[Any], language: Language) -> dict[tuple[str, ...], str]:
    """Each name, and for a currency its sign and each word of its name, unless another of these codes shares it."""
    tables = (table for shape, table in _TABLES.items() if all(re.fullmatch(shape, str(code)) for code in members))
    if not members or (table := next(tables, None)) is None:
        return {}
    from babel import Locale

    names, found = getattr(Locale(language.code), table), dict[tuple[str, ...], set[str]]()
    if table != "currencies" and not all(code in names for code in members):
        return {}
    for code in members:
        spellings = [keys := language.name_keys(names.get(code, code))]
        if table == "currencies":
            spellings += [keys[:1], keys[-1:], (Locale("en").currency_symbols.get(code, code),)]
        for spelling in spellings:
            found.setdefault(spelling, set()).add(code)
    return {spelling: min(meant) for spelling, meant in found.items() if len(meant) == 1}


def code_of(name: str, table: str, language: Language) -> str | None:
    """The one current code that some words name, in a table of `Slot.codes`. A code stands for itself."""
    codes, names = _all_codes(table, language)
    if name.isupper() and table == "currencies":  # tools also know some that are no longer or not yet in the table
        return name
    if table == "languages" and re.fullmatch(r"[a-z]{2}(?:[-_]\w+)?", name):  # with its region, as in `pt-BR`
        return name if name[:2] in codes else None
    return names.get(language.name_keys(name)) or next(
        (code for code in (name.upper(), name.lower()) if code in codes), None
    )


@cache
def _all_codes(table: str, language: Language) -> tuple[list[str], dict[tuple[str, ...], str]]:
    from babel import Locale
    from babel.numbers import get_territory_currencies

    listed = getattr(Locale(language.code), "territories" if table == "currencies" else table)
    codes = [code for code in listed if len(code) == 2]
    if table == "currencies":
        codes = sorted({code for country in codes for code in get_territory_currencies(country)})
    return codes, names_of_codes(codes, language)
