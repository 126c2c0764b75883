"""What one would try first: a level alarm, and off-the-shelf detectors on band energies or on the spectrum."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, OneClassSVM

from railfault.vibration.paper.wavelets import band_energies
from railfault.vibration.reader.cycles import batches


def log_level(cycles: np.ndarray) -> np.ndarray:
    return np.log(cycles.std(axis=1, keepdims=True) + 1e-30)


def log_spectrum(cycles: np.ndarray) -> np.ndarray:
    """Welch's estimate, from windows a quarter of a cycle long."""
    from scipy.signal import welch

    return np.vstack([np.log(welch(x, nperseg=x.shape[1] // 4)[1] + 1e-30) for x in batches(cycles, 2**18)])


class NormalOnly(BaseEstimator):
    """A detector that sees the normal rows alone, standardised: "knn", "svm" or "limits", with PyOD's defaults."""

    def __init__(self, kind: str = "knn") -> None:
        self.kind = kind

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.scaler_ = StandardScaler().fit(X[y == 0])
        detector = OneClassSVM(gamma="auto", nu=0.5) if self.kind == "svm" else NearestNeighbors(n_neighbors=5)
        self.detector_ = detector.fit(self.scaler_.transform(X[y == 0]))
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        z = self.scaler_.transform(X)
        if self.kind == "limits":
            return np.abs(z).max(axis=1)
        return -self.detector_.decision_function(z) if self.kind == "svm" else self.detector_.kneighbors(z)[0][:, -1]


def peers(supervised: bool = True) -> dict[str, Pipeline]:
    """The off-the-shelf detectors by name. The two SVMs need abnormal cycles to learn from."""
    energies: Callable[..., np.ndarray] = partial(band_energies, denoise=False, dual=False)
    models = {
        "one-class SVM, packet energies": _on(energies, NormalOnly("svm")),
        "KNN, log spectrum": _on(log_spectrum, NormalOnly("knn")),
    }
    if supervised:
        for name, features in {"packet energies": energies, "log spectrum": log_spectrum}.items():
            models[f"SVM, {name}"] = _on(features, StandardScaler(), SVC(C=10, class_weight="balanced"))
    return models


def level_alarm() -> Pipeline:
    """The naive answer: how far a cycle's RMS level is from the usual, either way."""
    return _on(log_level, NormalOnly("limits"))


def _on(features: Callable[[np.ndarray], np.ndarray], *steps: Any) -> Pipeline:
    return make_pipeline(FunctionTransformer(features), *steps)
