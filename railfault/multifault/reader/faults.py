"""The faults of each row and of each case."""

import re

import numpy as np
import pandas as pd

from railfault import limits
from railfault.language import tr
from railfault.tables import Table, fold, listed, natural
from railfault.tables.headers import override

ENOUGH = 20  # cases, before their values can show what a column is, or what is usual in it
HEALTHY = re.compile(
    r"none|normal|ok|good|healthy|nff|no(?:[ _-](?:fault|failure|defect|error|problem)s?(?: found)?)?|[-0—/无]|"
    r"(?:检查|运行|设备|状态)?(?:正常|健康|良好|合格)|(?:无|未见|未发现|没有)(?:明显)?(?:故障|异常|问题)"
)
_OPEN = re.compile(
    r"unknown|tb[dc]|pending|under investigation|\?+|"
    r"(?:原因)?(?:待(?:查|定|分析|确认|排查|核实)|未知|不[明详]|[调排]查中)"
)
_SEPARATORS = re.compile(r"[;,、|]|(?<=\w) ?\+ ?(?=\w)")
_TICKS = ["√", "✓", "✔"]
_CROSSES = ["×", "✗", "x", "X"]


def marked_faults(table: Table, headers: list[str]) -> pd.DataFrame:
    """The yes/no columns. A checklist, in which a tick is a pass, would read as the opposite of what it says."""
    marks = pd.DataFrame({header: table.flags(header) for header in headers})
    if marks.to_numpy().mean() > 0.5:
        cells = table.cells[headers]
        if cells.isin(_TICKS).any(axis=None) and cells.isin(_CROSSES).any(axis=None):
            message = tr(
                "{sheet} has ticks and crosses under {columns}, and a tick may mean either a fault or a pass. "
                "Write 1 for a fault and 0 for none."
            )
            raise table.error(message, columns=listed(headers))
        message = tr("Most cells under {columns} say yes, which is read as a fault. If it means a pass, swap them.")
        table.ledger.warn(message.format(columns=listed(headers)))
    return marks


def listed_faults(table: Table) -> tuple[pd.DataFrame, pd.Series]:
    """A yes/no column for each name in cells such as `F1;F2` or `漏气、堵塞`, and which rows await a diagnosis."""
    code, cells = pd.factorize(table.labels("faults"))
    lists = [[name.strip() for name in _SEPARATORS.split(cell) if name.strip()] for cell in cells]
    alone = {fold(name) for names in lists for name in names}
    lists = [[part for name in names for part in _split_further(name, alone)] for names in lists]
    spelling = {fold(name): name for name in sorted({name for names in lists for name in names}, reverse=True)}
    keys = sorted((key for key in spelling if not HEALTHY.fullmatch(key) and not _OPEN.fullmatch(key)), key=natural)
    if not 0 < len(keys) <= limits.MULTIFAULT_FAULTS:
        message = tr(
            "{sheet}, column {column} names {count:,} faults, and there must be 1 to {limit}. "
            "Separate names with ; or 、. For another column, add {setting}"
        )
        setting = override("faults", "HEADER")
        limit = limits.MULTIFAULT_FAULTS
        raise table.error(message, column=table.header("faults"), count=len(keys), limit=limit, setting=setting)
    present = np.array([np.isin(keys, [fold(name) for name in names]) for names in lists])
    marks = pd.DataFrame(present[code], table.cells.index, [spelling[key] for key in keys])

    blank = table.text("faults") == ""
    is_open = [bool(names) and all(_OPEN.fullmatch(fold(name)) for name in names) for names in lists]
    pending = pd.Series(np.array(is_open)[code], blank.index)
    if "case" in table:  # the diagnosis may stand on one row of its case
        case = [table.labels(role) for role in ("group", "case") if role in table]
        pending = (blank | pending).groupby(case).transform("all") & pending.groupby(case).transform("any")
        blank = blank.groupby(case).transform("all")
    if any(map(HEALTHY.fullmatch, spelling)):
        return marks, blank | pending
    if blank.any():
        message = tr("{count:,} row(s) with nothing under {column} count as healthy.")
        table.ledger.note(message.format(count=blank.sum(), column=table.header("faults")))
    return marks, pending


def marks_by_case(table: Table, marks: pd.DataFrame, case: pd.Series) -> pd.DataFrame:
    """Each row with the faults of its whole case. A name that only one case has may be misspelt."""
    whole = marks.groupby(case).transform("any")
    if mixed := case[(whole != marks).any(axis=1)].nunique():
        message = tr("{count:,} case(s) show a fault on only some of their rows. It counts for the whole case.")
        table.ledger.note(message.format(count=mixed))
    if mixed == 1 and case.nunique() >= ENOUGH:  # the one exception to the file's habit
        for fault in marks:
            share = marks[fault].groupby(case).transform("mean")
            odd = (share > 0) & (share < 1) & (marks[fault] == (share <= 0.5))
            column = fault if fault in table.cells else "faults"
            table.name_cells(odd, column, tr("differs from the other rows of its case. Check it."))
    elif "faults" in table and marks.columns[0] not in table.cells and case.nunique() >= ENOUGH:
        once = marks.groupby(case).any().sum() == 1
        odd = marks.loc[:, once].any(axis=1)
        first = odd & (odd.groupby(case).cumsum() == 1)
        table.name_cells(first, "faults", tr("names a fault that no other case has. Check its spelling."))
    return whole


def _split_further(name: str, alone: set[str]) -> list[str]:
    """`F1/F2` and `F1 F2` are two faults if each also stands alone; `I/O` and `oil leak` are one."""
    for separator in (r"\s*[/&]\s*|\s+and\s+|[和与及]", r"\s+"):
        if all(fold(part) in alone for part in re.split(separator, name)) and re.search(separator, name):
            return re.split(separator, name)
    return [name]
