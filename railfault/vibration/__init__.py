"""Is this engine cycle abnormal? Dual-tree wavelet packets and a maximum-margin hypersphere, and what beats them."""

from functools import partial

import lazy_loader

from railfault import studies

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "data.sets": ["banana", "engine_sound", "example"],
        "data.simulator": ["simulate"],
        "paper.detector": ["PacketSphere", "paper_model"],
        "paper.shrinkage": ["sure_block"],
        "paper.sphere": ["MarginSphere", "Svdd", "max_feasible_K", "max_feasible_nu"],
        "paper.wavelets": ["band_edges", "band_energies", "inverse_packets", "packets"],
        "reader": ["read"],
        "reader.cycles": ["cut_cycles", "resample_cycles", "tachometer_marks"],
        "recommended": ["CycleMonitor", "recommended_model"],
    },
)
load = partial(studies.load, "vibration")
__all__.append("load")
