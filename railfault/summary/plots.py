"""A sweep's figures: the error against each setting, and a map of two settings together."""

import textwrap
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfault.report.style import COLOURS, LINES, subplots
from railfault.summary.answer import label
from railfault.summary.runs import TASK, Sweep
from railfault.summary.tables import mean_error


def errors(sweep: Sweep) -> Figure:
    """A panel for each data set and setting that varied on it or, where none did, its models' errors."""
    panels = [(runs, key) for _, runs in sweep.by(*TASK) for key in runs.varied or [""]]
    columns = min(len(panels), 3 if all(key for _, key in panels) and len(panels) != 4 else 2)
    rows = -(-len(panels) // columns)
    figure, grid = subplots(rows, columns, size=(9 if columns > 1 else 6, 0.8 + 2.7 * rows), squeeze=False)
    for axes, (runs, key) in zip(grid.flat, panels):
        if key:
            _against(axes, runs, key)
        else:
            _ranking(axes, runs)
        axes.set_title(runs.name, loc="left", size=9)
    for axes in grid.flat[len(panels) :]:
        axes.remove()
    lines = {name: line for axes in figure.axes for line, name in zip(*axes.get_legend_handles_labels())}
    if lines:
        figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=3, fontsize=8)
    return figure


def _error_name(runs: Sweep) -> str:
    return textwrap.fill(runs.rows["error is"].iloc[0], 32)


def _against(axes: Any, runs: Sweep, key: str) -> None:
    """The models that the settings touch, with ours and the best peer to judge them by."""
    wanted = [*runs.subjects, runs.best("recommended"), runs.best("peer", "naive")]
    models = [model for model in dict.fromkeys(wanted) if model]
    levels = [(level, part) for (level,), part in runs.along(key).by(key)]
    if pd.api.types.is_numeric_dtype(runs.rows[key]):
        levels.sort(key=lambda level: level[0])
    for i, model in enumerate(models):
        role = runs.roles[model]
        place = [other for other in models if runs.roles[other] == role].index(model)
        error, low, high = np.array([mean_error(part, model) for _, part in levels]).T
        style = {"color": COLOURS[role], "linestyle": LINES[place % len(LINES)], "label": model}
        if model in runs.touched:
            x = np.arange(len(levels)) + 0.3 * (i + 0.5 - len(models) / 2) / len(models)
            bars = np.abs([error - low, high - error])
            axes.errorbar(x, error, bars, elinewidth=0.7, marker="os^Dv<"[place % 6], **style)
        else:
            axes.axhline(np.nanmean(error), linewidth=0.8, **style)
    names = [label(level)[-24:] for level, _ in levels]
    step = -(-len(levels) // 8)
    axes.set(xticks=range(0, len(levels), step), xticklabels=names[::step], xlim=(-0.5, len(levels) - 0.5))
    if sum(map(len, names[::step])) > 30:
        axes.tick_params("x", labelrotation=30, labelrotation_mode="xtick")
    axes.set(xlabel=key, ylabel=_error_name(runs), ylim=(max(axes.get_ylim()[0], 0), None))


def _ranking(axes: Any, runs: Sweep) -> None:
    models = runs.rows.groupby("model").error.mean().sort_values(ascending=False).index
    error, low, high = np.array([mean_error(runs, model) for model in models]).T
    colours = [COLOURS[runs.roles[model]] for model in models]
    axes.hlines(models, low, high, color=colours)
    axes.scatter(error, models, color=colours, s=18)
    axes.tick_params(labelsize=7)
    axes.set_xlabel(_error_name(runs), size=8)


def interaction(sweep: Sweep) -> Figure | None:
    """A map of the two settings whose effects are furthest from adding up, among those tried in every pairing."""
    maps = []
    for _, runs in sweep.by(*TASK):
        for model in runs.subjects:
            rows = runs.rows[runs.rows.model == model]
            for first, second in combinations(runs.varied, 2):
                grid = rows.pivot_table("error", first, second)
                if min(grid.shape) > 1 and grid.notna().all(axis=None):
                    cells = grid.to_numpy()
                    residual = cells - cells.mean(axis=0) - cells.mean(axis=1, keepdims=True) + cells.mean()
                    maps.append((np.abs(residual).max(), grid, runs, model))
    maps = [each for each in maps if each[0] > 1e-9]
    if not maps:
        return None
    _, grid, runs, model = max(maps, key=lambda each: each[0])
    figure, axes = subplots(size=(min(3 + 0.8 * grid.shape[1], 9), min(1.6 + 0.45 * grid.shape[0], 8)))
    image = axes.imshow(grid, cmap="viridis_r", aspect="auto", origin="lower")
    for (row, column), error in np.ndenumerate(grid) if max(grid.shape) <= 12 else ():
        colour = "white" if image.norm(error) > 0.45 else "black"
        axes.text(column, row, f"{error:.3f}", ha="center", va="center", color=colour)
    axes.set_xticks(range(grid.shape[1]), [label(value) for value in grid.columns])
    axes.set_yticks(range(grid.shape[0]), [label(value) for value in grid.index])
    axes.set(xlabel=grid.columns.name, ylabel=grid.index.name)
    axes.set_title(f"{model} ({runs.name})", loc="left", size=9)
    figure.colorbar(image, label=_error_name(runs))
    return figure
