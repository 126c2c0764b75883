"""Which segments exceed their TQI limit next time? The paper's stack, its peers, and a trend filter."""

from railfault.track.data.defects import defect_samples
from railfault.track.data.geometry import CHANNELS, tqi
from railfault.track.data.samples import find_maintenance, increments, latest_samples, make_samples
from railfault.track.data.simulator import simulate, simulate_geometry
from railfault.track.data.sources import Line, example, load
from railfault.track.evaluation import Trial, caught, rescored, split_at_random, split_by_site, split_in_time
from railfault.track.paper.gamma import GammaProcess
from railfault.track.paper.stack import GammaClassifier, Logistic, Stack, Svm, paper_model
from railfault.track.peers import AlwaysPass, OffTheShelf, boosting
from railfault.track.reader.readings import read
from railfault.track.recommended.risk import TrendRisk, recommended_model
from railfault.track.worklist import CHINESE, rank_segments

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
    "rank_segments",
    "read",
    "recommended_model",
    "rescored",
    "simulate",
    "simulate_geometry",
    "split_at_random",
    "split_by_site",
    "split_in_time",
    "tqi",
]
