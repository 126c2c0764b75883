"""The user's cases: a row per case or per time step, with faults as yes/no columns or as a list in one cell."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault import InputError, limits
from railfault.language import tr
from railfault.multifault.reader.cases import arrange, case_numbers, without_empty_rows
from railfault.multifault.reader.checks import gives_answer, is_counter, name_unseen, without_strays
from railfault.multifault.reader.faults import NO_READING, fault_columns, listed_faults, marks_by_case
from railfault.tables import Ledger, Paths, Role, Table, header_key, read_table
from railfault.tables.headers import find_header, fold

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
        "failure type, failure mode, fault mode, diagnosis, 故障类型, 故障类别, 故障原因, 故障代码, 故障名称, "
        "故障模式, 故障集合, 诊断结果"
        "> fault, cause, failure, label, 故障, 原因, 标签"
    ),
}
_MAP_ROLES = {"fault": Role("fault, cause, 故障, 故障原因", True), "parameter": Role("parameter, 参数, 特征参数", True)}


def read(
    path: Paths,
    columns: Mapping[str, str | None] | None = None,
    *,
    faults: Sequence[str] | None = None,
    parameters: Sequence[str] | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    ledger: Ledger | None = None,
    keep_open: bool = False,
) -> Bunch:
    """Read diagnosed cases.

    Parameters
    ----------
    path : path, folder, glob or list of these
        CSV or Excel files.
    columns : mapping, optional
        The header of each role that is not recognised: case, step, date, group or faults.
    faults : list of str, optional
        The yes/no columns that are faults. By default all are, except one that only says whether any fault is present.
    parameters : list of str, optional
        The columns of readings. By default all other numbers, except counters and columns that give the answer away.
    dayfirst : bool, optional
        For dates such as 03/04/2024.
    decimal : {".", ","}, optional
        For numbers such as 1,234.
    ledger : Ledger, optional
        Receives the account of what was read.
    keep_open : bool, default=False
        Whether cases with no diagnosis yet are given as `new`, rather than left out.

    Returns
    -------
    Bunch
        `X`, `Y`, `groups` or None, the names `parameters` and `faults`, and identifiers `ids`. Sequences shorter than
        the longest end in NaN. Cases come in the order of their identifiers, or else of the file.
    """
    table = _table(path, columns or {}, ledger=ledger, dayfirst=dayfirst, decimal=decimal).without_copies()
    named = _headers(table, parameters or [], "data.parameters")
    flags = _headers(table, faults, "data.faults") if faults else fault_columns(table, named)
    if both := set(named) & {*flags, table.roles.get("faults")}:
        raise InputError(tr("{column} cannot be both a parameter and a fault.").format(column=both.pop()))
    if flags:
        marks = pd.DataFrame({header: table.flags(header) for header in flags})
        undiagnosed = pd.Series(False, marks.index)
    else:
        marks, undiagnosed = listed_faults(table)
    waiting = replace(table, cells=table.cells[undiagnosed], origin=table.origin[undiagnosed])
    if keep_open and not undiagnosed.all():
        table = replace(table, cells=table.cells[~undiagnosed], origin=table.origin[~undiagnosed])
    else:
        table = table.drop(undiagnosed, tr("no diagnosis yet"))

    taken = set(map(fold, marks))
    readings = _numbers(table, named or [h for h in table.others if fold(h) not in taken and _is_reading(table, h)])
    table = without_empty_rows(table, readings)
    case = case_numbers(table)
    marks = marks_by_case(table, marks.loc[case.index], case)
    readings = readings.loc[case.index]
    if not named:
        readings = _true_readings(table, readings, case, marks)
    _note_columns(table, list(readings), list(marks), flags, chosen=ledger is not None)

    readings = without_strays(table, readings, case, marks)
    cases, first = arrange(table, readings, case, flags)
    cases.update(Y=marks.loc[first].to_numpy(int), faults=list(marks), new=None)
    if keep_open and len(waiting):
        cases.new = _new_cases(waiting, cases.parameters, cases)
    return cases


def read_new(path: Paths, known: Bunch, columns: Mapping[str, str | None] | None = None, **options: Any) -> Bunch:
    """Read cases to diagnose. Their faults are ignored.

    Parameters
    ----------
    path, columns
        As for `read`.
    known : Bunch
        What `read` gave. The new cases get its parameters, in the same order.
    **options
        `dayfirst`, `decimal` and `ledger`, as for `read`.
    """
    table = _table(path, {**(columns or {}), "faults": ""}, **options)
    return _new_cases(table, _headers(table, known.parameters, "data.path"), known)


def read_symptoms(path: Paths, ledger: Ledger | None = None) -> dict[str, list[str]]:
    """A map with a row for each fault and parameter, as a run writes it in symptoms.csv."""
    table = read_table(path, _MAP_ROLES, ledger=ledger)
    fault, parameter = (table.text(role).str.replace(r"^'(?=[-=+@])", "", regex=True) for role in _MAP_ROLES)
    table.refuse(fault == "", "fault", tr("is empty: name the fault in every row"))
    table.refuse(parameter == "", "parameter", tr("is empty: name a parameter, or remove the row"))
    return parameter.groupby(fault).agg(list).to_dict()


def _new_cases(table: Table, headers: list[str], known: Bunch) -> Bunch:
    """A case with no reading at all stays, so that the list can say so."""
    readings = _numbers(table, headers)
    table = without_empty_rows(table, readings, keep_cases=True)
    case = case_numbers(table)
    readings = readings.loc[case.index]
    name_unseen(table, readings, known.X)
    cases = arrange(table, readings, case, [header for header in table.others if header in known.faults])[0]
    if cases.X.ndim < known.X.ndim:
        message = tr("{sheet} has one row for each case to diagnose, but the past cases have a row for each time step.")
        raise InputError(message.format(sheet=table.sheets[0]))
    return Bunch(**(cases | {"parameters": known.parameters}), faults=known.faults)


def _table(path: Paths, columns: Mapping[str, str | None], **options: Any) -> Table:
    table = read_table(path, ROLES, columns, **options).filled_down("group", "case")
    # A capital T is a temperature, unless its unit is one of time.
    if not columns.get("step") and re.fullmatch(r"T(?!\W+(?:m?s|sec|min|h)\b)(?:\W.*)?", table.roles.get("step", "")):
        return replace(table, roles={role: header for role, header in table.roles.items() if role != "step"})
    return table


def _headers(table: Table, names: Sequence[str], setting: str) -> list[str]:
    """The file's spelling of each name. One that states another unit is another column."""
    headers = list(table.cells)
    chosen = []
    for name in map(str, names):
        found = [name] if name in table.cells else [headers[i] for i in find_header(name, headers)]
        if len(found) != 1 or len({_unit(name), _unit(found[0])} - {""}) > 1:
            message = tr("{sheet} needs one column {name!r}, as in {setting}. It has: {headers}.")
            listed = ", ".join(headers[:60])
            raise InputError(message.format(sheet=table.sheets[0], name=name, setting=setting, headers=listed))
        chosen.append(found[0])
    return list(dict.fromkeys(chosen))


