import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from railfault import InputError, settings, vibration
from railfault.vibration import MarginSphere, Svdd, paper_model, recommended_model, simulate
from railfault.vibration.paper.tuning import Tuned, best_on_grid, sweep
from railfault.vibration.peers import MiniRocket, NormalOnly
from railfault.vibration.recommended.judges import Discriminant
from railfault.vibration.recommended.panel import alarm_threshold
from railfault.vibration.recommended.points import has_spike, operating_points
from railfault.vibration.recommended.views import Template, impulses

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
        ({"views": ["smell"]}, TRAIN.cycles, "spectrum, impulses"),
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
    assert 0.08 < recommended_model(false_alarm=0.2).fit(x[:200]).predict(x[200:]).mean() < 0.25


def test_a_changed_waveform_with_the_same_spectrum_raises_an_alarm():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 256)) + 2 * rng.normal(size=256)
    monitor = recommended_model().fit(x[:60])
    backwards = x[60:, ::-1]
    assert monitor.predict(x[60:]).mean() < 0.1 < 0.9 < monitor.predict(backwards).mean()
    assert monitor.evidence(backwards).mean().idxmax() == "waveform"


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


def test_the_whole_grid_agrees_with_a_grid_search(monkeypatch):
    grids = {"sigma": (0.5, 4), "nu": (0.01, 0.05), "K": (2, 5)}
    monkeypatch.setattr("railfault.vibration.paper.tuning.GRIDS", grids)
    X, y = vibration.banana()
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(MarginSphere(), grids, scoring="roc_auc", cv=folds).fit(X, y)
    assert best_on_grid(X, y, folds=3) == (pytest.approx(search.best_score_), 8)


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
    ours = NormalOnly(vibration.band_energies, kind).fit(TRAIN.cycles, TRAIN.y)
    np.testing.assert_allclose(ours.decision_function(TEST.cycles), expected, atol=1e-9)


def test_minirocket_finds_a_misfire():
    score = MiniRocket().fit(TRAIN.cycles, TRAIN.y).decision_function(TEST.cycles)
    assert np.median(score[MISFIRE]) > score[TEST.y == 0].max()


def test_log_energies_see_a_change_of_level_that_shares_cannot():
    louder = 2 * TEST.cycles[:30]
    share, log = (paper_model(energy=energy).fit(TRAIN.cycles[:36]) for energy in ("share", "log"))
    np.testing.assert_allclose(share.decision_function(louder), share.decision_function(TEST.cycles[:30]), atol=1e-6)
    assert log.decision_function(louder).min() > np.quantile(log.decision_function(TEST.cycles[:30]), 0.9)


@pytest.mark.parametrize("scoring", ["roc_auc", None])
def test_a_grid_search_prefers_the_sensible_value(scoring):
    search = GridSearchCV(paper_model(), {"sigma": [1e-4, 0.2]}, scoring=scoring, cv=3, error_score="raise")
    assert search.fit(TRAIN.cycles, TRAIN.y).best_params_ == {"sigma": 0.2}


def test_a_grid_search_scores_the_monitor():
    search = GridSearchCV(recommended_model(views=["spectrum"]), {"false_alarm": [0.01]}, scoring="roc_auc", cv=2)
    assert search.fit(TRAIN.cycles, TRAIN.y).best_score_ > 0.7


LABELS = "y must be 0 and 1, since with other labels it is unclear which class is the normal one"
MESSAGES = "it raises an InputError in our own words"
EXPECTED_FAILURES = {
    "check_estimators_dtypes": LABELS,
    "check_classifier_data_not_an_array": LABELS,
    "check_classifiers_classes": LABELS,
    "check_fit2d_1feature": LABELS,
    "check_supervised_y_2d": "y must be one-dimensional",
    "check_classifiers_one_label": "the one class must be the normal one",
    "check_dtype_object": MESSAGES,
    "check_classifiers_regression_target": MESSAGES,
    "check_classifier_not_supporting_multiclass": MESSAGES,
    "check_fit2d_1sample": MESSAGES,
    "check_fit2d_predict1d": MESSAGES,
}


@pytest.mark.parametrize("sphere", [MarginSphere(sigma=2, K=2), Svdd(sigma=2)])
def test_the_spheres_follow_scikit_learns_conventions(sphere):
    check_estimator(sphere, expected_failed_checks=EXPECTED_FAILURES, on_skip=None)


class OnWideRows:
    """scikit-learn's tables have too few columns to be cycles, so each row is mapped to 32 points."""

    def widened(self, X):
        is_table = isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype.kind in "fi"
        return X @ np.random.default_rng(0).normal(size=(X.shape[1], 32)) if is_table else X

    def fit(self, X, y=None):
        return super().fit(self.widened(X), y)

    def decision_function(self, X):
        return super().decision_function(self.widened(X))


class WideSphere(OnWideRows, vibration.PacketSphere):
    pass


class WideMonitor(OnWideRows, vibration.CycleMonitor):
    pass


