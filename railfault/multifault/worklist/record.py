"""How far to trust the list: the past cases' results, an earlier list's, and what no model can learn from them."""

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from railfault.language import N_, tr
from railfault.multifault.evaluation.scores import counts, set_names
from railfault.multifault.worklist.diagnosis import CANNOT_JUDGE, UNKNOWN, own_header
from railfault.tables import fold
from railfault.worklist import read_previous

_RARE = 10  # cases of a fault


def beats(right: np.ndarray, naive_right: np.ndarray) -> bool:
    """McNemar's test: whether a model is right more often than the naive answer, beyond what chance explains."""
    wins = (right & ~naive_right).sum()
    losses = (naive_right & ~right).sum()
    return bool(wins - losses > 2 * np.sqrt(wins + losses))


def track_record(data: Bunch, past: pd.DataFrame, naive: int) -> list[str]:
    right = past.diagnosis == past.recorded
    trusted = past.flag == ""
    overall = tr(
        "Of {count:,} past cases, each diagnosed as if it were new, {right:,} got exactly the recorded faults. "
        "Always naming the commonest answer gets {naive:,}."
    )
    by_flag = tr("Without a flag, {right:,} of {count:,} were right. With one, {flagged_right:,} of {flagged:,} were.")
    record = [overall.format(count=len(past), right=right.sum(), naive=naive)]
    if not trusted.all():
        flagged = {"flagged_right": right[~trusted].sum(), "flagged": (~trusted).sum()}
        record.append(by_flag.format(right=right[trusted].sum(), count=trusted.sum(), **flagged))
    if data.groups is None or len(set(data.groups)) < 2:
        record.append(tr("If cases share a machine or run, expect worse on a new one. data.columns.group tests that."))
    return record


def counts_by_fault(data: Bunch, Y: np.ndarray, D: np.ndarray) -> pd.DataFrame:
    hits, named, present = counts(Y, D)
    columns = {N_("fault"): data.faults, N_("cases"): present, N_("found"): hits, N_("named wrongly"): named - hits}
    return pd.DataFrame(columns)


def check_previous(data: Bunch, folder: str) -> list[str]:
    """How an earlier list's new cases turned out, now that the file has their faults."""
    earlier = read_previous(folder, "multifault").predictions
    if "recorded" in earlier:
        earlier = earlier[earlier.recorded == ""]
    now = data.ids.rename(columns=own_header).assign(recorded=set_names(data.Y, data.faults))
    keys = [header for header in map(own_header, data.get("id_headers", [])) if header in earlier]
    if not keys:
        return [tr("The earlier list cannot be checked: it shares no column of case numbers with this file.")]
    earlier, now = (
        frame.assign(**{key: frame[key].map(fold) for key in keys}).drop_duplicates(keys, keep=False)
        for frame in (earlier[[*keys, "diagnosis"]], now[[*keys, "recorded"]])
    )
    both = earlier.merge(now, on=keys)
    if both.empty:
        return [tr("The earlier list cannot be checked: none of its new cases has a diagnosis in this file yet.")]
    said, found = (both[column].map(lambda cell: set(fold(cell).split("; "))) for column in ("diagnosis", "recorded"))
    unanswered = both.diagnosis.isin([UNKNOWN, CANNOT_JUDGE]).sum()
    right = (said == found).sum()
    sentence = tr(
        "Of the earlier list's new cases, {count:,} have been diagnosed since: {right:,} exactly as listed and "
        "{wrong:,} otherwise, while for {unanswered:,} the list gave no answer."
    )
    return [sentence.format(count=len(both), right=right, wrong=len(both) - right - unanswered, unanswered=unanswered)]


def cautions(data: Bunch) -> list[str]:
    """A sentence for each thing that these cases cannot teach any model."""
    notes = []
    twins: dict[bytes, list[str]] = {}
    for fault, column in zip(data.faults, data.Y.T):
        if not column.any():
            notes.append(tr("{fault} never occurs, so it will never be named.").format(fault=fault))
        elif column.all():
            notes.append(tr("{fault} occurs in every case, so it will always be named.").format(fault=fault))
        else:
            twins.setdefault(np.packbits(column).tobytes(), []).append(fault)
    if rare := [f"{fault} ({count})" for fault, count in zip(data.faults, data.Y.sum(axis=0)) if 0 < count < _RARE]:
        notes.append(tr("Too few past cases, so expect these to be missed: {faults}.").format(faults=", ".join(rare)))
    together = tr("{faults} always occur together, and cannot be told apart.")
    notes += [together.format(faults=", ".join(names)) for names in twins.values() if len(names) > 1]
    if data.Y.any(axis=1).all():
        notes.append(tr("Every past case has a fault, so the model does not know what a healthy machine looks like."))
    return notes
