"""An earlier run's diagnoses, against the causes that have been filled in since."""

import numpy as np
import pandas as pd

from railfault.language import N_, tr
from railfault.text.reader import Records
from railfault.text.reader.causes import cause_key, is_placeholder, spelling
from railfault.worklist import Previous


def check_previous(previous: Previous, records: Records) -> tuple[list[str], pd.DataFrame]:
    """The track record in sentences, and a row for each earlier case that now has a cause."""
    listed = previous.predictions
    written = listed.get(records.label_header, pd.Series("", listed.index))
    was_open = (written.str.strip(" -—–/?？") == "") | written.map(is_placeholder)
    if not previous.config["data"].get("new") and not previous.config["data"].get("causes"):
        listed = listed[was_open]  # a run with no open case lists its test records instead
    if listed.empty:
        return [tr("The earlier run had no open case, so there is nothing to check.")], pd.DataFrame()
    rows = _same_records(listed, records)
    closed = records.frame.loc[rows].set_axis(rows.index).dropna(subset="label")
    if closed.empty:
        sentence = tr("None of the earlier run's {count:,} cases has a cause in this file yet.")
        return [sentence.format(count=len(listed))], pd.DataFrame()

    # The earlier run may have used another wording of a cause.
    classes = dict(zip(records.causes.cause.map(cause_key), records.causes["class"].map(cause_key)))
    named = listed.loc[closed.index].filter(regex=r"^cause \d$")
    truth = closed.label.map(cause_key)
    hits = named.map(cause_key).map(lambda key: classes.get(key, key)).eq(truth, axis=0)
    earlier = records.frame.label.drop(rows).dropna()
    sentence = tr(
        "Of the earlier run's {count:,} cases, {closed:,} now have a cause. The first cause named was right for "
        "{first:,}, and one of those listed for {listed:,}. "
        "Naming the commonest cause would have been right for {naive:,}."
    )
    counts = {"count": len(listed), "closed": len(closed), "first": hits["cause 1"].sum()}
    counts |= {"listed": hits.any(axis=1).sum(), "naive": closed.label.isin(earlier.mode().head(1)).sum()}
    table = closed[["file", "row", "text", "label"]].join(named).join(listed.flag)
    return [sentence.format(**counts)], table.rename(columns={"text": "record", "label": N_("cause")})


def _same_records(listed: pd.DataFrame, records: Records) -> pd.Series:
    """The record that each earlier case has become, where there is one.

    It has the same text. Rows may have moved, so among equal texts the one that shares most other cells is taken.
    """
    own = records.cells.filter(listed.columns).astype("str").fillna("")
    texts = records.frame.text.map(spelling)
    unclaimed = {text: list(rows) for text, rows in texts[texts != ""].groupby(texts).groups.items()}
    cells = own.to_numpy(object)
    weight = np.where(own.columns.isin(["file", "sheet", "row"]), 1, 4)
    theirs = listed.loc[:, :"cause 1"].columns[:-1]
    found = {}
    for index, case in listed.to_dict("index").items():
        known = [text for text in (spelling(case[column]) for column in theirs) if unclaimed.get(text)]
        if known:
            candidates = unclaimed[max(known, key=len)]
            agreement = (cells[candidates] == [case[column] for column in own]) @ weight
            found[index] = candidates.pop(-1 - int(agreement[::-1].argmax()))  # the latest of equals
    return pd.Series(found, dtype=int)
