"""From a user's files to labelled cycles."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from sklearn.utils import Bunch

from railfault import InputError
from railfault.files import short_names, suffix
from railfault.language import tr
from railfault.tables import Ledger, Paths, find_files
from railfault.tables.headers import chosen_columns
from railfault.tables.reader import read_recordings
from railfault.tables.sheets import SUFFIXES
from railfault.vibration.reader.arrays import array_source
from railfault.vibration.reader.bunch import Part, assemble
from railfault.vibration.reader.cutting import Account, Cutting, cut
from railfault.vibration.reader.cycles import POINTS, refuse_too_many
from railfault.vibration.reader.headers import ROLES
from railfault.vibration.reader.sources import Source, settle
from railfault.vibration.reader.states import label
from railfault.vibration.reader.tabular import table_sources
from railfault.vibration.reader.variables import ARRAYS

_TEXT = {"", ".lvm", ".dat", ".asc", ".prn"}  # what instruments call their text files
_NOTES = r"(?i)read_?me|licen[cs]e|notes?\b|说明"


def read(
    path: Paths,
    columns: Mapping[str, str | None] | None = None,
    *,
    sample_rate: float | None = None,
    rpm: float | None = None,
    pulses_per_rev: int = 1,
    points: int = POINTS,
    normal: str | None = None,
    labelled: bool = True,
    like: Bunch | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    ledger: Ledger | None = None,
) -> Bunch:
    """Read text, Excel, WAV, NumPy and MATLAB files, as whole recordings or as cycles, into cycles of `points` points.

    Parameters
    ----------
    path : a file, folder or glob, or a list of them
    columns : mapping, optional
        For a role, such as "signal", its header, variable or number.
    sample_rate, rpm : float, optional
        For files that do not state their own. If any recording's speed is unknown, all are cut into fixed windows.
    pulses_per_rev : int
        Of the tachometer.
    points : int
        Per cycle of 720°, or samples per window.
    normal : str, optional
        The normal states, separated by commas. States come from a column, or the names of folders, files or sheets.
    labelled : bool
        False, for cycles to diagnose, ignores states and keeps spikes.
    like : Bunch, optional
        Known cycles, so that these are cut as those were.
    decimal, dayfirst : optional
        The decimal mark, and the order of day and month, where a table leaves them open.
    ledger : Ledger, optional
        Collects what was left out or assumed, which is otherwise logged.
    """
    ledger = ledger or Ledger(log=True)
    chosen = {role: name for role, name in chosen_columns(columns, ROLES).items() if labelled or role != "state"}
    cutting = Cutting() if like is None else like.get("cutting", Cutting())
    again = True
    while again:  # a later recording may show that the earlier ones must be cut otherwise
        again = False
        attempt = Ledger()
        parts: list[Part] = []
        places = []
        unusable = {}
        defects = {}
        count = 0
        for source in _sources(path, chosen, points, labelled, attempt, decimal=decimal, dayfirst=dayfirst):
            settle(source, sample_rate, rpm, attempt)
            before, cutting = cutting, cutting.including(source, pulses_per_rev) if like is None else cutting
            if again := bool(parts) and cutting.windows != before.windows:
                break
            account = Account(source, attempt)
            if part := cut(source, account, cutting, pulses_per_rev, points):
                parts.append(part)
                defects[source.name] = account.lost, account.flags
                places.append([*re.sub(r"\.[A-Za-z]\w*$", "", source.file).split("/"), source.sheet])
                refuse_too_many(count := count + len(part[0]), points)
            else:
                unusable[source.name] = tr("No cycle could be read. {problem}").format(problem=account.problem)
            del source, account  # the next recording needs the memory
    ledger.extend(attempt)
    if not parts:
        raise InputError(next(iter(unusable.values())))
    for problem in unusable.values():
        ledger.warn(problem)
    if labelled:
        label([table for _, table in parts], places, normal, ledger)
    data = assemble(parts)
    data.cutting = cutting
    data.unusable = list(unusable)
    data.defects = defects  # for each recording, how many cycles it lost and its flags
    if cutting.without_speed:
        data.sample_rate = cutting.lowest_rate
    if cutting.without_speed and like is None:
        warning = tr(
            "No speed is known for {name}, so every recording was cut into fixed windows of {points:,} samples, "
            "not into working cycles. If you know the speed, add data.rpm=SPEED"
        )
        ledger.warn(warning.format(name=cutting.without_speed, points=points))
    if repeats := data.table["repeat"].sum():
        note = tr("{count:,} cycle(s) repeat an earlier one exactly. They take no part in the backtest.")
        ledger.note(note.format(count=repeats))
    return data


def _sources(
    path: Paths, chosen: dict[str, str], points: int, labelled: bool, ledger: Ledger, **options: Any
) -> Iterator[Source]:
    files = find_files(path, ARRAYS | SUFFIXES | _TEXT)
    names = dict(zip(files, short_names(files)))
    arrays = {file: name for file, name in names.items() if suffix(file) in ARRAYS}
    others = [file for file in files if file not in arrays and len(files) > 1 and _is_aside(file)]
    tables = {file: name for file, name in names.items() if file not in arrays and file not in others}
    ledger.follow(arrays.values())
    if not arrays and not tables:
        tables, others = names, []
    for file in others:
        ledger.note(tr("{file} was not taken for a recording, and was not read.").format(file=names[file]))
    for file, name in arrays.items():
        yield array_source(file, name, chosen, points, labelled, ledger)
    for table in read_recordings(tables, ROLES, chosen, ledger, **options) if tables else ():
        yield from table_sources(table, chosen, points, labelled)


def _is_aside(file: Path) -> bool:
    """Whether a file in a folder of recordings is notes, or an instrument's binary."""
    with file.open("rb") as stream:
        return bool(re.match(_NOTES, file.name)) or (suffix(file) in _TEXT and b"\0\0" in stream.read(1000))
