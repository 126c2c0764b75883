"""What a channel holds, judged by its values: a clock, states, a speed or pulses; and its stray samples."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.language import tr
from railfault.tables import Ledger, header_key
from railfault.tables.headers import find_part, override
from railfault.tables.strays import stray_numbers
from railfault.vibration.reader.cycles import MIN_POINTS, tachometer_marks
from railfault.vibration.reader.headers import NOT_RPM, RPM

_VIBRATION = ("vib", "acc", "振动", "加速度")
_FASTEST_TRAIN = 400  # km/h
_MOST_VOLTS = 30  # of a tachometer's pulse


def named_vibration(names: Sequence[str]) -> list[str]:
    """The names of which a part says vibration, such as `vibration_1`."""
    return [names[i] for i in sorted({i for part in _VIBRATION for i in find_part(part, names)})]


def are_channels(count: int, length: int) -> bool:
    """Whether `count` series of `length` values are channels, rather than the points of that many cycles."""
    return count < MIN_POINTS or (count < 64 and length > 10 * count)


def is_clock(values: np.ndarray) -> bool:
    """Whether the values only rise, bar a slip, as times and sample numbers do."""
    steps = np.diff(values[:5000].astype(float)) if values.ndim == 1 else np.empty(0)
    return len(steps) > 2 and (steps > 0).mean() > 0.3 and (steps < 0).mean() < 0.005


def is_labels(values: np.ndarray) -> bool:
    """Whether numbers could be the codes of states."""
    distinct = np.unique(values[:5000][np.isfinite(values[:5000])])
    return len(distinct) <= 30 and bool((distinct % 1 == 0).all())


def shaft_speed(
    values: np.ndarray, name: str, unit: str, chosen: bool, file: str, ledger: Ledger
) -> dict[str, np.ndarray]:
    """A channel that is called a speed, as the `rpm` or the `tachometer` that it is, or as neither."""
    about = {"file": file, "name": name, "setting": override("rpm", name)}
    known = values[np.isfinite(values)]
    level = pd.Series(known[known > 0]).median()
    if unit in NOT_RPM:
        problem = tr("{file}: {name} is in {unit}, so it is not the speed of the shaft.").format(unit=unit, **about)
        if chosen:
            raise InputError(problem + " " + tr("Give that with data.rpm, in r/min."))
        ledger.note(problem)
    elif len(known) > MIN_POINTS and unit not in RPM and _is_pulses(known):
        if chosen or known.max() > _MOST_VOLTS or known.min() < -0.3 * known.max():
            problem = tr("{file}: {name} holds pulses or a wave, not r/min. Add {tachometer}, or data.columns.rpm=")
            raise InputError(problem.format(tachometer=override("tachometer", name), **about))
        ledger.note(tr("{file}: {name} holds pulses, and was taken as the tachometer.").format(**about))
        return {"tachometer": values}
    elif header_key(name) == "speed" and not (chosen or unit in RPM) and level < _FASTEST_TRAIN:
        problem = tr("{file}: {name} may be in km/h, and was not used. If it is r/min, add {setting}")
        ledger.warn(problem.format(**about))
    else:
        return {"rpm": values * RPM.get(unit, 1)}
    return {}


def _is_pulses(values: np.ndarray) -> bool:
    """Whether the values keep falling to near zero and rising again. A speed with the odd dropout does not."""
    if values.min() > 0.4 * values.max() or len(marks := tachometer_marks(values)) < 4:
        return False
    gaps = np.diff(marks)
    return bool(np.median(np.abs(gaps[1:] / gaps[:-1] - 1)) < 0.1)


def spikes(signal: np.ndarray) -> np.ndarray:
    """The flat positions of the one or two samples that are far off the scale. A fault's impulses ring and recur."""
    flat = signal.ravel()
    few = 2 + len(flat) // 100_000
    usual = flat[:: max(len(flat) // 20_000, 1)].astype(float)
    if len(flat) < MIN_POINTS or not np.isfinite(usual).any():
        return np.arange(0)
    centre = np.nanmedian(usual)
    largest = np.concatenate([_largest(flat, start, few + 1, centre) for start in range(0, len(flat), 2**20)])
    size = np.nan_to_num(np.abs(flat[largest] - centre))
    suspects = largest[size > 2 * np.sort(size)[-few - 1]]
    rest = np.delete(flat[:20_000], suspects[suspects < 20_000])
    is_stray = [stray_numbers(pd.Series(np.r_[rest, flat[i]], dtype=float)).iloc[-1] for i in suspects]
    return np.sort(suspects[is_stray])


def _largest(flat: np.ndarray, start: int, count: int, centre: float) -> np.ndarray:
    """A piece at a time, so that memory stays flat."""
    size = np.nan_to_num(np.abs(flat[start : start + 2**20] - centre))
    return start + np.argpartition(-size, min(count, len(size) - 1))[:count]


def mended_times(times: np.ndarray) -> np.ndarray:
    """Times in which each single one that is out of line with the rows around it is put back in line."""
    steps = np.diff(times)
    if len(steps) < MIN_POINTS or not (steps >= 0).mean() > 0.9 or not (steps > 0).any():
        return times
    step = np.quantile(steps[steps > 0], 0.9, method="lower")
    before, after = np.r_[times[1] - 2 * step, times[:-1]], np.r_[times[1:], times[-2] + 2 * step]
    in_line = (before <= after) & (after - before < 3 * step)
    return np.where(in_line & ((times < before - step / 2) | (times > after + step / 2)), (before + after) / 2, times)
