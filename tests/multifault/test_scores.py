import numpy as np
import pytest
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from sklearn.neighbors import KNeighborsClassifier

from railfault import multifault, settings
from railfault.multifault import UnknownFault, data, evaluation, peers, simulate
from railfault.multifault.evaluation import protocol, scores


def task_of(cases, **given):
    return evaluation.task(cases, settings.resolve("multifault", evaluation=given).evaluation, 0)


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


def test_each_case_is_tested_once_by_a_model_that_has_not_seen_its_group():
    cases = simulate(cases=100, steps=1)
    cases.X = cases.X[:, 0]
    task = task_of(cases, folds=4, max_cases=50)
    assert sorted(task.tested) == list(range(100))
    assert not any(set(cases.groups[train]) & set(cases.groups[test]) for train, test in task.splits)
    assert {model.n_samples_fit_ for model in task.fit_all(KNeighborsClassifier(1))} == {50}


def test_validation_stays_out_of_the_first_test_fold():
    cases = simulate(cases=100, steps=1)
    used = np.concatenate([np.r_[split] for split in task_of(cases, part="validation").splits])
    assert not set(used) & set(task_of(cases).splits[0].test)


def test_a_rule_that_shares_the_training_answers_as_if_trained_alone():
    task = task_of(simulate(cases=60, steps=3), folds=2)
    printed, repaired = (multifault.paper_model(epochs=1, rule=rule) for rule in ("half_sum", "positive"))
    first, second = (task.predict_all(task.fit_all(model)) for model in (printed, repaired))
    alone = task.fit_rows(repaired, task.splits[0].train)
    assert (first != second).any()
    np.testing.assert_array_equal(task.predict(alone, task.splits[0]), second[: len(task.splits[0].test)])


def test_tied_votes_err_as_guessing_does():
    errors = protocol.top_errors(np.zeros((4, 4, 4)), np.eye(4, dtype=int))
    assert errors.mean().to_dict() == pytest.approx({2: 1 / 2, 3: 2 / 3, 4: 3 / 4})


def test_a_hidden_fault_is_flagged_only_if_it_shows():
    rng, cases = np.random.default_rng(0), simulate(cases=1000)
    Y = rng.integers(2, size=(1000, 2))
    cases.update(X=rng.normal(size=(1000, 2)) + Y * [10, 0], Y=Y, faults=["loud", "silent"])
    table = protocol.hide_each_fault(UnknownFault(), task_of(cases, folds=3))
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
    cases = data.hydraulic()
    assert cases.X.shape == (2205, 60, 11)
    assert (2205 - cases.Y.sum(axis=0)).tolist() == [741, 1125, 1221, 599]
    assert task_of(cases, folds=5).score(peers.peers()["RBF SVM"]) == pytest.approx(0.185, abs=0.002)


def test_gear_bearing_has_twenty_sets_in_every_quarter(public_data):
    cases = data.gear_bearing()
    assert cases.X.shape == (3120, 33)
    assert np.unique(np.c_[cases.groups, cases.Y], axis=0, return_counts=True)[1].tolist() == [39] * 80
