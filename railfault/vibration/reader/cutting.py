"""From one source to its cycles, with an account of everything that is left out."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from railfault import InputError
from railfault.language import N_, tr
from railfault.tables import Ledger
from railfault.vibration.reader.bandwidth import level_above
from railfault.vibration.reader.bunch import COLUMNS, Part, describe
from railfault.vibration.reader.cycles import (
    MIN_POINTS,
    batches,
    has_gap,
    refuse_too_many,
    resample_cycles,
    steady_marks,
    tachometer_marks,
)
from railfault.vibration.reader.headers import AMPLITUDES, conversion
from railfault.vibration.reader.sources import Source, agree
from railfault.vibration.reader.tracking import impact_pattern, tracked

BY_CYCLE = N_("(a row is a cycle)")  # stands for the sheet of a file that is not a table


@dataclass(frozen=True)
class Cutting:
    """What must be the same for all the recordings that one model sees."""

    without_speed: str = ""  # a recording whose speed is unknown, so that all are cut into fixed windows
    lowest_rate: float | None = None  # of the recordings, to which windows are resampled
    unit: str = ""  # of the amplitude
    pattern: np.ndarray | None = field(default=None, compare=False)  # of impacts, by which cycles start at one angle

    def including(self, source: Source, pulses: int) -> "Cutting":
        cutting = replace(self, unit=self.unit or source.unit * any(source.unit in kind for kind in AMPLITUDES))
        if source.lacks_speed and not self.without_speed:
            cutting = replace(cutting, without_speed=source.name)
        if source.is_recording and source.sample_rate and source.sample_rate < 0.995 * (self.lowest_rate or np.inf):
            cutting = replace(cutting, lowest_rate=source.sample_rate)
        if self.pattern is None and source.is_recording and source.tachometer is None and not cutting.without_speed:
            marks, pulses = _angle_marks(source, pulses)
            cutting = replace(cutting, pattern=impact_pattern(source.signal, marks[:: 2 * pulses]))
        return cutting

    @property
    def windows(self) -> tuple[float | None] | None:
        """What decides the windows, if there are any."""
        return (self.lowest_rate,) if self.without_speed else None


class Account:
    """Enters in the ledger what one source loses: rows for a table, and cycles for any other file."""

    def __init__(self, source: Source, ledger: Ledger) -> None:
        self.source = source
        self.ledger = ledger
        self.problem = ""  # the last reason for which cycles were lost
        self.lost = 0  # cycles
        self.flags: list[str] = []
        self.at = None if source.rows is None else source.rows["at"].to_numpy()
        self.drop_rows(-2, tr("repeats an earlier row"))

    def cut(self, count: int, edges: np.ndarray | None = None) -> None:
        """There are `count` cycles. In a recording they lie between `edges`, and samples outside those are lost."""
        if self.at is None:
            self.ledger.found(self.source.file, tr(BY_CYCLE), max(count, 1))
            lost = 0 if edges is None else len(self.source.signal) - round(edges[-1] - edges[0])
            if count and lost > 0.1 * len(self.source.signal):
                note = tr("{name}: {count:,} samples at its ends make no whole cycle.")
                self.ledger.note(note.format(name=self.source.name, count=lost))
        elif edges is not None:
            cycle = np.searchsorted(edges - 0.5, self.at, "right") - 1
            self.at = np.where(self.at < 0, self.at, np.where((cycle < 0) | (cycle >= count), -3, cycle))
            self.drop_rows(-3, tr("not part of a whole cycle") if count else tr("shorter than one working cycle"))

    def drop_cycles(self, cycles: Any, reason: str) -> None:
        if len(cycles):
            self.problem = tr("{name}: {reason}.").format(name=self.source.name, reason=reason)
            if self.at is None:
                self.ledger.leave_out(self.source.file, tr(BY_CYCLE), np.add(cycles, 1), reason)
            elif not self.drop_rows(cycles, reason):
                note = tr("{name}: {count:,} cycle(s) left out, {reason}.")
                self.ledger.note(note.format(name=self.source.name, count=len(cycles), reason=reason))

    def drop_rows(self, at: Any, reason: str) -> bool:
        if self.source.rows is None or self.at is None or not (lost := np.isin(self.at, at)).any():
            return False
        for (file, sheet), rows in self.source.rows[lost].groupby(["file", "sheet"]).row:
            self.ledger.leave_out(file, sheet, rows, reason)
        return True


def cut(source: Source, account: Account, cutting: Cutting, pulses: int, points: int) -> Part | None:
    """The source's sound cycles and their table, if it has any."""
    if not source.is_recording:
        cycles, table, broken = _as_cut(source, account, points)
    elif found := _from_recording(source, account, cutting, pulses, points):
        cycles, table, broken = found
    else:
        return None
    scale = source.full_scale / conversion(source.unit, cutting.unit)
    if source.zero or scale != 1:
        cycles -= source.zero
        cycles /= scale
    for header, values in source.own.items():
        table[f"{header} (yours)" if header in COLUMNS[2:] else header] = values
    broken[tr("a gap in the cycle")] = has_gap(cycles)
    broken[tr("a flat cycle")] = cycles.max(axis=1) == cycles.min(axis=1)
    keep = np.ones(len(cycles), dtype=bool)
    for reason, rows in broken.items():
        account.drop_cycles(np.flatnonzero(rows & keep), reason)
        keep &= ~rows
    if not keep.any():
        return None
    account.lost = int((~keep).sum())
    if account.lost > min(max(2, 0.1 * len(keep)), keep.sum()):
        account.flags.append(N_("cycles left out"))
        lost = tr("{count:,} of {total:,} cycles could not be used.").format(count=account.lost, total=len(keep))
        account.ledger.warn(f"{account.problem} {lost}")
    if (share := _clipped(source.signal)) > 0.002:
        account.flags.append(N_("clipped"))
        note = tr("{name} looks clipped: {share:.1%} of its samples are at the limit. Lower the gain.")
        account.ledger.note(note.format(name=source.name, share=share))
    return cycles if keep.all() else cycles[keep], table[keep]


