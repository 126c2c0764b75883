"""The cases to act on, and the decision in a few sentences."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import Bunch

from railfault import InputError, language
from railfault.comparison import Comparison
from railfault.language import N_, tr
from railfault.multifault.evaluation import NAIVE
from railfault.multifault.evaluation.scores import set_names
from railfault.multifault.worklist import record
from railfault.multifault.worklist.diagnosis import CANNOT_JUDGE, NONE, OURS, UNKNOWN, UNLIKE, diagnose, own_header
from railfault.settings import Settings
from railfault.tables import Ledger, listed
from railfault.worklist import Exhibit, Worklist

_GUESSING = N_("not shown to beat guessing")
_NAMED = 6  # faults in the decision, and cases under each


def worklist(data: Bunch, config: Settings, comparison: Comparison, ledger: Ledger) -> Worklist:
    task: Any = comparison.task
    name = comparison.named(config.model.predict_with)
    behind = list(dict.fromkeys(["recommended", name]))
    if not task.splits and not data.new:
        raise InputError(tr("There are too few cases to test on, and data.new names no file of cases to diagnose."))

    lists = []
    if data.new:
        model, *paper = (task.fit_rows(clone(comparison.estimators[each]), slice(None)) for each in behind)
        lists.append(_in_order(data.new.ids, diagnose(model, data.new.X, *paper, names=data)))
    sentences = record.check_previous(data, config.data.previous) if config.data.previous else []
    exhibits = {}
    is_useful = False
    if task.splits:
        past = _held_out(data, comparison, behind)
        if not config.data.new:
            lists.append(_in_order(data.ids.iloc[task.tested], past))
        right, naive_right = ((comparison.predictions[each] == task.truth).all(axis=1) for each in (name, NAIVE))
        is_useful = record.beats(right, naive_right)
        sentences += record.track_record(data, past, naive_right.sum())
        counts = record.counts_by_fault(data, task.truth, comparison.predictions[name])
        exhibits["found_by_fault"] = Exhibit(counts, tr("Each fault in the past cases"), "trust", rows=len(counts))

    cases = pd.concat(lists, ignore_index=True)
    if "recorded" in cases:
        recorded = cases.pop("recorded").fillna("")
        cases.insert(list(cases).index("diagnosis"), "recorded", recorded)
    remarks = record.cautions(data)
    if not is_useful:
        warning = tr("The past cases do not show that these readings tell the faults. Do not act on this list.")
        remarks.insert(0, warning)
        cases["flag"] = (f"{_GUESSING}; " + cases.flag).str.removesuffix("; ")
    own = [header for header in cases if header not in OURS and not header.startswith("P(")]
    return Worklist(
        title=tr("Faults of each case"),
        headline=_headline(lists[0], data),
        predictions=cases,
        caption=tr("New cases. Those that need a person come first")
        if data.new
        else tr("The past cases, each diagnosed as if it were new. data.new takes a file of new ones"),
        remarks=remarks,
        record=sentences,
        shown=[*own[:3], *(header for header in OURS[:-1] if header in cases)],
        worded=("recorded", "diagnosis", "unknown", "symptoms", "flag"),
        headers={f"P({fault})": tr("P({fault})").format(fault=fault) for fault in data.faults} | _headers(),
        exhibits=exhibits,
    )


def _in_order(ids: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """The user's identifiers and the findings: cases that need a person, then faults, then the healthy.

    Within each kind the order is that of the file, so a small change in a probability moves nothing.
    """
    kind = found.diagnosis.map({UNKNOWN: 0, CANNOT_JUDGE: 1, NONE: 3}).fillna(2)
    cases = pd.concat([ids.rename(columns=own_header).reset_index(drop=True), found], axis=1)
    return cases.set_axis(ids.index).iloc[np.lexsort([ids.index, kind, found.unknown == "no"])]


def _headers() -> dict[str, str]:
    """Other studies have columns of these names too, which mean something else in Chinese."""
    own = {
        "recorded": tr("recorded faults"),
        "confidence": tr("chance of being right"),
        "symptoms": tr("pointing to it"),
        UNKNOWN: tr("perhaps an unknown fault"),
    }
    return own if language.current() == "zh" else {}


def _held_out(data: Bunch, comparison: Comparison, behind: list[str]) -> pd.DataFrame:
    """The findings for each tested case, from the models that had not seen it, after what was recorded."""
    copies = zip(comparison.task.splits, *(comparison.fitted[name] for name in behind))
    parts = [diagnose(model, data.X[split.test], *paper, names=data) for split, model, *paper in copies]
    found = pd.concat(parts, ignore_index=True)
    found.insert(0, "recorded", set_names(comparison.task.truth, data.faults))
    return found


def _headline(found: pd.DataFrame, data: Bunch) -> str:
    """What to look for, and where. The index of `found` is each case's place in the file."""
    labels = (data.new or data).labels
    diagnosis = found.diagnosis

    def named(cases: pd.Series) -> str:
        return listed(labels[cases.index], _NAMED)

    faulty = diagnosis[~diagnosis.isin([NONE, UNKNOWN, CANNOT_JUDGE])]
    if data.new:
        opening = tr("{faulty:,} of the {count:,} new cases have a known fault.")
        where = tr("{fault} ({count:,}) in {cases}")
    else:
        opening = tr("{faulty:,} of the {count:,} past cases are diagnosed with a fault.")
        where = "{fault} ({count:,})"
    sentences = [opening.format(faulty=len(faulty), count=len(diagnosis))]
    if len(faulty):
        faults = faulty.str.split("; ").explode()
        commonest = faults.value_counts().head(_NAMED).items()
        parts = [
            where.format(fault=fault, count=count, cases=named(faults[faults == fault])) for fault, count in commonest
        ]
        parts += ["…"] * (faults.nunique() > _NAMED)
        sentences.append(tr("Look for: {faults}.").format(faults="; ".join(parts)))
    doubts = {  # an unlike case may have a known fault as well
        tr("Unlike any past case, so inspect by hand ({count:,}): {cases}."): found.flag.str.contains(UNLIKE),
        tr("Readings missing, so measure again ({count:,}): {cases}."): diagnosis == CANNOT_JUDGE,
    }
    for sentence, applies in doubts.items():
        if len(cases := diagnosis[applies]):
            sentences.append(sentence.format(count=len(cases), cases=named(cases)))
    return " ".join(sentences)
