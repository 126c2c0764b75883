"""SURE block thresholding (Cai and Zhou) of wavelet packet coefficients."""

import math

import numpy as np

from railfault.compiled import jit

MEDIAN_OF_NORMAL = 0.6745  # median |z| of a standard normal z


def sure_block(coefficients: np.ndarray) -> np.ndarray:
    """Shrink cycles × bands × trees × time coefficients, with a block length and threshold chosen for each band.

    A block spans both trees, so that a complex coefficient keeps its phase. Blocks tile the band exactly.
    """
    count, bands, trees, length = coefficients.shape
    power = np.einsum("cbtk,cbtk->cbk", coefficients, coefficients)
    variance = noise_level(coefficients)[:, None, None] ** 2
    variance = np.maximum(variance, 1e-30 * power.max(axis=(1, 2), keepdims=True) + 1e-300)  # a noiseless cycle
    power = (power / variance).reshape(count * bands, length)
    widths, thresholds = choose_blocks(power, trees)
    gain = np.empty_like(power)
    for width in np.unique(widths):  # the James–Stein factor max(0, 1 − λ/S) of each block
        rows = widths == width
        factor = 1 - thresholds[rows, None] / (_block_energies(power[rows], width) + 1e-300)
        gain[rows] = np.maximum(factor, 0).repeat(width, axis=1)
    return coefficients * gain.reshape(count, bands, 1, length)


def noise_level(coefficients: np.ndarray) -> np.ndarray:
    """Each cycle's noise deviation, from the median size of all its coefficients."""
    sizes = np.abs(coefficients, dtype=np.float32).reshape(len(coefficients), -1)
    middle = sizes.shape[1] // 2
    sizes.partition(middle, axis=1)  # in single precision and at one place: np.median would be most of the work
    return (sizes[:, :middle].max(axis=1).astype(float) + sizes[:, middle]) / (2 * MEDIAN_OF_NORMAL)


def choose_blocks(power: np.ndarray, trees: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's block width (in time steps) and threshold λ. `power` sums the trees' squares, at unit noise."""
    rows, length = power.shape
    d = trees * length
    widths, thresholds, risks = np.ones(rows, dtype=np.int64), np.zeros(rows), np.full(rows, np.inf)
    for width in range(1, max(math.isqrt(d) // trees, 1) + 1):
        if length % width == 0:
            _improve(np.sort(_block_energies(power, width)), width, trees, widths, thresholds, risks)
    # SURE is too noisy to choose for a band that is almost all noise: such a band gets the universal threshold.
    sparse = power.mean(axis=1) / trees - 1 <= math.log2(d) ** 1.5 / math.sqrt(d)
    widths[sparse], thresholds[sparse] = 1, 2 * math.log(d)
    return widths, thresholds


def _block_energies(power: np.ndarray, width: int) -> np.ndarray:
    return (power.reshape(-1, width) @ np.ones(width)).reshape(len(power), -1)


@jit(error_model="numpy")
def _improve(
    energies: np.ndarray, width: int, trees: int, widths: np.ndarray, thresholds: np.ndarray, risks: np.ndarray
) -> None:
    """Keep, in the last three arrays, any threshold for this width that has a lower estimated risk.

    SURE rises between block energies, so only those and the lowest threshold allowed need trying.
    """
    blocks, size = energies.shape[1], width * trees
    lowest, highest = max(size - 2.0, 0.0), 2 * size * math.log(blocks * size)
    for row, ascending in enumerate(energies):
        # A zeroed block costs S − L, and a kept one L + (λ² − 2λ(L−2))/S. Lower λ past one block at a time.
        fixed, reciprocals, zeroed = 0.0, 0.0, 0
        for energy in ascending:
            if energy <= highest:
                fixed, zeroed = fixed + energy - size, zeroed + 1
            else:
                fixed, reciprocals = fixed + size, reciprocals + 1 / energy
        for k in range(zeroed - 1, -2, -1):
            threshold = max(ascending[k], lowest) if k >= 0 else lowest
            risk = fixed + threshold * (threshold - 2 * (size - 2)) * reciprocals
            if risk < risks[row]:
                widths[row], thresholds[row], risks[row] = width, threshold, risk
            if threshold == lowest:
                break
            fixed, reciprocals = fixed + 2 * size - threshold, reciprocals + 1 / threshold
