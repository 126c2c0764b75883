"""The paper's own protocol: one series, one fit, three scores."""

import platform
from dataclasses import dataclass
from functools import partial
from importlib.metadata import distributions
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from railfault.comparison import Comparison
from railfault.forecast.evaluation.rolling import RollingOrigin
from railfault.forecast.paper import CnnLstm, windows

# Table 4 as the paper prints it.
PRINTED = pd.DataFrame(
    [[0.024971, 0.141886, 0.73], [0.051942, 0.164640, 0.37], [0.026694, 0.145570, 0.67], [0.026880, 0.144942, 0.63]],
    pd.Index(["CNN+LSTM", "ARIMA", "CNN", "LSTM"], name="model"),
    ["RMSE", "MAE", "R²"],
)


def accuracy(actual: Any, forecast: Any) -> pd.Series:
    """The paper's three scores of `forecast`, over the months in which `actual` is recorded."""
    truth = np.asarray(actual, float).reshape(-1, 1)
    return pd.Series({name: _score(name, truth, np.asarray(forecast, float).ravel()) for name in PRINTED})


def _score(name: str, truth: np.ndarray, forecast: np.ndarray) -> float:
    recorded = np.isfinite(truth[..., 0])
    actual = truth[recorded, 0]
    error = actual - forecast[recorded]
    if not len(error):
        return np.nan
    if name == "MAE":
        return np.abs(error).mean()
    mse = error @ error / len(error)
    if name == "RMSE":
        return np.sqrt(mse)
    return 1 - mse / variance if (variance := actual.var()) > 1e-24 else np.nan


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


@dataclass(eq=False)
class OneFit(RollingOrigin):
    """One series, one fit, and each test month forecast from the true months before it."""

    error_name = "RMSE"

    def error(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        return _score("RMSE", truth, predicted)

    def details(self, fitted: list[Any]) -> dict[str, float]:
        return {}


def one_fit(task: RollingOrigin, rate: pd.Series) -> OneFit:
    """The paper's protocol on `rate`, with the test months of `task`."""
    return OneFit(rate.to_frame(), task.splits, fields=task.fields, refit_every=len(task.splits))


def accuracy_table(comparison: Comparison) -> pd.DataFrame:
    """Table 4 from a comparison on `one_fit`: each score's mean and standard deviation over the seeds."""
    columns: dict[str, pd.Series] = {}
    for score in PRINTED:
        scored = comparison.rescored(partial(_score, score), score)
        by_seed = pd.DataFrame({name: scored.errors(name).observed for name in comparison.metrics})
        columns |= {score: by_seed.mean(), f"{score} sd": by_seed.std()}
    return pd.DataFrame(columns).rename_axis("model").join(PRINTED.add_prefix("printed "))


def random_split(network: CnnLstm, rate: pd.Series, epochs: int, trials: int) -> pd.Series:
    """Mean R² of the network and of the last value, when a random 70% of the windows train and the rest test."""
    inputs, targets = windows(rate.fillna(rate.mean()), network.window)
    scores = []
    for trial in range(trials):
        seed = (network.random_state or 0) + trial
        seeded = clone(network).set_params(random_state=seed)
        train = np.random.default_rng(seed).permutation(len(targets)) < 0.7 * len(targets)
        fitted = seeded.fit_windows(inputs[train], targets[train], epochs)
        forecasts = seeded.predict_windows(fitted, inputs[~train]), inputs[~train, -1, 0]
        scores.append([accuracy(targets[~train], forecast)["R²"] for forecast in forecasts])
    return pd.DataFrame(scores, columns=["CNN+LSTM", "last value"]).mean()
