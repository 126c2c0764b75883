"""The order for each part, the forecast behind it, and how far to trust them."""

from typing import TYPE_CHECKING

import pandas as pd
from sklearn.base import clone

from railfault.comparison import Comparison
from railfault.forecast.reader.periods import Failures, label, per_year, quarter
from railfault.forecast.reader.stock import read_stock
from railfault.forecast.worklist import remarks
from railfault.forecast.worklist.orders import orders, plan
from railfault.forecast.worklist.record import track_record
from railfault.language import tr
from railfault.settings import Settings
from railfault.tables import Ledger
from railfault.worklist import Exhibit, Worklist

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NAMED = 6  # parts in the headline


def worklist(failures: Failures, config: Settings, comparison: Comparison, ledger: Ledger) -> Worklist:
    """Intervals and orders always come from the recommended model, since the paper's network gives no spread."""
    evaluation = config.evaluation
    history = failures.at_present_fleet
    model = clone(comparison.estimators["recommended"]).fit(history)
    chosen = comparison.named(config.model.predict_with)
    source = model if chosen == "recommended" else clone(comparison.estimators[chosen]).fit(history, failures.fields)
    forecast = source.predict(round(evaluation.months_ahead * per_year(history) / 12))
    listed = plan(failures, forecast, model, evaluation.service_level)
    stock = read_stock(config.data.stock, history.columns, ledger, config.data.decimal) if config.data.stock else None
    decision = orders(failures, model, stock, evaluation.lead_time, evaluation.service_level)

    for sentence in remarks.about_wild_periods(failures, model):
        ledger.warn(sentence)
    levels = remarks.new_levels(model)
    units = remarks.frequent_units(failures)
    changes = remarks.about_levels(levels, history)
    scaled = remarks.about_fleet(failures) if changes else []
    unusual = [*changes, *scaled, *remarks.about_unsettled(model), *remarks.about_units(units)]

    def outlook() -> "Figure":
        from railfault.forecast import plots

        return plots.outlook(model, listed, config.model.predict_with)

    exhibits = {"outlook": Exhibit(outlook, tr("The busiest series: the record, the forecast and its range"))}
    if len(levels):
        exhibits["new_levels"] = Exhibit(levels, tr("The latest change of level in each series that had one"), "file")
    if units is not None and len(units):
        exhibits["units"] = Exhibit(units, tr("Units that fail more often than chance explains"))
    sentences, evidence, figures = track_record(failures, config, comparison, chosen)
    return Worklist(
        title=tr("How many spare parts to order"),
        headline=_headline(failures, decision, evaluation.lead_time, stock is not None),
        predictions=listed,
        caption=tr("The forecast for each coming period. The true figure should lie in the 80% range 8 times in 10"),
        decision=decision,
        decision_caption=_decision_caption(failures, evaluation.service_level),
        remarks=[*unusual, *filter(None, [failures.counted])],
        record=sentences,
        shown=[column for column in listed if column not in ("low_95", "high_95", "spares_next_quarter")],
        worded=("flag", "method"),
        exhibits=exhibits | evidence,
        figures=figures,
    )


def _headline(failures: Failures, decision: pd.DataFrame, lead_time: int, stock_known: bool) -> str:
    if failures.only_rates:
        return tr("The file gives rates, so no order can be worked out. Give the units in service with data.fleet.")
    latest = failures.counts.index[-1]
    last = latest + lead_time + quarter(failures.counts)
    span = {"first": label(latest + 1), "last": last if last.freqstr == "M" else last.end_time.date()}
    wanted = decision[decision.order > 0]
    if wanted.empty:
        return tr("Nothing needs ordering for {first} to {last}.").format(**span)
    if list(decision.series) == ["failures"]:  # the file names no part
        sentence = tr("Order {count} spare parts for {first} to {last}.").format(count=wanted.order.sum(), **span)
    else:
        each = [tr("{part} {count}").format(part=row.series, count=row.order) for row in wanted[:_NAMED].itertuples()]
        parts = tr(", ").join(each)
        sentence = tr("Order for {first} to {last}: {parts}.").format(parts=parts, **span)
    if len(wanted) > _NAMED:
        sentence += " " + tr("{count} more parts are in the table.").format(count=len(wanted) - _NAMED)
    if not stock_known:
        sentence += " " + tr("Take off what you have in stock, or give it with data.stock.")
    return sentence


def _decision_caption(failures: Failures, service_level: float) -> str:
    if failures.only_rates:
        return tr("The rate forecast for the next period")
    caption = tr("The order for each part. At one part per failure, the number needed lasts {share:g} times in 100")
    return caption.format(share=100 * service_level)
