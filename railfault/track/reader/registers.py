"""Segment attributes and maintenance logs that come in files of their own."""

import numpy as np
import pandas as pd

from railfault.language import tr
from railfault.tables import Table, fold
from railfault.track.data.geometry import UNIT_METRES
from railfault.track.reader.columns import places, properties, track_key

_WORST = {"radius": "min", "gradient": "max", "limit": "min", "braking": "max"}


def add_attributes(rows: pd.DataFrame, table: Table, others: list[str]) -> pd.DataFrame:
    """Fill in each segment's attributes. Of several stretches in one segment the most demanding counts."""
    found = properties(table, others)
    if found.columns.empty:
        raise table.error(tr("{sheet} has no attribute beside its places. Its headers: {headers}."))
    for name in found.columns.intersection(["limit", "gradient"]):
        stray = table.strays(name, found[name], spread=10 if name == "gradient" else 0)
        found[name] = found[name].mask(stray, found[name].median())
    if "radius" in found:
        found["radius"] = found["radius"].abs().replace(0, np.nan)
    pairs = _matches(rows, table).join(found, on="entry")
    if "gradient" in pairs and pairs["segment"].duplicated().any():
        pairs["gradient"] = pairs["gradient"].abs()
    by_segment = pairs.sort_values("overlap", ascending=False, kind="stable").groupby("segment")
    by_segment = by_segment.agg({name: _WORST.get(name, "first") for name in found})
    if blank := rows["segment"].nunique() - len(by_segment):
        message = tr("{file} says nothing of {count:,} segment(s).")
        table.ledger.note(message.format(file=table.sheets[0].file, count=blank))
    added = {name: rows["segment"].map(by_segment[name]) for name in found}
    return rows.assign(**{name: rows[name].fillna(new) if name in rows else new for name, new in added.items()})


def add_maintenance(rows: pd.DataFrame, tables: list[Table]) -> pd.DataFrame:
    """Mark the readings that follow work, as `maintained`, and each segment's last if work came later.

    Work on the day of an inspection may have come before it or after, so it counts as both.
    """
    work = []
    for table in tables:
        days = table.dates("date").dt.normalize()
        table = table.drop(days.isna(), tr("no date"))
        days = days.dropna()
        # Work long after the last inspection would take its segment off the list.
        late = days > rows["date"].max() + pd.Timedelta(days=365)
        table.name_cells(late, "date", tr("is over a year after the last inspection. Check its year."))
        wrong = table.strays("date", days.mask(late)) | (late & (late.mean() < 0.5))
        table = table.drop(wrong, tr("a cell that looks mistyped"))
        work.append(_matches(rows, table).join(days.rename("worked"), on="entry"))
    done = pd.concat(work)[["segment", "worked"]].astype({"segment": "str"}).sort_values("worked")
    by_date = rows[["segment", "date"]].astype({"date": done["worked"].dtype}).sort_values("date")
    latest = pd.merge_asof(by_date, done, left_on="date", right_on="worked", by="segment").set_axis(by_date.index)
    maintained = latest["worked"].reindex(rows.index) >= rows.groupby("segment")["date"].shift()
    last_work = done.groupby("segment")["worked"].max().reindex(rows["segment"]).to_numpy()
    after = (last_work > rows["date"]) & ~rows["segment"].duplicated(keep="last")
    return rows.assign(maintained=maintained | rows.get("maintained", False), maintained_after=after)


def _matches(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Pairs of an `entry` of the table and an inspected `segment` that it concerns, with their `overlap` in km."""
    segments, entries = rows.drop_duplicates("segment"), places(table)
    pairs = _by_name(segments, entries) if "segment" in entries else pd.DataFrame()
    if pairs.empty and "mileage" in entries and "mileage" in segments:
        pairs = _by_mileage(segments.dropna(subset="mileage"), entries.dropna(subset="mileage"))
    if pairs.empty:
        message = tr(
            "No row of {sheet} matches an inspected segment, such as {segment}. "
            "Give both files the same segment names, or the same tracks and mileages."
        )
        raise table.error(message, segment=segments["segment"].iloc[0])
    table.drop(~entries.index.isin(pairs["entry"]), tr("matches no inspected segment"))
    return pairs


def _by_name(segments: pd.DataFrame, entries: pd.DataFrame) -> pd.DataFrame:
    names = segments["segment"]
    known = [pd.DataFrame({"key": names.map(fold), "segment": names})]
    keys = entries["segment"].map(fold)
    if "line" in segments:  # a name that both tracks share has its track's name before it
        short = [name.removeprefix(f"{line} ") for name, line in zip(names, segments["line"])]
        bare = pd.Series(short, names.index).map(fold)
        known.append(pd.DataFrame({"key": bare, "segment": names}))
        known.append(pd.DataFrame({"key": segments["line"].fillna("").map(track_key) + "\n" + bare, "segment": names}))
        if "line" in entries:
            on_track = entries["line"].map(track_key) + "\n" + keys
            keys = on_track.where((entries["line"] != "") & ~keys.isin(known[0]["key"]), keys)
    asked = keys.rename("key").rename_axis("entry").reset_index()
    return asked.merge(pd.concat(known).drop_duplicates())[["entry", "segment"]].assign(overlap=1.0)


def _by_mileage(segments: pd.DataFrame, entries: pd.DataFrame) -> pd.DataFrame:
    """An entry without a track concerns every track, and one without an end is a point."""
    segments = segments.reindex(columns=["segment", "line", "mileage", "end"]).sort_values("mileage")
    entries = entries.reindex(columns=["line", "mileage", "end"])
    named = entries["line"].astype("str").fillna("").map(track_key)
    pairs = []
    for track, units in segments.groupby(segments["line"].astype("str").fillna("").map(track_key)):
        concerned = [name for name in named.unique() if not track or set(name.split()) <= set(track.split())]
        pairs.append(_overlaps(units, entries[named.isin(concerned)]))
    return pd.concat(pairs, ignore_index=True)


def _overlaps(units: pd.DataFrame, entries: pd.DataFrame) -> pd.DataFrame:
    """For the segments of one track, in order. One without an end reaches the next, or else the usual length."""
    starts = units["mileage"].to_numpy()
    usual_ends = np.fmin(units["mileage"].shift(-1), starts + UNIT_METRES / 1000)
    ends = units["end"].fillna(usual_ends).cummax().to_numpy()
    low = entries["mileage"].to_numpy() + 1e-6
    high = np.fmax(low, entries["end"].to_numpy() - 1e-6)
    first = np.searchsorted(ends, low)
    counts = (np.searchsorted(starts, high) - first).clip(0)
    entry = np.repeat(np.arange(len(entries)), counts)
    unit = first[entry] + np.arange(len(entry)) - (counts.cumsum() - counts)[entry]
    overlap = np.minimum(ends[unit], high[entry]) - np.maximum(starts[unit], low[entry])
    return pd.DataFrame({"entry": entries.index[entry], "segment": units["segment"].array[unit], "overlap": overlap})
