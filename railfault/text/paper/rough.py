"""Rough sets on a decision table: reducts, contradictions and rules."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from railfault.language import N_


def blocks(table: np.ndarray) -> np.ndarray:
    """U/IND: a number for each row, shared by the rows that these attributes cannot tell apart."""
    rows = np.ascontiguousarray(table + 0)  # adding zero turns -0.0 into 0.0
    return pd.factorize(np.array([row.tobytes() for row in rows], dtype=object))[0]


def _votes(table: np.ndarray, labels: Any) -> np.ndarray:
    """How many rows of each class (columns, sorted) lie in each block (rows)."""
    block = blocks(table)
    y = np.unique(labels, return_inverse=True)[1]
    votes = np.zeros((block.max() + 1, y.max() + 1), dtype=int)
    np.add.at(votes, (block, y), 1)
    return votes


def dependency(table: Any, labels: Any) -> float:
    """The share of rows in the positive region, where equal attributes always mean an equal class."""
    votes = _votes(np.asarray(table), labels)
    return float(votes[(votes > 0).sum(axis=1) == 1].sum() / votes.sum())


def reduct(table: Any) -> list[int]:
    """A minimal set of columns that keeps distinct rows distinct. Columns are tried from the last to the first."""
    rows = np.unique(np.asarray(table), axis=0)
    kept = np.flatnonzero((rows != rows[0]).any(axis=0)).tolist()
    for column in kept[::-1]:
        rest = [other for other in kept if other != column]
        if blocks(rows[:, rest]).max() + 1 == len(rows):
            kept = rest
    return kept


def _confused_pairs(table: np.ndarray, labels: np.ndarray) -> int:
    votes = _votes(table, labels)
    return int((votes.sum(axis=1) ** 2).sum() - (votes**2).sum())


class RoughSetReducer(SelectorMixin, BaseEstimator):
    """Keep the union of each class's reduct.

    The union can lose what tells classes apart, since a term in every record of a class is constant there. `repair`
    adds columns back, each time the one that separates most pairs of records, until the positive region is whole.

    Parameters
    ----------
    repair : bool
        False keeps the bare union, as the paper does.

    Attributes
    ----------
    reducts_, union_, added_
        The column numbers of each class's reduct, of their union, and of what the repair added.
    """

    def __init__(self, repair: bool = True) -> None:
        self.repair = repair

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y)
        classes, y = np.unique(y, return_inverse=True)
        self.reducts_ = {label: reduct(X[y == k]) for k, label in enumerate(classes.tolist())}
        self.union_ = sorted(set().union(*self.reducts_.values()))
        self.added_: list[int] = []
        whole = dependency(X, y)
        while self.repair and dependency(X[:, kept := self.union_ + self.added_], y) < whole:
            spare = [column for column in range(X.shape[1]) if column not in kept]
            self.added_.append(min(spare, key=lambda column: _confused_pairs(X[:, [*kept, column]], y)))
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        # A classifier needs a column even where none tells it anything.
        return np.isin(np.arange(self.n_features_in_), self.union_ + self.added_ or [0])


def _joined(terms: Sequence[str], present: np.ndarray) -> str:
    return " + ".join(np.asarray(terms, dtype=object)[present > 0]) or "-"


def contradictions(table: Any, labels: Any, terms: Sequence[str]) -> pd.DataFrame:
    """Sets of records with equal symptoms and different causes, largest first."""
    table = np.asarray(table)
    classes = np.unique(labels)
    firsts = np.unique(blocks(table), return_index=True)[1]
    rows = [
        (_joined(terms, table[first]), votes.sum(), ", ".join(f"{c} ({n})" for c, n in zip(classes, votes) if n))
        for first, votes in zip(firsts, _votes(table, labels))
        if np.count_nonzero(votes) > 1
    ]
    found = pd.DataFrame(rows, columns=[N_("symptoms"), N_("records"), N_("causes")])
    return found.sort_values("records", ascending=False, kind="stable", ignore_index=True)


def rules(table: Any, labels: Any, terms: Sequence[str], min_records: int = 3) -> pd.DataFrame:
    """If-then rules from a 0/1 table: each pattern of terms, less those that add nothing to its confidence."""
    table = np.asarray(table) > 0
    classes, y = np.unique(labels, return_inverse=True)
    patterns = table[np.unique(blocks(table), return_index=True)[1]]
    votes = _votes(table, y)

    def tally(columns: list[int]) -> np.ndarray:
        return votes[patterns[:, columns].all(axis=1)].sum(axis=0)

    def confidence(columns: list[int], cause: int) -> float:
        counts = tally(columns)
        return (counts[cause] + 1) / (counts.sum() + 2)  # Laplace's rule: a lucky pair of records is no certainty

    found = {}
    for block in np.argsort(-votes.sum(axis=1), kind="stable")[:1000]:  # the commonest patterns
        columns = np.flatnonzero(patterns[block]).tolist()
        cause = int(votes[block].argmax())
        for column in columns[::-1]:
            rest = [other for other in columns if other != column]
            if rest and confidence(rest, cause) >= confidence(columns, cause):
                columns = rest
        counts = tally(columns)
        if columns and counts[cause] >= min_records and 2 * counts[cause] > counts.sum():
            condition = " + ".join(terms[column] for column in columns)
            found[condition] = (condition, classes[cause], counts.sum(), counts[cause] / counts.sum())
    listed = pd.DataFrame(found.values(), columns=[N_("if"), N_("then"), N_("records"), N_("confidence")])
    return listed.sort_values(["records", "confidence"], ascending=False, ignore_index=True)
