"""From a file to its cells, as text. Nothing is interpreted yet, so `007` and `NA` stay as typed."""

import csv
import datetime as dt
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import chardet
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from python_calamine import CalamineError, CalamineWorkbook

from railfault import InputError

EXCEL = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
SUFFIXES = EXCEL | {".csv", ".tsv", ".txt"}
MAX_BYTES = 10**9  # of all the files together, and of a workbook once unpacked
MAX_CELLS = 10**8  # of one sheet
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252"]


@dataclass
class Sheet:
    file: str
    name: str
    cells: pd.DataFrame  # stripped text without the empty rows, indexed by the row number that Excel shows
    merged: list[tuple[tuple[int, int], tuple[int, int]]] = field(default_factory=list)  # corners, counted from 0
    decimal: str | None = "."  # None where the cells do not show which mark it is

    def __str__(self) -> str:
        return f"{self.file}, sheet {self.name}" if self.name else self.file


def read_sheets(path: Path, file: str) -> list[Sheet]:
    """The sheets of a workbook, or a text file as one sheet. `file` is its name in messages."""
    try:
        return list(_workbook(path, file)) if path.suffix.lower() in EXCEL else [_delimited(path, file)]
    except (CalamineError, zipfile.BadZipFile, pa.ArrowInvalid, csv.Error, UnicodeError, OSError) as error:
        raise InputError(f"{file} cannot be read as a table ({error}). Save it again as .xlsx or CSV.") from error


def stacked(cells: pd.DataFrame) -> pa.ChunkedArray:
    """All the cells in one array, column after column, so that one call works on a table of any width."""
    columns = [pa.chunked_array(column.array.__arrow_array__()) for _, column in cells.items()]
    return pa.chunked_array([chunk for column in columns for chunk in column.chunks], pa.large_string())


def _tidy(cells: pd.DataFrame) -> pd.DataFrame:
    cells = pd.DataFrame({i: cells[name].str.strip().str.strip("\0\ufeff\u200b") for i, name in enumerate(cells)})
    return cells[(cells != "").any(axis=1)]


def _refuse_above(cells: int, where: str) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{where} spans {cells:,} cells, above the limit of {MAX_CELLS:,}. Remove unused columns.")


def _separator(head: str) -> tuple[str, int]:
    """The separator that cuts most lines into the same number of fields, and that number."""

    def fit(separator: str) -> tuple[int, str, int]:
        widths = Counter(len(row) for row in csv.reader(io.StringIO(head, newline=""), delimiter=separator))
        lines, width = max(((lines, width) for width, lines in widths.items() if width > 1), default=(0, 1))
        # A column of text with the odd comma in it is still one column.
        return (lines, separator, width) if 2 * lines >= widths[1] else (0, ",", 1)

    return max(map(fit, "\t;|,"), key=lambda found: found[0])[1:]  # a tie means decimal commas, so commas come last


def _delimited(path: Path, file: str) -> Sheet:
    raw = path.read_bytes()
    encoding = chardet.detect(raw, max_bytes=len(raw) + 1, include_encodings=_ENCODINGS)["encoding"]
    text = raw.decode(encoding or "utf-8")
    del raw
    separator, width = _separator(text[:100_000])
    if f'{separator} "' in text[:100_000]:
        text = re.sub(f'{re.escape(separator)} +"(?=[^"]*" *(?:{re.escape(separator)}|\r|\n|$))', f'{separator}"', text)
    _refuse_above(width * text.count("\n"), file)
    ragged: dict[int, str] = {}

    def keep(row: Any) -> str:
        ragged[row.number] = row.text
        return "skip"

    names = [str(i) for i in range(width)]
    cells = pyarrow.csv.read_csv(
        pa.py_buffer((text + "\n").encode()),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    cells.index = np.delete(np.arange(1, len(cells) + len(ragged) + 1), np.array(list(ragged), int) - 1)
    if ragged:  # titles and notes, and rows whose empty cells at the end were not written
        rows = [next(csv.reader([line], delimiter=separator), []) for line in ragged.values()]
        _refuse_above(max(map(len, rows)) * (len(cells) + len(rows)), file)
        odd = pd.DataFrame(rows, index=list(ragged), dtype="str").rename(columns=str)
        cells = pd.concat([cells, odd]).sort_index().astype("str").fillna("")
    if '="' in text:  # exports write ="007" to make Excel keep the zeros
        cells = cells.apply(lambda column: column.str.replace(r'^="([^"]*)"$', r"\1", regex=True))
    cells = _tidy(cells)
    if '"' in text:
        _refuse_open_quote(cells, separator, width, file)
    return Sheet(file, "", cells, decimal=_decimal_mark(cells))


def _refuse_open_quote(cells: pd.DataFrame, separator: str, width: int, file: str) -> None:
    """A stray quotation mark swallows the rows after it: that shows as a cell whose later lines are whole rows."""
    for column in cells:
        for row, cell in cells[column][cells[column].str.contains("\n", regex=False)].items():
            whole = [line.count(separator) == width - 1 for line in cell.splitlines()[1:]]
            if width > 1 and len(whole) > (width < 4) and all(whole[:-1] or whole):
                raise InputError(f'{file}, row {row}: a quotation mark (") is never closed and hides the next rows.')


def _decimal_mark(cells: pd.DataFrame) -> str | None:
    sample = pd.concat([cells[column].head(2000) for column in cells])
    clear = sample[~sample.str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")]
    commas = clear.str.fullmatch(r"[-+]?(?:\d+|\d{1,3}(?:[.\s\xa0]\d{3})+),\d+").sum()
    points = clear.str.fullmatch(r"[-+]?(?:\d+|\d{1,3}(?:,\d{3})+)\.\d+").sum()
    return None if commas == points else "," if commas > points else "."


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"
    return value.isoformat(" ") if isinstance(value, dt.datetime) else str(value)


def _check_archive(path: Path, file: str) -> None:
    """Refuse a workbook that would fill the memory, before any of it is unpacked."""
    with zipfile.ZipFile(path) as archive:
        if (size := sum(item.file_size for item in archive.infolist())) > MAX_BYTES:
            raise InputError(f"{file} unpacks to {size / 1e9:.1f} GB, above the limit of {MAX_BYTES / 1e9:g} GB.")
        for name in (name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name)):
            with archive.open(name) as xml:
                declared = re.findall(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', xml.read(4096))
            if not declared or _span(declared) > MAX_CELLS:  # formatting alone can stretch it, so see what is filled
                _refuse_above(_span(re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', archive.read(name))), file)


def _span(corners: list[tuple[bytes, bytes]]) -> int:
    letters = max((column for column, _ in corners), key=lambda column: (len(column), column), default=b"")
    columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
    return columns * max((int(row) for _, row in corners), default=0)


def _workbook(path: Path, file: str) -> Iterator[Sheet]:
    if zipfile.is_zipfile(path):
        _check_archive(path, file)
    merges = path.suffix.lower() not in (".xlsb", ".ods")  # the reader cannot see theirs
    with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
            columns = {}
            for i, values in enumerate(zip(*sheet.to_python(skip_empty_area=False))):
                codes, distinct = pd.factorize(np.array(values, object))
                columns[i] = pd.array([_as_text(value) for value in distinct], dtype="str").take(codes)
            if columns:
                cells = pd.DataFrame(columns, index=np.arange(1, len(columns[0]) + 1))
                yield Sheet(file, name, _tidy(cells), sheet.merged_cell_ranges or [] if merges else [])
