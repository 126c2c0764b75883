"""The Excel workbook: the list on its first sheet, and a sheet with the decision on which it opens."""

import datetime as dt
import io
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from railfault.language import tr

EXCEL_ROWS = 1_048_575
EXCEL_CHARACTERS = 32_767  # in one cell
_PROSE_COLUMNS = 8  # across which a sentence is written


def to_xlsx(
    listed: pd.DataFrame,
    opening: Sequence[str] = (),
    decision: pd.DataFrame | None = None,
    sections: Mapping[str, Sequence[str]] | None = None,
) -> bytes:
    """The decision sheet holds the `opening` sentences, the `sections` under their headings, and the `decision`."""
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}) as book:
        book.set_properties({"created": dt.datetime(2000, 1, 1)})  # so that the same list gives the same file
        for number, start in enumerate(range(0, max(len(listed), 1), EXCEL_ROWS), 1):
            sheet = book.add_worksheet(tr("List") + (f" {number}" if start else ""))
            sheet.freeze_panes(1, 0)
            _set_widths(sheet, listed)
            _write_table(book, sheet, listed.iloc[start : start + EXCEL_ROWS], top=0)
        if opening:
            _write_decision(book, opening, listed.head(20) if decision is None else decision, sections or {})
    return stream.getvalue()


def _write_decision(
    book: Any, opening: Sequence[str], decision: pd.DataFrame, sections: Mapping[str, Sequence[str]]
) -> None:
    sheet = book.add_worksheet(tr("Decision"))
    sheet.activate()
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    widths = _set_widths(sheet, decision)
    line_width = sum([*widths, *[9] * _PROSE_COLUMNS][:_PROSE_COLUMNS])
    plain = book.add_format({"text_wrap": True, "valign": "top"})
    bold = book.add_format({"text_wrap": True, "valign": "top", "bold": True})
    lines = [(line, bold) for line in opening]
    for heading, sentences in sections.items():
        if sentences:
            lines += [("", plain), (heading, bold), *((sentence, plain) for sentence in sentences)]
    for row, (line, style) in enumerate(lines):
        sheet.set_row(row, min(16 * (1 + int(1.1 * _width(line) / line_width)), 400))
        sheet.merge_range(row, 0, row, _PROSE_COLUMNS - 1, "", style)
        sheet.write_string(row, 0, _fitted(line), style)
    _write_table(book, sheet, decision.head(EXCEL_ROWS - len(lines) - 1), top=len(lines) + 1)


def _write_table(book: Any, sheet: Any, frame: pd.DataFrame, top: int) -> None:
    bold = book.add_format({"bold": True, "bottom": 1})
    for column, header in enumerate(frame.columns):
        sheet.write_string(top, column, _fitted(str(header)), bold)
    cells = frame.replace([np.inf, -np.inf], np.nan).astype(object)
    for row, values in enumerate(cells.where(cells.notna(), None).itertuples(index=False, name=None), top + 1):
        for column, value in enumerate(values):
            if isinstance(value, str | pd.Period):  # write() would take some text for a formula or a link
                if value != "":
                    sheet.write_string(row, column, _fitted(str(value)))
            else:
                sheet.write(row, column, value)


def _fitted(text: str) -> str:
    """Text cut to what a cell holds. Excel counts UTF-16 units."""
    if len(text) < EXCEL_CHARACTERS // 2 or len(units := text.encode("utf-16-le")) <= 2 * EXCEL_CHARACTERS:
        return text
    return units[: 2 * (EXCEL_CHARACTERS - 1)].decode("utf-16-le", "ignore") + "…"


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _set_widths(sheet: Any, frame: pd.DataFrame) -> list[int]:
    widths = []
    for column, (header, cells) in enumerate(frame.head(50).items()):
        texts = [str(header), *(cell[:60] for cell in cells if isinstance(cell, str))]
        widths.append(int(np.clip(max(map(_width, texts)) + 2, 12, 60)))
        sheet.set_column(column, column, widths[-1])
    return widths
