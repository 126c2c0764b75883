"""A log-linear pool of opinions about single faults and about whole fault sets.

    P(set) ∝ exp(Σ_{i in set} a_i + bonus(set))

The log-odds a_i weighs the members' log-odds of fault i. The bonus weighs their log-probabilities of a familiar
set, and is zero for any other. So a combination never seen can still win, and no sum runs over all 2^N sets.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

_SUREST = 4.0  # no member is believed beyond these log-odds of a fault
_FLOOR = 1e-3  # or below this probability of a set
_PENALTY = 20.0  # pulls the weights towards equality, and matters when cases are few


class Opinions(NamedTuple):
    faults: np.ndarray  # cases × members × faults, log-odds
    sets: np.ndarray  # cases × set members × familiar sets, log-probabilities above the floor

    @classmethod
    def of(cls, by_fault: np.ndarray, by_set: np.ndarray, sets: np.ndarray) -> Self:
        """From log-odds of faults and probabilities of sets. The latter imply an opinion on each fault too."""
        faults = np.concatenate([by_fault, logit((by_set @ sets).clip(0, 1))], axis=1)
        return cls(faults.clip(-_SUREST, _SUREST), np.log1p(by_set / _FLOOR))

    def without_sets(self) -> Self:
        """Only the members that judge one fault at a time."""
        return type(self)(self.faults[:, : self.faults.shape[1] - self.sets.shape[1]], self.sets[:, :0])


class Posterior(NamedTuple):
    odds: np.ndarray
    bonus: np.ndarray
    log_total: np.ndarray
    sets: np.ndarray  # the probability of each familiar set
    faults: np.ndarray  # the probability of each fault


class Pool:
    """Weighs the members' opinions. `sets` holds the familiar fault sets, a row each."""

    def __init__(self, sets: np.ndarray):
        self.sets = sets

    def fit(self, opinions: Opinions, Y: np.ndarray) -> Self:
        """Non-negative weights of greatest likelihood, for opinions given on cases that the members had not seen."""
        cases, members, faults = opinions.faults.shape
        truth = (Y[:, None] == self.sets).all(axis=2)
        sizes = [members * faults, faults, opinions.sets.shape[1]]  # weights, intercepts, weights of the bonus
        prior = np.repeat([0.5 / members, 0, 0.2], sizes)
        penalty = np.repeat([_PENALTY, 1, _PENALTY], sizes)

        def assign(theta: np.ndarray) -> None:
            weights, self.intercepts, self.set_weights = np.split(theta, np.cumsum(sizes)[:2])
            self.weights = weights.reshape(members, faults)

        def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
            assign(theta)
            p = self.posterior(opinions)
            value = p.log_total.sum() - log_expit((2 * Y - 1) * p.odds).sum() - p.bonus[truth].sum()
            gradient = np.r_[
                np.einsum("nmi,ni->mi", opinions.faults, p.faults - Y).ravel(),
                (p.faults - Y).sum(axis=0),
                np.einsum("nms,ns->m", opinions.sets, p.sets - truth),
            ]
            pull = penalty * (theta - prior)
            return (value + pull @ (theta - prior) / 2) / cases, (gradient + pull) / cases

        bounds = np.repeat([(0, 3), (-20, 20), (0, 3)], sizes, axis=0)
        assign(minimize(loss, prior, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 100}).x)
        return self

    def posterior(self, opinions: Opinions) -> Posterior:
        odds = np.einsum("nmi,mi->ni", opinions.faults, self.weights) + self.intercepts
        bonus = np.einsum("nms,m->ns", opinions.sets, self.set_weights)
        independent = np.exp(odds @ self.sets.T + log_expit(-odds).sum(axis=1, keepdims=True))
        extra = independent * np.expm1(bonus)
        total = 1 + extra.sum(axis=1, keepdims=True)
        faults = (expit(odds) + extra @ self.sets) / total
        return Posterior(odds, bonus, np.log(total), (independent + extra) / total, faults.clip(0, 1))

    def is_familiar(self, D: np.ndarray) -> np.ndarray:
        return (D[:, None] == self.sets).all(axis=2).any(axis=1)

    def likeliest(self, opinions: Opinions) -> np.ndarray:
        """The most probable set: a familiar one, or else every fault whose log-odds is positive."""
        p = self.posterior(opinions)
        scores = p.odds @ self.sets.T + p.bonus
        familiar = scores.max(axis=1) >= p.odds.clip(0).sum(axis=1)
        return np.where(familiar[:, None], self.sets[scores.argmax(axis=1)], p.odds > 0)
