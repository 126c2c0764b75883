"""The backtest as a task for the comparison."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from railfault.comparison import Split, Task
from railfault.forecast.evaluation.backtest import (
    forecasts,
    interval_score,
    last_known,
    relative_loss,
    relative_mae,
    rolling_fits,
)
from railfault.forecast.reader.periods import label, quarter


@dataclass(eq=False)
class RollingOrigin(Task):
    """`data` is periods × series. Each split tests on one period, and learns from all before it.

    A prediction is a row of series. The truth is series × (actual, last value).
    """

    fields: pd.DataFrame | None = None
    refit_every: int = 1  # for slow models

    error_name = "MAE ÷ last value's MAE"

    def fit(self, model: Any, split: Split) -> Any:
        return next(rolling_fits(model, self.data, split.test, fields=self.fields))

    def fit_all(self, model: Any) -> list[Any]:
        every = self.refit_every if getattr(model, "slow", False) else 1
        return [copy(fitted) for fitted in rolling_fits(model, self.data, self.tested, every, self.fields)]

    def predict(self, model: Any, split: Split) -> np.ndarray:
        return np.asarray(model.predict(1), float).reshape(1, -1)

    def true_values(self, split: Split) -> np.ndarray:
        return self._actual_and_last[split.test]

    @cached_property
    def _actual_and_last(self) -> np.ndarray:
        return np.stack([self.data.to_numpy(), last_known(self.data)], axis=-1)

    def error(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        return relative_mae(truth, predicted)

    def details(self, fitted: list[Any]) -> dict[str, float]:
        """The error of the coming quarter's total and, for a model with intervals, the score of the 80% one."""
        length = quarter(self.data)
        whole = np.flatnonzero(self.tested + length <= len(self.data))
        figures = {"quarter's total": np.nan, "interval score": np.nan}
        if len(whole):
            totals = self.data.rolling(length).sum().to_numpy()[self.tested[whole] + length - 1]
            truth = np.stack([totals, length * self.truth[whole, :, 1]], axis=-1)
            forecast = np.array([np.asarray(fitted[i].predict(length)).reshape(length, -1).sum(axis=0) for i in whole])
            figures["quarter's total"] = relative_mae(truth, forecast)
        if hasattr(fitted[0], "predict_interval"):
            low, high = np.concatenate([model.predict_interval(1, 0.8) for model in fitted], axis=1)
            figures["interval score"] = relative_loss(self.truth, interval_score(self.truth[..., 0], low, high, 0.8))
        return figures

    def forecasts(self, fitted: list[Any], horizon: int, levels: tuple[float, ...] = ()) -> pd.DataFrame:
        """A model's forecasts further ahead, laid out as by `backtest`."""
        return forecasts(fitted, self.data, self.tested, horizon, levels)

    def answers(self, predictions: Mapping[str, np.ndarray]) -> pd.DataFrame:
        periods = list(map(label, self.data.index[self.tested]))
        cases = pd.MultiIndex.from_product([periods, self.data.columns], names=[self.data.index.name, "series"])
        columns = {"truth": self.truth[..., 0], **predictions}
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, cases).reset_index()
