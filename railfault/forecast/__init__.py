"""How many failures next month? The paper's CNN+LSTM, its peers, and an average of smoothers."""

from functools import partial

from railfault import studies
from railfault.forecast.data.forecaster import Forecaster, TooShort
from railfault.forecast.data.simulator import simulate, simulate_log
from railfault.forecast.evaluation.backtest import (
    backtest,
    by_month,
    coverage,
    error_by_horizon,
    relative_mae,
    stock_backtest,
)
from railfault.forecast.evaluation.protocol import accuracy
from railfault.forecast.paper import CnnLstm, windows
from railfault.forecast.peers import Arima, Ets, LastValue, Mean, SafetyStock, Theta
from railfault.forecast.reader import read, read_failures
from railfault.forecast.reader.periods import Failures
from railfault.forecast.recommended import SmootherAverage

__all__ = [
    "Arima",
    "CnnLstm",
    "Ets",
    "Failures",
    "Forecaster",
    "LastValue",
    "Mean",
    "SafetyStock",
    "SmootherAverage",
    "Theta",
    "TooShort",
    "accuracy",
    "backtest",
    "by_month",
    "coverage",
    "error_by_horizon",
    "load",
    "paper_model",
    "read",
    "read_failures",
    "recommended_model",
    "relative_mae",
    "simulate",
    "simulate_log",
    "stock_backtest",
    "windows",
]

load = partial(studies.load, "forecast")
paper_model = CnnLstm
recommended_model = SmootherAverage
