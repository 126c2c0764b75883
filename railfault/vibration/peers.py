"""What one would try first: a level alarm, and off-the-shelf detectors on band energies, spectra or the cycles."""

from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import BaseEstimator

from railfault.comparison import Unsuited
from railfault.vibration.reader.cycles import batches

FALSE_ALARM = 0.01


def log_spectrum(cycles: np.ndarray) -> np.ndarray:
    """Welch's estimate, from windows a quarter of a cycle long."""
    from scipy.signal import welch

    return np.vstack([np.log(welch(x, nperseg=x.shape[1] // 4)[1] + 1e-30) for x in batches(cycles, 2**18)])


def packet_energies(cycles: np.ndarray) -> np.ndarray:
    """The bands' shares by plain packets, without denoising."""
    from railfault.vibration.paper.wavelets import band_energies

    return band_energies(cycles, denoise=False, dual=False)


class LevelAlarm(BaseEstimator):
    """The naive answer: how many standard deviations a cycle's RMS level is from the usual, either way."""

    threshold_ = float(-ndtri(FALSE_ALARM / 2))

    def fit(self, cycles: np.ndarray, y: np.ndarray) -> Self:
        levels = self._level(cycles[y == 0])
        self.mean_ = levels.mean()
        self.spread_ = levels.std() + 1e-12
        return self

    def decision_function(self, cycles: np.ndarray) -> np.ndarray:
        return np.abs(self._level(cycles) - self.mean_) / self.spread_

    def _level(self, cycles: np.ndarray) -> np.ndarray:
        return np.log(cycles.std(axis=1, dtype=float) + 1e-30)


class NormalOnly(BaseEstimator):
    """A "knn" or "svm" detector with PyOD's defaults, on the standardised `features` of the normal cycles alone."""

    def __init__(self, features: Any, kind: str = "knn") -> None:
        self.features = features
        self.kind = kind

    def fit(self, cycles: np.ndarray, y: np.ndarray) -> Self:
        from sklearn.neighbors import NearestNeighbors
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import OneClassSVM

        self.scaler_ = StandardScaler()
        z = self.scaler_.fit_transform(self.features(cycles[y == 0]))
        self.detector_ = (OneClassSVM(gamma="auto", nu=0.5) if self.kind == "svm" else NearestNeighbors()).fit(z)
        own = self._score(z if self.kind == "svm" else None)  # given None, no row is its own neighbour
        self.threshold_ = np.quantile(own, 1 - FALSE_ALARM)
        return self

    def decision_function(self, cycles: np.ndarray) -> np.ndarray:
        return self._score(self.scaler_.transform(self.features(cycles)))

    def _score(self, z: np.ndarray | None) -> np.ndarray:
        return -self.detector_.decision_function(z) if self.kind == "svm" else self.detector_.kneighbors(z)[0][:, -1]


class Svm(BaseEstimator):
    """A balanced SVM on the standardised `features` of both classes."""

    def __init__(self, features: Any) -> None:
        self.features = features

    def fit(self, cycles: np.ndarray, y: np.ndarray) -> Self:
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

        _require_faults(y)
        self.model_ = make_pipeline(StandardScaler(), SVC(C=10, class_weight="balanced")).fit(self.features(cycles), y)
        return self

    def decision_function(self, cycles: np.ndarray) -> np.ndarray:
        return self.model_.decision_function(self.features(cycles))


class MiniRocket(BaseEstimator):
    """MiniRocket (Dempster, Schmidt and Webb, 2021), as sktime compiles it, with the usual ridge classifier."""

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def fit(self, cycles: np.ndarray, y: np.ndarray) -> Self:
        from sklearn.linear_model import RidgeClassifierCV
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sktime_cython.transformations.rocket import rocket_fit, rocket_transform

        _require_faults(y)
        seed = None if self.random_state is None else self.random_state % 2**31
        self.kernels_ = rocket_fit(cycles, random_state=seed)
        self.model_ = make_pipeline(StandardScaler(with_mean=False), RidgeClassifierCV(np.logspace(-3, 3, 10)))
        self.model_.fit(rocket_transform(cycles, self.kernels_).astype(float), y)
        return self

    def decision_function(self, cycles: np.ndarray) -> np.ndarray:
        from sktime_cython.transformations.rocket import rocket_transform

        features = (rocket_transform(batch, self.kernels_) for batch in batches(cycles, 2**18))
        return np.concatenate([self.model_.decision_function(batch.astype(float)) for batch in features])


def off_the_shelf() -> dict[str, Any]:
    """The detectors by name. The last three need abnormal cycles to learn from."""
    return {
        "one-class SVM, packet energies": NormalOnly(packet_energies, "svm"),
        "KNN, log spectrum": NormalOnly(log_spectrum, "knn"),
        "SVM, packet energies": Svm(packet_energies),
        "SVM, log spectrum": Svm(log_spectrum),
        "MiniRocket": MiniRocket(),
    }


def _require_faults(y: np.ndarray) -> None:
    if not y.any():
        raise Unsuited("It needs abnormal cycles to learn from.")
