"""The paper's three single classifiers: Gamma process, logistic regression and SVM."""

import warnings
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import config_context
from sklearn.model_selection import ParameterGrid, StratifiedKFold
from sklearn.svm import SVC

from railfault import InputError
from railfault.comparison import auc
from railfault.sampling import sample_rows
from railfault.svm import decision_values
from railfault.track.data.inputs import Encoder, SegmentModel, need_both_outcomes, rarer_count
from railfault.track.data.samples import GAPS, STEPS, covariates
from railfault.track.paper.gamma import GammaProcess, spread_out

TUNED = "tuned"
TUNING_ROWS = 600


class GammaClassifier(SegmentModel):
    """P(fail) = 1 − F(margin), with F fitted to the training rows' `increment`, the paper's X1.

    Given X and y alone, it takes each row's previous increment, or failing that the outcomes.

    Parameters
    ----------
    unequal_gaps : bool, default False
        Make the shape proportional to the days between inspections.
    scale_by_share : bool, default False
        Multiply the chance by the share of increments that are positive.
    """

    def __init__(self, unequal_gaps: bool = False, scale_by_share: bool = False) -> None:
        self.unequal_gaps = unequal_gaps
        self.scale_by_share = scale_by_share

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        days = X["days"]
        if increment is None:
            known = X[X[GAPS[0]] > 0]
            previous = known["value"] / np.exp(known[STEPS[0]].astype(float))
            increment = (known["value"] - previous).to_numpy()
            days = known[GAPS[0]]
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
    """Logistic regression on the margin and the covariates, in their own units. See `regression_.table`."""

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        need_both_outcomes(y, 1)
        self.encoder_ = Encoder(X[["margin", *covariates(X)]])
        self.regression_ = Regression(self.encoder_.numbers(X), y)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return self.regression_(self.encoder_.numbers(X))


class Svm(SegmentModel):
    """Soft-margin RBF SVM on the standardised margin and covariates.

    `predict_proba` is the logistic function of the decision value: it ranks and classifies as the SVM does, but is not
    calibrated. The paper gives none of the first three parameters. Each that is "tuned" is chosen by cross-validated
    AUC on the training samples, and `chosen_` holds the values used.

    Parameters
    ----------
    C : float or "tuned", default "tuned"
        The price of a sample that intrudes into the margin.
    gamma : float, "scale" or "tuned", default "tuned"
        Of the kernel; "scale" is about 1 ÷ features.
    class_weight : {"tuned", "balanced", "none"}, default "tuned"
        "balanced" gives the failures together as much weight as the passes.
    max_rows : int, default 10000
        Above this it warns, and learns from a stratified subsample.
    random_state : int or None, default 0
        Seeds the subsample and the folds.
    """

    def __init__(
        self,
        C: float | str = TUNED,
        gamma: float | str = TUNED,
        class_weight: str = TUNED,
        max_rows: int = 10_000,
        random_state: int | None = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.max_rows = max_rows
        self.random_state = random_state

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        need_both_outcomes(y, 1)
        for name, words in ("C", [TUNED]), ("gamma", [TUNED, "scale"]):
            value = getattr(self, name)
            if value not in words and not (isinstance(value, Real) and float(value) > 0):
                raise InputError(f"The SVM's {name} must be above 0 or one of {words}, not {value!r}.")
        if self.class_weight not in (TUNED, "balanced", "none"):
            raise InputError(f"class_weight must be 'tuned', 'balanced' or 'none', not {self.class_weight!r}.")
        rows = svm_rows(y, self.max_rows, self.random_state)
        X, y = X.iloc[rows], y[rows]
        self.n_rows_ = len(rows)
        self.encoder_ = Encoder(X[["margin", *covariates(X)]])
        features = self.encoder_.standardised(X)
        self.chosen_ = self._choose(features, y)
        self.svc_ = _fitted_svc(self.chosen_, features, y, _weights(self.chosen_, y))

    def _choose(self, features: np.ndarray, y: np.ndarray) -> dict[str, Any]:
        """The best candidate on a subsample that is rich in the rarer outcome, weighted to stand for all the rows."""
        open_values = {
            "C": [1.0, 0.1, 10.0],
            "gamma": [1 / features.shape[1], 0.1 / features.shape[1]],
            "class_weight": ["balanced", "none"],
        }
        given = self.get_params()
        grid = ParameterGrid({key: each if given[key] == TUNED else [given[key]] for key, each in open_values.items()})
        if len(grid) == 1 or rarer_count(y) < 3:
            return grid[0]
        rows = sample_rows(y, TUNING_ROWS, self.random_state, least=TUNING_ROWS // 3)
        stands_for = (np.bincount(y) / np.bincount(y[rows]))[y]
        folds = StratifiedKFold(3, shuffle=True, random_state=self.random_state).split(rows, y[rows])
        parts = [(rows[train], rows[test]) for train, test in folds]

        def score(candidate: dict[str, Any]) -> float:
            weights = stands_for * _weights(candidate, y)
            total = 0.0
            for train, test in parts:
                svc = _fitted_svc(candidate, features[train], y[train], weights[train])
                total += auc(y[test], decision_values(svc, features[test], svc.gamma))
            return total

        with config_context(assume_finite=True, skip_parameter_validation=True):  # the checks outlast these small fits
            return max(grid, key=score)

    def decision_function(self, X: pd.DataFrame) -> np.ndarray:
        """The decision value, which is positive on the failing side."""
        return self._in_batches(self._decision, X)

    def _decision(self, X: pd.DataFrame) -> np.ndarray:
        return decision_values(self.svc_, self.encoder_.standardised(X), self.svc_.gamma)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        return expit(self.decision_function(X))


def _fitted_svc(values: dict[str, Any], features: np.ndarray, y: np.ndarray, weights: np.ndarray) -> SVC:
    gamma = 1 / (features.shape[1] * features.var() or 1) if values["gamma"] == "scale" else values["gamma"]
    return SVC(C=values["C"], gamma=gamma).fit(features, y, weights)


def _weights(values: dict[str, Any], y: np.ndarray) -> np.ndarray:
    return (len(y) / (2 * np.bincount(y)))[y] if values["class_weight"] == "balanced" else np.ones(len(y))


def svm_rows(y: np.ndarray, max_rows: int, random_state: int | None) -> np.ndarray:
    """The rows that an SVM learns from, whose time grows with their square."""
    if max_rows < 10:
        raise InputError(f"max_rows must be at least 10, not {max_rows}.")
    if len(y) > max_rows:
        message = f"The SVM takes at most {max_rows:,} samples, so it learns from a subsample of the {len(y):,}."
        warnings.warn(message, stacklevel=4)
    return sample_rows(y, max_rows, random_state, least=5)
