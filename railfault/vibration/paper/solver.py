"""The sphere's dual, a working set at a time. `railfault.smo` states the problem and has the compiled steps."""

import warnings
from collections.abc import Callable
from itertools import pairwise

import numpy as np

MAX_STEPS = 10_000_000
MAX_ROUNDS = 5000
MAX_WORKING_SET = 2000  # building a larger kernel block costs more than the rounds that it saves
VIOLATORS = 256  # rows that each round takes from either end of a group's gradient


def plain_smo(
    kernel: np.ndarray,
    diagonal: np.ndarray,
    gradient: np.ndarray,
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    edges: np.ndarray,
    tol: float,
) -> int:
    """`railfault.smo.smo` in NumPy, for problems whose few steps take less time than loading the compiled loop."""
    steps = 0
    while steps < MAX_STEPS:
        before = steps
        for first, last in pairwise(edges):
            group = slice(first, last)
            i = first + np.where(beta[group] < high[group], gradient[group], np.inf).argmin()
            slope = gradient[group] - gradient[i]
            curvature = np.maximum(diagonal[i] + diagonal[group] - 2 * kernel[i, group], 1e-9 * tol)
            gain = np.where((beta[group] > low[group]) & (slope > tol), slope**2 / curvature, -1)
            best = gain.argmax()
            if beta[i] >= high[i] or gain[best] < 0:
                continue
            j = first + best
            step = min(slope[best] / curvature[best], high[i] - beta[i], beta[j] - low[j])
            beta[i] = high[i] if step == high[i] - beta[i] else beta[i] + step
            beta[j] = low[j] if step == beta[j] - low[j] else beta[j] - step
            gradient += step * (kernel[i] - kernel[j])
            steps += 1
        if steps == before:
            break
    return steps


def plain_multiplier(gradient: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray) -> float:
    """`railfault.smo.multiplier` in NumPy."""
    rounding = 1e-13 * (high - low)
    can_rise = beta < high - rounding
    can_fall = beta > low + rounding
    if (free := can_rise & can_fall).any():
        return float(gradient[free].mean())
    ends = np.array([gradient[can_fall].max(initial=-np.inf), gradient[can_rise].min(initial=np.inf)])
    return float(ends[np.isfinite(ends)].mean())


def solve(
    block: Callable[[np.ndarray], np.ndarray],
    product: Callable[[np.ndarray, np.ndarray], np.ndarray],
    linear: np.ndarray,
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    edges: np.ndarray,
    tol: float,
    improve: Callable[..., int] = plain_smo,
) -> np.ndarray:
    """Run an SMO, `improve`, on one working set after another, so that the whole kernel matrix is never held.

    `block(rows)` is K[rows][:, rows], `product(rows, weights)` is K[:, rows] @ weights, and `linear` is p.
    Improves `beta` in place and returns its gradient.
    """
    rows = np.flatnonzero(beta)
    gradient = linear + product(rows, beta[rows])
    for _ in range(MAX_ROUNDS):
        rows, gap = _working_set(gradient, beta, low, high, edges)
        if gap <= tol:
            return gradient
        kernel = block(rows)
        moved = beta[rows]
        # Rows outside the set will shift the optimum, so polishing it now would be wasted.
        goal = tol / 2 if len(rows) == len(beta) else max(tol / 2, gap / 30)
        groups = np.searchsorted(rows, edges)
        steps = improve(kernel, kernel.diagonal().copy(), gradient[rows], moved, low[rows], high[rows], groups, goal)
        del kernel
        change = moved - beta[rows]
        beta[rows] = moved
        gradient += product(rows[change != 0], change[change != 0])
        if steps == 0 or steps >= MAX_STEPS:
            break
    warnings.warn("The solver stopped short of its tolerance. Scale the features, or raise tol.", stacklevel=2)
    return gradient


def _working_set(
    gradient: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, float]:
    """The rows to optimise next (the worst violators, then the free rows), and the largest KKT violation."""
    can_rise = beta < high
    can_fall = beta > low
    priority = np.zeros(len(beta))
    gap = 0.0
    for first, last in pairwise(edges):
        order = first + np.argsort(gradient[first:last])
        rising = order[can_rise[order]]
        falling = order[can_fall[order]][::-1]
        if len(rising) and len(falling):
            gap = max(gap, gradient[falling[0]] - gradient[rising[0]])
        free = rising[can_fall[rising]]
        priority[free] = 1 + np.abs(np.linspace(-1, 1, len(free)))
        priority[rising[:VIOLATORS]] = priority[falling[:VIOLATORS]] = 3
    size = min(int(np.count_nonzero(priority)), MAX_WORKING_SET)
    return np.sort(np.argpartition(-priority, size - 1)[:size]), gap
