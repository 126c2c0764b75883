"""The one kernel manager, for sweeps and for grading."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager


class KernelManager(AsyncKernelManager):
    """This interpreter's own kernel, never a stale one of the user's, with its connection files in `folder`."""

    def __init__(self, folder: Path, **options: Any) -> None:
        options["kernel_spec_manager"] = KernelSpecManager(kernel_dirs=[])
        options["connection_file"] = str(folder / "kernel.json")
        if os.name == "nt":
            options["transport_encryption"] = "auto"
        else:  # no TCP port to collide on, or to listen in on
            options |= {"transport": "ipc", "ip": str(folder / "kernel")}
        super().__init__(**options)


@contextmanager
def connection_folder() -> Iterator[Path]:
    """A temporary folder, whose path is short enough for a socket. Those that killed commands left are cleared."""
    for folder in Path(tempfile.gettempdir()).glob("railfault-kernel-*-*"):
        owner = folder.name.split("-")[2]
        if owner.isdigit() and not psutil.pid_exists(int(owner)):
            shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"railfault-kernel-{os.getpid()}-", ignore_cleanup_errors=True) as name:
        yield Path(name)
