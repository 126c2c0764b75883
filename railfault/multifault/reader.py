"""The user's cases: a row per case or per time step, with faults as yes/no columns or as a list in one cell."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault import InputError
from railfault.multifault.data.readings import MAX_FAULTS, MAX_PARAMETERS
from railfault.tables import Ledger, Paths, Role, Table, header_key, read_table, values
from railfault.tables.headers import find_header, fold, override

MAX_READINGS = 50_000_000  # cases × longest sequence × parameters
ROLES = {
    "case": Role(
        "case, case id, case no, case number, alarm id, alarm no, event id, "
        "案例, 案例号, 案例编号, 报警号, 报警编号, 事件编号"
        "> sample id, sample no, cycle, cycle id, run, run id, sequence, sequence id, 样本号, 样本编号, 工单号, 循环"
        "> sample, 样本 > id, record, record id, 编号, 记录号, 记录编号"
    ),
    "step": Role(
        "step, time step, timestep, step no, 步, 步数, 步序, 时间步, 时步, 采样点, 采样序号"
        "> time, t, timestamp, datetime, second, seconds, 时间, 时刻, 采样时间, 采样时刻, 时间戳, 秒"
    ),
    "date": Role("date, alarm date, alarm time, 日期, 报警日期, 报警时间, 故障日期, 故障时间"),
    "group": Role(
        "group, group id, 组, 分组, 组别 > engine, engine id, engine no, machine, machine id, unit, unit id, device, "
        "device id, equipment, equipment id, asset, asset id, serial number, "
        "发动机, 发动机号, 发动机编号, 设备, 设备号, 设备编号, 机组, 机组编号, 机器编号, 机号"
        "> vehicle, train, ship, batch, locomotive, 车号, 机车号, 车辆编号, 船名, 批次"
    ),
    "faults": Role(
        "faults, fault set, fault list, fault type, fault types, fault code, fault codes, causes, failures, labels, "
        "diagnosis, 故障类型, 故障类别, 故障原因, 故障代码, 故障名称, "
        "故障模式, 故障集合, 诊断结果"
        "> fault, cause, failure, label, 故障, 原因, 标签"
    ),
}
_MAP_ROLES = {"fault": Role("fault, cause, 故障, 故障原因", True), "parameter": Role("parameter, 参数, 特征参数", True)}
_HEALTHY = {"none", "normal", "ok", "healthy", "no fault", "no", "0", "-", "—", "/", "无", "正常", "无故障", "健康"}
# Row numbers, identifiers and counts of faults are numbers, but they would give the answer away.
_NO_READING = (
    r"(?i)no\.?|#|index|row|column 1|unnamed.*|(.*[\s_])?id|.*[\s_]no\.|.*[序编车机单]号|"
    r"(n|num|number of)[\s_]*faults|fault[\s_]*count|故障(数|数量|个数)"
)


def read(
    path: Paths,
    columns: Mapping[str, str | None] | None = None,
    *,
    faults: Sequence[str] | None = None,
    parameters: Sequence[str] | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    ledger: Ledger | None = None,
) -> Bunch:
    """Diagnosed cases: `X`, `Y`, `groups` or None, the names `parameters` and `faults`, and identifiers `ids`.

    `faults` and `parameters` list headers. By default the yes/no columns are faults and other numbers are parameters.
    Sequences shorter than the longest end in NaN. Cases come in the order of their identifiers, or else of the file.
    """
    table = _table(path, columns or {}, ledger=ledger, dayfirst=dayfirst, decimal=decimal).without_copies()
    named = _headers(table, parameters or [], "data.parameters")
    flags = _headers(table, faults, "data.faults") if faults else _fault_columns(table, named)
    if both := set(named) & {*flags, table.roles.get("faults")}:
        raise InputError(f"{both.pop()} cannot be both a parameter and a fault.")
    if flags:
        marks = pd.DataFrame({header: table.flags(header) for header in flags})
    else:
        table, marks = _listed_faults(table)
    used = named or [h for h in table.others if fold(h) not in set(map(fold, marks)) and _is_reading(table, h)]
    if not used:
        raise InputError(f"{table.sheets[0]} has no column of readings. Its headers are: {', '.join(table.cells)}.")
    if ledger:
        ledger.note(f"Faults: {', '.join(marks)}." + " data.faults=[…] chooses other yes/no columns." * bool(flags))
        ledger.note(f"Parameters: {', '.join(used)}. data.parameters=[…] chooses others.")
    if unused := [header for header in table.others if header not in {*used, *flags}]:
        table.ledger.note(f"Not used for diagnosis: {', '.join(unused)}.")
    cases, case = _cases(table, used, flags)
    marked = marks.loc[case.index].groupby(case)
    if mixed := (marked.any() != marked.all()).any(axis=1).sum():
        table.ledger.note(f"{mixed:,} case(s) show a fault on only some of their rows. It counts for the whole case.")
    return Bunch(**cases, Y=marked.any().to_numpy(int), faults=list(marks))


def read_new(path: Paths, known: Bunch, columns: Mapping[str, str | None] | None = None, **options: Any) -> Bunch:
    """Cases to diagnose, with the parameters of the `known` ones in the same order. Their faults are ignored."""
    columns = {**(columns or {}), "faults": ""}
    table = _table(path, columns, **options)
    used = _headers(table, known.parameters, "training file's parameters")
    cases = _cases(table, used, [header for header in table.others if header in known.faults])[0]
    if cases.X.ndim < known.X.ndim:
        raise InputError(f"{table.sheets[0]} has one row for each case, but the training cases have a row a time step.")
    return Bunch(**(cases | {"parameters": known.parameters}), faults=known.faults)


def read_symptoms(path: Paths, ledger: Ledger | None = None) -> dict[str, list[str]]:
    """A map with a row for each fault and parameter, as a run writes it in symptoms.csv."""
    table = read_table(path, _MAP_ROLES, ledger=ledger)
    fault, parameter = (table.text(role).str.replace(r"^'(?=[-=+@])", "", regex=True) for role in _MAP_ROLES)
    table.refuse(fault == "", "fault", "is empty: name the fault in every row")
    table.refuse(parameter == "", "parameter", "is empty: name a parameter, or remove the row")
    return parameter.groupby(fault).agg(list).to_dict()


def _table(path: Paths, columns: Mapping[str, str | None], **options: Any) -> Table:
    table = read_table(path, ROLES, columns, **options).filled_down("group", "case")
    # A capital T is a temperature, unless its unit is one of time.
    if not columns.get("step") and re.fullmatch(r"T(?!\W+(?:m?s|sec|min|h)\b)(?:\W.*)?", table.roles.get("step", "")):
        return replace(table, roles={role: header for role, header in table.roles.items() if role != "step"})
    return table


def _headers(table: Table, names: Sequence[str], setting: str) -> list[str]:
    """The file's spelling of each name. One that states another unit is another column."""
    headers, chosen = list(table.cells), []
    for name in map(str, names):
        found = [headers[i] for i in find_header(name, headers)]
        if len(found) != 1 or len({_unit(name), _unit(found[0])} - {""}) > 1:
            listed = ", ".join(headers[:60])
            raise InputError(f"{table.sheets[0]} needs one column {name!r}, one of the {setting}. It has: {listed}.")
        chosen.append(found[0])
    return list(dict.fromkeys(chosen))


