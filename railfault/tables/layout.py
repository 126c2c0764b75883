"""Where a sheet's header is, if it has one, and where its data start."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from railfault.tables import values
from railfault.tables.grid import Grid, fullmatch
from railfault.tables.headers import Role, match_roles

_BLANK, _NUMBER, _STAMP, _WORDS = range(4)  # the kinds of cell
_YEAR = r"(?:19|20)\d\d(?:年度?)?"
_UNIT = (
    r"[(\[（].{0,12}[)\]）]|units?|单位|-|%|°?[cf]|℃|[ckmnuμµ]?(?:m|g|a|v|w|s|pa|hz|n)|db|bar|rpm|[a-z]+/[a-z²^2]+"
    r"|(?:milli|micro|nano)?(?:sec|second|volt|ampere)s?|min|sequence|counts|[毫微纳]?秒|"
)


@dataclass
class Layout:
    """Positions are those of the grid's rows."""

    names: list[str] | None  # None where there is no header
    top: int  # the header's first row
    below: int  # the row after the header
    start: int  # the first row of data
    units: list[str] = field(default_factory=list)


def table_layout(grid: Grid, roles: Mapping[str, Role], chosen: Mapping[str, str]) -> Layout:
    """An office table: perhaps a title, a header one or two rows high, perhaps a row of units, and the records."""
    head = grid.take(slice(70))
    kinds = _kinds(head)
    numbered = any(name.isdecimal() and int(name) in head.columns for name in chosen.values())
    by_name = {role: name for role, name in chosen.items() if not name.isdecimal()}
    top, named = _header_row(head.take(slice(40)), kinds, roles, by_name, fewest=1 + numbered)
    if not named and _is_record(head.take(slice(top, None)), kinds[top:], numbered):
        return Layout(None, top, top, top)
    names, below = head.row(top), top + 1
    if top and _is_two_high(head, kinds, top - 1):
        top -= 1
        names = _stacked(head.row(top), names)
    elif _is_two_high(head, kinds, top):
        names = _stacked(names, head.row(below))
        below += 1
    over_numbers = len(head) > below + 1 and (head.filled[below] & (kinds[below + 1] == _NUMBER)).any()
    if over_numbers and len(names) > 1 and head.take([below]).matches(_UNIT).all():
        return Layout(names, top, below, below + 1, head.row(below))
    return Layout(names, top, below, below)


