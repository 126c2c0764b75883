"""From a log of failures to counts per month."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from railfault import InputError

FIELDS = ("current", "gap", "noise")
_SILENCE = 20  # failures that a silent stretch should have held, for it to count as unrecorded


@dataclass(frozen=True)
class Failures:
    """Monthly frames. `counts` and `fleet` have a column per series; a month that was not recorded is NaN."""

    counts: pd.DataFrame
    fleet: pd.DataFrame | None = None  # units in service
    fields: pd.DataFrame | None = None  # monthly means of the record fields

    @property
    def rate(self) -> pd.DataFrame:
        """Failures per unit and month or, where the fleet is unknown, per month."""
        return self.counts if self.fleet is None else self.counts / self.fleet

    @property
    def at_present_fleet(self) -> pd.DataFrame:
        """The counts that the latest fleet would have had, so that a growing fleet does not pass for wear."""
        return self.counts if self.fleet is None else self.counts * (self.fleet.iloc[-1] / self.fleet)

    def busiest(self, number: int, lead: str | None = None) -> pd.DataFrame:
        """The `number` series with the most failures, at the present fleet, and with `lead` first."""
        if lead is not None and lead not in self.counts:
            raise InputError(f"There is no series {lead}. Found: {', '.join(self.counts.columns[:40])}.")
        order = self.counts.sum().sort_values(ascending=False, kind="stable").index
        return self.at_present_fleet[sorted(order, key=lambda name: name != lead)[:number]]


def month_range(months: pd.Series | pd.Index) -> pd.PeriodIndex:
    return pd.period_range(months.min(), months.max(), freq="M", name="month")


def part_months(dates: pd.Series) -> list[pd.Period]:
    """The first and last month, where the log starts or stops inside them.

    That shows as a silence at the month's edge longer than 99% of the silences between the log's days.
    """
    days = dates.dt.normalize().drop_duplicates().sort_values()
    if len(days) < 2 or (days.dt.day == 1).all():
        return []
    usual = (days.diff().dt.days - 1).quantile(0.99)
    first, last = days.iloc[0], days.iloc[-1]
    edges = [(first, first.day - 1), (last, last.days_in_month - last.day)]
    return sorted({day.to_period("M") for day, silence in edges if silence > usual})


def unrecorded_months(total: pd.Series) -> list[pd.Period]:
    """Stretches with no record at all, where the six months on either side make chance out of the question."""
    silent, found = (total == 0).to_numpy(), []
    for start, stop in np.flatnonzero(np.diff(silent, prepend=False, append=False)).reshape(-1, 2):
        sides = total.iloc[max(start - 6, 0) : start], total.iloc[stop : stop + 6]
        if min(side.median() if len(side) else 0 for side in sides) * (stop - start) >= _SILENCE:
            found += list(total.index[start:stop])
    return found


def count_monthly(log: pd.DataFrame, unrecorded: Sequence[pd.Period] | None = None) -> pd.DataFrame:
    """Counts by month and series, from a log with a `date` and, optionally, a `series` and a `count` in each row.

    A month with no failure is zero. One in `unrecorded`, by default those that `unrecorded_months` finds, is NaN.
    """
    log = log.assign(month=log.date.dt.to_period("M"), series=log.get("series", "failures"), count=log.get("count", 1))
    counts = log.groupby(["month", "series"])["count"].sum().unstack(fill_value=0).astype(float)
    counts = counts.reindex(month_range(log.month), fill_value=0).rename_axis(columns=None)
    if unrecorded is None:
        unrecorded = unrecorded_months(log.month.value_counts().reindex(counts.index, fill_value=0))
    counts[counts.index.isin(unrecorded)] = np.nan
    return counts


def monthly_fields(log: pd.DataFrame, months: pd.PeriodIndex) -> pd.DataFrame | None:
    """Monthly means of the log's record fields. Leaving an empty value out equals filling it with that mean."""
    names = [name for name in FIELDS if name in log]
    return log[names].groupby(log.date.dt.to_period("M")).mean().reindex(months) if names else None


def fleet_frame(size: float | pd.Series | pd.DataFrame, counts: pd.DataFrame) -> pd.DataFrame:
    """The fleet in each month and series. A size given for one month stands until the next that is given."""
    if isinstance(size, pd.Series):
        size = pd.DataFrame(dict.fromkeys(counts, size))
    if isinstance(size, pd.DataFrame):
        size = size.reindex(size.index.union(counts.index)).ffill().bfill().reindex_like(counts)
    fleet = pd.DataFrame(size, counts.index, counts.columns, dtype=float)
    if len(lacking := fleet.columns[~(fleet > 0).all()]):
        raise InputError(f"The fleet size of {lacking[0]} is missing or not positive.")
    return fleet
