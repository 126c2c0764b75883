"""The track study against pandas."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from races import Growth, Race


def _geometry(km: float) -> pd.DataFrame:
    from railfault.track import simulate_geometry

    return simulate_geometry(pd.DataFrame({"mileage": np.arange(max(round(5 * km), 1)) / 5, "value": 12.0}), seed=7)


def _ours(raw: pd.DataFrame) -> np.ndarray:
    from railfault.track import tqi

    return tqi(raw)["tqi"].to_numpy()


def _pandas(raw: pd.DataFrame) -> np.ndarray:
    unit = (raw["mileage"] * 5 + 1e-7).astype(int)
    return raw.drop(columns="mileage").groupby(unit, sort=False).std(ddof=0).sum(axis=1).to_numpy()


RACES = [
    Race(
        "TQI from 4 million rows", "pandas groupby().std()", 2, lambda scale: (_geometry(1000 * scale),),
        _ours, _pandas, lambda a, b: float(abs(a - b).max()), "TQI, mm", 1e-9,
    ),
]  # fmt: skip


def _line(scale: int) -> pd.DataFrame:
    from railfault.track import simulate

    return simulate(7, segments=310 * scale)


def _simulate(scale: int, folder: Path) -> Callable[[], Any]:
    return lambda: _line(scale)


def _reading(table: pd.DataFrame, path: Path) -> Callable[[], Any]:
    from railfault.tables import Ledger
    from railfault.track import read

    table.to_csv(path, index=False, float_format="%.5f")
    return lambda: read(path, ledger=Ledger())


def _tqi(scale: int, folder: Path) -> Callable[[], Any]:
    raw = _geometry(10 * scale)
    return lambda: _ours(raw)


def _samples(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.track import make_samples

    inspections = _line(scale).drop(columns="maintained")
    return lambda: make_samples(inspections, 15)


def _model(name: str) -> Callable[[int, Path], Callable[[], Any]]:
    def prepare(scale: int, folder: Path) -> Callable[[], Any]:
        from railfault import track

        X, y = track.make_samples(_line(scale), 15)
        return lambda: getattr(track, name)().fit(X, y).predict_proba(X)

    return prepare


def _worklist(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault import track

    model = track.recommended_model().fit(*track.make_samples(_line(1), 15))
    inspections = _line(scale)
    beds = inspections.groupby("segment")[["slab"]].last()

    def work() -> pd.DataFrame:
        latest = track.latest_samples(inspections, 15, 60)
        ranked = track.rank_segments(
            inspections, latest, model.predict_proba(latest)[:, 1], model.time_to_limit(latest)
        )
        return track.work_sites(ranked, beds, 0.2, 5 * scale)

    return work


def _previous(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault.track.data import from_inspections
    from railfault.track.worklist.record import check_previous
    from railfault.worklist import Previous

    inspections = _line(scale)
    line = from_inspections(inspections, 15)
    listed = inspections.groupby("segment").nth(-2).assign(limit=15, status="passing", risk=0.1).astype(str)
    return lambda: check_previous(Previous(listed, None, {}), line, None)


SCALES = (1, 10)
GROWTH = [
    Growth("read and check (1 = 4,960 readings)", lambda scale, folder: _reading(_line(scale), folder / "tqi.csv")),
    Growth(
        "read raw (1 = 3 km)", lambda scale, folder: _reading(_geometry(3 * scale), folder / "20240517.csv"), SCALES
    ),
    Growth("simulate", _simulate),
    Growth("tqi (1 = 10 km)", _tqi),
    Growth("make_samples", _samples),
    Growth("recommended model", _model("recommended_model"), SCALES),
    Growth("paper's model", _model("paper_model"), SCALES),
    Growth("list and work sites", _worklist, SCALES),
    Growth("check of an earlier list", _previous, SCALES),
]
