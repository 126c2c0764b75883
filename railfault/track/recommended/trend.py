"""A Kalman filter that follows each segment's level, rate and volatility through its noisy readings."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import softmax

from railfault.track.data.inputs import Encoder
from railfault.track.data.samples import GAPS, STEPS, covariates


class Noise(NamedTuple):
    """The line-wide parameters. Variances are in squares of a typical step, and time is in usual gaps."""

    reading_var: np.ndarray  # of a measurement
    shock_var: np.ndarray  # of the level's own jumps, per gap
    rate_var: np.ndarray  # of the rates of segments that have the same covariates
    drift_var: np.ndarray  # of a rate's change, per gap
    growth_var: np.ndarray  # of further jumps, relative to the squared rate: fast segments also vary more
    prior_steps: np.ndarray  # how many of a segment's own steps the line's volatility is worth


class State(NamedTuple):
    """What is believed of each segment. The (co)variances are to be multiplied by `volatility`."""

    level: np.ndarray  # true log level − log of the latest reading
    rate: np.ndarray
    level_var: np.ndarray
    covariance: np.ndarray
    rate_var: np.ndarray
    volatility: np.ndarray
    steps: np.ndarray  # on which `volatility` rests


PRIOR = np.log([0.5, 0.5, 0.3, 0.05, 0.5, 5.0])  # of `Noise`, with its variances as standard deviations
ONSET_CHANCE = 0.003  # that a segment starts to worsen fast in any one gap
ONSET_RATE = 1.5  # the mean and the standard deviation of what that adds to its rate, in typical steps


def predict(state: State, gap: np.ndarray, noise: Noise) -> tuple[np.ndarray, np.ndarray]:
    """Mean and variance, at a volatility of 1, of the step to a reading `gap` later."""
    growth = state.rate * gap
    from_rate = gap * (2 * state.covariance + gap * state.rate_var)
    from_drift = gap * gap * gap / 3 * noise.drift_var
    from_shocks = gap * (noise.shock_var + state.rate**2 * noise.growth_var)
    variance = state.level_var + from_rate + from_drift + from_shocks + noise.reading_var
    return state.level + growth, variance


def update(state: State, step: np.ndarray, gap: np.ndarray, noise: Noise) -> State:
    """The state after one more reading. A gap of 0 is maintenance: the level starts afresh, and the rate stays."""
    expected, variance = predict(state, gap, noise)
    innovation = step - expected
    squared = innovation**2 / variance
    seen = gap > 0
    weight = seen * np.minimum(1, 8 / (4 + squared / state.volatility))  # a wild step says little about the rate

    covariance = state.covariance + gap * (state.rate_var + gap / 2 * noise.drift_var)
    rate_gain = weight * covariance / variance
    noise_share = weight * noise.reading_var / variance  # of the innovation, put down to the reading
    steps = state.steps + seen
    return State(
        level=-noise_share * innovation,
        rate=state.rate + rate_gain * innovation,
        level_var=(1 - noise_share) * noise.reading_var,
        covariance=noise_share * covariance,
        rate_var=state.rate_var + gap * noise.drift_var - rate_gain * covariance,
        volatility=(state.volatility * state.steps + weight * squared) / steps,
        steps=steps,
    )


def start(rate: np.ndarray, noise: Noise) -> State:
    """The state at a segment's first reading."""
    zero = np.zeros_like(rate)
    return State(zero, rate, noise.reading_var, zero, noise.rate_var, zero + 1, noise.prior_steps)


def follow(steps: np.ndarray, gaps: np.ndarray, rate: np.ndarray, noise: Noise) -> State:
    """The state after a history, which has a row per interval, newest first, and a column per segment."""
    state = start(rate, noise)
    for step, gap in zip(steps[::-1], gaps[::-1]):
        state = update(state, step, gap, noise)
    return state


def follow_onsets(steps: np.ndarray, gaps: np.ndarray, rate: np.ndarray, noise: Noise) -> State:
    """`follow`, allowing that a segment began to worsen fast, as when its drainage fails.

    One filter alone takes a run of large rises for wild readings. So another starts in each interval with a faster
    rate, and all are averaged by their posterior probabilities. None starts in the newest: one rise is no trend.
    """
    states = [start(rate, noise)]
    log_weights = [np.zeros_like(rate)]
    for age in reversed(range(len(steps))):
        step = steps[age]
        gap = gaps[age]
        if age:
            steady = states[0]
            wider = steady.rate_var + ONSET_RATE**2 / steady.volatility
            states.append(steady._replace(rate=steady.rate + ONSET_RATE, rate_var=wider))
            is_possible = (gap > 0) & (gaps[age - 1] > 0)
            log_weights.append(np.where(is_possible, log_weights[0] + np.log(ONSET_CHANCE), -np.inf))
        for i, state in enumerate(states):
            z, scale = standardised(state, step, gap, noise)
            log_weights[i] = log_weights[i] + np.where(gap > 0, np.log(student_density(z) / scale), 0)
            states[i] = update(state, step, gap, noise)
    weights = softmax(log_weights, axis=0)
    return State(*(np.sum(weights * np.array(field), axis=0) for field in zip(*states)))


