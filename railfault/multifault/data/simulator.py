"""A made-up marine gas engine whose excess-air alarm has six possible causes. It is a teaching aid, not a benchmark."""

import numpy as np
from sklearn.utils import Bunch

from railfault import InputError

PARAMETERS = {
    "speed": "r/min",
    "air flow": "kg/h",
    "boost": "kPa",
    "intake temperature": "°C",
    "fuel pressure": "kPa",
    "fuel flow": "kg/h",
    "exhaust temperature": "°C",
    "back pressure": "kPa",
    "excess air": "ratio",
}

# What an engineer would look at for each cause: the readings that it moves, and those that show the load.
SYMPTOMS = {
    "intake leak": ["speed", "air flow", "boost", "fuel flow", "exhaust temperature", "back pressure"],
    "clogged filter": ["speed", "air flow", "boost", "intake temperature", "fuel flow"],
    "worn injector": ["speed", "fuel pressure", "fuel flow", "exhaust temperature", "back pressure", "excess air"],
    "weak fuel supply": ["speed", "fuel pressure", "fuel flow"],
    "blocked exhaust": ["speed", "air flow", "boost", "fuel flow", "exhaust temperature", "back pressure"],
    "aged oxygen sensor": ["air flow", "boost", "fuel flow", "exhaust temperature", "back pressure", "excess air"],
}

_SCALE = np.array([1800, 900, 200, 50, 600, 36, 520, 10, 1.5])  # a typical reading of each parameter
_ENGINES = 60


def simulate(seed: int = 0, cases: int = 897, steps: int = 12, noise: float = 0.02) -> Bunch:
    """Alarms from 60 engines, with one (50%), two (35%) or three (15%) causes of severity 0.3 to 1.

    Each engine's sensors have their own gain (standard deviation 1%), and each reading has Gaussian noise of
    `noise` times its typical value.

    Parameters
    ----------
    seed : int, default=0
        Of the random numbers.
    cases : int, default=897
        Alarms.
    steps : int, default=12
        Readings of each parameter in a case.
    noise : float, default=0.02
        Of a reading, as a share of its typical value.

    Returns
    -------
    Bunch
        `X`, `Y`, `groups` (the engine), the names `parameters`, `units` and `faults`, and a guessed map of `symptoms`.
    """
    if cases < 1 or steps < 1 or noise < 0:
        raise InputError("The simulator needs at least one case and one step, and noise of zero or more.")
    rng = np.random.default_rng(seed)
    count = rng.choice([1, 2, 3], cases, p=[0.5, 0.35, 0.15])
    Y = (rng.random((cases, len(SYMPTOMS))).argsort(axis=1) < count[:, None]).astype(int)
    severity = Y * rng.uniform(0.3, 1, Y.shape)
    before, after = rng.uniform(0.4, 1, (2, cases, 1))
    load = _lag(np.where(np.arange(steps) < max(steps // 3, 1), before, after), 0.5)
    groups = rng.integers(_ENGINES, size=cases)
    gain = rng.normal(1, 0.01, (_ENGINES, 1, len(PARAMETERS)))[groups]
    X = _SCALE * (gain * _engine(load, severity) + rng.normal(0, noise, (cases, steps, len(PARAMETERS))))
    return Bunch(
        X=X,
        Y=Y,
        groups=groups,
        parameters=list(PARAMETERS),
        units=list(PARAMETERS.values()),
        faults=list(SYMPTOMS),
        symptoms=dict(SYMPTOMS),
    )


def _engine(load: np.ndarray, severity: np.ndarray) -> np.ndarray:
    """Readings relative to their typical values. Faults that act in opposite directions mask one another."""
    leak, clog, injector, supply, blockage, sensor = severity.T[:, :, None]
    metered = load * (1 - 0.14 * clog * load) * (1 - 0.05 * blockage) * (1 + 0.06 * leak)
    air = metered * (1 - 0.16 * leak)  # what reaches the cylinders
    boost = (0.5 + 0.5 * air) * (1 - 0.05 * clog + 0.06 * blockage)
    rail = 1 - 0.15 * supply * load - 0.03 * injector
    fuel = load * np.sqrt(rail) * (1 + 0.14 * injector)
    excess = air / fuel
    intake = _lag(0.6 + 0.4 * boost + 0.06 * clog, 0.3)
    exhaust = _lag(0.7 + 0.3 * load - 0.4 * (excess - 1) + 0.04 * blockage, 0.4)
    back = air**2 * (1 + 0.35 * blockage)
    sensed = _lag(excess - 0.5 * np.diff(load, prepend=load[:, :1]), 0.8 - 0.6 * sensor[:, 0]) * (1 + 0.1 * sensor)
    return np.stack([load ** (1 / 3), metered, boost, intake, rail, fuel, exhaust, back, sensed], axis=-1)


def _lag(target: np.ndarray, rate: float | np.ndarray) -> np.ndarray:
    """A first-order lag: each step closes the share `rate` of the gap to the target."""
    value = target.copy()
    for step in range(1, value.shape[1]):
        value[:, step] = value[:, step - 1] + rate * (target[:, step] - value[:, step - 1])
    return value
