"""The track study's figures."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, TwoSlopeNorm
from matplotlib.figure import Figure
from scipy.stats import gamma
from sklearn.metrics import precision_recall_curve, roc_curve

from railfault.report.plots import curves, diagram, reliability
from railfault.report.style import BLACK, BLUE, GREY, VERMILION, line_style, subplots
from railfault.scoring import Scoreboard
from railfault.track.data.geometry import UNIT_METRES
from railfault.track.data.sources import Line
from railfault.track.evaluation import caught
from railfault.track.paper.gamma import GammaProcess

MAX_TRACKS, MAX_COLUMNS, MAX_DATES = 4, 600, 60  # of the heat map
_SHADES = ListedColormap([*colormaps["Blues"](np.linspace(0.1, 0.7, 64)), *colormaps["Reds"](np.linspace(0.6, 1, 64))])


def overall_model() -> Figure:
    boxes = {"TQI readings\nand attributes": (0, 1), "samples\nX1 … X8, Y": (1, 1), "Gamma process": (2, 0)}
    boxes |= {"logistic regression": (2, 1), "SVM": (2, 2), "stacking": (3, 1), "pass or fail\nnext time": (4, 1)}
    first, samples, *models, stack, result = boxes
    return diagram(boxes, [(first, samples), *((samples, model, stack) for model in models), (stack, result)], (8, 2.2))


def stack() -> Figure:
    boxes = {"X2": (0, 0), "Gamma process": (1, 0), "X2 … X8": (0, 2), "SVM": (1, 2)}
    boxes |= {"out-of-fold\noutputs": (2, 1), "logistic\nregression": (3, 1), "P(Y = 1)": (4, 1)}
    names = list(boxes)
    return diagram(boxes, [(*names[:2], *names[4:]), tuple(names[2:5])], (8, 2))


def heat_map(inspections: pd.DataFrame, line: Line) -> Figure:
    """Each reading over its limit, by place and date. Where cells must merge, the worst shows."""
    limit = inspections[line.limit] if isinstance(line.limit, str) else line.limit
    table = inspections.assign(share=inspections["value"] / limit)
    by_mileage = "mileage" in table and table["mileage"].notna().all()
    table["place"] = table["mileage"] if by_mileage else pd.factorize(table["segment"], sort=True)[0]
    tracks = list(table.groupby("line")) if by_mileage and "line" in table else []
    if not 0 < len(tracks) <= MAX_TRACKS:
        tracks = [("worst of all tracks" if tracks else "", table)]
    figure, axes = subplots(len(tracks), size=(8, 1.2 + 1.7 * len(tracks)), sharex=True, squeeze=False)
    for ax, (name, rows) in zip(axes[:, 0], tracks):
        days = (rows["date"] - pd.Timestamp(0)) / pd.Timedelta(days=1)
        x = _edges(rows["place"], MAX_COLUMNS, UNIT_METRES / 1000 if by_mileage else 1)
        y = _edges(days, MAX_DATES, 30)
        cells = np.full((len(y) - 1, len(x) - 1), np.nan)
        np.fmax.at(cells, (np.digitize(days, y) - 1, np.digitize(rows["place"], x) - 1), rows["share"].to_numpy())
        mesh = ax.pcolormesh(x, pd.to_datetime(y, unit="D"), cells, cmap=_SHADES, norm=TwoSlopeNorm(1, 0.5, 1.2))
        ax.set(title=name, ylabel="date")
    ax.set_xlabel("mileage (km)" if by_mileage else "segment, in order of name")
    figure.colorbar(mesh, ax=axes, label=f"{line.quantity} ÷ limit", extend="both")
    return figure


def _edges(at: pd.Series, most: int, width: float) -> np.ndarray:
    """A cell from each distinct position to the next, or `most` equal cells. A long gap gets an empty one."""
    starts = np.unique(at)
    if len(starts) > most:
        return np.linspace(starts[0], starts[-1] + width, most + 1)
    width = np.median(np.diff(starts)) if len(starts) > 1 else width
    return np.union1d(starts, starts[np.diff(starts, append=np.inf) > 1.9 * width] + width)


def gamma_fit(process: GammaProcess, X: pd.DataFrame, y: pd.Series, increment: pd.Series, line: Line) -> Figure:
    """The increments with the fitted density, and the chance of failing against the margin."""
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


def histories(inspections: pd.DataFrame, segments: pd.Index, line: Line) -> Figure:
    """The readings of a slow, a typical and a fast segment, with their limit and their maintenance."""
    figure, axes = subplots(1, len(segments), size=(8, 2.6), sharey=True, squeeze=False)
    for ax, segment, pace in zip(axes[0], segments, ["slow", "typical", "fast"]):
        rows = inspections[inspections["segment"] == segment]
        years = (rows["date"] - rows["date"].min()) / pd.Timedelta(days=365.25)
        limit = rows[line.limit] if isinstance(line.limit, str) else np.full(len(rows), line.limit)
        ax.plot(years, rows["value"], "o-", color=BLUE, label="reading")
        ax.plot(years, limit, "--", color=VERMILION, label="limit")
        ax.plot(years[rows["maintained"]], rows["value"][rows["maintained"]], "s", color=BLACK, label="after work")
        ax.set(title=pace, xlabel="years since first reading")
    axes[0, 0].set_ylabel(f"{line.quantity} ({line.unit})")
    figure.legend(*ax.get_legend_handles_labels(), loc="outside right upper")
    return figure


def diagnostics(board: Scoreboard, models: list[str]) -> Figure:
    """ROC, precision against recall, and calibration."""
    figure, (roc, precision, calibration) = subplots(1, 3, size=(9.5, 3.3))
    for model in models:
        risk, style = board.predictions[model], line_style(board, model)
        roc.plot(*roc_curve(board.truth, risk)[:2], **style)
        precision.plot(*(values[:-1] for values in precision_recall_curve(board.truth, risk)[1::-1]), **style)
        top = risk >= np.quantile(risk, max(0, 1 - 4 * board.truth.mean()))  # the rest would crowd into one corner
        reliability(calibration, board.truth[top], risk[top], bins=6, **style)
    roc.set(xlabel="share of passes flagged", ylabel="share of failures caught", title="ROC")
    precision.set(xlabel="share of failures caught", ylabel="share of flags that fail", title="Precision and recall")
    calibration.set_title("Calibration of the higher risks")
    figure.legend(*roc.get_legend_handles_labels(), loc="outside lower center", ncols=len(models))
    return figure


def tamping(board: Scoreboard, models: list[str], line: Line) -> Figure:
    """The share of failures caught against the work done, riskiest segments first."""
    figure, axes = subplots()
    each = UNIT_METRES / 1000 if line.quantity == "TQI" else 1
    shares = {model: caught(board.truth, board.predictions[model]) for model in models}
    curves(axes, board, {model: (share.index * each, share) for model, share in shares.items()})
    work = f"km tamped over the test period, at {UNIT_METRES:.0f} m a segment" if each < 1 else "places treated"
    axes.set(xlabel=work, ylabel="share of failures caught")
    axes.set_xlim(0, each * min(len(board.truth), 6 * board.truth.sum()))
    return figure
