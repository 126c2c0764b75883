"""Models side by side on one test set, with bootstrap intervals and paired comparisons."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

HOLDS, FAILS, UNCLEAR = "holds", "fails", "cannot be told"
_LEAST_UNITS = 6  # with fewer rows or groups, one model can win on all of them by chance too easily for an interval

# A variant is a repair or another reading of the paper's model or ours: shown, but not a peer to be beaten.
ModelRole = Literal["paper", "recommended", "peer", "naive", "variant", "extra"]


class Difference(NamedTuple):
    """A difference with its 95% interval."""

    estimate: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """On the claim that the difference is negative: for errors, that the first model is the better."""
        return HOLDS if self.high < 0 else FAILS if self.low > 0 else UNCLEAR

    @property
    def phrase(self) -> str:
        return {HOLDS: "better than", FAILS: "worse than", UNCLEAR: "not clearly different from"}[self.verdict]

    def __str__(self) -> str:
        if np.isnan(self.low):
            return "unknown" if np.isnan(self.estimate) else f"{self.estimate:+.3g} (too few cases for an interval)"
        return f"{self.estimate:+.3g} (95% interval {self.low:+.3g} to {self.high:+.3g})"


def mean_interval(values: Any) -> Difference:
    """The mean of independent values, such as paired differences over trials, with Student's 95% interval."""
    from scipy.special import stdtrit

    values = np.asarray(values, float)
    n, mean = len(values), float(values.mean()) if len(values) else np.nan
    half = float(stdtrit(n - 1, 0.975) * values.std(ddof=1) / np.sqrt(n)) if n > 1 else np.nan
    return Difference(mean, mean - half, mean + half)


def all_of(*verdicts: str) -> str:
    """The verdict on a claim that needs each of its parts to hold."""
    return FAILS if FAILS in verdicts else UNCLEAR if UNCLEAR in verdicts or not verdicts else HOLDS


class Scoreboard:
    """Errors of several models on the same test rows.

    `error(truth, predicted)` is lower-is-better, and gets the same rows (first axis) of both arrays. It is called once
    per resample, so it must be quick; where a resample leaves it undefined it returns NaN. Rows that share one of
    `groups` are resampled together.
    """

    def __init__(
        self,
        truth: Any,
        error: Callable[[np.ndarray, np.ndarray], float],
        error_name: str,
        groups: Any = None,
        resamples: int = 500,
        seed: int = 0,
    ) -> None:
        self.truth, self.error, self.error_name = np.asarray(truth), error, error_name
        self.groups, self.resamples, self.seed = groups, resamples, seed
        self.predictions: dict[str, np.ndarray] = {}
        self.roles: dict[str, ModelRole] = {}
        self.metrics: dict[str, dict[str, float]] = {}
        self._resampled: dict[str, np.ndarray] = {}

    def add(self, model: str, predicted: Any, role: ModelRole = "peer", **metrics: float) -> None:
        """Enter a model's predictions for the test rows, with any other figures for its line of the table."""
        self.predictions[model], self.roles[model] = np.asarray(predicted), role
        self.metrics[model] = {"error": float(self.error(self.truth, self.predictions[model])), **metrics}
        self._resampled.pop(model, None)

    def table(self) -> pd.DataFrame:
        """A row per model, best first: role, error, its 95% interval, and the other figures."""
        rows = {}
        for model, metrics in self.metrics.items():
            low, high = _central(self._errors(model))
            rows[model] = {"role": self.roles[model], "error": metrics["error"], "low": low, "high": high} | metrics
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model").sort_values("error", kind="stable")

    def compare(self, first: str, second: str) -> Difference:
        """The first model's error minus the second's, with a paired bootstrap interval."""
        estimate = self.metrics[first]["error"] - self.metrics[second]["error"]
        return Difference(estimate, *_central(self._errors(first) - self._errors(second)))

    def best(self, *roles: ModelRole) -> str | None:
        """The model with the least error among those with one of `roles`."""
        errors = {model: self.metrics[model]["error"] for model, role in self.roles.items() if role in roles}
        return min(errors, key=lambda model: np.nan_to_num(errors[model], nan=np.inf), default=None)

    @cached_property
    def _codes(self) -> np.ndarray:
        return np.arange(len(self.truth)) if self.groups is None else pd.factorize(np.asarray(self.groups))[0]

    def _errors(self, model: str) -> np.ndarray:
        if model not in self._resampled:
            rng, n = np.random.default_rng(self.seed), self._codes.max() + 1  # the same resamples for every model
            errors = np.full(self.resamples, np.nan)
            for i in range(self.resamples if n >= _LEAST_UNITS else 0):
                drawn = np.bincount(rng.integers(n, size=n), minlength=n)
                rows = np.repeat(np.arange(len(self._codes)), drawn[self._codes])
                errors[i] = self.error(self.truth[rows], self.predictions[model][rows])
            self._resampled[model] = errors
        return self._resampled[model]


def _central(values: np.ndarray) -> tuple[float, float]:
    values = values[np.isfinite(values)]
    low, high = np.percentile(values, [2.5, 97.5]) if len(values) else (np.nan, np.nan)
    return float(low), float(high)


def auc(positive: Any, score: Any) -> float:
    """The area under the ROC curve, ties counting half; NaN without both classes. Quick enough to bootstrap."""
    positive, score = np.asarray(positive, bool), np.asarray(score)
    negatives, positives = np.sort(score[~positive]), score[positive]
    if not len(negatives) or not len(positives):
        return np.nan
    below = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(below.mean() / (2 * len(negatives)))
