"""The paper's own protocol: one series, one fit, three scores."""

import platform
from importlib.metadata import distributions
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from railfault.forecast.data.forecaster import TooShort
from railfault.forecast.evaluation.backtest import backtest
from railfault.forecast.paper.network import CnnLstm, WindowTooShort, windows

# Table 4 as the paper prints it.
PRINTED = pd.DataFrame(
    [[0.024971, 0.141886, 0.73], [0.051942, 0.164640, 0.37], [0.026694, 0.145570, 0.67], [0.026880, 0.144942, 0.63]],
    pd.Index(["CNN+LSTM", "ARIMA", "CNN", "LSTM"], name="model"),
    ["RMSE", "MAE", "R²"],
)


def accuracy(actual: Any, forecast: Any) -> pd.Series:
    """The paper's three scores, over the recorded months."""
    actual, forecast = pd.Series(np.asarray(actual)), pd.Series(np.asarray(forecast))
    error, variance = actual - forecast, actual.var(ddof=0)
    mse = (error**2).mean()
    return pd.Series(
        {"RMSE": np.sqrt(mse), "MAE": error.abs().mean(), "R²": 1 - mse / variance if variance > 0 else np.nan}
    )


def environment() -> pd.DataFrame:
    """Table 2. We list software only, as no result here depends on the hardware."""
    tensorflow = next(
        package.version for name in ("tensorflow-cpu", "tensorflow") for package in distributions(name=name)
    )
    rows = [
        ("Python", "3.7.4", ".".join(platform.python_version_tuple()[:2])),
        ("TensorFlow", "2.1.0", tensorflow),
        ("hardware", "Windows 10, i7-9750H, RTX 2060, 16 GB", "one CPU core"),
    ]
    return pd.DataFrame(rows, columns=["item", "paper", "here"])


def window_table(rate: pd.Series, window: int, origins: int) -> pd.DataFrame:
    """Table 1: each window's first and last input, its target, and its side of the split in time."""
    table = pd.DataFrame({"first input": rate.shift(window), "last input": rate.shift(), "target": rate})
    table["part"] = np.where(np.arange(len(rate)) < len(rate) - origins, "train", "test")
    return table.iloc[window:].rename_axis("target month")


def _seeded(model: Any, trials: int) -> list[Any]:
    if not isinstance(model, CnnLstm):
        return [model]
    return [clone(model).set_params(random_state=(model.random_state or 0) + i) for i in range(trials)]


def seed_trials(
    model: Any, rate: pd.Series, origins: int, trials: int, fields: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Fit once, then forecast each of the last `origins` months from the true months before it.

    A column per seed, all NaN where the series or the window is too short for the model.
    """
    columns = {}
    for i, seeded in enumerate(_seeded(model, trials)):
        try:
            columns[i] = backtest(
                seeded, rate.to_frame(), origins, refit_every=origins, fields=fields
            ).forecast.to_numpy()
        except (TooShort, WindowTooShort):
            columns[i] = np.full(origins, np.nan)
    return pd.DataFrame(columns, rate.index[-origins:])


def random_split(network: CnnLstm, rate: pd.Series, trials: int) -> pd.Series:
    """Mean R² of the network and of the last value, when a random 70% of the windows train and the rest test."""
    scores = pd.DataFrame(np.nan, range(trials), ["CNN+LSTM", "last value"])
    for i, seeded in enumerate(_seeded(network, trials if len(rate) >= network.window + 7 else 0)):
        inputs, targets = windows(rate.fillna(rate.mean()), network.window)
        train = np.random.default_rng(seeded.random_state).permutation(len(targets)) < 0.7 * len(targets)
        fitted = seeded.fit_windows(inputs[train], targets[train])
        forecasts = seeded.predict_windows(fitted, inputs[~train]), inputs[~train, -1, 0]
        scores.loc[i] = [accuracy(targets[~train], forecast)["R²"] for forecast in forecasts]
    return scores.mean()
