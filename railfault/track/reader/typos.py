"""Mistyped cells among the readings, whatever the layout of the files that they came from.

Every suspect is named by file and row, and its segment gets a `flag`. Only what cannot be right is left out or mended.
"""

from typing import Any

import numpy as np
import pandas as pd

from railfault import InputError
from railfault.language import N_, tr
from railfault.tables import Ledger, place
from railfault.tables.strays import stray_dates, stray_numbers
from railfault.track.data.samples import log_steps, without_rows

ROW = ["file", "sheet", "row"]  # row 0 is a TQI computed from many rows
ORIGIN = [*ROW, "value header"]
READING = ["segment", "date", "value"]
SUSPECT = N_("check its readings")
MISTYPED = N_("a cell that looks mistyped")
MOST_NAMED = 20  # of one kind
LEAST_JUMP = 0.2  # of the usual TQI
MOST_TIMES = 4  # by which no wear or work changes the TQI of a whole line


def account_for(rows: pd.DataFrame, unwanted: pd.Series, reason: str, ledger: Ledger) -> None:
    """Enter readings in the ledger as left out. One row of a sheet with a column per date holds many readings."""
    if not unwanted.any():
        return
    if unwanted.all():
        message = tr("{file}: no reading is left after leaving out these: {reason}.")
        raise InputError(message.format(file=rows["file"].iloc[0], reason=reason))
    whole = unwanted.groupby([rows[key] for key in ROW], observed=True).transform("all") & (rows["row"] > 0)
    for (file, sheet), numbers in rows[whole].groupby(["file", "sheet"], observed=True)["row"]:
        ledger.leave_out(file, sheet, numbers.unique(), reason)
    if len(parts := rows[unwanted & ~whole]):
        message = tr("{count:,} reading(s) left out, first in {place} for {date:%Y-%m-%d}: {reason}.")
        first = parts.iloc[0]
        ledger.note(message.format(count=len(parts), place=place(*first[ROW]), date=first["date"], reason=reason))


