"""Temporary folders that do not pile up: what a killed process leaves, the next one clears."""

import contextlib
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock


@contextlib.contextmanager
def temporary_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new private folder, by default in the system's temporary one. A lock beside it shows that it is in use."""
    parent = parent or Path(tempfile.gettempdir())
    for lock in list(parent.glob("railfault-*.lock")):
        _remove_unless_locked(lock.with_suffix(""))
    folder = parent / f"railfault-{secrets.token_hex(4)}"
    try:
        with FileLock(folder.with_suffix(".lock")):
            folder.mkdir(mode=0o700)  # after the lock, so that no other process takes it for abandoned
            yield folder
    finally:
        _remove_unless_locked(folder)


def _remove_unless_locked(folder: Path) -> None:
    lock = folder.with_suffix(".lock")
    with contextlib.suppress(OSError):  # in use, or another user's
        if folder.is_dir():
            with FileLock(lock, blocking=False):
                shutil.rmtree(folder)
            lock.unlink()
