import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from railfault import InputError, vibration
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
    ((train, test),) = vibration.backtest(data).draws
    assert np.bincount(data.y[train]).tolist() == np.bincount(data.y[test]).tolist() == [120, 30]
    assert (
        data.table.loc[train].groupby("state").cycle.max() < data.table.loc[test].groupby("state").cycle.min()
    ).all()


def test_several_recordings_of_a_state_stay_whole():
    data = recordings(("normal", 14, 900), ("normal", 9, 905), ("normal", 12, 900))
    ((train, test),) = vibration.backtest(data).draws
    assert (set(data.groups[train]), set(data.groups[test])) == ({"r0"}, {"r1", "r2"})


def test_a_repeated_cycle_cannot_leak_into_the_test():
    data = recordings(("normal", 20, 900))
    data = assemble([(data.cycles, data.table), (data.cycles, data.table.assign(recording="copy"))])
    assert vibration.backtest(data).rows.tolist() == list(range(10, 20))


def test_an_unseen_speed_is_unseen():
    data = recordings(*[(state, 20, rpm) for rpm in (900, 1500, 2000) for state in ("normal", "knock")])
    test = vibration.backtest(data, abnormal=4, draws=2)
    assert (len(test.draws), test.examples, test.with_examples(1).examples) == (6, 4, 1)
    for train, rows in vibration.unseen_speeds(test).draws:
        assert len(set(data.table.rpm[train])) == 2
        assert not set(data.table.rpm[train]) & set(data.table.rpm[rows])


def test_the_error_is_the_mean_over_draws():
    data = recordings(*[(state, 30, rpm) for rpm in (900, 1500) for state in ("normal", "knock")])
    test = vibration.backtest(data)
    result = test.run(vibration.level_alarm())
    areas = [
        roc_auc_score(data.y[d.test], m.decision_function(data.cycles[d.test]))
        for m, d in zip(result.models, test.draws)
    ]
    assert result.error == pytest.approx(1 - np.mean(areas))


def test_too_few_cycles_are_refused():
    with pytest.raises(InputError, match="at least 12 different normal cycles; there are 7"):
        vibration.backtest(recordings(("normal", 7, 900)))


def test_the_engine_recordings_have_their_stated_speeds(public_data):
    data = vibration.engine_sound()
    assert len(set(data.groups)) == 12
    for recording in set(data.groups):  # cut at the right speed, one cycle's waveform runs on into the next
        phases = np.exp(1j * np.angle(np.fft.rfft(data.cycles[data.groups == recording])))
        likeness = np.fft.irfft((phases[1:] * phases[:-1].conj()).mean(axis=0))
        assert min(likeness.argmax(), 1024 - likeness.argmax()) <= 2
