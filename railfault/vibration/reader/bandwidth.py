"""Whether a recording has changed at frequencies that its cycles have too few points to hold.

A slow shaft has long cycles: at 360 r/min, 1,024 points reach only 1.5 kHz, and a damaged bearing rings above that.
"""

import numpy as np
import pandas as pd
from scipy import fft
from sklearn.utils import Bunch

from railfault import limits
from railfault.vibration.reader.cycles import POINTS

MOST_POINTS = 8192
_LOOKED_AT = 16  # cycles of a recording
_RISE = 3  # dB


def level_above(signal: np.ndarray, edges: np.ndarray, points: int) -> float:
    """The power above the frequencies that `points` can hold, in dB over that of their upper half. NaN if none is."""
    length = int(np.diff(edges).min())
    if length < 1.25 * points:
        return np.nan
    starts = edges[: -1 : len(edges) // _LOOKED_AT + 1].astype(int)
    cycles = np.stack([signal[start : start + length] for start in starts]).astype(float)
    power = np.abs(fft.rfft(cycles * np.hanning(length))) ** 2 + 1e-300
    ratio = power[:, points // 2 :].sum(axis=1) / power[:, points // 4 : points // 2].sum(axis=1)
    return float(pd.Series(10 * np.log10(ratio)).median())


def points_needed(known: Bunch, new: Bunch | None) -> int:
    """More points than the cycles have, if a new or faulty recording is louder above their reach than normal ones."""
    points = known.cycles.shape[1]
    others = [known.table[known.table.abnormal], *([new.table] if new else [])]
    normal, *suspects = (
        table.groupby("recording")[["rpm", "source_rate", "level_above"]].median().dropna().to_numpy()
        for table in [known.table[~known.table.abnormal], *others]
    )
    samples = 0  # in the longest cycle that has changed
    for rpm, rate, level in np.vstack(suspects):
        alike = np.isclose(normal[:, :2], [rpm, rate], rtol=0.05).all(axis=1)
        if alike.any() and level > normal[alike, 2].max() + _RISE:
            samples = max(samples, 120 * rate / rpm)
    most = min(MOST_POINTS, limits.VIBRATION_CYCLES * POINTS // max(len(known.y), len(new.y) if new else 0))
    while points < 0.8 * samples and 2 * points <= most:
        points *= 2
    return int(points)
