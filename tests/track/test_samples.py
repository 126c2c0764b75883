import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from railfault import InputError, settings, track
from railfault.track.evaluation import papers_task, split_in_time, task


def panel(values, **columns):
    dates = pd.date_range("2024-01-01", periods=len(values), freq="60D")
    return pd.DataFrame({"segment": "a", "date": dates, "value": values, **columns})


def test_pairs_start_from_a_pass_and_equality_fails():
    inspections = panel([12, 14, 15, 16, 9, 10], maintained=[0, 0, 0, 0, 1, 0])
    X, y = track.make_samples(inspections[::-1], 15)
    assert (X.margin.tolist(), y.tolist(), X.days.tolist()) == ([3, 1, 6], [0, 1, 0], [60] * 3)
    assert track.increments(inspections, X).tolist() == [2, 1, 1]
    history = X.iloc[-1]
    assert (history.past_days_1, history.past_days_2, history.past_days_5) == (0, 60, 0)
    assert history.past_step_2 == pytest.approx(np.log(16 / 15))


def test_the_papers_variables():
    sharp = panel([1, 2], radius=400, gradient=-6, slab=True, rail=50, braking=False)
    straight = panel([1, 2], radius=np.nan, gradient=12, slab=False, rail=60, braking=True).assign(segment="b")
    X, _ = track.make_samples(pd.concat([sharp, straight]), 15)
    assert X.filter(regex="^X").to_numpy().tolist() == [[0.5, 0.5, 1, 1, 0, 0], [0, 1, 0, 0, 1, 1]]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("log", [[], ["maintained"]])
def test_no_feature_changes_when_later_inspections_do(seed, log):
    line = track.simulate(seed, segments=40, inspections=10).drop(columns=log)
    cut = line.date.unique()[3 + seed]
    later, changed = line.date > cut, line.copy()
    changed.loc[later, "value"] *= np.random.default_rng(seed).uniform(1, 3, later.sum())
    changed.loc[later, "gradient"] = 99
    before, after = (track.make_samples(table, 15)[0].loc[pd.IndexSlice[:, :cut], :] for table in (line, changed))
    common = before.index.intersection(after.index)  # only the outcome of a pair can decide that it was maintained
    assert len(common) >= len(before) - 5 > 100
    pd.testing.assert_frame_equal(before.loc[common], after.loc[common])
    latest = track.latest_samples(line[~later], 15, days=before.days.iloc[-1])
    last = before.query("date == @cut")
    pd.testing.assert_frame_equal(last.drop(columns="days"), latest.loc[last.index].drop(columns="days"))


@pytest.mark.parametrize("noise", [0.1, 0.25, 0.5])
def test_the_rule_tells_tamping_from_noise(noise):
    line = track.find_maintenance(track.simulate(1, noise=noise))
    found = track.find_maintenance(line.drop(columns="maintained")).maintained
    assert found[~line.maintained].mean() < 0.002
    assert found[line.maintained & (line.value.shift() >= 15)].mean() > 0.9


def test_zeros_are_unmeasured_and_the_worst_of_a_date_counts():
    inspections = pd.concat([panel([10, 0, 12, np.nan, 13]), panel([11])])
    X, _ = track.make_samples(inspections, 15)
    assert (X.value.tolist(), X.days.tolist()) == ([11, 12], [120, 120])


def test_work_noted_on_an_unmeasured_row_still_breaks_the_pair():
    X, _ = track.make_samples(panel([10, 0, 12, 13], maintained=[False, True, False, False]), 15)
    assert X.value.tolist() == [12]


def test_a_limit_column_is_no_covariate_and_others_are():
    X, y = track.make_samples(panel([10, 11], cap=11, days=3, soil="clay"), "cap")
    assert y.tolist() == [1] and "cap" not in X
    assert X[["days", "own_days", "soil"]].iloc[0].tolist() == [60, 3, "clay"]


@pytest.mark.parametrize(("limit", "message"), [(None, "data.limit"), ("cap", "one of the columns"), (0, "above 0")])
def test_a_limit_is_never_guessed(limit, message):
    with pytest.raises(InputError, match=message):
        track.make_samples(panel([10, 11]), limit)


def test_splits():
    X, _ = track.make_samples(track.simulate(segments=20), 15)
    train, test = split_in_time(X)
    dates = X.index.get_level_values("date")
    assert (dates + pd.to_timedelta(X.days.to_numpy(), "D"))[train].max() == dates[test].min()
    line = track.Line(None, pd.Series(np.arange(4672) % 16 == 0), None)
    train, test = papers_task(line, settings.resolve("track").evaluation, 0).splits[0]
    assert (len(train), len(test), sum(test % 16 == 0)) == (3504, 1168, 73)


@pytest.mark.parametrize("split", ["time", "sites"])
def test_the_validation_part_is_cut_from_the_training_part(split):
    line = track.load()
    test, validation = (
        task(line, settings.resolve("track", evaluation={"part": part, "split": split}).evaluation, 0)
        for part in ("test", "validation")
    )
    assert len(validation.splits) == len(test.splits) > 0
    for inner, outer in zip(validation.splits, test.splits):
        assert {*inner.train, *inner.test} <= set(outer.train)
        assert not set(inner.train) & set(inner.test)


def test_a_line_too_short_for_a_validation_part_has_no_random_splits():
    line = track.load({"simulate": {"segments": 4, "inspections": 3}})
    assert not papers_task(line, settings.resolve("track", evaluation={"part": "validation"}).evaluation, 0).splits


def test_a_plain_classifier_is_given_numbers():
    later = task(track.load(), settings.resolve("track").evaluation, 0)
    assert later.score(make_pipeline(PCA(), RidgeClassifier(class_weight="balanced"))) < 0.1


def test_the_simulated_line_has_the_papers_size():
    line = track.simulate()
    assert (line.segment.nunique(), line.date.nunique(), line.date.max()) == (310, 16, pd.Timestamp("2019-04-19"))


def test_defect_history_ignores_later_tags():
    days = pd.Timestamp("2010-01-01") + pd.to_timedelta([0, 100, 103, 200, 200], "D")
    fixed = {"line": "1", "track": "0", "type": "DIP", "class": 5, "length": 5, "curve": False, "speed": 70}
    tags = pd.DataFrame({"date": days, "mile": [1, 1.01, 1.01, 1.02, 1.4], "amplitude": -1.3, "passenger": 0} | fixed)
    calm, y_calm, _ = track.defect_samples(tags.assign(red=False))
    X, y, _ = track.defect_samples(tags.assign(red=days == days[-1]))
    assert (X.days.tolist(), y.tolist(), y_calm.tolist()) == ([100, 100, 97], [0, 1, 1], [0, 0, 0])
    pd.testing.assert_frame_equal(X, calm)


def test_public_recipes(public_data):
    roads = track.load("ltpp_roughness")
    assert (len(roads.y), roads.y.sum()) == (1315, 127)
    defects = track.load("ras2015")
    y = defects.y
    train, test = split_in_time(defects.X, start="2012-01-01")
    assert (len(y), y.sum(), len(train), len(test)) == (7384, 2325, 5347, 1726)


def test_a_segment_that_missed_inspections_is_forecast_to_the_lines_next_one():
    dates = pd.date_range("2024-01-01", periods=6, freq="30D")
    rows = [(name, date, 10.0) for name, count in {"a": 6, "b": 4, "c": 6}.items() for date in dates[:count]]
    latest = track.latest_samples(pd.DataFrame(rows, columns=["segment", "date", "value"]), limit=15, days=30)
    assert latest["days"].tolist() == [30, 90, 30]
