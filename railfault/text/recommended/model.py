"""The recommended model: a linear SVM per cause, on features scaled by how much they say about that cause.

Nothing here imports scikit-learn, which would double the wait for an answer in the terminal. `estimator` adds it.
"""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import log_softmax, softmax, xlogy

from railfault import InputError
from railfault.language import tr
from railfault.sampling import sample_rows
from railfault.text.data.checks import as_texts, encode_labels, normalise
from railfault.text.recommended.features import PAIR, WORD, scan
from railfault.text.recommended.negation import Negation

MAX_FEATURES = 1_000_000
MAX_WEIGHTS = 30_000_000  # features x classes; past either limit the rarest features go
ENOUGH = 3000  # held-out records to choose the penalty by; later folds train with that one alone
FEW = 5  # records; a cause with fewer may be a slip of the hand, so it gets no more weight per record
PENALTIES = [0.1, 0.35, 1.2]
SHARED = 0.25  # what speaks for one cause speaks against the others: each gets this share of the largest scale
TELLING = 6.5  # log-likelihood ratio from which a word counts as tied to a cause; chance gives it about 1 in 5,000
ENCODER_WEIGHTS = np.arange(10) / 10
ENCODED_TOKENS = 100_000  # about a minute's work; past it, the encoder's classifier learns from a sample


class Svms(NamedTuple):
    """An SVM for each cause against the rest."""

    scale: np.ndarray  # features x causes, squared
    coef: np.ndarray  # features x causes
    intercept: np.ndarray

    def scores(self, X: sparse.csr_array) -> np.ndarray:
        """Records x causes; NaN for a record with no known feature."""
        length = np.sqrt(X @ self.scale)
        scores = X @ self.coef / np.maximum(length, 1e-12) + self.intercept
        return np.where(length.any(axis=1, keepdims=True), scores, np.nan)


