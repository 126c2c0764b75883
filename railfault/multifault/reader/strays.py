"""Readings that were mistyped, beyond the lone ones that the shared check finds."""

import numpy as np
import pandas as pd

from railfault.language import tr
from railfault.multifault.reader.faults import ENOUGH
from railfault.tables import Table
from railfault.tables.strays import stray_numbers

_APART = 3  # times the range of the other readings
_FEW = 0.05  # of the rows; more readings than that, set apart from the rest, are another way of running
_NO_READING_CODES = (99, 99.9, 999, 999.9, 9999, 99999, 999999, 3276.7, 6553.5, 32767, 32768, 65535)  # or negative


def without_strays(table: Table, readings: pd.DataFrame, case: pd.Series, marks: pd.DataFrame) -> pd.DataFrame:
    """The readings with NaN for each mistyped cell, which is named."""
    cleaned = {}
    apart = readings.apply(_set_apart)
    alone = apart.sum(axis=1) == 1  # an idling machine sets several readings apart at once
    for header, column in readings.items():
        is_slip = column.abs().isin(_NO_READING_CODES) | (alone & (apart[header].mean() <= _FEW))
        far = stray_numbers(column) | (apart[header] & is_slip)
        if far.any():
            far &= ~_symptomatic(far, case, marks)
            table.name_strays(far, str(header))
            column = column.mask(far)
        if not case.is_unique:
            steps = column.groupby(case)
            spread = (steps.max() - steps.min()).median()
            # A jump within a case is a slip only if the parameter hardly ever jumps.
            if spread > 0 and stray_numbers(column, case, spread).sum() == 1:
                column = column.mask(table.strays(str(header), column, by=case, spread=spread))
        cleaned[header] = column
    return pd.DataFrame(cleaned)


def _set_apart(column: pd.Series) -> pd.Series:
    """Up to a quarter of the values at each end, beyond a gap that dwarfs the rest: a logger's −999, or a unit."""
    ordered = np.sort(column.dropna())
    trimmed = np.arange(1, len(ordered) // 4 + 1)
    low = ordered[trimmed]
    high = ordered[-1 - trimmed]
    rank = np.unique(ordered, return_inverse=True)[1]
    # A few levels, such as the notches of a controller, have no scale to be off.
    gap = np.where(rank[-1 - trimmed] - rank[trimmed] >= ENOUGH / 2, _APART * (high - low), np.inf)
    floor = low[low - ordered[trimmed - 1] > gap].max(initial=-np.inf)
    ceiling = high[ordered[-trimmed] - high > gap].min(initial=np.inf)
    return (column < floor) | (column > ceiling)


def _symptomatic(far: pd.Series, case: pd.Series, marks: pd.DataFrame) -> pd.Series:
    """The rows in which a far-off reading is the symptom of their fault."""
    faults = marks.assign(**{"": marks.any(axis=1)})
    showing = faults[far].groupby(case[far]).any()
    count = showing.sum()
    most_of_fault = (count >= 2) & (count > faults.groupby(case).any().sum() / 2)
    # Chance would hardly put every far-off reading in the cases of one fault.
    only_with_fault = showing.all() & (faults.mean() ** len(showing) < 0.01) & (count >= 3)
    return faults.loc[:, most_of_fault | only_with_fault].any(axis=1)


def name_unseen(table: Table, readings: pd.DataFrame, known: np.ndarray) -> None:
    """Name new readings well outside the past ones. They stay, since a new fault looks like a slip."""
    past = pd.DataFrame(known.reshape(-1, known.shape[-1]))
    for header, low, high in zip(readings, past.min(), past.max()) if len(known) >= ENOUGH else ():
        margin = (high - low) / 3
        outside = (readings[header] < low - margin) | (readings[header] > high + margin)
        if outside.any():
            problem = tr("is outside the past readings, {low:g} to {high:g}. Check it.")
            table.name_cells(outside, header, problem.format(low=low, high=high))
