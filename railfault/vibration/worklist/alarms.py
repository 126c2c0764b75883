"""Each cycle's score and alarm from a model of its own speed, and the band that departs most from normal."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import fft
from sklearn.utils import Bunch

from railfault.language import N_, tr
from railfault.tables import Ledger, listed
from railfault.vibration.evaluation.backtest import speeds
from railfault.vibration.reader.bunch import COLUMNS
from railfault.vibration.reader.cycles import batches
from railfault.vibration.recommended.points import MIN_NORMAL, has_spike
from railfault.vibration.recommended.views import pool, taper

Fit = Callable[[np.ndarray], Any]  # gives a model that has learnt from these known rows

SPEED_MARGIN = 0.02  # by which a cycle's speed may differ from that of the nearest normal cycle
RATE_MARGIN = 0.05
ANY_SPEED = -1.0
MAX_SPIKES = 2  # in a recording; more are no accident, and count like any other cycle
NEW_SPEED = N_("speed not learnt")
NO_SPEED = N_("speed not known")
NEW_RATE = N_("sample rate not learnt")
SPIKE = N_("spike")
NO_SIGNAL = N_("signal lost")
RANGE = N_("{low} to {high}")
ABOUT = N_("recording"), N_("cycle"), N_("time_s"), N_("rpm"), N_("state")
BAND = N_("band_low_hz"), N_("band_high_hz"), N_("band_orders"), N_("band_change_db")
FINDINGS = N_("score"), N_("threshold"), N_("alarm"), *BAND, N_("flag")


def alarm_list(
    fit: Fit, known: Bunch, train: np.ndarray, data: Bunch, rows: np.ndarray, ledger: Ledger, levels: int = 3
) -> pd.DataFrame:
    """A line for each of the `rows` of `data`, judged by models that learn from the `train` rows of `known`.

    A cycle that no normal cycle can be compared with has no score and no alarm, and its `flag` says why.
    """
    table = data.table.iloc[rows].reset_index(drop=True)
    found = pd.DataFrame(np.nan, table.index, FINDINGS).astype({"alarm": "Int64", "band_orders": object})
    speed_of_known = speeds(known)[train]
    speed = _learnt_speed(table, known.table.iloc[train], speed_of_known)
    found["flag"] = np.where(np.isfinite(speed), "", np.where(table.rpm.isna(), NO_SPEED, NEW_SPEED))
    points = known.cycles.shape[1]
    for level in np.unique(speed[np.isfinite(speed)]):
        learnt = train[(speed_of_known == level) | (level == ANY_SPEED)]
        normal = learnt[known.y[learnt] == 0]
        here = np.flatnonzero(speed == level)
        has_rate = _has_learnt_rate(table.iloc[here], known.table.iloc[normal], points)
        found.loc[here[~has_rate], "flag"] = NEW_RATE
        if len(here := here[has_rate]):
            fitted, learnt = _fit(fit, known, learnt, ledger)
            cycles = data.cycles[rows[here]]
            score = fitted.decision_function(cycles)
            found.loc[here, "score"] = score
            found.loc[here, "threshold"] = fitted.threshold_
            found.loc[here, "alarm"] = (score > fitted.threshold_).astype(int)
            usual = known.cycles[learnt[known.y[learnt] == 0]]
            found.loc[here[(score > fitted.threshold_) & _lacks_signal(cycles, usual)], "flag"] = NO_SIGNAL
            for header, values in _bands(fitted, cycles, table.iloc[here], usual, levels).items():
                found.loc[here, header] = values
    for members in table.groupby("recording").indices.values():
        spiked = members[has_spike(data.cycles[rows[members]])]
        if len(spiked) <= MAX_SPIKES:
            found.loc[spiked[found.flag.to_numpy()[spiked] == ""], "flag"] = SPIKE
    about = [column for column in ABOUT if table[column].notna().any()]
    own = table.drop(columns=list(COLUMNS)).rename(columns=lambda name: f"{name} (yours)" if name in found else name)
    return table[about].round({"time_s": 6, "rpm": 3}).join(own).join(found)


def _learnt_speed(cycles: pd.DataFrame, known: pd.DataFrame, speed_of_known: np.ndarray) -> np.ndarray:
    """For each of the `cycles`, the speed whose model judges it; NaN where none has normal cycles near its own."""
    normal = known.assign(speed=speed_of_known)[~known.abnormal]
    normal = normal[normal.groupby("speed").speed.transform("size") >= MIN_NORMAL]
    if normal.empty:
        return np.full(len(cycles), np.nan)
    rpm = cycles.rpm.fillna(0).to_numpy()
    levels, first = np.unique(normal.rpm.fillna(0), return_index=True)
    nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, rpm)
    is_near = np.abs(rpm - levels[nearest]) <= SPEED_MARGIN * levels[nearest]
    # Ready-cut cycles may state neither speed nor sample rate. Then nothing shows that they differ from the others.
    unstated = ["rpm", "source_rate"]
    cannot_differ = cycles[unstated].isna().all(axis=1) | normal[unstated].isna().all(axis=None)
    return np.select([is_near, cannot_differ.to_numpy()], [normal.speed.to_numpy()[first][nearest], ANY_SPEED], np.nan)


def _has_learnt_rate(cycles: pd.DataFrame, normal: pd.DataFrame, points: int) -> np.ndarray:
    """Windows must have a normal one's sample rate. For cycles it matters only where it leaves upper bands empty."""

    def rate(table: pd.DataFrame) -> np.ndarray:
        return np.where(table.rpm.isna(), table.source_rate, _bandwidth(table, points)).round(2)

    learnt = np.unique(rate(normal))
    differs = np.abs(rate(cycles)[:, None] / learnt - 1) > RATE_MARGIN  # False where either is unknown
    return ~differs.all(axis=1)


