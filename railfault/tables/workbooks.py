"""The cells of Excel and OpenDocument workbooks. Calamine reads them; what it cannot see is taken from their XML."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from railfault import InputError, limits
from railfault.language import tr
from railfault.tables.grid import Grid, Range, refuse_large

UNSAVED = "\ufdd0"  # stands in a cell for a formula without a value; no text holds this code point
_FILLED = re.compile(rb'(<(?:\w+:)?c (?:[^>]*? )?r=")([A-Z]+)(\d+)(?="[^>/]*>)')
_FILLED_ROW = re.compile(rb' r="[A-Z]+(\d+)"[^>/]*>')
_FILLED_COLUMN = re.compile(rb' r="([A-Z]+)\d+"[^>/]*>')
_FAR = re.compile(rb' r="(?:[A-Z]{2}|[A-Z]\d{6})')
_FORMULA = re.compile(rb'<c (r="\w+")([^>/]*)><f(?: [^>]*/>|[ >][^<]*</f>)(?:<v ?/>|<v>([^<]*)</v>)?</c>')
_ODS_FORMULA = re.compile(rb'(<table:table-cell(?![^>]*value-type=) [^>]*?)table:formula="[^"]*"')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_Axes = tuple[np.ndarray, np.ndarray]  # the numbers of a sheet's rows and columns


def workbook_grids(path: Path, file: str, decimal: str | None) -> Iterator[tuple[str, Grid, bool, str]]:
    """Each worksheet's name and cells, whether it is hidden, and its decimal mark, which `decimal` overrides."""
    stream: IO[bytes] = io.BytesIO(path.read_bytes())
    axes: dict[str, _Axes] = {}
    merges = None
    if stream.read(2) == b"PK":
        with zipfile.ZipFile(stream) as archive:
            if (size := sum(item.file_size for item in archive.infolist())) > limits.TABLE_BYTES:
                problem = tr("{file} unpacks to {size:.1f} GB, above the limit of {limit:g} GB.")
                raise InputError(problem.format(file=file, size=size / 1e9, limit=limits.TABLE_BYTES / 1e9))
            if "content.xml" in archive.namelist():
                edited, merges = _prepare_ods(archive.read("content.xml"))
            else:
                edited, axes = _prepare_xlsx(archive, file)
            stream = _with_parts(archive, edited) if edited else stream
    stream.seek(0)
    with CalamineWorkbook.from_filelike(stream) as book:
        for about in (about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet):
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges is None)
            if sheet.start and sheet.end:
                refuse_large(sheet.height * sheet.width, file)
                spanned = [np.arange(first, last + 1) + 1 for first, last in zip(sheet.start, sheet.end)]
                if about.name in axes:
                    spanned = [numbers[packed - 1] for numbers, packed in zip(axes[about.name], spanned)]
                grid = Grid.of(_texts(sheet.to_python(), "."), *spanned)
                if (mark := decimal or grid.decimal_mark() or ".") == ",":  # numbers that were stored as text
                    grid = Grid.of(_texts(sheet.to_python(), mark), *spanned)
                merged = sheet.merged_cell_ranges if merges is None else merges.get(about.name, [])
                yield about.name, grid.with_merged(merged), about.visible != SheetVisibleEnum.Visible, mark


def _texts(rows: list[list[Any]], decimal: str) -> pa.Array:
    """The cells column after column, with each distinct value turned into text once."""
    cells = np.array(rows, object).T.ravel()
    for i in np.flatnonzero((cells == 0) | (cells == 1)):  # to Python, TRUE is 1
        if isinstance(cells[i], bool):
            cells[i] = str(cells[i]).upper()
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    return pa.array([_as_text(value, decimal) for value in distinct], pa.large_string()).take(codes)


def _as_text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        text = f"{value:.15g}"
        return text.replace(".", decimal) if text[-4:-3] == "." else text  # or 1.234 could pass for thousands
    return value.isoformat(" ") if isinstance(value, dt.datetime) else str(value)


