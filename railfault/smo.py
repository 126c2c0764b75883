"""Sequential minimal optimisation (SMO) for the duals of the SVM and of the hypersphere. Both have the form

    minimise ½ βᵀKβ + pᵀβ    subject to    low ≤ β ≤ high,  and a fixed sum of β in each group,

where β = αy. Group g is the rows `edges[g]:edges[g + 1]`, and its sum is that of the starting β.
The C-SVM has p = −y and one group that sums to 0. The sphere has p = −diag(K)/2 and a group per class.
"""

import numpy as np

from railfault.compiled import jit

MAX_STEPS = 10_000_000

# These loops allocate nothing, and on small problems reference counting would cost as much as the arithmetic.
loop = jit(error_model="numpy", fastmath={"contract"}, _nrt=False)
inlined = jit(inline="always")  # a call would keep a loop from being vectorised

# The compiler turns a plain integer maximum into vector instructions, but not a search for the best row. So each row
# gets an integer key that sorts like its score, and whose last 16 bits are the row's number.
ROW_BITS = (1 << 16) - 1
ALL_BUT_SIGN = (1 << 63) - 1
LOWEST_KEY = -(1 << 63)


@inlined
def _bits(score: float) -> np.int64:
    """An integer that sorts like the score, if that is not negative."""
    return np.float64(score).view(np.int64)


@inlined
def _signed_bits(score: float) -> np.int64:
    """The same for any score. Negative floats sort in reverse, so their bits are flipped, without a branch."""
    bits = _bits(score)
    ones_if_negative = bits >> 63
    return bits ^ (ones_if_negative & ALL_BUT_SIGN)


@inlined
def _key(bits: np.int64, row: np.uint64) -> np.int64:
    return (bits & ~ROW_BITS) | np.int64(row)


@inlined
def _row(key: np.int64) -> np.uint64:
    return np.uint64(key & ROW_BITS)


@loop
def smo(
    kernel: np.ndarray,
    diagonal: np.ndarray,
    gradient: np.ndarray,
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    edges: np.ndarray,
    tol: float,
) -> int:
    """Improve a feasible `beta` and its `gradient` Kβ + p in place, and return the number of steps.

    Each step moves weight from row j to row i of one group, chosen by the second-order rule of Fan, Chen and Lin
    (2005). It stops when no such move has a slope above `tol`.
    """
    groups = len(edges) - 1
    flat = 1e-9 * tol  # stands in for the zero curvature between equal rows
    steps = 0
    settled = 0  # groups in a row that had no move left
    group = 0
    while settled < groups and steps < MAX_STEPS:
        first = np.uint64(edges[group])  # unsigned indices spare a test for negative ones
        last = np.uint64(edges[group + 1])
        group = group + 1 if group + 1 < groups else 0
        settled += 1

        # Row i has the lowest gradient of those that can rise.
        best = np.int64(LOWEST_KEY)
        for t in range(first, last):
            score = -gradient[t] if beta[t] < high[t] else -np.inf
            key = _key(_signed_bits(score), t)
            best = key if key > best else best
        i = _row(best)
        if beta[i] >= high[i]:
            continue

        # Row j, of those that can fall, gains most by giving weight to it.
        best = np.int64(0)
        for t in range(first, last):
            slope = gradient[t] - gradient[i]
            curvature = diagonal[i] + diagonal[t] - 2 * kernel[i, t]
            gain = slope * slope / (curvature if curvature > flat else flat)
            can_give = (beta[t] > low[t]) & (slope > tol)
            key = _key(_bits(gain), t)
            key = key if can_give else np.int64(0)
            best = key if key > best else best
        if best == 0:
            continue
        j = _row(best)

        curvature = diagonal[i] + diagonal[j] - 2 * kernel[i, j]
        step = (gradient[j] - gradient[i]) / (curvature if curvature > flat else flat)
        room_i = high[i] - beta[i]
        room_j = beta[j] - low[j]
        step = step if step < room_i else room_i
        step = step if step < room_j else room_j
        beta[i] = high[i] if step == room_i else beta[i] + step
        beta[j] = low[j] if step == room_j else beta[j] - step
        for t in range(len(beta)):
            gradient[t] += step * (kernel[i, t] - kernel[j, t])
        steps += 1
        settled = 0
    return steps


@loop
def multiplier(gradient: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """One group's Lagrange multiplier: the mean gradient of its free rows, else the middle of the KKT interval."""
    total = 0.0
    free = 0
    floor = -np.inf
    ceiling = np.inf
    for t in range(len(beta)):
        rounding = 1e-13 * (high[t] - low[t])
        can_rise = beta[t] < high[t] - rounding
        can_fall = beta[t] > low[t] + rounding
        total += gradient[t] if can_rise & can_fall else 0.0
        free += can_rise & can_fall
        ceiling = gradient[t] if can_rise & (gradient[t] < ceiling) else ceiling
        floor = gradient[t] if can_fall & (gradient[t] > floor) else floor
    if free:
        return total / free
    if floor == -np.inf:
        return ceiling
    return floor if ceiling == np.inf else (floor + ceiling) / 2
