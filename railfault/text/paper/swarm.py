"""PSO-SVM: a particle swarm searches the RBF SVM's C and γ for the least cross-validated error."""

import warnings
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import SVC
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from railfault import InputError
from railfault.sampling import sample_rows
from railfault.text.paper.fitness import Fitness, check_count, check_positive

SCHEDULES = ("constriction", "asynchronous", "synchronous")
MAX_SPEED = 0.6  # of the width of the bounds, per iteration


def learning_factors(schedule: str, t: float, iterations: int) -> tuple[float, float, float]:
    """c1, c2 and the constriction factor χ at iteration t."""
    progress = t / iterations
    if schedule == "constriction":
        phi = 4.1
        return phi / 2, phi / 2, 2 / abs(2 - phi - (phi**2 - 4 * phi) ** 0.5)
    if schedule == "asynchronous":
        return 2.5 - 2 * progress, 0.5 + 2 * progress, 1.0
    if schedule == "synchronous":  # 0.6 to 0.4 is inferred from the paper's c = 0.54 at t = 15 of 50
        return 0.6 - 0.2 * progress, 0.6 - 0.2 * progress, 1.0
    raise InputError(f"schedule must be one of {', '.join(SCHEDULES)}, not {schedule!r}.")


def two_digits(values: np.ndarray) -> np.ndarray:
    """Rounded to two significant digits. An SVM hardly feels the third, and a point met before costs nothing."""
    return np.reshape([float(f"{value:.2g}") for value in values.flat], values.shape)


class PsoSvc(ClassifierMixin, BaseEstimator):
    """A one-against-one RBF SVM whose C and γ are chosen by a particle swarm.

    The swarm moves by v ← χ·(inertia·v + c1·r1·(p − x) + c2·r2·(g − x)), with the factors of `learning_factors`.
    A particle's C and γ are its position to two significant digits.

    Parameters
    ----------
    particles : int
        The size of the swarm.
    iterations : int
        The most that it flies.
    cv : int or splitter
        The folds behind a particle's fitness.
    patience : int or None
        Iterations without gain before the swarm stops. None never stops early.
    schedule : {"synchronous", "asynchronous", "constriction"}
        How the learning factors change.
    fitness : {"error", "mse"}
        The error rate, or the paper's mean squared difference of class numbers.
    inertia : float
        The share of its velocity that a particle keeps.
    c_bounds, gamma_bounds : (float, float)
        Where the swarm searches.
    log_scale : bool
        Whether to search the logarithms of C and γ.
    max_rows : int
        Above this the SVM warns, and learns from a stratified sample of this size.
    random_state : int or None
        Of the swarm, the folds and the sample.

    Attributes
    ----------
    C_, gamma_, best_fitness_, svc_
        The best point, its loss, and the SVM fitted there.
    history_, mean_history_, positions_
        For each of the `n_iter_` iterations: the best loss so far, the swarm's mean loss, and the particles × 2 points.
    n_rows_ : int
        The rows used.
    """

    def __init__(
        self,
        particles: int = 20,
        iterations: int = 50,
        cv: Any = 5,
        patience: int | None = 20,
        schedule: str = "synchronous",
        fitness: str = "error",
        inertia: float = 1.0,
        c_bounds: tuple[float, float] = (0.1, 100),
        gamma_bounds: tuple[float, float] = (0.01, 1000),
        log_scale: bool = False,
        max_rows: int = 1000,
        random_state: int | None = 0,
    ) -> None:
        self.particles = particles
        self.iterations = iterations
        self.cv = cv
        self.patience = patience
        self.schedule = schedule
        self.fitness = fitness
        self.inertia = inertia
        self.c_bounds = c_bounds
        self.gamma_bounds = gamma_bounds
        self.log_scale = log_scale
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        self._check_settings()
        try:
            X, y = validate_data(self, X, y, dtype=np.float64)
            if pd.isna(y).any():
                raise ValueError("Some labels are missing.")
            check_classification_targets(y)
        except ValueError as error:
            raise InputError(f"The SVM needs a table of finite numbers, and a label for each row. {error}") from error
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(f"The SVM needs two classes, but every record is of one class, '{self.classes_[0]}'.")
        if len(self.classes_) >= self.max_rows:
            raise InputError(f"There are {len(self.classes_)} classes, so max_rows must be more than {self.max_rows}.")
        rows = sample_rows(codes, self.max_rows, self.random_state)
        if len(rows) < len(X):
            message = f"PSO-SVM learns from a stratified sample of {len(rows)} of the {len(X)} rows (max_rows)."
            warnings.warn(message, stacklevel=2)
        self.n_rows_ = len(rows)
        self._search(Fitness(X[rows], codes[rows], self.cv, self.fitness, self.random_state))
        self.svc_ = SVC(C=self.C_, gamma=self.gamma_).fit(X[rows], codes[rows])
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.classes_[self.svc_.predict(validate_data(self, X, dtype=np.float64, reset=False))]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The fitted SVC's scores: one for each class, or with two classes one in all."""
        check_is_fitted(self)
        return self.svc_.decision_function(validate_data(self, X, dtype=np.float64, reset=False))

    def _check_settings(self) -> None:
        for name in ("particles", "iterations", "max_rows") + (() if self.patience is None else ("patience",)):
            check_count(name, getattr(self, name), 1)
        for name in ("c_bounds", "gamma_bounds"):
            bounds = check_positive(name, getattr(self, name))
            if bounds.shape != (2,) or bounds[0] > bounds[1]:
                raise InputError(f"{name} must be a lower and an upper bound, not {getattr(self, name)!r}.")
        if not (isinstance(self.inertia, Real) and 0 <= self.inertia < np.inf):
            raise InputError(f"inertia must be a number of at least 0, not {self.inertia!r}.")
        learning_factors(self.schedule, 0, self.iterations)

    def _search(self, fitness: Fitness) -> None:
        random = check_random_state(self.random_state)
        bounds = np.array([self.c_bounds, self.gamma_bounds], dtype=float).T
        low, high = np.log(bounds) if self.log_scale else bounds
        shape = self.particles, 2
        max_speed = MAX_SPEED * (high - low)
        x = random.uniform(low, high, shape)
        v = random.uniform(-max_speed, max_speed, shape)
        own_best = x.copy()
        own_loss = np.full(self.particles, np.inf)
        history = [np.inf]
        means = []
        positions = []
        for t in range(1, self.iterations + 1):
            points = np.clip(two_digits(np.exp(x) if self.log_scale else x), *bounds)
            loss = fitness(*points.T)
            better = loss < own_loss
            own_best[better] = x[better]
            own_loss[better] = loss[better]
            if loss.min() < history[-1]:
                best = x[loss.argmin()]
                self.C_, self.gamma_ = points[loss.argmin()].tolist()
            history.append(own_loss.min())
            means.append(loss.mean())
            positions.append(points)
            if self.patience is not None and t > self.patience and history[-1] == history[-1 - self.patience]:
                break
            c1, c2, chi = learning_factors(self.schedule, t, self.iterations)
            inertia = 1.0 if self.schedule == "constriction" else self.inertia
            pull = c1 * random.random(shape) * (own_best - x) + c2 * random.random(shape) * (best - x)
            v = np.clip(chi * (inertia * v + pull), -max_speed, max_speed)
            x = np.clip(x + v, low, high)
        self.history_ = np.array(history[1:])
        self.mean_history_ = np.array(means)
        self.positions_ = np.array(positions)
        self.best_fitness_ = float(history[-1])
        self.n_iter_ = len(means)
