"""Which on-board ATC unit failed, from the written record?"""

import importlib
from functools import partial
from typing import Any

from railfault import studies

_HOMES = {
    "Glossary": "paper.glossary",
    "PsoSvc": "paper.swarm",
    "RoughSetReducer": "paper.rough",
    "TfIwf": "paper.tfiwf",
    "ask": "worklist.answer",
    "diagnose": "worklist.diagnosis",
    "discretise": "paper.tfiwf",
    "example": "data",
    "fetch_encoder": "recommended.encoder",
    "learn_glossary": "paper.glossary",
    "paper_model": "paper.model",
    "read": "reader",
    "read_glossary": "reader",
    "recommended_model": "recommended.estimator",
    "scores": "evaluation",
    "simulate": "data.simulator",
    "suspect_labels": "worklist.diagnosis",
}
__all__ = ["load", *_HOMES]

load = partial(studies.load, "text")


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that `ask` waits for neither scikit-learn nor jieba."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
