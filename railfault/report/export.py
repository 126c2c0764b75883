"""Tables and text as CSV and HTML. In each of them the user's text stays text."""

import re
from typing import Any

import numpy as np
import pandas as pd

from railfault.report.text import guard, inert

_LONG = 24  # bytes of UTF-8, above which a cell is prose


def flat(frame: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """The frame with one row of headers, and with its index as columns unless that only counts the rows."""
    frame = pd.DataFrame(frame)
    frame = frame.set_axis([" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in frame], axis=1)
    counts = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index)
    return frame.reset_index(drop=counts, allow_duplicates=True)


def to_csv(frame: pd.DataFrame, digits: int = 6) -> bytes:
    """UTF-8 with the mark that Excel needs, and an apostrophe before text that Excel would run as a formula."""
    frame = frame.rename(columns=guard)
    for i, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            frame.isetitem(i, pd.Series([guard(cell) for cell in frame.iloc[:, i].tolist()], frame.index, object))
    return frame.to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n").encode("utf-8-sig")


def readable(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return "" if not np.isfinite(cell) else f"{cell:,.0f}" if abs(float(cell)) >= 1000 else f"{cell:.4g}"
    if isinstance(cell, pd.Timestamp):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None or cell is pd.NaT or cell is pd.NA else str(cell)


def _cell(cell: Any) -> str:
    text = readable(cell)
    is_number = isinstance(cell, int | float | np.number) or re.fullmatch(r"[<>]?[\d.]+%", text)
    kind = "number" if is_number else "text" if len(text.encode()) > _LONG else ""
    return f'<td class="{kind}">{inert(text)}</td>' if kind else f"<td>{inert(text)}</td>"


def to_html(frame: pd.DataFrame) -> str:
    head = "".join(f"<th>{inert(name)}</th>" for name in frame.columns)
    body = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in frame.itertuples(index=False))
    return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>"
