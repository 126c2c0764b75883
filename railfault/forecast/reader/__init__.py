"""The user's failure log or monthly table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from railfault import InputError
from railfault.forecast.reader.columns import ROLES
from railfault.forecast.reader.layouts import is_by_month, long_rows
from railfault.forecast.reader.monthly import (
    Failures,
    count_monthly,
    fleet_frame,
    month_range,
    monthly_fields,
    part_months,
)
from railfault.tables import Ledger, Paths, Table, read_table, values
from railfault.tables.headers import usual_headers_only

MAX_CELLS = 20_000_000  # months × series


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
    rows, table = long_rows(table, keep_duplicates)
    _check_series(rows, series)
    skipped = None if unrecorded is None else [pd.Period(values.day(str(month)), "M") for month in unrecorded]
    if is_by_month(rows):
        counts = _by_month(rows, "count" if "count" in rows else "rate", "sum")
        counts[counts.index.isin(skipped or [])] = float("nan")
    else:
        parts = [] if keep_part_months else part_months(rows.date)
        months = rows.date.dt.to_period("M")
        table = table.drop(months.isin(parts), "in a part month (data.keep_part_months=true keeps it)")
        counts = count_monthly(rows, skipped).drop(parts)
    if series is not None:
        counts = counts[[str(name) for name in series]]
        asked = rows.index[rows.series.isin(counts.columns)]
        table = table.drop(~table.cells.index.isin(asked), "in a series that was not asked for")
    counts = _recorded(counts, table)
    size = _fleet(fleet, rows, table, decimal)
    units = None if size is None else fleet_frame(size, counts)
    if "rate" in rows and "count" not in rows and units is not None:
        counts = counts * units
    return Failures(counts, units, monthly_fields(rows, counts.index))


def _check_series(rows: pd.DataFrame, asked: Sequence[str] | None) -> None:
    found = rows.series.unique()
    for absent in sorted(set(map(str, asked or [])) - set(found)):
        raise InputError(f"There is no series {absent}. Found: {', '.join(found[:40])}.")
    if len(found) * len(month_range(rows.date.dt.to_period("M"))) > MAX_CELLS:
        raise InputError(f"Months × series exceed the limit of {MAX_CELLS:,}. Is the series column the right one?")


def _by_month(rows: pd.DataFrame, column: str, how: str) -> pd.DataFrame:
    rows = rows.assign(month=rows.date.dt.to_period("M"))
    cells = rows.dropna(subset=column).groupby(["month", "series"])[column].agg(how).unstack()
    return cells.reindex(month_range(rows.month)).rename_axis(columns=None)


def _recorded(counts: pd.DataFrame, table: Table) -> pd.DataFrame:
    """The counts up to the last recorded month, with a note on the gaps before it."""
    counts = counts.loc[: counts.last_valid_index()].dropna(axis=1, how="all")
    if counts.empty:
        raise InputError(f"{table.sheets[0]} holds no recorded month.")
    if len(gaps := counts.index[counts.isna().all(axis=1)]):
        listed = ", ".join(map(str, gaps[:24]))
        table.ledger.note(f"Taken as unrecorded, not as zero: {listed}. For a log, data.unrecorded overrides this.")
    return counts


def _fleet(
    fleet: float | str | None, rows: pd.DataFrame, table: Table, decimal: str | None
) -> float | pd.DataFrame | pd.Series | None:
    """The units in service: the number given, or by month from the file given or from the rows' own column."""
    if isinstance(fleet, int | float) or (fleet is None and "fleet" not in rows):
        return fleet
    if fleet is not None:
        with usual_headers_only(ROLES):
            own = read_table(fleet, ROLES, ledger=table.ledger, dayfirst=table.dayfirst, decimal=decimal)
            own.header("fleet" if "count" not in own else "count")
            rows = long_rows(own)[0].rename(columns={} if "fleet" in own else {"count": "fleet"})
    sizes = _by_month(rows, "fleet", "sum" if is_by_month(rows) else "max")
    return sizes.iloc[:, 0] if sizes.shape[1] == 1 else sizes
