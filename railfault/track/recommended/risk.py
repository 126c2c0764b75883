"""The recommended model: each segment's trend, corrected and calibrated on the outcomes."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit, xlogy
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.track.data.inputs import Encoder, SegmentModel, subsample
from railfault.track.data.samples import GAPS, STEPS
from railfault.track.recommended.trend import TrendFilter, log_margin

FREEDOMS = (0.02, 0.05, 0.12, 0.3)  # prior deviations of a correction, in log-odds per deviation of a feature
FOLDS = 4
LEAST_EVENTS = 20  # with fewer, cross-validation cannot judge a correction, and the most cautious one is used
HORIZON = 3650.0  # days


class TrendRisk(SegmentModel):
    """The probability that a segment fails its next inspection.

    1. A Kalman filter (`TrendFilter`) turns the segment's history into log-odds of failing.
    2. Logistic regressions calibrate those log-odds and correct them for the other features, each with more freedom
       than the last. They are averaged, weighted by their likelihood on held-out periods.
    3. A forest of `trees` is mixed in, at most half and half, as far as it helps on the held-out periods.

    Above `max_rows` samples it is fitted on a stratified subsample; `n_rows_` says how many were used.
    """

    def __init__(self, trees: int = 100, max_rows: int = 20_000, random_state: int | None = 0) -> None:
        self.trees = trees
        self.max_rows = max_rows
        self.random_state = random_state

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        if self.trees < 0 or self.max_rows < 10:
            raise InputError("The recommended model needs trees ≥ 0 and max_rows ≥ 10.")
        rows = subsample(y, self.max_rows, self.random_state)
        X, y, self.n_rows_ = X.iloc[rows], y[rows], len(rows)
        self.filter_ = TrendFilter().fit(X, y)
        table = self._table(X)
        self.encoder_ = Encoder(table, list(table))
        odds, features = table["odds"].to_numpy(), self.encoder_(table).clip(-4, 4)

        weights, self.forest_share_ = np.eye(len(FREEDOMS))[0], 0.0
        if min(y.sum(), len(y) - y.sum()) >= LEAST_EVENTS:
            weights, self.forest_share_ = self._blend(odds, features, y, _periods(X))
        self.coef_ = weights @ [_correction(odds, features, y, freedom) for freedom in FREEDOMS]
        self.forest_ = self._forest(self.trees).fit(features, y) if self.forest_share_ else None

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        table = self._table(X)
        features = self.encoder_(table).clip(-4, 4)
        risk = expit(_design(table["odds"].to_numpy(), features) @ self.coef_)
        return risk if self.forest_ is None else risk + self.forest_share_ * (self.forest_.predict(features) - risk)

    def time_to_limit(self, X: pd.DataFrame, level: float = 0.8) -> pd.DataFrame:
        """Days from each sample's inspection until a reading would fail, if nothing is done, by the trend filter.

        `expected` is the median, between `low` and `high` with probability `level`. It is 0 for a segment that fails
        already, and infinite beyond ten years.
        """
        check_is_fitted(self)
        if not 0 < level < 1:
            raise InputError(f"The level must lie between 0 and 1, not {level}.")
        belief = self.filter_.belief(X)
        chances = np.array([0.5, (1 - level) / 2, (1 + level) / 2])
        days = np.full((len(X), 3), np.inf)
        for day in np.unique(np.geomspace(1, HORIZON, 250).round())[::-1]:
            days[self.filter_.risk(X, belief, day)[:, None] >= chances] = day
        days[X["margin"].to_numpy() <= 0] = 0
        return pd.DataFrame(days, X.index, ["expected", "low", "high"])

    def _table(self, X: pd.DataFrame) -> pd.DataFrame:
        """The filter's summary of the history, in place of the history itself."""
        belief = self.filter_.belief(X)
        return X[[name for name in self.columns_ if name not in STEPS + GAPS]].assign(
            odds=logit(self.filter_.risk(X, belief, X["days"].to_numpy())),
            days=np.log(X["days"]),
            trend_margin=log_margin(X),
            trend_level=belief.level,
            trend_rate=belief.rate,
            trend_restlessness=np.log(belief.restlessness),
        )

    def _blend(self, odds: np.ndarray, features: np.ndarray, y: np.ndarray, fold: np.ndarray) -> tuple:
        """The corrections' weights and the forest's share, from predictions for periods that they have not seen."""
        corrected, forest = np.zeros((len(y), len(FREEDOMS))), np.zeros(len(y))
        for k in range(FOLDS):
            train, test = fold != k, fold == k
            coefs = [_correction(odds[train], features[train], y[train], freedom) for freedom in FREEDOMS]
            corrected[test] = _design(odds[test], features[test]) @ np.transpose(coefs)
            if self.trees:
                trees = self._forest(-(-self.trees // 3))
                forest[test] = trees.fit(features[train], y[train]).predict(features[test])
        weights = _support(expit(corrected), y)
        risk, shares = expit(corrected @ weights), np.linspace(0, 0.5 if self.trees else 0, 6)
        mixed = risk[:, None] + np.outer(forest - risk, shares)
        share = float(
            np.average(shares, weights=_support(mixed, y) * np.geomspace(1, 0.25, 6))
        )  # prior: less is likelier
        return weights, share if share >= 0.1 else 0.0  # a smaller share is not worth the trees' time

    def _forest(self, trees: int) -> ExtraTreesRegressor:
        return ExtraTreesRegressor(trees, min_samples_leaf=8, max_features=0.4, random_state=self.random_state)


def _periods(X: pd.DataFrame) -> np.ndarray:
    """Each row's fold: 16 stretches of time (of rows, where X has no dates), dealt out in turn."""
    dates = X.index.get_level_values("date") if "date" in X.index.names else np.arange(len(X))
    return np.argsort(np.argsort(dates, kind="stable")) * 16 // len(X) % FOLDS


def _support(risks: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Weights for columns of risks: the root of their likelihood, since neighbouring samples are not independent."""
    risks = risks.clip(1e-9, 1 - 1e-9)
    fit = (xlogy(y[:, None], risks) + xlogy(1 - y[:, None], 1 - risks)).sum(axis=0) / 2
    weights = np.exp(fit - fit.max())
    return weights / weights.sum()


def _design(odds: np.ndarray, features: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(odds)), odds, features])


def _correction(odds: np.ndarray, features: np.ndarray, y: np.ndarray, freedom: float) -> np.ndarray:
    """Logistic coefficients under a Gaussian prior that is centred on "the filter is right"."""
    design = _design(odds, features)
    centre, width = np.eye(design.shape[1])[1], np.array([1.0, 0.3, *[freedom] * features.shape[1]])

    def loss(z: np.ndarray) -> tuple[float, np.ndarray]:
        score = design @ (centre + width * z)
        return (np.logaddexp(0, score) - y * score).sum() + z @ z / 2, (expit(score) - y) @ design * width + z

    def curvature(z: np.ndarray) -> np.ndarray:
        risk = expit(design @ (centre + width * z))
        return (design.T * (risk * (1 - risk))) @ design * np.outer(width, width) + np.eye(len(z))

    return centre + width * minimize(loss, np.zeros(len(width)), jac=True, hess=curvature, method="trust-exact").x


def recommended_model(**params: int | None) -> TrendRisk:
    """Our model; see `TrendRisk`."""
    return TrendRisk().set_params(**params)
