"""`learned`: lists the lessons of this workspace, or forgets some."""

from typing import TYPE_CHECKING

from kernel_host.cli.output import Output, Style
from kernel_host.cli.session import FAILED, OK, Session
from kernel_host.cli.text import count, exact, one_line, signature
from kernel_host.config.model import suggestion

if TYPE_CHECKING:
    from kernel_host.learning.lessons import Lesson


async def learned(session: Session, *, forget: list[str], forget_all: bool) -> int:
    screen, code = session.screen, OK
    async with session.host(needs_all_tools=False) as host:
        for text in forget:
            if await host.forget(text):
                screen.out.line(f"Forgot {exact(text)}.")
            else:
                hint = suggestion(text, [lesson.text for lesson in host.lessons()])
                screen.errors.line(f"Nothing was learned from {exact(text)}.{hint}", Style.ERROR)
                code = FAILED
        if forget_all:
            screen.out.line(f"Forgot {count(await host.forget_all(), 'lesson')}.")
        if screen.as_json:
            screen.emit([lesson.to_json() for lesson in host.lessons()])
        elif not forget and not forget_all:
            _show(screen.out, host.lessons())
    return code


def _show(out: Output, lessons: "list[Lesson]") -> None:
    for lesson in lessons:
        out.line(one_line(lesson.text), Style.STRONG)
        if lesson.tool:
            out.line(f"  is for {signature(lesson.tool, lesson.arguments or {})}")
        if lesson.rejected:
            out.line(f"  is not for {one_line(', '.join(lesson.rejected))}")
        elif not lesson.tool and not lesson.set_aside:
            out.line("  goes to the chat model")
        if lesson.set_aside:
            out.line(f"  set aside: {one_line(lesson.set_aside)}", Style.WARNING)
    if lessons:
        out.line(f"\n{count(len(lessons), 'lesson')}. To drop one: kernel-host learned --forget TEXT", Style.QUIET)
    else:
        out.line("Nothing is learned yet. A request is learned once the chat model, or you, picked one tool for it.")
