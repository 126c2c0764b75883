"""Showing a summary's tables and figures, and saving each in the formats that a paper needs."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from railfault.report import export, show, style
from railfault.summary.latex import to_latex

_MOST_ROWS = 80


def table(path: Path, frame: pd.DataFrame, shown: pd.DataFrame, caption: str) -> None:
    """All of `frame` goes into the CSV file. The page and the LaTeX file have the rows in `shown`."""
    path.with_suffix(".csv").write_bytes(export.to_csv(frame))
    if len(shown):
        same = [column for column in ("study", "data", "runs") if column in shown and shown[column].nunique() == 1]
        shown = shown.drop(columns=same)
        path.with_suffix(".tex").write_bytes(to_latex(shown))
        show.table(shown.head(_MOST_ROWS), f"{caption}. All {len(frame)} rows are in {path.name}.csv.")


def figure(path: Path, drawn: Figure | None, caption: str) -> None:
    if drawn:
        png = style.to_png(drawn)
        path.with_suffix(".png").write_bytes(png)
        path.with_suffix(".pdf").write_bytes(style.to_vector(drawn, "pdf"))
        show.figure(png, caption)
