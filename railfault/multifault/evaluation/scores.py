"""Scores for fault sets. `Y` is the truth and `D` the diagnosis, both cases × faults and 0/1."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd


def set_names(D: np.ndarray, faults: Sequence[str]) -> list[str]:
    return ["; ".join(np.compress(row, faults)) or "none" for row in D]


def set_error(Y: np.ndarray, D: np.ndarray) -> float:
    """The share of cases whose fault set is not exactly right."""
    return float((Y != D).any(axis=1).mean())


def counts(Y: np.ndarray, D: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How often each fault was found, named and present. On a tall array `einsum` is far quicker than `sum`."""
    hits, named, present = (np.einsum("nf->f", marks, dtype=int) for marks in (Y * D, D, Y))
    return hits, named, present


def _macro(Y: np.ndarray, D: np.ndarray) -> np.ndarray:
    """Mean precision, recall and F1 over the faults that occur or are named. With none, nothing was got wrong.

    scikit-learn's checks are too slow for hundreds of resamples.
    """
    hits, named, present = counts(Y, D)
    seen = np.count_nonzero(named + present)
    return (hits / np.maximum([named, present, (named + present) / 2], 0.5)).sum(axis=1) / seen if seen else np.ones(3)


def f1_shortfall(Y: np.ndarray, D: np.ndarray) -> float:
    """One less equation (11), the harmonic mean of macro precision and macro recall."""
    precision, recall, _ = _macro(Y, D)
    return float(1 - 2 * precision * recall / (precision + recall)) if precision else 1.0


def f1_scores(Y: np.ndarray, D: np.ndarray) -> dict[str, float]:
    """The paper's macro F1 beside the usual one, which is the mean of each fault's F1."""
    return {"macro F1, eq. (11)": 1 - f1_shortfall(Y, D), "macro F1, usual": float(_macro(Y, D)[2])}


def by_fault(Y: np.ndarray, diagnoses: Mapping[str, np.ndarray], faults: Sequence[str]) -> pd.DataFrame:
    """Precision, recall and F1 for each fault and model; empty where there is nothing to divide by."""
    table = pd.DataFrame({"cases": Y.sum(axis=0)}, pd.Index(faults, name="fault"))
    for model, D in diagnoses.items():
        hits, named, present = (pd.Series(count, table.index) for count in counts(Y, D))
        table[f"{model}: precision"] = hits / named
        table[f"{model}: recall"] = hits / present
        table[f"{model}: F1"] = 2 * hits / (named + present)
    return table


def by_count(Y: np.ndarray, diagnoses: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """The share of exactly right sets, by the true number of faults."""
    right = pd.DataFrame({model: (Y == D).all(axis=1) for model, D in diagnoses.items()})
    cases = right.groupby(pd.Series(Y.sum(axis=1), name="true faults"))
    return pd.concat([cases.size().rename("cases"), cases.mean()], axis=1)
