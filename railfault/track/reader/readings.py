"""The user's inspections: a row per reading, a column per date, or a recording car's raw exports."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.files import short_names
from railfault.language import N_, tr
from railfault.tables import Ledger, Paths, Table, find_files, fold, read_table
from railfault.tables.headers import find_header, missing_role, override, usual_headers_only
from railfault.tables.sheets import SUFFIXES
from railfault.track.data.geometry import CHANNELS, UNIT_METRES, chainage, tqi
from railfault.track.data.samples import check_size
from railfault.track.reader.columns import CHANNEL_HEADERS, PLACE, PROPERTIES, ROLES, WORK_DATE, places, properties
from railfault.track.reader.registers import add_attributes, add_maintenance
from railfault.track.reader.typos import ORIGIN, READING, Proofreader, account_for

_NO_COVARIATE = r"no\.?|#|index|id|row|column \d+|unnamed.*|序号|编号|.*(?:\bnext\b|next_|下次|下一次|下期|日期|date).*"
_VERDICT = r"tqi|status|state|result|fail|pass|remark|note|comment|超限|[合失]格|状态|评[价定]|等级|结[果论]|备注|建议"
RAW_SPREAD = 10  # mm: a raw reading is a stray only if it is three times this beyond the others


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
    """Read inspections from CSV or Excel files.

    Parameters
    ----------
    path : path, or list of paths
        A file, a folder or a glob.
    columns : mapping, optional
        The header of each role that is not recognised, as in {"value": "roughness"}.
    attributes, maintenance : path, optional
        Files that describe segments, and list the work done, by segment or by mileage.
    covariates : list of str, optional
        The only unrecognised columns to keep; by default all but row numbers, dates and "next …".
    dayfirst : bool, optional
        For dates such as 03/04/2024.
    decimal : {".", ","}, optional
        For numbers such as 1,234.
    ledger : Ledger, optional
        Gets the rows left out and the cells that look mistyped. Without it they are logged.

    Returns
    -------
    DataFrame
        A row per segment and inspection: `segment`, `date`, `value`, and whatever else the files tell. Where a cell
        looks mistyped, `flag` marks the rows of its segment.
    """
    ledger = ledger or Ledger(log=True)
    open_table = partial(read_table, ledger=ledger, dayfirst=dayfirst, decimal=decimal)
    registers = [find_files(paths, SUFFIXES) if paths else [] for paths in (attributes, maintenance)]
    aside = {file.resolve() for files in registers for file in files}
    files = [file for file in find_files(path, SUFFIXES) if file.resolve() not in aside]
    if not files:
        raise InputError(tr("{path} holds nothing but the attributes and the maintenance log.").format(path=path))
    parts = []
    for file, name in zip(files, short_names(files)):  # one at a time, since raw exports are large
        parts.append(_readings(open_table(file, ROLES, columns, names=[name]), covariates))
        check_size(sum(map(len, parts)))
    proofreader = Proofreader(ledger)
    rows = _named(pd.concat(parts, ignore_index=True), ledger)
    rows = proofreader.places(proofreader.dates(rows))
    rows = proofreader.values(_one_per_date(rows, proofreader))
    rows = proofreader.attributes(rows, [name for name in rows if name not in ("value", *ORIGIN)])
    with usual_headers_only(ROLES | {"date": WORK_DATE}, instead={"segment": "mileage"}):
        for file in registers[0]:
            table = open_table(file, PLACE | PROPERTIES).filled_down("route", "line")
            rows = add_attributes(rows, table, _covariates(table.others, covariates))
        if registers[1]:
            logs = [open_table(file, PLACE | {"date": WORK_DATE}) for file in registers[1]]
            rows = add_maintenance(rows, [log.filled_down("route", "line", "date") for log in logs])
    own = [name for name in rows if name not in {*ROLES, *ORIGIN, "maintained_after"}]
    if absent := [name for name in covariates or [] if not find_header(str(name), own)]:
        message = tr("data.covariates names {name!r}, which is not among the files' other columns.")
        raise InputError(message.format(name=absent[0]))
    if own:
        message = tr("Also given to the models: {columns}. To choose among them, set data.covariates.")
        ledger.note(message.format(columns=", ".join(own)))
    rows = rows[[*READING, *rows.columns.drop([*READING, *ORIGIN])]]
    return proofreader.flagged(rows).reset_index(drop=True)


def _covariates(headers: list[str], chosen: Sequence[str] | None) -> list[str]:
    if chosen is None:
        return [header for header in headers if not re.fullmatch(_NO_COVARIATE, fold(header))]
    return [headers[i] for name in chosen for i in find_header(str(name), headers)]


def _readings(table: Table, covariates: Sequence[str] | None) -> pd.DataFrame:
    """One file's readings, in whichever shape it has them."""
    table = table.filled_down("route", "line", "date")
    dated = {} if "date" in table else table.date_headers(ignore=r"\(mm\)|tqi值?|检测值?")
    if not dated and "value" not in table:
        _need_a_value(table)
    where = places(table)
    nowhere = where["segment"] == "" if "segment" in where else where["mileage"].isna()
    table = _drop_unplaced(table, nowhere, tr("no segment or mileage"))
    where = where[~nowhere]
    if not dated:
        where["date"] = _dates(table)
        table = _drop_unplaced(table, where["date"].isna(), tr("no date"))
        where = where.dropna(subset="date")
        if "value" not in table and _is_raw(where):
            return _from_geometry(table, where)
    others = _covariates([header for header in table.others if header not in dated], covariates)
    if dated:
        table, others = _without_summaries(table, others, covariates is None)
    rows = pd.concat([where, properties(table, others), table.where], axis=1)
    if "maintained" in table:
        rows["maintained"] = table.flags("maintained")
    if not dated:
        sizes = _sizes(table, ["value"] if "value" in table else CHANNELS)
        rows["value header"] = "+".join(sizes.columns)
        return rows.assign(value=sizes.sum(axis=1, skipna=False).round(9))
    check_size(len(rows) * len(dated))
    readings = rows.iloc[np.tile(np.arange(len(rows)), len(dated))].reset_index(drop=True)
    readings["value header"] = np.repeat(list(dated), len(rows))
    readings["date"] = pd.DatetimeIndex(list(dated.values())).normalize().repeat(len(rows))
    return readings.assign(value=_sizes(table, list(dated)).to_numpy().ravel("F").round(9))


