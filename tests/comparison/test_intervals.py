import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from railfault.comparison import Difference, Differences, auc, mean_interval
from railfault.report.verdicts import judge


@pytest.mark.parametrize("seed", range(5))
def test_auc_with_ties_is_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    y, score = rng.random(60) < 0.3, rng.integers(5, size=60)
    assert auc(y, score) == pytest.approx(roc_auc_score(y, score))


def test_the_mean_interval_is_students():
    values = np.random.default_rng(0).normal(-1, 1, 12)
    assert mean_interval(values)[1:] == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert [mean_interval(v).verdict for v in (values, -values, values[:1])] == ["holds", "fails", "cannot be told"]


def test_nadeau_and_bengios_correction_by_hand():
    # The variance is 1, so the error is the root of 1/3 + 30/70, and Student's t for two degrees is 4.3027.
    assert mean_interval([1, 2, 3], overlap=30 / 70).high == pytest.approx(2 + 4.3027 * 0.87287, abs=1e-3)


def test_a_claim_needs_all_its_parts_and_cannot_fail_on_our_own_guess():
    better, unclear, worse = Difference(-2, -3, -1), Difference(0, -1, 1), Difference(2, 1, 3)
    found = [Differences(a=better, b=other) for other in (better, unclear, worse)]
    assert [judge("c", each).verdict for each in found] == ["holds", "cannot be told", "fails"]
    assert [judge("c", each, rests_on="our guess").verdict for each in found] == ["holds", *["cannot be told"] * 2]
