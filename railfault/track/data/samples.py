"""From inspections to samples: what was known at one inspection, and whether the next one failed."""

import numpy as np
import pandas as pd

from railfault import InputError, limits
from railfault.language import tr

DEPTH = 12  # earlier intervals that a sample remembers
STEPS = [f"past_step_{k}" for k in range(1, DEPTH + 1)]
GAPS = [f"past_days_{k}" for k in range(1, DEPTH + 1)]
ATTRIBUTES = ["radius", "gradient", "slab", "rail", "braking"]
NOT_COVARIATES = {"segment", "date", "value", "limit", "maintained", "maintained_after", "end", "flag", "step", "gap"}

Limit = float | str | None


def make_samples(inspections: pd.DataFrame, limit: Limit) -> tuple[pd.DataFrame, pd.Series]:
    """Pairs of consecutive inspections, the first passing, with no maintenance between; y = 1 if the second fails.

    Parameters
    ----------
    inspections : DataFrame
        `segment`, `date`, `value`, and optionally `maintained` and covariates, as from `read` or `simulate`.
    limit : float or str
        The value at which a segment fails, or the name of a column that holds it.

    Returns
    -------
    X : DataFrame
        Indexed by (segment, date of the first), it knows nothing later, except `days` to the second. It holds `margin`
        (the paper's X2), X3 to X8 where their attributes exist, other covariates, and the history: `past_step_k` is the
        change of log value over the k-th last interval, of `past_days_k` days. Both are 0 where there was no such
        interval, or maintenance within it.
    y : Series
    """
    panel = _panel(inspections, limit)
    following = panel[["value", "limit", "gap"]].shift(-1)
    rows = np.flatnonzero((following["gap"] > 0) & (panel["value"] < panel["limit"]))
    X = _features(panel, rows, following["gap"].to_numpy()[rows])
    fails = (following["value"] >= following["limit"]).to_numpy()[rows]
    return X, pd.Series(fails.astype(int), X.index, name="fails")


def latest_samples(inspections: pd.DataFrame, limit: Limit, days: float) -> pd.DataFrame:
    """The features of `make_samples` for every segment's latest inspection, passing or not.

    Parameters
    ----------
    inspections, limit
        As in `make_samples`.
    days : float
        Until the next inspection. A segment that missed the latest one has that much longer to go.
    """
    if not 0 < days < np.inf:
        raise InputError(f"The days to the next inspection must be above 0, not {days}.")
    panel = _panel(inspections, limit)
    rows = np.flatnonzero(panel["segment"] != panel["segment"].shift(-1))
    return _features(panel, rows, days + days_behind(panel))


def days_behind(ordered: pd.DataFrame) -> np.ndarray:
    """For each segment, how much later most of its track was last inspected; 0 unless it missed an inspection."""
    by_segment = ordered.groupby("segment", observed=True)
    usual_gap = by_segment["date"].diff().median()
    last = by_segment.tail(1)
    track = last["line"].fillna("") if "line" in last else np.zeros(len(last))
    behind = last["date"].groupby(track).transform("median") - last["date"]
    return np.where(behind > 0.6 * usual_gap, behind / pd.Timedelta(days=1), 0)


def increments(inspections: pd.DataFrame, X: pd.DataFrame) -> pd.Series:
    """The paper's X1 for each row of X: next value − this value. It gives y away, so it is kept out of X."""
    values = _ordered(inspections).set_index(["segment", "date"])["value"]
    return (values.shift(-1) - values).reindex(X.index).rename("increment")


def find_maintenance(inspections: pd.DataFrame) -> pd.DataFrame:
    """The inspections in order, with `maintained`: was there work since the segment's previous inspection?

    A `maintained` column is kept. Without one, work is a fall of more than four times the noise, a threshold held
    between 10% and 35%. Noise is the robust deviation of all changes of log value up to that date, never later.
    """
    table = _ordered(inspections)
    if "maintained" in table:
        return table.assign(maintained=table["maintained"].fillna(False).astype(bool))
    step = log_steps(table)
    threshold = (4 * _noise_so_far(step, table["date"])).clip(-np.log(0.9), -np.log(0.65))
    return table.assign(maintained=step < -threshold)


def _noise_so_far(step: pd.Series, dates: pd.Series, width: float = 0.001, bins: int = 500) -> np.ndarray:
    """For each row, the deviation that the quartiles of the steps up to its day imply, from a running histogram."""
    day, days = pd.factorize(dates.dt.normalize(), sort=True)
    known = step.notna().to_numpy()
    cell = (step[known] / width + bins / 2).clip(0, bins - 1).astype(int).to_numpy()
    counts = np.bincount(day[known] * bins + cell, minlength=len(days) * bins).reshape(-1, bins)
    below = counts.cumsum(axis=0).cumsum(axis=1)
    low, high = ((below < share * below[:, -1:]).sum(axis=1) for share in (0.25, 0.75))
    return ((high - low) * width / 1.349)[day]


def covariates(X: pd.DataFrame) -> list[str]:
    """The columns that describe a segment, as opposed to its place, its reading and its history."""
    return [
        name
        for name in X
        if name not in ("margin", "value", "days", "line", "mileage") and not str(name).startswith("past_")
    ]


def check_size(readings: int) -> None:
    if readings > limits.TRACK_ROWS:
        message = tr("{count:,} readings are over the limit of {most:,}. Take one line at a time.")
        raise InputError(message.format(count=readings, most=limits.TRACK_ROWS))


