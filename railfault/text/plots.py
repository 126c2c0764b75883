"""The text study's figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from railfault.language import is_chinese, tr
from railfault.report import plots
from railfault.report.style import BLACK, BLUE, COLOURS, GREEN, GREY, PURPLE, VERMILION, subplots

SHOWN = 15  # classes in one figure


def _short(labels: Any) -> list[str]:
    """Labels cut to the width of 18 letters, where a Chinese character takes two."""
    limits = ((text, 9 if is_chinese(text) else 18) for text in map(str, labels))
    return [text if len(text) <= limit else text[: limit - 1] + "…" for text, limit in limits]


def equipment() -> Figure:
    """The units that the paper names. Its own figure is lost, so the links are ours."""
    boxes = {
        "BTM\nbalise reader": (0, 0),
        "OPG\nwheel speed sensor": (0, 1),
        "Radar\nground speed": (0, 2),
        "ATO\nautomatic driving": (1, 0),
        "ATP\nautomatic protection": (1, 1),
        "TIU\ntrain interface": (2, 0),
        "LCU\nlocal communication": (2, 1),
        "TRU\ntrain radio": (2, 2),
    }
    btm, opg, radar, ato, atp, tiu, lcu, tru = boxes
    return plots.diagram(boxes, [(btm, atp, ato, tiu), (opg, atp, tiu), (radar, atp, lcu, tru)])


def flowchart() -> Figure:
    steps = [
        "Segment around\nthe glossary",
        "TF-IWF,\ndoubled and rounded",
        "Rough-set\nreduct",
        "Scatter particles\nover (C, γ)",
    ]
    score = "Cross-validate\neach particle's SVM"
    check = "Settled, or\nout of iterations?"
    move = "No: move\nthe particles"
    final = "Yes: train the best\nSVM, and diagnose"
    boxes = {step: (column, 0) for column, step in enumerate(steps)} | {
        score: (3, 1),
        check: (2, 1),
        move: (2.5, 2),
        final: (0.8, 1),
    }
    return plots.diagram(boxes, [(*steps, score, check, final), (check, move, score)], size=(7.5, 2.6))


def fault_statistics(labels: pd.Series, lengths: Sequence[int]) -> Figure:
    figure, (left, right) = subplots(1, 2, size=(7.5, 2.9))
    counts = labels.value_counts().head(SHOWN)[::-1]
    left.bar_label(left.barh(range(len(counts)), counts, tick_label=_short(counts.index), color=BLUE), padding=2)
    left.set_xlabel("records")
    right.hist(lengths, bins=np.arange(0.5, max(lengths) + 2, 1 + max(lengths) // 40), color=GREY)
    right.set(xlabel="length of a record (tokens)", ylabel="records")
    return figure


def rounding(weights: np.ndarray, multiplier: float | None) -> Figure:
    figure, axes = subplots(size=(7, 2.5))
    mentions = weights[weights > 0]
    cut = 0.5 / multiplier if multiplier else 0
    top = max(np.quantile(mentions, 0.99) if len(mentions) else 1, 2 * cut)
    bins = np.arange(51) * (cut / np.ceil(50 * cut / top) if cut else top / 50)  # an edge falls on the cut
    parts = [mentions[mentions < cut], np.minimum(mentions[mentions >= cut], bins[-1])]
    axes.hist(parts, bins, stacked=True, color=[VERMILION, GREY], label=["rounded to 0", "rounded to 1"])
    axes.set(xlabel="TF-IWF weight of a term in a record (the last bar includes all larger weights)", ylabel="mentions")
    axes.legend()
    return figure


def swarm_steps(surface: Any, positions: np.ndarray, steps: Sequence[int]) -> Figure:
    """The particles over a surface on the unit square at some iterations, each with an arrow to its next place."""
    figure, panels = subplots(1, len(steps), size=(7.5, 2.8), sharey=True)
    x, y = np.meshgrid(*[np.linspace(0, 1, 60)] * 2)
    for axes, step in zip(panels, steps):
        here = positions[step - 1]
        axes.contourf(x, y, surface(x, y), levels=10, cmap="cividis_r")
        axes.quiver(*here.T, *(positions[step] - here).T, angles="xy", scale_units="xy", scale=1, color="white")
        axes.plot(*here.T, "o", color=VERMILION, markeredgecolor="white", markersize=5, clip_on=False)
        axes.set(title=f"iteration {step}", xlabel="first coordinate", xlim=(0, 1), ylim=(0, 1), aspect="equal")
    panels[0].set_ylabel("second coordinate")
    return figure


def fitness_curves(swarms: Mapping[str, Sequence[Any]]) -> Figure:
    figure, panels = subplots(1, len(swarms), size=(7.5, 2.7), sharey=True)
    for axes, (schedule, repeats) in zip(panels, swarms.items()):
        for swarm in repeats:
            axes.plot(np.arange(swarm.n_iter_) + 1, swarm.mean_history_, color=GREY, linewidth=0.6)
            axes.plot(np.arange(swarm.n_iter_) + 1, swarm.history_, color=VERMILION)
        axes.set(title=schedule, xlabel="iteration")
    panels[0].set_ylabel("cross-validated loss")
    figure.legend(panels[0].lines[:2], ["the swarm's mean", "best so far"], loc="outside upper right", ncols=2)
    return figure


def contour(C: np.ndarray, gamma: np.ndarray, loss: np.ndarray, swarm: Any) -> Figure:
    figure, axes = subplots(size=(7, 3.6))
    filled = axes.contourf(C, gamma, loss, levels=12, cmap="cividis_r")
    figure.colorbar(filled, label="cross-validated loss")
    axes.plot(*swarm.positions_[0].T, "o", color="white", markeredgecolor=BLACK, label="particles at the start")
    axes.plot(swarm.C_, swarm.gamma_, "*", color=VERMILION, markersize=14, label="the swarm's choice", clip_on=False)
    axes.plot(2, 0.5, "s", color=PURPLE, markeredgecolor=BLACK, markersize=7, label="printed in the paper")
    axes.set(xscale="log", yscale="log", xlabel="penalty C", ylabel="kernel parameter γ")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def trials(table: pd.DataFrame, score: str = "paper's F") -> Figure:
    figure, axes = subplots(size=(7.5, 3.2))
    colours = {"SVM unreduced": GREY, "SVM reduced": GREEN, "PSO-SVM": COLOURS["paper"], "Neural network": BLACK}
    for (model, rows), marker in zip(table.groupby("model", sort=False), "sv^Do"):
        axes.plot(rows.trial, rows[score], marker=marker, linewidth=0.8, color=colours.get(model, BLUE), label=model)
    axes.set(xlabel="trial", ylabel=score)
    axes.locator_params(axis="x", integer=True)
    figure.legend(loc="outside right upper")
    return figure


def mistakes(truth: pd.Series, predicted: np.ndarray, confidence: np.ndarray) -> Figure:
    """The confusion matrix of the commonest causes, and how often the first cause is right at each probability."""
    figure, (left, right) = subplots(1, 2, size=(7.5, 3.5), width_ratios=[1.2, 1])
    causes = truth.value_counts().index[:SHOWN]
    counts = pd.crosstab(truth.to_numpy(), predicted).reindex(index=causes, columns=causes, fill_value=0).to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    left.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.55 else BLACK
        left.text(column, row, counts[row, column], ha="center", va="center", color=colour, size=7)
    left.set_xticks(range(len(causes)), _short(causes), rotation=45, ha="right")
    left.set(yticks=range(len(causes)), yticklabels=_short(causes), xlabel=tr("diagnosed"), ylabel=tr("recorded"))
    plots.reliability(right, truth.to_numpy() == predicted, confidence, bins=min(10, 1 + len(truth) // 25), color=BLUE)
    right.set(xlabel=tr("stated chance of the first cause"), ylabel=tr("share that was right"))
    return figure
