"""The paper's two stages together."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from railfault.multifault.data.readings import as_sequences
from railfault.multifault.paper.ecoc import EcocSvm
from railfault.multifault.paper.elman import ElmanBank


class ElmanEcoc(ClassifierMixin, BaseEstimator):
    """`ElmanBank` proposes candidates. Two or fewer are the diagnosis, and `EcocSvm` screens any more than that."""

    def __init__(
        self,
        hidden: int = 8,
        epochs: int = 60,
        symptoms: Sequence[Sequence[int] | None] | None = None,
        batch_size: int = 32,
        learning_rate: float = 0.01,
        max_steps: int = 20,
        C: float = 10.0,
        gamma: float | None = None,
        rule: str = "half_sum",
        cv: int = 3,
        random_state: int | None = 0,
    ):
        self.hidden = hidden
        self.epochs = epochs
        self.symptoms = symptoms
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.max_steps = max_steps
        self.C = C
        self.gamma = gamma
        self.rule = rule
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        ecoc, bank = (
            stage.set_params(**{name: getattr(self, name) for name in stage.get_params()})
            for stage in (EcocSvm(), ElmanBank())
        )
        self.ecoc_, self.bank_ = ecoc.fit(X, Y, groups), bank.fit(X, Y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = as_sequences(X)
        faults = self.bank_.predict(X)
        crowded = faults.sum(axis=1) > 2
        if crowded.any():
            faults[crowded] = self.ecoc_.predict(X[crowded], faults[crowded])
        return faults

    def decision_function(self, X: Any) -> np.ndarray:
        """The networks' outputs, with −1 for a candidate that screening rejected."""
        kept, y = self.predict(X), self.bank_.decision_function(X)
        return np.where((y > 0) & (kept == 0), -1, y)


def paper_model(**params: Any) -> ElmanEcoc:
    return ElmanEcoc(**params)
