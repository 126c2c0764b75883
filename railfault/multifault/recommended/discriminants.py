"""Discriminant analysis: of whole fault sets, and of faults whose effects add up."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax
from sklearn.base import BaseEstimator, TransformerMixin

_DEGREES = 15  # of freedom: tails heavy enough that one odd reading does not decide
_MOST_SETS = 64


def familiar_sets(Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The commonest fault sets, and each case's number among them: −1 if its set is rare (under three cases)."""
    sets, label, count = np.unique(Y, axis=0, return_inverse=True, return_counts=True)
    common = np.argsort(-count, kind="stable")[: np.clip((count >= 3).sum(), 1, _MOST_SETS)]
    number = np.full(len(sets), -1)
    number[common] = np.arange(len(common))
    return sets[common], number[label]


def _class_means(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([X[y == k].mean(axis=0) for k in range(y.max() + 1)])


@dataclass
class StudentQDA:
    """Quadratic discriminant analysis with Student's t, for standardised features.

    Each class's covariance is shrunk towards the pooled one, which counts as `shrinkage` cases per feature. So a class
    of one case is no trouble.
    """

    shrinkage: float = 1.0
    ridge: float = 3e-3

    def fit(self, X: np.ndarray, y: Any) -> Self:
        self.classes_, y, self.counts_ = np.unique(y, return_inverse=True, return_counts=True)
        self.means_ = _class_means(X, y)
        residual = X - self.means_[y]
        identity = np.eye(X.shape[1])
        pooled = residual.T @ residual / len(X) + self.ridge * identity
        prior_cases = self.shrinkage * X.shape[1]
        self.whiten_ = []
        for k, count in enumerate(self.counts_):
            own = residual[y == k]
            covariance = (own.T @ own + prior_cases * pooled) / (count + prior_cases) + self.ridge * identity
            self.whiten_.append(solve_triangular(np.linalg.cholesky(covariance), identity, lower=True).T)
        return self

    def distances(self, X: np.ndarray) -> np.ndarray:
        """Cases × classes: squared Mahalanobis distances."""
        return np.column_stack([(((X - mean) @ w) ** 2).sum(axis=1) for mean, w in zip(self.means_, self.whiten_)])

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        height = np.log(self.counts_) + [np.log(w.diagonal()).sum() for w in self.whiten_]
        return softmax(height - (_DEGREES + X.shape[1]) / 2 * np.log1p(self.distances(X) / _DEGREES), axis=1)


class WithDiscriminants(TransformerMixin, BaseEstimator):
    """Adds the ten directions that best separate the classes, since a tree can only cut along one feature."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        classes, y = np.unique(y, return_inverse=True)
        means = _class_means(X, y)[y]
        spread, axes = np.linalg.eigh((X - means).T @ (X - means) / len(X))
        whiten = axes / np.sqrt(spread + 1e-4)
        between = (means - X.mean(axis=0)) @ whiten
        directions = whiten @ np.linalg.eigh(between.T @ between).eigenvectors[:, -min(10, len(classes) - 1) :]
        # An eigenvector's sign is arbitrary, and rounding could flip it and with it the forest's random cuts.
        self.directions_ = directions * np.where(directions.sum(axis=0) < 0, -1, 1)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([X, X @ self.directions_])


class AdditiveEffects:
    """One Gaussian, which each fault shifts by its own amount: where a combination never seen should lie."""

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        self.effects = np.linalg.lstsq(np.c_[np.ones(len(Y)), Y], X)[0]
        residual = self._residual(X, Y)
        self.precision = np.linalg.inv(residual.T @ residual / len(X) + 1e-4 * np.eye(X.shape[1]))
        self.farthest = np.quantile(self.distances(X, Y), 0.99)
        return self

    def distances(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        """Each case's squared Mahalanobis distance from where its row of `Y` would put it."""
        residual = self._residual(X, Y)
        return (residual @ self.precision * residual).sum(axis=1)

    def _residual(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return X - self.effects[0] - Y @ self.effects[1:]
