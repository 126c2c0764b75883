"""Term frequency times inverse word frequency, and the paper's rounding of it."""

from collections import Counter
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.text.data.checks import TextInput, as_texts
from railfault.text.paper.glossary import Glossary, learn_glossary


class TfIwf(TextInput, TransformerMixin, BaseEstimator):
    """w = (n / L) ln(W / W_i), for a term met n times among a record's L tokens and W_i times among the corpus's W.

    Records are texts, or lists of tokens.

    Parameters
    ----------
    glossary : Glossary, list or mapping, optional
        The terms. None learns them from the labels; with no labels either, every word is a term.
    terms : int
        How many terms to learn.
    """

    def __init__(self, glossary: Any = None, terms: int = 29) -> None:
        self.glossary = glossary
        self.terms = terms

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.glossary is not None:
            self.glossary_ = self.glossary if isinstance(self.glossary, Glossary) else Glossary(self.glossary)
        else:
            self.glossary_ = Glossary() if y is None else learn_glossary(X, y, self.terms)
        counts = Counter(token for tokens in self._segment(X) for token in tokens)
        self.terms_ = self.glossary_.terms or sorted(counts)
        self.total_ = counts.total()
        self.counts_ = np.array([counts[term] for term in self.terms_])
        self.iwf_ = np.array([np.log(self.total_ / count) if count else 0.0 for count in self.counts_])
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        records = self._segment(X)
        column = {term: position for position, term in enumerate(self.terms_)}
        frequency = np.zeros((len(records), len(column)))
        for row, tokens in zip(frequency, records):
            for term in column.keys() & tokens:
                row[column[term]] = tokens.count(term) / len(tokens)
        return frequency * self.iwf_

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.terms_, dtype=object)

    def _segment(self, texts: Any) -> list[list[str]]:
        if isinstance(texts, list) and all(isinstance(record, list) for record in texts):
            return texts
        return [self.glossary_.segment(text) for text in as_texts(texts)]


def discretise(weights: Any, multiplier: float | None = 2.0) -> np.ndarray:
    """1 where `weights` times `multiplier` reach a half, else 0. With no multiplier, 1 wherever the term occurs."""
    if multiplier is not None and not multiplier > 0:
        raise InputError(f"The multiplier must be positive, or null for plain presence, not {multiplier}.")
    weights = np.asarray(weights)
    return (weights > 0 if multiplier is None else multiplier * weights >= 0.5).astype(np.int8)
