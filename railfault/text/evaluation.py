"""The paper's score beside the standard ones, and the splits."""

from typing import Any

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.text.data.checks import MERGE


def _per_class(truth: Any, predicted: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """F1, true positives and support, for each class that occurs on either side."""
    codes, classes = pd.factorize(np.concatenate([np.asarray(truth, object), np.asarray(predicted, object)]))
    true, said = codes.reshape(2, -1)
    hits, support, calls = (np.bincount(each, minlength=len(classes)) for each in (true[true == said], true, said))
    return 2 * hits / (support + calls), hits, support


def macro_error(truth: Any, predicted: Any) -> float:
    """1 − macro F1: every cause counts the same, however rare."""
    return float(1 - _per_class(truth, predicted)[0].mean())


def scores(truth: Any, predicted: Any) -> dict[str, float]:
    """The paper's F weighs each class's F1 by its correct predictions; the usual weighted F, by its records."""
    f1, hits, support = _per_class(truth, predicted)
    return {
        "paper's F": float(f1 @ hits / max(hits.sum(), 1)),
        "weighted F": float(f1 @ support / support.sum()),
        "macro F": float(f1.mean()),
        "accuracy": float(hits.sum() / support.sum()),
    }


def random_split(records: pd.DataFrame, test_share: float = 0.3, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The paper's split, stratified. Every cause keeps at least one training record."""
    if records.empty:
        raise InputError("No record has a cause, so there is nothing to learn from.")
    by_cause = records.sample(frac=1, random_state=seed % 2**32).groupby("label").label
    size = by_cause.transform("size")
    held = (by_cause.cumcount() < np.minimum(np.floor(test_share * size + 0.5), size - 1)).reindex(records.index)
    if not held.any():
        raise InputError(f"No cause has enough records to hold one back for a test. {MERGE}")
    return records[~held], records[held]


def split(records: pd.DataFrame, test_share: float = 0.3, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """The split that matches use, and its description: a public set's own, else by date, else at random."""
    if "test" in records:
        return records[~records.test], records[records.test], "the last year's records"
    if "date" in records and records.date.notna().mean() > 0.9:
        later = records.date > records.date.quantile(1 - test_share, interpolation="lower")
        if later.mean() > test_share / 2 and records.label[~later].nunique() > 1:
            return records[~later], records[later], f"the records from {records.date[later].min():%Y-%m-%d} on"
    return *random_split(records, test_share, seed), "records drawn at random, for want of usable dates"


def summarise(trials: pd.DataFrame, score: str = "paper's F") -> pd.DataFrame:
    """The paper's Table 6 from a row per trial and model: one score's mean and spread, then the other means."""
    by_model = trials.drop(columns="trial").groupby("model", sort=False)
    spread = by_model[score].agg(mean="mean", range=np.ptp, deviation="std")
    return spread.join(by_model.mean().drop(columns=score))
