"""Table 3's network as TensorFlow operations, with Keras's initial values and defaults."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from railfault.training import tf

_MOMENTUM, _EPSILON = 0.99, 1e-3  # of batch normalisation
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
        """Named weights in layer order, and batch normalisation's moving mean and variance."""

        def glorot(inputs: int, outputs: int, taps: int = 1) -> np.ndarray:
            return rng.uniform(-1, 1, (taps * inputs, outputs)) * np.sqrt(6 / (taps * (inputs + outputs)))

        weights, width, steps, units = {}, self.channels, self.window, self.lstm_units
        for i in range(1, self.depth + 1):
            weights[f"Conv1D {i}/kernel"] = glorot(width, self.filters, self.kernel_size)
            weights[f"Conv1D {i}/bias"] = np.zeros(self.filters)
            if i == 1:
                weights["BatchNormalization/scale"] = np.ones(self.filters)
                weights["BatchNormalization/shift"] = np.zeros(self.filters)
            width, steps = self.filters, (steps - self.kernel_size) // self.stride + 1
        for i in range(1, self.lstm_layers + 1):
            q, r = np.linalg.qr(rng.standard_normal((4 * units, units)))
            weights[f"LSTM {i}/kernel"] = np.vstack([glorot(width, 4 * units), (q * np.sign(np.diag(r))).T])
            weights[f"LSTM {i}/bias"] = np.repeat([0.0, 0.0, 1.0, 0.0], units)  # the forget gate starts open
            width = units
        for i, (inputs, outputs) in enumerate([(steps * width, self.dense_units), (self.dense_units, 1)], 1):
            weights[f"Dense {i}/kernel"], weights[f"Dense {i}/bias"] = glorot(inputs, outputs), np.zeros(outputs)
        return weights, [np.zeros(self.filters), np.zeros(self.filters)] if self.depth else []

    def forward(self, weights: list[Any], state: list[Any], x: Any, seed: Any = None) -> tuple[Any, list[Any]]:
        """One output per window of `x` (windows × months × channels). A `seed` means that this is a training step."""
        layers = iter(zip(weights[::2], weights[1::2]))
        x, steps = tf.transpose(x, [1, 0, 2]), self.window  # time first, as the fused LSTM wants it
        for i in range(self.depth):
            x, steps = self._convolve(x, steps, *next(layers))
            if i == 0:
                x, state = self._normalise(x, state, *next(layers), seed)
            x = tf.reshape(ACTIVATIONS[self.activation](x), [steps, -1, self.filters])
        for _ in range(self.lstm_layers):  # Table 3's MaxPooling1D(1) would come first, and changes nothing
            x = self._lstm(x, steps, *next(layers))
        x = tf.sigmoid(x) if self.lstm_layers else x
        x = tf.reshape(tf.transpose(x, [1, 0, 2]), [-1, steps * x.shape[2]])
        for kernel, bias in layers:
            x = tf.nn.bias_add(x @ kernel, bias)
        return tf.reshape(x, [-1]), state

    def settled(self, state: list[np.ndarray], steps: int) -> list[np.ndarray]:
        """The moving averages without the share of their starting value.

        Keras leaves that share in. After the few hundred steps that 40 windows give, it would bias every forecast.
        """
        return [average / np.float32(1 - _MOMENTUM**steps) for average in state]

    def predict(self, weights: list[np.ndarray], state: list[np.ndarray], x: np.ndarray) -> np.ndarray:
        return _traced(self)(weights, state, x.astype(np.float32)).numpy()

    def __call__(self, weights: list[Any], state: list[Any], batch: list[Any], seed: Any) -> tuple[Any, list[Any]]:
        """The mean squared error of a batch of (windows, targets)."""
        output, state = self.forward(weights, state, batch[0], seed)
        return tf.reduce_mean(tf.square(output - batch[1])), state

    def _convolve(self, x: Any, steps: int, kernel: Any, bias: Any) -> tuple[Any, int]:
        """A convolution without padding, as one matrix product over the patches."""
        months = tf.unstack(x, steps)
        starts = range(0, steps - self.kernel_size + 1, self.stride)
        patches = tf.concat([tf.concat(months[t : t + self.kernel_size], 1) for t in starts], 0)
        return tf.nn.bias_add(patches @ kernel, bias), len(starts)

    def _normalise(self, x: Any, state: list[Any], scale: Any, shift: Any, seed: Any) -> tuple[Any, list[Any]]:
        """Dropout, then batch normalisation."""
        moments = state
        if seed is not None:
            if self.dropout:
                kept = tf.random.stateless_uniform(tf.shape(x), seed, alg="philox") >= self.dropout
                x *= tf.cast(kept, tf.float32) / (1 - self.dropout)
            moments = tf.nn.moments(x, 0)
            state = [_MOMENTUM * old + (1 - _MOMENTUM) * new for old, new in zip(state, moments)]
        return tf.nn.batch_normalization(x, *moments, shift, scale, _EPSILON), state

    def _lstm(self, x: Any, steps: int, kernel: Any, bias: Any) -> Any:
        start, peephole = tf.zeros([tf.shape(x)[1], self.lstm_units]), tf.zeros(self.lstm_units)
        # Its gates are in the order input, cell, forget, output. BlockLSTMV2 has Keras's order, and wrong gradients.
        return tf.raw_ops.BlockLSTM(
            seq_len_max=tf.constant(steps, tf.int64), x=x, cs_prev=start, h_prev=start,
            w=kernel, wci=peephole, wcf=peephole, wco=peephole, b=bias, forget_bias=0, cell_clip=-1,
        ).h  # fmt: skip


@lru_cache(maxsize=16)
def _traced(architecture: Architecture) -> Any:
    return tf.function(lambda *arrays: architecture.forward(*arrays)[0], autograph=False, reduce_retracing=True)
