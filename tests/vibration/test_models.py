import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score

from railfault import InputError, settings, vibration
from railfault.vibration import MarginSphere, Svdd, Tuned, paper_model, recommended_model, simulate
from railfault.vibration.paper.detector import sweep
from railfault.vibration.peers import NormalOnly
from railfault.vibration.recommended.monitor import alarm_threshold
from railfault.vibration.recommended.views import Template

MODELS = [paper_model, recommended_model]
TRAIN, TEST = simulate(0, normal=36, per_fault=4), simulate(1, normal=30, per_fault=10)
MISFIRE = (TEST.table.state == "misfire").to_numpy()


@pytest.fixture(scope="module", params=MODELS)
def fitted(request):
    return request.param().fit(TRAIN.cycles, TRAIN.y)


def test_every_misfire_scores_above_every_normal_cycle(fitted):
    score = fitted.decision_function(TEST.cycles)
    assert score[MISFIRE].min() > score[TEST.y == 0].max()
    np.testing.assert_array_equal(fitted.predict(TEST.cycles), score > fitted.threshold_)


def test_models_pickle_and_score_each_cycle_on_its_own(fitted):
    score = fitted.decision_function(TEST.cycles)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(fitted)).decision_function(TEST.cycles[7:8]), score[7], 1e-4)


def test_the_unit_does_not_change_the_scores(fitted):
    in_g = clone(fitted).fit(TRAIN.cycles / 9.81, TRAIN.y).decision_function(TEST.cycles / 9.81)
    np.testing.assert_allclose(in_g, fitted.decision_function(TEST.cycles), atol=1e-4)


def test_a_dead_sensor_raises_an_alarm_and_a_clipped_one_gets_a_score(fitted):
    assert fitted.predict(np.zeros((1, 1024))).tolist() == [1]
    assert np.isfinite(fitted.decision_function(TEST.cycles.clip(-2, 2))).all()


def test_cycles_of_another_length_are_refused(fitted):
    with pytest.raises(InputError, match="1024 points"):
        fitted.predict(TEST.cycles[:, :512])


@pytest.mark.parametrize("make", MODELS)
@pytest.mark.parametrize("examples", [0, 1, 2])
def test_few_examples_and_duplicate_rows_are_enough(make, examples):
    rows = np.r_[0:20, 0:5, 36 : 36 + examples]
    score = make().fit(TRAIN.cycles[rows], TRAIN.y[rows]).decision_function(TEST.cycles)
    assert np.median(score[MISFIRE]) > score[TEST.y == 0].max()


@pytest.mark.parametrize("make", MODELS)
def test_labels_must_be_zero_or_one(make):
    with pytest.raises(InputError, match=r"0 \(normal\)"):
        make().fit(TRAIN.cycles, 1 - 2 * TRAIN.y)


def test_the_settings_are_the_models_defaults():
    model = settings.defaults("vibration")["model"]
    for given, make in [(model, paper_model), (model["recommended"], recommended_model)]:
        for key, value in make().get_params().items():
            assert key == "random_state" or given[key] == (list(value) if isinstance(value, tuple) else value)


def test_k_is_the_papers_unless_that_is_infeasible():
    assert paper_model().fit(TRAIN.cycles, TRAIN.y).sphere_.K == 30
    assert pytest.approx(2 * 4 / (0.01 * 40) + 1) == paper_model().fit(TRAIN.cycles[:40], TRAIN.y[:40]).sphere_.K
    with pytest.raises(InputError, match="K ≤ 21"):
        paper_model(K=30).fit(TRAIN.cycles[:40], TRAIN.y[:40])


@pytest.mark.parametrize(
    ("params", "cycles", "message"),
    [
        ({}, np.ones((20, 1024)), "flat"),
        ({}, TRAIN.cycles[:3], "at least 6"),
        ({"false_alarm": 5}, TRAIN.cycles, "between 0 and 1"),
        ({"views": ["smell"]}, TRAIN.cycles, "spectrum, timing"),
    ],
)
def test_the_monitor_names_what_it_cannot_use(params, cycles, message):
    with pytest.raises(InputError, match=message):
        recommended_model(**params).fit(cycles)


@pytest.mark.parametrize("points", [16, 100, 333])
def test_the_monitor_takes_cycles_of_any_length(points):
    x = np.random.default_rng(0).normal(size=(40, points))
    assert recommended_model().fit(x[:30]).predict(30 * x[30:]).all()


