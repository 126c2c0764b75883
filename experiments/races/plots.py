"""The benchmark's figures."""

import pandas as pd
from matplotlib.figure import Figure

from railfault.report.style import BLACK, BLUE, GREY, LINES, PALETTE, VERMILION, subplots


def ratios(races: pd.DataFrame) -> Figure:
    figure, axes = subplots(size=(8, 1 + 0.3 * len(races)))
    rows = range(len(races))
    axes.plot(races["first ratio"], rows, "o", color=GREY, fillstyle="none", label="first call")
    for met, colour, label in ((True, BLUE, "steady"), (False, VERMILION, "steady, below target")):
        if (races.met == met).any():
            axes.plot(races.ratio.where(races.met == met), rows, "o", color=colour, markersize=6, label=label)
    axes.plot(races.target, rows, "|", color=BLACK, markersize=12, label="target")
    axes.set(
        xscale="log", xlabel="peer's time ÷ ours", yticks=rows, yticklabels=races.work, ylim=(len(races) - 0.5, -0.5)
    )
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper right", ncols=4)
    return figure


def growth(table: pd.DataFrame) -> Figure:
    parts = [(part, rows) for part, rows in table.groupby("part", sort=False) if rows["size"].nunique() > 1]
    parts = parts or [("all", table)]
    figure, grid = subplots(len(parts), 2, size=(9, 0.4 + 1.9 * len(parts)), squeeze=False, sharex=True)
    for (seconds, memory), (part, rows) in zip(grid, parts):
        for i, (work, points) in enumerate(rows.groupby("work", sort=False)):
            style = {"color": PALETTE[i % len(PALETTE)], "linestyle": LINES[i // len(PALETTE)], "marker": "."}
            if len(points) > 1:
                seconds.loglog(points["size"], points.seconds, **style)
                memory.semilogx(points["size"], points.MB, label=work, **style)
        seconds.set(ylabel=f"{part}: seconds")
        memory.set(ylabel="peak MB", ylim=0)
        if memory.lines:
            memory.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=7)
    figure.supxlabel("multiple of the paper's size", size=9)
    return figure
