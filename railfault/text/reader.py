"""The user's table of records and causes, with the glossary and the cause map that they may edit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from railfault import InputError
from railfault.tables import Ledger, Paths, Role, Table, find_files, header_key, read_table
from railfault.tables.sheets import read_sheets
from railfault.text.data.checks import normalise
from railfault.text.paper.glossary import Glossary

ROLES = {
    "symptom": Role(
        "symptom, symptoms, fault symptom, failure symptom, 故障现象, 故障现象描述, 现象, 现象描述, 症状, 故障表现"
    ),
    "text": Role(
        "text, record, description, narrative, fault description, failure description, problem description,"
        "fault text, fault record, 故障描述, 故障记录, 故障内容, 故障情况, 故障概况, 故障信息, 故障详情, 故障经过,"
        "问题描述, 问题简述, 事件描述, 情况描述, 检修记录, 维修记录, 文本"
        "> desc, details, complaint, report, 描述, 记录, 记录内容, 内容, 详情, 事件经过"
        "> summary, message, notes, comments, 摘要"
    ),
    "label": Role(
        "label, cause, root cause, fault cause, failure cause, cause code, fault type, failure type, fault class,"
        "fault category, 故障原因, 故障类型, 故障类别, 故障分类, 原因, 原因分类, 原因类别, 标签"
        "> class, category, failure mode, failed unit, faulty unit, 类别, 分类, 故障模块, 故障单元, 故障部件,"
        "故障设备, 故障部位 > reason, type, fault, component, 类型, 原因分析, 故障原因分析",
        required=True,
    ),
    "diagnosis": Role(""),
    "date": Role(
        "fault date, failure date, 故障日期 > 发生日期 > 故障时间 > 发生时间 > date, 日期 > datetime, timestamp > 时间"
    ),
}
UNKNOWN = "?"  # in a cause map: the cause is still open


@dataclass
class Records:
    """A row per record in `frame`: `text`, `label` (missing for an open case), `place`, and any `date` and `diagnosis`.

    `cells` holds the same rows as the user wrote them, and `causes` the cause map to edit.
    """

    frame: pd.DataFrame
    cells: pd.DataFrame
    causes: pd.DataFrame = field(default_factory=pd.DataFrame)
    glossary: Glossary | None = None

    @property
    def past(self) -> pd.DataFrame:
        """The records with a cause, oldest first, in an order that does not depend on that of the file."""
        past = self.frame.dropna(subset="label")
        keys = past.filter(["date", "label"]).assign(
            key=pd.util.hash_pandas_object(past.text.map(normalise), index=False)
        )
        return past.loc[keys.sort_values([*keys.filter(["date"]), "key", "label"], na_position="first").index]

    @property
    def open(self) -> pd.DataFrame:
        """The cases to diagnose."""
        return self.frame[self.frame.label.isna()]

    def beside(self, found: pd.DataFrame) -> pd.DataFrame:
        """Findings on some of the records, after the user's own columns of those records."""
        own = self.cells.loc[found.index]
        return _side_by_side(own.loc[:, (own.fillna("") != "").any()], found).reset_index(drop=True)