def _with_parts(archive: zipfile.ZipFile, parts: dict[str, bytes]) -> IO[bytes]:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, parts.get(name) or archive.read(name))
    return stream


def _prepare_xlsx(archive: zipfile.ZipFile, file: str) -> tuple[dict[str, bytes], dict[str, _Axes]]:
    """The parts to read in place of the archive's, and the true rows and columns of each sheet that was packed."""
    edited, axes = {}, {}
    if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= set(archive.namelist()):
        return {}, {}
    book = archive.read("xl/workbook.xml")
    links = {link.get("Id"): link for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))}
    for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
        link = links.get(next((value for key, value in sheet.items() if key.endswith("}id")), ""))
        part = "" if link is None else "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/")
        if part in archive.namelist():
            original = archive.read(part)
            xml = _marked_formulas(original, never_calculated=b'fullCalcOnLoad="1"' in book)
            if packed := _packed(xml, file):
                xml, axes[sheet.get("name", "")] = packed
            if xml != original:
                edited[part] = xml
    return edited, axes


def _marked_formulas(xml: bytes, never_calculated: bool) -> bytes:
    """Programs that write formulas leave their values out, or write 0 for all of them and ask Excel to calculate."""
    if b"<f" not in xml:
        return xml
    all_zero = never_calculated and all(value in (b"", b"0") for *_, value in _FORMULA.findall(xml))

    def mark(cell: re.Match[bytes]) -> bytes:
        saved = cell[3] or b't="str"' in cell[2]  # a formula's value may be empty text
        return cell[0] if saved and not all_zero else b'<c %b t="str"><v>%b</v></c>' % (cell[1], UNSAVED.encode())

    return _FORMULA.sub(mark, xml)


def _packed(xml: bytes, file: str) -> tuple[bytes, _Axes] | None:
    """A sheet with its empty rows and columns closed up, since calamine would fill the span to a stray cell."""
    if not _FAR.search(xml) or not (rows := sorted(set(_FILLED_ROW.findall(xml)), key=int)):
        return None
    from xlsxwriter.utility import xl_cell_to_rowcol, xl_col_to_name

    letters = sorted(set(_FILLED_COLUMN.findall(xml)), key=lambda letter: (len(letter), letter))
    refuse_large(len(rows) * len(letters), file)
    axes = np.array(list(map(int, rows))), np.array([xl_cell_to_rowcol(f"{x.decode()}1")[1] + 1 for x in letters])
    if axes[0][-1] * axes[1][-1] < 2 * len(rows) * len(letters):
        return None
    new_row = {row: b"%d" % (i + 1) for i, row in enumerate(rows)}
    new_letter = {letter: xl_col_to_name(i).encode() for i, letter in enumerate(letters)}
    return _FILLED.sub(lambda cell: cell[1] + new_letter[cell[2]] + new_row[cell[3]], xml), axes


def _prepare_ods(xml: bytes) -> tuple[dict[str, bytes], dict[str, list[Range]]]:
    """The parts to read in place of the archive's, and each sheet's merged ranges."""
    marked = _ODS_FORMULA.sub(rb'\1office:value-type="string" office:string-value="%b"' % UNSAVED.encode(), xml)
    tables = ElementTree.fromstring(xml).iter(f"{_ODS}table") if b"rows-spanned" in xml else []
    merges = {table.get(f"{_ODS}name", ""): list(_ods_merges(table)) for table in tables}
    return {"content.xml": marked} if marked != xml else {}, merges


def _ods_merges(table: ElementTree.Element) -> Iterator[Range]:
    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    top = 0
    for row in table.iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            if count(cell, "rows-spanned") > 1:
                yield (top, left), (top + count(cell, "rows-spanned") - 1, left + count(cell, "columns-spanned") - 1)
            left += count(cell, "columns-repeated")
        top += count(row, "rows-repeated")
