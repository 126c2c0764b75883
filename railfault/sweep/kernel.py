"""Executing a notebook with papermill, in a kernel that never outlives its job."""

import contextlib
import json
import logging
import os
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

import psutil
from jupyter_core.utils import run_sync

from railfault.kernel import KernelManager
from railfault.temporary import temporary_folder


class Failed(Exception):
    """A notebook did not run to its end. The message names the cause and, unless the input was at fault, the cell."""


class _Manager(KernelManager):
    """Keeps the client that papermill makes, which papermill does not close on a kernel that it did not start."""

    made: Any = None

    def client(self, **options: Any) -> Any:
        self.made = super().client(**options)
        return self.made


def execute(
    notebook: Path, parameters: dict[str, Any], copy: Path, timeout: float | None = None, imports: Sequence[str] = ()
) -> Any:
    """Run a notebook and return it with its outputs. `copy` holds as much of it as ran, whatever happens.

    The kernel loads the modules in `imports` while papermill is still loading here.
    """
    outcome: Future[Any] = Future()
    with temporary_folder() as folder:
        manager = _Manager(folder, kernel_name="python3")

        def run() -> None:
            try:
                outcome.set_result(_execute(manager, notebook, parameters, copy, imports))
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
                _kill([getattr(manager.provisioner, "pid", None)])
                wait([outcome], 0.1)
    if late:
        raise Failed(f"{_last_cell(copy)}: not finished after {timeout:g} s")
    return outcome.result()


def _execute(manager: _Manager, notebook: Path, parameters: dict[str, Any], copy: Path, imports: Sequence[str]) -> Any:
    # The garbage collector would spend a fifth of the imports' time on objects that all stay.
    lines = ["import gc", "gc.disable()", *(f"__import__({name!r})" for name in imports), "gc.freeze()", "gc.enable()"]
    arguments = [f"--IPKernelApp.exec_lines={line}" for line in lines]
    run_sync(manager.start_kernel)(extra_arguments=[*arguments, "--HistoryManager.enabled=False"])
    try:
        return _papermill(manager, notebook, parameters, copy)
    finally:
        if manager.made:
            manager.made.stop_channels()
        _kill([getattr(manager.provisioner, "pid", None)])
        run_sync(manager.cleanup_resources)()


def _papermill(manager: _Manager, notebook: Path, parameters: dict[str, Any], copy: Path) -> Any:
    # jsonschema would spend over a second building this optional checker of web addresses, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    import papermill
    from nbclient.exceptions import DeadKernelError

    from railfault.report import notebooks

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    try:
        return papermill.execute_notebook(
            notebooks.read(notebook),
            str(copy),
            parameters,
            kernel_name="python3",
            km=manager,
            progress_bar=False,
            request_save_on_cell_execute=False,
            autosave_cell_every=0,
            start_timeout=300,
        )
    except papermill.PapermillExecutionError as error:
        message = " ".join(error.evalue.split())[:1500]
        is_input_error = error.traceback == [error.evalue]  # see InputError
        raise Failed(message if is_input_error else f"cell [{error.exec_count}]: {error.ename}: {message}") from error
    except (DeadKernelError, RuntimeError) as error:
        raise Failed(f"{_last_cell(copy)}: the kernel died, perhaps for lack of memory ({error})") from error


def _last_cell(copy: Path) -> str:
    cells = json.loads(copy.read_bytes())["cells"] if copy.exists() else []
    started = [cell for cell in cells if cell["cell_type"] == "code" and cell["metadata"]["papermill"]["start_time"]]
    return f"cell [{len(started)}]"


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
