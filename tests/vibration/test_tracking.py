import numpy as np
import pytest
from scipy.io import wavfile
from scipy.signal import lfilter

from railfault import vibration
from railfault.tables import Ledger
from railfault.vibration.worklist.verdicts import is_abnormal

RATE = 10_000


def record(path, start, rpm=1200, cylinders=(1, 0.7, 0.9, 0.5), seconds=4, seed=0):
    """An engine's sound from the angle `start`, in cycles. It returns the true angle of each sample."""
    rng = np.random.default_rng(seed)
    time = np.arange(seconds * RATE) / RATE
    angle = start + np.cumsum(rpm / 120 * (1 + 0.002 * np.sin(2 * time + seed))) / RATE
    firing = np.floor(angle * len(cylinders)).astype(int)
    bangs = np.diff(firing, prepend=firing[0]) * np.take(cylinders, firing, mode="wrap") * rng.normal(1, 0.1, len(time))
    sound = lfilter([0.5], [1, -1.68, 0.92], bangs) + rng.normal(0, 0.08, len(time))
    path.parent.mkdir(exist_ok=True)
    wavfile.write(path, RATE, sound.astype(np.float32))
    return angle


def read(path, like=None):
    return vibration.read(path, rpm=1200, like=like, labelled=like is None, ledger=Ledger())


@pytest.mark.parametrize("seed", range(6))
def test_cycles_start_at_one_angle_and_get_their_true_speed(tmp_path, seed):
    rng = np.random.default_rng(seed)
    rpm = 1200 * rng.uniform(0.99, 1.01)
    angles = record(tmp_path / "a.wav", rng.uniform()), record(tmp_path / "b.wav", rng.uniform(), rpm, seed=seed + 1)
    known = read(tmp_path / "a.wav")
    new = read(tmp_path / "b.wav", known)
    starts = np.concatenate([a[(data.table.time_s * RATE).astype(int)] for a, data in zip(angles, (known, new))])
    assert np.abs((starts - starts[0] + 0.5) % 1 - 0.5).max() < 0.01
    assert new.table.rpm.mean() == pytest.approx(rpm, rel=0.002)
    assert len(new.y) >= 38


def test_no_cycle_is_cut_through_an_impact(tmp_path):
    angle = record(tmp_path / "a.wav", 0.999)
    starts = angle[(read(tmp_path / "a.wav").table.time_s * RATE).astype(int)]
    assert np.abs(4 * starts % 1 - 0.5).max() < 0.4


@pytest.mark.parametrize("tone", [0, 10])
def test_noise_and_tones_are_cut_by_the_stated_speed(tmp_path, tone):
    sound = np.random.default_rng(0).normal(size=40_000) + tone * np.sin(2 * np.pi * 201 * np.arange(40_000) / RATE)
    wavfile.write(tmp_path / "a.wav", RATE, sound.astype(np.float32))
    np.testing.assert_allclose(read(tmp_path / "a.wav").cycles, vibration.cut_cycles(sound, RATE, 1200), atol=1e-4)


@pytest.mark.parametrize("start", [0.1, 0.49, 0.85])
def test_one_baseline_tells_a_misfire_from_health_at_any_start_angle(tmp_path, start):
    record(tmp_path / "normal.wav", start, seconds=8)
    for i, rpm in enumerate([1191, 1200, 1204, 1209]):
        record(tmp_path / f"healthy/{i}.wav", 0.23 * i, rpm, seconds=2, seed=1 + i)
        firing = np.where(np.arange(4) == i, 0, (1, 0.7, 0.9, 0.5))
        record(tmp_path / f"misfire/{i}.wav", 0.23 * i, rpm, firing, seconds=2, seed=5 + i)
    known = read(tmp_path / "normal.wav")
    monitor = vibration.recommended_model().fit(known.cycles)
    for state in ("healthy", "misfire"):
        new = read(tmp_path / state, known)
        alarms = new.table.assign(alarm=monitor.predict(new.cycles)).groupby("recording").alarm
        found = [is_abnormal(len(cycles), cycles.sum(), 0, 0.01) for _, cycles in alarms]
        assert found == [state == "misfire"] * 4
