"""Groups of tools: how keywords and examples steer a request to one, and which tools the chat model is shown."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kernel_host.routing.catalogue.tool import Tool
from kernel_host.routing.decision import Tier

MAX_OFFERED = 32
RESOLUTION = "resolution"
_HELPERS = 8
"""Look-up tools that keep their place when the cap leaves others out."""

_WORD = re.compile(r"\w+[+#]*")


class Groups:
    def __init__(self, tools: Sequence[Tool], configured: Mapping[str, Mapping[str, Any]]) -> None:
        self.members: dict[str, list[str]] = {}
        self._of: dict[str, list[str]] = {tool.name: [tool.group] for tool in tools}
        for tool in tools:
            self.members.setdefault(tool.group, []).append(tool.name)
        self._keywords: dict[tuple[str, ...], list[str]] = {}
        self.examples: list[tuple[str, str]] = []
        """Each group example's text, and its group."""
        for group, settings in configured.items():
            members = self.members.setdefault(group, [])
            for name in settings.get("tools") or ():
                if name in self._of and name not in members:
                    members.append(name)
                    self._of[name] += [group] * (group != RESOLUTION)
            for keyword in dict.fromkeys(_words(keyword) for keyword in settings.get("keywords") or ()):
                self._keywords.setdefault(keyword, []).append(group)
            self.examples += [(text, group) for text in settings.get("examples") or ()]
        self._lengths = sorted({len(keyword) for keyword in self._keywords if keyword}, reverse=True)

    def by_keyword(self, text: str) -> list[str]:
        """The groups of the most specific keyword in the text: the one of most words, then of most letters."""
        words = _words(text) if self._lengths else ()
        for length in self._lengths:
            found = {words[at : at + length] for at in range(len(words))}.intersection(self._keywords)
            if found := {keyword for keyword in found if len(keyword) == length}:
                most = max(len("".join(keyword)) for keyword in found)
                return sorted({group for one in found if len("".join(one)) == most for group in self._keywords[one]})
        return []

    def overlaps(self) -> list[tuple[str, list[str]]]:
        """Each keyword that several groups claim, alone or within a longer keyword, with those groups."""
        found = []
        for keyword in self._keywords:
            spaced = f" {' '.join(keyword)} "
            groups = {group for other, of in self._keywords.items() if spaced in f" {' '.join(other)} " for group in of}
            if len(groups) > 1:
                found.append((spaced.strip(), sorted(groups)))
        return sorted(found)

    def of(self, tools: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(group for tool in tools for group in self._of[tool]))

    def offer(self, tier: Tier, routed: Sequence[str], runners_up: Sequence[str], ranked: Sequence[str]) -> list[str]:
        """The tools to show, nearest first. `routed` are groups; the other two are tools."""
        if tier is Tier.HIGH:
            return self.within(routed, ranked)
        helpers = self.within([RESOLUTION], ranked)[:_HELPERS]
        if tier is Tier.LOW:
            return self._capped([*helpers, *ranked], ranked)
        return self._capped([*helpers, *runners_up, *self.within([*routed, RESOLUTION], ranked)], ranked)

    def within(self, groups: Sequence[str], ranked: Sequence[str]) -> list[str]:
        """The tools of these groups: first those that are ranked, in that order."""
        members = [name for group in groups for name in self.members.get(group, ())]
        return _in_order(dict.fromkeys(members), ranked)[:MAX_OFFERED] if members else []

    @staticmethod
    def _capped(wanted: Sequence[str], ranked: Sequence[str]) -> list[str]:
        return _in_order(dict.fromkeys(list(dict.fromkeys(wanted))[:MAX_OFFERED]), ranked)


def _in_order(tools: dict[str, None], ranked: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(tools.__contains__, ranked)) | tools)


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.casefold()))
