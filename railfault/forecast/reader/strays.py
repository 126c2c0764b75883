"""Mistyped cells in a failure file: each is named."""

import re

import numpy as np
import pandas as pd

from railfault.forecast.reader.columns import years
from railfault.forecast.reader.periods import are_whole
from railfault.language import tr
from railfault.tables import Table, place
from railfault.tables.strays import cut_off, stray_dates, stray_numbers

_EDGE = 3  # rows at either end that may be cut off from the rest
_SLIP = 9  # years; the least that swapped digits, or a wrong digit for the tens, move a year by
_RARER = 12  # how many times more rows a name needs than its misspelling
_MOST_NAMED = 20  # misspellings; the rest are only flagged
_LEAST_RANGE = 5  # failures; a rare part's counts vary by less than chance allows


def with_year_mended(table: Table, keys: list[pd.Series]) -> Table:
    """The table with one mistyped year put right, where the order of the rows leaves no doubt.

    The rows that share `keys`, such as those of one part and month, go through the years one by one.
    """
    if "year" not in table:
        return table
    year = pd.to_numeric(years(table, "year", needed=False), errors="coerce")
    key = year.groupby([table.origin.sheet, *keys]).ngroup()
    position = year.groupby(key).cumcount()
    # The first year of each row's run, as that row has it, whether the years rise or fall.
    start = min(year - position, year + position, key=lambda start: start.groupby(key).nunique().sum())
    variants = start.groupby(key).transform("nunique")
    alone = (variants == 2) & (start.groupby([key, start]).transform("size") == 1)
    right = year - 2 * start + start.groupby(key).transform("min") + start.groupby(key).transform("max")

    # At either end of a run, a gap may be real and a repeat may be a late entry, so it takes more evidence.
    sound = year[variants == 1]
    inside = key.duplicated() & key.duplicated(keep="last")
    doubled = year.groupby([key, year]).transform("size") > 1
    far = ((year - right).abs() >= _SLIP) & ~year.isin(sound)
    if "date" in table:
        at_end = far | (doubled & (table.text("date")[alone & doubled].nunique() >= _EDGE))
    else:
        at_end = right.isin(sound) & (doubled | ~year.isin(sound)) if len(sound) else far | doubled
    wrong = alone & (inside | at_end)
    if year[wrong].nunique() != 1 or right[wrong].nunique() != 1 or (doubled & ~key.isin(key[wrong])).any():
        return table
    mended = f"{right[wrong].iloc[0]:.0f}"
    problem = tr("breaks the order of the years, and is read as {year}. Check it.").format(year=mended)
    table.name_cells(wrong & ~wrong.shift(fill_value=False), "year", problem)
    return table.with_text("year", table.text("year").mask(wrong, mended))


def without_stray_dates(table: Table, when: pd.Series) -> Table:
    """The table without its rows of a mistyped date, which would add months of false zeros."""
    stray = table.strays("date", when)
    rest = when[~stray]
    by_month = rest.nunique() <= rest.dt.to_period("M").nunique() + 1
    silence = 3 * 365 if by_month else 45  # days; a table by month may have long gaps, and a new fleet starts slowly
    apart = cut_off(rest, _EDGE, before=max(silence, 270), after=silence).reindex(when.index, fill_value=False)
    table.name_cells(apart, "date", tr("is cut off from all the other dates by a long silence. Check it."))
    return table.drop(stray | apart, tr("a stray date"))


def without_stray_periods(rows: pd.DataFrame, table: Table) -> tuple[pd.DataFrame, Table]:
    """The same for a date that is typed once for many figures: in a header, a merged cell or a sheet's name."""
    if "header" not in rows:
        return rows, table
    firsts = rows.drop_duplicates("date")
    if "date" in table or len(table.sheets) > 1:  # only one sheet's headers are sure to be in order
        firsts = firsts.sort_values("date")
    when = firsts.date.reset_index(drop=True)
    stray = firsts[(stray_dates(when) | _end_out_of_order(when) | _in_far_last_year(when)).to_numpy()]
    problem = tr("is far from the other dates, so its figures are left out. Check its year.")
    if "date" in table:
        table.name_cells(stray.index, "date", problem)
    else:
        for index, header in stray.header.items():
            table.ledger.warn(f"{place(str(table.sheets[table.origin.sheet[index]]), column=header)} {problem}")
    wrong = rows.date.isin(stray.date).to_numpy()
    gone = rows.index[wrong].difference(rows.index[~wrong])
    return rows[~wrong], table.drop(gone, tr("a stray date"))


