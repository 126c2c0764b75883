"""Band energies against PyWavelets, and how the vibration study's work grows. The sphere's races are in solver.py."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from races import Growth, Race

DELAY = 7 * (1 + 2 + 4)  # PyWavelets centres its filters, which puts it 7 samples ahead at each of three levels


def _inputs(scale: float) -> tuple[np.ndarray, np.ndarray]:
    from railfault.vibration import simulate
    from railfault.vibration.paper.wavelets import QSHIFT

    count = max(round(20_000 * scale), 10)
    cycles = np.resize(simulate(per_fault=80).cycles, (count, 1024))
    return cycles + np.random.default_rng(0).normal(size=cycles.shape), QSHIFT


def _ours(cycles: np.ndarray, _: np.ndarray, denoise: bool) -> tuple[np.ndarray, np.ndarray]:
    """The shares, and a few by one tree without denoising: only those can equal the peer's."""
    from railfault.vibration import band_energies

    comparable = band_energies(np.roll(cycles[:10], -DELAY, axis=1), denoise=False, dual=False)
    return band_energies(cycles, denoise=denoise), comparable


def _pywavelets(cycles: np.ndarray, low: np.ndarray) -> np.ndarray:
    import pywt

    high = low[::-1] * (-1.0) ** np.arange(len(low))
    wavelet = pywt.Wavelet("qshift", [low, high, low[::-1], high[::-1]])
    bands = pywt.WaveletPacket(cycles, wavelet, "periodization", 3, axis=-1).get_level(3, "freq")
    energy = np.column_stack([np.vecdot(band.data, band.data) for band in bands])
    return energy / energy.sum(axis=1, keepdims=True)


def _gap(ours: tuple[np.ndarray, np.ndarray], theirs: np.ndarray) -> float:
    return float(np.abs(ours[1] - theirs[:10]).max())


RACES = [
    Race(
        work=f"Band energies of 20,000 cycles, both trees{', denoised' * denoise}",
        peer="PyWavelets, batched, one tree",
        target=target,
        inputs=_inputs,
        ours=partial(_ours, denoise=denoise),
        theirs=_pywavelets,
        gap=_gap,
        gap_name="largest difference in a band's share, by one tree without denoising",
        tolerance=1e-9,
    )
    for denoise, target in [(False, 3), (True, 0.5)]
]


def _engine(scale: int) -> Any:
    from railfault.vibration import simulate

    return simulate(normal=120 * scale, per_fault=10 * scale)


def _simulate(scale: int, folder: Path) -> Callable[[], Any]:
    return partial(_engine, scale)


def _read(form: str, scale: int, folder: Path) -> Callable[[], Any]:
    import pandas as pd
    from scipy.io import wavfile

    from railfault.tables import Ledger
    from railfault.vibration import read

    path = folder / ("engine.wav" if form == "sound" else "engine.csv")
    if form == "sound":  # 20 s at scale 1
        wavfile.write(path, 44_100, np.random.default_rng(0).integers(-9000, 9000, 882_000 * scale, dtype=np.int16))
    else:
        cycles = _engine(scale).cycles.round(2)
        frame = pd.DataFrame(cycles).add_prefix("x") if form == "cycles" else pd.DataFrame({"signal": cycles.ravel()})
        frame.to_csv(path, index=False)
    return partial(read, path, sample_rate=7680, rpm=900, ledger=Ledger())


def _model(name: str, scale: int, folder: Path) -> Callable[[], Any]:
    from railfault import vibration
    from railfault.tables import Ledger
    from railfault.vibration.worklist.alarms import alarm_list
    from railfault.vibration.worklist.verdicts import verdicts

    data = _engine(scale)
    model = getattr(vibration, name)()
    rows = np.arange(len(data.y))

    def fit(learnt: np.ndarray) -> Any:
        return model.fit(data.cycles[learnt], data.y[learnt])

    return lambda: verdicts(alarm_list(fit, data, rows, data, rows, Ledger()), 0.01)


def _loads(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.vibration import recommended_model, simulate

    data = simulate(normal=40 * scale, per_fault=3 * scale, load=[0.2, 0.6, 1])
    return partial(recommended_model().fit, data.cycles, data.y)


def _round_trip(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.vibration import inverse_packets, packets, sure_block

    cycles = _engine(scale).cycles
    return lambda: inverse_packets(sure_block(packets(cycles)))


def _tune(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.vibration import MarginSphere, band_energies
    from railfault.vibration.paper.tuning import Tuned

    data = _engine(scale)
    return partial(Tuned(MarginSphere()).fit, band_energies(data.cycles), data.y)


GROWTH = [
    Growth("vibration: simulate", _simulate, (1, 10)),
    Growth("vibration: read a WAV recording", partial(_read, "sound"), (1, 10)),
    Growth("vibration: read a sample per row", partial(_read, "samples"), (1, 10)),
    Growth("vibration: read a cycle per row", partial(_read, "cycles"), (1, 10)),
    Growth("vibration: denoise and reconstruct", _round_trip, (1, 10)),
    Growth("vibration: paper model, fit and list", partial(_model, "paper_model"), (1, 10)),
    Growth("vibration: recommended model, fit and list", partial(_model, "recommended_model"), (1, 10)),
    Growth("vibration: recommended model at three loads", _loads, (1, 10)),
    Growth("vibration: stepwise tuning", _tune, (1, 10)),
]
