"""A `@kernel_function`'s schema, read from its signature, and JSON arguments turned into the types that it names."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    Field,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    create_model,
)
from pydantic.json_schema import GenerateJsonSchema

from kernel_host.errors import ToolError
from kernel_host.schema import inlined
from kernel_host.tools.semantic import FunctionInvocationContext, KernelParameterMetadata

_INJECTED: dict[str, Callable[[FunctionInvocationContext], Any]] = {
    "kernel": lambda context: context.kernel,
    "arguments": lambda context: context.arguments,
    "service": lambda context: context.kernel.select_ai_service(context.function, context.arguments)[0],
    "execution_settings": lambda context: context.kernel.select_ai_service(context.function, context.arguments)[1],
}
_PLAIN_TYPES = (str, int, float, bool, list, dict, Literal)


class _QuietSchema(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012 - pydantic's own field


class Signature:
    def __init__(self, method: Callable[..., Any], metadata: Sequence[KernelParameterMetadata]) -> None:
        described = {parameter.name: parameter for parameter in metadata}
        parameters = inspect.signature(method, eval_str=True).parameters.values()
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
        try:
            self._build(described, lambda parameter: parameter.annotation)
        except PydanticUserError:
            self._build(described, lambda parameter: _tolerant(parameter, described.get(parameter.name)))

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

    def _build(
        self, described: Mapping[str | None, KernelParameterMetadata], type_of: Callable[[inspect.Parameter], Any]
    ) -> None:
        fields: dict[str, Any] = {
            key: _field(parameter, type_of(parameter), described.get(parameter.name))
            for key, parameter in self._fields.items()
        }
        self._model: type[BaseModel] = create_model("Arguments", **fields)
        declared = self._model.model_json_schema(schema_generator=_QuietSchema)
        self.schema = inlined(declared, lambda part: part.pop("title", None))
        if not self._takes_any and "arguments" not in self.injected:
            self.schema["additionalProperties"] = False


def _field(parameter: inspect.Parameter, annotation: Any, metadata: KernelParameterMetadata | None) -> tuple[Any, Any]:
    layers = _layers(parameter.annotation)
    notes = (note for layer in layers if get_origin(layer) is Annotated for note in layer.__metadata__)
    description = next((note for note in notes if isinstance(note, str)), metadata and metadata.description)
    default = parameter.default
    extras = [Field(description=description)] if description else []
    if default is parameter.empty and NoneType in layers:
        default = None
    parts = (Any if annotation is parameter.empty else annotation, *extras, Field(alias=parameter.name))
    return Annotated[parts], ... if default is parameter.empty else default


def _layers(annotation: Any) -> list[Any]:
    """The annotation, and all that it wraps through `Annotated` and unions."""
    origin, inner = get_origin(annotation), get_args(annotation)
    wrapped = inner[:1] if origin is Annotated else inner if origin in (Union, UnionType) else ()
    return [annotation, *(layer for part in wrapped for layer in _layers(part))]


def _is_plain(annotation: Any) -> bool:
    """Semantic Kernel injects by name alone, but `service: str` is surely an ordinary argument."""
    return any(
        (get_origin(layer) or layer) in _PLAIN_TYPES or (isinstance(layer, type) and issubclass(layer, Enum))
        for layer in _layers(annotation)
    )


def _tolerant(parameter: inspect.Parameter, metadata: KernelParameterMetadata | None) -> Any:
    """For a class that pydantic does not know, do as Semantic Kernel does: call it with the value."""
    if parameter.annotation is parameter.empty:
        return Any
    try:
        TypeAdapter(parameter.annotation).json_schema(schema_generator=_QuietSchema)
    except PydanticUserError:
        schema = (metadata and metadata.schema_data) or {}
        builder = BeforeValidator(lambda value: _built(parameter.annotation, value))
        return Annotated[Any, builder, WithJsonSchema(schema if schema.get("properties") else {})]
    return parameter.annotation


def _built(annotation: Any, value: Any) -> Any:
    for layer in _layers(annotation):
        if get_origin(layer) is list and isinstance(value, list):
            return [_built(get_args(layer)[0], item) for item in value]
        if isinstance(layer, type) and layer is not NoneType and value is not None:
            return value if isinstance(value, layer) else layer(**value) if isinstance(value, dict) else layer(value)
    return value
