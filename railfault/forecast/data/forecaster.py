"""What every forecaster shares: checked input, filled gaps, and forecasts that are never negative."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from railfault import InputError


class TooShort(InputError):
    """A series has fewer months than a model needs."""


def as_counts(counts: Any) -> pd.DataFrame:
    """A float frame with a row for every month from the first to the last."""
    counts = pd.DataFrame(counts).astype(float)
    if isinstance(counts.index, pd.DatetimeIndex):
        counts = counts.to_period("M")
    if (
        counts.empty
        or not isinstance(counts.index, pd.PeriodIndex)
        or counts.index.freqstr != "M"
        or not counts.index.is_unique
    ):
        raise InputError("Counts need a monthly PeriodIndex with each month once, and a column per series.")
    if ((counts < 0) | np.isinf(counts)).any(axis=None):
        raise InputError("Counts must be finite and not negative.")
    return counts.reindex(pd.period_range(counts.index.min(), counts.index.max(), name="month"))


class Forecaster(BaseEstimator):
    """`fit` learns from the months given. `update` moves on to later months without learning again.

    Subclasses get months × series arrays, in which an unrecorded month holds the training mean, as in the paper.
    """

    @property
    def months_needed(self) -> int:
        return 1

    def fit(self, counts: pd.DataFrame, fields: pd.DataFrame | None = None) -> Self:
        """`fields` are monthly means of the record fields, for the models that can use them."""
        counts = as_counts(counts)
        if len(counts) < self.months_needed:
            raise TooShort(f"needs {self.months_needed} months to learn from, and has {len(counts)}")
        self.mean_ = counts.mean().fillna(0)
        self.update(counts, fields)
        self._fit(self._filled)
        return self

    def update(self, counts: pd.DataFrame, fields: pd.DataFrame | None = None) -> Self:
        self.counts_, self.fields_ = as_counts(counts), fields
        return self

    def predict(self, horizon: int = 12) -> pd.DataFrame:
        """The next `horizon` months of each series."""
        if horizon < 1:
            raise InputError("The horizon must be at least one month.")
        return self._frame(self._predict(self._filled, horizon))

    @property
    def _filled(self) -> np.ndarray:
        values = self.counts_.to_numpy()
        return np.where(np.isnan(values), self.mean_.to_numpy(), values)

    def _frame(self, values: np.ndarray) -> pd.DataFrame:
        months = pd.period_range(self.counts_.index[-1] + 1, periods=len(values), name="month")
        return pd.DataFrame(np.maximum(values, 0), months, self.counts_.columns)

    def _fit(self, values: np.ndarray) -> None:
        """Nothing to learn, by default."""

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        raise NotImplementedError
