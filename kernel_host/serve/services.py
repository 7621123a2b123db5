"""What the parts of the server share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kernel_host.config import Config
from kernel_host.secrets import Secrets
from kernel_host.serve.keys import Keys
from kernel_host.serve.metrics import Metrics
from kernel_host.serve.settings import Settings
from kernel_host.serve.store import Store
from kernel_host.serve.tenants import Tenants
from kernel_host.workspace import Workspace

if TYPE_CHECKING:
    from kernel_host.host import Host


@dataclass
class Services:
    workspace: Workspace
    config: Config
    """As it was at the start."""
    settings: Settings
    keys: Keys
    secrets: Secrets
    store: Store
    tenants: Tenants
    metrics: Metrics
    on_host: Callable[["Host"], None]
    host: "Host" = field(init=False)
    """Only for the parts behind `own_tools.py`, which opens it."""
