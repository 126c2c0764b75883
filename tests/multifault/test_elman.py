import numpy as np
import pytest

from railfault import InputError
from railfault.multifault import ElmanBank, paper_model, simulate
from railfault.multifault.paper.symptoms import Discriminant, symptom_map

CASES = simulate(cases=64, steps=4)
SYMPTOMS = symptom_map(CASES.symptoms, CASES.faults, CASES.parameters)


def test_training_and_outputs_match_keras():
    from railfault.training import tf

    def bank(rate):
        return ElmanBank(hidden=8, epochs=5, batch_size=64, learning_rate=rate, symptoms=SYMPTOMS).fit(CASES.X, CASES.Y)

    start, end, keras = bank(1e-30), bank(0.01), tf.keras
    x = end.readings_.transform(CASES.X)[:, :, end.symptoms_[3]]
    model = keras.Sequential([keras.Input(x.shape[1:]), keras.layers.SimpleRNN(8), keras.layers.Dense(1, "tanh")])
    model.set_weights(start.nets_[3])
    model.compile(keras.optimizers.Adam(0.01), "mse")
    model.fit(x, 2.0 * CASES.Y[:, 3] - 1, batch_size=64, epochs=5, verbose=0)
    np.testing.assert_allclose(end.decision_function(CASES.X)[:, 3], model(x).numpy()[:, 0], atol=1e-4)


def test_a_fault_added_later_equals_one_trained_with_the_rest():
    whole = ElmanBank(epochs=3, symptoms=SYMPTOMS).fit(CASES.X, CASES.Y)
    grown = ElmanBank(epochs=3, symptoms=SYMPTOMS[:5]).fit(CASES.X, CASES.Y[:, :5])
    before = grown.decision_function(CASES.X)
    after = grown.fit_fault(CASES.X, CASES.Y[:, 5], symptoms=SYMPTOMS[5]).decision_function(CASES.X)
    np.testing.assert_array_equal(after[:, :5], before)
    np.testing.assert_allclose(after, whole.decision_function(CASES.X), atol=1e-4)
    retrained = grown.fit_fault(CASES.X, 1 - CASES.Y[:, 2], fault=2).decision_function(CASES.X)
    assert (retrained != after).any(axis=0).tolist() == [False, False, True, False, False, False]


def test_rounding_noise_changes_hardly_any_answer():
    cases = simulate(3, cases=500)
    noise = 1 + 1e-6 * np.random.default_rng(0).normal(size=(300, 12, 9))
    first, second = (
        ElmanBank().fit(X, cases.Y[:300]).predict(cases.X[300:]) for X in (cases.X[:300], cases.X[:300] * noise)
    )
    assert (first != second).any(axis=1).mean() <= 0.02


def test_a_network_reads_every_column_of_a_table():
    X = np.random.default_rng(0).normal(size=(64, 20))
    assert ElmanBank(epochs=1).fit(X, X[:, :1] > 0).symptoms_ == [list(range(20))]


def test_a_network_reads_only_its_own_parameters():
    bank, changed = ElmanBank(epochs=2, symptoms=SYMPTOMS).fit(CASES.X, CASES.Y), CASES.X.copy()
    changed[:, :, 4] *= 2
    moved = (bank.decision_function(changed) != bank.decision_function(CASES.X)).any(axis=0)
    assert moved.tolist() == [4 in columns for columns in SYMPTOMS]


def test_only_three_or_more_candidates_are_screened():
    model = paper_model(epochs=1, symptoms=SYMPTOMS).fit(CASES.X, CASES.Y)
    candidates, diagnosis = model.bank_.predict(CASES.X), model.predict(CASES.X)
    few = candidates.sum(axis=1) <= 2
    assert 0 < few.sum() < len(few)
    np.testing.assert_array_equal(diagnosis[few], candidates[few])
    assert (diagnosis <= candidates).all()
    assert (diagnosis[~few] < candidates[~few]).any()


def test_the_learnt_map_finds_a_symptom_and_the_parameter_that_hides_it():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(500, 1, 6)), rng.integers(2, size=500)
    X[:, 0, 4] = X[:, 0, 1] + 0.5 * y + rng.normal(0, 0.1, 500)
    assert Discriminant().fit(X, y).select() == [1, 4]


def test_evidence_is_the_fall_in_log_odds_without_the_parameter():
    X, y = np.random.default_rng(0).normal(size=(64, 4, 3)).cumsum(axis=2), CASES.Y[:, 0]
    model = Discriminant().fit(X, y)

    def log_odds(parameters):
        used = model.columns[parameters].ravel()
        weight = np.linalg.solve(model.covariance[np.ix_(used, used)], model.shift[used])
        return (X.reshape(64, -1) - model.absent)[:, used] @ weight

    np.testing.assert_allclose(model.evidence(X)[:, 1], log_odds([0, 1, 2]) - log_odds([0, 2]), atol=1e-9)


def test_a_map_may_be_partial_but_not_misspelt():
    assert symptom_map({"b": ["y", "x"]}, ["a", "b"], ["x", "y"]) == [None, [1, 0]]
    with pytest.raises(InputError, match="parameter 'z'"):
        symptom_map({"b": ["z"]}, ["a", "b"], ["x", "y"])