def recording_layout(grid: Grid, roles: Mapping[str, Role], chosen: Mapping[str, str]) -> Layout:
    """An instrument's file: a preamble of any shape, perhaps a header and units, and a long block of numbers."""
    head = grid.take(slice(max(min(400, 50_000 // len(grid.columns)), 20)))
    kinds = _kinds(head)
    usual = _usual(kinds[len(head) // 2 :])
    measured = np.isin(usual, (_NUMBER, _STAMP))
    is_data = (kinds == usual)[:, measured].all(axis=1) & measured.any()
    runs = np.flatnonzero(np.convolve(np.r_[is_data, True, True], np.ones(3), "valid") == 3)  # of three rows of data
    if not len(runs):
        return table_layout(grid, roles, chosen)
    start = runs[0]
    if start + 1 < len(head) and _counts(head.row(start), 3) and (kinds[start] != kinds[start + 1]).any():
        start += 1  # 0, 1, 2, …, label
    return _preamble_layout(head.take(slice(start)), measured, roles, chosen)


def _preamble_layout(above: Grid, measured: np.ndarray, roles: Mapping[str, Role], chosen: Mapping[str, str]) -> Layout:
    """Tell apart the rows `above` a block of samples, which fill the columns that are `measured`."""
    start = len(above)
    kinds = _kinds(above)
    is_value = np.isin(kinds, (_NUMBER, _STAMP))
    is_units = np.asarray(above.take(columns=measured).matches(_UNIT).all(axis=1))
    needed = measured & (np.arange(len(measured)) > 0) if measured.sum() > 2 else measured  # a corner may be empty
    is_full = np.asarray(above.filled[:, needed].all(axis=1))
    units = np.flatnonzero(is_units & is_full).tolist()

    # A setting is a name and its values, such as "Delta_X, 0.0005, 0.0005". Channels may be headed 1, 2, 3.
    is_setting = (kinds[:, 0] == _WORDS) & is_value[:, 1:].any(axis=1) & ~is_units
    is_setting |= fullmatch(above.column(0), r".+[:：=]\s*[-+.\d].*")
    counts = np.array([_counts(row, 2) for row in above.lists()], bool)
    is_setting &= ~counts & ~np.isin(np.arange(start) + 1, units)
    is_sample = is_value[:, measured.argmax()] & ~counts

    # The header is the row nearest the samples or, failing that, one that names a role, or else a row of units.
    possible = np.flatnonzero(is_full & ~(is_setting | is_units | is_sample)).tolist()
    headers = [row for row in possible if _named(above.row(row), roles, chosen)]
    nearest = [row for row in possible[-1:] if not is_setting[row:].any()]
    if nearest and not (headers and headers[-1] >= nearest[0] - 1):
        headers = nearest
    top = max(headers or units, default=-1)

    is_setting &= ~fullmatch(above.column(0), r"[^:：=]*\d[.,]\d.*")
    while start > top + 1 and not is_setting[start - 1] and is_value[start - 1, measured].any():
        start -= 1  # a row with a slip in it is data all the same
    if top < 0:
        return Layout(None, start, start, start)
    return Layout(above.row(top), top, top + 1, start, next((above.row(row) for row in units if top < row < start), []))


def _kinds(grid: Grid) -> np.ndarray:
    found = [grid.matches(r"|-+|n/?a|null|#[a-z/0]+[!?]?"), grid.matches(values.NUMBER), grid.matches(values.STAMP)]
    return np.select(found, [_BLANK, _NUMBER, _STAMP], _WORDS)


def _usual(kinds: np.ndarray) -> np.ndarray:
    """Each column's commonest kind."""
    return np.argmax([(kinds == kind).sum(axis=0) for kind in range(4)], axis=0)


def _named(row: list[str], roles: Mapping[str, Role], chosen: Mapping[str, str]) -> list[int]:
    """For each role that a row names, the position of the cell."""
    words = ["" if cell.isdecimal() else cell[:60] for cell in row]
    return [found[0] for found in match_roles(words, roles, chosen).values()]


def _header_row(
    head: Grid, kinds: np.ndarray, roles: Mapping[str, Role], chosen: Mapping[str, str], fewest: int
) -> tuple[int, bool]:
    """The first wide row of those that name the most roles, and whether it names any.

    A record's cell may happen to name a role: below the first row, fewer than `fewest` such cells do not count.
    """
    filled = head.filled.sum(axis=1)
    wide = filled > 0.6 * np.sort(filled)[3 * len(filled) // 4]
    counts = []
    for row in range(len(head)):
        words = head.take(columns=kinds[row] == _WORDS)
        named = _named(words.row(row), roles, chosen)
        if len(named) < fewest and named:
            recurs = words.column(named[0]).to_pylist().count(words.row(row)[named[0]]) > 1
            named = [] if recurs or row != wide.argmax() else named
        counts.append(len(named))
    best = max(range(len(head)), key=lambda row: (wide[row] or counts[row] > 1, counts[row], -row))
    # Where no role is named, a row of group names may stand above the header. Data start with the first number.
    while not counts[best] and best + 2 < len(head) and filled[best + 1] > filled[best]:
        if (kinds[best + 1] == _NUMBER).any():
            break
        best += 1
    return best, counts[best] > 0


def _is_record(rows: Grid, kinds: np.ndarray, numbered: bool) -> bool:
    """Whether the first row, which names no role, is like those below it. `numbered`: the user counts columns."""
    first, below = kinds[0], kinds[1:]
    usual = _usual(below)
    unlike = (first != usual) & (first != _BLANK) & (usual != _BLANK)
    if numbered:
        return 2 * unlike.sum() < max((usual != _WORDS).sum(), 1) and not _counts(rows.row(0), 3)
    dated = rows.take(columns=first == _NUMBER).matches(rf"{_YEAR}(?:\.?\d{{1,4}})?|[34]\d{{4}}")
    periods = dated[0, -1:].any() and dated[0, 1:].all() and dated[1:, -1].sum() < len(below) / 2
    has_values = np.isin(first, (_NUMBER, _STAMP)).any()
    return bool(has_values and len(below) and first[0] and not (unlike.any() or periods or _counts(rows.row(0), 2)))


def _counts(row: list[str], fewest: int) -> bool:
    """Whether the row's numbers rise in even steps, as those of channels, points or months do."""
    numbers = [float(cell) for cell in row if re.fullmatch(r"-?\d+(?:\.\d+)?", cell)]
    if len(numbers) < fewest:
        return False
    steps = np.diff(numbers)
    return bool((steps % 12 == 1).all() or (len(steps) > 2 and np.ptp(steps) < 0.2 * steps.min()))


def _is_two_high(head: Grid, kinds: np.ndarray, top: int) -> bool:
    """Whether the row at position `top` and the next are one header."""
    rows = head.take(slice(top, top + 2))
    if len(rows) < 2:
        return False
    if head.merged:
        return any(first[0] + 1 == rows.rows[0] and rows.rows[1] <= last[0] + 1 for first, last in head.merged)
    # Saved as CSV, the merged cells are gone, and each row has names where the other has gaps.
    upper, lower = rows.filled[:, rows.filled.any(axis=0)]
    interlock = upper.sum() > 1 and upper[0] and not lower[0] and not upper.all()
    return bool(interlock and rows.matches("[^:：]{0,29}").all() and _NUMBER not in kinds[top + 1])


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    """The lower name where there is one. A month takes the year that stands over it."""
    names, group = [], ""
    for over, name in zip(upper, lower):
        group = over or group
        month = re.fullmatch(_YEAR, group) and values.month_number(name)
        names.append(f"{group[:4]}-{month:02}" if month else name or over)
    return names
