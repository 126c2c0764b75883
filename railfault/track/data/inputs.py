"""What every track model shares: checks on the samples, and covariates as numbers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from railfault import InputError

MAX_CATEGORIES = 12
CHUNK = 100_000  # rows scored at a time


class Encoder:
    """Standardised numbers from chosen columns: a blank is the median, and a common category gets a 0/1 column."""

    def __init__(self, X: pd.DataFrame, columns: list[str]) -> None:
        self.numeric = [name for name in columns if pd.api.types.is_numeric_dtype(X[name])]
        self.levels = [(name, level) for name in columns if name not in self.numeric for level in _levels(X[name])]
        self.names = [*self.numeric, *(f"{name}={level}" for name, level in self.levels)]
        raw = self._raw(X)
        self.median = pd.DataFrame(raw).median().fillna(0).to_numpy()
        filled = np.where(np.isnan(raw), self.median, raw)
        self.mean = filled.mean(axis=0)
        self.scale = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), np.inf)  # a constant column stays 0

    def __call__(self, X: pd.DataFrame) -> np.ndarray:
        return (self.filled(X) - self.mean) / self.scale

    def filled(self, X: pd.DataFrame) -> np.ndarray:
        """The same columns in their own units."""
        raw = self._raw(X)
        return np.where(np.isnan(raw), self.median, raw)

    def _raw(self, X: pd.DataFrame) -> np.ndarray:
        flags = [(X[name].astype(str) == level).to_numpy(float) for name, level in self.levels]
        raw = np.column_stack([X[self.numeric].to_numpy(float, na_value=np.nan), *flags])
        return np.where(np.isinf(raw), np.nan, raw)


def _levels(column: pd.Series) -> list[str]:
    """A column's common categories; none if they cover less than half of it, as with names and remarks."""
    counts = column.astype(str).value_counts().sort_index()
    common = counts[counts >= 5].nlargest(MAX_CATEGORIES)
    return list(common.index) if 2 * common.sum() >= counts.sum() else []


class SegmentModel(ClassifierMixin, BaseEstimator):
    """A classifier of `make_samples` rows. Subclasses give `_fit`, and `_risk` for the probability of failing."""

    def fit(self, X: pd.DataFrame, y: ArrayLike, increment: ArrayLike | None = None) -> Self:
        """`increment` is the paper's X1, for the Gamma process alone; the other models ignore it."""
        _check(X, ["margin", "value", "days"])
        labels = np.asarray(y)
        if len(X) == 0:
            raise InputError("There is no sample: no segment has a passing inspection followed by another one.")
        if labels.shape != (len(X),) or not np.isin(labels, [0, 1]).all():
            raise InputError(f"y must hold a 0 or a 1 for each of the {len(X)} samples.")
        if increment is not None and np.shape(increment) != labels.shape:
            raise InputError(f"increment must hold a number for each of the {len(X)} samples.")
        self.classes_, self.columns_ = np.array([0, 1]), list(X)
        self._fit(X, labels.astype(int), None if increment is None else np.asarray(increment, float))
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        risk = self._in_chunks(self._risk, X)
        return np.column_stack([1 - risk, risk])

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return (self.predict_proba(X)[:, 1] > 0.5).astype(int)

    def _in_chunks(self, function: Any, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        _check(X, self.columns_)
        return np.concatenate([function(X.iloc[i : i + CHUNK]) for i in range(0, len(X), CHUNK)] or [np.empty(0)])

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        raise NotImplementedError

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError


def need_both_outcomes(y: np.ndarray, least: int, model: str) -> None:
    if min(y.sum(), len(y) - y.sum()) < least:
        raise InputError(
            f"{model} needs at least {least} of each outcome, but {y.sum()} of the {len(y)} samples exceed the limit. "
            "Check the limit, or use the recommended model, which can learn from the trends alone."
        )


def subsample(y: np.ndarray, size: int, random_state: int | None) -> np.ndarray:
    """At most `size` row numbers, in order, with each outcome in its share, but at least five of the rarer."""
    if len(y) <= size:
        return np.arange(len(y))
    rng = np.random.default_rng(random_state)
    rare, common = sorted((np.flatnonzero(y == label) for label in (0, 1)), key=len)
    rare = rng.permutation(rare)[: max(5, len(rare) * size // len(y))]
    return np.sort(np.concatenate([rare, rng.permutation(common)[: size - len(rare)]]))


def _check(X: pd.DataFrame, columns: list[str]) -> None:
    if not isinstance(X, pd.DataFrame) or not set(columns) <= set(X):
        raise InputError(f"X must be a frame from make_samples or latest_samples, with the columns {columns}.")
    if not (np.isfinite(X[["margin", "value", "days"]]).all(axis=None) and (X[["value", "days"]] > 0).all(axis=None)):
        raise InputError("Every sample needs a margin, and a value and days above 0.")
