"""Executing a notebook with papermill, in a kernel that never outlives its job."""

import contextlib
import json
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

import psutil
from jupyter_core.utils import ensure_event_loop, run_sync

from railfault.kernel import KernelManager
from railfault.startup import Startup
from railfault.temporary import temporary_folder


class Failed(Exception):
    """A notebook did not run to its end. The message names the cause and, unless the input was at fault, the cell."""


class _Manager(KernelManager):
    """Keeps the client that papermill makes, which papermill does not close on a kernel that it did not start."""

    made: Any = None

    def client(self, **options: Any) -> Any:
        self.made = super().client(**options)
        return self.made


class _Kernel:
    """A kernel that starts at once, and runs at most one notebook.

    It is driven from a thread: in the main one papermill would take Ctrl-C for itself, and the sweep would go on.
    """

    def __init__(self, startup: Startup, folder: Path) -> None:
        self.request: Future[tuple[Path, dict[str, Any], Path]] = Future()
        self.outcome: Future[Any] = Future()
        self._manager = _Manager(folder, kernel_name="python3")
        self._manager.kernel_spec.argv = [*startup.command, "-f", "{connection_file}"]  # type: ignore[union-attr]
        self._launched = threading.Event()
        threading.Thread(target=self._serve, args=[startup], daemon=True).start()

    def _serve(self, startup: Startup) -> None:
        try:
            self.outcome.set_result(self._run(startup))
        except BaseException as error:
            self.outcome.set_exception(error)
        self._launched.set()

    def _run(self, startup: Startup) -> Any:
        ensure_event_loop(prefer_selector_loop=True)  # ZeroMQ warns of Windows's default loop
        run_sync(self._manager.start_kernel)(env=startup.environment)
        self._launched.set()
        try:
            return _papermill(self._manager, *self.request.result())
        finally:
            if self._manager.made:
                self._manager.made.stop_channels()
            self._kill()
            run_sync(self._manager.cleanup_resources)()

    def _kill(self) -> None:
        _kill([getattr(self._manager.provisioner, "pid", None)])

    def wait_until_launched(self) -> None:
        self._launched.wait()

    def stop(self) -> None:
        self.request.cancel()
        for _ in range(100):  # a kernel that is still starting has no process to kill yet
            if self.outcome.done():
                break
            self._kill()
            wait([self.outcome], 0.1)


_waiting: dict[Startup, _Kernel] = {}


@contextlib.contextmanager
def _started(startup: Startup) -> Iterator[_Kernel]:
    with temporary_folder() as folder:
        kernel = _Kernel(startup, folder)
        try:
            kernel.wait_until_launched()
            yield kernel
        finally:
            kernel.stop()


@contextlib.contextmanager
def started_early(startup: Startup) -> Iterator[None]:
    """Start a kernel now, for the first `execute` in this block that asks for the same start-up."""
    with _started(startup) as _waiting[startup]:
        try:
            yield
        finally:
            _waiting.clear()


def execute(
    notebook: Path, parameters: dict[str, Any], copy: Path, startup: Startup, timeout: float | None = None
) -> Any:
    """Run a notebook and return it with its outputs. `copy` holds as much of it as ran, whatever happens."""
    with contextlib.ExitStack() as stack:
        kernel = _waiting.pop(startup, None) or stack.enter_context(_started(startup))
        stack.callback(kernel.stop)
        kernel.request.set_result((notebook, parameters, copy))
        deadline = time.monotonic() + (timeout or float("inf"))
        while not wait([kernel.outcome], 0.2).done and time.monotonic() < deadline:
            pass
        late = not kernel.outcome.done()
    if late:
        raise Failed(f"{_last_cell(copy)}: not finished after {timeout:g} s")
    return kernel.outcome.result()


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
