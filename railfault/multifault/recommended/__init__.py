"""The recommended model: a few unlike classifiers, pooled with weights learnt on groups that they had not seen."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg import LinAlgWarning
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.multifault.data.readings import Readings, as_faults, as_sequences, blocks, folds
from railfault.multifault.paper.symptoms import Discriminant
from railfault.multifault.recommended.clouds import Clouds, SummedEffects, familiar_sets
from railfault.multifault.recommended.pool import Opinions, Pool
from railfault.multifault.recommended.unknown import UnknownFault
from railfault.multifault.recommended.views import ViewMaker, Views
from railfault.threads import one_blas_thread

_PENALTIES = (1.0, 1e4)  # their C: one cautious, and one that can use small differences between large readings
_KERNELS = {"gentle": (0.03, 1e-4), "local": (0.5, 0.03)}  # gamma × features, and ridge
_PLAINLY = 6.0  # a fall in squared distance that makes the readings 20 times as likely
_SAMPLE = 3000  # cases enough to learn the views, the kernel regressions and the pool's weights


class _WithDiscriminants(TransformerMixin, BaseEstimator):
    """Adds the ten directions that best separate the classes, since a tree can only cut along one feature."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        means = pd.DataFrame(X).groupby(y).transform("mean").to_numpy()
        spread, axes = np.linalg.eigh((X - means).T @ (X - means) / len(X))
        whiten = axes / np.sqrt(spread + 1e-4)
        between = (means - X.mean(axis=0)) @ whiten
        self.directions_ = whiten @ np.linalg.eigh(between.T @ between)[1][:, -min(10, len(set(y)) - 1) :]
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([X, X @ self.directions_])


