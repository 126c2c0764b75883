"""The SMO solver's races: the PSO-SVM search and the hyperspheres."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from races import Growth, Race

SIGMA, NU, K = 0.2, 0.01, 30
ONE_CLASS_TOLERANCE = 1e-3  # OneClassSVM's default


def symptom_table(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """24 binary symptoms for 8 unbalanced causes: three typical of each cause, and the rest occasional."""
    random = np.random.default_rng(0)
    y = random.choice(8, rows, p=np.arange(10, 2, -1) / 52)
    typical = np.arange(24) // 3 == y[:, None]
    return (random.random((rows, 24)) < np.where(typical, 0.6, 0.04)).astype(float), y


def energy_table(rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Shares of energy in 8 bands. Every fifth row is abnormal, as in the paper, and the classes overlap."""
    random = np.random.default_rng(0)
    y = (np.arange(rows) % 5 == 0).astype(int)
    energy = random.gamma(np.where(y[:, None], [5, 7, 6, 4, 4, 2, 2, 1], [16, 14, 10, 6, 4, 3, 2, 1]))
    return energy / energy.sum(axis=1, keepdims=True), y


def search_inputs(scale: float) -> tuple[np.ndarray, ...]:
    """The paper's training table, and points spread evenly over the logarithms of the swarm's bounds."""
    points = np.random.default_rng(1).uniform([-1, -2], [2, 3], (max(1, round(1000 * scale)), 2))
    return *symptom_table(283), *10**points.T


def our_search(X: np.ndarray, y: np.ndarray, C: np.ndarray, gamma: np.ndarray) -> np.ndarray:
    from railfault.text.paper.fitness import Fitness

    return Fitness(X, y)(C, gamma)


def svc_search(X: np.ndarray, y: np.ndarray, C: np.ndarray, gamma: np.ndarray) -> np.ndarray:
    from numba import get_num_threads
    from sklearn.model_selection import StratifiedKFold, cross_val_score
    from sklearn.svm import SVC
    from sklearn.utils.parallel import Parallel, delayed

    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
    jobs = (delayed(cross_val_score)(SVC(C=c, gamma=g), X, y, cv=folds) for c, g in zip(C, gamma))
    return 1 - np.mean(Parallel(n_jobs=get_num_threads())(jobs), axis=1)


def our_sphere(X: np.ndarray, y: np.ndarray) -> float:
    from railfault.vibration.paper.sphere import MarginSphere

    return MarginSphere(SIGMA, NU, K).fit(X, y).objective_


def clarabel_sphere(X: np.ndarray, y: np.ndarray) -> float:
    import clarabel
    from scipy import sparse
    from scipy.spatial.distance import cdist

    rows, sign = len(X), 1.0 - 2 * y
    hessian = 2 * np.outer(sign, sign) * np.exp(-cdist(X, X, "sqeuclidean") / SIGMA**2)
    identity = sparse.identity(rows)
    constraints = sparse.vstack([sparse.csc_matrix([sign, np.ones(rows)]), -identity, identity], format="csc")
    limits = np.concatenate([[1, K], np.zeros(rows), np.full(rows, 1 / (NU * rows))])
    cones = [clarabel.ZeroConeT(2), clarabel.NonnegativeConeT(2 * rows)]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-6  # ours; its default is stricter
    solver = clarabel.DefaultSolver(sparse.csc_matrix(np.triu(hessian)), -sign, constraints, limits, cones, settings)
    return solver.solve().obj_val


def one_class_inputs(nu: float, scale: float) -> tuple[np.ndarray, float]:
    return energy_table(round(20_000 * scale))[0], nu


def our_one_class(X: np.ndarray, nu: float) -> np.ndarray:
    from railfault.vibration.paper.sphere import Svdd

    # OneClassSVM's weights sum to νn where ours sum to 1, so its gradient and tolerance are νn times ours.
    return Svdd(SIGMA, nu, tol=ONE_CLASS_TOLERANCE / (nu * len(X))).fit(X).decision_function(X)


def one_class_svm(X: np.ndarray, nu: float) -> np.ndarray:
    from sklearn.svm import OneClassSVM

    model = OneClassSVM(gamma=SIGMA**-2, nu=nu, tol=ONE_CLASS_TOLERANCE).fit(X)
    return -2 * model.decision_function(X) / (nu * len(X))


def largest_difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    return float(np.abs(ours - theirs).max())


RACES = [
    Race(
        work="PSO-SVM search, 1,000 five-fold evaluations",
        peer="cross_val_score(SVC)",
        target=10,
        inputs=search_inputs,
        ours=our_search,
        theirs=svc_search,
        gap=largest_difference,
        gap_name="largest difference in error rate",
        tolerance=0.005,
    ),
    Race(
        work="Hypersphere, 2,000 rows",
        peer="clarabel",
        target=30,
        inputs=lambda scale: energy_table(round(2000 * scale)),
        ours=our_sphere,
        theirs=clarabel_sphere,
        gap=lambda ours, theirs: abs(ours / theirs - 1),
        gap_name="relative difference in the dual objective",
        tolerance=1e-5,
    ),
    *(
        Race(
            work=f"One-class sphere: fit and score 20,000 × 8, ν = {nu}",
            peer="OneClassSVM",
            target=2,
            inputs=partial(one_class_inputs, nu),
            ours=our_one_class,
            theirs=one_class_svm,
            gap=largest_difference,
            gap_name="largest difference in D − R²",
            tolerance=1e-3,
        )
        for nu in (0.01, 0.1)
    ),
]


def prepare_swarm(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.text.paper.swarm import PsoSvc

    X, y = symptom_table(283 * scale)
    return lambda: PsoSvc(patience=None).fit(X, y).predict(X)


def prepare_sphere(name: str, scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.vibration.paper import sphere

    X, y = energy_table(150 * scale)
    return lambda: getattr(sphere, name)().fit(X, y).decision_function(X)


GROWTH = [
    Growth("PsoSvc: fit (on at most 1,000 rows) and predict", prepare_swarm),
    Growth("MarginSphere: fit and score", partial(prepare_sphere, "MarginSphere"), (1, 10)),
    Growth("Svdd: fit and score", partial(prepare_sphere, "Svdd")),
]
