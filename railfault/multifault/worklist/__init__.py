"""The cases to act on, each with its faults, and how often such answers were right."""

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
from railfault.multifault.recommended import PooledDiagnoser
from railfault.settings import Settings
from railfault.tables import Ledger
from railfault.tables.headers import fold
from railfault.worklist import Exhibit, Worklist, read_previous

NONE = N_("none")
UNKNOWN = N_("unknown")
CANNOT_JUDGE = N_("cannot judge")
_OURS = N_("recorded"), N_("diagnosis"), N_("confidence"), N_("symptoms"), N_("flag"), UNKNOWN
_UNLIKE = N_("unlike past cases")
_MISSING = N_("missing readings")
_GUESSING = N_("not shown to beat guessing")
_NO_SYMPTOM = N_("no one parameter")
_FAR = 2  # times the limit for the unknown, beyond which no known fault is named
_RARE = 10  # cases of a fault


def diagnose(model: PooledDiagnoser, X: np.ndarray, paper: Any = None, *, names: Bunch) -> pd.DataFrame:
    """For each case: its faults, the parameters that point to each, a flag, and probabilities.

    Given a fitted `paper` model, the faults of complete cases are its own, and its P stands in for the probabilities.
    """
    D, chances = model.predict_with_proba(X)
    missing = model.imputer_.missing(X)
    gaps = missing.sum(axis=1) > 0
    if paper:
        D = np.where(gaps[:, None], D, paper.predict(X))
    confidence = np.where(D, chances, 1 - chances).prod(axis=1)
    if paper:
        chances = np.where(gaps[:, None], chances, paper.bank_.possibility(X))
    strangeness = model.unknown_.decision_function(X)
    unknown = strangeness > 1
    combined = unknown & (D.sum(axis=1) > 1) & model.is_new_combination(X, D)
    unexplained = unknown & ~combined

    diagnosis = np.array(set_names(D, names.faults), object)
    # Healthy needs evidence: the readings that there are must have halved the chance of every fault.
    unmeasured = gaps & (chances > model.prevalence_ / 2).any(axis=1)
    diagnosis[~D.any(axis=1) & unmeasured | missing.all(axis=1)] = CANNOT_JUDGE
    diagnosis[unexplained & (~D.any(axis=1) | (strangeness > _FAR))] = UNKNOWN
    answered = ~np.isin(diagnosis, [UNKNOWN, CANNOT_JUDGE])

    symptoms = _symptoms(model, X, D * answered[:, None], names)
    flags: list[list[str]] = [[] for _ in D]
    for case in np.flatnonzero(combined):
        flags[case].append(N_("new combination"))
    all_deviations = model.unknown_.deviations(X[unexplained]) if unexplained.any() else ()
    for case, deviations in zip(np.flatnonzero(unexplained), all_deviations):
        off = _strongest(np.abs(deviations), share=0.7)
        described = ", ".join(f"{names.parameters[p]} {'↑' if deviations[p] > 0 else '↓'}" for p in off)
        flags[case].append(f"{_UNLIKE}: {described}")
        symptoms[case].append(f"{UNKNOWN}: {', '.join(names.parameters[p] for p in off)}")
    for case in np.flatnonzero(gaps):
        flags[case].append(f"{_MISSING}: {', '.join(np.compress(missing[case], names.parameters))}")
    never_healthy = (diagnosis == NONE) & ~model.pool_.is_familiar(D)
    for case in np.flatnonzero(answered & (confidence < 0.5) | never_healthy):
        flags[case].append(N_("uncertain"))
    return pd.DataFrame(
        {
            "diagnosis": diagnosis,
            "unknown": np.where(unknown, N_("yes"), N_("no")),
            "symptoms": ["; ".join(parts) for parts in symptoms],
        }
        | {f"P({fault})": column for fault, column in zip(names.faults, chances.T.astype(float).round(3))}
        | {"confidence": np.where(answered, confidence.round(2), np.nan), "flag": ["; ".join(parts) for parts in flags]}
    )


def _symptoms(model: PooledDiagnoser, X: np.ndarray, D: np.ndarray, names: Bunch) -> list[list[str]]:
    symptoms: list[list[str]] = [[] for _ in D]
    for fault in np.flatnonzero(D.any(axis=0)).tolist():
        cases = np.flatnonzero(D[:, fault])
        for case, evidence in zip(cases, model.evidence(X[cases], fault)):
            strong = ", ".join(names.parameters[p] for p in _strongest(evidence, share=0.25))
            symptoms[case].append(f"{names.faults[fault]}: {strong or _NO_SYMPTOM}")
    return symptoms


def _strongest(evidence: np.ndarray, share: float) -> list[int]:
    """Up to three parameters, each with at least `share` of the strongest one's evidence."""
    return [p for p in np.argsort(-evidence)[:3] if evidence[p] > max(share * evidence.max(), 0)]


