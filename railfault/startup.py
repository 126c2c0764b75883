"""How a job's kernel starts: its environment, and the modules that it loads while the command is still busy.

The kernel runs this file as a script, so it imports only the standard library.
"""

import atexit
import gc
import importlib
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

SHARED_FITS = "RAILFAULT_SHARED_FITS"  # names the folder through which a sweep's jobs share their fits


class Startup(NamedTuple):
    imports: tuple[str, ...] = ()
    threads: int = 1  # for our compiled loops
    pools: int = 1  # threads for BLAS and OpenMP, which spin while they wait
    shared_fits: Path | None = None

    @property
    def command(self) -> list[str]:
        """Jupyter's arguments follow it."""
        return [sys.executable, "-P", __file__, ",".join(self.imports)]

    @property
    def environment(self) -> dict[str, str]:
        pools = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(self.pools))
        return os.environ | pools | {"NUMBA_NUM_THREADS": str(self.threads), SHARED_FITS: str(self.shared_fits or "")}


def collect_seldom() -> None:
    """By default the garbage collector spends a fifth of every import on objects that all stay."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # and as long again at exit


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def imports_for(study: str, report: str) -> tuple[str, ...]:
    """What a study's notebook is sure to need."""
    modules = {"short": ["data", "evaluation", "worklist"], "metrics": ["data", "evaluation"]}.get(report, [])
    return "railfault.report.run", *(f"railfault.{study}.{name}" for name in modules)


def expected(arguments: list[str]) -> Startup | None:
    """The start-up that a command on the user's file will most likely want, told before any setting is read."""
    given = dict(word.partition("=")[::2] for word in arguments)
    if "data.path" in given and given.get("study", "").isidentifier() and not given.keys() & {"data.ask", "dry_run"}:
        return Startup(imports_for(given["study"], "short"), cores())
    return None


def _preload(imports: list[str]) -> None:
    with suppress(Exception):  # the cell that needs the module will raise this again
        for name in imports:
            importlib.import_module(name)


def _run_kernel(imports: str, *arguments: str) -> None:
    """The imports are made in a thread, so that the kernel meanwhile answers its client. Cells wait for the thread."""
    collect_seldom()
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # slow to import, and no job is debugged
    from ipykernel.kernelapp import IPKernelApp

    app: Any = IPKernelApp.instance()
    app.initialize([*arguments, "--HistoryManager.enabled=False"])
    thread = threading.Thread(target=_preload, args=[imports.split(",")], daemon=True)
    app.shell.events.register("pre_execute", lambda: thread.join())
    thread.start()
    app.start()


if __name__ == "__main__":
    _run_kernel(*sys.argv[1:])
