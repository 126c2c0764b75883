"""The Gamma process of degradation, by maximum likelihood."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq, minimize
from scipy.special import digamma, gammainc, gammaincc, gammaincinv
from sklearn.base import BaseEstimator

from railfault import InputError


class GammaProcess(BaseEstimator):
    """The increment over a gap Δt follows a Gamma law of shape `shape_` × Δt and rate `rate_`.

    An increment that is not positive has no likelihood: it is left out, and `positive_share_` is the share kept.
    Without `gaps`, every Δt is 1.

    Parameters
    ----------
    scale_by_share : bool, default False
        Multiply the chances of exceeding by `positive_share_`.
    """

    def __init__(self, scale_by_share: bool = False) -> None:
        self.scale_by_share = scale_by_share

    def fit(self, increments: ArrayLike, gaps: ArrayLike = 1.0) -> Self:
        """Maximum likelihood, from `increments` and the time that each took."""
        x, t = np.broadcast_arrays(np.asarray(increments, float), np.asarray(gaps, float))
        if not (np.isfinite(x).all() and np.isfinite(t).all() and (t > 0).all()):
            raise InputError("A Gamma process needs finite increments, over gaps above 0.")
        positive = x > 0
        x, t = x[positive], t[positive]
        if not spread_out(x / t):
            raise InputError("A Gamma process needs at least two positive increments that differ.")
        self.positive_share_ = float(positive.mean())
        mean = x.sum() / t.sum()
        mean_log = np.average(np.log(x), weights=t)
        lengths, counts = np.unique(t, return_counts=True)

        def slope(log_v: float) -> float:  # of the likelihood in v, with the rate at its best, v / mean
            mean_digamma = np.average(digamma(np.exp(log_v) * lengths), weights=lengths * counts)
            return log_v - mean_digamma - np.log(mean) + mean_log

        self.shape_ = float(np.exp(brentq(slope, -40, 40)))
        self.rate_ = self.shape_ / mean
        return self

    def fit_outcomes(self, margins: ArrayLike, exceeded: ArrayLike, gaps: ArrayLike = 1.0) -> Self:
        """The same law when no increment is known, only whether each `exceeded` its margin over its gap."""
        m, y, t = np.broadcast_arrays(np.maximum(margins, 1e-9), np.asarray(exceeded, bool), np.asarray(gaps, float))

        def loss(logs: np.ndarray) -> float:
            below = gammainc(np.exp(logs[0]) * t / t.mean(), np.exp(logs[1]) * m / m.mean())
            return -np.log(np.where(y, 1 - below, below) + 1e-12).sum()

        shape, rate = np.exp(minimize(loss, [0, 1], method="Nelder-Mead", bounds=[(-8, 8)] * 2).x)
        self.shape_ = shape / t.mean()
        self.rate_ = rate / m.mean()
        self.positive_share_ = 1.0
        return self

    def exceedance(self, margins: ArrayLike, gaps: ArrayLike = 1.0) -> np.ndarray:
        """P(increment ≥ margin) = 1 − F(margin), for each of `margins` over its time in `gaps`."""
        chance = gammaincc(self.shape_ * np.asarray(gaps, float), self.rate_ * np.maximum(margins, 0))
        return chance * self.positive_share_ if self.scale_by_share else chance

    def median(self, gap: float = 1.0) -> float:
        """The median of a positive increment over the time `gap`."""
        return float(gammaincinv(self.shape_ * gap, 0.5) / self.rate_)


def spread_out(speeds: np.ndarray) -> bool:
    """Can a Gamma law be fitted to these positive numbers? Equal ones would need an infinite shape."""
    return len(speeds) > 1 and speeds.std() > 1e-5 * speeds.mean()
