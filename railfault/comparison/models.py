"""Models side by side on one task."""

import random
import sys
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from railfault.comparison.intervals import Difference, Differences
from railfault.comparison.resampling import Errors, errors_of
from railfault.comparison.task import Entrant, ModelRole, Split, Task, Unsuited


class Comparison:
    """Fits models inside a task's training parts, and scores them on the same test cases.

    Parameters
    ----------
    tasks : Task or list of Task
        Several are repeats, whose errors are averaged: one task given several times repeats the models with other
        seeds, and different tasks are different simulations. `fitted` and `predictions` are the first one's.
    seed : int
        The first repeat's `random_state` for every model.
    cache : Path, optional
        A folder through which the jobs of a sweep share predictions. A model found there has no `fitted` copies.
    """

    def __init__(self, tasks: Task | Sequence[Task], seed: int = 0, cache: Path | None = None) -> None:
        self.tasks = [tasks] if isinstance(tasks, Task) else list(tasks)
        self.task = self.tasks[0]
        self.seed = seed
        self.cache = cache
        self.roles: dict[str, ModelRole] = {}
        self.estimators: dict[str, Any] = {}  # unfitted and seeded; also those that could not be tested
        self.skipped: dict[str, str] = {}  # the reason for each model that was left out
        self.metrics: dict[str, dict[str, float]] = {}
        self._fitted: dict[str, list[list[Any]]] = {}  # model -> repeat -> split
        self._predicted: dict[str, list[np.ndarray]] = {}
        self._errors: dict[str, Errors] = {}

    def __contains__(self, name: str) -> bool:
        """Whether a model of that name has been scored."""
        return name in self.metrics

    @property
    def fitted(self) -> dict[str, list[Any]]:
        """Each model's fitted copies, one for each split."""
        return {name: repeats[0] for name, repeats in self._fitted.items()}

    @property
    def predictions(self) -> dict[str, np.ndarray]:
        return {name: repeats[0] for name, repeats in self._predicted.items()}

    @property
    def ranked(self) -> bool:
        """Whether any model has an error. None has where the test cases lack one of two outcomes."""
        return any(np.isfinite(metrics["error"]) for metrics in self.metrics.values())

    def add(self, name: str, model: Any, role: ModelRole = "peer", own_seed: bool = False) -> None:
        """Fit and score a model. One that raises `Unsuited` goes into `skipped` instead."""
        self.roles[name] = role
        self.estimators[name] = model if own_seed else _seeded(model, self.seed)
        varies = role == "extra" or bool(_seed_parameters(model))
        repeats: list[tuple[list[Any], np.ndarray, dict[str, float]]] = []
        try:
            for i, task in enumerate(self.tasks if self.task.splits else []):
                if i and task is self.task and not varies:
                    repeats.append(repeats[0])
                else:
                    seed = (self.seed + i) % 2**32
                    repeats.append(self._run(task, model if own_seed else _seeded(model, seed), role, seed))
        except Unsuited as reason:
            self.skipped[name] = str(reason)
            return
        if repeats:
            self._fitted[name] = [fitted for fitted, _, _ in repeats]
            self._record(name, [predicted for _, predicted, _ in repeats], [details for _, _, details in repeats])

    def add_all(self, entrants: Mapping[str, Entrant]) -> "Comparison":
        """Add those of `entrants` that are not here yet."""
        for name, entrant in entrants.items():
            if name not in self.roles:
                self.add(name, *entrant)
        return self

    def derive(
        self, name: str, source: str, predict: Callable[[Any, Any, Split], np.ndarray], role: ModelRole = "variant"
    ) -> None:
        """Score another way of asking the fitted copies of `source`: `predict(task, fitted copy, split)`."""
        self.roles[name] = role
        predicted = [
            np.concatenate([predict(task, model, split) for model, split in zip(fitted, task.splits)])
            for task, fitted in zip(self.tasks, self._fitted[source])
        ]
        self._record(name, predicted, [{}] * len(predicted))

    def rescored(self, error: Callable[[np.ndarray, np.ndarray], float], error_name: str) -> "Comparison":
        """The same predictions, judged by another error."""
        tasks = {task: copy(task) for task in self.tasks}
        for task in tasks.values():
            vars(task).update(error=error, error_name=error_name)
        other = Comparison([tasks[task] for task in self.tasks], self.seed)
        other.roles = dict(self.roles)
        for name, predicted in self._predicted.items():
            other._record(name, predicted, [{}] * len(predicted))
        return other

    def errors(self, name: str) -> Errors:
        if name not in self._errors:
            repeats = [
                errors_of(task, predicted, seed=self._resampling_seed(task))
                for task, predicted in zip(self.tasks, self._predicted[name])
            ]
            redrawn = self.task.draws_training and self.tasks[-1].data is self.task.data
            self._errors[name] = Errors.pooled(repeats, same_data=redrawn or len(set(self.tasks)) == 1)
        return self._errors[name]

    def table(self) -> pd.DataFrame:
        """A row per model, best first: role, error, its 95% interval, and the task's other measures."""
        rows = {}
        for name, metrics in self.metrics.items():
            error, low, high = self.errors(name).interval()
            low, high = np.clip([low, high], 0, self.task.worst_error)
            rows[name] = {"role": self.roles[name], "error": error, "low": low, "high": high} | metrics
        table = pd.DataFrame.from_dict(rows, orient="index", columns=None if rows else ["role", "error", "low", "high"])
        return table.rename_axis("model").sort_values("error", kind="stable")

    def compare(self, first: str, second: str) -> Difference:
        """The first model's error minus the second's, with a paired interval. Unknown if either was not scored."""
        if first not in self or second not in self:
            return Difference(np.nan, np.nan, np.nan)
        return (self.errors(first) - self.errors(second)).interval()

    def against(self, first: str, *others: str) -> Differences:
        """For the claim that a model is better than each of several others."""
        return Differences({other: self.compare(first, other) for other in others})

    def named(self, role: ModelRole) -> str:
        """The name of the first model that was added with a role."""
        return next(name for name, other in self.roles.items() if other == role)

    def best(self, *roles: ModelRole) -> str | None:
        """The scored model with the least error among those with one of `roles`."""
        errors = {name: metrics["error"] for name, metrics in self.metrics.items() if self.roles[name] in roles}
        return min(errors, key=lambda name: np.nan_to_num(errors[name], nan=np.inf), default=None)

    def _resampling_seed(self, task: Task) -> int:
        """The same for the same test cases, in other runs too, so that a sweep's runs can be paired."""
        import joblib

        return int(joblib.hash(task.truth)[:8], 16)

    def _record(self, name: str, predicted: list[np.ndarray], details: list[dict[str, float]]) -> None:
        figures = [
            {"error": task.overall_error(each)} | task.measures(task.truth, each) | more
            for task, each, more in zip(self.tasks, predicted, details)
        ]
        self._predicted[name] = predicted
        self.metrics[name] = {key: float(np.mean([each[key] for each in figures])) for key in figures[0]}
        self._errors.pop(name, None)

    def _run(
        self, task: Task, model: Any, role: ModelRole, seed: int
    ) -> tuple[list[Any], np.ndarray, dict[str, float]]:
        if role == "extra":
            _seed_libraries(seed)
        elif self.cache:
            return [], *_shared(self.cache, task, model)
        fitted = task.fit_all(model)
        return fitted, task.predict_all(fitted), task.details(fitted)


