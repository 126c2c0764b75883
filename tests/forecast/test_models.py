import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import TimeSeriesSplit, cross_val_score
from sklearn.utils.estimator_checks import check_estimator
from statsmodels.tsa.holtwinters import SimpleExpSmoothing

from railfault import InputError, forecast, settings
from railfault.comparison import HOLDS, UNCLEAR, Comparison
from railfault.forecast import backtest, by_month, evaluation, recommended_model, relative_mae
from railfault.forecast.evaluation.backtest import interval_score


def monthly(values):
    return pd.DataFrame(np.asarray(values, float), pd.period_range("2015-01", periods=len(values), freq="M"))


MODELS = [recommended_model(), forecast.Arima(), forecast.Ets(), forecast.Theta(), forecast.SafetyStock()]
MODELS += [forecast.paper_model(epochs=50)]
AWKWARD = {
    "constant": ([7] * 40, 6.99, 7.01),
    "all zero": ([0] * 40, 0, 1e-6),
    "sparse": ([0, 0, 0, 1, 0, 0, 0, 0, 0, 2] * 4, 0, 2.5),
    "falls to zero": ([*range(30, 0, -1), *[0] * 10], 0, 12),
    "with gaps": ([5, 6, np.nan, 5, 7] * 8, 4, 8),
}


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_series_get_sensible_forecasts(model, case):
    values, least, most = AWKWARD[case]
    ahead = model.fit(monthly(values)).predict(12)
    assert ahead.index[0] == pd.Period("2018-05")
    assert ahead[0].between(least, most).all()


NEEDS_PERIODS = "a forecaster learns from a frame by month or week, and the check fits on a bare X and y"
EXPECTED_FAILURES = dict.fromkeys(
    [
        "check_estimators_overwrite_params",
        "check_dont_overwrite_parameters",
        "check_estimators_fit_returns_self",
        "check_readonly_memmap_input",
        "check_n_features_in_after_fitting",
        "check_positive_only_tag_during_fit",
        "check_fit_score_takes_y",
    ],
    NEEDS_PERIODS,
) | {"check_estimators_unfitted": "`predict` takes a horizon, and the check passes it rows"}


@pytest.mark.parametrize(
    "model", [*MODELS, forecast.Mean(), forecast.LastValue()], ids=lambda model: type(model).__name__
)
def test_scikit_learn_s_conventions(model):
    """The legacy checks all fit on arrays, and so cannot apply."""
    results = check_estimator(clone(model), legacy=False, expected_failed_checks=EXPECTED_FAILURES)
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == set(EXPECTED_FAILURES)


def test_cross_val_score_forecasts_as_far_as_the_test_fold():
    counts = monthly(np.random.default_rng(5).poisson([20, 9], (36, 2)))
    folds = TimeSeriesSplit(2, test_size=6)
    scores = cross_val_score(recommended_model(), counts, counts, scoring="neg_mean_absolute_error", cv=folds)
    errors = [recommended_model().fit(counts[:t]).predict(6) - counts[t : t + 6] for t in (24, 30)]
    np.testing.assert_allclose(-scores, np.abs(errors).mean(axis=(1, 2)))


def test_a_short_series_says_how_many_months_are_needed():
    with pytest.raises(forecast.TooShort, match="needs 12 months"):
        forecast.paper_model().fit(monthly([1, 2, 3]))
    assert recommended_model().fit(monthly([4])).predict(1).iloc[0, 0] == pytest.approx(4)


@pytest.mark.parametrize("counts", [pd.DataFrame({"a": [1, 2]}), monthly([1, -2]), monthly([1, np.inf])])
def test_bad_counts_are_refused(counts):
    with pytest.raises(InputError):
        recommended_model().fit(counts)


def test_one_smoother_is_statsmodels_on_roots():
    y = np.random.default_rng(0).poisson(20, 30)
    ours = recommended_model(level_gains=[0.5], trend_gains=[0], seasonal=False).fit(monthly(y)).predict(1)
    z = np.sqrt(y + 3 / 8)
    level = SimpleExpSmoothing(z, "known", z[0]).fit(0.5, optimized=False).forecast(1)
    np.testing.assert_allclose(ours[0], level**2 - 3 / 8)


def test_intervals_and_spares_keep_their_promise_on_poisson_counts():
    rng = np.random.default_rng(1)
    rates = rng.uniform(5, 60, 3000)
    model = recommended_model().fit(monthly(rng.poisson(rates, (60, 3000))))
    for level in (0.8, 0.95):
        low, high = (frame.iloc[0] for frame in model.predict_interval(1, level))
        covered = stats.poisson.cdf(high, rates) - stats.poisson.cdf(np.ceil(low) - 1, rates)
        assert covered.mean() == pytest.approx(level, abs=0.025)
    assert stats.poisson.cdf(model.spares(3, 0.95), 3 * rates).mean() == pytest.approx(0.95, abs=0.025)


def test_a_real_season_is_used_and_noise_is_not_taken_for_one():
    rng = np.random.default_rng(2)
    mean = 40 + 20 * np.sin(np.arange(72) * np.pi / 6)
    ahead = recommended_model().fit(monthly(rng.poisson(mean[:60]))).predict(12)
    assert np.abs(ahead[0] - mean[60:]).mean() < 5
    flat = recommended_model().fit(monthly(rng.poisson(40, (60, 200)))).predict(12)
    assert flat.std().mean() < 0.5


