"""Asking a fitted support vector machine quickly."""

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils import gen_batches

_BLOCK = 2**21  # kernel values held at a time


def decision_values(svc: SVC, X: np.ndarray, gamma: float | None) -> np.ndarray:
    """A two-class RBF SVC's own `decision_function`, which matrix products give several times sooner.

    `gamma` is the number that it was fitted with; None stands for 1 ÷ features.
    """
    vectors = svc.support_vectors_
    batches = gen_batches(len(X), max(_BLOCK // len(vectors), 1))
    sums = [rbf_kernel(X[rows], vectors, gamma) @ svc.dual_coef_[0] for rows in batches]
    return np.concatenate(sums) + svc.intercept_
