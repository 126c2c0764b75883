"""The track study's figures."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, TwoSlopeNorm
from matplotlib.figure import Figure
from scipy.stats import gamma
from sklearn.metrics import precision_recall_curve, roc_curve

from railfault.comparison import Comparison
from railfault.language import tr
from railfault.report.plots import curves, diagram, reliability
from railfault.report.style import BLACK, BLUE, GREY, VERMILION, line_style, subplots
from railfault.track.data import Line
from railfault.track.data.samples import find_maintenance
from railfault.track.paper import GammaProcess
from railfault.track.worklist.record import caught, picks_of, tested_samples

MAX_TRACKS, MAX_COLUMNS, MAX_DATES = 4, 600, 60  # of the heat map
_SHADES = ListedColormap([*colormaps["Blues"](np.linspace(0.1, 0.7, 64)), *colormaps["Reds"](np.linspace(0.6, 1, 64))])


def overall_model() -> Figure:
    """The paper's Figure 1: only the Gamma process and the SVM are members; the regression on X2 … X8 is a rival."""
    readings = "TQI readings\nand attributes"
    samples = "samples\nX1 … X8, Y"
    rival = "logistic regression\non X2 … X8"
    second = "second level:\nlogistic regression"
    scored = "accuracy and AUC\nof each model"
    boxes = {readings: (0.0, 1), samples: (1, 1), "Gamma process": (2, 0), "SVM": (2, 1), rival: (2, 2.2)}
    boxes |= {second: (3.1, 0.5), scored: (4.2, 1.4)}
    arrows = [(readings, samples, "Gamma process", second, scored), (samples, "SVM", second), (samples, rival, scored)]
    return diagram(boxes, arrows, (8, 2.6))


def stack(outputs: pd.DataFrame, y: np.ndarray, second_level: Callable[[np.ndarray], np.ndarray]) -> Figure:
    """The members' out-of-fold outputs, under the contours of the risk that the second level makes of them."""
    figure, axes = subplots(size=(7, 3.8))
    for outcome, label, colour in (0, "passed", GREY), (1, "failed", VERMILION):
        points = outputs[y == outcome]
        axes.plot(points["svm"], points["gamma"], ".", color=colour, alpha=0.5, label=label)
    axes.set_xlim(left=outputs["svm"][y == 1].min() - 0.3)
    left, right = axes.get_xlim()
    svm, chance = np.meshgrid(np.linspace(left, right, 60), np.linspace(0, 1, 60))
    risk = second_level(np.column_stack([chance.ravel(), svm.ravel()])).reshape(svm.shape)
    levels = [level for level in (0.02, 0.1, 0.3, 0.6) if risk.min() < level < risk.max()]
    if levels:
        axes.clabel(axes.contour(svm, chance, risk, levels, colors=BLUE, linewidths=1, zorder=3), fmt="risk %g")
    axes.set(xlabel="the SVM's decision value", ylabel="the Gamma process's chance of failing")
    figure.legend(loc="outside right upper")
    return figure


def heat_map(line: Line) -> Figure:
    """Each reading over its limit, by place and date. Where cells must merge, the worst shows."""
    table = _with_limit(line)
    table["share"] = table["value"] / table["limit"]
    by_mileage = "mileage" in table and table["mileage"].notna().all()
    table["place"] = table["mileage"] if by_mileage else pd.factorize(table["segment"], sort=True)[0]
    tracks = list(table.groupby("line")) if by_mileage and "line" in table else []
    if not 0 < len(tracks) <= MAX_TRACKS:
        tracks = [(tr("worst of all tracks") if tracks else "", table)]
    figure, axes = subplots(len(tracks), size=(8, 1.2 + 1.7 * len(tracks)), sharex=True, squeeze=False)
    for ax, (name, rows) in zip(axes[:, 0], tracks):
        days = (rows["date"] - pd.Timestamp(0)) / pd.Timedelta(days=1)
        x = _edges(rows["place"], MAX_COLUMNS, line.segment_km if by_mileage else 1)
        y = _edges(days, MAX_DATES, 30)
        cells = np.full((len(y) - 1, len(x) - 1), np.nan)
        np.fmax.at(cells, (np.digitize(days, y) - 1, np.digitize(rows["place"], x) - 1), rows["share"].to_numpy())
        mesh = ax.pcolormesh(x, pd.to_datetime(y, unit="D"), cells, cmap=_SHADES, norm=TwoSlopeNorm(1, 0.5, 1.2))
        ax.set(title=name, ylabel=tr("date"))
        ticks = pd.to_datetime(np.linspace(y[0], days.max(), 4), unit="D")
        ax.set_yticks(ticks, ticks.strftime("%Y-%m"))
    ax.set_xlabel(tr("mileage (km)") if by_mileage else tr("segment, in order of name"))
    label = tr("{quantity} ÷ limit").format(quantity=line.quantity)
    figure.colorbar(mesh, ax=axes, label=label, extend="both", ticks=[0.5, 0.75, 1, 1.2])
    return figure


def _with_limit(line: Line) -> pd.DataFrame:
    table = find_maintenance(line.inspections)
    return table.assign(limit=table[line.limit] if isinstance(line.limit, str) else line.limit)


