import numpy as np
import pytest

from railfault import InputError
from railfault.vibration import band_edges, band_energies, inverse_packets, packets, sure_block
from railfault.vibration.paper import shrinkage
from railfault.vibration.paper.wavelets import QSHIFT

TIME = np.arange(1024)


def bursts(count, seed=0):
    rng = np.random.default_rng(seed)
    age = (TIME - rng.integers(1024, size=(count, 5, 1))) % 1024
    return (np.exp(-age / rng.uniform(5, 30, (count, 5, 1))) * np.sin(rng.uniform(0.1, 3, (count, 5, 1)) * age)).sum(1)


def test_the_filter_is_orthonormal():
    assert QSHIFT.sum() == pytest.approx(np.sqrt(2))
    np.testing.assert_allclose(np.correlate(QSHIFT, QSHIFT, "full")[13::2], np.eye(7)[0], atol=1e-13)


@pytest.mark.parametrize("levels", [1, 3, 6, 10])
@pytest.mark.parametrize("dual", [False, True])
def test_any_depth_reconstructs_and_keeps_the_energy(levels, dual):
    x = np.random.default_rng(levels).normal(size=(3, 1024))
    coefficients = packets(x, levels, dual)
    assert coefficients.shape == (3, 2**levels, 1 + dual, 1024 // 2**levels)
    np.testing.assert_allclose(inverse_packets(coefficients), x, atol=1e-11)
    np.testing.assert_allclose((coefficients**2).sum(axis=(1, 2, 3)) / (1 + dual), (x**2).sum(axis=1))


def test_one_tree_agrees_with_pywavelets():
    pywt = pytest.importorskip("pywt")
    high = QSHIFT[::-1] * (-1.0) ** np.arange(14)
    wavelet = pywt.Wavelet("qshift", [QSHIFT, high, QSHIFT[::-1], high[::-1]])
    x = bursts(4)
    # PyWavelets centres its filters, which puts it 7 samples ahead at each of the three levels.
    tree = pywt.WaveletPacket(np.roll(x, 7 * (1 + 2 + 4), axis=1), wavelet, "periodization", 3, axis=-1)
    theirs = np.stack([node.data for node in tree.get_level(3, "freq")], axis=1)
    np.testing.assert_allclose(packets(x, dual=False)[:, :, 0], theirs, atol=1e-12)


@pytest.mark.parametrize("levels", [3, 4])
def test_tones_fall_in_bands_of_rising_frequency(levels):
    edges = band_edges(7680, levels)
    tones = np.sin(2 * np.pi * np.outer(edges[:-1] + edges[1] / 2, TIME) / 7680)
    assert band_energies(tones, levels, denoise=False).argmax(axis=1).tolist() == list(range(2**levels))


def test_the_middle_bands_are_analytic():
    for band in range(2, 6):
        atoms = np.zeros((2, 8, 2, 128))
        atoms[0, band, 0, 64] = atoms[1, band, 1, 64] = 1
        real, imaginary = inverse_packets(atoms)
        sides = (np.abs(np.fft.fft(real + 1j * imaginary)) ** 2).reshape(2, -1).sum(axis=1)
        assert sides.min() / sides.sum() < 5e-4


def test_the_dual_tree_hardly_notices_a_shift():
    def spread(dual):
        shares = [band_energies(np.roll(bursts(50), k, axis=1), denoise=False, dual=dual) for k in range(8)]
        return np.ptp(shares, axis=0).max(axis=1).mean()

    assert spread(True) < 0.02 < 0.1 < spread(False)


def risk(power, width, threshold, trees):
    energy, size = power.reshape(-1, width).sum(axis=1), width * trees
    kept = size + (threshold**2 - 2 * threshold * (size - 2)) / energy
    return np.where(energy > threshold, kept, energy - size).sum()


@pytest.mark.parametrize("trees", [1, 2])
def test_no_block_or_threshold_has_a_lower_sure(trees):
    rng = np.random.default_rng(trees)
    signal = 6 * rng.normal(size=(8, trees, 128)) * (rng.random((8, 1, 16)) < 0.4).repeat(8, axis=2)
    power = ((signal + rng.normal(size=signal.shape)) ** 2).sum(axis=1)
    for row, width, threshold in zip(power, *shrinkage.choose_blocks(power, trees)):
        others = [
            risk(row, w, t, trees)
            for w in (1, 2, 4, 8)
            for t in np.linspace(max(w * trees - 2, 0), 2 * w * trees * np.log(128 * trees), 200)
        ]
        assert risk(row, width, threshold * (1 + 1e-12), trees) <= min(others) + 1e-6


def test_a_band_of_noise_gets_the_universal_threshold():
    power = (np.random.default_rng(0).normal(size=(5, 2, 128)) ** 2).sum(axis=1)
    widths, thresholds = shrinkage.choose_blocks(power, 2)
    assert set(widths) == {1}
    np.testing.assert_allclose(thresholds, 2 * np.log(256))


def test_the_noise_level_is_the_median_rule():
    coefficients = packets(np.random.default_rng(0).normal(0, 3, (4, 1024)))
    expected = np.median(np.abs(coefficients).reshape(4, -1), axis=1) / 0.6745
    np.testing.assert_allclose(shrinkage.noise_level(coefficients), expected, rtol=1e-6)


def test_denoising_gains_five_decibels_and_two_trees_gain_more():
    clean = bursts(20)
    noisy = clean + np.random.default_rng(1).normal(0, clean.std() * 10 ** (-5 / 20), clean.shape)
    plain, dual = (np.mean((inverse_packets(sure_block(packets(noisy, dual=d))) - clean) ** 2) for d in (False, True))
    assert dual < plain
    assert 10 * np.log10(np.mean((noisy - clean) ** 2) / dual) > 5


@pytest.mark.parametrize("denoise", [False, True])
def test_shares_ignore_the_unit_and_the_batch(denoise):
    x = bursts(150) + np.random.default_rng(0).normal(0, 0.05, (150, 1024))
    shares = band_energies(x, denoise=denoise)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_allclose(band_energies(x[100:] * 9.81e-6, denoise=denoise), shares[100:], atol=1e-6)


def test_silence_has_no_shares_and_a_noiseless_impulse_is_kept():
    shares = band_energies([np.zeros(1024), np.eye(1024)[5]])
    assert not shares[0].any()
    np.testing.assert_allclose(shares[1], band_energies([np.eye(1024)[5]], denoise=False)[0], atol=1e-9)


@pytest.mark.parametrize(
    ("cycles", "levels", "message"),
    [
        (np.ones(1024), 3, "one row per cycle"),
        (np.ones((2, 1001)), 3, "1001 points"),
        (np.ones((2, 1024)), 11, "fewer levels"),
        (np.ones((2, 1024)), 0, "at least 1"),
        (np.full((2, 1024), np.nan), 3, "missing"),
        ([["a"] * 32], 3, "real numbers"),
        (np.ones((2, 32), complex), 3, "real numbers"),
    ],
)
def test_bad_cycles_are_named(cycles, levels, message):
    with pytest.raises(InputError, match=message):
        band_energies(cycles, levels)
