"""A simulated metro line of the paper's size. It is an illustration, not a benchmark."""

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.track.data.geometry import CHANNELS, UNIT_METRES, chainage

FIRST_DAY = pd.Timestamp("2016-10-21")
MEAN_GAP = 910 / 15  # days: the paper's 16 inspections end on 2019-04-19
SHARES = np.array([0.16, 0.16, 0.13, 0.13, 0.12, 0.14, 0.16])  # of the TQI, per channel


def simulate(
    seed: int = 0,
    segments: int = 310,
    inspections: int = 16,
    limit: float = 15.0,
    noise: float = 0.25,
    tamping: float = 0.7,
) -> pd.DataFrame:
    """One row per segment and inspection: TQI in mm as `value`, the segment's attributes, and `maintained`.

    True TQI grows by Gamma increments of shape 2 per mean gap. A segment's mean increment is 0.35 mm times
    exp(0.9 X3 + 0.3 X4 − 0.5 X5 + 0.25 X6 + 0.3 X8 + ε), with ε ~ N(0, 0.4²) drawn once. Readings carry Gaussian
    noise. Maintenance (tamping on ballast, adjusting the fasteners on slab) brings a segment back to about 8.5 mm,
    unless it is better already.

    Parameters
    ----------
    seed : int, default 0
    segments : int, default 310
        Of 200 m, on two tracks.
    inspections : int, default 16
        About two months apart.
    limit : float, default 15
        The TQI, in mm, at which this railway maintains a segment.
    noise : float, default 0.25
        The standard deviation of a reading, in mm.
    tamping : float, default 0.7
        The chance that a failing segment is maintained before the next run. Any other has a fortieth of it.
    """
    if segments < 2 or inspections < 1 or noise < 0 or not 0 <= tamping <= 1:
        raise InputError("The simulator needs segments ≥ 2, inspections ≥ 1, noise ≥ 0 and tamping from 0 to 1.")
    rng = np.random.default_rng(seed)
    line = _line(rng, segments)
    curve = (1 - line["radius"] / 800).clip(lower=0).fillna(0)
    strain = 0.9 * curve + 0.3 * line["gradient"].abs() / 24 + 0.3 * line["braking"]
    build = 0.25 * (line["rail"] == 50) - 0.5 * line["slab"]
    growth = 0.35 * np.exp((strain + build).to_numpy() + rng.normal(0, 0.4, segments))
    days = np.arange(inspections) * MEAN_GAP
    days[1:-1] += rng.uniform(-10, 10, len(days[1:-1]))
    days = days.round()

    true = rng.uniform(7, 14.5, segments)
    values = [true + rng.normal(0, noise, segments)]
    maintained = [np.zeros(segments, bool)]
    for gap in np.diff(days):
        maintained.append(rng.random(segments) < np.where(values[-1] >= limit, tamping, tamping / 40))
        true = np.where(maintained[-1], np.minimum(true, rng.normal(8.5, 0.8, segments)), true)
        true = true + rng.gamma(2 * gap / MEAN_GAP, growth / 2)
        values.append(true + rng.normal(0, noise, segments))

    table = line.loc[line.index.repeat(inspections)].reset_index(drop=True)
    table.insert(1, "date", np.tile(FIRST_DAY + pd.to_timedelta(days, "D"), segments))
    table.insert(2, "value", np.ravel(values, "F").round(2).clip(0.01))
    return table.assign(maintained=np.ravel(maintained, "F"))


def _line(rng: np.random.Generator, segments: int) -> pd.DataFrame:
    """Two tracks side by side, which share their curves, gradients, bed, rails and stations."""
    units = -(-segments // 2)

    def stretches(values: np.ndarray, length: int) -> np.ndarray:
        return np.repeat(values, rng.geometric(1 / length, units))[:units]

    radius = np.where(rng.random(units) < 0.35, rng.choice([250, 300, 400, 600, 1000, 2000], units), np.nan)
    route = pd.DataFrame(
        {
            "mileage": np.arange(units) * UNIT_METRES / 1000,
            "radius": stretches(radius, 2),
            "gradient": stretches(rng.triangular(-24, 0, 24, units).round(), 3),
            "slab": stretches(rng.random(units) < 0.65, 10),
            "rail": stretches(rng.choice([50, 60], units), 10),
            "braking": np.arange(units) % 7 < 2,  # a station every 1.4 km
        }
    )
    line = pd.concat([route.assign(line="down"), route.assign(line="up")], ignore_index=True)[:segments]
    line.insert(0, "segment", line["line"] + " " + chainage(line["mileage"]))
    return line


def simulate_geometry(run: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Raw channels every 0.25 m, whose TQI is `value` in the unit that starts at each `mileage` of one track's run."""
    rng = np.random.default_rng(seed)
    metres = np.arange(0, UNIT_METRES, 0.25)
    raw = {"mileage": np.add.outer(run["mileage"].to_numpy(), metres / 1000).ravel()}
    waves = np.exp(2j * np.pi * np.outer(1 / np.geomspace(1.5, 42, 12), metres))  # the band that recording cars measure
    for name, share in zip(CHANNELS, SHARES):
        signal = (rng.normal(size=(len(run), 24)).view(complex) @ waves).real
        raw[name] = (signal * (share * run["value"].to_numpy() / signal.std(axis=1))[:, None]).ravel()
    return pd.DataFrame(raw)
