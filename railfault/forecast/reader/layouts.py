"""From each layout of a failure file to one: a row per date and series, with a column per role.

The rows keep the table's index, so a row of the file that holds several figures appears several times. `header` then
says which column a figure came from.
"""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from railfault.forecast.reader.columns import amounts, dates, names_a_period, years
from railfault.forecast.reader.periods import FIELDS, days_per_row
from railfault.forecast.reader.strays import with_year_mended, without_stray_dates, without_stray_periods
from railfault.language import tr
from railfault.tables import Table
from railfault.tables.headers import is_row_number, override

_SUM = r"(?i)(grand )?total|sum(mary)?|average|mean|.*([合总小累]\s*计|汇总表?)|总数|总表|全年|平均值?"


def long_rows(table: Table, keep_duplicates: bool = False) -> tuple[pd.DataFrame, Table]:
    """The rows, and the table without those that were left out."""
    table = table.with_roles(unit=None)  # in a table by month, a column headed "gate" is a series like any other
    table = table.filled_down("year", "series", *["date"] * ("count" in table or "rate" in table))
    if "date" not in table and len(months := _month_columns(table)) > 1:
        if not keep_duplicates:
            table = table.without_copies(years(table, months[0], needed=False))
        rows = _months_across(table, months)
    else:
        rows, table = _dates_down(table if "date" in table else _dated_by_name(table), keep_duplicates)
    return _without_summary(*without_stray_periods(rows, table))


def is_by_month(rows: pd.DataFrame) -> bool:
    """Whether the rows state each month's figure, as against a log of failures."""
    if "count" not in rows:
        return "rate" in rows
    return rows.date.nunique() == rows.date.dt.to_period("M").nunique()


def _dates_down(table: Table, keep_duplicates: bool) -> tuple[pd.DataFrame, Table]:
    """A log, or a table with a date in each row."""
    table = with_year_mended(table, [table.text(role) for role in ("date", "series") if role in table])
    when = dates(table)
    table = without_stray_dates(table.drop(when.isna(), tr("no date")), when.dropna())
    rows = pd.DataFrame({"date": when[table.cells.index], "series": _names(table, "series" * ("series" in table))})
    rows = rows.assign(**{role: amounts(table, [role])[role] for role in ("count", "rate", "fleet") if role in table})
    rows = rows.assign(**{role: table.numbers(role) for role in FIELDS if role in table and table.is_numeric(role)})
    if not keep_duplicates:
        table = _without_repeats(table, rows)
        rows = rows.loc[table.cells.index]
    if headers := _series_columns(table, rows):
        rows = _melted(table, rows, headers)
        if "series" not in table:
            rows["series"] = rows.header
        elif len(headers) > 1:
            rows["series"] = rows.series + " " + rows.header
        return rows, table
    if "count" not in rows and "rate" not in rows:
        _refuse_a_table_as_a_log(table, rows.date)
    if "count" in rows and not is_by_month(rows) and not days_per_row(rows.date):
        table.refuse(rows["count"].isna(), "count", tr("is empty: give the number of failures"))
    if "series" not in table and table.others:
        note = tr("All rows are one series. {setting} splits them by a column.")
        table.ledger.notes.append(note.format(setting=override("series", "HEADER")))
    if "count" in rows or "rate" in rows:
        rows["header"] = table.header("count" if "count" in rows else "rate")
    return rows, table


def _refuse_a_table_as_a_log(table: Table, when: pd.Series) -> None:
    """Equally many rows in every month or week are a row per series, and counting them would ignore their figures."""
    sizes = when.value_counts()
    by_period = when.dt.day.eq(1).all() or when.dt.is_month_end.all() or days_per_row(when)
    if "series" in table or not by_period or len(sizes) < 6 or sizes.eq(sizes.max()).mean() < 0.8 or sizes.max() < 2:
        return
    figures = [name for name in table.others if table.is_numeric(name) and not is_row_number(name)]
    if figures:
        message = tr(
            "{sheet} has {count} rows for each date, so it is no log of failures. "
            "Name the column of figures, as in {figures}, and that of the parts with {series}"
        )
        settings = {"figures": override("count", figures[-1]), "series": override("series", "HEADER")}
        raise table.error(message, count=sizes.max(), **settings)


def _melted(table: Table, rows: pd.DataFrame, headers: list[str]) -> pd.DataFrame:
    """`rows` once for each of `headers`, with that column's figures as the count."""
    repeated = rows.iloc[np.tile(np.arange(len(rows)), len(headers))]
    header = pd.array(headers, dtype="str").repeat(len(rows))
    return repeated.assign(count=amounts(table, headers).to_numpy().T.ravel(), header=header)


def _names(table: Table, column: str) -> pd.Series:
    return table.labels(column).replace("", "(blank)") if column else pd.Series("failures", table.cells.index)


