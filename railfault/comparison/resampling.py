"""A model's errors on resampled test sets, and the interval that follows from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from railfault.comparison.intervals import Difference, Variance, interval, variance_of_mean
from railfault.comparison.task import Task

RESAMPLES = 400
LEAST_UNITS = 6  # with fewer, one model wins on all of them by chance too often for an interval


@dataclass(frozen=True)
class Errors:
    """A model's errors, or the differences between two models', with a row for each repeat of the comparison.

    All models get the same resamples, so subtracting two of these pairs them.
    """

    observed: np.ndarray  # repeats
    resampled: np.ndarray  # repeats × resamples; for overlapping splits, repeats × splits
    units: int  # independent units in one test set
    overlap: float  # test size ÷ training size for overlapping splits, else 0
    same_data: bool  # whether the repeats differ in the models' seeds alone

    def __sub__(self, other: "Errors") -> "Errors":
        """Against errors on other test cases, the resamples are unrelated, and the interval is the unpaired one."""
        units = min(self.units, other.units)
        same_data = self.same_data and other.same_data
        return Errors(self.observed - other.observed, self.resampled - other.resampled, units, self.overlap, same_data)

    def interval(self, level: float = 0.95) -> Difference:
        """The mean over the repeats. Its interval covers the test set's uncertainty, and the repeats' on top."""
        variances = [self._test_variance()]
        if len(self.observed) > 1:
            between = variance_of_mean(self.observed)
            counted = 0 if self.same_data else variances[0].value  # new data's spread holds the test set's too
            variances.append(Variance(max(between.value - counted, 0), between.freedom))
        return interval(float(self.observed.mean()), *variances, level=level)

    def _test_variance(self) -> Variance:
        """Repeats on the same data tell nothing new about those data, so they never lessen it."""
        if self.overlap:
            each = [variance_of_mean(errors, self.overlap).value for errors in self.resampled]
        elif self.units < LEAST_UNITS or np.isfinite(self.resampled).mean(axis=1).min() < 0.1:
            return Variance(np.nan, np.nan)
        else:
            each = list(np.nanvar(self.resampled, axis=1, ddof=1) * self.units / (self.units - 1))
        test_sets = 1 if self.same_data else len(each)
        return Variance(float(np.mean(each)) / test_sets, test_sets * (self.units - 1))

    def to_dict(self) -> dict[str, Any]:
        resampled = [[float(f"{error:.5g}") for error in repeat] for repeat in self.resampled]
        return vars(self) | {"observed": self.observed.tolist(), "resampled": resampled}

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "Errors":
        arrays: dict[str, Any] = {key: np.array(values[key], float) for key in ("observed", "resampled")}
        return cls(**values | arrays)

    @classmethod
    def averaged(cls, runs: Sequence["Errors"]) -> "Errors":
        """The mean of several runs' errors on the same test cases."""
        runs = [run for run in runs if run.resampled.shape == runs[0].resampled.shape]
        observed = np.mean([run.observed for run in runs], axis=0)
        return replace(runs[0], observed=observed, resampled=np.mean([run.resampled for run in runs], axis=0))

    @classmethod
    def pooled(cls, runs: Sequence["Errors"], same_data: bool) -> "Errors":
        """Several runs' errors as the repeats of one comparison."""
        observed = np.concatenate([run.observed for run in runs])
        width = min(run.resampled.shape[1] for run in runs)
        resampled = np.vstack([run.resampled[:, :width] for run in runs])
        return cls(observed, resampled, min(run.units for run in runs), runs[0].overlap, same_data)


def errors_of(task: Task, predicted: np.ndarray, seed: int) -> Errors:
    """One repeat's errors. Test sets that hold the same cases must be given the same `seed`."""
    observed = np.array([task.overall_error(predicted)])
    if task.overlapping:
        train, test = task.splits[0]
        return Errors(observed, task.split_errors(predicted)[None], len(task.splits), len(test) / len(train), True)
    unit_of, names = pd.factorize(np.concatenate([task.units(split) for split in task.splits]))
    resampled = np.full(RESAMPLES, np.nan)
    rng = np.random.default_rng(seed)
    for i in range(RESAMPLES if len(names) >= LEAST_UNITS and np.isfinite(observed[0]) else 0):
        times_drawn = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        rows = np.repeat(np.arange(len(unit_of)), times_drawn[unit_of])
        resampled[i] = task.error(task.truth[rows], predicted[rows])
    return Errors(observed, resampled[None], len(names), 0, True)
