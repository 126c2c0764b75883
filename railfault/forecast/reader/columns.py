"""The columns of a failure file: their usual headers, and what their cells mean."""

import re

import numpy as np
import pandas as pd

from railfault.tables import Role, Table, values
from railfault.tables.headers import fold

ROLES = {
    "date": Role(
        "failure date, failure time, fault date, fault time, date of failure, 故障日期, 故障时间, 故障发生时间, "
        "故障发生日期, 发生日期, 发生时间"
        "> date, datetime, date time, timestamp, 日期, 日期时间, 报修日期, 报修时间, report date, reported, "
        "incident date > date reported, reported date, date raised, event date, 接报时间, 报障时间, 发现时间, 发现日期"
        "> month, year month, period, 月份, 年月, 月, 统计月份, ds > time, 时间"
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
}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CHINESE_MONTHS = ["一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二"]


def amounts(table: Table, column: str) -> pd.Series:
    """Counts, rates or fleet sizes. Percentages become shares."""
    percent = table.text(column).str.endswith(("%", "％"))
    found = table.with_text(column, table.text(column).str.rstrip("%％")).numbers(column)
    if column != "rate" and (found % 1 > 0).any():  # a count is whole, so its point may well mark thousands
        unknown = np.array([sheet.decimal is None for sheet in table.sheets])[table.origin.sheet]
        table.refuse(unknown & table.text(column).str.fullmatch(r"[1-9]\d{0,2}\.\d{3}"), column, values.EITHER_MARK)
    table.refuse(found < 0, column, "is negative")
    return found.mask(percent | bool(re.search("[%％]", table.header(column))), found / 100)


def month_number(text: str) -> int | None:
    """The month that `5`, `5月`, `五月` or `May` names without a year."""
    word = re.sub(r"\s*月份?$|\.$", "", fold(text))
    if word.isdecimal():
        return int(word) if 1 <= int(word) <= 12 else None
    if word in _CHINESE_MONTHS:
        return _CHINESE_MONTHS.index(word) + 1
    english = re.fullmatch(r"([a-z]{3})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?", word)
    return _MONTHS.index(english[1]) + 1 if english and english[1] in _MONTHS else None


def in_names(table: Table, pattern: str) -> pd.Series:
    """For each row, what `pattern` finds once in the name of its sheet, or else of its file; "" for nothing."""
    found = [re.findall(pattern, sheet.name) or re.findall(pattern, sheet.file) for sheet in table.sheets]
    texts = pd.Series([each[0] if len(set(each)) == 1 else "" for each in found], dtype="str")
    return texts.take(table.origin.sheet).set_axis(table.cells.index)


def years(table: Table) -> pd.Series:
    """Each row's year as text, from its own column or from the name of its sheet or file; "" where unknown."""
    if "year" in table:
        return table.text("year").str.rstrip("年度")
    return in_names(table, r"(?<!\d)(?:19|20)\d\d(?!\d)")


def dates(table: Table) -> pd.Series:
    """The date column, in which a month alone takes its year from `years`."""
    cells = table.text("date")
    months = {text: str(month) for text in cells[cells.str.len() < 10].unique() if (month := month_number(text))}
    if months:
        year = years(table)
        alone = cells.isin(months)
        table.refuse(alone & (year == ""), "date", "has no year. Add a year column, or put it in the sheet's name")
        table = table.with_text("date", cells.mask(alone, year + "-" + cells.map(months)))
    return table.dates("date")
