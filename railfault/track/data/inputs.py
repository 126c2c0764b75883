"""What every track model shares: checks on the samples, and their columns as numbers."""

from collections.abc import Callable
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.language import tr

MAX_CATEGORIES = 12
BATCH = 50_000  # rows scored at a time


class Encoder:
    """Columns as numbers, by what was `seen`: a blank is the median, and each common category gets a 0/1 column."""

    def __init__(self, seen: pd.DataFrame) -> None:
        self.numeric = [name for name in seen if pd.api.types.is_numeric_dtype(seen[name])]
        self.levels = {name: _common_levels(seen[name]) for name in seen if name not in self.numeric}
        self.medians = self._with_blanks(seen).median().fillna(0).to_numpy()
        numbers = self.numbers(seen).to_numpy()
        self.mean = numbers.mean(axis=0)
        spread = numbers.std(axis=0)
        self.scale = np.where(spread > 1e-10 * abs(self.mean), spread, 1)  # 1 for a constant, despite rounding

    def numbers(self, X: pd.DataFrame) -> pd.DataFrame:
        """In their own units."""
        table = self._with_blanks(X)
        return pd.DataFrame(np.where(table.isna(), self.medians, table), columns=table.columns)

    def standardised(self, X: pd.DataFrame) -> np.ndarray:
        return (self.numbers(X).to_numpy() - self.mean) / self.scale

    def _with_blanks(self, X: pd.DataFrame) -> pd.DataFrame:
        numbers = X[self.numeric].to_numpy(float, na_value=np.nan)
        flags = {f"{name}_{level}": X[name].astype(str) == level for name in self.levels for level in self.levels[name]}
        cells = np.column_stack([np.where(np.isinf(numbers), np.nan, numbers), *flags.values()])
        return pd.DataFrame(cells, columns=[*self.numeric, *flags])


def _common_levels(column: pd.Series) -> list[str]:
    """A column's common categories; none if they cover less than half of it, as with names and remarks."""
    counts = column.astype(str).value_counts().sort_index()
    common = counts[counts >= 5].nlargest(MAX_CATEGORIES)
    return list(common.index) if 2 * common.sum() >= counts.sum() else []


class SegmentModel(ClassifierMixin, BaseEstimator):
    """A classifier of `make_samples` rows. Subclasses give `_fit`, and `_risk` for the probability of failing."""

    def fit(self, X: pd.DataFrame, y: ArrayLike, increment: ArrayLike | None = None) -> Self:
        """Learn from samples.

        Parameters
        ----------
        X : DataFrame
            From `make_samples`.
        y : array of 0 and 1
            1 where the next inspection failed.
        increment : array, optional
            The paper's X1, from `increments`. Only the Gamma process uses it.
        """
        _check(X, ["margin", "value", "days"])
        labels = np.asarray(y)
        if len(X) == 0:
            raise InputError(tr("There is no sample: no segment has a passing inspection followed by another one."))
        if labels.shape != (len(X),) or not np.isin(labels, [0, 1]).all():
            raise InputError(f"y must hold a 0 or a 1 for each of the {len(X)} samples.")
        if increment is not None and np.shape(increment) != labels.shape:
            raise InputError(f"increment must hold a number for each of the {len(X)} samples.")
        self.classes_ = np.array([0, 1])
        self.feature_names_in_ = np.array(X.columns, object)
        self.n_features_in_ = X.shape[1]
        self._fit(X, labels.astype(int), None if increment is None else np.asarray(increment, float))
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """For each sample, the probabilities of passing and of failing the next inspection."""
        risk = self._in_batches(self._risk, X)
        return np.column_stack([1 - risk, risk])

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """1 where failing is the likelier."""
        return (self.predict_proba(X)[:, 1] > 0.5).astype(int)

    def _in_batches(self, function: Callable[[pd.DataFrame], np.ndarray], X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        _check(X, list(self.feature_names_in_))
        if X.empty:
            return np.empty(0)
        return np.concatenate([function(X.iloc[batch]) for batch in gen_batches(len(X), BATCH)])

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        raise NotImplementedError

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError


def rarer_count(y: ArrayLike) -> int:
    """The number of samples with the rarer outcome."""
    return int(np.bincount(np.asarray(y), minlength=2).min())


def need_both_outcomes(y: np.ndarray, least: int) -> None:
    if rarer_count(y) < least:
        message = tr(
            "This model needs at least {least} of each outcome, but {failures} of the {samples} samples exceed the "
            "limit. Check the limit, or use the recommended model, which can learn from the trends alone."
        )
        raise InputError(message.format(least=least, failures=y.sum(), samples=len(y)))


def _check(X: pd.DataFrame, columns: list[str]) -> None:
    if not isinstance(X, pd.DataFrame) or not set(columns) <= set(X):
        raise InputError(f"X must be a frame from make_samples or latest_samples, with the columns {columns}.")
    margin, value, days = (X[name].to_numpy(float) for name in ("margin", "value", "days"))
    if not np.all(np.isfinite(margin + value + days) & (value > 0) & (days > 0)):
        raise InputError("Every sample needs a margin, and a value and days above 0.")
