"""Each case's faults, the parameters that point to them, and any reason for doubt."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault.language import N_
from railfault.multifault.evaluation.scores import set_names
from railfault.multifault.recommended import PooledDiagnoser

NONE = N_("none")
UNKNOWN = N_("unknown")
CANNOT_JUDGE = N_("cannot judge")
OURS = N_("recorded"), N_("diagnosis"), N_("confidence"), N_("symptoms"), N_("flag"), UNKNOWN
UNLIKE = N_("unlike past cases")
_MISSING = N_("missing readings")
_NO_SYMPTOM = N_("no one parameter")
_FAR = 2  # times the limit for the unknown, beyond which no known fault is named


def diagnose(model: PooledDiagnoser, X: np.ndarray, paper: Any = None, *, names: Bunch) -> pd.DataFrame:
    """For each case: its faults, the parameters that point to each, a flag, and probabilities.

    Given a fitted `paper` model, the faults of complete cases are its own, and its P stands in for the probabilities.
    """
    D, chances = model.predict_with_proba(X)
    missing = model.imputer_.missing(X)
    gaps = missing.sum(axis=1) > 0
    if paper:
        D = np.where(gaps[:, None], D, paper.predict(X))
    confidence = np.where(D, chances, 1 - chances).prod(axis=1)
    if paper:
        chances = np.where(gaps[:, None], chances, paper.bank_.possibility(X))
    strangeness = model.unknown_.decision_function(X)
    unknown = strangeness > 1
    combined = unknown & (D.sum(axis=1) > 1) & model.is_new_combination(X, D)
    unexplained = unknown & ~combined

    diagnosis = np.array(set_names(D, names.faults), object)
    # Healthy needs evidence: the readings that there are must have halved the chance of every fault.
    unmeasured = gaps & (chances > model.prevalence_ / 2).any(axis=1)
    diagnosis[~D.any(axis=1) & unmeasured | missing.all(axis=1)] = CANNOT_JUDGE
    diagnosis[unexplained & (~D.any(axis=1) | (strangeness > _FAR))] = UNKNOWN
    answered = ~np.isin(diagnosis, [UNKNOWN, CANNOT_JUDGE])

    symptoms = _symptoms(model, X, D * answered[:, None], names)
    flags: list[list[str]] = [[] for _ in D]
    for case in np.flatnonzero(combined):
        flags[case].append(N_("new combination"))
    all_deviations = model.unknown_.deviations(X[unexplained]) if unexplained.any() else ()
    for case, deviations in zip(np.flatnonzero(unexplained), all_deviations):
        off = _strongest(np.abs(deviations), share=0.7)
        described = ", ".join(f"{names.parameters[p]} {'↑' if deviations[p] > 0 else '↓'}" for p in off)
        flags[case].append(f"{UNLIKE}: {described}")
        symptoms[case].append(f"{UNKNOWN}: {', '.join(names.parameters[p] for p in off)}")
    for case in np.flatnonzero(gaps):
        flags[case].append(f"{_MISSING}: {', '.join(np.compress(missing[case], names.parameters))}")
    never_healthy = (diagnosis == NONE) & ~model.pool_.is_familiar(D)
    for case in np.flatnonzero(answered & (confidence < 0.5) | never_healthy):
        flags[case].append(N_("uncertain"))
    return pd.DataFrame(
        {
            "diagnosis": diagnosis,
            "unknown": np.where(unknown, N_("yes"), N_("no")),
            "symptoms": ["; ".join(parts) for parts in symptoms],
        }
        | {f"P({fault})": column for fault, column in zip(names.faults, chances.T.astype(float).round(3))}
        | {"confidence": np.where(answered, confidence.round(2), np.nan), "flag": ["; ".join(parts) for parts in flags]}
    )


def _symptoms(model: PooledDiagnoser, X: np.ndarray, D: np.ndarray, names: Bunch) -> list[list[str]]:
    symptoms: list[list[str]] = [[] for _ in D]
    for fault in np.flatnonzero(D.any(axis=0)).tolist():
        cases = np.flatnonzero(D[:, fault])
        for case, evidence in zip(cases, model.evidence(X[cases], fault)):
            strong = ", ".join(names.parameters[p] for p in _strongest(evidence, share=0.25))
            symptoms[case].append(f"{names.faults[fault]}: {strong or _NO_SYMPTOM}")
    return symptoms


def _strongest(evidence: np.ndarray, share: float) -> list[int]:
    """Up to three parameters, each with at least `share` of the strongest one's evidence."""
    return [p for p in np.argsort(-evidence)[:3] if evidence[p] > max(share * evidence.max(), 0)]


def own_header(header: str) -> str:
    """One of the user's headers, kept apart from those of the findings."""
    return f"{header} (yours)" if header in OURS or header.startswith("P(") else header
