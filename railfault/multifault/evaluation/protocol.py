"""The experiments behind the paper's Figures 5 and 6 and Table 6, and hiding a fault."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from railfault.comparison import Difference, Split, auc, mean_interval
from railfault.comparison.resampling import LEAST_UNITS
from railfault.multifault.evaluation import FaultTask, scores
from railfault.multifault.paper.ecoc import similarity


class PaperTask(FaultTask):
    """The paper's measure, and the processor time of each fold."""

    error_name = "1 − macro F1"

    def fit(self, model: Any, split: Split) -> Any:
        start = time.process_time()
        self.fit_rows(model, split.train)
        model.training_seconds_ = time.process_time() - start
        return model

    def predict(self, model: Any, split: Split) -> np.ndarray:
        start = time.process_time()
        sets = super().predict(model, split)
        model.test_seconds_ = time.process_time() - start
        return sets

    def error(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        return scores.f1_shortfall(truth, predicted)

    def details(self, fitted: list[Any]) -> dict[str, float]:
        return {
            "training seconds": float(np.mean([model.training_seconds_ for model in fitted])),
            "test seconds": float(np.mean([model.test_seconds_ for model in fitted])),
        }


def paper_task(task: FaultTask, cases: int, seed: int) -> PaperTask:
    """The task's test cases in two folds, each of which trains on at most about `cases` of the other's."""
    splits = [split for split in task.cut(np.sort(task.tested), 2, cases, seed) if len(split.train) > 1]
    return PaperTask(task.data, splits, use_groups=task.use_groups)


def with_random_folds(task: FaultTask, seed: int) -> FaultTask:
    """The task with folds of the same number and training size that ignore the groups."""
    shuffled = replace(task, use_groups=False)
    most = max(len(split.train) for split in task.splits)
    return replace(shuffled, splits=shuffled.cut(np.sort(task.tested), len(task.splits), most, seed))


def top_fault(task: FaultTask, model: Any, split: Split) -> np.ndarray:
    """The one fault with the highest score, as a multi-class classifier would answer."""
    score = model.decision_function(task.data.X[split.test])
    return np.eye(score.shape[1], dtype=int)[score.argmax(axis=1)]


def single_fault_shortfall(Y: np.ndarray, D: np.ndarray) -> float:
    """1 − macro F1 on the cases that have exactly one fault."""
    single = Y.sum(axis=1) == 1
    return scores.f1_shortfall(Y[single], D[single]) if single.any() else np.nan


def with_decoys(Y: np.ndarray, m: int, seed: int = 0) -> np.ndarray:
    """Candidate sets that hold the true faults, and enough others drawn at random to make `m`."""
    place = (np.random.default_rng(seed).random(Y.shape) - Y).argsort().argsort()
    return (place < m) | (Y == 1)


def top_errors(votes: np.ndarray, Y: np.ndarray, seed: int = 0, draws: int = 10) -> pd.DataFrame:
    """For each single-fault case and number of classes: how often a decoy gets the highest U. Ties are shared."""
    single = Y.sum(axis=1) == 1
    votes = votes[single]
    Y = Y[single]

    def error(candidates: np.ndarray) -> np.ndarray:
        U = np.where(candidates, similarity(votes, candidates), -np.inf)
        top = np.isclose(U, U.max(axis=1, keepdims=True))
        return 1 - top[Y == 1] / top.sum(axis=1)

    sizes = range(2, Y.shape[1] + 1)
    errors = {m: np.mean([error(with_decoys(Y, m, seed + i)) for i in range(draws)], axis=0) for m in sizes}
    return pd.DataFrame(errors, range(len(Y))).rename_axis(columns="classes")


def single_fault_interval(task: FaultTask, differences: pd.Series) -> Difference:
    """The mean of a difference for each single-fault test case, with each independent unit counted once."""
    units = np.concatenate([task.units(split) for split in task.splits])[task.truth.sum(axis=1) == 1]
    means = differences.groupby(units).mean().dropna()
    return mean_interval(means) if len(means) >= LEAST_UNITS else Difference(means.mean(), np.nan, np.nan)


def svm_work(ova: Any, ecoc: Any, cases: int) -> pd.DataFrame:
    """What fitted methods must compute, which unlike their seconds is the same on every computer."""
    svms = [svm for svm in ova.models_ if hasattr(svm, "support_")]  # a fault that never varies gets none
    shared = {row for pair, svm in ecoc.classifiers_.items() for row in ecoc.rows_[pair][svm.support_]}
    refits = 1 + (ecoc.cv - 1) ** 2 / ecoc.cv  # each SVM is fitted again on the folds behind its weight
    work = {
        "k-NN": (0, cases),
        "OVA-SVM": (len(svms) * cases**2, len({row for svm in svms for row in svm.support_})),
        "ECOC-SVM": (round(refits * sum(len(rows) ** 2 for rows in ecoc.rows_.values())), len(shared)),
    }
    return pd.DataFrame.from_dict(work, "index", columns=["pairs to train", "distances to test"]).rename_axis("method")


def hide_each_fault(detector: Any, task: FaultTask) -> pd.DataFrame:
    """Train `detector` without any case of one fault, and see whether it flags the held-out cases that have it."""
    rows = {}
    for name, has_it in zip(task.data.faults, task.data.Y.T.astype(bool)):
        parts = [train[~has_it[train]] for train, _ in task.splits]
        hidden = has_it[task.tested]
        if hidden.any() and all(len(train) > 1 for train in parts):
            fitted = [task.fit_rows(clone(detector), train) for train in parts]
            score = task.ask(fitted, lambda model, X: model.decision_function(X))
            rows[name] = hidden.sum(), (score[hidden] > 1).mean(), (score[~hidden] > 1).mean(), auc(hidden, score)
    columns = ["cases", "flagged", "others flagged", "AUC"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("hidden fault")
