"""How many failures next month? The paper's CNN+LSTM, its peers, and an average of smoothers."""

from functools import partial

import lazy_loader

from railfault import studies

__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__,
    submod_attrs={
        "data": ["example"],
        "data.forecaster": ["Forecaster", "TooShort"],
        "data.simulator": ["simulate", "simulate_log"],
        "evaluation.backtest": [
            "backtest",
            "by_month",
            "coverage",
            "error_by_horizon",
            "relative_mae",
            "stock_backtest",
        ],
        "evaluation.protocol": ["accuracy"],
        "paper": ["CnnLstm", "windows", "paper_model"],
        "peers": ["Arima", "Ets", "LastValue", "Mean", "SafetyStock", "Theta"],
        "reader": ["read", "read_failures"],
        "reader.periods": ["Failures"],
        "recommended": ["SmootherAverage", "recommended_model"],
    },
)
load = partial(studies.load, "forecast")
__all__.append("load")
