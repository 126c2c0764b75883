"""The three kinds of data: simulated, public and the user's own."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.settings import Settings
from railfault.tables import Ledger, Role, read_table
from railfault.track.data.samples import Limit
from railfault.track.data.simulator import simulate
from railfault.track.reader.readings import read


@dataclass(frozen=True)
class Line:
    """A panel of `inspections` with its limit, or else `tags`: defects, for `defect_samples`."""

    inspections: pd.DataFrame | None
    limit: Limit
    quantity: str = "TQI"
    unit: str = "mm"
    tags: pd.DataFrame | None = None
    site_of: pd.Series | None = None  # by segment, where several segments share their ground

    def sites(self, X: pd.DataFrame) -> np.ndarray:
        """For each sample, the place that it shares with the samples that are not independent of it."""
        segments = X.index.get_level_values("segment")
        return (segments if self.site_of is None else self.site_of[segments]).to_numpy()


def load(data: Settings, seed: int = 0, ledger: Ledger | None = None) -> Line:
    """The line that a run's `data` settings name."""
    if data.path:
        inspections = read(data.path, ledger=ledger, **data.without("name", "path", "simulate", "limit", "days"))
        if data.limit is None and "limit" not in inspections:
            raise InputError(
                "No TQI limit was given, and the files have no limit column. Add data.limit=NUMBER, in mm, "
                "from your own maintenance rules, or name the column with data.columns.limit=HEADER"
            )
        return Line(inspections, data.limit or "limit")
    if data.attributes or data.maintenance or data.covariates is not None or any(data.columns.values()):
        raise InputError("data.attributes, data.maintenance, data.covariates and data.columns need data.path.")
    if data.name == "ltpp_roughness":
        return _pavements(data.limit, ledger)
    if data.name == "ras2015":
        if data.limit or data.days:
            raise InputError("ras2015 has its own limits and no next inspection: leave out data.limit and data.days.")
        return _defects(ledger)
    return Line(simulate(seed, **data.simulate), data.limit or data.simulate.limit)


def _pavements(limit: float, ledger: Ledger | None) -> Line:
    from railfault.public import fetch

    table = read_table(fetch("ltpp_roughness"), {"date": Role("VISIT_DATE", required=True)}, ledger=ledger)
    site = table.text("STATE_CODE") + "-" + table.text("SHRP_ID")
    segment = site + "/" + table.text("CONSTRUCTION_NO")  # new work starts a new segment, so none is ever maintained
    names = ["BOUND_THICKNESS_CM", "FREEZE_INDEX_YR", "MEAN_ANN_TEMP_AVG", "TOTAL_ANN_PRECIP", "AGE_YR"]
    columns = {"segment": segment, "date": table.dates("date"), "value": table.numbers("MEAN_IRI"), "maintained": False}
    inspections = pd.DataFrame(columns | {name: table.numbers(name) for name in names})
    return Line(inspections, limit, "roughness", "m/km", site_of=site.groupby(segment).first())


def _defects(ledger: Ledger | None) -> Line:
    from railfault.public import fetch

    table = read_table(fetch("ras2015", "training.csv"), {"date": Role("TEST_DT", required=True)}, ledger=ledger)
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
    return Line(None, None, "amplitude", "in", tags, sites)


def example() -> dict[str, pd.DataFrame]:
    """A small simulated file to fill in, by file name."""
    table = simulate(segments=60, inspections=10).drop(columns="segment").rename(columns={"value": "tqi"})
    first = ["line", "mileage", "date", "tqi"]
    flags = dict.fromkeys(["slab", "braking", "maintained"], int)
    return {"track.csv": table[[*first, *table.columns.drop(first)]].astype(flags).assign(limit=15)}
