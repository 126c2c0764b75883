"""The study's data: an array of cycles, and a table with a row about each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

Part = tuple[np.ndarray, pd.DataFrame]
# Any other columns are the user's own.
COLUMNS = ("recording", "cycle", "time_s", "rpm", "state", "abnormal", "repeat", "source_rate", "level_above")


def describe(
    recording: str, seconds: np.ndarray, state: Any, abnormal: Any, start: float = 0, source_rate: Any = np.nan
) -> pd.DataFrame:
    """The rows for consecutive cycles of `seconds` each, recorded at `source_rate` Hz. NaN stands for unknown."""
    return pd.DataFrame(
        {
            "recording": recording,
            "cycle": np.arange(1, len(seconds) + 1),
            "time_s": start + seconds.cumsum() - seconds,
            "rpm": 120 / seconds,
            "state": state,
            "abnormal": abnormal,
            "source_rate": source_rate,
            "level_above": np.nan,
        }
    )


def assemble(parts: Sequence[Part]) -> Bunch:
    """`cycles` (cycles × points), `y` (1 = abnormal), `groups` (recordings), `sample_rate` and `table`.

    `sample_rate` is that of the cycles' points at the median speed, or None. The table gives each cycle's own speed.
    """
    cycles = parts[0][0] if len(parts) == 1 else np.concatenate([cycles for cycles, _ in parts])
    table = pd.concat([table for _, table in parts], ignore_index=True)
    table["repeat"] = pd.Index([hash(cycle.tobytes()) for cycle in cycles]).duplicated()
    speeds = table.rpm.dropna()
    return Bunch(
        cycles=cycles,
        y=table.abnormal.to_numpy(int),
        groups=table.recording.to_numpy(object),
        sample_rate=round(cycles.shape[1] * float(speeds.median()) / 120, 6) if len(speeds) else None,
        table=table,
    )
