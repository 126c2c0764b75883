"""Working cycles: cutting a recording at equal crank angles, and checking an array of cycles."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from railfault import InputError, limits
from railfault.language import tr

POINTS = 1024  # per 720°
MIN_POINTS = 16
LOBES = 12  # of the interpolating sinc, on each side
STEPS = 512  # positions within a lobe for which its weights are tabulated


def cut_cycles(signal: ArrayLike, sample_rate: float, rpm: float, points: int = POINTS) -> np.ndarray:
    """A `signal` of `sample_rate` Hz from a shaft at a steady `rpm`, as cycles of `points` points each.

    An unfinished last cycle is left off; one with a gap holds NaN.
    """
    signal = np.asarray(signal)
    return resample_cycles(signal, steady_marks(len(signal), sample_rate, rpm), 1, points)


def steady_marks(samples: int, sample_rate: float, rpm: float) -> np.ndarray:
    """The sample positions at which each revolution starts, at a constant speed."""
    if not (0 < sample_rate < np.inf and 0 < rpm < np.inf):
        raise InputError(f"The sample rate ({sample_rate}) and the speed ({rpm}) must both be above 0.")
    revolution = 60 * sample_rate / rpm
    if 2 * revolution < MIN_POINTS:
        problem = tr(
            "At {rate:g} Hz and {rpm:g} r/min a cycle has {count:.1f} samples; it needs {needed}. "
            "Check the speed, and give the sample rate in Hz, not kHz."
        )
        raise InputError(problem.format(rate=sample_rate, rpm=rpm, count=2 * revolution, needed=MIN_POINTS))
    return revolution * np.arange(int((samples + 0.5) / revolution) + 1)


def tachometer_marks(tachometer: ArrayLike) -> np.ndarray:
    """The positions, between samples, at which a pulse train rises. Hysteresis keeps noise from counting twice."""
    pulses = np.asarray(tachometer)
    low, high = float(np.nanmin(pulses)), float(np.nanmax(pulses))
    arming = _starts(pulses < low + 0.3 * (high - low))
    level = low + 0.6 * (high - low)
    rising = _starts(pulses >= level)
    rising = rising[np.diff(np.searchsorted(arming, rising), prepend=0) > 0]
    after = pulses[rising].astype(float)
    return rising - np.nan_to_num((after - level) / (after - pulses[rising - 1]))


def _starts(mask: np.ndarray) -> np.ndarray:
    """Where each run of True begins."""
    return np.flatnonzero(np.r_[mask[:1], mask[1:] > mask[:-1]])


def resample_cycles(signal: np.ndarray, marks: np.ndarray, pulses_per_rev: int = 1, points: int = POINTS) -> np.ndarray:
    """Sample each 720° of a `signal` at `points` equal angles, given `pulses_per_rev` of the `marks` a revolution.

    The interpolation is band-limited, so that nothing above the new Nyquist frequency folds back into the bands.
    """
    if signal.ndim != 1:
        raise InputError(f"A recording is one channel of samples, not an array of shape {signal.shape}.")
    if points < MIN_POINTS or pulses_per_rev < 1:
        raise InputError(f"A cycle needs at least {MIN_POINTS} points, and a revolution at least one pulse.")
    count = (len(marks) - 1) // (2 * pulses_per_rev)
    if count < 1:
        raise InputError(f"The recording ({len(signal):,} samples) is shorter than one working cycle of 720°.")
    refuse_too_many(count, points)
    cycles = np.empty((count, points), dtype=np.float32)
    turn = np.arange(2 * pulses_per_rev + 1)
    angles = np.arange(points) * turn[-1] / points
    for cycle in range(count):
        edges = marks[cycle * turn[-1] + turn]
        stretch = max(round(float(edges[-1] - edges[0]) / points, 3), 1.0)
        cycles[cycle] = _interpolate(signal, np.interp(angles, turn, edges), _weights(stretch))
    return cycles


def refuse_too_many(count: int, points: int) -> None:
    if count > (limit := limits.VIBRATION_CYCLES * POINTS // points):
        problem = tr("That makes {count:,} cycles, above the limit of {limit:,}. Take fewer recordings at a time.")
        raise InputError(problem.format(count=count, limit=limit))


def check_cycles(cycles: ArrayLike, points: int | None = None) -> np.ndarray:
    """Cycles × points as a float array, or a message that says what is wrong."""
    try:
        x = np.asarray(cycles)
        if x.dtype not in (np.float32, np.float64):
            x = x.astype(float, casting="same_kind" if x.dtype.kind == "c" else "unsafe")
    except (TypeError, ValueError) as error:
        raise InputError(f"Cycles must be real numbers, in rows of equal length: {error}") from error
    if x.ndim != 2 or not len(x) or x.shape[1] < MIN_POINTS:
        raise InputError(
            f"Expected one row per cycle, of at least {MIN_POINTS} points, but got shape {x.shape}. "
            "cut_cycles turns a recording into cycles."
        )
    if points is not None and x.shape[1] != points:
        raise InputError(f"The model learnt from cycles of {points} points, and these have {x.shape[1]}.")
    gaps = np.flatnonzero(has_gap(x))
    if len(gaps):
        raise InputError(f"{len(gaps):,} cycles have missing or infinite values; the first is cycle {gaps[0]}.")
    return x


def has_gap(cycles: np.ndarray) -> np.ndarray:
    """Which cycles hold a missing or infinite value."""
    return ~np.isfinite(np.einsum("ij->i", cycles))


def batches(cycles: np.ndarray, samples: int = 2**16) -> Iterator[np.ndarray]:
    """A few cycles at a time, so that work on them stays in the cache and memory stays flat."""
    rows = max(samples // cycles.shape[1], 1)
    return (cycles[start : start + rows] for start in range(0, len(cycles), rows))


@lru_cache(256)
def _weights(stretch: float) -> np.ndarray:
    """A windowed sinc for each position between two samples. Widening it by `stretch` is the anti-aliasing filter."""
    reach = int(np.ceil(LOBES * stretch))
    between = np.linspace(0, 1, int(STEPS / stretch) + 2)
    lobes = (np.arange(1 - reach, reach + 1) - between[:, None]) / stretch
    weights = (np.sinc(lobes) * np.sinc(lobes / LOBES) ** 2 * (np.abs(lobes) < LOBES)).round(12)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _interpolate(signal: np.ndarray, positions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted mean of the samples around each of the rising `positions`."""
    whole = positions.astype(int)
    between = np.rint((positions - whole) * (len(weights) - 1)).astype(int)
    width = weights.shape[1]
    start = whole[0] + 1 - width // 2
    stop = whole[-1] + 1 + width // 2
    whole -= whole[0]
    step = 30_000 // width + 1  # positions whose windows fit in the cache

    def weighted(piece: np.ndarray) -> np.ndarray:
        windows = np.ndarray((whole[-1] + 1, width), piece.dtype, piece, strides=piece.strides * 2)
        parts = (slice(first, first + step) for first in range(0, len(whole), step))
        return np.concatenate([np.vecdot(windows[whole[part]], weights.take(between[part], 0)) for part in parts])

    piece = signal[max(start, 0) : stop].astype(np.float32)
    if piece.min() == piece.max():  # rounding would make a ripple of a flat signal
        return np.full(len(positions), piece[0])
    beyond = max(-start, 0), max(stop - len(signal), 0)
    if not any(beyond):
        return weighted(piece)
    return weighted(np.pad(piece, beyond)) / weighted(np.pad(np.ones_like(piece), beyond))
