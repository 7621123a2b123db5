"""How an escalated turn ended, or where it stopped."""

from dataclasses import dataclass

from kernel_host.escalation.reply import Reply


@dataclass
class Paused:
    """Where a turn stopped for a call that awaits the user's yes or no."""

    reply: Reply
    at: int
    """Which of the reply's calls that is."""
    saw_strangers_text: bool
    can_teach: bool
    offered: list[str]
    doubt: str | None = None
    """Why that call has to be confirmed when it is made again."""


@dataclass
class Outcome:
    ok: bool = False
    reply: str = ""
    can_teach: bool = True
    """False if the turn failed, rested on an earlier result, named a source that is down, or took a second try."""
    paused: Paused | None = None
