"""The columns of a failure file: their usual headers, and what their cells mean."""

import datetime as dt
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from railfault.language import tr
from railfault.tables import Role, Table, fold, header_key, values

ROLES = {
    "date": Role(
        "failure date, failure time, fault date, fault time, date of failure, 故障日期, 故障时间, 故障发生时间, "
        "故障发生日期, 发生日期, 发生时间"
        "> date, datetime, date time, timestamp, 日期, 日期时间, 报修日期, 报修时间, report date, reported, "
        "incident date > date reported, reported date, date raised, event date, 接报时间, 报障时间, 发现时间, 发现日期"
        "> month, year month, period, 月份, 年月, 月, 统计月份, ds"
        "> week, week starting, week commencing, week ending, week number, 周, 周次 > time, 时间"
    ),
    "year": Role("year, 年, 年份, 年度"),
    "series": Role(
        "series, 序列, 系列, unique id > code, fault code, failure code, 故障代码, 故障码"
        "> component, part, subsystem, 部件, 故障部件, 模块, 故障模块 > equipment type, 设备类型, 设备类别"
        "> fault type, failure type, category, 故障类型, 故障类别"
        "> component name, part name, module, 部件名称, 模块名称"
        "> fault category, failure category, failure mode, 故障分类, 故障模式"
    ),
    "count": Role(
        "failures, faults, failure count, fault count, no of failures, number of failures, no of faults, "
        "number of faults, 故障数, 故障次数, 故障数量, 故障件数 > count, 次数, 数量, 件数"
    ),
    "rate": Role("rate, failure rate, 故障率, 月故障率"),
    "fleet": Role(
        "fleet, fleet size, units, units in service, 在役数量, 在役台数, 设备数, "
        "设备数量, 设备总数, 台数, 闸机数, 闸机数量"
    ),
    "current": Role("current, motor current, 电流, 电机电流, 电机运行电流"),
    "gap": Role("gap, door gap, 间隙, 间隙值, 扇门间隙, 扇门门体与中门间隙值"),
    "noise": Role("noise, 噪声, 噪声值, 运行噪声, 运行噪声值"),
    # A tier for each, so that a log with two of them is not ambiguous.
    "unit": Role(
        "unit id > asset id > equipment id > device id > gate id > serial number > 设备编号 > 闸机编号 > 资产编号"
        "> 设备号 > 闸机号 > asset > gate > gate no > unit > 闸机 > vehicle > car > train > 车号 > 车组号 > 列车号"
    ),
}
_STATION = Role("station, station name, location, 车站, 车站名称, 站点, 站名")
_VEHICLE = r"vehicle|car|train|车号|车组"
_WEEK = r"((?:19|20)\d\d)\s*[-年 ]?\s*(?:w|wk|week|第)?\s*(\d{1,2})\s*周?"
_A_WEEK = r"(?i)(?<![a-z])w(k|eek)? ?\d|\d周$"
_DAY = r"\d{1,2}[-./月]\d{1,2}日?"
_SPAN = rf"^(\d{{4}}[-./年]{_DAY})\s*(?:[-~～–—至到]|to)\s*(?:\d{{4}}[-./年])?{_DAY}$"


def amounts(table: Table, columns: list[str]) -> pd.DataFrame:
    """Counts, rates or fleet sizes, from a table of any width. Percentages become shares."""
    headers = list(map(table.header, columns))
    percent = table.matches(headers, ".*[%％]").T
    marked = [headers[i] for i in np.flatnonzero(percent.any(axis=0))]
    bare = {header: table.text(header).str.rstrip("%％") for header in marked}
    found = replace(table, cells=table.cells.assign(**bare)).number_columns(headers).to_numpy()
    # A count is whole, so its point may well mark thousands.
    no_mark = np.outer(table.by_sheet([sheet.decimal is None for sheet in table.sheets]), np.array(columns) != "rate")
    doubtful = no_mark & table.matches(headers, r"[1-9]\d{0,2}\.\d{3}").T & (found % 1 > 0).any(axis=0)
    for wrong, problem in (doubtful, tr(values.EITHER_MARK)), (found < 0, tr("is negative")):
        first = wrong.any(axis=0).argmax()
        table.refuse(wrong[:, first], headers[first], problem)
    percent = percent | np.array(["%" in header or "％" in header for header in headers])
    return pd.DataFrame(np.where(percent, found / 100, found), table.cells.index, columns)


def years(table: Table, column: str, needed: pd.Series | bool = True) -> pd.Series:
    """Each row's year as text, from its own column or from the name of its sheet or file.

    A row without one is refused where it is `needed` for the cell in `column`.
    """
    year = table.text("year").str.rstrip("年度").str.removesuffix(".0") if "year" in table else table.years_in_names()
    table.refuse((year == "") & needed, column, tr("has no year. Add a year column, or put it in the sheet's name"))
    return year


def names_a_period(text: str) -> bool:
    """Whether a text is a month or a week in one of the forms that only `dates` reads."""
    return bool(values.month_number(text) or re.search(_A_WEEK, text) or re.match(_SPAN, text))


def dates(table: Table) -> pd.Series:
    """The date column. A month or a week alone takes its year from `years`; a week or span has its first day."""
    cells = table.text("date").str.replace(_SPAN, r"\1", regex=True)
    table = table.with_text("date", cells)
    header = header_key(table.header("date"))
    short = cells[cells.str.len() < 14].unique()
    weeks = [text for text in short if re.search(_A_WEEK, text)]
    if header.startswith(("week", "周")):
        weeks += [text for text in short if re.fullmatch(r"\d{1,2}|\d{4}-?\d\d", text)]
    if weeks:
        in_weeks = cells.isin(weeks)
        alone = in_weeks & ~cells.str.match(r"\d{4}")
        texts = cells.mask(alone, years(table, "date", alone) + " " + cells)
        cells = cells.mask(in_weeks, texts[in_weeks].map(_monday))
    elif months := {text: str(month) for text in short if (month := values.month_number(text))}:
        alone = cells.isin(months)
        cells = cells.mask(alone, years(table, "date", alone) + "-" + cells.map(months))
    days = table.with_text("date", cells).dates("date")
    return days - pd.Timedelta(days=6) if header == "weekending" and not weeks else days


def _monday(text: str) -> str:
    """The first day of an ISO week such as 2024-W05. Other text is left to be refused as a date."""
    week = re.fullmatch(_WEEK, fold(text))
    if not week or not 1 <= int(week[2]) <= 53:
        return text
    return str(dt.date.fromisocalendar(int(week[1]), 1, 1) + dt.timedelta(weeks=int(week[2]) - 1))


def unit_names(table: Table, header: str) -> pd.Series:
    """Each row's unit, or "". Where each station numbers its own equipment, the station is part of the name."""
    units = table.labels(header)
    units = units.mask(units.isin([name for name in units.unique() if values.is_blank(name) or name == "0"]), "")
    others = [name for name in table.others if name != header]
    found = _STATION.candidates([header_key(name) for name in others])
    if found and not re.search(_VEHICLE, fold(header)):
        stations = table.labels(others[found[0]])
        if stations.groupby(units).nunique().median() > 1:
            return units.mask(units != "", stations + " " + units)
    return units
