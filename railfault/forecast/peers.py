"""The naive answers, the paper's ARIMA, and exponential smoothing off the shelf."""

import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from railfault.forecast.data.forecaster import Forecaster


class LastValue(Forecaster):
    """Every month to come is like the last one recorded."""

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        return np.tile(self.counts_.ffill().iloc[-1].fillna(0), (horizon, 1))


class Mean(Forecaster):
    """Every month to come is the mean so far."""

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        return np.tile(values.mean(axis=0), (horizon, 1))


class _ChosenByAicc(Forecaster):
    """For each series, the statsmodels model with the least AICc. Standardising keeps units out of the fit."""

    @property
    def months_needed(self) -> int:
        return 12

    def _forms(self, z: np.ndarray) -> Iterator[Any]:
        raise NotImplementedError

    def _model(self, z: np.ndarray, form: Any) -> Any:
        raise NotImplementedError

    def _estimate(self, model: Any) -> Any:
        raise NotImplementedError

    def _fit(self, values: np.ndarray) -> None:
        self.centre_, self.scale_ = values.mean(axis=0), values.std(axis=0)
        self.chosen_ = [
            self._choose((y - m) / s) if s > 1e-9 * m else None for y, m, s in zip(values.T, self.centre_, self.scale_)
        ]

    def _choose(self, z: np.ndarray) -> tuple[Any, np.ndarray] | None:
        import statsmodels.tools.sm_exceptions  # noqa: F401  its import turns warnings on, so it comes first

        best, least = None, np.inf
        with warnings.catch_warnings(action="ignore"):
            for form in self._forms(z):
                try:
                    fitted = self._estimate(self._model(z, form))
                except np.linalg.LinAlgError:
                    continue
                if fitted.aicc < least:
                    best, least = (form, np.asarray(fitted.params)), fitted.aicc
        return best

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        forecasts = np.tile(values[-1], (horizon, 1))  # for a series that was constant
        with warnings.catch_warnings(action="ignore"):
            for i, (chosen, centre, scale) in enumerate(zip(self.chosen_, self.centre_, self.scale_)):
                if chosen:
                    model = self._model((values[:, i] - centre) / scale, chosen[0])
                    forecasts[:, i] = centre + scale * np.asarray(model.smooth(chosen[1]).forecast(horizon))
        return forecasts


class Arima(_ChosenByAicc):
    """ARIMA(p, d, q) with a mean or a drift: d is 0 or 1 by the KPSS test, and p + q ≤ `max_order` by AICc."""

    def __init__(self, max_order: int = 2) -> None:
        self.max_order = max_order

    def _forms(self, z: np.ndarray) -> Iterator[Any]:
        from statsmodels.tsa.stattools import kpss

        d = int(kpss(z, nlags=int(3 * np.sqrt(len(z)) / 13))[1] < 0.05)
        orders = itertools.product(range(self.max_order + 1), repeat=2)
        return ((p, d, q) for p, q in orders if p + q <= self.max_order)

    def _model(self, z: np.ndarray, form: Any) -> Any:
        from statsmodels.tsa.arima.model import ARIMA

        return ARIMA(z, order=form, trend="t" if form[1] else "c", concentrate_scale=True)

    def _estimate(self, model: Any) -> Any:
        return model.fit(cov_type="none")


class Ets(_ChosenByAicc):
    """Additive exponential smoothing: a level, with or without a damped trend and a yearly season."""

    def _forms(self, z: np.ndarray) -> Iterator[Any]:
        return itertools.product([None, "add"], [None, "add"] if len(z) >= 36 else [None])

    def _model(self, z: np.ndarray, form: Any) -> Any:
        from statsmodels.tsa.exponential_smoothing.ets import ETSModel

        trend, seasonal = form
        return ETSModel(pd.Series(z), trend=trend, damped_trend=bool(trend), seasonal=seasonal, seasonal_periods=12)

    def _estimate(self, model: Any) -> Any:
        return model.fit(disp=False)
