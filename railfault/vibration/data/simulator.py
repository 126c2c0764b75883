"""A simulated diesel. It has the paper's shape and is no benchmark: real engines are messier."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.utils import Bunch

from railfault import InputError
from railfault.vibration.reader.bunch import assemble, describe
from railfault.vibration.reader.cycles import POINTS

FAULTS = ("misfire", "low injector pressure", "intake valve leak")
CYLINDERS = 12

# What every cylinder does in a cycle: degrees after its firing top dead centre, peak in m/s², and the mode that rings
# (Hz, decay time in ms).
IMPACTS: dict[str, tuple[float, float, float, float]] = {
    "needle lifts": (-18, 12, 3300, 0.5),
    "combustion, low mode": (2, 60, 750, 3.5),
    "combustion, high mode": (3, 40, 1600, 2.0),
    "needle seats": (10, 22, 3100, 0.6),
    "exhaust opens": (130, 14, 1150, 2.5),
    "intake opens": (340, 10, 2100, 1.0),
    "exhaust seats": (380, 42, 2700, 1.2),
    "intake seats": (585, 36, 2250, 1.3),
}
# What a fault in cylinder 1 does to its impacts at full severity: a factor on the peak, and a shift in degrees.
EFFECTS = {
    "misfire": {"combustion, low mode": (0.4, 0), "combustion, high mode": (0.15, 0), "exhaust opens": (0.3, 0)},
    "low injector pressure": {
        "needle lifts": (0.6, -4),
        "needle seats": (0.6, 3),
        "combustion, low mode": (0.9, -1),
        "combustion, high mode": (1.35, -2),
    },
    "intake valve leak": {
        "combustion, low mode": (0.8, 1),
        "combustion, high mode": (0.8, 1),
        "intake seats": (0.8, 0),
    },
}
# The same for every cylinder when the engine idles. Loads between that and the rated load lie on a straight line.
IDLING = {
    "combustion, low mode": (0.35, 0),
    "combustion, high mode": (0.55, 2),
    "needle seats": (1, -20),
    "exhaust opens": (0.3, 0),
}
LEAK_HISS = 6.0  # m/s² of broadband noise at peak cylinder pressure


def simulate(
    seed: int = 0,
    normal: int = 240,
    per_fault: int = 20,
    rpm: float | Sequence[float] = 900,
    noise: float = 3.0,
    severity: float = 1.0,
    load: float | Sequence[float] = 1.0,
) -> Bunch:
    """Acceleration of the first cylinder's head in a 12-cylinder diesel: a recording per state, speed and load.

    Each impact is a damped sine whose peak (±15%), timing (±1°) and pitch (±2%) vary from cycle to cycle. Cylinders
    fire 60° apart, and the others reach the sensor weakened by distance. A lighter load weakens
    the combustion and the exhaust, and ends the injection sooner.

    Parameters
    ----------
    seed : int
    normal, per_fault : int
        Cycles in a normal recording, and in one of each of the three faults.
    rpm : float or sequence of float
    noise : float
        The deviation of the white noise that is added, in m/s².
    severity : float
        Of the faults, from 0, at which they vanish, to 1.
    load : float or sequence of float
        From 0, idling, to 1, the rated load.

    Returns
    -------
    Bunch
        As from `read`. Given several loads, its `table` has a column `load`.
    """
    if min(normal, per_fault, noise) < 0 or normal < 1 or not 0 <= severity <= 1 or not np.min(rpm) > 0:
        raise InputError("simulate needs normal ≥ 1, per_fault ≥ 0, noise ≥ 0, rpm > 0 and a severity from 0 to 1.")
    if not 0 <= np.min(load) <= np.max(load) <= 1:
        raise InputError(f"load is a share of the rated load, from 0 to 1, not {load}.")
    rng = np.random.default_rng(seed)
    counts = {"normal": normal} | dict.fromkeys(FAULTS if per_fault else (), per_fault)
    parts = []
    for speed, share, (state, count) in product(np.atleast_1d(rpm), np.atleast_1d(load), counts.items()):
        cycles = _cycles(state, count, speed, share, severity, rng) + rng.normal(0, noise, (count, POINTS))
        table = describe(f"{state}, {speed:g}", np.full(count, 120 / speed), state, state != "normal")
        if np.size(load) > 1:
            table = table.assign(recording=table.recording + f", load {share:g}", load=share)
        parts.append((cycles, table))
    return Bunch(**assemble(parts), source="simulated")


def _cycles(state: str, count: int, rpm: float, load: float, severity: float, rng: np.random.Generator) -> np.ndarray:
    degrees = np.arange(POINTS) * 720 / POINTS - 90  # a cycle starts 90° before cylinder 1 fires
    per_degree = 1 / (6 * rpm)
    rows = np.arange(count)[:, None]
    signal = np.zeros((count, POINTS))
    for cylinder in range(CYLINDERS):
        path = 0.3 * 0.8 ** (5 * cylinder % CYLINDERS) if cylinder else 1.0  # firing order is not order along the block
        effects = EFFECTS.get(state, {}) if cylinder == 0 else {}
        for name, (angle, peak, hertz, decay) in IMPACTS.items():
            idle_factor, idle_shift = IDLING.get(name, (1, 0))
            peak = peak * (1 + (idle_factor - 1) * (1 - load))
            angle = angle + idle_shift * (1 - load)
            factor, shift = effects.get(name, (1, 0))
            size = path * peak * factor**severity * rng.lognormal(0, 0.15, (count, 1))
            onset = (angle + 60 * cylinder + shift * severity + rng.normal(0, 1, (count, 1)) + 90) * POINTS / 720
            step = 720 / POINTS * per_degree
            samples = np.ceil(onset).astype(int) + np.arange(min(int(8e-3 * decay / step) + 1, POINTS))
            t = (samples - onset) * step
            pitch = hertz * rng.normal(1, 0.02, (count, 1))
            audible = hertz < 0.5 / step  # the recorder's anti-aliasing filter
            signal[rows, samples % POINTS] += audible * size * np.exp(-1e3 * t / decay) * np.sin(2 * np.pi * pitch * t)
    if state == "intake valve leak":
        signal += severity * LEAK_HISS * np.exp(-(((degrees - 10) / 30) ** 2)) * rng.normal(size=signal.shape)
    return signal
