"""From files to one Table: find each sheet's header, set aside what is not data, and join the rest."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from railfault import InputError, language
from railfault.files import Paths, find_files, short_names
from railfault.settings import suggest
from railfault.tables import values
from railfault.tables.furniture import not_records
from railfault.tables.headers import (
    Role,
    ambiguous_role,
    fold,
    header_key,
    header_row,
    is_chinese,
    is_words,
    match_roles,
    missing_role,
)
from railfault.tables.ledger import Ledger
from railfault.tables.sheets import MAX_BYTES, SUFFIXES, Sheet, read_sheets
from railfault.tables.table import Table

_YEAR = r"(?:19|20)\d\d(?:年度?)?"


@dataclass
class _Part:
    """One sheet, cut at its header."""

    sheet: Sheet
    body: pd.DataFrame
    matches: dict[str, list[str]]
    skipped: list[tuple[pd.Index, str]]

    @cached_property
    def keys(self) -> frozenset[str]:
        """The headers, of which all dates are one: next year's sheet has others, and is the same table."""
        return frozenset("(date)" if _is_dated(header) else header_key(header) for header in self.body)


def _is_dated(header: str) -> bool:
    return values.is_date(header) or (not header.isdecimal() and values.month_number(header) is not None)


def read_table(
    path: Paths,
    roles: Mapping[str, Role],
    columns: Mapping[str, str | None] | None = None,
    *,
    ledger: Ledger | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    headerless: bool = False,
    names: Sequence[str] | None = None,
) -> Table:
    """Read every sheet of every CSV or Excel file that `path` names (a file, folder, glob or list) as one table.

    `roles` are the columns to look for, and `columns` the user's own choices: role -> header. With `headerless`, a
    sheet that starts with numbers has no header, and its columns are called "1", "2", and so on. `names` are what
    messages call the files.
    """
    ledger = ledger or Ledger(log=True)
    chosen = {role: str(header) for role, header in (columns or {}).items() if header is not None}
    for role in chosen.keys() - roles.keys():
        raise InputError(f"There is no column role {role!r}. {suggest(role, roles)} The roles: {', '.join(roles)}.")
    files = find_files(path, SUFFIXES)
    if (size := sum(file.stat().st_size for file in files)) > MAX_BYTES:
        raise InputError(f"The files hold {size / 1e9:.1f} GB, above the limit of {MAX_BYTES / 1e9:g} GB.")
    sheets = [sheet for file, name in zip(files, names or short_names(files)) for sheet in read_sheets(file, name)]
    parts = [_cut(sheet, roles, chosen, headerless) for sheet in sheets if len(sheet.cells)]
    if not any(len(part.body) for part in parts):
        raise InputError(f"{files[0].name} has no rows of data.")
    needed = [name for name, role in roles.items() if role.required or chosen.get(name)]
    main = _main(parts, needed)
    ledger.chinese |= is_chinese(main.body.columns)
    language.follow(main.body.columns)
    kept = []
    for part in parts:
        ledger.found(part.sheet.file, part.sheet.name, len(part.body) + sum(len(rows) for rows, _ in part.skipped))
        if original := _exported_from(part, parts):
            part.skipped.append((part.body.index, f"a copy of {original}"))
        elif _belongs(part, main, needed):
            _check_roles(part, needed, chosen)
            kept.append(part)
        else:
            part.skipped.append((part.body.index, f"another table than {main.sheet}"))
        for rows, reason in part.skipped:
            ledger.leave_out(part.sheet.file, part.sheet.name, rows, reason)
    return _join(kept, main, ledger, dayfirst, decimal)


def _main(parts: list[_Part], needed: list[str]) -> _Part:
    """The longest sheet of the layout that has the most rows, so that a summary cannot outvote twelve short months."""
    rows: Counter[frozenset[str]] = Counter()
    for part in parts:
        rows[part.keys] += len(part.body)
    return max(parts, key=lambda part: (sum(name in part.matches for name in needed), rows[part.keys], len(part.body)))


def _cut(sheet: Sheet, roles: Mapping[str, Role], chosen: Mapping[str, str], headerless: bool) -> _Part:
    cells = sheet.cells
    top = header_row(cells, roles, chosen)
    names, start = cells.iloc[top].tolist(), top + 1
    if headerless and not any(is_words([name]) for name in names if name):
        names, start = [str(i + 1) for i in range(len(names))], top
    elif top and _is_two_high(sheet, top - 1):
        top -= 1
        names = _stacked(cells.iloc[top].tolist(), names)
    elif _is_two_high(sheet, top):
        names, start = _stacked(names, cells.iloc[start].tolist()), start + 1
    body = _unmerge(cells.iloc[start:], sheet)
    used = [i for i, name in enumerate(names) if name or (body[i] != "").any()]
    body, names = body[used], [names[i] for i in used]
    skipped = [(cells.index[:top], "above the header")]
    for rows, reason in not_records(body, names, cells.iloc[:top]):
        skipped.append((rows := rows.intersection(body.index), reason))
        body = body.drop(rows) if len(rows) else body
    _refuse_shifted(sheet, body, names)
    seen: Counter[str] = Counter()
    headers = []
    for position, name in zip(used, names):
        seen[name := " ".join(name.split()) or f"column {position + 1}"] += 1
        headers.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    matches = {role: [headers[i] for i in found] for role, found in match_roles(headers, roles, chosen).items()}
    return _Part(sheet, body.set_axis(headers, axis=1), matches, skipped)


