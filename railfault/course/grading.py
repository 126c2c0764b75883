"""Running a submission with nbgrader, and reading off its points."""

import logging
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_event_loop
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import v4
from nbgrader.preprocessors import ClearOutput, Execute
from nbgrader.utils import determine_grade, is_grade, is_solution, is_task

from railfault.course.checks import LOST, explain
from railfault.course.sources import key
from railfault.kernel import KernelManager
from railfault.temporary import temporary_folder

_ATTEMPTS = 5
_MAX_OUTPUTS, _MAX_TEXT = 50, 5000  # for one cell, and for one of its outputs


@dataclass
class Score:
    question: str
    title: str
    out_of: float
    points: float | None  # None until it is marked by hand
    by_hand: bool
    comment: str
    work: list[Any]  # the student's cells


class _SilentManager(KernelManager):
    """Keeps what a student's code writes off the teacher's terminal."""

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


class _Execute(Execute):
    """Stops at a cell that hangs or ends the kernel, and passes over the cells that did so before."""

    sockets: Path

    def create_kernel_manager(self) -> KernelManager:
        self.km = _SilentManager(self.sockets, kernel_name="python3")
        return self.km

    def preprocess_cell(self, cell: Any, resources: Any, index: int) -> Any:
        self.current = cell
        return (cell, resources) if cell.metadata.get("stopped") else super().preprocess_cell(cell, resources, index)

    def on_cell_executed(self, **event: Any) -> None:
        if any(part.get("source") == "ask_exit" for part in event["execute_reply"]["content"].get("payload", [])):
            raise DeadKernelError("exit()")
        super().on_cell_executed(**event)

    def output(self, outs: list[Any], msg: dict[str, Any], *others: Any) -> Any:
        if msg["msg_type"] == "stream":
            msg["content"] |= {"name": "stdout", "text": msg["content"]["text"][:_MAX_TEXT]}  # a warning is no failure
        wanted = len(outs) < _MAX_OUTPUTS or msg["msg_type"] in ("error", "execute_result")
        return super().output(outs, msg, *others) if wanted else None


def execute(notebook: Any, timeout: int) -> list[str]:
    """Run the notebook in place, in an empty folder. After a hang or a crash, run it again without that cell."""
    notes: list[str] = []
    ensure_event_loop(prefer_selector_loop=True)  # ZeroMQ warns of Windows's default loop
    log = logging.Logger("grading", logging.CRITICAL)
    for _ in range(_ATTEMPTS):
        ClearOutput().preprocess(notebook, {})
        runner = _Execute(
            timeout=timeout, startup_timeout=300, log=log,
            interrupt_on_timeout=False, iopub_timeout=timeout, shutdown_kernel="immediate",
        )  # fmt: skip
        runner.error_on_timeout = {}
        with temporary_folder() as folder:
            (work := folder / "work").mkdir()
            runner.sockets = folder
            try:
                runner.preprocess(notebook, {"metadata": {"path": str(work)}})
                return notes
            except (CellTimeoutError, DeadKernelError) as error:
                cause = "ended the kernel" if isinstance(error, DeadKernelError) else f"ran for over {timeout} s"
                runner.current.metadata["stopped"] = f"Stopped: the code {cause}."
                added = "nbgrader" not in runner.current.metadata
                notes.append(f"{'An added cell' if added else f'Cell {key(runner.current)}'} {cause}.")
    return [*notes, f"Given up after {_ATTEMPTS} such cells: the later tests were not run."]


def by_hand(cell: Any) -> bool:
    return is_task(cell) or (is_grade(cell) and is_solution(cell))


def failure(cell: Any) -> str:
    """Why a cell failed, without the traceback, which would quote the hidden tests."""
    errors = [output for output in cell.get("outputs", []) if output.output_type == "error"]
    if cell.metadata.get("stopped") or not errors:
        return cell.metadata.get("stopped", "")
    return explain(errors[0].ename, errors[0].evalue)


def scores(notebook: Any) -> list[Score]:
    """A score for each graded cell of an executed notebook, with the heading above it and the work that led to it."""
    found, title, work = [], "", []
    for cell in notebook.cells:
        if cell.metadata.get("student"):
            work.append(cell)
        elif cell.cell_type == "markdown" and (headings := re.findall(r"^## +(.+)", cell.source, re.MULTILINE)):
            title = re.sub(r" \([^()]*\)$", "", headings[-1])
        if is_grade(cell) or is_task(cell):
            name, out_of = str(key(cell)), float(cell.metadata.nbgrader["points"])
            points, comment = _points(cell, bool(work))
            found.append(Score(name, title or name, out_of, points, by_hand(cell), comment, work))
            work = []
    if found:
        found[-1].work += work
    return found


def _points(cell: Any, attempted: bool) -> tuple[float | None, str]:
    if by_hand(cell):
        return (None, "") if attempted or is_task(cell) else (0.0, "No answer.")
    if failure(cell):
        return 0.0, failure(cell) if attempted else "No answer."
    if cell.execution_count is None:  # nbgrader gives full marks to a test with no output, even one that never ran
        return 0.0, "Not run."
    results = [output for output in cell.outputs if output.output_type == "execute_result"]
    points, _ = determine_grade(v4.new_code_cell(cell.source, metadata=cell.metadata, outputs=results))
    printed = "".join(output.get("text", "") for output in cell.outputs)
    return points, "\n".join(re.findall(LOST, printed))