def _bandwidth(table: pd.DataFrame, points: int) -> np.ndarray:
    """The share of each cycle's frequencies that lies below half its recording's sample rate; NaN if unknown."""
    return np.minimum(table.source_rate / (points * table.rpm / 120), 1).to_numpy()


def _fit(fit: Fit, known: Bunch, rows: np.ndarray, ledger: Ledger) -> tuple[Any, np.ndarray]:
    """A fitted model, and the rows that it learnt from. The others are named."""
    spiked = rows[has_spike(known.cycles[rows]) & (known.y[rows] == 0)]
    kept = np.setdiff1d(rows, spiked, assume_unique=True)
    fitted = fit(kept)
    unlike = kept[getattr(fitted, "left_out_", [])]
    for left_out, message in [
        (spiked, tr("{recording}: a spike in cycle(s) {cycles}, which the model did not learn from.")),
        (unlike, tr("{recording}: the model did not learn from cycle(s) {cycles}, which are unlike all the others.")),
    ]:
        for recording, cycles in known.table.iloc[left_out].groupby("recording").cycle:
            ledger.warn(message.format(recording=recording, cycles=listed(cycles, 20)))
    return fitted, np.setdiff1d(kept, unlike, assume_unique=True)


def _lacks_signal(cycles: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Which cycles are 26 dB quieter than the normal ones, or have a flat stretch although those have none."""

    def measured(x: np.ndarray) -> np.ndarray:
        least_change = pool(np.abs(np.diff(x)), min(x.shape[1] // 8, 64), axis=1).min(axis=1)
        return np.stack([x.std(axis=1, dtype=float), least_change])

    level, change = np.hstack([measured(batch) for batch in batches(cycles)])
    usual_level, usual_change = np.median(measured(normal[:: len(normal) // 100 + 1]), axis=1)
    return (level < 0.05 * usual_level) | ((change <= 1e-4 * level) & (usual_change > 1e-2 * usual_level))


def _bands(model: Any, cycles: np.ndarray, about: pd.DataFrame, normal: np.ndarray, levels: int) -> dict[str, Any]:
    """Each cycle's band that lies most standard deviations from its level at the same operating point."""
    points = cycles.shape[1]
    top = np.nanmin([*_bandwidth(about, points), 1]) * points / 2
    edges = np.linspace(0, top, min(2**levels, max(int(top), 1)) + 1)  # in vibrations per cycle
    normal = normal[:: len(normal) // 3000 + 1]
    change = _decibels(cycles, edges)
    before = _decibels(normal, edges)
    has_points = getattr(model, "n_operating_points_", 1) > 1
    point, point_of_normal = (model.operating_point(x) if has_points else np.zeros(len(x)) for x in (cycles, normal))
    band = np.empty(len(cycles), dtype=int)
    for k in np.unique(point):
        usual = before[point_of_normal == k] if k in point_of_normal else before
        change[point == k] -= usual.mean(axis=0)
        band[point == k] = np.abs(change[point == k] / (usual.std(axis=0) + 1e-9)).argmax(axis=1)
    hertz = (about.rpm / 120).fillna(about.source_rate / points).to_numpy()
    is_window = (about.rpm.isna() & about.source_rate.notna()).to_numpy()
    orders = np.array([RANGE.format(low=f"{a:.4g}", high=f"{b:.4g}") for a, b in pairwise(edges / 2)], object)
    values = (edges[band] * hertz).round(), (edges[band + 1] * hertz).round(), np.where(is_window, "", orders[band])
    return dict(zip(BAND, [*values, change[np.arange(len(band)), band].round(1)]))


def _decibels(cycles: np.ndarray, edges: np.ndarray) -> np.ndarray:
    lines = np.ceil(edges).astype(int)
    energies = []
    for batch in batches(cycles):
        centred = batch - batch.mean(axis=1, keepdims=True, dtype=float)
        power = np.abs(fft.rfft(centred * taper(batch.shape[1]))[:, : lines[-1]]) ** 2
        energies.append(np.add.reduceat(power, lines[:-1], axis=1))
    return 10 * np.log10(np.vstack(energies) + 1e-300)
