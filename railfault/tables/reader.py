"""From files to one Table: find each sheet's header, set aside what is not data, and join the rest."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from railfault import InputError, limits
from railfault.files import Paths, find_files, short_names
from railfault.language import N_, tr
from railfault.tables import values
from railfault.tables.grid import Grid
from railfault.tables.headers import Role, ambiguous_role, chosen_columns, fold, header_key, match_roles, missing_role
from railfault.tables.layout import Layout, recording_layout, table_layout
from railfault.tables.ledger import Ledger
from railfault.tables.non_records import non_records
from railfault.tables.sheets import SUFFIXES, Sheet, read_sheets
from railfault.tables.table import Table


@dataclass
class _Part:
    """One sheet, cut at its header."""

    sheet: Sheet
    headers: list[str]
    head: Grid  # the header's rows
    body: Grid
    matches: dict[str, list[str]]
    skipped: list[tuple[np.ndarray, str]]  # row numbers, and why

    @cached_property
    def keys(self) -> frozenset[str]:
        """The headers, of which all dates are one: next year's sheet has others, and is the same table."""
        return frozenset("(date)" if _is_dated(header) else header_key(header) for header in self.headers)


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
    names: Sequence[str] | None = None,
) -> Table:
    """Read every sheet of every CSV or Excel file that `path` names (a file, folder, glob or list) as one table.

    `roles` are the columns to look for, and `columns` the user's own choices: role -> header or column number. Without
    a header row, the columns are called "1", "2", and so on. `names` are what messages call the files. `ledger` gets
    the account of what was read. `dayfirst` and `decimal` settle dates and numbers that a file leaves in doubt.
    """
    ledger = ledger or Ledger(log=True)
    files = find_files(path, SUFFIXES)
    chosen = chosen_columns(columns, roles)
    parts, main = _read(dict(zip(files, names or short_names(files))), roles, chosen, ledger, decimal, recordings=False)
    return _join(parts, main, ledger, dayfirst)


def read_recordings(
    files: Mapping[Path, str],
    roles: Mapping[str, Role],
    chosen: Mapping[str, str],
    ledger: Ledger,
    dayfirst: bool | None = None,
    decimal: str | None = None,
) -> Iterator[Table]:
    """A table for each file of an instrument's samples. `files` gives their names; the rest is as for `read_table`."""
    parts, _ = _read(files, roles, chosen, ledger, decimal, recordings=True)
    for _, sheets in groupby(parts, lambda part: part.sheet.file):
        if own := [part for part in sheets if len(part.body)]:
            yield _join(own, own[0], ledger, dayfirst)


def _read(
    files: Mapping[Path, str],
    roles: Mapping[str, Role],
    chosen: Mapping[str, str],
    ledger: Ledger,
    decimal: str | None,
    recordings: bool,
) -> tuple[list[_Part], _Part]:
    """The sheets that make up the table, and the main one of them."""
    if (size := sum(file.stat().st_size for file in files)) > limits.TABLE_BYTES:
        problem = tr("The files hold {size:.1f} GB, above the limit of {limit:g} GB. Take fewer at a time.")
        raise InputError(problem.format(size=size / 1e9, limit=limits.TABLE_BYTES / 1e9))
    parts = []
    for file, name in files.items():
        sheets = read_sheets(file, name, decimal)
        parts += [_cut(sheet, grid, roles, chosen, recordings) for sheet, grid in sheets if len(grid)]
    needed = [name for name, role in roles.items() if role.required or chosen.get(name)]
    main = _main([part for part in parts if len(part.body)], needed, next(iter(files.values())))
    ledger.follow(main.headers)
    kept = []
    for part in parts:
        ledger.found(part.sheet.file, part.sheet.name, len(part.body) + sum(len(rows) for rows, _ in part.skipped))
        for rows, reason in part.skipped:
            ledger.leave_out(part.sheet.file, part.sheet.name, rows, tr(reason))
        if why := _why_left_out(part, main, parts, needed, ledger):
            ledger.leave_out(part.sheet.file, part.sheet.name, part.body.rows, why)
        else:
            _check(part, needed, chosen)
            kept.append(part)
    if not main.sheet.has_header and not recordings:
        note = tr("{sheet} has no header row, so its first row is data and its columns are called 1, 2, and so on.")
        ledger.note(note.format(sheet=main.sheet))
    return kept, main


