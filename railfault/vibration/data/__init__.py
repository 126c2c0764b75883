"""The cycles that a run's `data` settings name."""

from collections.abc import Mapping
from typing import Any

from sklearn.utils import Bunch

from railfault.tables import Ledger
from railfault.vibration.data.sets import engine_sound, example
from railfault.vibration.data.simulator import simulate
from railfault.vibration.reader import read

__all__ = ["example", "own", "public", "simulated"]

_READ_KEYS = ("sample_rate", "rpm", "pulses_per_rev", "points", "normal", "decimal", "dayfirst")


def own(data: Mapping[str, Any], ledger: Ledger) -> Bunch:
    """The known cycles. Under `new` are the cycles to judge, if `data.new` names any."""
    options = {key: data[key] for key in _READ_KEYS}
    known = read(data["path"], data["columns"], ledger=ledger, **options)
    options |= {"labelled": False, "like": known}
    new = read(data["new"], data["columns"], ledger=ledger, **options) if data["new"] else None
    return Bunch(**known, new=new, source="own")


def public(data: Mapping[str, Any], ledger: Ledger) -> Bunch:
    return engine_sound(data["points"])


def simulated(data: Mapping[str, Any], seed: int) -> Bunch:
    return simulate(seed, **data["simulate"])
