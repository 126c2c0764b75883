"""The classifier on an encoder's embeddings."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Normalizer


class ShrunkWhitening(TransformerMixin, BaseEstimator):
    """Centre, and whiten by the covariance plus its mean eigenvalue, so that no few directions drown the rest."""

    def fit(self, X: np.ndarray, y: Any = None) -> Self:
        self.mean_ = X.mean(axis=0)
        _, spread, directions = np.linalg.svd(X - self.mean_, full_matrices=False)
        self.projection_ = directions.T / np.sqrt(spread**2 + np.mean(spread**2) + 1e-12)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean_) @ self.projection_


def head() -> Pipeline:
    """Logistic regression on whitened embeddings of unit length, with every cause weighing the same."""
    classifier = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
    return make_pipeline(ShrunkWhitening(), Normalizer(), classifier)


def held_out(embeddings: np.ndarray, y: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each record's log-probabilities from a head that did not see its fold. A cause that it never saw comes last."""
    logs = np.zeros((len(y), y.max() + 1))
    for held in np.unique(fold):
        learn = fold != held
        if len(np.unique(y[learn])) > 1:
            fitted = head().fit(embeddings[learn], y[learn])
            known = fitted.predict_log_proba(embeddings[~learn])
            logs[~learn] = known.min(axis=1, keepdims=True)
            logs[np.ix_(~learn, fitted.classes_)] = known
    return logs
