"""The paper's model, end to end."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from railfault.text.data.checks import TextInput, as_texts, encode_labels
from railfault.text.paper.rough import RoughSetReducer
from railfault.text.paper.swarm import PsoSvc
from railfault.text.paper.tfiwf import TfIwf, discretise


class RoughPsoSvm(TextInput, ClassifierMixin, BaseEstimator):
    """Glossary, TF-IWF, rounding, rough-set reduction, then an SVM tuned by a particle swarm.

    This is the model of Fu, Zhou, Li and Guo (2022). It takes a list of texts.

    Parameters
    ----------
    glossary : Glossary, list or mapping, optional
        The feature terms. None learns them from the labels.
    terms : int
        How many terms to learn.
    multiplier : float or None
        Of the TF-IWF weights before rounding. None takes plain presence.
    repair : bool
        Whether to add terms to the union of reducts until it classifies as the whole table does.
    particles : int
        The size of the swarm.
    iterations : int
        The most that it flies.
    cv : int or splitter
        The folds behind a particle's fitness.
    patience : int or None
        Iterations without gain before the swarm stops. None never stops early.
    schedule : {"synchronous", "asynchronous", "constriction"}
        How the learning factors change.
    fitness : {"error", "mse"}
        The error rate, or the paper's mean squared difference of class numbers.
    log_scale : bool
        Whether to search the logarithms of C and γ.
    max_rows : int
        Above this the SVM warns, and learns from a stratified sample of this size.
    random_state : int or None
        Of the swarm, the folds and the sample.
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

    def fit(self, X: Any, y: Any) -> Self:
        texts = as_texts(X)
        self.classes_, y = encode_labels(y, len(texts))
        self.weights_ = TfIwf(self.glossary, self.terms).fit(texts, y)
        table = self.table(texts)
        self.reducer_ = RoughSetReducer(self.repair).fit(table, y)
        self.svm_ = self.swarm().fit(self.reducer_.transform(table), y)
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The SVM's scores: one for each cause, or with two causes one in all."""
        table = self.table(X)
        return self.svm_.decision_function(self.reducer_.transform(table))

    def predict(self, X: Any) -> np.ndarray:
        table = self.table(X)
        return self.classes_[self.svm_.predict(self.reducer_.transform(table)) if len(table) else []]

    def table(self, texts: Any) -> np.ndarray:
        """The rounded decision table, before reduction."""
        check_is_fitted(self)
        return discretise(self.weights_.transform(texts), self.multiplier)

    def swarm(self, **changes: Any) -> PsoSvc:
        """An unfitted PSO-SVM with this model's settings."""
        shared = PsoSvc().get_params().keys() & self.get_params().keys()
        return PsoSvc(**{name: getattr(self, name) for name in shared} | changes)


paper_model = RoughPsoSvm
