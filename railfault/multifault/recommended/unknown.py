"""The paper's open question: is this case unlike every fault set that training showed?"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from railfault import InputError
from railfault.multifault.data.readings import FaultEstimator, folds, mean_table, parameter_columns
from railfault.multifault.recommended.discriminants import StudentQDA, familiar_sets
from railfault.multifault.recommended.imputation import Imputer

_WINDOWS = 3


@dataclass(eq=False, repr=False)
class UnknownFault(FaultEstimator):
    """Flags a case that lies far from the nearest fault set, or that has a reading far outside the training range.

    Parameters
    ----------
    false_alarms : float, default=0.02
        Far means a larger Mahalanobis distance than all but this share of training cases had while held out.
    cv : int, default=4
        The folds in which they are held out.
    random_state : int or None, default=0
        Seeds the folds.
    """

    false_alarms: float = 0.02
    cv: int = 4
    random_state: int | None = 0

    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        """Learn where each fault set lies. Cases that share one of `groups` are held out together."""
        X, Y = self._validate(X, Y)
        imputer = Imputer()
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        return self._fit_complete(imputer, imputer.fit_transform(X, Y, seed), Y, groups)

    def _fit_complete(self, imputer: Imputer, X: np.ndarray, Y: np.ndarray, groups: Any) -> Self:
        if not 0 < self.false_alarms < 1:
            raise InputError("false_alarms is a share, above 0 and below 1.")
        self.imputer_ = imputer
        self.scaler_ = StandardScaler()
        features = self.scaler_.fit_transform(mean_table(X, _WINDOWS))
        label = familiar_sets(Y)[1]
        held_out = [
            StudentQDA(ridge=1e-4).fit(features[train], label[train]).distances(features[test]).min(axis=1)
            for train, test in folds(len(X), groups, self.cv, self.random_state)
        ]
        self.limit_ = max(np.quantile(np.concatenate(held_out), 1 - self.false_alarms), 1e-9)
        self.qda_ = StudentQDA(ridge=1e-4).fit(features, label)
        self.middle_ = (features.min(axis=0) + features.max(axis=0)) / 2
        self.range_ = np.maximum(np.ptp(features, axis=0), 1)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """How far out each case lies, as a multiple of the limit."""
        X = self._as_trained(X)
        features = self._features(X)
        distance = np.sqrt(self.qda_.distances(features).min(axis=1) / self.limit_)
        # Among many parameters one wild reading adds little distance. Half a range outside the range is the limit.
        return np.maximum(distance, (np.abs(features - self.middle_) / self.range_).max(axis=1))

    def predict(self, X: Any) -> np.ndarray:
        """True for a case that is unlike every known fault set."""
        return self.decision_function(X) > 1

    def deviations(self, X: Any) -> np.ndarray:
        """Cases × parameters: how many standard deviations each parameter is too high (+) or too low (−).

        It is compared with what the nearest fault set and the case's other parameters lead one to expect.
        """
        X = self._as_trained(X)
        features = self._features(X)
        missing = self.imputer_.missing(X)
        nearest = self.qda_.distances(features).argmin(axis=1)
        columns = parameter_columns(features, missing.shape[1])
        deviations = np.zeros(missing.shape)
        for k in np.unique(nearest):
            rows = nearest == k
            precision = self.qda_.whiten_[k] @ self.qda_.whiten_[k].T
            scaled = (features[rows] - self.qda_.means_[k]) @ precision
            for parameter, c in enumerate(columns):
                residual = np.linalg.solve(precision[np.ix_(c, c)], scaled[:, c].T).T
                size = np.sqrt(np.abs((residual * scaled[:, c]).sum(axis=1)))
                deviations[rows, parameter] = np.copysign(size, residual.sum(axis=1))
        return np.where(missing, 0, deviations)

    def _features(self, X: Any) -> np.ndarray:
        return self.scaler_.transform(mean_table(self.imputer_.transform(X), _WINDOWS))
