"""The swarm's fitness: an RBF SVM's cross-validated loss, at many (C, γ) at once."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils import check_array

from railfault import InputError
from railfault.compiled import jit
from railfault.smo import multiplier, smo
from railfault.text.data.checks import encode_labels
from railfault.threads import in_threads

MAX_DISTINCT_ROWS = 3000  # each thread holds a whole kernel matrix
LANES = 8  # rows are padded to a multiple of this, the widest vector instruction
APART = 104  # exp(−x) is 0 from here on in single precision, in which SVC trains
UNDERFLOW = 746  # and from here on in double precision, in which it predicts
TOLERANCE = 1e-3  # SVC's default


@jit(error_model="numpy", fastmath={"contract"})
def _vote(
    values: np.ndarray,
    index: np.ndarray,
    classes: np.ndarray,
    bounds: np.ndarray,
    tested: np.ndarray,
    folds: np.ndarray,
    votes: np.ndarray,
) -> None:
    """Train the SVM of each pair of classes in each fold, and add its votes on that fold's test rows.

    The kernel is `values[index]`. Class c is the rows `classes[c]:classes[c + 1]`, and fold f tests the rows
    `tested[folds[f]:folds[f + 1]]`. `bounds[f]` is 0 for a held-out row, so all folds share a pair's kernel matrix.
    """
    across = np.empty((len(index), len(tested)))  # the kernel between all rows and the tested ones
    decision = np.empty(len(tested))
    group = np.zeros(2, np.int64)
    for s in range(len(index)):
        for t in range(len(tested)):
            across[s, t] = values[index[s, tested[t]]]
    for a in range(len(classes) - 1):
        for b in range(a + 1, len(classes) - 1):
            positives = classes[a + 1] - classes[a]
            size = positives + classes[b + 1] - classes[b]
            padded = (size + LANES - 1) // LANES * LANES
            group[1] = padded
            rows = np.zeros(padded, np.uint64)
            pair = np.empty((padded, padded))
            work = np.ones((5, padded))
            diagonal, gradient, beta, low, high = work[0], work[1], work[2], work[3], work[4]
            for t in range(size):
                rows[t] = classes[a] + t if t < positives else classes[b] + t - positives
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
                    beta[t] = 0.0
                    gradient[t] = -1.0 if t < positives else 1.0
                smo(pair, diagonal, gradient, beta, low, high, group, TOLERANCE)
                threshold = multiplier(gradient, beta, low, high)
                for t in range(first, last):
                    decision[t] = 0.0
                for s in range(size):
                    weight = beta[s]
                    row = rows[s]
                    if weight != 0:
                        for t in range(first, last):
                            decision[t] += weight * across[row, t]
                for t in range(first, last):
                    votes[a if decision[t] > threshold else b, t] += 1


class Fitness:
    """`1 − cross_val_score(SVC(C=C, gamma=gamma), X, y).mean()` as a function of (C, γ).

    All that the points have in common is worked out once. `cv` is a number of shuffled stratified folds, or a splitter.
    With `fitness="mse"` the loss is the mean squared difference of class numbers, counted in sorted order.
    """

    def __init__(self, X: Any, y: Any, cv: Any = 5, fitness: str = "error", random_state: int | None = 0) -> None:
        if fitness not in ("error", "mse"):
            raise InputError(f"fitness must be 'error' or 'mse', not {fitness!r}.")
        X = check_array(X, dtype=np.float64)
        _, codes = encode_labels(y, len(X))
        # m equal rows of one class act as a single row with the bound m·C.
        distinct, row = np.unique(np.column_stack([codes, X]), axis=0, return_inverse=True)
        if len(distinct) > MAX_DISTINCT_ROWS:
            raise InputError(f"The search takes at most {MAX_DISTINCT_ROWS} distinct rows, not {len(distinct)}.")
        labels = distinct[:, 0]
        numbers = np.arange(codes.max() + 1)
        self.classes = np.append(np.searchsorted(labels, numbers), len(labels))
        splits = _splits(codes, cv, random_state)
        self.copies = np.array([np.bincount(row[train], minlength=len(labels)) for train, _ in splits], dtype=float)

        tests = [np.unique(row[test], return_counts=True) for _, test in splits]
        tested = np.concatenate([rows for rows, _ in tests])
        sizes = [len(rows) for rows, _ in tests]
        self.folds = np.cumsum([0, *sizes])
        share = np.concatenate([counts / counts.sum() for _, counts in tests]) / len(tests)
        miss = numbers[:, None] - labels[tested]
        self.loss = share * (miss != 0 if fitness == "error" else miss**2)  # of each answer to each test row
        absent = np.add.reduceat(self.copies, self.classes[:-1], axis=1) == 0
        self.no_votes = -np.repeat(absent.T, sizes, axis=1).astype(np.int64, order="C")  # −1: not in that fold

        # Binary features have few distinct distances, and each needs one exponential.
        self.distances, index = np.unique(np.append(0, pdist(distinct[:, 1:], "sqeuclidean")), return_inverse=True)
        self.index = squareform(index[1:].astype(np.uint32))
        self.tested = tested.astype(np.uint32)
        self.gap = np.diff(self.distances).min(initial=1)
        self.known: dict[tuple[float, float], float] = {}

    def __call__(self, C: ArrayLike, gamma: ArrayLike) -> np.ndarray:
        """The loss at each point; `C` and `gamma` broadcast."""
        grid = np.broadcast(check_positive("C", C), check_positive("gamma", gamma))
        points = [self._equivalent(*point) for point in grid]
        new = list(set(points) - self.known.keys())
        self.known.update(zip(new, in_threads(self._loss, new)))
        return np.reshape([self.known[point] for point in points], grid.shape)

    def _equivalent(self, C: float, gamma: float) -> tuple[float, float]:
        """One point for all that must give the same answers, as most of a swarm's first points do.

        Where only equal rows are alike, no row needs a net weight above 2. And γ only decides ties, by how many of the
        distances still give a kernel value above 0.
        """
        if gamma * self.gap < APART:
            return C, gamma
        beyond = self.distances[self.distances * gamma >= UNDERFLOW]
        return min(C, 2), max([APART / self.gap, *UNDERFLOW / beyond[:1]])

    def _loss(self, point: tuple[float, float]) -> float:
        C, gamma = point
        votes = self.no_votes.copy()
        values = np.exp(-gamma * self.distances)
        _vote(values, self.index, self.classes, C * self.copies, self.tested, self.folds, votes)
        # Rounded, so that equal error rates compare equal whichever rows they come from.
        return round(float(self.loss[votes.argmax(axis=0), np.arange(votes.shape[1])].sum()), 12)


def _splits(codes: np.ndarray, cv: Any, random_state: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """Shuffled stratified folds (fewer, where no class has `cv` rows), or those of a scikit-learn splitter."""
    if not isinstance(cv, list) and not hasattr(cv, "get_n_splits"):
        check_count("cv", cv, 2)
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


def check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def check_positive(name: str, values: ArrayLike) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "iuf" or not np.all((array > 0) & np.isfinite(array)):
        raise InputError(f"{name} must be positive and finite, not {values!r}.")
    return array.astype(float)