def _side_by_side(own: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([own.rename(columns=lambda name: f"{name} (yours)" if name in ours else name), ours], axis=1)


def read(path: Paths, columns: Mapping[str, str | None] | None = None, **options: Any) -> pd.DataFrame:
    """`text` and `label`, which is missing where the cause is blank. The options are those of `read_records`."""
    return read_records(path, columns, **options).frame[["text", "label"]]


def read_records(
    path: Paths,
    columns: Mapping[str, str | None] | None = None,
    *,
    new: Paths | None = None,
    causes: Paths | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    ledger: Ledger | None = None,
) -> Records:
    """Read past records from `path` and open cases from `new`. A symptom column, if any, is used instead of the text.

    `causes` is a file that maps each wording of a cause to its class.
    """
    columns = {role: header for role, header in (columns or {}).items() if header is not None}
    if columns.get("symptom"):
        columns["text"] = ""
    elif columns.get("text"):
        columns["symptom"] = ""
    ledger = ledger or Ledger(log=True)
    options: dict[str, Any] = {"ledger": ledger, "dayfirst": dayfirst, "decimal": decimal}
    table = read_table(path, ROLES, columns, **options).without_copies()
    words = _words_header(table)
    ledger.notes.append(f"The words come from column {words}, and the causes from {table.header('label')}.")
    wordings = _wordings(table)
    table = table.drop((table.cells[words] == "") & wordings.notna(), "a cause but no text")
    wordings = wordings[table.cells.index]
    frame = _frame(table, words).assign(label=_merged(wordings, causes))
    if "diagnosis" in table:
        frame["diagnosis"] = table.text("diagnosis")
    if "date" in table:
        try:
            frame["date"] = table.dates("date")
        except InputError as error:  # dates only order the backtest, so a column that was merely guessed may fail
            if "date" in columns:
                raise
            ledger.note(f"The dates are not used. {error}")
    parts = [(frame, _side_by_side(table.cells, table.where))]
    if new:
        roles = {role: ROLES[role] for role in ("symptom", "text")}
        cases = read_table(new, roles, {role: columns.get(role) for role in roles}, **options)
        words = words if words in cases.cells else _words_header(cases)
        parts.append((_frame(cases, words), _side_by_side(cases.cells, cases.where)))
    frames, cells = (pd.concat(each, ignore_index=True) for each in zip(*parts))
    counts = pd.DataFrame({"cause": wordings, "class": frame.label.fillna(UNKNOWN)}).value_counts().rename("records")
    return Records(frames, cells, counts.sort_index().reset_index())


def _words_header(table: Table) -> str:
    return table.header("symptom" if "symptom" in table else "text")


def _wordings(table: Table) -> pd.Series:
    """The causes without closing punctuation. A dash, slash or question mark stands for a blank."""
    causes = table.text("label").str.replace(r"^[-—–/?？]+$|[.。,，;；\s]+$", "", regex=True)
    return table.with_text("label", causes).labels("label").replace("", None)


def _frame(table: Table, words: str) -> pd.DataFrame:
    where = table.where.astype("str")
    place = (where.file + " " + where.sheet).str.strip() + ", row " + where.row
    return pd.DataFrame({"text": table.cells[words], "place": place})


def _edited_rows(path: Paths, headers: set[str]) -> list[list[str]]:
    """The rows of a small file that we wrote and the user edited, below its header if it has one."""
    rows = []
    for file in find_files(path):
        cells = read_sheets(file, file.name)[0].cells
        # Our CSV files put an apostrophe before text that Excel would run.
        listed = [[re.sub(r"^'(?=[-=+@])", "", cell) for cell in row] for row in cells.to_numpy().tolist()]
        rows += listed[next((i + 1 for i, row in enumerate(listed[:10]) if header_key(row[0]) in headers), 0) :]
    return [row for row in rows if row[0]]


def read_glossary(path: Paths) -> Glossary:
    """A term in the first column of each row, and its synonyms in the others or separated by semicolons."""
    terms: dict[str, list[str]] = {}
    for row in _edited_rows(path, {"term", "terms", "word", "术语", "词汇", "特征词", "特征词汇", "关键词"}):
        wordings = [each.strip() for cell in row for each in re.split("[;；,，、|]", cell) if each.strip()]
        if wordings:
            terms.setdefault(wordings[0], []).extend(wordings[1:])
    if not terms:
        raise InputError(f"The glossary {path} lists no term.")
    return Glossary(terms)


def _merged(wordings: pd.Series, path: Paths | None) -> pd.Series:
    """Each cause's class by the map. A cause that the map omits, or leaves blank, stays as it is."""
    if not path:
        return wordings

    def key(wording: str) -> str:
        return "".join(normalise(wording).split())

    classes: dict[str, str] = {}
    for cause, name, *_ in ([*row, ""] for row in _edited_rows(path, {"cause", "label", "原因", "故障原因"})):
        if name and classes.setdefault(key(cause), name) != name:
            raise InputError(f"The cause map puts {cause!r} in both {classes[key(cause)]!r} and {name!r}. Keep one.")
    if not classes:
        raise InputError(f"The cause map {path} needs a cause in its first column and a class in its second.")
    merged = wordings.map({each: classes.get(key(each), each) for each in wordings.dropna().unique()})
    return merged.mask(merged.isin([UNKNOWN, "？"])).astype("str")
