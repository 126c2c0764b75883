"""The paper's stack: a logistic regression on the out-of-fold outputs of its members."""

from collections.abc import Sequence
from copy import copy

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold

from railfault import InputError
from railfault.track.data.inputs import SegmentModel, need_both_outcomes, rarer_count
from railfault.track.paper.members import TUNED, GammaClassifier, Logistic, Regression, Svm, svm_rows


class Stack(SegmentModel):
    """The paper's model: logistic regression on the out-of-fold outputs of a Gamma process and an SVM.

    Parameters
    ----------
    members : sequence of {"gamma", "svm", "logistic"}, default ("gamma", "svm")
        The first level.
    inputs : {"soft", "hard"}, default "soft"
        What the members pass on: their scores, or their 0/1 labels, which is the paper's text read literally.
    C : float or "tuned", default "tuned"
        Of the SVM. What is "tuned" is chosen by cross-validation on the training samples.
    gamma : float, "scale" or "tuned", default "tuned"
        Of the SVM's kernel.
    class_weight : {"tuned", "balanced", "none"}, default "tuned"
        "balanced" gives the failures together as much weight in the SVM as the passes.
    folds : int, default 5
        For the out-of-fold outputs.
    unequal_gaps : bool, default False
        Make the Gamma shape proportional to the days between inspections.
    scale_by_share : bool, default False
        Multiply the Gamma's chance by the share of increments that are positive.
    max_rows : int, default 10000
        Above this it warns, and learns from a stratified subsample of `n_rows_`.
    random_state : int or None, default 0
        Seeds the subsample and the folds.
    """

    def __init__(
        self,
        members: Sequence[str] = ("gamma", "svm"),
        inputs: str = "soft",
        C: float | str = TUNED,
        gamma: float | str = TUNED,
        class_weight: str = TUNED,
        folds: int = 5,
        unequal_gaps: bool = False,
        scale_by_share: bool = False,
        max_rows: int = 10_000,
        random_state: int | None = 0,
    ) -> None:
        self.members = members
        self.inputs = inputs
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.folds = folds
        self.unequal_gaps = unequal_gaps
        self.scale_by_share = scale_by_share
        self.max_rows = max_rows
        self.random_state = random_state

    def learners(self) -> dict[str, SegmentModel]:
        """The three single models, unfitted, with this stack's settings."""
        return {
            "gamma": GammaClassifier(self.unequal_gaps, self.scale_by_share),
            "logistic": Logistic(),
            "svm": Svm(self.C, self.gamma, self.class_weight, self.max_rows, self.random_state),
        }

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        learners = self.learners()
        if not self.members or not set(self.members) <= set(learners):
            raise InputError(f"members must be a list of some of {list(learners)}, not {self.members!r}.")
        if self.inputs not in ("soft", "hard") or self.folds < 2:
            raise InputError("inputs must be 'soft' or 'hard', and folds at least 2.")
        need_both_outcomes(y, 2)
        used = svm_rows(y, self.max_rows, self.random_state)
        self.n_rows_ = len(used)

        def fitted(rows: np.ndarray) -> dict[str, SegmentModel]:
            steps = None if increment is None else increment[rows]
            return {name: clone(learners[name]).fit(X.iloc[rows], y[rows], steps) for name in self.members}

        self.members_ = fitted(used)
        if "svm" in self.members:  # tuned once, so that every fold's decision values are on one scale
            learners["svm"].set_params(**self.members_["svm"].chosen_)
        folds = StratifiedKFold(min(self.folds, rarer_count(y[used])), shuffle=True, random_state=self.random_state)
        parts = [(used[train], used[test]) for train, test in folds.split(used, y[used])]
        outputs = pd.concat([_outputs(fitted(train), X.iloc[test]).set_axis(test) for train, test in parts])
        self.out_of_fold_ = outputs.assign(y=y[outputs.index])
        self._fit_second_level()

    def with_inputs(self, inputs: str) -> "Stack":
        """This fitted stack under the other reading of its `inputs`, without fitting the members again."""
        other = copy(self).set_params(inputs=inputs)
        other._fit_second_level()
        return other

    def _fit_second_level(self) -> None:
        outputs = self.out_of_fold_.drop(columns="y")
        self.regression_ = Regression(self._passed_on(outputs), self.out_of_fold_["y"].to_numpy())

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return self.regression_(self._passed_on(_outputs(self.members_, X)))

    def _passed_on(self, outputs: pd.DataFrame) -> pd.DataFrame:
        if self.inputs == "soft":
            return outputs
        return outputs.gt([0 if name == "svm" else 0.5 for name in outputs]).astype(float)


def _outputs(members: dict[str, SegmentModel], X: pd.DataFrame) -> pd.DataFrame:
    """The SVM's decision value, and the others' probabilities."""
    return pd.DataFrame(
        {
            name: model.decision_function(X) if isinstance(model, Svm) else model.predict_proba(X)[:, 1]
            for name, model in members.items()
        }
    )


paper_model = Stack
