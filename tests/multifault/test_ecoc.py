from collections import Counter
from itertools import product

import numpy as np
import pytest
from sklearn.svm import SVC

from railfault import InputError
from railfault.multifault import EcocSvm, simulate
from railfault.multifault.paper.ecoc import Ecoc, code_matrix, screen, similarity, vote_weight

CANDIDATES = np.array([[0.65, 0.73, 0.57, 0.51, 0, 0]]) > 0  # equation (8)
LOWER_WINS = np.sign(np.arange(6) - np.arange(6)[:, None])


def test_code_matrix_is_equation_9():
    assert code_matrix(4).tolist() == [
        [1, 1, 1, 0, 0, 0],
        [-1, 0, 0, 1, 1, 0],
        [0, -1, 0, -1, 0, 1],
        [0, 0, -1, 0, -1, -1],
    ]


@pytest.mark.parametrize(
    ("weights", "expected"),
    [(1, [3, 1, -1, -3]), (np.where(LOWER_WINS > 0, np.log(9), np.log(4)) / 2, [3.296, 1.504, -0.288, -2.079])],
)
def test_worked_example_ends_in_equation_10(weights, expected):
    U = similarity(LOWER_WINS[None], CANDIDATES, weights)
    assert U[0] == pytest.approx([*expected, 0, 0], abs=1e-3)
    assert screen(U, CANDIDATES).tolist() == [[1, 1, 0, 0, 0, 0]]


def test_similarity_is_equation_6_summed_over_the_code_matrix():
    rng = np.random.default_rng(0)
    votes, weights = rng.choice([-1, 1], (20, 6, 6)) * (1 - np.eye(6)), rng.random((6, 6))
    candidates = rng.random((20, 6)) < 0.7
    for v, among, U in zip(votes, candidates, similarity(votes, candidates, weights)):
        faults, expected = np.flatnonzero(among), np.zeros(6)
        for h in code_matrix(len(faults)).T:
            i, j = faults[h == 1][0], faults[h == -1][0]
            expected[i] += weights[i, j] * v[i, j]
            expected[j] += weights[j, i] * v[j, i]
        np.testing.assert_allclose(U, expected, atol=1e-12)


def test_rule_7_keeps_two_in_48_of_the_64_tournaments_of_four():
    U = np.array(list(product([-1, 1], repeat=6))) @ code_matrix(4).T
    assert Counter(screen(U, np.ones_like(U)).sum(axis=1)) == {2: 48, 1: 8, 3: 8}


def test_rules_by_hand():
    U, among = np.array([[3.0, 1, -1, 9], [0, 0, 0, 0], [5, 5, 5, 5]]), np.array([[1, 1, 1, 0], [0, 1, 1, 1], [0] * 4])
    assert screen(U, among, "half_max").tolist() == [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
    assert screen(np.array([[3.0, 2, -5]]), np.ones((1, 3)), "half_max").tolist() == [[1, 1, 0]]
    with pytest.raises(InputError, match="half_sum"):
        screen(U, among, "half")


def test_perfect_parts_keep_three_true_faults_only_under_the_repair():
    present = np.ones((1, 3))
    U = similarity(1 - np.eye(3)[None], present)  # every SVM finds its fault
    assert screen(U, present, "half_sum").sum() == 1
    assert screen(U, present, "positive").sum() == 3


def test_the_repair_equals_rule_7_where_every_win_is_a_loss():
    U = np.array(list(product([-1, 1], repeat=6))) @ code_matrix(4).T
    np.testing.assert_array_equal(screen(U, np.ones_like(U), "positive"), screen(U, np.ones_like(U)))


def test_weight_is_half_the_smoothed_log_odds():
    assert vote_weight(13, 1) == pytest.approx(np.log(9) / 2)
    assert vote_weight(0, 0) == 0


def test_weights_count_the_held_out_positives():
    Y = np.eye(3, dtype=int)[[0] * 12 + [1] * 6 + [1] * 3]  # the third fault never occurs
    model = EcocSvm().fit(Y + np.random.default_rng(0).normal(0, 0.01, Y.shape) * [1, 1, 0], Y)
    np.testing.assert_allclose(model.weights_, [[0, np.log(25) / 2, 0], [np.log(19) / 2, 0, 0], [0, 0, 0]])


def test_votes_by_matrix_products_are_the_svms_own():
    cases, new = simulate(cases=150), simulate(1, cases=80).X
    fast, plain = EcocSvm(C=3, gamma=0.05), Ecoc(SVC(C=3, gamma=0.05))
    np.testing.assert_array_equal(*(model.fit(cases.X, cases.Y).votes(new) for model in (fast, plain)))


def test_hamming_names_the_nearest_code_word():
    cases = simulate(cases=400)
    single = cases.Y.sum(axis=1) == 1
    model, M = EcocSvm(rule="hamming").fit(cases.X[single], cases.Y[single]), code_matrix(6)
    outputs = model.votes(cases.X)[:, M.argmax(axis=0), M.argmin(axis=0)]
    distance = ((1 - M * outputs[:, None]) / 2).sum(axis=2)
    np.testing.assert_array_equal(model.predict(cases.X), np.eye(6)[distance.argmin(axis=1)])
