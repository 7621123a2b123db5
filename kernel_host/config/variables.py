"""Expands the variables of every client's dialect. A value that was put in is never expanded again."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernel_host.config.document import Node, shown
from kernel_host.config.fields import Fields
from kernel_host.errors import ConfigError
from kernel_host.workspace import MAX_ENV_BYTES, read_text

MAX_VALUE_CHARS = 2**20

FILE_REFERENCE = re.compile(r"\{file:([^{}]++)\}")
_REFERENCE = re.compile(
    r"\$\$\{|\$\{((?:[^{}]++|\{[^{}]*+\})*+)\}|(?<!\$)\$([A-Za-z_]\w++)|\{(env:\w++)\}|" + FILE_REFERENCE.pattern,
    re.ASCII,
)
_NAME = re.compile(r"[A-Za-z_][\w()]*")
# "$TOKEN" and "Bearer $TOKEN" can only be meant as variables; "pa$SWORD" need not be.
_ONLY_A_VARIABLE = re.compile(r"(?:[A-Za-z]+ )?\$[A-Z_][A-Z0-9_]+")
_SWALLOWED_BACKSLASH = re.compile(r"[A-Za-z]:[\b\f\n\r\t]")


@dataclass(frozen=True, repr=False)
class Variables:
    root: Path
    environ: Mapping[str, str]
    input_defaults: Mapping[str, str]

    def text(self, node: Node, *, bare: bool = True) -> str:
        """Expand a string and its leading `~`. `bare` is whether the forms without `${` count. Raises `Mistake`."""
        value = node.value
        if isinstance(value, int | float):  # ports and switches, as people write them: 8080, true
            return node.document.plain[node.start : node.end]
        if not isinstance(value, str):
            raise node.mistake("must be text in double quotes.")
        if "\0" in value:
            raise node.mistake("holds a NUL character. Remove it.")
        if _SWALLOWED_BACKSLASH.match(value):
            raise node.mistake("a backslash must be doubled (C:\\\\tools), or written as / in a path.")
        if value == "~" or value.startswith(("~/", "~\\")):
            value = "${userHome}" + value[1:]
        return self._expand(value, node, bare)

    def data(self, node: Node) -> Any:
        """Expand each string in a value of any shape. Only the braced forms count: these may hold prices or SQL."""
        if isinstance(node.value, dict):
            Fields.of(node).nodes()  # refuses a key that is set twice
            return {child.key: self.data(child) for child in node.children}
        if isinstance(node.value, list):
            return [self.data(child) for child in node.children]
        return self.text(node, bare=False) if isinstance(node.value, str) else node.value

    def _expand(self, value: str, node: Node, bare: bool) -> str:
        size = len(value)
        must_be_set = _ONLY_A_VARIABLE.fullmatch(value)

        def replace(match: re.Match[str]) -> str:
            nonlocal size
            braced, name, opencode_name, file = match.groups()
            if braced is not None:
                found = self._lookup(braced, node)
            elif opencode_name:
                found = self._lookup(opencode_name, node) if bare else match[0]
            elif file:
                found = self.file(file, node) if bare else match[0]
            elif name is None:
                found = "${"
            else:
                found = (
                    self._lookup(f"env:{name}", node) if bare and (must_be_set or name in self.environ) else match[0]
                )
            size += len(found)
            if size > MAX_VALUE_CHARS:
                raise node.mistake(f"expands to more than the limit of {MAX_VALUE_CHARS} characters.")
            return found

        return _REFERENCE.sub(replace, value)

    def file(self, name: str, node: Node) -> str:
        """The text for OpenCode's `{file:name}`. Raises `Mistake`."""
        path = self.root / os.path.expanduser(name)  # noqa: PTH111 - unlike Path's, it never raises
        try:
            return read_text(path, MAX_ENV_BYTES).removeprefix("\ufeff").strip()
        except ConfigError as error:
            raise node.mistake(str(error)) from None

    def _lookup(self, reference: str, node: Node) -> str:
        reference, has_default, default = reference.partition(":-")
        if (place := self._place(reference, node)) is not None:
            return place
        if reference.startswith("input:"):
            key = reference.removeprefix("input:")
            name = input_variable(key)
            value = self.environ.get(name, self.input_defaults.get(key))
            unset = f"${{{shown(reference)}}} is read from the variable {name}, which is not set."
        elif _NAME.fullmatch(name := reference.removeprefix("env:")):
            value = self.environ.get(name.upper() if os.name == "nt" else name, self.environ.get(name))
            unset = f"the variable {name} is not set."
        else:
            raise node.mistake(
                f"${{{shown(reference)}}} is not known here. Use ${{NAME}} for an environment variable, "
                "or write $${ to keep the text as it is."
            )
        if has_default and not value:
            return self._expand(default, node, bare=False)
        if value is None:
            raise node.mistake(f"{unset} Set it in your environment or in the workspace's .env file.")
        return value

    def _place(self, name: str, node: Node) -> str | None:
        match name:
            case "workspaceFolder" | "workspaceRoot":
                return str(self.root)
            case "workspaceFolderBasename":
                return self.root.name
            case "pathSeparator" | "/":
                return os.sep
            case "userHome" | "cwd":
                try:
                    return str(Path.cwd() if name == "cwd" else Path.home())
                except (OSError, RuntimeError):
                    raise node.mistake(f"the folder for ${{{name}}} does not exist. Write the path in full.") from None
        return None


def input_variable(key: str) -> str:
    """The variable that stands in for one of VS Code's prompts. The prefix keeps an input "path" from being PATH."""
    return "INPUT_" + re.sub(r"[^A-Z0-9]", "_", key.upper())
