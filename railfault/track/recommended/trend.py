"""A Kalman filter that follows each segment's level, rate and restlessness through its noisy readings."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from railfault.compiled import jit
from railfault.track.data.inputs import Encoder
from railfault.track.data.samples import GAPS, STEPS, covariates

# Logs of: measuring noise; shocks per usual gap; spread of rates between segments; drift of a rate per usual gap;
# the number of readings that the line's restlessness is worth. The first four are in units of a typical step.
PRIOR = np.log([0.5, 0.5, 0.3, 0.05, 5.0])


class Belief(NamedTuple):
    """About each segment now: true log level − log reading, rate per usual gap, their covariance, and its scale."""

    level: np.ndarray
    rate: np.ndarray
    level_var: np.ndarray
    covariance: np.ndarray
    rate_var: np.ndarray
    restlessness: np.ndarray


class TrendFilter:
    """log reading = level + noise; level grows by rate × time + shocks; a rate starts from the covariates' guess.

    The line-wide parameters are fitted by maximum likelihood, with weak priors. A sample shows two things: whether its
    next reading failed, and the exact size of its last step, given that this one passed. So the filter learns from
    every reading, although it is handed only yes-or-no outcomes.
    """

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.encoder = Encoder(X, covariates(X))
        self.gap = float(X["days"].median())
        last = X[STEPS[0]][X[GAPS[0]] > 0].abs()
        self.unit = max(float(last.quantile(0.7)), 1e-3) if len(last) >= 10 else float(log_margin(X).median()) / 2
        inputs, design = self._inputs(X), self._design(X)
        centre = np.concatenate([PRIOR, [0.5], np.zeros(design.shape[1] - 1)])
        width = np.concatenate([np.ones(len(PRIOR)), [1.0], np.full(design.shape[1] - 1, 0.1)])

        def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
            # A row's loss depends on the covariates through its starting rate alone: one difference serves them all.
            def rows(spreads: np.ndarray, nudge: float) -> np.ndarray:
                return _losses(*inputs, y, design @ theta[len(PRIOR) :] + nudge, np.exp(spreads))

            spreads, h = theta[: len(PRIOR)], 1e-6
            base = rows(spreads, 0)
            slopes = [(rows(spreads + h * e, 0) - base).sum() / h for e in np.eye(len(PRIOR))]
            gradient = np.concatenate([slopes, (rows(spreads, h) - base) @ design / h])
            z = (theta - centre) / width
            return (base.sum() + z @ z / 2) / len(y), (gradient + z / width) / len(y)

        bounds = [(c - 6, c + 6) for c in centre]
        theta = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}).x
        self.spreads, self.weights = np.exp(theta[: len(PRIOR)]), theta[len(PRIOR) :]
        return self

    def belief(self, X: pd.DataFrame) -> Belief:
        steps, gaps, _, _ = self._inputs(X)
        return Belief(*_beliefs(steps, gaps, self._design(X) @ self.weights, self.spreads).T)

    def forecast(self, belief: Belief, days: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Centre and scale of the change in log reading, `days` ahead."""
        centre, variance = _ahead.py_func(*belief[:5], days / self.gap, self.spreads)
        return centre * self.unit, np.sqrt(variance * belief.restlessness) * self.unit

    def risk(self, X: pd.DataFrame, belief: Belief, days: np.ndarray | float) -> np.ndarray:
        """The probability that a reading taken `days` ahead fails."""
        centre, scale = self.forecast(belief, days)
        return _below.py_func((centre - log_margin(X).to_numpy()) / scale)

    def _design(self, X: pd.DataFrame) -> np.ndarray:
        return np.column_stack([np.ones(len(X)), self.encoder(X).clip(-4, 4)])

    def _inputs(self, X: pd.DataFrame) -> tuple[np.ndarray, ...]:
        steps, gaps = X[STEPS].to_numpy(float) / self.unit, X[GAPS].to_numpy(float) / self.gap
        room, ahead = log_margin(X).to_numpy() / self.unit, X["days"].to_numpy() / self.gap
        return tuple(np.ascontiguousarray(part) for part in (steps, gaps, room, ahead))


def log_margin(X: pd.DataFrame) -> pd.Series:
    """The margin on the log scale."""
    return np.log1p(X["margin"] / X["value"])


@jit
def _below(z: float) -> float:
    """The distribution function of Student's t with four degrees of freedom, whose tails allow for wild readings."""
    s = z / np.sqrt(4 + z * z)
    return 1e-9 + (1 - 2e-9) * (1 + s) ** 2 * (2 - s) / 4


@jit
def _ahead(level: float, rate: float, ll: float, lr: float, rr: float, t: float, spreads: np.ndarray) -> tuple:
    """Mean and variance of a reading at time t."""
    noise, shock, drift = spreads[0] ** 2, spreads[1] ** 2, spreads[3] ** 2
    return level + rate * t, ll + t * (2 * lr + shock + t * (rr + t * drift / 3)) + noise


@jit
def _follow(steps: np.ndarray, gaps: np.ndarray, rate: float, spreads: np.ndarray) -> tuple:
    """One segment's `Belief` after its history, oldest step first; then the centre and scale foreseen for the last."""
    noise, drift = spreads[0] ** 2, spreads[3] ** 2
    level, ll, lr, rr = 0.0, noise, 0.0, spreads[2] ** 2
    squares = count = spreads[4]
    centre, variance = 0.0, 1.0
    for k in range(len(steps) - 1, -1, -1):
        t = gaps[k]
        if t == 0:  # maintenance starts the level afresh; the ground under it, and so the rate, stays
            level, ll, lr = 0.0, noise, 0.0
            continue
        centre, total = _ahead(level, rate, ll, lr, rr, t, spreads)
        variance = total * squares / count
        surprise = steps[k] - centre
        trust = min(1.0, 8 / (4 + surprise**2 / variance))  # a wild step says little about the rate
        lr, rr = lr + t * (rr + t * drift / 2), rr + t * drift
        rate, rr = rate + trust * lr / total * surprise, rr - trust * lr * lr / total
        level, ll, lr = -trust * noise / total * surprise, noise - trust * noise**2 / total, trust * lr * noise / total
        squares, count = squares + trust * surprise**2 / total, count + 1
    return level, rate, ll, lr, rr, squares / count, centre, variance


@jit
def _beliefs(steps: np.ndarray, gaps: np.ndarray, rates: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    beliefs = np.empty((len(steps), 6))
    for i in range(len(steps)):
        beliefs[i] = _follow(steps[i], gaps[i], rates[i], spreads)[:6]
    return beliefs


@jit
def _losses(
    steps: np.ndarray,
    gaps: np.ndarray,
    room: np.ndarray,
    ahead: np.ndarray,
    y: np.ndarray,
    rates: np.ndarray,
    spreads: np.ndarray,
) -> np.ndarray:
    """Minus each sample's log-likelihood: of its outcome, and of its last step given that it ended under the limit."""
    losses = np.empty(len(y))
    for i in range(len(y)):
        level, rate, ll, lr, rr, restlessness, last, last_var = _follow(steps[i], gaps[i], rates[i], spreads)
        centre, variance = _ahead(level, rate, ll, lr, rr, ahead[i], spreads)
        likelihood = _below((2 * y[i] - 1) * (centre - room[i]) / np.sqrt(variance * restlessness))
        if gaps[i, 0] > 0:
            scale = np.sqrt(last_var)
            z = (steps[i, 0] - last) / scale
            likelihood *= (1 + z * z / 4) ** -2.5 / scale / _below(z + room[i] / scale)
        losses[i] = -np.log(likelihood)
    return losses
