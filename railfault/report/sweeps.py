"""Comparing the runs of a sweep, from its summary.csv."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfault.report.style import COLOURS, LINES, subplots
from railfault.scoring import mean_interval

_TASK = ["study", "data"]


def varied(summary: pd.DataFrame) -> list[str]:
    """The swept settings, the seed aside. They stand between the data's name and the model's."""
    return [key for key in summary.columns[2 : summary.columns.get_loc("model")] if key != "seed"]


def _interval(rows: pd.DataFrame) -> pd.Series:
    values = mean_interval(rows.error) if len(rows) > 1 else rows[["error", "low", "high"]].iloc[0]
    return pd.Series([len(rows), *values], ["runs", "error", "low", "high"])


def means(summary: pd.DataFrame) -> pd.DataFrame:
    """Each model's mean error at each setting, with its interval over seeds or, from one run, over the test rows."""
    groups = summary.groupby([*_TASK, *varied(summary), "model", "role"], sort=False, dropna=False)
    return groups.apply(_interval).reset_index()


def differences(summary: pd.DataFrame) -> pd.DataFrame:
    """The recommended, the paper's and the user's models against every other, seed by seed at each setting."""
    rows, keys = [], [*_TASK, *varied(summary)]
    for setting, runs in summary.groupby(keys, sort=False, dropna=False):
        errors, roles = runs.pivot(index="run", columns="model", values="error"), dict(zip(runs.model, runs.role))
        first = ["extra", "recommended", "paper"]
        for ours, other in combinations(sorted(roles, key=lambda model: [*first, roles[model]].index(roles[model])), 2):
            if roles[ours] in first:
                gap = mean_interval((errors[ours] - errors[other]).dropna())
                rows.append([*setting, ours, other, *gap, gap.phrase if len(errors) > 1 else "one seed only"])
    return pd.DataFrame(rows, columns=[*keys, "model", "against", "difference", "low", "high", "the model is"])


def _along(runs: pd.DataFrame, key: str, others: list[str]) -> pd.DataFrame:
    """The runs that show a setting's effect: those whose other settings were tried with most of its values."""
    if not others:
        return runs
    tried = runs.groupby(others, dropna=False)[key].transform("nunique")
    return runs[tried == tried.max()]


def _panel(axes: Any, runs: pd.DataFrame, key: str) -> None:
    numeric = pd.api.types.is_numeric_dtype(runs[key]) and runs[key].dtype != bool
    levels = sorted(runs[key].dropna().unique()) if numeric else list(runs[key].unique())
    models = runs.drop_duplicates("model")
    for i, (model, role, place) in enumerate(zip(models.model, models.role, models.groupby("role").cumcount())):
        rows = runs[runs.model == model]
        if "seed" in rows and rows.seed.nunique() > 1 and key != "seed":
            rows = rows.groupby([key, "seed"]).error.mean().reset_index()
            points = rows.groupby(key).error.apply(lambda errors: pd.Series(mean_interval(errors))).unstack()
        else:
            points = rows.groupby(key)[["error", "low", "high"]].mean()
        error, low, high = points.reindex(levels).to_numpy().T
        x = np.arange(len(levels)) + 0.3 * (i + 0.5 - len(models) / 2) / len(models)
        style = {"color": COLOURS[role], "linestyle": LINES[place % len(LINES)], "marker": "os^Dv<"[place % 6]}
        axes.errorbar(x, error, np.abs([error - low, high - error]), elinewidth=0.6, label=model, **style)
    labels = [f"{level:g}" if numeric else str(level)[-24:].replace("+", "\n") for level in levels]
    step = -(-len(levels) // 8)
    axes.set(xticks=range(0, len(levels), step), xticklabels=labels[::step], xlabel=key, xlim=(-0.5, len(levels) - 0.5))
    axes.set_ylabel(runs["error is"].iloc[0], size=8, wrap=True)


def _ranking(axes: Any, runs: pd.DataFrame) -> None:
    rows = means(runs).sort_values("error", ascending=False)
    colours = rows.role.map(COLOURS).tolist()
    axes.hlines(rows.model, rows.low, rows.high, color=colours)
    axes.scatter(rows.error, rows.model, color=colours, s=18)
    axes.tick_params(labelsize=7)
    axes.set_xlabel(runs["error is"].iloc[0], size=8)


def plot(summary: pd.DataFrame) -> Figure:
    """A panel for each data set and setting that varied on it or, where none did, its models' errors."""
    panels = []
    for (study, data), runs in summary.groupby(_TASK, sort=False):
        keys = [key for key in varied(summary) if runs[key].nunique() > 1]
        shown = [(key, _along(runs, key, [other for other in keys if other != key])) for key in keys]
        panels += [(f"{study}: {data}", key, rows) for key, rows in shown or [("", runs)]]
    columns = min(len(panels), 3 if len(panels) > 4 and all(key for _, key, _ in panels) else 2)
    rows = -(-len(panels) // columns)
    figure, grid = subplots(rows, columns, size=(9 if columns > 1 else 7, 0.8 + 2.6 * rows), squeeze=False)
    for axes, (title, key, runs) in zip(grid.flat, panels):
        _panel(axes, runs, key) if key else _ranking(axes, runs)
        axes.set_title(title, loc="left", size=9)
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    lines = {label: line for axes in figure.axes for line, label in zip(*axes.get_legend_handles_labels())}
    if lines:
        figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=3, fontsize=8)
    return figure
