"""The track record, in counts: of the stock, of the forecasts, and of an earlier run's list."""

from typing import cast

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.comparison import Comparison
from railfault.forecast.evaluation.backtest import coverage, stock_backtest
from railfault.forecast.evaluation.rolling import RollingOrigin
from railfault.forecast.peers import SafetyStock
from railfault.forecast.reader.periods import Failures, label, quarter
from railfault.forecast.worklist.remarks import about_fleet, amount
from railfault.language import N_, tr
from railfault.settings import Settings
from railfault.tables import listed
from railfault.worklist import Exhibit, Previous, read_previous


def track_record(
    failures: Failures, config: Settings, comparison: Comparison, chosen: str
) -> tuple[list[str], dict[str, Exhibit], dict[str, object]]:
    """Its sentences, its tables, and its figures for metrics.json."""
    task = cast(RollingOrigin, comparison.task)
    sentences: list[str] = []
    exhibits = {}
    figures: dict[str, object] = {}
    if config.data.previous:
        rows, sentences = _check_previous(read_previous(config.data.previous, "forecast"), failures)
        if len(rows):
            exhibits["previous"] = Exhibit(rows, tr("The earlier list beside what has been recorded since"))
    sentences += about_fleet(failures)
    if not failures.only_rates and len(table := _stock_table(comparison, config.evaluation)):
        sentences.append(_about_stock(table, task.data.shape[1]))
        exhibits["stock_backtest"] = Exhibit(table, tr("Stocking up once a quarter, tried on the past"), "trust")
        figures["service level"] = table["service level"].iloc[0]
    if "recommended" in comparison:
        results = task.forecasts(comparison.fitted["recommended"], config.evaluation.horizon, (0.8, 0.95))
        sentences += _about_forecasts(comparison, chosen, results)
        held = pd.DataFrame({f"{level:.0%} interval": coverage(results, level) for level in (0.8, 0.95)})
        exhibits["coverage"] = Exhibit(held, tr("The share of true figures inside each range"), "file")
        figures["coverage"] = held.iloc[0].to_dict() if len(held) else {}
    if len(task.splits) < 6:
        sentences.append(tr("The history is too short to say how far the forecast can be trusted."))
    return sentences, exhibits, figures


def _stock_table(comparison: Comparison, evaluation: Settings) -> pd.DataFrame:
    """A row for our way of stocking and one for the storekeeper's, or none if no quarter can be tested."""
    models = comparison.estimators["recommended"], SafetyStock()
    rows = []
    for method, model in zip((N_("this method"), N_("last year's mean plus safety stock")), models):
        quarters = stock_backtest(model, comparison.task.data, evaluation.lead_time, evaluation.service_level)
        if quarters.empty:
            break
        surplus = quarters.stock - quarters.demand.round()
        row = {
            N_("method"): method,
            N_("quarters tested"): len(quarters),
            N_("quarters with enough"): int((surplus >= 0).sum()),
            N_("service level"): round((surplus >= 0).mean(), 3),
            N_("mean stock"): round(quarters.stock.mean(), 1),
            N_("mean left over"): round(surplus.clip(lower=0).mean(), 1),
            N_("parts short in all"): int(-surplus.clip(upper=0).sum()),
        }
        rows.append(row)
    return pd.DataFrame(rows)


def _about_stock(table: pd.DataFrame, series: int) -> str:
    ours, rule = table.to_dict("records")
    if series == 1:
        sentence = tr(
            "Stocked this way, the parts would have lasted in {enough} of the last {tested} quarters, with {stock} in "
            "stock on average. Last year's mean plus a safety stock would have lasted in {rule}, with {rule_stock}."
        )
    else:
        sentence = tr(
            "Over {tested} past quarters of {series} parts taken together, stocking this way would have been enough in "
            "{enough}, with {stock} of each in stock on average. Last year's mean plus a safety stock would have been "
            "enough in {rule}, with {rule_stock}."
        )
    return sentence.format(
        series=series,
        tested=ours["quarters tested"],
        enough=ours["quarters with enough"],
        stock=amount(ours["mean stock"]),
        rule=rule["quarters with enough"],
        rule_stock=amount(rule["mean stock"]),
    )


