"""The training loop that every network shares: all epochs in one TensorFlow graph, traced once per architecture.

At the papers' sizes Keras `fit` spends nearly all its time between steps. The updates here are the same as Keras's.
Importing this module loads TensorFlow, so models import it when they first need it.
"""

import math
import os
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from railfault import InputError

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")  # faster here, and the weights do not depend on the core count

import tensorflow as tf

# loss(weights, state, batch, seed) -> (scalar loss, new state). `state` is carried along but not trained, as batch
# normalisation's averages are, and `seed` is a new pair of integers at each step, for stateless random operations.
# On validation data the seed is None.
Loss = Callable[[list[Any], list[Any], list[Any], Any], tuple[Any, list[Any]]]
Shapes = tuple[tuple[int, ...], ...]

_EPSILON = 1e-7
_EXECUTOR = "SINGLE_THREADED_EXECUTOR"  # handing such small operations to a thread pool costs more than doing them
_one_at_a_time = threading.Lock()  # a traced loop owns its variables


class Trained(NamedTuple):
    weights: list[np.ndarray]
    state: list[np.ndarray]
    losses: np.ndarray  # the mean over the batches of each epoch
    validation_losses: np.ndarray  # after each epoch; empty without validation data


class _Layout(NamedTuple):
    """The shapes that a trace depends on."""

    weights: Shapes
    state: Shapes
    row: Shapes  # of each array of the data

    @property
    def specs(self) -> tuple[list[Any], list[Any]]:
        """Of the state, and of data with any number of rows."""
        return [tf.TensorSpec(shape) for shape in self.state], [tf.TensorSpec((None, *shape)) for shape in self.row]


def _adam(weights: Any, first: Any, second: Any, gradient: Any, rate: Any, step: Any) -> None:
    steps = tf.cast(step + 1, tf.float32)
    tf.raw_ops.ResourceApplyAdam(
        var=weights.handle, m=first.handle, v=second.handle, beta1_power=0.9**steps, beta2_power=0.999**steps,
        lr=rate, beta1=0.9, beta2=0.999, epsilon=_EPSILON, grad=gradient,
    )  # fmt: skip


def _rmsprop(weights: Any, first: Any, second: Any, gradient: Any, rate: Any, step: Any) -> None:
    mean_square = second.assign(0.9 * second + 0.1 * tf.square(gradient))
    weights.assign_sub(rate * gradient * tf.math.rsqrt(mean_square + _EPSILON))


def _sgd(weights: Any, first: Any, second: Any, gradient: Any, rate: Any, step: Any) -> None:
    weights.assign_sub(rate * gradient)


OPTIMISERS: dict[str, Callable[..., None]] = {"adam": _adam, "rmsprop": _rmsprop, "sgd": _sgd}


def _padded(shape: tuple[int, ...]) -> int:
    """An array's room in the flat vector. TensorFlow splits that without copying only at multiples of 64 bytes."""
    return math.ceil(math.prod(shape) / 16) * 16


def _flat(arrays: Sequence[np.ndarray]) -> Any:
    """All the weights as one vector, since each further tensor costs time in every trace, call and update."""
    padding = [np.zeros(_padded(array.shape) - array.size) for array in arrays]
    return tf.constant(np.concatenate(list(chain(*zip(arrays, padding))), axis=None, dtype=np.float32))


def _shaped(flat: Any, shapes: Shapes) -> list[Any]:
    arrays = []
    for part, shape in zip(tf.split(flat, list(map(_padded, shapes))), shapes):
        size = math.prod(shape)
        exact = part if part.shape == [size] else part[:size]
        arrays.append(exact if exact.shape == shape else tf.reshape(exact, shape))
    return arrays


def _tensors(arrays: Sequence[np.ndarray]) -> list[Any]:
    return [tf.constant(np.asarray(array, np.float32)) for array in arrays]


def _layout(weights: Sequence[np.ndarray], state: Sequence[np.ndarray], data: Sequence[np.ndarray]) -> _Layout:
    rows = tuple(array.shape[1:] for array in data)
    return _Layout(tuple(map(np.shape, weights)), tuple(map(np.shape, state)), rows)


def _traced(function: Callable[..., Any], *signature: Any) -> Any:
    return tf.function(function, autograph=False).get_concrete_function(*signature)


@lru_cache(maxsize=32)
def _traced_output(function: Loss, layout: _Layout) -> Any:
    def output(weights: Any, state: Any, data: Any) -> Any:
        return function(_shaped(weights, layout.weights), state, data, None)[0]

    return _traced(output, tf.TensorSpec([None]), *layout.specs)


def evaluate(
    function: Loss, weights: Sequence[np.ndarray], state: Sequence[np.ndarray], data: Sequence[np.ndarray]
) -> np.ndarray:
    """The first result of `function`, which is called like a loss on validation data, and traced once likewise."""
    with tf.experimental.function_executor_type(_EXECUTOR):
        traced = _traced_output(function, _layout(weights, state, data))
        return traced(_flat(weights), _tensors(state), _tensors(data)).numpy()


