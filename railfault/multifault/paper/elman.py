"""The paper's first stage: one Elman network per fault, each on its own parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.utils import check_random_state

from railfault import InputError
from railfault.multifault.data.readings import FaultClassifier, Readings, as_faults, blocks
from railfault.multifault.paper.symptoms import Discriminant


class Net(NamedTuple):
    """s_t = tanh(x_t W + s_{t−1} U + b) and y = tanh(s_T w + c), in the layout of Keras's SimpleRNN and Dense."""

    W: np.ndarray
    U: np.ndarray
    b: np.ndarray
    w: np.ndarray
    c: np.ndarray

    @classmethod
    def initial(cls, inputs: int, hidden: int, rng: np.random.Generator) -> Self:
        W, w = (rng.uniform(-1, 1, shape) * np.sqrt(6 / sum(shape)) for shape in ((inputs, hidden), (hidden, 1)))
        return cls(W, np.linalg.qr(rng.standard_normal((hidden, hidden))).Q, np.zeros(hidden), w, np.zeros(1))


def _output(drives: Any, U: Any, w: Any, c: Any, tanh: Callable[[Any], Any]) -> Any:
    """The recurrence, in NumPy or TensorFlow. `drives` holds x_t W + b for each step; the state starts at zero."""
    state = tanh(drives[0])
    for drive in drives[1:]:
        state = tanh(drive + state @ U)
    return tanh(state @ w + c)


def _loss(weights: list[Any], masks: list[Any], batch: list[Any], seed: Any) -> tuple[Any, list[Any]]:
    """The sum of the stacked networks' mean squared errors. A mask hides the parameters that each may not read."""
    from railfault.training import tf

    W, U, b, w, c = weights
    X, targets = batch
    inputs = tf.reshape(tf.transpose(X, [1, 0, 2]), [-1, X.shape[2]])
    drives = tf.split(inputs @ (W * masks[0]) + b[:, None], X.shape[1], axis=1)
    y = tf.squeeze(_output(drives, U, w, c[:, None], tf.tanh), axis=2)
    return tf.reduce_mean(tf.square(y - tf.transpose(targets))) * targets.shape[1], masks


