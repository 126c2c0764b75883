"""The user's failure log or monthly table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from railfault import InputError
from railfault.forecast.monthly import (
    FIELDS,
    Failures,
    count_monthly,
    fleet_frame,
    month_range,
    monthly_fields,
    part_months,
)
from railfault.tables import Ledger, Paths, Role, Table, read_table, values

MAX_CELLS = 20_000_000  # months × series
ROLES = {
    "date": Role(
        "failure date, failure time, fault date, fault time, 故障日期, 故障时间, 故障发生时间"
        ", 发生日期, 发生时间"
        "> date, datetime, date time, timestamp, 日期, 日期时间, 报修日期, 报修时间, report date, reported"
        ", incident date"
        "> month, year month, period, 月份, 年月, 月, 统计月份, ds > time, 时间"
    ),
    "year": Role("year, 年, 年份, 年度"),
    "series": Role(
        "series, 序列, 系列, unique id > code, fault code, failure code, 故障代码, 故障码"
        "> component, part, subsystem, 部件, 故障部件, 模块, 故障模块 > equipment type, 设备类型, 设备类别"
        "> fault type, failure type, category, 故障类型, 故障类别"
    ),
    "count": Role(
        "failures, faults, failure count, fault count, 故障数, 故障次数, 故障数量, 故障件数 > count, 次数, 数量, 件数"
    ),
    "rate": Role("rate, failure rate, 故障率, 月故障率"),
    "fleet": Role(
        "fleet, fleet size, units, units in service, 在役数量, 在役台数, 设备数"
        ", 设备数量, 设备总数, 台数, 闸机数, 闸机数量"
    ),
    "current": Role("current, motor current, 电流, 电机电流, 电机运行电流"),
    "gap": Role("gap, door gap, 间隙, 间隙值, 扇门间隙, 扇门门体与中门间隙值"),
    "noise": Role("noise, 噪声, 噪声值, 运行噪声, 运行噪声值"),
}
_NOT_A_SERIES = r"(?i)(grand )?total|sum|no\.?|index|id|column 1|序号|[合总小]计"


def read(path: Paths, columns: Mapping[str, str | None] | None = None, **options: Any) -> pd.DataFrame:
    """Failures per month: a monthly PeriodIndex, and a column per series. The options are those of `read_failures`."""
    return read_failures(path, columns, **options).counts


def read_failures(
    path: Paths,
    columns: Mapping[str, str | None] | None = None,
    *,
    series: Sequence[str] | None = None,
    fleet: float | str | None = None,
    unrecorded: Sequence[str] | None = None,
    keep_duplicates: bool = False,
    keep_part_months: bool = False,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    ledger: Ledger | None = None,
) -> Failures:
    """Read a log with a row per failure, or a table by month.

    `series` keeps only the named ones. `fleet` is a number, or a file with a month and a fleet size in each row.
    `unrecorded` lists the months in which no log was kept; by default, a silence that chance cannot explain.
    """
    table = read_table(path, ROLES, columns, ledger=ledger, dayfirst=dayfirst, decimal=decimal)
    rows, table = _months_across(table) if "date" not in table else _rows(table, keep_duplicates)
    for absent in sorted(set(map(str, series or [])) - set(rows.series.unique())):
        raise InputError(f"There is no series {absent}. Found: {', '.join(rows.series.unique()[:40])}.")
    if rows.series.nunique() * len(month_range(rows.date.dt.to_period("M"))) > MAX_CELLS:
        raise InputError(f"Months × series exceed the limit of {MAX_CELLS:,}. Is the series column the right one?")
    if isinstance(fleet, int | float) or fleet is None:
        size = fleet if fleet is not None or "fleet" not in rows else _fleet(rows)
    else:
        sizes = read_table(fleet, ROLES, ledger=table.ledger, dayfirst=dayfirst, decimal=decimal)
        sizes.header("fleet" if "count" not in sizes else "count")
        size = _fleet(_rows(sizes, False)[0].rename(columns={} if "fleet" in sizes else {"count": "fleet"}))
    skipped = None if unrecorded is None else [pd.Period(values.day(str(month)), "M") for month in unrecorded]
    if _is_by_month(rows):
        counts = _by_month(rows, "count" if "count" in rows else "rate", "sum")
        counts[counts.index.isin(skipped or [])] = float("nan")
    else:
        parts = [] if keep_part_months else part_months(rows.date)
        months = rows.date.dt.to_period("M")
        table = table.drop(months.isin(parts), "in a part month (data.keep_part_months=true keeps it)")
        counts = count_monthly(rows, skipped).drop(parts)
    if series is not None:
        counts = counts[[str(name) for name in series]]
        if table.cells.index.is_unique and "series" in table:
            table = table.drop(
                ~rows.series[table.cells.index].isin(counts.columns), "in a series that was not asked for"
            )
    counts = counts.loc[: counts.last_valid_index()].dropna(axis=1, how="all")
    if counts.empty:
        raise InputError(f"{table.sheets[0]} holds no recorded month.")
    if len(gaps := counts.index[counts.isna().all(axis=1)]):
        listed = ", ".join(map(str, gaps[:24]))
        table.ledger.note(f"Taken as unrecorded, not as zero: {listed}. For a log, data.unrecorded overrides this.")
    units = None if size is None else fleet_frame(size, counts)
    if "rate" in rows and "count" not in rows and units is not None:
        counts = counts * units
    return Failures(counts, units, monthly_fields(rows, counts.index))


def _is_by_month(rows: pd.DataFrame) -> bool:
    """Whether the rows state each month's figure, so that a month without a row is unknown rather than zero."""
    one_date_a_month = rows.date.nunique() == rows.date.dt.to_period("M").nunique()
    return ("count" in rows and one_date_a_month) or ("rate" in rows and "count" not in rows)


