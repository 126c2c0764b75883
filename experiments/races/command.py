"""The command itself: its start-up, its overhead, and each study on a user's file."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from races import Growth, Race
from railfault import settings

_JOB = ["study=track", "profile=quick"]


def _python(*arguments: object, check: bool = True, **environment: str) -> None:
    command = [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=check, capture_output=True, env=os.environ | environment)


_railfault = partial(_python, "-m", "railfault")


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
        notebook = Path(folder) / "report.ipynb"
        _python(
            "-m",
            "papermill",
            settings.ROOT / "notebooks/track.ipynb",
            notebook,
            "-y",
            quick,
            "-r",
            "output_dir",
            folder,
        )
        _python("-m", "nbconvert", "--to", "html", notebook)
        return _errors(folder)


def _jobs(workers: int, number: int) -> list[float]:
    return _through_command(
        "study=vibration", "report=metrics", f"seed=range(0,{number})", f"workers={workers}", "threads=1"
    )


def _gap(ours: list[float], theirs: list[float]) -> float:
    return max(abs(a - b) for a, b in zip(ours, theirs, strict=True))


RACES = [
    Race(
        "One job through the command",
        "papermill, then nbconvert",
        0.91,
        lambda _: tuple(_JOB),
        _through_command,
        _bare,
        _gap,
        "error",
        1e-6,
    ),
    Race(
        "20 jobs on two workers",
        "one worker",
        1.7,
        lambda scale: (max(round(20 * scale), 2),),
        partial(_jobs, 2),
        partial(_jobs, 1),
        _gap,
        "errors",
        1e-6,
        0.1,
    ),
]


def _call(*arguments: str, check: bool = True) -> Callable[..., Callable[[], Any]]:
    return lambda scale, folder: partial(_python, *arguments, check=check)


def _own_file(study: str, scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.sweep.subcommands import write_example

    return partial(_railfault, *write_example(study, folder), f"results={folder / 'results'}")


GROWTH = [
    Growth("railfault --help", _call("-m", "railfault", "--help"), (1,)),
    Growth("a wrong setting", _call("-m", "railfault", "study=text", "model.typo=1", check=False), (1,)),
    Growth("a dry run of papers", _call("-m", "railfault", "dry_run=true"), (1,)),
    *(
        Growth(f"import railfault.{study}", _call("-c", f"import railfault.{study}"), (1,))
        for study in settings.STUDIES
    ),
    *(Growth(f"{study} on its example file", partial(_own_file, study), (1,)) for study in settings.STUDIES),
]
