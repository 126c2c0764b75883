"""Which segments exceed their TQI limit next time? The paper's stack, its peers, and a trend filter."""

from functools import partial

import lazy_loader

from railfault import studies

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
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
    },
)
load = partial(studies.load, "track")
__all__.append("load")
