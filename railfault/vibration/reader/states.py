"""Which recordings are normal, from a column of states or from the names of folders, files and sheets."""

import re

import pandas as pd

from railfault import InputError
from railfault.language import tr
from railfault.tables import Ledger, fold, listed
from railfault.tables.headers import words
from railfault.vibration.reader.headers import RPM_IN_NAME

NORMAL = (
    "normal, healthy, health, ok, good, baseline, no fault, none, n, no, false, 0, 0.0, "
    "正常, 正常状态, 正常工况, 健康, 良好, 无故障, 无, 否"
)
# These match a name's `words`, in which each Chinese character stands apart.
_UNNEGATED = r"(?<!not )(?<!non )(?<!\bno )(?<![不非无] )"
_SAYS_NORMAL = rf"{_UNNEGATED}\b(?:normal|healthy|baseline|ok|good|no fault|正 常|健 康|良 好|无 故 障)\b"
_SAYS_FAULT = (
    rf"{_UNNEGATED}\b(?:fault|fail|abnormal|defect|damage|broken|bad\b|worn|crack|misfire|inner|outer|"
    "故 障|异 常|损|坏|裂|剥|漏|失 火|内 圈|外 圈)"
)


def label(tables: list[pd.DataFrame], places: list[list[str]], normal: str | None, ledger: Ledger) -> None:
    """Fill in each table's `state` and `abnormal`. A place is a recording's folders, file and sheet."""
    if normal == "all":
        for table in tables:
            table["state"] = table.state.fillna("normal")
        return
    normals = {fold(word.strip()) for word in re.split("[,，]", NORMAL if normal is None else str(normal))}
    unnamed = [i for i, table in enumerate(tables) if table.state.isna().all()]
    for i, state in zip(unnamed, _states([places[i] for i in unnamed], normals, normal is not None)):
        if state is None and len(unnamed) < len(tables):
            problem = tr("{name} has no state, while other files have.")
            raise InputError(problem.format(name=tables[i].recording.iloc[0]))
        tables[i]["state"] = state
    states = pd.unique(pd.concat([table.state for table in tables]).dropna()).tolist()
    if not states and normal is None:
        ledger.note(tr("No states were found, so every cycle is taken to be normal."))
        return label(tables, places, "all", ledger)
    healthy = [state for state in states if fold(state) in normals]
    if normal is None:  # normal_day2 is normal too, but rubbing_normal_load only where nothing else is
        edge = f"^{_SAYS_NORMAL}|{_SAYS_NORMAL}[ \\d]*$"
        healthy = [state for state in states if state in healthy or _says_normal(state, edge)]
        healthy = healthy or list(filter(_says_normal, states))
    if not healthy:
        problem = tr(
            "Which of these states is normal: {states}? Say so with data.normal=STATE, "
            "or take every cycle as normal with data.normal=all"
        )
        raise InputError(problem.format(states=listed(states, 20) or "—"))
    for table in tables:
        table["abnormal"] = ~table.state.isin(healthy)
    faults = [state for state in states if state not in healthy]
    note = tr("Taken as normal: {normal}. Taken as abnormal: {abnormal}.")
    ledger.note(note.format(normal=listed(healthy, 20), abnormal=listed(faults, 20) or "—"))


def _says_normal(name: str, pattern: str = _SAYS_NORMAL) -> bool:
    return bool(re.search(pattern, words(name).strip())) and not _says_fault(name)


def _says_fault(name: str) -> bool:
    return bool(re.search(_SAYS_FAULT, words(name)))


def _states(places: list[list[str]], normals: set[str], typed: bool) -> list[str | None]:
    """Each recording's state: its folder, file or sheet, at the level of the path where a normal one is named."""

    def bare(name: str) -> str:
        unnumbered = re.sub(r"[-\s\d_.()（）]+$", "", RPM_IN_NAME.sub("", name)).lstrip("_- ")
        return name if fold(name) in normals else unnumbered or name

    depth = max(map(len, places), default=0)
    levels = [[bare(place[level]) if level < len(place) else "" for place in places] for level in range(depth)]
    for level, names in enumerate(levels):
        # A file's last two names are its own and its sheet's. A file called 0 is the first of a series, not normal.
        named = [name for name, place in zip(names, places) if typed or level < len(place) - 2 or not name.isdigit()]
        if normals & set(map(fold, named)):
            return [name or None for name in names]
    for says in () if typed else (_says_normal, _says_fault):
        for names in levels:  # one word of a name, as in Time_Normal_1, where other names lack it
            if 0 < sum(map(says, names)) < len(names):
                return [name or None for name in names]
    folders = ["/".join(place[:-2]) for place in places]
    if len(set(folders)) > 1:
        return [folder or "." for folder in folders]
    return [place[-2] if typed else None for place in places]
