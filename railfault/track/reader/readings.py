"""The user's inspections: a row per reading, a column per date, or a recording car's raw exports."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.files import short_names
from railfault.tables import Ledger, Paths, Table, find_files, read_table, values
from railfault.tables.headers import find_header, fold, override, usual_headers_only
from railfault.tables.sheets import SUFFIXES
from railfault.track.data.geometry import CHANNELS, UNIT_METRES, chainage, tqi
from railfault.track.data.samples import check_size
from railfault.track.reader.columns import PLACE, PROPERTIES, ROLES, WORK_DATE, places, properties
from railfault.track.reader.registers import add_attributes, add_maintenance

_ORIGIN = ["file", "sheet", "row"]
_NO_COVARIATE = r"no\.?|#|index|id|row|column \d+|unnamed.*|序号|编号|.*(?:\bnext\b|next_|下次|下一次|下期|日期|date).*"
_VERDICT = r"tqi|status|state|result|fail|pass|remark|note|comment|超限|[合失]格|状态|评[价定]|等级|结[果论]|备注|建议"
_DATE_IN_NAME = (
    r"(?<!\d)(?:19|20)\d\d(?:[-/._年]\d{1,2}(?:[-/._月]\d{1,2}日?|月)?(?!\d)|[01]\d[0-3]\d|[01]\d(?!\d))"
    r"|(?<!\d)\d{1,2}[-/.]\d{1,2}[-/.]\d{4}|(?<!\d)\d{1,2}[- ]?[a-z]{3}[- ]?\d{4}"
)


def read(
    path: Paths,
    columns: Mapping[str, str | None] | None = None,
    *,
    attributes: Paths | None = None,
    maintenance: Paths | None = None,
    covariates: Sequence[str] | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    ledger: Ledger | None = None,
) -> pd.DataFrame:
    """A row per segment and inspection: `segment`, `date`, `value`, and whatever else the files tell.

    `attributes` and `maintenance` are files that describe segments, and list work done, by segment or by mileage.
    `covariates` names the only unrecognised columns to keep; by default all but row numbers, dates and "next …".
    """
    ledger = ledger or Ledger(log=True)
    open_table = partial(read_table, ledger=ledger, dayfirst=dayfirst, decimal=decimal)
    registers = [find_files(paths, SUFFIXES) if paths else [] for paths in (attributes, maintenance)]
    aside = {file.resolve() for files in registers for file in files}
    files = [file for file in find_files(path, SUFFIXES) if file.resolve() not in aside]
    if not files:
        raise InputError(f"{path} holds nothing but the attributes and the maintenance log.")
    parts = []
    for file, name in zip(files, short_names(files)):  # one at a time, since raw exports are large
        parts.append(_readings(open_table(file, ROLES, columns, names=[name]), covariates))
        check_size(sum(map(len, parts)))
    rows = _one_per_date(_named(pd.concat(parts, ignore_index=True), ledger), ledger)
    with usual_headers_only(ROLES | {"date": WORK_DATE}, instead={"segment": "mileage"}):
        for file in registers[0]:
            table = open_table(file, PLACE | PROPERTIES).filled_down("route", "line")
            rows = add_attributes(rows, table, _covariates(table.others, covariates))
        if registers[1]:
            logs = [open_table(file, PLACE | {"date": WORK_DATE}) for file in registers[1]]
            rows = add_maintenance(rows, [log.filled_down("route", "line", "date") for log in logs])
    own = [name for name in rows if name not in {*ROLES, *_ORIGIN, "maintained_after"}]
    if absent := [name for name in covariates or [] if not find_header(str(name), own)]:
        raise InputError(f"data.covariates names {absent[0]!r}, which is not among the files' other columns.")
    if own:
        ledger.note(f"Also given to the models: {', '.join(own)}. To choose among them, set data.covariates.")
    first = ["segment", "date", "value"]
    return rows[[*first, *(name for name in rows if name not in [*first, *_ORIGIN, "end"])]].reset_index(drop=True)


def _covariates(headers: list[str], chosen: Sequence[str] | None) -> list[str]:
    if chosen is None:
        return [header for header in headers if not re.fullmatch(_NO_COVARIATE, fold(header))]
    return [headers[i] for name in chosen for i in find_header(str(name), headers)]


def _readings(table: Table, covariates: Sequence[str] | None) -> pd.DataFrame:
    """One file's readings, in whichever shape it has them."""
    table = table.filled_down("route", "line", "date")
    dated = {} if "date" in table else {h: day for h in table.others if (day := _date_in(h, table, whole=True))}
    if not dated and "value" not in table:
        missing = [name for name in CHANNELS if name not in table]
        if missing:
            table.header("value" if len(missing) == len(CHANNELS) else missing[0])
    where = places(table)
    nowhere = where["segment"] == "" if "segment" in where else where["mileage"].isna()
    table, where = table.drop(nowhere, "no segment or mileage"), where[~nowhere]
    if not dated:
        where["date"] = _dates(table)
        table, where = table.drop(where["date"].isna(), "no date"), where.dropna(subset="date")
        if "value" not in table and _is_raw(where):
            return _from_geometry(table, where)
    others = _covariates([header for header in table.others if header not in dated], covariates)
    if dated:
        table, others = _without_summaries(table, others, covariates is None)
    rows = pd.concat([where, properties(table, others), table.where], axis=1)
    if "maintained" in table:
        rows["maintained"] = table.flags("maintained")
    if not dated:
        return rows.assign(value=_sizes(table, ["value"] if "value" in table else CHANNELS))
    check_size(len(rows) * len(dated))
    return pd.concat([rows.assign(date=day, value=_sizes(table, [header])) for header, day in dated.items()])


