"""The three kinds of data: simulated, public and the user's own."""

import pandas as pd

from railfault.forecast.data.simulator import simulate, simulate_log
from railfault.forecast.reader import read_failures
from railfault.forecast.reader.monthly import Failures, fleet_frame, monthly_fields
from railfault.settings import Settings
from railfault.tables import Ledger, Role, read_table


def load(data: Settings, seed: int = 0, ledger: Ledger | None = None) -> Failures:
    """The failures that a run's `data` settings name."""
    from railfault.public import fetch

    options = data.without("name", "path", "simulate")
    if data.path or data.name == "ttc_subway":
        return read_failures(data.path or fetch("ttc_subway", "*-data-*"), ledger=ledger, **options)
    if data.name == "mta_elevators":
        roles = dict.fromkeys(["date", "series", "count"], Role("", required=True))
        table = read_table(fetch("mta_elevators"), roles, data.columns, ledger=ledger, dayfirst=False)
        outages = table.numbers("count").groupby(
            [table.dates("date").dt.to_period("M").rename("month"), table.text("series").rename(None)]
        )
        return Failures(outages.sum().unstack(), outages.size().unstack())  # there is a row per elevator and month
    log, counts = simulate_log(seed, **data.simulate), simulate(seed, **data.simulate)
    if ledger:
        ledger.found("simulated log", "", len(log))
        ledger.leave_out("simulated log", "", log.index[log.duplicated()] + 2, "a repeat of an earlier row")
    fields = monthly_fields(log.drop_duplicates(), counts.index)
    return Failures(counts, fleet_frame(data.simulate.gates, counts), fields)


def example() -> dict[str, pd.DataFrame]:
    """A small simulated file to fill in, by file name."""
    log = simulate_log(gates=120, months=48).drop_duplicates()
    return {"forecast.csv": log[["date", "station", "gate", "cause", "current", "gap", "noise"]]}