_Found = tuple[np.ndarray, pd.DataFrame, dict[str, np.ndarray]]  # the cycles, their table, and the faulty by reason


def _from_recording(source: Source, account: Account, cutting: Cutting, pulses: int, points: int) -> _Found | None:
    rate = source.sample_rate
    if cutting.without_speed:
        marks, pulses = _window_marks(source, cutting, points, account.ledger), 1
    else:
        marks, pulses = _angle_marks(source, pulses)
        if source.tachometer is None and cutting.pattern is not None and len(marks) > 2 * pulses:
            marks = tracked(source.signal, marks, 2 * pulses, cutting.pattern)
    edges = marks[:: 2 * pulses]
    account.cut(max(len(edges) - 1, 0), edges)
    if len(edges) < 2:
        account.drop_cycles([0], tr("shorter than one working cycle"))
        if cutting.without_speed or (rate and source.tachometer is None and len(source.signal) >= MIN_POINTS):
            needed = points if cutting.without_speed else 120 * (rate or 0) / np.nanmedian(source.rpm)
            hint = tr(
                "It has {count:,} samples, and a cycle needs {needed:,.0f}. "
                "Check data.rpm, data.sample_rate and data.points."
            )
            account.problem += " " + hint.format(count=len(source.signal), needed=needed)
        return None
    cycles = resample_cycles(source.signal, marks, pulses, points)
    speed = np.nan if source.rpm is None else np.nanmedian(source.rpm)
    seconds = np.diff(edges) / rate if rate else np.full(len(cycles), 120 / speed)
    start = edges[0] / rate if rate else 0
    table = describe(source.name, seconds, source.state, False, start, rate or np.diff(edges) / seconds)
    if cutting.without_speed:
        common = cutting.lowest_rate or np.nan
        table = table.assign(rpm=np.nan, source_rate=rate if rate and rate < 0.995 * common else common)
    else:
        table["level_above"] = level_above(source.signal, edges, points)
    return cycles, table, {tr("a tachometer pulse is missing or extra"): _uneven(np.diff(marks), 2 * pulses)}


