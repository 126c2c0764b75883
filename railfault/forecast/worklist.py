"""The list to act on."""

import pandas as pd

from railfault.forecast.reader.monthly import Failures
from railfault.forecast.recommended import SmootherAverage

CHINESE = {
    "series": "序列",
    "month": "月份",
    "failures": "预测故障数",
    "rate": "预测故障率",
    "spares_next_quarter": "下季度备件数",
    "low_80": "80%区间下限",
    "high_80": "80%区间上限",
    "low_95": "95%区间下限",
    "high_95": "95%区间上限",
}


def plan(
    failures: Failures, forecast: pd.DataFrame, spread: SmootherAverage, service_level: float = 0.95
) -> pd.DataFrame:
    """A row per series and coming month, busiest series first. Intervals and spares come from the fitted `spread`.

    Rates without a fleet size say nothing about numbers of parts, so they get no spares.
    """
    frames = {"failures": forecast}
    for level in (80, 95):
        frames[f"low_{level}"], frames[f"high_{level}"] = spread.predict_interval(len(forecast), level / 100)
    if failures.fleet is not None:
        frames["rate"] = forecast / failures.fleet.iloc[-1]
    order = forecast.sum().sort_values(ascending=False, kind="stable").index
    rows = pd.MultiIndex.from_product([order, forecast.index.astype(str)], names=["series", "month"])
    table = pd.DataFrame(
        {name: frame[order].to_numpy().T.ravel() for name, frame in frames.items()}, rows
    ).reset_index()
    if failures.fleet is None and not spread.whole_.all():
        return table.rename(columns={"failures": "rate"}).round(6)
    table["spares_next_quarter"] = table.series.map(spread.spares(3, service_level))
    return table.round(dict.fromkeys(frames, 1) | {"failures": 2, "rate": 5})