def _drop_unplaced(table: Table, unplaced: pd.Series, reason: str) -> Table:
    """Leave rows out, and name those that hold a TQI, since it may be the worst one."""
    if "value" in table and unplaced.any():
        measured = pd.to_numeric(table.text("value"), errors="coerce") > 0
        table.name_cells(unplaced & measured, "value", tr("is left out: {reason}.").format(reason=reason))
    return table.drop(unplaced, reason)


def _without_summaries(table: Table, others: list[str], unchosen: bool) -> tuple[Table, list[str]]:
    """Beside a column per date, a mean or a verdict has seen every date, and would tell the models the future."""
    unsafe = [name for name in others if unchosen and (table.is_numeric(name) or re.search(_VERDICT, fold(name)))]
    if unsafe:
        message = tr("Not used, as they may sum up later dates: {columns}. data.covariates keeps them.")
        table.ledger.note(message.format(columns=", ".join(unsafe)))
    if "maintained" in table:
        message = tr("{column} is not used, as it has no date. Give data.maintenance a log.")
        table.ledger.note(message.format(column=table.header("maintained")))
    return table.with_roles(maintained=None), [name for name in others if name not in unsafe]


def _need_a_value(table: Table) -> None:
    """Refuse a table that has neither a TQI nor all that it is made of."""
    missing = [name for name in CHANNELS if name not in table]
    if len(missing) == len(CHANNELS):
        table.header("value")
    if missing:
        message = tr(
            "{sheet}: a TQI needs seven channels, and {count} are missing: {missing}. Its headers are: {headers}. "
            "Export all seven, or name one that is there with {override}"
        )
        names = ", ".join(f"{name} ({CHANNEL_HEADERS[name].split(',')[0]})" for name in missing)
        raise table.error(message, count=len(missing), missing=names, override=override(missing[0], "HEADER"))


def _sizes(table: Table, columns: list[str]) -> pd.DataFrame:
    """The columns' numbers, NaN where empty or 0: no real track is perfectly smooth."""
    sizes = table.number_columns([table.header(column) for column in columns])
    for header in sizes.columns[(sizes < 0).any()]:
        table.refuse(sizes[header] < 0, header, tr("is negative, which a TQI or a standard deviation cannot be"))
    return sizes.replace(0, np.nan)


def _dates(table: Table) -> pd.Series:
    if "date" in table:
        return table.dates("date").dt.normalize()
    days = table.dates_in_names()
    if days.isna().any():
        message = tr("{problem}, or put the date in the file's name, as in 2024-05-17.csv")
        raise InputError(message.format(problem=missing_role(table.sheets[0], "date", list(table.cells))))
    return days


