"""The recommended model: each segment's trend, corrected on the outcomes, with boosting where it helps."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.sampling import sample_rows
from railfault.track.data.inputs import Encoder, SegmentModel, rarer_count
from railfault.track.data.samples import GAPS, STEPS
from railfault.track.peers import OffTheShelf, boosting
from railfault.track.recommended.trend import TrendFilter, log_margin

PRIOR_WIDTHS = (0.0, 0.02, 0.05, 0.12, 0.3)  # of a correction, in log-odds per standard deviation of a feature
LOG_PRIOR = (0, -3, -4, -5, -6)  # of each width: a correction has to earn its place
BOOSTING_SHARES = np.linspace(0, 0.6, 7)
FOLDS = 4
LEAST_TO_CORRECT = 20  # of each outcome; with fewer, cross-validation can judge nothing, and the filter stands alone
LEAST_TO_BOOST = 50
FILTER_ROWS = 6000  # enough for the filter's dozen parameters
HORIZON = 3650  # days


class TrendRisk(SegmentModel):
    """The probability that a segment fails its next inspection.

    1. A Kalman filter turns the segment's history into log-odds of failing.
    2. Logistic regressions correct those log-odds for the other features, each under a wider prior than the last.
       They are averaged, weighted by their likelihood on held-out periods.
    3. Gradient boosting on the history is mixed in, as far as it helps on the held-out periods.

    Parameters
    ----------
    trees : int, default 100
        Of the boosting; 0 leaves it out.
    max_rows : int, default 20000
        Above this it learns from a stratified subsample.
    random_state : int or None, default 0
        Seeds the subsample.

    Attributes
    ----------
    boosting_share_ : float
        The weight of the boosting in the log-odds.
    n_rows_ : int
        The number of samples that it learnt from.
    """

    def __init__(self, trees: int = 100, max_rows: int = 20_000, random_state: int | None = 0) -> None:
        self.trees = trees
        self.max_rows = max_rows
        self.random_state = random_state

    def _fit(self, X: pd.DataFrame, y: np.ndarray, increment: np.ndarray | None) -> None:
        if self.trees < 0 or self.max_rows < 10:
            raise InputError("The recommended model needs trees ≥ 0 and max_rows ≥ 10.")
        rows = sample_rows(y, self.max_rows, self.random_state, least=5)
        X, y = X.iloc[rows], y[rows]
        self.n_rows_ = len(rows)
        few = sample_rows(y, FILTER_ROWS, self.random_state, least=5)
        self.filter_ = TrendFilter().fit(X.iloc[few], y[few])

        table = self._table(X)
        self.encoder_ = Encoder(table)
        design = self._design(table)
        self.coef_ = _correction(design, y, 0)
        self.boosting_share_ = 0.0
        if rarer_count(y) < LEAST_TO_CORRECT:
            return

        folds = _periods(X)
        odds = np.zeros((len(y), len(PRIOR_WIDTHS)))
        for train, test in folds:
            odds[test] = design[test] @ _corrections(design[train], y[train]).T
        weights = softmax(_log_likelihoods(odds, y) + LOG_PRIOR)
        self.coef_ = weights @ _corrections(design, y)

        if self.trees and rarer_count(y) >= LEAST_TO_BOOST and all(rarer_count(y[train]) for train, _ in folds):
            boosted = np.zeros(len(y))
            for train, test in folds:
                boosted[test] = _log_odds(self._boosting().fit(X.iloc[train], y[train]), X.iloc[test])
            self.boosting_share_ = _share(odds @ weights, boosted, y)
        if self.boosting_share_:
            self.boosting_ = self._boosting().fit(X, y)

    def _risk(self, X: pd.DataFrame) -> np.ndarray:
        odds = self._design(self._table(X)) @ self.coef_
        if self.boosting_share_:
            odds += self.boosting_share_ * (_log_odds(self.boosting_, X) - odds)
        return expit(odds)

    def time_to_limit(self, X: pd.DataFrame, level: float = 0.8) -> pd.DataFrame:
        """Days from each sample's inspection until a reading would fail, if nothing is done.

        The trend gives the times, and the risk decides on which side of the next inspection each one falls.

        Parameters
        ----------
        X : DataFrame
            From `latest_samples`.
        level : float, default 0.8
            The probability of the interval.

        Returns
        -------
        DataFrame
            `expected`, the median, with `low` and `high`. 0 for a segment that fails already; infinite after ten years.
        """
        check_is_fitted(self)
        if not 0 < level < 1:
            raise InputError(f"The level must lie between 0 and 1, not {level}.")
        state = self.filter_.state(X)
        margin = log_margin(X)
        chances = np.array([0.5, (1 - level) / 2, (1 + level) / 2])
        days = np.full((len(X), 3), np.inf)
        for day in np.unique(np.geomspace(1, HORIZON, 250).round())[::-1]:
            days[self.filter_.risk(state, margin, day)[:, None] >= chances] = day
        next_inspection = np.floor(X[["days"]].to_numpy())
        reached = self.predict_proba(X)[:, 1:] >= chances
        days = np.where(reached, np.minimum(days, next_inspection), np.maximum(days, next_inspection + 1))
        days[margin <= 0] = 0
        return pd.DataFrame(days, X.index, ["expected", "low", "high"])

    def _table(self, X: pd.DataFrame) -> pd.DataFrame:
        """The filter's summary of the history, in place of the history itself."""
        state = self.filter_.state(X)
        margin = log_margin(X)
        return X[[name for name in self.feature_names_in_ if name not in STEPS + GAPS]].assign(
            days=np.log(X["days"]),
            trend_odds=logit(self.filter_.risk(state, margin, X["days"].to_numpy())),
            trend_margin=margin,
            trend_level=state.level,
            trend_rate=state.rate,
            trend_volatility=np.log(state.volatility),
        )

    def _design(self, table: pd.DataFrame) -> np.ndarray:
        features = self.encoder_.standardised(table).clip(-4, 4)
        return np.column_stack([np.ones(len(table)), table["trend_odds"], features])

    def _boosting(self) -> OffTheShelf:
        return boosting(history=True, trees=self.trees, random_state=self.random_state)


