"""The user's table of records and causes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from railfault import InputError
from railfault.language import N_, tr
from railfault.tables import Ledger, Paths, Role, Table, read_table
from railfault.text.data.checks import normalise
from railfault.text.paper.glossary import Glossary
from railfault.text.reader.causes import OPEN, cause_classes, name_lone_causes, remarks_on
from railfault.text.reader.edited import read_cause_map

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
        "> date reported, reported date, report date, 报修日期, 报告日期 > date raised, date logged, 登记日期, 记录日期"
    ),
}
PLACE = N_("{sheet}, row {row}")


@dataclass
class Records:
    """A row per record in `frame`: `text`, `label` (missing for an open case), `place`, and any `date` and `diagnosis`.

    `cells` holds the same rows as the user wrote them, and `causes` the cause map to edit. `remarks` say what
    became of the causes' wordings.
    """

    frame: pd.DataFrame
    cells: pd.DataFrame
    causes: pd.DataFrame = field(default_factory=pd.DataFrame)
    glossary: Glossary | dict[str, list[str]] | None = None
    remarks: list[str] = field(default_factory=list)
    label_header: str = "label"
    about: str = "records from your file"

    @cached_property
    def by_text(self) -> pd.DataFrame:
        """The records with a cause, ordered by their texts, so that no row order or date can change a model."""
        past = self.frame.dropna(subset="label")
        keys = pd.util.hash_pandas_object(past.text.map(normalise), index=False)
        order = ["key", "label", *past.filter(["date"])]
        return past.assign(key=keys).sort_values(order, na_position="first").drop(columns="key")

    @property
    def past(self) -> pd.DataFrame:
        """The same records, oldest first."""
        return self.by_text.sort_values([*self.frame.filter(["date"])], kind="stable", na_position="first")

    @property
    def open(self) -> pd.DataFrame:
        """The cases to diagnose, those of `data.new` first."""
        cases = self.frame[self.frame.label.isna()]
        return cases.sort_values("new", ascending=False, kind="stable") if "new" in cases else cases

    def beside(self, found: pd.DataFrame) -> pd.DataFrame:
        """Findings on some of the records, after the user's own columns of those records."""
        own = self.cells.loc[found.index]
        return _side_by_side(own.loc[:, (own.fillna("") != "").any()], found).reset_index(drop=True)


def _side_by_side(own: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([own.rename(columns=lambda name: f"{name} (yours)" if name in ours else name), ours], axis=1)


def read(
    path: Paths,
    columns: Mapping[str, str | None] | None = None,
    *,
    new: Paths | None = None,
    causes: Paths | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    ledger: Ledger | None = None,
) -> pd.DataFrame:
    """Read records as a frame of `text` and `label`, which is missing for an open case.

    Parameters
    ----------
    path : path or list of paths
        A file, folder or glob of past records.
    columns : mapping, optional
        The header of each role (text, symptom, label, date, diagnosis), where it is not recognised.
    new : path, optional
        Further open cases, which come last.
    causes : path, optional
        A table that maps each wording of a cause to its class.
    dayfirst, decimal : optional
        How dates and numbers are written, where the file does not show it.
    ledger : Ledger, optional
        Collects the rows left out, and what was assumed.
    """
    return read_records(path, columns, new, causes, ledger, dayfirst=dayfirst, decimal=decimal).frame[["text", "label"]]


def read_records(
    path: Paths,
    columns: Mapping[str, str | None] | None = None,
    new: Paths | None = None,
    causes: Paths | None = None,
    ledger: Ledger | None = None,
    **formats: Any,
) -> Records:
    """As `read`, with all that a report needs. A symptom column, if any, is used instead of the text."""
    columns = {role: header for role, header in (columns or {}).items() if header is not None}
    if columns.get("symptom"):
        columns["text"] = ""
    elif columns.get("text"):
        columns["symptom"] = ""
    ledger = ledger or Ledger(log=True)
    table = read_table(path, ROLES, columns, ledger=ledger, **formats).without_copies()
    words = _words_header(table)
    note = tr("The words come from column {words}, and the causes from {causes}.")
    ledger.notes.append(note.format(words=words, causes=table.header("label")))
    wordings = _wordings(table)
    classes = cause_classes(wordings.dropna().unique(), read_cause_map(causes) if causes else {})
    labels = wordings.map(classes).astype("str").replace(OPEN, None)
    table = table.drop((table.cells[words] == "") & labels.notna(), tr("a cause but no text"))
    frame = _frame(table, words).assign(label=labels, new=False)
    name_lone_causes(table, frame.label)
    if "diagnosis" in table:
        frame["diagnosis"] = table.text("diagnosis")
    if "date" in table:
        try:
            dates = table.dates("date")
            frame["date"] = dates.mask(table.strays("date", dates))
        except InputError as error:  # dates only order the backtest, so a column that was merely guessed may fail
            if "date" in columns:
                raise
            ledger.note(tr("The dates are not used. {problem}").format(problem=error))
    parts = [(frame, _side_by_side(table.cells, table.where))]
    if new:
        roles = {role: ROLES[role] for role in ("symptom", "text")}
        cases = read_table(new, roles, {role: columns.get(role) for role in roles}, ledger=ledger, **formats)
        words = words if words in cases.cells else _words_header(cases)
        parts.append((_frame(cases, words).assign(new=True), _side_by_side(cases.cells, cases.where)))
    frames, cells = (pd.concat(each, ignore_index=True) for each in zip(*parts))
    counts = wordings[table.cells.index].value_counts().sort_index()
    cause_map = pd.DataFrame({"cause": counts.index, "class": counts.index.map(classes), "records": counts.to_numpy()})
    return Records(frames, cells, cause_map, remarks=remarks_on(cause_map), label_header=table.header("label"))


def _words_header(table: Table) -> str:
    return table.header("symptom" if "symptom" in table else "text")


def _wordings(table: Table) -> pd.Series:
    """The causes without closing punctuation. A dash, slash or question mark stands for a blank."""
    causes = table.text("label").str.replace(r"^[-—–/?？]+$|[.。,，;；\s]+$", "", regex=True)
    return table.with_text("label", causes).labels("label").replace("", None)


def _frame(table: Table, words: str) -> pd.DataFrame:
    where = table.where.astype("str")
    sheets = (where.file + " " + where.sheet).str.strip()
    place = [PLACE.format(sheet=sheet, row=row) for sheet, row in zip(sheets, where.row)]
    return pd.DataFrame({"text": table.cells[words], "place": place, "file": where.file, "row": table.origin.row})
