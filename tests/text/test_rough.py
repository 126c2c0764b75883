import numpy as np
import pytest

from railfault.text import RoughSetReducer
from railfault.text.paper.rough import contradictions, dependency, reduct, rules


def distinct(table, columns):
    return len({tuple(row) for row in table[:, columns]})


def positive_share(table, labels):
    causes = {}
    for row, label in zip(map(tuple, table), labels):
        causes.setdefault(row, set()).add(label)
    return np.mean([len(causes[tuple(row)]) == 1 for row in table])


@pytest.mark.parametrize("seed", range(15))
def test_a_reduct_keeps_rows_apart_and_is_minimal(seed):
    table = np.random.default_rng(seed).integers(2, size=(12, 9))
    kept = reduct(table)
    assert distinct(table, kept) == distinct(table, list(range(9)))
    assert all(distinct(table, [c for c in kept if c != column]) < distinct(table, kept) for column in kept)


@pytest.mark.parametrize("seed", range(15))
def test_the_repair_restores_the_positive_region(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=14)
    table = rng.random((14, 10)) < rng.choice([0, 0.2, 1], size=(4, 10))[labels]
    assert dependency(table, labels) == pytest.approx(positive_share(table, labels))
    assert positive_share(RoughSetReducer().fit_transform(table, labels), labels) == positive_share(table, labels)


def test_the_union_alone_can_destroy_the_classification():
    table, labels = np.array([[1, 0, 0], [1, 0, 1], [0, 1, 0], [0, 1, 1]]), list("AABB")
    assert dependency(RoughSetReducer(repair=False).fit_transform(table, labels), labels) == 0
    repaired = RoughSetReducer().fit(table, labels)
    assert (repaired.reducts_, repaired.added_) == ({"A": [2], "B": [2]}, [0])


def test_the_repair_finds_terms_that_only_tell_together():
    table, labels = np.array([[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1]]), list("ABCD")
    assert RoughSetReducer().fit(table, labels).get_support().tolist() == [False, True, True]


def test_equal_symptoms_with_different_causes():
    found = contradictions([[1, 1], [1, 1], [1, 1], [0, 1]], list("ABAB"), ["smoke", "heat"])
    assert found.to_numpy().tolist() == [["smoke + heat", 3, "A (2), B (1)"]]


def test_rules_drop_idle_conditions_and_keep_needed_ones():
    table = [[1, 0, 0]] * 6 + [[1, 0, 1]] * 3 + [[1, 1, 0]] * 4 + [[0, 1, 0]] * 5
    found = rules(table, ["A"] * 9 + ["B"] * 4 + ["C"] * 5, ["x", "y", "z"]).set_index("if")
    assert found.loc["x"].tolist() == ["A", 13, 9 / 13]
    assert found.loc["x + y"].tolist() == ["B", 4, 1]
    assert "x + z" not in found.index
