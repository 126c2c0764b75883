"""From rows to cases, each with its steps in order."""

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault import InputError, limits
from railfault.language import N_, tr
from railfault.tables import Table, natural, place
from railfault.tables.headers import override


def arrange(table: Table, readings: pd.DataFrame, case: pd.Series, faults: list[str]) -> tuple[Bunch, pd.Index]:
    """The readings as an array, with groups and identifiers; and the first row of each case."""
    step = _steps(table, case)
    shape = case.max() + 1, step.max() + 1, readings.shape[1]
    if np.prod(shape, dtype=float) > limits.MULTIFAULT_READINGS:
        message = tr("{cases:,} cases × {steps:,} steps × {parameters:,} parameters exceed the limit of {limit:,}.")
        sizes = dict(zip(("cases", "steps", "parameters"), shape))
        raise InputError(message.format(limit=limits.MULTIFAULT_READINGS, **sizes))
    X = np.full(shape, np.nan)
    X[case, step] = readings
    if missing := readings.isna().sum().sum():
        message = tr("{sheet} lacks {count:,} reading(s). They are estimated from the case's other readings.")
        table.ledger.note(message.format(sheet=table.sheets[0], count=missing))
    lengths = case.map(case.value_counts())
    if lengths.nunique() > 1:
        message = tr("Cases have {least} to {most} steps, and are stretched to one length.")
        table.ledger.note(message.format(least=lengths.min(), most=lengths.max()))
    if lengths.median() >= 4:
        table.name_cells(lengths == 1, "case", tr("is a case of one row among longer ones. Check that row."))

    first = case[step == 0].sort_values().index
    hidden = {*readings, *faults, table.roles.get("faults"), table.roles.get("step") if shape[1] > 1 else None}
    ids = table.cells.loc[first, [header for header in table.cells if header not in hidden]]
    # The columns that tell one case from another in a later file too.
    keys = [table.header(role) for role in ("case", "group", "date") if role in table] if "case" in table else list(ids)
    if "case" not in table:
        where = table.where.loc[first]
        ids = pd.concat([where.loc[:, (where.nunique() > 1) | (where.columns == N_("row"))], ids], axis=1)
    cases = Bunch(
        X=X if shape[1] > 1 else X[:, 0],
        groups=table.labels("group")[first].to_numpy(str) if "group" in table else None,
        parameters=list(readings),
        ids=ids.reset_index(drop=True),
        id_headers=keys,
        labels=_labels(table, first),
    )
    return cases, first


def _labels(table: Table, first: pd.Index) -> np.ndarray:
    """What the decision calls each case: its identifier if no other case has it, or else its place in the files."""
    if "case" in table and table.text("case")[first].is_unique:
        return table.text("case")[first].to_numpy()
    if len(table.sheets) > 1:
        return np.array([place(*where) for where in table.where.loc[first].itertuples(index=False)])
    return np.array([tr("row {row}").format(row=row) for row in table.origin.row[first]])


def number_cases(table: Table) -> tuple[Table, pd.Series]:
    """The table without repeated rows, and each row's case. Identifiers may start again in each group and sheet."""
    if "case" not in table:
        if "step" in table and table.is_numeric("step") and table.text("step").value_counts().max() > 2:
            table.header("case")  # steps that recur need a column of cases, and this refusal asks for it
        return table, pd.Series(np.arange(len(table)), table.cells.index)
    if "step" in table or "date" in table or table.text("case").value_counts().median() < 2:
        table = table.drop(table.cells.duplicated(), tr("a repeat of an earlier row"))
    table.refuse(table.text("case") == "", "case", tr("is empty: every row needs its case"))
    keys = [_ranks(table.labels(role)) for role in ("case", "group") if role in table]
    if "group" in table:
        mixed = keys[1].groupby(keys[0]).transform("nunique") > 1
        table.refuse(mixed & (table.text("group") == ""), "group", tr("is empty: every row of a case needs its group"))
    case = keys[0].groupby(keys).ngroup()
    if len(table.sheets) > 1 and not case.is_unique and _clock(table, case).duplicated().any():
        case = case.groupby([case, table.origin.sheet]).ngroup()
    return table, case


def _clock(table: Table, case: pd.Series) -> pd.DataFrame:
    """Each row's case, and whatever orders it there."""
    return pd.DataFrame({"case": case} | {role: _times(table, role) for role in ("date", "step") if role in table})


def _ranks(labels: pd.Series) -> pd.Series:
    return labels.map({name: i for i, name in enumerate(sorted(labels.unique(), key=natural))}).astype(int)


def _steps(table: Table, case: pd.Series) -> pd.Series:
    """Each row's place in its case."""
    if case.is_unique:
        return 0 * case
    times = _clock(table, case)
    if "step" in table:
        table.refuse(times["step"].isna(), "step", tr("is empty: every row of a sequence needs its time"))
        table.refuse(times.duplicated(), "step", tr("occurs twice in one case, with different cells"))
    elif times.duplicated().any():
        message = tr("A case's rows are taken to be in order of time. {setting} orders them.")
        table.ledger.note(message.format(setting=override("step", "HEADER")))
    for role in times.columns[1:]:
        table.strays(role, times[role], by=case if role == "step" else None)
    return times.sort_values(list(times), kind="stable").groupby("case").cumcount().reindex(case.index)


def _times(table: Table, role: str) -> pd.Series:
    cells = table.text(role)
    if (seconds := table.clock(role)) is not None:
        return seconds
    if cells.str.fullmatch(r"[^\d\s.+-]+\s*\d+|\d+\s*[^\d\s.]+").all():  # t1, t2, … or 5 s, 10 s, …
        return _ranks(cells)
    is_date = role == "date" or cells.str.fullmatch(r"\d+\.\d+\.\d+").all() or not table.is_numeric(role)
    return table.dates(role) if is_date else table.numbers(role)
