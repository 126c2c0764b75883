"""What the sphere, the paper's detector and our monitor share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags

from railfault import InputError


class AnomalyDetector(ClassifierMixin, BaseEstimator):
    """A binary classifier whose labels are optional. It alarms where its `decision_function` passes `threshold_`."""

    threshold_ = 0.0
    decision_function: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.target_tags.required = False
        return tags

    def predict(self, cycles: ArrayLike) -> np.ndarray:
        """1 for an alarm, else 0."""
        return (self.decision_function(cycles) > self.threshold_).astype(int)

    def _abnormal(self, y: ArrayLike | None, count: int) -> np.ndarray:
        """Which of `count` rows are abnormal. With no labels, none is."""
        labels = np.zeros(count) if y is None else np.asarray(y)
        if labels.shape != (count,) or not set(labels.tolist()) <= {0, 1}:
            raise InputError(f"y needs one label for each of the {count:,} rows: 0 (normal) or 1 (abnormal).")
        if labels.all():
            raise InputError("Every row is abnormal. The model needs normal rows to learn from.")
        self.classes_ = np.array([0, 1])
        return labels == 1
