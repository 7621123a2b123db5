"""Finds a conversation again from the messages that a chat front end sends, and words a request for approval."""

import hashlib
import json
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence

from kernel_host.serve.wire.asked import Message
from kernel_host.tools.records import ApprovalRequest
from kernel_host.visible import exact, exact_name

_QUESTION = "Reply **yes** to run it, or **no** to drop it."
_ENDING = re.compile(rf"{re.escape(_QUESTION)} \(Approval [0-9a-f]{{8}}\)$")


def approval_text(request: ApprovalRequest) -> str:
    """The exact call in a code block, which no value can end: each line starts with a name and stays one line."""
    lines = [exact_name(request.tool), *(f"  {exact_name(name)}: {exact(v)}" for name, v in request.arguments.items())]
    reason = exact(request.reason)[1:-1].replace("`", "'")  # It may quote an address that a model wrote.
    # The number sets this message apart from every other, even one for the same call.
    ending = f"{_QUESTION} (Approval {secrets.token_hex(4)})"
    return "\n".join(["This call needs your approval:", "", "```text", *lines, "```", "", f"`{reason}`", "", ending])


def asks_approval(message: Message) -> bool:
    return message.role == "assistant" and _ENDING.search(message.text.rstrip()[-100:]) is not None


def name_of(messages: Iterable[Message]) -> str:
    """The name of the conversation that these messages make.

    What comes before a request for approval does not count, so a yes works where the front end drops old messages.
    """
    digest = hashlib.sha256()
    for message in messages:
        if asks_approval(message):
            digest = hashlib.sha256()
        digest.update(json.dumps([message.role, message.text.split()]).encode())
    return f"chat:{digest.hexdigest()[:40]}"


def exchanges(messages: Sequence[Message]) -> Iterator[tuple[str, str]]:
    """Each request with the words that answered it."""
    request, replies = None, list[str]()
    for message in (*messages, Message("user")):
        if message.role == "user":
            if request:
                yield request, "\n\n".join(replies)
            request, replies = message.text, []
        elif message.role == "assistant" and message.text:
            replies.append(message.text)
