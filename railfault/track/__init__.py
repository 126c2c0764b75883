"""Which segments exceed their TQI limit next time? The paper's stack, its peers, and a trend filter."""

from railfault.track.datasets import Line, example, load
from railfault.track.evaluation import Trial, caught, rescored, split_at_random, split_by_site, split_in_time
from railfault.track.gamma import GammaProcess
from railfault.track.geometry import CHANNELS, tqi
from railfault.track.paper import GammaClassifier, Logistic, Stack, Svm, paper_model
from railfault.track.peers import AlwaysPass, OffTheShelf, boosting
from railfault.track.ranking import CHINESE, worklist
from railfault.track.ras import defect_samples
from railfault.track.reader import read
from railfault.track.recommended import TrendRisk, recommended_model
from railfault.track.samples import find_maintenance, increments, latest_samples, make_samples
from railfault.track.simulator import simulate, simulate_geometry

__all__ = [
    "CHANNELS",
    "CHINESE",
    "AlwaysPass",
    "GammaClassifier",
    "GammaProcess",
    "Line",
    "Logistic",
    "OffTheShelf",
    "Stack",
    "Svm",
    "TrendRisk",
    "Trial",
    "boosting",
    "caught",
    "defect_samples",
    "example",
    "find_maintenance",
    "increments",
    "latest_samples",
    "load",
    "make_samples",
    "paper_model",
    "read",
    "recommended_model",
    "rescored",
    "simulate",
    "simulate_geometry",
    "split_at_random",
    "split_by_site",
    "split_in_time",
    "tqi",
    "worklist",
]