@dataclass(eq=False, repr=False)
class ElmanBank(FaultClassifier):
    """Independent Elman networks with targets ±1, trained side by side with Adam.

    Parameters
    ----------
    hidden : int, default=16
        Units in each network.
    epochs : int, default=60
        Passes over the training cases.
    symptoms : list, optional
        For each fault, the numbers of the parameters that its network reads. None, for all faults or for one, means
        all the columns of a table, or for sequences those that separate the fault best in training.
    batch_size : int, default=32
        Cases in each step of Adam.
    learning_rate : float, default=0.001
        Adam's step size. Much above this, training does not settle.
    max_steps : int, default=20
        Longer sequences are averaged down to this length.
    random_state : int or None, default=0
        Seeds the first weights and the order of the cases.
    """

    hidden: int = 16
    epochs: int = 60
    symptoms: Sequence[Sequence[int] | None] | None = None
    batch_size: int = 32
    learning_rate: float = 0.001
    max_steps: int = 20
    random_state: int | None = 0

    def fit(self, X: Any, Y: Any, groups: Any = None) -> Self:
        if self.hidden < 1 or self.max_steps < 1 or not self.learning_rate > 0:
            raise InputError("hidden and max_steps must be at least 1, and learning_rate above 0.")
        X, Y = self._validate(X, Y)
        self.readings_ = Readings(self.max_steps).fit(X)
        X = self.readings_.transform(X)
        given = [None] * Y.shape[1] if self.symptoms is None else self.symptoms
        if len(given) != Y.shape[1]:
            raise InputError(f"symptoms has {len(given)} entries, and Y has {Y.shape[1]} faults.")
        self.seed_ = check_random_state(self.random_state).randint(2**31 - 1)
        self.symptoms_ = [_columns(X, y, columns) for y, columns in zip(Y.T, given)]
        self.nets_, self.losses_ = self._train(X, Y, range(Y.shape[1]), self.symptoms_)
        return self

    def fit_fault(self, X: Any, y: Any, fault: int | None = None, symptoms: Sequence[int] | None = None) -> Self:
        """Retrain the network of column `fault` on 0/1 labels `y`, or add one. No other network changes."""
        X = self._as_trained(X)
        X = self.readings_.transform(X)
        Y = as_faults(np.reshape(y, (-1, 1)), len(X))
        count = len(self.nets_)
        fault = count if fault is None else fault
        if not 0 <= fault <= count:
            raise InputError(f"The faults are numbered 0 to {count - 1}, so there is no fault {fault}.")
        if symptoms is None and self.symptoms is not None and fault < len(self.symptoms):
            symptoms = self.symptoms[fault]
        columns = _columns(X, Y[:, 0], symptoms)
        self.nets_[fault : fault + 1] = self._train(X, Y, [fault], [columns])[0]
        self.classes_ = np.tile([0, 1], (len(self.nets_), 1))
        self.symptoms_[fault : fault + 1] = [columns]
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Each network's output y, between −1 and 1."""
        X = self._as_trained(X)
        X = self.readings_.transform(X).astype(np.float32)

        def outputs(net: Net, x: np.ndarray) -> np.ndarray:
            return _output(x.transpose(1, 0, 2) @ net.W + net.b, net.U, net.w, net.c, np.tanh)

        pairs = list(zip(self.nets_, self.symptoms_))
        return np.vstack([np.hstack([outputs(net, part[:, :, c]) for net, c in pairs]) for part in blocks(X)])

    def possibility(self, X: Any) -> np.ndarray:
        """Equation (2): P = max(y, 0)."""
        return np.maximum(self.decision_function(X), 0)

    def predict(self, X: Any) -> np.ndarray:
        """The candidate set: every fault with P > 0."""
        return (self.possibility(X) > 0).astype(int)

    def _train(self, X: np.ndarray, Y: np.ndarray, faults: Any, symptoms: list[list[int]]) -> tuple[list[Net], Any]:
        """A network for each of `faults`, and their mean squared error in each epoch."""
        from railfault.training import train

        nets = []
        for fault, columns in zip(faults, symptoms):
            net = Net.initial(len(columns), self.hidden, np.random.default_rng([self.seed_, fault]))
            nets.append(net._replace(W=np.eye(X.shape[2])[:, columns] @ net.W))  # zero for the other parameters
        stacked = Net(*map(np.stack, zip(*nets)))
        schedule: dict[str, Any] = {
            "epochs": self.epochs,
            "batch_size": self.batch_size,
            "learning_rate": self.learning_rate,
        }
        trained = train(_loss, stacked, [X, 2 * Y - 1], state=[stacked.W != 0], seed=self.seed_, **schedule)
        nets = [Net(W[columns], *rest) for columns, W, *rest in zip(symptoms, *trained.weights)]
        # A fault that never or always occurs leaves nothing to learn, however short the training was.
        for i in np.flatnonzero(np.ptp(Y, axis=0) == 0):
            nets[i] = nets[i]._replace(w=0 * nets[i].w, c=np.full(1, 20 * Y[0, i] - 10, np.float32))
        return nets, trained.losses / len(nets)


def _columns(X: np.ndarray, y: np.ndarray, given: Sequence[int] | None) -> list[int]:
    """A network learns best from all the columns of a table, but idle sequences drown what it has to remember."""
    steps, parameters = X.shape[1:]
    if given is None:
        return Discriminant().fit(X, y).select() if steps > 1 else list(range(parameters))
    if not len(given) or not set(given) <= set(range(parameters)):
        raise InputError(f"A fault's symptoms must be column numbers from 0 to {parameters - 1}, not {list(given)}.")
    return sorted(set(map(int, given)))
