"""PSO-SVM: a particle swarm searches the RBF SVM's C and γ for the least cross-validated error."""

import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.svm import SVC
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.compiled import jit
from railfault.smo import in_threads, loop, multiplier, smo

SCHEDULES = ("constriction", "asynchronous", "synchronous")
MAX_DISTINCT_ROWS = 3000  # each thread holds a whole kernel matrix
MAX_SPEED = 0.6  # of the width of the bounds, per iteration
MAX_OVERLAP = 4  # where a kernel row sums to less, K = I gives the better starting point
LANES = 8  # rows are padded to a multiple of this, the widest vector instruction
UNDERFLOW = 746  # exp(−x) is 0 from here on
TOLERANCE = 1e-3  # SVC's default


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


@loop
def _start_apart(kernel: np.ndarray, gradient: np.ndarray, beta: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Move β from 0 to the solution for rows that do not interact (K = I), where SMO would need many steps."""
    positives = negatives = 0
    for t in range(len(beta)):
        positives += high[t] > 0
        negatives += low[t] < 0
    if positives == negatives:  # a step per pair of rows from 0, which also rounds this near-tie as SVC does
        return
    up, down = 2 * negatives / (positives + negatives), 2 * positives / (positives + negatives)
    up_sum = down_sum = 0.0
    for t in range(len(beta)):
        beta[t] = (up if up < high[t] else high[t]) - (down if -down > low[t] else -low[t])
        up_sum += beta[t] if beta[t] > 0 else 0.0
        down_sum -= beta[t] if beta[t] < 0 else 0.0
    ratio = down_sum / up_sum
    for s in range(len(beta)):
        if beta[s] * (up_sum - down_sum) > 0:  # the heavier class is scaled down, so that Σβ = 0
            beta[s] *= ratio if beta[s] > 0 else 1 / ratio
        weight = beta[s]
        if weight != 0:
            for t in range(len(beta)):
                gradient[t] += weight * kernel[s, t]


@jit(error_model="numpy", fastmath={"contract"})
def _vote(
    values: np.ndarray,
    index: np.ndarray,
    classes: np.ndarray,
    bounds: np.ndarray,
    tested: np.ndarray,
    folds: np.ndarray,
    apart: bool,
    votes: np.ndarray,
) -> None:
    """Train the SVM of each pair of classes in each fold, and add its votes on that fold's test rows.

    The kernel is `values[index]`. Class c is the rows `classes[c]:classes[c + 1]`, and fold f tests the rows
    `tested[folds[f]:folds[f + 1]]`. `bounds[f]` is 0 for a held-out row, so all folds share a pair's kernel matrix.
    """
    across, decision, group = np.empty((len(index), len(tested))), np.empty(len(tested)), np.empty(2, np.int64)
    for s in range(len(index)):
        for t in range(len(tested)):
            across[s, t] = values[index[s, tested[t]]]
    for a in range(len(classes) - 1):
        for b in range(a + 1, len(classes) - 1):
            positives = classes[a + 1] - classes[a]
            size = positives + classes[b + 1] - classes[b]
            padded = (size + LANES - 1) // LANES * LANES
            group[0], group[1] = 0, padded
            rows, pair, work = np.empty(padded, np.uint64), np.empty((padded, padded)), np.empty((5, padded))
            diagonal, gradient, beta, low, high = work[0], work[1], work[2], work[3], work[4]
            for t in range(padded):
                rows[t] = classes[a] + t if t < positives else classes[b] + t - positives if t < size else 0
                diagonal[t] = 1.0
            for s in range(size):
                for t in range(padded):  # SVC trains, but does not predict, in single precision. That decides ties.
                    pair[s, t] = np.float32(values[index[rows[s], rows[t]]])

            for fold in range(len(folds) - 1):
                first, last = np.uint64(folds[fold]), np.uint64(folds[fold + 1])
                if votes[a, first] < 0 or votes[b, first] < 0:
                    continue
                for t in range(padded):
                    bound = bounds[fold, rows[t]] if t < size else 0.0
                    low[t], high[t] = (0.0, bound) if t < positives else (-bound, 0.0)
                    beta[t], gradient[t] = 0.0, -1.0 if t < positives else 1.0
                if apart:
                    _start_apart(pair, gradient, beta, low, high)
                smo(pair, diagonal, gradient, beta, low, high, group, TOLERANCE)
                threshold = multiplier(gradient, beta, low, high)
                for t in range(first, last):
                    decision[t] = 0.0
                for s in range(size):
                    weight, row = beta[s], rows[s]
                    if weight != 0:
                        for t in range(first, last):
                            decision[t] += weight * across[row, t]
                for t in range(first, last):
                    votes[a if decision[t] > threshold else b, t] += 1


class _Fitness:
    """The cross-validated loss as a function of (C, γ), with all that the points have in common worked out once."""

    def __init__(self, X: np.ndarray, codes: np.ndarray, cv: Any, fitness: str, random_state: Any) -> None:
        if fitness not in ("error", "mse"):
            raise InputError(f"fitness must be 'error' or 'mse', not {fitness!r}.")
        # m equal rows of one class act as a single row with the bound m·C.
        distinct, row = np.unique(np.column_stack([codes, X]), axis=0, return_inverse=True)
        if len(distinct) > MAX_DISTINCT_ROWS:
            raise InputError(f"The search takes at most {MAX_DISTINCT_ROWS} distinct rows, not {len(distinct)}.")
        labels, numbers = distinct[:, 0], np.arange(codes.max() + 1)
        self.classes = np.append(np.searchsorted(labels, numbers), len(labels))
        splits = _splits(codes, cv, random_state)
        self.copies = np.array([np.bincount(row[train], minlength=len(labels)) for train, _ in splits], dtype=float)

        tests = [np.unique(row[test], return_counts=True) for _, test in splits]
        tested, sizes = np.concatenate([rows for rows, _ in tests]), [len(rows) for rows, _ in tests]
        self.folds = np.cumsum([0, *sizes])
        share = np.concatenate([counts / counts.sum() for _, counts in tests]) / len(tests)
        miss = numbers[:, None] - labels[tested]
        self.loss = share * (miss != 0 if fitness == "error" else miss**2)  # of each answer to each test row
        absent = np.add.reduceat(self.copies, self.classes[:-1], axis=1) == 0
        self.no_votes = -np.repeat(absent.T, sizes, axis=1).astype(np.int64, order="C")  # −1: not in that fold

        # Binary features have few distinct distances, and each needs one exponential.
        self.distances, index = np.unique(np.append(0, pdist(distinct[:, 1:], "sqeuclidean")), return_inverse=True)
        self.index, self.tested = squareform(index[1:].astype(np.uint32)), tested.astype(np.uint32)
        self.frequency = np.bincount(self.index.ravel()) / len(labels)  # of each distance, in the average row
        self.known: dict[tuple[float, float], float] = {}

    def __call__(self, C: np.ndarray, gamma: np.ndarray) -> np.ndarray:
        points = list(zip(C.tolist(), gamma.tolist()))
        new = list(set(points) - self.known.keys())
        self.known.update(zip(new, in_threads(self._loss, new)))
        return np.array([self.known[point] for point in points])

    def _loss(self, point: tuple[float, float]) -> float:
        C, gamma = point
        values, votes = np.zeros(len(self.distances)), self.no_votes.copy()
        near = self.distances.searchsorted(UNDERFLOW / gamma)
        np.exp(-gamma * self.distances[:near], out=values[:near])
        apart = (values[:near] * self.frequency[:near]).sum() < MAX_OVERLAP
        _vote(values, self.index, self.classes, C * self.copies, self.tested, self.folds, apart, votes)
        # Rounded, so that equal error rates compare equal whichever rows they come from.
        return round(float(self.loss[votes.argmax(axis=0), np.arange(votes.shape[1])].sum()), 12)


def _splits(codes: np.ndarray, cv: Any, random_state: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """Shuffled stratified folds (fewer, where no class has `cv` rows), or those of a scikit-learn splitter."""
    if not isinstance(cv, list) and not hasattr(cv, "get_n_splits"):
        _check_count("cv", cv, 2)
        largest = np.bincount(codes).max()
        if largest < 2:
            raise InputError("Every class has a single record, so there is nothing to cross-validate.")
        cv = StratifiedKFold(min(cv, largest), shuffle=True, random_state=random_state)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        splits = list(check_cv(cv).split(codes, codes))
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError("Every fold of cv needs training rows and test rows.")
    return splits


def _check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def _positive(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not np.all((array > 0) & np.isfinite(array)):
        raise InputError(f"{name} must be positive and finite, not {values!r}.")
    return array.astype(float)


def _features(X: ArrayLike) -> np.ndarray:
    try:
        return check_array(X, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The SVM needs a table of finite numbers. {str(error).splitlines()[0]}") from error


def _labels(y: ArrayLike, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's class number."""
    y = np.asarray(y)
    if y.shape != (rows,):
        raise InputError(f"y needs one label for each of the {rows} rows.")
    try:
        classes, codes = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise InputError("Some labels are missing, or the labels mix numbers and text.") from error
    if (classes != classes).any():
        raise InputError("Some labels are missing.")
    if len(classes) < 2:
        raise InputError(f"The SVM needs at least two classes, but every record is '{classes[0]}'.")
    return classes, codes


def cross_validated_error(
    X: ArrayLike,
    y: ArrayLike,
    C: ArrayLike,
    gamma: ArrayLike,
    cv: Any = 5,
    fitness: str = "error",
    random_state: int | None = 0,
) -> np.ndarray:
    """`1 − cross_val_score(SVC(C=C, gamma=gamma), X, y).mean()` at many points; `C` and `gamma` broadcast.

    `cv` is a number of shuffled stratified folds, or a splitter. With `fitness="mse"` the loss is the mean squared
    difference of class numbers, the classes being numbered in sorted order. It takes up to 3,000 distinct rows.
    """
    X = _features(X)
    C, gamma = np.broadcast_arrays(_positive("C", C), _positive("gamma", gamma))
    loss = _Fitness(X, _labels(y, len(X))[1], cv, fitness, random_state)
    return loss(C.ravel(), gamma.ravel()).reshape(C.shape)


class PsoSvc(ClassifierMixin, BaseEstimator):
    """A one-against-one RBF SVM whose C and γ are chosen by a particle swarm.

    The swarm moves by v ← χ·(inertia·v + c1·r1·(p − x) + c2·r2·(g − x)), with the factors of `learning_factors`,
    within `c_bounds` and `gamma_bounds`: on their logarithms with `log_scale`. It minimises `cross_validated_error`,
    and stops after `iterations`, or once `patience` of them in a row bring no gain (None: never early).
    Above `max_rows` rows it warns, and learns from a stratified sample of that size.

    Fitted: `C_`, `gamma_`, `best_fitness_`, `svc_`, `classes_`, `n_rows_` (rows used), `n_iter_`, and for each
    iteration `history_` (best fitness so far), `mean_history_` (the swarm's mean) and `positions_` (particles × 2).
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
        self.particles, self.iterations, self.cv, self.patience = particles, iterations, cv, patience
        self.schedule, self.fitness, self.inertia = schedule, fitness, inertia
        self.c_bounds, self.gamma_bounds, self.log_scale = c_bounds, gamma_bounds, log_scale
        self.max_rows, self.random_state = max_rows, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self._check_settings()
        X = _features(X)
        self.classes_, codes = _labels(y, len(X))
        random = check_random_state(self.random_state)
        if len(X) > self.max_rows:
            kept = self._sample(codes, random)
            warnings.warn(
                f"PSO-SVM learns from a stratified sample of {len(kept)} of the {len(X)} rows (max_rows).", stacklevel=2
            )
            X, codes = X[kept], codes[kept]
        self.n_rows_, self.n_features_in_ = X.shape
        self._search(_Fitness(X, codes, self.cv, self.fitness, self.random_state), random)
        self.svc_ = SVC(C=self.C_, gamma=self.gamma_).fit(X, codes)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        X = _features(X)
        if X.shape[1] != self.n_features_in_:
            raise InputError(f"The SVM was fitted on {self.n_features_in_} features, but X has {X.shape[1]}.")
        return self.classes_[self.svc_.predict(X)]

    def _check_settings(self) -> None:
        for name in ("particles", "iterations", "max_rows") + (() if self.patience is None else ("patience",)):
            _check_count(name, getattr(self, name), 1)
        for name in ("c_bounds", "gamma_bounds"):
            bounds = _positive(name, getattr(self, name))
            if bounds.shape != (2,) or bounds[0] > bounds[1]:
                raise InputError(f"{name} must be a lower and an upper bound, not {getattr(self, name)!r}.")
        if not (isinstance(self.inertia, Real) and 0 <= self.inertia < np.inf):
            raise InputError(f"inertia must be a number of at least 0, not {self.inertia!r}.")
        learning_factors(self.schedule, 0, self.iterations)

    def _sample(self, codes: np.ndarray, random: np.random.RandomState) -> np.ndarray:
        """`max_rows` rows in proportion to the classes, with at least one of each."""
        counts = np.bincount(codes)
        if len(counts) >= self.max_rows:
            raise InputError(f"There are {len(counts)} classes, so max_rows must be more than {self.max_rows}.")
        by_class = np.lexsort((random.random(len(codes)), codes))
        rank = np.concatenate([np.arange(count) / count for count in counts])
        return np.sort(by_class[np.argsort(rank, kind="stable")[: self.max_rows]])

    def _search(self, fitness: _Fitness, random: np.random.RandomState) -> None:
        bounds = np.array([self.c_bounds, self.gamma_bounds], dtype=float).T
        low, high = np.log(bounds) if self.log_scale else bounds
        shape, max_speed = (self.particles, 2), MAX_SPEED * (high - low)
        x, v = random.uniform(low, high, shape), random.uniform(-max_speed, max_speed, shape)
        own_best, own_loss, best = x.copy(), np.full(self.particles, np.inf), x[0]
        history, means, positions = [np.inf], [], []
        for t in range(1, self.iterations + 1):
            points = np.clip(np.exp(x), *bounds) if self.log_scale else x
            loss = fitness(*points.T)
            better = loss < own_loss
            own_best[better], own_loss[better] = x[better], loss[better]
            if loss.min() < history[-1]:
                best, (self.C_, self.gamma_) = x[loss.argmin()], points[loss.argmin()].tolist()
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
        self.history_, self.mean_history_, self.positions_ = np.array(history[1:]), np.array(means), np.array(positions)
        self.best_fitness_, self.n_iter_ = float(history[-1]), len(means)