class _Members:
    """Logistic and kernel regressions judge one fault at a time. Clouds, a forest and a network judge whole sets."""

    def __init__(self, layout: ViewMaker, sets: np.ndarray, trees: int, epochs: int, seed: int):
        self.sets, self.trees, self.epochs, self.seed, self.coarse = sets, trees, epochs, seed, layout.coarse
        self.fine = str(layout.windows[-1])
        self.linear = [*map(str, layout.windows), *["summary"] * (len(layout.windows) > 1)]

    def fit(self, views: Views, Y: np.ndarray, label: np.ndarray) -> Self:
        self.lines = {view: np.stack([_logistic(views[view], y) for y in Y.T], axis=-1) for view in self.linear}
        fine, some = views[self.fine], np.random.default_rng(self.seed).permutation(len(Y))[:_SAMPLE]
        self.kernels = [
            KernelRidge(alpha=ridge, kernel="rbf", gamma=gamma / fine.shape[1]).fit(fine[some], 2.0 * Y[some] - 1)
            for gamma, ridge in _KERNELS.values()
        ]
        known = label >= 0
        self.classes, rounds = np.unique(label[known]), -(-len(Y) // _SAMPLE)
        forest = ExtraTreesClassifier(
            self.trees, max_features=min(12, views["summary"].shape[1] // 3 + 1), min_samples_leaf=rounds,
            random_state=self.seed,
        )  # fmt: skip
        network = MLPClassifier(
            (128,), alpha=0.1 / rounds, learning_rate_init=0.01, max_iter=max(self.epochs // rounds, 5),
            random_state=self.seed,
        )  # fmt: skip
        self.judges = {
            "clouds, coarse": (f"{self.coarse} normal", Clouds(borrow=1)),
            "clouds, summary": ("summary normal", Clouds(borrow=0.3)),
            "extra trees": ("summary", make_pipeline(_WithDiscriminants(), forest)),
            "network": ("summary", network),
        }
        for view, judge in self.judges.values() if len(self.classes) > 1 else ():
            judge.fit(views[view][known].astype(np.float32 if judge is network else float), label[known])
        return self

    def opinions(self, views: Views) -> Opinions:
        lines = [views[view] @ line[:-1] + line[-1] for view, pair in self.lines.items() for line in pair]
        curves = [4 * kernel.predict(views[self.fine]) for kernel in self.kernels]  # ±1 stands for log-odds of ±4
        by_fault = np.stack(lines + curves, axis=1)
        by_set = np.zeros((len(by_fault), len(self.judges), len(self.sets)))
        for i, (view, judge) in enumerate(self.judges.values()):
            by_set[:, i, self.classes] = judge.predict_proba(views[view]) if len(self.classes) > 1 else 1
        return Opinions.of(by_fault, by_set, self.sets)


def _logistic(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each penalty, a row of coefficients and then the intercept."""
    if y.min() == y.max():
        return np.tile(np.r_[np.zeros(X.shape[1]), 20.0 * y[0] - 10], (len(_PENALTIES), 1))
    model = LogisticRegression(solver="newton-cholesky", warm_start=True, max_iter=30)
    return np.array([np.r_[model.set_params(C=C).fit(X, y).coef_[0], model.intercept_] for C in _PENALTIES])


class PooledDiagnoser(ClassifierMixin, BaseEstimator):
    """Predicts the likeliest fault set, with a probability for each fault, its symptoms, and a flag for the unknown.

    Pass `groups` (the machine, the run, the day) whenever cases come in families: the members are then weighed by
    how they do on families that they have not seen.
    """

    def __init__(
        self, trees: int = 100, epochs: int = 100, cv: int = 4, false_alarms: float = 0.05, random_state: int | None = 0
    ):
        self.trees = trees
        self.epochs = epochs
        self.cv = cv
        self.false_alarms = false_alarms
        self.random_state = random_state

    @one_blas_thread()
    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        if self.trees < 1 or self.epochs < 1:
            raise InputError("trees and epochs must be at least 1.")
        X, rng = as_sequences(X), check_random_state(self.random_state)
        Y, seed = as_faults(Y, len(X)), rng.randint(2**31 - 1)
        self.unknown_ = UnknownFault(self.false_alarms, self.cv, seed).fit(X, Y, groups)
        self.readings_ = Readings().fit(X)
        X, sample = self.readings_.transform(X), np.sort(rng.permutation(len(X))[:_SAMPLE])
        sets, label = familiar_sets(Y)
        self.varies_, self.usual_ = Y.min(axis=0) < Y.max(axis=0), Y[0]
        self.discriminants_ = [Discriminant().fit(X, y) for y in Y.T]

        def members(rows: Any) -> _Members:
            fresh = _Members(self.views_, sets, self.trees, self.epochs, seed)
            return fresh.fit(_take(views, rows), Y[rows], label[rows])

        with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
            for expected in (ConvergenceWarning, LinAlgWarning):  # members stop early, and the pool judges the result
                warnings.simplefilter("ignore", expected)
            warnings.filterwarnings("ignore", "The number of unique classes")
            self.views_ = ViewMaker().fit(X[sample])
            views = self.views_.transform(X)
            splits = folds(len(sample), None if groups is None else np.asarray(groups)[sample], self.cv, seed)
            held_out = [members(sample[train]).opinions(_take(views, sample[test])) for train, test in splits]
            self.members_ = members(slice(None))
        tested = sample[np.concatenate([test for _, test in splits])]
        opinions = Opinions(*map(np.concatenate, zip(*held_out)))
        self.pool_ = Pool(sets).fit(opinions, Y[tested])
        self.free_pool_ = Pool(sets).fit(opinions.without_sets(), Y[tested])
        self.effects_ = SummedEffects().fit(views[self.views_.coarse], Y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._answers(X)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Cases × faults: the probability that each fault is present."""
        return self._answers(X)[1]

    def is_unknown(self, X: Any) -> np.ndarray:
        """True for a case unlike every fault set in the training data."""
        check_is_fitted(self)
        return self.unknown_.predict(X)

    def evidence(self, X: Any, fault: int) -> np.ndarray:
        """Cases × parameters: what each parameter adds to the fault's log-odds, in a linear model of that fault."""
        check_is_fitted(self)
        return self.discriminants_[fault].evidence(self.readings_.transform(X))

    def influence(self) -> pd.DataFrame:
        """The pool's weights: a row for each member, a column for each fault, and one for whole sets."""
        check_is_fitted(self)
        views = [view if view == "summary" else f"{view}-window" for view in self.members_.linear]
        names = [f"logistic, {view}, C = {C:g}" for view in views for C in _PENALTIES]
        names += [f"kernel, {name}" for name in _KERNELS] + list(self.members_.judges)
        whole = pd.Series(self.pool_.set_weights, list(self.members_.judges))
        return pd.DataFrame(self.pool_.weights, names).assign(**{"whole set": whole})

    @one_blas_thread()
    def _answers(self, X: Any) -> list[np.ndarray]:
        check_is_fitted(self)
        parts = (self.views_.transform(self.readings_.transform(part)) for part in blocks(as_sequences(X), 1024))
        return [np.where(self.varies_, np.vstack(kind), self.usual_) for kind in zip(*map(self._judge, parts))]

    def _judge(self, views: Views) -> tuple[np.ndarray, np.ndarray]:
        """Fault sets and probabilities. The judges of sets stand aside for what is plainly a new combination."""
        opinions, coarse = self.members_.opinions(views), views[self.views_.coarse]
        usual, free = self.pool_.likeliest(opinions), self.free_pool_.likeliest(opinions.without_sets())
        unfamiliar = (free[:, None] != self.pool_.sets).any(axis=2).all(axis=1)
        gain = self.effects_.distances(coarse, usual) - self.effects_.distances(coarse, free)
        new = (unfamiliar & (gain > _PLAINLY))[:, None]
        chances = self.free_pool_.posterior(opinions.without_sets()).faults, self.pool_.posterior(opinions).faults
        return np.where(new, free, usual), np.where(new, *chances)


def _take(views: Views, rows: Any) -> Views:
    return {name: table[rows] for name, table in views.items()}


def recommended_model(**params: Any) -> PooledDiagnoser:
    return PooledDiagnoser(**params)
