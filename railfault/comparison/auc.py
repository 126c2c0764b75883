"""The area under the ROC curve, without the input checks that make scikit-learn's too slow to bootstrap."""

import numpy as np
from numpy.typing import ArrayLike


def auc(positive: ArrayLike, score: ArrayLike) -> float:
    """The chance that a positive scores above a negative, ties counting half; NaN without both classes."""
    positive = np.asarray(positive, bool)
    negatives = np.sort(np.asarray(score)[~positive])
    positives = np.asarray(score)[positive]
    if not len(negatives) or not len(positives):
        return np.nan
    below = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(below.mean() / (2 * len(negatives)))
