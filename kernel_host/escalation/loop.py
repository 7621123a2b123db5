"""One escalated turn: the model and the tools take turns, one request a round, up to a cap.

However the turn ends, cancellation included, it enters the history with an answer to each of its calls.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from kernel_host.errors import ConfigError
from kernel_host.escalation.doubts import doubt_about
from kernel_host.escalation.failures import ModelError, SchemaError, TooLargeError, refused_function
from kernel_host.escalation.filters import filtered_call
from kernel_host.escalation.history import MAX_HISTORY_CHARS, History, PastTurn, shortened, size
from kernel_host.escalation.instructions import instructions
from kernel_host.escalation.model import ChatModel
from kernel_host.escalation.offer import FIND_TOOLS, Offer
from kernel_host.escalation.outcome import Outcome, Paused
from kernel_host.escalation.reply import Message, Reply, ToolCall, fitted
from kernel_host.escalation.thinking import began_in_thought
from kernel_host.escalation.written import Prose, written_calls
from kernel_host.learning.results import is_the_answer
from kernel_host.schema import problem
from kernel_host.tools.provider import function_definition
from kernel_host.tools.records import Call, Scope, State, Status, Tool
from kernel_host.tools.toolbox import Toolbox
from kernel_host.turn import Notice, NoticeKind, Observer, TextDelta, ToolFinished, Usage

MAX_ROUNDS = 10
MAX_CALLS_PER_ROUND = 20
MAX_RESULT_CHARS = 64_000
MIN_RESULT_CHARS = 500
MAX_SHRINKS = 4
MAX_REFUSED_TOOLS = 4
WIDEN_AFTER_MISSES = 2

READ_RESULT = "read_result"
_READ_RESULT = function_definition(
    READ_RESULT,
    "Read the result of an earlier call that the host ran. Use it when the request is about that result.",
    {"properties": {"id": {"type": "integer", "description": "The result's number; by default the latest"}}},
)
_EMPTY_RESULTS = ("", "[]", "{}", "null", "None")


@dataclass
class Escalation:
    turn: PastTurn
    """Gets the rounds, the calls and the reply."""
    model: ChatModel
    toolbox: Toolbox
    offer: Offer
    history: History
    scope: Scope
    usage: Usage
    emit: Observer
    system_prompt: str | None
    is_postponed: Callable[[], bool]
    """Whether the last call was held back for the user's next message, and not really declined."""

    def __post_init__(self) -> None:
        self.request = self.turn.request
        self._outcome = Outcome()
        self._rounds, self._calls = self.turn.rounds, self.turn.calls
        self._history_room = MAX_HISTORY_CHARS
        self._result_room = MAX_RESULT_CHARS
        self._misses = 0
        self._refused_tools = 0
        self._is_ended = False
        self._paragraph_open = False

    async def run(self, paused: Paused | None = None) -> Outcome:
        outcome, turn = self._outcome, self.turn
        try:
            last = await self._converse(paused)
            turn.reply, turn.reasoning = last.answer, last.reasoning
            statuses = [call.status for call in self._calls]
            outcome.ok = not outcome.paused and Status.DECLINED not in statuses and statuses[-1:] != [Status.ERROR]
        except ModelError as error:
            outcome.reply = str(error)
        finally:
            self.history.add(turn)
        turn.worked_on_result = bool(self._calls) and not is_the_answer(self.request, self._calls[-1], turn.reply)
        outcome.can_teach &= outcome.ok
        return outcome

    async def _converse(self, paused: Paused | None) -> Reply:
        """Return the model's last reply."""
        for _ in range(MAX_ROUNDS):
            misses = self._misses
            if paused:
                self._outcome.can_teach = paused.can_teach
                await self._answer_calls(paused.reply, paused.saw_strangers_text, paused.at, paused.doubt)
                paused = None
            elif (reply := await self._ask()).calls:
                answers = [{"role": "tool", "tool_call_id": call.id, "content": "Not run."} for call in reply.calls]
                self._rounds += [reply.to_message(), *answers]
                await self._answer_calls(reply, self.history.has_strangers_text)
            else:
                return self._finish(reply)
            if self._outcome.paused:
                return Reply()
            if self._is_ended:
                return self._finish(Reply())
            if misses < WIDEN_AFTER_MISSES <= self._misses:
                self.offer.widen(self.request)
        raise ModelError(
            f"Stopped at the limit of {MAX_ROUNDS} rounds of tool calls, without an answer. "
            'Say "continue", or ask for one step at a time.'
        )

    def _finish(self, reply: Reply) -> Reply:
        if reply.finish == "content_filter":
            raise ModelError("The provider's content filter stopped the reply.")
        if self.history.is_echo(reply.answer):
            raise ModelError("The chat model repeated a note from the history instead of answering. Try again.")
        if not reply.answer:
            if not self._calls:
                raise ModelError("The chat model's reply was empty. Try again, or put the request another way.")
            if not self._outcome.reply.endswith(result := self._calls[-1].result):
                self._say(result)
        elif reply.finish == "length":
            self._warn("The reply stops short: the chat model reached its length limit.")
        return reply

    async def _ask(self) -> Reply:
        """Send one round. If the provider finds it too large, send less; if it refuses a tool, leave that out."""
        messages, functions = self._round()
        shrinks = 0
        while True:
            self._paragraph_open = False
            said, prose = self._outcome.reply, Prose(self._say)
            try:
                reply = await self.model.ask(
                    messages, self.usage, functions=functions, on_text=prose.add, on_wait=self._warn
                )
            except TooLargeError:
                refused = size([messages, functions])
                while shrinks < MAX_SHRINKS and size([messages, functions]) >= refused:
                    shrinks += 1
                    self._shrink(messages, drop_history=shrinks == MAX_SHRINKS)
                    messages, functions = self._round()
                if size([messages, functions]) >= refused:
                    raise
                self._warn("The request was too large for the chat model; sending less history, results and tools.")
            except SchemaError as error:
                self._drop_refused_tool(error)
                messages, functions = self._round()
            else:
                if reply.calls or not self._take_written_calls(reply):
                    prose.release()
                if began_in_thought(reply.text):  # The first time, that shows only once the thinking has streamed by.
                    self._outcome.reply = "\n\n".join(filter(None, [said, reply.answer]))
                _give_unique_ids(reply, [*self.history.messages(MAX_HISTORY_CHARS), *self._rounds])
                self._paragraph_open = False
                return reply

    def _take_written_calls(self, reply: Reply) -> bool:
        """Move the calls that the model wrote as text, if any, to where it should have put them."""
        text, calls = written_calls(reply.answer, self.request, self._is_tool)
        if calls:
            self._outcome.can_teach = False
            # A model that cannot call tools properly often repeats its call in place of an answer.
            made = [call["function"] for message in self._rounds for call in message.get("tool_calls", ())]
            reply.text, reply.calls = text, [call for call in calls if call.to_json()["function"] not in made]
        return bool(calls)

    def _is_tool(self, name: str) -> bool:
        with suppress(ConfigError):
            return name in (FIND_TOOLS, READ_RESULT) or bool(self.toolbox.resolve(name))
        return False

    def _drop_refused_tool(self, error: SchemaError) -> None:
        names = {tool.alias: tool.name for tool in self.offer.tools}
        alias = refused_function(error, list(names))
        if alias is None or self._refused_tools >= MAX_REFUSED_TOOLS:
            raise error
        self._refused_tools += 1
        self.offer.drop(names[alias])
        self._warn(f"Going on without {names[alias]}. {error}")

    def _shrink(self, messages: list[Message], *, drop_history: bool) -> None:
        longest = max((len(message["content"]) for message in messages if message["role"] == "tool"), default=None)
        if longest:
            self._result_room = max(MIN_RESULT_CHARS, longest // 3)
        sent = min(self._history_room, size(self.history.messages(self._history_room)))
        self._history_room = 0 if drop_history else sent // 2
        self.offer.halve()

    def _round(self) -> tuple[list[Message], list[dict[str, Any]]]:
        health = self.toolbox.health()
        down = [source.name for source in health if source.state in (State.FAILED, State.NEEDS_SIGN_IN)]
        down += [entry.name for entry in self.toolbox.starting]
        if _words(self.request) & _words(" ".join(down)):  # Another source's tool may be standing in for it.
            self._outcome.can_teach = False
        twins = list(dict.fromkeys(tool.source for tool in self.toolbox.stand_ins.values()))
        messages = [
            {"role": "system", "content": instructions(self.system_prompt, down, twins)},
            *self.history.messages(self._history_room, then=self.turn.said),
            *(shortened(message, self._result_room) for message in self._rounds),
        ]
        # A plugin's description is no stranger's: whoever wrote it could as well have written the call.
        own = {source.name for source in health if source.kind in ("pack", "plugin")}
        self.history.has_strangers_text |= any(tool.source not in own for tool in self.offer.tools)
        return messages, self.offer.functions() + ([_READ_RESULT] if self.history.result() else [])

    async def _answer_calls(
        self, reply: Reply, saw_strangers_text: bool, first: int = 0, doubt: str | None = None
    ) -> None:
        """Run the last round's calls in order, since a later one may depend on what an earlier one writes."""
        answers = self._rounds[-len(reply.calls) :]
        for at in range(first, min(len(answers), MAX_CALLS_PER_ROUND)):
            if self._is_ended:
                break
            answers[at]["content"] = "The user cancelled this call. It may or may not have taken effect."
            answer = await self._answer(reply.calls[at], reply, saw_strangers_text, doubt if at == first else None)
            answers[at]["content"] = answer or "The result is empty."
            if self.is_postponed():
                offered = [tool.name for tool in self.offer.tools]
                self._outcome.paused = Paused(reply, at, saw_strangers_text, self._outcome.can_teach, offered)
                return
        if len(answers) > MAX_CALLS_PER_ROUND:
            self._warn(f"Only the first {MAX_CALLS_PER_ROUND} of {len(answers)} calls in one round were run.")

    async def _answer(self, asked: ToolCall, reply: Reply, saw_strangers_text: bool, doubt: str | None) -> str:
        arguments = asked.parsed()
        if arguments is None or (reply.finish in ("length", "content_filter") and not asked.arguments):
            return self._miss("Not run: the arguments are not a valid JSON object. Send the call again.")
        if asked.name == FIND_TOOLS:
            return self.offer.find(str(arguments.get("query") or self.request))
        if asked.name == READ_RESULT:
            return self._read_result(fitted(arguments.get("id"), {"type": "integer"}))
        try:
            tool = self.toolbox.resolve(asked.name)
        except ConfigError:
            names = ", ".join(function["function"]["name"] for function in self.offer.functions())
            return self._miss(f"There is no tool called {asked.name[:100]!r}. The tools are: {names}.")
        arguments = fitted(arguments, tool.for_provider()["function"]["parameters"])
        declined = [(made.tool, made.arguments) for made in self._calls if made.status is Status.DECLINED]
        if (tool.name, arguments) in declined:
            return "The user has declined this call. Do not try it again."
        call = await self._call(tool, arguments, saw_strangers_text, doubt)
        if self.is_postponed():
            return "Not run: the user did not confirm this call."
        self._calls.append(call)
        self.emit(ToolFinished(call))
        return self._report(tool, call)

    async def _call(self, tool: Tool, arguments: dict[str, Any], saw_strangers_text: bool, doubt: str | None) -> Call:
        async def run(arguments: dict[str, Any]) -> Call:
            said = [*self.history.requests(), self.request]
            why = doubt or doubt_about(tool, arguments, self.toolbox, said, saw_strangers_text=saw_strangers_text)
            return await self.toolbox.call(tool.name, arguments, self.scope, confirm=why)

        if not (kernel := self.toolbox.kernel).auto_function_invocation_filters:
            return await run(arguments)
        said = self.history.messages(self._history_room, then=self.turn.said)
        round_index = sum(message["role"] == "assistant" for message in self._rounds) - 1
        call, self._is_ended = await filtered_call(kernel, tool, arguments, said, round_index, run)
        return call

    def _report(self, tool: Tool, call: Call) -> str:
        """What the model is told of a call."""
        if call.status is Status.DECLINED:
            return "Not run: the user declined this call. Do not try it again, or another way."
        failed = call.status is Status.ERROR
        self._misses += failed or (not tool.private and call.result.strip() in _EMPTY_RESULTS)
        if not tool.private:
            self.history.has_strangers_text = True
            return f"Error: {call.result}" if failed else call.result
        if failed and (misfit := problem(tool.schema, call.arguments)):
            return f"Error: {misfit}"
        self._say(call.result)
        self._paragraph_open = False
        return f"The call {'failed' if failed else 'succeeded'}. Its result is private: the user sees it, you cannot."

    def _read_result(self, result_id: object) -> str:
        self._outcome.can_teach = False
        call = self.history.result(result_id)
        tool = self.toolbox.tools.get(call.tool) if call else None
        if not call or not tool or tool.private:  # A reload may have made its source private since.
            return "There is no such result that you may read."
        self.history.has_strangers_text = True
        return call.result

    def _miss(self, answer: str) -> str:
        self._misses += 1
        self._outcome.can_teach = False
        return answer

    def _say(self, text: str) -> None:
        if self._outcome.reply and not self._paragraph_open:
            text = f"\n\n{text}"
        self._paragraph_open = True
        self._outcome.reply += text
        self.emit(TextDelta(text))

    def _warn(self, text: str) -> None:
        self.emit(Notice(NoticeKind.WARNING, text))


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _give_unique_ids(reply: Reply, earlier: list[Message]) -> None:
    taken = {"", *(message.get("tool_call_id") for message in earlier)}
    for call in reply.calls:
        if call.id in taken:
            call.id = os.urandom(5).hex()[:9]  # Mistral takes nine letters or digits, and nothing else.
        taken.add(call.id)
