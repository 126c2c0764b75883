"""Which faults are present at once? Elman networks with ECOC-SVM screening, and a pool of classifiers to beat them."""

from functools import partial

from railfault import studies
from railfault.multifault.data import example
from railfault.multifault.data.simulator import simulate
from railfault.multifault.paper import paper_model
from railfault.multifault.paper.ecoc import EcocSvm
from railfault.multifault.paper.elman import ElmanBank
from railfault.multifault.reader import read, read_new
from railfault.multifault.recommended import recommended_model
from railfault.multifault.recommended.unknown import UnknownFault

load = partial(studies.load, "multifault")

__all__ = [
    "EcocSvm",
    "ElmanBank",
    "UnknownFault",
    "example",
    "load",
    "paper_model",
    "read",
    "read_new",
    "recommended_model",
    "simulate",
]
