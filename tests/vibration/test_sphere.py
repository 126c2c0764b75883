import pickle
import tracemalloc

import clarabel
import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import NuSVC, OneClassSVM

from railfault import InputError
from railfault.vibration.paper.sphere import MarginSphere, Svdd, max_feasible_K, max_feasible_nu


def table(seed=0, rows=150, shift=1.5):
    y = (np.arange(rows) % 5 == 0).astype(int)
    return np.random.default_rng(seed).normal(size=(rows, 3)) + shift * y[:, None], y


def general_qp(kernel, y, C, K=None):
    """The dual's minimum and each row's D, from an interior-point solver."""
    rows, sign = len(y), 1.0 - 2 * y
    sums, totals = ([sign], [1]) if K is None else ([sign, np.ones(rows)], [1, K])
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = 1e-11
    solution = clarabel.DefaultSolver(
        sparse.csc_matrix(np.triu(2 * np.outer(sign, sign) * kernel)),
        -sign * kernel.diagonal(),
        sparse.csc_matrix(np.vstack([sums, -np.eye(rows), np.eye(rows)])),
        np.concatenate([totals, np.zeros(rows), np.full(rows, C)]),
        [clarabel.ZeroConeT(len(sums)), clarabel.NonnegativeConeT(2 * rows)],
        settings,
    ).solve()
    beta = sign * solution.x
    return solution.obj_val, kernel.diagonal() - 2 * kernel @ beta + beta @ kernel @ beta


def test_two_points_by_hand():
    model = MarginSphere(sigma=1, K=3, C=10).fit([[0], [1]], [0, 1])
    assert model.alpha_ == pytest.approx([2, 1])
    assert (model.radius2_, model.margin2_) == pytest.approx((3.160603, 1.896362))
    assert list(model.predict([[0], [1]])) == [0, 1]


def test_linear_kernel_by_hand():
    model = MarginSphere(K=3, C=10, kernel="linear").fit([[1], [-3], [-1], [3]], [0, 1, 0, 1])
    assert (model.radius2_, model.margin2_, -model.objective_) == pytest.approx((5, 4, -7))
    assert model.decision_function([[0], [4]]) == pytest.approx([-5, 11])


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("seed", range(3))
def test_matches_a_general_qp_solver(seed, kernel):
    X, y = table(seed)
    gram = rbf_kernel(X, gamma=1 / 4) if kernel == "rbf" else X @ X.T
    for model, K in (MarginSphere(2, K=30, kernel=kernel), 30), (Svdd(2, kernel=kernel), None):
        objective, distance = general_qp(gram, y, 2 / 3, K)
        assert model.fit(X, y).objective_ == pytest.approx(objective, abs=1e-6)
        assert model.squared_distance(X) == pytest.approx(distance, abs=1e-4)


def test_matches_nu_svc_with_a_phantom_point():
    X, y = table()
    K, C = 20, 2 / 3
    gram = np.pad(rbf_kernel(X, gamma=1), (0, 1))
    gram[-1, :-1] = gram[:-1, -1] = 4 * (y == 0)
    svm = NuSVC(nu=(K + 1) / (150 * C + 1), kernel="precomputed", tol=1e-9)
    svm.fit(gram, np.append(1 - 2 * y, -1), sample_weight=np.append(np.ones(150), 1 / C))
    alpha = np.bincount(svm.support_, np.abs(svm.dual_coef_[0]))
    assert MarginSphere(1, K=K).fit(X, y).alpha_ == pytest.approx(alpha[:-1] * (K + 1) / alpha.sum(), abs=1e-3)


@pytest.mark.parametrize(("rows", "sigma", "K"), [(150, 1, 30), (150, 4, 41), (3000, 2, 30), (3000, 0.2, 30)])
def test_optimality_conditions(rows, sigma, K):
    X, y = table(rows=rows)
    model = MarginSphere(sigma, K=K).fit(X, y)
    alpha, sign, C = model.alpha_, 1 - 2 * y, 100 / rows
    assert (alpha @ sign, alpha.sum()) == pytest.approx((1, K))
    assert alpha.max() <= C + 1e-12
    slack = model.margin2_ + sign * model.decision_function(X)
    assert np.all(slack[alpha < C - 1e-9] < 1e-5)
    assert np.all(slack[alpha > 0] > -1e-5)
    primal = model.radius2_ - K * model.margin2_ + C * slack.clip(0).sum()
    assert primal == pytest.approx(-model.objective_, abs=1e-4)
    assert np.sum(alpha > C - 1e-9) <= K * 0.01 * rows <= model.n_support_ == np.count_nonzero(alpha)


def test_a_negative_margin_is_solved_again_as_svdd_with_negatives():
    X, y = table(shift=0.3)
    model = MarginSphere(2, K=2).fit(X, y)
    assert model.resolved_
    assert model.margin2_ == 0
    assert model.alpha_.sum() > 2
    assert model.squared_distance(X) == pytest.approx(general_qp(rbf_kernel(X, gamma=1 / 4), y, 2 / 3)[1], abs=1e-4)


