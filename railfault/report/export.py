"""Tables and text as CSV, Excel and HTML. In each of them the user's text stays text."""

import io
from typing import Any

import numpy as np
import pandas as pd

from railfault.report.text import guard, inert

EXCEL_ROWS = 1_048_575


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


def to_xlsx(frame: pd.DataFrame) -> bytes:
    import xlsxwriter

    stream = io.BytesIO()
    options = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}
    with xlsxwriter.Workbook(stream, options | {"default_date_format": "yyyy-mm-dd"}) as book:
        frame = frame.replace([np.inf, -np.inf], ["inf", "-inf"]).astype(object).where(frame.notna(), None)
        for start in range(0, max(len(frame), 1), EXCEL_ROWS):
            sheet = book.add_worksheet()
            for kind in (str, np.str_, pd.Period):  # write() would take {=…} for an array formula
                sheet.add_write_handler(
                    kind, lambda sheet, row, column, text, *f: sheet.write_string(row, column, str(text), *f)
                )
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, frame.shape[1] - 1, 16)
            sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
            for row, cells in enumerate(frame.iloc[start : start + EXCEL_ROWS].itertuples(index=False, name=None), 1):
                sheet.write_row(row, 0, cells)
    return stream.getvalue()


def readable(cell: Any) -> str:
    if isinstance(cell, float | np.floating):
        return "" if np.isnan(cell) else f"{cell:,.0f}" if abs(float(cell)) >= 1000 else f"{cell:.4g}"
    if isinstance(cell, pd.Timestamp):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None or cell is pd.NaT or cell is pd.NA else str(cell)


def to_html(frame: pd.DataFrame) -> str:
    head = "".join(f"<th>{inert(name)}</th>" for name in frame.columns)
    rows = ("".join(f"<td>{inert(readable(cell))}</td>" for cell in row) for row in frame.itertuples(index=False))
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table>\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>"
