"""The paper's open question: is this case unlike every fault set that training showed?"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.multifault.data.readings import Readings, as_faults, as_sequences, folds
from railfault.multifault.paper.symptoms import MAX_FEATURES
from railfault.multifault.recommended.clouds import Clouds, familiar_sets


class UnknownFault(BaseEstimator):
    """Flags a case that lies far from the nearest fault set's cloud.

    Far means farther than all but the share `false_alarms` of training cases, each measured while it was held out.
    """

    def __init__(self, false_alarms: float = 0.05, cv: int = 4, random_state: int | None = 0):
        self.false_alarms = false_alarms
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        if not 0 < self.false_alarms < 1:
            raise InputError("false_alarms is a share, above 0 and below 1.")
        X = as_sequences(X)
        self.readings_ = Readings(int(np.clip(MAX_FEATURES // X.shape[2], 1, 3)), flatten=True).fit(X)
        X, (_, y) = self.readings_.transform(X), familiar_sets(as_faults(Y, len(X)))
        held_out = [
            Clouds(ridge=1e-4).fit(X[train], y[train]).distances(X[test]).min(axis=1)
            for train, test in folds(len(X), groups, self.cv, self.random_state)
        ]
        self.limit_ = max(np.quantile(np.concatenate(held_out), 1 - self.false_alarms), 1e-9)
        self.clouds_ = Clouds(ridge=1e-4).fit(X, y)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The distance to the nearest cloud, as a multiple of the limit."""
        check_is_fitted(self)
        return np.sqrt(self.clouds_.distances(self.readings_.transform(X)).min(axis=1) / self.limit_)

    def predict(self, X: Any) -> np.ndarray:
        return self.decision_function(X) > 1
