import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_t, yeojohnson
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from railfault import InputError
from railfault.multifault import EcocSvm, ElmanBank, UnknownFault, paper_model, peers, recommended_model, simulate
from railfault.multifault.data.readings import Readings, folds
from railfault.multifault.recommended.discriminants import StudentQDA
from railfault.multifault.recommended.families import infer_families
from railfault.multifault.recommended.members import logistic
from railfault.multifault.recommended.pool import Opinions, Pool
from railfault.multifault.recommended.views import yeo_johnson
from railfault.multifault.worklist.diagnosis import diagnose

QUICK = {"trees": 10, "cv": 2}
MODELS = pytest.mark.parametrize(
    "model", [paper_model(epochs=30, learning_rate=0.01), recommended_model(**QUICK)], ids=["paper", "ours"]
)


def plain_faults(cases, seed=0, steps=3):
    """Three faults, each of which raises its own parameter by eight standard deviations."""
    rng = np.random.default_rng(seed)
    Y = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]])[rng.integers(5, size=cases)]
    return rng.normal(size=(cases, steps, 4)) + 8 * np.pad(Y, ((0, 0), (0, 1)))[:, None], Y


@MODELS
def test_gaps_and_unequal_lengths_survive_clone_and_pickle(model):
    (X, Y), (new, truth) = plain_faults(150), plain_faults(40, 1)
    X[::3, 1, 0] = new[::2, 0, 2] = np.nan
    fitted = clone(model).fit([x[: 2 + (i % 4 > 0)] for i, x in enumerate(X)], Y)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict([*new[:-1], new[-1, :2]]), truth)


@MODELS
def test_constant_and_twin_faults_on_plain_rows(model):
    X, Y = plain_faults(100)
    Y = np.column_stack([Y[:, 0], Y[:, 0], 0 * Y[:, 0], 1 + 0 * Y[:, 0]])
    X = np.column_stack([X.mean(axis=1), np.full(100, 0.1), np.full(100, np.nan)])
    diagnosis = clone(model).fit(X, Y).predict(X)
    healthy = Y[:, 0] == 0  # the others have three faults, which rule (7) cannot keep
    np.testing.assert_array_equal(diagnosis[healthy], Y[healthy])
    assert diagnosis[~healthy, :2].any(axis=1).all()
    assert not diagnosis[:, 2].any()


@MODELS
@pytest.mark.parametrize("Y", [[[0], [0], [0]], [[1, 0], [0, 1]]])
def test_tiny_data_get_an_answer(model, Y):
    X = np.arange(len(Y))[:, None]
    assert clone(model).fit(X, Y).predict(X).shape == np.shape(Y)


@MODELS
@pytest.mark.parametrize(
    ("X", "Y", "message"),
    [
        (np.ones((4, 2)), [0, 1, 0, 1], "cases × faults"),
        (np.ones((2, 2)), [[0], [2]], "only 0"),
        ([[1, np.inf], [1, 2]], [[0], [1]], "infinity"),
        ([["a"], ["b"]], [[0], [1]], "numbers"),
        (np.ones((1, 2)), [[1]], "two cases"),
    ],
)
def test_bad_input_is_named(model, X, Y, message):
    with pytest.raises(InputError, match=message):
        clone(model).fit(X, Y)


def test_gaps_are_bridged_and_short_sequences_stretched():
    nan = np.nan
    readings = Readings().fit(np.array([-1.0, 1]).reshape(2, 1, 1).repeat(5, 1).repeat(2, 2))
    X = [np.array([[nan, 1], [2, nan], [nan, nan], [nan, nan], [8, nan]]), np.array([[0, nan], [2, nan], [6, nan]])]
    expected = [[[2, 2, 4, 6, 8], [1] * 5], [[0, 1, 2, 4, 6], [0] * 5]]
    np.testing.assert_allclose(readings.transform(X).transpose(0, 2, 1), expected)


def test_folds_keep_groups_whole():
    groups = np.array(list("abcabcaab"))
    assert sorted("".join(groups[test]) for _, test in folds(9, groups, 5, 0)) == ["aaaa", "bbb", "cc"]


def test_pool_equals_the_sum_over_every_set():
    rng, every = np.random.default_rng(0), np.array(list(product([0, 1], repeat=4)))
    familiar = [1, 6, 11]
    opinions = Opinions(rng.normal(0, 2, (50, 2, 4)), rng.exponential(2, (50, 2, 3)))
    pool = Pool(every[familiar]).fit(opinions, every[rng.choice([*familiar, 0, 3], 50)])
    scores = ((opinions.faults * pool.weights).sum(axis=1) + pool.intercepts) @ every.T
    scores[:, familiar] += pool.set_weights @ opinions.sets
    np.testing.assert_allclose(pool.posterior(opinions).faults, softmax(scores, axis=1) @ every)
    np.testing.assert_array_equal(pool.likeliest(opinions), every[scores.argmax(axis=1)])


