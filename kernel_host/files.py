"""Writes that a reader, a crash or a kill never sees half done."""

import os
import stat
from contextlib import suppress
from pathlib import Path


def write_atomic(path: Path, data: str | bytes, *, private: bool = False) -> None:
    """Replace the file's content in one step, creating its folders if need be. Raises `OSError`.

    Text is written as UTF-8 with its line endings untouched. A symbolic link stays a link, and an existing file
    keeps its mode, unless `private` makes it the owner's alone.
    """
    content = data.encode() if isinstance(data, str) else data
    target = Path(os.path.realpath(path))
    if private:
        make_private_folder(target.parent)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
    before = target.stat() if target.exists() else None
    mode = 0o600 if private else stat.S_IMODE(before.st_mode) if before else 0o666
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if before:
            if hasattr(os, "chown"):
                with suppress(OSError):  # only root, or a member of the group, may keep another owner
                    os.chown(draft, before.st_uid, before.st_gid)
            draft.chmod(mode)  # the umask may have narrowed it
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def make_private_folder(folder: Path) -> Path:
    """Create the folder, and each missing one above it, for the owner alone. Raises `OSError`."""
    if not folder.is_dir():
        if folder.parent != folder:
            make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder
