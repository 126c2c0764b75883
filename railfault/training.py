"""The training loop that every network shares: all epochs in one TensorFlow graph, traced once per architecture.

At the papers' sizes Keras `fit` spends nearly all its time between steps. The updates here are the same as Keras's.
Importing this module loads TensorFlow, so models import it when they first need it.
"""

import os
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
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
Shapes = tuple[tuple[int | None, ...], ...]

_EPSILON = 1e-7
_one_at_a_time = threading.Lock()  # a traced loop owns its variables


class Trained(NamedTuple):
    weights: list[np.ndarray]
    state: list[np.ndarray]
    losses: np.ndarray  # the mean over the batches of each epoch
    validation_losses: np.ndarray  # after each epoch; empty without validation data


def _adam(weight: Any, first: Any, second: Any, gradient: Any, rate: Any, powers: Any) -> None:
    tf.raw_ops.ResourceApplyAdam(
        var=weight.handle, m=first.handle, v=second.handle, beta1_power=powers[0], beta2_power=powers[1],
        lr=rate, beta1=0.9, beta2=0.999, epsilon=_EPSILON, grad=gradient,
    )  # fmt: skip


def _rmsprop(weight: Any, first: Any, second: Any, gradient: Any, rate: Any, powers: Any) -> None:
    mean_square = second.assign(0.9 * second + 0.1 * tf.square(gradient))
    weight.assign_sub(rate * gradient * tf.math.rsqrt(mean_square + _EPSILON))


def _sgd(weight: Any, first: Any, second: Any, gradient: Any, rate: Any, powers: Any) -> None:
    weight.assign_sub(rate * gradient)


OPTIMISERS: dict[str, Callable[..., None]] = {"adam": _adam, "rmsprop": _rmsprop, "sgd": _sgd}


@lru_cache(maxsize=32)
def traced_loop(
    loss: Loss, optimiser: str, weight_shapes: Shapes, state_shapes: Shapes, data_shapes: Shapes, validates: bool
) -> Any:
    """The whole of training as one graph. `edges` holds where each epoch's batches start and end in `order`."""
    slots = [[tf.Variable(tf.zeros(shape)) for _ in range(3)] for shape in weight_shapes]  # weight and two moments

    def loop(initial: Any, state: Any, data: Any, held_out: Any, order: Any, edges: Any, rate: Any, seed: Any) -> Any:
        for (weight, first, second), value in zip(slots, initial):
            weight.assign(value)
            first.assign(tf.zeros_like(value))
            second.assign(tf.zeros_like(value))
        starts = tf.reshape(edges[:, :-1], [-1])
        stops = tf.reshape(edges[:, 1:], [-1])
        epochs = tf.shape(edges)[0]
        batches = tf.shape(edges)[1] - 1

        def step(i: Any, state: Any, powers: Any, losses: Any) -> Any:
            rows = tf.gather(order, tf.range(tf.gather(starts, i), tf.gather(stops, i)))
            weights = [slot[0].value() for slot in slots]
            value, state = loss(weights, state, [tf.gather(array, rows) for array in data], tf.stack([seed, i]))
            powers = [powers[0] * 0.9, powers[1] * 0.999]
            for slot, gradient in zip(slots, tf.gradients(value, weights, unconnected_gradients="zero")):
                OPTIMISERS[optimiser](*slot, tf.convert_to_tensor(gradient), rate, powers)
            return i + 1, state, powers, losses.write(i, value)

        def steps_until(last: Any, progress: Any) -> Any:
            return tuple(tf.while_loop(lambda i, *_: i < last, step, progress, parallel_iterations=1))

        def validated_epoch(epoch: Any, progress: Any, scores: Any) -> Any:
            progress = steps_until((epoch + 1) * batches, progress)
            score, _ = loss([slot[0].value() for slot in slots], progress[1], held_out, None)
            return epoch + 1, progress, scores.write(epoch, score)

        progress = 0, state, [1.0, 1.0], tf.TensorArray(tf.float32, size=epochs * batches, element_shape=())
        scores = tf.TensorArray(tf.float32, size=epochs if validates else 0, element_shape=())
        if validates:
            start = 0, progress, scores
            _, progress, scores = tf.while_loop(lambda i, *_: i < epochs, validated_epoch, start, parallel_iterations=1)
        else:
            progress = steps_until(epochs * batches, progress)
        _, state, _, losses = progress
        return [slot[0].read_value() for slot in slots], state, losses.stack(), scores.stack()

    groups = weight_shapes, state_shapes, data_shapes, data_shapes if validates else ()
    arrays = [[tf.TensorSpec(shape) for shape in shapes] for shapes in groups]
    indices = tf.TensorSpec([None], tf.int32), tf.TensorSpec([None, None], tf.int32)
    signature = *arrays, *indices, tf.TensorSpec([]), tf.TensorSpec([], tf.int32)
    return tf.function(loop, autograph=False).get_concrete_function(*signature)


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
    in_epoch = np.append(np.arange(0, rows, batch_size), rows)
    edges = (np.arange(epochs)[:, None] * rows + in_epoch).astype(np.int32)
    groups = weights, state, data, validation
    arrays = [[tf.constant(np.asarray(array, np.float32)) for array in group] for group in groups]
    shapes = [tuple(np.shape(array) for array in group) for group in (weights, state)]
    data_shapes = tuple((None, *array.shape[1:]) for array in data)
    rest = order.ravel(), edges, np.float32(learning_rate), np.int32(rng.integers(2**31))
    # The operations are so small that handing them to a thread pool costs more than doing them.
    with _one_at_a_time, tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        loop = traced_loop(loss, optimiser, *shapes, data_shapes, bool(validation))
        new_weights, new_state, losses, scores = loop(*arrays, *map(tf.constant, rest))
    per_epoch = np.average(losses.numpy().reshape(epochs, -1), axis=1, weights=np.diff(in_epoch))
    return Trained([w.numpy() for w in new_weights], [s.numpy() for s in new_state], per_epoch, scores.numpy())
