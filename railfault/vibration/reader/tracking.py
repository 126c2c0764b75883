"""The crank angle without a tachometer, from the pattern of impacts that every cycle repeats."""

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

BINS = 512  # of an envelope, per cycle
MAX_DRIFT = 8  # bins a cycle: a speed that is 1.6% off
SLACK = 3  # bins by which cycles may be off and stay as they are


def impact_pattern(signal: np.ndarray, edges: np.ndarray) -> np.ndarray | None:
    """The cycles' mean envelope, if it can be followed. It starts as the first does, unless that is at an impact."""
    if len(edges) <= 6 or edges[1] - edges[0] < BINS / 2:  # less would match by chance
        return None
    envelopes = _envelopes(signal, edges[:200])
    pattern = np.mean([np.roll(row, -lag) for row, lag in zip(envelopes, _follow(envelopes, envelopes[0])[0])], axis=0)
    likeness = fft.irfft(np.abs(fft.rfft(pattern)) ** 2)[: 2 * MAX_DRIFT + 1]  # to itself, by lag
    is_tone = likeness[likeness.argmin() :].max() > 0.8 * likeness[0]  # whose next ripple would fit as well
    if is_tone or likeness[0] < 0.09 + 1 / len(envelopes):  # noise leaves the second term
        return None
    if pattern[np.arange(-12, 13)].max() > 1.5 * pattern.std():  # the model tapers the ends, and would not see it
        pattern = np.roll(pattern, -gaussian_filter1d(pattern, BINS / 25, mode="wrap").argmin())
    return pattern / likeness[0] ** 0.5


def tracked(signal: np.ndarray, marks: np.ndarray, per_cycle: int, pattern: np.ndarray) -> np.ndarray:
    """The `marks` that the stated speed gives, moved so that each cycle starts and ends where the `pattern` does."""
    lags, fit = _follow(_envelopes(signal, marks[::per_cycle]), pattern)
    clear = np.flatnonzero(fit > fit.max() / 2)
    if not len(clear) or fit[clear].mean() < 0.3 or np.abs(lags[clear]).max() <= SLACK:
        return marks
    is_steady = np.ptp(lags[clear]) <= SLACK
    lags = np.full(len(fit), np.median(lags[clear])) if is_steady else np.interp(range(len(fit)), clear, lags[clear])
    lags = gaussian_filter1d(np.pad(lags / BINS, 8, "reflect", reflect_type="odd"), 1.5)  # the drift goes on
    stated = np.arange(len(lags)) - 8 + 0.5  # the middle of each cycle, counted at the stated speed
    true = stated - lags
    wanted = np.arange(np.ceil(np.interp(0, stated, true)), true[-1], 1 / per_cycle)
    further = np.pad(marks, (0, 2 * per_cycle), "reflect", reflect_type="odd")
    moved = np.interp(np.interp(wanted, true, stated), np.arange(len(further)) / per_cycle, further)
    return moved[moved <= len(signal)] if moved[per_cycle] <= len(signal) else marks


def _envelopes(signal: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How fast the signal changes, by angle, in each cycle: centred, and of length 1, or less if it hardly varies."""
    envelopes = np.empty((len(edges) - 1, BINS), dtype=np.float32)
    for cycle in range(len(envelopes)):
        piece = np.nan_to_num(signal[round(edges[cycle]) : round(edges[cycle + 1])].astype(float), posinf=0, neginf=0)
        places = np.linspace(0, len(piece) - 1, 2 * BINS + 3)
        means = np.diff(np.interp(places, np.arange(len(piece)), (piece - piece[0]).cumsum()))
        change = gaussian_filter1d(np.abs(means[2:] - means[:-2]), 3, mode="wrap")[::2]
        envelopes[cycle] = (change - change.mean()) / (BINS**0.5 * max(change.std(), change.mean() / 4, 1e-30))
    return envelopes


def _follow(envelopes: np.ndarray, pattern: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lags along which the envelopes fit best (Viterbi), and each one's correlation there."""
    fits = fft.irfft(fft.rfft(envelopes) * fft.rfft(pattern).conj())
    best = fits.copy()
    for cycle in range(1, len(best)):
        best[cycle] += maximum_filter1d(best[cycle - 1], 2 * MAX_DRIFT + 1, mode="wrap") - best[cycle - 1].max()
    steps = np.array(sorted(range(-MAX_DRIFT, MAX_DRIFT + 1), key=abs))  # of equal fits, the smallest step wins
    lags = np.full(len(best), best[-1].argmax())
    for cycle in reversed(range(len(best) - 1)):
        lags[cycle] = lags[cycle + 1] + steps[best[cycle, (lags[cycle + 1] + steps) % BINS].argmax()]
    fit = fits[np.arange(len(fits)), lags % BINS]
    return lags - BINS * round(lags[fit.argmax()] / BINS), fit