def in_order(ids: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """The user's identifiers and the findings: cases that need a person, then faults, then the healthy.

    Within each kind the order is that of the file, so a small change in a probability moves nothing.
    """
    kind = found.diagnosis.map({UNKNOWN: 0, CANNOT_JUDGE: 1, NONE: 3}).fillna(2)
    listed = pd.concat([ids.rename(columns=_own_header).reset_index(drop=True), found], axis=1)
    return listed.iloc[np.lexsort([ids.index, kind, found.unknown == "no"])].reset_index(drop=True)


def _own_header(header: str) -> str:
    return f"{header} (yours)" if header in _OURS or header.startswith("P(") else header


def worklist(data: Bunch, config: Settings, comparison: Comparison, ledger: Ledger) -> Worklist:
    task: Any = comparison.task
    name = comparison.named(config.model.predict_with)
    behind = list(dict.fromkeys(["recommended", name]))
    if not task.splits and not data.new:
        raise InputError(tr("There are too few cases to test on, and data.new names no file of cases to diagnose."))

    lists = []
    if data.new:
        model, *paper = (task.fit_rows(clone(comparison.estimators[each]), slice(None)) for each in behind)
        lists.append(in_order(data.new.ids, diagnose(model, data.new.X, *paper, names=data)))
    past = _held_out(data, comparison, behind) if task.splits else None
    if past is not None and not config.data.new:
        lists.append(in_order(data.ids.iloc[task.tested], past))
    listed = pd.concat(lists, ignore_index=True)
    if "recorded" in listed:
        recorded = listed.pop("recorded").fillna("")
        listed.insert(list(listed).index("diagnosis"), "recorded", recorded)

    remarks = _cautions(data)
    if past is None or _no_gain(comparison, name):
        remarks.insert(
            0, tr("The past cases do not show that these readings tell the faults. Do not act on this list.")
        )
        listed["flag"] = (f"{_GUESSING}; " + listed.flag).str.removesuffix("; ")
    record = _check_previous(data, config.data.previous) if config.data.previous else []
    exhibits = {}
    if past is not None:
        record += _track_record(data, past, comparison)
        counts = _counts_by_fault(data, task.truth, comparison.predictions[name])
        exhibits["found_by_fault"] = Exhibit(counts, tr("Each fault in the past cases"), "trust", rows=len(counts))
    own = [header for header in listed if header not in _OURS and not header.startswith("P(")]
    return Worklist(
        title=tr("Faults of each case"),
        headline=_headline(lists[0], data),
        predictions=listed,
        caption=tr("New cases. Those that need a person come first")
        if data.new
        else tr("The past cases, each diagnosed as if it were new. data.new takes a file of new ones"),
        remarks=remarks,
        record=record,
        shown=[*own[:3], *(header for header in _OURS[:-1] if header in listed)],
        worded=("recorded", "diagnosis", "unknown", "symptoms", "flag"),
        headers={f"P({fault})": tr("P({fault})").format(fault=fault) for fault in data.faults} | _headers(),
        exhibits=exhibits,
    )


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


def _no_gain(comparison: Comparison, name: str) -> bool:
    """Whether the model is right no more often than the commonest set, beyond what chance explains."""
    truth = comparison.task.truth
    ours, naive = ((comparison.predictions[each] == truth).all(axis=1) for each in (name, NAIVE))
    wins = (ours & ~naive).sum()
    losses = (naive & ~ours).sum()
    return bool(wins - losses <= 2 * np.sqrt(wins + losses))  # McNemar's test


def _headline(found: pd.DataFrame, data: Bunch) -> str:
    kinds = found.diagnosis.value_counts()
    named = found.diagnosis[~found.diagnosis.isin([NONE, UNKNOWN, CANNOT_JUDGE])]
    if data.new:
        opening = tr("{faulty:,} of the {count:,} new cases have a known fault.")
    else:
        opening = tr("{faulty:,} of the {count:,} past cases are diagnosed with a fault.")
    sentences = [opening.format(faulty=len(named), count=len(found))]
    if len(named):
        faults = named.str.split("; ").explode().value_counts().head(6)
        listed = ", ".join(f"{fault} ({count:,})" for fault, count in faults.items())
        sentences.append(tr("Look for: {faults}.").format(faults=listed))
    if UNKNOWN in kinds:
        sentences.append(tr("Unlike any past case, so inspect by hand: {count:,}.").format(count=kinds[UNKNOWN]))
    if CANNOT_JUDGE in kinds:
        sentences.append(tr("Readings missing, so measure again: {count:,}.").format(count=kinds[CANNOT_JUDGE]))
    return " ".join(sentences)


def _track_record(data: Bunch, past: pd.DataFrame, comparison: Comparison) -> list[str]:
    right = past.diagnosis == past.recorded
    trusted = past.flag == ""
    naive = (comparison.predictions[NAIVE] == comparison.task.truth).all(axis=1).sum()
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


def _counts_by_fault(data: Bunch, Y: np.ndarray, D: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            N_("fault"): data.faults,
            N_("cases"): Y.sum(axis=0),
            N_("found"): (Y & D).sum(axis=0),
            N_("named wrongly"): (D > Y).sum(axis=0),
        }
    )


def _check_previous(data: Bunch, folder: str) -> list[str]:
    """How an earlier list's new cases turned out, now that the file has their faults."""
    earlier = read_previous(folder, "multifault").predictions
    if "recorded" in earlier:
        earlier = earlier[earlier.recorded == ""]
    now = data.ids.rename(columns=_own_header).assign(recorded=set_names(data.Y, data.faults))
    keys = [header for header in map(_own_header, data.get("id_headers", [])) if header in earlier]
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


def _cautions(data: Bunch) -> list[str]:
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
    counts = data.Y.sum(axis=0)
    if rare := [f"{fault} ({count})" for fault, count in zip(data.faults, counts) if 0 < count < _RARE]:
        notes.append(tr("Too few past cases, so expect these to be missed: {faults}.").format(faults=", ".join(rare)))
    for names in twins.values():
        if len(names) > 1:
            notes.append(
                tr("{faults} always occur together, and cannot be told apart.").format(faults=", ".join(names))
            )
    if data.Y.any(axis=1).all():
        notes.append(tr("Every past case has a fault, so the model does not know what a healthy machine looks like."))
    return notes
