"""Level shifts and wild periods. Arrays are periods × series, on the scale of roots, and NaN where unrecorded."""

import numpy as np
from scipy import ndimage

RUN = 3  # periods in a row that make a new level
_WINDOW = 2 * RUN - 1  # a running median this wide removes shorter runs and keeps steps
_WILD = 4.5  # standard deviations
_SHIFT = 2.6  # standard deviations, for the mean of a run
_NEW = 1e-6  # so small because failures often come several at a time
_GAIN = 0.2  # of the running mean that a run is compared with
_SETTLED = _GAIN / (2 - _GAIN)  # that mean's variance in the long run, as a share of the noise's


def _packed(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each series with its recorded periods moved to the top, and the rows that they came from."""
    rows = np.argsort(np.isnan(z), axis=0, kind="stable")
    return np.take_along_axis(z, rows, axis=0), rows


def _unpacked(packed: np.ndarray, rows: np.ndarray) -> np.ndarray:
    result = np.empty_like(packed)
    np.put_along_axis(result, rows, packed, axis=0)
    return result


def _running_median(packed: np.ndarray) -> np.ndarray:
    """The median of the five periods centred on each, or of the first or last five."""
    medians = ndimage.median_filter(np.nan_to_num(packed), size=(_WINDOW, 1))
    last_centre = np.maximum(np.isfinite(packed).sum(axis=0) - RUN, 0)
    centres = np.clip(np.arange(len(packed))[:, None], RUN - 1, last_centre)
    return np.take_along_axis(medians, centres, axis=0)


def _largest(sizes: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """Each column's value at its own `rank`, where 0 is the largest and NaN comes last."""
    ordered = -np.sort(-np.nan_to_num(sizes), axis=0)
    return np.take_along_axis(ordered, np.minimum(rank, len(sizes) - 1)[None], axis=0)[0]


def _noise(packed: np.ndarray, medians: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """A robust standard deviation of a period about the five before it. A steady trend counts as noise."""
    errors = np.abs(packed - medians[np.maximum(np.arange(len(packed)) - RUN, 0)])
    rough = np.maximum(_largest(errors, np.isfinite(packed).sum(axis=0) // 2) / 0.6745, floor)
    ordinary = errors < 3 * rough
    variance = np.where(ordinary, errors**2, 0).sum(axis=0) / np.maximum(ordinary.sum(axis=0), 1)
    return np.maximum(np.sqrt(variance) / 1.1, floor)  # the median's own error adds a tenth


def _drift(packed: np.ndarray) -> np.ndarray:
    """The median slope over a sixth of the history, which a step hardly moves."""
    lag = len(packed) // 6
    if lag < 2:
        return np.zeros(packed.shape[1])
    slopes = np.sort(packed[lag:] - packed[:-lag], axis=0) / lag
    n = np.isfinite(slopes).sum(axis=0)
    return np.where(n > 3 * lag, np.take_along_axis(slopes, n[None] // 2, axis=0)[0], 0)


def before_introduction(counts: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """True before the first failure of a new part. This takes counts, not roots, and `unit` is one failure's size.

    A part is new if it had none for three periods or more, has failed in every period since, and too often for chance.
    """
    before = ~np.logical_or.accumulate(counts > 0, axis=0)
    zeros = counts == 0
    silent = (zeros & before).sum(axis=0)
    since = (counts > 0).sum(axis=0)
    failures = np.fmin(np.nansum(counts, axis=0), since * counts[-1]) / unit  # a burst that has died down counts little
    chance = (since / np.maximum(silent + since, 1)) ** failures  # that a steady rate puts them all so late
    return before & (silent >= RUN) & (silent == zeros.sum(axis=0)) & (chance < _NEW)


def wild_periods(z: np.ndarray, floor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """True for a period far from those around it, and true for a series whose latest periods may start a new level.

    `floor` is each series' least noise. Demand that often comes in lumps is not wild, and neither are the last two
    periods where they agree with each other.
    """
    packed, rows = _packed(z)
    recorded = np.isfinite(packed).sum(axis=0)
    medians = _running_median(packed)
    deviation = packed - medians
    usual_extreme = _largest(np.abs(deviation), np.maximum(recorded // 25, 2))
    limit = np.maximum(_WILD * _noise(packed, medians, floor), 1.5 * usual_extreme)
    wild = (np.abs(deviation) > limit) & (recorded > _WINDOW)

    last_two = np.maximum(recorded - np.array([[2], [1]]), 0)
    wild_at_end = np.take_along_axis(wild, last_two, axis=0)
    before, last = np.take_along_axis(deviation, last_two, axis=0)
    agree = np.abs(before - last) < np.minimum(np.abs(before), np.abs(last))
    np.put_along_axis(wild, last_two, wild_at_end & ~agree, axis=0)
    return _unpacked(wild, rows), wild_at_end[1] | (wild_at_end[0] & agree)


def level_shifts(z: np.ndarray, floor: np.ndarray) -> np.ndarray:
    """At the first of three periods that all lie far to one side of the trend so far, the step; elsewhere zero."""
    packed, rows = _packed(z)
    limit = _SHIFT * _noise(packed, _running_median(packed), floor)
    packed = packed - _drift(packed) * np.arange(len(z))[:, None]
    steps = np.zeros_like(z)
    level = packed[0]
    age = np.ones(z.shape[1])  # periods at this level
    for t in range(1, len(z) - RUN + 1):
        run = packed[t : t + RUN] - level
        step = run.sum(axis=0) / RUN
        nearer_new_level = (run * step > step**2 / 2).all(axis=0)
        doubt = np.sqrt((1 / RUN + np.maximum(1 / age, _SETTLED)) / (1 / RUN + _SETTLED))  # of a young level
        large = np.abs(step) > limit * doubt
        shifted = nearer_new_level & large & (age >= RUN)
        steps[t] = np.where(shifted, step, 0)
        age = np.where(shifted, 1, age + 1)
        level = level + np.maximum(1 / age, _GAIN) * run[0]
    return _unpacked(steps, rows)
