"""The vibration chapter's figures."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.utils import Bunch

from railfault.comparison import Comparison
from railfault.language import tr
from railfault.report.plots import curves
from railfault.report.style import BLACK, BLUE, GREY, PALETTE, VERMILION, subplots
from railfault.vibration.recommended.views import spectrogram

ANGLE = "crank angle from the cycle's start (°)"
MAX_STATES = 6
MAX_RECORDINGS = 12


def _angles(points: int) -> np.ndarray:
    return np.arange(points) * 720 / points


def _frequency(points: int, about: pd.Series) -> tuple[float, str]:
    """A cycle's points per second, or per revolution where that is unknown, and the axis label."""
    rate = points * about.rpm / 120 if about.rpm > 0 else about.source_rate
    return (rate, "frequency (Hz)") if rate > 0 else (points / 2, "vibrations per revolution")


def states(data: Bunch, rows: np.ndarray) -> Figure:
    """The first of `rows` in each state."""
    firsts = data.table.iloc[rows].drop_duplicates("state").head(MAX_STATES)
    figure, grid = subplots(len(firsts), size=(7, 0.7 + 0.95 * len(firsts)), sharex=True, sharey=True, squeeze=False)
    for axes, (row, about) in zip(grid[:, 0], firsts.iterrows()):
        colour = VERMILION if about.abnormal else BLUE
        axes.plot(_angles(data.cycles.shape[1]), data.cycles[row], color=colour, linewidth=0.6)
        axes.set_title(about.state, loc="right", size=9, y=0.8)
    axes.set(xlabel=ANGLE, xticks=range(0, 721, 90))
    figure.supylabel("signal (the sensor's unit)", size=9)
    return figure