@pytest.mark.parametrize("nu", [0.01, 0.2])
def test_one_class_matches_one_class_svm(nu):
    X, y = table(rows=1500)
    normal = X[y == 0]
    expected = -2 * OneClassSVM(gamma=1 / 4, nu=nu, tol=1e-8).fit(normal).decision_function(X) / (nu * 1200)
    without = Svdd(2, nu, negatives=False).fit(X, y)
    for model in MarginSphere(2, nu).fit(normal), MarginSphere(2, nu).fit(normal, np.zeros(1200)), without:
        assert model.decision_function(X) == pytest.approx(expected, abs=1e-5)
        assert model.predict(normal).mean() <= nu
    assert np.array_equal(X[without.support_], without.support_vectors_)
    assert np.array_equal(np.flatnonzero(without.alpha_), without.support_)


@pytest.mark.parametrize(("sigma", "far"), [(0.7, 0), (2, 0), (30, 0), (2, 1e9)])
def test_many_normal_rows_meet_the_optimality_conditions(sigma, far):
    X = np.random.default_rng(0).normal(size=(2500, 3))
    X[0] += far
    model = Svdd(sigma, nu=0.02).fit(X)
    score = model.decision_function(X)
    assert model.alpha_.sum() == pytest.approx(1)
    assert score[model.alpha_ < 0.02 - 1e-9].max() <= 0
    assert score[model.alpha_ > 0].min() > -1e-5


def test_feasible_limits():
    assert max_feasible_K(120, 30, 0.01) == pytest.approx(41)
    assert max_feasible_nu(120, 30, 30) == pytest.approx(0.013793, abs=1e-6)
    assert max_feasible_nu(120, 30, 10) == pytest.approx(0.044444, abs=1e-6)
    assert max_feasible_K(30, 120, 0.01) == pytest.approx(39)
    assert (max_feasible_K(120, 0, 0.01), max_feasible_nu(120, 0, 30)) == (np.inf, 1)
    assert MarginSphere(1, max_feasible_nu(120, 30, 30)).fit(*table()).alpha_[::5] == pytest.approx(14.5 / 30)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MarginSphere(nu=0.02), "Use nu ≤ 0.01379, or 1 ≤ K ≤ 21"),
        (MarginSphere(C=0.1), "Use C ≥ 0.4834, or 1 ≤ K ≤ 7"),
        (Svdd(nu=0.9), "Use nu ≤ 0.8"),
        (MarginSphere(K=0.5), "K must be"),
        (MarginSphere(sigma=0), "sigma must be"),
        (MarginSphere(nu="0.1"), "nu must be"),
        (Svdd(kernel="poly"), "kernel must be"),
    ],
)
def test_a_bad_setting_says_what_to_use(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*table())


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [np.nan]], None, "finite numbers"),
        ([[0], [1e200]], None, "too large"),
        (np.empty((0, 2)), None, "finite numbers"),
        ([[0], [1]], [1, 1], "needs normal rows"),
        ([[0], [1]], [1, -1], r"0 \(normal\)"),
        ([[0], [1]], [0], "one label for each"),
    ],
)
def test_bad_data(X, y, message):
    with pytest.raises(InputError, match=message):
        MarginSphere().fit(X, y)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("rows", [1, 40])
def test_identical_rows_are_inside_and_others_outside(rows, kernel):
    model = MarginSphere(kernel=kernel).fit(np.full((rows, 2), 0.1))
    assert list(model.predict([[0.1, 0.1], [0.2, 0.1]])) == [0, 1]


def test_repeating_every_row_changes_nothing():
    X, y = table()
    expected = MarginSphere(1).fit(X, y).decision_function(X)
    repeated = MarginSphere(1).fit(X.repeat(3, axis=0), y.repeat(3))
    assert repeated.decision_function(X) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_and_offsets_do_not_matter(unit):
    X, y = table()
    moved = (X + 1e6) * unit
    for kernel, scale in ("rbf", 1), ("linear", unit**2):
        expected = MarginSphere(1, kernel=kernel).fit(X, y).decision_function(X)
        scores = MarginSphere(unit, kernel=kernel).fit(moved, y).decision_function(moved)
        assert scores / scale == pytest.approx(expected, abs=1e-4)


def test_clone_pickle_and_threads_give_the_same_scores(monkeypatch):
    X, y = table(rows=900)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    model = MarginSphere(1).fit(X, y)
    expected = model.decision_function(X)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "3")
    assert np.array_equal(pickle.loads(pickle.dumps(clone(model).fit(X, y))).decision_function(X), expected)


def test_20000_rows_never_hold_the_kernel_matrix():
    X, y = table(rows=20_000)
    tracemalloc.start()
    model = MarginSphere(3).fit(X, y)
    accuracy = np.mean(model.predict(X) == y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert accuracy > 0.9
