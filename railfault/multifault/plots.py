"""The multifault chapter's figures."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.svm import SVC
from sklearn.utils import Bunch

from railfault.multifault.data.readings import Readings
from railfault.report import plots
from railfault.report.style import BLUE, COLOURS, GREEN, GREY, LINES, ORANGE, VERMILION, subplots


def framework(example: pd.DataFrame) -> Figure:
    """Figure 1: one case through both stages. `example` has each fault's P, U and whether it is kept."""
    figure, (first, second) = subplots(1, 2, (7, 2.5))
    first.bar(example.index, example.P, color=np.where(example.P > 0, VERMILION, GREY))
    first.set(title="Stage 1: the networks propose", ylabel="possibility P", ylim=(0, 1))
    candidates = example[example.P > 0]
    second.bar(candidates.index, candidates.U, color=np.where(candidates.kept, VERMILION, GREY))
    second.axhline(0, color="black", linewidth=0.6)
    second.axhline(candidates.U.sum() / 2, color="black", linestyle="--", label="half the sum")
    second.set(title="Stage 2: the SVMs' votes screen", ylabel="similarity U")
    second.legend()
    return figure


def unrolled() -> Figure:
    """Figure 2: one fault's Elman network, drawn once for each time step."""
    readings = [f"readings x{step}" for step in "₁₂₃"]
    states = ["s₀ = 0", *(f"s{step} =\ntanh(x{step}W + s{last}V + b)" for step, last in zip("₁₂₃", "₀₁₂"))]
    output = "y = tanh(s₃w + c)\n+1: fault present\n−1: absent"
    boxes = {text: (step, 0) for step, text in enumerate([*states, output])}
    boxes |= {text: (step, 1) for step, text in enumerate(readings, 1)}
    return plots.diagram(boxes, [(*states, output), *zip(readings, states[1:])], (9, 1.9))


def losses(curves: Mapping[str, np.ndarray]) -> Figure:
    figure, axes = subplots(size=(5.5, 2.6))
    for (name, curve), line in zip(curves.items(), LINES):
        axes.plot(np.arange(len(curve)) + 1, curve, color=VERMILION, linestyle=line, label=name)
    axes.set(xlabel="epoch", ylabel="mean squared error in training")
    axes.set_ylim(bottom=0)
    axes.legend()
    return figure


def svm_training() -> Figure:
    """Figure 3: the two SVMs of one pair, on made-up cases with two readings."""
    Y = np.repeat([[1, 0], [0, 1], [1, 1]], 25, axis=0)
    X = Y + np.random.default_rng(0).normal(0, 0.15, Y.shape)
    grid = np.meshgrid(*[np.linspace(-0.5, 1.5, 60)] * 2)
    figure, panels = subplots(1, 2, (6.4, 3.1), sharey=True)
    for axes, has_it, (first, second) in zip(panels, Y.T, (("i", "j"), ("j", "i"))):
        side = SVC(C=10, gamma=0.5).fit(X, has_it).decision_function(np.reshape(grid, (2, -1)).T)
        axes.contourf(*grid, side.reshape(60, 60), levels=[0, 1e3], colors="#FBE6D6")
        kinds = zip(np.split(X, 3), ("i alone", "j alone", "both"), "os^", (BLUE, GREEN, "black"))
        for points, name, marker, colour in kinds:
            axes.plot(*points.T, marker, color=colour, label=name)
        axes.set(title=f"SVM({first}, {second}) votes +1 where shaded", xlabel="a reading that fault i raises")
    panels[0].set_ylabel("a reading that fault j raises")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def codes(M: np.ndarray) -> Figure:
    """Figure 4: the code matrix."""
    figure, axes = subplots(size=(5, 2.3))
    axes.imshow(M, cmap="RdBu_r", vmin=-2, vmax=2, aspect="auto")
    for (row, column), value in np.ndenumerate(M):
        axes.text(column, row, f"{value:+d}".replace("-", "−") if value else "0", ha="center", va="center")
    faults = [f"F{i + 1}" for i in range(len(M))]
    axes.set_yticks(range(len(M)), faults)
    axes.set_xticks(range(M.shape[1]), [f"{i}, {j}" for i, j in combinations(faults, 2)])
    axes.set(xlabel="pair", ylabel="candidate")
    return figure


def signatures(cases: Bunch, most: int = 33) -> Figure:
    """The least-squares effect of each fault on each parameter's mean, in standard deviations."""
    means = Readings(1, flatten=True).fit_transform(cases.X)[:, :most]
    effects = np.linalg.lstsq(cases.Y - cases.Y.mean(axis=0), means - means.mean(axis=0))[0]
    figure, axes = subplots(size=(7, 1.8 + 0.25 * len(effects)))
    limit = max(np.abs(effects).max(), 1e-9)
    image = axes.imshow(effects, cmap="RdBu_r", vmin=-limit, vmax=limit, aspect="auto")
    axes.set_yticks(range(len(effects)), cases.faults)
    axes.set_xticks(range(means.shape[1]), cases.parameters[:most], rotation=45, ha="right", size=7.5)
    figure.colorbar(image, label="shift (standard deviations)")
    return figure


def macro_f1(tables: Mapping[str, pd.DataFrame]) -> Figure:
    """Figure 5: a panel for each table of scores, whose error is 1 − macro F1."""
    figure, panels = subplots(1, len(tables), (7, 2.8), sharey=True, squeeze=False)
    for axes, (title, scores) in zip(panels[0], tables.items()):
        table = scores[::-1]
        axes.barh(table.index, 1 - table.error, color=table.role.map(COLOURS), height=0.6)
        axes.hlines(table.index, 1 - table.high, 1 - table.low, color="black", linewidth=1)
        axes.axvline(0.8, color=GREY, linestyle=":")
        axes.set(title=title, xlabel="macro F1, with 95% interval", xlim=(0, 1))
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
        for name, colour, line in zip(table.columns[1:], (VERMILION, ORANGE, GREEN, GREY), LINES):
            axes.plot(table[name], marker="o", color=colour, linestyle=line, label=name)
        axes.set(title=title, xlabel="true number of faults", xticks=table.index, ylim=(-0.03, 1.03))
    panels[0, 0].set_ylabel("share of exactly right sets")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def calibration(Y: np.ndarray, probability: np.ndarray) -> Figure:
    figure, axes = subplots(size=(3.8, 3.2))
    plots.reliability(axes, Y.ravel(), probability.ravel(), bins=min(30, Y.size), color=BLUE)
    return figure
