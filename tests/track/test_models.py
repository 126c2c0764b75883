import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted, validate_data

from railfault import InputError, public, settings, track
from railfault.track.data.samples import GAPS, STEPS
from railfault.track.recommended import trend

MODELS = [
    track.paper_model(),
    track.recommended_model(trees=10),
    track.GammaClassifier(),
    track.Svm(),
    track.boosting(),
]


@pytest.fixture(scope="module")
def samples():
    return track.make_samples(track.simulate(3, segments=100, inspections=10), 14)


def test_gamma_estimates_and_probabilities():
    process = track.GammaProcess().fit([0.1, 0.2, 0.3, 0.5, 0.9, 0, -0.2])
    assert (process.shape_, process.rate_, process.positive_share_) == pytest.approx((2.026255, 5.065638, 5 / 7))
    process.shape_, process.rate_ = 2, 4
    assert (process.exceedance(0.5), process.median()) == pytest.approx((3 * np.exp(-2), 0.419587))
    assert process.set_params(scale_by_share=True).exceedance(0.5) == pytest.approx(3 * np.exp(-2) * 5 / 7)


def test_gamma_on_the_lasers(public_data):
    wear = np.loadtxt(public.fetch("gaas_laser")[0], delimiter=",")[1:]
    process = track.GammaProcess().fit(np.diff(wear).ravel(), gaps=250)
    assert (250 * process.shape_, process.rate_) == pytest.approx((7.18838, 14.1145), rel=1e-5)


def test_gamma_is_recovered_from_unequal_gaps_and_from_outcomes_alone():
    rng = np.random.default_rng(0)
    gaps, margins = rng.uniform(20, 200, 8000), rng.uniform(0, 2, 8000)
    steps = rng.gamma(0.03 * gaps, 1 / 4)
    for process in (
        track.GammaProcess().fit(steps, gaps),
        track.GammaProcess().fit_outcomes(margins, steps > margins, gaps),
    ):
        assert (process.shape_, process.rate_) == pytest.approx((0.03, 4), rel=0.08)


def test_the_gamma_model_ranks_as_the_margin_does(samples):
    X, y = samples
    risk = track.GammaClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert roc_auc_score(y, risk) == pytest.approx(roc_auc_score(y, -X.margin))


def test_logistic_is_unpenalised_and_drops_the_aliased_rail(samples):
    X, y = samples
    regression = track.Logistic().fit(X, y).regression_
    assert "X7_rail_60" in regression.aliased
    other = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(X[regression.table.index[1:]], y)
    np.testing.assert_allclose(regression.table.coefficient, [*other.intercept_, *other.coef_[0]], atol=1e-4)


def test_hard_inputs_allow_four_risks(samples):
    X, y = samples
    hard, soft = (
        len(np.unique(track.paper_model(inputs=i).fit(X, y).predict_proba(X)[:, 1])) for i in ("hard", "soft")
    )
    assert hard <= 4 < soft
    derived = track.paper_model().fit(X, y).with_inputs("hard")
    np.testing.assert_allclose(derived.predict_proba(X), track.paper_model(inputs="hard").fit(X, y).predict_proba(X))


def test_the_stack_does_not_trust_a_member_that_memorises(samples):
    X, y = samples
    noise = np.random.default_rng(0).permutation(y)
    assert roc_auc_score(noise, track.Svm(1e3, 1e3).fit(X, noise).decision_function(X)) > 0.99
    assert (
        abs(track.paper_model(members=["svm"], C=1e3, gamma=1e3).fit(X, noise).regression_.table.coefficient["svm"]) < 3
    )


def test_the_svm_says_when_it_subsamples(samples):
    with pytest.warns(UserWarning, match="at most 200"):
        assert track.paper_model(max_rows=200).fit(*samples).n_rows_ == 200


@pytest.mark.parametrize("model", MODELS)
def test_models_pickle_and_score_each_row_on_its_own(model, samples):
    X, y = samples
    X = X.assign(soil=np.resize(["clay", "sand", None], len(X)), load=np.resize([1, np.nan, 2, np.inf], len(X)))
    fitted = clone(model).fit(X[::2], y[::2])
    risk = fitted.predict_proba(X)
    assert ((risk >= 0) & (risk <= 1)).all()
    np.testing.assert_allclose(pickle.loads(pickle.dumps(fitted)).predict_proba(X[::-7]), risk[::-7], atol=1e-12)
    np.testing.assert_array_equal(clone(model).fit(X[::2], y[::2]).predict_proba(X), risk)


@pytest.mark.parametrize("model", MODELS)
def test_two_inspections_are_enough_and_one_is_refused(model):
    X, y = track.make_samples(track.simulate(inspections=2), 13)
    assert roc_auc_score(y, clone(model).fit(X, y).predict_proba(X)[:, 1]) > 0.8
    with pytest.raises(InputError, match="no sample"):
        clone(model).fit(*track.make_samples(track.simulate(inspections=1), 13))


