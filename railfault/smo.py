"""Sequential minimal optimisation (SMO) for the duals of the SVM and of the hypersphere. Both have the form

    minimise ½ βᵀKβ + pᵀβ    subject to    low ≤ β ≤ high,  and a fixed sum of β in each group,

where β = αy. Group g is the rows `edges[g]:edges[g + 1]`, and its sum is that of the starting β.
The C-SVM has p = −y and one group that sums to 0. The sphere has p = −diag(K)/2 and a group per class.
"""

import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numba
import numpy as np

from railfault.compiled import jit

MAX_STEPS = 10_000_000
MAX_ROUNDS = 5000
MAX_WORKING_SET = 2000  # building a larger kernel block costs more than the rounds that it saves
VIOLATORS = 256  # rows that each round takes from either end of a group's gradient

# A search for the best row is compiled to vector instructions only as a plain integer maximum. So a row's number
# replaces the last bits of its score: non-negative floats have the same order as their bits.
ROW_BITS = (1 << 16) - 1

# These loops allocate nothing, and on small problems reference counting would cost as much as the arithmetic.
loop = jit(error_model="numpy", fastmath={"contract"}, _nrt=False)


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
    steps = settled = group = 0
    while settled < groups and steps < MAX_STEPS:
        first, last = np.uint64(edges[group]), np.uint64(edges[group + 1])
        group = group + 1 if group + 1 < groups else 0
        settled += 1

        best = np.int64(-(1 << 63))
        for t in range(first, last):
            bits = np.float64(-gradient[t] if beta[t] < high[t] else -np.inf).view(np.int64)
            key = (bits ^ ((bits >> 63) & ((1 << 63) - 1))) & ~ROW_BITS | np.int64(t)
            best = key if key > best else best
        i = np.uint64(best & ROW_BITS)
        if beta[i] >= high[i]:
            continue

        best = np.int64(0)
        for t in range(first, last):
            slope = gradient[t] - gradient[i]
            curvature = diagonal[i] + diagonal[t] - 2 * kernel[i, t]
            gain = slope * slope / (curvature if curvature > flat else flat)
            bits = np.float64(gain).view(np.int64) & ~ROW_BITS | np.int64(t)
            key = bits if (beta[t] > low[t]) & (slope > tol) else np.int64(0)
            best = key if key > best else best
        if best == 0:
            continue
        j = np.uint64(best & ROW_BITS)

        curvature = diagonal[i] + diagonal[j] - 2 * kernel[i, j]
        step = (gradient[j] - gradient[i]) / (curvature if curvature > flat else flat)
        room_i, room_j = high[i] - beta[i], beta[j] - low[j]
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
    total, free, floor, ceiling = 0.0, 0, -np.inf, np.inf
    for t in range(len(beta)):
        rounding = 1e-13 * (high[t] - low[t])
        can_rise, can_fall = beta[t] < high[t] - rounding, beta[t] > low[t] + rounding
        total += gradient[t] if can_rise & can_fall else 0.0
        free += can_rise & can_fall
        ceiling = gradient[t] if can_rise & (gradient[t] < ceiling) else ceiling
        floor = gradient[t] if can_fall & (gradient[t] > floor) else floor
    if free:
        return total / free
    if floor == -np.inf:
        return ceiling
    return floor if ceiling == np.inf else (floor + ceiling) / 2


def solve(
    block: Callable[[np.ndarray], np.ndarray],
    product: Callable[[np.ndarray, np.ndarray], np.ndarray],
    linear: np.ndarray,
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    edges: np.ndarray,
    tol: float,
) -> np.ndarray:
    """Run `smo` on one working set after another, so that the whole kernel matrix is never held.

    `block(rows)` is K[rows][:, rows], `product(rows, weights)` is K[:, rows] @ weights, and `linear` is p.
    Improves `beta` in place and returns its gradient.
    """
    rows = np.flatnonzero(beta)
    gradient = linear + product(rows, beta[rows])
    for _ in range(MAX_ROUNDS):
        rows, gap = _working_set(gradient, beta, low, high, edges)
        if gap <= tol:
            return gradient
        kernel, moved = block(rows), beta[rows]
        # Rows outside the set will shift the optimum, so polishing it now would be wasted.
        goal = tol / 2 if len(rows) == len(beta) else max(tol / 2, gap / 30)
        groups = np.searchsorted(rows, edges)
        steps = smo(kernel, kernel.diagonal().copy(), gradient[rows], moved, low[rows], high[rows], groups, goal)
        del kernel
        change = moved - beta[rows]
        beta[rows] = moved
        gradient += product(rows[change != 0], change[change != 0])
        if steps in (0, MAX_STEPS):
            break
    warnings.warn("The solver stopped short of its tolerance. Scale the features, or raise tol.", stacklevel=2)
    return gradient


def _working_set(
    gradient: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, float]:
    """The rows to optimise next (the worst violators, then the free rows), and the largest KKT violation."""
    can_rise, can_fall = beta < high, beta > low
    priority, gap = np.zeros(len(beta)), 0.0
    for first, last in pairwise(edges):
        order = first + np.argsort(gradient[first:last])
        rising, falling = order[can_rise[order]], order[can_fall[order]][::-1]
        if len(rising) and len(falling):
            gap = max(gap, gradient[falling[0]] - gradient[rising[0]])
        free = rising[can_fall[rising]]
        priority[free] = 1 + np.abs(np.linspace(-1, 1, len(free)))
        priority[rising[:VIOLATORS]] = priority[falling[:VIOLATORS]] = 3
    size = min(int(np.count_nonzero(priority)), MAX_WORKING_SET)
    return np.sort(np.argpartition(-priority, size - 1)[:size]), gap


def in_threads(work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """`work` on each item, in order, on as many threads as NUMBA_NUM_THREADS allows."""
    threads = min(numba.config.NUMBA_NUM_THREADS, len(items))  # type: ignore[attr-defined]
    if threads <= 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, items))
