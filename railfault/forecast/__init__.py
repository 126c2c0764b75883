"""How many failures next month? The paper's CNN+LSTM, its peers, and an average of smoothers."""

from typing import Any

from railfault.forecast.data import example, load
from railfault.forecast.data.forecaster import TooShort
from railfault.forecast.data.simulator import simulate, simulate_log
from railfault.forecast.evaluation.backtest import backtest, by_month, coverage, error_by_horizon, relative_mae
from railfault.forecast.evaluation.protocol import (
    PRINTED,
    accuracy,
    environment,
    random_split,
    seed_trials,
    window_table,
)
from railfault.forecast.paper.network import CnnLstm, windows
from railfault.forecast.peers import Arima, Ets, LastValue, Mean
from railfault.forecast.reader import read, read_failures
from railfault.forecast.reader.monthly import Failures
from railfault.forecast.recommended import SmootherAverage
from railfault.forecast.worklist import CHINESE, plan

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
