"""The maximum-margin hypersphere (Wang, Neskovic and Cooper, 2005) and support vector data description."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from railfault import InputError
from railfault.vibration.base import AnomalyDetector
from railfault.vibration.paper.kernels import KERNELS
from railfault.vibration.paper.solver import solve_sphere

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


class _Sphere(AnomalyDetector):
    """What the two models share: the kernel, the dual, and the distance from the centre."""

    sigma: float
    nu: float
    C: float | None
    kernel: str
    tol: float

    def squared_distance(self, X: ArrayLike) -> np.ndarray:
        """D(x), the squared distance from the centre in the kernel's feature space."""
        check_is_fitted(self)
        points = self._scaled(self._features(X, reset=False))
        pull = self._kernel.product(points, self._scaled(self.support_vectors_), self.dual_coef_)
        return self._kernel.diagonal(points) - 2 * pull + self._centre_norm2

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """D(x) − R²: positive outside the sphere, and higher is more abnormal."""
        return self.squared_distance(X) - self.radius2_

    def predict(self, X: ArrayLike) -> np.ndarray:
        """1 for an abnormal row, 0 for a normal one."""
        return super().predict(X)

    def _features(self, X: ArrayLike, reset: bool) -> np.ndarray:
        # A plain array skips scikit-learn's conversions, which take as long as a small fit.
        is_plain = type(X) is np.ndarray and X.dtype == float and X.ndim == 2 and X.size and np.isfinite(X).all()
        try:
            table = validate_data(
                self, X, reset=reset, skip_check_array=is_plain, dtype=float, ensure_min_samples=reset
            )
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
        if self.kernel not in KERNELS:
            raise InputError(f"kernel must be 'rbf' or 'linear', not {self.kernel!r}.")
        X = self._features(X, reset=True)
        return X, self._abnormal(y, len(X))

    def _penalty(self, rows: int) -> float:
        return 1 / (self.nu * rows) if self.C is None else float(self.C)

    def _scaled(self, X: np.ndarray) -> np.ndarray:
        return (X - self._origin) / (self.sigma if self.kernel == "rbf" else 1)

    def _fit_dual(self, X: np.ndarray, abnormal: np.ndarray, K: float | None) -> None:
        """Solve the dual with Σα = K, or without that constraint (and so without a margin) where K is None."""
        self._kernel = KERNELS[self.kernel]
        self._origin = X.mean(axis=0)
        order = np.argsort(abnormal, kind="stable")  # the solver wants each class together
        points = self._scaled(X[order])
        # The tolerance follows the rows' spread in feature space, so that neither units nor a wide σ loosen it.
        spread = float(np.vecdot(points, points).mean())
        tol = max(self.tol * min(1, spread), 1e-13) if self.kernel == "rbf" else self.tol * spread
        beta, gradient, multipliers = solve_sphere(self._kernel, points, int((~abnormal).sum()), self.C_, K, tol)
        diagonal = self._kernel.diagonal(points)
        self._centre_norm2 = beta @ (gradient + diagonal / 2)
        inner = self._centre_norm2 - 2 * multipliers[0]
        outer = self._centre_norm2 - 2 * multipliers[-1]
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
