"""The command itself: from the command to the report, against the first release and against bare papermill."""

import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from races import Growth, Race, Unavailable
from railfault import settings

RELEASE = "4f2b708"
_JOB = ["study=track", "profile=quick"]
_QUESTION = "进站时BTM紧制"
_COMPILED = tempfile.TemporaryDirectory()  # empty at first, so each side's first call compiles as after installation


def _python(*arguments: object, check: bool = True, folder: Path | None = None, code: Path | None = None) -> str:
    """Run Python in `folder`, with the railfault in `code` if that is given."""
    command = [sys.executable, *map(str, arguments)]
    environment = os.environ | ({"PYTHONPATH": str(code)} if code else {})
    environment["NUMBA_CACHE_DIR"] = _COMPILED.name
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    done = subprocess.run(command, check=check, capture_output=True, cwd=folder, env=environment)
    return done.stdout.decode(errors="replace")


_railfault = partial(_python, "-m", "railfault")


def _release() -> Path:
    """The first release's code, from git, in the benchmark's own temporary folder."""
    folder = Path(tempfile.gettempdir()) / "release"
    if not folder.exists():
        command = ["git", "archive", "--format=zip", RELEASE, "railfault", "conf", "notebooks", "experiments"]
        try:
            archive = subprocess.run(command, cwd=settings.ROOT, capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError) as error:
            raise Unavailable("the first release is not in a git history here") from error
        zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)
    return folder


def _example(study: str, _: float) -> tuple[Path, list[str]]:
    """A folder with the first release's example files, and the overrides that read them."""
    folder = Path(tempfile.mkdtemp())
    told = _railfault("example", study, folder=folder, code=_release())
    return folder, told.splitlines()[-1].split()[1:]


def _report(released: bool, folder: Path, overrides: list[str]) -> Path:
    results = Path(tempfile.mkdtemp(dir=folder))
    _railfault(*overrides, f"results={results}", folder=folder, code=_release() if released else None)
    return next(results.rglob("report.html")).parent


def _rows_read(released: bool, folder: Path, overrides: list[str]) -> int:
    read = pd.read_csv(_report(released, folder, overrides) / "tables/read.csv")
    return int(read["rows used"].sum() + read["rows left out"].sum())


def _ask(folder: Path, overrides: list[str]) -> str:
    """With a new results folder, so that no model is kept from an earlier call."""
    path = [text for text in overrides if not text.startswith("data.new")]
    return _railfault(*path, f"data.ask={_QUESTION}", f"results={tempfile.mkdtemp(dir=folder)}", folder=folder)


def _ask_by_file(folder: Path, overrides: list[str]) -> str:
    (folder / "one.csv").write_text(f"text\n{_QUESTION}\n", encoding="utf-8")
    path = [text for text in overrides if not text.startswith("data.new")]
    listed = pd.read_csv(_report(True, folder, [*path, "data.new=one.csv"]) / "predictions.csv")
    return str(listed["cause 1"].iloc[-1])


def _errors(folder: str) -> list[float]:
    runs = (json.loads(path.read_bytes()) for path in sorted(Path(folder).rglob("metrics.json")))
    return [run["models"]["recommended"]["error"] for run in runs]


def _through_command(*overrides: str) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        _railfault(*overrides, f"results={folder}")
        return _errors(folder)


def _bare(*_: str) -> list[float]:
    quick = json.dumps(settings.conf("profile/quick", "track"))
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "report.ipynb"
        _python(
            "-m", "papermill", settings.ROOT / "notebooks/track.ipynb", copy, "-y", quick, "-r", "output_dir", folder
        )
        _python("-m", "nbconvert", "--to", "html", copy)
        return _errors(folder)


def _chapters(released: bool, *overrides: str) -> list[str]:
    """The studies whose chapters the command renders."""
    with tempfile.TemporaryDirectory() as folder:
        _railfault(*overrides, f"results={folder}", folder=Path(folder), code=_release() if released else None)
        return sorted(page.parent.parent.name for page in Path(folder).glob("papers/*/*/report.html"))


def _jobs(workers: int, number: int) -> list[float]:
    sweep = ["study=track", "profile=quick", "report=metrics", f"seed=range(0,{number})"]
    return _through_command(*sweep, f"workers={workers}", "threads=1")


def _gap(ours: list[float], theirs: list[float]) -> float:
    return max(abs(a - b) for a, b in zip(ours, theirs, strict=True))


RACES = [
    *(
        Race(
            work=f"Command to report: {study}",
            peer="railfault 0.1.0",
            target=2,
            inputs=partial(_example, study),
            ours=partial(_rows_read, False),
            theirs=partial(_rows_read, True),
            gap=lambda ours, theirs: abs(ours - theirs),
            gap_name="rows read",
            tolerance=0,
        )
        for study in settings.FIRST_CHAPTERS
    ),
    Race(
        work="Command to answer: data.ask",
        peer="railfault 0.1.0, with a file",
        target=4,
        inputs=partial(_example, "text"),
        ours=_ask,
        theirs=_ask_by_file,
        gap=lambda answer, cause: float(cause not in answer.splitlines()[0]),
        gap_name="first cause differs",
        tolerance=0,
    ),
    Race(
        work="Command to the five chapters",
        peer="railfault 0.1.0",
        target=1,
        inputs=lambda scale: () if scale >= 1 else ("study=track",),
        ours=partial(_chapters, False),
        theirs=partial(_chapters, True),
        gap=lambda ours, theirs: float(not ours or ours != theirs),
        gap_name="chapters differ",
        tolerance=0,
        first_scale=0.2,
    ),
    Race(
        work="One job through the command",
        peer="papermill, then nbconvert",
        target=0.91,
        inputs=lambda _: tuple(_JOB),
        ours=_through_command,
        theirs=_bare,
        gap=_gap,
        gap_name="error",
        tolerance=1e-6,
    ),
    Race(
        work="10 jobs on two workers",
        peer="one worker",
        target=1.7,
        inputs=lambda scale: (max(round(10 * scale), 2),),
        ours=partial(_jobs, 2),
        theirs=partial(_jobs, 1),
        gap=_gap,
        gap_name="errors",
        tolerance=1e-6,
        first_scale=0.2,
    ),
]


def _call(*arguments: str, check: bool = True) -> Callable[..., Callable[[], Any]]:
    return lambda scale, folder: partial(_python, *arguments, check=check)


GROWTH = [
    Growth("railfault --help", _call("-m", "railfault", "--help"), (1,)),
    Growth("a wrong setting", _call("-m", "railfault", "study=text", "model.typo=1", check=False), (1,)),
    Growth("a dry run of papers", _call("-m", "railfault", "dry_run=true"), (1,)),
    *(Growth(f"import railfault.{name}", _call("-c", f"import railfault.{name}"), (1,)) for name in settings.STUDIES),
]