def _is_two_high(sheet: Sheet, top: int) -> bool:
    """Whether the row at position `top` and the next are one header."""
    rows = sheet.cells.iloc[top : top + 2]
    if len(rows) < 2:
        return False
    if sheet.merged:
        return any(a[0] + 1 == rows.index[0] and rows.index[1] <= b[0] + 1 for a, b in sheet.merged)
    # Saved as CSV, the merged cells are gone, and each row has names where the other has gaps.
    upper, lower = (rows.loc[:, (rows != "").any()] != "").to_numpy()
    interlock = upper.sum() > 1 and upper[0] and not lower[0] and not upper.all()
    is_name = all(len(cell) < 30 and not re.search("[:：]", cell) for cell in rows.to_numpy().flat)
    return interlock and is_name and is_words(rows.iloc[1])


def _stacked(upper: list[str], lower: list[str]) -> list[str]:
    """The lower name where there is one. A month takes the year that stands over it."""
    names, group = [], ""
    for over, name in zip(upper, lower):
        group = over or group
        dated = re.fullmatch(_YEAR, group) and values.month_number(name)
        names.append(f"{group[:4]}-{dated:02}" if dated else name or over)
    return names


def _refuse_shifted(sheet: Sheet, body: pd.DataFrame, names: list[str]) -> None:
    """In a text file, the odd row that runs past the last header has a separator inside a value."""
    if not sheet.name and len(names) > 1 and not names[-1]:
        long = body.index[body.iloc[:, -1] != ""]
        if 0 < len(long) < len(body) / 2:
            raise InputError(f"{sheet}, row {long[0]} has more cells than headers. Quote values that hold a separator.")


def _unmerge(body: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """Give each row of a merged cell its value."""
    columns: dict[int, np.ndarray] = {}
    for (top, left), (bottom, _) in sheet.merged:
        first, last = body.index.searchsorted([top + 1, bottom + 2])
        if last - first > 1 and body.index[first] == top + 1 and left in body:
            if left not in columns:
                columns[left] = body[left].to_numpy(object, copy=True)
            columns[left][first:last] = columns[left][first]
    body = body.copy(deep=False)
    for left, cells in columns.items():
        body[left] = pd.array(cells, dtype="str")
    return body


def _exported_from(part: _Part, parts: list[_Part]) -> Sheet | None:
    """For a text file, the sheet with the same headers and as many rows in the workbook of the same name."""
    for other in () if part.sheet.name else parts:
        same_name = other.sheet.name and other.sheet.file.rsplit(".", 1)[0] == part.sheet.file.rsplit(".", 1)[0]
        if same_name and other.keys == part.keys and len(other.body) == len(part.body):
            return other.sheet
    return None


def _belongs(part: _Part, main: _Part, needed: list[str]) -> bool:
    """Whether a sheet continues the main table. One that is alike but lacks a role is kept, to be refused."""
    alike = len(part.keys & main.keys) > len(main.keys) / 2
    return alike or (
        bool(part.matches) and part.matches.keys() == main.matches.keys() and bool(needed or len(part.matches) > 1)
    )


def _check_roles(part: _Part, needed: list[str], chosen: Mapping[str, str]) -> None:
    for role in needed:
        if role not in part.matches:
            raise missing_role(part.sheet, role, list(part.body), chosen.get(role))
    for role, headers in part.matches.items():
        if len(headers) > 1:
            raise ambiguous_role(part.sheet, role, list(part.body), headers)


def _join(parts: list[_Part], main: _Part, ledger: Ledger, dayfirst: bool | None, decimal: str | None) -> Table:
    """Stack the sheets under the main one's spelling of each header."""
    roles: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for part in [main, *parts]:
        roles = {role: headers[0] for role, headers in part.matches.items()} | roles
        spelling = {fold(header): header for header in part.body} | spelling
    bodies = []
    for part in parts:
        names = {header: header if header in main.body else spelling[fold(header)] for header in part.body}
        names |= {headers[0]: roles[role] for role, headers in part.matches.items()}
        clash = Counter(names.values())
        bodies.append(part.body.rename(columns={old: new for old, new in names.items() if clash[new] == 1}))
    cells = pd.concat(bodies, ignore_index=True).astype("str").fillna("")
    origin = pd.DataFrame(
        {
            "sheet": np.repeat(np.arange(len(parts)), [len(body) for body in bodies]),
            "row": np.concatenate([body.index for body in bodies]),
        }
    )
    if cells.empty:
        raise InputError(f"{main.sheet} has no rows of data.")
    sheets = [replace(part.sheet, cells=pd.DataFrame(), decimal=decimal or part.sheet.decimal) for part in parts]
    return Table(cells, roles, origin, sheets, ledger, dayfirst)
