"""The list to act on: each cycle's score and alarm, and the band that departs most from normal."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault.vibration.paper.wavelets import packets
from railfault.vibration.reader.bunch import COLUMNS
from railfault.vibration.reader.cycles import batches

CHINESE = {
    "recording": "记录",
    "cycle": "循环",
    "time_s": "时间(s)",
    "rpm": "转速(r/min)",
    "state": "状态",
    "score": "异常分数",
    "threshold": "报警阈值",
    "alarm": "报警",
    "band_low_hz": "频带下限(Hz)",
    "band_high_hz": "频带上限(Hz)",
    "band_orders": "频带(阶次)",
    "band_change_db": "频带变化(dB)",
}


def alarm_list(model: Any, normal: np.ndarray, data: Bunch, rows: Any = slice(None), levels: int = 3) -> pd.DataFrame:
    """A row for each of the `rows` of `data`, in time order. `normal` are the cycles that bands are compared with."""
    cycles, table = data.cycles[rows], data.table.iloc[rows].reset_index(drop=True)
    score = model.decision_function(cycles)
    band, change = departing_band(cycles, normal, levels)
    orders = cycles.shape[1] / 4 / 2**levels  # a band's width in vibrations per revolution
    hertz = orders * table.rpm / 60
    known = [column for column in COLUMNS[:5] if table[column].notna().any()]
    verdict = {
        "score": score,
        "threshold": model.threshold_,
        "alarm": (score > model.threshold_).astype(int),
        "band_low_hz": (band * hertz).round(),
        "band_high_hz": ((band + 1) * hertz).round(),
        "band_orders": [f"{b * orders:g} to {(b + 1) * orders:g}" for b in band],
        "band_change_db": change.round(1),
    }
    own = table.drop(columns=list(COLUMNS)).rename(columns=lambda name: f"{name} (yours)" if name in verdict else name)
    return table[known].join(own).assign(**verdict)


def departing_band(cycles: np.ndarray, normal: np.ndarray, levels: int = 3) -> tuple[np.ndarray, np.ndarray]:
    """Each cycle's band that lies most standard deviations from its normal level, and its change in decibels."""
    usual = _decibels(normal, levels)
    change = _decibels(cycles, levels) - usual.mean(axis=0)
    band = np.abs(change / (usual.std(axis=0) + 1e-9)).argmax(axis=1)
    return band, change[np.arange(len(change)), band]


def by_recording(alarms: pd.DataFrame) -> pd.DataFrame:
    """A line for each recording, the worst first, with the band that its alarms name most often."""
    summary = alarms.groupby("recording", sort=False).alarm.agg(cycles="size", alarms="sum", share="mean")
    raised = alarms[alarms.alarm == 1]
    times = raised.groupby(["recording", "band_orders"]).cycle.transform("size")
    bands = raised.loc[times.groupby(raised.recording).idxmax()].set_index("recording")
    bands = bands[["band_low_hz", "band_high_hz"] if alarms.band_low_hz.notna().all() else ["band_orders"]]
    first = raised.groupby("recording").cycle.first().astype(str).rename("first alarm at cycle")
    return summary.join(first).join(bands).sort_values("share", ascending=False, kind="stable")


def untrained_speeds(known: Bunch, new: Bunch) -> list[str]:
    """The new recordings whose speed is more than 2% from that of every normal recording."""
    trained = known.table[~known.table.abnormal].groupby("recording").rpm.median().dropna().to_numpy()
    speeds = new.table.groupby("recording", sort=False).rpm.median()
    return [name for name, rpm in speeds.items() if len(trained) and np.abs(rpm / trained - 1).min() > 0.02]


def _decibels(cycles: np.ndarray, levels: int) -> np.ndarray:
    centred = (batch - batch.mean(axis=1, keepdims=True) for batch in batches(cycles))
    return 10 * np.log10(np.vstack([np.square(packets(x, levels)).sum(axis=(2, 3)) for x in centred]) + 1e-300)
