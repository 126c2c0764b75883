"""What a results folder holds: each study's runs, and the other experiments. Paths are relative to that folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from railfault import settings
from railfault.sweep.overrides import experiment_file, named_experiments, question


@dataclass
class Result:
    """One run of a chapter."""

    folder: Path
    metrics: dict[str, Any]

    @property
    def notebook(self) -> Path:
        return self.folder / "report.ipynb"

    @property
    def data(self) -> str:
        return self.metrics["data"]


@dataclass
class Study:
    name: str
    paper: dict[str, Any]  # as in conf/study/
    simulated: list[Result]
    real: list[Result]

    @property
    def runs(self) -> list[Result]:
        return self.simulated + self.real

    @property
    def question(self) -> str:
        return self.paper.get("question", self.name)

    @property
    def main_claim(self) -> str:
        return next((run.metrics["claims"]["main"] for run in self.runs if "claims" in run.metrics), "")


class Experiment(NamedTuple):
    name: str
    question: str
    notebook: Path


def _runs(results: Path, experiment: str, study: str) -> list[Result]:
    found = sorted(results.glob(f"{experiment}/{study}/[!.]*/metrics.json"))
    return [Result(path.parent.relative_to(results), json.loads(path.read_bytes())) for path in found]


def studies(results: Path) -> list[Study]:
    """The studies that have been run."""
    found = []
    for name in settings.STUDIES:
        paper = settings.defaults(name).get("paper", {})
        found.append(Study(name, paper, _runs(results, "papers", name), _runs(results, "public", name)))
    return [study for study in found if study.runs]


def experiments(results: Path) -> list[Experiment]:
    found = []
    for name in named_experiments():
        paths = [*results.glob(f"{name}/summary.ipynb"), *results.glob(f"{name}/speed/[!.]*/report.ipynb")]
        if paths:
            found.append(Experiment(name, question(experiment_file(name)), paths[0].relative_to(results)))
    return found