def _as_cut(source: Source, account: Account, points: int) -> _Found:
    """Cycles that the user has cut."""
    lengths = np.array([len(cycle) for cycle in source.signal])
    account.cut(len(lengths))
    refuse_too_many(len(lengths), points)
    if (lengths == points).all():
        cycles = np.asarray(source.signal, dtype=np.result_type(source.signal[0], np.float32))
    else:
        cycles = np.vstack([resample_cycles(x, np.linspace(0, len(x), 3), 1, points) for x in source.signal])
    seconds = lengths / (source.sample_rate or np.nan) if source.rpm is None else 120 / source.rpm + 0 * lengths
    table = describe(source.name, seconds, source.state, False, source_rate=lengths / seconds)
    return cycles, table, {tr("an unfinished cycle"): (lengths < MIN_POINTS) | (lengths < 0.8 * np.median(lengths))}


def _window_marks(source: Source, cutting: Cutting, points: int, ledger: Ledger) -> np.ndarray:
    """The sample positions of the starts and middles of windows that last equally long in every recording."""
    rate, common = source.sample_rate, cutting.lowest_rate
    step = rate / common if rate and common and not agree(rate, common, 0.005) else 1
    if bool(rate) != bool(common) or step < 1:
        problem = tr("{name} may not be sampled as fast as the other recordings. Check it, and data.sample_rate.")
        ledger.warn(problem.format(name=source.name))
    elif step > 1:
        note = tr("{name} was resampled from {rate:g} to {common:g} Hz, the lowest rate of the known recordings.")
        ledger.note(note.format(name=source.name, rate=rate, common=common))
    half = step * points / 2
    return half * np.arange(int((len(source.signal) + 0.5) / half) + 1)


def _angle_marks(source: Source, pulses: int) -> tuple[np.ndarray, int]:
    """The sample positions of equal crank angles, and how many of them make a revolution."""
    rate, speed = source.sample_rate, source.rpm
    if len(source.signal) < MIN_POINTS:
        return np.zeros(1), 1
    if source.tachometer is not None:
        return _pulse_marks(source, source.tachometer, pulses), pulses
    if speed is None:
        problem = tr("{name} has no speed, but the known recordings were cut by theirs. Add data.rpm=SPEED")
        raise InputError(problem.format(name=source.name))
    if rate is None:
        problem = tr("{name} does not state its sample rate. Add data.sample_rate=HERTZ")
        if source.time_rate:
            problem = tr(
                "{name}: its times do not look like seconds. Write their unit in the header, as in time (ms), "
                "or add data.sample_rate=HERTZ"
            )
        raise InputError(problem.format(name=source.name))
    marks = steady_marks(len(source.signal), rate, float(np.nanmedian(speed)))
    if np.ndim(speed) and np.nanmin(speed) < np.nanmax(speed):  # a logged speed adds up to the crank angle
        turns = np.r_[0, pd.Series(speed).interpolate(limit_direction="both").cumsum()] / (60 * rate)
        return np.interp(np.arange(int(16 * turns[-1] + 1e-6) + 1) / 16, turns, np.arange(len(turns))), 16
    return marks, 1


def _pulse_marks(source: Source, tachometer: np.ndarray, pulses: int) -> np.ndarray:
    marks = tachometer_marks(tachometer)
    if len(marks) < 2:
        problem = tr('{name}: the tachometer shows no pulses. To ignore it: "data.columns.tachometer="')
        raise InputError(problem.format(name=source.name))
    if source.sample_rate and source.rpm is not None:
        seen = 60 * source.sample_rate / np.median(np.diff(marks)) / np.nanmedian(source.rpm)
        if not agree(seen, pulses, 0.2):
            problem = tr("{name} has {count:.3g} tachometer pulses a turn. Set data.pulses_per_rev.")
            raise InputError(problem.format(name=source.name, count=seen))
    return marks


def _uneven(intervals: np.ndarray, per_cycle: int) -> np.ndarray:
    odd = np.abs(intervals / median_filter(intervals, 7, mode="mirror") - 1) > 0.3
    return odd[: len(odd) // per_cycle * per_cycle].reshape(-1, per_cycle).any(axis=1)


def _clipped(signal: Any) -> float:
    """The share of samples that sit, two in a row, at the highest or the lowest value."""
    x = np.concatenate(signal) if isinstance(signal, list) else signal.reshape(-1)
    limits = np.nanmin(x), np.nanmax(x)
    pieces = (np.isin(piece[:, 0], limits) for piece in batches(x[:, None], 2**20))
    return sum(int((at[1:] & at[:-1]).sum()) for at in pieces) / len(x)