def _is_rare(found: pd.Series) -> bool:
    """Whether there are suspects, and so few that they are not simply how these files are."""
    return 0 < found.sum() <= max(3, len(found) // 200)


def _first_of(rows: pd.DataFrame, found: pd.Series, keys: list[str]) -> np.ndarray:
    """The first of the suspects that share their `keys`."""
    return rows.index.isin(rows[found].drop_duplicates(keys).index)


class Proofreader:
    """Checks readings that have their `segment` and their `ORIGIN`. Each check returns the readings to go on with."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self.suspects: set[str] = set()

    def flagged(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The readings, with a `flag` column if any segment is suspect."""
        suspect = rows["segment"].isin(self.suspects)
        return rows.assign(flag=np.where(suspect, SUSPECT, "")) if suspect.any() else rows

    def _name(self, rows: pd.DataFrame, suspect: pd.Series | np.ndarray, message: str, **columns: Any) -> None:
        """Warn of each suspect reading. The message may quote `columns`, and the fields set below."""
        self.suspects.update(rows["segment"][suspect])
        further = pd.DataFrame(columns, rows.index)
        for i in np.flatnonzero(suspect)[:MOST_NAMED]:
            reading = rows.iloc[i]
            above = rows.iloc[i - 1]
            fields = {"place": place(*reading[ROW]), "header": reading["value header"], **reading[READING]}
            fields |= {"other": place(*above[ROW]), "other_header": above["value header"], "earlier": above["value"]}
            self.ledger.warn(message.format(**fields, **further.iloc[i]))
        if suspect.sum() > MOST_NAMED:
            self.ledger.warn(tr("The same goes for {count} more readings.").format(count=suspect.sum() - MOST_NAMED))

    def drop(self, rows: pd.DataFrame, unwanted: pd.Series, reason: str = MISTYPED) -> pd.DataFrame:
        account_for(rows, unwanted, tr(reason), self.ledger)
        return without_rows(rows, unwanted)

    def dates(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A reading, or a whole inspection, with a wrong date."""
        rows = self._dates_off_the_runs(rows)
        far_from_all = stray_dates(rows["date"].sort_values()).reindex(rows.index)
        if far_from_all.any():  # yet not where segments often wait as long for their next reading
            by_segment = rows.sort_values("date").groupby("segment")["date"]
            since = by_segment.diff()
            wait = since.fillna(-by_segment.diff(-1))
            far_from_all &= ~(wait <= since[~far_from_all].quantile(0.99))
        stray = far_from_all | (stray_dates(rows["date"]) & _keeps_date_order(rows))
        message = tr("{place}: {date:%Y-%m-%d} is far from the dates around it, so it is left out. Check its year.")
        self._name(rows, stray, message)
        return self._stray_runs(self.drop(rows, stray))

    def _dates_off_the_runs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A date that a segment has to itself, while it lacks one that the others share."""
        company = rows.groupby("date")["date"].transform("size")
        lone = (company <= 2) & (company < company.median() / 2)
        runs = pd.DatetimeIndex(rows["date"][~lone].unique()).sort_values()
        if not _is_rare(lone) or len(runs) < 2:
            return rows
        rows = rows.copy()
        usual_gap = runs.to_series().diff().median()
        dates_of = rows[rows["segment"].isin(rows["segment"][lone])].groupby("segment")["date"].agg(list)
        for index, (segment, date) in rows.loc[lone, ["segment", "date"]].iterrows():
            missed = runs.difference(pd.DatetimeIndex(dates_of[segment]))
            same_day = missed[(missed.month == date.month) & (missed.day == date.day)]
            if len(same_day) == 1:
                message = tr(
                    "{place}: {date:%Y-%m-%d} is read as {meant:%Y-%m-%d}, the inspection that {segment} lacks. "
                    "Check its year."
                )
                self._name(rows, rows.index == index, message, meant=same_day[0])
                rows.loc[index, "date"] = same_day[0]
            elif len(missed) and abs(missed - date).min() > usual_gap / 4:
                message = tr("{place}: {segment} is the only segment dated {date:%Y-%m-%d}. Check the date.")
                self._name(rows, rows.index == index, message)
        return rows

    def _stray_runs(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A date that is typed once for many readings: in a header, a merged cell, or a sheet's or file's name."""
        runs = rows["date"].drop_duplicates()
        if not 4 <= len(runs) <= len(rows) / 2:
            return rows
        inner = runs.sort_values().iloc[1:-1]  # repeated after four or five dates, whose own order is too short to show
        padded = pd.concat([runs, *[inner] * (len(runs) < 6)], ignore_index=True)
        for index, date in runs[stray_dates(padded).to_numpy()[: len(runs)]].items():
            run = rows["date"] == date
            reading = rows.loc[index]
            # The newest inspection may truly follow a long pause, and without it the list would be out of date.
            if date == runs.iloc[-1] == runs.max() and not _fits_a_gap(date, runs[runs != date]):
                message = tr("{place}: the inspection of {date:%Y-%m-%d} is long after the others. Check its year.")
                self.suspects.update(rows["segment"][run])
            else:
                message = tr(
                    "{place}: the inspection of {date:%Y-%m-%d} is far from the others, so it is left out. "
                    "Check its year."
                )
                rows = self.drop(rows, run)
            file, sheet, row, header = reading[ORIGIN]
            where = place(file, sheet, column=header) if str(date.year) in header else place(file, sheet, row)
            self.ledger.warn(message.format(place=where, date=date))
        return rows

    def places(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A reading, or a row of readings, with a wrong mileage, track or name."""
        segments = rows.drop_duplicates("segment")
        remote = rows["segment"].isin(segments["segment"][_remote(segments)])
        readings = rows.groupby("segment")["date"].transform("size")
        single = (readings == 1) & (readings.median() >= 3) & (rows["row"] > 0)
        orphan = pd.Series(False, rows.index)
        if _is_rare(single):
            measured = rows["date"].map(rows["date"][~single].value_counts()).fillna(0)
            orphan = single & (remote | (measured < len(segments) - single.sum()))
        # At the newest inspection, a segment that adjoins the line may be a new one.
        wrong = orphan & (remote | (rows["date"] < rows["date"].max()))
        message = tr("{place}: {segment} is in no other inspection, so it is left out. Check its mileage or name.")
        self._name(rows, wrong, message)
        message = tr("{place}: {segment} is in no other inspection. Check its mileage or name.")
        self._name(rows, orphan & ~wrong, message)
        message = tr("{place}: {segment} is far from every other segment. Check its mileage.")
        self._name(rows, _first_of(rows, remote & ~orphan, ["segment"]), message)
        return self.drop(rows, wrong)

    def clashes(self, rows: pd.DataFrame, again: pd.Series) -> None:
        """Two readings of one segment on one date, which is what a wrong date or mileage often makes."""
        pairs = _first_of(rows, again, ROW)
        if pairs.sum() <= max(4, rows["segment"].nunique() // 50) or _is_rare(again):
            message = tr(
                "{place}: {segment} has another reading for {date:%Y-%m-%d}, in {other}. The worse one counts. "
                "Check the date and the place of both."
            )
            self._name(rows, pairs, message)
        else:
            message = tr(
                "{count:,} readings share their segment and date with a worse one, and are left out. "
                "If they are of another track, add a column that names each row's track."
            )
            self.ledger.warn(message.format(count=again.sum()))

    def values(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A TQI far too high or too low, or one that jumps as no other does. The rows are by segment and date."""
        rows = self._runs_off_the_scale(rows)
        value = rows["value"]
        by_segment = value.groupby(rows["segment"], sort=False)
        unlike_itself = ~(value / by_segment.transform("median")).between(0.5, 2)
        unlike_itself |= by_segment.transform("size") < 3
        step = log_steps(rows)
        back = step.shift(-1)
        spike = (step * back < 0) & (np.minimum(step.abs(), back.abs()) > np.log(2.5))
        wrong = (stray_numbers(value) | stray_numbers(1 / value)) & unlike_itself
        wrong |= spike if _is_rare(spike) else False
        message = tr(
            "{place}, column {header}: {value:g} is far off the scale, so it is left out. Check it: "
            "if it is right, inspect {segment}."
        )
        self._name(rows, wrong, message)
        rows = self.drop(rows, wrong)
        self._jumps(rows)
        return rows

    def _runs_off_the_scale(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A whole inspection in another unit, or pasted from another column."""
        by_segment = rows.groupby("segment", sort=False)["value"]
        ratio = (rows["value"] / by_segment.transform("median")).where(by_segment.transform("size") >= 3)
        run = ["file", "sheet", "date"]
        by_run = ratio.groupby([rows[key] for key in run], observed=True)
        times = by_run.transform("median")
        wrong = (np.maximum(times, 1 / times) > MOST_TIMES) & (by_run.transform("count") >= 3)
        message = tr(
            "{place}: the readings of {date:%Y-%m-%d} are about {times:.2g} times the usual ones, so they are all "
            "left out. Check their unit."
        )
        self._name(rows, _first_of(rows, wrong, run), message, times=times)
        self.suspects.update(rows["segment"][wrong])
        return self.drop(rows, wrong)

    def _jumps(self, rows: pd.DataFrame) -> None:
        """Either of the two readings may be the wrong one, and the jump may be real, so both are kept."""
        value = rows["value"]
        step = value.diff().where(rows["segment"] == rows["segment"].shift())
        if "maintained" in rows:
            size = step.abs().mask(rows["maintained"] & (step < 0))
        else:  # a fall is taken for maintenance, unless it ends far below what the track ever reaches
            lowest = value.nsmallest(max(3, len(value) // 200)).max()
            size = step.abs().mask((step < 0) & (value > 0.75 * lowest))
        if size.count() < 10:
            return
        largest_usual = size.nlargest(max(5, len(size) // 200)).min()
        message = tr(
            "{place}, column {header}: {segment} jumps to {value:g} from {earlier:g} ({other}, column {other_header}). "
            "Check both, and any maintenance between."
        )
        self._name(rows, size > max(2.2 * largest_usual, LEAST_JUMP * value.median()), message)

    def attributes(self, rows: pd.DataFrame, names: list[str]) -> pd.DataFrame:
        """A wrong limit, place or covariate. The rows are by segment and date."""
        rows = rows.copy()
        segment = pd.Series(pd.factorize(rows["segment"])[0], rows.index)
        typed = ~rows.duplicated(ROW)  # beside a column per date, a cell serves many readings
        for name in rows[names].select_dtypes("number"):
            is_a_scale = name not in ("mileage", "end", "radius") and not rows[name].dropna().isin([0, 1]).all()
            if is_a_scale:
                rows[name] = self._off_the_scale(rows, name, segment, typed)
            rows[name] = self._unlike_its_other_rows(rows, name, segment)
        return rows

    def _off_the_scale(self, rows: pd.DataFrame, name: str, segment: pd.Series, typed: pd.Series) -> pd.Series:
        cells = rows[name]
        stray = cells.isin(cells[typed][stray_numbers(cells[typed])])
        if not stray.any() or segment[stray].nunique() > 3 or (stray & typed).groupby(segment).sum().max() > 1:
            return cells  # typed more than once, it is meant
        message = tr("{place}: {name} {cell:g} is far off the scale, so the usual value is taken. Check it.")
        self._name(rows, stray & typed, message, name=name, cell=cells)
        others = cells.mask(stray)
        return cells.mask(stray, others.groupby(segment).transform("median").fillna(others.median()))

    def _unlike_its_other_rows(self, rows: pd.DataFrame, name: str, segment: pd.Series) -> pd.Series:
        blank = -1e300
        cells = rows[name].fillna(blank)
        changes = (cells != cells.shift()) & (segment == segment.shift())
        if not _is_rare(changes.groupby(segment).any()):
            return rows[name]
        usual = cells.groupby(segment).transform("median")
        odd = cells != usual
        odd &= odd.groupby(segment).transform("sum") == 1
        message = tr("{place}: {name} differs from that in the other rows of {segment}. Check it.")
        self._name(rows, odd, message, name=name)
        # In a segment's newest row it may be a real change, unless it is the segment's place or a blank.
        wrong = odd & ((segment == segment.shift(-1)) | (cells == blank) | (name in ("mileage", "end")))
        return cells.mask(wrong, usual).replace(blank, np.nan)


def _keeps_date_order(rows: pd.DataFrame) -> pd.Series:
    """Where a row's date should lie between its neighbours': anywhere in a log by date, or inside a segment's rows."""
    continues = rows["segment"] == rows["segment"].shift()
    by_segment = continues.mean() > 0.5
    steps = rows["date"].diff()[continues if by_segment else slice(None)].dt.days
    in_order = min((steps < 0).sum(), (steps > 0).sum()) <= max(3, len(steps) // 200)
    inside = continues & continues.shift(-1, fill_value=False)
    return (inside | (not by_segment)) & in_order


def _fits_a_gap(date: pd.Timestamp, others: pd.Series) -> bool:
    """Whether another year would put the date where the other inspections skip one."""
    ordered = others.sort_values()
    gaps = ordered.diff()
    skipped = gaps > 1.5 * gaps.min()
    years = range(ordered.iloc[0].year - date.year, ordered.iloc[-1].year - date.year + 1)
    meant = [date + pd.DateOffset(years=shift) for shift in years]
    return any((skipped & (ordered > day) & (ordered - gaps < day)).any() for day in meant)


def _remote(segments: pd.DataFrame) -> pd.Series:
    """The few segments that have no neighbour on their track, where all the others have."""
    none = pd.Series(False, segments.index)
    if "mileage" not in segments or len(segments) < 6:
        return none
    ordered = segments.sort_values("mileage")
    by_track = ordered["mileage"].groupby(ordered["line"].fillna("") if "line" in ordered else none)
    nearest = np.fmin(by_track.diff(), -by_track.diff(-1))
    remote = (nearest > 3.5 * nearest[nearest > 0].median()).reindex(segments.index)
    return remote if _is_rare(remote) and remote.mean() <= 1 / 6 else none
