"""The paper's descriptive tables, for whichever cases a run has."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault.multifault.data.readings import as_sequences


def parameters(cases: Bunch) -> pd.DataFrame:
    """Table 1."""
    readings = pd.DataFrame(as_sequences(cases.X).reshape(-1, len(cases.parameters)), columns=cases.parameters)
    table = pd.DataFrame({"unit": cases.get("units"), "mean": readings.mean(), "standard deviation": readings.std()})
    return table.dropna(axis=1, how="all").rename_axis("parameter")


def faults(cases: Bunch) -> pd.DataFrame:
    """Table 2."""
    total, alone = cases.Y.sum(axis=0), cases.Y[cases.Y.sum(axis=1) == 1].sum(axis=0)
    counts = {"fault": cases.faults, "cases": total, "alone": alone, "with others": total - alone}
    return pd.DataFrame(counts, pd.Index([f"F{i + 1}" for i in range(len(total))], name="code"))


def symptoms(cases: Bunch, columns: Sequence[Sequence[int]]) -> pd.DataFrame:
    """Table 3, with a row for each fault and parameter: the form that `read_symptoms` takes back."""
    pairs = [(fault, cases.parameters[p]) for fault, own in zip(cases.faults, columns) for p in own]
    return pd.DataFrame(pairs, columns=["fault", "parameter"])


def cautions(cases: Bunch) -> list[str]:
    """A sentence for each thing that these cases cannot teach any model."""
    counts, notes = cases.Y.sum(axis=0), []
    twins: dict[bytes, list[str]] = {}
    for fault, count, column in zip(cases.faults, counts, cases.Y.T):
        if count in (0, len(column)):
            notes.append(f"{fault} {'always' if count else 'never'} occurs, so it will always get the same answer.")
            continue
        twins.setdefault(np.packbits(column).tobytes(), []).append(fault)
        if count < 10:
            notes.append(f"{fault} has only {count} case(s): expect it to be missed.")
    notes += [
        f"{' and '.join(t)} always occur together, so they cannot be told apart." for t in twins.values() if t[1:]
    ]
    if cases.Y.any(axis=1).all():
        notes.append("Every case has a fault, so the models have not learnt what a healthy machine looks like.")
    if cases.groups is None:
        notes.append(
            "No groups are known. If cases share a machine or a run, the scores flatter: see data.columns.group."
        )
    return notes