def _unit(header: str) -> str:
    return re.sub(r"[\W_]+", "", fold(header)).removeprefix(header_key(header))


def _is_flag(table: Table, header: str) -> bool:
    """Whether a column says yes or no, bar the odd slip, which `Table.flags` then names."""
    counts = table.text(header).value_counts().drop("", errors="ignore")
    if not 0 < len(counts) <= 8:
        return False
    return sum(count for text, count in counts.items() if _says_yes_or_no(text)) > 0.9 * counts.sum()


def _says_yes_or_no(text: str) -> bool:
    try:
        values.flag(text)
    except ValueError:
        return False
    return True


def _is_reading(table: Table, header: str) -> bool:
    return not re.fullmatch(_NO_READING, header) and table.is_numeric(header)


def _fault_columns(table: Table, parameters: list[str]) -> list[str]:
    """The yes/no columns, unless one cell lists the faults."""
    listed = table.roles.get("faults")
    if listed and not _is_flag(table, listed):
        return []
    free = [h for h in table.others if h not in parameters and not re.fullmatch(_NO_READING, h)]
    found = [header for header in table.cells if header in (listed, *free) and _is_flag(table, header)]
    if not found:
        raise InputError(
            f"{table.sheets[0]} has no column that is known to hold faults. Its headers are: "
            f"{', '.join(table.cells.columns[:40])}. Name the one that lists them with {override('faults', 'HEADER')}"
            ', or the yes/no columns with "data.faults=[HEADER,HEADER]"'
        )
    return found


