"""The list to act on."""

import numpy as np
import pandas as pd

from railfault.track.data.samples import find_maintenance

STATUSES = ["over the limit", "passing", "maintained since"]
CHINESE = {
    "rank": "排序",
    "segment": "区段",
    "section": "区间",
    "line": "行别",
    "mileage": "里程(km)",
    "date": "最近检测日期",
    "value": "TQI",
    "limit": "管理值",
    "status": "状态",
    "risk": "下次检测失格概率",
    "days_to_limit": "预计到限天数",
    "days_low": "到限天数下限",
    "days_high": "到限天数上限",
    "due": "预计到限日期",
}


def rank_segments(
    inspections: pd.DataFrame, latest: pd.DataFrame, risk: np.ndarray, times: pd.DataFrame
) -> pd.DataFrame:
    """Segments in order of urgency, from `latest_samples`, their risks, and their `time_to_limit`.

    Those over the limit come first, worst first. Those worked on since their last reading come last. Neither kind
    has a risk: the first has failed already, and the reading of the second no longer holds.
    """
    last = find_maintenance(inspections).set_index(["segment", "date"]).loc[latest.index]
    status = np.where(last.get("maintained_after", False), 2, latest["margin"] > 0)
    names = last.filter(["line", "mileage"]).columns.union(last.select_dtypes(["str", "object"]).columns, sort=False)
    days = times.set_axis(["days_to_limit", "days_low", "days_high"], axis=1)
    days.loc[status == 2] = np.nan
    wait = pd.to_timedelta(days["days_to_limit"].replace(np.inf, np.nan).to_numpy(), "D")
    table = last[names].assign(
        date=latest.index.get_level_values("date"),
        value=latest["value"],
        limit=(latest["value"] + latest["margin"]).round(9),
        status=np.take(STATUSES, status),
        risk=np.where(status == 1, risk, np.nan).round(4),
        **days,
        due=latest.index.get_level_values("date") + wait,
    )
    order = np.lexsort([latest["margin"], np.where(status == 1, -risk, 0), status])
    table = table.iloc[order].droplevel("date").reset_index()
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))
