"""Find an SQL statement within a request, and where it ends."""

import re
from contextlib import closing

from kernel_host.routing.language import Language
from kernel_host.routing.parse.words import Kind

START = r"""(?:select\ (?:distinct\ )?(?:\*|[\w.]{1,80}(?:\(|,|\ as\ \w{1,80}(?:,|\ from\ )|\ from\ (?!the\ |my\ )))
    |with\ \w{1,80}\ as\ \(|insert\ (?:or\ \w{1,9}\ )?into\ \S{1,80}\ ?(?:\(|values\b|select\b)
    |update\ \S{1,80}\ set\ \S{1,80}\ ?=|delete\ from\ [\w."]{1,80}(?:\ where\ |;|$)
    |create\ table\ (?:if\ not\ exists\ )?[\w."]{1,80}\ ?(?:\(|as\ select\b)
    |(?-i:(?:SELECT|(?:ALTER|DROP)\ TABLE)\ (?!query|statement)\S))"""
STATEMENT = re.compile(START, re.VERBOSE | re.IGNORECASE)

_BODY = re.compile(r"""(?:'[^']*+'|"[^"]*+"|[^;])*+;?""")
_LAST_WORD = re.compile(r",?\s+(\w+)$")


def statement_at(text: str, start: int, language: Language) -> str:
    """Up to its semicolon, or else to the end of the text less any politeness."""
    body = _BODY.match(text, start)
    statement = (body[0] if body else text[start:]).rstrip().rstrip("?.!")
    while (last := _LAST_WORD.search(statement, len(statement) - 30)) and "polite" in language.classes(last[1].lower()):
        statement = statement[: last.start()]
    return statement


def is_whole(statement: str, language: Language) -> bool:
    """Whether an unquoted statement is SQL to its last word, by SQLite's parser. Nothing is run."""
    import sqlite3

    if statement.endswith(";"):
        return True
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute(f"EXPLAIN {statement}")
        except (sqlite3.Error, ValueError) as error:
            if not str(error).startswith("no such"):
                return False
    # The parser takes any last word for a column or an alias, so "again" or "and explain" would pass.
    *_, before, last = "", *statement.lower().split()
    is_alias = re.search(r"\b(?:from|join) \S+ (?:as )?[a-z]{3,}$", statement, re.IGNORECASE)
    is_talk = before in ("and", "or") and last.isalpha() and (language.classes(last) or language.stops.match(last))
    return not (is_alias or is_talk or " --" in statement)


def kind_of(statement: str) -> Kind:
    bare = re.sub(r"'[^']*'", "", statement.lower())
    if found := re.search(r"\b(create|alter|drop) table\b", bare):
        return Kind.DEFINE if found[1] == "create" else Kind.ALTER
    return Kind.MODIFY if re.search(r"\b(?:insert|update|delete)\b", bare) else Kind.SELECT
