"""Find an SQL statement within a request, and where it ends."""

import re

START = r"""(?:select\ (?:distinct\ )?(?:\*|[\w.]{1,80}(?:\(|,|\ as\ \w{1,80}(?:,|\ from\ )|\ from\ (?!the\ |my\ )))
    |with\ \w{1,80}\ as\ \(|insert\ (?:or\ \w{1,9}\ )?into\ \S{1,80}\ ?(?:\(|values\b|select\b)
    |update\ \S{1,80}\ set\ \S{1,80}\ ?=|delete\ from\ [\w."]{1,80}(?:\ where\ |;|$)
    |create\ table\ (?:if\ not\ exists\ )?[\w."]{1,80}\ ?(?:\(|as\ select\b)
    |(?-i:(?:SELECT|(?:ALTER|DROP)\ TABLE)\ (?!query|statement)\S))"""
STATEMENT = re.compile(START, re.VERBOSE | re.IGNORECASE)

_BODY = re.compile(r"""(?:'[^']*+'|"[^"]*+"|[^;])*+;?""")
_ENGLISH_END = re.compile(
    r"(?:,?\s(?:please|pls|thanks|thx|for me|now|again|(?:on|against|in) (?:the|my|our) \w{1,20})){0,4}[?.!]?$", re.I
)
_ENGLISH = re.compile(
    r"\b(?:and|then|but) (?:summari[sz]e|explain|plot|chart|export|save)\b|\bas (?:csv|json)$|\s--", re.I
)


def statement_at(text: str, start: int) -> str:
    """Up to its semicolon, or else to the end of the text less any politeness."""
    body = _BODY.match(text, start)
    statement = body[0].rstrip() if body else text[start:]
    ending = None if statement.endswith(";") else _ENGLISH_END.search(statement, max(len(statement) - 120, 0))
    return statement[: ending.start()] if ending else statement


def is_whole(statement: str) -> bool:
    """Whether an unquoted statement is SQL to its last word, by SQLite's parser. Nothing is run."""
    import sqlite3

    if statement.endswith(";"):
        return True
    connection = sqlite3.connect(":memory:")
    try:
        connection.execute(f"EXPLAIN {statement}")
    except (sqlite3.Error, ValueError) as error:
        if not str(error).startswith("no such"):
            return False
    finally:
        connection.close()
    return _ENGLISH.search(statement) is None


def verb(statement: str) -> str:
    """`define`, `alter`, `modify` or `select`."""
    bare = re.sub(r"'[^']*'", "", statement.lower())
    if found := re.search(r"\b(create|alter|drop) table\b", bare):
        return "define" if found[1] == "create" else "alter"
    return "modify" if re.search(r"\b(?:insert|update|delete)\b", bare) else "select"
