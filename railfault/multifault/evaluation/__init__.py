"""The chores of an honest test: held-out predictions, the paper's Figure 6, and hiding a fault."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import Bunch
from sklearn.utils.validation import has_fit_parameter

from railfault.multifault.data import take
from railfault.multifault.data.readings import folds
from railfault.multifault.paper.ecoc import similarity
from railfault.scoring import auc

Splits = Sequence[tuple[np.ndarray, np.ndarray]]


def make_splits(cases: Bunch, count: int, max_cases: int, seed: int = 0) -> Splits:
    """Folds that keep each group whole. Every case is tested once, and a training part is cut to `max_cases`."""
    rng, splits = np.random.default_rng(seed), folds(len(cases.X), cases.groups, count, seed)
    return [(np.sort(rng.permutation(train)[:max_cases]), test) for train, test in splits]


def fit(model: Any, cases: Bunch) -> Any:
    """A fitted copy of `model`, which is told the groups if it takes them."""
    groups = {"groups": cases.groups} if has_fit_parameter(model, "groups") else {}
    return clone(model, safe=False).fit(cases.X, cases.Y, **groups)


class CrossFit:
    """A copy of `model` fitted on each training part, to be asked only about the cases that it has not seen."""

    def __init__(self, model: Any, cases: Bunch, splits: Splits):
        self.X, self.tests = cases.X, [test for _, test in splits]
        self.models = [fit(model, take(cases, train)) for train, _ in splits]

    def ask(self, question: Callable[..., Any], *others: "CrossFit") -> Any:
        """`question(model, X)` for every case, in the cases' order. The `others` add their models as arguments."""
        copies = zip(self.tests, self.models, *(other.models for other in others))
        answers = [question(model, self.X[test], *rest) for test, model, *rest in copies]
        order = np.argsort(np.concatenate(self.tests))
        if isinstance(answers[0], pd.DataFrame):
            return pd.concat(answers).iloc[order].reset_index(drop=True)
        return np.concatenate(answers)[order]

    def predict(self) -> np.ndarray:
        return self.ask(lambda model, X: model.predict(X))


def trial(model: Any, train: Bunch, test: Bunch) -> Bunch:
    """One timed run: the diagnosed `sets`, and the `top` fault alone, as a multi-class classifier would answer."""
    start = time.process_time()
    model = fit(model, train)
    trained = time.process_time()
    sets = model.predict(test.X)
    seconds = {"training seconds": trained - start, "test seconds": time.process_time() - trained}
    top = np.eye(sets.shape[1], dtype=int)[model.decision_function(test.X).argmax(axis=1)]
    return Bunch(sets=sets, top=top, seconds=seconds)


def with_decoys(Y: np.ndarray, m: int, seed: int = 0) -> np.ndarray:
    """Candidate sets that hold the true faults, and enough others drawn at random to make `m`."""
    place = (np.random.default_rng(seed).random(Y.shape) - Y).argsort().argsort()
    return (place < m) | (Y == 1)


def top_errors(votes: np.ndarray, Y: np.ndarray, seed: int = 0, draws: int = 10) -> pd.DataFrame:
    """For each single-fault case and number of classes: how often a decoy gets the highest U. Ties are shared."""
    single = Y.sum(axis=1) == 1
    votes, Y = votes[single], Y[single]

    def error(candidates: np.ndarray) -> np.ndarray:
        U = np.where(candidates, similarity(votes, candidates), -np.inf)
        top = np.isclose(U, U.max(axis=1, keepdims=True))
        return 1 - top[Y == 1] / top.sum(axis=1)

    sizes = range(2, Y.shape[1] + 1)
    errors = {m: np.mean([error(with_decoys(Y, m, seed + i)) for i in range(draws)], axis=0) for m in sizes}
    return pd.DataFrame(errors, range(len(Y))).rename_axis(columns="classes")


def hide_each_fault(detector: Any, cases: Bunch, splits: Splits) -> pd.DataFrame:
    """Train `detector` without any case of one fault, and see whether it flags the held-out cases that have it."""
    rows = {}
    for name, hidden in zip(cases.faults, cases.Y.T.astype(bool)):
        parts = [(train[~hidden[train]], test) for train, test in splits]
        if hidden.any() and all(len(train) > 1 for train, _ in parts):
            score = CrossFit(detector, cases, parts).ask(lambda model, X: model.decision_function(X))
            rows[name] = hidden.sum(), (score[hidden] > 1).mean(), (score[~hidden] > 1).mean(), auc(hidden, score)
    columns = ["cases", "flagged", "others flagged", "AUC"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("hidden fault")
