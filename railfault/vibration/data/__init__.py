"""The cycles that a run's `data` settings name."""

from collections.abc import Mapping
from typing import Any

from sklearn.utils import Bunch

from railfault.language import tr
from railfault.tables import Ledger
from railfault.vibration.data.sets import engine_sound, example
from railfault.vibration.data.simulator import simulate
from railfault.vibration.reader import read
from railfault.vibration.reader.bandwidth import points_needed
from railfault.vibration.reader.cycles import POINTS

__all__ = ["example", "own", "public", "simulated"]

_READ_KEYS = ("columns", "sample_rate", "rpm", "pulses_per_rev", "points", "normal", "decimal", "dayfirst")


def own(data: Mapping[str, Any], ledger: Ledger) -> Bunch:
    """The known cycles. Under `new` are the cycles to judge, if `data.new` names any."""
    attempt = Ledger()
    options = {key: data[key] for key in _READ_KEYS}
    known = read(data["path"], ledger=attempt, **options)
    new = read(data["new"], labelled=False, like=known, ledger=attempt, **options) if data["new"] else None
    if data["points"] == POINTS and (points := points_needed(known, new)) > POINTS:
        note = tr("A recording is louder than normal at high frequencies, so each cycle was given {points:,} points.")
        ledger.note(note.format(points=points))
        del known, new  # the next reading needs the memory
        return own({**data, "points": points}, ledger)
    ledger.extend(attempt)
    return Bunch(**known, new=new, source="own")


def public(data: Mapping[str, Any], ledger: Ledger) -> Bunch:
    return engine_sound(data["points"])


def simulated(data: Mapping[str, Any], seed: int) -> Bunch:
    return simulate(seed, **data["simulate"])
