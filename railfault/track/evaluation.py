"""How the samples are split, how the models are scored, and which models there are."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, train_test_split
from sklearn.utils.validation import has_fit_parameter

from railfault import InputError
from railfault.comparison import Entrant, Split, Task, auc
from railfault.sampling import sample_rows
from railfault.settings import Settings, paper_params
from railfault.track.data import Line
from railfault.track.data.inputs import rarer_count
from railfault.track.paper import Svm, paper_model
from railfault.track.peers import OffTheShelf, always_pass, boosting, margin_alone
from railfault.track.recommended import recommended_model

LEAST = 3  # of each outcome, in each training part and in the test rows


class FailureTask(Task):
    """Rank a `Line`'s samples by their risk of failing.

    A model whose `fit` takes an `increment` gets the samples as they are; any other, as standardised numbers.
    """

    error_name = "1 − AUC"
    worst_error = 1

    def fit(self, model: Any, split: Split) -> Any:
        if not has_fit_parameter(model, "increment"):
            model = OffTheShelf(model)
        line, rows = self.data, split.train
        return model.fit(line.X.iloc[rows], line.y.iloc[rows], increment=line.increment.iloc[rows])

    def predict(self, model: Any, split: Split) -> np.ndarray:
        return model.predict_proba(self.data.X.iloc[split.test])[:, 1]

    def true_values(self, split: Split) -> np.ndarray:
        return self.data.y.to_numpy()[split.test]

    def error(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        return 1 - auc(truth, predicted)

    def units(self, split: Split) -> np.ndarray:
        return self.data.sites[split.test]

    def measures(self, truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
        recall = float(np.mean(predicted[truth == 1] > 0.5))
        return {"accuracy": 1 - error_rate(truth, predicted), "recall": recall, "brier": brier(truth, predicted)}

    def details(self, fitted: list[Any]) -> dict[str, float]:
        return {"brier": np.nan} if isinstance(fitted[0], Svm) else {}  # it gives no probability

    def answers(self, predictions: Any) -> pd.DataFrame:
        samples = self.data.X.index[self.tested].to_frame(index=False)
        return pd.concat([samples, super().answers(predictions)], axis=1)


def error_rate(truth: np.ndarray, risk: np.ndarray) -> float:
    return float(np.mean((risk > 0.5) != truth))


def brier(truth: np.ndarray, risk: np.ndarray) -> float:
    return float(np.mean((risk - truth) ** 2))


def split_in_time(X: pd.DataFrame, share: float = 0.25, start: str | None = None) -> Split:
    """Test on samples from `start` on, by default the last `share` of them; train on outcomes known by then."""
    dates = X.index.get_level_values("date")
    try:
        cut = pd.Timestamp(str(start)) if start else dates.sort_values()[int(len(X) * (1 - share))]
    except ValueError as error:
        raise InputError(f"evaluation.test_from must be a date such as 2024-01-31, not {start}.") from error
    known = dates + pd.to_timedelta(X["days"].to_numpy(), "D").round("s") <= cut
    return Split(np.flatnonzero(known), np.flatnonzero(dates >= cut))


def split_by_site(sites: np.ndarray, folds: int = 5) -> list[Split]:
    """Folds that each test on sites of their own."""
    folds = min(folds, len(set(sites)))
    return [Split(*parts) for parts in GroupKFold(folds).split(sites, groups=sites)] if folds > 1 else []


def task(line: Line, evaluation: Settings, seed: int) -> FailureTask:
    """Later inspections; or unseen sites, if they are asked for or the past is too short to split."""
    in_time = [split_in_time(line.X, evaluation.test_share, evaluation.test_from)]
    by_site = evaluation.split == "sites" or not (evaluation.test_from or _possible(line, in_time))
    splits = split_by_site(line.sites, evaluation.folds) if by_site else in_time
    description = "unseen sites" if by_site else "later inspections"
    if evaluation.part == "validation":
        description += " of the training part"
        outer = splits if _possible(line, splits) else []
        splits = [_validation(line, split.train, evaluation, by_site, k) for k, split in enumerate(outer)]
    splits = _at_most(line, splits, evaluation.max_rows, seed) if _possible(line, splits) else []
    return FailureTask(line, splits, description)


def papers_task(line: Line, evaluation: Settings, seed: int) -> FailureTask:
    """The paper's protocol: stratified random splits, which overlap."""
    rows = np.arange(len(line.y))
    if evaluation.part == "validation":
        inner = task(line, evaluation, seed).splits
        rows = np.concatenate(inner[0]) if inner else rows[:0]
    y = line.y.iloc[rows]
    share = evaluation.test_share
    splits = []
    if min(rarer_count(y), len(y) * min(share, 1 - share)) >= 2:
        seeds = [(seed + trial) % 2**32 for trial in range(evaluation.trials)]
        splits = [Split(*train_test_split(rows, test_size=share, stratify=y, random_state=each)) for each in seeds]
    possible = all(_possible(line, [split]) for split in splits)
    splits = _at_most(line, splits, evaluation.max_rows, seed) if possible else []
    return FailureTask(line, splits, "random splits", overlapping=len(splits) > 1)


def _validation(line: Line, train: np.ndarray, evaluation: Settings, by_site: bool, fold: int) -> Split:
    """A training part, split as the whole was."""
    if not by_site:
        inner = [split_in_time(line.X.iloc[train], evaluation.test_share)]
    else:
        inner = split_by_site(line.sites[train], evaluation.folds) or [Split(train[:0], train[:0])]
    chosen = inner[fold % len(inner)]
    return Split(train[chosen.train], train[chosen.test])


def _possible(line: Line, splits: list[Split]) -> bool:
    """Whether both outcomes are there to learn from and to score."""
    if not splits:
        return False
    sides = [np.concatenate([split.test for split in splits]), *(split.train for split in splits)]
    return all(rarer_count(line.y.iloc[rows]) >= LEAST for rows in sides)


def _at_most(line: Line, splits: list[Split], size: int, seed: int) -> list[Split]:
    y = line.y.to_numpy()
    return [Split(*(rows[sample_rows(y[rows], size, seed, least=5)] for rows in split)) for split in splits]


def models(line: Line, model: Settings) -> dict[str, Entrant]:
    stack = paper_model(**paper_params(model))
    singles = stack.learners()
    other = "hard" if stack.inputs == "soft" else "soft"
    return {
        "always pass": Entrant(always_pass(), "naive"),
        "margin alone": Entrant(margin_alone(), "naive"),
        "Gamma process": Entrant(singles["gamma"]),
        "logistic": Entrant(singles["logistic"]),
        "SVM": Entrant(singles["svm"]),
        "stack": Entrant(stack, "paper"),
        f"stack, {other} inputs": Entrant(clone(stack).set_params(inputs=other), "variant"),
        "boosting": Entrant(boosting(history=False)),
        "boosting with history": Entrant(boosting(history=True)),
        "recommended": Entrant(recommended_model(**model.recommended), "recommended"),
    }
