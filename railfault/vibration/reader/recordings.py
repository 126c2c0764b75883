"""From a user's files to labelled cycles, with an account of everything that is left out."""

import re
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter
from sklearn.utils import Bunch

from railfault import InputError
from railfault.files import short_names
from railfault.settings import suggest
from railfault.tables import Ledger, Paths, find_files
from railfault.tables.headers import fold, is_chinese
from railfault.tables.reader import read_recordings
from railfault.tables.sheets import SUFFIXES
from railfault.vibration.reader.arrays import ARRAYS, array_source
from railfault.vibration.reader.bunch import COLUMNS, Part, assemble, describe
from railfault.vibration.reader.cycles import (
    MIN_POINTS,
    POINTS,
    batches,
    has_gap,
    refuse_too_many,
    resample_cycles,
    steady_marks,
    tachometer_marks,
)
from railfault.vibration.reader.sources import ROLES, Source
from railfault.vibration.reader.tabular import table_sources

NORMAL = (
    "normal, healthy, ok, good, baseline, no fault, none, n, no, false, 0, 0.0, "
    "正常, 正常状态, 正常工况, 健康, 良好, 无故障, 无, 否"
)
BY_CYCLE = "(a row is a cycle)"  # stands for the sheet of a file that is not a table
_RPM = re.compile(r"(?i)(\d{2,5})[ _-]?(?:rpm|r[_-]?min|转)")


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
    decimal: str | None = None,
    dayfirst: bool | None = None,
    ledger: Ledger | None = None,
) -> Bunch:
    """Read CSV, Excel, WAV, NumPy and MATLAB files, as whole recordings or as cycles, into cycles of `points` points.

    `sample_rate` and `rpm` serve for files that do not state their own. States come from a column or from the names
    of folders, files or sheets; `normal` names the normal ones, separated by commas, where they are not recognised.
    `labelled=False` is for cycles to diagnose, whose states are ignored.
    """
    ledger = ledger or Ledger(log=True)
    chosen = {role: str(name) for role, name in (columns or {}).items() if name is not None}
    for role in chosen.keys() - ROLES.keys():
        raise InputError(f"There is no column role {role!r}. {suggest(role, ROLES)}")
    if not labelled:
        chosen.pop("state", None)
    parts, places = [], []
    problems: list[str] = []
    for source in _sources(path, chosen, points, labelled, ledger=ledger, decimal=decimal, dayfirst=dayfirst):
        account = _Account(source, ledger, problems)
        if part := _cycles(source, account, sample_rate, rpm, pulses_per_rev, points):
            parts.append(part)
            places.append([*PurePosixPath(source.file).with_suffix("").parts, source.sheet])
            refuse_too_many(sum(len(cycles) for cycles, _ in parts), points)
        del source, account  # the next recording needs the memory
    if not parts:
        raise InputError(f"No cycle could be read. {problems[0]}")
    if labelled:
        _label([table for _, table in parts], places, normal, ledger)
    data = assemble(parts)
    if repeats := data.table["repeat"].sum():
        ledger.note(f"{repeats:,} cycle(s) repeat an earlier one exactly. They take no part in the backtest.")
    return data


def _sources(path: Paths, chosen: dict[str, str], points: int, labelled: bool, **options: Any) -> Iterator[Source]:
    files = find_files(path, ARRAYS | SUFFIXES)
    names = dict(zip(files, short_names(files)))
    arrays = [file for file in files if file.suffix.lower() in ARRAYS]
    notes = [file for file in files if len(files) > 1 and re.match(r"(?i)readme|notes?\b|说明", file.name)]
    tables = [file for file in files if file not in {*arrays, *notes}]
    for file in notes:
        options["ledger"].note(f"{names[file]} was taken for notes, and not read.")
    options["ledger"].chinese |= is_chinese(names[file] for file in arrays)
    for file in arrays:
        yield array_source(file, names[file], chosen, points)
    if tables:
        for table in read_recordings({file: names[file] for file in tables}, ROLES, chosen, **options):
            yield from table_sources(table.filled_down("recording", "state", "cycle"), points, labelled)