def _without_repeats(table: Table, rows: pd.DataFrame) -> Table:
    # Two rows that hold nothing but the same day may well be two failures.
    may_repeat = table.others or is_by_month(rows) or (rows.date != rows.date.dt.normalize()).any()
    if may_repeat and rows.duplicated().any():
        # Two depots' sheets may well give the same small figure for a month.
        by_period = is_by_month(rows) or ("count" in rows and days_per_row(rows.date)) or _series_columns(table, rows)
        sheet = [table.origin.sheet] if by_period else []
        repeats = pd.concat([rows, table.cells[table.others], *sheet], axis=1, ignore_index=True).duplicated()
        table = table.drop(repeats, tr("a repeat of an earlier row"))
    return table.without_copies(rows.date)


def _series_columns(table: Table, rows: pd.DataFrame) -> list[str]:
    """The numeric columns of a table that has one row a month, week or day, and no column known as the count."""
    if "count" in rows or "rate" in rows:
        return []
    weekly = days_per_row(rows.date)
    daily = (rows.date.drop_duplicates().sort_values().diff() == pd.Timedelta(days=1)).mean() > 0.7
    period = rows.date if weekly or daily else rows.date.dt.to_period("M")
    if pd.concat([period, rows.series, table.origin.sheet], axis=1).duplicated().sum() > len(rows) // 12:
        return []
    figures = [name for name in table.others if not (is_row_number(name) or re.fullmatch(f"{_SUM}|id", name))]
    if not figures:
        return []
    # One pass settles the plain columns, which `is_numeric` would be slow at in a wide table.
    numbers = table.matches(figures, r"([0-9]+(\.[0-9]+)?)?").all(axis=1)
    plain = np.asarray(numbers & ~table.matches(figures, "").all(axis=1))
    numeric = [name for i, name in enumerate(figures) if plain[i] or table.is_numeric(name)]
    regular = weekly or rows.date.dt.day.eq(1).all() or rows.date.dt.is_month_end.all()
    return numeric if regular or numeric == table.others or (daily and numeric == figures) else []


def _month_columns(table: Table) -> list[str]:
    """The columns that are headed by a date, month or week."""
    if not table.sheets[0].has_header:  # its columns are numbered, and the numbers are no months
        return []
    return list(table.date_headers() | dict.fromkeys(filter(names_a_period, table.others)))


def _months_across(table: Table, months: list[str]) -> pd.DataFrame:
    """A table with a row per series and a column per month or week. The year may be the row's."""
    taken = set(months)
    labels = [
        name for name in table.others if not (name in taken or re.fullmatch(_SUM, name) or table.is_row_number(name))
    ]
    for name in labels.copy():
        if (first := re.sub(r" \(\d+\)$", "", name)) in taken:  # as the reader numbers a repeated header
            message = tr("{sheet}: two columns are headed {column}. The second is left out. Check its date.")
            table.ledger.warn(message.format(sheet=table.sheets[0], column=first))
            labels.remove(name)
    names = _names(table, "series" if "series" in table else next(iter(labels), ""))
    table = with_year_mended(table, [names])
    days = {header: np.full(len(table), day.to_datetime64()) for header, day in table.date_headers().items()}
    for header in filter(names_a_period, months):
        days[header] = dates(table.with_roles(date=header).with_text(header, pd.Series(header, names.index))).to_numpy()
    return _melted(table, names.to_frame("series"), months).assign(date=np.concatenate([days[name] for name in months]))


def _dated_by_name(table: Table) -> Table:
    """A sheet or file per month, without a date column: its name gives the month."""
    month = table.dates_in_names(month_only=True)
    if "count" not in table or month.isna().any():
        table.header("date")
    return replace(table, cells=table.cells.assign(**{"(month)": month.dt.strftime("%Y-%m")})).with_roles(
        date="(month)"
    )


def _without_summary(rows: pd.DataFrame, table: Table) -> tuple[pd.DataFrame, Table]:
    """A summary sheet that is laid out like the others would count every failure twice."""
    if len(table.sheets) == 1 or "count" not in rows:
        return rows, table
    sheet = table.origin.sheet[rows.index].to_numpy()
    named = [i for i, each in enumerate(table.sheets) if re.fullmatch(_SUM, each.name or each.file.rsplit(".")[0])]
    summary = np.isin(sheet, named)
    if summary.any() and np.isclose(rows["count"][summary].sum(), rows["count"][~summary].sum()):
        table = table.drop(rows.index[summary], tr("sums up the other sheets"))
        rows = rows[~summary]
        sheet = sheet[~summary]
    places = rows.assign(sheet=sheet).dropna(subset="count").drop_duplicates(["date", "series", "sheet"])
    if is_by_month(rows) and places.duplicated(["date", "series"]).any():
        table.ledger.note(tr("Several sheets or files give a figure for the same month and series. They are added up."))
    return rows, table