@pytest.mark.parametrize("failures", [0, 1])
def test_without_failures_ours_learns_from_trends_and_the_stack_refuses(failures):
    X, y = track.make_samples(track.simulate(5, segments=150), 15)
    rows = np.r_[np.flatnonzero(X.margin > 3), np.flatnonzero(y)[:failures]]
    rows = rows[(y.iloc[rows] == 0) | (np.arange(len(rows)) >= len(rows) - failures)]
    risk = track.recommended_model().fit(X.iloc[rows], y.iloc[rows]).predict_proba(X)[:, 1]
    assert roc_auc_score(y, risk) > roc_auc_score(y, -X.margin) - 0.01
    with pytest.raises(InputError, match=f"but {failures} of"):
        track.paper_model().fit(X.iloc[rows], y.iloc[rows])


def test_the_filter_equals_gaussian_conditioning():
    noise, shock, spread, rate = 0.5, 0.4, 0.3, 0.6
    gaps, steps = np.array([1.0, 0.5, 2.0, 1.5]), np.array([0.7, 0.1, 1.5, 0.8])
    noises = noise**2 * (2 * np.eye(4) - np.eye(4, k=1) - np.eye(4, k=-1))
    covariance = spread**2 * np.outer(gaps, gaps) + shock**2 * np.diag(gaps) + noises
    gain = spread**2 * np.linalg.solve(covariance, gaps)
    variances = trend.Noise(noise**2, shock**2, spread**2, 0, 0, 5)
    state = trend.follow(steps[::-1, None], gaps[::-1, None], np.array([rate]), variances)
    assert state.rate[0] == pytest.approx(rate + gain @ (steps - rate * gaps))
    assert state.rate_var[0] == pytest.approx(spread**2 * (1 - gain @ gaps))
    assert trend.student_cdf(1.3) == pytest.approx(stats.t(4).cdf(1.3))


def test_the_tuned_svm_ranks_rare_failures_far_better_than_an_unweighted_one():
    train, (X, y) = (track.make_samples(track.simulate(seed, segments=150), 15) for seed in (21, 22))
    tuned, plain = (svm.fit(*train) for svm in (track.Svm(), track.Svm(1, "scale", "none")))
    assert plain.chosen_ == {"C": 1, "gamma": "scale", "class_weight": "none"}
    tuned_error, plain_error = (1 - roc_auc_score(y, svm.decision_function(X)) for svm in (tuned, plain))
    assert tuned_error < 0.7 * plain_error


def test_boosting_gets_a_larger_share_where_it_knows_more_than_the_trend():
    X, y = track.make_samples(track.simulate(6, segments=120), 14)
    assert track.recommended_model().fit(X, y).boosting_share_ < 0.3
    X = X.assign(load=np.random.default_rng(0).normal(size=len(X)))
    y = y | (X.load.abs() > 1.6)  # no straight line finds this
    model = track.recommended_model().fit(X[::2], y[::2])
    assert model.boosting_share_ > 0.4
    assert roc_auc_score(y[1::2], model.predict_proba(X[1::2])[:, 1]) > 0.95


def test_a_grid_search_tunes_a_model_on_the_samples(samples):
    stack = track.paper_model(gamma=0.1, class_weight="balanced", folds=2)
    search = GridSearchCV(stack, {"C": [1e-4, 1]}, scoring="roc_auc", cv=2).fit(*samples)
    assert search.best_params_ == {"C": 1} and search.best_score_ > 0.9


@pytest.mark.parametrize("model", [*MODELS, track.Logistic(), track.GammaProcess()])
@pytest.mark.parametrize(
    "check",
    ["check_parameters_default_constructible", "check_no_attributes_set_in_init", "check_set_params"],
)
def test_scikit_learns_checks_that_need_no_data(model, check):
    getattr(estimator_checks, check)(type(model).__name__, model)


class OnArrays(ClassifierMixin, BaseEstimator):
    """scikit-learn's checks feed plain arrays and any two labels. This names them as `make_samples` would."""

    def __init__(self, model):
        self.model = model

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = isinstance(self.model, track.GammaClassifier)  # it sees only the margin
        return tags

    def samples(self, X):
        known = {"margin": 2 + np.tanh(X[:, 0]), "value": 12.0, "days": 60.0} | dict.fromkeys(STEPS + GAPS, 0.0)
        return pd.DataFrame(X).add_prefix("covariate_").assign(**known)

    def fit(self, X, y):
        X, y = validate_data(self, X, y, dtype=float)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.model_ = clone(self.model).fit(self.samples(X), codes)
        return self

    def predict_proba(self, X):
        check_is_fitted(self)
        return self.model_.predict_proba(self.samples(validate_data(self, X, dtype=float, reset=False)))

    def predict(self, X):
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]


