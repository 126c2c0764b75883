"""The one source of every score table, interval and verdict."""

from railfault.comparison.auc import auc
from railfault.comparison.intervals import FAILS, HOLDS, UNCLEAR, Difference, Differences, all_of, mean_interval
from railfault.comparison.models import Comparison
from railfault.comparison.task import Entrant, ModelRole, Split, Task, Unsuited

__all__ = [
    "FAILS",
    "HOLDS",
    "UNCLEAR",
    "Comparison",
    "Difference",
    "Differences",
    "Entrant",
    "ModelRole",
    "Split",
    "Task",
    "Unsuited",
    "all_of",
    "auc",
    "mean_interval",
]
