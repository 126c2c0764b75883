"""Forecasts made as they would have been at the time, and their scores."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from railfault.forecast.data.forecaster import Forecaster, TooShort, as_counts
from railfault.forecast.reader.periods import per_year, quarter

_MOST_QUARTERS = 20  # in the backtest of the stock


def rolling_fits(
    model: Any, counts: pd.DataFrame, starts: Iterable[int], refit_every: int = 1, fields: pd.DataFrame | None = None
) -> Iterator[Any]:
    """For each of `starts`, the model knowing only the periods before it.

    It is refitted at every `refit_every`-th, and in between the same object is moved on to the new periods.
    """
    ours = isinstance(model, Forecaster)
    for i, start in enumerate(starts):
        past = counts.iloc[:start]
        known = [past, fields.loc[: past.index[-1]]] if ours and fields is not None else [past]
        if i % refit_every == 0 or not hasattr(model, "update"):
            fitted = clone(model, safe=False)
            fitted.fit(*known)
            if ours and (tuned := fitted.tuned_params()):
                model = clone(model).set_params(**tuned)
        else:
            fitted.update(*known)
        yield fitted


def last_known(counts: pd.DataFrame) -> np.ndarray:
    """For each period and series, the last value recorded before it."""
    return counts.ffill().shift().fillna(0).to_numpy()


def forecasts(
    fitted: Iterable[Any], counts: pd.DataFrame, starts: Iterable[int], horizon: int, levels: Sequence[float] = ()
) -> pd.DataFrame:
    """The rows of `backtest`, from the models of `rolling_fits`."""
    last = last_known(counts)
    rows = []
    for model, start in zip(fitted, starts):
        actual = counts.iloc[start : start + horizon]
        steps, width = actual.shape
        columns = {
            "month": actual.index.repeat(width),
            "series": np.tile(counts.columns, steps),
            "origin": counts.index[start - 1],
            "horizon": np.arange(1, steps + 1).repeat(width),
            "actual": np.ravel(actual),
            "forecast": np.ravel(model.predict(steps)),
            "last": np.tile(last[start], steps),
        }
        for level in levels:
            low, high = model.predict_interval(steps, level)
            columns |= {f"low_{100 * level:g}": np.ravel(low), f"high_{100 * level:g}": np.ravel(high)}
        rows.append(pd.DataFrame(columns))
    return pd.concat(rows, ignore_index=True)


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
    """Forecast from each of the last `origins` periods, knowing only the periods before it.

    Parameters
    ----------
    model : estimator
        With `fit(counts)` and `predict(horizon)`.
    counts : DataFrame
        Periods × series.
    origins, horizon : int
        The number of forecasts, and the periods ahead in each.
    refit_every : int
        The origins between refits. In between, a model with `update` sees the new periods.
    levels : sequence of float
        Of the intervals to ask for.
    fields : DataFrame, optional
        Means of the record fields.

    Returns
    -------
    DataFrame
        A row per `origin`, `month` (or week) and `series`: `horizon`, `actual`, `forecast`, the `last` value known, and
        `low_80`, `high_80` and so on.
    """
    counts = as_counts(counts)
    if origins >= len(counts):
        raise TooShort(f"{origins} origins leave nothing of {len(counts)} periods to learn from.")
    starts = range(len(counts) - origins, len(counts))
    return forecasts(rolling_fits(model, counts, starts, refit_every, fields), counts, starts, horizon, levels)


def by_month(results: pd.DataFrame, column: str | list[str] = "forecast") -> np.ndarray:
    """A `column` of a backtest's `results` one period ahead, as periods × series (× columns, for a list)."""
    ahead = results[results.horizon == 1]
    values = ahead[column].to_numpy()
    return values.reshape(ahead.month.nunique(), -1, *values.shape[1:])


def relative_loss(truth: np.ndarray, loss: np.ndarray) -> float:
    """Summed loss ÷ the last value's absolute error, geometric mean over the series in which the last value erred.

    The arrays are laid out as for `relative_mae`. Unrecorded periods are not scored.
    """
    naive = np.abs(truth[..., 0] - truth[..., 1])
    recorded = np.isfinite(naive)
    naive = naive.sum(axis=0, where=recorded)
    ratios = loss.sum(axis=0, where=recorded)[naive > 0] / naive[naive > 0]
    return float(np.exp(np.log(np.maximum(ratios, 1e-3)).mean())) if len(ratios) else np.nan


def relative_mae(truth: np.ndarray, forecast: np.ndarray) -> float:
    """MAE ÷ the last-value forecast's MAE, geometric mean over the series.

    `truth` is periods × series × (actual, last value), and `forecast` is periods × series.
    """
    return np.nan if np.isnan(forecast).any() else relative_loss(truth, np.abs(truth[..., 0] - forecast))


def interval_score(actual: np.ndarray, low: np.ndarray, high: np.ndarray, level: float) -> np.ndarray:
    """Winkler's score: the interval's width, plus 2 ÷ (1 − level) times the distance by which it misses."""
    miss = np.maximum(low - actual, 0) + np.maximum(actual - high, 0)
    return high - low + 2 / (1 - level) * miss


def error_by_horizon(results: pd.DataFrame) -> pd.Series:
    """The `relative_mae` of a backtest's `results` at each horizon."""

    def error(rows: pd.DataFrame) -> float:
        rows = rows.assign(horizon=1)
        return relative_mae(by_month(rows, ["actual", "last"]), by_month(rows))

    return pd.Series({horizon: error(rows) for horizon, rows in results.groupby("horizon")}).rename_axis("months ahead")


def coverage(results: pd.DataFrame, level: float) -> pd.Series:
    """By horizon, the share of the recorded outcomes in a backtest's `results` that lie in its `level` interval."""
    results = results.dropna(subset="actual")
    inside = results.actual.between(results[f"low_{100 * level:g}"], results[f"high_{100 * level:g}"])
    return inside.groupby(results.horizon.rename("months ahead")).mean()


def stock_backtest(model: Any, counts: pd.DataFrame, lead_time: int = 0, service_level: float = 0.95) -> pd.DataFrame:
    """Stock up once a quarter by `model.spares`, for `lead_time` periods and the quarter after them.

    A row per `origin` and series of `counts`, with the `stock` for that `service_level` and the `demand` that it had to
    meet. The first year, or half of a shorter history, is only learnt from. Stretches with a gap are left out.
    """
    cover = lead_time + quarter(counts)
    first = max(min(per_year(counts), len(counts) // 2), 2)
    starts = range(len(counts) - cover, first - 1, -quarter(counts))[:_MOST_QUARTERS][::-1]
    rows = []
    for fitted, start in zip(rolling_fits(model, counts, starts), starts):
        demand = counts.to_numpy()[start : start + cover].sum(axis=0)
        stock = fitted.spares(cover, service_level)
        rows += [(counts.index[start - 1], *row) for row in zip(counts.columns, stock, demand)]
    return pd.DataFrame(rows, columns=["origin", "series", "stock", "demand"]).dropna()