WIDENED = "the model sees 32 points, whatever the table's width"
CYCLE_FAILURES = EXPECTED_FAILURES | {
    "check_n_features_in": WIDENED,
    "check_n_features_in_after_fitting": WIDENED,
    "check_classifiers_train": "it also passes lists, which are not widened",
    "check_estimators_nan_inf": "its table has too few normal rows for the monitor",
    "check_complex_data": MESSAGES,
    "check_estimators_empty_data_messages": MESSAGES,
    "check_estimator_sparse_tag": MESSAGES,
    "check_estimator_sparse_array": MESSAGES,
    "check_estimator_sparse_matrix": MESSAGES,
}


@pytest.mark.parametrize("model", [WideSphere(energy="log", denoise=False), WideMonitor(views=("spectrum",))])
def test_the_models_of_cycles_follow_scikit_learns_conventions(model):
    check_estimator(model, expected_failed_checks=CYCLE_FAILURES, on_skip=None)


@pytest.mark.parametrize("other", [{"rpm": 1400}, {"load": 0.2}, "gain"])
def test_a_second_operating_point_costs_nothing_at_the_first(other):
    first = TRAIN.cycles[:36]
    second = simulate(5, normal=24, per_fault=0, **({} if other == "gain" else other)).cycles
    second *= 3 if other == "gain" else 1
    both = recommended_model().fit(np.r_[first, second[:18]])
    alone = recommended_model().fit(first)
    assert both.n_operating_points_ == 2
    assert alone.n_operating_points_ == 1
    assert both.predict(TEST.cycles)[TEST.y == 1].sum() >= alone.predict(TEST.cycles)[TEST.y == 1].sum() >= 10
    assert both.predict(second[18:]).sum() <= 1


@pytest.mark.parametrize("seed", range(20))
def test_planted_operating_points_are_found_in_any_order(seed):
    rng = np.random.default_rng(seed)
    planted = rng.permutation(np.repeat(np.arange(seed % 5 + 1), rng.integers(15, 60, seed % 5 + 1)))
    spectra = 2 * rng.normal(size=(5, 100))[planted] + rng.normal(size=(len(planted), 100))
    found = operating_points(spectra)
    assert len(set(zip(planted, found))) == len(set(found)) == len(set(planted))


def test_known_faults_are_ranked_first_at_a_load_that_was_not_learnt():
    known = simulate(0, normal=24, per_fault=4, load=[0.2, 1])
    new = simulate(1, normal=20, per_fault=10, load=0.6)
    monitor = recommended_model().fit(known.cycles, known.y)
    rows = new.table.state.isin(["normal", "misfire"])
    assert roc_auc_score(new.y[rows], monitor.decision_function(new.cycles[rows])) > 0.9
    assert monitor.predict(np.zeros((1, 1024))).tolist() == [1]


@pytest.mark.parametrize(("rows", "size"), [([4], 1500), ([4], 1e9), ([3, 4, 20], 600)])
def test_spiked_training_cycles_are_left_out(rows, size):
    spiked = TRAIN.cycles[:36].copy()
    spiked[rows, 500] = size
    monitor = recommended_model().fit(spiked)
    assert monitor.left_out_.tolist() == rows
    assert monitor.predict(TEST.cycles[MISFIRE]).all()


def test_a_burst_in_training_is_left_out():
    bumped = TRAIN.cycles[:36].copy()
    bumped[7, 300:400] += np.random.default_rng(0).normal(0, 150, 100)
    assert recommended_model().fit(bumped).left_out_.tolist() == [7]


def test_a_click_in_every_cycle_is_no_spike():
    x = np.random.default_rng(0).normal(size=(20, 256))
    x[:, 9] = 50
    assert not has_spike(x).any()


def test_the_threshold_allows_for_drift():
    stretch = np.repeat(np.arange(6), 500)
    scores = np.random.default_rng(0).normal(size=3000) + 2 * (stretch == 5)
    assert alarm_threshold(scores, 0.01, stretch) == pytest.approx(2 + 2.326, abs=0.1)


def test_the_envelope_of_noise_has_a_kurtosis_of_two_and_impulses_raise_it_at_any_level():
    noise = np.random.default_rng(0).normal(size=(50, 4096))
    knocking = noise + 12 * (np.arange(4096) % 256 == 128)
    quiet, loud, knocks = (np.exp(impulses(x)[0][:, -2]).mean() for x in (noise, 100 * noise, knocking))
    assert quiet == pytest.approx(2, rel=0.06) == loud  # its square is exponential
    assert knocks > 1.5 * quiet


def test_the_discriminant_is_fishers():
    rng = np.random.default_rng(0)
    abnormal = np.arange(400) >= 300
    x = rng.normal(size=(400, 4)) @ rng.normal(size=(4, 4)) + abnormal[:, None]
    theirs = LinearDiscriminantAnalysis().fit(x, abnormal).decision_function(x)
    assert np.corrcoef(Discriminant([x], [1], abnormal).evidence([x]), theirs)[0, 1] > 0.99
