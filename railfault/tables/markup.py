"""Tables in HTML, which many office systems export under the name .xls."""

from html.parser import HTMLParser

import numpy as np
import pyarrow as pa

from railfault import InputError
from railfault.language import tr
from railfault.tables.grid import Grid, Range, refuse_large

_Cells = dict[tuple[int, int], list[str]]


class _Tables(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[tuple[_Cells, list[Range]]] = []
        self.text: list[str] = []  # of the open cell
        self.row = self.column = 0
        self.free_from: dict[int, int] = {}  # for a column under a merged cell, the first row below it

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self.tables.append(({}, []))
            self.row = -1
            self.free_from = {}
        elif tag == "tr":
            self.row += 1
            self.column = 0
        elif tag in ("td", "th") and self.tables and self.row >= 0:
            spans = {name: min(int(size), 1000) for name, size in attrs if size and size.isdecimal()}
            self._open_cell(spans.get("rowspan") or 1, spans.get("colspan") or 1)
        elif tag in ("br", "p"):
            self.text.append(" ")

    def _open_cell(self, height: int, width: int) -> None:
        while self.free_from.get(self.column, 0) > self.row:
            self.column += 1
        cells, merged = self.tables[-1]
        self.text = cells[self.row, self.column] = []
        if height > 1:
            merged.append(((self.row, self.column), (self.row + height - 1, self.column + width - 1)))
            self.free_from |= dict.fromkeys(range(self.column, self.column + width), self.row + height)
        self.column += width

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "tr", "table"):
            self.text = []

    def handle_data(self, data: str) -> None:
        self.text.append(data)


def html_tables(text: str, file: str) -> list[Grid]:
    parser = _Tables()
    parser.feed(text)
    found = []
    for cells, merged in parser.tables:
        if cells:
            height, width = np.max(list(cells), axis=0) + 1
            refuse_large(height * width, file)
            texts = [" ".join("".join(cells.get((i, j), [])).split()) for j in range(width) for i in range(height)]
            grid = Grid.of(pa.array(texts, pa.large_string()), np.arange(height) + 1, np.arange(width) + 1)
            found.append(grid.with_merged(merged))
    if not found:
        problem = tr("{file} is XML or HTML without a plain table. Open it in Excel or WPS, and save it as .xlsx.")
        raise InputError(problem.format(file=file))
    return found
