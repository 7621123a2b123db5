"""`ask`, `call` and `route`: one request each, starting no server that it does not call."""

from kernel_host.cli.arguments import parse_arguments
from kernel_host.cli.requests import as_text, request_from
from kernel_host.cli.session import FAILED, OK, Session
from kernel_host.cli.turns import TurnView, explain_all
from kernel_host.errors import ConfigError


async def ask(session: Session, words: list[str]) -> int:
    text = await _request(session, words)
    async with session.host(needs_all_tools=False) as host:
        await host.router()  # here, so that loading it does not count as the turn's time
        session.show_problems(host)
        view = TurnView(session, host, transcript=False)
        turn = await view.show(view.conversation.send(text))
        session.show_problems(host)
        session.show_starting(host)
    return OK if turn.ok else FAILED


async def call(session: Session, name: str, pairs: list[str]) -> int:
    async with session.host(needs_all_tools=False) as host:
        try:
            tool = await host.toolbox.wait_for(name)
        finally:
            session.show_problems(host)
        arguments = parse_arguments(tool, map(as_text, pairs))
        view = TurnView(session, host, transcript=False)
        turn = await view.show(view.conversation.call(tool.name, arguments))
    return OK if turn.ok else FAILED


async def route(session: Session, words: list[str]) -> int:
    text = await _request(session, words)
    async with session.host(needs_all_tools=False) as host:
        first, *later = await host.conversation().plan(text)
        session.show_problems(host)
        session.show_starting(host)
        if session.screen.as_json:
            session.screen.emit(first.to_json() | ({"then": [each.to_json() for each in later]} if later else {}))
        else:
            explain_all(session.screen.out, [first, *later])
    return OK


async def _request(session: Session, words: list[str]) -> str:
    text = await request_from(words, session.screen.stdin)
    if not text.strip():
        raise ConfigError('The request is empty. Try "what can you do".')
    return text
