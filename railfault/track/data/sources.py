"""The three kinds of data: simulated, public and the user's own."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.language import tr
from railfault.track.data.defects import SPOT_KM, defect_samples
from railfault.track.data.geometry import UNIT_METRES
from railfault.track.data.samples import Limit, increments, make_samples
from railfault.track.data.simulator import simulate

if TYPE_CHECKING:
    from railfault.settings import Settings
    from railfault.tables import Ledger, Table

LTPP_SECTION_KM = 0.1524  # 500 ft


@dataclass(frozen=True, eq=False)
class Line:
    """Samples, with the `inspections` and `limit` that they come from. A list of defects has samples only."""

    X: pd.DataFrame
    y: pd.Series
    increment: pd.Series
    inspections: pd.DataFrame | None = None
    limit: Limit = None
    quantity: str = "TQI"
    unit: str = "mm"
    segment_km: float = UNIT_METRES / 1000
    site_of: pd.Series | None = None  # by segment, where several segments share their ground

    @property
    def sites(self) -> np.ndarray:
        """For each sample, the place that it shares with the samples that are not independent of it."""
        segments = self.X.index.get_level_values("segment")
        return (segments if self.site_of is None else self.site_of[segments]).to_numpy()


def from_inspections(inspections: pd.DataFrame, limit: Limit, **about: Any) -> Line:
    """The line with its samples. `about` are further fields of `Line`."""
    X, y = make_samples(inspections, limit)
    if X.empty:
        message = tr(
            "There is nothing to learn from: no segment passes one inspection and then has another without "
            "maintenance between. Add earlier inspections, or check the limit."
        )
        raise InputError(message)
    return Line(X, y, increments(inspections, X), inspections, limit, **about)


def own(data: "Settings", ledger: "Ledger") -> Line:
    from railfault.track.reader import read

    options = ("columns", "attributes", "maintenance", "covariates", "dayfirst", "decimal")
    inspections = read(data.path, ledger=ledger, **{name: data[name] for name in options})
    if data.limit is None and "limit" not in inspections:
        message = tr(
            "No TQI limit was given, and the files have no limit column. Add data.limit=NUMBER, in mm, "
            "from your own maintenance rules, or name the column with data.columns.limit=HEADER"
        )
        raise InputError(message)
    if "maintained" not in inspections:
        ledger.note(tr("There is no record of maintenance, so a sharp fall in TQI is taken for it."))
    return from_inspections(inspections, data.limit or "limit", segment_km=_segment_km(inspections))


def _segment_km(inspections: pd.DataFrame) -> float:
    """The usual length of a segment: as stated, or else the step of the mileages if they are evenly spaced."""
    if "end" in inspections:
        return float((inspections["end"] - inspections["mileage"]).median().round(6))
    steps = np.diff(np.unique(inspections.filter(["mileage"]).dropna())).round(6)
    if len(steps) >= 5 and np.mean(steps == np.median(steps)) >= 0.8:
        return float(np.median(steps))
    return UNIT_METRES / 1000


def simulated(data: "Settings", seed: int) -> Line:
    return from_inspections(simulate(seed, **data.simulate), data.limit or data.simulate.limit)


def public(data: "Settings", ledger: "Ledger") -> Line:
    from railfault.public import fetch
    from railfault.tables import Role, read_table

    if data.name == "ras2015":
        return _defects(read_table(fetch("ras2015", "training.csv"), {"date": Role("TEST_DT")}, ledger=ledger))
    return _pavements(read_table(fetch("ltpp_roughness"), {"date": Role("VISIT_DATE")}, ledger=ledger), data.limit)


def _pavements(table: "Table", limit: float) -> Line:
    site = table.text("STATE_CODE") + "-" + table.text("SHRP_ID")
    segment = site + "/" + table.text("CONSTRUCTION_NO")  # new work starts a new segment, so none is ever maintained
    names = ["BOUND_THICKNESS_CM", "FREEZE_INDEX_YR", "MEAN_ANN_TEMP_AVG", "TOTAL_ANN_PRECIP", "AGE_YR"]
    columns = {"segment": segment, "date": table.dates("date"), "value": table.numbers("MEAN_IRI"), "maintained": False}
    inspections = pd.DataFrame(columns | {name: table.numbers(name) for name in names})
    site_of = site.groupby(segment).first()
    return from_inspections(
        inspections, limit, quantity="roughness", unit="m/km", segment_km=LTPP_SECTION_KM, site_of=site_of
    )


def _defects(table: "Table") -> Line:
    numbers = {"mile": "MILEPOST", "amplitude": "DEF_AMPLTD", "length": "DEF_LGTH", "class": "CLASS"}
    numbers |= {"speed": "TEST_FSPD", "passenger": "TEST_PSPD"}
    tags = pd.DataFrame({name: table.numbers(header) for name, header in numbers.items()}).assign(
        line=table.text("LINE_SEG_NBR"),
        track=table.text("TRACK_SDTK_NBR"),
        date=table.dates("date"),
        type=table.text("DFCT_TYPE"),
        red=table.text("DEF_PRTY") == "RED",
        curve=table.text("TSC_CD") != "T",
    )
    sites = tags.groupby(["line", "track", tags["mile"].round(1)]).ngroup()
    return Line(*defect_samples(tags), quantity="amplitude", unit="in", segment_km=SPOT_KM, site_of=sites)


def example() -> dict[str, pd.DataFrame]:
    """A small simulated file to fill in, by file name."""
    table = simulate(segments=60, inspections=10).drop(columns="segment").rename(columns={"value": "tqi"})
    first = ["line", "mileage", "date", "tqi"]
    flags = dict.fromkeys(["slab", "braking", "maintained"], int)
    return {"track.csv": table[[*first, *table.columns.drop(first)]].astype(flags).assign(limit=15)}
