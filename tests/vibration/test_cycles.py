import numpy as np
import pytest

from railfault import InputError
from railfault.vibration import cut_cycles, resample_cycles, simulate, tachometer_marks

TURNS = np.arange(1024) / 512


def test_the_papers_rate_needs_no_resampling():
    signal = np.random.default_rng(0).normal(size=3500)
    np.testing.assert_allclose(cut_cycles(signal, 7680, 900), signal[:3072].reshape(3, 1024), atol=1e-6)


@pytest.mark.parametrize("rate", [5000, 44_100])
def test_an_engine_order_comes_out_at_its_angles(rate):
    tone = np.sin(2 * np.pi * 20 * (1234 / 60) * np.arange(rate) / rate)
    cycles = cut_cycles(tone, rate, 1234)
    assert cycles.shape == (10, 1024)
    assert np.abs(cycles[1:] - np.sin(2 * np.pi * 20 * TURNS)).max() < 2e-3


def test_a_tone_above_the_new_nyquist_frequency_does_not_fold_back():
    assert cut_cycles(np.sin(2 * np.pi * 6000 * np.arange(44_100) / 44_100), 44_100, 900)[1:].std() < 1e-3


def test_a_tachometer_follows_a_run_up():
    t = np.arange(60_000) / 20_000
    turns = 15 * t + t**2
    marks = tachometer_marks(np.sin(2 * np.pi * 8 * turns))
    start = np.interp(marks[0], np.arange(len(t)), turns)
    cycles = resample_cycles(np.sin(2 * np.pi * 5 * turns), marks, pulses_per_rev=8)
    assert len(cycles) == 26
    assert np.abs(cycles - np.sin(2 * np.pi * 5 * (TURNS + start))).max() < 0.01


def test_noise_on_an_edge_is_not_a_second_pulse():
    pulses = np.sin(2 * np.pi * (np.arange(10_000) / 500 - 0.25)) + np.random.default_rng(0).normal(0, 0.05, 10_000)
    assert len(tachometer_marks(pulses)) == 20


def test_a_gap_spoils_only_its_own_cycle():
    signal = np.ones(4096)
    signal[1500] = np.nan
    assert np.isnan(cut_cycles(signal, 7680, 900)).any(axis=1).tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("samples", "rate", "rpm", "message"),
    [
        (1000, 7680, 900, "shorter"),
        (9000, 7.68, 900, "kHz"),
        (9000, 7680, 0, "above 0"),
        (4 * 10**6, 200, 900, "limit"),
    ],
)
def test_impossible_cuts_are_named(samples, rate, rpm, message):
    with pytest.raises(InputError, match=message):
        cut_cycles(np.zeros(samples, np.int8), rate, rpm)


def test_the_simulator_has_the_papers_shape_and_follows_its_seed():
    data = simulate(3)
    assert (data.cycles.shape, data.y.sum(), data.sample_rate, len(set(data.groups))) == ((300, 1024), 60, 7680, 4)
    np.testing.assert_array_equal(data.cycles, simulate(3).cycles)
    assert not np.array_equal(data.cycles, simulate(4).cycles)


def test_a_misfire_quietens_the_combustion_and_not_the_valves():
    data = simulate(normal=100, per_fault=100, noise=0)
    normal, misfire = data.cycles[:100] ** 2, data.cycles[100:200] ** 2
    assert misfire[:, 128:180].mean() < 0.3 * normal[:, 128:180].mean()
    assert misfire[:, 660:700].mean() == pytest.approx(normal[:, 660:700].mean(), rel=0.15)