def standardised(state: State, step: np.ndarray, gap: np.ndarray, noise: Noise) -> tuple[np.ndarray, np.ndarray]:
    """How far a step is from what was expected, in units of its scale; and that scale."""
    expected, variance = predict(state, gap, noise)
    scale = np.sqrt(variance * state.volatility)
    return (step - expected) / scale, scale


def student_density(z: np.ndarray) -> np.ndarray:
    """Of Student's t with four degrees of freedom, up to a constant factor."""
    return (1 + z * z / 4) ** -2.5


def student_cdf(z: np.ndarray) -> np.ndarray:
    """Student's t with four degrees of freedom, whose tails allow for wild readings. It never reaches 0 or 1."""
    s = z / np.sqrt(4 + z * z)
    return 1e-9 + (1 - 2e-9) * (1 + s) ** 2 * (2 - s) / 4


def log_margin(X: pd.DataFrame) -> np.ndarray:
    """The margin on the log scale."""
    return np.log1p(X["margin"].to_numpy(float) / X["value"].to_numpy(float))


class TrendFilter:
    """log reading = level + noise; level grows by rate × time + shocks; a rate starts from the covariates' guess.

    The line-wide parameters are fitted by maximum likelihood, with weak priors. A sample shows two things: whether its
    next reading failed, and the exact size of its last step, given that this one passed. So the filter learns from
    every reading, although it is handed only yes-or-no outcomes.
    """

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.encoder = Encoder(X[covariates(X)])
        self.gap = float(X["days"].median())
        last = X[STEPS[0]][X[GAPS[0]] > 0].abs()
        self.unit = max(float(last.quantile(0.7)), 1e-3) if len(last) >= 10 else float(np.median(log_margin(X))) / 2
        steps, gaps = self._history(X)
        margin = log_margin(X) / self.unit
        ahead = X["days"].to_numpy() / self.gap
        design = self._design(X)
        known = design.shape[1] - 1
        centre = np.concatenate([PRIOR, [0.5], np.zeros(known)])
        width = np.concatenate([np.ones(len(PRIOR)), [1.0], np.full(known, 0.1)])

        # Finite differences, all in one pass: no change, a change in each of `Noise`, and one in every starting rate.
        # A row's loss depends on the covariates through its starting rate alone, so that last one serves them all.
        h = 1e-6
        nudges = h * np.eye(len(PRIOR) + 2)[:, 1:]

        def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
            logs, weights = np.split(theta, [len(PRIOR)])
            noise = Noise(*_variances(logs + nudges[:, :-1]).T[:, :, None])
            rate = design @ weights + nudges[:, -1:]
            base, *nudged = _losses(steps, gaps, margin, ahead, y, rate, noise)
            slopes = (nudged - base) / h
            by_noise = slopes[:-1].sum(axis=1)
            by_weights = slopes[-1] @ design
            z = (theta - centre) / width
            gradient = np.concatenate([by_noise, by_weights]) + z / width
            return (base.sum() + z @ z / 2) / len(y), gradient / len(y)

        bounds = [(value - 6, value + 6) for value in centre]
        theta = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}).x
        self.noise = Noise(*_variances(theta[: len(PRIOR)]))
        self.weights = theta[len(PRIOR) :]
        return self

    def state(self, X: pd.DataFrame) -> State:
        """What each sample's history says of its segment."""
        return follow_onsets(*self._history(X), self._design(X) @ self.weights, self.noise)

    def risk(self, state: State, margin: np.ndarray, days: np.ndarray | float) -> np.ndarray:
        """The probability that a reading taken `days` ahead has used up the `log_margin`."""
        expected, variance = predict(state, np.asarray(days) / self.gap, self.noise)
        return student_cdf((expected - margin / self.unit) / np.sqrt(variance * state.volatility))

    def _design(self, X: pd.DataFrame) -> np.ndarray:
        return np.column_stack([np.ones(len(X)), self.encoder.standardised(X).clip(-4, 4)])

    def _history(self, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        steps = X[STEPS].to_numpy(float).T / self.unit
        gaps = X[GAPS].to_numpy(float).T / self.gap
        depth = np.flatnonzero(gaps.any(axis=1)).max(initial=0) + 1
        return np.ascontiguousarray(steps[:depth]), np.ascontiguousarray(gaps[:depth])


def _variances(logs: np.ndarray) -> np.ndarray:
    return np.exp(logs * [2, 2, 2, 2, 2, 1])


def _losses(
    steps: np.ndarray,
    gaps: np.ndarray,
    margin: np.ndarray,
    ahead: np.ndarray,
    y: np.ndarray,
    rate: np.ndarray,
    noise: Noise,
) -> np.ndarray:
    """Minus each sample's log-likelihood: of its last step, given that it ended under the limit, and of its outcome."""
    before = follow(steps[1:], gaps[1:], rate, noise)
    z, scale = standardised(before, steps[0], gaps[0], noise)
    density = student_density(z) / scale
    of_step = np.where(gaps[0] > 0, density / student_cdf(z + margin / scale), 1)

    now = update(before, steps[0], gaps[0], noise)
    expected, variance = predict(now, ahead, noise)
    of_outcome = student_cdf((2 * y - 1) * (expected - margin) / np.sqrt(variance * now.volatility))
    return -np.log(of_step * of_outcome)
