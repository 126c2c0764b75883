"""The columns of a track file: their usual headers, and what their cells mean."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from railfault.tables import Role, Table, fold
from railfault.track.data.geometry import UNIT_METRES

CHANNEL_HEADERS = {
    "left_profile": "左高低, 高低左, 左高程, L_Prof_SC, left longitudinal level, left top, left surface, profile left",
    "right_profile": "右高低, 高低右, 右高程, R_Prof_SC, right longitudinal level, right top, right surface, "
    "profile right",
    "left_alignment": "左轨向, 轨向左, L_Align_SC, alignment left",
    "right_alignment": "右轨向, 轨向右, R_Align_SC, alignment right",
    "gauge": "轨距, gage",
    "cross_level": "水平",
    "twist": "三角坑, 扭曲, Short_Twist",
}


def _with_suffixes(names: str) -> str:
    return ",".join(name + end for name in names.split(",") for end in ("", "标准差", "TQI", " sd", " std"))


PLACE = {
    "segment": Role(
        "segment, segment id, segment no, unit, unit id, 区段, 区段编号, 区段号, 单元, 单元编号, 单元号, 单元区段, "
        "轨道单元"
        "> section, section id, 区段名称"
    ),
    "route": Role("route, line name, 线名, 线路名称, 线路名, 线别 > 线路"),
    "line": Role("track, direction, 行别, 上下行, 股道 > line, 方向"),
    "mileage": Role(
        "start mileage, start km, from km, km from, start chainage, 起点里程, 起始里程, 开始里程"
        "> mileage, km, kilometre, kilometer, chainage, 里程, 公里标, 单元里程, 区段里程, 里程范围"
        "> position, start, from, 位置, 起点, 公里"
    ),
    "metres": Role("meters, metres, 米, 米标"),
    "end": Role("end mileage, end km, to km, km to, end chainage, 终点里程, 终止里程, 结束里程 > end, to, 终点"),
}
PROPERTIES = {
    "limit": Role("limit, tqi limit, 管理值, TQI管理值, 限值, TQI限值 > threshold, 阈值, 标准值"),
    "radius": Role("radius, curve radius, min radius, 曲线半径, 最小曲线半径, 半径"),
    "gradient": Role("gradient, max gradient, slope, 坡度, 最大坡度"),
    "slab": Role("slab, bed, bed type, track bed, 道床, 道床类型, 道床形式, 整体道床"),
    "rail": Role("rail, rail type, rail weight, 钢轨, 钢轨类型, 轨型, 钢轨型号"),
    "braking": Role("braking, braking zone, 加减速, 加减速区段, 是否加减速区段, 是否处于加减速区段"),
}
ROLES = {
    **PLACE,
    "date": Role(
        "inspection date, test date, survey date, run date, 检测日期, 检查日期, 测量日期, 检测时间, 检查时间"
        "> date, 日期 > month, 检测月份, 月份, 年月 > time, 时间"
    ),
    "value": Role("tqi, tqi value, track quality index, TQI值, 轨道质量指数, TQI总值, TQI合计 > value, 检测值, 数值"),
    **{name: Role(_with_suffixes(f"{name},{headers}")) for name, headers in CHANNEL_HEADERS.items()},
    **PROPERTIES,
    "maintained": Role("maintained, tamped, 是否维修, 是否捣固, 已维修, 已捣固 > maintenance, tamping, 维修, 捣固"),
}
WORK_DATE = Role(
    "work date, maintenance date, tamping date, 维修日期, 作业日期, 捣固日期, 施工日期, 维修时间, 作业时间 > date, "
    "日期, 时间",
    required=True,
)
_TRACKS = {"up": "上行", "down": "下行", "left": "左线", "right": "右线"}
_POST = r"[A-Za-z]{0,3}\d+\+\d+(?:\.\d+)?"
_RANGE = r"(?<=\d)\s*(?:[~～—–至-]+|to)\s*(?=[A-Za-z]*\d+[+.,]\d)"


def places(table: Table) -> pd.DataFrame:
    """Where each row is: `segment`, `line`, `mileage` and `end` in km, as far as the table says."""
    where = pd.DataFrame(index=table.cells.index)
    if "segment" in table:
        where["segment"] = table.labels("segment")
    names = [table.labels(role) for role in ("route", "line") if role in table]
    if "line" not in table:
        names += _track_in_name(table)
    if names:
        where["line"] = names[0] if len(names) == 1 else (names[0] + " " + names[1]).str.strip()
    if "mileage" in table:
        return where.assign(**_stretch(table, "mileage"))
    if "segment" not in table:
        table.header("segment")
    posts = table.text("segment").str.fullmatch(f"{_POST}(?:[\\s~～—–至-]+{_POST})?").all()
    return where.assign(**_stretch(table, "segment")) if posts else where


def _track_in_name(table: Table) -> list[pd.Series]:
    """Up and down tracks often have a sheet or a file each, and no column."""
    pattern = "|".join([*_TRACKS.values(), r"(?<![a-z])(?:up|down)(?![a-z])"])
    found = [re.findall(pattern, fold(f"{sheet.file} {sheet.name}"))[-1:] for sheet in table.sheets]
    return [table.by_sheet([names[0] for names in found], "str")] if all(found) else []


def track_key(line: str) -> str:
    """A track's name for matching between files, where 上, 上行 and Up are one."""
    return " ".join(_TRACKS.get(word, {"上": "上行", "下": "下行"}.get(word, word)) for word in fold(line).split())


