"""The paper's two stages together."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from railfault.multifault.data.readings import FaultClassifier
from railfault.multifault.paper.ecoc import EcocSvm
from railfault.multifault.paper.elman import ElmanBank


@dataclass(eq=False, repr=False)
class ElmanEcoc(FaultClassifier):
    """`ElmanBank` proposes candidates. Two or fewer are the diagnosis, and `EcocSvm` screens any more than that.

    Parameters
    ----------
    hidden : int, default=16
        Units in each network.
    epochs : int, default=60
        Passes over the training cases.
    symptoms : list, optional
        For each fault, the numbers of the parameters that its network reads. None, for all faults or for one, means
        all the columns of a table, or for sequences those that separate the fault best in training.
    batch_size : int, default=32
        Cases in each step of Adam.
    learning_rate : float, default=0.001
        Adam's step size. Much above this, training does not settle.
    max_steps : int, default=20
        Longer sequences are averaged down to this length.
    C : float, default=10.0
        The SVMs' penalty for errors.
    gamma : float, optional
        Of their Gaussian kernel. None is one over the number of features, which are standardised.
    rule : {"half_sum", "positive", "half_max", "hamming", "none"}, default="half_sum"
        Which candidates stay: those with U above half the sum, as equation (7) has it; above 0; above half the
        maximum; the one with the most unweighted votes; or all.
    cv : int, default=3
        Folds behind the votes' weights.
    random_state : int or None, default=0
        Seeds the networks and the folds.
    """

    hidden: int = 16
    epochs: int = 60
    symptoms: Sequence[Sequence[int] | None] | None = None
    batch_size: int = 32
    learning_rate: float = 0.001
    max_steps: int = 20
    C: float = 10.0
    gamma: float | None = None
    rule: str = "half_sum"
    cv: int = 3
    random_state: int | None = 0

    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        """Learn from readings `X` and 0/1 faults `Y`. Cases that share one of `groups` are held out together."""
        X, Y = self._validate(X, Y)
        self.ecoc_ = self._stage(EcocSvm).fit(X, Y, groups)
        self.bank_ = self._stage(ElmanBank).fit(X, Y)
        return self

    def _stage(self, stage: Any) -> Any:
        """One of the stages, with the parameters that concern it."""
        return stage(**{field.name: getattr(self, field.name) for field in fields(stage)})

    def with_rule(self, rule: str) -> Self:
        """A copy of the fitted model that screens by another rule. No training depends on the rule."""
        other = copy(self).set_params(rule=rule)
        other.ecoc_ = copy(self.ecoc_).set_params(rule=rule)
        return other

    def predict(self, X: Any) -> np.ndarray:
        """Cases × faults, 0 or 1."""
        X = self._as_trained(X)
        faults = self.bank_.predict(X)
        crowded = faults.sum(axis=1) > 2
        if crowded.any():
            faults[crowded] = self.ecoc_.predict(X[crowded], faults[crowded])
        return faults

    def decision_function(self, X: Any) -> np.ndarray:
        """The networks' outputs, with −1 for a candidate that screening rejected."""
        X = self._as_trained(X)
        kept = self.predict(X)
        y = self.bank_.decision_function(X)
        return np.where((y > 0) & (kept == 0), -1, y)


paper_model = ElmanEcoc