class EvidenceModel:
    """The method of `EvidenceSvm`, which documents the parameters."""

    def __init__(
        self,
        C: float | None = None,
        smoothing: float = 0.3,
        pair_weight: float = 0.8,
        folds: int = 5,
        random_state: int | None = 0,
        encoder: str | None = None,
    ) -> None:
        self.C = C
        self.smoothing = smoothing
        self.pair_weight = pair_weight
        self.folds = folds
        self.random_state = random_state
        self.encoder = encoder

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from the texts `X` and their causes `y`."""
        if not ((self.C is None or self.C > 0) and self.smoothing > 0 and self.pair_weight >= 0 and self.folds >= 2):
            raise InputError("C and smoothing must be positive, pair_weight at least 0 and folds at least 2.")
        texts = as_texts(X)
        self.classes_, y = encode_labels(y, len(texts))
        self.records_ = np.bincount(y)
        self.negation_ = Negation(texts)
        order = np.random.default_rng(self.random_state).permutation(len(y))
        fold = np.empty(len(y), dtype=int)
        fold[order[np.argsort(y[order], kind="stable")]] = np.arange(len(y)) % self.folds
        present = self._learn_features(texts)
        self.telling_ = self._telling(present, y)
        logits = self._calibrate(present, y, order, fold)
        self.held_out_ = softmax(logits, axis=1)
        (self.svms_,) = self._train(present[order], y[order], [self.C_])
        self.encoder_weight_ = 0.0
        if self.encoder:
            self._add_encoder(texts, y, fold, logits)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities, records x causes. A record with no known feature gets the causes' past shares."""
        return softmax(self.logits(X), axis=1)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest cause of each text."""
        best = self.logits(X).argmax(axis=1)
        return self.classes_[best]

    def logits(self, X: Any) -> np.ndarray:
        """The log-probabilities, up to a constant for each record."""
        texts = as_texts(X)
        logits = self._tempered(self.svms_.scores(self.present(texts)))
        if self.encoder_weight_ and texts:
            theirs = self.head_.logits(self._embed(texts))
            logits = _mix(logits, theirs, self.encoder_weight_) / self.mixed_temperature_
        return logits

    def present(self, texts: list[str]) -> sparse.csr_array:
        """Which known features each text has, records x features."""
        batches = [self._lookup(batch.hashes, batch.starts) for batch in scan(texts, self.negation_)]
        return sparse.vstack(batches, format="csr")

    def _lookup(self, hashes: np.ndarray, starts: np.ndarray) -> sparse.csr_array:
        columns = self.features_.get_indexer(hashes)
        known = columns >= 0
        indptr = np.concatenate([[0], np.cumsum(known)])[starts].astype(np.int32)
        parts = np.ones(known.sum(), dtype=bool), columns[known].astype(np.int32), indptr
        return sparse.csr_array(parts, shape=(len(starts) - 1, len(self.features_)))

    def _learn_features(self, texts: list[str]) -> sparse.csr_array:
        """Number the features from the commonest to the rarest, and return those of each text."""
        # A cause's name counts as one more record of it, which matters where it has few. A bare code says nothing.
        names = [name if isinstance(name, str) and len(name) > 1 else "" for name in self.classes_]
        names = ["" if name.isdigit() else name for name in names]
        batches = [(batch.hashes, batch.starts) for batch in scan(texts, self.negation_)]
        if not any(len(hashes) for hashes, _ in batches):
            raise InputError(tr("The records hold no words to learn from."))
        of_names = [batch.hashes for batch in scan(names, self.negation_)]
        hashes, counts = np.unique(np.concatenate([hashes for hashes, _ in batches] + of_names), return_counts=True)
        commonest = np.argsort(-counts, kind="stable")[: min(MAX_FEATURES, MAX_WEIGHTS // len(self.classes_))]
        self.features_ = pd.Index(hashes[commonest])
        self.names_ = self.present(names)
        present = sparse.vstack([self._lookup(*batches.pop(0)) for _ in range(len(batches))], format="csr")
        self.counts_ = _counts(present)
        return present

    def _telling(self, present: sparse.csr_array, y: np.ndarray) -> np.ndarray:
        """Which features are words tied to a cause, by a G-test. The other words are boiler-plate, or too rare."""
        words = np.flatnonzero(self.features_ % 4 == WORD)
        total = self.counts_[words]
        telling = np.zeros(len(self.features_), bool)
        perfect = -_log_likelihood(len(y), np.bincount(y)).min()  # of a word in all of a cause's records, and no other
        bar = min(TELLING, 0.3 * perfect)  # a handful of records cannot reach the usual one
        for k, size in enumerate(np.bincount(y)):
            inside = _counts(present[y == k])[words]
            others = len(y) - size
            ratio = _log_likelihood(size, inside) + _log_likelihood(others, total - inside)
            ratio -= _log_likelihood(len(y), total)
            telling[words] |= (ratio >= bar) & (inside / size > 3 * (total - inside) / others)
        return telling

    def _train(self, present: sparse.csr_array, y: np.ndarray, penalties: list[float]) -> list[Svms]:
        """The SVMs for each penalty. Every cause weighs the same, unless it has fewer than `FEW` records."""
        from railfault.text.recommended.solver import linear_svm

        named = np.flatnonzero(np.diff(self.names_.indptr))
        present = sparse.vstack([present, self.names_[named]], format="csr")
        y = np.append(y, named)
        scale = self._scales(present, y)
        length = np.sqrt(present @ scale)
        sizes = np.bincount(y, minlength=len(self.classes_))
        weight = len(y) / np.count_nonzero(sizes) / np.maximum(sizes[y], FEW)
        trained = [Svms(scale, np.zeros_like(scale), np.full(len(sizes), -1.0)) for _ in penalties]
        for C, svms in zip(penalties, trained):
            for k in np.flatnonzero(sizes):
                sign = np.where(y == k, 1.0, -1.0)
                svms.coef[:, k], svms.intercept[k] = linear_svm(present, sign, C * weight, scale[:, k], length[:, k])
        return trained

    def _scales(self, present: sparse.csr_array, y: np.ndarray) -> np.ndarray:
        """The squared scale of each feature for each cause: IDF times the naive-Bayes log ratio. Unseen ones get 0."""
        total = _counts(present)
        seen = total > 0
        idf = seen * (1 + np.log((1 + len(y)) / (1 + total)))
        idf[self.features_ % 4 == PAIR] *= self.pair_weight
        scale = np.zeros((len(total), len(self.classes_)), dtype=np.float32)
        for k in np.unique(y) if seen.any() else []:
            inside = _counts(present[y == k])
            here = inside + self.smoothing
            elsewhere = total - inside + self.smoothing
            ratio = np.log(here / here[seen].sum() / (elsewhere / elsewhere[seen].sum()))
            scale[:, k] = (idf * ratio) ** 2
        scale += SHARED * scale.max(axis=1, keepdims=True)
        return scale

    def _calibrate(self, present: sparse.csr_array, y: np.ndarray, order: np.ndarray, fold: np.ndarray) -> np.ndarray:
        """Choose the penalty and the temperature with the least log loss on held-out records; return their logits."""
        penalties = PENALTIES if self.C is None else [self.C]
        scores = {C: np.full((len(y), len(self.classes_)), np.nan, dtype=np.float32) for C in penalties}
        for held in range(fold.max() + 1):
            rows = order[fold[order] != held]
            for table, svms in zip(scores.values(), self._train(present[rows], y[rows], list(scores))):
                table[fold == held] = svms.scores(present[fold == held])
            if held == fold.max() or (fold <= held).sum() >= ENOUGH:
                fits = {C: _temperature(table, y) for C, table in scores.items()}
                self.C_ = min(fits, key=lambda C: fits[C].loss)
                self.temperature_ = fits[self.C_].temperature
                scores = {self.C_: scores[self.C_]}
        return self._tempered(scores[self.C_])

    def _tempered(self, scores: np.ndarray) -> np.ndarray:
        prior = self.records_ / self.records_.sum()
        return np.where(np.isnan(scores), np.log(prior), scores.astype(float) / self.temperature_)

    def _embed(self, texts: list[str]) -> np.ndarray:
        from railfault.text.recommended.encoder import load_encoder

        return load_encoder(str(self.encoder)).encode([self.negation_.affirmed(text) for text in texts])

    def _add_encoder(self, texts: list[str], y: np.ndarray, fold: np.ndarray, logits: np.ndarray) -> None:
        """Fit a classifier on the embeddings, and weigh it against the SVMs' `logits` on the same held-out records."""
        from railfault.text.recommended.encoder import load_encoder
        from railfault.text.recommended.head import Head, held_out

        encoder = load_encoder(str(self.encoder))
        length = np.mean([len(encoder.tokens(normalise(text))) for text in texts[:: 1 + len(texts) // 500]])
        rows = sample_rows(y, int(ENCODED_TOKENS / length), self.random_state, least=self.folds)
        embeddings = self._embed([texts[row] for row in rows])
        theirs = held_out(embeddings, y[rows], fold[rows])
        fits = {weight: _temperature(_mix(logits[rows], theirs, weight), y[rows]) for weight in ENCODER_WEIGHTS}
        self.encoder_weight_ = float(min(fits, key=lambda weight: fits[weight].loss))
        self.mixed_temperature_ = fits[self.encoder_weight_].temperature
        self.head_ = Head(embeddings, y[rows], len(self.classes_))


def _mix(ours: np.ndarray, theirs: np.ndarray, weight: float) -> np.ndarray:
    return (1 - weight) * ours + weight * theirs


def _counts(present: sparse.csr_array) -> np.ndarray:
    return np.bincount(present.indices, minlength=present.shape[1])


def _log_likelihood(records: Any, hits: np.ndarray) -> np.ndarray:
    """Of `hits` among so many `records`, at the rate that fits them best."""
    return xlogy(hits, hits / records) + xlogy(records - hits, 1 - hits / records)


class Calibration(NamedTuple):
    loss: float
    temperature: float


def _temperature(scores: np.ndarray, y: np.ndarray) -> Calibration:
    """The least log loss and its temperature. As in Platt's scaling, soft targets deny certainty to a few records."""
    known = np.flatnonzero(~np.isnan(scores[:, 0]))
    known = known[:: 1 + len(known) // (5 * ENOUGH)]
    if not len(known):
        return Calibration(0.0, 1.0)
    scores = scores[known].astype(float)
    doubt = 1 / (len(known) + 2)
    targets = np.full(scores.shape, doubt / scores.shape[1])
    targets[np.arange(len(known)), y[known]] += 1 - doubt
    # The loss is convex in 1 / T, so bisect on the sign of its slope.
    low, high = np.exp([-4, 3])
    for _ in range(10):
        temperature = (low * high) ** 0.5
        logs = log_softmax(scores / temperature, axis=1)
        too_sure = np.vdot(np.exp(logs) - targets, scores) > 0
        low, high = (temperature, high) if too_sure else (low, temperature)
    return Calibration(float(-np.vdot(targets, logs) / len(known)), float(temperature))
