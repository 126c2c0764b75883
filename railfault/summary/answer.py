"""The sentences with which a summary opens."""

import pandas as pd

from railfault.summary.runs import TASK, Sweep

_UNCLEAR = "not clearly different from"


def title(sweep: Sweep) -> str:
    """For a sweep that states no question of its own."""
    if sweep.varied:
        return f"How does the error change with {' and '.join(sweep.varied)}?"
    return "How do the models compare?"


def answer(sweep: Sweep, effects: pd.DataFrame, differences: pd.DataFrame) -> list[str]:
    lines = []
    tasks = list(sweep.by(*TASK))
    for task, runs in tasks:
        own_effects, own_differences = (
            frame[(frame[TASK] == list(task)).all(axis=1)] for frame in (effects, differences)
        )
        yours = [model for model, role in runs.roles.items() if role == "extra"]
        sentences = [_standing(runs, model, own_differences) for model in yours]
        sentences += [_effect(key, own_effects[own_effects.setting == key]) for key in runs.varied]
        if not sentences and (ours := runs.best("recommended")):
            sentences = [_standing(runs, ours, own_differences)]
        prefix = f"{runs.name}. " if len(tasks) > 1 else ""
        lines += [prefix + sentence for sentence in [*sentences, *_winner(runs)] if sentence]
    if any(runs.varied and not _is_validation(runs) for _, runs in tasks):
        lines.append(
            "These scores come from the test part, so they name no setting to adopt: its score would flatter. "
            "To tune, add evaluation.part=validation."
        )
    return lines


def _standing(runs: Sweep, model: str, differences: pd.DataFrame) -> str:
    subject = f"your {model}" if runs.roles[model] == "extra" else "the recommended model"
    peer = runs.best("peer", "naive")
    rivals = {f"the best peer ({peer})": peer, "the recommended model": runs.best("recommended")}
    sentences = []
    for name, rival in rivals.items():
        rows = differences[(differences.model == model) & (differences.against == rival)]
        verdicts = rows["the model is"].str.replace(" than| from", "", regex=True)
        if len(rows) == 1:
            sentences.append(f"Against {name}, {subject} is {verdicts.iloc[0]}: {_size(rows.iloc[0])}.")
        elif len(rows):
            counts = " and ".join(f"{verdict} at {count}" for verdict, count in verdicts.value_counts().items())
            sentences.append(f"Against {name}, {subject} is {counts} of {len(rows)} settings.")
    return " ".join(sentences)


def _size(row: pd.Series) -> str:
    if pd.isna(row.low):
        return f"difference in error {row.difference:+.3f}, with too few cases for an interval"
    return f"difference in error {row.difference:+.3f}, from {row.low:+.3f} to {row.high:+.3f}"


def _effect(key: str, effects: pd.DataFrame) -> str:
    if effects.empty:
        return f"{key} changed no model's error."
    clear = effects[effects["the value is"] != _UNCLEAR]
    rows = clear if len(clear) else effects
    row = rows.iloc[rows.difference.abs().argmax()]
    largest = f"{row.model} at {label(row.value)} against {label(row.against)}: {_size(row)}"
    if len(clear):
        return f"{key} matters (clear in {len(clear)} of {len(effects)} comparisons). The largest is {largest}."
    return f"{key} makes no clear difference. The largest seen is {largest}."


def label(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _is_validation(runs: Sweep) -> bool:
    return all(runs.details[run]["part"] == "validation" for run in runs.rows.run)


def _winner(runs: Sweep) -> list[str]:
    """For each model that the settings touch, where it did best. Settings of the data are not for tuning."""
    keys = runs.varied
    if not _is_validation(runs) or not keys or not all(key.startswith("model.") for key in keys):
        return []
    lines = []
    for model in runs.subjects:
        parts = [(values, part.rows) for values, part in runs.where(runs.rows.model == model).by(*keys)]
        values, rows = min(parts, key=lambda part: part[1].error.fillna(float("inf")).mean())
        chosen = ", ".join(f"{key}={label(value)}" for key, value in zip(keys, values))
        lines.append(
            f"On the validation part, {model} does best with {chosen} (error {rows.error.mean():.3f}). "
            f"To score that once on the test part: {runs.details[rows.run.iloc[0]]['command']}"
        )
    return lines