@pytest.mark.parametrize(("count", "rate"), [(99, 0.05), (30, 0.01)])
def test_the_threshold_gives_its_rate(count, rate):
    from scipy.special import ndtr

    rng = np.random.default_rng(0)
    exceeded = [ndtr(-alarm_threshold(rng.normal(size=count), rate)) for _ in range(2000)]
    assert np.mean(exceeded) == pytest.approx(rate, rel=0.3)


def test_noise_with_nothing_to_align_keeps_to_the_false_alarm_rate():
    x = np.random.default_rng(0).normal(size=(900, 256))
    assert 0.1 < recommended_model(false_alarm=0.2).fit(x[:200]).predict(x[200:]).mean() < 0.25


def test_the_waveform_has_a_vote_only_where_cycles_share_one():
    rng = np.random.default_rng(0)
    noise, shape = rng.normal(size=(90, 256)), rng.normal(size=256)
    for shared, (low, high) in [(0, (0, 0.3)), (1, (0.7, 1.4))]:
        x = noise + shared * shape
        spread = recommended_model().fit(x[:60]).evidence(x[60:]).std()
        assert low < spread.waveform / spread.spectrum < high


def test_the_template_undoes_shifts_and_an_error_of_speed():
    rng = np.random.default_rng(0)
    shape = rng.normal(size=1024)
    normal = np.array([np.roll(shape, rng.integers(1024)) + rng.normal(size=1024) for _ in range(20)])
    fast = vibration.cut_cycles(np.tile(shape, 3)[300:], 1024, 120 * 1.007)[:1]

    def match(tolerance):
        aligned = Template(normal, tolerance, rng).align(np.r_[[shape], fast])[1]
        return np.corrcoef(aligned)[0, 1]

    assert match(0) < 0.4 < 0.7 < match(0.01)


def test_a_sweep_agrees_with_scikit_learn_and_skips_the_infeasible():
    X = vibration.band_energies(TRAIN.cycles)
    curve = sweep(MarginSphere(K=10), X, TRAIN.y, "nu", [0.01, 0.5], folds=3)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    scorer = lambda model, X, y: roc_auc_score(y, model.decision_function(X))  # noqa: E731
    assert curve.AUC[0.01] == pytest.approx(
        cross_val_score(MarginSphere(K=10), X, TRAIN.y, cv=folds, scoring=scorer).mean()
    )
    assert curve.loc[0.5].isna().all()


def test_tuning_finds_the_scale_of_the_classes():
    X, y = vibration.banana()
    tuned = Tuned(MarginSphere(), folds=3, grids={"sigma": [0.01, 4, 400], "K": [5]}).fit(X, y)
    assert tuned.sphere_.sigma == 4
    assert tuned.steps_.parameter.tolist() == ["sigma", "K"] * 2


def test_tuning_makes_do_with_two_abnormal_cycles_but_not_one():
    X, y = vibration.banana(normal=30, abnormal=2)
    assert set(Tuned(Svdd()).fit(X / 20, y).curves_) == {"sigma", "nu"}
    with pytest.raises(InputError, match="two abnormal"):
        Tuned(MarginSphere()).fit(X[:-1], y[:-1])


@pytest.mark.parametrize(("kind", "name"), [("knn", "KNN"), ("svm", "OCSVM")])
def test_the_peers_agree_with_pyod(kind, name):
    theirs = getattr(pytest.importorskip(f"pyod.models.{name.lower()}"), name)()
    X, new = (vibration.band_energies(data.cycles) for data in (TRAIN, TEST))
    mean, spread = X[:36].mean(axis=0), X[:36].std(axis=0)
    expected = theirs.fit((X[:36] - mean) / spread).decision_function((new - mean) / spread)
    np.testing.assert_allclose(NormalOnly(kind).fit(X, TRAIN.y).decision_function(new), expected, atol=1e-9)


def test_the_list_names_the_band_of_an_added_tone(fitted):
    data = simulate(2, normal=4, per_fault=0)
    data.cycles[2] += 30 * np.sin(2 * np.pi * 2640 * np.arange(1024) / 7680)
    alarms = vibration.alarm_list(fitted, TRAIN.cycles[:36], data)
    assert alarms.loc[2, ["cycle", "alarm", "band_low_hz", "band_high_hz"]].tolist() == [3, 1, 2400, 2880]
    assert alarms.time_s[2] == pytest.approx(2 * 120 / 900)
    assert vibration.by_recording(alarms).alarms.tolist() == [alarms.alarm.sum()]


def test_a_speed_that_was_not_trained_on_is_pointed_out():
    assert vibration.untrained_speeds(TRAIN, simulate(normal=1, per_fault=0, rpm=[905, 1000])) == ["normal, 1000"]
