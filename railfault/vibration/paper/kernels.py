"""The sphere's two kernels. Each takes rows that are already centred and divided by σ."""

import numpy as np

from railfault.threads import in_threads, one_blas_thread

MIN_EXPONENT = -600.0  # keeps the kernel clear of subnormal numbers, on which processors are slow
MAX_SQUARED_NORM = 1e3  # above it ‖x‖² − 2x·z + ‖z‖² is too coarse for the solver
STRIP = 2**16  # this many values of the kernel matrix stay in the processor's cache


class Linear:
    """x·z"""

    def diagonal(self, X: np.ndarray) -> np.ndarray:
        return np.vecdot(X, X)

    def matrix(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        return X @ Z.T

    def product(self, X: np.ndarray, Z: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return X @ (weights @ Z)


class Gaussian:
    """exp(−‖x − z‖²)"""

    def diagonal(self, X: np.ndarray) -> np.ndarray:
        return np.ones(len(X))

    def matrix(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        """By one matrix product, unless that would lose digits."""
        x2 = np.vecdot(X, X)
        z2 = np.vecdot(Z, Z)
        nearer, farther = sorted([x2.max(initial=0), z2.max(initial=0)])
        if nearer > MAX_SQUARED_NORM:
            from scipy.spatial.distance import cdist

            exponents = -cdist(X, Z, "sqeuclidean")
        else:
            exponents = np.column_stack([2 * X, -x2, np.ones(len(X))]) @ np.column_stack([Z, np.ones(len(Z)), -z2]).T
        if -4 * farther < MIN_EXPONENT:
            np.maximum(exponents, MIN_EXPONENT, out=exponents)
        return np.exp(exponents, out=exponents)

    def product(self, X: np.ndarray, Z: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`matrix(X, Z) @ weights`, a strip at a time."""
        rows = max(STRIP // (len(Z) + 1), 100)
        if len(X) <= rows:
            return self.matrix(X, Z) @ weights
        strips = np.split(X, range(rows, len(X), rows))
        with one_blas_thread():
            return np.concatenate(in_threads(lambda strip: self.matrix(strip, Z) @ weights, strips))


Kernel = Linear | Gaussian
KERNELS: dict[str, Kernel] = {"rbf": Gaussian(), "linear": Linear()}