def _without_summaries(table: Table, others: list[str], unchosen: bool) -> tuple[Table, list[str]]:
    """Beside a column per date, a mean or a verdict has seen every date, and would tell the models the future."""
    unsafe = [name for name in others if unchosen and (table.is_numeric(name) or re.search(_VERDICT, fold(name)))]
    if unsafe:
        table.ledger.note(f"Not used, as they may sum up later dates: {', '.join(unsafe)}. data.covariates keeps them.")
    if "maintained" in table:
        table.ledger.note(f"{table.header('maintained')} is not used, as it has no date. Give data.maintenance a log.")
    roles = {role: header for role, header in table.roles.items() if role != "maintained"}
    return replace(table, roles=roles), [name for name in others if name not in unsafe]


def _sizes(table: Table, columns: list[str]) -> pd.Series:
    """The sum of the columns, or NaN where any is empty or 0: no real track is perfectly smooth."""
    parts = pd.DataFrame({column: table.numbers(column) for column in columns})
    for column in columns:
        table.refuse(parts[column] < 0, column, "is negative, which a TQI or a standard deviation cannot be")
    return parts.replace(0, np.nan).sum(axis=1, skipna=False).round(9)


def _date_in(name: str, table: Table, whole: bool = False) -> pd.Timestamp | None:
    """The date in a file's, sheet's or column's name; with `whole`, in a name that is nothing else but TQI."""
    text = re.sub(values.TIME, "", fold(name))
    bare = re.sub(r"\(mm\)|tqi值?|检测值?", "", text).strip(" _-()")
    for candidate in [bare] if whole else re.findall(_DATE_IN_NAME, text)[::-1]:
        shown = {values.day_first(other) for other in [candidate, *(table.others if whole else [])]} - {None}
        try:
            day = values.day(candidate, shown.pop() if table.dayfirst is None and len(shown) == 1 else table.dayfirst)
        except ValueError as problem:
            if "dayfirst" in str(problem):
                raise InputError(f"{table.sheets[0]}: {name!r} {problem}") from None
        else:
            return pd.Timestamp(day) if day else None
    return None


def _dates(table: Table) -> pd.Series:
    if "date" in table:
        return table.dates("date").dt.normalize()
    days = [_date_in(sheet.name, table) or _date_in(sheet.file, table) for sheet in table.sheets]
    if None in days:
        try:
            table.header("date")
        except InputError as error:
            raise InputError(f"{error}, or put the date in the file's name, as in 2024-05-17.csv") from None
    return pd.Series(days, dtype="datetime64[us]").take(table.origin.sheet).set_axis(table.cells.index)


def _is_raw(where: pd.DataFrame) -> bool:
    """Raw readings are centimetres apart; rows of standard deviations, a unit's length."""
    steps = np.diff(np.unique(where["mileage"])) if "mileage" in where else np.empty(0)
    return len(steps) >= 20 and float(np.median(steps)) < 0.003


