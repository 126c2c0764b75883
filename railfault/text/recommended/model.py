"""The recommended model: a linear SVM per cause, on features scaled by how much they say about that cause."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.compiled import jit
from railfault.text.data.checks import as_texts, encode_labels
from railfault.text.recommended.features import scan

MAX_FEATURES = 1_000_000
MAX_WEIGHTS = 30_000_000  # features x classes; past either limit the rarest features go
ENOUGH = 3000  # held-out records to choose the penalty by; later folds train with that one alone
PENALTIES = [0.1, 0.35, 1.2]
SHARED = 0.25  # what speaks for one cause speaks against the others: each gets this share of the largest scale
BIAS = 0.3  # the squared size of the constant feature


class EvidenceSvm(ClassifierMixin, BaseEstimator):
    """One-against-rest SVMs on TF-IDF features times their naive-Bayes log ratio, with a calibrated softmax.

    `C` is the SVMs' penalty, `smoothing` the count added to both sides of the ratio, and `pair_weight` the weight of
    a pair of nearby words against a piece of one word. The softmax's temperature, and `C` where it is None, are
    chosen on `folds` held-out parts; `held_out_` keeps each record's probabilities from there.
    """

    def __init__(
        self,
        C: float | None = None,
        smoothing: float = 0.3,
        pair_weight: float = 0.8,
        folds: int = 5,
        random_state: int | None = 0,
    ) -> None:
        self.C = C
        self.smoothing = smoothing
        self.pair_weight = pair_weight
        self.folds = folds
        self.random_state = random_state

    def fit(self, texts: Any, labels: Any) -> Self:
        if not ((self.C is None or self.C > 0) and self.smoothing > 0 and self.pair_weight >= 0 and self.folds >= 2):
            raise InputError("C and smoothing must be positive, pair_weight at least 0 and folds at least 2.")
        texts = as_texts(texts)
        self.classes_, y = encode_labels(labels, len(texts))
        self.prior_ = np.bincount(y) / len(y)
        X = self._learn_features(texts)
        order = check_random_state(self.random_state).permutation(len(y))
        self._calibrate(X, y, order)
        self.scale_ = self._scales(X, y, order)
        self.coef_, self.intercept_ = _train(X, y, order, self.scale_, self.C_)
        return self

    def decision_function(self, texts: Any) -> np.ndarray:
        """Each cause's score, records x classes."""
        check_is_fitted(self)
        batches = (self.lookup(batch.hashes, batch.starts) for batch in scan(as_texts(texts)))
        return np.vstack([_scores(X, self.scale_, self.coef_, self.intercept_) for X in batches])

    def predict_proba(self, texts: Any) -> np.ndarray:
        """Calibrated probabilities. A record with no known feature gets the causes' past shares."""
        return self._probabilities(self.decision_function(texts))

    def predict(self, texts: Any) -> np.ndarray:
        best = self.predict_proba(texts).argmax(axis=1)
        return self.classes_[best]

    def lookup(self, hashes: np.ndarray, starts: np.ndarray) -> sparse.csr_array:
        """Which known features each record has, records x features."""
        columns = self.features_.get_indexer(hashes)
        known = columns >= 0
        indptr = np.concatenate([[0], np.cumsum(known)])[starts].astype(np.int32)
        parts = np.ones(known.sum(), dtype=bool), columns[known].astype(np.int32), indptr
        return sparse.csr_array(parts, shape=(len(starts) - 1, len(self.features_)))

    def _learn_features(self, texts: list[str]) -> sparse.csr_array:
        batches = [(batch.hashes.copy(), batch.starts) for batch in scan(texts)]
        hashes, counts = np.unique(np.concatenate([hashes for hashes, _ in batches]), return_counts=True)
        if not len(hashes):
            raise InputError("The records hold no words to learn from.")
        commonest = np.argsort(-counts, kind="stable")[: min(MAX_FEATURES, MAX_WEIGHTS // len(self.classes_))]
        self.features_, self.counts_ = pd.Index(hashes[commonest]), counts[commonest]
        return sparse.vstack([self.lookup(*batches.pop(0)) for _ in range(len(batches))], format="csr")

    def _scales(self, X: sparse.csr_array, y: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The squared scale of each feature for each class, learnt from some rows. Unseen features get 0."""
        total = _count(X.indptr, X.indices, rows, X.shape[1])
        seen = total > 0
        idf = seen * (1 + np.log((1 + len(rows)) / (1 + total))) * np.where(self.features_ % 2, self.pair_weight, 1)
        scale = np.zeros((X.shape[1], len(self.classes_)), dtype=np.float32)
        for k in np.unique(y[rows]):
            inside = _count(X.indptr, X.indices, rows[y[rows] == k], X.shape[1])
            here, elsewhere = inside + self.smoothing, total - inside + self.smoothing
            ratio = np.log(here / elsewhere * (elsewhere[seen].sum() / here[seen].sum() if seen.any() else 1))
            scale[:, k] = (idf * ratio) ** 2
        scale += SHARED * scale.max(axis=1, keepdims=True)
        return scale

    def _calibrate(self, X: sparse.csr_array, y: np.ndarray, order: np.ndarray) -> None:
        """Choose the penalty and the temperature that give the least log loss on held-out records."""
        fold = np.empty(len(y), dtype=int)
        fold[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % self.folds
        penalties = PENALTIES if self.C is None else [self.C]
        scores = {C: np.full((len(y), len(self.classes_)), np.nan, dtype=np.float32) for C in penalties}
        for held in range(last := min(self.folds, len(y))):
            rows = order[fold[order] != held]
            scale = self._scales(X, y, rows)
            for C, table in scores.items():
                table[fold == held] = _scores(X[fold == held], scale, *_train(X, y, rows, scale, C))
            if held == last - 1 or (fold <= held).sum() >= ENOUGH:
                fits = {C: _temperature(table, y) for C, table in scores.items()}
                self.C_ = min(fits, key=lambda C: fits[C][0])
                self.temperature_, scores = fits[self.C_][1], {self.C_: scores[self.C_]}
        self.held_out_ = self._probabilities(scores[self.C_])

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        probabilities = softmax(scores.astype(float) / self.temperature_, axis=1)
        return np.where(np.isnan(probabilities), self.prior_, probabilities)


def _train(
    X: sparse.csr_array, y: np.ndarray, rows: np.ndarray, scale: np.ndarray, C: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's coefficients and intercept. Every class weighs the same, however few its records."""
    sizes = np.bincount(y[rows], minlength=scale.shape[1])
    cost = C * len(rows) / np.count_nonzero(sizes) / sizes[y[rows]]
    coef, intercept = np.zeros_like(scale), np.full(len(sizes), -1.0)
    for k in np.flatnonzero(sizes):
        sign = np.where(y[rows] == k, 1.0, -1.0)
        coef[:, k], intercept[k] = _svm(X.indptr, X.indices, rows, sign, cost, scale[:, k].copy())
    return coef, intercept


def _scores(X: sparse.csr_array, scale: np.ndarray, coef: np.ndarray, intercept: np.ndarray) -> np.ndarray:
    length = np.sqrt(X @ scale)
    return np.where(length.any(axis=1, keepdims=True), X @ coef / np.maximum(length, 1e-12) + intercept, np.nan)


def _temperature(scores: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The least log loss and its temperature. As in Platt's scaling, soft targets deny certainty to a few records."""
    known = np.flatnonzero(~np.isnan(scores[:, 0]))
    known = known[:: 1 + len(known) // (5 * ENOUGH)]
    scores, y = scores[known].astype(float), y[known]
    if not len(y):
        return 0.0, 1.0
    doubt = 1 / (len(y) + 2)

    def loss(log_temperature: float) -> float:
        logs = log_softmax(scores / np.exp(log_temperature), axis=1)
        return -((1 - doubt) * logs[np.arange(len(y)), y].mean() + doubt * logs.mean())

    found = minimize_scalar(loss, bounds=(-4, 3), method="bounded", options={"xatol": 0.01})
    return float(found.fun), float(np.exp(found.x))


@jit
def _count(indptr: np.ndarray, indices: np.ndarray, rows: np.ndarray, width: int) -> np.ndarray:
    counts = np.zeros(width, np.int32)
    for row in rows:
        for column in indices[indptr[row] : indptr[row + 1]]:
            counts[column] += 1
    return counts


@jit(fastmath=True)
def _total(values: np.ndarray, columns: np.ndarray) -> float:
    total = np.float32(0)
    for position in range(len(columns)):
        total += values[np.uint32(columns[position])]
    return float(total)


@jit
def _svm(
    indptr: np.ndarray, indices: np.ndarray, rows: np.ndarray, sign: np.ndarray, cost: np.ndarray, scale: np.ndarray
) -> tuple[np.ndarray, float]:
    """Squared-hinge SVM by dual coordinate descent, on 0/1 rows scaled by sqrt(scale) and then to unit length."""
    coef, intercept = np.zeros(len(scale), np.float32), 0.0
    alpha, shrink = np.zeros(len(rows)), np.zeros(len(rows))
    for i, row in enumerate(rows):
        squared = _total(scale, indices[indptr[row] : indptr[row + 1]])
        shrink[i] = squared**-0.5 if squared > 0 else 0.0
    np.random.seed(0)  # noqa: NPY002 (numba's own generator; the rows arrive shuffled by random_state)
    active = np.arange(len(rows))
    for epoch in range(40):
        np.random.shuffle(active)  # noqa: NPY002
        kept, violation = 0, 0.0
        for position in range(len(active)):
            i = int(active[position])
            columns = indices[indptr[rows[i]] : indptr[rows[i] + 1]]
            gradient = sign[i] * (_total(coef, columns) * shrink[i] + intercept) - 1 + alpha[i] / (2 * cost[i])
            step = max(-gradient / (1 + BIAS + 1 / (2 * cost[i])), -alpha[i])
            if step != 0:
                violation += gradient**2
                alpha[i] += step
                intercept += BIAS * step * sign[i]
                move = np.float32(step * sign[i] * shrink[i])
                for column in columns:
                    coef[np.uint32(column)] += move * scale[np.uint32(column)]
            if epoch < 2 or alpha[i] > 0 or gradient < 0.2:  # rows well outside the margin are not visited again
                active[kept] = i
                kept += 1
        active = active[:kept]
        if violation < 0.02**2 * np.count_nonzero(alpha):
            break
    return coef, intercept


def recommended_model(**params: Any) -> EvidenceSvm:
    """The model to use on Chinese, English or mixed records."""
    return EvidenceSvm(**params)
