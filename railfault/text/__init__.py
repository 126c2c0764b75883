"""Which on-board ATC unit failed, from the written record?"""

from functools import partial

import lazy_loader

from railfault import studies

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "data": ["example"],
        "data.simulator": ["simulate"],
        "evaluation": ["scores"],
        "paper.glossary": ["Glossary", "learn_glossary"],
        "paper.model": ["paper_model"],
        "paper.rough": ["RoughSetReducer"],
        "paper.swarm": ["PsoSvc"],
        "paper.tfiwf": ["TfIwf", "discretise"],
        "reader": ["read", "read_glossary"],
        "recommended.encoder": ["fetch_encoder"],
        "recommended.estimator": ["recommended_model"],
        "worklist.answer": ["ask"],
        "worklist.diagnosis": ["diagnose", "suspect_labels"],
    },
)
load = partial(studies.load, "text")
__all__.append("load")
