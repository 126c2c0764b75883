"""The user's failure log, or table by month or week."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from railfault import InputError, limits
from railfault.forecast.reader import periods
from railfault.forecast.reader.columns import ROLES, unit_names
from railfault.forecast.reader.layouts import is_by_month, long_rows
from railfault.forecast.reader.periods import FREQUENCIES, Failures
from railfault.forecast.reader.strays import misspelt_series, name_doubled, stray_figures
from railfault.language import tr
from railfault.tables import Ledger, Paths, Table, listed, read_table, values
from railfault.tables.headers import usual_headers_only


def read(path: Paths, columns: Mapping[str, str | None] | None = None, **options: Any) -> pd.DataFrame:
    """Failures per period: a PeriodIndex, and a column per series. The parameters are those of `read_failures`."""
    return read_failures(path, columns, **options).counts


def read_failures(
    path: Paths,
    columns: Mapping[str, str | None] | None = None,
    *,
    period: str = "month",
    series: Sequence[str] | None = None,
    fleet: float | str | None = None,
    unrecorded: Sequence[str] | None = None,
    keep_duplicates: bool = False,
    keep_part_months: bool = False,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    ledger: Ledger | None = None,
) -> Failures:
    """Read a log with a row per failure, or a table by month or week.

    Parameters
    ----------
    path : path or list of paths
        Files, folders or globs.
    columns : dict, optional
        The header of each role that is not recognised.
    period : {"month", "week"}
        What the failures are counted by. Weeks run from Monday to Sunday.
    series : list of str, optional
        The series to keep.
    fleet : number or path, optional
        The units in service, or a file with a month and a fleet size in each row.
    unrecorded : list of str, optional
        The months, or a day of each week, with no log. By default, silences that chance cannot explain.
    keep_duplicates : bool
        Whether to count rows that repeat an earlier one.
    keep_part_months : bool
        Whether to count a first or last period that the log seems to cover only in part.
    dayfirst, decimal : optional
        The order of day and month, and the decimal mark, where the file does not show them.
    ledger : Ledger, optional
        Receives the account of what was read.
    """
    if period not in FREQUENCIES:
        raise InputError(f"The period is month or week, not {period!r}.")
    frequency = FREQUENCIES[period]
    table = read_table(path, ROLES, columns, ledger=ledger, dayfirst=dayfirst, decimal=decimal)
    unit_header = table.roles.get("unit")
    rows, table = long_rows(table, keep_duplicates)
    rows["period"] = rows.date.dt.to_period(frequency)
    asked = None if series is None else [str(name) for name in series]
    _check_size(rows, asked)

    days = periods.days_per_row(rows.date)
    by_period = is_by_month(rows) or bool(days and "header" in rows)
    if by_period or days:
        counts = _from_table(rows, table, days, frequency)
    else:
        counts, table = _from_log(rows, table, frequency, keep_part_months, find_unrecorded=unrecorded is None)
    counts[counts.index.isin([pd.Period(values.day(str(day)), frequency) for day in unrecorded or []])] = np.nan
    if asked is not None:
        counts = counts[asked]
        wanted = rows.index[rows.series.isin(asked)]
        table = table.drop(table.cells.index.difference(wanted), tr("in a series that was not asked for"))
    counts = _recorded(counts, table)

    size = _fleet(fleet, rows, table, frequency, decimal)
    in_service = None if size is None else periods.fleet_frame(size, counts)
    if "rate" in rows and "count" not in rows and in_service is not None:
        counts = counts * in_service
    used = rows[rows.index.isin(table.cells.index)]
    units = cells = None
    if by_period:
        cells = used[["period", "series"]].join(table.where)
    elif unit_header and not used.index.has_duplicates:
        units = used.assign(unit=unit_names(table, unit_header), count=used.get("count", 1))
        units = units.loc[units.unit != "", ["period", "unit", "count"]]
    fields = periods.mean_fields(rows, counts.index)
    return Failures(counts, in_service, fields, units, cells, _counted(used, table), misspelt_series(table))


def _check_size(rows: pd.DataFrame, asked: Sequence[str] | None) -> None:
    found = pd.Index(rows.series.unique())
    periods.check_series(asked or [], found)
    if len(found) * len(periods.period_range(rows.period)) > limits.FORECAST_CELLS:
        message = tr("Periods × series exceed the limit of {limit:,}. Is the series column the right one?")
        raise InputError(message.format(limit=limits.FORECAST_CELLS))


def _from_log(
    rows: pd.DataFrame, table: Table, frequency: str, keep_parts: bool, find_unrecorded: bool
) -> tuple[pd.DataFrame, Table]:
    _refuse_weeks_from_months(frequency, rows.date.nunique() > 1 and (rows.date.dt.day == 1).all())
    if "count" in rows:
        rows.loc[stray_figures(table, rows, "count"), "count"] = 0
    parts = [] if keep_parts else periods.part_periods(rows.date, frequency)
    table = table.drop(
        rows.index[rows.period.isin(parts)], tr("in a part month or week (data.keep_part_months=true keeps it)")
    )
    return periods.count_log(rows, frequency, find_unrecorded).drop(parts), table


def _from_table(rows: pd.DataFrame, table: Table, days: int | None, frequency: str) -> pd.DataFrame:
    """Counts from rows that are dated by their month or, with `days`, by their week."""
    _refuse_weeks_from_months(frequency, not days)
    if not days or (days, frequency) == (7, FREQUENCIES["week"]):
        _refuse_quarters(rows.period)
        return _tabulated(rows, table, rows.period, periods.period_range(rows.period))
    step = pd.Timedelta(days=days)
    latest = rows.date.max().normalize()
    slots = latest + ((rows.date - latest) / step).round() * step
    counts = _tabulated(rows, table, slots, pd.date_range(slots.min(), slots.max(), freq=step))
    note = tr("Each row stands for {days} days from its date, and is shared out by day among the periods.")
    table.ledger.note(note.format(days=days))
    counts = periods.spread_over_periods(counts, days, frequency)
    return counts.loc[counts.first_valid_index() : counts.last_valid_index()]


def _tabulated(rows: pd.DataFrame, table: Table, slots: pd.Series, every: pd.Index) -> pd.DataFrame:
    """`periods.tabulate`, without stray figures and without the last periods if they are not filled in yet."""
    column = "count" if "count" in rows else "rate"
    counts = periods.tabulate(rows.get(column, pd.Series(1.0, rows.index)), slots, rows.series, every)
    if column in rows:
        stray = stray_figures(table, rows, column)
        for slot, name in zip(slots[stray], rows.series[stray]):
            counts.loc[slot, name] = np.nan
        name_doubled(table, rows)
    if len(unfilled := periods.unfilled_periods(counts)):
        message = tr("Every series is zero from {period} on. That is taken as not filled in yet, and left out.")
        table.ledger.warn(message.format(period=str(unfilled[0])[:10]))
    return counts.drop(unfilled)


def _refuse_weeks_from_months(frequency: str, monthly: bool) -> None:
    if monthly and frequency != "M":
        raise InputError(tr("The file gives months, which cannot be cut into weeks. Leave out data.period=week."))


def _refuse_quarters(months: pd.Series) -> None:
    gaps = np.diff(np.unique(months.array.asi8))
    if len(gaps) > 3 and (gaps == gaps[0]).all() and gaps[0] in (3, 6, 12):
        message = tr("The file has a figure every {months} months. Give the failures by month, by week or one by one.")
        raise InputError(message.format(months=gaps[0]))


def _recorded(counts: pd.DataFrame, table: Table) -> pd.DataFrame:
    """The series that have any figure, with a note on the gaps."""
    counts = counts.dropna(axis=1, how="all")
    if counts.empty:
        raise table.error(tr("{sheet} holds no whole month or week."))
    if len(gaps := counts.index[counts.isna().all(axis=1)]):
        note = tr("Taken as unrecorded, not as zero: {periods}. For a log, data.unrecorded overrides this.")
        table.ledger.note(note.format(periods=listed(map(periods.label, gaps), 24)))
    recorded = counts.index.difference(gaps)
    for i in np.flatnonzero(np.diff(recorded.asi8) > periods.per_year(counts)):
        message = tr("{sheet} has no figure between {before} and {after}. Check the years.")
        before, after = map(periods.label, recorded[i : i + 2])
        table.ledger.warn(message.format(sheet=table.sheets[0].file, before=before, after=after))
    return counts


def _counted(rows: pd.DataFrame, table: Table) -> str:
    if "header" not in rows:
        return tr("Each row counts as one failure, on its date in column {date}.").format(date=table.header("date"))
    headers = listed(rows.header.unique(), 8)
    return tr("The figures in these columns were counted as failures: {columns}.").format(columns=headers)


def _fleet(
    fleet: float | str | None, rows: pd.DataFrame, table: Table, frequency: str, decimal: str | None
) -> float | pd.DataFrame | pd.Series | None:
    """The units in service: the number given, or by period from the file given or from the rows' own column."""
    if isinstance(fleet, int | float) or (fleet is None and "fleet" not in rows):
        return fleet
    column = "fleet"
    if fleet is not None:
        with usual_headers_only(ROLES):
            table = read_table(fleet, ROLES, ledger=table.ledger, dayfirst=table.dayfirst, decimal=decimal)
            table.header("fleet" if "count" not in table else "count")
            column = "fleet" if "fleet" in table else "count"
            rows, table = long_rows(table)
    rows = rows[rows.index.isin(table.cells.index)]
    how = "sum" if is_by_month(rows) else "max"
    rows = rows[~stray_figures(table, rows, column)].dropna(subset=column)
    sizes = rows.assign(period=rows.date.dt.to_period(frequency)).pivot_table(column, "period", "series", how)
    return sizes.iloc[:, 0] if sizes.shape[1] == 1 else sizes