def _ordered(inspections: pd.DataFrame) -> pd.DataFrame:
    """Measured rows by segment and date. Of several readings on one date the worst counts."""
    if missing := [name for name in ("segment", "date", "value") if name not in inspections]:
        raise InputError(f"The inspections need the columns {missing}; they have {list(inspections)}.")
    check_size(len(inspections))
    try:
        table = inspections.assign(date=pd.to_datetime(inspections["date"]), value=inspections["value"].astype(float))
    except (ValueError, TypeError) as error:
        raise InputError(f"'date' must hold dates and 'value' numbers; read() parses a file's own: {error}") from error
    if table[["segment", "date"]].isna().any(axis=None):
        raise InputError("Every inspection needs a segment and a date.")
    if (table["value"] < 0).any() or np.isinf(table["value"]).any():
        raise InputError("A value is negative or infinite, which a roughness index cannot be.")
    if "maintained" in table and not table["maintained"].dropna().isin([0, 1]).all():
        raise InputError("The column 'maintained' must hold True or False.")
    keys = ["segment", "date"]
    table = table.reset_index(drop=True).sort_values([*keys, "value"], na_position="first")
    repeated = (table[keys] == table[keys].shift(-1)).all(axis=1)
    unmeasured = ~(table["value"] > 0)  # 0 or NaN
    return without_rows(table, repeated | unmeasured).reset_index(drop=True)


def without_rows(table: pd.DataFrame, unwanted: pd.Series) -> pd.DataFrame:
    """Drop readings. Work noted on one still happened, so it passes to the segment's next reading that stays."""
    kept = table[~unwanted]
    if "maintained" not in table or not unwanted.any():
        return kept
    noted = table["maintained"].iloc[table["date"].argsort(kind="stable")].fillna(False).astype(bool)
    works = noted.groupby(table["segment"], observed=True).cumsum().drop(table.index[unwanted])
    return kept.assign(maintained=works > works.groupby(kept["segment"], observed=True).shift(fill_value=0))


def log_steps(table: pd.DataFrame) -> pd.Series:
    """The change of log value since the segment's previous row, for rows by segment and date."""
    return np.log(table["value"]).diff().where(table["segment"] == table["segment"].shift())


def _panel(inspections: pd.DataFrame, limit: Limit) -> pd.DataFrame:
    """Ordered inspections with `limit`, and the `step` and `gap` of the undisturbed interval that ends at each."""
    table = find_maintenance(inspections)
    own = table.drop(columns=[limit] if isinstance(limit, str) and limit in table else [])
    reserved = {"margin", "days", "step", "gap"}  # a user's column of such a name stays a covariate
    own = own.rename(columns=lambda c: f"own_{c}" if c in reserved or c in STEPS or c in GAPS else c)
    step = log_steps(table).mask(table["maintained"])
    gap = (table["date"].diff() / pd.Timedelta(days=1)).where(step.notna(), 0)
    return own.assign(limit=_limits(table, limit), step=step.fillna(0), gap=gap)


def _limits(table: pd.DataFrame, limit: Limit) -> pd.Series:
    if limit is None:
        raise InputError("No TQI limit was given. Add data.limit=NUMBER, from your own maintenance rules.")
    if isinstance(limit, str) and limit not in table:
        raise InputError(f"The limit must be a number or one of the columns {list(table)}, not {limit!r}.")
    values = pd.to_numeric(table[limit] if isinstance(limit, str) else pd.Series(limit, table.index), errors="coerce")
    if (bad := ~values.between(0, np.inf, inclusive="neither")).any():
        message = tr("Every limit must be a number above 0; that of segment {segment} is not.")
        raise InputError(message.format(segment=table["segment"][bad].iloc[0]))
    return values.astype(float)


def _features(panel: pd.DataFrame, rows: np.ndarray, days: np.ndarray) -> pd.DataFrame:
    now = panel.iloc[rows]
    columns = {"margin": now["limit"] - now["value"], "value": now["value"], "days": days}
    columns |= {name: column.iloc[rows] for name, column in _paper_variables(panel).items()}
    others = now.select_dtypes(exclude=["datetime", "datetimetz", "timedelta"])
    columns |= {str(name): others[name] for name in others if name not in NOT_COVARIATES | _attributes(panel)}
    earlier = panel.groupby("segment", sort=False, observed=True).cumcount().to_numpy()[rows]
    for names, source in (STEPS, panel["step"].to_numpy(np.float32)), (GAPS, panel["gap"].to_numpy(np.float32)):
        columns |= {name: np.where(k < earlier, source.take(rows - k, mode="clip"), 0) for k, name in enumerate(names)}
    return pd.DataFrame(columns, copy=False).set_axis(pd.MultiIndex.from_frame(now[["segment", "date"]]))


def _attributes(panel: pd.DataFrame) -> set[str]:
    """The paper's attributes that are there as numbers. One in words is an ordinary covariate."""
    return {name for name in ATTRIBUTES if name in panel and pd.api.types.is_numeric_dtype(panel[name])}


def _paper_variables(panel: pd.DataFrame) -> dict[str, pd.Series]:
    """X3 to X8, for the attributes that are there. A blank or zero radius is straight track."""
    given = {name: panel[name].astype(float) for name in _attributes(panel)}
    variables = {}
    if "radius" in given:
        variables["X3_curve"] = (1 - given["radius"].abs() / 800).clip(lower=0).where(given["radius"].abs() > 0, 0)
    if "gradient" in given:
        steepest = given["gradient"].abs().groupby(panel["date"]).max().cummax()  # of those inspected so far
        variables["X4_gradient"] = given["gradient"].abs() / steepest.replace(0, 1).reindex(panel["date"]).to_numpy()
    if "slab" in given:
        variables["X5_slab"] = given["slab"]
    if "rail" in given:
        variables |= {"X6_rail_50": (given["rail"] == 50) * 1.0, "X7_rail_60": (given["rail"] == 60) * 1.0}
    if "braking" in given:
        variables["X8_braking"] = given["braking"]
    return variables
