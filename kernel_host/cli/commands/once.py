"""`ask`, `call` and `route`: one request each, starting no server that it does not call."""

from kernel_host.cli.arguments import parse_arguments
from kernel_host.cli.explain import explain
from kernel_host.cli.requests import as_text, request_from
from kernel_host.cli.session import FAILED, OK, Session
from kernel_host.cli.turns import TurnView
from kernel_host.errors import ConfigError


async def ask(session: Session, words: list[str]) -> int:
    text = await _request(session, words)
    async with session.host() as host:
        await host.router()  # here, so that loading it does not count as the turn's time
        session.show_problems(host)
        view = TurnView(session, host, transcript=False)
        turn = await view.show(view.conversation.send(text))
    return OK if turn.ok else FAILED


async def call(session: Session, name: str, pairs: list[str]) -> int:
    async with session.host() as host:
        session.show_problems(host)
        tool = host.toolbox.resolve(name)
        arguments = parse_arguments(tool, map(as_text, pairs))
        view = TurnView(session, host, transcript=False)
        turn = await view.show(view.conversation.call(tool.name, arguments))
    return OK if turn.ok else FAILED


async def route(session: Session, words: list[str]) -> int:
    text = await _request(session, words)
    async with session.host() as host:
        decision = (await host.router()).decide(text)
        session.show_problems(host)
        if session.screen.as_json:
            session.screen.emit(decision.to_json())
        else:
            explain(session.screen.out, decision)
    return OK


async def _request(session: Session, words: list[str]) -> str:
    text = await request_from(words, session.screen.stdin)
    if not text.strip():
        raise ConfigError('The request is empty. Try "what can you do".')
    return text
