"""From a file to its cells, as text. Nothing is interpreted yet, so `007` and `NA` stay as typed."""

import csv
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from python_calamine import CalamineError, PasswordError

from railfault import InputError
from railfault.encoding import decode
from railfault.language import tr
from railfault.tables.delimited import delimited_grid
from railfault.tables.grid import Grid
from railfault.tables.ledger import place
from railfault.tables.markup import html_tables
from railfault.tables.workbooks import UNSAVED, workbook_grids

SUFFIXES = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".csv", ".tsv", ".txt"}


@dataclass
class Sheet:
    """Where some of a table's rows came from, and what is known of that place."""

    file: str
    name: str
    hidden: bool = False
    decimal: str | None = "."  # None where the cells do not show which mark it is
    width: int = 0  # of most lines of a text file
    # Known once the header is found:
    has_header: bool = True
    preamble: list[list[str]] = field(default_factory=list)  # the rows around the header that are not data
    units: dict[str, str] = field(default_factory=dict)  # by header, from the header or from a row of units

    def __str__(self) -> str:
        return place(self.file, self.name)

    def refuse_unsaved(self, part: Grid) -> None:
        """Refuse a formula that was saved without its value, if there is one in this part of the sheet."""
        if not self.width and (unsaved := part.matches(UNSAVED)).any():
            from xlsxwriter.utility import xl_rowcol_to_cell

            row, column = divmod(unsaved.argmax(), unsaved.shape[1])
            cell = xl_rowcol_to_cell(part.rows[row] - 1, part.columns[column] - 1)
            problem = tr(
                "{sheet}, row {row}: cell {cell} holds a formula whose value was not saved. "
                "Open the workbook in Excel or WPS, and save it again."
            )
            raise InputError(problem.format(sheet=self, row=part.rows[row], cell=cell))


def read_sheets(path: Path, file: str, decimal: str | None = None) -> list[tuple[Sheet, Grid]]:
    """The sheets of a workbook, hidden ones last, or a text file as one sheet. Its content says which it is.

    `file` is its name in messages, and `decimal` the user's word on its decimal mark.
    """
    try:
        with path.open("rb") as stream:
            is_workbook = stream.read(4) in (b"PK\3\4", b"\xd0\xcf\x11\xe0")
        if not is_workbook:
            return _text_sheets(decode(path.read_bytes()), file, decimal)
        found = workbook_grids(path, file, decimal)
        sheets = [(Sheet(file, name, hidden, mark), grid) for name, grid, hidden, mark in found]
        return sorted(sheets, key=lambda pair: pair[0].hidden)
    except UnicodeError as error:
        problem = tr("{file} is not text, or its encoding cannot be told. Save it again as .xlsx or as CSV UTF-8.")
        raise InputError(problem.format(file=file)) from error
    except PasswordError as error:
        raise InputError(tr("{file} is locked by a password. Save a copy without one.").format(file=file)) from error
    except (CalamineError, zipfile.BadZipFile, ParseError, pa.ArrowInvalid, csv.Error, OSError) as error:
        problem = tr("{file} cannot be read as a table ({error}). Save it again as .xlsx or CSV.")
        raise InputError(problem.format(file=file, error=error)) from error


def read_rows(path: Path) -> list[list[str]]:
    """The rows of a small file's first sheet, with no search for a header. Empty rows and columns are left out."""
    sheet, grid = read_sheets(path, path.name)[0]
    sheet.refuse_unsaved(grid)
    return grid.lists()


def _text_sheets(text: str, file: str, decimal: str | None) -> list[tuple[Sheet, Grid]]:
    if text[:1000].rstrip("\0").count("\0") > 10:
        raise UnicodeError
    if re.match(r"(?i)\s*<(?:\?xml|!doctype|!--|html|head|meta|style|body|div|table)", text):
        tables = html_tables(text, file)
        names = [str(i + 1) if len(tables) > 1 else "" for i in range(len(tables))]
        return [(Sheet(file, name, decimal=decimal or grid.decimal_mark()), grid) for name, grid in zip(names, tables)]
    grid, width = delimited_grid(text, file)
    return [(Sheet(file, "", decimal=decimal or grid.decimal_mark(), width=width), grid)]
