"""The track record, in counts: a backtest of the ranking, and an earlier list against the new readings."""

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.comparison import Comparison
from railfault.language import N_, tr
from railfault.track.data import Line
from railfault.track.data.samples import find_maintenance
from railfault.track.worklist.ranking import OVER, PASSING
from railfault.worklist import Previous

SHARE = 0.1  # of the passing segments, picked at each inspection where there is no budget
SHARES = (0.02, 0.05, 0.1, 0.2)


def rounds(dates: pd.DatetimeIndex, gap: float) -> np.ndarray:
    """Each date's round of inspection, counted from 0. A round lasts at most half the usual `gap`, in days."""
    days = dates.unique().sort_values()
    starts = [days[0]]
    for day in days:
        if (day - starts[-1]).days > gap / 2:
            starts.append(day)
    return pd.DatetimeIndex(starts).searchsorted(dates, "right") - 1


def caught(samples: pd.DataFrame, picks: pd.Series | int) -> dict[str, int]:
    """The failures among the first `picks` of each `round`, by `risk` and by the least `margin`."""

    def picked(order: pd.Series) -> pd.Series:
        return order.groupby(samples["round"]).rank(method="first") <= picks

    by_risk = picked(-samples["risk"])
    by_margin = picked(samples["margin"])
    failed = samples["failed"]
    return {
        "failures": int(failed.sum()),
        "picks": int(by_risk.sum()),
        "ours": int(failed[by_risk].sum()),
        "margin": int(failed[by_margin].sum()),
    }


def tested_samples(comparison: Comparison, model: str) -> pd.DataFrame:
    """The test samples, as `caught` takes them."""
    task = comparison.task
    X = task.data.X.iloc[task.tested]
    return pd.DataFrame(
        {
            "round": rounds(X.index.get_level_values("date"), task.data.X["days"].median()),
            "margin": X["margin"].to_numpy(),
            "risk": comparison.predictions[model],
            "failed": task.truth,
        }
    )


def picks_of(samples: pd.DataFrame, share: float) -> pd.Series:
    """For each sample, how many make up this share of its round."""
    return np.ceil(share * samples.groupby("round")["round"].transform("size") - 1e-9)


def _budget_picks(samples: pd.DataFrame, line: Line, budget_km: float | None) -> pd.Series | int:
    return picks_of(samples, SHARE) if budget_km is None else max(int(budget_km / line.segment_km + 1e-6), 1)


def backtest(
    line: Line, comparison: Comparison, model: str, budget_km: float | None
) -> tuple[str, pd.DataFrame | None]:
    """The backtest as a sentence, and as a table of the failures caught per km at several amounts of work."""
    if model not in comparison:
        message = tr(
            "The list is untested: only {failures} of {samples:,} past readings were followed by a failure, "
            "and a test needs three to learn from and three to test on."
        )
        return message.format(failures=line.y.sum(), samples=len(line.y)), None
    samples = tested_samples(comparison, model)
    counts = caught(samples, _budget_picks(samples, line, budget_km))
    message = tr(
        "Tested on {rounds} past inspection(s), which {failures} new failures followed. Picking the riskiest segments "
        "each time, {picks:,} in all ({km:,.1f} km), would have caught {ours} of them. "
        "Picking as many of those closest to the limit would have caught {margin}."
    )
    sentence = message.format(rounds=samples["round"].nunique(), km=counts["picks"] * line.segment_km, **counts)
    each = pd.DataFrame([caught(samples, picks_of(samples, share)) for share in SHARES])
    km = each["picks"] * line.segment_km
    table = pd.DataFrame(
        {
            N_("picked each time"): [f"{share:.0%}" for share in SHARES],
            N_("km in all"): km.round(1),
            N_("new failures"): each["failures"],
            N_("caught by risk"): each["ours"],
            N_("caught by margin"): each["margin"],
            N_("per km by risk"): (each["ours"] / km).round(2),
            N_("per km by margin"): (each["margin"] / km).round(2),
        }
    )
    return sentence, table


def check_previous(previous: Previous, line: Line, budget_km: float | None) -> list[str]:
    """An earlier run's list against each segment's first reading after it."""
    try:
        listed = previous.predictions[["segment", "date", "value", "limit", "status", "risk"]]
        listed = listed.assign(date=pd.to_datetime(listed["date"]), risk=pd.to_numeric(listed["risk"]))
        listed = listed.astype({"value": float, "limit": float})
    except (KeyError, ValueError) as error:
        raise InputError(tr("The predictions.csv in data.previous is not a list of track segments.")) from error
    readings = find_maintenance(line.inspections)[["segment", "date", "value", "maintained"]]
    later = listed.merge(readings.astype({"segment": "str"}), on="segment", suffixes=("", "_now"))
    later = later[later["date_now"] > later["date"]].drop_duplicates("segment")
    if later.empty:
        return [tr("The earlier list cannot be checked: this file has no later reading of any of its segments.")]
    later = later.assign(failed=later["value_now"] >= later["limit"], margin=later["limit"] - later["value"], round=0)
    passing = later[later["status"] == PASSING]
    untouched = passing[~passing["maintained"]]
    message = tr(
        "The earlier list, of {date:%Y-%m-%d}: {failures} of the {segments:,} passing segments that were left alone "
        "have failed since, where it expected about {expected:.0f}. Its {picks} riskiest held {ours} of them; "
        "the {picks} closest to the limit held {margin}."
    )
    counts = caught(untouched, _budget_picks(untouched, line, budget_km))
    expected = untouched["risk"].sum()
    sentences = [message.format(date=listed["date"].max(), segments=len(untouched), expected=expected, **counts)]
    if worked := passing["maintained"].sum():
        sentences.append(tr("{count} more were maintained meanwhile, and are not counted.").format(count=worked))
    if len(over := later[later["status"] == OVER]):
        message = tr("Of the {count} segment(s) that were over the limit then, {still} still were at the next reading.")
        sentences.append(message.format(count=len(over), still=over["failed"].sum()))
    return sentences
