"""The three kinds of data: the user's own, public and simulated."""

import pandas as pd

from railfault.forecast.data.simulator import monthly_counts, simulate_log
from railfault.forecast.reader import read_failures
from railfault.forecast.reader.periods import Failures, fleet_frame, mean_fields
from railfault.settings import Settings
from railfault.tables import Ledger, Paths, Role, read_table


def own(data: Settings, ledger: Ledger) -> Failures:
    return _read(data.path, data, ledger)


def _read(path: Paths, data: Settings, ledger: Ledger) -> Failures:
    return read_failures(path, ledger=ledger, **data.without("name", "path", "simulate", "stock", "previous"))


def public(data: Settings, ledger: Ledger) -> Failures:
    from railfault.public import fetch

    if data.name == "ttc_subway":
        return _read(fetch("ttc_subway", "*-data-*"), data, ledger)
    roles = dict.fromkeys(["date", "series", "count"], Role("", required=True))
    table = read_table(fetch("mta_elevators"), roles, data.columns, ledger=ledger, dayfirst=False)
    months = table.dates("date").dt.to_period("M").rename("month")
    outages = table.numbers("count").groupby([months, table.text("series").rename(None)])
    return Failures(outages.sum().unstack(), outages.size().unstack())  # there is a row per elevator and month


def simulated(data: Settings, seed: int) -> Failures:
    log = simulate_log(seed, **data.simulate)
    counts = monthly_counts(log, data.simulate.months)
    log = log.drop_duplicates()
    units = pd.DataFrame({"period": log.date.dt.to_period("M"), "unit": log.gate.astype("str"), "count": 1})
    return Failures(counts, fleet_frame(data.simulate.gates, counts), mean_fields(log, counts.index), units)


def example() -> dict[str, pd.DataFrame]:
    """A small simulated file to fill in, by file name."""
    log = simulate_log(gates=120, months=48).drop_duplicates()
    return {"forecast.csv": log[["date", "station", "gate", "cause", "current", "gap", "noise"]]}