OWN_WORDS = "it is refused with an InputError in our own words, and the check looks for scikit-learn's"
EXPECTED_FAILURES = {
    "check_classifiers_one_label": f"where a model needs both outcomes, {OWN_WORDS}",
    "check_classifiers_regression_target": OWN_WORDS,
    "check_classifier_not_supporting_multiclass": OWN_WORDS,
}


@pytest.mark.parametrize(
    "model",
    [
        track.paper_model(C=1, gamma="scale", class_weight="none", folds=2),
        track.recommended_model(trees=0),
        track.GammaClassifier(),
        track.Logistic(),
        track.Svm(1, "scale", "none"),
        track.OffTheShelf(LogisticRegression()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_scikit_learns_checks_on_data(model):
    """`GammaProcess` is not here: it is a law fitted to one column, and has neither X nor y."""
    estimator_checks.check_estimator(OnArrays(model), expected_failed_checks=EXPECTED_FAILURES, on_skip=None)


@pytest.mark.parametrize(("gamma", "weight"), [("scale", "none"), (0.3, "balanced")])
def test_the_svm_gives_scikit_learns_decision_values(samples, gamma, weight):
    X, y = samples
    ours = track.Svm(2, gamma, weight).fit(X, y)
    features = X.filter(regex="^(margin|X)")
    features = ((features - features.mean()) / features.std(ddof=0)).fillna(0)
    theirs = SVC(C=2, gamma=gamma, class_weight=None if weight == "none" else weight).fit(features, y)
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(features), atol=1e-6)


def test_recommended_is_calibrated_and_beats_logistic_on_another_line():
    train, (X, y) = (track.make_samples(track.simulate(seed, noise=0.5), 15) for seed in (21, 22))
    ours, theirs = (m.fit(*train).predict_proba(X)[:, 1] for m in (track.recommended_model(), track.Logistic()))
    assert brier_score_loss(y, ours) < brier_score_loss(y, theirs)
    assert ours.sum() == pytest.approx(y.sum(), rel=0.15)


def test_the_interval_for_the_time_to_the_limit_holds_most_crossings():
    line = track.simulate(4, segments=600, inspections=40, tamping=0)
    cut = line.date.unique()[7]
    past = line[line.date <= cut]
    latest = track.latest_samples(past, 15, 60).query("margin > 0")
    times = track.recommended_model().fit(*track.make_samples(past, 15)).time_to_limit(latest).droplevel("date")
    crossed = (line[(line.date > cut) & (line.value >= 15)].groupby("segment").date.min() - cut).dt.days
    times = times.assign(seen=crossed).fillna(np.inf).query("high < 1800")
    assert 0.7 < times.seen.between(times.low, times.high + 61).mean() < 0.95  # a crossing shows up to one gap late


def test_conf_holds_the_models_defaults():
    conf = settings.resolve("track").model
    paper = conf.without("predict_with", "recommended", "extra") | {"members": tuple(conf.members)}
    assert track.paper_model().get_params() == paper | {"random_state": 0}
    assert track.recommended_model().get_params() == conf.recommended | {"random_state": 0}


@pytest.mark.parametrize("kind", ["int64", "category"])
def test_a_frame_of_other_dtypes_gives_the_same_risks(kind):
    line = track.simulate(2, segments=40, inspections=8).drop(columns="maintained")
    line = line.assign(segment=pd.factorize(line.segment)[0], rail=line.rail.map({50: "light", 60: "heavy"}))
    other = (
        line.convert_dtypes().astype({"segment": kind, "rail": "category", "date": str}).sample(frac=1, random_state=0)
    )
    samples = [track.make_samples(table, 13) for table in (line, other)]
    assert "rail" in samples[1][0]
    np.testing.assert_allclose(*(track.recommended_model().fit(X, y).predict_proba(X) for X, y in samples))


def test_a_run_of_rises_is_taken_for_a_new_rate_and_one_jump_is_not():
    values = np.random.default_rng(0).normal(np.linspace(6, 12, 200)[:, None] + 0.1 * np.arange(14), 0.2)
    values[0] = [9.7] * 9 + [10.7, 11.7, 12.7, 13.7, 14.7]
    values[1] = [8.6] * 11 + [10.5, 12.4, 14.3]
    values[2] = [12] * 11 + [14, 14, 14]
    values[3] = [12] * 12 + [14.5, 12]
    dates = pd.date_range("2024-01-01", periods=14, freq="30D")
    line = pd.DataFrame(values, columns=dates).rename_axis(index="segment", columns="date").stack()
    line = line.reset_index(name="value")
    model = track.recommended_model().fit(*track.make_samples(line, 15))
    risk = model.predict_proba(track.latest_samples(line, limit=15, days=30))[:, 1]
    assert risk[:2].min() > 0.8
    assert risk[2:4].max() < 0.1
