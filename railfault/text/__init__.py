"""Which on-board ATC unit failed, from the written record?"""

from railfault.text.datasets import example, load
from railfault.text.diagnosis import CHINESE, diagnose, suspect_labels
from railfault.text.evaluation import scores
from railfault.text.glossary import Glossary, learn_glossary
from railfault.text.paper import paper_model
from railfault.text.reader import read, read_glossary
from railfault.text.recommended import recommended_model
from railfault.text.rough import RoughSetReducer
from railfault.text.simulator import simulate
from railfault.text.swarm import PsoSvc
from railfault.text.tfiwf import TfIwf, discretise

__all__ = [
    "CHINESE",
    "Glossary",
    "PsoSvc",
    "RoughSetReducer",
    "TfIwf",
    "diagnose",
    "discretise",
    "example",
    "learn_glossary",
    "load",
    "paper_model",
    "read",
    "read_glossary",
    "recommended_model",
    "scores",
    "simulate",
    "suspect_labels",
]