def _by_month(rows: pd.DataFrame, column: str, how: str) -> pd.DataFrame:
    months = rows.date.dt.to_period("M")
    cells = rows.dropna(subset=column).groupby([months, "series"])[column].agg(how).unstack()
    return cells.reindex(month_range(months)).rename_axis(columns=None)


def _fleet(rows: pd.DataFrame) -> pd.DataFrame | pd.Series:
    sizes = _by_month(rows, "fleet", "sum" if _is_by_month(rows) else "max")
    return sizes.iloc[:, 0] if sizes.shape[1] == 1 else sizes


def _amounts(table: Table, column: str) -> pd.Series:
    percent = table.text(column).str.endswith(("%", "％"))
    bare = replace(table, cells=table.cells.assign(**{table.header(column): table.text(column).str.rstrip("%％")}))
    amounts = bare.numbers(column)
    table.refuse(amounts < 0, column, "is negative")
    return amounts.mask(percent | bool(re.search("[%％]", table.header(column))), amounts / 100)


def _dates(table: Table) -> pd.Series:
    month = (
        table.text("date").str.extract(r"(?i)^(\d{1,2})月?份?$|^([a-z]{3,9})$").bfill(axis=1)[0]
        if "year" in table
        else None
    )
    if month is not None and month.notna().any():
        joined = table.text("year").str.rstrip("年") + "-" + month
        table = replace(table, cells=table.cells.assign(**{table.header("date"): joined.fillna(table.text("date"))}))
    return table.dates("date")


def _rows(table: Table, keep_duplicates: bool) -> tuple[pd.DataFrame, Table]:
    """A frame with a column per role, from a table that has a date in each row."""
    dates = _dates(table)
    table = table.drop(dates.isna(), "no date")
    dates = dates.dropna()
    _refuse_stray_dates(table, dates)
    rows = pd.DataFrame({"date": dates, "series": table.labels("series") if "series" in table else "failures"})
    rows["series"] = rows.series.replace("", "(blank)")
    rows = rows.assign(**{role: _amounts(table, role) for role in ("count", "rate", "fleet") if role in table})
    rows = rows.assign(**{role: table.numbers(role) for role in FIELDS if role in table and table.is_numeric(role)})
    # Two rows that hold nothing but the same day may well be two failures.
    if not keep_duplicates and (table.others or _is_by_month(rows) or (dates != dates.dt.normalize()).any()):
        repeats = pd.concat([rows, table.cells[table.others]], axis=1, ignore_index=True).duplicated()
        table, rows = table.drop(repeats, "a repeat of an earlier row"), rows[~repeats]
    if names := _series_columns(table, rows):
        prefix = rows.series + " " if "series" in table else ""
        return pd.concat(rows.assign(count=_amounts(table, name), series=prefix + name) for name in names), table
    if "count" in rows and not _is_by_month(rows):
        table.refuse(rows["count"].isna(), "count", "is empty: give the number of failures")
    return rows, table


def _series_columns(table: Table, rows: pd.DataFrame) -> list[str]:
    """The numeric columns of a table that has one row a month and no column known as the count."""
    if {"count", "rate"} & set(rows) or rows.assign(date=rows.date.dt.to_period("M")).duplicated(
        ["date", "series"]
    ).any():
        return []
    names = [name for name in table.others if not re.fullmatch(_NOT_A_SERIES, name) and table.is_numeric(name)]
    by_month = rows.date.dt.day.eq(1).all() or rows.date.dt.is_month_end.all() or names == table.others
    return names if by_month else []


def _refuse_stray_dates(table: Table, dates: pd.Series) -> None:
    """A mistyped year would add years of false zeros."""
    years = pd.Series(sorted(dates.dt.year.unique()))
    stretch = dates.dt.year.map(dict(zip(years, (years.diff() > 3).cumsum())))
    stray = stretch.map(stretch.value_counts()) < min(4, len(dates) / 10)
    table.refuse(stray, "date", "lies years from all the other dates. Correct or remove the row")


def _months_across(table: Table) -> tuple[pd.DataFrame, Table]:
    """A table with a row per series and a column per month."""
    months = {}
    for header in table.others:
        try:
            months[header] = values.day(re.sub(values.TIME, "", header), table.dayfirst)
        except ValueError:
            continue
    if len(months) < 2:
        table.header("date")
    label = "series" if "series" in table else next((name for name in table.others if name not in months), None)
    names = table.labels(label) if label else pd.Series("failures", table.cells.index)
    each = [
        pd.DataFrame({"date": month, "series": names, "count": _amounts(table, name)}) for name, month in months.items()
    ]
    return pd.concat(each), table
