"""Which columns are faults, which are readings, and which would give the answer away."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from railfault import limits
from railfault.language import tr
from railfault.multifault.reader.faults import ENOUGH, HEALTHY
from railfault.tables import Table, fold, header_key
from railfault.tables.headers import find_header, override

# Row numbers, identifiers and counts of faults are numbers, but no readings.
_NO_READING = re.compile(
    r"(?i)no\.?|#|index|row|column 1|unnamed.*|(.*[\s_])?id|.*[\s_]no\.|.*[序编车机单]号|"
    r"(n|num|number of)[\s_]*faults|fault[\s_]*count|故障(数|数量|个数)"
)
_FEWEST = 5  # cases on each side of a yes/no question
_SLIPS = 0.1  # of the smaller side, in a column that repeats another


def find_headers(table: Table, names: Sequence[str], setting: str) -> list[str]:
    """The file's spelling of each name. One that states another unit is another column."""
    headers = list(table.cells)
    chosen = []
    for name in map(str, names):
        found = [name] if name in table.cells else [headers[i] for i in find_header(name, headers)]
        if len(found) != 1 or len({_unit(name), _unit(found[0])} - {""}) > 1:
            message = tr("{sheet} needs one column {name!r}, as in {setting}. It has: {headers}.")
            raise table.error(message, name=name, setting=setting)
        chosen.append(found[0])
    return list(dict.fromkeys(chosen))


def _unit(header: str) -> str:
    return re.sub(r"[\W_]+", "", fold(header)).removeprefix(header_key(header))


def fault_columns(table: Table, parameters: list[str]) -> list[str]:
    """The yes/no columns, unless one cell lists the faults."""
    listing = table.roles.get("faults")
    if listing and not table.is_flag(listing):
        return []
    free = {header for header in table.others if header not in parameters and not _NO_READING.fullmatch(header)}
    found = [header for header in table.cells if header == listing or (header in free and table.is_flag(header))]
    if not found:
        message = tr(
            "{sheet} has no column that is known to hold faults. Its headers are: {headers}. Name the one that lists "
            'them with {setting}, or the yes/no columns with "data.faults=[HEADER,HEADER]"'
        )
        raise table.error(message, setting=override("faults", "HEADER"))
    found = [header for header in found if not HEALTHY.fullmatch(fold(header))] or found
    summary = _summary_column(pd.DataFrame({header: table.flags(header) for header in found}))
    return [header for header in found if header != summary]


def _summary_column(marks: pd.DataFrame) -> str | None:
    """The column, if there is one, that only says whether any of the others is set."""
    count = marks.sum(axis=1)
    for header, column in marks.items() if marks.shape[1] > 2 else ():
        others = count > column
        if _nearly_same(column, others):
            closest = marks.drop(columns=header).ne(column, axis=0).sum().min()
            if (column != others).sum() < closest:  # or it is merely the twin of a common fault
                return str(header)
    return None


def reading_columns(table: Table, faults: list[str]) -> list[str]:
    """The columns of numbers that have no role, and whose headers allow them to be readings."""
    taken = set(map(fold, faults))
    free = [header for header in table.others if fold(header) not in taken and not _NO_READING.fullmatch(header)]
    return list(filter(table.is_numeric, free))


def numbers(table: Table, headers: list[str]) -> pd.DataFrame:
    if not headers:
        raise table.error(tr("{sheet} has no column of readings. Its headers are: {headers}."))
    if len(headers) > limits.MULTIFAULT_PARAMETERS:
        message = tr("{sheet} has {count:,} parameters; the limit is {limit:,}.")
        raise table.error(message, count=len(headers), limit=limits.MULTIFAULT_PARAMETERS)
    return table.number_columns(headers)


def true_readings(table: Table, readings: pd.DataFrame, case: pd.Series, marks: pd.DataFrame) -> pd.DataFrame:
    """Without the columns whose values show them to be row numbers, or to have been filled in from the diagnosis."""
    by_case = readings.groupby(case, sort=False).max()
    Y = marks.groupby(case, sort=False).any().to_numpy()
    label = np.unique(Y, axis=0, return_inverse=True)[1]
    counters = [header for header in readings if _is_counter(by_case[header]) or _is_counter(readings[header])]
    telling = [header for header in readings if _gives_answer(by_case[header], Y, label)]
    if len({*counters, *telling}) == readings.shape[1]:
        message = tr(
            "{sheet} has no readings but {columns}, which number the rows or repeat the diagnosis. "
            "If they are measured, name them in data.parameters=[…]."
        )
        raise table.error(message, columns=", ".join(readings))
    if telling:
        message = tr(
            "Not used, since it repeats the diagnosis: {columns}. "
            "If it is measured before the fault is known, name it with the other readings in data.parameters=[…]."
        )
        table.ledger.warn(message.format(columns=", ".join(telling)))
    return readings.drop(columns=[*counters, *telling])


def _is_counter(values: pd.Series) -> bool:
    """Whether a column numbers its rows: distinct whole numbers that fill their range, or that follow the rows."""
    if len(values) < ENOUGH or not (values % 1 == 0).all() or not values.is_unique:
        return False
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return bool(values.max() - values.min() < (100 if in_order else 2) * len(values))


def _nearly_same(says: Any, truth: Any) -> bool:
    """Whether two yes/no columns agree, bar a few slips."""
    smaller = min(truth.sum(), (~truth).sum())
    return bool(smaller >= _FEWEST and (says != truth).sum() <= _SLIPS * smaller)


def _gives_answer(values: pd.Series, Y: np.ndarray, label: np.ndarray) -> bool:
    """Whether a column was filled in from the diagnosis. `label` numbers each case's fault set.

    A flag, a severity or a repair's cost has one value, or none, exactly when a fault is absent. A code or a count
    has one value for each fault set. A measurement does neither.
    """
    code = pd.factorize(values, use_na_sentinel=False)[0]
    commonest = np.bincount(code).max()
    if len(code) < ENOUGH or commonest < _FEWEST:
        return False
    for present in (Y.any(axis=1), *Y.T):
        if not present.all() and _nearly_same(code != np.bincount(code[~present]).argmax(), present):
            return True
    # Leaving one case out of each set, since a set of one agrees with itself.
    agreeing = pd.DataFrame({"set": label, "code": code}).value_counts().groupby("set").max() - 1
    comparable = len(code) - len(agreeing)
    varying = (len(code) - commonest) * comparable / len(code)
    return bool(varying >= _FEWEST and comparable - agreeing.sum() <= _SLIPS * varying)
