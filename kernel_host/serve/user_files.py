"""The files that the workspace's plugins keep for a tenant, in `call_context().user_dir`. Everything here blocks."""

import shutil
from pathlib import Path

from kernel_host.files import write_atomic
from kernel_host.plugin import user_folder
from kernel_host.serve.web import Json


class UserFiles:
    def __init__(self, data_dir: Path) -> None:
        self._plugins, self._marks = data_dir / "plugins", data_dir / "serve-erasures"

    def listed(self, tenant: str) -> list[Json]:
        return [
            {"plugin": folder.parts[-3], "name": file.relative_to(folder).as_posix(), "bytes": file.stat().st_size}
            for folder in self._folders(tenant)
            for file in sorted(folder.rglob("*"))
            if file.is_file()
        ]

    def erase(self, tenant: str, revision: int) -> None:
        """Carry out the erasure that the store has under this revision. Raises `OSError`."""
        for folder in self._folders(tenant):
            shutil.rmtree(folder)
        write_atomic(self._mark(tenant, revision), "", private=True)

    def has_erased(self, tenant: str, revision: int) -> bool:
        """Each replica has files of its own, and may have been down when another was asked to erase them."""
        return self._mark(tenant, revision).exists()

    def _folders(self, tenant: str) -> list[Path]:
        return sorted(self._plugins.glob(f"*/{user_folder(tenant).as_posix()}"))

    def _mark(self, tenant: str, revision: int) -> Path:
        return self._marks / f"{user_folder(tenant).name}-{revision}"
