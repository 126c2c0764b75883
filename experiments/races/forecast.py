"""The forecast study against Keras and statsmodels."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from races import Growth, Race

_EPOCHS = 200
_BATCH = 32


def keras_twin(channels: int = 1, dropout: float = 0.01, optimiser: str = "adam", steps_per_execution: int = 1) -> Any:
    """Table 3 in Keras's own layers, as the chapter builds it."""
    from railfault.settings import ROOT
    from railfault.training import tf

    keras = tf.keras
    cells = json.loads((ROOT / "notebooks/forecast.ipynb").read_bytes())["cells"]
    (source,) = (cell["source"] for cell in cells if "reference" in cell["metadata"].get("tags", []))
    names = {"keras": keras, "layers": keras.layers}
    exec("".join(source), names)
    model = names["keras_network"](channels=channels, dropout=dropout, momentum=0.99)
    solver = keras.optimizers.get({"class_name": optimiser, "config": {"learning_rate": 1e-3}})
    model.compile(solver, "mse", steps_per_execution=steps_per_execution)
    return model


def restart(model: Any, weights: dict[str, np.ndarray]) -> None:
    """Give a Keras twin our initial weights and a fresh optimiser, so that its trace can be used again."""
    for variable, array in zip(model.trainable_weights, weights.values(), strict=True):
        variable.assign(array.reshape(variable.shape))
    for variable in model.optimizer.variables:
        if "learning_rate" not in variable.name:
            variable.assign(np.zeros(variable.shape))


def _series(number: int, months: int = 70, seed: int = 7) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    level = rng.uniform(1.5, 4, number) + np.cumsum(rng.normal(0.005, 0.05, (months, number)), axis=0)
    return pd.DataFrame(rng.poisson(np.exp(level)), pd.period_range("2010-01", periods=months, freq="M"))


def _training_sets(origins: int, epochs: float) -> tuple[Any, ...]:
    """The scaled windows at each origin: 40 at the first, and one more at each later one."""
    values = _series(1)[0].to_numpy(float)
    scaled = ((past := values[:n]) - past.min() for n in range(50, 50 + origins))
    runs = (np.lib.stride_tricks.sliding_window_view(past / past.max(), 11) for past in scaled)
    return [(rows[:, :10, None], rows[:, 10]) for rows in runs], max(round(epochs), 2)


def _final(losses: Any, targets: np.ndarray) -> float:
    return float(np.mean(losses[-max(len(losses) // 10, 1) :]) / targets.var())


def _ours(sets: list[Any], epochs: int) -> float:
    from railfault.forecast import paper_model

    return float(np.mean([_final(paper_model().fit_windows(x, y, epochs).trained.losses, y) for x, y in sets]))


def _ours_untraced(sets: list[Any], epochs: int) -> float:
    from railfault.training import traced_loop

    traced_loop.cache_clear()
    return _ours(sets, epochs)


def _initial() -> dict[str, np.ndarray]:
    from railfault.forecast import paper_model

    return paper_model().architecture().initial(np.random.default_rng(0))[0]


def _keras(sets: list[Any], epochs: int) -> float:
    model, losses = keras_twin(), []
    for x, y in sets:
        restart(model, _initial())
        losses.append(_final(model.fit(x, y, batch_size=_BATCH, epochs=epochs, verbose=0).history["loss"], y))
    return float(np.mean(losses))


_kept_twin = cache(keras_twin)


def _keras_tuned(sets: list[Any], epochs: int) -> float:
    """Ten calls into the graph, each of a tenth of the epochs, on a model that is already traced."""
    import tensorflow as tf

    ((x, y),) = sets
    rounds = min(10, epochs)
    steps = epochs // rounds * -(-len(x) // _BATCH)
    model = _kept_twin(steps_per_execution=steps)
    restart(model, _initial())
    batches = tf.data.Dataset.from_tensor_slices((x.astype("float32"), y.astype("float32"))).shuffle(len(x))
    fitted = model.fit(batches.batch(_BATCH).repeat(), steps_per_epoch=steps, epochs=rounds, verbose=0, shuffle=False)
    return _final(fitted.history["loss"], y)


def _next_month(model: Any, counts: pd.DataFrame) -> float:
    return float((model.fit(counts[:-1]).predict(12).iloc[0] - counts.iloc[-1]).abs().mean())


def _smoothers(counts: pd.DataFrame) -> float:
    from railfault.forecast import recommended_model

    return _next_month(recommended_model(), counts)


def _statsmodels(counts: pd.DataFrame) -> float:
    """Its quickest form, a level alone, with no choice among forms."""
    from statsmodels.tsa.exponential_smoothing.ets import ETSModel

    forecasts = [ETSModel(y[:-1]).fit(disp=False).forecast(12)[0] for y in counts.to_numpy(float).T]
    return float(np.abs(forecasts - counts.iloc[-1]).mean())


def _network_race(work: str, peer: str, target: float, inputs: Any, ours: Any, theirs: Any, first: float = 1) -> Race:
    return Race(work, peer, target, inputs, ours, theirs, lambda a, b: abs(a - b), "final loss ÷ variance", 0.1, first)


def _one_fit(scale: float) -> tuple[Any, ...]:
    return _training_sets(1, _EPOCHS * scale)


def _twenty_fits(scale: float) -> tuple[Any, ...]:
    return _training_sets(min(max(round(20 * scale), 1), 20), _EPOCHS * min(20 * scale, 1))


RACES = [
    _network_race("CNN+LSTM: one fit, with tracing", "Keras fit", 8, _one_fit, _ours_untraced, _keras),
    _network_race(
        "CNN+LSTM: the 20 fits of a backtest", "Keras fit, traced once", 25, _twenty_fits, _ours_untraced, _keras, 0.05
    ),
    _network_race(
        "CNN+LSTM: one fit, already traced", "Keras fit with steps_per_execution", 2, _one_fit, _ours, _keras_tuned
    ),
    Race(
        "Recommended forecast, 1,000 series",
        "statsmodels ETS",
        10,
        lambda scale: (_series(max(round(1000 * scale), 20)),),
        _smoothers,
        _statsmodels,
        lambda a, b: abs(a / b - 1),
        "next month's MAE, relative",
        0.1,
    ),
]


def _read(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault import forecast
    from railfault.tables import Ledger

    forecast.simulate_log(1, gates=2370 * scale).to_csv(path := folder / "log.csv", index=False)
    return lambda: forecast.read(path, ledger=Ledger())


def _read_wide(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault import forecast
    from railfault.tables import Ledger

    _series(300 * scale, months=24).add_prefix("part ").rename_axis("month").to_csv(path := folder / "wide.csv")
    return lambda: forecast.read(path, ledger=Ledger())


def _stock(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault import forecast

    counts = _series(100 * scale)
    return lambda: forecast.stock_backtest(forecast.recommended_model(), counts)


def _backtest(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault import forecast

    counts = _series(100 * scale)
    return lambda: forecast.backtest(forecast.recommended_model(), counts, levels=[0.8])


def _paper(scale: int, folder: Path) -> Callable[[], Any]:
    from railfault import forecast

    counts = _series(scale)
    return lambda: forecast.paper_model().fit(counts).predict(12)


GROWTH = [
    Growth("read (1 = 7,000 rows)", _read, (1, 10)),
    Growth("read a wide table (1 = 300 series)", _read_wide, (1, 10)),
    Growth("recommended backtest (1 = 100 series)", _backtest, (1, 10)),
    Growth("stock backtest (1 = 100 series)", _stock, (1, 10)),
    Growth("paper's model, epochs chosen (1 = one series)", _paper, (1, 10)),
]
