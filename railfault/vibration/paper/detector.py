"""The paper's detector: band energies into a hypersphere."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.vibration.paper.sphere import MarginSphere
from railfault.vibration.paper.tuning import Tuned, feasible_K
from railfault.vibration.reader.cycles import check_cycles, check_labels

PAPER_K = 30
PAPER_SIGMA = 0.2
FLOOR = 1e-3  # of the normal cycles' energy; it is added to each band, since denoising leaves some empty


class _Detector(ClassifierMixin, BaseEstimator):
    """From cycles to band energies. A subclass fits the `sphere_` that judges them."""

    threshold_ = 0.0  # the sphere's surface
    levels: int
    denoise: bool
    dual: bool
    energy: str
    sphere_: Any

    def fit(self, cycles: ArrayLike, y: ArrayLike | None = None) -> Self:
        if self.energy not in ("share", "log"):
            raise InputError(f"energy must be 'share' or 'log', not {self.energy!r}.")
        x = check_cycles(cycles)
        labels = check_labels(y, len(x)).astype(int)
        if labels.all():
            raise InputError("Every cycle is abnormal. The sphere needs normal cycles to enclose.")
        self.classes_ = np.array([0, 1])
        self.n_features_in_ = x.shape[1]
        if self.energy == "log":
            normal = self._energies(x[labels == 0])
            self._floor = FLOOR * normal.sum(axis=1).mean() + 1e-300
            spread = np.log(normal + self._floor).std(axis=0)
            spread += 0.1 * spread.mean() + 1e-9  # a band that is nearly always empty must not count without limit
            # Two normal cycles then lie about 0.2 apart, so that the paper's σ suits any unit and any engine.
            self._scale = PAPER_SIGMA / (spread * np.sqrt(2 * len(spread)))
        self._fit_sphere(self.features(x), labels)
        return self

    def features(self, cycles: ArrayLike) -> np.ndarray:
        """What the sphere sees. Log energies have a scale only once the detector is fitted."""
        if self.energy == "log":
            return np.log(self._energies(cycles) + self._floor) * self._scale
        from railfault.vibration.paper.wavelets import band_energies  # loads the compiler

        return band_energies(cycles, self.levels, self.denoise, self.dual)

    def decision_function(self, cycles: ArrayLike) -> np.ndarray:
        """Squared distance from the centre, less the squared radius: above 0 is abnormal."""
        check_is_fitted(self, "sphere_")
        return self.sphere_.decision_function(self.features(check_cycles(cycles, self.n_features_in_)))

    def predict(self, cycles: ArrayLike) -> np.ndarray:
        """1 for an alarm, else 0."""
        return (self.decision_function(cycles) > self.threshold_).astype(int)

    def _energies(self, cycles: ArrayLike) -> np.ndarray:
        from railfault.vibration.paper.wavelets import absolute_energies

        return absolute_energies(cycles, self.levels, self.denoise, self.dual)

    def _fit_sphere(self, X: np.ndarray, y: np.ndarray) -> None:
        raise NotImplementedError


class PacketSphere(_Detector):
    """Denoised dual-tree packet energies, judged by a maximum-margin hypersphere. In `y`, 1 is abnormal.

    The defaults are the values that the paper's text arrives at.

    Parameters
    ----------
    sigma : float
        The width of the Gaussian kernel.
    nu : float
        The tolerance of errors: C = 1/(νn) for n cycles.
    K : float, optional
        The weight of the margin. None is the paper's 30 or, with too few abnormal cycles for that, the most they allow.
    C : float, optional
        The penalty itself, in place of `nu`.
    levels : int
        Of wavelet packets, which give 2^levels bands.
    denoise : bool
        Whether the coefficients are shrunk by SURE block thresholding.
    dual : bool
        Whether both trees are used, or plain packets.
    energy : {"share", "log"}
        Each band's share of the cycle's energy, or the logarithm of its energy, which keeps the cycle's level.
    random_state : int or None
        Unused, since nothing here is random. Every study's models take it.
    """

    def __init__(
        self,
        sigma: float = PAPER_SIGMA,
        nu: float = 0.01,
        K: float | None = None,
        C: float | None = None,
        levels: int = 3,
        denoise: bool = True,
        dual: bool = True,
        energy: str = "share",
        random_state: int | None = 0,
    ) -> None:
        self.sigma = sigma
        self.nu = nu
        self.K = K
        self.C = C
        self.levels = levels
        self.denoise = denoise
        self.dual = dual
        self.energy = energy
        self.random_state = random_state

    def _fit_sphere(self, X: np.ndarray, y: np.ndarray) -> None:
        nu = 1 / (self.C * len(X)) if self.C else self.nu
        K = feasible_K(PAPER_K, y, nu) if self.K is None else self.K
        self.sphere_ = MarginSphere(sigma=self.sigma, nu=self.nu, K=K, C=self.C).fit(X, y)


class TunedPacketSphere(_Detector):
    """The same features for any `sphere`, tuned stepwise over `folds`. `tuning_` is the fitted `Tuned`."""

    def __init__(
        self,
        sphere: Any,
        folds: int = 5,
        levels: int = 3,
        denoise: bool = True,
        dual: bool = True,
        energy: str = "share",
    ) -> None:
        self.sphere = sphere
        self.folds = folds
        self.levels = levels
        self.denoise = denoise
        self.dual = dual
        self.energy = energy

    def _fit_sphere(self, X: np.ndarray, y: np.ndarray) -> None:
        self.tuning_ = Tuned(self.sphere, self.folds).fit(X, y)
        self.sphere_ = self.tuning_.sphere_


paper_model = PacketSphere