def _is_raw(where: pd.DataFrame) -> bool:
    """Raw readings are centimetres apart; rows of standard deviations, a unit's length."""
    steps = np.diff(np.unique(where["mileage"])) if "mileage" in where else np.empty(0)
    return len(steps) >= 20 and float(np.median(steps)) < 0.003


def _from_geometry(table: Table, where: pd.DataFrame) -> pd.DataFrame:
    raw = where.assign(**{name: table.numbers(name) for name in CHANNELS})
    idle = (raw[CHANNELS].fillna(0) == 0).all(axis=1)
    table = table.drop(idle, tr("every channel is 0 or empty: not measured"))
    raw = raw[~idle]
    for name in CHANNELS:
        if raw[name].max() - raw[name].min() > 3 * RAW_SPREAD:
            raw[name] = raw[name].mask(table.strays(name, raw[name], spread=RAW_SPREAD))
    keys = [key for key in ("line", "date") if key in raw]
    unused = pd.Series(False, raw.index)
    runs = []
    for key, run in raw.groupby(keys):
        units = tqi(run)["tqi"]
        unit_of_row = units.index.searchsorted(run["mileage"] + 1e-8, "right") - 1
        unused[run.index] = units.isna().to_numpy()[unit_of_row]
        sheet = table.sheets[table.origin.sheet[run.index[0]]]
        origin = dict(zip(ORIGIN, [sheet.file, sheet.name, 0, "TQI"]))
        runs.append(units.dropna().round(9).rename("value").reset_index().assign(**dict(zip(keys, key)), **origin))
    table.drop(unused, tr("in a unit that is less than half measured, or that has a dead channel"))
    return pd.concat(runs)


def _named(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """The rows with a `segment` that is unique on the whole network."""
    if "mileage" in rows:
        unit = UNIT_METRES / 1000
        grid = (rows["mileage"] / unit).round() * unit
        near = (rows["mileage"] - grid).abs() <= unit / 8  # odometers drift from run to run
        rows["mileage"] = rows["mileage"].mask(near & (near.mean() > 0.9), grid).round(6)
    if "end" in rows:
        length = rows["end"] - rows["mileage"]
        short = length < length.median() / 2 - 1e-6
        account_for(rows, short, tr("a part segment, under half the usual length"), ledger)
        rows = rows[~short]
    if "line" in rows and 0 < (blank := (rows["line"].fillna("") == "").sum()) < len(rows):
        message = tr("{count:,} reading(s) name no track, and are taken as a track of their own.")
        ledger.note(message.format(count=blank))
    line = rows["line"].fillna("") + " " if "line" in rows else ""
    if "segment" not in rows:
        return rows.assign(segment=(line + chainage(rows["mileage"])).str.strip())
    if rows["segment"].isna().any():
        file = rows["file"][rows["segment"].isna()].iloc[0]
        raise InputError(tr("{file} has no segment column, but other files do.").format(file=file))
    keys = [key for key in ("line", "segment", "date") if key in rows]
    if "mileage" in rows and rows.groupby(keys)["mileage"].nunique().median() > 1:
        # The column names a longer section, such as that between two stations
        return rows.assign(section=rows["segment"], segment=(line + chainage(rows["mileage"])).str.strip())
    if "line" in rows and rows.groupby("segment")["line"].nunique().max() > 1:
        rows["segment"] = (line + rows["segment"]).str.strip()
    return rows


def _one_per_date(rows: pd.DataFrame, proofreader: Proofreader) -> pd.DataFrame:
    keys = ["segment", "date"]
    rows = rows.sort_values([*keys, "value"], ascending=[True, True, False])
    if "maintained" in rows:  # on the first row of its date, which is the one to stay
        noted = rows["maintained"].fillna(False).astype(bool).groupby([rows[key] for key in keys]).transform("any")
        rows["maintained"] = noted & ~rows.duplicated(keys)
    rows = proofreader.drop(rows, rows["value"].isna(), N_("not measured: empty or 0"))
    rows = proofreader.drop(rows, rows.duplicated([*keys, "value"]), N_("a repeat of another row"))
    again = rows.duplicated(keys)
    if again.mean() > 0.2:
        for name in rows.columns.difference([*ROLES, *ORIGIN]):
            if rows[name].nunique() <= 12 and not rows.duplicated([*keys, name]).any():
                message = tr(
                    "Many segments have two readings on one date, and {column} tells them apart. If it names the "
                    "track, add {override}; if not, leave it out of data.covariates."
                )
                raise InputError(message.format(column=name, override=override("line", name)))
    proofreader.clashes(rows, again)
    return proofreader.drop(rows, again, N_("the same segment and date has a worse reading"))
