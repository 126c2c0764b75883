"""The recommended model: a few unlike classifiers, pooled with weights learnt on families that they had not seen."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.multifault.data.readings import FaultClassifier, blocks
from railfault.multifault.paper.symptoms import Discriminant
from railfault.multifault.recommended.discriminants import AdditiveEffects, familiar_sets
from railfault.multifault.recommended.families import infer_families
from railfault.multifault.recommended.imputation import Imputer
from railfault.multifault.recommended.members import NAMES, SAMPLE, SET_MEMBERS, Members
from railfault.multifault.recommended.pool import Pool
from railfault.multifault.recommended.unknown import UnknownFault
from railfault.multifault.recommended.views import ViewMaker, take
from railfault.sampling import sample_rows
from railfault.threads import one_blas_thread

_CLEAR_GAIN = 6.0  # a fall in squared distance that makes the readings 20 times as likely
_WORKING_SPACE = 1024  # numbers for each case while it is diagnosed


@dataclass(eq=False, repr=False)
class PooledDiagnoser(FaultClassifier):
    """Predicts the likeliest fault set, with a probability for each fault, its symptoms, and a flag for the unknown.

    `X` is cases × parameters or cases × steps × parameters, with NaN for a missing reading. A case that lacks a
    parameter gets the mean of its probabilities over the values that the parameter could have had.

    Parameters
    ----------
    trees : int, default=300
        Trees in the forest. Few cases get fewer: one for every six cases, and at least 20.
    epochs : int, default=30
        The most passes over the cases for each logistic regression.
    cv : int, default=4
        Folds on which the members are weighed.
    false_alarms : float, default=0.02
        The share of ordinary cases that `is_unknown` may flag.
    random_state : int or None, default=0
        Seeds the folds, the forest and the samples.

    Attributes
    ----------
    classes_ : array
        A row `[0, 1]` for each fault.
    prevalence_ : array
        The share of training cases that have each fault.
    """

    trees: int = 300
    epochs: int = 30
    cv: int = 4
    false_alarms: float = 0.02
    random_state: int | None = 0

    @one_blas_thread()
    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        """Learn from readings `X` and 0/1 faults `Y`, cases × faults.

        `groups` names each case's machine, run or day. The members are weighed by how they do on groups that they
        have not seen. Without two groups or more, families of similar cases are inferred.
        """
        if self.trees < 1 or self.epochs < 1:
            raise InputError("trees and epochs must be at least 1.")
        X, Y = self._validate(X, Y)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        self.imputer_ = Imputer()
        X = self.imputer_.fit_transform(X, Y, seed)
        self.unknown_ = UnknownFault(self.false_alarms, self.cv, seed)._fit_complete(self.imputer_, X, Y, groups)
        self.prevalence_ = Y.mean(axis=0)
        self.discriminants_ = [Discriminant().fit(X, y) for y in Y.T]
        with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
            warnings.filterwarnings("ignore", "The number of unique classes")
            self._fit_pool(X, Y, groups, seed)
        return self

    def _fit_pool(self, X: np.ndarray, Y: np.ndarray, groups: Any, seed: int) -> None:
        sets, label = familiar_sets(Y)
        sample = sample_rows(label, SAMPLE, seed)
        self.views_ = ViewMaker().fit(X[sample])
        views = self.views_.transform(X)
        trees = min(self.trees, max(len(Y) // 6, 20))
        self.members_ = Members(sets, trees, self.epochs, seed).fit(views, Y, label)
        self.effects_ = AdditiveEffects().fit(views["coarse"], Y)

        views = take(views, sample)
        Y = Y[sample]
        if groups is not None and len(np.unique(np.asarray(groups)[sample])) > 1:
            ways = [np.asarray(groups)[sample]]
        else:  # Nothing says whether new cases will come from new families or from those seen, so try both.
            ways = [infer_families(views["coarse"], Y), np.arange(len(Y))]
        trials = [self.members_.held_out(views, Y, label[sample], families, self.cv) for families in ways]
        pools = [Pool(sets).fit(opinions, Y) for opinions in trials]
        best = np.argmin(
            [sum((pool.likeliest(opinions) != Y).any(axis=1).sum() for opinions in trials) for pool in pools]
        )
        self.pool_ = pools[best]
        self.free_pool_ = Pool(sets).fit(trials[best].without_sets(), Y)

    def predict(self, X: Any) -> np.ndarray:
        """Cases × faults, 0 or 1: the likeliest set."""
        return self.predict_with_proba(X)[0]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Cases × faults: the probability that each fault is present."""
        return self.predict_with_proba(X)[1]

    def is_unknown(self, X: Any) -> np.ndarray:
        """True for a case unlike every fault set in the training data."""
        X = self._as_trained(X)
        return self.unknown_.predict(X)

    def is_new_combination(self, X: Any, D: np.ndarray) -> np.ndarray:
        """True where a case's fault set in `D` is unfamiliar, but its faults' separate effects explain the readings."""
        X = self._as_trained(X)
        coarse = self.views_.transform(self.imputer_.transform(X))["coarse"]
        return ~self.pool_.is_familiar(D) & (self.effects_.distances(coarse, D) < 2 * self.effects_.farthest)

    def evidence(self, X: Any, fault: int) -> np.ndarray:
        """Cases × parameters: what each measured parameter adds to the fault's log-odds, in a linear model of it."""
        X = self._as_trained(X)
        evidence = self.discriminants_[fault].evidence(self.imputer_.transform(X))
        return np.where(self.imputer_.missing(X), 0, evidence)

    def influence(self) -> pd.DataFrame:
        """The pool's weights: a row for each member, a column for each fault, and one for whole sets."""
        check_is_fitted(self)
        whole = pd.Series(self.pool_.set_weights, list(SET_MEMBERS))
        return pd.DataFrame(self.pool_.weights, NAMES).assign(**{"whole set": whole})

    @one_blas_thread()
    def predict_with_proba(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """What `predict` and `predict_proba` give, for the work of one."""
        X = self._as_trained(X)
        parts = [self._diagnose(self.imputer_.readings.transform(part)) for part in blocks(X, _WORKING_SPACE)]
        sets, chances = map(np.vstack, zip(*parts))
        if (gaps := self.imputer_.missing(X).any(axis=1)).any():
            width = len(self.imputer_.weights) * max(_WORKING_SPACE, X[0].size)
            sets[gaps], chances[gaps] = map(np.vstack, zip(*map(self._diagnose_with_gaps, blocks(X[gaps], width))))
        constant = np.isin(self.prevalence_, (0, 1))
        sets[:, constant] = chances[:, constant] = self.prevalence_[constant]
        return sets, chances

    def _diagnose(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sets and probabilities of complete cases. Members that judge sets stand aside for a clear new combination."""
        views = self.views_.transform(X)
        opinions = self.members_.opinions(views)
        usual = self.pool_.likeliest(opinions)
        free = self.free_pool_.likeliest(opinions.without_sets())
        gain = self.effects_.distances(views["coarse"], usual) - self.effects_.distances(views["coarse"], free)
        new = (~self.pool_.is_familiar(free) & (gain > _CLEAR_GAIN))[:, None]
        usual_chances = self.pool_.posterior(opinions).faults
        free_chances = self.free_pool_.posterior(opinions.without_sets()).faults
        return np.where(new, free, usual), np.where(new, free_chances, usual_chances)

    def _diagnose_with_gaps(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The set that the most completions of each case get, and the mean of their probabilities."""
        draws = self.imputer_.draws(X)
        answers = self._diagnose(draws.reshape(-1, *draws.shape[2:]))
        sets, chances = (answer.reshape(*draws.shape[:2], -1) for answer in answers)
        support = (sets[:, :, None] == sets[:, None]).all(axis=3) @ self.imputer_.weights
        return sets[np.arange(len(X)), support.argmax(axis=1)], self.imputer_.weights @ chances


recommended_model = PooledDiagnoser
