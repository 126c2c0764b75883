"""Six Elman networks against Keras, and how the multifault study's work grows."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from races import Growth, Race
from railfault import multifault
from railfault.multifault import data
from railfault.multifault.data.readings import Readings
from railfault.multifault.paper.elman import Net
from railfault.multifault.paper.symptoms import symptom_map
from railfault.multifault.worklist.diagnosis import diagnose

_CASES, _HIDDEN, _BATCH, _EPOCHS, _RATE = 897, 8, 32, 20, 0.002  # a small rate keeps the final loss steady
_SEED = check_random_state(0).randint(2**31 - 1)


def _inputs(scale: float) -> tuple[Any, ...]:
    # Whole batches only: a last batch of one case would make the final losses noisy.
    cases = multifault.simulate(cases=max(round(_CASES * scale / _BATCH), 2) * _BATCH)
    X = Readings().fit_transform(cases.X).astype(np.float32)
    return X, cases.Y, symptom_map(cases.symptoms, cases.faults, cases.parameters)


def _ours(X: np.ndarray, Y: np.ndarray, symptoms: list[list[int]]) -> float:
    bank = multifault.ElmanBank(_HIDDEN, _EPOCHS, symptoms, _BATCH, _RATE).fit(X, Y)
    return float(np.mean((bank.decision_function(X) - (2 * Y - 1)) ** 2))


def _network(fault: int, shape: tuple[int, ...], steps_per_execution: int) -> tuple[Any, list[Any]]:
    """A compiled network, and the first values of its weights and its optimiser's."""
    from railfault.training import tf

    keras = tf.keras
    keras.utils.set_random_seed(fault)
    layers = [keras.layers.SimpleRNN(_HIDDEN, unroll=steps_per_execution > 1), keras.layers.Dense(1, "tanh")]
    model = keras.Sequential([keras.Input(shape), *layers])
    model.set_weights(Net.initial(shape[1], _HIDDEN, np.random.default_rng([_SEED, fault])))  # as ElmanBank starts
    model.compile(keras.optimizers.Adam(_RATE), "mse", steps_per_execution=steps_per_execution)
    model.optimizer.build(model.trainable_variables)
    return model, [(variable, variable.numpy()) for variable in (*model.weights, *model.optimizer.variables)]


_kept_network = cache(_network)


def _keras(X: np.ndarray, Y: np.ndarray, symptoms: list[list[int]], tuned: bool) -> float:
    """Tuned, Keras unrolls the steps, runs all the epochs in one call, and keeps its traced networks between fits."""
    from railfault.training import tf

    tf.get_logger().setLevel("ERROR")  # six networks look to it like one that is traced again and again
    losses = []
    for fault, columns in enumerate(symptoms):
        x, y = X[:, :, columns], 2 * Y[:, [fault]].astype(np.float32) - 1
        steps = _EPOCHS * -(-len(x) // _BATCH)
        model, start = _kept_network(fault, x.shape[1:], steps) if tuned else _network(fault, x.shape[1:], 1)
        for variable, value in start:
            variable.assign(value)
        if tuned:
            stream = tf.data.Dataset.from_tensor_slices((x, y)).shuffle(len(x)).batch(_BATCH).repeat(_EPOCHS)
            model.fit(stream, shuffle=False, verbose=0)
        else:
            model.fit(x, y, batch_size=_BATCH, epochs=_EPOCHS, verbose=0)
        losses.append(np.mean((model(x).numpy() - y) ** 2))
    return float(np.mean(losses))


def _race(work: str, peer: str, target: float, tuned: bool) -> Race:
    gap_name = "relative difference in training loss, with batches in another order"
    return Race(work, peer, target, _inputs, _ours, partial(_keras, tuned=tuned), _gap, gap_name, 0.05)


def _gap(ours: float, theirs: float) -> float:
    return abs(ours / theirs - 1)


RACES = [
    _race("Six Elman nets", "six Keras fit calls", 30, tuned=False),
    _race("Six Elman nets, steady", "Keras fit tuned with steps_per_execution", 2, tuned=True),
]


def _cases(scale: float) -> Any:
    return multifault.simulate(cases=max(round(_CASES * scale), 20))


def _read(scale: float, folder: Path) -> Callable[[], Any]:
    data.as_table(_cases(scale)).to_csv(path := folder / "multifault.csv", index=False)
    return partial(multifault.read, path)


def _fit(make: Callable[[], Any], scale: float, folder: Path) -> Callable[[], Any]:
    cases = _cases(scale)
    return partial(make().fit, cases.X, cases.Y, cases.groups)


def _predict(make: Callable[[], Any], scale: float, folder: Path) -> Callable[[], Any]:
    return partial(_fit(make, 1, folder)().predict, _cases(scale).X)


def _fit_without_groups(scale: float, folder: Path) -> Callable[[], Any]:
    cases = _cases(scale / 2)
    return partial(multifault.recommended_model().fit, cases.X, cases.Y)


@cache
def _fitted() -> Any:
    return _fit(partial(multifault.recommended_model, cv=2), 1, Path())()


def _diagnose(scale: float, folder: Path, gaps: bool = False) -> Callable[[], Any]:
    cases = _cases(scale / 10 if gaps else scale)
    model = _fitted()
    if gaps:
        cases.X[np.arange(len(cases.X)), :, np.arange(len(cases.X)) % len(cases.parameters)] = np.nan
    return partial(diagnose, model, cases.X, names=cases)


GROWTH = [
    Growth("multifault: simulate", lambda scale, folder: partial(_cases, scale)),
    Growth("multifault: read", _read, (1, 10)),
    Growth("multifault: fit the paper's model", partial(_fit, multifault.paper_model), (1, 10)),
    Growth("multifault: screen with ECOC-SVM", partial(_predict, multifault.EcocSvm), (1, 10)),
    Growth("multifault: fit the recommended model", partial(_fit, multifault.recommended_model), (1, 10)),
    Growth("multifault: diagnose new cases", _diagnose, (1, 10)),
    Growth("multifault: fit with no groups", _fit_without_groups, (1, 10)),
    Growth("multifault: diagnose with missing readings", partial(_diagnose, gaps=True), (1, 10)),
]
