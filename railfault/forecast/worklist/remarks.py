"""What is unusual: new levels, wild periods, and units that fail more than chance explains."""

import numpy as np
import pandas as pd
from scipy import special

from railfault.forecast.reader.periods import Failures, label, per_year
from railfault.forecast.recommended import SmootherAverage
from railfault.language import N_, tr
from railfault.tables import listed

_MOST = 5  # new levels that get a sentence each
_MOST_WILD = 40


def amount(value: float) -> str:
    """A figure as one would say it: 41, 7.7 or 0.052."""
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"


def new_levels(model: SmootherAverage) -> pd.DataFrame:
    """Each series' latest level shift, with its mean before and since. The latest and largest come first."""
    counts = model.counts_.mask(model.wild_)
    rows = []
    for name in counts.columns[model.shifts_.any()]:
        *_, earlier, latest = 0, *np.flatnonzero(model.shifts_[name])
        before = counts[name].iloc[earlier:latest].dropna().tail(per_year(counts)).mean()
        rows.append((name, label(counts.index[latest]), before, counts[name].iloc[latest:].mean()))
    table = pd.DataFrame(rows, columns=["series", N_("since"), N_("mean before"), N_("mean since")])
    size = (table["mean since"] - table["mean before"]).abs()
    return table.loc[table.assign(size=size).sort_values(["since", "size"], ascending=False).index].round(4)


def about_levels(levels: pd.DataFrame, counts: pd.DataFrame) -> list[str]:
    """Sentences on the shifts of the last two years."""
    recent = levels[levels.since >= label(counts.index[-1] - 2 * per_year(counts))]
    if per_year(counts) == 12:
        sentence = tr("{series} changed in {since}, from about {before} a month to {after}. The forecast follows that.")
    else:
        sentence = tr("{series} changed on {since}, from about {before} a week to {after}. The forecast follows that.")
    remarks = [
        sentence.format(series=series, since=since, before=amount(before), after=amount(after))
        for series, since, before, after in recent.head(_MOST).itertuples(index=False)
    ]
    if len(recent) > _MOST:
        remarks.append(tr("{count} more series changed: see tables/new_levels.csv.").format(count=len(recent) - _MOST))
    return remarks


def about_wild_periods(failures: Failures, model: SmootherAverage) -> list[str]:
    """A sentence on each period that the model left out, the latest first, with its row where a table has one."""
    found = np.argwhere(model.wild_.to_numpy())[::-1]
    ordinary = failures.counts.mask(model.wild_)
    sentences = []
    for row, column in found[:_MOST_WILD]:
        period = failures.counts.index[row]
        series = failures.counts.columns[column]
        usual = ordinary.iloc[max(row - 6, 0) : row + 7, column].median()
        sentence = tr("{series}, {period}: {found}, where about {usual} is usual. The forecast leaves it out.").format(
            series=series, period=label(period), found=amount(failures.counts.iloc[row, column]), usual=amount(usual)
        )
        if (cells := failures.cells) is not None:
            for place in cells[(cells.period == period) & (cells.series == series)].head(5).itertuples():
                sheet = f"{place.file} {place.sheet}".strip()
                sentence += " " + tr("Check {sheet}, row {row}.").format(sheet=sheet, row=place.row)
        sentences.append(sentence)
    if len(found) > _MOST_WILD:
        sentences.append(tr("{count} earlier figures are left out likewise.").format(count=len(found) - _MOST_WILD))
    return sentences


def about_unsettled(model: SmootherAverage) -> list[str]:
    if not (names := list(model.unsettled_.index[model.unsettled_])):
        return []
    sentence = tr("The latest figure is unusual for {series}. It takes three in a row to count as a new level.")
    return [sentence.format(series=listed(names, 10))]


def about_fleet(failures: Failures) -> list[str]:
    if failures.fleet is None or (failures.fleet.max() <= failures.fleet.min()).all():
        return []
    return [tr("The fleet has changed in size, so past levels, stocks and errors are scaled to today's fleet.")]


def frequent_units(failures: Failures) -> pd.DataFrame | None:
    """The units whose failures in the last year are too many for chance, if the log names units.

    Were all units alike, each would have a binomial share of the year's failures. The limit is set so that a list from
    such a fleet is empty 19 times in 20. Without a fleet size, only the units in the log count, which lists fewer.
    """
    if failures.units is None or failures.units.unit.nunique() < 3:
        return None
    fleet = failures.units.unit.nunique()
    if failures.fleet is not None:
        fleet = max(fleet, int(failures.fleet.iloc[-1].max()))
    in_year = failures.units[failures.units.period.isin(failures.counts.index[-per_year(failures.counts) :])]
    counts = in_year.groupby("unit")["count"].sum().round().astype(int).sort_values(ascending=False, kind="stable")
    chance = special.bdtrc(counts.to_numpy() - 1, counts.sum(), 1 / fleet)
    table = pd.DataFrame({N_("unit"): counts.index, N_("failures last year"): counts.to_numpy()})
    table[N_("an average unit")] = round(counts.sum() / fleet, 1)
    return table[chance < 0.05 / fleet]


def about_units(units: pd.DataFrame | None) -> list[str]:
    if units is None:
        return []
    if units.empty:
        return [tr("No unit failed more often in the last year than chance explains.")]
    names = listed((f"{unit} ({count})" for unit, count, _ in units.itertuples(index=False)), _MOST)
    sentence = tr("These units failed more in the last year than chance explains: {units}. The average is {usual}.")
    return [sentence.format(units=names, usual=amount(units.iloc[0, 2]))]
