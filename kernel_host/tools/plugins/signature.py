"""A `@kernel_function`'s schema, read from its signature, and JSON arguments turned into the types that it names."""

import inspect
from collections.abc import Callable, Sequence
from enum import Enum
from types import NoneType
from typing import Annotated, Any, Literal, get_origin

from pydantic import BaseModel, Field, ValidationError, create_model

from kernel_host.errors import ToolError
from kernel_host.schema import inlined
from kernel_host.tools.plugins.annotations import QuietSchema, description_in, for_pydantic, layers, parameters_of
from kernel_host.tools.semantic import FunctionInvocationContext, KernelParameterMetadata

_INJECTED: dict[str, Callable[[FunctionInvocationContext], Any]] = {
    "kernel": lambda context: context.kernel,
    "arguments": lambda context: context.arguments,
    "service": lambda context: context.kernel.select_ai_service(context.function, context.arguments)[0],
    "execution_settings": lambda context: context.kernel.select_ai_service(context.function, context.arguments)[1],
}
_PLAIN_TYPES = (str, int, float, bool, list, dict, Literal)


class Signature:
    def __init__(self, method: Callable[..., Any], metadata: Sequence[KernelParameterMetadata]) -> None:
        described = {parameter.name: parameter for parameter in metadata}
        parameters = parameters_of(method)
        named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self.injected = [p.name for p in named if p.name in _INJECTED and not _is_plain(p.annotation)]
        self.reaches_services = any(name != "arguments" for name in self.injected)
        self._takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
        # Fields are numbered, as pydantic reserves names such as `schema`, `model_id` and `_hidden`.
        self._fields = {f"f{i}": p for i, p in enumerate(named) if p.name not in self.injected}
        self._names = {p.name for p in named}
        self.hidden = [
            p.name
            for p in self._fields.values()
            if p.name in described and not described[p.name].include_in_function_choices
        ]
        fields: dict[str, Any] = {key: _field(p, described.get(p.name)) for key, p in self._fields.items()}
        self._model: type[BaseModel] = create_model("Arguments", **fields)
        declared = self._model.model_json_schema(schema_generator=QuietSchema)
        self.schema = inlined(declared, lambda part: part.pop("title", None))
        if not self._takes_any and "arguments" not in self.injected:
            self.schema["additionalProperties"] = False

    def bind(self, context: FunctionInvocationContext) -> dict[str, Any]:
        """The keyword arguments for a call. Raises `ToolError`."""
        try:
            values = self._model.model_validate(context.arguments)
        except ValidationError as error:
            found = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:3])
            raise ToolError(f"The arguments do not fit: {'; '.join(found)}.") from None
        bound = {name: v for name, v in context.arguments.items() if self._takes_any and name not in self._names}
        bound |= {parameter.name: getattr(values, key) for key, parameter in self._fields.items()}
        return bound | {name: _INJECTED[name](context) for name in self.injected}


def _field(parameter: inspect.Parameter, metadata: KernelParameterMetadata | None) -> tuple[Any, Any]:
    description = description_in(parameter.annotation) or (metadata and metadata.description)
    default = parameter.default
    extras = [Field(description=description)] if description else []
    if default is parameter.empty and NoneType in layers(parameter.annotation):
        default = None
    parts = (for_pydantic(parameter.annotation), *extras, Field(alias=parameter.name))
    return Annotated[parts], ... if default is parameter.empty else default


def _is_plain(annotation: Any) -> bool:
    """Semantic Kernel injects by name alone, but `service: str` is surely an ordinary argument."""
    return any(
        (get_origin(layer) or layer) in _PLAIN_TYPES or (isinstance(layer, type) and issubclass(layer, Enum))
        for layer in layers(annotation)
    )
