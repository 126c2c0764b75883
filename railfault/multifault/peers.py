"""What the two models are compared with: the paper's baselines, and what one would take off the shelf."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from railfault.multifault.data.readings import Readings, as_faults
from railfault.multifault.paper.ecoc import WINDOWS, Ecoc, EcocSvm


class OnWindows(ClassifierMixin, BaseEstimator):
    """Any classifier on standardised window means: one copy for each fault, or one whose classes are whole sets.

    With more than `max_cases` training cases it takes an evenly spaced sample.
    """

    def __init__(self, estimator: Any, whole_sets: bool = False, max_cases: int = 100_000):
        self.estimator = estimator
        self.whole_sets = whole_sets
        self.max_cases = max_cases

    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        self.readings_ = Readings(WINDOWS, flatten=True).fit(X)
        X = self.readings_.transform(X)
        every = -(-len(X) // self.max_cases)
        X, Y = X[::every], as_faults(Y, len(X))[::every]
        self.sets_, label = np.unique(Y, axis=0, return_inverse=True)
        targets = [label] if self.whole_sets else Y.T
        self.models_ = [(clone(self.estimator) if np.ptp(y) else DummyClassifier()).fit(X, y) for y in targets]
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self.readings_.transform(X)
        answers = np.column_stack([model.predict(X) for model in self.models_])
        return self.sets_[answers[:, 0]] if self.whole_sets else answers

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each fault, for a model with one copy per fault."""
        X = self.readings_.transform(X)
        return np.column_stack(
            [
                model.decision_function(X)
                if isinstance(model, SVC)
                else 2 * model.predict_proba(X) @ model.classes_ - 1
                for model in self.models_
            ]
        )


class _Neighbours(KNeighborsClassifier):
    """k-NN that makes do with fewer than k cases."""

    def fit(self, X: Any, y: Any) -> Self:
        self.n_neighbors: int = min(self.n_neighbors, len(X))
        return super().fit(X, y)


def naive() -> OnWindows:
    """Always the commonest fault set."""
    return OnWindows(DummyClassifier(), whole_sets=True)


def peers(seed: int = 0) -> dict[str, OnWindows]:
    """Untuned classifiers from scikit-learn."""
    forest = ExtraTreesClassifier(random_state=seed)
    return {
        "logistic": OnWindows(LogisticRegression(C=100, solver="newton-cholesky")),
        "RBF SVM": OnWindows(SVC(C=10), max_cases=5000),
        "extra trees": OnWindows(forest, max_cases=5000),
        "extra trees, whole sets": OnWindows(forest, whole_sets=True, max_cases=5000),
    }


def baselines(C: float = 10.0, gamma: float | None = None, seed: int = 0) -> dict[str, Any]:
    """The paper's Table 5: three classifiers, alone and inside its ECOC scheme."""
    from c50py import C5Classifier

    tree, neighbours = C5Classifier(infer_categorical=False, random_state=seed), _Neighbours(5)
    return {
        "C5.0": OnWindows(tree),
        "k-NN": OnWindows(neighbours),
        "OVA-SVM": OnWindows(SVC(C=C, gamma=gamma or "auto")),
        "ECOC-C5.0": Ecoc(tree, cv=2, random_state=seed),
        "ECOC-k-NN": Ecoc(neighbours, cv=2, random_state=seed),
        "ECOC-SVM": EcocSvm(C, gamma, cv=2, random_state=seed),
    }