def _main(parts: list[_Part], needed: list[str], file: str) -> _Part:
    """The longest sheet of the layout that has the most rows, so that a summary cannot outvote twelve short months."""
    visible = [part for part in parts if not part.sheet.hidden]
    if parts and not visible:
        raise InputError(tr("{sheet} is hidden, and no other has data. Unhide it.").format(sheet=parts[0].sheet))
    if not parts:
        raise InputError(tr("{sheet} has no rows of data.").format(sheet=file))
    if len(visible) == 1:
        return visible[0]  # without the cost of `keys`, which grows with the number of columns
    rows: Counter[frozenset[str]] = Counter()
    for part in visible:
        rows[part.keys] += len(part.body)
    return max(visible, key=lambda part: (len(part.matches.keys() & needed), rows[part.keys], len(part.body)))


def _cut(sheet: Sheet, grid: Grid, roles: Mapping[str, Role], chosen: Mapping[str, str], recording: bool) -> _Part:
    layout = (recording_layout if recording else table_layout)(grid, roles, chosen)
    body = grid.take(slice(layout.start, None))
    preamble = grid.take(np.r_[: layout.top, layout.below : layout.start]).lists()
    used = np.asarray(body.filled.any(axis=0))
    if recording:
        used, beside = _settings_beside(body, layout, used)
        preamble += beside
    elif layout.names:
        used |= np.array(layout.names) != ""
    body = body.take(columns=used)
    names = list(compress(layout.names or [""] * len(used), used))
    skipped = [
        (grid.rows[: layout.top], N_("above the header")),
        (grid.rows[layout.below : layout.start], N_("not a sample") if recording else N_("units")),
    ]
    is_record = body.filled.any(axis=1)
    for rows, reason in non_records(body, names, preamble, recording):
        skipped.append((body.rows[rows & is_record], reason))
        is_record &= ~rows
    body = body.take(is_record)
    headers = _distinct(names, body.columns) if layout.names else [str(number) for number in body.columns]
    by_number = {str(number): header for number, header in zip(body.columns, headers)}
    chosen = {role: name if name in headers else by_number.get(name, name) for role, name in chosen.items()}
    matches = {role: [headers[i] for i in found] for role, found in match_roles(headers, roles, chosen).items()}
    units = dict(zip(headers, compress(layout.units, used)))
    sheet = replace(sheet, has_header=layout.names is not None, preamble=preamble, units=units)
    return _Part(sheet, headers, grid.take(slice(layout.top, layout.below)), body, matches, skipped)


def _settings_beside(body: Grid, layout: Layout, used: np.ndarray) -> tuple[np.ndarray, list[list[str]]]:
    """Oscilloscopes write settings in columns beside the first samples. The columns of samples, and those settings."""
    if layout.names:
        return used, [[name, unit] for name, unit, data in zip(layout.names, layout.units, used) if not data]
    brief = ~body.filled[40:].any(axis=0) & (len(body) > 80)
    return used & ~brief, body.take(slice(40), brief).lists() if brief.any() else []


def _distinct(names: list[str], numbers: np.ndarray) -> list[str]:
    seen: Counter[str] = Counter()
    headers = []
    for number, name in zip(numbers, names):
        name = " ".join(name.split()) or f"column {number}"
        seen[name] += 1
        headers.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return headers


def _why_left_out(part: _Part, main: _Part, parts: list[_Part], needed: list[str], ledger: Ledger) -> str | None:
    if part.sheet.hidden:
        say = ledger.warn if _belongs(part, main, needed) else ledger.note
        say(tr("{sheet} is hidden, and was left out. To use it, unhide it.").format(sheet=part.sheet))
        return tr("a hidden sheet")
    if original := _exported_from(part, parts):
        return tr("a copy of {sheet}").format(sheet=original)
    if _belongs(part, main, needed):
        return None
    reason = tr("another table than {sheet}").format(sheet=main.sheet)
    if not part.sheet.name and len(part.body) > len(main.body) / 2:
        ledger.warn(tr("{sheet} was left out: {reason}.").format(sheet=part.sheet, reason=reason))
    return reason


