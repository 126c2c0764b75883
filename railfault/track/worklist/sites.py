"""From the ranked segments to work sites."""

import heapq

import numpy as np
import pandas as pd

from railfault.language import N_
from railfault.track.data.geometry import chainage
from railfault.track.worklist.ranking import MAINTAINED, OVER

SET_UP = 0.05  # failures that a plan may give up to save moving the gang to one more site
TAMP = N_("tamp")
ADJUST = N_("adjust the fasteners")  # slab track has no ballast to pack
HEADERS = N_("site"), N_("place"), N_("work"), N_("segments")


def work_sites(ranked: pd.DataFrame, about: pd.DataFrame, segment_km: float, budget_km: float | None) -> pd.DataFrame:
    """A row per site, the most urgent first: as much as `budget_km` allows, or else what is due by the next inspection.

    `about` has each segment's `end` and `slab`, where known. A segment that is over the limit counts as one failure
    avoided, and any other as its risk.
    """
    segments = _along_the_track(ranked[ranked["status"] != MAINTAINED], about, segment_km)
    chosen = segments["failures"].to_numpy() >= 0.5 if budget_km is None else _within(segments, budget_km)
    continues = segments["adjoins"].to_numpy() & np.roll(chosen, 1)
    by_site = segments[chosen].groupby(np.cumsum(~continues)[chosen])
    sites = by_site.agg(
        rank=("rank", "min"),
        line=("line", "first"),
        place=("segment", "first"),
        start=("mileage", "min"),
        end=("end", "max"),
        work=("work", "first"),
        segments=("segment", "size"),
        over_limit=("over", "sum"),
        length_km=("length", "sum"),
        failures_avoided=("failures", "sum"),
    )
    sites["flag"] = by_site["flag"].agg(lambda flags: "; ".join(sorted(set("; ".join(flags).split("; ")) - {""})))
    sites["place"] = (chainage(sites["start"]) + "–" + chainage(sites["end"])).fillna(sites["place"])
    sites = sites.sort_values("rank").drop(columns="rank")
    sites.insert(sites.columns.get_loc("length_km") + 1, "running_km", sites["length_km"].cumsum())
    sites = sites.round({"start": 6, "end": 6, "length_km": 6, "running_km": 6, "failures_avoided": 2})
    sites = sites.drop(columns=[name for name in ("line", "work") if (segments[name] == "").all()])
    return sites.set_axis(pd.RangeIndex(1, len(sites) + 1, name="site"))


def _along_the_track(ranked: pd.DataFrame, about: pd.DataFrame, segment_km: float) -> pd.DataFrame:
    """The segments in order of place. One `adjoins` the one before if they touch and need the same work."""
    table = ranked.reset_index().reindex(columns=["rank", "segment", "line", "mileage", "status", "risk", "flag"])
    known = about.reindex(index=table["segment"], columns=["end", "slab"]).astype(float).set_axis(table.index)
    table["line"] = table["line"].astype("str").fillna("")
    table["end"] = known["end"].fillna(table["mileage"] + segment_km)
    table["length"] = (table["end"] - table["mileage"]).fillna(segment_km).clip(lower=0.001)
    table["work"] = known["slab"].map({0: TAMP, 1: ADJUST}).fillna("")
    table["over"] = table["status"] == OVER
    table["failures"] = table["risk"].mask(table["over"], 1)
    table = table.sort_values(["line", "mileage"], ignore_index=True)
    before = table.shift()
    touches = (table["mileage"] - before["end"]).abs() <= segment_km / 4
    return table.assign(adjoins=touches & (table["line"] == before["line"]) & (table["work"] == before["work"]))


def _within(segments: pd.DataFrame, budget_km: float) -> np.ndarray:
    """Those over the limit, worst first; then the most failures per km, with `SET_UP` for each chosen neighbour."""
    over, rank, length = (segments[name].to_numpy() for name in ("over", "rank", "length"))
    adjoins = np.append(segments["adjoins"], False)
    gain = segments["failures"].to_numpy(copy=True)
    chosen = np.zeros(len(segments), bool)

    def entry(i: int) -> tuple[float, int, int]:
        return -np.inf if over[i] else -gain[i] / round(length[i], 6), rank[i], i

    queue = [entry(i) for i in range(len(segments))]
    heapq.heapify(queue)
    left = budget_km + 1e-6
    while queue:
        *_, i = heapq.heappop(queue)
        if chosen[i] or length[i] > left:
            continue
        chosen[i] = True
        left -= length[i]
        for neighbour, joined in (i - 1, adjoins[i]), (i + 1, adjoins[i + 1]):
            if joined:
                gain[neighbour] += SET_UP
                heapq.heappush(queue, entry(neighbour))
    return chosen
