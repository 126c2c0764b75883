import pandas as pd
import pytest
from scipy import stats

from railfault.report import comparison

OURS, THEIRS = [0.10, 0.30, 0.50], [0.12, 0.33, 0.52]
SUMMARY = pd.DataFrame(
    {"study": "s", "data": "d", "model.k": k, "seed": seed, "model": model, "role": role, "error": k * errors[seed]}
    | {"low": 0, "high": 1, "error is": "e", "run": f"{k},{seed}"}
    for k in (1, 2)
    for seed in range(3)
    for model, role, errors in (("other", "peer", THEIRS), ("ours", "recommended", OURS))
)


def test_means_are_over_seeds_at_each_setting():
    means = comparison.means(SUMMARY).set_index(["model.k", "model"])
    assert means.error[2, "ours"] == pytest.approx(0.6)
    assert means.high[1, "ours"] == pytest.approx(stats.ttest_1samp(OURS, 0).confidence_interval().high)


def test_differences_are_paired_by_seed():
    first = comparison.differences(SUMMARY).iloc[0]
    assert (first.model, first.against, first["the model is"]) == ("ours", "other", "better than")
    assert (first.low, first.high) == pytest.approx(tuple(stats.ttest_rel(OURS, THEIRS).confidence_interval()))


def test_the_plot_has_a_panel_for_each_setting_that_varied():
    (axes,) = comparison.plot(SUMMARY).axes
    assert axes.get_xlabel() == "model.k"
    assert axes.containers[1][0].get_ydata().tolist() == pytest.approx([0.3, 0.6])