def _edges(at: pd.Series, most: int, width: float) -> np.ndarray:
    """A cell from each distinct position to the next, or `most` equal cells. A long gap gets an empty one."""
    starts = np.unique(at)
    if len(starts) > most:
        return np.linspace(starts[0], starts[-1] + width, most + 1)
    width = np.median(np.diff(starts)) if len(starts) > 1 else width
    return np.union1d(starts, starts[np.diff(starts, append=np.inf) > 1.9 * width] + width)


def gamma_fit(process: GammaProcess, line: Line, rows: np.ndarray) -> Figure:
    """The increments of `rows` with the fitted density, and their chance of failing against the margin."""
    X, y, increment = (part.iloc[rows] for part in (line.X, line.y, line.increment))
    figure, (left, right) = subplots(1, 2, size=(8, 3))
    bins = np.linspace(increment.quantile(0.005) - 1e-6, increment.quantile(0.995) + 1e-6, 40)
    left.hist(increment, bins, weights=np.full(len(y), 1 / len(y) / (bins[1] - bins[0])), color=GREY, label="observed")
    x = np.linspace(0, abs(bins[-1]), 200)[3:]
    density = process.positive_share_ * gamma.pdf(x, process.shape_, scale=1 / process.rate_)
    left.plot(x, density, color=VERMILION, label="Gamma, fitted above 0")
    left.set(xlabel=f"increment X1 ({line.unit})", ylabel="density")
    near = X["margin"] <= max(1.5 * bins[-1], X["margin"].quantile(0.1))
    seen = pd.DataFrame({"margin": X["margin"], "y": y})[near]
    seen = seen.groupby(seen["margin"].rank() * 12 // (len(seen) + 1)).mean()
    x = np.linspace(0, seen["margin"].max(), 200)
    right.plot(seen["margin"], seen["y"], "o", color=BLACK, label="observed")
    right.plot(x, process.exceedance(x), color=VERMILION, label="1 − F")
    right.plot(x, process.exceedance(x) * process.positive_share_, "--", color=VERMILION, label="× share positive")
    right.set(xlabel=f"margin X2 ({line.unit})", ylabel="chance of failing")
    left.legend()
    right.legend()
    return figure


def histories(line: Line) -> Figure:
    """The readings of a slow, a typical and a fast segment, with their limit and their maintenance."""
    inspections = _with_limit(line)
    growth = line.increment.groupby("segment").mean()
    readings = inspections["segment"].value_counts()[growth.index]
    growth = growth[readings >= readings.quantile(0.75)].sort_values()
    segments = growth.index[(np.array([0.1, 0.5, 0.9]) * len(growth)).astype(int)]
    figure, axes = subplots(1, len(segments), size=(8, 2.6), sharey=True, squeeze=False)
    for ax, segment, pace in zip(axes[0], segments, ["slow", "typical", "fast"]):
        rows = inspections[inspections["segment"] == segment]
        years = (rows["date"] - rows["date"].min()) / pd.Timedelta(days=365.25)
        ax.plot(years, rows["value"], "o-", color=BLUE, label="reading")
        ax.plot(years, rows["limit"], "--", color=VERMILION, label="limit")
        ax.plot(years[rows["maintained"]], rows["value"][rows["maintained"]], "s", color=BLACK, label="after work")
        ax.set(title=pace, xlabel="years since first reading")
    axes[0, 0].set_ylabel(f"{line.quantity} ({line.unit})")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right upper")
    return figure


def diagnostics(comparison: Comparison, models: list[str]) -> Figure:
    """ROC, precision against recall, and calibration."""
    figure, (roc, flags, calibration) = subplots(1, 3, size=(9.5, 3.3))
    truth = comparison.task.truth
    for model in models:
        risk = comparison.predictions[model]
        style = line_style(comparison, model)
        false_alarms, hits, _ = roc_curve(truth, risk)
        roc.plot(false_alarms, hits, **style)
        precision, recall, _ = precision_recall_curve(truth, risk)
        flags.plot(recall[:-1], precision[:-1], **style)
        top = risk >= np.quantile(risk, max(0, 1 - 4 * truth.mean()))  # the rest would crowd into one corner
        reliability(calibration, truth[top], risk[top], bins=6, **style)
    roc.set(xlabel="share of passes flagged", ylabel="share of failures caught", title="ROC")
    flags.set(xlabel="share of failures caught", ylabel="share of flags that fail", title="Precision and recall")
    calibration.set_title("Calibration of the higher risks")
    figure.legend(*roc.get_legend_handles_labels(), loc="outside lower center", ncols=len(models))
    return figure


def failures_caught(comparison: Comparison, models: list[str]) -> Figure:
    """The failures caught against the km maintained, picking the riskiest segments at each inspection."""
    figure, axes = subplots()
    line = comparison.task.data
    shares = np.linspace(0, min(1, 6 * comparison.task.truth.mean()), 30)
    lines = {}
    for model in models:
        samples = tested_samples(comparison, model)
        counts = pd.DataFrame([caught(samples, picks_of(samples, share)) for share in shares])
        lines[model] = counts["picks"] * line.segment_km, counts["ours"]
    curves(axes, comparison, lines)
    axes.set(xlabel="km maintained over the test period", ylabel=f"failures caught, of {comparison.task.truth.sum():,}")
    return figure
