"""Recordings and cycles from CSV and Excel tables."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.tables import Table, header_key
from railfault.tables.headers import fold
from railfault.vibration.reader.cycles import MIN_POINTS
from railfault.vibration.reader.sources import Source

COUNTERS = {"index", "no", "n", "id", "sample", "column1", "angle", "crankangle", "序号", "编号", "点号", "曲轴转角"}
_TIME_UNITS = {r"(?<![a-z])ms\b|毫秒": 1e-3, r"(?<![a-z])[uμ]s\b|微秒": 1e-6}


def table_sources(table: Table, points: int, labelled: bool) -> Iterator[Source]:
    """A table's recordings or cycles. Many numbered columns mean a cycle per row; otherwise a row is a sample."""
    samples = _sample_columns(table)
    if samples:
        table = _without_numbered_header(table, samples)
    if "state" in table and not (table.text("state") != "").any():
        table = replace(table, cells=table.cells.drop(columns=table.header("state")), roles=table.roles.copy())
        del table.roles["state"]
    if "state" in table and labelled:
        table = table.drop(table.text("state") == "", "no state")
    facts = table.where.astype({"file": "str", "sheet": "str"})
    for role in {"rpm", "sample_rate", "tachometer"} & table.roles.keys():
        facts[role] = table.numbers(role)
    for role in {"state", "recording", "cycle"} & table.roles.keys():
        facts[role] = table.labels(role).str.rstrip(".。")
    if "time" in table:
        facts["time"] = _seconds(table)
    if samples:
        values = np.column_stack([table.numbers(column) for column in samples])
        own = table.cells[[column for column in table.cells if column not in {*samples, *_used(table)}]]
        for name, rows in _recordings(facts, ["recording"]):
            yield _cycle_rows(name, rows, values[table.cells.index.get_indexer(rows.index)], own, points)
    else:
        facts["signal"] = table.numbers(_signal_column(table))
        for name, rows in _recordings(facts, ["recording", "state"]):
            yield _numbered_cycles(name, rows) if "cycle" in rows else _recording(name, rows)


def _used(table: Table) -> list[str]:
    return [header for role, header in table.roles.items() if role not in ("time", "signal")]


def _sample_columns(table: Table) -> list[str]:
    """The headers that differ only in a number, such as x1 … x1024, in that number's order."""
    number = re.compile(r"\d+(?:[.,]\d+)?(?:e[-+]?\d+)?")
    shapes = {header: number.sub("#", fold(header)).lstrip("-") for header in table.others}
    shape, count = (Counter(shapes.values()).most_common(1) or [("", 0)])[0]
    if count < MIN_POINTS:
        return []
    headers = [header for header in shapes if shapes[header] == shape]
    order = np.array([float(re.findall(f"(?:^-)?{number.pattern}", fold(h))[-1].replace(",", ".")) for h in headers])
    steps = np.diff(np.sort(order))
    if shape == "#" and np.ptp(steps) > 0.5 * np.median(steps):
        raise InputError(f"{table.sheets[0]} has no header row. Add one, such as: state, x1, x2, …")
    return [headers[i] for i in np.argsort(order)]


def _without_numbered_header(table: Table, samples: list[str]) -> Table:
    """A header of bare numbers, 0 1 2 …, looks like a first cycle."""
    counting = [table.cells[samples[:MIN_POINTS]].eq(np.arange(k, k + MIN_POINTS).astype(str)) for k in (0, 1)]
    return table.drop(counting[0].all(axis=1) | counting[1].all(axis=1), "the points' numbers")


def _signal_column(table: Table) -> str:
    numeric = [header for header in table.others if header_key(header) not in COUNTERS and table.is_numeric(header)]
    return numeric[0] if "signal" not in table and len(numeric) == 1 else table.header("signal")


def _seconds(table: Table) -> pd.Series:
    if not table.is_numeric("time"):
        dates = table.dates("time")
        return (dates - dates.min()).dt.total_seconds()
    header = fold(table.header("time"))
    return table.numbers("time") * next((unit for name, unit in _TIME_UNITS.items() if re.search(name, header)), 1)


