"""The dual-tree complex wavelet packet transform, its inverse, and the band energies that the paper uses."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from railfault import InputError
from railfault.compiled import jit
from railfault.smo import loop
from railfault.threads import in_threads
from railfault.vibration.paper.shrinkage import sure_block
from railfault.vibration.reader.cycles import batches, check_cycles

# An orthonormal Q-shift low-pass: its delay is a quarter sample short of its centre, so its reverse lags it by a half.
# Designed after Kingsbury: interleaved with its reverse, it has the least energy above 0.36π.
QSHIFT = np.array([
    -0.003592051365916, -0.003564292566862, 0.034198849858661, -0.032781204332942, -0.115029849052537,
    0.269837692155633, 0.761080732321068, 0.566789422082440, 0.008762985062284, -0.102857357570647,
    0.020014241346200, 0.011367415024302, 0.001671873016788, -0.001684893605375,
])  # fmt: skip
TAPS = len(QSHIFT)
PAIRS = TAPS // 2


def packets(cycles: ArrayLike, levels: int = 3, dual: bool = True) -> np.ndarray:
    """The coefficients of `cycles`, as cycles × bands × trees × time, in 2^`levels` bands by rising frequency.

    The two trees of a band are the real and imaginary parts of its complex coefficients. `dual=False` keeps one.
    """
    x = np.ascontiguousarray(check_cycles(cycles), dtype=float)
    _check_depth(x.shape[1], levels)
    coefficients = np.empty((len(x), 2**levels, 1 + dual, x.shape[1] >> levels))
    for tree in range(1 + dual):
        _analyse(x, _filters(tree, levels), _frequency_order(levels), tree, coefficients)
    return coefficients


def inverse_packets(coefficients: np.ndarray) -> np.ndarray:
    """The cycles back: each tree is orthonormal, so its inverse is its transpose. The trees are averaged."""
    count, bands, trees, length = coefficients.shape
    levels = bands.bit_length() - 1
    total = np.zeros((count, bands * length))
    for tree in range(trees):
        filters = _filters(tree, levels)
        nodes = coefficients[:, np.argsort(_frequency_order(levels)), tree]
        for level in reversed(range(levels)):
            nodes = _merge(nodes, filters[2**level - 1 : 2 ** (level + 1) - 1])
        total += np.roll(nodes[:, 0], -tree, axis=1)
    return total / trees


def band_energies(cycles: ArrayLike, levels: int = 3, denoise: bool = True, dual: bool = True) -> np.ndarray:
    """Each band's share of its cycle's energy, by rising frequency. A cycle with no energy left has shares of 0.

    Parameters
    ----------
    cycles : array of shape (cycles, points)
    levels : int
        Of wavelet packets, which give 2^levels bands of equal width.
    denoise : bool
        Whether the coefficients are first shrunk by `sure_block`.
    dual : bool
        Whether both trees are used, or plain packets.
    """
    energy = absolute_energies(cycles, levels, denoise, dual)
    total = energy.sum(axis=1, keepdims=True)
    return np.divide(energy, total, out=np.zeros_like(energy), where=total > 0)


def absolute_energies(cycles: ArrayLike, levels: int = 3, denoise: bool = True, dual: bool = True) -> np.ndarray:
    """Each band's sum of squared coefficients, over both trees."""

    def energies(batch: np.ndarray) -> np.ndarray:
        coefficients = packets(batch, levels, dual)
        flat = (sure_block(coefficients) if denoise else coefficients).reshape(len(batch), 2**levels, -1)
        return np.vecdot(flat, flat)

    return np.concatenate(in_threads(energies, list(batches(check_cycles(cycles)))))


def band_edges(sample_rate: float, levels: int = 3) -> np.ndarray:
    """The frequencies, in Hz, between which the 2^`levels` bands lie, for points at `sample_rate` Hz."""
    return np.linspace(0, sample_rate / 2, 2**levels + 1)


