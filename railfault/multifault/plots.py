"""The multifault chapter's figures."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.utils import Bunch

from railfault.multifault.data.readings import Readings
from railfault.report import plots
from railfault.report.style import BLUE, COLOURS, GREY, LINES, ORANGE, VERMILION, subplots
from railfault.scoring import Scoreboard


def framework() -> Figure:
    past, elman, svms = (
        "diagnosed\ncases",
        "offline: train an\nElman net per fault",
        "offline: train two\nSVMs per pair",
    )
    new, first, second, answer = "new case", "candidate\nfaults", "if more than 2:\nscreen by votes", "fault set"
    boxes = {past: (1.5, 0), elman: (1, 1), svms: (2, 1), new: (0, 2), first: (1, 2), second: (2, 2), answer: (3, 2)}
    return plots.diagram(boxes, [(past, elman, first), (past, svms, second), (new, first, second, answer)], (7, 2.8))


def modules() -> Figure:
    source, result = "all parameters\nover time", "candidate\nset F"
    rows = [(f"parameters T{i}", f"Elman net E{i}", f"P{i} = max(y{i}, 0)") for i in ("₁", "₂", "ₙ")]
    boxes = {text: (x + 1.0, float(y)) for y, row in enumerate(rows) for x, text in enumerate(row)}
    return plots.diagram(boxes | {source: (0, 1), result: (4, 1)}, [(source, *row, result) for row in rows], (8, 2))


def svm_training() -> Figure:
    source, result = "diagnosed cases,\nfor each pair i < j", "weights g, from\nheld-out cases"
    rows = [(f"+1: has {a}\n−1: has {b}, not {a}", f"SVM({a}, {b})") for a, b in ("ij", "ji")]
    boxes = {text: (x + 1.0, float(y)) for y, row in enumerate(rows) for x, text in enumerate(row)}
    return plots.diagram(
        boxes | {source: (0, 0.5), result: (3, 0.5)}, [(source, *row, result) for row in rows], (7, 1.7)
    )


def building_codes() -> Figure:
    steps = [
        "m rows,\nno column yet",
        "take the next\npair i < j",
        "add a column: +1 in row i,\n−1 in row j, 0 elsewhere",
    ]
    more, done = "pairs left?\nif so, go back", "M has m(m−1)/2\ncolumns"
    boxes = dict(zip([*steps, more, done], [(0.0, 0.0), (1, 0), (2.3, 0), (1.65, 1), (3, 1)]))
    return plots.diagram(boxes, [(*steps, more, done), (more, steps[1])], (7, 1.9))


def signatures(cases: Bunch, most: int = 33) -> Figure:
    """The least-squares effect of each fault on each parameter's mean, in standard deviations."""
    means = Readings(1, flatten=True).fit_transform(cases.X)[:, :most]
    effects = np.linalg.lstsq(cases.Y - cases.Y.mean(axis=0), means - means.mean(axis=0))[0]
    figure, axes = subplots(size=(7, 1.8 + 0.25 * len(effects)))
    limit = max(np.abs(effects).max(), 1e-9)
    image = axes.imshow(effects, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    axes.set_yticks(range(len(effects)), cases.faults)
    axes.set_xticks(
        range(means.shape[1]), cases.parameters[:most], rotation=45, ha="right", size=7 + (means.shape[1] < 15)
    )
    figure.colorbar(image, label="shift (standard deviations)")
    return figure


def macro_f1(boards: Mapping[str, Scoreboard]) -> Figure:
    """Figure 5: a panel for each scoreboard, whose error is 1 − macro F1."""
    figure, panels = subplots(1, len(boards), (7, 2.8), sharey=True, squeeze=False)
    for axes, (title, board) in zip(panels[0], boards.items()):
        table = board.table().loc[list(board.roles)[::-1]]
        axes.barh(table.index, 1 - table.error, color=table.role.map(COLOURS), height=0.6)
        axes.hlines(table.index, 1 - table.high, 1 - table.low, color="black", linewidth=1)
        axes.axvline(0.8, color=GREY, linestyle=":")
        axes.set(title=title, xlabel="macro F1, eq. (11), with 95% interval", xlim=(0, 1))
    return figure


def decodings(errors: pd.DataFrame) -> Figure:
    figure, axes = subplots(size=(5.5, 3))
    for name, colour, line in zip(errors, (VERMILION, ORANGE), LINES):
        axes.plot(errors[name], marker="o", color=colour, linestyle=line, label=name)
    axes.set(xlabel="number of classes", ylabel="share with a wrong top fault", xticks=errors.index)
    axes.set_ylim(bottom=0)
    if errors.dropna().empty:
        axes.set_title("Nothing to draw: this needs two faults, and cases with only one")
    axes.legend()
    return figure


def by_count(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """A panel for each table of exact-set accuracy by the true number of faults. The paper's rule comes first."""
    figure, panels = subplots(1, len(tables), sharey=True, squeeze=False)
    for axes, (title, table) in zip(panels[0], tables.items()):
        for name, colour, line in zip(table.columns[1:], (VERMILION, ORANGE, GREY), LINES):
            axes.plot(table[name], marker="o", color=colour, linestyle=line, label=name)
        axes.set(title=title, xlabel="true number of faults", xticks=table.index, ylim=(-0.03, 1.03))
    panels[0, 0].set_ylabel("share of exactly right sets")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def calibration(Y: np.ndarray, probability: np.ndarray) -> Figure:
    figure, axes = subplots(size=(3.8, 3.2))
    plots.reliability(axes, Y.ravel(), probability.ravel(), bins=min(30, Y.size), color=BLUE)
    return figure
