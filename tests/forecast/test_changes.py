import numpy as np
import pandas as pd
import pytest
from scipy import stats

from railfault import forecast


def fitted(values):
    months = pd.period_range("2020-01", periods=len(values), freq="M")
    return forecast.recommended_model().fit(pd.DataFrame(np.asarray(values, float), months))


@pytest.mark.parametrize(("old", "new"), [(10, 40), (40, 8), (20, 45), (100, 160), (0.2, 9), (12, 0)])
@pytest.mark.parametrize("months", [3, 8])
def test_a_new_level_is_followed_and_dated(old, new, months):
    counts = np.random.default_rng(0).poisson(old, (36, 100))
    counts[-months:] = new
    model = fitted(counts)
    assert model.shifts_.iloc[-months].mean() > 0.85
    assert np.isclose(model.predict(1).iloc[0], new, rtol=0.1, atol=0.5).mean() > 0.9
    assert model.spares().median() >= 3 * new
    assert model.spares().median() < 4.5 * new + 8


def test_a_change_in_one_series_leaves_the_others_alone():
    counts = np.random.default_rng(1).poisson([10, 6, 12, 20, 9, 15], (36, 6))
    before = fitted(counts)
    counts[-3:, 0] = 40, 42, 41
    after = fitted(counts)
    assert after.shifts_.sum().tolist() == [1, 0, 0, 0, 0, 0]
    np.testing.assert_allclose(after.predict(1).iloc[0, 1:], before.predict(1).iloc[0, 1:], rtol=0.03)


@pytest.mark.parametrize("month", [0, 17, 33, 34, 35])
@pytest.mark.parametrize(("usual", "wild"), [(15, 1500), (15, 70), (60, 0), (0.5, 30)])
def test_a_wild_month_counts_as_unrecorded(month, usual, wild):
    counts = np.random.default_rng(month).poisson(usual, (36, 1)).astype(float)
    counts[month] = wild
    model = fitted(counts)
    counts[month] = np.nan
    without = fitted(counts)
    assert np.flatnonzero(model.wild_).tolist() == [month]
    assert model.predict(3).equals(without.predict(3))
    assert model.spares().equals(without.spares())
    assert model.unsettled_[0] == (month == 35)


def test_rates_are_screened_like_counts():
    rates = np.random.default_rng(2).poisson(20, 36) / 237
    rates[30] *= 10
    model = fitted(rates)
    assert np.flatnonzero(model.wild_).tolist() == [30]
    assert model.predict(1).iloc[0, 0] == pytest.approx(20 / 237, rel=0.15)


def test_two_odd_months_at_the_end_are_used_and_flagged():
    model = fitted([10, 12, 9] * 10 + [40, 42])
    assert model.unsettled_[0]
    assert not model.wild_[0].any()
    assert 15 < model.predict(1).iloc[0, 0] < 42


@pytest.mark.parametrize(
    "mean",
    [
        np.full(48, 0.3),
        np.full(48, 20),
        np.linspace(10, 100, 48),
        np.tile([60] + [15] * 11, 4),
        np.tile([10] * 5 + [40] * 3 + [10] * 4, 4),
    ],
    ids=["rare", "steady", "trend", "every January", "every summer"],
)
def test_noise_trends_and_seasons_are_seldom_taken_for_changes(mean):
    model = fitted(np.random.default_rng(3).poisson(mean[:, None], (48, 300)))
    assert model.wild_.any().mean() < 0.03
    assert model.shifts_.any().mean() < 0.08


def test_demand_that_comes_in_lumps_is_stocked_for():
    model = fitted([0, 0, 0, 12, 0, 0, 0, 0, 0, 10, 0, 0, 0, 0, 0, 0, 13, 0, 0, 0, 0, 11, 0, 0, 0, 0])
    assert not model.wild_[0].any()
    assert model.spares()[0] >= 10


@pytest.mark.parametrize("months", [24, 30, 48])
@pytest.mark.parametrize(
    "year",
    [[50] * 3 + [3] * 9, [80] + [6] * 11, [25] * 4 + [0] * 8],
    ids=["one quarter", "one month", "none out of season"],
)
@pytest.mark.parametrize("steady", [0, 300], ids=["among its like", "among steady parts"])
def test_a_sharp_season_is_stocked_for_in_full(months, year, steady):
    mean = np.tile(year, 4)[-months:]  # the peak comes next
    means = np.column_stack([mean] * 100 + [np.full(months, 15)] * steady)
    model = fitted(np.random.default_rng(4).poisson(means))
    demand = sum(year[:3])
    assert model.predict(3).sum()[:100].mean() == pytest.approx(demand, rel=0.1)
    assert 0.88 < stats.poisson.cdf(model.spares()[:100], demand).mean() < 0.995
    assert model.shifts_.any().mean() < 0.03


def test_a_season_survives_an_unrecorded_month():
    counts = np.random.default_rng(4).poisson(np.tile([50] * 3 + [3] * 9, 2)).astype(float)
    counts[13] = np.nan
    assert fitted(counts).predict(3)[0].sum() == pytest.approx(150, rel=0.2)


def test_hard_and_mild_winters_are_not_changes_of_level():
    mean = np.where(np.arange(48) % 12 < 3, np.repeat([35, 60, 45, 30], 12), 4)
    assert fitted(np.random.default_rng(5).poisson(mean[:, None], (48, 100))).shifts_.any().mean() < 0.1


def test_a_month_seen_once_makes_no_season():
    counts = np.random.default_rng(6).poisson(15, (20, 100))
    counts[9] = 150
    model = fitted(counts)
    assert model.wild_.iloc[9].all()
    assert model.predict(12).max().mean() < 18


@pytest.mark.parametrize("since", [[30], [28, 33], [4, 30], [9, 11, 8, 12], [20, np.nan]])
def test_a_new_part_has_no_history_before_its_first_failure(since):
    model = fitted([0] * 24 + since)
    alone = fitted(since)
    np.testing.assert_allclose(model.predict(3), alone.predict(3))
    assert model.spares().equals(alone.spares())
    assert np.flatnonzero(model.shifts_).tolist() == [24]


@pytest.mark.parametrize("since", [[1], [2], [1, 1], [30, 0], [30, 1], [1, 0, 0, 0, 30]])
def test_a_rare_failure_or_a_past_burst_is_no_new_part(since):
    model = fitted([0] * 24 + since)
    assert not model.unused_[0].any()
    assert model.spares()[0] < 10