class _Loop:
    """The traced training of one network, with its variables: the weights and their two moments.

    A `schedule` is the learning rate, the seed, the order of the rows, and where each step's rows begin in that order.
    """

    def __init__(self, loss: Loss, optimiser: str, layout: _Layout) -> None:
        self.loss = loss
        self.update = OPTIMISERS[optimiser]
        self.layout = layout
        self.variables = [tf.Variable(tf.zeros(sum(map(_padded, layout.weights)))) for _ in range(3)]
        state, data = layout.specs
        integer = tf.TensorSpec([], tf.int32)
        schedule = [tf.TensorSpec([]), integer, tf.TensorSpec([None], tf.int32), tf.TensorSpec([None, 1], tf.int32)]
        self.signature = state, data, schedule, integer, integer
        self.steps = _traced(self._steps, *self.signature)

    @cached_property
    def validated(self) -> Any:
        return _traced(self._validated, *self.signature, self.layout.specs[1])

    def _steps(self, state: Any, data: Any, schedule: Any, first: Any, count: Any) -> Any:
        rate, seed, order, edges = schedule
        sizes = edges[1:] - edges[:-1]

        def step(i: Any, state: Any, losses: Any) -> Any:
            rows = tf.slice(order, tf.gather(edges, i), tf.gather(sizes, i))
            batch = [tf.gather(array, rows) for array in data]
            weights = self.variables[0].value()
            value, state = self.loss(_shaped(weights, self.layout.weights), state, batch, tf.stack([seed, i]))
            self.update(*self.variables, tf.gradients(value, weights)[0], rate, i)
            return i + 1, state, losses.write(i - first, value)

        last = first + count
        losses = tf.TensorArray(tf.float32, size=count, element_shape=())
        _, state, losses = tf.while_loop(lambda i, *_: i < last, step, (first, state, losses), parallel_iterations=1)
        return state, losses.stack()

    def _validated(self, state: Any, data: Any, schedule: Any, epochs: Any, batches: Any, held_out: Any) -> Any:
        def epoch(i: Any, state: Any, losses: Any, scores: Any) -> Any:
            state, latest = self.steps(state, data, schedule, i * batches, batches)
            score = _traced_output(self.loss, self.layout)(self.variables[0].value(), state, held_out)
            return i + 1, state, losses.write(i, latest), scores.write(i, score)

        start = 0, state, tf.TensorArray(tf.float32, size=epochs), tf.TensorArray(tf.float32, size=epochs)
        _, state, losses, scores = tf.while_loop(lambda i, *_: i < epochs, epoch, start, parallel_iterations=1)
        return state, losses.stack(), scores.stack()


traced_loop = lru_cache(maxsize=32)(_Loop)


def train(
    loss: Loss,
    weights: Sequence[np.ndarray],
    data: Sequence[np.ndarray],
    *,
    epochs: int,
    batch_size: int,
    learning_rate: float = 1e-3,
    optimiser: str = "adam",
    state: Sequence[np.ndarray] = (),
    validation: Sequence[np.ndarray] = (),
    shuffle: bool = True,
    seed: int = 0,
) -> Trained:
    """Minimise `loss` over mini-batches of the rows of `data`, starting from `weights`. Everything is float32.

    Equal (and hashable) `loss` objects share one trace whatever the number of rows, so pass a function or a frozen
    dataclass, not a new closure. `validation` is laid out like `data`, and is scored after each epoch.
    """
    if optimiser not in OPTIMISERS:
        raise InputError(f"Unknown optimiser {optimiser!r}. Choose from {', '.join(OPTIMISERS)}.")
    if epochs < 1 or batch_size < 1:
        raise InputError("epochs and batch_size must be at least 1.")
    rows = len(data[0])
    rng = np.random.default_rng(seed)
    order = np.tile(np.arange(rows, dtype=np.int32), (epochs, 1))
    order = rng.permuted(order, axis=1) if shuffle else order
    starts = np.arange(0, rows, batch_size)
    edges = np.append(np.arange(epochs)[:, None] * rows + starts, epochs * rows).astype(np.int32)
    schedule = np.float32(learning_rate), np.int32(rng.integers(2**31)), order.ravel(), edges[:, None]
    given = _tensors(state), _tensors(data), list(map(tf.constant, schedule))
    layout = _layout(weights, state, data)
    with _one_at_a_time, tf.experimental.function_executor_type(_EXECUTOR):
        loop = traced_loop(loss, optimiser, layout)
        flat, *moments = loop.variables
        flat.assign(_flat(weights))
        for moment in moments:
            moment.assign(tf.zeros_like(flat))
        scores: Any = []
        if validation:
            new_state, losses, scores = loop.validated(
                *given, *map(tf.constant, (epochs, len(starts))), _tensors(validation)
            )
        else:
            new_state, losses = loop.steps(*given, *map(tf.constant, (0, epochs * len(starts))))
        parts = np.split(flat.numpy(), np.cumsum(list(map(_padded, layout.weights))))
    new_weights = [part[: math.prod(shape)].reshape(shape) for part, shape in zip(parts, layout.weights)]
    per_epoch = np.average(losses.numpy().reshape(epochs, -1), axis=1, weights=np.diff(starts, append=rows))
    return Trained(new_weights, [array.numpy() for array in new_state], per_epoch, np.array(scores))
