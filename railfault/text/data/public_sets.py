"""The public sets: car owners' complaints, and the FRA's accident reports."""

import re

import pandas as pd

from railfault.public import fetch
from railfault.tables import Ledger, Role, read_table

ABOUT = {
    "car_complaints": "Chinese car owners' complaints, each filed under the faulty system of the car",
    "fra_equipment": "US railroads' reports of accidents caused by equipment, each filed under the failed part",
    "fra_groups": "US railroads' accident reports, each filed under a group of causes",
}
# The names of the complaint site's letters are model-labelled.
CAR_SYSTEMS = dict(
    zip("ABCDEFGH", ["engine", "gearbox", "clutch", "steering", "brakes", "tyres", "suspension", "body"])
)
FRA_GROUPS = {"E": "equipment", "H": "human factor", "M": "miscellaneous", "S": "signal", "T": "track"}
FRA_EQUIPMENT = {
    "E0": "brake",
    "E2": "body",
    "E3": "coupler",
    "E4": "truck",
    "E5": "axle or bearing",
    "E6": "wheel",
    "E7": "locomotive",
    "E8": "door",
}


def public_records(name: str, ledger: Ledger | None = None) -> pd.DataFrame:
    """`text`, `label`, and whether the record is in the `test` year, of car_complaints, fra_equipment or fra_groups."""
    return _car_complaints(ledger or Ledger()) if name == "car_complaints" else _fra(name, ledger or Ledger())


def _car_complaints(ledger: Ledger) -> pd.DataFrame:
    names = {"text": "desc, 问题简述", "label": "problem, 典型问题", "date": "datetime, 投诉时间"}
    table = read_table(fetch("car_complaints"), {role: Role(each, True) for role, each in names.items()}, ledger=ledger)
    letters = table.text("label").map(lambda codes: "".join(set(re.findall("[A-H]", codes))))
    table = table.drop(letters.str.len() != 1, "not exactly one faulty system")
    table = table.drop(table.text("text").duplicated(), "the text repeats an earlier one")
    label = letters[table.cells.index].map(CAR_SYSTEMS)
    return pd.DataFrame({"text": table.text("text"), "label": label, "test": table.dates("date").dt.year == 2021})


def _fra(name: str, ledger: Ledger) -> pd.DataFrame:
    # The narrative is cut into 100-character fields, whose outer spaces count: so not through read_table, which strips.
    narrative = [f"NARR{n}" for n in range(1, 16)]
    years = []
    for file in fetch("fra_narratives", "*.txt"):
        options = {"dtype": str, "keep_default_na": False, "index_col": False, "encoding": "latin-1"}
        year = pd.read_csv(file, usecols=["JOINTCD", "CAUSE", *narrative], **options)
        ledger.found(file.name, "", len(year))
        years.append(year.assign(file=file.name, row=year.index + 2, test=file.stem == "2019"))
    rows = pd.concat(years, ignore_index=True)
    rows["text"] = rows[narrative[0]].str.cat(rows[narrative[1:]])
    rows["label"] = (
        rows.CAUSE.str[:2].map(FRA_EQUIPMENT) if name == "fra_equipment" else rows.CAUSE.str[0].map(FRA_GROUPS)
    )
    reasons = {
        "another railroad's report of a joint accident": lambda: rows.JOINTCD != "1",
        "no text": lambda: rows.text.str.strip() == "",
        "the text repeats an earlier one": lambda: rows.text.duplicated(),
        "a cause outside this task": lambda: rows.label.isna(),
    }
    for reason, applies in reasons.items():
        for file_name, numbers in rows[applies()].groupby("file").row:
            ledger.leave_out(file_name, "", numbers, reason)
        rows = rows[~applies()]
    return rows[["text", "label", "test"]]
