"""What the engineer gets: a verdict on each recording, each cycle's alarm, and the track record."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import Bunch

from railfault import InputError
from railfault.comparison import Comparison, Split
from railfault.language import tr
from railfault.tables import Ledger
from railfault.vibration.plots import over_time
from railfault.vibration.recommended.monitor import FAR
from railfault.vibration.recommended.points import MIN_NORMAL
from railfault.vibration.worklist.alarms import NEW_RATE, NEW_SPEED, NO_SIGNAL, NO_SPEED, RANGE, SPIKE, alarm_list
from railfault.vibration.worklist.verdicts import ABNORMAL, CANNOT_JUDGE, verdicts
from railfault.worklist import Exhibit, Worklist

MOST_NAMED = 4


def worklist(data: Bunch, config: Any, comparison: Comparison, ledger: Ledger) -> Worklist:
    name = comparison.named(config.model.predict_with)
    train, judged, rows = _learnt_and_judged(data, comparison)
    alarms = alarm_list(partial(_fitted, comparison, name), data, train, judged, rows, ledger, config.model.levels)
    far = FAR if config.model.predict_with == "recommended" else np.inf  # the sphere's scores have no such scale
    false_alarm = config.model.recommended.false_alarm
    recordings = verdicts(alarms, false_alarm, far, judged.get("unusable", ()), judged.get("defects"))
    band = ["band_low_hz", "band_high_hz"] if alarms.band_low_hz.notna().any() else ["band_orders"]
    remarks = _changed_bands(recordings) + _remarks(alarms)
    if judged is data:
        remarks.append(tr("These are the later cycles of the known recordings. To judge others, add data.new."))
    exhibits = {
        "alarms_by_recording": Exhibit(
            recordings[["recording", "cycles", "alarms", "share", "first alarm at cycle", *band]],
            tr("Alarms in each recording"),
            "file",
        )
    }
    if alarms.score.notna().any():
        caption = tr("Each cycle's score, red for an alarm. A run of alarms matters more than a lone one")
        exhibits["score_over_time"] = Exhibit(lambda: over_time(alarms), caption)
    shown = ["recording", "cycle", "time_s", "score", "threshold", "alarm", *band, "band_change_db", "flag"]
    rates = comparison.metrics.get(name, {})
    return Worklist(
        title=tr("Is the machine running normally?"),
        headline=_headline(recordings),
        predictions=alarms,
        caption=tr("Each cycle's score, alarm and most changed band"),
        decision=recordings[["recording", "verdict", "cycles", "alarms", *band, "band_change_db", "flag"]],
        decision_caption=tr("The verdict on each recording, and the band that changed most"),
        remarks=remarks,
        record=_track_record(comparison, name),
        shown=[column for column in shown if column in alarms],
        phrases={"band_orders": RANGE},
        worded=("flag", "verdict"),
        exhibits=exhibits,
        figures={"false_alarms": rates.get("false alarms"), "caught": rates.get("caught")},
    )


def _learnt_and_judged(data: Bunch, comparison: Comparison) -> tuple[np.ndarray, Bunch, np.ndarray]:
    """The rows to learn from, and the data and rows to judge: the new cycles, or else the backtest's later ones."""
    train = np.flatnonzero(~data.table["repeat"])
    count = int((data.y[train] == 0).sum())
    if (new := data.get("new")) and count >= MIN_NORMAL:
        return train, new, np.arange(len(new.y))
    task: Any = comparison.task
    if not task.splits:
        message = tr("At least {least} different normal cycles at one speed are needed; there are {count} in all.")
        raise InputError(message.format(least=MIN_NORMAL if new else 2 * MIN_NORMAL, count=count))
    train, test = map(np.concatenate, zip(*task.first_draws().splits))
    return train, data, np.sort(test)


def _fitted(comparison: Comparison, name: str, rows: np.ndarray) -> Any:
    """The backtest's own copy of a model, if one learnt from just these rows, or else a new one."""
    task = comparison.task
    copies = zip(comparison.fitted.get(name, []), task.splits)
    same = next((model for model, split in copies if np.array_equal(split.train, rows)), None)
    return same or task.fit(clone(comparison.estimators[name]), Split(rows, rows[:0]))