def _unit(header: str) -> str:
    return re.sub(r"[\W_]+", "", fold(header)).removeprefix(header_key(header))


def _is_reading(table: Table, header: str) -> bool:
    return not re.fullmatch(NO_READING, header) and table.is_numeric(header)


def _numbers(table: Table, headers: list[str]) -> pd.DataFrame:
    if not headers:
        message = tr("{sheet} has no column of readings. Its headers are: {headers}.")
        raise InputError(message.format(sheet=table.sheets[0], headers=", ".join(table.cells.columns[:60])))
    if len(headers) > limits.MULTIFAULT_PARAMETERS:
        message = tr("{sheet} has {count:,} parameters; the limit is {limit:,}.")
        raise InputError(message.format(sheet=table.sheets[0], count=len(headers), limit=limits.MULTIFAULT_PARAMETERS))
    return table.number_columns(headers)


def _true_readings(table: Table, readings: pd.DataFrame, case: pd.Series, marks: pd.DataFrame) -> pd.DataFrame:
    """Without the columns whose values show them to be row numbers, or to have been filled in from the diagnosis."""
    by_case = readings.groupby(case, sort=False).max()
    Y = marks.groupby(case, sort=False).any().to_numpy()
    label = np.unique(Y, axis=0, return_inverse=True)[1]
    counters = [header for header in readings if is_counter(by_case[header]) or is_counter(readings[header])]
    telling = [header for header in readings if gives_answer(by_case[header], Y, label)]
    if len({*counters, *telling}) == readings.shape[1]:
        message = tr(
            "{sheet} has no readings but {columns}, which number the rows or repeat the diagnosis. "
            "If they are measured, name them in data.parameters=[…]."
        )
        raise InputError(message.format(sheet=table.sheets[0], columns=", ".join(readings)))
    if telling:
        message = tr(
            "Not used, since it repeats the diagnosis: {columns}. "
            "If it is measured before the fault is known, name it with the other readings in data.parameters=[…]."
        )
        table.ledger.warn(message.format(columns=", ".join(telling)))
    return readings.drop(columns=[*counters, *telling])


def _note_columns(table: Table, parameters: list[str], faults: list[str], flags: list[str], chosen: bool) -> None:
    note = table.ledger.note
    if chosen and flags:
        note(tr("Faults: {names}. data.faults=[…] chooses other yes/no columns.").format(names=", ".join(faults)))
    elif chosen:
        note(tr("Faults: {names}.").format(names=", ".join(faults)))
    if chosen:
        note(tr("Parameters: {names}. data.parameters=[…] chooses others.").format(names=", ".join(parameters)))
    used = {*parameters, *flags}
    if unused := [header for header in table.others if header not in used]:
        note(tr("Not used for diagnosis: {names}.").format(names=", ".join(unused)))
