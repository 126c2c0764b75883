"""Is this engine cycle abnormal? Dual-tree wavelet packets and a maximum-margin hypersphere, and what beats them."""

import importlib
from functools import partial
from typing import Any

from railfault import studies

load = partial(studies.load, "vibration")

# Each name is imported on first use, so that nobody waits for a compiler that their work does not need.
_NAMES = {
    "data.sets": ["banana", "engine_sound", "example"],
    "data.simulator": ["simulate"],
    "paper.detector": ["PacketSphere", "paper_model"],
    "paper.shrinkage": ["sure_block"],
    "paper.sphere": ["MarginSphere", "Svdd", "max_feasible_K", "max_feasible_nu"],
    "paper.wavelets": ["band_edges", "band_energies", "inverse_packets", "packets"],
    "reader": ["read"],
    "reader.cycles": ["cut_cycles", "resample_cycles", "tachometer_marks"],
    "recommended": ["CycleMonitor", "recommended_model"],
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}
__all__ = ["load", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
