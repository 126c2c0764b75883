"""The track quality index (TQI) from a recording car's raw channels."""

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.compiled import jit

CHANNELS = ["left_profile", "right_profile", "left_alignment", "right_alignment", "gauge", "cross_level", "twist"]
UNIT_METRES = 200.0


def tqi(raw: pd.DataFrame, length: float = UNIT_METRES, min_coverage: float = 0.5) -> pd.DataFrame:
    """The seven standard deviations and their sum, `tqi`, per `length` metres, indexed by each unit's first km.

    `raw` is one run: `mileage` in km and the `CHANNELS`, in any order of rows. Deviations divide by n, as the
    railway's own software does. A channel is NaN, and so is `tqi`, where it never moves (a dead sensor) or where its
    readings cover less than `min_coverage` of the unit. `coverage` is that share for the worst channel.
    """
    if missing := [name for name in ["mileage", *CHANNELS] if name not in raw]:
        raise InputError(f"Raw geometry needs the columns {missing}.")
    km = raw["mileage"].to_numpy(float)
    if len(km) < 2 or not np.isfinite(km).all():
        raise InputError("Raw geometry needs at least two rows, and a mileage in every row.")
    bounds, run_units = _runs(km, 1000 / length)
    units, codes = np.unique(run_units, return_inverse=True)
    stats = [_deviations(raw[name].to_numpy(float), bounds, codes, len(units)) for name in CHANNELS]
    deviation, count = np.transpose(stats, (1, 2, 0))
    coverage = count * _spacing(km, bounds, codes) / length
    deviation[(coverage < min_coverage) | (deviation == 0)] = np.nan
    table = pd.DataFrame(deviation, pd.Index(units * length / 1000, name="mileage"), CHANNELS)
    return table.assign(tqi=deviation.sum(axis=1), coverage=coverage.min(axis=1).clip(max=1))


def chainage(km: pd.Series) -> pd.Series:
    """12.4 as K12+400."""
    names = {at: "K{}+{:03d}".format(*divmod(round(at * 1000), 1000)) for at in km.dropna().unique()}
    return km.map(names).astype("str")


def _spacing(km: np.ndarray, bounds: np.ndarray, codes: np.ndarray) -> float:
    """Metres between readings: in each unit its span over its count, and of these the median."""
    starts = bounds[:-1]
    runs = {"low": np.minimum.reduceat(km, starts), "high": np.maximum.reduceat(km, starts), "n": np.diff(bounds)}
    units = pd.DataFrame(runs).groupby(codes).agg({"low": "min", "high": "max", "n": "sum"})
    return float(np.nan_to_num((1000 * (units["high"] - units["low"]) / (units["n"] - 1)).median()))


@jit
def _runs(km: np.ndarray, per_km: float) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of each stretch of rows that lie in one unit, and that unit's number."""
    bounds, units = np.empty(len(km) + 1, np.int64), np.empty(len(km))
    n = 0
    for row in range(len(km)):
        unit = np.floor(km[row] * per_km + 1e-7)  # 0.6 km is stored as 0.59999…, yet starts a unit
        if n == 0 or unit != units[n - 1]:
            bounds[n], units[n] = row, unit
            n += 1
    bounds[n] = len(km)
    return bounds[: n + 1], units[:n]


@jit(fastmath={"reassoc", "contract"})
def _deviations(x: np.ndarray, bounds: np.ndarray, codes: np.ndarray, units: int) -> tuple[np.ndarray, np.ndarray]:
    """Standard deviation and count per unit. Sums are about a unit's first reading, so a 1,435 mm gauge is exact."""
    origin, count, total, squares = np.full(units, np.nan), np.zeros(units), np.zeros(units), np.zeros(units)
    for run, unit in enumerate(codes):
        readings = x[bounds[run] : bounds[run + 1]]
        for reading in readings:
            if np.isfinite(origin[unit]):
                break
            origin[unit] = reading
        centre, n, s, ss = origin[unit], 0.0, 0.0, 0.0
        for i in range(len(readings)):
            d = readings[i] - centre
            known = abs(d) < np.inf
            d = d if known else 0.0
            n, s, ss = n + known, s + d, ss + d * d
        count[unit] += n
        total[unit] += s
        squares[unit] += ss
    size = np.maximum(count, 1)
    return np.sqrt(np.maximum(squares / size - (total / size) ** 2, 0)), count