def _listed_faults(table: Table) -> tuple[Table, pd.DataFrame]:
    """A yes/no column for each name in cells such as `F1;F2` or `漏气、堵塞`."""
    code, cells = pd.factorize(table.labels("faults"))
    lists = [
        [name.strip() for name in re.split(r"[;,、|]|(?<=\w) ?\+ ?(?=\w)", cell) if name.strip()] for cell in cells
    ]
    alone = {fold(name) for names in lists for name in names}
    lists = [[part for name in names for part in _split_further(name, alone)] for names in lists]
    spelling = {fold(name): name for name in sorted({name for names in lists for name in names}, reverse=True)}
    keys = sorted(spelling.keys() - _HEALTHY, key=_natural)
    if not 0 < len(keys) <= MAX_FAULTS:
        raise InputError(
            f"{table.sheets[0]}, column {table.header('faults')} names {len(keys):,} faults, and there must be 1 to "
            f"{MAX_FAULTS}. Separate names with ; or 、. For another column, add {override('faults', 'HEADER')}"
        )
    present = np.array([np.isin(keys, [fold(name) for name in names]) for names in lists])
    marks = pd.DataFrame(present[code], table.cells.index, [spelling[key] for key in keys])
    blank = table.text("faults") == ""
    if "case" in table:  # the diagnosis may stand on one row of its case
        blank = blank.groupby([table.labels(role) for role in ("group", "case") if role in table]).transform("all")
    if spelling.keys() & _HEALTHY:
        return table.drop(blank, "no diagnosis, where healthy cases are marked as such"), marks
    if blank.any():
        table.ledger.note(f"{blank.sum():,} row(s) with nothing under {table.header('faults')} count as healthy.")
    return table, marks


def _split_further(name: str, alone: set[str]) -> list[str]:
    """`F1/F2` and `F1 F2` are two faults if each also stands alone; `I/O` and `oil leak` are one."""
    for separator in (r"\s*[/&]\s*|\s+and\s+|[和与及]", r"\s+"):
        if all(fold(part) in alone for part in re.split(separator, name)) and re.search(separator, name):
            return re.split(separator, name)
    return [name]


