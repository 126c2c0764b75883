"""The paper's four classifiers: Gamma process, logistic regression, SVM, and their stack."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from railfault import InputError
from railfault.track.data.inputs import Encoder, SegmentModel, need_both_outcomes, subsample
from railfault.track.data.samples import GAPS, STEPS, covariates
from railfault.track.paper.gamma import GammaProcess, spread_out


class GammaClassifier(SegmentModel):
    """P(fail) = 1 − F(margin), with F fitted to the training rows' `increment`, the paper's X1.

    Given X and y alone, it takes each row's previous increment, or failing that the outcomes.
    `unequal_gaps` makes the shape proportional to the days between inspections.
    """

    def __init__(self, unequal_gaps: bool = False, scale_by_share: bool = False) -> None:
        self.unequal_gaps = unequal_gaps
        self.scale_by_share = scale_by_share

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        days = X["days"]
        if increment is None:
            known = X[X[GAPS[0]] > 0]
            increment, days = (-known["value"] * np.expm1(-known[STEPS[0]])).to_numpy(), known[GAPS[0]]
        process = GammaProcess(self.scale_by_share)
        if spread_out((increment / self._gaps(days))[increment > 0]):
            self.process_ = process.fit(increment, self._gaps(days))
        else:
            self.process_ = process.fit_outcomes(X["margin"], y, self._gaps(X["days"]))

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return self.process_.exceedance(X["margin"].to_numpy(), self._gaps(X["days"]))

    def _gaps(self, days: pd.Series) -> np.ndarray:
        return days.to_numpy(float) if self.unequal_gaps else np.ones(len(days))


class Regression:
    """Unpenalised logistic regression by statsmodels. A column that earlier ones determine is dropped, in `aliased`."""

    def __init__(self, inputs: pd.DataFrame, y: np.ndarray) -> None:
        from statsmodels.genmod.families import Binomial
        from statsmodels.genmod.generalized_linear_model import GLM

        design = pd.concat([pd.Series(1.0, inputs.index, name="intercept"), inputs], axis=1)
        gram = (design.T @ design).to_numpy()
        lengths = np.sqrt(np.diag(gram)).clip(1e-100)
        gram = gram / np.outer(lengths, lengths)
        kept: list[int] = []
        for k in range(len(gram)):
            if np.linalg.matrix_rank(gram[np.ix_([*kept, k], [*kept, k])], tol=1e-10) > len(kept):
                kept.append(k)
        self.aliased = list(design.columns.delete(kept))
        with warnings.catch_warnings(action="ignore"):  # separation shows in the table, as a huge standard error
            fit = GLM(y, design.iloc[:, kept], Binomial()).fit()
            self.table = pd.DataFrame({"coefficient": fit.params, "std_error": fit.bse, "p_value": fit.pvalues})

    def __call__(self, inputs: pd.DataFrame) -> np.ndarray:
        beta = self.table["coefficient"]
        return expit(beta.iloc[0] + inputs[beta.index[1:]].to_numpy() @ beta.iloc[1:].to_numpy())


class Logistic(SegmentModel):
    """Logistic regression on the margin and, unless `margin_only`, the covariates. See `regression_.table`."""

    def __init__(self, margin_only: bool = False) -> None:
        self.margin_only = margin_only

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        need_both_outcomes(y, 1, "Logistic regression")
        self.encoder_ = Encoder(X, ["margin", *([] if self.margin_only else covariates(X))])
        self.regression_ = Regression(self._inputs(X), y)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return self.regression_(self._inputs(X))

    def _inputs(self, X: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame(self.encoder_.filled(X), columns=self.encoder_.names)


class Svm(SegmentModel):
    """Soft-margin RBF SVM on the standardised margin and covariates.

    `predict_proba` is the logistic function of the decision value: it ranks and classifies as the SVM does, but is not
    calibrated. Above `max_rows` samples it warns and takes a stratified subsample, of `n_rows_`.
    """

    def __init__(
        self, C: float = 1.0, gamma: float | str = "scale", max_rows: int = 10_000, random_state: int | None = 0
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.max_rows = max_rows
        self.random_state = random_state

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        need_both_outcomes(y, 1, "The SVM")
        if not all(not isinstance(v, str) and v > 0 for v in (self.C, 1 if self.gamma == "scale" else self.gamma)):
            raise InputError(
                f"The SVM needs C above 0 and gamma above 0 or 'scale', not {self.C!r} and {self.gamma!r}."
            )
        rows = _svm_rows(y, self.max_rows, self.random_state)
        X, self.n_rows_ = X.iloc[rows], len(rows)
        self.encoder_ = Encoder(X, ["margin", *covariates(X)])
        self.svc_ = SVC(C=self.C, gamma=self.gamma).fit(self.encoder_(X), y[rows])

    def decision_function(self, X: pd.DataFrame) -> np.ndarray:
        return self._in_chunks(lambda rows: self.svc_.decision_function(self.encoder_(rows)), X)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return expit(self.decision_function(X))


class Stack(SegmentModel):
    """Logistic regression on the out-of-fold outputs of `members`: any of "gamma", "svm" and "logistic".

    `inputs="soft"` passes on their scores, `"hard"` their 0/1 labels, which is the paper's text read literally.
    Above `max_rows` samples, the SVM's limit, it warns and takes a stratified subsample, of `n_rows_`.
    """

    def __init__(
        self,
        members: Sequence[str] = ("gamma", "svm"),
        inputs: str = "soft",
        C: float = 1.0,
        gamma: float | str = "scale",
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
            "svm": Svm(self.C, self.gamma, self.max_rows, self.random_state),
        }

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        learners = self.learners()
        if not self.members or not set(self.members) <= set(learners):
            raise InputError(f"members must be a list of some of {list(learners)}, not {self.members!r}.")
        if self.inputs not in ("soft", "hard") or self.folds < 2:
            raise InputError("inputs must be 'soft' or 'hard', and folds at least 2.")
        need_both_outcomes(y, 2, "The stack")
        used = _svm_rows(y, self.max_rows, self.random_state)
        self.n_rows_ = len(used)

        def fitted(rows: np.ndarray) -> dict[str, SegmentModel]:
            steps = None if increment is None else increment[rows]
            return {name: clone(learners[name]).fit(X.iloc[rows], y[rows], steps) for name in self.members}

        folds = StratifiedKFold(min(self.folds, *np.bincount(y[used])), shuffle=True, random_state=self.random_state)
        parts = [(used[train], used[test]) for train, test in folds.split(used, y[used])]
        outputs = pd.concat([self._outputs(fitted(train), X.iloc[test]).set_axis(test) for train, test in parts])
        self.regression_, self.members_ = Regression(outputs, y[outputs.index]), fitted(used)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return self.regression_(self._outputs(self.members_, X))

    def _outputs(self, members: dict[str, SegmentModel], X: pd.DataFrame) -> pd.DataFrame:
        def output(model: SegmentModel) -> np.ndarray:
            if self.inputs == "hard":
                return model.predict(X).astype(float)
            return model.decision_function(X) if isinstance(model, Svm) else model.predict_proba(X)[:, 1]

        return pd.DataFrame({name: output(model) for name, model in members.items()})


def _svm_rows(y: np.ndarray, max_rows: int, random_state: int | None) -> np.ndarray:
    if max_rows < 10:
        raise InputError(f"max_rows must be at least 10, not {max_rows}.")
    if len(y) > max_rows:
        message = f"The SVM takes at most {max_rows:,} samples, so it learns from a subsample of the {len(y):,}."
        warnings.warn(message, stacklevel=4)
    return subsample(y, max_rows, random_state)


def paper_model(**params: Any) -> Stack:
    """The paper's stack of a Gamma process and an SVM; see `Stack`."""
    return Stack().set_params(**params)
