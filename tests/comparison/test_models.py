"""The comparison against planted truths."""

import numpy as np
import pytest
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import GroupKFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from railfault.comparison import Comparison, Split, Task, Unsuited, resampling


class Regression(Task):
    """`data` is X, y and each row's unit."""

    def fit(self, model, split):
        return model.fit(self.data[0][split.train], self.data[1][split.train])

    def predict(self, model, split):
        return model.predict(self.data[0][split.test])

    def true_values(self, split):
        return self.data[1][split.test]

    def units(self, split):
        return self.data[2][split.test]

    def error(self, truth, predicted):
        return np.abs(truth - predicted).mean()


class Reading(BaseEstimator):
    """One sensor's reading of the truth, less the offset that it had in training."""

    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.offset_ = np.mean(X[:, self.column] - y)
        return self

    def predict(self, X):
        return X[:, self.column] - self.offset_


def planted(kind, seed, units=30):
    """Sensors 0 and 1 are equally good, and sensor 2 is four times as noisy. A unit's rows share their noise."""
    rng = np.random.default_rng(seed)
    unit = np.arange(units).repeat(4) if kind in ("groups", "months") else np.arange(4 * units)
    noise = rng.normal(size=(unit.max() + 1, 3))[unit] + 0.3 * rng.normal(size=(len(unit), 3))
    y = rng.normal(size=len(unit))
    rows = np.arange(len(y))
    splits = {
        "later": lambda: [np.split(rows, [len(rows) // 2])],
        "groups": lambda: GroupKFold(5).split(rows, groups=unit),
        "months": lambda: [(rows[unit < month], rows[unit == month]) for month in range(10, units)],
        "draws": lambda: [(rng.permutation(rows[:60])[:30], rows[60:]) for _ in range(3)],
        "random": lambda: ShuffleSplit(15, test_size=0.3, random_state=seed).split(rows),
    }[kind]()
    data = y[:, None] + noise * [1, 1, 4], y, unit
    return Regression(data, [Split(*split) for split in splits], overlapping=kind == "random")


def compared(tasks, **options):
    comparison = Comparison(tasks, **options)
    for column, name in enumerate("abc"):
        comparison.add(name, Reading(column))
    return comparison


@pytest.mark.parametrize("kind", ["later", "groups", "months", "draws", "random", "simulations"])
def test_equal_models_are_seldom_told_apart_and_a_large_gap_is_found(kind, monkeypatch):
    monkeypatch.setattr(resampling, "RESAMPLES", 60)
    false_verdicts = found = 0
    for seed in range(150):
        tasks = [planted("later", 3 * seed + i) for i in range(3)] if kind == "simulations" else planted(kind, seed)
        comparison = compared(tasks)
        false_verdicts += comparison.compare("a", "b").verdict != "cannot be told"
        found += comparison.compare("a", "c").verdict == "holds"
    assert false_verdicts <= stats.binom.ppf(0.99, 150, 0.05)
    assert found >= 0.9 * 150


def test_the_interval_is_the_paired_t_interval():
    comparison = compared(task := planted("later", 0))
    errors = {name: np.abs(predicted - task.truth) for name, predicted in comparison.predictions.items()}
    expected = stats.ttest_rel(errors["a"], errors["b"]).confidence_interval()
    difference = comparison.compare("a", "b")
    assert difference.estimate == pytest.approx(np.mean(expected))
    assert difference.high - difference.low == pytest.approx(expected.high - expected.low, rel=0.1)


def test_repeating_a_deterministic_model_never_narrows_an_interval():
    task = planted("later", 0)
    assert compared([task] * 5).compare("a", "b") == pytest.approx(compared(task).compare("a", "b"))


def test_the_spread_over_seeds_widens_an_interval():
    class Erratic(Reading):
        def __init__(self, column=0, random_state=None):
            self.column = column
            self.random_state = random_state

        def predict(self, X):
            return super().predict(X) + 3 * (self.random_state % 2)

    comparison = compared([planted("later", 0)] * 2)
    comparison.add("erratic", Erratic())
    assert comparison.compare("erratic", "a").estimate > 1
    assert comparison.compare("erratic", "a").verdict == "cannot be told"


def test_too_few_units_decide_nothing():
    assert compared(planted("groups", 0, units=5)).compare("a", "c").verdict == "cannot be told"


def test_a_pipelines_steps_are_seeded():
    def error(seed):
        comparison = Comparison(planted("later", 0), seed)
        comparison.add("mine", make_pipeline(StandardScaler(), ExtraTreesRegressor(2)), "extra")
        return comparison.metrics["mine"]["error"]

    assert error(1) == error(1) != error(2)


def test_a_model_that_cannot_run_is_left_out_with_its_reason():
    class Greedy(Reading):
        def fit(self, X, y):
            raise Unsuited("needs more rows")

    comparison = compared(planted("later", 0))
    comparison.add("greedy", Greedy())
    assert comparison.skipped == {"greedy": "needs more rows"}
    assert comparison.against("a", "c", "greedy").verdict == "cannot be told"


def test_jobs_share_the_fit_of_a_model_that_they_have_in_common(tmp_path, monkeypatch):
    first = compared(planted("groups", 0), cache=tmp_path)
    monkeypatch.setattr(Reading, "fit", lambda *_: pytest.fail("fitted again"))
    assert compared(planted("groups", 0), cache=tmp_path).metrics == first.metrics
    with pytest.raises(pytest.fail.Exception):
        compared(planted("groups", 1), cache=tmp_path)


def test_the_same_predictions_under_another_error():
    comparison = compared(task := planted("later", 0))
    squared = comparison.rescored(lambda truth, predicted: np.mean((truth - predicted) ** 2), "MSE")
    assert squared.metrics["a"]["error"] == pytest.approx(np.mean((comparison.predictions["a"] - task.truth) ** 2))
    assert comparison.metrics["a"]["error"] == pytest.approx(task.score(Reading(0)))