def _natural(name: str) -> list[Any]:
    """A sort key that puts F2 before F10."""
    return [*(part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", name)), name]


def _cases(table: Table, parameters: list[str], faults: list[str]) -> tuple[Bunch, pd.Series]:
    """The readings as an array, and the number of the case of each row that was used."""
    if len(parameters) > MAX_PARAMETERS:
        raise InputError(f"{table.sheets[0]} has {len(parameters):,} parameters; the limit is {MAX_PARAMETERS:,}.")
    readings = pd.DataFrame({header: table.numbers(header) for header in parameters})
    table = table.drop(readings.isna().all(axis=1), "no readings")
    if "case" in table and ("step" in table or "date" in table or table.text("case").value_counts().median() < 2):
        table = table.drop(table.cells.duplicated(), "a repeat of an earlier row")
    case = _case_numbers(table)
    case, step = _steps(table, case)
    shape = case.max() + 1, step.max() + 1, len(parameters)
    if np.prod(shape, dtype=float) > MAX_READINGS:
        raise InputError(
            "{:,} cases × {:,} steps × {:,} parameters exceed the limit of {:,}.".format(*shape, MAX_READINGS)
        )
    X, readings = np.full(shape, np.nan), readings.loc[case.index]
    X[case, step] = readings
    if missing := readings.isna().sum().sum():
        table.ledger.note(f"{missing:,} missing reading(s) are filled from the steps around them, or with the mean.")
    if (lengths := case.value_counts()).nunique() > 1:
        table.ledger.note(f"Cases have {lengths.min()} to {lengths.max()} steps, and are stretched to one length.")
    first = case[step == 0].sort_values().index
    hidden = {*parameters, *faults, table.roles.get("faults"), table.roles.get("step") if shape[1] > 1 else None}
    ids = table.cells.loc[first, [header for header in table.cells if header not in hidden]]
    if "case" not in table:
        where = table.where.loc[first]
        ids = pd.concat([where.loc[:, (where.nunique() > 1) | (where.columns == "row")], ids], axis=1)
    groups = table.labels("group")[first].to_numpy(str) if "group" in table else None
    X = X if shape[1] > 1 else X[:, 0]
    return Bunch(X=X, groups=groups, parameters=parameters, ids=ids.reset_index(drop=True)), case


def _case_numbers(table: Table) -> pd.Series:
    """Identifiers may start again for each group."""
    if "case" not in table:
        if "step" in table and table.is_numeric("step") and table.text("step").value_counts().max() > 2:
            table.header("case")
        return pd.Series(np.arange(len(table)), table.cells.index)
    table.refuse(table.text("case") == "", "case", "is empty: every row needs its case")
    keys = [_ranks(table.labels(role)) for role in ("case", "group") if role in table]
    if "group" in table:
        table.refuse(
            (keys[1].groupby(keys[0]).transform("nunique") > 1) & (table.text("group") == ""), "group", "is empty"
        )
    return keys[0].groupby(keys).ngroup()


def _ranks(labels: pd.Series) -> pd.Series:
    return labels.map({name: i for i, name in enumerate(sorted(labels.unique(), key=_natural))}).astype(int)


def _steps(table: Table, case: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Each row's case and its place in that case. Identifiers may also start again on each sheet."""
    if case.is_unique:
        return case, 0 * case
    roles = [role for role in ("date", "step") if role in table]
    times = pd.DataFrame({"case": case} | {role: _times(table, role) for role in roles})
    if times.duplicated().any():
        times["case"] = case = case.groupby([case, table.origin.sheet]).ngroup()
    if "step" in table:
        table.refuse(times["step"].isna(), "step", "is empty: every row of a sequence needs its time")
        table.refuse(times.duplicated(), "step", "occurs twice in one case, with different cells")
    elif times.duplicated().any():
        table.ledger.note(f"A case's rows are taken to be in order of time. {override('step', 'HEADER')} orders them.")
    return case, times.sort_values(list(times), kind="stable").groupby("case").cumcount().reindex(case.index)


def _times(table: Table, role: str) -> pd.Series:
    cells = table.text(role)
    if cells.str.fullmatch(r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?").all():
        return cells.map({text: values.seconds_of_day(text) for text in cells.unique()})
    if cells.str.fullmatch(r"[^\d\s.+-]+\s*\d+|\d+\s*[^\d\s.]+").all():  # t1, t2, … or 5 s, 10 s, …
        return _ranks(cells)
    is_date = role == "date" or cells.str.fullmatch(r"\d+\.\d+\.\d+").all() or not table.is_numeric(role)
    return table.dates(role) if is_date else table.numbers(role)
