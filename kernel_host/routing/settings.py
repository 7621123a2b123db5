"""The options of `kernel-host index` that later rebuilds remember, in `index/settings.json`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from kernel_host.files import write_atomic
from kernel_host.routing.rank.model_files import DEFAULT_MODEL

FORMAT_VERSION = 1
DEFAULT_EXAMPLES = 200


@dataclass(frozen=True, slots=True)
class IndexSettings:
    model: str = DEFAULT_MODEL
    examples: int = DEFAULT_EXAMPLES

    @classmethod
    def load(cls, folder: Path) -> "IndexSettings":
        """A missing or damaged file gives the defaults, as any other damage to the index does."""
        try:
            saved = json.loads((folder / "settings.json").read_bytes())
            return cls(str(saved["model"]), max(int(saved["examples"]), 1))
        except (OSError, ValueError, LookupError, TypeError, RecursionError, OverflowError):
            return cls()

    def save(self, folder: Path) -> None:
        write_atomic(folder / "settings.json", json.dumps({"version": FORMAT_VERSION, **asdict(self)}, indent=2) + "\n")
