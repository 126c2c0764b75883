"""The paper's descriptive tables, for whichever cases a run has."""

from collections.abc import Sequence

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
    total = cases.Y.sum(axis=0)
    alone = cases.Y[cases.Y.sum(axis=1) == 1].sum(axis=0)
    counts = {"fault": cases.faults, "cases": total, "alone": alone, "with others": total - alone}
    return pd.DataFrame(counts, pd.Index([f"F{i + 1}" for i in range(len(total))], name="code"))


def symptoms(cases: Bunch, columns: Sequence[Sequence[int]]) -> pd.DataFrame:
    """Table 3, with a row for each fault and parameter: the form that `read_symptoms` takes back."""
    pairs = [(fault, cases.parameters[p]) for fault, own in zip(cases.faults, columns) for p in own]
    return pd.DataFrame(pairs, columns=["fault", "parameter"])