def _check_depth(points: int, levels: int) -> None:
    if not isinstance(levels, int | np.integer) or levels < 1:
        raise InputError(f"levels must be a whole number of at least 1, not {levels!r}.")
    if levels >= points.bit_length() or points % 2**levels:
        raise InputError(
            f"{levels} levels halve a cycle {levels} times, which its {points} points do not allow. "
            "Use fewer levels, or resample the cycles to 1,024 points."
        )


def _frequency_order(levels: int) -> np.ndarray:
    """The node that holds each band. Halving a high band mirrors it, so the order is the Gray code."""
    band = np.arange(2**levels)
    return band ^ (band >> 1)


@cache
def _filters(tree: int, levels: int) -> np.ndarray:
    """The low- and high-pass filters that split each node, breadth first.

    Tree b must lag tree a by half a sample at every scale. It takes the reversed filter until a path's first
    high-pass after the root; the pair is analytic from there on, and only equal filters keep it so.
    """
    low = np.tile(QSHIFT, (2**levels - 1, 1))
    if tree:
        for level in range(1, levels):
            low[2**level - 1 + np.array([0, 2 ** (level - 1)])] = QSHIFT[::-1]
    return np.stack([low, low[:, ::-1] * (-1.0) ** np.arange(TAPS)], axis=1)


@jit
def _analyse(x: np.ndarray, filters: np.ndarray, order: np.ndarray, tree: int, out: np.ndarray) -> None:
    """Fill one tree of `out`. Tree b sees the input one sample late."""
    points, length = x.shape[1], out.shape[3]
    nodes, children = np.empty(points), np.empty(points)
    even, odd = np.empty(points // 2 + PAIRS), np.empty(points // 2 + PAIRS)
    for row in range(len(x)):
        nodes[0] = x[row, -1]
        _copy(x[row, : points - tree], nodes[tree:])
        size, node = points, 0
        while size > length:
            for start in range(0, points, size):
                _split(nodes[start : start + size], filters[node], even, odd, children[start : start + size])
                node += 1
            nodes, children, size = children, nodes, size // 2
        for band, leaf in enumerate(order):
            _copy(nodes[leaf * length : (leaf + 1) * length], out[row, band, tree])


@loop
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):  # numba's slice assignment is several times slower than this loop
        target[i] = source[i]


@loop
def _split(x: np.ndarray, pair: np.ndarray, even: np.ndarray, odd: np.ndarray, out: np.ndarray) -> None:
    """c[k] = Σ f[m]·x[2k − m], periodic, for both filters. Even and odd samples are parted so that it vectorises."""
    half = len(x) // 2
    later_even, later_odd = even[PAIRS:], odd[PAIRS:]
    for k in range(half):
        later_even[k], later_odd[k] = x[2 * k], x[2 * k + 1]
    for k in range(PAIRS - 1, -1, -1):
        even[k], odd[k] = even[k + half], odd[k + half]
    # Unsigned indices spare a test for negative ones.
    low, high = pair[0], pair[1]
    lows, highs = out[:half], out[half:]
    for k in range(half):
        low_sum, high_sum = 0.0, 0.0
        for m in range(PAIRS):
            a, b = even[np.uint64(k + PAIRS - m)], odd[np.uint64(k + PAIRS - 1 - m)]
            low_sum = low_sum + low[2 * m] * a + low[2 * m + 1] * b
            high_sum = high_sum + high[2 * m] * a + high[2 * m + 1] * b
        lows[k], highs[k] = low_sum, high_sum


def _merge(children: np.ndarray, filters: np.ndarray) -> np.ndarray:
    """The transpose of one level of splits: cycles × 2n nodes × time to cycles × n nodes × twice the time."""
    count, nodes, length = children.shape
    stuffed = np.zeros((count, nodes // 2, 2, 2 * length))
    stuffed[..., ::2] = children.reshape(count, nodes // 2, 2, length)
    parents = np.zeros((count, nodes // 2, 2 * length))
    for m in range(TAPS):
        parents += np.roll(np.einsum("cnst,ns->cnt", stuffed, filters[..., m]), -m, axis=-1)
    return parents
