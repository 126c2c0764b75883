"""From each layout of a failure file to one: a row per date and series, with a column per role.

The rows keep the table's index, so a row of the file that holds several figures appears several times.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from railfault.forecast.reader.columns import amounts, dates, in_names, month_number, years
from railfault.forecast.reader.monthly import FIELDS
from railfault.tables import Table, values
from railfault.tables.headers import is_row_number, override

_SUM = r"(?i)(grand )?total|sum(mary)?|average|mean|.*([合总小累]\s*计|汇总表?)|总数|总表|全年|平均值?"
_MONTH_IN_NAME = r"(?<!\d)(?:19|20)\d\d(?:年\d{1,2}月|[-._]\d{1,2}|[01]\d)(?![-._]?\d)"


def long_rows(table: Table, keep_duplicates: bool = False) -> tuple[pd.DataFrame, Table]:
    """The rows, and the table without those that were left out."""
    table = table.filled_down("year", "series", *["date"] * ("count" in table or "rate" in table))
    if "date" in table:
        rows, table = _dates_down(table, keep_duplicates)
    elif len(months := _month_columns(table)) > 1:
        table = table if keep_duplicates else table.without_copies(years(table))
        rows = _months_across(table, months)
    else:
        rows, table = _dates_down(_dated_by_name(table), keep_duplicates)
    return _without_summary(rows, table)


def is_by_month(rows: pd.DataFrame) -> bool:
    """Whether the rows state each month's figure, so that a month without a row is unknown rather than zero."""
    if "count" not in rows:
        return "rate" in rows
    return rows.date.nunique() == rows.date.dt.to_period("M").nunique()


def _dates_down(table: Table, keep_duplicates: bool) -> tuple[pd.DataFrame, Table]:
    """A log, or a monthly table with a date in each row."""
    when = dates(table)
    table, when = table.drop(when.isna(), "no date"), when.dropna()
    _refuse_stray_dates(table, when)
    rows = pd.DataFrame({"date": when, "series": _names(table, "series" if "series" in table else None)})
    rows = rows.assign(**{role: amounts(table, role) for role in ("count", "rate", "fleet") if role in table})
    rows = rows.assign(**{role: table.numbers(role) for role in FIELDS if role in table and table.is_numeric(role)})
    if not keep_duplicates:
        table = _without_repeats(table, rows)
        rows = rows.loc[table.cells.index]
    if names := _series_columns(table, rows):
        prefix = rows.series + " " if "series" in table else ""
        series = [prefix + name for name in names] if len(names) > 1 or "series" not in table else [rows.series]
        return pd.concat(rows.assign(count=amounts(table, name), series=s) for name, s in zip(names, series)), table
    if "count" in rows and not is_by_month(rows):
        table.refuse(rows["count"].isna(), "count", "is empty: give the number of failures")
    if "series" not in table and table.others:
        table.ledger.notes.append(f"All rows are one series. {override('series', 'HEADER')} splits them by a column.")
    return rows, table


def _names(table: Table, column: str | None) -> pd.Series:
    return table.labels(column).replace("", "(blank)") if column else pd.Series("failures", table.cells.index)


def _without_repeats(table: Table, rows: pd.DataFrame) -> Table:
    # Two rows that hold nothing but the same day may well be two failures.
    if table.others or is_by_month(rows) or (rows.date != rows.date.dt.normalize()).any():
        # Two depots' sheets may well give the same small figure for a month.
        sheet = [table.origin.sheet] if is_by_month(rows) or _series_columns(table, rows) else []
        repeats = pd.concat([rows, table.cells[table.others], *sheet], axis=1, ignore_index=True).duplicated()
        table = table.drop(repeats, "a repeat of an earlier row")
    return table.without_copies(rows.date)


