"""An experiment's summary: a row per run and model, and the notebook that compares them."""

import csv
import io
import json
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from railfault import InputError, settings
from railfault.report.folder import write_files
from railfault.report.text import guard
from railfault.sweep.freshness import STAMP, code_hash, is_fresh
from railfault.sweep.job import Options, scratch_for
from railfault.sweep.plan import Experiment, Job, label


def _rows(job: Job, folder: Path) -> list[dict[str, Any]]:
    metrics = json.loads((job.folder / "metrics.json").read_bytes())
    swept = {key: label(value) for key, value in job.swept.items()}
    about = {"study": metrics["study"], "data": metrics["data"], **swept}
    where = {"error is": metrics.get("error"), "run": Path(os.path.relpath(job.folder, folder)).as_posix()}
    return [about | {"model": model} | scores | where for model, scores in metrics.get("models", {}).items()]


def summarise(experiment: Experiment, options: Options, left_out: Collection[Path]) -> Path | None:
    """Write the summary of the finished runs, unless it is up to date. Returns the file to open."""
    folder = experiment.summary_folder
    jobs = [job for job in experiment.jobs if job.folder not in left_out and (job.folder / "metrics.json").exists()]
    rows = [row for job in jobs for row in _rows(job, folder)]
    if not rows or (experiment.committed and len(jobs) < len(experiment.jobs) and _is_fuller(folder, rows)):
        return None
    stamp = settings.digest(rows, experiment.question, code_hash(), settings.ROOT / "notebooks/summary.ipynb")
    compared = len(experiment.jobs) > 1
    with scratch_for(folder, options.results) as scratch:
        if not is_fresh(folder, stamp):
            files = {"summary.csv": _csv(rows), STAMP: stamp.encode()}
            files |= _render(files["summary.csv"], experiment.question, scratch) if compared else {}
            for note in write_files(folder, files):
                print(f"Note: in {folder}, {note}.")
    return folder / "summary.html" if compared else None


def _is_fuller(folder: Path, rows: list[dict[str, Any]]) -> bool:
    """Whether the committed summary covers runs that could not be made here."""
    path = folder / "summary.csv"
    return path.exists() and path.read_bytes().count(b"\n") > len(rows) + 1


def _csv(rows: list[dict[str, Any]]) -> bytes:
    last = ["error is", "run"]
    headers = [key for key in dict.fromkeys(key for row in rows for key in row) if key not in last] + last
    cells = [
        [f"{cell:.6g}" if isinstance(cell, float) else guard(cell) for cell in map(row.get, headers)] for row in rows
    ]
    csv.writer(stream := io.StringIO(), lineterminator="\n").writerows([headers, *cells])
    return stream.getvalue().encode("utf-8-sig")


def _render(table: bytes, question: str, scratch: Path) -> dict[str, bytes]:
    from railfault.report import notebooks, page
    from railfault.sweep.kernel import Failed, execute

    (output := scratch / "output").mkdir()
    (output / "summary.csv").write_bytes(table)
    parameters = {"question": question, "output_dir": str(output)}
    try:
        executed = execute(
            notebooks.read(settings.ROOT / "notebooks/summary.ipynb"), parameters, scratch / "summary.ipynb"
        )
    except Failed as failure:
        raise InputError(f"The runs are saved, but their summary failed in {failure}") from failure
    notebook = notebooks.present(executed)
    files = {path.name: path.read_bytes() for path in sorted(output.iterdir())}
    return files | {"summary.ipynb": notebooks.to_bytes(notebook), "summary.html": page.single(notebook)}
