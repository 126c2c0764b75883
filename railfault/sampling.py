"""The one way that rows are sampled, where a model cannot take them all."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike


def sample_rows(strata: ArrayLike | int, size: int, seed: int | None = 0, least: int = 1) -> np.ndarray:
    """About `size` row numbers, in order, or all of them if there are no more.

    `strata` is each row's class, or just the number of rows. Each class keeps its share, but at least `least` rows,
    which the largest classes give up.
    """
    codes = np.zeros(strata, int) if isinstance(strata, int | np.integer) else pd.factorize(np.asarray(strata))[0]
    if len(codes) <= size:
        return np.arange(len(codes))
    counts = np.bincount(codes)
    order = np.random.default_rng(seed).permutation(len(codes))
    rank = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
    # A row's turn is its rank as a share of its class, so any number of first turns is a stratified sample.
    turn = np.where(rank < least, -1, (rank + 0.5) / counts[codes[order]])
    wanted = max(size, np.count_nonzero(rank < least))
    return np.sort(order[np.argsort(turn, kind="stable")[:wanted]])
