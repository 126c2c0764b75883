"""Recordings and cycles from CSV and Excel tables."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.language import tr
from railfault.tables import Table, fold, header_key, natural, values
from railfault.tables.headers import missing_role
from railfault.vibration.reader import channels
from railfault.vibration.reader.cycles import MIN_POINTS
from railfault.vibration.reader.headers import HERTZ, RPM, RPM_IN_NAME, SECONDS, bare, stated
from railfault.vibration.reader.sources import Source

COUNTERS = {"index", "no", "n", "id", "sample", "column1", "angle", "crankangle", "序号", "编号", "点号", "曲轴转角"}


def table_sources(table: Table, chosen: Mapping[str, str], points: int, labelled: bool) -> Iterator[Source]:
    """A file's recordings or cycles. Many numbered columns mean a cycle per row; otherwise a row is a sample."""
    table = _checked_roles(table, chosen).filled_down("recording", "state", "cycle")
    samples = [] if chosen.get("signal") else _sample_columns(table, must_ask=labelled and "state" not in chosen)
    if samples:
        table = _without_numbered_header(table, samples)
    if "state" in table and labelled:
        table = table.drop(table.text("state") == "", tr("no state"))
    facts = _facts(table, chosen)
    if samples:
        sources = _cycle_tables(table, facts, samples, points, labelled)
    else:
        table = table.with_roles(signal=_signal_column(table))
        facts["signal"] = table.numbers("signal")
        sources = _sample_tables(table, facts, labelled)
    for source in sources:
        sheet = next(sheet for sheet in table.sheets if sheet.name == source.sheet)
        rate, rpm = stated(sheet.preamble, sheet.decimal)
        source.sample_rate = source.sample_rate or rate
        source.rpm = rpm if source.rpm is None else source.rpm
        source.unit = bare(sheet.units.get(table.roles.get("signal", ""), ""))
        source.has_time_unit = _unit(table, "time") in SECONDS
        yield source


def _unit(table: Table, column: str) -> str:
    return bare(table.sheets[0].units.get(table.roles.get(column, column), ""))


def _start(table: Table, column: str) -> np.ndarray:
    """The first numbers of a column, enough to tell what it holds."""
    return pd.to_numeric(table.text(column).head(1000).str.replace(",", "."), errors="coerce").dropna().to_numpy(float)


def _checked_roles(table: Table, chosen: Mapping[str, str]) -> Table:
    """The roles by what the columns hold and by their units, as well as by their headers."""
    roles = {role: header for role, header in table.roles.items() if role == "signal" or (table.text(role) != "").any()}
    empty = set(table.roles.values()) - set(roles.values())
    if "state" in roles and "state" not in chosen and not channels.is_labels(_start(table, "state")):
        del roles["state"]  # the y of x, y and z
    table = replace(table, cells=table.cells.drop(columns=list(empty)), roles=roles)
    for header in table.others:
        unit = _unit(table, header)
        if RPM.get(unit) == 1 and not RPM_IN_NAME.search(header) and "rpm" not in chosen:
            roles.setdefault("rpm", header)
        elif unit in SECONDS and "time" not in chosen and channels.is_clock(_start(table, header)):
            roles.setdefault("time", header)
    return table


def _facts(table: Table, chosen: Mapping[str, str]) -> pd.DataFrame:
    """Each row's place in its file, and its value for each role but the signal."""
    facts = table.where.astype({"file": "str", "sheet": "str"})
    if "rpm" in table:
        about = table.header("rpm"), _unit(table, "rpm"), "rpm" in chosen, table.sheets[0].file
        facts = facts.assign(**channels.shaft_speed(table.numbers("rpm").to_numpy(), *about, table.ledger))
    if "tachometer" in table:
        facts["tachometer"] = table.numbers("tachometer")
    if "sample_rate" in table:
        facts["sample_rate"] = table.numbers("sample_rate") * HERTZ.get(_unit(table, "sample_rate"), 1)
    for role in {"state", "recording", "cycle"} & table.roles.keys():
        facts[role] = table.labels(role).str.rstrip(".。")
    if "time" in table:
        facts["time"] = _seconds(table)
    return facts


