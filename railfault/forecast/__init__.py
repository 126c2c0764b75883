"""How many failures next month? The paper's CNN+LSTM, its peers, and an average of smoothers."""

from typing import Any

from railfault.forecast.base import TooShort
from railfault.forecast.baselines import Arima, Ets, LastValue, Mean
from railfault.forecast.datasets import example, load
from railfault.forecast.evaluation import backtest, by_month, coverage, error_by_horizon, relative_mae
from railfault.forecast.monthly import Failures
from railfault.forecast.network import CnnLstm, windows
from railfault.forecast.plan import CHINESE, plan
from railfault.forecast.protocol import PRINTED, accuracy, environment, random_split, seed_trials, window_table
from railfault.forecast.reader import read, read_failures
from railfault.forecast.recommended import SmootherAverage
from railfault.forecast.simulator import simulate, simulate_log

__all__ = [
    "CHINESE",
    "PRINTED",
    "Arima",
    "CnnLstm",
    "Ets",
    "Failures",
    "LastValue",
    "Mean",
    "SmootherAverage",
    "TooShort",
    "accuracy",
    "backtest",
    "by_month",
    "coverage",
    "environment",
    "error_by_horizon",
    "example",
    "load",
    "paper_model",
    "plan",
    "random_split",
    "read",
    "read_failures",
    "recommended_model",
    "relative_mae",
    "seed_trials",
    "simulate",
    "simulate_log",
    "window_table",
    "windows",
]  # fmt: skip


def paper_model(**params: Any) -> CnnLstm:
    return CnnLstm(**params)


def recommended_model(**params: Any) -> SmootherAverage:
    return SmootherAverage(**params)
