"""The public engine, the banana set, and the example files."""

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault.vibration.data.simulator import simulate
from railfault.vibration.reader.bunch import assemble, describe
from railfault.vibration.reader.cycles import POINTS, cut_cycles

ENGINE_RATE = 44_000
ENGINE_STATES = {"N": "normal", "L": "lean", "R": "rich", "SR": "spark retard"}
# Each recording's first and last file. The speeds are read from the spectra, since two of the source's names are wrong.
ENGINE_FILES = {
    1500: {"N": (21, 39), "L": (1, 21), "R": (1, 21), "SR": (1, 19)},
    2500: {"N": (41, 59), "L": (45, 69), "R": (45, 67), "SR": (43, 63)},
    3000: {"N": (61, 79), "L": (71, 91), "R": (69, 91), "SR": (65, 83)},
}


def engine_sound(points: int = POINTS) -> Bunch:
    """A spark-ignition engine's sound, in cycles of `points` points: four states, each recorded at three speeds."""
    from scipy.io import loadmat

    from railfault import public

    paths = {path.name: path for path in public.fetch("engine_sound", "*.mat")}
    parts = []
    for rpm, recordings in ENGINE_FILES.items():
        for code, (first, last) in recordings.items():
            pieces = [loadmat(paths[f"{code}({i}).mat"])["Features"].ravel() for i in range(first, last + 1, 2)]
            cycles = cut_cycles(np.concatenate(pieces), ENGINE_RATE, rpm, points)
            state = ENGINE_STATES[code]
            seconds = np.full(len(cycles), 120 / rpm)
            parts.append((cycles, describe(f"{state}, {rpm}", seconds, state, code != "N", source_rate=ENGINE_RATE)))
    return assemble(parts)


def banana(seed: int = 0, normal: int = 154, abnormal: int = 46) -> tuple[np.ndarray, np.ndarray]:
    """PRTools' banana set from a `seed`: `normal` and `abnormal` points on two arcs of radius 5, with unit noise."""
    rng = np.random.default_rng(seed)
    y = np.repeat([0, 1], [normal, abnormal])
    angle = rng.uniform(0, 1.25 * np.pi, len(y)) + np.where(y, -0.875, 0.125) * np.pi
    return 5 * np.column_stack([np.sin(angle), np.cos(angle)]) - 3.75 * y[:, None] + rng.normal(size=(len(y), 2)), y


def example() -> dict[str, pd.DataFrame]:
    """Small simulated files, by name, with a row per sample: labelled recordings, and a new one to diagnose."""

    def samples(data: Bunch, states: list[str]) -> pd.DataFrame:
        kept = data.table[data.table.state.isin(states)]
        state = kept.state.repeat(POINTS).reset_index(drop=True)
        time = (state.groupby(state).cumcount() / data.sample_rate).round(6)
        signal = data.cycles[kept.index].ravel().round(2)
        return pd.DataFrame({"time (s)": time, "vibration": signal, "rpm": 900, "state": state})

    new = samples(simulate(1, normal=6, per_fault=3), ["normal", "misfire"]).drop(columns="state")
    return {
        "vibration.csv": samples(simulate(normal=40, per_fault=6), ["normal", "misfire"]),
        "vibration_new.csv": new.assign(**{"time (s)": (new.index / 7680).round(6)}),
    }
