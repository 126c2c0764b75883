"""The list to act on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault.multifault.recommended import PooledDiagnoser

_CHINESE = {
    "diagnosis": "诊断结果",
    "unknown": "疑似未知故障",
    "symptoms": "指示参数",
    "recorded": "记录的故障",
    "row": "行号",
}


def set_names(D: np.ndarray, faults: Sequence[str]) -> list[str]:
    return ["; ".join(np.compress(row, faults)) or "none" for row in D]


def diagnose(model: PooledDiagnoser, X: Any, paper: Any = None, *, names: Bunch) -> pd.DataFrame:
    """For each case: its faults, the parameters that point to each, whether it fits no known set, and probabilities.

    Given a fitted `paper` model, the faults are its own, and its networks' P stands in for the probabilities.
    """
    D = (paper or model).predict(X)
    chances = paper.bank_.possibility(X) if paper else model.predict_proba(X)
    reasons: list[list[str]] = [[] for _ in D]
    for fault in np.flatnonzero(D.any(axis=0)).tolist():
        cases = np.flatnonzero(D[:, fault])
        for case, evidence in zip(cases, model.evidence(np.asarray(X)[cases], fault)):
            strong = [
                names.parameters[p] for p in np.argsort(-evidence)[:3] if evidence[p] > max(evidence.max() / 4, 0)
            ]
            reasons[case].append(f"{names.faults[fault]}: {', '.join(strong) or 'no one parameter'}")
    return pd.DataFrame(
        {
            "diagnosis": set_names(D, names.faults),
            "unknown": np.where(model.is_unknown(X), "yes", "no"),
            "symptoms": ["; ".join(parts) for parts in reasons],
        }
        | {f"P({fault})": column for fault, column in zip(names.faults, chances.T.astype(float).round(3))}
    )


def work_list(ids: pd.DataFrame, advice: pd.DataFrame) -> pd.DataFrame:
    """The user's identifying columns and the advice. Cases that fit no known fault come first, then the surest."""
    ids = ids.rename(columns={name: f"{name} (yours)" for name in ids if name in advice})
    order = np.lexsort([-advice.filter(regex=r"^P\(").sum(axis=1), advice.diagnosis == "none", advice.unknown == "no"])
    return pd.concat([ids, advice], axis=1).iloc[order].reset_index(drop=True)


def chinese_headers(faults: Sequence[str]) -> dict[str, str]:
    return _CHINESE | {f"P({fault})": f"概率({fault})" for fault in faults}
