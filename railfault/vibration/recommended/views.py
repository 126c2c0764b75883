"""Four views of a cycle: its spectrum, its impulses, when in the cycle its energy comes, and its waveform."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from sklearn.utils import gen_batches

FLOOR = 1e-10  # of the normal cycles' power, so that silence has a logarithm
FINE = 4  # a cycle is read between its samples from a copy this many times as dense
STARTS = 3  # orders in which the average is grown; the sharpest wins
MAX_STRETCHES = 30  # each way
BATCH = 4  # cycles aligned at once; with more, fresh memory costs more than the arithmetic
# As shares of half the sample rate. They overlap, so that a resonance falls whole in one of them.
WIDE_BANDS = ((0, 1), (0, 0.5), (0.25, 0.75), (0.5, 1))
NARROW_BANDS = ((0, 0.125), (0.125, 0.25), (0, 0.25), (0.25, 0.5), (0.5, 0.75), (0.75, 1))
IMPACT = 3  # times a cycle's usual energy, at one angle
ENVELOPE_LINES = 16  # of a band's envelope spectrum, evenly spaced in pitch


def spectrogram(cycles: np.ndarray, window: int) -> np.ndarray:
    """Power as cycles × frames × frequencies, from Hann windows that overlap by three quarters."""
    frames = sliding_window_view(cycles, window, axis=1)[:, :: window // 4]
    spectrum = fft.rfft(frames * np.hanning(window + 1)[:-1].astype(cycles.dtype))
    return (spectrum.real**2 + spectrum.imag**2) / window + FLOOR


def spectra(cycles: np.ndarray) -> list[np.ndarray]:
    """The spectrum at four resolutions: short windows steady a broad band, and long ones part the engine orders."""
    points = cycles.shape[1]
    coarse = [np.log(spectrogram(cycles, max(points // parts, 4)).mean(axis=1)) for parts in (64, 16, 4)]
    # A single frame's power is exponential, and its logarithm has a long lower tail; its fourth root is near normal.
    return [*coarse, spectrogram(cycles, points)[:, 0] ** 0.25]


def impulses(cycles: np.ndarray) -> list[np.ndarray]:
    """How impulsive each band's envelope is, and how often its impulses repeat. Neither depends on the level."""
    half = cycles.shape[1] // 2
    spectrum = fft.rfft(cycles * taper(cycles.shape[1]))[:, 1:]
    shapes, rhythms = [], []
    for low, high in WIDE_BANDS + NARROW_BANDS:
        band = spectrum[:, int(low * half) : int(high * half)]
        if (low, high) in WIDE_BANDS:
            band = _phases(band)  # or the loudest tone would hide the impulses
        power = np.abs(fft.ifft(band, max(2 * band.shape[1], 8))) ** 2 + FLOOR  # the squared envelope
        power /= power.mean(axis=1, keepdims=True)
        kurtosis = np.mean(power**2, axis=1)
        shapes += [np.log(kurtosis), np.sqrt(power).mean(axis=1)]
        lines = np.abs(fft.rfft(power, norm="forward")[:, 1 : power.shape[1] // 4 + 1]) ** 2
        starts = np.unique(np.geomspace(1, lines.shape[1] + 1, ENVELOPE_LINES + 1).astype(int))[:-1] - 1
        rhythms.append(np.add.reduceat(lines, starts, axis=1) ** 0.25)
    return [np.column_stack(shapes), np.hstack(rhythms)]


def energy_maps(cycles: np.ndarray) -> list[np.ndarray]:
    """Log energy in four bands by crank angle, in 64 steps and in 8."""
    power = spectrogram(cycles, max(cycles.shape[1] // 32, 8))[..., 1:]
    bands = pool(power, 4, axis=2)
    return [np.log(pool(bands, steps, axis=1)).reshape(len(cycles), -1) for steps in (64, 8)]


def pool(values: np.ndarray, parts: int, axis: int) -> np.ndarray:
    """Sums over `parts` stretches of an axis, as equal as they can be."""
    starts = np.unique(np.arange(parts) * values.shape[axis] // parts)
    return np.add.reduceat(values, starts, axis=axis)


class Template:
    """The synchronous average of normal cycles, learnt without a tachometer by sliding each one to fit the rest.

    Cycles are whitened first, so that every frequency has a say. They are also stretched, by up to `tolerance`,
    since a speed that is wrong by 0.3% already moves the end of a cycle by three samples.
    """

    def __init__(self, normal: np.ndarray, tolerance: float, rng: np.random.Generator) -> None:
        self.points = points = normal.shape[1]
        steps = min(round(tolerance * points / 1.5), MAX_STRETCHES)
        stretches = 1 + tolerance * np.arange(-steps, steps + 1) / max(steps, 1)
        self.warps = np.rint(FINE * np.outer(stretches, np.arange(points))).astype(int) % (FINE * points)
        self.roots = np.exp(1j * np.pi * np.arange(2 * points) / points).astype(np.complex64)
        spectra = self._spectra(normal)
        self.level = np.sqrt(np.mean(np.abs(spectra) ** 2, axis=0) + FLOOR)
        phases = _phases(spectra)
        placed = max((self._gather(phases, rng.permutation(len(phases))) for _ in range(STARTS)), key=_agreement)
        even, white = self._place(spectra, placed.sum(axis=0) - placed)
        self.sum = white.sum(axis=0)
        # Whitening bares what tones hide. But where impacts stand out by themselves, it buries them in the noise.
        energy = np.median(pool(fft.irfft(even * self.level, points) ** 2, 32, axis=1), axis=0)
        if energy.max() > IMPACT * np.median(energy):
            self.level = np.ones_like(self.level)

    def align(self, cycles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cycles at their best shift and stretch, twice: divided by `level`, and as phases alone."""
        spectra = self._spectra(cycles)
        even, white = self._place(spectra, np.broadcast_to(self.sum, spectra.shape))
        return fft.irfft(even, self.points), fft.irfft(white, self.points)

    def _spectra(self, cycles: np.ndarray) -> np.ndarray:
        return fft.rfft(((cycles - cycles.mean(axis=1, keepdims=True)) * taper(self.points)).astype(np.float32))

    def _gather(self, phases: np.ndarray, order: np.ndarray) -> np.ndarray:
        """A first alignment, by shifts alone. The average sharpens as it grows, and so places later cycles better."""
        placed = phases.copy()
        done = 1
        while done < len(order):
            rows = order[done : done + (done + 3) // 4]
            placed[rows] *= self._best(placed[rows, None], placed[order[:done]].sum(axis=0))[1]
            done += len(rows)
        for _ in range(3):
            placed *= self._best(placed[:, None], (placed.sum(axis=0) - placed)[:, None])[1]
        return placed

    def _place(self, spectra: np.ndarray, targets: np.ndarray) -> np.ndarray:
        placed = np.empty((2, *spectra.shape), dtype=np.complex64)
        for rows in gen_batches(len(spectra), BATCH):
            dense = FINE * fft.irfft(np.stack([spectra[rows] / self.level, _phases(spectra[rows])]), FINE * self.points)
            warp, turn = self._best(fft.rfft(dense[1].take(self.warps, axis=1)), targets[rows, None])
            placed[:, rows] = fft.rfft(np.take_along_axis(dense, self.warps[None, warp], axis=2)) * turn
        return placed

    def _best(self, candidates: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For cycles × stretches × frequencies: the stretch that fits best, and the phase turn of its best shift."""
        fits = fft.irfft(candidates * target.conj(), 2 * self.points)
        stretch = np.linspace(-1, 1, fits.shape[1])
        warp = (fits.max(axis=2) * (1 - 0.1 * np.abs(stretch))).argmax(axis=1)  # a stretch has to earn its place
        shift = fits[np.arange(len(fits)), warp].argmax(axis=1)
        return warp, self.roots[np.outer(shift, np.arange(candidates.shape[-1])) % (2 * self.points)]


def _phases(spectra: np.ndarray) -> np.ndarray:
    return spectra / (np.abs(spectra) + FLOOR**0.5)


def _agreement(placed: np.ndarray) -> float:
    return float(np.linalg.norm(placed.sum(axis=0)))


def taper(points: int) -> np.ndarray:
    """A cycle's two ends do not meet. Untapered, that step would be the loudest thing at high frequencies."""
    from_end = 0.5 - np.abs(np.linspace(-0.5, 0.5, points, dtype=np.float32))
    return np.sin(np.pi / 2 * np.minimum(32 * from_end, 1)) ** 2
