"""The forecast study's figures."""

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, DateFormatter
from matplotlib.figure import Figure

from railfault.comparison import Comparison
from railfault.forecast.paper import CnnLstm
from railfault.forecast.reader.periods import Failures, per_year
from railfault.forecast.recommended import SmootherAverage
from railfault.language import tr
from railfault.report.plots import curves, diagram
from railfault.report.style import BLACK, BLUE, COLOURS, GREEN, GREY, ORANGE, VERMILION, subplots


def unit(failures: Failures) -> str:
    period = failures.counts.index.name
    return f"failures per {period}" if failures.fleet is None else f"failures per unit and {period}"


def _dated(figure: Figure, ylabel: str) -> Figure:
    for axes in figure.axes:
        axes.xaxis.set_major_locator(AutoDateLocator(minticks=3, maxticks=8))
        axes.xaxis.set_major_formatter(DateFormatter("%Y-%m" if np.ptp(axes.get_xlim()) > 150 else "%Y-%m-%d"))
        axes.set_ylim(bottom=0)
    figure.supylabel(ylabel, size=9)
    return figure


def framework() -> Figure:
    """Which months each step of Table 3's network can see."""
    figure, axes = subplots(size=(7, 3.3))
    layers = {
        "window: 10 months": (np.arange(10.0), BLACK),
        "convolution 1: 6 steps × 32": (np.arange(6.0) + 2, ORANGE),
        "convolution 2: 2 steps × 32": (np.arange(2.0) + 4, ORANGE),
        "LSTM 1: 2 steps × 64": (np.arange(2.0) + 4, GREEN),
        "LSTM 2: 2 steps × 64": (np.arange(2.0) + 4, GREEN),
        "dense 32, then next month": (np.array([4.5]), VERMILION),
    }
    below = np.array([])
    for row, ((steps, colour), reach) in enumerate(zip(layers.values(), [0, 2, 2, 0, 0, 1])):
        for step in steps:
            first = colour == ORANGE and step == steps[0]
            for source in below[np.abs(below - step) <= reach]:
                axes.plot([source, step], [row - 1, row], color=ORANGE if first else GREY, lw=1.5 if first else 0.5)
        if colour == GREEN:
            axes.annotate("", (5, row), (4, row), arrowprops={"arrowstyle": "-|>", "color": GREEN, "shrinkB": 9})
            axes.text(5.4, row, "memory passes from step to step", color=GREEN, va="center")
        axes.plot(steps, np.full(len(steps), row), "o", color=colour, markersize=11)
        below = steps
    axes.set(yticks=range(len(layers)), yticklabels=list(layers), xticks=range(10), xticklabels=range(1, 11))
    axes.set_xlabel("month of the window")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure


def lstm_cell() -> Figure:
    """One step of an LSTM: the memory along the top, and the gates below it."""
    boxes = {
        "last memory c": (-0.1, 0.0),
        "f × c": (1, 0),
        "new memory c\n= f c + i g": (2.5, 0),
        "i × g": (2.5, 1),
        "new output h\n= o tanh c": (4, 0),
        "forget gate f": (1, 2),
        "input gate i": (2, 2),
        "candidate g": (3, 2),
        "output gate o": (4, 2),
        "input x, and the last output h": (2.5, 3),
    }
    last, kept, memory, admitted, output, forget, gate, candidate, out, inputs = boxes
    gates = [
        (inputs, forget, kept),
        (inputs, gate, admitted, memory),
        (inputs, candidate, admitted),
        (inputs, out, output),
    ]
    return diagram(boxes, [(last, kept, memory, output), *gates])


def series(rate: pd.Series, origins: int, ylabel: str) -> Figure:
    figure, axes = subplots()
    axes.plot(rate.to_timestamp(), color=BLACK, marker=".", label=str(rate.name))
    axes.axvspan(rate.index[-origins].start_time, rate.index[-1].start_time, color=GREY, alpha=0.15, label="test")
    axes.legend()
    return _dated(figure, ylabel)


def losses(network: CnnLstm) -> Figure:
    """The curves on which a fitted network chose its epochs."""
    figure, axes = subplots(size=(7, 2.8))
    axes.plot(network.curves_.training, color=GREY, label="windows that it trains on")
    axes.plot(network.curves_.validation, color=VERMILION, label="later windows, held out")
    axes.axvline(network.epochs_, color=BLACK, linestyle=":", label=f"chosen: {network.epochs_} epochs")
    axes.set(xlabel="epoch", ylabel="mean squared error (scaled)", yscale="log")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


def against_actual(comparison: Comparison, model: str, ylabel: str) -> Figure:
    """A model's forecasts of the one series of a comparison."""
    figure, axes = subplots(size=(7, 2.4))
    rate = comparison.task.data.iloc[:, 0].to_timestamp()
    tested = comparison.task.tested
    axes.plot(rate.iloc[-2 * len(tested) :], color=BLACK, marker=".", label="actual")
    colour = COLOURS[comparison.roles[model]]
    axes.plot(rate.index[tested], comparison.predictions[model], color=colour, marker=".", label=model)
    figure.legend(loc="outside upper center", ncols=2)
    return _dated(figure, ylabel)


def by_horizon(comparison: Comparison, errors: pd.DataFrame) -> Figure:
    figure, axes = subplots()
    curves(axes, comparison, {model: (errors.index, errors[model]) for model in errors})
    for line in axes.lines:
        line.set_marker(".")  # a single horizon draws no line
    axes.set(xlabel=f"{comparison.task.data.index.name}s ahead", ylabel=comparison.task.error_name, xticks=errors.index)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def outlook(model: SmootherAverage, plan: pd.DataFrame, role: str = "recommended") -> Figure:
    """The last four years and the forecast of the first four series of `plan`."""
    names = plan.series.unique()[:4]
    figure, panels = subplots(len(names), size=(7, 1.2 + 1.4 * len(names)), sharex=True, squeeze=False)
    shown = slice(-4 * per_year(model.counts_), None)
    for axes, name in zip(panels.flat, names):
        rows = plan[plan.series == name]
        coming = pd.to_datetime(rows.iloc[:, 1])
        past = model.counts_[name].iloc[shown].to_timestamp()
        wild = model.wild_[name].to_numpy()[shown]
        axes.plot(past.mask(wild), color=BLACK, marker=".", label=tr("actual"))
        axes.plot(coming, rows.iloc[:, 2], color=COLOURS[role], marker=".", label=tr("forecast"))
        for level, alpha in ((80, 0.25), (95, 0.12)):
            band = rows[f"low_{level}"], rows[f"high_{level}"]
            text = tr("{level}% range").format(level=level)
            axes.fill_between(coming, *band, color=BLUE, alpha=alpha, linewidth=0, label=text)
        if wild.any():
            axes.plot(past[wild], "x", color=VERMILION, label=tr("left out"))
        for start in past.index[model.shifts_[name].to_numpy()[shown]]:
            axes.axvline(start, color=ORANGE, linestyle=":", label=tr("new level"))
        axes.set_title(str(name) if len(str(name)) < 40 else f"{name[:38]}…", loc="left")
    legend = {text: line for axes in panels.flat for line, text in zip(*axes.get_legend_handles_labels())}
    figure.legend(legend.values(), legend, loc="outside upper center", ncols=6)
    counted = tr("failures per month") if per_year(model.counts_) == 12 else tr("failures per week")
    return _dated(figure, counted if "failures" in plan else tr("rate"))
