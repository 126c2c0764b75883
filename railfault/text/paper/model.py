"""The paper's model, end to end."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from railfault.text.data.checks import as_texts, encode_labels
from railfault.text.paper.rough import RoughSetReducer
from railfault.text.paper.swarm import PsoSvc
from railfault.text.paper.tfiwf import TfIwf, discretise


class RoughPsoSvm(ClassifierMixin, BaseEstimator):
    """Glossary, TF-IWF, rounding, rough-set reduction, then an SVM tuned by a particle swarm.

    The SVM sees at most `max_rows` records: above that it takes a stratified subsample, and warns.
    """

    def __init__(
        self,
        glossary: Any = None,
        terms: int = 29,
        multiplier: float | None = 2.0,
        repair: bool = True,
        particles: int = 20,
        iterations: int = 50,
        cv: int = 5,
        patience: int | None = 20,
        schedule: str = "synchronous",
        fitness: str = "error",
        log_scale: bool = False,
        max_rows: int = 1000,
        random_state: int | None = 0,
    ) -> None:
        self.glossary = glossary
        self.terms = terms
        self.multiplier = multiplier
        self.repair = repair
        self.particles = particles
        self.iterations = iterations
        self.cv = cv
        self.patience = patience
        self.schedule = schedule
        self.fitness = fitness
        self.log_scale = log_scale
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, texts: Any, labels: Any) -> Self:
        texts = as_texts(texts)
        self.classes_, y = encode_labels(labels, len(texts))
        self.weights_ = TfIwf(self.glossary, self.terms).fit(texts, y)
        table = self.table(texts)
        self.reducer_ = RoughSetReducer(self.repair).fit(table, y)
        self.svm_ = self.swarm().fit(self.reducer_.transform(table), y)
        return self

    def predict(self, texts: Any) -> np.ndarray:
        table = self.table(texts)
        return self.classes_[self.svm_.predict(self.reducer_.transform(table)) if len(table) else []]

    def table(self, texts: Any) -> np.ndarray:
        """The rounded decision table, before reduction."""
        check_is_fitted(self)
        return discretise(self.weights_.transform(texts), self.multiplier)

    def swarm(self, **changes: Any) -> PsoSvc:
        """An unfitted PSO-SVM with this model's settings."""
        shared = PsoSvc().get_params().keys() & self.get_params().keys()
        return PsoSvc(**{name: getattr(self, name) for name in shared} | changes)


def paper_model(**params: Any) -> RoughPsoSvm:
    """The model of Fu, Zhou, Li and Guo (2022)."""
    return RoughPsoSvm(**params)