@pytest.mark.parametrize("model", [recommended_model(), forecast.Mean(), forecast.paper_model(max_epochs=3)])
def test_a_backtest_never_sees_the_months_that_it_forecasts(model):
    counts = monthly(np.random.default_rng(3).poisson(9, (30, 2)))
    changed = counts.copy()
    changed.iloc[-3:] += 50
    first, second = (backtest(model, frame, 6, 2, refit_every=2) for frame in (counts, changed))
    known = first.origin < counts.index[-3]
    assert first.forecast[known].equals(second.forecast[known])
    assert not first.forecast[~known].equals(second.forecast[~known])


def test_the_error_by_hand():
    results = backtest(forecast.Mean(), monthly([[2, 1], [4, 1], [6, 3], [2, 1]]), origins=2)
    # First series: the mean errs by 3 and 2, the last value by 2 and 4. Second: by 2 and 2/3, against 2 and 2.
    assert relative_mae(by_month(results, ["actual", "last"]), by_month(results)) == pytest.approx(
        np.sqrt(5 / 6 * 2 / 3)
    )
    np.testing.assert_allclose(forecast.accuracy([1, 2, 3], [1, 2, 5]), [np.sqrt(4 / 3), 2 / 3, -1])


def test_the_interval_score_and_the_safety_stock_by_hand():
    scores = interval_score(np.array([5, 1, 9]), np.full(3, 2), np.full(3, 6), 0.8)
    np.testing.assert_allclose(scores, [4, 14, 34])
    counts = monthly([100] * 6 + [8, 12] * 6)  # mean 10 and standard deviation 2.089 over the last year
    assert forecast.SafetyStock().fit(counts).spares(4, 0.95)[0] == 47  # 40 + 1.645 × 2.089 × 2, rounded up


def test_the_stock_backtest_meets_the_demand_of_the_lead_time_and_a_quarter():
    record = forecast.stock_backtest(forecast.SafetyStock(), monthly([2] * 16 + [3, 3, 3, 3]), lead_time=1)
    assert record.origin.astype(str).tolist() == ["2015-10", "2016-01", "2016-04"]
    assert record[["stock", "demand"]].values.tolist() == [[8, 8], [8, 9], [8, 12]]


def task_of(counts, **given):
    return evaluation.task(forecast.Failures(counts), settings.resolve("forecast", evaluation=given).evaluation)


def test_the_task_scores_as_the_backtest_does_and_validation_stops_before_the_test():
    counts = monthly(np.random.default_rng(4).poisson([20, 9], (36, 2)))
    task = task_of(counts)
    results = backtest(forecast.Mean(), counts, 12)
    assert task.score(forecast.Mean()) == relative_mae(by_month(results, ["actual", "last"]), by_month(results))
    assert task_of(counts, part="validation").data.index[-1] < counts.index[task.tested[0]]
    totals = np.array([counts[t : t + 3].sum() for t in range(24, 34)])
    ours = np.abs(totals - [3 * counts[:t].mean() for t in range(24, 34)]).sum(axis=0)
    naive = np.abs(totals - 3 * counts[23:33].to_numpy()).sum(axis=0)
    assert task.details(task.fit_all(forecast.Mean()))["quarter's total"] == pytest.approx(stats.gmean(ours / naive))


class Noisy(forecast.Mean):
    """The true mean, with an error of its own."""

    def __init__(self, error, stream):
        self.error = error
        self.stream = stream

    def predict(self, horizon=12):
        rng = np.random.default_rng([self.stream, len(self.counts_)])
        return 30 + rng.normal(0, self.error, (horizon, self.counts_.shape[1]))


def test_equal_models_are_seldom_told_apart_and_a_large_gap_is_found():
    verdicts = []
    for seed in range(20):
        comparison = Comparison(task_of(monthly(np.random.default_rng(seed).poisson(30, (60, 3)))))
        comparison.add("one", Noisy(3, 2 * seed))
        comparison.add("its equal", Noisy(3, 2 * seed + 1))
        verdicts.append(comparison.compare("one", "its equal").verdict)
    assert verdicts.count(UNCLEAR) >= 17
    comparison.add("poor", Noisy(15, 99))
    assert comparison.compare("one", "poor").verdict == HOLDS


def test_the_simulator_follows_its_law():
    ageless = forecast.simulate(gates=6000, shape=1.0).failures / 6000
    assert ageless.mean() == pytest.approx(1 / 60, rel=0.1)
    ageing = forecast.simulate(seed=1).failures
    assert len(ageing) == 70
    assert ageing[-20:].mean() > 2 * ageing[:20].mean()


def test_the_toronto_log_has_its_published_shape(public_data):
    from railfault.tables import Ledger

    ledger = Ledger()
    counts = forecast.load("ttc_subway", ledger=ledger).counts
    assert counts.shape == (84, 15)
    assert ledger.sources[["rows used", "rows left out"]].sum(axis=None) == 140_422
    assert (ledger.left_out.reason == "a repeat of an earlier row").sum() == 174
    assert counts.sum(axis=None) == ledger.sources["rows used"].sum()
