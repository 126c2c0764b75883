"""The figures that more than one study draws."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfault.comparison import Comparison
from railfault.language import tr
from railfault.report.style import COLOURS, GREY, line_style, subplots


def scores(comparison: Comparison) -> Figure:
    """Each model's error with its interval, best at the top."""
    table = comparison.table()[::-1]
    figure, axes = subplots(size=(7, 0.9 + 0.27 * len(table)))
    for role, colour in COLOURS.items():
        if (rows := np.flatnonzero(table.role == role)).size:
            axes.hlines(rows, table.low.iloc[rows], table.high.iloc[rows], color=colour)
            axes.plot(table.error.iloc[rows], rows, "o", color=colour, markersize=6, label=role)
    axes.set(yticks=range(len(table)), yticklabels=table.index, ylim=(-0.6, len(table) - 0.4))
    axes.set_xlabel(f"{comparison.task.error_name}, with 95% interval (lower is better)")
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside right upper")
    return figure


def diagram(
    boxes: Mapping[str, tuple[float, float]],
    arrows: Iterable[tuple[str, ...]],
    size: tuple[float, float] = (7, 2.6),
) -> Figure:
    """A flow chart. `boxes` maps each text to its (column, row), and each of `arrows` is a path through boxes."""
    figure, axes = subplots(size=size)
    frame = {"boxstyle": "round,pad=0.45", "facecolor": "#EAF3FA", "edgecolor": GREY}
    drawn = {
        text: axes.text(x, -y, text, ha="center", va="center", bbox=frame, size=8.5) for text, (x, y) in boxes.items()
    }
    for path in arrows:
        for start, end in zip(path, path[1:]):  # noqa: RUF007
            ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
            arrow = {"arrowstyle": "-|>", "color": "#444444", **ends}
            axes.annotate("", drawn[end].get_position(), drawn[start].get_position(), arrowprops=arrow)
    x, y = np.array(list(boxes.values())).T
    axes.set(xlim=(x.min() - 0.5, x.max() + 0.5), ylim=(-y.max() - 0.5, -y.min() + 0.5))
    axes.set_axis_off()
    return figure


def reliability(axes: Any, outcome: Any, probability: Any, bins: int = 10, **style: Any) -> None:
    """Draw how often an event happened against its stated probability, in bins of equal count."""
    frame = pd.DataFrame({"stated": np.asarray(probability, float), "seen": np.asarray(outcome, float)})
    means = frame.groupby(frame.stated.rank(method="first").sub(1).mul(bins).floordiv(len(frame))).mean()
    if not axes.lines:
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.7)
    axes.plot(means.stated, means.seen, marker="o", **style)
    axes.set(xlabel=tr("stated probability"), ylabel=tr("observed share"))


def curves(axes: Any, comparison: Comparison, lines: Mapping[str, Sequence[Any]]) -> None:
    """Draw an (x, y) line per model, each in its own style."""
    for model, (x, y) in lines.items():
        axes.plot(x, y, **line_style(comparison, model))
    axes.legend(fontsize=8)
