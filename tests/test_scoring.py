import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from railfault.scoring import Scoreboard, all_of, auc, mean_interval


def mean_error(truth, predicted):
    return np.abs(truth - predicted).mean()


@pytest.mark.parametrize("seed", range(5))
def test_auc_with_ties_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    y, score = rng.random(60) < 0.3, rng.integers(5, size=60)
    assert auc(y, score) == pytest.approx(roc_auc_score(y, score))


def test_the_mean_interval_is_students():
    values = np.random.default_rng(0).normal(-1, 1, 12)
    assert mean_interval(values)[1:] == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert [mean_interval(v).verdict for v in (values, -values, values[:1])] == ["holds", "fails", "cannot be told"]
    assert [all_of("holds", other) for other in ("holds", "fails")] == ["holds", "fails"]


def test_pairing_finds_a_difference_that_separate_intervals_hide():
    errors = np.random.default_rng(0).exponential(size=400)
    board = Scoreboard(np.zeros(400), mean_error, "MAE", resamples=2000)
    board.add("a", errors, "recommended")
    board.add("b", errors + 0.01)
    table = board.table()
    assert table.high["a"] - table.low["a"] == pytest.approx(2 * 1.96 * stats.sem(errors), rel=0.1)
    assert table.high["a"] > table.low["b"]
    assert board.compare("a", "b") == pytest.approx((-0.01, -0.01, -0.01))


def test_a_handful_of_rows_decides_nothing():
    board = Scoreboard(np.zeros(3), mean_error, "MAE")
    board.add("a", np.zeros(3))
    board.add("b", np.ones(3))
    assert board.compare("a", "b").verdict == "cannot be told"


def test_copies_of_a_unit_add_no_certainty():
    errors = np.random.default_rng(0).exponential(size=30)
    once = Scoreboard(np.zeros(30), mean_error, "MAE")
    copied = Scoreboard(np.zeros(300), mean_error, "MAE", groups=np.arange(30).repeat(10))
    once.add("a", errors)
    copied.add("a", errors.repeat(10))
    assert copied.table().low["a"] == pytest.approx(once.table().low["a"])