def _in_far_last_year(when: pd.Series) -> pd.Series:
    """The dates of a last year that lies a slip beyond the others, of which it takes two to tell."""
    distinct = np.unique(when.dt.year)
    return (when.dt.year == distinct[-1]) & (len(distinct) > 2 and distinct[-1] - distinct[-2] > _SLIP)


def _end_out_of_order(when: pd.Series) -> np.ndarray:
    """The first or last date, where it alone breaks the order of the others."""
    wrong = np.zeros(len(when), bool)
    if len(when) > 2 * _EDGE:
        rises = (when.diff().dt.days > 0).to_numpy()[1:]
        against = rises != (rises.mean() > 0.5)
        wrong[[0, -1]] = against[[0, -1]] & (against.sum() == 1)
    return wrong


def stray_figures(table: Table, rows: pd.DataFrame, column: str) -> np.ndarray:
    """True for each of `rows` whose count, rate or fleet size is far off the scale of its series."""
    figures = rows[column].reset_index(drop=True)
    spread = _LEAST_RANGE if are_whole(figures.to_numpy()) else 0
    stray = stray_numbers(figures, rows.series.reset_index(drop=True), spread).to_numpy()
    if stray.any():  # a new part's first figure has no scale of its own, so it is judged by the file's
        first = (rows.date == rows.date.max()) & (rows.groupby("series")[column].transform("sum") == rows[column])
        stray = stray & ~(first & (rows[column] <= 10 * max(figures[~stray].max(), spread))).to_numpy()
    headers = rows.header[stray] if column in ("count", "rate") else pd.Series(column, rows.index[stray])
    for header, cells in headers.groupby(headers.array):
        table.name_strays(cells.index, str(header))
    return stray


def name_doubled(table: Table, rows: pd.DataFrame) -> None:
    """In a sheet with a row for each date and series, name the few dates or years that stand twice."""
    keys = rows[["date", "series"]].assign(sheet=table.origin.sheet[rows.index].to_numpy())
    column = "date" if "date" in table else "year"
    if column in table and 0 < rows.index[keys.duplicated()].nunique() <= max(len(table) // 12, 1):
        doubled = rows.index[keys.duplicated(keep=False)]
        table.name_cells(doubled, column, tr("stands twice for one series. The figures are added up. Check it."))


def misspelt_series(table: Table) -> list[str]:
    """Name each series of a row or two that is one character off a common one. It may be real, so it stays."""
    if "series" not in table:
        return []
    names = table.labels("series")
    sizes = names.value_counts()
    common = {short: name for name in sizes.index[sizes >= _RARER][::-1] for short in _shortened(name)}
    meant = {}
    for name, size in sizes[sizes <= 2].items():
        alike = [common[short] for short in _shortened(name) if short in common]
        # Names that differ in a number, such as those of two gates, are no slips.
        alike = [other for other in alike if re.findall(r"\d+", other) == re.findall(r"\d+", name)]
        if alike and sizes[alike].max() >= _RARER * size:
            meant[name] = sizes[alike].idxmax()
    for name in list(meant)[:_MOST_NAMED]:
        problem = tr("may be a slip for {name}, and is counted apart. Check it.").format(name=meant[name])
        table.name_cells(names == name, "series", problem)
    return list(meant)


def _shortened(name: str) -> list[str]:
    """A name, and that without each of its characters. Two names that share one of these differ by one slip."""
    return [name, *(name[:i] + name[i + 1 :] for i in range(len(name) if 1 < len(name) < 60 else 0))]
