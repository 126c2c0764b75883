"""The naive answers, the paper's ARIMA, and exponential smoothing and Theta off the shelf."""

import contextlib
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from railfault.forecast.data.forecaster import Forecaster, check_level
from railfault.forecast.reader.periods import per_year


class LastValue(Forecaster):
    """Every period to come is like the last one recorded."""

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        return np.tile(self.counts_.ffill().iloc[-1].fillna(0), (horizon, 1))


class Mean(Forecaster):
    """Every period to come is the mean so far."""

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        return np.tile(values.mean(axis=0), (horizon, 1))


class _Normal(Forecaster):
    """A forecaster whose errors are taken to be normal."""

    def _moments(self, values: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the standard deviation, each periods ahead × series."""
        raise NotImplementedError

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        return self._moments(values, horizon)[0]

    def predict_interval(self, horizon: int = 12, level: float = 0.8) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The low and high ends of the range that holds a period's count with probability `level`."""
        mean, deviation = self._moments(self._filled, horizon)
        half = ndtri((1 + check_level(level)) / 2) * deviation
        return self._frame(mean - half), self._frame(mean + half)


class SafetyStock(_Normal):
    """The storekeeper's rule: last year's mean demand, plus a safety stock of z·σ·√periods."""

    def _moments(self, values: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        year = values[-per_year(self.counts_) :]
        deviation = year.std(axis=0, ddof=1 if len(year) > 1 else 0)
        return np.tile(year.mean(axis=0), (horizon, 1)), np.tile(deviation, (horizon, 1))

    def spares(self, months: int = 3, service_level: float = 0.95) -> pd.Series:
        """The stock for the next `months` (or weeks)."""
        mean, deviation = self._moments(self._filled, 1)
        stock = months * mean[0] + ndtri(check_level(service_level)) * deviation[0] * np.sqrt(months)
        return pd.Series(np.ceil(stock.clip(0)), self.counts_.columns, name="spares").astype(int)


class _Choice(NamedTuple):
    aicc: float = np.inf
    form: tuple[Any, ...] = ()  # none for a series that is constant, or that no form fits
    params: Any = None


class _ChosenByAicc(_Normal):
    """For each series, the statsmodels model with the least AICc. Standardising keeps units out of the fit."""

    periods_needed = 12

    def _choose(self, z: np.ndarray) -> _Choice:
        raise NotImplementedError

    def _estimate(self, z: np.ndarray, form: Any) -> _Choice:
        raise NotImplementedError

    def _results(self, z: np.ndarray, choice: _Choice) -> Any:
        """statsmodels' results for a history, with the parameters already chosen."""
        raise NotImplementedError

    def update(self, counts: pd.DataFrame, fields: pd.DataFrame | None = None) -> Self:
        self.results_: dict[int, Any] = {}  # by series, made when first needed
        return super().update(counts, fields)

    def _best(self, z: np.ndarray, forms: Iterable[Any]) -> _Choice:
        choices = [_Choice()]
        for form in forms:
            with contextlib.suppress(np.linalg.LinAlgError):
                choices.append(self._estimate(z, form))
        return min(choices, key=lambda choice: choice.aicc)

    def _fit(self, values: np.ndarray) -> None:
        import statsmodels.tools.sm_exceptions  # noqa: F401  its import turns warnings on, so it comes first

        self.centre_ = values.mean(axis=0)
        self.scale_ = values.std(axis=0)
        with warnings.catch_warnings(action="ignore"):
            self.chosen_ = [
                self._choose((y - centre) / scale) if scale > 1e-9 * centre else _Choice()
                for y, centre, scale in zip(values.T, self.centre_, self.scale_)
            ]

    def _moments(self, values: np.ndarray, horizon: int) -> tuple[np.ndarray, np.ndarray]:
        mean = np.tile(values[-1], (horizon, 1))
        deviation = np.zeros_like(mean)
        with warnings.catch_warnings(action="ignore"):
            for i, (chosen, centre, scale) in enumerate(zip(self.chosen_, self.centre_, self.scale_)):
                if chosen.form:
                    if i not in self.results_:
                        self.results_[i] = self._results((values[:, i] - centre) / scale, chosen)
                    ahead = self.results_[i].get_prediction(len(values), len(values) + horizon - 1)
                    mean[:, i] = centre + scale * np.asarray(ahead.predicted_mean)
                    deviation[:, i] = scale * np.sqrt(np.asarray(ahead.var_pred_mean))
        return mean, deviation


@dataclass(eq=False, repr=False)
class Arima(_ChosenByAicc):
    """ARIMA(p, d, q) with a mean or a drift: d is 0 or 1 by the KPSS test, and p and q are chosen by AICc.

    Parameters
    ----------
    max_order : int
        The most that p + q may be.
    """

    max_order: int = 2

    slow = True

    def _choose(self, z: np.ndarray) -> _Choice:
        from statsmodels.tsa.stattools import kpss

        d = int(kpss(z, nlags=int(3 * np.sqrt(len(z)) / 13))[1] < 0.05)
        return self._best(z, [(p, d, q) for p in range(self.max_order + 1) for q in range(self.max_order + 1 - p)])

    def _model(self, z: np.ndarray, form: Any) -> Any:
        from statsmodels.tsa.arima.model import ARIMA

        return ARIMA(z, order=form, trend="t" if form[1] else "c", concentrate_scale=True)

    def _estimate(self, z: np.ndarray, form: Any) -> _Choice:
        fitted = self._model(z, form).fit(cov_type="none")
        return _Choice(fitted.aicc, form, fitted.params)

    def _results(self, z: np.ndarray, choice: _Choice) -> Any:
        return self._model(z, choice.form).filter(choice.params, cov_type="none")


class Ets(_ChosenByAicc):
    """Additive exponential smoothing: a level, with or without a damped trend and, for months, a yearly season."""

    def _choose(self, z: np.ndarray) -> _Choice:
        """Trend and season together are the slowest to fit, and are tried only where one of them alone has won."""
        if not _may_be_seasonal(self.counts_):
            return self._best(z, [(None, None), ("add", None)])
        best = self._best(z, [(None, None), (None, "add"), ("add", None)])
        return min(best, self._best(z, [("add", "add")]), key=lambda choice: choice.aicc) if any(best.form) else best

    def _model(self, z: np.ndarray, form: Any) -> Any:
        from statsmodels.tsa.exponential_smoothing.ets import ETSModel

        trend, seasonal = form
        return ETSModel(pd.Series(z), trend=trend, damped_trend=bool(trend), seasonal=seasonal, seasonal_periods=12)

    def _estimate(self, z: np.ndarray, form: Any) -> _Choice:
        """statsmodels' full results would add a quarter to the time, for standard errors that nothing reads."""
        from statsmodels.tools.eval_measures import aicc

        model = self._model(z, form)
        params = np.asarray(model.fit(disp=False, return_params=True))
        return _Choice(aicc(model.loglike(params), len(z), len(params) + 1), form, params)

    def _results(self, z: np.ndarray, choice: _Choice) -> Any:
        return self._model(z, choice.form).smooth(choice.params)


class Theta(Forecaster):
    """statsmodels' Theta method: simple smoothing that drifts at half the slope, after a test for a yearly season."""

    periods_needed = 12

    def update(self, counts: pd.DataFrame, fields: pd.DataFrame | None = None) -> Self:
        """The same as `fit`: statsmodels cannot move a fitted Theta model on."""
        from statsmodels.tsa.forecasting.theta import ThetaModel

        values = super().update(counts)._filled
        seasonal = _may_be_seasonal(self.counts_)
        with warnings.catch_warnings(action="ignore"):
            self.fitted_ = {
                i: ThetaModel(values[:, i], period=12, deseasonalize=seasonal).fit()
                for i in np.flatnonzero(np.ptp(values, axis=0))
            }
        return self

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        forecasts = np.tile(values[-1], (horizon, 1))  # for a series that was constant
        for i, fitted in self.fitted_.items():
            forecasts[:, i] = fitted.forecast(horizon)
        return forecasts


def _may_be_seasonal(counts: pd.DataFrame) -> bool:
    return per_year(counts) == 12 and len(counts) >= 36