def _shared(cache: Path, task: Task, model: Any) -> tuple[np.ndarray, dict[str, float]]:
    """A model's predictions and details, computed by the first job that needs them."""
    import joblib
    from filelock import FileLock

    fields = {name: getattr(task, name) for name in task.__dataclass_fields__}
    path = cache / joblib.hash((type(task), fields, model))
    with FileLock(path.with_suffix(".lock")):
        if not path.exists():
            fitted = task.fit_all(model)
            joblib.dump((task.predict_all(fitted), task.details(fitted)), path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        predicted, details = joblib.load(path)
    return predicted, details


def _seed_parameters(model: Any) -> list[str]:
    names = model.get_params() if hasattr(model, "get_params") else getattr(model, "__dict__", {})
    return [name for name in names if name.rpartition("__")[2] == "random_state"]


def _seeded(model: Any, seed: int) -> Any:
    """A copy with every `random_state` set, those of a pipeline's steps too."""
    from sklearn.base import clone

    model = clone(model, safe=False)
    seeds = dict.fromkeys(_seed_parameters(model), seed)
    if hasattr(model, "set_params"):
        model.set_params(**seeds)
    else:
        vars(model).update(seeds)
    return model


def _seed_libraries(seed: int) -> None:
    """A user's model may draw from the global generators."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if "keras" in sys.modules:
        sys.modules["keras"].utils.set_random_seed(seed)
