"""The paper's second stage: one-against-one codes, two classifiers a pair, and equations (4) to (7)."""

from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Any, Self

import numpy as np
from sklearn import config_context
from sklearn.base import clone
from sklearn.svm import SVC

from railfault import InputError
from railfault.multifault.data.readings import FaultClassifier, Readings, folds
from railfault.sampling import sample_rows
from railfault.svm import decision_values

RULES = ("half_sum", "positive", "half_max", "hamming", "none")
WINDOWS = 6  # a classifier without memory sees this many means of each parameter
_MAX_CASES = 3000  # for one pair's classifier; beyond it they are a random sample


def code_matrix(m: int) -> np.ndarray:
    """Equation (3): a column for each pair i < j, with +1 in row i and −1 in row j."""
    first, second = np.array(list(combinations(range(m), 2)), int).reshape(-1, 2).T
    return (np.eye(m, dtype=int)[first] - np.eye(m, dtype=int)[second]).T


def vote_weight(hits: Any, misses: Any) -> Any:
    """Equations (4) and (5), summed over cases: half the log-odds of being right. The halves keep it finite."""
    return np.abs(np.log((hits + 0.5) / (misses + 0.5))) / 2


def similarity(votes: np.ndarray, candidates: np.ndarray, weights: Any = 1.0) -> np.ndarray:
    """Equation (6): U_i = Σ_j g_ij v_ij over the candidates. `votes` is cases × faults × faults."""
    return np.einsum("nij,ij,nj->ni", votes, np.broadcast_to(weights, votes.shape[1:]), candidates) * candidates


def screen(U: np.ndarray, candidates: np.ndarray, rule: str = "half_sum") -> np.ndarray:
    """Keep the candidates whose U is above the rule's bar, and at least the best one. half_sum is equation (7)."""
    _check(rule)
    ranked = np.where(candidates, U, -np.inf)
    bars = {
        "half_sum": (U * candidates).sum(axis=1, keepdims=True) / 2,
        "positive": 0,
        "half_max": ranked.max(axis=1, keepdims=True) / 2,
        "hamming": np.inf,
        "none": -np.inf,
    }
    kept = ranked > bars[rule]
    empty = ~kept.any(axis=1) & candidates.any(axis=1)
    kept[empty, ranked[empty].argmax(axis=1)] = True
    return kept.astype(int)


def _check(rule: str) -> None:
    if rule not in RULES:
        raise InputError(f"Unknown rule {rule!r}. Choose from {', '.join(RULES)}.")


class Ecoc(FaultClassifier):
    """Screening with any classifier. Classifier (i, j) tells cases with fault i from cases with j but not i.

    Its weight comes from `cv` folds. A pair that lacks either kind of case abstains. The rule "hamming" names the
    one fault whose code word is nearest, which is the one with the most unweighted votes.
    """

    def __init__(
        self, estimator: Any, rule: str = "half_sum", cv: int = 3, windows: int = WINDOWS, random_state: int | None = 0
    ):
        self.estimator = estimator
        self.windows = windows
        self.rule = rule
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        _check(self.rule)
        X, Y = self._validate(X, Y)
        self.readings_ = Readings(self.windows, flatten=True).fit(X)
        X = self.readings_.transform(X)
        fold = np.empty(len(X), int)
        for number, (_, test) in enumerate(folds(len(X), groups, self.cv, self.random_state)):
            fold[test] = number
        self.classifiers_ = {}
        self.rows_ = {}
        self.weights_ = np.zeros((Y.shape[1], Y.shape[1]))
        for i, j in permutations(range(Y.shape[1]), 2):
            rows = np.flatnonzero(Y[:, i] | Y[:, j])
            rows = rows[sample_rows(Y[rows, i], _MAX_CASES, self.random_state)]
            if len(set(Y[rows, i])) == 2:
                self.rows_[i, j] = rows
                self.classifiers_[i, j] = self._classifier(X[rows], Y[rows, i])
                self.weights_[i, j] = self._weight(X[rows], Y[rows, i], fold[rows])
        return self

    def votes(self, X: Any) -> np.ndarray:
        """Cases × faults × faults: +1 where classifier (i, j) finds fault i, −1 where not, and 0 where it abstains."""
        X = self._as_trained(X)
        X = self.readings_.transform(X)
        votes = np.zeros((len(X), *self.weights_.shape), np.int8)
        for (i, j), classifier in self.classifiers_.items():
            votes[:, i, j] = np.where(self._finds(classifier, X), 1, -1)
        return votes

    def decision_function(self, X: Any, candidates: Any = None) -> np.ndarray:
        """U for each fault among the `candidates` (cases × faults, 0/1), which by default are all the faults."""
        votes = self.votes(X)
        weights = 1.0 if self.rule == "hamming" else self.weights_
        return similarity(votes, np.ones(votes.shape[:2]) if candidates is None else np.asarray(candidates), weights)

    def predict(self, X: Any, candidates: Any = None) -> np.ndarray:
        U = self.decision_function(X, candidates)
        return screen(U, np.ones(U.shape) if candidates is None else np.asarray(candidates), self.rule)

    def _classifier(self, X: np.ndarray, y: np.ndarray) -> Any:
        return clone(self.estimator).fit(X, y)

    def _finds(self, classifier: Any, X: np.ndarray) -> np.ndarray:
        return classifier.predict(X) == 1

    def _weight(self, X: np.ndarray, y: np.ndarray, fold: np.ndarray) -> float:
        hits = tried = 0
        for number in np.unique(fold[y == 1]):
            train = fold != number
            positives = X[(fold == number) & (y == 1)]
            if len(set(y[train])) == 2:
                hits += self._classifier(X[train], y[train]).predict(positives).sum()
                tried += len(positives)
        return vote_weight(hits, tried - hits)


@dataclass(eq=False, repr=False)
class EcocSvm(Ecoc):
    """The second stage alone: two Gaussian SVMs for each pair of faults, and their weighted votes.

    Parameters
    ----------
    C : float, default=10.0
        The SVMs' penalty for errors.
    gamma : float, optional
        Of their Gaussian kernel. None is one over the number of features, which are standardised.
    rule : {"half_sum", "positive", "half_max", "hamming", "none"}, default="half_sum"
        Which candidates stay: those with U above half the sum, as equation (7) has it; above 0; above half the
        maximum; the one with the most unweighted votes; or all.
    cv : int, default=3
        Folds behind the votes' weights.
    random_state : int or None, default=0
        Seeds the folds.
    """

    C: float = 10.0
    gamma: float | None = None
    rule: str = "half_sum"
    cv: int = 3
    random_state: int | None = 0
    windows = WINDOWS

    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        if not self.C > 0 or not (self.gamma is None or self.gamma > 0):
            raise InputError("C and gamma must be above 0.")
        with config_context(assume_finite=True, skip_parameter_validation=True):  # the fits are many and small
            return super().fit(X, Y, groups)

    def _classifier(self, X: np.ndarray, y: np.ndarray) -> SVC:
        return SVC(C=self.C, gamma=self.gamma or "auto").fit(X, y)

    def _finds(self, classifier: SVC, X: np.ndarray) -> np.ndarray:
        return decision_values(classifier, X, self.gamma) > 0
