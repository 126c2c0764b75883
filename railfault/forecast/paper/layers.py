"""Table 3's network as TensorFlow operations, with Keras's weight layout, initial values and defaults."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np

from railfault.training import tf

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
            steps = (steps - self.kernel_size) // self.stride + 1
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

    def forward(self, weights: list[Any], state: list[Any], x: Any, seed: Any = None) -> tuple[Any, list[Any]]:
        """One output per window of `x` (windows × months × channels). A `seed` means that this is a training step."""
        take: Callable[[int], Any] = partial(islice, iter(weights))
        steps = tf.unstack(x, self.window, axis=1)  # between layers, a matrix of windows × features for each step
        for i in range(self.depth):
            x, length = self._convolve(steps, *take(2))
            if i == 0:
                x, state = self._normalise(x, state, seed, *take(2))
            steps = tf.split(ACTIVATIONS[self.activation](x), length)
        for _ in range(self.lstm_layers):  # Table 3's MaxPooling1D(1) would come first, and changes nothing
            steps = self._lstm(steps, *take(3))
        x = tf.concat(steps, 1)
        x = tf.sigmoid(x) if self.lstm_layers else x
        for kernel, bias in (take(2), take(2)):
            x = tf.nn.bias_add(x @ kernel, bias)
        return tf.reshape(x, [-1]), state

    def predict(self, weights: list[np.ndarray], state: list[np.ndarray], x: np.ndarray) -> np.ndarray:
        return _traced(self)(weights, state, x.astype(np.float32)).numpy()

    def __call__(self, weights: list[Any], state: list[Any], batch: list[Any], seed: Any) -> tuple[Any, list[Any]]:
        """The mean squared error of a batch of (windows, targets)."""
        output, state = self.forward(weights, state, batch[0], seed)
        return tf.reduce_mean(tf.square(output - batch[1])), state

    def _convolve(self, steps: list[Any], kernel: Any, bias: Any) -> tuple[Any, int]:
        """A convolution without padding, as one matrix product over all patches, and its number of steps."""
        starts = range(0, len(steps) - self.kernel_size + 1, self.stride)
        patches = tf.concat([tf.concat(steps[t : t + self.kernel_size], 1) for t in starts], 0)
        return tf.nn.bias_add(patches @ kernel, bias), len(starts)

    def _normalise(self, x: Any, state: list[Any], seed: Any, scale: Any, shift: Any) -> tuple[Any, list[Any]]:
        """Dropout, then batch normalisation."""
        if seed is None:
            mean, variance, mass = state
            return tf.nn.batch_normalization(x, mean / mass, variance / mass, shift, scale, _EPSILON), state
        if self.dropout:
            kept = tf.random.stateless_uniform(tf.shape(x), seed, alg="philox") >= self.dropout
            x *= tf.cast(kept, tf.float32) / (1 - self.dropout)
        rows = tf.cast(tf.shape(x)[0], tf.float32)
        fused = tf.raw_ops.FusedBatchNormV3(
            x=tf.reshape(x, [-1, 1, 1, self.filters]), scale=scale, offset=shift, mean=[], variance=[], epsilon=_EPSILON
        )
        moments = fused.batch_mean, fused.batch_variance * ((rows - 1) / rows), 1.0  # Keras divides by n
        state = [_MOMENTUM * old + (1 - _MOMENTUM) * new for old, new in zip(state, moments)]
        return tf.reshape(fused.y, [-1, self.filters]), state

    def _lstm(self, steps: list[Any], kernel: Any, recurrent: Any, bias: Any) -> list[Any]:
        """The memory starts at zero, so the first step needs neither the recurrent kernel nor the forget gate."""
        outputs: list[Any] = []
        memory: Any = None
        for gates in tf.split(tf.nn.bias_add(tf.concat(steps, 0) @ kernel, bias), len(steps)):
            if outputs:
                gates += outputs[-1] @ recurrent
            input_gate, forget_gate, candidate, output_gate = tf.split(gates, 4, 1)
            admitted = tf.sigmoid(input_gate) * tf.tanh(candidate)
            memory = admitted + tf.sigmoid(forget_gate) * memory if outputs else admitted
            outputs.append(tf.sigmoid(output_gate) * tf.tanh(memory))
        return outputs


@lru_cache(maxsize=32)
def _traced(architecture: Architecture) -> Any:
    return tf.function(lambda *arrays: architecture.forward(*arrays)[0], autograph=False, reduce_retracing=True)
