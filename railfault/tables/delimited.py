"""The cells of a text file, whether separators or spaces stand between them."""

import csv
import io
import re
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from railfault import InputError
from railfault.language import tr
from railfault.tables import values
from railfault.tables.grid import Grid, refuse_large

_HEAD = 100_000  # characters that show the separator
_GAPS = (r"\s+(?![\s(\[]|\d{1,2}:\d\d)", r"\s{2,}")  # the first keeps a unit with its header and a time with its date
_VALUE = re.compile(f"(?i){values.NUMBER}|{values.STAMP}")


def delimited_grid(text: str, file: str) -> tuple[Grid, int]:
    """The cells, and how many of them most lines have."""
    head = text[: max(_HEAD, 5 * text.find("\n"))]
    separator, width = _separator(head)
    if aligned := _aligned_width(head.splitlines()[:400], separated=width > 1):
        text = "\n".join(_with_tabs(line, aligned) for line in text.splitlines())
        separator, width = "\t", aligned
    if f'{separator} "' in head:
        text = re.sub(f'{re.escape(separator)} +"(?=[^"]*" *(?:{re.escape(separator)}|\r|\n|$))', f'{separator}"', text)
    refuse_large(width * text.count("\n"), file)
    texts, rows = _parse(text, separator, width, file)
    if '="' in text:  # exports write ="007" to make Excel keep the zeros
        texts = pc.replace_substring_regex(texts, r'^="([^"]*)"$', r"\1")
    if '"' in text:
        _refuse_open_quote(texts, rows, separator, width, file)
    return Grid.of(texts, rows, np.arange(len(texts) // len(rows)) + 1), width


def _separator(head: str) -> tuple[str, int]:
    """The separator that cuts most lines into the same number of fields, and that number."""

    def fit(separator: str) -> tuple[int, str, int]:
        if separator not in head:
            return 0, ",", 1
        lines = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
        widths = Counter(map(len, lines))
        count, width = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 1))
        # A column of text with the odd comma in it is still one column.
        return (count, separator, width) if 2 * count >= widths[1] else (0, ",", 1)

    return max(map(fit, "\t;|,"), key=lambda found: found[0])[1:]  # a tie means decimal commas, so commas come last


def _aligned_width(lines: list[str], separated: bool) -> int:
    """The number of columns where spaces part them, else 0. Words of one text, and 1 234, are not columns."""
    lines = [line.strip() for line in lines[:-1] or lines if line.strip()]  # the last may be cut short
    if 2 * sum(" " in line for line in lines) <= len(lines):
        return 0
    for gap in _GAPS:
        rows = [re.split(gap, line) for line in lines]
        width, count = Counter(map(len, rows)).most_common(1)[0]
        if width < 2 or count < 0.6 * len(rows):
            continue
        first = next(i for i, row in enumerate(rows) if len(row) == width)
        body = [row for row in rows[first + 1 :] if len(row) == width] or [rows[first]]
        share = np.mean([bool(_VALUE.fullmatch(cell)) for row in body for cell in row])
        in_thousands = all(re.fullmatch(r"-?\d{1,3}(?: \d{3})+(?:[.,]\d+)?", line) for line in lines[first:])
        has_header = not any(map(_VALUE.fullmatch, rows[first]))
        if in_thousands and first and len(rows[first - 1]) == 1:
            return 0
        if separated and (share < 0.95 or re.search(r"[\t;|]|,\s", lines[-1]) or lines[-1].count(",") > width):
            return 0
        if share > 0.5 or (has_header and share > 0) or gap != _GAPS[0]:
            return width
    return 0


def _with_tabs(line: str, width: int) -> str:
    """A line with tabs between its cells. One that has not `width` of them, such as a title, stays one cell."""
    line = line.strip().removeprefix("# ")
    if len(cells := line.split()) != width:
        cells = next((cells for gap in _GAPS if len(cells := re.split(gap, line)) == width), re.split(_GAPS[1], line))
    return "\t".join(cells)


def _parse(text: str, separator: str, width: int, file: str) -> tuple[pa.Array, np.ndarray]:
    """The cells column after column, and their rows' numbers. Rows of another width come last."""
    ragged: dict[int, list[str]] = {}

    def keep(row: Any) -> str:
        line = row.text.rstrip(separator)
        ragged[row.number] = next(csv.reader([line], delimiter=separator), []) if '"' in line else line.split(separator)
        return "skip"

    names = [str(i) for i in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer((text + "\n").encode()),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    odd = np.array(list(ragged), int)
    rows = np.r_[np.delete(np.arange(len(table) + len(odd)), odd - 1) + 1, odd]
    widest = max([width, *map(len, ragged.values())])
    refuse_large(widest * len(rows), file)
    blank = pa.repeat(pa.scalar("", pa.large_string()), len(table) * (widest > width))
    chunks: list[pa.Array] = []
    for i in range(widest):
        chunks += table.column(i).chunks if i < width else [blank]
        if ragged:  # titles and notes, and rows whose empty cells at the end were not written
            chunks.append(pa.array([row[i] if i < len(row) else "" for row in ragged.values()], pa.large_string()))
    return pa.concat_arrays(chunks), rows


def _refuse_open_quote(texts: pa.Array, rows: np.ndarray, separator: str, width: int, file: str) -> None:
    """A stray quotation mark swallows the rows after it: that shows as a cell whose later lines are whole rows."""
    for position in pc.indices_nonzero(pc.match_substring(texts, "\n")).to_pylist():
        whole = [line.count(separator) == width - 1 for line in texts[position].as_py().strip().splitlines()[1:]]
        if width > 1 and len(whole) > (width < 4) and all(whole[:-1] or whole):
            problem = tr('{file}, row {row}: a quotation mark (") is never closed and hides the next rows.')
            raise InputError(problem.format(file=file, row=rows[position % len(rows)]))
