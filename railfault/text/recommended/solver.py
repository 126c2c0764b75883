"""A linear SVM on rows of zeros and ones, which scales the features as it reads them and so needs no copy of them."""

import numpy as np
from scipy import sparse

from railfault.compiled import jit

BIAS = 0.3  # the squared size of the constant feature
EPOCHS = 40
TOLERANCE = 0.02  # of the gradient, as a root mean square over the support vectors


def linear_svm(
    X: sparse.csr_array, sign: np.ndarray, cost: np.ndarray, scale: np.ndarray, length: np.ndarray
) -> tuple[np.ndarray, float]:
    """The squared-hinge SVM on the rows of X times sqrt(`scale`), each then divided by its `length`.

    Row i has the class `sign[i]` and the penalty `cost[i]`. The score of a row x is `x @ coef / length + intercept`.
    The rows must be in random order.
    """
    shrink = np.divide(1, length, out=np.zeros(len(sign)), where=length > 0)
    coef = np.zeros(len(scale), np.float32)
    alpha = np.zeros(len(sign))
    rows = X.indptr.astype(np.uint32), X.indices.view(np.uint32)
    intercept = _descend(*rows, sign, cost, np.ascontiguousarray(scale), shrink, np.arange(len(sign)), alpha, coef)
    return coef, intercept


@jit(fastmath=True)
def _descend(
    indptr: np.ndarray,
    indices: np.ndarray,
    sign: np.ndarray,
    cost: np.ndarray,
    scale: np.ndarray,
    shrink: np.ndarray,
    active: np.ndarray,
    alpha: np.ndarray,
    coef: np.ndarray,
) -> float:
    """Dual coordinate descent, as in LIBLINEAR. It updates `alpha` and `coef`, and returns the intercept."""
    intercept = 0.0
    remaining = len(active)
    state = 1
    for epoch in range(EPOCHS):
        kept = 0
        supports = 0
        violation = 0.0
        for position in range(remaining):
            state = state * 48271 % 2147483647  # Lehmer's generator, to take the rows in a new order each time
            drawn = position + state % (remaining - position)
            i = active[drawn]
            active[drawn] = active[position]

            product = np.float32(0)
            for entry in range(indptr[i], indptr[i + 1]):
                product += coef[indices[entry]]
            gradient = sign[i] * (product * shrink[i] + intercept) - 1 + alpha[i] / (2 * cost[i])
            step = -gradient / (1 + BIAS + 1 / (2 * cost[i]))
            if step < -alpha[i]:
                step = -alpha[i]
            if step != 0:
                violation += gradient * gradient
                alpha[i] += step
                intercept += BIAS * step * sign[i]
                move = np.float32(step * sign[i] * shrink[i])
                for entry in range(indptr[i], indptr[i + 1]):
                    coef[indices[entry]] += move * scale[indices[entry]]
            supports += alpha[i] > 0
            if epoch < 2 or alpha[i] > 0 or gradient < 0.2:  # rows well outside the margin are not visited again
                active[kept] = i
                kept += 1
        remaining = kept
        if violation < TOLERANCE**2 * supports:
            break
    return intercept
