"""The recommended forecaster: an average of exponential smoothers on the square roots of the counts."""

import itertools
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from scipy import ndimage, special

from railfault import InputError
from railfault.forecast.data.forecaster import Forecaster, as_counts

_OFFSET = 3 / 8  # Anscombe's: the root of a Poisson count plus this has variance 1/4, whatever its mean
_DAMPING = 0.98
_MEMORY = 0.97  # of the error variance, per month


def _shrunk_months(residuals: np.ndarray, months: np.ndarray) -> np.ndarray:
    """The mean of each calendar month (12 × series), shrunk to zero unless an F test at 5% supports it."""
    seen, which = np.isfinite(residuals), np.eye(12)[months].T
    residuals, n = np.nan_to_num(residuals), which @ seen
    means = which @ residuals / np.maximum(n, 1)
    means -= means.mean(axis=0)
    free = np.maximum(seen.sum(axis=0) - 12, 1)
    within = (seen * (residuals - means[months]) ** 2).sum(axis=0) / free
    between = (n * means**2).sum(axis=0) / 11
    trust = 1 - special.fdtri(11, free, 0.95) * within / np.maximum(between, 1e-300)
    return means * np.maximum(trust, 0) * (n.min(axis=0) >= 2)


def seasons(z: np.ndarray, months: np.ndarray) -> np.ndarray:
    """Each series' yearly pattern (12 × series): the part that all share, plus its own."""
    seen, year = np.isfinite(z), np.r_[0.5, np.ones(11), 0.5]
    total, weight = (ndimage.convolve1d(a, year, axis=0, mode="constant") for a in (np.nan_to_num(z), seen * 1.0))
    residuals = z - total / np.maximum(weight, 0.5)
    spread = np.sqrt(np.nansum(residuals**2, axis=0) / np.maximum(seen.sum(axis=0), 1))
    standard = residuals / np.maximum(spread, 1e-9)
    pooled = pd.DataFrame(standard.clip(-2.5, 2.5)).mean(axis=1).to_numpy()
    shared = _shrunk_months(pooled[:, None], months) * (z.shape[1] > 2)
    return (shared + _shrunk_months(standard - shared[months], months)) * spread


class SmootherAverage(Forecaster):
    """Damped-trend smoothers with every pair of `level_gains` and `trend_gains`, weighted by their past errors.

    A smoother's log-weight for a series is its log-likelihood there times `sharpness`, plus its mean log-likelihood on
    all series times `pooling`. Unrecorded months are skipped, not filled.
    """

    def __init__(
        self,
        level_gains: Sequence[float] = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.8),
        trend_gains: Sequence[float] = (0, 0.05),
        sharpness: float = 0.2,
        pooling: float = 1.5,
        seasonal: bool = True,
        random_state: int | None = None,  # accepted like every model's; nothing here is random
    ) -> None:
        self.level_gains = level_gains
        self.trend_gains = trend_gains
        self.sharpness = sharpness
        self.pooling = pooling
        self.seasonal = seasonal
        self.random_state = random_state

    def update(self, counts: pd.DataFrame, fields: pd.DataFrame | None = None) -> Self:
        """The same as `fit`, which is as quick."""
        self.counts_ = as_counts(counts)
        y, months = self.counts_.to_numpy(), self.counts_.index.month.to_numpy() - 1
        self.whole_ = (np.nan_to_num(y) % 1 == 0).all(axis=0)
        self.offset_ = _OFFSET * np.where(
            self.whole_, 1, np.minimum(np.nan_to_num(y).max(axis=0) / 20, 1)
        )  # rates are small
        z = np.sqrt(y + self.offset_)
        self.season_ = seasons(z, months) if self.seasonal else np.zeros((12, y.shape[1]))
        self._smooth(z - self.season_[months])
        return self

    def _smooth(self, z: np.ndarray) -> None:
        self.gains_ = np.array(list(itertools.product(self.level_gains, self.trend_gains))).T[..., None]
        alpha, beta = self.gains_
        level, trend, squares, recent = np.zeros((4, len(alpha), z.shape[1]))
        n, recent_n = np.zeros((2, z.shape[1]))
        for row in z:
            seen = np.isfinite(row)
            error = np.where(seen, row - level - trend, 0)
            scored = seen & (n > 0)  # the first month only sets the level
            n += seen
            level += trend + np.maximum(alpha, 1 / np.maximum(n, 1)) * error  # a plain mean, while that adapts faster
            error *= scored
            trend = _DAMPING * (trend + alpha * beta * error)
            squares += error**2
            recent, recent_n = _MEMORY * recent + error**2, _MEMORY * recent_n + scored
        fit = -n / 2 * np.log(squares + 1e-12)
        fit -= fit.max(axis=0)
        others = (fit.sum(axis=1, keepdims=True) - fit) / z.shape[1]
        self.weights_ = special.softmax(self.sharpness * fit + self.pooling * others, axis=0)
        # Two months' worth of counting noise keep a short or flat history from promising certainty.
        self.variance_ = (recent + 2 * self.offset_ / _OFFSET / 4) / (recent_n + 2)
        self.level_, self.trend_, self.freedom_ = level, trend, recent_n + 2

    def _roots(self, horizon: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """On the scale of roots, by month ahead and series: the mean, its variance, and that of the running sum."""
        if horizon < 1:
            raise InputError("The horizon must be at least one month.")
        drift = np.cumsum(_DAMPING ** np.arange(horizon))[:, None, None]
        paths = self.level_ + drift * self.trend_
        mean = (self.weights_ * paths).sum(axis=1)
        alpha, beta = self.gains_
        echo = np.concatenate([np.ones((1, *alpha.shape)), alpha * (1 + beta * _DAMPING * drift[:-1])])  # of one error
        apart = paths - mean[:, None]
        single = np.cumsum(echo**2, axis=0) * self.variance_ + apart**2
        summed = np.cumsum(np.cumsum(echo, axis=0) ** 2, axis=0) * self.variance_ + np.cumsum(apart, axis=0) ** 2
        months = (self.counts_.index[-1].month + np.arange(horizon)) % 12
        mean = np.maximum(mean + self.season_[months], np.sqrt(self.offset_))
        return mean, (self.weights_ * single).sum(axis=1), (self.weights_ * summed).sum(axis=1)

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        return (self._roots(horizon)[0] ** 2 - self.offset_).round(12)

    def predict_interval(self, horizon: int = 12, level: float = 0.8) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The low and high ends of the range that holds a month's count with probability `level`."""
        mean, variance, _ = self._roots(horizon)
        half = special.stdtrit(self.freedom_, (1 + _probability(level)) / 2) * np.sqrt(variance)
        low, high = (np.maximum(mean + sign * half, 0) ** 2 - self.offset_ for sign in (-1, 1))
        return self._frame(low), self._frame(high)

    def spares(self, months: int = 3, service_level: float = 0.95) -> pd.Series:
        """The least stock that covers all failures of the next `months` with probability `service_level`."""
        from scipy.stats import nbinom

        root, variance, of_sum = self._roots(months)
        mean = (root**2 + variance - self.offset_).sum(axis=0)
        spread = np.maximum(4 * (root**2).mean(axis=0) * of_sum[-1], 1.001 * mean)  # never below Poisson's
        stock = nbinom.ppf(_probability(service_level), mean**2 / (spread - mean), mean / spread)
        return pd.Series(np.nan_to_num(stock), self.counts_.columns, name="spares").astype(int)


def _probability(level: float) -> float:
    if not 0 < level < 1:
        raise InputError(f"A level is a probability such as 0.8, not {level}.")
    return level
