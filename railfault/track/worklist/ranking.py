"""Every segment, in order of urgency."""

import numpy as np
import pandas as pd

from railfault.language import N_
from railfault.track.data.samples import days_behind, find_maintenance

OVER = N_("over the limit")
PASSING = N_("passing")
MAINTAINED = N_("maintained since")
MISSED = N_("missed the latest inspection")
NAME_HEADERS = N_("rank"), N_("segment"), N_("section"), N_("mileage"), N_("limit"), N_("status"), N_("flag")
TIME_HEADERS = N_("days_to_limit"), N_("days_low"), N_("days_high"), N_("due")


def rank_segments(
    inspections: pd.DataFrame, latest: pd.DataFrame, risk: np.ndarray, times: pd.DataFrame
) -> pd.DataFrame:
    """Segments in order of urgency, from `latest_samples`, their risks, and their `time_to_limit`.

    Those over the limit come first, worst first. Those worked on since their last reading come last. Neither kind
    has a risk: the first has failed already, and the reading of the second no longer holds.
    """
    ordered = find_maintenance(inspections)
    last = ordered.set_index(["segment", "date"]).loc[latest.index]
    dates = latest.index.get_level_values("date")
    status = np.where(last.get("maintained_after", False), 2, latest["margin"] > 0)
    words = last.drop(columns="flag", errors="ignore").select_dtypes(["str", "object"]).columns
    names = last.filter(["line", "mileage"]).columns.union(words, sort=False)
    days = times.set_axis(["days_to_limit", "days_low", "days_high"], axis=1).replace(np.inf, np.nan)
    days.loc[status == 2] = np.nan
    table = last[names].assign(
        date=dates,
        value=latest["value"],
        limit=(latest["value"] + latest["margin"]).round(9),
        status=np.take([OVER, PASSING, MAINTAINED], status),
        risk=np.where(status == 1, risk, np.nan).round(4),
        **days,
        due=dates + pd.to_timedelta(days["days_to_limit"].to_numpy(), "D"),
        flag=_flags(last, missed=days_behind(ordered) > 0),
    )
    order = np.lexsort([latest["margin"], np.where(status == 1, -risk, 0), status])
    table = table.iloc[order].droplevel("date").reset_index()
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))


def _flags(last: pd.DataFrame, missed: np.ndarray) -> pd.Series:
    """The reader's doubts, and whether most of the segment's track has been inspected since it was."""
    doubts = last["flag"] if "flag" in last else pd.Series("", last.index)
    return doubts.mask(missed, (doubts + "; " + MISSED).str.removeprefix("; "))