def _exported_from(part: _Part, parts: list[_Part]) -> Sheet | None:
    """For a text file, the sheet with the same headers and as many rows in the workbook of the same name."""
    stem = part.sheet.file.rsplit(".", 1)[0]
    for other in () if part.sheet.name else parts:
        same_name = other.sheet.name and not other.sheet.hidden and other.sheet.file.rsplit(".", 1)[0] == stem
        if same_name and other.keys == part.keys and len(other.body) == len(part.body):
            return other.sheet
    return None


def _belongs(part: _Part, main: _Part, needed: list[str]) -> bool:
    """Whether a sheet continues the main table. One that is alike but lacks a role is kept, to be refused."""
    if part is main or not (part.sheet.has_header or main.sheet.has_header):
        return part.headers[-1:] == main.headers[-1:]  # numbered columns are the same only if there are as many
    alike = len(part.keys & main.keys) > len(main.keys) / 2
    same_roles = bool(part.matches) and part.matches.keys() == main.matches.keys()
    return alike or (same_roles and bool(needed or len(part.matches) > 1))


def _check(part: _Part, needed: list[str], chosen: Mapping[str, str]) -> None:
    """Refuse a sheet that is to be used, if its cells or roles cannot be trusted."""
    sheet, body = part.sheet, part.body
    sheet.refuse_unsaved(part.head)
    sheet.refuse_unsaved(body)
    # In a text file, the odd row that runs past the last header has a separator inside a value.
    last = body.columns[-1] if len(part.headers) > 1 else 0
    if sheet.width and last and (part.headers[-1] == f"column {last}" if sheet.has_header else last > sheet.width):
        long = body.rows[body.filled[:, -1]]
        if 0 < len(long) < len(body) / 2:
            problem = tr("{sheet}, row {row} has more cells than headers. Quote values that hold a separator.")
            raise InputError(problem.format(sheet=sheet, row=long[0]))
    for role in needed:
        if role not in part.matches:
            raise missing_role(sheet, role, part.headers, chosen.get(role))
    for role, headers in part.matches.items():
        if len(headers) > 1:
            raise ambiguous_role(sheet, role, part.headers, headers)


def _join(parts: list[_Part], main: _Part, ledger: Ledger, dayfirst: bool | None) -> Table:
    """Stack the sheets under the main one's spelling of each header."""
    roles: dict[str, str] = {}
    spelling: dict[str, str] = {}
    for part in [main, *parts]:
        roles = {role: headers[0] for role, headers in part.matches.items()} | roles
        spelling = {fold(header): header for header in part.headers} | spelling
    columns: dict[str, dict[int, pa.Array]] = {}
    sheets = []
    for position, part in enumerate(parts):
        names = {header: header if part is main else spelling[fold(header)] for header in part.headers}
        names |= {headers[0]: roles[role] for role, headers in part.matches.items()}
        clash = Counter(names.values())
        names = {old: new if clash[new] == 1 else old for old, new in names.items()}
        for i, header in enumerate(names.values()):
            columns.setdefault(header, {})[position] = part.body.column(i)
        units = {new: part.sheet.units.get(old) or values.unit_in(old) for old, new in names.items()}
        sheets.append(replace(part.sheet, units=units))
    lengths = [len(part.body) for part in parts]
    blanks = [pa.repeat(pa.scalar("", pa.large_string()), length) for length in lengths]
    cells = {}
    for header, found in columns.items():
        chunks = pa.chunked_array([found.get(position, blank) for position, blank in enumerate(blanks)])
        cells[header] = pd.arrays.ArrowStringArray(chunks, dtype=pd.StringDtype("pyarrow", np.nan))
    rows = np.concatenate([part.body.rows for part in parts])
    origin = pd.DataFrame({"sheet": np.repeat(np.arange(len(parts)), lengths), "row": rows})
    return Table(pd.DataFrame(cells, copy=False), roles, origin, sheets, ledger, dayfirst)
