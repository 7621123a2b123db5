"""The model `kernel-host`: a turn of the chat, as text in either of OpenAI's APIs."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass

from starlette.responses import Response

from kernel_host.conversation import Conversation
from kernel_host.serve.refusal import Refusal
from kernel_host.serve.replies import text_reply
from kernel_host.serve.services import Services
from kernel_host.serve.settings import OWN_MODEL
from kernel_host.serve.wire.asked import Asked, Message, object_of
from kernel_host.serve.workspace import transcript
from kernel_host.serve.workspace.conversations import CANNOT_HOLD, Conversations, failure_of
from kernel_host.serve.workspace.relay import Relay
from kernel_host.tools.records import Status
from kernel_host.turn import Event, Notice, NoticeKind, TextDelta, ToolStarted, Turn, TurnPath

MAX_TURNS_TAKEN_OVER = 20
MAX_CHARS_TAKEN_OVER = 8_000


@dataclass
class OwnModel:
    services: Services
    conversations: Conversations

    async def __call__(self, asked: Asked) -> Response:
        text, relay = _request_in(asked), Relay[str]()
        reply = _Reply(relay.report)
        batches = relay.run(self._take_turn(asked, text, reply))
        first = await anext(batches)  # By then it is known who answers, which a header must say.

        async def pieces() -> AsyncIterator[str]:
            yield "".join(first)
            async for batch in batches:
                yield "".join(batch)

        return await text_reply(asked, pieces(), reply.path, self.services)

    async def _take_turn(self, asked: Asked, text: str, reply: "_Reply") -> None:
        tenant, earlier = asked.tenant.name, asked.messages[:-1]
        names = [transcript.name_of(earlier)] if earlier else []
        restored = await self.conversations.restore(tenant, names, reply.observe, asked.instructions or None)
        if not restored.is_known:
            self._take_over(earlier, restored.conversation)
        turn = await restored.answer(text, saw_approval=any(map(transcript.asks_approval, earlier[-1:])))
        ending = reply.ending(turn)

        def name() -> str:
            return transcript.name_of([*asked.messages, Message("assistant", reply.text + ending)])

        if turn.pending:
            before = f"{ending}\n\n" if reply.text or ending else ""
            ending = before + transcript.approval_text(turn.pending)
            if not await self.conversations.hold(tenant, name(), turn.pending.tool):
                ending = before + CANNOT_HOLD.format(turn.pending.tool)
        # Saved before the last words go out, since the next request may follow them at once.
        await self.conversations.save(tenant, name(), restored.conversation)
        reply.say(ending)

    def _take_over(self, earlier: list[Message], conversation: Conversation) -> None:
        """Turns that another model answered, that were edited, or that we have forgotten."""
        config = self.services.host.config
        # One of the replies may be a private source's result, and nothing tells which.
        hides = any(entry.private for entry in (*config.servers, *config.plugins))
        for request, answer in list(transcript.exchanges(earlier))[-MAX_TURNS_TAKEN_OVER:]:
            shown = "[The answer is not shown.]" if hides else answer[:MAX_CHARS_TAKEN_OVER]
            conversation.remember(request[:MAX_CHARS_TAKEN_OVER], shown)


@dataclass
class _Reply:
    """The text as it goes out."""

    send: Callable[[str], None]
    text: str = ""
    path: str = "local"

    def say(self, piece: str) -> None:
        self.text += piece
        self.send(piece)

    def observe(self, event: Event) -> None:
        match event:
            case Notice(NoticeKind.ESCALATED):
                self.path = "model"
            case TextDelta(text):
                self.say(text)
            case ToolStarted():
                self.say("")  # The stream opens now, as a tool may take minutes.

    def ending(self, turn: Turn) -> str:
        """What is left to say. Raises `Refusal` if the model failed and the request is safe to send again."""
        if turn.path is not TurnPath.MODEL:
            return turn.reply or ("" if turn.pending else "The result is empty.")
        if not (failure := failure_of(turn, self.text)):
            return ""
        # Clients repeat a request that gets an error, which would run these tools again.
        if not (ran := [call.tool for call in turn.calls if call.status is not Status.DECLINED]):
            raise Refusal(502, failure, "model_failed", path="model")
        gap = "\n\n" if self.text else ""
        return f"{gap}The chat model failed after {', '.join(dict.fromkeys(ran))} had run. {failure}"


def _request_in(asked: Asked) -> str:
    """Raises `Refusal` for what this model cannot give. Tools on offer are ignored, as front ends always send some."""
    body = asked.body
    form = object_of(body.get("response_format") or object_of(body.get("text")).get("format")).get("type", "text")
    choice = object_of(body.get("tool_choice")).get("mode", body.get("tool_choice"))
    if asked.latest is None:
        lack = "needs a user's text as the last message, without pictures or files"
    elif choice not in (None, "auto", "none"):
        lack = "calls only the workspace's tools, so tool_choice cannot demand one of yours"
    elif body.get("previous_response_id") or body.get("conversation"):
        lack = "cannot read turns that only the provider has, so send the whole input"
    elif form != "text" or body.get("n") not in (None, 1):
        lack = "gives one answer, as text"
    else:
        return asked.latest
    raise Refusal(400, f"The model {OWN_MODEL} {lack}.", "unsupported_value")
