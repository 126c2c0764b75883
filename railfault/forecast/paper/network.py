"""The paper's CNN+LSTM, and each half of it alone."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from railfault import InputError
from railfault.forecast.data.forecaster import Forecaster

if TYPE_CHECKING:
    from railfault.forecast.paper.layers import Architecture

MAX_SERIES = 200  # a network for each


class WindowTooShort(InputError):
    """The convolutions reach over more months than the window holds."""


def windows(values: Any, window: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """Every run of `window` months (windows × months × channels), and the first channel in the month after it."""
    values = np.asarray(values, float).reshape(len(values), -1)
    return sliding_window_view(values[:-1], window, axis=0).swapaxes(1, 2), values[window:, 0]


class CnnLstm(Forecaster):
    """Table 3's network, one per series, on values scaled to 0–1 by the training months.

    `depth=0` is the LSTM alone and `lstm_layers=0` the CNN alone. `use_fields` adds the record fields as channels.
    Beyond one month ahead the network reads its own forecasts, and the fields stay at their last values.
    """

    def __init__(
        self,
        window: int = 10,
        depth: int = 2,
        filters: int = 32,
        kernel_size: int = 5,
        stride: int = 1,
        activation: str = "relu",
        dropout: float = 0.01,
        lstm_layers: int = 2,
        lstm_units: int = 64,
        optimiser: str = "adam",
        learning_rate: float = 0.001,
        batch_size: int = 32,
        epochs: int = 200,
        use_fields: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.window = window
        self.depth = depth
        self.filters = filters
        self.kernel_size = kernel_size
        self.stride = stride
        self.activation = activation
        self.dropout = dropout
        self.lstm_layers = lstm_layers
        self.lstm_units = lstm_units
        self.optimiser = optimiser
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.epochs = epochs
        self.use_fields = use_fields
        self.random_state = random_state

    @property
    def months_needed(self) -> int:
        return self.window + 2

    def architecture(self, channels: int = 1) -> "Architecture":
        from railfault.forecast.paper.layers import ACTIVATIONS, Architecture

        reach = 1 + (self.kernel_size - 1) * sum(self.stride**i for i in range(self.depth))
        if reach > self.window:
            raise WindowTooShort(
                f"This depth, kernel_size and stride need a window of at least {reach}, not {self.window}."
            )
        if self.activation not in ACTIVATIONS:
            raise InputError(f"Unknown activation {self.activation!r}. Choose from {', '.join(ACTIVATIONS)}.")
        sizes = {name: value for name, value in self.get_params().items() if name in Architecture.__annotations__}
        return Architecture(channels=channels, **sizes)

    def layer_sizes(self) -> pd.Series:
        """The number of parameters in each layer, batch normalisation's moving averages included."""
        weights, state = self.architecture().initial(np.random.default_rng(0))
        sizes = [(name.split("/")[0], array.size) for name, array in weights.items()]
        sizes += [("BatchNormalization", array.size) for array in state]
        return pd.DataFrame(sizes, columns=["layer", "parameters"]).groupby("layer", sort=False).parameters.sum()

    def fit_windows(self, inputs: np.ndarray, targets: np.ndarray) -> dict[str, Any]:
        """One trained network, as NumPy arrays, from the output of `windows`. These alone set the scaling."""
        from railfault.training import train

        low, high = inputs.min(axis=(0, 1)), inputs.max(axis=(0, 1))
        low[0], high[0] = min(low[0], targets.min()), max(high[0], targets.max())
        span, rng = np.where(high > low, high - low, 1), np.random.default_rng(self.random_state)
        architecture = self.architecture(inputs.shape[2])
        weights, state = architecture.initial(rng)
        trained = train(
            architecture, list(weights.values()), [(inputs - low) / span, (targets - low[0]) / span[0]], state=state,
            epochs=self.epochs, batch_size=self.batch_size, learning_rate=self.learning_rate, optimiser=self.optimiser,
            seed=int(rng.integers(2**31)),
        )  # fmt: skip
        state = architecture.settled(trained.state, self.epochs * -(-len(inputs) // self.batch_size))
        return trained._asdict() | {"state": state, "low": low, "span": span, "output_span": high[0] - low[0]}

    def predict_windows(self, network: dict[str, Any], inputs: np.ndarray) -> np.ndarray:
        scaled = (inputs - network["low"]) / network["span"]
        output = self.architecture(inputs.shape[2]).predict(network["weights"], network["state"], scaled)
        return np.maximum(network["low"][0] + network["output_span"] * output, 0)

    def _channels(self, series: np.ndarray) -> np.ndarray:
        if not self.use_fields:
            return series[:, None]
        assert self.fields_ is not None
        return np.column_stack([series, self.fields_.reindex(self.counts_.index).fillna(self.field_means_)])

    def _fit(self, values: np.ndarray) -> None:
        if values.shape[1] > MAX_SERIES:
            raise InputError(f"The paper's model trains a network per series, and takes at most {MAX_SERIES} series.")
        if self.use_fields:
            if self.fields_ is None:
                raise InputError("use_fields needs a motor current, gap or noise column in the records.")
            self.field_means_ = self.fields_.reindex(self.counts_.index).mean().fillna(0)
        self.networks_ = [self.fit_windows(*windows(self._channels(series), self.window)) for series in values.T]

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        forecasts = np.empty((horizon, values.shape[1]))
        for i, network in enumerate(self.networks_):
            recent = self._channels(values[:, i])[-self.window :]
            for step in range(horizon):
                forecasts[step, i] = self.predict_windows(network, recent[None])[0]
                recent = np.vstack([recent[1:], [forecasts[step, i], *recent[-1, 1:]]])
        return forecasts
