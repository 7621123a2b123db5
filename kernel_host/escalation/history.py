"""The earlier turns of a conversation, and what the chat model is told of them.

Turns are kept and dropped whole, so a call never parts from its result. The result of a local call is only referred
to, by a number; that of a private source has none.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from kernel_host.escalation.reply import Message
from kernel_host.learning.turns import Earlier, asks
from kernel_host.tools.records import Call, Status

MAX_TURNS = 100
MAX_HISTORY_CHARS = 24_000
MAX_EARLIER_RESULT_CHARS = 4_000
RECENT_TURNS = 3

_HOSTS_NOTE = re.compile(r"(?:\[(?:The host|The user|No answer)\b[^\n]*\]\s*)+")
_UNANSWERED = "[The user sent the above earlier, and it failed. Act on it only if asked to now. The new message:]"


@dataclass(slots=True)
class PastTurn:
    request: str
    reply: str = ""
    """What the model or the router said. Empty if the turn failed, or only ran local calls."""
    calls: list[Call] = field(default_factory=list)
    attachment: str = ""
    """Text that came with the request, and that the user did not type."""
    is_follow_up: bool = False
    """The request means something else after other turns."""
    is_wrong: bool = False

    rounds: list[Message] = field(default_factory=list)
    """The model's calls and their results."""
    reasoning: Message = field(default_factory=dict)
    """What the provider attached to the reply, and wants back with the calls."""
    worked_on_result: bool = False
    """The model's reply is more than the last call's result retold."""

    result_ids: list[int | None] = field(default_factory=list)
    """For each local call, the number by which the model may read its result."""
    remark: str = ""
    """What became of the local calls that did not finish."""
    completes: str = ""
    """The earlier request whose open question this turn answered."""

    @property
    def said(self) -> str:
        """The user's message as the model gets it."""
        return (
            f"{self.request}\n\n[The user attached this text:]\n{self.attachment}" if self.attachment else self.request
        )

    @property
    def is_local_call(self) -> bool:
        return bool(self.result_ids or self.remark)

    def answer(self, *, with_rounds: bool) -> list[Message]:
        """All that followed the user's message. Nothing is made up for a turn that failed: a model would echo it."""
        text = self._notes() if self.is_local_call else self.reply or self._calls_made()
        if not text:
            return []
        if self.is_wrong:
            text += "\n[The user marked this turn as wrong.]"
        rounds = [shortened(message, MAX_EARLIER_RESULT_CHARS) for message in self.rounds] if with_rounds else []
        return [*rounds, {"role": "assistant", "content": text, **(self.reasoning if rounds else {})}]

    def abridged(self) -> "PastTurn":
        """A copy whose long results are cut."""
        calls = [replace(call, result=_cut(call.result, MAX_EARLIER_RESULT_CHARS)) for call in self.calls]
        return replace(self, calls=calls, rounds=[shortened(each, MAX_EARLIER_RESULT_CHARS) for each in self.rounds])

    def _calls_made(self) -> str:
        # Some providers refuse a user's message that follows a tool's, so these rounds need a closing word.
        names = [call["function"]["name"] for message in self.rounds for call in message.get("tool_calls", ())]
        return f"I called {', '.join(dict.fromkeys(names))}." if names else ""

    def _notes(self) -> str:
        notes = []
        for call, result_id in zip(self.calls, self.result_ids, strict=True):
            made = f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False, default=str)}"
            where = "Its result is private." if result_id is None else f"The user saw result {result_id}."
            is_declined = call.status is Status.DECLINED
            notes.append(
                f"The user declined {made}." if is_declined else f"The host ran {made}: {call.status}. {where}"
            )
        return "\n".join(f"[{note}]" for note in (*notes, self.remark) if note)


@dataclass
class History:
    has_strangers_text: bool = False
    """The model has been shown a tool's result or a server's description. Its later words may echo them."""
    turns: list[PastTurn] = field(default_factory=list)
    results: int = 0
    """How many results of local calls have been given a number."""

    def add(self, turn: PastTurn) -> PastTurn:
        self.turns.append(turn)
        del self.turns[:-MAX_TURNS]
        return turn

    def add_local_call(self, turn: PastTurn, call: Call, *, private: bool) -> None:
        is_readable = not private and call.status is not Status.DECLINED
        self.results += is_readable
        turn.calls.append(call)
        turn.result_ids.append(self.results if is_readable else None)

    def messages(self, room: int, then: str | None = None) -> list[Message]:
        """The latest turns that fit into `room` characters, and `then` as the user's new message.

        A turn that is too long with its calls goes without them.
        """
        kept: list[Message] = [] if then is None else [{"role": "user", "content": then}]
        may_overrun = room >= MAX_HISTORY_CHARS  # A long paste must outlive its own turn, unless the provider objects.
        for turn in reversed(self.turns):
            answer = turn.answer(with_rounds=True)
            if size([turn.said, answer]) > room:
                answer = turn.answer(with_rounds=False)
            messages = [{"role": "user", "content": turn.said}, *answer]
            room -= size(messages)
            if room < 0 and not may_overrun:
                break
            may_overrun = False
            if answer or not kept:
                kept[:0] = messages
            else:  # Some chat templates refuse two messages of the user in a row.
                kept[0]["content"] = f"{turn.said}\n\n{_UNANSWERED}\n{kept[0]['content']}"
        return kept

    def is_echo(self, answer: str) -> bool:
        """Whether a model's answer is only one of the lines that the host writes into the history."""
        closings = (turn.answer(with_rounds=False) for turn in self.turns if not turn.reply)
        return bool(_HOSTS_NOTE.fullmatch(answer)) or any(answer == each[0]["content"] for each in closings if each)

    def result(self, result_id: object = None) -> Call | None:
        """A local call by the number of its result; the latest, if no number is given."""
        wanted = self.results if result_id is None else result_id
        numbered = (pair for turn in self.turns for pair in zip(turn.result_ids, turn.calls, strict=False))
        return next((call for number, call in numbered if number and number == wanted), None)

    def requests(self) -> Iterator[str]:
        return (turn.request for turn in self.turns)

    def recent_tools(self) -> list[str]:
        return [call.tool for turn in reversed(self.turns[-RECENT_TURNS:]) for call in turn.calls]

    def earlier(self) -> Earlier:
        if not self.turns:
            return Earlier()
        last = self.turns[-1]
        # A request that got no answer is often just sent again, and is then no source of the call's values.
        answered = replace(self, turns=[turn for turn in self.turns if turn.reply or turn.calls or turn is not last])
        text = json.dumps(answered.messages(MAX_HISTORY_CHARS), ensure_ascii=False)
        invites_answer = not last.is_local_call and not last.is_wrong
        return Earlier(text, invites_answer, only_asked=invites_answer and not last.calls and asks(last.reply))


def shortened(message: Message, limit: int) -> Message:
    """The message; if it is a result of more than `limit` characters, its start and a word on the rest."""
    return {**message, "content": _cut(message["content"], limit)} if message["role"] == "tool" else message


def size(data: object) -> int:
    return len(json.dumps(data, ensure_ascii=False))


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit or text.startswith("\n[Cut: ", limit):
        return text
    return f"{text[:limit]}\n[Cut: {len(text) - limit:,} more characters.]"
