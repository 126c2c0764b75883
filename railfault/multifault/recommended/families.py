"""Families of near copies, for cases that come with no groups."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

_SIZE = 30  # cases in a family, on average
_FEWEST = 4


def infer_families(features: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """A family number for each case: Ward's clusters among the cases of each fault set.

    Cases from one run have the same faults and similar readings. If they are split between folds, a member is
    rewarded for recognising the run. The order of the rows plays no part.
    """
    label = np.unique(Y, axis=0, return_inverse=True)[1]
    family = np.zeros(len(Y), int)
    for k in range(label.max() + 1):
        rows = np.flatnonzero(label == k)
        count = max(len(rows) // _SIZE, _FEWEST)
        cluster = fcluster(linkage(features[rows], "ward"), count, "maxclust") if len(rows) > 1 else 1
        family[rows] = family.max() + cluster
    return family