def test_pool_recovers_known_weights():
    rng = np.random.default_rng(0)
    odds = rng.normal(0, 2, (8000, 2, 1))
    Y = (rng.logistic(size=(8000, 1)) < 1.5 * odds[:, 0]).astype(int)
    pool = Pool(np.array([[1]])).fit(Opinions(odds, np.zeros((8000, 1, 1))), Y)
    assert pool.weights[:, 0] == pytest.approx([1.5, 0], abs=0.1)


def test_qda_and_the_power_transform_match_scipy():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 3)), np.repeat([0, 1], [40, 20])
    parts = [X[y == k] for k in (0, 1)]
    density = np.array([len(x) * multivariate_t(x.mean(axis=0), np.cov(x.T, ddof=0), 15).pdf(X) for x in parts])
    np.testing.assert_allclose(StudentQDA(0, 0).fit(X, y).predict_proba(X), (density / density.sum(axis=0)).T)
    for power in (-1, 0, 0.5, 2):
        np.testing.assert_allclose(yeo_johnson(X[:, 0], power), yeojohnson(X[:, 0], power))


def test_a_combination_never_seen_is_diagnosed_and_explained():
    X, Y = plain_faults(300)
    model, names = recommended_model(**QUICK).fit(X, Y), simulate(cases=1)
    new = np.array([[8.0, 0, 8, 0], [0, 0, 0, 0], [0, 0, 0, 9]])[:, None].repeat(3, 1)
    new += np.random.default_rng(0).normal(0, 0.5, new.shape)
    names.update(faults=["A", "B", "C"], parameters=list("wxyz"))
    found = diagnose(model, new, names=names)
    assert found.diagnosis.tolist() == ["A; C", "none", "unknown"]
    assert found.symptoms[0] == "A: w; C: y"
    assert found.flag.tolist() == ["new combination", "", "unlike past cases: z ↑"]
    assert found.unknown[1:].tolist() == ["no", "yes"]


def test_faults_that_cancel_are_learnt_as_a_set():
    rng = np.random.default_rng(0)
    Y = rng.integers(2, size=(600, 2))
    X = np.array([[0, 0], [6, 0], [12, 0], [18, 0]])[Y @ [1, 2]] + rng.normal(size=(600, 2))  # no line finds fault 0
    assert recommended_model(**QUICK).fit(X[:300], Y[:300]).score(X[300:], Y[300:]) > 0.97


def test_false_flags_come_at_the_stated_rate():
    flagged = UnknownFault(false_alarms=0.1).fit(*plain_faults(3000)).predict(plain_faults(3000, 1)[0])
    assert flagged.mean() == pytest.approx(0.1, abs=0.03)


def test_the_same_seed_gives_the_same_probabilities():
    cases = simulate(cases=80, steps=2)
    first, second = (recommended_model(**QUICK).fit(cases.X, cases.Y, cases.groups) for _ in range(2))
    np.testing.assert_array_equal(first.predict_proba(cases.X), second.predict_proba(cases.X))


@pytest.mark.parametrize("name", ["C5.0", "k-NN", "OVA-SVM", "ECOC-C5.0", "ECOC-k-NN", "ECOC-SVM"])
def test_each_baseline_ranks_a_plain_fault_first(name):
    X, Y = plain_faults(120, steps=1)
    single = Y.sum(axis=1) == 1
    scores = peers.baselines()[name].fit(X, Y).decision_function(X[single])
    np.testing.assert_array_equal(scores.argmax(axis=1), Y[single].argmax(axis=1))


@pytest.mark.parametrize("C", [0.1, 1e4])
def test_newtons_method_matches_scikit_learn(C):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5)).cumsum(axis=1)
    y = (X[:, 0] - X[:, 1] + rng.logistic(size=200) > 1).astype(int)
    theirs = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10).fit(X, y)
    np.testing.assert_allclose(logistic(X, y, C, 30), np.r_[theirs.coef_[0], theirs.intercept_], atol=5e-3)


@pytest.mark.parametrize("steps", [1, 5])
def test_an_unmeasured_fault_keeps_its_base_rate_and_the_others_stay_sure(steps):
    rng = np.random.default_rng(0)
    Y = (rng.random((400, 2)) < [0.2, 0.05]).astype(int)
    X = rng.normal(size=(400, steps, 3)) + 8 * np.pad(Y, ((0, 0), (0, 1)))[:, None]
    X[::5, :, 0] = np.nan  # the past has gaps too
    model = recommended_model(**QUICK).fit(X, Y)
    new = np.array([[np.nan, 8, 0], [8, np.nan, 0], [0, 0, np.nan], [np.nan] * 3])[:, None].repeat(steps, 1)
    new += rng.normal(size=new.shape)
    first, second = Y.mean(axis=0)
    np.testing.assert_allclose(model.predict_proba(new), [[first, 1], [1, second], [0, 0], [first, second]], atol=0.09)
    assert model.predict_proba(new)[1, 1] > second / 2


