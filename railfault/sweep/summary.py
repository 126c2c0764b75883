"""An experiment's summary: a row per run and model, and the notebook that compares them."""

import csv
import io
import json
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from railfault import InputError, settings
from railfault.report import provenance
from railfault.report.folder import write_files
from railfault.report.text import guard
from railfault.startup import Startup
from railfault.sweep.freshness import STAMP, code_hash, is_fresh
from railfault.sweep.job import Options, parameters, scratch_for
from railfault.sweep.overrides import literal_rule
from railfault.sweep.plan import Experiment, Job, label

_NOTEBOOK = settings.ROOT / "notebooks/summary.ipynb"


def _name(job: Job, folder: Path) -> str:
    return Path(os.path.relpath(job.folder, folder)).as_posix()


def _details(job: Job) -> dict[str, Any]:
    """What the summary needs of a run beside its rows."""
    resamples = job.folder / provenance.RESAMPLES
    return {
        "errors": json.loads(resamples.read_bytes()) if resamples.exists() else {},
        "kind": "own" if job.config["data"]["path"] else job.config["data"]["name"],
        "part": job.config["evaluation"]["part"],
        "command": _test_command(job.config),
    }


def _test_command(config: dict[str, Any]) -> str:
    """The command that makes the same run on the test part."""
    values = dict(settings.leaves(parameters(config))) | {"study": config["study"], "evaluation.part": "test"}
    values |= {"notebook": config["notebook"]} if config["notebook"] else {"report": "metrics"}
    words = []
    for key in sorted(values, key=lambda key: key != "study"):
        value = values[key]
        is_plain = isinstance(value, str) and (literal_rule(key) or re.fullmatch(r"[A-Za-z_][\w.]*", value))
        text = value if is_plain else json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace('"', "'")
        word = f"{'+' * key.startswith('model.extra.')}{'data' if key == 'data.name' else key}={text}"
        words.append(word if re.fullmatch(r"[\w.=+/-]+", word) else f'"{word}"')
    return " ".join(["railfault", *words])


def _rows(job: Job, folder: Path) -> list[dict[str, Any]]:
    metrics = json.loads((job.folder / "metrics.json").read_bytes())
    swept = {key: label(value) for key, value in job.swept.items()}
    about = {"study": metrics["study"], "data": metrics["data"], **swept}
    where = {"error is": metrics.get("error"), "run": _name(job, folder)}
    return [about | {"model": model} | scores | where for model, scores in metrics.get("models", {}).items()]


def summarise(experiment: Experiment, options: Options, left_out: Collection[Path]) -> Path | None:
    """Write the summary of the finished runs, unless it is up to date. Returns the file to open."""
    folder = experiment.summary_folder
    jobs = [job for job in experiment.jobs if job.folder not in left_out and (job.folder / "metrics.json").exists()]
    rows = [row for job in jobs for row in _rows(job, folder)]
    if not rows or (experiment.committed and len(jobs) < len(experiment.jobs) and _is_fuller(folder, rows)):
        return None
    code = [_NOTEBOOK, *sorted(Path(settings.__file__).with_name("summary").glob("*.py"))]
    stamp = settings.digest(rows, experiment.question, code_hash(), code)
    compared = len(experiment.jobs) > 1
    with scratch_for(folder, options.results) as scratch:
        if not is_fresh(folder, stamp):
            files = {"summary.csv": _csv(rows), STAMP: stamp.encode()}
            if compared:
                details = {_name(job, folder): _details(job) for job in jobs}
                files |= _render(files["summary.csv"], details, experiment.question, scratch)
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


def _render(table: bytes, details: dict[str, Any], question: str, scratch: Path) -> dict[str, bytes]:
    from railfault.sweep.kernel import Failed, execute

    (output := scratch / "output").mkdir()
    (output / "summary.csv").write_bytes(table)
    (output / ".runs.json").write_text(json.dumps(details), encoding="utf-8")
    given = {"question": question, "output_dir": str(output)}
    try:
        executed = execute(_NOTEBOOK, given, scratch / "summary.ipynb", Startup(("railfault.summary.plots",)))
    except Failed as failure:
        raise InputError(f"The runs are saved, but their summary failed in {failure}") from failure
    from railfault.report import notebooks, page

    notebook = notebooks.present(executed)
    files = {path.name: path.read_bytes() for path in sorted(output.glob("[!.]*"))}
    return files | {"summary.ipynb": notebooks.to_bytes(notebook), "summary.html": page.single(notebook, code=False)}
