"""Executing a notebook with papermill, in a kernel that never outlives its job."""

import contextlib
import logging
import os
import tempfile
import threading
import time
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError


class Failed(Exception):
    """A notebook did not run to its end. The message names the cell and the cause."""


def execute(notebook: Any, parameters: dict[str, Any], copy: Path, timeout: float | None = None) -> Any:
    """Run a notebook and return it with its outputs. `copy` holds as much of it as ran, whatever happens."""
    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    outcome: Future[Any] = Future()
    started: list[AsyncKernelManager] = []
    with tempfile.TemporaryDirectory(prefix="railfault-", ignore_cleanup_errors=True) as sockets:

        class Manager(AsyncKernelManager):
            def __init__(self, **options: Any) -> None:
                # This interpreter's own kernel, never a stale one of the user's; and no TCP port to collide on.
                options["kernel_spec_manager"] = KernelSpecManager(kernel_dirs=[])
                options["connection_file"] = str(Path(sockets) / "kernel.json")
                if os.name != "nt":
                    options |= {"transport": "ipc", "ip": str(Path(sockets) / "kernel")}
                super().__init__(**options)
                started.append(self)

        def run() -> None:
            try:
                done = papermill.execute_notebook(
                    notebook, str(copy), parameters, kernel_name="python3", kernel_manager_class=Manager,
                    progress_bar=False, request_save_on_cell_execute=False, autosave_cell_every=0, start_timeout=300,
                    shutdown_kernel="immediate", extra_arguments=["--HistoryManager.enabled=False"],
                )  # fmt: skip
                outcome.set_result(done)
            except BaseException as error:
                outcome.set_exception(error)

        # In the main thread papermill would take Ctrl-C for itself, and the sweep would go on to the next job.
        threading.Thread(target=run, daemon=True).start()
        deadline = time.monotonic() + (timeout or float("inf"))
        try:
            while not wait([outcome], 0.2).done and time.monotonic() < deadline:
                pass
            late = not outcome.done()
        finally:
            for _ in range(100):  # a kernel that is still starting has no process to kill yet
                if outcome.done():
                    break
                _kill([getattr(manager.provisioner, "pid", None) for manager in started])
                wait([outcome], 0.1)
    if late:
        raise Failed(f"{_last_cell(copy)}: not finished after {timeout:g} s")
    return _result(outcome, copy)


def _result(outcome: Future[Any], copy: Path) -> Any:
    try:
        return outcome.result()
    except papermill.PapermillExecutionError as error:
        cause = error.evalue if error.ename in ("InputError", "TooShort") else f"{error.ename}: {error.evalue}"
        raise Failed(f"cell [{error.exec_count}]: {' '.join(cause.split())[:1500]}") from error
    except (DeadKernelError, RuntimeError) as error:
        raise Failed(f"{_last_cell(copy)}: the kernel died, perhaps for lack of memory ({error})") from error


def _last_cell(copy: Path) -> str:
    cells = nbformat.read(copy, 4).cells if copy.exists() else []
    return f"cell [{sum(c.cell_type == 'code' and bool(c.metadata.papermill.get('start_time')) for c in cells)}]"


def _kill(pids: list[int | None]) -> None:
    for pid in filter(None, pids):
        with contextlib.suppress(psutil.Error):
            for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
                process.kill()


def die_with(command: int) -> None:
    """Make a worker, and its kernel, end as soon as the command does, even by kill -9."""

    def watch() -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            parent = psutil.Process(command)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        _kill([os.getpid()])

    if command != os.getpid() and not any(thread.name == "die_with" for thread in threading.enumerate()):
        threading.Thread(target=watch, name="die_with", daemon=True).start()
