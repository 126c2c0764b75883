"""The paper's CNN+LSTM, and each half of it alone."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d

from railfault import InputError, limits
from railfault.forecast.data.forecaster import Forecaster
from railfault.language import tr

if TYPE_CHECKING:
    from railfault.forecast.paper.layers import Architecture
    from railfault.training import Trained

_HELD_OUT = 0.2  # the share of the windows, the latest, on which the epochs are chosen
_VALIDATED = 20  # series that have a say in that


class Network(NamedTuple):
    """One trained network, with the least and the greatest value of each channel that it was trained on."""

    trained: "Trained"
    low: np.ndarray
    high: np.ndarray


def _scaled(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    return (values - low) / np.where(high > low, high - low, 1)


def windows(values: Any, window: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """Every run of `window` months of `values` (windows × months × channels), and the first channel a month later."""
    values = np.asarray(values, float).reshape(len(values), -1)
    return sliding_window_view(values[:-1], window, axis=0).swapaxes(1, 2), values[window:, 0]


@dataclass(eq=False, repr=False)
class CnnLstm(Forecaster):
    """Table 3's network, one per series, on values scaled to 0–1 by the training months.

    Beyond one month ahead the network reads its own forecasts, and the fields stay at their last values.

    Parameters
    ----------
    window : int
        The months read for one forecast.
    depth, filters, kernel_size, stride : int
        The convolution layers, the filters in each, the months under a filter, and the months between its positions.
        `depth=0` is the LSTM alone.
    activation : {"relu", "tanh", "sigmoid"}
        After each convolution.
    dropout : float
        After the first convolution.
    lstm_layers, lstm_units : int
        The LSTM layers, and the units in each. `lstm_layers=0` is the CNN alone.
    optimiser : {"adam", "rmsprop", "sgd"}
        With Keras's defaults.
    learning_rate, batch_size : float, int
        The optimiser's step size, and the windows in each of its steps.
    epochs : int, optional
        By default, the number with the least loss on the latest fifth of the windows, after training on the rest.
    use_fields : bool
        Whether the record fields are further channels.
    random_state : int, optional
        Of the initial weights, the batches and the dropout.
    max_epochs : int
        The most that validation may choose.

    Attributes
    ----------
    curves_ : DataFrame
        The `loss_curves` on which the epochs were chosen, if they were.
    epochs_ : int
        The epochs that each network was trained for, on all its windows.
    """

    window: int = 10
    depth: int = 2
    filters: int = 32
    kernel_size: int = 5
    stride: int = 1
    activation: str = "relu"
    dropout: float = 0.01
    lstm_layers: int = 2
    lstm_units: int = 64
    optimiser: str = "adam"
    learning_rate: float = 0.001
    batch_size: int = 32
    epochs: int | None = None
    use_fields: bool = False
    random_state: int | None = 0
    max_epochs: int = 100

    slow = True

    @property
    def periods_needed(self) -> int:  # type: ignore[override]
        return self.window + 2

    def architecture(self, channels: int = 1) -> "Architecture":
        from railfault.forecast.paper.layers import ACTIVATIONS, Architecture

        reach = 1 + (self.kernel_size - 1) * sum(self.stride**i for i in range(self.depth))
        if reach > self.window:
            raise InputError(
                f"This depth, kernel_size and stride need a window of at least {reach}, not {self.window}."
            )
        if self.activation not in ACTIVATIONS:
            raise InputError(f"Unknown activation {self.activation!r}. Choose from {', '.join(ACTIVATIONS)}.")
        sizes = {name: value for name, value in vars(self).items() if name in Architecture.__annotations__}
        return Architecture(channels=channels, **sizes)

    def layer_sizes(self) -> pd.Series:
        """The number of parameters in each layer, batch normalisation's moving averages included."""
        weights, state = self.architecture().initial(np.random.default_rng(0))
        sizes = [(name.split("/")[0], array.size) for name, array in weights.items()]
        sizes += [("BatchNormalization", array.size) for array in state[:2]]
        return pd.DataFrame(sizes, columns=["layer", "parameters"]).groupby("layer", sort=False).parameters.sum()

    def fit_windows(self, inputs: np.ndarray, targets: np.ndarray, epochs: int, held_out: int = 0) -> Network:
        """Train on the output of `windows`, less the last `held_out`, which are only scored and set no scaling."""
        from railfault.training import train

        n = len(inputs) - held_out
        low = inputs[:n].min(axis=(0, 1))
        high = inputs[:n].max(axis=(0, 1))
        low[0] = min(low[0], targets[:n].min())
        high[0] = max(high[0], targets[:n].max())
        x = _scaled(inputs, low, high)
        y = _scaled(targets, low[0], high[0])
        rng = np.random.default_rng(self.random_state)
        architecture = self.architecture(inputs.shape[2])
        weights, state = architecture.initial(rng)
        trained = train(
            architecture,
            list(weights.values()),
            [x[:n], y[:n]],
            validation=[x[n:], y[n:]] if held_out else [],
            state=state,
            epochs=epochs,
            batch_size=-(-self.batch_size * n // len(inputs)),  # as many steps in an epoch as with all the windows
            learning_rate=self.learning_rate,
            optimiser=self.optimiser,
            seed=int(rng.integers(2**31)),
        )
        return Network(trained, low, high)

    def predict_windows(self, network: Network, inputs: np.ndarray) -> np.ndarray:
        trained, low, high = network
        output = self.architecture(inputs.shape[2]).predict(trained.weights, trained.state, _scaled(inputs, low, high))
        return np.maximum(low[0] + (high[0] - low[0]) * output, 0)

    def loss_curves(self, examples: list[tuple[np.ndarray, np.ndarray]]) -> pd.DataFrame:
        """The training and validation loss by epoch, as geometric means over the `windows` of several series."""
        curves = []
        for inputs, targets in examples:
            held_out = max(round(_HELD_OUT * len(inputs)), 1)
            trained = self.fit_windows(inputs, targets, self.max_epochs, held_out).trained
            curves.append(np.column_stack([trained.losses, trained.validation_losses]))
        mean = np.exp(np.log(np.maximum(curves, 1e-4)).mean(axis=0))
        return pd.DataFrame(mean, pd.RangeIndex(1, len(mean) + 1, name="epoch"), ["training", "validation"])

    def tuned_params(self) -> dict[str, Any]:
        return {"epochs": self.epochs_}

    def _channels(self, series: np.ndarray) -> np.ndarray:
        if not self.use_fields:
            return series[:, None]
        assert self.fields_ is not None
        return np.column_stack([series, self.fields_.reindex(self.counts_.index).fillna(self.field_means_)])

    def _fit(self, values: np.ndarray) -> None:
        if values.shape[1] > limits.FORECAST_NETWORKS:
            message = tr("The paper's model trains a network per series, and takes at most {limit} series.")
            raise InputError(message.format(limit=limits.FORECAST_NETWORKS))
        if self.use_fields:
            if self.fields_ is None:
                raise InputError(tr("use_fields needs a motor current, gap or noise column in the records."))
            self.field_means_ = self.fields_.reindex(self.counts_.index).mean().fillna(0)
        examples = [windows(self._channels(series), self.window) for series in values.T]
        self.epochs_ = self.epochs
        if self.epochs_ is None:
            self.curves_ = self.loss_curves(examples[:_VALIDATED])
            # A few windows give a jagged curve, so its least is sought in a running mean.
            self.epochs_ = int(uniform_filter1d(self.curves_.validation, 9, mode="nearest").argmin()) + 1
        self.networks_ = [self.fit_windows(inputs, targets, self.epochs_) for inputs, targets in examples]

    def _predict(self, values: np.ndarray, horizon: int) -> np.ndarray:
        forecasts = np.empty((horizon, values.shape[1]))
        for i, network in enumerate(self.networks_):
            recent = self._channels(values[:, i])[-self.window :]
            for step in range(horizon):
                forecasts[step, i] = self.predict_windows(network, recent[None])[0]
                recent = np.vstack([recent[1:], [forecasts[step, i], *recent[-1, 1:]]])
        return forecasts
