"""What the paper's model and ours have to beat."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier

from railfault.track.data.inputs import Encoder, SegmentModel, need_both_outcomes
from railfault.track.data.samples import covariates


class AlwaysPass(SegmentModel):
    """No segment will fail."""

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        """There is nothing to learn."""

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return np.zeros(len(X))


class OffTheShelf(SegmentModel):
    """Any scikit-learn classifier on the standardised margin, gap and covariates; with `history`, on all of X."""

    def __init__(self, estimator: Any, history: bool = True) -> None:
        self.estimator = estimator
        self.history = history

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        need_both_outcomes(y, 1, type(self.estimator).__name__)
        self.encoder_ = Encoder(X, list(X) if self.history else ["margin", "days", *covariates(X)])
        self.estimator_ = clone(self.estimator).fit(self.encoder_(X), y)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        if hasattr(self.estimator_, "predict_proba"):
            return self.estimator_.predict_proba(self.encoder_(X))[:, 1]
        return expit(self.estimator_.decision_function(self.encoder_(X)))


def boosting(history: bool = False, random_state: int | None = 0) -> OffTheShelf:
    """Gradient boosting with shallow trees, which suit a few hundred failures."""
    trees = HistGradientBoostingClassifier(
        max_depth=3, learning_rate=0.05, early_stopping=False, random_state=random_state
    )
    return OffTheShelf(trees, history)
