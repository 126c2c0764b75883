"""A verdict on each recording, from the alarms of its cycles."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from railfault.language import N_
from railfault.vibration.recommended.monitor import FAR
from railfault.vibration.worklist.alarms import BAND, NO_SIGNAL, SPIKE

ABNORMAL = N_("abnormal")
CANNOT_JUDGE = N_("cannot judge")
NORMAL = N_("normal")
UNUSABLE = N_("no usable cycle")
DRIFT = 0.05  # share of alarms that a normal recording may gain by being made on another day


def verdicts(
    alarms: pd.DataFrame,
    false_alarm: float,
    far: float = FAR,
    unusable: Sequence[str] = (),
    defects: dict | None = None,
) -> pd.DataFrame:
    """A line for each recording, the worst first, with the band that an abnormal one's alarms name most often."""
    lines = []
    for recording, cycles in alarms.groupby("recording", sort=False):
        lost, flags = (defects or {}).get(recording, (0, []))  # the reader's
        judged = cycles[cycles.alarm.notna() & ~cycles.flag.isin([SPIKE, NO_SIGNAL])]
        raised = judged[judged.alarm == 1]
        far_above = int((raised.score - raised.threshold > far).sum())
        if is_abnormal(len(judged), len(raised), far_above, false_alarm):
            verdict = ABNORMAL
        else:
            verdict = NORMAL if len(judged) >= (len(cycles) + lost) / 2 else CANNOT_JUDGE
        line = {
            "recording": recording,
            N_("verdict"): verdict,
            N_("cycles"): len(cycles),
            N_("alarms"): len(raised) if len(judged) else None,
            N_("share"): len(raised) / len(judged) if len(judged) else np.nan,
            N_("first alarm at cycle"): raised.cycle.iloc[0] if len(raised) else None,
            "flag": "; ".join(filter(None, [*cycles.flag.unique(), *flags])),
        }
        lines.append(line | (_commonest_band(raised) if verdict == ABNORMAL else {}))
    lines += [{"recording": name, "verdict": CANNOT_JUDGE, "cycles": 0, "flag": UNUSABLE} for name in unusable]
    frame = pd.DataFrame(lines, columns=[*list(lines[0])[:6], *BAND, "flag"]).astype({"alarms": "Int64"})
    urgency = frame.verdict.map({ABNORMAL: 4, CANNOT_JUDGE: 2, NORMAL: 0}) + frame.share.fillna(0)
    return frame.loc[urgency.sort_values(ascending=False, kind="stable").index].reset_index(drop=True)


def is_abnormal(cycles: int, alarms: int, far_above: int, false_alarm: float) -> bool:
    """Whether there are more alarms than chance and drift explain, or a few that are far above the threshold."""
    if not alarms:
        return False
    tolerated = min(2 * false_alarm + DRIFT, (1 + false_alarm) / 2)
    is_too_many = bdtrc(alarms - 1, cycles, tolerated) < 0.05 or alarms == cycles
    return bool(is_too_many or far_above >= max(2, false_alarm * cycles))


def _commonest_band(raised: pd.DataFrame) -> dict[str, object]:
    band = raised.band_orders.where(raised.band_orders != "", raised.band_low_hz.astype(str))
    same = raised[band == band.mode().iloc[0]]
    return same.iloc[0][list(BAND)].to_dict() | {"band_change_db": round(same.band_change_db.median(), 1)}