def _sample_columns(table: Table, must_ask: bool) -> list[str]:
    """The headers that differ only in a number, such as x1 … x1024, in that number's order."""
    number = re.compile(r"\d+(?:[.,]\d+)?(?:e[-+]?\d+)?")
    shapes = {header: number.sub("#", fold(header)).lstrip("-") for header in table.others}
    shape, count = (Counter(shapes.values()).most_common(1) or [("", 0)])[0]
    if channels.are_channels(count, len(table)):
        return []
    headers = [header for header in shapes if shapes[header] == shape]
    if not table.sheets[0].has_header:  # then states at either end would pass for samples
        ends = [headers[0], headers[-1]]
        if channels.is_labels(_start(table, headers[count // 2])):  # the samples look like codes too
            ends = [end for end in ends if not table.is_numeric(end)]
        else:
            ends = [end for end in ends if not table.is_numeric(end) or channels.is_labels(_start(table, end))]
        if ends and must_ask:
            raise missing_role(table.sheets[0], "state", ends)
        return [header for header in headers if header not in ends]
    order = [float(re.findall(f"(?:^-)?{number.pattern}", fold(header))[-1].replace(",", ".")) for header in headers]
    return [headers[i] for i in np.argsort(order)]


def _without_numbered_header(table: Table, samples: list[str]) -> Table:
    """A header of bare numbers, 0 1 2 …, looks like a first cycle."""
    counting = [table.cells[samples[:MIN_POINTS]].eq(np.arange(k, k + MIN_POINTS).astype(str)) for k in (0, 1)]
    return table.drop(counting[0].all(axis=1) | counting[1].all(axis=1), tr("the points' numbers"))


def _signal_column(table: Table) -> str:
    if "signal" in table:
        return table.header("signal")
    numeric = [header for header in table.others if header_key(header) not in COUNTERS and table.is_numeric(header)]
    numeric = [header for header in numeric if not channels.is_clock(_start(table, header))] or numeric
    numeric = channels.named_vibration(numeric) or numeric
    return numeric[0] if len(numeric) == 1 else table.header("signal")


def _seconds(table: Table) -> pd.Series:
    cells = table.text("time")
    if table.is_numeric("time"):
        scale = [SECONDS.get(bare(sheet.units.get(cells.name, "")), 1) for sheet in table.sheets]
        return table.numbers("time") * table.by_sheet(scale)
    if cells.str.fullmatch(r"\d\d:\d\d[.,]\d+").all():  # minutes and seconds, as Excel saves a time with a fraction
        cells = "0:" + cells
    if cells.str.fullmatch(r"\d{1,2}:\d\d:\d\d(?:[.,]\d+)?").all():  # 07:30 could be hours or minutes
        return cells.map(values.seconds_of_day)
    dates = table.dates("time")
    return (dates - dates.min()).dt.total_seconds()


def _recordings(facts: pd.DataFrame, by: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The rows of each recording, in time order. A file's sheets join up when its times or cycle numbers run on."""
    groups = list(facts.groupby(["file", *(key for key in by if key in facts)], sort=False))
    if "time" in facts:  # then the order of the rows means nothing
        groups.sort(key=lambda group: (group[1].time.min(), [*map(natural, group[0])]))
    for (file, *labels), rows in groups:
        clock = next((key for key in ("time", "cycle") if key in rows), None)
        one = rows.sheet.nunique() == 1 or (clock and rows.groupby(clock).sheet.nunique().max() == 1)
        for sheet, part in [("", rows)] if one else rows.groupby("sheet", sort=False):
            yield " / ".join(filter(None, [file, sheet, *labels])), part


def _sample_tables(table: Table, facts: pd.DataFrame, labelled: bool) -> Iterator[Source]:
    """A sample per row."""
    for name, rows in _recordings(facts, ["recording", "state"]):
        rows = _without_stray_speeds(table, rows)
        for role in sorted({"tachometer", *["signal"] * labelled} & set(rows)):
            found = rows.index[channels.spikes(rows[role].to_numpy())]
            table.name_strays(found, role if role in table else "rpm")
            rows.loc[found, role] = np.nan
        yield _numbered_cycles(name, rows) if "cycle" in rows else _recording(name, _with_times_mended(table, rows))


def _without_stray_speeds(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    if "rpm" not in rows or not rows.rpm.max() > 1.2 * rows.rpm.min():
        return rows
    strays = table.strays("rpm", rows.rpm.where(rows.rpm != 0).reindex(table.cells.index))
    return rows.assign(rpm=rows.rpm.mask(strays))


def _with_times_mended(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    if "time" not in rows:
        return rows
    mended = channels.mended_times(rows.time.to_numpy())
    stray = (mended != rows.time) & rows.time.notna()
    if stray.any():
        stray &= ~rows.duplicated(["time", "signal"])
        problem = tr("is out of line with the times around it. The row was kept in its place.")
        table.name_cells(rows.index[stray], "time", problem)
    return rows.assign(time=rows.time.mask(stray, mended))


def _cycle_tables(
    table: Table, facts: pd.DataFrame, samples: list[str], points: int, labelled: bool
) -> Iterator[Source]:
    """A cycle per row, or per column."""
    numbers = table.number_columns(samples).to_numpy(copy=True)
    for row, column in zip(*np.unravel_index(channels.spikes(numbers), numbers.shape)) if labelled else ():
        table.name_strays(table.cells.index[[row]], samples[column])
        numbers[row, column] = np.nan
    used = [header for role, header in table.roles.items() if role not in ("time", "signal")]
    own = table.cells.drop(columns=[*samples, *used])
    for name, rows in _recordings(facts, ["recording"]):
        cycles = numbers[table.cells.index.get_indexer(rows.index)]
        if len(cycles) == points != len(samples) and not {"state", "cycle"} & set(rows):
            yield _source(name, rows, cycles.T, np.full(len(rows), -1))
            continue
        order = _cycle_order(rows)
        rows = _without_stray_speeds(table, rows).iloc[order]
        known = {role: rows[role].to_numpy() for role in ("state", "rpm") if role in rows}
        others = own.loc[rows.index].to_dict("list") | ({"cycle": rows.cycle.tolist()} if "cycle" in rows else {})
        yield _source(name, rows, cycles[order], np.arange(len(rows)), own=others, **known)


def _source(name: str, rows: pd.DataFrame, signal: Any, at: np.ndarray, **facts: Any) -> Source:
    rate = rows.sample_rate.median() if "sample_rate" in rows else None
    where = rows[["file", "sheet", "row"]].assign(at=at)
    return Source(rows.file.iloc[0], name, signal, rows.sheet.iloc[0], sample_rate=rate, rows=where, **facts)


def _cycle_order(rows: pd.DataFrame) -> np.ndarray:
    """By time, then by cycle number, then as in the file."""
    keys = [np.arange(len(rows))]
    if "cycle" in rows:
        keys += [rows.cycle.map(natural).rank().to_numpy()]
    return np.lexsort(keys + ([rows.time.to_numpy()] if "time" in rows else []))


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
    series = {}
    for role in {"signal", "tachometer", "rpm"} & set(rows):
        series[role] = np.full(at.max() + 1, np.nan)
        series[role][at[at >= 0]] = rows[role].to_numpy()[at >= 0]
    return _source(name, rows, series.pop("signal"), at, state=_first(rows, "state"), time_rate=rate, **series)


def _on_grid(name: str, rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, float | None]:
    """The rows by time, their sample numbers (−2 for a repeated row), and the sample rate. Gaps keep their length."""
    if rows.time.isna().any():
        raise InputError(tr("{name}, row {row} has no time.").format(name=name, row=rows.row[rows.time.isna()].iloc[0]))
    coarse = rows.time.is_monotonic_increasing and rows.time.duplicated().mean() > 0.3  # rounded times repeat
    rows = rows.sort_values("time", kind="stable")
    repeat = rows.duplicated(["time", "signal"]).to_numpy() & (not coarse)
    steps = np.diff(rows.time.to_numpy()[~repeat])
    if (steps == 0).any() and not rows.index.is_monotonic_increasing:
        row = rows.row[~repeat].iloc[np.argmax(steps == 0) + 1]
        problem = tr("{name}, row {row} repeats an earlier time. Put each recording in a file of its own.")
        raise InputError(problem.format(name=name, row=row))
    if not steps.any():
        return rows, np.arange(len(rows)), None
    gap = steps > 1.5 * np.quantile(steps[steps > 0], 0.9)
    step = steps[~gap].mean()
    advance = np.where(gap, np.rint(steps / step), 1)
    if advance.sum() > 10 * len(rows):
        row = rows.row[~repeat].iloc[advance.argmax() + 1]
        problem = tr("{name}, row {row} follows a pause of {seconds:g} s. Start a new file at each pause.")
        raise InputError(problem.format(name=name, row=row, seconds=steps.max()))
    at = np.full(len(rows), -2)
    at[~repeat] = np.r_[0, advance.cumsum()]
    return rows, at, float(f"{1 / step:.5g}")


def _first(rows: pd.DataFrame, role: str) -> Any:
    return rows[role].iloc[0] if role in rows else None
