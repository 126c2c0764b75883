"""What the paper's model and ours have to beat."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from railfault.track.data.inputs import Encoder, SegmentModel, need_both_outcomes
from railfault.track.data.samples import covariates


class OffTheShelf(SegmentModel):
    """Any scikit-learn classifier, on the samples as standardised numbers.

    Parameters
    ----------
    estimator : classifier
        With `predict_proba` or `decision_function`.
    columns : {"all", "no history", "margin"}, default "all"
        What it sees: all of X; the margin, the gap and the covariates; or the margin alone.
    """

    def __init__(self, estimator: Any, columns: str = "all") -> None:
        self.estimator = estimator
        self.columns = columns

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        need_both_outcomes(y, 1)
        seen = {"all": list(X), "no history": ["margin", "days", *covariates(X)], "margin": ["margin"]}
        self.encoder_ = Encoder(X[seen[self.columns]])
        self.estimator_ = clone(self.estimator, safe=False)
        self.estimator_.fit(self.encoder_.standardised(X), y)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        numbers = self.encoder_.standardised(X)
        if hasattr(self.estimator_, "predict_proba"):
            return self.estimator_.predict_proba(numbers)[:, 1]
        return expit(self.estimator_.decision_function(numbers))


def always_pass() -> OffTheShelf:
    return OffTheShelf(DummyClassifier(strategy="constant", constant=0), "margin")


def margin_alone() -> OffTheShelf:
    """The engineer's rule, closest to the limit first, as a probability by unpenalised logistic regression."""
    return OffTheShelf(LogisticRegression(C=np.inf), "margin")


def boosting(history: bool = False, random_state: int | None = 0, trees: int = 100) -> OffTheShelf:
    """Gradient boosting with shallow trees, which suit a few hundred failures.

    Parameters
    ----------
    history : bool, default False
        Show it each segment's earlier steps too.
    random_state : int or None, default 0
    trees : int, default 100
    """
    from sklearn.ensemble import HistGradientBoostingClassifier

    model = HistGradientBoostingClassifier(
        max_iter=trees, max_depth=3, learning_rate=0.05, early_stopping=False, random_state=random_state
    )
    return OffTheShelf(model, "all" if history else "no history")
