"""What every model does first: check the arrays, fill the gaps, bring sequences to one length, and standardise."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.model_selection import GroupKFold, KFold
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, check_array, gen_batches
from sklearn.utils.validation import check_is_fitted

from railfault import InputError, limits

_MOST_FEATURES = 400  # windows × parameters, for anything that inverts a covariance matrix
_BLOCK = 2**21  # readings handled at a time


def as_sequences(X: Any) -> np.ndarray:
    """Cases × steps × parameters. Plain rows have one step; a list of unequal sequences is padded with NaN."""
    try:
        if isinstance(X, list | tuple) and len(X) and np.ndim(X[0]) == 2:
            longest = max(map(len, X))
            X = [np.pad(np.asarray(x, float), ((0, longest - len(x)), (0, 0)), constant_values=np.nan) for x in X]
        X = check_array(X, dtype=float, allow_nd=True, ensure_all_finite="allow-nan", input_name="X")
    except (TypeError, ValueError) as error:
        raise InputError(f"X must hold numbers, with the same parameters for every case: {error}") from None
    if X.ndim > 3 or not X.size:
        raise InputError(f"X must be cases × parameters or cases × steps × parameters, not of shape {X.shape}.")
    if X.shape[-1] > limits.MULTIFAULT_PARAMETERS:
        raise InputError(f"X has {X.shape[-1]:,} parameters, and the limit is {limits.MULTIFAULT_PARAMETERS:,}.")
    return X if X.ndim == 3 else X[:, None]


def as_faults(Y: Any, cases: int) -> np.ndarray:
    Y = np.asarray(Y)
    if Y.ndim != 2 or len(Y) != cases or not Y.size:
        raise InputError(f"Y must be cases × faults, with {cases} rows as X has, not of shape {Y.shape}.")
    if Y.shape[1] > limits.MULTIFAULT_FAULTS:
        raise InputError(f"Y has {Y.shape[1]} faults, and the limit is {limits.MULTIFAULT_FAULTS}.")
    if not np.isin(Y, (0, 1)).all():
        raise InputError("Y must hold only 0 (fault absent) and 1 (fault present).")
    return Y.astype(int)


class FaultEstimator(BaseEstimator):
    """Learns from rows or sequences that may have gaps, and from a 0/1 column for each fault."""

    def _validate(self, X: Any, Y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Check the training arrays, and set the attributes that scikit-learn's tools look for."""
        if isinstance(X, pd.DataFrame) and X.columns.is_unique and X.columns.inferred_type == "string":
            self.feature_names_in_ = X.columns.to_numpy(object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        X = as_sequences(X)
        Y = as_faults(Y, len(X))
        self.n_features_in_ = X.shape[2]
        self.classes_ = np.tile([0, 1], (Y.shape[1], 1))
        return X, Y

    def _as_trained(self, X: Any) -> np.ndarray:
        """New cases as sequences. If the model learnt from a frame, a frame's columns are taken by name."""
        check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            if missing := [name for name in self.feature_names_in_ if name not in X]:
                raise InputError(f"X lacks columns that the model was trained on: {', '.join(missing)}.")
            X = X[self.feature_names_in_]
        return as_sequences(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.three_d_array = True
        tags.target_tags.single_output = False
        tags.target_tags.multi_output = True
        return tags


class FaultClassifier(ClassifierMixin, FaultEstimator):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags


def folds(cases: int, groups: Any, count: int, seed: int | None) -> list[tuple[np.ndarray, np.ndarray]]:
    """Up to `count` (train, test) pairs. Groups stay whole, provided that there are two or more."""
    if groups is not None and np.shape(groups) != (cases,):
        raise InputError(f"groups must have one entry for each of the {cases} cases.")
    if cases < 2 or count < 2:
        raise InputError("Cross-validation needs at least two cases, not one sample, and two folds.")
    distinct, codes = np.unique(np.zeros(cases) if groups is None else groups, return_inverse=True)
    if len(distinct) < 2:
        return list(KFold(min(count, cases), shuffle=True, random_state=seed).split(codes))
    return list(GroupKFold(min(count, len(distinct)), shuffle=True, random_state=seed).split(codes, groups=codes))


def blocks(X: np.ndarray, width: int = 0) -> Iterator[np.ndarray]:
    """Runs of cases small enough to bound the memory, when each needs `width` numbers of working space."""
    size = max(_BLOCK // max(X[0].size, width), 1)
    return (X[rows] for rows in gen_batches(len(X), size))


def window_means(X: np.ndarray, windows: int) -> np.ndarray:
    """The means over at most `windows` equal stretches of time, as cases × windows × parameters."""
    return np.stack([part.mean(axis=1) for part in np.array_split(X, min(windows, X.shape[1]), axis=1)], axis=1)


def mean_table(X: np.ndarray, windows: int, parameters: Any = slice(None)) -> np.ndarray:
    """The `parameters`' window means as a table, with fewer windows where its covariance matrix would be large."""
    affordable = np.clip(_MOST_FEATURES // X.shape[2], 1, windows)
    return flat(window_means(X, affordable)[:, :, parameters])


def parameter_columns(table: np.ndarray, parameters: int) -> np.ndarray:
    """A row for each parameter: where its windows stand in a table of means."""
    return np.arange(table.shape[1]).reshape(-1, parameters).T


def coverage(X: np.ndarray) -> np.ndarray:
    """Cases × parameters: the share of a case's steps that have a reading."""
    return (~np.isnan(X)).sum(axis=1) / _lengths(X)[:, None]


def flat(X: np.ndarray) -> np.ndarray:
    return X.reshape(len(X), -1)


@dataclass(eq=False, repr=False)
class Readings(TransformerMixin, BaseEstimator):
    """Complete, standardised sequences of one length, averaged down to at most `windows` steps.

    Every sequence is stretched to the training cases' median length. A gap is bridged by a straight line, and a
    parameter that a case lacks altogether takes its training mean. `flatten` gives a table, each column standardised.
    """

    windows: int | None = None
    flatten: bool = False

    def fit(self, X: Any, Y: Any = None) -> Self:
        X = as_sequences(X)
        self.steps_ = int(np.ceil(np.median(_lengths(X))))
        count = np.maximum((~np.isnan(X)).sum(axis=(0, 1)), 1)
        self.mean_ = sum(np.nansum(part, axis=(0, 1)) for part in blocks(X)) / count
        spread = np.sqrt(sum(np.nansum((part - self.mean_) ** 2, axis=(0, 1)) for part in blocks(X)) / count)
        self.scale_ = np.where(spread > 1e-10 * np.abs(self.mean_), spread, np.inf)  # a constant becomes zero
        if self.flatten:
            self.scaler_ = StandardScaler().fit(flat(self._sequences(X)))
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = as_sequences(X)
        if X.shape[2] != len(self.mean_):
            raise InputError(f"The model was trained on {len(self.mean_)} parameters, and X has {X.shape[2]}.")
        if X.shape[1] == 1 < self.steps_:
            raise InputError(f"The model was trained on sequences of {self.steps_} steps, and X has one row a case.")
        return self.scaler_.transform(flat(self._sequences(X))) if self.flatten else self._sequences(X)

    def _sequences(self, X: np.ndarray) -> np.ndarray:
        return np.concatenate([self._tidy(part) for part in blocks(X, self.steps_ * X.shape[2])])

    def _tidy(self, X: np.ndarray) -> np.ndarray:
        X = np.clip((X - self.mean_) / self.scale_, -1e6, 1e6)  # safe to square in single precision
        if X.shape[1] != self.steps_ or np.isnan(X).any():
            X = _stretch(_bridge(X), _lengths(X), self.steps_)
        return window_means(X, self.windows) if self.windows else X


def _lengths(X: np.ndarray) -> np.ndarray:
    """A sequence ends at its last step with any reading."""
    return X.shape[1] - (~np.isnan(X)).any(axis=2)[:, ::-1].argmax(axis=1)


def _bridge(X: np.ndarray) -> np.ndarray:
    """Linear interpolation over time, level beyond the first and last readings, and zero where there is none."""
    steps = X.shape[1]
    known = ~np.isnan(X)
    time = np.arange(steps)[:, None]
    before = np.maximum.accumulate(np.where(known, time, -1), axis=1)
    after = np.minimum.accumulate(np.where(known, time, steps)[:, ::-1], axis=1)[:, ::-1]
    before = np.where(before < 0, after, before)
    after = np.where(after == steps, before, after)
    low, high = (np.take_along_axis(X, index.clip(0, steps - 1), axis=1) for index in (before, after))
    return np.nan_to_num(low + (high - low) * (time - before) / np.maximum(after - before, 1))


def _stretch(X: np.ndarray, lengths: np.ndarray, steps: int) -> np.ndarray:
    time = ((lengths - 1)[:, None] * (np.linspace(0, 1, steps) if steps > 1 else 0.5))[:, :, None]
    low, high = (np.take_along_axis(X, index.astype(int), axis=1) for index in (np.floor(time), np.ceil(time)))
    return low + (high - low) * (time % 1)
