"""The track quality index (TQI) from a recording car's raw channels."""

from itertools import pairwise

import numpy as np
import pandas as pd

from railfault import InputError

CHANNELS = ["left_profile", "right_profile", "left_alignment", "right_alignment", "gauge", "cross_level", "twist"]
UNIT_METRES = 200.0


def tqi(raw: pd.DataFrame, length: float = UNIT_METRES, min_coverage: float = 0.5) -> pd.DataFrame:
    """The track quality index of each unit of one run.

    Deviations divide by n, as the railway's own software does.

    Parameters
    ----------
    raw : DataFrame
        `mileage` in km and the seven `CHANNELS` in mm, in any order of rows.
    length : float, default 200
        Of a unit, in metres.
    min_coverage : float, default 0.5
        The share of a unit that a channel's readings must cover.

    Returns
    -------
    DataFrame
        By each unit's first km: the seven standard deviations, their sum `tqi`, and the worst channel's `coverage`.
        A channel is NaN, and so is `tqi`, where it covers too little or never moves (a dead sensor).
    """
    if missing := [name for name in ["mileage", *CHANNELS] if name not in raw]:
        raise InputError(f"Raw geometry needs the columns {missing}.")
    km = raw["mileage"].to_numpy(float)
    if len(km) < 2 or not np.isfinite(km).all():
        raise InputError("Raw geometry needs at least two rows, and a mileage in every row.")
    order = _ascending(km)
    km = km[order]
    channels = raw[CHANNELS].to_numpy(float).T[:, order]
    units, bounds = _units(km, length)
    deviation, count = _deviations(channels, bounds)
    coverage = count * _spacing(km, bounds) / length
    deviation[(coverage < min_coverage) | (deviation == 0)] = np.nan
    table = pd.DataFrame(deviation, pd.Index(units * length / 1000, name="mileage"), CHANNELS)
    return table.assign(tqi=deviation.sum(axis=1), coverage=coverage.min(axis=1).clip(max=1))


def chainage(km: pd.Series) -> pd.Series:
    """12.4 as K12+400."""
    names = {at: "K{}+{:03d}".format(*divmod(round(at * 1000), 1000)) for at in km.dropna().unique()}
    return km.map(names).astype("str")


def _ascending(km: np.ndarray) -> slice | np.ndarray:
    """What puts the rows in order. A slice copies nothing."""
    if (km[1:] >= km[:-1]).all():
        return slice(None)
    return slice(None, None, -1) if (km[1:] <= km[:-1]).all() else np.argsort(km, kind="stable")


def _units(km: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray]:
    """The number of each unit that has readings, and the rows at which they start and the last one ends."""
    per_km = 1000 / length
    slack = 1e-7  # 0.6 km is stored as 0.59999…, yet starts a unit
    first, last = np.floor(km[[0, -1]] * per_km + slack)
    units = np.arange(first, last + 1) if last - first < len(km) else np.unique(np.floor(km * per_km + slack))
    bounds = np.append(np.searchsorted(km, (units - slack) / per_km), len(km))
    return units[np.diff(bounds) > 0], np.unique(bounds)


def _spacing(km: np.ndarray, bounds: np.ndarray) -> float:
    """Metres between readings: in each unit its span over its count, and of these the median."""
    span = km[bounds[1:] - 1] - km[bounds[:-1]]
    intervals = np.diff(bounds) - 1
    return float(1000 * np.median(span[intervals > 0] / intervals[intervals > 0])) if intervals.any() else 0.0


def _deviations(channels: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The standard deviation and the count of the finite readings, by unit and channel."""
    sizes = np.diff(bounds)
    count = np.outer(sizes, np.ones(len(channels)))
    total = np.empty_like(count)
    squares = np.empty_like(count)
    ones = np.ones(sizes.max())
    with np.errstate(invalid="ignore"):
        for unit, (start, stop) in enumerate(pairwise(bounds.tolist())):
            readings = channels[:, start:stop]
            np.vecdot(readings, ones[: stop - start], out=total[unit])
            np.vecdot(readings, readings, out=squares[unit])
        variance = squares / count - (total / count) ** 2
    # Plain sums fail where a reading is missing, and lose digits where the mean dwarfs the spread: a 1,435 mm gauge.
    for unit, channel in np.argwhere(~(variance > 1e-3 * squares / count)).tolist():
        readings = channels[channel, bounds[unit] : bounds[unit + 1]]
        readings = readings[np.isfinite(readings)]
        centred = readings - readings[:1]
        size = max(len(readings), 1)
        count[unit, channel] = len(readings)
        variance[unit, channel] = centred @ centred / size - (centred.sum() / size) ** 2
    return np.sqrt(variance.clip(0)), count
