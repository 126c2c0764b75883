"""The forecast chapter's figures."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from railfault.forecast.reader.monthly import Failures
from railfault.report.plots import curves, diagram
from railfault.report.style import BLACK, BLUE, COLOURS, GREY, subplots
from railfault.scoring import Scoreboard


def unit(failures: Failures) -> str:
    return "failures per month" if failures.fleet is None else "failures per unit and month"


def _months(figure: Figure, ylabel: str) -> Figure:
    for axes in figure.axes:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, show_offset=False))
        axes.set_ylim(bottom=0)
    figure.supxlabel("month", size=9)
    figure.supylabel(ylabel, size=9)
    return figure


def framework() -> Figure:
    steps = [
        "failure\nrecords",
        "monthly\nrate",
        "windows,\nscaled 0–1",
        "convolution\nlayers",
        "LSTM\nlayers",
        "dense\nlayers",
    ]
    boxes = {text: (i, 0.0) for i, text in enumerate(steps)} | {
        "next month's\nrate": (5, 1.0),
        "squared\nerror": (4, 1.0),
    }
    boxes["Adam updates\nall weights"] = (3, 1.0)
    return diagram(boxes, [(*boxes, steps[3])], size=(7.5, 1.9))


def series(rate: pd.Series, origins: int, ylabel: str) -> Figure:
    figure, axes = subplots()
    axes.plot(rate.to_timestamp(), color=BLACK, marker=".", label=str(rate.name))
    axes.axvspan(
        rate.index[-origins].start_time, rate.index[-1].start_time, color=GREY, alpha=0.15, label="test months"
    )
    axes.legend()
    return _months(figure, ylabel)


def against_actual(rate: pd.Series, trials: pd.DataFrame, model: str, ylabel: str) -> Figure:
    """`trials` has a column of one-month-ahead forecasts per seed."""
    figure, axes = subplots(size=(7, 2.6))
    colour, trials = COLOURS["paper" if model == "CNN+LSTM" else "peer"], trials.to_timestamp()
    axes.plot(rate.iloc[-2 * len(trials) :].to_timestamp(), color=BLACK, marker=".", label="actual")
    axes.plot(trials.mean(axis=1), color=colour, marker=".", label=model)
    if trials.shape[1] > 1:
        axes.fill_between(
            trials.index, trials.min(axis=1), trials.max(axis=1), color=colour, alpha=0.2, label="range over seeds"
        )
    figure.legend(loc="outside upper center", ncols=3)
    return _months(figure, ylabel)


def by_horizon(board: Scoreboard, errors: pd.DataFrame) -> Figure:
    figure, axes = subplots()
    curves(axes, board, {model: (errors.index, errors[model]) for model in errors})
    for line in axes.lines:
        line.set_marker(".")  # a single horizon draws no line
    axes.set(xlabel="months ahead", ylabel=board.error_name, xticks=errors.index)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def outlook(history: pd.DataFrame, plan: pd.DataFrame, model: str = "recommended") -> Figure:
    """The recent past and the forecast of the four busiest series."""
    groups: Mapping[str, pd.DataFrame] = {name: plan[plan.series == name] for name in plan.series.unique()[:4]}
    figure, panels = subplots(len(groups), size=(7, 1.2 + 1.4 * len(groups)), sharex=True, squeeze=False)
    column = "failures" if "failures" in plan else "rate"
    for axes, (name, rows) in zip(panels.flat, groups.items()):
        months = pd.to_datetime(rows.month)
        axes.plot(history[name].iloc[-48:].to_timestamp(), color=BLACK, marker=".", label="recorded")
        axes.plot(months, rows[column], color=COLOURS[model], marker=".", label="forecast")
        for level, alpha in ((80, 0.25), (95, 0.12)):
            axes.fill_between(
                months,
                rows[f"low_{level}"],
                rows[f"high_{level}"],
                color=BLUE,
                alpha=alpha,
                linewidth=0,
                label=f"{level}% interval",
            )
        axes.set_title(name, loc="left")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return _months(figure, f"{column} per month")
