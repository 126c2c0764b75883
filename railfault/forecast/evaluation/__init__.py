"""The backtest, the models that enter it, and the paper's own protocol."""

from typing import Any

import numpy as np

from railfault.comparison import Entrant, Split
from railfault.forecast.evaluation.rolling import RollingOrigin
from railfault.forecast.paper import CnnLstm
from railfault.forecast.peers import Arima, Ets, LastValue, Mean, SafetyStock, Theta
from railfault.forecast.reader.periods import Failures
from railfault.forecast.recommended import SmootherAverage
from railfault.settings import Settings, paper_params


def task(failures: Failures, evaluation: Settings, seed: int = 0) -> RollingOrigin:
    """One period ahead over the last `origins` periods, at most a third of all. Validation takes those before them."""

    def origins(periods: int) -> int:
        return min(evaluation.origins, max(periods // 3, 1), periods - 1)

    counts = failures.busiest(evaluation.max_series, evaluation.lead)
    if evaluation.part == "validation":
        counts = counts.iloc[: len(counts) - origins(len(counts))]
    tested = range(len(counts) - origins(len(counts)), len(counts))
    splits = [Split(np.arange(start), np.array([start])) for start in tested]
    which = "last" if evaluation.part == "test" else "last training"
    description = f"the {which} {len(splits)} {counts.index.name}s of {counts.shape[1]} series"
    return RollingOrigin(counts, splits, description, fields=failures.fields, refit_every=evaluation.refit_every)


def models(failures: Failures, model: Settings) -> dict[str, Entrant]:
    def network(*unused: str, **changes: Any) -> CnnLstm:
        """Settings that a half of the network does not use keep their defaults, so that a sweep fits it once."""
        return CnnLstm(**{key: value for key, value in paper_params(model).items() if key not in unused} | changes)

    return {
        "last value": Entrant(LastValue(), "naive"),
        "mean so far": Entrant(Mean(), "naive"),
        "last year's mean": Entrant(SafetyStock(), "naive"),
        "CNN+LSTM": Entrant(network(), "paper"),
        "recommended": Entrant(SmootherAverage(**model.recommended), "recommended"),
        "ARIMA": Entrant(Arima()),
        "CNN": Entrant(network("lstm_units", lstm_layers=0)),
        "LSTM": Entrant(network("filters", "kernel_size", "stride", "activation", "dropout", depth=0)),
        "ETS": Entrant(Ets()),
        "Theta": Entrant(Theta()),
    }
