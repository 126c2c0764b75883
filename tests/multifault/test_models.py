import pickle
from itertools import product

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_t, yeojohnson
from sklearn.base import clone

from railfault import InputError
from railfault.multifault import UnknownFault, paper_model, peers, recommended_model, simulate
from railfault.multifault import worklist as advice
from railfault.multifault.data import describe
from railfault.multifault.data.readings import Readings, folds
from railfault.multifault.recommended.clouds import Clouds
from railfault.multifault.recommended.pool import Opinions, Pool
from railfault.multifault.recommended.views import yeo_johnson

QUICK = {"trees": 10, "epochs": 10, "cv": 2}
MODELS = pytest.mark.parametrize("model", [paper_model(epochs=30), recommended_model(**QUICK)], ids=["paper", "ours"])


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
        ([[1, np.inf], [1, 2]], [[0], [1]], "infinite"),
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


def test_clouds_and_the_power_transform_match_scipy():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 3)), np.repeat([0, 1], [40, 20])
    parts = [X[y == k] for k in (0, 1)]
    density = np.array([len(x) * multivariate_t(x.mean(axis=0), np.cov(x.T, ddof=0), 15).pdf(X) for x in parts])
    np.testing.assert_allclose(Clouds(0, 0).fit(X, y).predict_proba(X), (density / density.sum(axis=0)).T)
    for power in (-1, 0, 0.5, 2):
        np.testing.assert_allclose(yeo_johnson(X[:, 0], power), yeojohnson(X[:, 0], power))


def test_a_combination_never_seen_is_diagnosed_and_explained():
    X, Y = plain_faults(300)
    model, names = recommended_model(**QUICK).fit(X, Y), simulate(cases=1)
    new = np.array([[8.0, 0, 8, 0], [0, 0, 0, 0], [0, 0, 0, 9]])[:, None].repeat(3, 1)
    new += np.random.default_rng(0).normal(0, 0.5, new.shape)
    names.update(faults=["A", "B", "C"], parameters=list("wxyz"))
    found = advice.diagnose(model, new, names=names)
    assert found.diagnosis[:2].tolist() == ["A; C", "none"]
    assert found.symptoms[0] == "A: w; C: y"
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


def test_cautions_name_what_cannot_be_learnt():
    cases = simulate(cases=100)
    cases.Y[:, 0], cases.Y[:, 2] = 0, cases.Y[:, 1]
    text = " ".join(describe.cautions(cases))
    assert "intake leak never occurs" in text
    assert "clogged filter and worn injector always occur together" in text
