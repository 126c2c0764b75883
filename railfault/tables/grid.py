"""A sheet's cells in one array, so that work on them is as quick for many columns as for many rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from railfault import InputError, limits
from railfault.language import tr

Range = tuple[tuple[int, int], tuple[int, int]]  # of a merged cell: two corners (row, column), counted from 0
_PADDING = " \t\r\n\f\v\0\x1a\xa0\u2002\u2003\u2009\u202f\u3000\u200b\ufeff"


@dataclass(frozen=True)
class Grid:
    """Stripped text in rows and columns. Taking a part of it copies no text."""

    texts: pa.Array  # column after column
    row_offsets: np.ndarray  # cell (i, j) is texts[row_offsets[i] + column_offsets[j]]
    column_offsets: np.ndarray
    rows: np.ndarray  # their numbers in the file, from 1
    columns: np.ndarray
    filled: np.ndarray  # rows × columns
    merged: Sequence[Range] = ()

    @classmethod
    def of(cls, texts: pa.Array, rows: np.ndarray, columns: np.ndarray) -> "Grid":
        """The grid of `texts`, given column after column, without its empty rows and columns."""
        texts = pc.utf8_trim(texts, _PADDING)
        filled = pc.not_equal(texts, "").to_numpy(zero_copy_only=False).reshape(len(columns), len(rows)).T
        grid = cls(texts, np.arange(len(rows)), np.arange(len(columns)) * len(rows), rows, columns, filled)
        order = np.argsort(rows, kind="stable")
        return grid.take(order[filled.any(axis=1)[order]], filled.any(axis=0))

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Any = slice(None), columns: Any = slice(None)) -> "Grid":
        return replace(
            self,
            row_offsets=self.row_offsets[rows],
            column_offsets=self.column_offsets[columns],
            rows=self.rows[rows],
            columns=self.columns[columns],
            filled=self.filled[rows][:, columns],
        )

    def cells(self, rows: Any, columns: Any) -> pa.Array:
        """The cells at these positions, which broadcast as NumPy's indices do."""
        return self.texts.take(np.ravel(self.row_offsets[rows] + self.column_offsets[columns]))

    def column(self, position: int) -> pa.Array:
        return self.cells(slice(None), position)

    def row(self, position: int) -> list[str]:
        return self.cells(position, slice(None)).to_pylist()

    def lists(self) -> list[list[str]]:
        return [self.row(position) for position in range(len(self))]

    def flat(self) -> pa.Array:
        """Every cell, row after row."""
        return self.cells(np.arange(len(self))[:, None], slice(None))

    def matches(self, pattern: str) -> np.ndarray:
        """Rows × columns: whether the whole cell matches."""
        return fullmatch(self.flat(), pattern).reshape(self.filled.shape)

    def decimal_mark(self) -> str | None:
        """The mark that most of the first numbers use, where it cannot be one of thousands."""
        sample = self.take(slice(2000)).flat()
        clear = ~fullmatch(sample, r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
        commas = fullmatch(sample, r"[-+]?(?:\d+|\d{1,3}(?:[.\s\xa0]\d{3})+),\d+(?:e[-+]?\d+)?")[clear].sum()
        points = fullmatch(sample, r"[-+]?(?:\d+|\d{1,3}(?:,\d{3})+)\.\d+(?:e[-+]?\d+)?")[clear].sum()
        return None if commas == points else "," if commas > points else "."

    def with_merged(self, merged: Sequence[Range]) -> "Grid":
        """The grid with a merged cell's value in each of its rows."""
        if not merged or not len(self):
            return self
        source = np.tile(np.arange(len(self)), (len(self.columns), 1))
        for (top, left), (bottom, _) in merged:
            first, last = self.rows.searchsorted([top + 1, bottom + 2])
            if last - first > 1 and self.rows[first] == top + 1:
                source[self.columns == left + 1, first:last] = first
        texts = self.cells(source, np.arange(len(source))[:, None])
        return replace(Grid.of(texts, self.rows, self.columns), merged=merged)


def fullmatch(cells: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$").to_numpy(zero_copy_only=False)


def stacked(columns: Iterable[pd.Series]) -> pa.Array:
    """Columns of text end to end, so that one call converts them all."""
    chunks: list[pa.Array] = []
    for column in columns:
        cells: Any = column.array
        is_arrow = isinstance(cells, pd.arrays.ArrowStringArray)
        chunks += cells.__arrow_array__().chunks if is_arrow else [pa.array(column.astype(object), pa.large_string())]
    return pa.chunked_array(chunks, pa.large_string()).combine_chunks()  # Arrow compiles a pattern for each chunk


def refuse_large(cells: int, file: str) -> None:
    if cells > limits.SHEET_CELLS:
        problem = tr("{file} spans {cells:,} cells, above the limit of {limit:,}. Remove unused rows and columns.")
        raise InputError(problem.format(file=file, cells=cells, limit=limits.SHEET_CELLS))
