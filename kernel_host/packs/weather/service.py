"""Requests to Open-Meteo, at the addresses and with the key that the settings give."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from kernel_host import ToolError, call_context
from kernel_host.packs._http import KEY_PARAMETER, fetch_json, url_setting

Reply = TypeVar("Reply", bound=BaseModel)

TIMEOUT_SECONDS = 10
ADDRESSES = {
    "geocoding_url": "geocoding-api.open-meteo.com/v1/search",
    "forecast_url": "api.open-meteo.com/v1/forecast",
}


def address(setting: str) -> str:
    prefix = "customer-" if call_context().settings.get("api_key") else ""  # paid plans have hosts of their own
    return url_setting(setting, f"https://{prefix}{ADDRESSES[setting]}")


async def ask(setting: str, params: Mapping[str, Any], shape: type[Reply]) -> Reply:
    if key := call_context().settings.get("api_key"):
        params = {**params, KEY_PARAMETER: key}
    data = await fetch_json("Open-Meteo", address(setting), params=params, timeout=TIMEOUT_SECONDS)
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise ToolError(f'Open-Meteo\'s reply has no usable {field}. Check the setting "{setting}".') from None
