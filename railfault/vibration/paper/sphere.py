"""The maximum-margin hypersphere (Wang, Neskovic and Cooper, 2005) and support vector data description."""

from collections.abc import Callable
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import pairwise
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from railfault import InputError
from railfault.threads import in_threads
from railfault.vibration.paper.solver import MAX_WORKING_SET, plain_multiplier, plain_smo, solve

MIN_EXPONENT = -600.0  # keeps the kernel clear of subnormal numbers, on which processors are slow
MAX_SQUARED_NORM = 1e3  # in units of σ²; above it ‖x‖² − 2x·z + ‖z‖² is too coarse for the solver
TILE = 256  # a square of the kernel matrix with this side stays in the processor's cache
SLACK = 1 + 1e-12  # a setting exactly on the limit of feasibility must survive rounding


def max_feasible_K(n_normal: int, n_abnormal: int, nu: float) -> float:
    """The largest K that ν allows: the classes' α sum to (K ± 1)/2, and none exceeds C = 1/(νn)."""
    if n_abnormal == 0:
        return np.inf
    C = 1 / (nu * (n_normal + n_abnormal))
    return min(2 * n_normal * C - 1, 2 * n_abnormal * C + 1)


def max_feasible_nu(n_normal: int, n_abnormal: int, K: float) -> float:
    """The largest ν that K allows."""
    if n_abnormal == 0:
        return 1.0
    abnormal_limit = n_abnormal / (K - 1) if K > 1 else np.inf
    return 2 * min(n_normal / (K + 1), abnormal_limit) / (n_normal + n_abnormal)


def _gaussian(X: np.ndarray, Z: np.ndarray) -> Callable[[slice, slice], np.ndarray]:
    """A function that gives any tile of exp(−‖x − z‖²), by one matrix product unless that would lose digits."""
    x2 = np.vecdot(X, X)
    z2 = np.vecdot(Z, Z)
    nearer, farther = sorted([x2.max(initial=0), z2.max(initial=0)])
    left = np.column_stack([2 * X, -x2, np.ones(len(X))])
    right = np.column_stack([Z, np.ones(len(Z)), -z2])

    def tile(rows: slice, columns: slice) -> np.ndarray:
        if nearer > MAX_SQUARED_NORM:
            from scipy.spatial.distance import cdist

            exponents = -cdist(X[rows], Z[columns], "sqeuclidean")
        else:
            exponents = left[rows] @ right[columns].T
        if -4 * farther < MIN_EXPONENT:
            np.maximum(exponents, MIN_EXPONENT, out=exponents)
        return np.exp(exponents, out=exponents)

    return tile


