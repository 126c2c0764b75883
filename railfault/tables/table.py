"""A table whose rows remember where they came from."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from railfault import InputError
from railfault.language import tr
from railfault.tables import names, values
from railfault.tables.grid import fullmatch, stacked
from railfault.tables.headers import fold, is_row_number, missing_role
from railfault.tables.ledger import Ledger, listed
from railfault.tables.sheets import Sheet
from railfault.tables.strays import stray_dates, stray_numbers

_MOST_NAMED = 20  # cells of one column
_PLAIN = r"[-+]?[0-9]{1,99}(?:\.[0-9]*)?(?:e[-+]?0?[0-9]{1,2})?"  # \d would match full-width digits too
_YEAR_FIRST = r"(?:19|20)\d\d(?:-\d\d?-|/\d\d?/)\d\d?(?:[ T]\d\d?:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"


def _days_and_times(texts: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Dates cut before their time of day. Each part has few distinct texts, where the whole has many."""
    stamps = pc.utf8_normalize(pa.array(texts), "NFKC")  # to Arrow, a full-width digit is no digit
    stamps = pc.replace_substring_regex(stamps, r"^(\d\d[A-Za-z]{3}\d{4}):", r"\1 ")  # SAS: 24MAY2017:13:05
    days = pc.replace_substring_regex(stamps, values.TIME, "").to_pylist()
    times = [stamp[len(day) :] for stamp, day in zip(stamps.to_pylist(), days)]
    return pd.Series(days, texts.index), pd.Series(times, texts.index)


