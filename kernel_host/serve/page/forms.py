"""What the page's requests and answers have in common."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.requests import Request

from kernel_host.serve.refusal import Refusal
from kernel_host.serve.web import Json
from kernel_host.visible import exact, exact_name


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


B = TypeVar("B", bound=Body)


async def body_of(request: Request, shape: type[B]) -> B:
    """Raises `Refusal`."""
    try:
        return shape.model_validate_json(await request.body())
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ".".join(map(str, mistake["loc"]))[:100] or "request"
        raise Refusal(400, f"The {place} is not usable. {mistake['msg']}.") from None


def shown_call(tool: str, arguments: Mapping[str, Any]) -> Json:
    """Values go as text in which every character can be seen. A browser would also round a large number."""
    return {"tool": exact_name(tool), "arguments": [[exact_name(name), exact(v)] for name, v in arguments.items()]}