def _series_columns(table: Table, rows: pd.DataFrame) -> list[str]:
    """The numeric columns of a table that has one row a month and no column known as the count."""
    if "count" in rows or "rate" in rows:
        return []
    if pd.concat([rows.date.dt.to_period("M"), rows.series, table.origin.sheet], axis=1).duplicated().any():
        return []
    names = [name for name in _figures(table) if table.is_numeric(name)]
    by_month = rows.date.dt.day.eq(1).all() or rows.date.dt.is_month_end.all() or names == table.others
    return names if by_month else []


def _figures(table: Table) -> list[str]:
    """The headers without a role, less row numbers and totals."""
    return [name for name in table.others if not (is_row_number(name) or re.fullmatch(f"{_SUM}|id", name))]


def _refuse_stray_dates(table: Table, when: pd.Series) -> None:
    """A mistyped year would add years of false zeros."""
    seen = pd.Series(sorted(when.dt.year.unique()))
    stretch = when.dt.year.map(dict(zip(seen, (seen.diff() > 3).cumsum())))
    stray = stretch.map(stretch.value_counts()) < min(4, len(when) / 10)
    table.refuse(stray, "date", "lies years from all the other dates. Correct or remove the row")


def _month_columns(table: Table) -> dict[str, pd.Series]:
    """Each column that is headed by a month, and its date in each row, since a year may be the row's."""
    # Read together, so that the others show whether 2017.1 is October, and whether 01/02/2017 is in February.
    dated = [header for header in table.others if _is_date(header, table.dayfirst)]
    months = {header: pd.Series(day, table.cells.index) for header, day in zip(dated, table.header_dates(dated))}
    for header in table.others:
        if number := month_number(header):
            year = years(table)
            table.refuse(year == "", header, "has no year. Add a year column, or put it in the sheet's name")
            months[header] = table.with_text(header, year + f"-{number}").dates(header)
    return months


def _is_date(header: str, dayfirst: bool | None) -> bool:
    try:
        return values.day(re.sub(values.TIME, "", header), dayfirst) is not None
    except ValueError as problem:
        return "dayfirst" in str(problem)


def _months_across(table: Table, months: dict[str, pd.Series]) -> pd.DataFrame:
    """A table with a row per series and a column per month."""
    labels = [name for name in table.others if name not in months and not re.fullmatch(_SUM, name)]
    labels = [name for name in labels if not (is_row_number(name) and table.is_numeric(name))]
    names = _names(table, "series" if "series" in table else next(iter(labels), None))
    each = [names.to_frame("series").assign(date=when, count=amounts(table, name)) for name, when in months.items()]
    return pd.concat(each)


def _dated_by_name(table: Table) -> Table:
    """A sheet or file per month, without a date column: its name gives the month."""
    month = in_names(table, _MONTH_IN_NAME)
    if "count" not in table or (month == "").any():
        table.header("date")
    return replace(table, cells=table.cells.assign(**{"(month)": month}), roles=table.roles | {"date": "(month)"})


def _without_summary(rows: pd.DataFrame, table: Table) -> tuple[pd.DataFrame, Table]:
    """A summary sheet that is laid out like the others would count every failure twice."""
    if len(table.sheets) == 1 or "count" not in rows:
        return rows, table
    sheet = table.origin.sheet[rows.index].to_numpy()
    named = [i for i, each in enumerate(table.sheets) if re.fullmatch(_SUM, each.name or each.file.rsplit(".")[0])]
    summary = np.isin(sheet, named)
    if summary.any() and np.isclose(rows["count"][summary].sum(), rows["count"][~summary].sum()):
        table = table.drop(table.cells.index.isin(rows.index[summary]), "sums up the other sheets")
        rows, sheet = rows[~summary], sheet[~summary]
    places = rows.assign(sheet=sheet).dropna(subset="count").drop_duplicates(["date", "series", "sheet"])
    if is_by_month(rows) and places.duplicated(["date", "series"]).any():
        table.ledger.note("Several sheets or files give a figure for the same month and series. They are added up.")
    return rows, table
