"""Splitting the samples, and scoring models on the part that they have not seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, train_test_split

from railfault import InputError
from railfault.scoring import ModelRole, Scoreboard, auc
from railfault.track.data.inputs import SegmentModel, subsample
from railfault.track.paper.stack import Svm

Folds = list[tuple[np.ndarray, np.ndarray]]
LEAST = 3  # of each outcome, in each training part and in the test rows


def split_at_random(y: pd.Series, share: float = 0.25, seed: int = 0) -> Folds:
    """The paper's stratified split; none if an outcome is too rare to be on both sides."""
    if min(y.sum(), len(y) - y.sum(), len(y) * min(share, 1 - share)) < 2:
        return []
    return [tuple(train_test_split(np.arange(len(y)), test_size=share, stratify=y, random_state=seed))]


def split_in_time(X: pd.DataFrame, share: float = 0.25, start: str | None = None) -> Folds:
    """Test on samples from `start` on, by default the last `share` of them; train on outcomes known by then."""
    dates = X.index.get_level_values("date")
    try:
        cut = pd.Timestamp(str(start)) if start else dates.sort_values()[int(len(X) * (1 - share))]
    except ValueError as error:
        raise InputError(f"evaluation.test_from must be a date such as 2024-01-31, not {start}.") from error
    known = dates + pd.to_timedelta(X["days"].to_numpy(), "D").round("s") <= cut
    return [(np.flatnonzero(known), np.flatnonzero(dates >= cut))]


def split_by_site(sites: np.ndarray, folds: int = 5) -> Folds:
    """Folds that each test on sites of their own."""
    folds = min(folds, len(set(sites)))
    return list(GroupKFold(folds).split(sites, groups=sites)) if folds > 1 else []


@dataclass(frozen=True)
class Trial:
    """Samples with their folds. Each training part, and each test part, is cut to `max_rows` at random."""

    X: pd.DataFrame
    y: pd.Series
    increment: pd.Series
    sites: np.ndarray
    folds: Folds
    max_rows: int = 50_000
    seed: int = 0

    @cached_property
    def parts(self) -> Folds:
        def cut(rows: np.ndarray) -> np.ndarray:
            return rows[subsample(self.y.to_numpy()[rows], self.max_rows, self.seed)]

        return [(cut(train), cut(test)) for train, test in self.folds]

    @property
    def tested(self) -> np.ndarray:
        return np.concatenate([test for _, test in self.parts] or [np.empty(0, int)])

    @property
    def possible(self) -> bool:
        """Whether both outcomes are there to learn from and to score."""
        sides = [self.tested, *(train for train, _ in self.parts)]
        return all(np.bincount(self.y.iloc[rows], minlength=2).min() >= LEAST for rows in sides)

    def risks(self, model: SegmentModel) -> np.ndarray:
        """For each test row, the risk by a copy of the model that was fitted on its fold's training part."""
        X, y, increment = self.X, self.y, self.increment
        fits = [clone(model).fit(X.iloc[train], y.iloc[train], increment.iloc[train]) for train, _ in self.parts]
        return np.concatenate([fit.predict_proba(X.iloc[test])[:, 1] for fit, (_, test) in zip(fits, self.parts)])

    def score(
        self, models: Mapping[str, tuple[SegmentModel, ModelRole]], board: Scoreboard | None = None
    ) -> Scoreboard:
        """A board of 1 − AUC, with accuracy, recall and Brier score. The SVM gives no probability, so no Brier.

        Given a `board` of this trial, it adds the models that are not on it yet.
        """
        truth = self.y.to_numpy()[self.tested]
        board = board or Scoreboard(truth, misranked, "1 − AUC", self.sites[self.tested], seed=self.seed)
        for name, (model, role) in models.items():
            if name in board.predictions:
                continue
            risk = self.risks(model)
            figures = {"accuracy": 1 - error_rate(truth, risk), "recall": float(np.mean(risk[truth == 1] > 0.5))}
            board.add(name, risk, role, **figures, brier=np.nan if isinstance(model, Svm) else brier(truth, risk))
        return board


def misranked(truth: np.ndarray, risk: np.ndarray) -> float:
    return 1 - auc(truth, risk)


def error_rate(truth: np.ndarray, risk: np.ndarray) -> float:
    return float(np.mean((risk > 0.5) != truth))


def brier(truth: np.ndarray, risk: np.ndarray) -> float:
    return float(np.mean((risk - truth) ** 2))


def rescored(board: Scoreboard, measure: str, without: str | None = None) -> Scoreboard:
    """The same predictions judged by "1 − AUC", "error rate" or "Brier score", less the model `without`."""
    error = {"1 − AUC": misranked, "error rate": error_rate, "Brier score": brier}[measure]
    other = Scoreboard(board.truth, error, measure, board.groups, seed=board.seed)
    for name, risk in board.predictions.items():
        if name != without:
            other.add(name, risk, board.roles[name])
    return other


def caught(truth: np.ndarray, risk: np.ndarray) -> pd.Series:
    """The share of failures caught, by the number of samples treated from the riskiest down. Ties go together."""
    groups = pd.Series(truth).groupby(-risk).agg(["size", "sum"]).cumsum()
    return pd.Series([0, *groups["sum"] / truth.sum()], [0, *groups["size"]])