def stft(cycle: np.ndarray, about: pd.Series) -> Figure:
    rate, label = _frequency(len(cycle), about)
    window = max(len(cycle) // 16, 8)
    power = spectrogram(np.pad((cycle - cycle.mean()) / cycle.std(), window // 2)[None], window)[0]
    figure, axes = subplots(size=(7, 2.8))
    decibels = 10 * np.log10(power.T / power.max())
    image = axes.imshow(decibels, origin="lower", aspect="auto", extent=(0, 720, 0, rate / 2), vmin=-45)
    figure.colorbar(image, label="power (dB below the peak)")
    axes.set(xlabel=ANGLE, ylabel=label, xticks=range(0, 721, 90))
    return figure


def denoised(cycle: np.ndarray, clean: np.ndarray) -> Figure:
    figure, axes = subplots(size=(7, 2.4))
    axes.plot(_angles(len(cycle)), cycle, color="#BBBBBB", linewidth=0.7, label="as measured")
    axes.plot(_angles(len(cycle)), clean, color=BLUE, linewidth=0.7, label="denoised")
    axes.set(xlabel=ANGLE, ylabel="signal (the sensor's unit)", xticks=range(0, 721, 90))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2)
    return figure


def energies(data: Bunch, shares: np.ndarray, rows: np.ndarray) -> Figure:
    """Each state's median share by band, with the range that holds 80% of its cycles."""
    table = data.table.iloc[rows]
    rate, label = _frequency(data.cycles.shape[1], table.iloc[0])
    edges = np.linspace(0, rate / 2, shares.shape[1] + 1)
    groups = list(table.groupby("state", sort=False))[:MAX_STATES]
    figure, axes = subplots()
    for i, (state, part) in enumerate(groups):
        low, middle, high = np.maximum(np.quantile(shares[part.index], [0.1, 0.5, 0.9], axis=0), 1e-5)
        at = edges[:-1] + edges[1] * (i + 1) / (len(groups) + 1)
        axes.errorbar(at, middle, [middle - low, high - middle], fmt="osD^vP"[i], color=PALETTE[i], label=state)
    axes.set(xlabel=label, ylabel="share of the cycle's energy", yscale="log", xticks=edges[:: len(edges) // 9 or 1])
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=4)
    return figure


def boundaries(spheres: dict[str, Any], X: np.ndarray, y: np.ndarray) -> Figure:
    """For each sphere on two features: its surface, and the two edges of its margin if it has one."""
    figure, grid = subplots(1, len(spheres), size=(3 + 2.25 * len(spheres), 4), sharey=True, squeeze=False)
    room = 0.2 * np.ptp(X, axis=0)
    mesh = np.stack(np.meshgrid(*np.linspace(X.min(axis=0) - room, X.max(axis=0) + room, 100).T))
    for axes, (name, sphere) in zip(grid[0], spheres.items()):
        axes.plot(*X[y == 0].T, "o", color=BLUE, markersize=3, label="normal")
        axes.plot(*X[y == 1].T, "x", color=VERMILION, label="abnormal")
        axes.plot(*sphere.support_vectors_.T, "o", color=BLACK, fillstyle="none", ms=8, mew=0.5, label="support vector")
        score = sphere.decision_function(mesh.reshape(2, -1).T).reshape(mesh[0].shape)
        axes.contour(*mesh, score, [0], colors=BLACK, linewidths=1.2)
        if sphere.margin2_:
            axes.contour(*mesh, np.abs(score), [sphere.margin2_], colors=GREY, linewidths=0.8, linestyles="--")
        axes.set(title=name, xlabel="first feature", ylabel="second feature", aspect="equal")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def sweep(curve: pd.DataFrame) -> Figure:
    """AUC and support vectors against one parameter, with its infeasible values marked."""
    figure, grid = subplots(1, 2, size=(7, 2.5), sharex=True)
    for axes, column, label in zip(grid, curve, ("cross-validated AUC", "support vectors")):
        axes.plot(curve[column], "o-", color=VERMILION)
        if len(skipped := curve.index[curve.AUC.isna()]):
            floor = axes.get_xaxis_transform()
            axes.plot(skipped, np.full(len(skipped), 0.04), "x", color=GREY, transform=floor, label="no solution")
            axes.legend(loc="lower right", bbox_to_anchor=(1, 1))
        axes.set(xlabel={"sigma": "σ", "nu": "ν"}.get(str(curve.index.name), "K"), ylabel=label)
    return figure


def roc(comparison: Comparison, models: Iterable[str]) -> Figure:
    """Normal cycles accepted against abnormal cycles accepted, in the first split that has both."""
    from sklearn.metrics import roc_curve

    abnormal, split = comparison.task.truth.T
    first = split == split[abnormal == 1][0]
    figure, axes = subplots(size=(5, 3.8))
    lines = {name: roc_curve(1 - abnormal[first], -comparison.predictions[name][first])[:2] for name in models}
    curves(axes, comparison, lines)
    axes.set(xlabel="share of abnormal cycles accepted", ylabel="share of normal cycles accepted")
    return figure


def wavelet_tree(levels: list[np.ndarray]) -> Figure:
    """A cycle at the top, and under each node its two halves. Each of `levels` is bands × time, by rising frequency."""
    figure, axes = subplots(size=(7.5, 4.4))
    height = 0.3 / np.abs(levels[0]).max()
    for level, nodes in enumerate(levels):
        middles = (np.arange(len(nodes)) + 0.5) / len(nodes)
        paths = [f"{band ^ (band >> 1):0{level}b}".replace("0", "L").replace("1", "H") for band in range(len(nodes))]
        for band, (node, middle) in enumerate(zip(nodes, middles)):
            across = middle + np.linspace(-0.45, 0.45, len(node)) / len(nodes)
            axes.plot(across, np.clip(node * height, -0.33, 0.33) - level, color=BLUE, linewidth=0.5)
            if level:
                side = 1 if band % 2 else -1
                parent = middle - 0.5 * side / len(nodes), 0.68 - level
                axes.annotate("", (middle, 0.33 - level), parent, arrowprops={"arrowstyle": "->", "color": GREY})
                axes.text(middle + 0.03 * side, 0.42 - level, paths[band][-1], ha="center", color=VERMILION, size=9)
    axes.set_yticks(-np.arange(len(levels)), ["{} × {}".format(*nodes.shape) for nodes in levels])
    axes.set_xticks(middles, [f"{band}: {path}" for band, path in enumerate(paths, start=1)])
    axes.set(xlim=(0, 1), xlabel="band, by rising frequency, and its path", ylabel="bands × coefficients")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def over_time(alarms: pd.DataFrame) -> Figure:
    """Each judged cycle's score, recording after recording; where there are many, for those with most alarms."""
    judged = alarms.dropna(subset="score")
    shares = judged.groupby("recording", sort=False).alarm.mean()
    judged = judged[judged.recording.isin(shares.nlargest(MAX_RECORDINGS).index)]
    figure, axes = subplots(size=(7.5, 3.4))
    middles = {}
    for place, (recording, part) in enumerate(judged.groupby("recording", sort=False)):
        across = place + 0.05 + 0.9 * (np.arange(len(part)) + 0.5) / len(part)
        colours = np.where(part.alarm.to_numpy(bool), VERMILION, BLUE)
        axes.scatter(across, part.score, 16 if len(judged) < 300 else 5, colours, linewidths=0)
        axes.hlines(part.threshold.iloc[0], place, place + 1, BLACK, "--", linewidth=0.8)
        axes.axvline(place, color=GREY, linewidth=0.4)
        middles[place + 0.5] = recording if len(recording) <= 26 else "…" + recording[-25:]
    slanted = {"rotation": 25, "ha": "right"} if len(middles) > 2 else {}
    axes.set_xticks(list(middles), list(middles.values()), size=8, **slanted)
    axes.set(xlim=(0, len(middles)), xlabel=tr("each recording's cycles, in order"))
    axes.set_ylabel(tr("score (dashed: alarm threshold)"))
    return figure
