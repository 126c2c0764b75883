"""The classifiers in the pool: five that judge one fault at a time, and three that judge whole sets."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit, log_expit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import make_pipeline

from railfault.multifault.data.readings import folds
from railfault.multifault.recommended.discriminants import StudentQDA, WithDiscriminants
from railfault.multifault.recommended.pool import Opinions
from railfault.multifault.recommended.views import Views, take
from railfault.sampling import sample_rows

SAMPLE = 3000  # cases enough to learn the views, the kernel regressions and the pool's weights

_LOGISTIC = {"mean": 1e4, "coarse": 1.0, "fine": 1e4}  # view: C. A large C can use small differences of large readings
_KERNELS = {"coarse": (0.1, 0.01), "fine": (0.03, 1e-4)}  # view: gamma × features, and ridge
SET_MEMBERS = {"QDA, coarse": "unskewed coarse", "QDA, summary": "unskewed summary", "extra trees": "summary"}
NAMES = [*(f"logistic, {view}" for view in _LOGISTIC), *(f"kernel ridge, {view}" for view in _KERNELS), *SET_MEMBERS]


def logistic(X: np.ndarray, y: np.ndarray, C: float, epochs: int) -> np.ndarray:
    """The coefficients and then the intercept of scikit-learn's `LogisticRegression`, by Newton's method.

    A pool needs about a hundred of these small fits, and in scikit-learn the set-up of each outweighs the work.
    """
    if y.min() == y.max():
        return np.r_[np.zeros(X.shape[1]), 20.0 * y[0] - 10]
    X = np.c_[X, np.ones(len(X))]
    penalty = np.r_[np.full(X.shape[1] - 1, 1 / C), 1e-10]

    def loss(weights: np.ndarray) -> float:
        return penalty @ weights**2 / 2 - log_expit((2 * y - 1) * (X @ weights)).sum()

    weights = np.zeros(X.shape[1])
    least = loss(weights)
    for _ in range(epochs):
        p = expit(X @ weights)
        gradient = X.T @ (p - y) + penalty * weights
        scaled = X * np.sqrt(p * (1 - p))[:, None]
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalty), gradient)
        if gradient @ step < 1e-4:
            break
        while (value := loss(weights - step)) > least:
            step /= 2
        weights = weights - step
        least = value
    return weights


@dataclass
class Members:
    """One fitted copy of every member. `sets` are the familiar fault sets."""

    sets: np.ndarray
    trees: int
    epochs: int
    seed: int

    def fit(self, views: Views, Y: np.ndarray, label: np.ndarray) -> Self:
        """`label` is each case's row of `sets`, or −1."""
        self.lines = {
            view: np.column_stack([logistic(views[view], y, C, self.epochs) for y in Y.T])
            for view, C in _LOGISTIC.items()
        }
        some = sample_rows(label, SAMPLE, self.seed)
        self.kernels = {}
        for view, (gamma, ridge) in _KERNELS.items():
            kernel = KernelRidge(alpha=ridge, kernel="rbf", gamma=gamma / views[view].shape[1])
            self.kernels[view] = kernel.fit(views[view][some], 2.0 * Y[some] - 1)

        forest = ExtraTreesClassifier(
            self.trees,
            max_features=min(12, views["summary"].shape[1] // 3 + 1),
            min_samples_leaf=-(-len(Y) // SAMPLE),
            random_state=self.seed,
        )
        models = StudentQDA(shrinkage=1), StudentQDA(shrinkage=0.3), make_pipeline(WithDiscriminants(), forest)
        self.set_models = dict(zip(SET_MEMBERS.values(), models))
        familiar = label >= 0
        self.classes = np.unique(label[familiar])
        if len(self.classes) > 1:
            for view, model in self.set_models.items():
                model.fit(views[view][familiar], label[familiar])
        return self

    def opinions(self, views: Views) -> Opinions:
        lines = [views[view] @ line[:-1] + line[-1] for view, line in self.lines.items()]
        curves = [4 * kernel.predict(views[view]) for view, kernel in self.kernels.items()]  # ±1 is log-odds of ±4
        by_fault = np.stack(lines + curves, axis=1)
        by_set = np.zeros((len(by_fault), len(self.set_models), len(self.sets)))
        for i, (view, model) in enumerate(self.set_models.items()):
            by_set[:, i, self.classes] = model.predict_proba(views[view]) if len(self.classes) > 1 else 1
        return Opinions.of(by_fault, by_set, self.sets)

    def held_out(self, views: Views, Y: np.ndarray, label: np.ndarray, families: np.ndarray, cv: int) -> Opinions:
        """The opinions of each case by copies that had not seen its family. The `cv` copies share out the trees."""
        splits = folds(len(Y), families, cv, self.seed)
        parts = []
        for train, test in splits:
            copy = replace(self, trees=-(-self.trees // cv)).fit(take(views, train), Y[train], label[train])
            parts.append(copy.opinions(take(views, test)))
        order = np.concatenate([test for _, test in splits]).argsort()
        return Opinions(*(np.concatenate(each)[order] for each in zip(*parts)))