def _periods(X: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    """Folds that are each dealt four of 16 stretches of time (of rows, where X has no dates)."""
    dates = X.index.get_level_values("date") if "date" in X.index.names else np.arange(len(X))
    place = np.argsort(np.argsort(dates, kind="stable"))
    fold = place * 16 // len(X) % FOLDS
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(FOLDS)]


def _log_odds(model: OffTheShelf, X: pd.DataFrame) -> np.ndarray:
    return logit(model.predict_proba(X)[:, 1].clip(1e-9, 1 - 1e-9))


def _log_likelihoods(odds: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Of each column of log-odds, halved because neighbouring samples are not independent."""
    return (y[:, None] * odds - np.logaddexp(0, odds)).sum(axis=0) / 2


def _share(odds: np.ndarray, boosted: np.ndarray, y: np.ndarray) -> float:
    """The posterior mean of the boosting's share, under a prior that prefers less. A small one is not worth it."""
    mixed = odds[:, None] + np.outer(boosted - odds, BOOSTING_SHARES)
    share = float(softmax(_log_likelihoods(mixed, y) - 3 * BOOSTING_SHARES) @ BOOSTING_SHARES)
    return share if share >= 0.2 else 0.0


def _corrections(design: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array([_correction(design, y, width) for width in PRIOR_WIDTHS])


def _correction(design: np.ndarray, y: np.ndarray, prior_width: float) -> np.ndarray:
    """Logistic coefficients under a Gaussian prior, whose centre leaves the filter's log-odds as they are."""
    centre = np.zeros(design.shape[1])
    centre[1] = 1
    width = np.full(design.shape[1], float(prior_width))
    width[:2] *= [10, 3]  # the intercept and the filter's own coefficient may move further
    offset = design @ centre
    scaled = design * width

    def loss(z: np.ndarray) -> tuple[float, np.ndarray]:
        odds = offset + scaled @ z
        value = (np.logaddexp(0, odds) - y * odds).sum() + z @ z / 2
        return value, (expit(odds) - y) @ scaled + z

    def hessian(z: np.ndarray) -> np.ndarray:
        risk = expit(offset + scaled @ z)
        return (scaled.T * (risk * (1 - risk))) @ scaled + np.eye(len(z))

    return centre + width * minimize(loss, np.zeros(len(width)), jac=True, hess=hessian, method="trust-exact").x


recommended_model = TrendRisk