class _Account:
    """Enters in the ledger what one source loses: rows for a table, and cycles for any other file."""

    def __init__(self, source: Source, ledger: Ledger, problems: list[str]) -> None:
        self.source, self.ledger, self.problems = source, ledger, problems
        self.at = None if source.rows is None else source.rows["at"].to_numpy()
        self.drop_rows(-2, "repeats an earlier row")

    def cut(self, count: int, edges: np.ndarray | None = None) -> None:
        """There are `count` cycles. In a recording they lie between `edges`, and samples outside those are lost."""
        if self.at is None:
            self.ledger.found(self.source.file, BY_CYCLE, max(count, 1))
            if edges is not None and count and (lost := len(self.source.signal) - round(edges[-1] - edges[0])) > 0:
                self.ledger.note(f"{self.source.name}: {lost:,} samples at its ends make no whole cycle.")
        elif edges is not None:
            cycle = np.searchsorted(edges - 0.5, self.at, "right") - 1
            self.at = np.where(self.at < 0, self.at, np.where((cycle < 0) | (cycle >= count), -3, cycle))
            self.drop_rows(-3, "not part of a whole cycle" if count else "shorter than one working cycle")

    def drop_cycles(self, cycles: Any, reason: str) -> None:
        if len(cycles):
            self.problems.append(f"{self.source.name}: {reason}.")
            if self.at is None:
                self.ledger.leave_out(self.source.file, BY_CYCLE, np.add(cycles, 1), reason)
            elif not self.drop_rows(cycles, reason):
                self.ledger.note(f"{self.source.name}: {len(cycles):,} cycle(s) left out, {reason}.")

    def drop_rows(self, at: Any, reason: str) -> bool:
        if self.source.rows is None or self.at is None:
            return False
        lost = self.source.rows[np.isin(self.at, at)]
        for (file, sheet), rows in lost.groupby(["file", "sheet"]).row:
            self.ledger.leave_out(file, sheet, rows, reason)
        return len(lost) > 0


def _cycles(
    source: Source, account: _Account, sample_rate: float | None, rpm: float | None, pulses: int, points: int
) -> Part | None:
    named = _RPM.findall(source.name)
    rate = _known(source.sample_rate, sample_rate, source.time_rate)
    speed = _known(source.rpm, float(named[-1]) if named else None, rpm)
    for name, typed, used in (("sample_rate", sample_rate, rate), ("rpm", rpm, speed)):
        if typed and abs(np.nanmedian(used) / typed - 1) > 0.02:
            account.ledger.note(f"{source.name} states {np.nanmedian(used):g}, which was used over data.{name}.")
    if isinstance(source.signal, np.ndarray) and source.signal.ndim == 1:
        marks, pulses = _marks(source, rate, speed, pulses)
        edges = marks[:: 2 * pulses]
        account.cut(max(len(edges) - 1, 0), edges)
        if len(edges) < 2:
            account.drop_cycles([0], "shorter than one working cycle")
            return None
        cycles = resample_cycles(source.signal, marks, pulses, points)
        cycles -= source.scale[0]
        cycles /= source.scale[1]
        seconds = np.diff(edges) / rate if rate else np.full(len(cycles), 120 / np.nanmedian(speed or np.nan))
        start = edges[0] / rate if rate else 0
        table = describe(source.name, seconds, source.state, False, start, np.diff(edges) / seconds)
        broken = {"a tachometer pulse is missing or extra": _uneven(np.diff(marks), 2 * pulses)}
    else:
        lengths = np.array([len(cycle) for cycle in source.signal])
        account.cut(len(lengths))
        cycles = _equalised(source.signal, points)
        seconds = np.broadcast_to(120 / speed if speed is not None else lengths / (rate or np.nan), len(lengths))
        table = describe(source.name, seconds, source.state, False, source_rate=lengths / seconds)
        broken = {"an unfinished cycle": (lengths < MIN_POINTS) | (lengths < 0.8 * np.median(lengths))}
    for header, values in source.own.items():
        table[f"{header} (yours)" if header in COLUMNS[2:] else header] = values
    broken["a gap in the cycle"] = has_gap(cycles)
    broken["a flat cycle"] = cycles.max(axis=1) == cycles.min(axis=1)
    keep = np.ones(len(cycles), dtype=bool)
    for reason, rows in broken.items():
        account.drop_cycles(np.flatnonzero(rows & keep), reason)
        keep &= ~rows
    if keep.any() and (share := _clipped(source.signal)) > 0.002:
        account.ledger.note(
            f"{source.name} looks clipped: {share:.1%} of its samples are at the limit. Lower the gain."
        )
    return (cycles if keep.all() else cycles[keep], table[keep]) if keep.any() else None


def _known(*values: Any) -> Any:
    """The first value that is given. Speeds and rates of 0 count as missing."""
    for value in values:
        if value is not None and (np.asarray(value, float) > 0).any():
            return np.where(np.asarray(value) > 0, value, np.nan) if np.ndim(value) else float(value)
    return None


