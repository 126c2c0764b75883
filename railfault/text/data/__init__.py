"""The three kinds of data: simulated, public and the user's own."""

from typing import TYPE_CHECKING

import pandas as pd

from railfault.settings import Settings
from railfault.tables import Ledger
from railfault.text.data.simulator import GLOSSARY, simulate

if TYPE_CHECKING:
    from railfault.text.reader import Records


def own(data: Settings, ledger: Ledger) -> "Records":
    from railfault.text.reader import read_glossary, read_records

    formats = {"dayfirst": data.dayfirst, "decimal": data.decimal}
    records = read_records(data.path, data.columns, data.new, data.causes, ledger, **formats)
    records.glossary = read_glossary(data.glossary) if data.glossary else None
    return records


def public(data: Settings, ledger: Ledger) -> "Records":
    from railfault.text.data.public_sets import ABOUT, public_records

    return _records(public_records(data.name, ledger), ABOUT[data.name], data, None)


def simulated(data: Settings, seed: int) -> "Records":
    return _records(simulate(seed, **data.simulate), "simulated records of on-board ATC faults", data, GLOSSARY)


def _records(frame: pd.DataFrame, about: str, data: Settings, usual_glossary: dict[str, list[str]] | None) -> "Records":
    from railfault.text.reader import Records, read_glossary

    glossary = read_glossary(data.glossary) if data.glossary else usual_glossary
    return Records(frame, frame.filter(["date", "text", "label"]), glossary=glossary, about=about)


def example() -> dict[str, pd.DataFrame]:
    """A small simulated file to fill in, by file name. Its last causes are blank, and get diagnosed."""
    records = simulate(records=200).rename(columns={"text": "symptom", "label": "cause"})
    records.loc[195:, ["cause", "diagnosis"]] = ""
    return {"text.csv": records[["date", "symptom", "diagnosis", "cause"]]}
