"""Whether data may be stored."""

from kernel_host.secrets import Secrets

# The protocol's own ids look as random as a key does.
_IDS = {"id", "call_id", "previous_response_id"}


def holds_secret(data: object, secrets: Secrets) -> bool:
    """Whether any string in JSON-like data holds a credential, by itself or given the name that it stands under."""
    if isinstance(data, dict):
        return any(
            _is_labelled_secret(name, value, secrets) or holds_secret(value, secrets)
            for name, value in data.items()
            if not (name in _IDS and "type" in data)
        )
    if isinstance(data, list):
        return any(holds_secret(member, secrets) for member in data)
    return isinstance(data, str) and secrets.holds_credential(data)


def _is_labelled_secret(name: str, value: object, secrets: Secrets) -> bool:
    return (
        isinstance(value, str | int)
        and not isinstance(value, bool)
        and secrets.holds_credential(f"{name}: {value}"[:300])
    )