def _marks(source: Source, rate: float | None, speed: Any, pulses: int) -> tuple[np.ndarray, int]:
    """The sample positions of equal crank angles, and how many of them make a revolution."""
    if len(source.signal) < MIN_POINTS:
        return np.zeros(1), 1
    if source.tachometer is not None:
        marks = tachometer_marks(source.tachometer)
        if len(marks) < 2:
            raise InputError(f'{source.name}: the tachometer shows no pulses. To ignore it: "data.columns.tachometer="')
        if rate and speed is not None:
            seen = 60 * rate / np.median(np.diff(marks)) / np.nanmedian(speed)
            if abs(seen / pulses - 1) > 0.2:
                raise InputError(f"{source.name} has {seen:.3g} tachometer pulses a turn. Set data.pulses_per_rev.")
        return marks, pulses
    if rate is None or speed is None:
        wanted = ["data.sample_rate=HERTZ"] * (rate is None) + ["data.rpm=SPEED"] * (speed is None)
        raise InputError(f"{source.name} is a recording. To cut it into working cycles, add {' '.join(wanted)}")
    marks = steady_marks(len(source.signal), rate, float(np.nanmedian(speed)))
    if np.ndim(speed) and np.nanmin(speed) < np.nanmax(speed):  # a logged speed adds up to the crank angle
        turns = np.r_[0, pd.Series(speed).interpolate(limit_direction="both").cumsum()] / (60 * rate)
        return np.interp(np.arange(int(16 * turns[-1] + 1e-6) + 1) / 16, turns, np.arange(len(turns))), 16
    return marks, 1


def _uneven(intervals: np.ndarray, per_cycle: int) -> np.ndarray:
    odd = np.abs(intervals / median_filter(intervals, 7, mode="mirror") - 1) > 0.3
    return odd[: len(odd) // per_cycle * per_cycle].reshape(-1, per_cycle).any(axis=1)


def _equalised(cycles: Any, points: int) -> np.ndarray:
    refuse_too_many(len(cycles), points)
    if all(len(cycle) == points for cycle in cycles):
        return np.asarray(cycles, dtype=np.result_type(cycles[0], np.float32))
    return np.vstack([resample_cycles(cycle, np.linspace(0, len(cycle), 3), 1, points) for cycle in cycles])


def _clipped(signal: Any) -> float:
    """The share of samples that sit, two in a row, at the highest or the lowest value."""
    x = np.concatenate(signal) if isinstance(signal, list) else signal.reshape(-1)
    limits = np.nanmin(x), np.nanmax(x)
    pieces = (np.isin(piece[:, 0], limits) for piece in batches(x[:, None], 2**20))
    return sum(int((at[1:] & at[:-1]).sum()) for at in pieces) / len(x)


def _label(tables: list[pd.DataFrame], places: list[list[str]], normal: str | None, ledger: Ledger) -> None:
    """Fill in each table's `state` and `abnormal`."""
    if normal == "all":
        for table in tables:
            table["state"] = table.state.fillna("normal")
        return
    words = {fold(word.strip()) for word in re.split("[,，]", NORMAL if normal is None else str(normal))}
    unnamed = [i for i, table in enumerate(tables) if table.state.isna().all()]
    for i, state in zip(unnamed, _states([places[i] for i in unnamed], words, normal is not None)):
        if state is None and len(unnamed) < len(tables):
            raise InputError(f"{tables[i].recording.iloc[0]} has no state, while other files have.")
        tables[i]["state"] = state
    states = pd.unique(pd.concat([table.state for table in tables]).dropna()).tolist()
    if not states and normal is None:
        ledger.note("No states were found, so every cycle is taken to be normal.")
        return _label(tables, places, "all", ledger)
    healthy = [state for state in states if fold(state) in words]
    if not healthy:
        raise InputError(
            f"Which of these states is normal: {', '.join(states[:20]) or 'none was found'}? Say so with "
            "data.normal=STATE, or take every cycle as normal with data.normal=all"
        )
    for table in tables:
        table["abnormal"] = ~table.state.isin(healthy)
    faults = [state for state in states if state not in healthy]
    ledger.note(f"Taken as normal: {', '.join(healthy)}. Taken as abnormal: {', '.join(faults[:20]) or 'nothing'}.")


def _states(places: list[list[str]], words: set[str], typed: bool) -> list[str | None]:
    """Each recording's state: its folder, file or sheet, at the level of the path where a normal one is named."""

    def bare(name: str) -> str:
        return (
            name if fold(name) in words else re.sub(r"[-\s\d_.()（）]+$", "", _RPM.sub("", name)).lstrip("_- ") or name
        )

    for level in range(max(map(len, places), default=0)):
        # A file's last two names are its own and its sheet's. A file called 0 is the first of a series, not normal.
        names = [bare(place[level]) if level < len(place) else "" for place in places]
        named = [name for name, place in zip(names, places) if typed or level < len(place) - 2 or not name.isdigit()]
        if words & set(map(fold, named)):
            return [name or None for name in names]
    folders = ["/".join(place[:-2]) for place in places]
    if len(set(folders)) > 1:
        return [folder or "." for folder in folders]
    return [place[-2] if typed else None for place in places]
