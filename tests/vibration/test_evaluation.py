import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from railfault import settings, vibration
from railfault.comparison import Comparison
from railfault.report.run import Run
from railfault.vibration import evaluation
from railfault.vibration.evaluation.backtest import backtest, mixed_speeds, speeds, unseen
from railfault.vibration.peers import LevelAlarm
from railfault.vibration.reader.bunch import assemble, describe


def recordings(*specs):
    rng = np.random.default_rng(0)
    parts = [
        (rng.normal(size=(count, 16)), describe(f"r{i}", np.full(count, 120 / rpm), state, state != "normal"))
        for i, (state, count, rpm) in enumerate(specs)
    ]
    return assemble(parts)


def test_the_papers_sizes_come_from_the_first_halves():
    data = vibration.simulate()
    ((train, test),) = backtest(data).splits
    assert np.bincount(data.y[train]).tolist() == np.bincount(data.y[test]).tolist() == [120, 30]
    assert (
        data.table.loc[train].groupby("state").cycle.max() < data.table.loc[test].groupby("state").cycle.min()
    ).all()


def test_several_recordings_of_a_state_stay_whole():
    data = recordings(("normal", 14, 900), ("normal", 9, 905), ("normal", 12, 900))
    ((train, test),) = backtest(data).splits
    assert (set(data.groups[train]), set(data.groups[test])) == ({"r0"}, {"r1", "r2"})


def test_a_repeated_cycle_cannot_leak_into_the_test():
    data = recordings(("normal", 20, 900))
    data = assemble([(data.cycles, data.table), (data.cycles, data.table.assign(recording="copy"))])
    assert backtest(data).tested.tolist() == list(range(10, 20))


def test_the_validation_part_is_cut_from_the_training_part():
    data = recordings(("normal", 40, 900), ("knock", 12, 900))
    ((train, _),) = backtest(data).splits
    ((early, validation),) = backtest(data, part="validation").splits
    assert sorted([*early, *validation]) == sorted(train)
    assert len(validation) == 13


def test_speeds_are_apart_mixed_or_unseen():
    data = recordings(*[(state, 20, rpm) for rpm in (900, 1500, 2000) for state in ("normal", "knock")])
    task = backtest(data, abnormal=4, draws=2)
    assert [data.table.rpm[train].nunique() for train, _ in task.splits] == [1] * 6
    mixed = mixed_speeds(task).normal_only()
    assert [(len(train), data.y[train].sum(), len(test)) for train, test in mixed.splits] == [(30, 0, 60)] * 2
    for train, test in unseen(task, speeds(data)).splits:
        assert len(set(data.table.rpm[train])) == 2
        assert not set(data.table.rpm[train]) & set(data.table.rpm[test])


def test_the_error_is_the_mean_over_splits():
    data = recordings(*[(state, 30, rpm) for rpm in (900, 1500) for state in ("normal", "knock")])
    task = backtest(data)
    areas = [
        roc_auc_score(data.y[test], model.decision_function(data.cycles[test]))
        for model, (_, test) in zip(task.fit_all(LevelAlarm()), task.splits)
    ]
    assert task.score(LevelAlarm()) == pytest.approx(1 - np.mean(areas))


def test_without_abnormal_examples_the_models_that_need_them_are_left_out():
    data = vibration.simulate(normal=24, per_fault=4)
    config = settings.resolve("vibration", evaluation={"abnormal": 0})
    comparison = Comparison(evaluation.task(data, config.evaluation, 0)).add_all(evaluation.models(data, config.model))
    assert {"MiniRocket", "SVM, log spectrum", "SVDD"} <= comparison.skipped.keys()
    assert {"recommended", "hypersphere", "hypersphere, log energies", "KNN, log spectrum"} <= comparison.metrics.keys()


def test_a_lighter_load_is_quieter():
    levels = vibration.simulate(normal=5, per_fault=0, load=[0, 0.5, 1]).cycles.reshape(3, -1).std(axis=1)
    assert levels[0] < levels[1] < levels[2]


def test_the_engine_recordings_have_their_stated_speeds(public_data):
    data = vibration.engine_sound()
    assert len(set(data.groups)) == 12
    for recording in set(data.groups):  # cut at the right speed, one cycle's waveform runs on into the next
        phases = np.exp(1j * np.angle(np.fft.rfft(data.cycles[data.groups == recording])))
        likeness = np.fft.irfft((phases[1:] * phases[:-1].conj()).mean(axis=0))
        assert min(likeness.argmax(), 1024 - likeness.argmax()) <= 2


def test_repeats_on_real_data_draw_other_training_cycles_but_count_as_one_test_set(tmp_path):
    simulated = vibration.simulate(normal=60, per_fault=10)
    np.savez(tmp_path / "a.npz", X=simulated.cycles, y=simulated.y)
    sizes = {"normal": 8, "abnormal": 2, "draws": 1, "seeds": 3}
    comparison = Run("vibration", 0, {"path": str(tmp_path / "a.npz")}, {}, sizes, str(tmp_path)).compare("naive")
    assert len({tuple(task.splits[0].train) for task in comparison.tasks}) == 3
    assert len({tuple(task.tested) for task in comparison.tasks}) == 1
    assert comparison.errors("overall level").same_data
