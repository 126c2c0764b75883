"""The experiments behind the paper's Figures 5 and 6 and Table 6, and hiding a fault."""

import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from railfault.comparison import Split, auc
from railfault.multifault.evaluation import FaultTask, scores
from railfault.multifault.paper.ecoc import similarity


class PaperTask(FaultTask):
    """The paper's measure, and the processor time of each fold."""

    error_name = "1 − macro F1"

    def fit(self, model: Any, split: Split) -> Any:
        start = time.process_time()
        self.fit_rows(model, split.train).training_seconds_ = time.process_time() - start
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
