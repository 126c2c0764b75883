"""What the two models are compared with: the paper's baselines, and what one would take off the shelf."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from c50py import C5Classifier
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from railfault.multifault.data.readings import FaultClassifier, Readings
from railfault.multifault.paper.ecoc import WINDOWS, Ecoc, EcocSvm
from railfault.sampling import sample_rows


@dataclass(eq=False, repr=False)
class OnWindows(FaultClassifier):
    """Any classifier on each parameter's standardised means over some `windows` of time.

    Its `target` is "each" fault with a copy of its own, "all" faults at once, or whole "sets" as classes. With more
    than `max_cases` training cases it takes a sample.
    """

    estimator: Any
    target: str = "each"
    windows: int = WINDOWS
    max_cases: int = 100_000

    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        X, Y = self._validate(X, Y)
        self.readings_ = Readings(self.windows, flatten=True).fit(X)
        self.sets_, label = np.unique(Y, axis=0, return_inverse=True)
        rows = sample_rows(label, self.max_cases)
        X = self.readings_.transform(X)[rows]
        Y = Y[rows]
        targets = {"each": Y.T, "all": [Y if Y.shape[1] > 1 else Y[:, 0]], "sets": [label[rows]]}[self.target]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")  # many sets, few cases
            self.models_ = [(clone(self.estimator) if np.ptp(y) else DummyClassifier()).fit(X, y) for y in targets]
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._as_trained(X)
        X = self.readings_.transform(X)
        answers = np.column_stack([model.predict(X) for model in self.models_])
        return self.sets_[answers[:, 0]] if self.target == "sets" else answers

    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each fault, for a model with one copy per fault."""
        X = self._as_trained(X)
        X = self.readings_.transform(X)
        return np.column_stack([_score(model, X) for model in self.models_])


def _score(model: Any, X: np.ndarray) -> np.ndarray:
    return model.decision_function(X) if isinstance(model, SVC) else 2 * model.predict_proba(X) @ model.classes_ - 1


class _Neighbours(KNeighborsClassifier):
    """k-NN that makes do with fewer than k cases."""

    def fit(self, X: Any, y: Any) -> Self:
        self.n_neighbors: int = min(self.n_neighbors, len(X))
        return super().fit(X, y)


def naive() -> OnWindows:
    """Always the commonest fault set."""
    return OnWindows(DummyClassifier(), "sets")


def peers() -> dict[str, OnWindows]:
    """Untuned classifiers: the paper's three, of which its OVA-SVM is the RBF SVM, and others from scikit-learn."""
    forest = ExtraTreesClassifier(random_state=0)
    return {
        "C5.0": OnWindows(C5Classifier(infer_categorical=False), windows=1, max_cases=3000),
        "k-NN": OnWindows(_Neighbours(5)),
        "logistic": OnWindows(LogisticRegression(C=100, solver="newton-cholesky")),
        "RBF SVM": OnWindows(SVC(C=10), max_cases=5000),
        "extra trees": OnWindows(forest, "all", max_cases=5000),
        "extra trees, whole sets": OnWindows(forest, "sets", max_cases=5000),
    }


def baselines(C: float = 10.0, gamma: float | None = None) -> dict[str, Any]:
    """The paper's Table 5: three classifiers, alone and inside its ECOC scheme. A tree does best on plain means."""
    tree = C5Classifier(infer_categorical=False)
    neighbours = _Neighbours(5)
    return {
        "C5.0": OnWindows(tree, windows=1),
        "k-NN": OnWindows(neighbours),
        "OVA-SVM": OnWindows(SVC(C=C, gamma=gamma or "auto")),
        "ECOC-C5.0": Ecoc(tree, cv=2, windows=1),
        "ECOC-k-NN": Ecoc(neighbours, cv=2),
        "ECOC-SVM": EcocSvm(C, gamma, cv=2),
    }
