"""Rewrites the annotations that Semantic Kernel takes and pydantic does not, however deeply they are nested."""

import inspect
import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from types import NoneType, UnionType
from typing import Annotated, Any, ForwardRef, Literal, NotRequired, Required, Union, get_args, get_origin

from pydantic import BeforeValidator, Field, PydanticUserError, TypeAdapter, WithJsonSchema, with_config
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import ReadOnly, TypedDict, get_type_hints, is_protocol, is_typeddict

_QUALIFIERS = (Required, NotRequired, ReadOnly)


class QuietSchema(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012 - pydantic's own field


def parameters_of(method: Callable[..., Any]) -> list[inspect.Parameter]:
    """With annotations evaluated one by one, since a nested one may name what is imported only for type checkers."""
    names = getattr(inspect.unwrap(method), "__globals__", {})
    parameters = inspect.signature(method).parameters.values()
    return [parameter.replace(annotation=_evaluated(parameter.annotation, names)) for parameter in parameters]


def layers(annotation: Any) -> list[Any]:
    """The annotation, and all that it wraps through `Annotated` and unions."""
    origin, inner = get_origin(annotation), get_args(annotation)
    wrapped = inner[:1] if origin is Annotated else inner if origin in (Union, UnionType) else ()
    return [annotation, *(layer for part in wrapped for layer in layers(part))]


def for_pydantic(annotation: Any, enclosing: tuple[type, ...] = ()) -> Any:
    """An annotation that pydantic can describe and check, and that gives the values which the original names."""
    origin, inner = get_origin(annotation), get_args(annotation)
    if annotation is inspect.Parameter.empty or isinstance(annotation, str | ForwardRef):
        return Any
    if origin is Annotated:
        return Annotated[(for_pydantic(inner[0], enclosing), *inner[1:])]
    if origin in _QUALIFIERS:
        return for_pydantic(inner[0], enclosing)
    if is_typeddict(kind := origin or annotation):
        return dict[str, Any] if kind in enclosing else _typed_dict(kind, (*enclosing, kind))
    if origin in (Union, UnionType):
        return reduce(operator.or_, (for_pydantic(part, enclosing) for part in inner))
    if origin is not Literal and getattr(origin, "__module__", "") in ("builtins", "collections", "collections.abc"):
        parts = tuple(
            part if part is ... or isinstance(part, list) else for_pydantic(part, enclosing) for part in inner
        )
        annotation = kind[parts] if parts else annotation
    if _is_known(annotation):
        return annotation
    can_be_built = isinstance(kind, type) and not (inspect.isabstract(kind) or is_protocol(kind))
    return _built_by_calling(kind, enclosing) if can_be_built else Any


def _evaluated(annotation: Any, names: dict[str, Any]) -> Any:
    def holder() -> None: ...

    holder.__annotations__ = {"it": annotation}
    with suppress(NameError, AttributeError, TypeError, SyntaxError):
        return get_type_hints(holder, names, include_extras=True)["it"]
    return annotation


def _is_known(annotation: Any) -> bool:
    if annotation in (Any, NoneType, str, int, float, bool):  # Asking pydantic would slow every start.
        return True
    try:
        TypeAdapter(annotation).json_schema(schema_generator=QuietSchema)
    except PydanticUserError:
        return False
    return True


def _fields(kind: type) -> dict[str, Any]:
    try:
        return get_type_hints(kind, include_extras=True)
    except (NameError, TypeError):
        return dict.fromkeys(getattr(kind, "__annotations__", ()), Any)


def _typed_dict(kind: Any, enclosing: tuple[type, ...]) -> Any:
    """Pydantic refuses `typing`'s before Python 3.12. As in Semantic Kernel, a key that may be None may be absent."""
    fields = {}
    for name, annotation in _fields(kind).items():
        is_optional = name in kind.__optional_keys__ or get_origin(annotation) is NotRequired
        is_needed = get_origin(annotation) is Required or not (is_optional or NoneType in layers(annotation))
        fields[name] = _marked(_described(annotation, enclosing), is_needed)
    return _record(kind, fields)


def _built_by_calling(kind: type, enclosing: tuple[type, ...]) -> Any:
    """For a class that pydantic does not know, do as Semantic Kernel does: call it with the value."""
    fields = {} if kind in enclosing else _fields(kind)
    optional = {name: _marked(_described(field, (*enclosing, kind)), False) for name, field in fields.items()}
    given = TypeAdapter(_record(kind, optional))
    schema = given.json_schema(schema_generator=QuietSchema)
    is_flat = fields and "$defs" not in schema
    return Annotated[Any, BeforeValidator(partial(_build, kind, given)), WithJsonSchema(schema if is_flat else {})]


def _build(kind: type, given: TypeAdapter[Any], value: Any) -> Any:
    if value is None or kind in type(value).__mro__:
        return value
    try:
        return kind(**given.validate_python(value)) if isinstance(value, dict) else kind(value)
    except TypeError as error:  # Pydantic reports only a ValueError as the argument's fault.
        raise ValueError(str(error)) from None


def _described(annotation: Any, enclosing: tuple[type, ...]) -> Any:
    usable = for_pydantic(annotation, enclosing)
    return Annotated[usable, Field(description=note)] if (note := description_in(usable)) else usable


def description_in(annotation: Any) -> str | None:
    """Semantic Kernel reads a string in `Annotated` as a description."""
    notes = (note for layer in layers(annotation) if get_origin(layer) is Annotated for note in layer.__metadata__)
    return next((note for note in notes if isinstance(note, str)), None)


def _marked(annotation: Any, is_needed: bool) -> Any:
    return annotation if is_needed else NotRequired[annotation]


def _record(kind: type, fields: dict[str, Any]) -> Any:
    make: Any = TypedDict
    record = make(kind.__name__, fields)
    record.__doc__ = kind.__doc__
    return with_config(extra="allow")(record)
