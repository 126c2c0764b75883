"""The user's cases: a row per case or per time step, with faults as yes/no columns or as a list in one cell."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from sklearn.utils import Bunch

from railfault import InputError
from railfault.language import tr
from railfault.multifault.reader.cases import arrange, number_cases
from railfault.multifault.reader.columns import fault_columns, find_headers, numbers, reading_columns, true_readings
from railfault.multifault.reader.faults import listed_faults, marked_faults, marks_by_case
from railfault.multifault.reader.strays import name_unseen, without_strays
from railfault.report.text import unguard
from railfault.tables import Ledger, Paths, Role, Table, read_table
from railfault.tables.headers import usual_headers_only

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
    named = find_headers(table, parameters or [], "data.parameters")
    flags = find_headers(table, faults, "data.faults") if faults else fault_columns(table, named)
    if both := set(named) & {*flags, table.roles.get("faults")}:
        raise InputError(tr("{column} cannot be both a parameter and a fault.").format(column=both.pop()))
    if flags:
        marks = marked_faults(table, flags)
        is_open = pd.Series(False, marks.index)
    else:
        marks, is_open = listed_faults(table)
    waiting = table.take(is_open)
    table = table.take(~is_open) if keep_open and not is_open.all() else table.drop(is_open, tr("no diagnosis yet"))

    readings = numbers(table, named or reading_columns(table, list(marks)))
    table, case = number_cases(table.drop(readings.isna().all(axis=1), tr("no readings")))
    marks = marks_by_case(table, marks.loc[case.index], case)
    readings = readings.loc[case.index]
    if not named:
        readings = true_readings(table, readings, case, marks)
    if ledger is not None:
        _note_choice(ledger, list(readings), list(marks), flags)
    if unused := [header for header in table.others if header not in readings and header not in flags]:
        table.ledger.note(tr("Not used for diagnosis: {names}.").format(names=", ".join(unused)))

    cases, first = arrange(table, without_strays(table, readings, case, marks), case, flags)
    cases.update(Y=marks.loc[first].to_numpy(int), faults=list(marks))
    cases.new = _new_cases(waiting, cases.parameters, cases) if keep_open and len(waiting) else None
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
    return _new_cases(table, find_headers(table, known.parameters, "data.path"), known)


def read_symptoms(path: Paths, ledger: Ledger | None = None) -> dict[str, list[str]]:
    """A map with a row for each fault and parameter, as a run writes it in symptoms.csv."""
    with usual_headers_only(_MAP_ROLES):
        table = read_table(path, _MAP_ROLES, ledger=ledger)
    fault, parameter = (table.text(role).map(unguard) for role in _MAP_ROLES)
    table.refuse(fault == "", "fault", tr("is empty: name the fault in every row"))
    table.refuse(parameter == "", "parameter", tr("is empty: name a parameter, or remove the row"))
    return parameter.groupby(fault).agg(list).to_dict()


def _new_cases(table: Table, headers: list[str], known: Bunch) -> Bunch:
    """A case with no reading at all stays, so that the list can say so."""
    readings = numbers(table, headers)
    table, case = number_cases(table)
    readings = readings.loc[case.index]
    name_unseen(table, readings, known.X)
    cases, _ = arrange(table, readings, case, [header for header in table.others if header in known.faults])
    if cases.X.ndim < known.X.ndim:
        message = tr("{sheet} has one row for each case to diagnose, but the past cases have a row for each time step.")
        raise table.error(message)
    cases.update(parameters=known.parameters, faults=known.faults)
    return cases


def _table(path: Paths, columns: Mapping[str, str | None], **options: Any) -> Table:
    table = read_table(path, ROLES, columns, **options).filled_down("group", "case")
    # A capital T is a temperature, unless its unit is one of time.
    is_temperature = re.fullmatch(r"T(?!\W+(?:m?s|sec|min|h)\b)(?:\W.*)?", table.roles.get("step", ""))
    return table.with_roles(step=None) if is_temperature and not columns.get("step") else table


def _note_choice(ledger: Ledger, parameters: list[str], faults: list[str], flags: list[str]) -> None:
    sentence = tr("Faults: {names}. data.faults=[…] chooses other yes/no columns.") if flags else tr("Faults: {names}.")
    ledger.note(sentence.format(names=", ".join(faults)))
    ledger.note(tr("Parameters: {names}. data.parameters=[…] chooses others.").format(names=", ".join(parameters)))
