"""What the paper's model and ours have to beat."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from railfault.track.base import Encoder, SegmentModel, need_both_outcomes
from railfault.track.samples import covariates


class AlwaysPass(SegmentModel):
    """The training rows' share of failures, for every segment. While failures are the minority, that is "pass"."""

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        self.share_ = min(float(y.mean()), 0.5)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return np.full(len(X), self.share_)


class Boosting(SegmentModel):
    """Shallow gradient boosting on the margin, the gap and the covariates; with `history`, on every column of X."""

    def __init__(self, history: bool = False, random_state: int | None = 0) -> None:
        self.history = history
        self.random_state = random_state

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        need_both_outcomes(y, 1, "Gradient boosting")
        self.encoder_ = Encoder(X, list(X) if self.history else ["margin", "days", *covariates(X)])
        self.trees_ = HistGradientBoostingClassifier(
            max_depth=3, learning_rate=0.05, early_stopping=False, random_state=self.random_state
        ).fit(self.encoder_(X), y)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return self.trees_.predict_proba(self.encoder_(X))[:, 1]
