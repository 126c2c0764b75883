"""The one kernel manager, for sweeps and for grading."""

import os
from pathlib import Path
from typing import Any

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
