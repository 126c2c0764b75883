"""The benchmark: each module here lists a study's races against its peers, and the work whose growth is plotted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Race:
    """One piece of work, done by railfault and by a peer.

    `inputs(scale)` makes the arguments of `ours` and `theirs`; scale 1 is the stated size. Each side runs in a fresh
    process and imports what it needs inside the call, so that its first call counts imports, compiling and tracing.
    `gap` measures how far the two answers differ, in the unit that `gap_name` states.
    """

    work: str
    peer: str
    target: float
    inputs: Callable[[float], tuple[Any, ...]]
    ours: Callable[..., Any]
    theirs: Callable[..., Any]
    gap: Callable[[Any, Any], float]
    gap_name: str
    tolerance: float
    first_scale: float = 1  # of the first call, for work too long to do twice


@dataclass(frozen=True)
class Growth:
    """Work timed at multiples of the paper's size. `prepare(scale, folder)` makes the input and returns the call."""

    work: str
    prepare: Callable[..., Callable[[], Any]]
    scales: tuple[int, ...] = (1, 10, 100)


class Unavailable(ModuleNotFoundError):
    """A race's peer cannot be had here."""