def _recordings(facts: pd.DataFrame, by: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows of each recording, in time order. A file's sheets join up when its times or cycle numbers run on."""
    keys = [key for key in by if key in facts]
    groups = list(facts.groupby(["file", *keys], sort=False))
    if "time" in facts:  # then the order of the rows means nothing
        groups.sort(key=lambda group: (_padded(group[0][0]), group[1].time.min(), [*map(_padded, group[0])]))
    for (file, *labels), rows in groups:
        clock = next((key for key in ("time", "cycle") if key in rows), None)
        one = rows.sheet.nunique() == 1 or (clock and rows.groupby(clock).sheet.nunique().max() == 1)
        for sheet, part in [("", rows)] if one else rows.groupby("sheet", sort=False):
            yield " / ".join(filter(None, [file, sheet, *labels])), part


def _padded(name: str) -> str:
    """A key by which run2 sorts before run10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def _source(name: str, rows: pd.DataFrame, signal: Any, at: np.ndarray, **facts: Any) -> Source:
    rate = rows.sample_rate.median() if "sample_rate" in rows else None
    where = rows[["file", "sheet", "row"]].assign(at=at)
    return Source(rows.file.iloc[0], name, signal, rows.sheet.iloc[0], sample_rate=rate, rows=where, **facts)


def _cycle_order(rows: pd.DataFrame) -> np.ndarray:
    """By time, then by cycle number, then as in the file."""
    keys = [np.arange(len(rows))]
    if "cycle" in rows:
        keys += [rows.cycle.map(_padded).rank().to_numpy()]
    return np.lexsort(keys + ([rows.time.to_numpy()] if "time" in rows else []))


def _cycle_rows(name: str, rows: pd.DataFrame, values: np.ndarray, own: pd.DataFrame, points: int) -> Source:
    if len(values) == points != values.shape[1] and not {"state", "cycle"} & set(rows):
        return _source(name, rows, values.T, np.full(len(rows), -1))  # a cycle per column
    order = _cycle_order(rows)
    rows = rows.iloc[order]
    facts = {role: rows[role].to_numpy() for role in ("state", "rpm") if role in rows}
    others = own.loc[rows.index].to_dict("list") | ({"cycle": rows.cycle.tolist()} if "cycle" in rows else {})
    return _source(name, rows, values[order], np.arange(len(rows)), own=others, **facts)


def _numbered_cycles(name: str, rows: pd.DataFrame) -> Source:
    """A sample per row, with a column that says to which cycle it belongs."""
    rows = rows.sort_values("time", kind="stable") if "time" in rows else rows
    firsts = rows.drop_duplicates("cycle")
    labels = firsts.cycle.iloc[_cycle_order(firsts)].tolist()
    at = pd.Index(labels).get_indexer(rows.cycle)
    cycles = [signal.to_numpy() for _, signal in rows.signal.groupby(at)]
    rpm = rows.rpm.groupby(at).mean().to_numpy() if "rpm" in rows else None
    step = rows.time.groupby(at).diff().mean() if "time" in rows else np.nan
    facts = {"rpm": rpm, "state": _first(rows, "state"), "time_rate": 1 / step if step > 0 else None}
    return _source(name, rows, cycles, at, own={"cycle": labels}, **facts)


def _recording(name: str, rows: pd.DataFrame) -> Source:
    at, rate = np.arange(len(rows)), None
    if "time" in rows and len(rows) > 2:
        rows, at, rate = _on_grid(name, rows)
    channels = {}
    for role in {"signal", "tachometer", "rpm"} & set(rows):
        channels[role] = np.full(at.max() + 1, np.nan)
        channels[role][at[at >= 0]] = rows[role].to_numpy()[at >= 0]
    return _source(name, rows, channels.pop("signal"), at, state=_first(rows, "state"), time_rate=rate, **channels)


def _on_grid(name: str, rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, float | None]:
    """The rows by time, their sample numbers (−2 for a repeated row), and the sample rate. Gaps keep their length."""
    if rows.time.isna().any():
        raise InputError(f"{name}, row {rows.row[rows.time.isna()].iloc[0]} has no time.")
    coarse = rows.time.is_monotonic_increasing and rows.time.duplicated().mean() > 0.3  # rounded times repeat
    rows = rows.sort_values("time", kind="stable")
    repeat = rows.duplicated(["time", "signal"]).to_numpy() & (not coarse)
    steps = np.diff(rows.time.to_numpy()[~repeat])
    if (steps == 0).any() and not rows.index.is_monotonic_increasing:
        row = rows.row[~repeat].iloc[np.argmax(steps == 0) + 1]
        raise InputError(f"{name}, row {row} repeats an earlier time. Put each recording in a file of its own.")
    if not steps.any():
        return rows, np.arange(len(rows)), None
    gap = steps > 1.5 * np.quantile(steps[steps > 0], 0.9)
    step = steps[~gap].mean()
    advance = np.where(gap, np.rint(steps / step), 1)
    if advance.sum() > 10 * len(rows):
        row = rows.row[~repeat].iloc[advance.argmax() + 1]
        raise InputError(f"{name}, row {row} follows a pause of {steps.max():g} s. Start a new file at each pause.")
    at = np.full(len(rows), -2)
    at[~repeat] = np.r_[0, advance.cumsum()]
    return rows, at, float(f"{1 / step:.5g}")


def _first(rows: pd.DataFrame, role: str) -> Any:
    return rows[role].iloc[0] if role in rows else None
