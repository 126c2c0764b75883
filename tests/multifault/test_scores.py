import numpy as np
import pytest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from sklearn.neighbors import KNeighborsClassifier

from railfault.multifault import UnknownFault, peers, simulate
from railfault.multifault import data as datasets
from railfault.multifault import evaluation as trials
from railfault.multifault.evaluation import scores


def test_scores_match_scikit_learn():
    Y, D = (np.random.default_rng(0).random((2, 200, 3)) < [[[0.2, 0.5, 0.7]], [[0.7, 0.5, 0.1]]]).astype(int)
    precision, recall, f1, _ = precision_recall_fscore_support(Y, D)
    paper = 2 * precision.mean() * recall.mean() / (precision.mean() + recall.mean())
    assert list(scores.f1_scores(Y, D).values()) == pytest.approx([paper, f1.mean()])
    assert scores.set_error(Y, D) == pytest.approx(1 - accuracy_score(Y, D))
    np.testing.assert_allclose(scores.by_fault(Y, {"m": D}, list("abc")).iloc[:, 1:].T, [precision, recall, f1])


def test_accuracy_by_count():
    table = scores.by_count(np.array([[1, 0], [0, 1], [1, 1]]), {"m": np.array([[1, 0], [1, 1], [1, 1]])})
    assert table.to_dict("index") == {1: {"cases": 2, "m": 0.5}, 2: {"cases": 1, "m": 1.0}}


def test_cross_fitting_returns_each_case_its_own_held_out_answer():
    cases = simulate(cases=100, steps=1)
    cases.X = cases.X[:, 0]
    copies = trials.CrossFit(KNeighborsClassifier(1), cases, trials.make_splits(cases, 4, 50))
    np.testing.assert_array_equal(copies.ask(lambda model, X: X), cases.X)
    assert copies.ask(lambda model, X: model.kneighbors(X)[0]).min() > 0
    assert {model.n_samples_fit_ for model in copies.models} == {50}


def test_tied_votes_err_as_guessing_does():
    errors = trials.top_errors(np.zeros((4, 4, 4)), np.eye(4, dtype=int))
    assert errors.mean().to_dict() == pytest.approx({2: 1 / 2, 3: 2 / 3, 4: 3 / 4})


def test_a_hidden_fault_is_flagged_only_if_it_shows():
    rng, cases = np.random.default_rng(0), simulate(cases=1000)
    Y = rng.integers(2, size=(1000, 2))
    cases.update(X=rng.normal(size=(1000, 2)) + Y * [10, 0], Y=Y, faults=["loud", "silent"])
    table = trials.hide_each_fault(UnknownFault(), cases, trials.make_splits(cases, 3, 1000))
    assert table.AUC.tolist() == pytest.approx([1, 0.5], abs=0.06)


def test_simulator_has_the_papers_shape_and_faults_that_mask():
    cases = simulate()
    assert cases.X.shape == (897, 12, 9)
    assert np.bincount(cases.Y.sum(axis=1)) / 897 == pytest.approx([0, 0.5, 0.35, 0.15], abs=0.05)
    cases = simulate(cases=5000)

    def excess_air(*faults):
        return cases.X[(np.isin(range(6), faults) == cases.Y).all(axis=1), -1, -1].mean()

    assert excess_air(0) < excess_air(0, 5) < excess_air(5)
    assert excess_air(0, 5) == pytest.approx(1.5, abs=0.1)


def test_hydraulic_matches_its_documentation_and_the_known_peer(public_data):
    cases = datasets.hydraulic()
    assert cases.X.shape == (2205, 60, 11)
    assert (2205 - cases.Y.sum(axis=0)).tolist() == [741, 1125, 1221, 599]
    svm = trials.CrossFit(peers.peers()["RBF SVM"], cases, trials.make_splits(cases, 5, 3000))
    assert scores.set_error(cases.Y, svm.predict()) == pytest.approx(0.185, abs=0.002)


def test_gear_bearing_has_twenty_sets_in_every_quarter(public_data):
    cases = datasets.gear_bearing()
    assert cases.X.shape == (3120, 33)
    assert np.unique(np.c_[cases.groups, cases.Y], axis=0, return_counts=True)[1].tolist() == [39] * 80
