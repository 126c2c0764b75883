"""The sphere's dual, a working set at a time. `railfault.smo` states the problem and takes the steps."""

import warnings
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from railfault.vibration.paper.kernels import MAX_SQUARED_NORM, Gaussian, Kernel

MAX_ROUNDS = 5000
MAX_WORKING_SET = 2000  # building a larger kernel block costs more than the rounds that it saves
VIOLATORS = 256  # rows that each round takes from either end of a group's gradient
ROUGH_ROWS = 64  # of each class, whose mean is a rough centre
LIBSVM_PRECISION = 2e-7  # it holds the kernel in single precision


class Dual(NamedTuple):
    beta: np.ndarray  # αy, so an abnormal row's is negative
    gradient: np.ndarray
    multipliers: list[float]  # of each fixed sum


def solve_sphere(kernel: Kernel, X: np.ndarray, normal: int, C: float, K: float | None, tol: float) -> Dual:
    """The dual with Σα = K or, where K is None, without that constraint. The `normal` rows come first."""
    classes = np.split(np.arange(len(X)), [normal])
    sums = (1.0, 0.0) if K is None else ((K + 1) / 2, (1 - K) / 2)
    is_small = len(X) <= VIOLATORS
    distance = np.zeros(len(X)) if is_small else _rough_distance(kernel, X, classes, sums)
    if normal == len(X) and _suits_libsvm(kernel, X, C, tol):
        return _one_class_svm(kernel, X, distance, C, tol)
    from railfault.smo import multiplier

    beta = np.zeros(len(X))
    for rows, total in zip(classes, sums):  # the rows that lie worst tend to be the support
        worst_first = rows[np.argsort(-total * distance[rows], kind="stable")]
        alpha = np.minimum(abs(total) - C * np.arange(len(rows)), C)
        beta[worst_first] = np.sign(total) * alpha * (alpha > 1e-13)
    low = np.repeat([0.0, -C], [normal, len(X) - normal])
    high = low + C
    edges = np.array([0, len(X)] if K is None else [0, normal, len(X)])
    gradient = solve(kernel, X, -kernel.diagonal(X) / 2, beta, low, high, edges, tol)
    return Dual(beta, gradient, [multiplier(gradient[a:b], beta[a:b], low[a:b], high[a:b]) for a, b in pairwise(edges)])


def _rough_distance(kernel: Kernel, X: np.ndarray, classes: list[np.ndarray], sums: tuple[float, float]) -> np.ndarray:
    """Up to a constant, each row's squared distance from the centre that equal weights in each class would give."""
    samples = [rows[:: len(rows) // ROUGH_ROWS + 1] for rows in classes]
    weights = [np.full(len(rows), total / max(len(rows), 1)) for rows, total in zip(samples, sums)]
    return kernel.diagonal(X) - 2 * kernel.product(X, X[np.concatenate(samples)], np.concatenate(weights))


def _suits_libsvm(kernel: Kernel, X: np.ndarray, C: float, tol: float) -> bool:
    """Whether few of many rows will be the support, which has at least 1/C, and libsvm has the digits for them."""
    few_of_many = 4 / C < MAX_WORKING_SET < len(X)
    is_precise = tol > LIBSVM_PRECISION and np.vecdot(X, X).max() < MAX_SQUARED_NORM
    return isinstance(kernel, Gaussian) and few_of_many and is_precise


def _one_class_svm(kernel: Kernel, X: np.ndarray, distance: np.ndarray, C: float, tol: float) -> Dual:
    """With normal rows alone the Gaussian sphere is the one-class SVM, which libsvm solves sooner than numba loads.

    Each round gives it only the support so far and the farthest rows, until it leaves no other row outside.
    """
    from sklearn.svm import OneClassSVM

    beta = np.zeros(len(X))
    gradient = np.full(len(X), -0.5)
    rows = np.argsort(-distance)[: int(3 / C) + VIOLATORS]
    while True:
        svm = OneClassSVM(gamma=1, nu=1 / (C * len(rows)), tol=tol / 2 / C).fit(X[rows])
        change = np.bincount(rows[svm.support_], C * svm.dual_coef_[0], len(X)) - beta
        beta += change
        gradient += kernel.product(X, X[change != 0], change[change != 0])
        multiplier = C * svm.offset_[0] - 0.5
        if np.isin(np.flatnonzero(gradient < multiplier - tol), rows).all():
            return Dual(beta, gradient, [multiplier])
        rows = np.union1d(np.flatnonzero(beta), np.argsort(gradient)[: 3 * len(svm.support_) + VIOLATORS])


def solve(
    kernel: Kernel,
    X: np.ndarray,
    linear: np.ndarray,
    beta: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    edges: np.ndarray,
    tol: float,
) -> np.ndarray:
    """Run SMO on one working set after another, so that the whole kernel matrix is never held.

    `linear` is p. Improves `beta` in place and returns its gradient.
    """
    from railfault.smo import MAX_STEPS, smo

    if len(X) <= VIOLATORS:  # one set holds them all
        block = kernel.matrix(X, X)
        gradient = linear + block @ beta
        if smo(block, block.diagonal().copy(), gradient, beta, low, high, edges, tol / 2) < MAX_STEPS:
            return gradient
    gradient = linear + kernel.product(X, X[beta != 0], beta[beta != 0])
    for _ in range(MAX_ROUNDS):
        rows, gap = _working_set(gradient, beta, low, high, edges)
        if gap <= tol:
            return gradient
        block = kernel.matrix(X[rows], X[rows])
        moved = beta[rows]
        # Rows outside the set will shift the optimum, so polishing it now would be wasted.
        goal = tol / 2 if len(rows) == len(beta) else max(tol / 2, gap / 30)
        groups = np.searchsorted(rows, edges)
        steps = smo(block, block.diagonal().copy(), gradient[rows], moved, low[rows], high[rows], groups, goal)
        del block
        change = moved - beta[rows]
        beta[rows] = moved
        gradient += kernel.product(X, X[rows[change != 0]], change[change != 0])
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
