"""A sweep's tables: each model's error, model against model, and setting against setting."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from railfault.comparison import Difference
from railfault.comparison.resampling import Errors
from railfault.summary.runs import TASK, Sweep

_MOST_LEVELS = 8  # of a setting, above which each is compared with the first alone


def mean_error(sweep: Sweep, model: str) -> Difference:
    """With its 95% interval, which does not go below zero."""
    errors = sweep.errors(model)
    error, low, high = errors.interval() if errors else (np.nan,) * 3
    return Difference(error, np.maximum(low, 0), high)


def means(sweep: Sweep) -> pd.DataFrame:
    """Each model's mean error at each setting."""
    keys = [*TASK, *sweep.settings, "model", "role"]
    rows = [(*values, len(part.rows), *mean_error(part, values[-2])) for values, part in sweep.by(*keys)]
    return pd.DataFrame(rows, columns=[*keys, "runs", "error", "low", "high"])


def differences(sweep: Sweep) -> pd.DataFrame:
    """The user's, the recommended and the paper's models against every other, at each setting."""
    keys = [*TASK, *sweep.settings]
    first = ["extra", "recommended", "paper"]
    rows = []
    for values, part in sweep.by(*keys):
        models = sorted(part.roles, key=lambda model: [*first, part.roles[model]].index(part.roles[model]))
        errors = {model: part.errors(model) for model in models}
        for ours, other in combinations(models, 2):
            if part.roles[ours] in first and (gap := _paired(errors[ours], errors[other])):
                difference = gap.interval()
                rows.append([*values, ours, other, *difference, difference.phrase])
    return pd.DataFrame(rows, columns=[*keys, "model", "against", "difference", "low", "high", "the model is"])


def against_rivals(sweep: Sweep, differences: pd.DataFrame) -> pd.DataFrame:
    """The rows of `differences` against each task's best peer and ours, for the models that the sweep is about."""
    kept = pd.Series(False, differences.index)
    for task, runs in sweep.by(*TASK):
        is_rival = differences.against.isin([runs.best("peer", "naive"), runs.best("recommended")])
        is_subject = differences.model.isin(runs.subjects or runs.roles) | differences.against.isin(runs.subjects)
        kept |= (differences[TASK] == list(task)).all(axis=1) & is_rival & is_subject
    return differences[kept]


def effects(sweep: Sweep) -> pd.DataFrame:
    """Each value of a setting against each other, for the models that the settings touch.

    Runs are paired by seed and by their other settings. Bonferroni's correction makes the intervals hold all at once.
    """
    contrasts: list[tuple[list[Any], Errors]] = []
    for task, runs in sweep.by(*TASK):
        for key in runs.varied:
            levels = [(level, part) for (level,), part in runs.by(key)]
            pairs = list(combinations(levels, 2))[: len(levels) - 1 if len(levels) > _MOST_LEVELS else None]
            shared = [column for column in (*runs.settings, "seed") if column != key and column in runs.rows]
            for (against, first), (level, second) in pairs:
                first, second = _matched(first, second, shared), _matched(second, first, shared)
                for model in runs.subjects:
                    gap = _paired(second.errors(model), first.errors(model))
                    if gap and gap.observed.any():
                        contrasts.append(([*task, model, key, level, against], gap))
    rows = []
    for about, gap in contrasts:
        difference = gap.interval(level=1 - 0.05 / len(contrasts))
        rows.append([*about, *difference, difference.phrase])
    columns = [*TASK, "model", "setting", "value", "against", "difference", "low", "high", "the value is"]
    return pd.DataFrame(rows, columns=columns)


def _matched(part: Sweep, other: Sweep, columns: list[str]) -> Sweep:
    """The runs of `part` that have a twin in `other`, with the same values in `columns`."""
    if not columns:
        return part
    ours, theirs = (pd.MultiIndex.from_frame(each.rows[columns].map(str)) for each in (part, other))
    return part.where(ours.isin(theirs))


def _paired(first: Errors | None, second: Errors | None) -> Errors | None:
    return first - second if first and second and first.resampled.shape == second.resampled.shape else None
