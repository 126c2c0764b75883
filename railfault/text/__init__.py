"""Which on-board ATC unit failed, from the written record?"""

from railfault.text.data.sets import example, load
from railfault.text.data.simulator import simulate
from railfault.text.evaluation import scores
from railfault.text.paper.glossary import Glossary, learn_glossary
from railfault.text.paper.model import paper_model
from railfault.text.paper.rough import RoughSetReducer
from railfault.text.paper.swarm import PsoSvc
from railfault.text.paper.tfiwf import TfIwf, discretise
from railfault.text.reader import read, read_glossary
from railfault.text.recommended.model import recommended_model
from railfault.text.worklist.diagnosis import CHINESE, diagnose, suspect_labels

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
