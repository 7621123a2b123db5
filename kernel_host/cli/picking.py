"""Choices that the user makes at the terminal when no model can: which chat model, which tool, which arguments."""

from typing import TYPE_CHECKING, Any

from kernel_host.cli.arguments import describe_type, parameters, parse_value, required
from kernel_host.cli.output import Style
from kernel_host.cli.screen import Screen
from kernel_host.cli.text import exact_name, one_line
from kernel_host.schema import problem
from kernel_host.tools.records import Tool

if TYPE_CHECKING:
    from kernel_host.host import Host

DESCRIPTION_CHARS = 120


async def pick_model(screen: Screen, host: "Host") -> None:
    """Ask only if there is a terminal, no model is named, and the server lists several."""
    model = host.chat_model
    if not screen.interactive or model is None or model.name:
        return
    screen.side.status("Asking the chat server for its models")
    if not (names := await model.choices()):
        return
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    screen.side.line("The chat server has several models. OPENAI_CHAT_MODEL_ID skips this question.")
    screen.side.table(list(numbered.items()), indent=2)
    options = {name.casefold(): name for name in names} | numbered
    model.name = await screen.keyboard.choose("Which one? [1]", options, names[0])


async def ask_arguments(screen: Screen, tool: Tool) -> dict[str, Any] | None:
    """Ask for each argument until its value fits. None if the user gives up with Ctrl-D."""
    arguments: dict[str, Any] = {}
    for name, schema in parameters(tool).items():
        optional = name not in required(tool)
        about = one_line(str(schema.get("description", "")), DESCRIPTION_CHARS)
        kind = one_line(describe_type(schema), DESCRIPTION_CHARS) + ("; Enter skips it" if optional else "")
        screen.side.line(f"{about} ({kind})".lstrip(), Style.QUIET)
        while name not in arguments:
            text = await screen.keyboard.answer(f"{exact_name(name)}:")
            if text is None:
                return None
            if not (text := text.strip()):
                if optional:
                    break
                screen.side.line("This one is required. Ctrl-C gives up.", Style.WARNING)
            elif why := problem(tool.schema, {name: (value := parse_value(schema, text))}, partial=True):
                screen.side.line(one_line(why), Style.WARNING)
            else:
                arguments[name] = value
    return arguments
