"""Forecasts made as they would have been at the time, and their scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from railfault.forecast.data.forecaster import Forecaster, TooShort, as_counts
from railfault.forecast.peers import LastValue


def backtest(
    model: Any,
    counts: pd.DataFrame,
    origins: int = 20,
    horizon: int = 1,
    *,
    refit_every: int = 1,
    levels: Sequence[float] = (),
    fields: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Forecast from each of the last `origins` months, knowing only the months before it.

    A row per origin, month and series: `horizon`, `actual`, `forecast`, the `last` value known, and `low_80`, `high_80`
    and so on for `levels`. The model is refitted at every `refit_every`-th origin, and in between sees the new months.
    """
    counts = as_counts(counts)
    first, needed = len(counts) - origins, getattr(model, "months_needed", 1)
    if first < needed:
        raise TooShort(
            f"needs {needed + origins} months ({needed} to learn from, {origins} to test on), and has {len(counts)}"
        )
    rows = []
    for i, start in enumerate(range(first, len(counts))):
        past, actual = counts.iloc[:start], counts.iloc[start : start + horizon]
        known = [past] if fields is None or not isinstance(model, Forecaster) else [past, fields.loc[: past.index[-1]]]
        if i % refit_every == 0 or not hasattr(model, "update"):
            fitted = clone(model, safe=False)
            fitted.fit(*known)
        else:
            fitted.update(*known)
        steps, width = actual.shape
        frames = {"actual": actual, "forecast": fitted.predict(steps), "last": LastValue().fit(past).predict(steps)}
        for level in levels:
            frames[f"low_{100 * level:g}"], frames[f"high_{100 * level:g}"] = fitted.predict_interval(steps, level)
        keys = {"month": actual.index.repeat(width), "series": np.tile(counts.columns, steps)}
        keys |= {"origin": past.index[-1], "horizon": np.arange(1, steps + 1).repeat(width)}
        rows.append(pd.DataFrame(keys | {name: np.ravel(frame) for name, frame in frames.items()}))
    return pd.concat(rows, ignore_index=True)


def by_month(results: pd.DataFrame, column: str | list[str] = "forecast") -> np.ndarray:
    """A backtest's figures one month ahead, as months × series (× columns)."""
    ahead = results[results.horizon == 1]
    values = ahead[column].to_numpy()
    return values.reshape(ahead.month.nunique(), -1, *values.shape[1:])


def relative_mae(truth: np.ndarray, forecast: np.ndarray) -> float:
    """MAE ÷ the last-value forecast's MAE, geometric mean over the series in which the last value ever erred.

    `truth` is months × series × (actual, last value). Unrecorded months are not scored.
    """
    actual, last = truth[..., 0], truth[..., 1]
    ours, naive = np.nansum(np.abs(actual - forecast), axis=0), np.nansum(np.abs(actual - last), axis=0)
    if np.isnan(forecast).any() or not naive.any():
        return np.nan
    return float(np.exp(np.log(np.maximum(ours[naive > 0] / naive[naive > 0], 1e-3)).mean()))


def error_by_horizon(results: pd.DataFrame) -> pd.Series:
    def error(rows: pd.DataFrame) -> float:
        rows = rows.assign(horizon=1)
        return relative_mae(by_month(rows, ["actual", "last"]), by_month(rows))

    return pd.Series({horizon: error(rows) for horizon, rows in results.groupby("horizon")}).rename_axis("months ahead")


def coverage(results: pd.DataFrame, level: float) -> pd.Series:
    """By horizon, the share of recorded outcomes inside the interval."""
    results, percent = results.dropna(subset="actual"), f"{100 * level:g}"
    inside = results.actual.between(results[f"low_{percent}"], results[f"high_{percent}"])
    return inside.groupby(results.horizon.rename("months ahead")).mean()
