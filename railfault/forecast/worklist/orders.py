"""The forecast list, and the order for each part."""

import numpy as np
import pandas as pd

from railfault.forecast.reader.periods import Failures, label, quarter
from railfault.forecast.recommended import SmootherAverage
from railfault.language import N_

_FEWEST = 6  # recorded periods, below which a slip cannot be told from the level
HEADERS = (
    *(N_("series"), N_("month"), N_("week"), N_("failures"), N_("rate"), N_("spares_next_quarter"), N_("flag")),
    *(N_("low_80"), N_("high_80"), N_("low_95"), N_("high_95")),
)


def flags(failures: Failures, model: SmootherAverage) -> pd.Series:
    """For each series, why its forecast should not be trusted, or ""."""
    series = model.counts_.columns.to_series()
    reasons = {
        N_("the name may be mistyped"): series.isin(failures.misspelt),
        N_("short history"): model.counts_.mask(model.unused_).count() < _FEWEST,
        N_("the latest figure is missing"): model.counts_.iloc[-1].isna(),
        N_("the latest figure is unusual"): model.unsettled_,
    }
    return _joined(pd.Series("", series.index), reasons)


def _joined(flag: pd.Series, reasons: dict[str, pd.Series]) -> pd.Series:
    for reason, applies in reasons.items():
        flag = flag.mask(applies, flag + "; " + reason)
    return flag.str.removeprefix("; ")


def plan(
    failures: Failures, forecast: pd.DataFrame, model: SmootherAverage, service_level: float = 0.95
) -> pd.DataFrame:
    """A row per series and coming period, busiest series first. Intervals, spares and flags come from `model`."""
    frames = {"rate" if failures.only_rates else "failures": forecast.round(6 if failures.only_rates else 2)}
    for level in (80, 95):
        low, high = model.predict_interval(len(forecast), level / 100)
        digits = 6 if failures.only_rates else 1
        frames |= {f"low_{level}": low.round(digits), f"high_{level}": high.round(digits)}
    if failures.fleet is not None:
        frames["rate"] = (forecast / failures.fleet.iloc[-1]).round(5)
    order = forecast.sum().sort_values(ascending=False, kind="stable").index
    rows = pd.MultiIndex.from_product([order, list(map(label, forecast.index))], names=["series", forecast.index.name])
    table = pd.DataFrame({name: frame[order].to_numpy().T.ravel() for name, frame in frames.items()}, rows)
    table = table.reset_index()
    if not failures.only_rates:
        table["spares_next_quarter"] = table.series.map(model.spares(quarter(forecast), service_level))
    return table.assign(flag=table.series.map(flags(failures, model)))


def orders(
    failures: Failures, model: SmootherAverage, stock: pd.Series | None, lead_time: int, service_level: float
) -> pd.DataFrame:
    """A row per series, largest order first. An order must last until the one placed a quarter later arrives.

    Rates without a fleet size say nothing about numbers of parts, so their orders are empty.
    """
    length = quarter(failures.counts)
    cover = lead_time + length
    flag = flags(failures, model)
    columns = {}
    if failures.only_rates:
        columns[N_("order")] = pd.Series(np.nan, flag.index)
        columns["rate"] = model.predict(1).iloc[0].round(6)
    else:
        needed = model.spares(cover, service_level)
        held = pd.Series(0, needed.index) if stock is None else np.floor(stock.fillna(0)).astype(int)
        columns[N_("order")] = (needed - held).clip(lower=0)
        columns[N_("needed")] = needed
        if stock is not None:
            columns[N_("in stock")] = np.floor(stock).astype("Int64")
            until_arrival = model.predict(cover).iloc[:lead_time].sum().round()
            reasons = {
                N_("not in the stock file"): stock.isna(),
                N_("stock runs out before the order arrives"): stock < until_arrival,
            }
            flag = _joined(flag, reasons)
        columns[N_("forecast failures")] = model.predict(cover).sum().round(1)
        columns[N_("failures last quarter")] = (
            failures.counts.iloc[-length:].sum(min_count=length).round().astype("Int64")
        )
    table = pd.DataFrame(columns | {"flag": flag}).rename_axis("series").reset_index()
    return table.sort_values(list(columns)[:2], ascending=False, kind="stable", ignore_index=True)
