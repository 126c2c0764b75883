"""What every forecaster shares: checked input, filled gaps, and forecasts that are never negative."""

from collections.abc import Sized
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from railfault import InputError
from railfault.comparison import Unsuited
from railfault.forecast.reader.periods import FREQUENCIES, period_range
from railfault.language import tr


class TooShort(Unsuited):
    """A series has fewer periods than a model needs."""


def as_counts(counts: Any) -> pd.DataFrame:
    """A float frame with a row for every month, or week, from the first to the last."""
    counts = pd.DataFrame(counts, dtype=float)
    if isinstance(counts.index, pd.DatetimeIndex):
        counts = counts.to_period("M")
    periods = counts.index
    if counts.empty or getattr(periods, "freqstr", None) not in FREQUENCIES.values() or not periods.is_unique:
        raise InputError("Counts need a monthly or weekly PeriodIndex with each period once, and a column per series.")
    values = counts.to_numpy()
    if ((values < 0) | np.isinf(values)).any():
        raise InputError("Counts must be finite and not negative.")
    is_regular = FREQUENCIES.get(periods.name) == periods.freqstr and (np.diff(periods.asi8) == 1).all()
    return counts if is_regular else counts.reindex(period_range(periods))


def check_horizon(horizon: int) -> int:
    if horizon < 1:
        raise InputError("The horizon must be at least one period.")
    return horizon


def check_level(level: float) -> float:
    if not 0 < level < 1:
        raise InputError(f"A level is a probability such as 0.8, not {level}.")
    return level


class Forecaster(BaseEstimator):
    """`fit` learns from the periods given. `update` moves on to later periods without learning again.

    Subclasses get periods × series arrays, in which an unrecorded period holds the training mean, as in the paper.
    """

    periods_needed = 1
    slow = False  # a slow model is refitted only at every `evaluation.refit_every`-th origin

    def fit(self, counts: pd.DataFrame, fields: pd.DataFrame | None = None) -> Self:
        """Learn from `counts`, periods × series. `fields` are means of the record fields, for models that use them."""
        counts = as_counts(counts)
        if len(counts) < self.periods_needed:
            message = tr("The model needs {needed} months or weeks to learn from, and has {found}.")
            raise TooShort(message.format(needed=self.periods_needed, found=len(counts)))
        self.mean_ = counts.mean().fillna(0)
        self.update(counts, fields)
        self._fit(self._filled)
        return self

    def update(self, counts: pd.DataFrame, fields: pd.DataFrame | None = None) -> Self:
        """Move on to a longer history, given as to `fit`."""
        self.counts_ = as_counts(counts)
        self.fields_ = fields
        return self

    def predict(self, horizon: int | pd.DataFrame = 12) -> pd.DataFrame:
        """The next `horizon` periods of each series. A frame, as scikit-learn's scorers pass, stands for its length."""
        periods = len(horizon) if isinstance(horizon, Sized) else horizon
        return self._frame(self._predict(self._filled, check_horizon(periods)))

    def tuned_params(self) -> dict[str, Any]:
        """What the fit chose on validation. A backtest keeps it for the later fits."""
        return {}

    @property
    def _filled(self) -> np.ndarray:
        values = self.counts_.to_numpy()
        return np.where(np.isnan(values), self.mean_.to_numpy(), values)

    def _coming(self, horizon: int) -> pd.PeriodIndex:
        return pd.period_range(self.counts_.index[-1] + 1, periods=horizon, name=self.counts_.index.name)

    def _frame(self, values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(np.maximum(values, 0), self._coming(len(values)), self.counts_.columns)

    def _fit(self, values: np.ndarray) -> None:
        """Nothing to learn, by default."""

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        raise NotImplementedError
