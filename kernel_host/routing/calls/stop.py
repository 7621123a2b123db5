"""The reason why a request gets no local call, worded so that the user can act on it."""

from kernel_host.routing.decision import Cause

_REASONS = {
    Cause.NEGATION: "“{word}” negates something, which a local call cannot honour.",
    Cause.CONDITION: "“{word}” sets a condition, which a local call cannot test.",
    Cause.ABOUT_TOOL: "“{word}” talks about a tool rather than asking for a call.",
    Cause.JUDGEMENT: "“{word}” asks for judgement, which takes the chat model.",
    Cause.EARLIER_TURN: "“{word}” refers to something outside this request; name it.",
    Cause.SEVERAL: "“{word}” joins two requests; send them one at a time to run them locally.",
    Cause.UNKNOWN_WORD: "“{word}” is neither a value nor known wording for {tool}; leave it out, or add an example.",
    Cause.UNUSED_VALUE: "No argument of {tool} takes “{word}”.",
    Cause.AMBIGUOUS: "“{word}” can be read in more than one way; spell it out.",
    Cause.NO_PRECEDENT: "No example of {tool} has a value like “{word}” in that place; quote it, or add an example.",
    Cause.NO_TOOL: "No tool fits this request; rephrase it, or add an example to the tool that should.",
    Cause.TWO_TOOLS: "Both {tool} and {other} fit; say which one you mean.",
    Cause.COUNTEREXAMPLE: "The counterexample “{other}” is nearer than any example of {tool}.",
    Cause.SCHEMA: "The schema of {tool} rejects the call: {other}.",
}
UNCLEAR_END = "It is not clear whether “{word}” is part of the value; quote the value."


class Stop(Exception):
    """`word` is from the request. The reason may hold it, `{tool}` and `{other}`."""

    def __init__(self, cause: Cause, word: str = "", reason: str = "", *, other: str = "") -> None:
        self.cause, self.word, self._reason, self._other = cause, word, reason or _REASONS[cause], other

    def reason(self, tool: str) -> str:
        return self._reason.format(word=self.word[:200], tool=tool, other=self._other[:300])
