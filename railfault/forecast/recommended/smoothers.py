"""An average of exponential smoothers on the square roots of the counts."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from railfault.forecast.data.forecaster import Forecaster, as_counts, check_horizon, check_level
from railfault.forecast.reader.periods import are_whole, per_year
from railfault.forecast.recommended.changes import before_introduction, level_shifts, wild_periods
from railfault.forecast.recommended.seasons import seasons

_OFFSET = 3 / 8  # Anscombe's: the root of a Poisson count plus this has variance 1/4, whatever its mean
_DAMPING = 0.98
_MEMORY = 0.97  # of the error variance, per period


@dataclass(eq=False, repr=False)
class SmootherAverage(Forecaster):
    """Damped-trend smoothers of several speeds, weighted by their past errors.

    Unrecorded and wild periods are skipped. After three periods at a new level, that series' smoothers start again.
    A new part's history begins with its first failure.

    Parameters
    ----------
    level_gains : sequence of float
        The shares of an error that a smoother may take into its level.
    trend_gains : sequence of float
        The shares of that which may go into its trend. There is a smoother for every pair of gains.
    sharpness : float
        The weight of a smoother's log-likelihood on the series itself. 0 weighs all smoothers alike.
    pooling : float
        The weight of its mean log-likelihood on the other series.
    seasonal : bool
        Whether to use a yearly pattern where the data support one.
    random_state : int, optional
        Accepted like every model's. Nothing here is random.

    Attributes
    ----------
    wild_, shifts_, unused_ : DataFrame of bool
        Periods × series: the wild periods, the first period of each new level, and those before a new part's first.
    unsettled_ : Series of bool
        The series whose last one or two periods are far off, so that a new level may have begun.
    """

    level_gains: Sequence[float] = (0.05, 0.1, 0.2, 0.35, 0.5, 0.8)
    trend_gains: Sequence[float] = (0, 0.05)
    sharpness: float = 0.3
    pooling: float = 1.0
    seasonal: bool = True
    random_state: int | None = None

    def update(self, counts: pd.DataFrame, fields: pd.DataFrame | None = None) -> Self:
        """The same as `fit`, which is as quick."""
        self.counts_ = as_counts(counts)
        y = self.counts_.to_numpy()
        months = self.counts_.index.month.to_numpy() - 1
        self.unit_ = _size_of_one_failure(y)
        floor = np.sqrt(self.unit_ / 4)  # counting noise
        unused = before_introduction(y, self.unit_)
        z = np.where(unused, np.nan, np.sqrt(y + _OFFSET * self.unit_))

        # Each search needs the season taken out, and each find improves the season.
        season, leverage = self._season(z, months)
        wild, unsettled = wild_periods(z - season[months], floor)
        if wild.any():
            z = np.where(wild, np.nan, z)
            season, leverage = self._season(z, months)
        swing = season.std(axis=0) / 2.5  # a hard or a mild winter is no new level
        steps = level_shifts(z - season[months], np.maximum(floor, swing))
        if steps.any():
            season, leverage = self._season(z - steps.cumsum(axis=0), months)

        self._smooth(z - season[months], restart=steps != 0)
        self.variance_ *= (1 + leverage) / (1 - leverage)  # a season fits its own years better than the next
        self.season_ = season
        self.wild_ = pd.DataFrame(wild, self.counts_.index, self.counts_.columns)
        self.unused_ = pd.DataFrame(unused, self.counts_.index, self.counts_.columns)
        introduced = np.diff(unused, axis=0, prepend=unused[:1])
        self.shifts_ = pd.DataFrame((steps != 0) | introduced, self.counts_.index, self.counts_.columns)
        self.unsettled_ = pd.Series(unsettled, self.counts_.columns)
        return self

    def _season(self, z: np.ndarray, months: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if not self.seasonal:
            return np.zeros((12, z.shape[1])), np.zeros(z.shape[1])
        return seasons(z, months, per_year(self.counts_))

    def _smooth(self, z: np.ndarray, restart: np.ndarray) -> None:
        """Run every smoother over every series. The state is smoothers × series."""
        self.gains_ = np.array(list(itertools.product(self.level_gains, self.trend_gains))).T[..., None]
        alpha, beta = self.gains_
        level, trend, squares, recent_squares = np.zeros((4, len(alpha), z.shape[1]))
        age, n, recent_n = np.zeros((3, z.shape[1]))  # `age` counts the periods at this level
        for row, starts_again in zip(z, restart):
            seen = np.isfinite(row)
            age[starts_again] = 0
            trend[:, starts_again] = 0
            scored = seen & (age > 0)  # the first period only sets the level
            age += seen
            error = np.where(seen, row - level - trend, 0)
            gain = np.maximum(alpha, 1 / np.maximum(age, 1))  # a plain mean, while that adapts faster
            level += trend + gain * error
            error *= scored
            trend = _DAMPING * (trend + alpha * beta * error)
            squares += error**2
            n += scored
            recent_squares = _MEMORY * recent_squares + error**2
            recent_n = _MEMORY * recent_n + scored
        counting_variance = self.unit_ / 4
        log_likelihood = -n / 2 * np.log(squares + n * counting_variance / 100 + 1e-300)
        log_likelihood -= log_likelihood.max(axis=0)
        on_others = (log_likelihood.sum(axis=1, keepdims=True) - log_likelihood) / z.shape[1]
        self.weights_ = special.softmax(self.sharpness * log_likelihood + self.pooling * on_others, axis=0)
        # Two periods' worth of counting noise keep a short or flat history from promising certainty.
        self.variance_ = (recent_squares + 2 * counting_variance) / (recent_n + 2)
        self.freedom_ = recent_n + 2
        self.level_ = level
        self.trend_ = trend
        self.age_ = age

    def _roots(self, horizon: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """On the scale of roots, by period ahead and series: the mean, its variance, and that of the running sum."""
        alpha, beta = self.gains_
        ahead = np.arange(check_horizon(horizon))
        damped = np.cumsum(_DAMPING**ahead)[:, None, None]
        paths = self.level_ + damped * self.trend_
        mean = (self.weights_ * paths).sum(axis=1)

        gain = np.maximum(alpha, 1 / (self.age_ + 1))
        carried = gain + alpha * beta * _DAMPING * damped[:-1]  # the share of an error that a later period keeps
        response = np.concatenate([np.ones((1, *gain.shape)), carried])
        apart = paths - mean[:, None]
        single = np.cumsum(response**2, axis=0) * self.variance_ + apart**2
        summed = np.cumsum(np.cumsum(response, axis=0) ** 2, axis=0) * self.variance_ + np.cumsum(apart, axis=0) ** 2

        months = self._coming(horizon).month.to_numpy() - 1
        mean = np.maximum(mean + self.season_[months], np.sqrt(_OFFSET * self.unit_))
        return mean, (self.weights_ * single).sum(axis=1), (self.weights_ * summed).sum(axis=1)

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        return (self._roots(horizon)[0] ** 2 - _OFFSET * self.unit_).round(12)

    def predict_interval(self, horizon: int = 12, level: float = 0.8) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The low and high ends of the range that holds a period's count with probability `level`."""
        mean, variance, _ = self._roots(horizon)
        half = special.stdtrit(self.freedom_, (1 + check_level(level)) / 2) * np.sqrt(variance)
        low = np.maximum(mean - half, 0) ** 2 - _OFFSET * self.unit_
        high = (mean + half) ** 2 - _OFFSET * self.unit_
        return self._frame(low), self._frame(high)

    def spares(self, months: int = 3, service_level: float = 0.95) -> pd.Series:
        """The least stock that covers all failures of the next `months` (or weeks) with probability `service_level`."""
        root, variance, of_sum = self._roots(months)
        mean = (root**2 + variance - _OFFSET * self.unit_).sum(axis=0)
        spread = 4 * (root**2).mean(axis=0) * of_sum[-1] + 2 * of_sum[-1] ** 2 / months  # of squared normal roots
        spread *= 1 + 2 / self.freedom_  # the errors' variance is itself an estimate
        spread = np.maximum(spread, 1.001 * mean)  # never below Poisson's
        # The negative binomial's quantile, without the wait for scipy.stats
        stock = np.ceil(special.nbdtrik(check_level(service_level), mean**2 / (spread - mean), mean / spread))
        return pd.Series(np.nan_to_num(stock), self.counts_.columns, name="spares").astype(int)


def _size_of_one_failure(y: np.ndarray) -> np.ndarray:
    """1 for counts. Rates do not say, so a high one is taken to stand for 20 failures."""
    y = np.nan_to_num(y)
    high = np.maximum(np.quantile(y, 0.9, axis=0), y.max(axis=0) / 100)
    return np.where(are_whole(y), 1, np.minimum(high / 20, 1))
