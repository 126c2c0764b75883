"""Which segments exceed their TQI limit next time? The paper's stack, its peers, and a trend filter."""

import importlib
from functools import partial
from typing import Any

from railfault import studies

load = partial(studies.load, "track")

# Each name is imported on first use, so that computing a TQI does not wait for scikit-learn.
_NAMES = {
    "data": ["Line", "example"],
    "data.defects": ["defect_samples"],
    "data.geometry": ["CHANNELS", "tqi"],
    "data.samples": ["find_maintenance", "increments", "latest_samples", "make_samples"],
    "data.simulator": ["simulate", "simulate_geometry"],
    "paper": ["GammaClassifier", "GammaProcess", "Logistic", "Stack", "Svm", "paper_model"],
    "peers": ["OffTheShelf", "boosting"],
    "reader": ["read"],
    "recommended": ["TrendRisk", "recommended_model"],
    "worklist": ["rank_segments", "work_sites"],
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}
__all__ = ["load", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
