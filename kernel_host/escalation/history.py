"""What the chat model is told of earlier turns.

Turns are kept and dropped whole, so a call never parts from its result. The result of a local call is only referred
to, by a number; that of a private source has none.
"""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from kernel_host.escalation.reply import Message, Reply
from kernel_host.learning.turns import Earlier, asks
from kernel_host.tools.records import Call, Status

MAX_TURNS = 100
MAX_HISTORY_CHARS = 24_000
MAX_EARLIER_RESULT_CHARS = 4_000
RECENT_TURNS = 3


@dataclass(slots=True)
class _Turn:
    request: str
    reply: str = ""
    calls: Sequence[Call] = ()
    rounds: Sequence[Message] = ()
    """The model's calls and their results."""
    reasoning: Message = field(default_factory=dict)
    """What the provider attached to the reply, and wants back with the calls."""
    is_local_call: bool = False
    result_id: int | None = None
    is_wrong: bool = False

    def messages(self, *, with_rounds: bool) -> list[Message]:
        reply = self._note() if self.is_local_call else self.reply or "[No answer was given.]"
        if self.is_wrong:
            reply += "\n[The user marked this turn as wrong.]"
        rounds = [shortened(message, MAX_EARLIER_RESULT_CHARS) for message in self.rounds] if with_rounds else []
        answer = {"role": "assistant", "content": reply, **(self.reasoning if rounds else {})}
        return [{"role": "user", "content": self.request}, *rounds, answer]

    def _note(self) -> str:
        call = self.calls[0]
        made = f"{call.tool} {json.dumps(call.arguments, ensure_ascii=False, default=str)}"
        if call.status is Status.DECLINED:
            return f"[The user declined {made}.]"
        where = "Its result is private." if self.result_id is None else f"The user saw result {self.result_id}."
        return f"[The host ran {made}: {call.status}. {where}]"


@dataclass
class History:
    has_strangers_text: bool = False
    """The model has been shown a tool's result or a server's description. Its later words may echo them."""
    _turns: deque[_Turn] = field(default_factory=lambda: deque(maxlen=MAX_TURNS))
    _results: int = 0

    def add(self, request: str, reply: str) -> None:
        self._turns.append(_Turn(request, reply))

    def add_escalation(self, request: str, last: Reply, calls: Sequence[Call], rounds: Sequence[Message]) -> None:
        self._turns.append(_Turn(request, last.answer, calls, rounds, last.reasoning))

    def add_local_call(self, request: str, call: Call, *, private: bool) -> None:
        turn = _Turn(request, calls=(call,), is_local_call=True)
        if not private and call.status is not Status.DECLINED:
            turn.result_id = self._results = self._results + 1
        self._turns.append(turn)

    def mark_wrong(self) -> None:
        self._turns[-1].is_wrong = True

    def messages(self, room: int) -> list[Message]:
        """The latest turns that fit into `room` characters; without its calls, a turn that is too long with them."""
        kept: list[Message] = []
        may_overrun = room >= MAX_HISTORY_CHARS  # A long paste must outlive its own turn, unless the provider objects.
        for turn in reversed(self._turns):
            messages = turn.messages(with_rounds=True)
            if size(messages) > room:
                messages = turn.messages(with_rounds=False)
            room -= size(messages)
            if room < 0 and (kept or not may_overrun):
                break
            kept[:0] = messages
        return kept

    def result(self, result_id: object = None) -> Call | None:
        """A local call by the number of its result; the latest, if no number is given."""
        wanted = self._results if result_id is None else result_id
        return next((turn.calls[0] for turn in self._turns if turn.result_id and turn.result_id == wanted), None)

    def requests(self) -> Iterator[str]:
        return (turn.request for turn in self._turns)

    def recent_tools(self) -> list[str]:
        return [call.tool for turn in islice(reversed(self._turns), RECENT_TURNS) for call in turn.calls]

    def earlier(self) -> Earlier:
        if not self._turns:
            return Earlier()
        last = self._turns[-1]
        text = json.dumps(self.messages(MAX_HISTORY_CHARS), ensure_ascii=False)
        invites_answer = not last.is_local_call and not last.is_wrong
        return Earlier(text, invites_answer, only_asked=invites_answer and not last.calls and asks(last.reply))


def shortened(message: Message, limit: int) -> Message:
    """The message; if it is a result of more than `limit` characters, its start and a word on the rest."""
    content = message["content"]
    if message["role"] != "tool" or len(content) <= limit:
        return message
    return {**message, "content": f"{content[:limit]}\n[Cut: {len(content) - limit:,} more characters.]"}


def size(data: object) -> int:
    return len(json.dumps(data, ensure_ascii=False))
