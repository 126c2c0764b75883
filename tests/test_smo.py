import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from railfault import smo, threads
from railfault.vibration.paper import solver
from railfault.vibration.paper.kernels import Linear


def svm_dual(seed, rows=60, C=3.0):
    random = np.random.default_rng(seed)
    y = np.where(np.arange(rows) % 3, 1.0, -1.0)
    kernel = rbf_kernel(random.normal(size=(rows, 3)) + y[:, None] / 2, gamma=0.5)
    return kernel, y, C * np.minimum(y, 0), C * np.maximum(y, 0)


def solve(kernel, linear, beta, low, high, edges, tol=1e-9):
    """With the Cholesky factor's rows as points, the linear kernel is the given matrix."""
    points = np.linalg.cholesky(kernel + 1e-12 * np.eye(len(kernel)))
    return solver.solve(Linear(), points, linear, beta, low, high, np.array(edges), tol)


@pytest.mark.parametrize("C", [0.01, 1.0, 100.0])
@pytest.mark.parametrize("seed", range(3))
def test_svm_dual_matches_libsvm(seed, C):
    kernel, y, low, high = svm_dual(seed, C=C)
    beta, gradient = np.zeros(len(y)), -y
    smo.smo(kernel, kernel.diagonal().copy(), gradient, beta, low, high, np.array([0, len(y)]), 1e-9)
    expected = SVC(C=C, kernel="precomputed", tol=1e-9).fit(kernel, y).decision_function(kernel)
    assert gradient == pytest.approx(kernel @ beta - y, abs=1e-9)
    assert kernel @ beta - smo.multiplier(gradient, beta, low, high) == pytest.approx(expected, abs=1e-4)


def test_each_group_keeps_its_sum():
    # With K = I and p = 0 a group shares its sum equally, as far as the bounds allow.
    beta, high = np.array([0, 3.0, 0, -2, 0]), np.array([0.5, 9, 9, 0, 0])
    solve(np.eye(5), np.zeros(5), beta, np.array([0, 0, 0, -9.0, -9]), high, [0, 3, 5])
    assert beta == pytest.approx([0.5, 1.25, 1.25, -1, -1])


def test_small_working_sets_reach_the_same_optimum(monkeypatch):
    kernel, y, low, high = svm_dual(0, rows=300)
    whole, parts = np.zeros(300), np.zeros(300)
    expected = solve(kernel, -y, whole, low, high, [0, 300])
    monkeypatch.setattr(solver, "VIOLATORS", 5)
    monkeypatch.setattr(solver, "MAX_WORKING_SET", 30)
    assert solve(kernel, -y, parts, low, high, [0, 300]) == pytest.approx(expected, abs=1e-6)


def test_stopping_short_is_reported(monkeypatch):
    kernel, y, low, high = svm_dual(0, rows=600)
    monkeypatch.setattr(solver, "MAX_ROUNDS", 1)
    with pytest.warns(UserWarning, match="stopped short"):
        solve(kernel, -y, np.zeros(600), low, high, [0, 600])


@pytest.mark.parametrize(
    ("beta", "expected"),
    [([1, 0.5, 0.2, 0], 3), ([1, 1, 1, 0], 6), ([0, 0, 0, 0], 1), ([1, 1, 1, 1], 8)],
    ids=["free rows", "interval", "no lower end", "no upper end"],
)
def test_multiplier(beta, expected):
    assert smo.multiplier(np.array([1.0, 2, 4, 8]), np.array(beta, dtype=float), np.zeros(4), np.ones(4)) == expected


def test_threads_keep_the_order(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", str(3))
    assert threads.in_threads(str, range(12)) == [str(number) for number in range(12)]
