"""Which objects of a module are plugins, how to build them, and which of their members are tools."""

import inspect
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from types import ModuleType
from typing import Any

from kernel_host.errors import ConfigError
from kernel_host.tools.semantic import KernelFunction, KernelPlugin


def parts_of(module: ModuleType, taken: Collection[object]) -> list[Any]:
    """The module's functions, instances and classes that have tools, but for the classes that are `taken`.

    A package without any offers those of its imported modules. What a module merely imports counts only if
    `__all__` names it, or if the module defines no tools itself.
    """
    exported = getattr(module, "__all__", ())
    found = {name: value for name, value in list(vars(module).items()) if _has_tools(value)}
    if not found:
        inner = [
            value for value in vars(module).values() if type(value) is ModuleType and _is_inside(module, value.__name__)
        ]
        found = {
            f"{sub.__name__}.{n}": v
            for sub in inner
            if sub is not module
            for n, v in vars(sub).items()
            if _has_tools(v)
        }
    own = [value for name, value in found.items() if name in exported or _is_defined_in(module, value)]
    parts = list({id(value): value for value in own or found.values()}.values())
    classes = [part if inspect.isclass(part) else type(part) for part in parts]
    built = {type(part) for part in parts}
    return [
        part
        for part, kind in zip(parts, classes, strict=True)
        if not any(part is other or kind is other for other in taken)
        and not (part is kind and (kind in built or _is_base(kind, classes)))
    ]


async def build(maker: Any, settings: Mapping[str, Any]) -> Any:
    """Call a class or factory with the settings that it names, or with all of them as `settings`."""
    if not (inspect.isclass(maker) or (callable(maker) and not _has_tools(maker))):
        return maker
    parameters = inspect.signature(maker).parameters.values()
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    offered = {"settings": dict(settings), **settings}
    given = (dict(settings) if takes_any else {}) | {p.name: offered[p.name] for p in named if p.name in offered}
    if missing := [p.name for p in named if p.default is p.empty and p.name not in given]:
        raise ConfigError(
            f'{getattr(maker, "__name__", "The factory")} needs {", ".join(missing)}. In "localTools", give that in '
            '"settings", or name a factory function in "class".'
        )
    made = maker(**given)
    return await made if inspect.isawaitable(made) else made


def tools_of(parts: Sequence[Any]) -> dict[str, KernelFunction | Callable[..., Any]]:
    """The kernel functions of built parts, by name. A name that two classes use gets the class's as a prefix."""
    found = [(part, name, function) for part in parts for name, function in _functions(part).items()]
    uses = Counter(name for _, name, _ in found)
    return {
        f"{type(part).__name__}_{name}" if uses[name] > 1 and part is not function else name: function
        for part, name, function in found
    }


def _functions(part: Any) -> dict[str, Any]:
    if isinstance(part, KernelPlugin):
        return dict(part.functions)
    if isinstance(part, KernelFunction):
        return {part.name: part}
    members = [part] if _is_tool(part) else [getattr(part, name) for name in _tool_attributes(part)]
    return {member.__kernel_function_name__: member for member in members}


def _tool_attributes(part: Any) -> list[str]:
    """Looks at the class, so that no property or lazy proxy is set off."""
    kind = part if inspect.isclass(part) else type(part)
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    return [name for name, member in members.items() if _is_tool(member)]


def _is_tool(value: Any) -> bool:
    if type(value) in (staticmethod, classmethod) and _is_tool(value.__func__):
        return True
    return inspect.getattr_static(value, "__kernel_function__", False) is True


def _has_tools(value: Any) -> bool:
    return issubclass(type(value), KernelPlugin | KernelFunction) or _is_tool(value) or bool(_tool_attributes(value))


def _is_defined_in(module: ModuleType, value: Any) -> bool:
    return issubclass(type(value), KernelPlugin | KernelFunction) or _is_inside(module, value.__module__)


def _is_inside(module: ModuleType, name: str) -> bool:
    return f"{name}.".startswith(f"{module.__name__}.")


def _is_base(kind: type, classes: Sequence[type]) -> bool:
    is_extended = any(other is not kind and kind in other.__mro__ for other in classes)
    return is_extended or inspect.isabstract(kind) or kind.__name__.startswith("_")
