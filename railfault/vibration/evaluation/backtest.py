"""Training on earlier cycles and testing on later ones, at each speed; and harder splits."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch

from railfault.comparison import Split, Task, auc
from railfault.vibration.paper.tuning import Tuned
from railfault.vibration.recommended.points import MIN_NORMAL

SAME_SPEED = 1.05  # recordings whose speeds lie within this factor of the next share a model
STRETCH = 5  # neighbouring cycles of a real engine are alike, so this many count as one unit


@dataclass(eq=False)
class CycleTask(Task):
    """The error is 1 − AUC, averaged over the splits. A prediction is a score less its model's alarm threshold."""

    folds: int = 5  # of the stepwise tuning

    error_name = "1 − AUC"
    worst_error = 1
    draws_training = True

    def fit(self, model: Any, split: Split) -> Any:
        if isinstance(last_step(model), Tuned):
            last_step(model).set_params(folds=self.folds)
        return model.fit(self.data.cycles[split.train], self.data.y[split.train])

    def predict(self, model: Any, split: Split) -> np.ndarray:
        cycles = self.data.cycles[split.test]
        if not hasattr(model, "decision_function"):
            return model.predict_proba(cycles)[:, 1] - 0.5
        return model.decision_function(cycles) - getattr(last_step(model), "threshold_", 0)

    def true_values(self, split: Split) -> np.ndarray:
        """For each test cycle: whether it is abnormal, and the number of its split."""
        number = next(i for i, other in enumerate(self.splits) if other is split)
        return np.column_stack([self.data.y[split.test], np.full(len(split.test), number)])

    def error(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        edges = truth[:, 1].searchsorted(np.arange(len(self.splits) + 1))
        areas = [auc(truth[first:last, 0], predicted[first:last]) for first, last in pairwise(edges)]
        return 1 - _mean([area for area in areas if not math.isnan(area)])

    def units(self, split: Split) -> np.ndarray:
        if self.data.get("source") == "simulated":
            return split.test
        recording = pd.factorize(self.data.groups)[0][split.test]
        return recording * len(self.data.y) + split.test // STRETCH

    def measures(self, truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
        alarm = predicted > 0
        return {"false alarms": _mean(alarm[truth[:, 0] == 0]), "caught": _mean(alarm[truth[:, 0] == 1])}

    def answers(self, predictions: Mapping[str, np.ndarray]) -> pd.DataFrame:
        cycles = self.data.table.iloc[self.tested][["recording", "cycle"]].reset_index(drop=True)
        return cycles.assign(split=self.truth[:, 1] + 1, truth=self.truth[:, 0], **predictions)

    def by_state(self, predicted: np.ndarray) -> pd.Series:
        """The error against the normal cycles for each abnormal state."""
        states = self.data.table.state.to_numpy()[self.tested]
        normal = self.truth[:, 0] == 0
        parts = {state: normal | (states == state) for state in pd.unique(states[~normal])}
        return pd.Series({state: self.error(self.truth[rows], predicted[rows]) for state, rows in parts.items()})

    def draws_by_speed(self) -> list[list[int]]:
        """The numbers of the splits, grouped by the cycles that they test on."""
        groups: dict[int, list[int]] = {}
        for number, split in enumerate(self.splits):
            groups.setdefault(split.test[0], []).append(number)
        return list(groups.values())

    def first_draws(self) -> "CycleTask":
        """The same task with one split for each speed."""
        return replace(self, splits=[self.splits[draws[0]] for draws in self.draws_by_speed()])

    def normal_only(self) -> "CycleTask":
        """The same task with no abnormal cycle to learn from."""
        splits = [Split(train[self.data.y[train] == 0], test) for train, test in self.splits]
        return replace(self, splits=splits)


def backtest(
    data: Bunch,
    normal: int = 120,
    abnormal: int = 30,
    draws: int = 3,
    part: str = "test",
    shuffle: bool = False,
    seed: int = 0,
) -> CycleTask:
    """At each speed, train on up to `normal` and `abnormal` cycles from the first half of each state; test on the rest.

    Halves go by time and, where a state has several recordings, keep each one whole. `shuffle` makes them random. The
    validation `part` is the later half of the first halves. A speed with too few normal cycles has no split.
    """
    rng = np.random.default_rng(seed)

    def first_halves(table: pd.DataFrame) -> np.ndarray:
        return np.sort(np.concatenate([_first_half(rows, shuffle, rng) for _, rows in table.groupby("state")]))

    splits = []
    for _, table in data.table.assign(speed=speeds(data))[~data.table["repeat"]].groupby("speed"):
        if part == "validation":
            table = table.loc[first_halves(table)]
        early = first_halves(table)
        test = np.setdiff1d(table.index, early)
        normals = early[data.y[early] == 0]
        faults = early[data.y[early] == 1]
        if len(normals) < MIN_NORMAL:
            continue
        for _ in range(1 if len(normals) <= normal and len(faults) <= abnormal else draws):
            train = np.r_[np.sort(rng.permutation(normals)[:normal]), rng.permutation(faults)[:abnormal]]
            splits.append(Split(train, test))
    count = len({row for split in splits for row in split.test})
    return CycleTask(data, splits, f"{count:,} later cycles")


def mixed_speeds(task: CycleTask) -> CycleTask:
    """One model for all speeds, which is not told a cycle's speed: each draw joins those of every speed."""
    by_speed = task.draws_by_speed()
    splits = []
    for draw in range(max(map(len, by_speed), default=0)):
        parts = [task.splits[numbers[draw % len(numbers)]] for numbers in by_speed]
        splits.append(Split(*map(np.concatenate, zip(*parts))))
    return replace(task, splits=splits, description=f"{task.description}, of all speeds together")


def unseen(task: CycleTask, condition: np.ndarray) -> CycleTask:
    """Test at each value of a `condition`, such as the speed or the load, after training at the others alone."""
    train, test = mixed_speeds(task).splits[0]
    values = np.unique(condition[test])
    splits = [Split(train[condition[train] != value], test[condition[test] == value]) for value in values]
    return replace(task, splits=splits if len(values) > 1 else [])


def speeds(data: Bunch) -> np.ndarray:
    """Each cycle's operating speed in r/min, or 0. Recordings at nearly the same speed share the lowest."""
    rpm = data.table.rpm.groupby(data.groups).transform("median").fillna(0)
    levels = np.unique(rpm)
    starts = levels[np.r_[True, levels[1:] > SAME_SPEED * levels[:-1]]]
    return starts[np.searchsorted(starts, rpm, "right") - 1]


def _first_half(rows: pd.DataFrame, shuffle: bool, rng: np.random.Generator) -> np.ndarray:
    half = max(len(rows) // 2, 1)
    if shuffle:
        return rng.permutation(rows.index)[:half]
    recording = pd.factorize(rows.recording)[0]
    ends = np.bincount(recording).cumsum()[:-1]
    ends = ends[(np.abs(ends - half) <= len(rows) / 3) & (ends >= min(half, MIN_NORMAL))]
    cut = ends[np.abs(ends - half).argmin()] if len(ends) else half
    return rows.index[np.argsort(recording, kind="stable")][:cut]


def last_step(model: Any) -> Any:
    return model[-1] if isinstance(model, Pipeline) else model


def _mean(values: Any) -> float:
    return math.fsum(values) / len(values) if len(values) else np.nan