class _Sphere(ClassifierMixin, BaseEstimator):
    """What the two models share: the kernel, the dual, and the distance from the centre."""

    sigma: float
    nu: float
    C: float | None
    kernel: str
    tol: float

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.target_tags.required = False
        return tags

    def squared_distance(self, X: ArrayLike) -> np.ndarray:
        """D(x), the squared distance from the centre in the kernel's feature space."""
        check_is_fitted(self)
        X = self._features(X, reset=False)
        return self._diagonal(X) - 2 * self._product(X, self.support_vectors_, self.dual_coef_) + self._centre_norm2

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """D(x) − R²: positive outside the sphere, and higher is more abnormal."""
        return self.squared_distance(X) - self.radius2_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """1 for an abnormal row, 0 for a normal one."""
        return (self.decision_function(X) > 0).astype(int)

    def _features(self, X: ArrayLike, reset: bool) -> np.ndarray:
        try:
            table = validate_data(self, X, reset=reset, dtype=np.float64, order="C", ensure_min_samples=int(reset))
        except (TypeError, ValueError) as error:
            raise InputError(f"The sphere needs a table of finite numbers. {str(error).splitlines()[0]}") from error
        if np.abs(table).max(initial=0) > 1e100:
            raise InputError("Some features are too large to square. Check them, or change their unit.")
        return table

    def _checked(self, X: ArrayLike, y: ArrayLike | None) -> tuple[np.ndarray, np.ndarray]:
        """The features and a mask of the abnormal rows, once the settings and the labels have been checked."""
        for name in ("sigma", "nu", "tol") + (() if self.C is None else ("C",)):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 < float(value) < np.inf):
                raise InputError(f"{name} must be a positive number, not {value!r}.")
        if self.kernel not in ("rbf", "linear"):
            raise InputError(f"kernel must be 'rbf' or 'linear', not {self.kernel!r}.")
        X = self._features(X, reset=True)
        y = np.zeros(len(X)) if y is None else np.asarray(y)
        if y.shape != (len(X),) or not set(y.tolist()) <= {0, 1}:
            raise InputError(f"y needs one label for each of the {len(X)} rows: 0 for normal, 1 for abnormal.")
        if y.all():
            raise InputError("Every row is abnormal. The sphere needs normal rows to enclose.")
        self.classes_ = np.array([0, 1])
        return X, y == 1

    def _penalty(self, rows: int) -> float:
        return 1 / (self.nu * rows) if self.C is None else float(self.C)

    def _diagonal(self, X: np.ndarray) -> np.ndarray:
        return np.ones(len(X)) if self.kernel == "rbf" else np.square(X - self._origin).sum(axis=1)

    def _matrix(self, X: np.ndarray, Z: np.ndarray) -> np.ndarray:
        if self.kernel == "linear":
            return (X - self._origin) @ (Z - self._origin).T
        return _gaussian(self._scaled(X), self._scaled(Z))(slice(None), slice(None))

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return (X - self._origin) / self.sigma

    def _product(self, X: np.ndarray, Z: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """k(X, Z) @ weights, a tile at a time."""
        if self.kernel == "linear":
            return (X - self._origin) @ (weights @ (Z - self._origin))
        out = np.zeros(len(X))
        tile = _gaussian(self._scaled(Z), self._scaled(X))

        def add_strip(first: int) -> None:
            strip = slice(first, first + TILE)
            for at in range(0, len(Z), TILE):
                out[strip] += weights[at : at + TILE] @ tile(slice(at, at + TILE), strip)

        in_threads(add_strip, range(0, len(X), TILE))
        return out

    def _start(self, X: np.ndarray, classes: list[np.ndarray], sums: tuple[float, float]) -> np.ndarray:
        """A feasible β with its weight on the rows that lie worst for a rough centre: they tend to be the support."""
        samples = [rows[:: len(rows) // TILE + 1] for rows in classes]
        weights = [np.full(len(rows), total / max(len(rows), 1)) for rows, total in zip(samples, sums)]
        distance = self._diagonal(X) - 2 * self._product(X, X[np.concatenate(samples)], np.concatenate(weights))
        beta = np.zeros(len(X))
        for rows, total in zip(classes, sums):
            worst_first = rows[np.argsort(-total * distance[rows], kind="stable")]
            alpha = np.clip(abs(total) - self.C_ * np.arange(len(rows)), 0, self.C_)
            beta[worst_first] = np.sign(total) * alpha * (alpha > 1e-13)
        return beta

    def _fit_dual(self, X: np.ndarray, abnormal: np.ndarray, K: float | None) -> None:
        """Solve the dual with Σα = K, or without that constraint (and so without a margin) where K is None."""
        self._origin = X.mean(axis=0)
        order = np.argsort(abnormal, kind="stable")  # the solver wants each class together
        points = X[order]
        normal = np.count_nonzero(~abnormal)
        low = -self.C_ * abnormal[order]  # β = αy, so an abnormal row's is negative
        high = self.C_ * ~abnormal[order]
        edges = np.array([0, len(X)] if K is None else [0, normal, len(X)])
        sums = (1.0, 0.0) if K is None else ((K + 1) / 2, (1 - K) / 2)
        beta = self._start(points, np.split(np.arange(len(X)), [normal]), sums)
        diagonal = self._diagonal(points)
        tol = self._tolerance(X)
        improve: Callable[..., int] = plain_smo
        if abnormal.any() or len(X) <= MAX_WORKING_SET:  # else nearly all the work is the kernel's
            from railfault.smo import smo

            improve = smo

        def block(rows: np.ndarray) -> np.ndarray:
            return self._matrix(points[rows], points[rows])

        def product(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return self._product(points, points[rows], weights)

        gradient = solve(block, product, -diagonal / 2, beta, low, high, edges, tol, improve)
        self._centre_norm2 = beta @ (gradient + diagonal / 2)
        levels = [plain_multiplier(gradient[a:b], beta[a:b], low[a:b], high[a:b]) for a, b in pairwise(edges)]
        inner = self._centre_norm2 - 2 * levels[0]
        outer = self._centre_norm2 - 2 * levels[-1]
        # Without a margin, support vectors lie on the surface to within the tolerance. They count as inside.
        self.radius2_ = float(inner + 2 * tol if K is None else (inner + outer) / 2)
        self.margin2_ = float(outer - inner) / 2
        self.objective_ = float(self._centre_norm2 - beta @ diagonal)
        beta = beta[np.argsort(order)]
        self.alpha_ = np.abs(beta)
        self.support_ = np.flatnonzero(beta)
        self.support_vectors_ = X[self.support_]
        self.dual_coef_ = beta[self.support_]
        self.n_support_ = len(self.support_)

    def _tolerance(self, X: np.ndarray) -> float:
        """`tol` relative to the rows' spread in feature space, so that neither units nor a wide σ loosen it."""
        variance = X.var(axis=0).sum()
        if self.kernel == "linear":
            return float(self.tol * variance)
        return float(max(self.tol * min(1, variance / self.sigma**2), 1e-13))

    def _fit_without_margin(self, X: np.ndarray, abnormal: np.ndarray) -> None:
        normal = np.count_nonzero(~abnormal)
        if normal * self.C_ * SLACK < 1:
            remedy = self._remedy(normal / len(X), len(X))
            raise InputError(f"The sphere is infeasible for {normal} normal rows of {len(X)}. Use {remedy}.")
        self._fit_dual(X, abnormal, None)

    def _remedy(self, max_nu: float, rows: int) -> str:
        """The feasible range of whichever of ν and C is in use."""
        if self.C is None:
            return f"nu ≤ {_rounded(max_nu, ROUND_FLOOR)}"
        return f"C ≥ {_rounded(1 / (max_nu * rows), ROUND_CEILING)}"


def _rounded(limit: float, rounding: str) -> str:
    """A limit to four digits, rounded to its feasible side."""
    return f"{float(Context(prec=4, rounding=rounding).create_decimal(f'{limit:.13g}')):g}"


class MarginSphere(_Sphere):
    """The smallest sphere around the normal rows that keeps a margin d² from both classes.

    It minimises R² − K·d² + C·Σξ. In `y`, 1 is abnormal. With no abnormal rows there is no margin, and the model is
    the one-class `Svdd`.

    Parameters
    ----------
    sigma : float
        The width of the kernel exp(−‖x − z‖²/σ²).
    nu : float
        The tolerance of errors: C = 1/(νn) for n rows.
    K : float
        The weight of the margin, at least 1. `max_feasible_K` gives its upper limit.
    C : float, optional
        The penalty itself, in place of `nu`.
    kernel : {"rbf", "linear"}
    tol : float
        Of the solver, relative to the rows' spread.

    Attributes
    ----------
    radius2_, margin2_ : float
        R² and d².
    alpha_ : ndarray
        The dual's weight for each row.
    support_, support_vectors_, dual_coef_, n_support_
        The rows with α > 0: their numbers, their features, their αy, and their count.
    C_, objective_ : float
        The penalty, and the dual's minimum, which is minus the primal's.
    resolved_ : bool
        Whether d² came out negative, so that the dual was solved again with d = 0.
    """

    def __init__(
        self,
        sigma: float = 0.2,
        nu: float = 0.01,
        K: float = 30,
        C: float | None = None,
        kernel: str = "rbf",
        tol: float = 1e-6,
    ) -> None:
        self.sigma = sigma
        self.nu = nu
        self.K = K
        self.C = C
        self.kernel = kernel
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        X, abnormal = self._checked(X, y)
        self.C_ = self._penalty(len(X))
        self.resolved_ = False
        if abnormal.any():
            self._check_feasible(int((~abnormal).sum()), int(abnormal.sum()))
            self._fit_dual(X, abnormal, self.K)
            self.resolved_ = self.margin2_ < 0
        if self.resolved_ or not abnormal.any():
            self._fit_without_margin(X, abnormal)
        return self

    def _check_feasible(self, normal: int, abnormal: int) -> None:
        if not (isinstance(self.K, Real) and 1 <= self.K < np.inf):
            raise InputError(f"K must be a number of at least 1, not {self.K!r}.")
        rows = normal + abnormal
        limit = max_feasible_K(normal, abnormal, 1 / (self.C_ * rows))
        if limit * SLACK < self.K:
            setting = f"nu = {self.nu:g}" if self.C is None else f"C = {self.C:g}"
            remedy = self._remedy(max_feasible_nu(normal, abnormal, self.K), rows)
            other = f", or 1 ≤ K ≤ {_rounded(limit, ROUND_FLOOR)}" if limit >= 1 else ""
            raise InputError(
                f"{setting} with K = {self.K:g} is infeasible for {normal} normal and {abnormal} abnormal rows. "
                f"Use {remedy}{other}."
            )


class Svdd(_Sphere):
    """Support vector data description (Tax and Duin, 2004): the sphere without a margin.

    Its fitted attributes are those of `MarginSphere`.

    Parameters
    ----------
    sigma : float
        The width of the kernel exp(−‖x − z‖²/σ²).
    nu : float
        The tolerance of errors: C = 1/(νn) for n rows.
    C : float, optional
        The penalty itself, in place of `nu`.
    kernel : {"rbf", "linear"}
    negatives : bool
        Whether abnormal rows are pushed outside. If not they are left out, and n counts the normal rows only.
    tol : float
        Of the solver, relative to the rows' spread.
    """

    def __init__(
        self,
        sigma: float = 0.2,
        nu: float = 0.01,
        C: float | None = None,
        kernel: str = "rbf",
        negatives: bool = True,
        tol: float = 1e-6,
    ) -> None:
        self.sigma = sigma
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.negatives = negatives
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        X, abnormal = self._checked(X, y)
        used = np.flatnonzero(~abnormal | bool(self.negatives))
        self.C_ = self._penalty(len(used))
        self.resolved_ = False
        self._fit_without_margin(X[used], abnormal[used])
        self.support_ = used[self.support_]
        self.alpha_ = np.bincount(used, self.alpha_, minlength=len(X))
        return self
