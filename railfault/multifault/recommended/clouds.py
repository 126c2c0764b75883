"""Each fault set as a cloud of points: a classifier, and a measure of how strange a case is."""

from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import softmax
from sklearn.base import BaseEstimator

_DEGREES = 15  # of freedom: tails heavy enough that one odd reading does not decide
_MAX_SETS = 64


def familiar_sets(Y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The commonest fault sets, and each case's number among them: −1 if its set is rare (under three cases)."""
    sets, label, count = np.unique(Y, axis=0, return_inverse=True, return_counts=True)
    common = np.argsort(-count, kind="stable")[: np.clip((count >= 3).sum(), 1, _MAX_SETS)]
    number = np.full(len(sets), -1)
    number[common] = np.arange(len(common))
    return sets[common], number[label]


class Clouds(BaseEstimator):
    """Quadratic discriminant analysis with Student's t, for standardised features.

    Each class borrows the pooled covariance as if from `borrow` cases per feature, so a class of one is no trouble.
    """

    def __init__(self, borrow: float = 1.0, ridge: float = 3e-3):
        self.borrow = borrow
        self.ridge = ridge

    def fit(self, X: np.ndarray, y: Any) -> Self:
        self.classes_, y, self.counts_ = np.unique(y, return_inverse=True, return_counts=True)
        self.means_ = np.array([X[y == k].mean(axis=0) for k in range(len(self.classes_))])
        residual, identity, borrowed = X - self.means_[y], np.eye(X.shape[1]), self.borrow * X.shape[1]
        pooled = residual.T @ residual / len(X) + self.ridge * identity
        own = (residual[y == k] for k in range(len(self.classes_)))
        covariances = ((r.T @ r + borrowed * pooled) / (len(r) + borrowed) + self.ridge * identity for r in own)
        self.whiten_ = [solve_triangular(np.linalg.cholesky(c), identity, lower=True).T for c in covariances]
        return self

    def distances(self, X: np.ndarray) -> np.ndarray:
        """Cases × classes: squared Mahalanobis distances."""
        return np.column_stack([(((X - mean) @ w) ** 2).sum(axis=1) for mean, w in zip(self.means_, self.whiten_)])

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        height = np.log(self.counts_) + [np.log(w.diagonal()).sum() for w in self.whiten_]
        return softmax(height - (_DEGREES + X.shape[1]) / 2 * np.log1p(self.distances(X) / _DEGREES), axis=1)


class SummedEffects:
    """One cloud, which each fault shifts by its own amount: where a combination never seen should lie."""

    def fit(self, X: np.ndarray, Y: np.ndarray) -> Self:
        self.effects = np.linalg.lstsq(np.c_[np.ones(len(Y)), Y], X)[0]
        residual = self._residual(X, Y)
        self.precision = np.linalg.inv(residual.T @ residual / len(X) + 1e-4 * np.eye(X.shape[1]))
        return self

    def distances(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        """Each case's squared Mahalanobis distance from where its row of `Y` would put it."""
        residual = self._residual(X, Y)
        return (residual @ self.precision * residual).sum(axis=1)

    def _residual(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return X - self.effects[0] - Y @ self.effects[1:]