def _headline(recordings: pd.DataFrame) -> str:
    abnormal = recordings[recordings.verdict == ABNORMAL]
    unjudged = recordings[recordings.verdict == CANNOT_JUDGE]
    normal = len(recordings) - len(abnormal) - len(unjudged)
    sentences = []
    if len(abnormal):
        sentences.append(tr("Abnormal, to be inspected: {names}.").format(names=_names(abnormal)))
    if len(unjudged):
        sentences.append(tr("Cannot judge: {names}.").format(names=_names(unjudged)))
    if normal:
        sentences.append(tr("Normal: {count} of {total} recording(s).").format(count=normal, total=len(recordings)))
    return " ".join(sentences)


def _names(lines: pd.DataFrame) -> str:
    names = lines.recording.unique()
    listed = "; ".join(names[:MOST_NAMED])
    if len(names) <= MOST_NAMED:
        return listed
    return tr("{names}, and {count} more").format(names=listed, count=len(names) - MOST_NAMED)


def _changed_bands(recordings: pd.DataFrame) -> list[str]:
    message = tr("{recording}: {band_low_hz:,.0f} to {band_high_hz:,.0f} Hz changed most, by {band_change_db:+g} dB.")
    return [message.format(**line) for _, line in recordings.dropna(subset="band_low_hz").head(MOST_NAMED).iterrows()]


def _remarks(alarms: pd.DataFrame) -> list[str]:
    messages = {
        NEW_SPEED: tr("No normal cycles were learnt at the speed of {names}. Add a normal recording at that speed."),
        NO_SPEED: tr("The speed of {names} is not known. Put it in the file's name, as in 1500rpm, or set data.rpm."),
        NEW_RATE: tr("No normal cycles were learnt at the sample rate of {names}. Record both at the same rate."),
        SPIKE: tr("A cycle with a spike does not count toward the verdict on {names}. Check the sensor and its cable."),
        NO_SIGNAL: tr("Cycles with little or no signal do not count toward the verdict on {names}. Check the sensor."),
    }
    flagged = {flag: alarms[alarms.flag == flag] for flag in messages}
    return [messages[flag].format(names=_names(cycles)) for flag, cycles in flagged.items() if len(cycles)]


def _track_record(comparison: Comparison, name: str) -> list[str]:
    """The first draw at each speed, in counts, beside an alarm on the overall level."""
    if name not in comparison:
        message = tr("The alarms could not be tested: that takes {least} different normal cycles at one speed.")
        return [message.format(least=2 * MIN_NORMAL)]
    task: Any = comparison.task
    abnormal, split = task.truth.T
    first = np.isin(split, [draws[0] for draws in task.draws_by_speed()])

    def counts(label: int) -> dict[str, Any]:
        rows = first & (abnormal == label)
        ours, naive = ((comparison.predictions[model][rows] > 0).sum() for model in (name, comparison.named("naive")))
        return {"count": rows.sum(), "ours": ours, "naive": naive, "share": ours / max(rows.sum(), 1)}

    false_alarms = tr(
        "In a test on later cycles, {ours:,} of {count:,} normal ones raised a false alarm ({share:.0%}). "
        "An alarm on the overall level raised {naive:,}."
    )
    caught = tr("Of {count:,} abnormal cycles it caught {ours:,}, and the level alarm {naive:,}.")
    record = [false_alarms.format(**counts(0))]
    if abnormal.any():
        record.append(caught.format(**counts(1)))
    else:
        record.append(tr("There were no abnormal cycles to test on, so missed faults could not be counted."))
    groups = task.data.groups
    is_normal = task.data.y == 0
    tested = pd.DataFrame({"recording": groups[task.tested], "alarm": comparison.predictions[name] > 0})
    tested = tested[first & (abnormal == 0)]
    unlike = tested[tested.groupby("recording").alarm.transform("mean") > 0.5]
    if len(unlike):
        message = tr(
            "{count:,} of those false alarms are in {names}, taken as normal but unlike the earlier normal cycles. "
            "That is harmless if the speed or load differed. If the machine was faulty, move it to data.new."
        )
        record.append(message.format(count=unlike.alarm.sum(), names=_names(unlike)))
    elif any(set(groups[train[is_normal[train]]]) & set(groups[test]) for train, test in task.splits):
        record.append(
            tr(
                "Those cycles come from the recordings that it learnt from, so expect more false alarms on another "
                "day. Give two or more normal recordings at each speed, and this test will measure that rate."
            )
        )
    else:
        record.append(tr("It had not learnt from those normal recordings, so expect about that rate on a new one."))
    return record