@dataclass(frozen=True)
class Table:
    """Cells as text under the user's own headers. A column is named by its role or by its header.

    Conversions return a Series on `cells.index`, and name the file, row and column of a bad value. A parameter
    `rows` is a mask, or a pd.Index of labels in `cells.index`.
    """

    cells: pd.DataFrame
    roles: dict[str, str]  # role -> header
    origin: pd.DataFrame  # for each row: its position in `sheets`, and its row number there
    sheets: list[Sheet]
    ledger: Ledger
    dayfirst: bool | None = None

    def __len__(self) -> int:
        return len(self.cells)

    def __contains__(self, role: str) -> bool:
        return role in self.roles

    @property
    def others(self) -> list[str]:
        """The headers that have no role."""
        taken = set(self.roles.values())
        return [header for header in self.cells.columns.tolist() if header not in taken]

    @property
    def where(self) -> pd.DataFrame:
        """Each row's file, sheet, and row number as Excel shows it."""
        places = pd.DataFrame([(sheet.file, sheet.name) for sheet in self.sheets], columns=["file", "sheet"])
        return places.astype("category").take(self.origin.sheet).set_axis(self.cells.index).assign(row=self.origin.row)

    def header(self, column: str) -> str:
        """The header of a role (or of a header). An unfilled role raises the message that says what to type."""
        if column not in self.roles and column not in self.cells:
            raise missing_role(self.sheets[0], column, list(self.cells))
        return self.roles.get(column, column)

    def text(self, column: str) -> pd.Series:
        """The cells as typed, stripped; "" where empty."""
        return self.cells[self.header(column)]

    def with_text(self, column: str, cells: pd.Series) -> "Table":
        """The table with other text in one column, to be converted with the usual messages."""
        return replace(self, cells=self.cells.assign(**{self.header(column): cells}))

    def with_roles(self, **headers: str | None) -> "Table":
        """The table with these roles given to other headers, or with None to no column."""
        return replace(self, roles={role: name for role, name in (self.roles | headers).items() if name is not None})

    def by_sheet(self, each: Sequence[Any], dtype: str | None = None) -> pd.Series:
        """For each row, the value that `each` has for its sheet."""
        return pd.Series(each, dtype=dtype).take(self.origin.sheet).set_axis(self.cells.index)

    def filled_down(self, *roles: str) -> "Table":
        """The table with these roles' values on every row, where they are written only when they change.

        Merged cells look like that once saved as CSV. A column with a few gaps, or with repeats, is left as it is.
        """
        table = self
        for role in filter(self.__contains__, roles):
            cells = self.text(role)
            written = cells[cells != ""]
            if cells.iloc[0] and 1 < len(written) <= 0.6 * len(cells) and (written != written.shift()).all():
                filled = written.reindex(cells.index).groupby(self.origin.sheet).ffill().fillna("")
                table, header = table.with_text(role, filled), self.header(role)
                note = tr("{file}: an empty cell under {header} repeats the one above.")
                self.ledger.note(note.format(file=self.sheets[0].file, header=header))
        return table

    def without_copies(self, *keys: pd.Series) -> "Table":
        """The table without each sheet or file whose every row is in one other, row numbers aside.

        That is a copy, or a month beside the whole year. Rows also differ if they do in one of `keys`.
        """
        headers = [header for header in self.cells if not self.is_row_number(header)]
        if len(self.sheets) == 1 or not headers:
            return self
        own = pd.concat([self.cells[headers], *(key[self.cells.index] for key in keys)], axis=1, ignore_index=True)
        rows = own.groupby(list(own), sort=False, dropna=False).ngroup()
        sheets = {position: set(each) for position, each in rows.groupby(self.origin.sheet)}
        table = self
        kept: list[Any] = []
        for position in sorted(sheets, key=lambda position: -len(sheets[position])):
            whole = next((other for other in kept if sheets[position] <= sheets[other]), None)
            if whole is None:
                kept.append(position)
            else:
                reason = tr("a copy of rows in {sheet}").format(sheet=self.sheets[whole])
                table = table.drop(table.origin.sheet == position, reason)
        return table

    def labels(self, column: str) -> pd.Series:
        """Names or identifiers. Spellings that differ only in width, case or spacing become the commonest of them."""
        spelling: dict[str, str] = {}
        labels = {}
        for text in self.text(column).value_counts().sort_index().sort_values(ascending=False, kind="stable").index:
            name = " ".join(unicodedata.normalize("NFKC", text).split())
            labels[text] = spelling.setdefault(name.casefold(), name)
        return self._each(column, self.text(column), labels.get).astype("str")

    def numbers(self, column: str) -> pd.Series:
        """Floats, NaN where empty."""
        return self._floats(column, values.number)

    def number_columns(self, headers: list[str]) -> pd.DataFrame:
        """`numbers` of many columns at once, which is far quicker for a wide table."""
        floats, plain = self._plain_floats(headers)
        for i in np.flatnonzero(~plain.all(axis=1)):
            floats[i] = self.numbers(headers[i])
        return pd.DataFrame(floats.T, self.cells.index, headers)

    def mileage(self, column: str) -> pd.Series:
        """Kilometres, from `K12+400` or plain numbers."""
        return self._floats(column, values.kilometres)

    def flags(self, column: str) -> pd.Series:
        """Booleans from 1/0, yes/no, 是/否 or a tick. Empty is no."""
        return self._each(column, self.text(column), values.flag).astype(bool)

    def is_numeric(self, column: str) -> bool:
        """Whether most filled cells hold numbers. `numbers` then names any that does not."""
        cells = pa.array(self.text(column))
        first = cells.filter(pc.not_equal(cells, ""))[:500].to_pylist()
        words = [cell for cell in first if not values.is_number(cell)]
        return len(first) - len(words) > sum(not values.is_blank(word) for word in words)

    def is_row_number(self, header: str) -> bool:
        return is_row_number(header) and self.is_numeric(header)

    def is_flag(self, column: str) -> bool:
        """Whether a column says yes or no, bar the odd slip, which `flags` then names."""
        counts = self.text(column).value_counts().drop("", errors="ignore")
        return 0 < len(counts) <= 8 and counts[list(map(values.is_flag, counts.index))].sum() > 0.9 * counts.sum()

    def matches(self, headers: list[str], pattern: str) -> np.ndarray:
        """Columns × rows: whether the whole cell matches, in any letter case. One pass serves a table of any width."""
        return fullmatch(stacked(self.cells[header] for header in headers), pattern).reshape(len(headers), len(self))

    def clock(self, column: str) -> pd.Series | None:
        """Seconds since midnight, if every cell is a time of day such as 8:05 or 08:05:30.5."""
        cells = self.text(column)
        is_clock = cells.str.fullmatch(r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?").all()
        return self._each(column, cells, values.seconds_of_day) if is_clock else None

    def dates(self, column: str) -> pd.Series:
        """Timestamps, NaT where empty. The order of day and month is worked out for each file."""
        cells, dates = self.text(column), np.empty(len(self), "datetime64[us]")
        files = pd.factorize(np.array([sheet.file for sheet in self.sheets]))[0][self.origin.sheet]
        for rows in pd.Series(files).groupby(files).indices.values():
            codes, texts = pd.factorize(cells.iloc[rows])
            first = cells.index[rows[~pd.Series(codes).duplicated()]]  # where each text is first seen, for messages
            dates[rows] = self._distinct_dates(column, pd.Series(texts, first)).to_numpy()[codes]
        return pd.Series(dates, cells.index)

    def date_headers(self, ignore: str = "") -> dict[str, pd.Timestamp]:
        """The headers without a role that are dates, once what the pattern `ignore` finds is taken from them."""
        bare = {header: re.sub(ignore, "", fold(header)).strip(" _-()") for header in self.others}
        dated = {header: text for header, text in bare.items() if values.is_date(text)}
        cells = pd.DataFrame({"heading": list(dated.values())}, dtype="str")  # read as one column would be
        origin = pd.DataFrame({"sheet": 0, "row": tr("of the header")}, cells.index)
        return dict(zip(dated, replace(self, cells=cells, origin=origin).dates("heading")))

    def dates_in_names(self, month_only: bool = False) -> pd.Series:
        """For each row, the date in the name of its sheet, or else of its file; NaT for none. See `names.date_in`."""
        found = []
        for sheet in self.sheets:
            try:
                in_sheet = names.date_in(sheet.name, self.dayfirst, month_only)
                found.append(in_sheet or names.date_in(sheet.file, self.dayfirst, month_only))
            except values.AmbiguousDate as problem:
                raise InputError(tr("{sheet}: its name {problem}").format(sheet=sheet, problem=problem)) from None
        return self.by_sheet(found, "datetime64[us]")

    def years_in_names(self) -> pd.Series:
        """For each row, the one year in the name of its sheet, or else of its file, as text; "" for none."""
        found = [names.year_in(sheet.name) or names.year_in(sheet.file) for sheet in self.sheets]
        return self.by_sheet(found, "str")

    def _distinct_dates(self, column: str, texts: pd.Series) -> pd.Series:
        dates = pd.to_datetime(texts.where(texts.str.fullmatch(_YEAR_FIRST)), format="ISO8601", errors="coerce")
        dates = dates.astype("datetime64[us]")
        if len(texts := texts[dates.isna()]):
            days, times = _days_and_times(texts)
            days = self._octobers(column, days)
            shown = {values.day_first(text) for text in days.unique()} - {None}
            dayfirst = shown.pop() if self.dayfirst is None and len(shown) == 1 else self.dayfirst
            midnight = self._each(column, days, partial(values.day, dayfirst=dayfirst)).astype("datetime64[us]")
            clock = pd.to_timedelta(self._each(column, times, values.seconds_of_day).astype(float), unit="s")
            dates[texts.index] = (midnight + clock).dt.as_unit("us")
        return dates

    def _mask(self, rows: Any) -> np.ndarray:
        return self.cells.index.isin(rows) if isinstance(rows, pd.Index) else np.asarray(rows, bool)

    def take(self, rows: Any) -> "Table":
        """These rows alone. Unlike `drop`, it enters nothing in the ledger."""
        rows = self._mask(rows)
        return replace(self, cells=self.cells[rows], origin=self.origin[rows])

    def drop(self, rows: Any, reason: str) -> "Table":
        """The table without these rows, which go into the ledger."""
        rows = self._mask(rows)
        if not rows.any():
            return self
        for position, numbers in self.origin.row[rows].groupby(self.origin.sheet[rows]):
            self.ledger.leave_out(self.sheets[position].file, self.sheets[position].name, numbers, reason)
        if rows.all():
            problem = tr("{sheet}: no row is left after leaving out those with this reason: {reason}.")
            raise self.error(problem, reason=reason)
        return self.take(~rows)

    def error(self, message: str, **fields: Any) -> InputError:
        """The error to raise about the whole table. Beside `fields`, the message may quote {sheet} and {headers}."""
        return InputError(message.format(sheet=self.sheets[0], headers=listed(self.cells), **fields))

    def refuse(self, rows: Any, column: str, problem: str) -> None:
        """Raise for the first of these rows, if there is one: "… '-3' {problem}"."""
        if (rows := self._mask(rows)).any():
            raise InputError(f"{self._cell(self.cells.index[rows.argmax()], column)} {problem}")

    def strays(self, column: str, parsed: pd.Series, by: pd.Series | None = None, spread: float = 0) -> pd.Series:
        """True where a column's `parsed` dates or numbers look mistyped. Each such cell is named in the ledger.

        Numbers are judged within the groups of `by`, whose range counts as at least `spread`.
        """
        if parsed.dtype.kind == "M":
            found, problem = stray_dates(parsed, self.cells), tr("is far from the dates around it. Check its year.")
        else:
            found, problem = stray_numbers(parsed, by, spread), tr("is far off the scale of the others. Check it.")
        self.name_cells(found, column, problem)
        return found

    def name_strays(self, rows: Any, column: str) -> None:
        """Warn of numbers that the caller found to be far off the scale, and leaves out."""
        self.name_cells(rows, column, tr("is far off the scale of the others, and was not used. Check it."))

    def name_cells(self, rows: Any, column: str, problem: str) -> None:
        """Warn of the cell in each of these rows, by file, row and column: "… '1500' {problem}"."""
        named = self.cells.index[self._mask(rows)]
        for index in named[:_MOST_NAMED]:
            self.ledger.warn(f"{self._cell(index, column)} {problem}")
        if len(named) > _MOST_NAMED:
            rest = tr("The same goes for {count} more cells in column {column}.")
            self.ledger.warn(rest.format(count=len(named) - _MOST_NAMED, column=self.header(column)))

    def _cell(self, index: int, column: str) -> str:
        sheet, row = self.origin.loc[index]
        place = tr("{sheet}, row {row}, column {column}: {cell!r}")
        cell = self.text(column)[index][:60]
        return place.format(sheet=self.sheets[sheet], row=row, column=self.header(column), cell=cell)

    def _each(self, column: str, cells: pd.Series, convert: Callable[[str], Any]) -> pd.Series:
        """Convert each distinct text once."""
        codes, distinct = pd.factorize(cells)
        converted = []
        for code, text in enumerate(distinct.tolist()):
            try:
                converted.append(convert(text))
            except ValueError as problem:
                self.refuse(cells.index[codes == code], column, str(problem))
        return pd.Series(converted).take(codes).set_axis(cells.index)

    def _plain_floats(self, headers: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Columns × rows of the numbers that Arrow can convert at once, and which cells are so, or empty."""
        cells = stacked(self.cells[header] for header in headers)
        shape = len(headers), len(self)
        if (commas := self._decimal_marks() == ",").any():  # there a point may mark thousands, and is not plain
            with_points = pc.replace_substring(pc.replace_substring(cells, ".", " "), ",", ".")
            cells = pc.if_else(np.tile(commas, len(headers)), with_points, cells)
        plain = fullmatch(cells, _PLAIN)
        floats = pc.cast(pc.if_else(plain, cells, None), pa.float64()).to_numpy(zero_copy_only=False)
        empty = pc.equal(cells, "").to_numpy(zero_copy_only=False)
        return floats.reshape(shape).copy(), (plain | empty).reshape(shape)

    def _decimal_marks(self) -> np.ndarray:
        return np.array([sheet.decimal or "" for sheet in self.sheets])[self.origin.sheet]

    def _floats(self, column: str, convert: Callable[..., float]) -> pd.Series:
        cells = self.text(column)
        (floats,), (plain,) = self._plain_floats([self.header(column)])
        if not plain.all():
            marks = self._decimal_marks()
            for mark in np.unique(marks[~plain]):
                rest = ~plain & (marks == mark)
                floats[rest] = self._each(column, cells[rest], partial(convert, decimal=str(mark) or None))
        return pd.Series(floats, cells.index, name=cells.name)

    def _octobers(self, column: str, days: pd.Series) -> pd.Series:
        """Excel stores the month 2017.10 as the number 2017.1."""
        distinct = pd.Series(days.unique())
        if distinct.str.fullmatch(r"\d{4}\.0\d").any():
            return days.str.replace(r"^(\d{4}\.1)$", r"\g<1>0", regex=True)
        for text in distinct[distinct.str.fullmatch(r"\d{4}\.1")]:
            if {text + "1"} == {text + "0", text + "1"} & set(distinct):
                self.refuse(days.index[days == text], column, tr("could be January or October. Write 2017-10"))
        return days