def runs(seed, count=40):
    """Each run has its own offsets, which are far larger than the noise. One difference of readings shows the fault."""
    rng = np.random.default_rng(seed)
    Y = (np.arange(count) % 2).repeat(12)[:, None]
    X = rng.normal(0, 5, (count, 6)).repeat(12, axis=0) + rng.normal(0, 0.2, (len(Y), 6))
    X[:, 1] = X[:, 0] + Y[:, 0] + rng.normal(0, 0.4, len(Y))
    return X, Y


def test_families_are_found_in_any_order_of_rows():
    X, Y = runs(0, count=8)
    order = np.random.default_rng(0).permutation(len(Y))
    family = infer_families(X[order], Y[order])
    assert len(set(family)) == len(set(zip(family, order // 12))) == 8


def test_without_groups_no_member_is_rewarded_for_recognising_a_run():
    X, Y = runs(0)
    order = np.random.default_rng(0).permutation(len(Y))
    inferred = recommended_model(trees=10).fit(X[order], Y[order])
    misled = recommended_model(trees=10).fit(X, Y, groups=np.arange(len(Y)))
    forest = [model.influence().loc["extra trees"].sum() for model in (inferred, misled)]
    assert forest[0] < forest[1] / 2
    assert inferred.score(*runs(1, 200)) > 0.86  # the best possible is 0.894


def test_one_wild_reading_among_many_is_unknown():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 150))
    new = np.zeros((2, 150))
    new[1, 7] = -9
    detector = UnknownFault().fit(X, X[:, :1] > 1)
    assert detector.predict(new).tolist() == [False, True]
    assert detector.deviations(new)[1].argmin() == 7


@MODELS
def test_scikit_learns_scorers_see_two_faults_as_two_labels(model):
    X, Y = plain_faults(60, steps=1)
    fitted = clone(model).fit(X, Y[:, :2])
    assert len(fitted.classes_) == 2
    score = fitted.decision_function if hasattr(fitted, "decision_function") else fitted.predict_proba
    assert get_scorer("roc_auc")(fitted, X, Y[:, :2]) == roc_auc_score(Y[:, :2], score(X))


def test_cross_val_predict_gives_a_probability_for_each_fault():
    X, Y = plain_faults(80)
    chances = cross_val_predict(recommended_model(**QUICK), X, Y, cv=2, method="predict_proba")
    np.testing.assert_array_equal(chances.round(), Y)


LABELS = "Y is cases × faults and holds 0 or 1; the check gives a vector, or other labels"
EXPECTED_FAILURES = {
    "check_classifier_data_not_an_array": LABELS,
    "check_classifier_not_supporting_multiclass": LABELS,
    "check_classifiers_classes": LABELS,
    "check_classifiers_one_label": LABELS,
    "check_classifiers_regression_target": LABELS,
    "check_estimators_dtypes": LABELS,
    "check_fit2d_1feature": LABELS,
    "check_classifiers_train": "predictions are cases × faults, also for one fault",
    "check_dtype_object": "bad input raises InputError, and not TypeError",
    "check_n_features_in_after_fitting": "refused, but the message speaks of parameters",
    "check_requires_y_none": "refused, but the message speaks of cases × faults",
}


SCORED = {"check_classifier_multioutput": "classes_ has a row for each fault, which the check reads as one vector"}


@pytest.mark.parametrize(
    ("model", "failures"),
    [
        (recommended_model(trees=2, cv=2), {}),
        (paper_model(hidden=2, epochs=1, cv=2), SCORED),
        (ElmanBank(hidden=2, epochs=1), SCORED),
        (EcocSvm(cv=2), SCORED),
    ],
    ids=["ours", "paper", "bank", "ecoc"],
)
def test_scikit_learns_checks(model, failures):
    check_estimator(model, expected_failed_checks=EXPECTED_FAILURES | failures, on_skip=None)


class UnknownOnLabels(UnknownFault):
    """An estimator that is no classifier is checked with the labels 0, 1 and 2. Here each above 0 is a fault."""

    def fit(self, X, y):
        return super().fit(X, np.asarray(y) != 0)


def test_scikit_learns_checks_of_the_detector():
    failures = {name: EXPECTED_FAILURES[name] for name in ("check_dtype_object", "check_n_features_in_after_fitting")}
    check_estimator(UnknownOnLabels(cv=2), expected_failed_checks=failures, on_skip=None)


def test_a_frames_columns_are_taken_by_name():
    cases = simulate(cases=60)
    frame = pd.DataFrame(cases.X.mean(axis=1), columns=cases.parameters)
    for model in (recommended_model(), paper_model(epochs=20), ElmanBank(epochs=20), EcocSvm(), UnknownFault()):
        model.fit(frame, cases.Y)
        scores = getattr(model, "predict_proba", None) or model.decision_function
        np.testing.assert_array_equal(scores(frame.iloc[:, ::-1]), scores(frame.to_numpy()))
        with pytest.raises(InputError, match="lacks columns"):
            model.predict(frame.iloc[:, 1:])
