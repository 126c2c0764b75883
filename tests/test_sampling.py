import numpy as np
import pytest

from railfault.sampling import sample_rows


@pytest.mark.parametrize("seed", range(10))
def test_each_class_keeps_its_share_and_the_rare_one_its_least(seed):
    labels = np.random.default_rng(seed).permutation(np.repeat(list("abc"), [6000, 3990, 10]))
    rows = sample_rows(labels, 100, seed, least=5)
    assert len(set(rows)) == 100
    assert (np.diff(rows) > 0).all()
    assert np.unique(labels[rows], return_counts=True)[1].tolist() == [57, 38, 5]


def test_few_rows_are_all_kept():
    assert sample_rows(5, 10).tolist() == [0, 1, 2, 3, 4]
    assert len(sample_rows(50, 10)) == 10
