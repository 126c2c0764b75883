"""What a user's file holds before any cutting."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from railfault.language import tr
from railfault.tables import Ledger
from railfault.vibration.reader.headers import RPM_IN_NAME

_SLOWEST = 20  # Hz. Times without a unit that imply less are sample numbers, or not seconds.


@dataclass
class Source:
    """One recording (a 1-D signal), or cycles (a row each, or a list of unequal ones), and what its file says of it."""

    file: str
    name: str
    signal: Any
    sheet: str = ""
    state: Any = None  # one label, or one per cycle
    rpm: Any = None  # one speed, or one per sample or per cycle
    sample_rate: float | None = None
    time_rate: float | None = None  # the sample rate that a time column implies
    has_time_unit: bool = False  # whether that column states its unit
    tachometer: np.ndarray | None = None
    unit: str = ""  # of the signal
    zero: float = 0  # of a sound file's whole numbers
    full_scale: float = 1
    rows: pd.DataFrame | None = None  # each table row's file, sheet and row, and `at` which sample or cycle it is
    own: dict[str, Any] = field(default_factory=dict)  # the user's other columns, a value per cycle

    @property
    def is_recording(self) -> bool:
        return isinstance(self.signal, np.ndarray) and self.signal.ndim == 1

    @property
    def lacks_speed(self) -> bool:
        return self.is_recording and self.rpm is None and self.tachometer is None


def settle(source: Source, sample_rate: float | None, rpm: float | None, ledger: Ledger) -> None:
    """Decide a source's sample rate and speed: what its file states comes before the user's settings."""
    named = RPM_IN_NAME.findall(source.name)
    source.rpm = _known(source.rpm, float(named[-1]) if named else None, rpm)
    timed = source.time_rate if source.has_time_unit or (source.time_rate or 0) > _SLOWEST else None
    typed_fits = sample_rate and (not source.has_time_unit or not timed or agree(timed, sample_rate))
    source.sample_rate = _known(source.sample_rate, sample_rate if typed_fits else timed)
    if timed and not any(agree(timed * unit, source.sample_rate, 0.05) for unit in (1, 1e3, 1e6)):
        problem = tr("{name}: its times imply {implied:g} Hz, but {used:g} Hz was used. Check the sample rate.")
        ledger.warn(problem.format(name=source.name, implied=timed, used=source.sample_rate))
    for setting, typed, used in (("data.sample_rate", sample_rate, source.sample_rate), ("data.rpm", rpm, source.rpm)):
        if typed and not agree(np.nanmedian(used), typed):
            note = tr("{name} states {value:g}, which was used over {setting}.")
            ledger.note(note.format(name=source.name, value=np.nanmedian(used), setting=setting))


def agree(value: Any, other: Any, tolerance: float = 0.02) -> bool:
    return abs(value / other - 1) <= tolerance


def _known(*values: Any) -> Any:
    """The first value that is given. Speeds and rates of 0 count as missing."""
    for value in values:
        if value is not None and (np.asarray(value, float) > 0).any():
            return np.where(np.asarray(value) > 0, value, np.nan) if np.ndim(value) else float(value)
    return None
