"""Finding the one mistyped cell: a stray year, or a number far off the scale of the others."""

import numpy as np
import pandas as pd

_FEWEST = 6  # values, below which nothing can be called a stray
_RANGES = 3  # how many times the others' range a number must lie outside it
_YEAR = pd.Timedelta(days=365.25)
_MOST_OF_YEAR = 0.75 * 365.25  # days


def stray_numbers(values: pd.Series, by: pd.Series | None = None, spread: float = 0) -> pd.Series:
    """True for a number that lies far outside the range of the rest of its group.

    The rest is all but the most extreme value, or 0.2% of them, at each end. Its range counts as at least `spread`.
    """
    groups = values.groupby(np.zeros(len(values)) if by is None else by, sort=False, observed=True)
    count = groups.transform("count")
    trimmed = np.maximum(count // 500, 1)
    rank = groups.rank(method="first")
    rest = values.where((rank > trimmed) & (rank <= count - trimmed)).groupby(groups.ngroup())
    low, high = rest.transform("min"), rest.transform("max")
    # Values that are all alike have no range to judge by, so their size stands in.
    width = np.maximum((high - low).where(high > low, np.maximum(high.abs() / 4, 1)), spread)
    return (count >= _FEWEST) & ((values < low - _RANGES * width) | (values > high + _RANGES * width))


def stray_dates(dates: pd.Series, cells: pd.DataFrame | None = None) -> pd.Series:
    """True for a date far from all the others, or one that only a wrong year keeps out of the rows' order.

    `cells` are the rows' other columns, by one of which the rows may be sorted first.
    """
    known = dates.dropna()
    if len(known) < _FEWEST:
        return pd.Series(False, dates.index)
    out_of_order = _wrong_year(known)
    if cells is not None and out_of_order.any():
        out_of_order &= ~_group_edges(known, cells.loc[known.index])
    few = min(max(len(known) // 200, 1), 5)
    return (cut_off(known, few, _MOST_OF_YEAR, _MOST_OF_YEAR) | out_of_order).reindex(dates.index, fill_value=False)


def _group_edges(dates: pd.Series, cells: pd.DataFrame) -> pd.Series:
    """In a file sorted by part or unit and then by date, each one's first and last row. Their order proves nothing."""
    steps = np.sign(dates.diff().dt.days)
    turns_back = steps * steps.mean() < 0
    edges = pd.Series(False, dates.index)
    for _, column in cells.items():
        starts = column != column.shift()
        if starts.sum() == column.nunique() and turns_back[starts].iloc[1:].mean() > 0.5:
            edges |= starts | starts.shift(-1, fill_value=False)
    return edges


def cut_off(dates: pd.Series, few: int, before: float, after: float) -> pd.Series:
    """Up to `few` first or last dates, beyond a gap of over `before` or `after` days that dwarfs all the other gaps."""
    if len(dates) < 4 * few:
        return pd.Series(False, dates.index)
    ordered = dates.sort_values()
    gaps = ordered.diff().iloc[1:].to_numpy() / np.timedelta64(1, "D")
    wide = np.flatnonzero(gaps > 3 * gaps[few:-few].max())
    first = wide[(wide < few) & (gaps[wide] > before)].max(initial=-1) + 1
    last = wide[(wide >= few) & (gaps[wide] > after)].min(initial=len(gaps))
    return ~dates.between(ordered.iloc[first], ordered.iloc[last])


def _wrong_year(dates: pd.Series) -> pd.Series:
    """Rows that break a run of dates in order, and that another year would put between their neighbours."""
    before, after = dates.shift(1), dates.shift(-1)
    earlier, later = np.minimum(before, after), np.maximum(before, after)
    outside = (dates < earlier - _YEAR / 4) | (dates > later + _YEAR / 4)
    suspects = dates[outside & (later - earlier < 0.75 * _YEAR)]
    steps = dates.diff().dropna()
    in_order = max((steps >= pd.Timedelta(0)).mean(), (steps <= pd.Timedelta(0)).mean()) > 0.7
    wrong = pd.Series(False, dates.index)
    is_frequent = steps.abs().median() < _YEAR / 2  # among yearly visits, a year's jump is no sign of anything
    if in_order and is_frequent and len(suspects) <= max(len(dates) // 50, 3):
        for row, date in suspects.items():
            years = round((earlier[row] + (later[row] - earlier[row]) / 2 - date) / _YEAR)
            wrong[row] = years != 0 and earlier[row] <= date + pd.DateOffset(years=years) <= later[row]
    return wrong