def _stretch(table: Table, column: str) -> dict[str, pd.Series]:
    cells = table.text(column)
    if "end" not in table and re.search(_RANGE, " | ".join(cells.head(50))):
        halves = cells.str.split(_RANGE, n=1, expand=True, regex=True).fillna("")
        ends = [_kilometres(table.with_text(column, halves[i].astype("str")), column) for i in (0, 1)]
    else:
        ends = [_kilometres(table, name) for name in (column, "end") if name == column or name in table]
    if "metres" in table:
        ends[0] = ends[0] + table.numbers("metres") / 1000
    if len(ends) == 1:
        return {"mileage": ends[0]}
    return {"mileage": np.fmin(*ends), "end": np.fmax(*ends)}


def _kilometres(table: Table, column: str) -> pd.Series:
    """Plain numbers are km, unless the header says metres, or they are beyond any line's length or step by 100s."""
    km = table.mileage(column)
    if table.text(column).head(50).str.contains("+", regex=False).any():
        return km
    in_hundreds = km.nunique() > 2 and (km.dropna() % (UNIT_METRES / 2) == 0).all()
    if re.search(r"[(\[/]\s*(m|米)\s*[)\]]?$", fold(table.header(column))) or km.median() > 6000 or in_hundreds:
        return km / 1000
    return km


def properties(table: Table, others: list[str]) -> pd.DataFrame:
    """The limit, the paper's five attributes, and the columns `others` as numbers or text."""
    found = {"limit": table.numbers("limit")} if "limit" in table else {}
    if "radius" in table:
        straight = r"^(直线?|straight|tangent|∞|inf)$"
        found["radius"] = _cleaned(table, "radius", {straight: "", r"^r\s*=?|\s*(m|米)$": ""})
    if "gradient" in table:
        found["gradient"] = _cleaned(table, "gradient", {r"\s*[‰%]$": "", "^(平坡?|level)$": "0"})
    if "slab" in table:
        slab = r".*(整体|无砟|无碴|板|slab|ballastless|concrete).*|^(true|yes|是)$"
        ballast = r".*(碎石|有砟|有碴|ballast).*|^(false|no|否)$"
        found["slab"] = _cleaned(table, "slab", {slab: "1", ballast: "0"})
    if "rail" in table:
        found["rail"] = _cleaned(table, "rail", {r"^\D*(\d\d)(?:\D.*)?$": r"\1"})
    if "braking" in table:
        found["braking"] = table.flags("braking").astype(float)
    for header in others:
        name = f"{header} (own)" if header in {*ROLES, "file", "sheet", "row", "maintained_after", "flag"} else header
        found[name] = _own(table, header)
    return pd.DataFrame(found, table.cells.index)


def _own(table: Table, header: str) -> pd.Series:
    """Codes such as 007 stay text."""
    if table.is_numeric(header) and not table.text(header).str.match(r"0\d").any():
        return table.numbers(header)
    return table.labels(header).replace("", None)


def _cleaned(table: Table, role: str, words: Mapping[str, str]) -> pd.Series:
    """Numbers from a column that may spell them as words."""
    spelt = {cell: fold(cell) for cell in table.text(role).unique()}
    for pattern, number in words.items():
        spelt = {cell: re.sub(pattern, number, text) for cell, text in spelt.items()}
    kept = {cell: text if re.fullmatch(r"[-+\d.,\s]*", text) else cell for cell, text in spelt.items()}
    return table.with_text(role, table.text(role).map(kept).astype("str")).numbers(role)