def _about_forecasts(comparison: Comparison, chosen: str, results: pd.DataFrame) -> list[str]:
    """How far off the `chosen` model was one period ahead, and how often the interval in `results` held."""
    ahead = results[results.horizon == 1].dropna(subset="actual")
    if ahead.empty or chosen not in comparison:
        return []
    actual = comparison.task.truth[..., 0]
    off = {name: amount(np.nanmean(np.abs(actual - values))) for name, values in comparison.predictions.items()}
    error = tr(
        "In {tested} past forecasts of the next month or week, this method was off by {ours} on average. "
        "Last year's mean was off by {mean}, and repeating the latest figure by {last}."
    )
    held = tr("The true figure lay in the 80% range in {inside} of them.")
    return [
        error.format(tested=len(ahead), ours=off[chosen], mean=off["last year's mean"], last=off["last value"]),
        held.format(inside=ahead.actual.between(ahead.low_80, ahead.high_80).sum()),
    ]


def _check_previous(previous: Previous, failures: Failures) -> tuple[pd.DataFrame, list[str]]:
    """An earlier list's rows for the periods that have since been recorded, and how it fared on them."""
    earlier = previous.predictions
    period = failures.counts.index.name
    value = "failures" if "failures" in earlier else "rate"
    if not {"series", period, value, "low_80", "high_80"} <= set(earlier):
        raise InputError(tr("data.previous holds no forecast by the period of this run. Give the same data.period."))
    now = failures.counts if value == "failures" else failures.rate
    actual = now.set_axis(list(map(label, now.index))).rename(columns=str).stack()
    numbers = earlier.columns.intersection([value, "low_80", "high_80", "spares_next_quarter"])
    rows = earlier[["series", period]].join(earlier[numbers].apply(pd.to_numeric, errors="coerce"))
    rows[N_("actual")] = actual.reindex(pd.MultiIndex.from_frame(rows[[period, "series"]])).to_numpy()
    known = rows.dropna(subset="actual")
    if known.empty:
        return known, [tr("The earlier list cannot be checked yet: this file has none of its parts and periods.")]
    sentence = tr(
        "For {first} to {last}, the earlier list forecast {forecast} in all, and this file shows {actual}. "
        "Of its {count} figures, {inside} lay in the 80% range."
    )
    sentences = [
        sentence.format(
            first=known[period].min(),
            last=known[period].max(),
            forecast=amount(known[value].sum()),
            actual=amount(known.actual.sum()),
            count=len(known),
            inside=known.actual.between(known.low_80, known.high_80).sum(),
        )
    ]
    if "spares_next_quarter" in rows:
        sentences += _about_spares(rows.groupby("series").head(quarter(now)).groupby("series"), quarter(now))
    return known.drop(columns="spares_next_quarter", errors="ignore"), sentences


def _about_spares(parts: "pd.api.typing.DataFrameGroupBy", length: int) -> list[str]:
    """A part can be judged once its quarter is over, or once it has run short."""
    used = parts.actual.sum()
    spares = parts.spares_next_quarter.first()
    short = (used - spares)[used > spares].sort_values(ascending=False)
    judged = (parts.actual.count() == length) | (used > spares)
    sentences = []
    if (parts.actual.count() == length).any():
        sentence = tr("Its spares lasted the quarter for {enough} of {count} parts.")
        sentences.append(sentence.format(enough=judged.sum() - len(short), count=judged.sum()))
    if len(short):
        names = listed((f"{name} {lacking:.0f}" for name, lacking in short.items()), 5)
        sentences.append(tr("Its spares fell short by: {parts}.").format(parts=names))
    return sentences
