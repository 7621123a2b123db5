"""Twin tools: the same tool on several servers. Only a name in the request tells them apart, never an example."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kernel_host.routing.catalogue.tool import Tool
from kernel_host.routing.language import Language, name_words

_QUOTED = re.compile(r"""(?<!\w)(?:"[^"]{0,2000}"|'[^']{0,2000}'|`[^`]{0,2000}`)""")
_LONG_FORMS = {"prod": "production", "dev": "development", "stage": "staging", "stg": "staging"}


def families(tools: Sequence[Tool]) -> list[list[Tool]]:
    """The tools, with twins together: of different groups, and alike in name, arguments and description."""
    found: list[list[Tool]] = []
    by_name: dict[tuple[str, ...], list[list[Tool]]] = {}
    for tool in tools:
        own = set(name_words(tool.group))
        name = tuple(word for word in tool.words if word not in own or tool.name.startswith(f"{tool.group}."))
        namesakes = by_name.setdefault(name, []) if tool.has_group and not tool.is_fallback else []
        family = next((family for family in namesakes if _alike(family, tool)), None)
        if family is None:
            namesakes.append(family := [])
            found.append(family)
        family.append(tool)
    return found


def merged(family: Sequence[Tool]) -> Tool:
    """One tool with the examples of all, and the words that their groups share."""
    if len(family) == 1:
        return family[0]
    return replace(
        family[0],
        group=" ".join(sorted(_shared(family))),
        capabilities=[topic for tool in family for topic in tool.capabilities],
        examples=[example for tool in family for example in tool.examples],
        counterexamples=[text for tool in family for text in tool.counterexamples],
    )


def _alike(family: Sequence[Tool], tool: Tool) -> bool:
    first = family[0]
    one, other = (set(name_words(" ".join(each.sentences))) - set(name_words(each.group)) for each in (first, tool))
    arguments = [set(each.schema.get("properties") or ()) for each in (first, tool)]
    is_new = all(twin.group != tool.group for twin in family)
    return is_new and arguments[0] == arguments[1] and len(one & other) >= 0.7 * len(one | other)


def _shared(family: Sequence[Tool]) -> set[str]:
    return set.intersection(*(set(name_words(tool.group)) for tool in family))


class Mentions:
    """Finds where a request names one of a family's groups."""

    def __init__(self, family: Sequence[Tool], language: Language) -> None:
        self.groups = [tool.group for tool in family]
        shared = _shared(family)
        noun = "(?:{})".format("|".join(map(re.escape, sorted({*shared, *language.data["twins"]["sources"].split()}))))
        listed = (
            language.data["twins"]["leads"],
            *(language.data["words"][name] for name in ("article", "possessive", "polite")),
        )
        leads, articles, owners, polite = ("(?:{})".format("|".join(map(re.escape, words.split()))) for words in listed)
        the = f"(?:(?:{articles}|{owners}) )?"
        self._names: list[re.Pattern[str]] = []
        self._patterns: list[re.Pattern[str]] = []
        for group in self.groups:
            words = name_words(group)
            own = [word for word in words if word not in shared]
            own += [long for short, long in _LONG_FORMS.items() if short in own]
            own += [short for short, long in _LONG_FORMS.items() if long in own]
            short = "(?:{})".format("|".join(map(re.escape, own or [group])))
            whole = "[-_ ]?".join(map(re.escape, words)) if len(words) > 1 else "(?!)"
            full = rf"(?:{whole}|{short} {noun})" if own else "(?!)"
            self._names.append(re.compile(rf"(?:(?:{leads}|use) )?{the}(?:{full}|{short})(?: {polite})?", re.I))
            self._patterns.append(
                re.compile(
                    rf"(?<![\w/.@#-])(?:(?:{leads} )?{the}{full}(?: {noun})?"
                    rf"|{leads} {the}{short}(?=\s*(?:$|[,:;?!.]|{polite}\b))|^(?:{leads} )?{short}(?=[:,])"
                    rf"|^{leads} {short})(?![\w/@-]|\.\w)[:,]?",
                    re.IGNORECASE,
                )
            )

    def find(self, text: str) -> tuple[list[str], str]:
        """The groups that the text names, and the text without those words."""
        named = []
        for group, pattern in sorted(zip(self.groups, self._patterns, strict=True), key=lambda pair: -len(pair[0])):
            if found := pattern.search(_QUOTED.sub(lambda quoted: "\0" * len(quoted[0]), text)):
                named.append(group)
                text = f"{text[: found.start()].rstrip(' ,')} {text[found.end() :].lstrip()}".strip()
        return named, text

    def answer(self, text: str) -> str | None:
        """The group that a reply to "which one?" names."""
        reply = text.strip().rstrip(".!")
        named = [group for group, name in zip(self.groups, self._names, strict=True) if name.fullmatch(reply)]
        return reply if reply in self.groups else named[0] if len(named) == 1 else None
