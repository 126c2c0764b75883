"""Which faults are present at once? Elman networks with ECOC-SVM screening, and a pool of classifiers to beat them."""

from functools import partial

import lazy_loader

from railfault import studies

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "data": ["example"],
        "data.simulator": ["simulate"],
        "paper": ["paper_model"],
        "paper.ecoc": ["EcocSvm"],
        "paper.elman": ["ElmanBank"],
        "reader": ["read", "read_new"],
        "recommended": ["recommended_model"],
        "recommended.unknown": ["UnknownFault"],
    },
)
load = partial(studies.load, "multifault")
__all__.append("load")
