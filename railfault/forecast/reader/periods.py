"""From dated rows to counts per month or week."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.language import tr
from railfault.tables import listed

FIELDS = ("current", "gap", "noise")
FREQUENCIES = {"month": "M", "week": "W-SUN"}
_SILENCE = 20  # failures that a silent stretch should have held, for it to count as unrecorded
_FEW = 5  # failures in a period; below this, chance gives a period with none now and then
_COVERED = 0.75  # the share of a month's days that weekly figures must cover


@dataclass(frozen=True)
class Failures:
    """Frames by month or week. `counts` and `fleet` have a column per series; an unrecorded period is NaN."""

    counts: pd.DataFrame
    fleet: pd.DataFrame | None = None  # units in service
    fields: pd.DataFrame | None = None  # means of the record fields
    units: pd.DataFrame | None = None  # of a log that names them: a `period`, `unit` and `count` in each row
    cells: pd.DataFrame | None = None  # of a table by period: each `period` and `series` with its file, sheet and row
    counted: str = ""  # a sentence on which columns were counted
    misspelt: Sequence[str] = ()  # the series whose names may be slips for others

    @property
    def rate(self) -> pd.DataFrame:
        """Failures per unit and period or, where the fleet is unknown, per period."""
        return self.counts if self.fleet is None else self.counts / self.fleet

    @property
    def only_rates(self) -> bool:
        """Whether `counts` holds rates, which say nothing about numbers of parts while the fleet is unknown."""
        return self.fleet is None and not are_whole(self.counts.to_numpy().ravel())

    @property
    def at_present_fleet(self) -> pd.DataFrame:
        """The counts that the latest fleet would have had, so that a growing fleet does not pass for wear."""
        return self.counts if self.fleet is None else self.counts * (self.fleet.iloc[-1] / self.fleet)

    def busiest(self, number: int, lead: str | None = None) -> pd.DataFrame:
        """The `number` series with the most failures, at the present fleet, and with `lead` first."""
        check_series([] if lead is None else [lead], self.counts.columns)
        order = self.counts.sum().sort_values(ascending=False, kind="stable").index
        return self.at_present_fleet[sorted(order, key=lambda name: name != lead)[:number]]


def check_series(asked: Sequence[str], found: pd.Index) -> None:
    for name in asked:
        if name not in found:
            raise InputError(tr("There is no series {name}. Found: {found}.").format(name=name, found=listed(found)))


def are_whole(values: np.ndarray) -> np.ndarray:
    """For each column, whether it holds counts and not rates: most of its values above zero are whole numbers."""
    positive = values > 1e-5
    whole = (values > 0.5) & (np.abs(values - np.round(values)) < 1e-4)
    return whole.sum(axis=0) >= 0.7 * positive.sum(axis=0)


def per_year(counts: pd.DataFrame | pd.Series) -> int:
    return 12 if counts.index.freqstr == "M" else 52


def quarter(counts: pd.DataFrame) -> int:
    """The number of periods in a quarter."""
    return per_year(counts) // 4


def label(period: pd.Period) -> str:
    """2025-10 for a month, and for a week the date of its Monday."""
    return str(period) if period.freqstr == "M" else str(period.start_time.date())


def period_range(periods: pd.Series | pd.Index) -> pd.PeriodIndex:
    """Every period from the first of `periods` to the last."""
    first = periods.min()
    return pd.period_range(first, periods.max(), name="month" if first.freqstr == "M" else "week")


def days_per_row(dates: pd.Series) -> int | None:
    """7, 14 or 28, where the dates are those of weekly, fortnightly or four-weekly figures."""
    gaps = dates.dt.normalize().drop_duplicates().sort_values().diff().dt.days.dropna()
    weeks = gaps[gaps % 7 == 0]
    return int(weeks.min()) if len(weeks) >= max(0.8 * len(gaps), 4) and weeks.min() <= 28 else None


def part_periods(dates: pd.Series, frequency: str) -> list[pd.Period]:
    """The first and last period, where the log starts or stops inside them.

    That shows as a silence at the period's edge longer than 99% of the silences between the log's days.
    """
    days = dates.dt.normalize().drop_duplicates().sort_values()
    if len(days) < 2 or (days.dt.day == 1).all():
        return []
    usual = (days.diff().dt.days - 1).quantile(0.99)
    first = days.iloc[0].to_period(frequency)
    last = days.iloc[-1].to_period(frequency)
    silences = [(first, days.iloc[0] - first.start_time), (last, last.end_time - days.iloc[-1])]
    return sorted({period for period, silence in silences if silence.days > usual})


def unrecorded_periods(total: pd.Series) -> list[pd.Period]:
    """Stretches with no record at all, where the six periods on either side make chance out of the question."""
    edges = np.flatnonzero(np.diff((total == 0).to_numpy(), prepend=False, append=False))
    found = []
    for start, stop in edges.reshape(-1, 2):
        sides = total.iloc[max(start - 6, 0) : start], total.iloc[stop : stop + 6]
        if min(side.median() if len(side) else 0 for side in sides) * (stop - start) >= _SILENCE:
            found += list(total.index[start:stop])
    return found


def unfilled_periods(counts: pd.DataFrame) -> pd.Index:
    """The last periods of a table, where all its series are zero at once, as in a form that is not filled in yet.

    A repair may bring one series to zero, so the busiest does not count as evidence.
    """
    zeros = int(counts.fillna(0).eq(0).all(axis=1)[::-1].cumprod().sum())
    filled = len(counts) - zeros
    usual = counts.iloc[:filled].tail(6).median()
    return counts.index[filled:] if (usual.sum() - usual.max()) * zeros >= _SILENCE / 2 else counts.index[:0]


def count_log(log: pd.DataFrame, frequency: str = "M", find_unrecorded: bool = True) -> pd.DataFrame:
    """Counts by period and series, from a log with a `date` and, optionally, a `series` and a `count` in each row.

    A period with no failure is zero, unless `unrecorded_periods` finds it.
    """
    periods = log.date.dt.to_period(frequency)
    log = log.assign(period=periods, series=log.get("series", "failures"), count=log.get("count", 1))
    counts = log.groupby(["period", "series"])["count"].sum().unstack(fill_value=0).astype(float)
    counts = counts.reindex(period_range(periods), fill_value=0).rename_axis(columns=None)
    if find_unrecorded:
        silent = unrecorded_periods(periods.value_counts().reindex(counts.index, fill_value=0))
        counts[counts.index.isin(silent)] = np.nan
    return counts


def tabulate(figures: pd.Series, periods: pd.Series, series: pd.Series, every: pd.Index) -> pd.DataFrame:
    """Periods × series, from rows that state a period's figure. `every` lists all the periods.

    Where other series have rows, a series without one had none. An empty cell, or a period that is missing altogether,
    is unrecorded, unless failures are so few that zeros are to be expected and none is ever written.
    """
    groups = pd.DataFrame({"period": periods, "series": series, "figure": figures}).groupby(["period", "series"]).figure
    counts = groups.sum(min_count=1).unstack(fill_value=0).reindex(every).rename_axis(columns=None)
    written = figures.notna().groupby(periods.array).any().reindex(every, fill_value=False)
    counts = counts.where(written, axis=0).loc[written.idxmax() : written[::-1].idxmax()]
    if are_whole(figures.to_numpy()):
        writes_zero = (figures == 0).groupby(series.array).any()
        rare = (counts.fillna(0).median() < _FEW) & ~writes_zero
        all_rare = counts.sum(axis=1, min_count=1).median() < _FEW and not writes_zero.any()
        counts = counts.mask(counts.isna() & np.outer(written[counts.index] | all_rare, rare), 0)
    return counts


def spread_over_periods(figures: pd.DataFrame, days: int, frequency: str) -> pd.DataFrame:
    """Figures that each cover `days` from their date, shared out by day. Whole counts stay whole."""
    dates = pd.date_range(figures.index[0], periods=days * len(figures))
    daily = pd.DataFrame(figures.to_numpy().repeat(days, axis=0) / days, dates, figures.columns)
    groups = daily.groupby(dates.to_period(frequency))
    periods = period_range(dates.to_period(frequency))
    length = (periods.end_time - periods.start_time).days.to_numpy()[:, None] + 1
    counts = (groups.mean() * length).where(groups.count() >= _COVERED * length).set_axis(periods)
    if not are_whole(figures.to_numpy().ravel()):
        return counts
    running = counts.fillna(0).cumsum().round()
    return (running - running.shift(fill_value=0)).where(counts.notna())


def mean_fields(log: pd.DataFrame, periods: pd.PeriodIndex) -> pd.DataFrame | None:
    """Each period's means of the log's record fields. Leaving an empty value out equals filling it with that mean."""
    names = [name for name in FIELDS if name in log]
    return log[names].groupby(log.date.dt.to_period(periods.freqstr).array).mean().reindex(periods) if names else None


def fleet_frame(size: float | pd.Series | pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """The fleet in each period and series. A size given for one period stands until the next that is given."""
    if isinstance(size, pd.Series):
        size = pd.DataFrame(dict.fromkeys(counts, size))
    if isinstance(size, pd.DataFrame):
        size = size.reindex(size.index.union(counts.index)).ffill().bfill().reindex_like(counts)
    fleet = pd.DataFrame(size, counts.index, counts.columns, dtype=float)
    if len(lacking := fleet.columns[~(fleet > 0).all()]):
        raise InputError(tr("The fleet size of {series} is missing or not positive.").format(series=lacking[0]))
    return fleet
