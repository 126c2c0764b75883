"""The engineer's report: the work sites, the ranked segments, and the track record."""

from functools import partial

import pandas as pd

from railfault.comparison import Comparison
from railfault.language import tr
from railfault.settings import Settings
from railfault.tables import Ledger
from railfault.track.data import Line
from railfault.track.data.samples import latest_samples
from railfault.track.worklist.ranking import OVER, rank_segments
from railfault.track.worklist.record import backtest, check_previous
from railfault.track.worklist.sites import work_sites
from railfault.worklist import Exhibit, Worklist, read_previous

FAR_LIMIT = 5  # times the highest reading


def worklist(line: Line, config: Settings, comparison: Comparison, ledger: Ledger) -> Worklist:
    name = comparison.named(config.model.predict_with)
    budget_km = config.evaluation.budget_km
    record = []
    if config.data.previous:
        record += check_previous(read_previous(config.data.previous, "track"), line, budget_km)
    sentence, table = backtest(line, comparison, name, budget_km)
    record.append(sentence)
    exhibits = {}
    if table is not None:
        caption = tr("Failures caught in that test, picking by risk and by the margin left to the limit")
        exhibits["backtest"] = Exhibit(table, caption, "trust")
    if line.inspections is None:
        return _defects(line, comparison, name, record, exhibits)
    if config.report == "short":
        from railfault.track.plots import heat_map

        caption = tr("The readings, with time running upwards. Red is at or over the limit")
        exhibits["heat_map"] = Exhibit(partial(heat_map, line), caption)

    recommended = comparison.estimators["recommended"].fit(line.X, line.y)
    model = recommended if name == "recommended" else comparison.estimators[name].fit(line.X, line.y, line.increment)
    if model.n_rows_ < len(line.X):
        message = tr("The model learnt from a random {used:,} of the {samples:,} pairs of readings.")
        ledger.note(message.format(used=model.n_rows_, samples=len(line.X)))
    days = config.data.days or line.X["days"].median()
    latest = latest_samples(line.inspections, line.limit, days)
    times = recommended.time_to_limit(latest, config.evaluation.level)
    ranked = rank_segments(line.inspections, latest, model.predict_proba(latest)[:, 1], times)
    if ranked["limit"].min() > FAR_LIMIT * ranked["value"].max():
        message = tr("The limit of {limit:g} is far above every reading: the highest is {value:g}. Check it.")
        ledger.warn(message.format(limit=ranked["limit"].min(), value=ranked["value"].max()))
    about = line.inspections.filter(["segment", "end", "slab"]).groupby("segment").last()
    sites = work_sites(ranked, about, line.segment_km, budget_km)
    caption = tr(
        "Every segment, the most urgent first. Risk is the chance of failing in {days:.0f} days. "
        "The due date is when failing becomes as likely as not; it is empty beyond ten years"
    )
    return Worklist(
        title=tr("Which track to maintain before the next inspection"),
        headline=_headline(sites, days, budget_km),
        predictions=ranked,
        caption=caption.format(days=days),
        decision=sites,
        decision_caption=tr(
            "Work sites, the most urgent first. Failures avoided counts 1 for a segment over the limit, "
            "and its chance of failing for any other"
        ),
        remarks=_remarks(ranked, sites, days),
        record=record,
        shown=["rank", "segment", "date", "value", "limit", "status", "risk", "due", "flag"],
        worded=("status", "work", "flag"),
        headers=_headers(line),
        exhibits=exhibits,
        figures={"samples": len(line.y), "failures": int(line.y.sum()), "sites": len(sites)},
    )


def _headline(sites: pd.DataFrame, days: float, budget_km: float | None) -> str:
    if sites.empty and budget_km is None:
        return tr("No work is due: no segment is over the limit, or likely to be in {days:.0f} days.").format(days=days)
    if sites.empty:
        return tr("No segment fits in a budget of {budget:g} km.").format(budget=budget_km)
    if budget_km is None:
        message = tr(
            "{km:g} km at {sites} site(s) is due within {days:.0f} days, starting with {first}. "
            "That avoids about {avoided:.0f} failure(s) at the next inspection."
        )
    else:
        message = tr(
            "With a budget of {budget:g} km, maintain {km:g} km at {sites} site(s), starting with {first}. "
            "That avoids about {avoided:.0f} failure(s) at the next inspection."
        )
    first = sites.iloc[0]
    place = first["place"] if pd.isna(first["start"]) else f"{first.get('line', '')} {first['place']}".strip()
    km = round(sites["length_km"].sum(), 3)
    avoided = sites["failures_avoided"].sum()
    return message.format(budget=budget_km, km=km, sites=len(sites), days=days, first=place, avoided=avoided)


def _remarks(ranked: pd.DataFrame, sites: pd.DataFrame, days: float) -> list[str]:
    over = int((ranked["status"] == OVER).sum())
    message = tr(
        "{over:,} of {segments:,} segments are over the limit now. "
        "Without work, expect about {expected:.0f} more in {days:.0f} days."
    )
    remarks = [message.format(over=over, segments=len(ranked), expected=ranked["risk"].sum(), days=days)]
    if left := over - sites["over_limit"].sum():
        remarks.append(tr("The budget leaves {count} segment(s) over the limit.").format(count=left))
    if flagged := (ranked["flag"] != "").sum():
        message = tr("{count} segment(s) are flagged in the list: check them before relying on their place in it.")
        remarks.append(message.format(count=flagged))
    return remarks


def _headers(line: Line) -> dict[str, str]:
    """What the columns are called where they are shown."""
    return {
        "value": line.quantity,
        "date": tr("last inspected"),
        "line": tr("track"),
        "risk": tr("risk of failing"),
        "start": tr("start (km)"),
        "end": tr("end (km)"),
        "over_limit": tr("segments over the limit"),
        "length_km": tr("length (km)"),
        "running_km": tr("running length (km)"),
        "failures_avoided": tr("failures avoided"),
    }


def _defects(line: Line, comparison: Comparison, name: str, record: list[str], exhibits: dict) -> Worklist:
    """A list of defects has no next inspection, so the test samples are ranked."""
    tested = line.X.iloc[comparison.task.tested][["type", "value", "margin"]]
    ranked = tested.assign(risk=comparison.predictions[name], flag="").sort_values("risk", ascending=False)
    likely = (ranked["risk"] >= 0.5).sum()
    return Worklist(
        title="Which yellow tags will turn red",
        headline=f"{likely:,} of {len(ranked):,} yellow tags are more likely than not to turn red.",
        predictions=ranked,
        caption="The test period's yellow tags, by their risk of turning red",
        record=record,
        exhibits=exhibits,
        figures={"samples": len(line.y), "failures": int(line.y.sum())},
    )