def _from_geometry(table: Table, where: pd.DataFrame) -> pd.DataFrame:
    raw = where.assign(**{name: table.numbers(name) for name in CHANNELS})
    idle = (raw[CHANNELS].fillna(0) == 0).all(axis=1)
    table, raw = table.drop(idle, "every channel is 0 or empty: not measured"), raw[~idle]
    keys, runs, unused = [key for key in ("line", "date") if key in raw], [], pd.Series(False, raw.index)
    for key, run in raw.groupby(keys):
        units = tqi(run)["tqi"]
        unused[run.index] = units.isna().to_numpy()[units.index.searchsorted(run["mileage"] + 1e-8, "right") - 1]
        runs.append(units.dropna().round(9).rename("value").reset_index().assign(**dict(zip(keys, key))))
    table.drop(unused, "in a unit that is less than half measured, or that has a dead channel")
    return pd.concat(runs).assign(file=table.sheets[0].file, sheet=table.sheets[0].name, row=0)


def _named(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """The rows with a `segment` that is unique on the whole network."""
    if "mileage" in rows:
        unit = UNIT_METRES / 1000
        grid = (rows["mileage"] / unit).round() * unit
        near = (rows["mileage"] - grid).abs() <= unit / 8  # odometers drift from run to run
        rows["mileage"] = rows["mileage"].mask(near & (near.mean() > 0.9), grid).round(6)
    if "end" in rows:
        length = rows["end"] - rows["mileage"]
        rows = _without(
            rows, length < length.median() / 2 - 1e-6, "a part segment, under half the usual length", ledger
        )
    if "line" in rows and 0 < (blank := (rows["line"].fillna("") == "").sum()) < len(rows):
        ledger.note(f"{blank:,} reading(s) name no track, and are taken as a track of their own.")
    line = rows["line"].fillna("") + " " if "line" in rows else ""
    if "segment" not in rows:
        return rows.assign(segment=(line + chainage(rows["mileage"])).str.strip())
    if rows["segment"].isna().any():
        raise InputError(f"{rows['file'][rows['segment'].isna()].iloc[0]} has no segment column, but other files do.")
    if (
        "mileage" in rows
        and rows.groupby([key for key in ("line", "segment", "date") if key in rows])["mileage"].nunique().median() > 1
    ):
        # The column names a longer section, such as that between two stations
        return rows.assign(section=rows["segment"], segment=(line + chainage(rows["mileage"])).str.strip())
    if "line" in rows and rows.groupby("segment")["line"].nunique().max() > 1:
        rows["segment"] = (line + rows["segment"]).str.strip()
    return rows


def _one_per_date(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    keys = ["segment", "date"]
    rows = rows.sort_values([*keys, "value"], ascending=[True, True, False])
    if "maintained" in rows:  # work noted on a row that is left out still happened
        rows["maintained"] = rows["maintained"].fillna(False).astype(bool)
        works = rows.groupby(keys)["maintained"].transform("any").groupby(rows["segment"]).cumsum()
    rows = _without(rows, rows["value"].isna(), "not measured: empty or 0", ledger)
    rows = _without(rows, rows.duplicated([*keys, "value"]), "a repeat of another row", ledger)
    again = rows.duplicated(keys)
    if again.mean() > 0.2:
        for name in rows.columns.difference([*ROLES, *_ORIGIN]):
            if rows[name].nunique() <= 12 and not rows.duplicated([*keys, name]).any():
                raise InputError(
                    f"Many segments have two readings on one date, and {name} tells them apart. If it names the track,"
                    f" add {override('line', name)}; if not, leave it out of data.covariates."
                )
    rows = _without(rows, again, "the same segment and date has a worse reading", ledger)
    if "maintained" in rows:
        rows["maintained"] = works[rows.index].groupby(rows["segment"]).diff() > 0
    return rows


def _without(rows: pd.DataFrame, unwanted: Any, reason: str, ledger: Ledger) -> pd.DataFrame:
    """Drop readings, and account for them. One row of a sheet with a column per date holds many readings."""
    if not unwanted.any():
        return rows
    if unwanted.all():
        raise InputError(f"{rows['file'].iloc[0]}: no reading is left after leaving out these: {reason}.")
    gone, kept = rows.loc[unwanted, _ORIGIN], rows[~unwanted]
    whole = ~pd.MultiIndex.from_frame(gone).isin(pd.MultiIndex.from_frame(kept[_ORIGIN])) & (gone["row"] > 0)
    for (file, sheet), numbers in gone[whole].drop_duplicates().groupby(["file", "sheet"], observed=True)["row"]:
        ledger.leave_out(file, sheet, numbers, reason)
    if not whole.all():
        first = rows[unwanted][~whole].iloc[0]
        ledger.note(
            f"{(~whole).sum():,} reading(s) left out, first in {first['file']} for {first['date']:%Y-%m-%d}: {reason}."
        )
    return kept
