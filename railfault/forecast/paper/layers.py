"""Table 3's network as TensorFlow operations, with Keras's weight layout, initial values and defaults."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from railfault.training import Loss, evaluate, tf

_MOMENTUM = 0.99  # of batch normalisation
_EPSILON = 1e-3
ACTIVATIONS = {"relu": tf.nn.relu, "tanh": tf.tanh, "sigmoid": tf.sigmoid}


@dataclass(frozen=True)
class Architecture:
    """`depth` convolutions, then `lstm_layers` LSTMs and a sigmoid, then two linear layers. Either may be 0."""

    window: int
    channels: int
    depth: int
    filters: int
    kernel_size: int
    stride: int
    activation: str
    dropout: float
    lstm_layers: int
    lstm_units: int
    dense_units: int = 32

    def initial(self, rng: np.random.Generator) -> tuple[dict[str, np.ndarray], list[np.ndarray]]:
        """Named weights in layer order, and batch normalisation's state: its moving mean and variance, and their mass.

        Keras starts the averages at 0 and 1 with full mass. After the hundred or so steps that 40 windows give, that
        start would bias every forecast, so ours start with no mass.
        """

        def glorot(inputs: int, outputs: int, taps: int = 1) -> np.ndarray:
            return rng.uniform(-1, 1, (taps * inputs, outputs)) * np.sqrt(6 / (taps * (inputs + outputs)))

        weights = {}
        width = self.channels
        steps = self.window
        units = self.lstm_units
        for i in range(1, self.depth + 1):
            weights[f"Conv1D {i}/kernel"] = glorot(width, self.filters, self.kernel_size)
            weights[f"Conv1D {i}/bias"] = np.zeros(self.filters)
            if i == 1:
                weights["BatchNormalization/scale"] = np.ones(self.filters)
                weights["BatchNormalization/shift"] = np.zeros(self.filters)
            width = self.filters
            steps = len(self._reach(steps))
        for i in range(1, self.lstm_layers + 1):
            q, r = np.linalg.qr(rng.standard_normal((4 * units, units)))
            weights[f"LSTM {i}/kernel"] = glorot(width, 4 * units)
            weights[f"LSTM {i}/recurrent"] = (q * np.sign(np.diag(r))).T
            weights[f"LSTM {i}/bias"] = np.repeat([0.0, 1.0, 0.0, 0.0], units)  # the forget gate starts open
            width = units
        for i, (inputs, outputs) in enumerate([(steps * width, self.dense_units), (self.dense_units, 1)], 1):
            weights[f"Dense {i}/kernel"] = glorot(inputs, outputs)
            weights[f"Dense {i}/bias"] = np.zeros(outputs)
        return weights, [np.zeros(self.filters), np.zeros(self.filters), np.zeros(())] if self.depth else []

    def forward(self, weights: list[Any], state: list[Any], batch: list[Any], seed: Any) -> tuple[Any, list[Any]]:
        """One output for each window of `batch[0]` (windows × months × channels). Only a training step has a `seed`.

        Between layers, `x` holds a matrix of windows × features for each of `steps`, one below the other.
        """
        take: Callable[[int], Any] = partial(islice, iter(weights))
        months = self._reach(self.window) if self.depth else np.arange(self.window)[:, None]
        steps, width = months.shape
        x = tf.reshape(tf.transpose(tf.gather(batch[0], months, axis=1), [1, 0, 2, 3]), [-1, width * self.channels])
        for i in range(self.depth):  # a convolution is one matrix product over all patches
            if i == 0:
                x, state = self._normalise(_dense(x, *take(2)), state, seed, *take(2))
            else:
                below = tf.split(x, steps)
                patches = [tf.concat([below[t] for t in patch], 1) for patch in self._reach(steps)]
                steps = len(patches)
                x = _dense(tf.concat(patches, 0), *take(2))
            x = ACTIVATIONS[self.activation](x)
        outputs = [] if self.lstm_layers else tf.split(x, steps)
        for i in range(self.lstm_layers):  # Table 3's MaxPooling1D(1) would come first, and changes nothing
            outputs = _lstm(tf.concat(outputs, 0) if i else x, steps, *take(3))
        x = tf.concat(outputs, 1)
        x = tf.sigmoid(x) if self.lstm_layers else x
        return tf.reshape(_dense(_dense(x, *take(2)), *take(2)), [-1]), state

    def predict(self, weights: list[np.ndarray], state: list[np.ndarray], x: np.ndarray) -> np.ndarray:
        return evaluate(_forward(self), weights, state, [x])

    def __call__(self, weights: list[Any], state: list[Any], batch: list[Any], seed: Any) -> tuple[Any, list[Any]]:
        """The mean squared error of a batch of (windows, targets)."""
        output, state = self.forward(weights, state, batch, seed)
        return tf.nn.l2_loss(output - batch[1]) * (2 / tf.cast(tf.size(output), tf.float32)), state

    def _reach(self, steps: int) -> np.ndarray:
        """For each position of a filter, the steps under it."""
        return sliding_window_view(np.arange(steps), self.kernel_size)[:: self.stride]

    def _normalise(self, x: Any, state: list[Any], seed: Any, scale: Any, shift: Any) -> tuple[Any, list[Any]]:
        """Dropout, then batch normalisation."""
        if seed is None:
            mean, variance, mass = state
            return tf.nn.batch_normalization(x, mean / mass, variance / mass, shift, scale, _EPSILON), state
        if self.dropout:
            kept = tf.raw_ops.StatelessRandomUniform(shape=tf.shape(x), seed=seed) >= self.dropout
            x *= tf.cast(kept, tf.float32) * (1 / (1 - self.dropout))
        rows = tf.cast(tf.size(x), tf.float32) / self.filters
        fused = tf.raw_ops.FusedBatchNormV3(
            x=tf.reshape(x, [-1, 1, 1, self.filters]), scale=scale, offset=shift, mean=[], variance=[], epsilon=_EPSILON
        )
        moments = fused.batch_mean, fused.batch_variance * ((rows - 1) / rows), 1.0  # Keras divides by n
        state = [_MOMENTUM * old + (1 - _MOMENTUM) * new for old, new in zip(state, moments)]
        return tf.reshape(fused.y, [-1, self.filters]), state


def _dense(x: Any, kernel: Any, bias: Any) -> Any:
    return tf.nn.bias_add(x @ kernel, bias)


def _lstm(x: Any, steps: int, kernel: Any, recurrent: Any, bias: Any) -> list[Any]:
    """Each step's output. The memory starts at zero, so the first needs neither `recurrent` nor the forget gate."""
    outputs: list[Any] = []
    memory: Any = None
    for gates in tf.split(_dense(x, kernel, bias), steps):
        if outputs:
            gates = tf.add_n([gates, outputs[-1] @ recurrent])  # unlike +, it does not broadcast: a simpler gradient
        input_gate, forget_gate, candidate, output_gate = tf.split(gates, 4, 1)
        admitted = tf.sigmoid(input_gate) * tf.tanh(candidate)
        memory = tf.add_n([admitted, tf.sigmoid(forget_gate) * memory]) if outputs else admitted
        outputs.append(tf.sigmoid(output_gate) * tf.tanh(memory))
    return outputs


@lru_cache(maxsize=32)
def _forward(architecture: Architecture) -> Loss:
    """One method object for equal architectures, so that they share a trace."""
    return architecture.forward
