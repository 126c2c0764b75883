"""The paper's detector: band energies into a hypersphere."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.vibration.base import AnomalyDetector
from railfault.vibration.paper.sphere import MarginSphere
from railfault.vibration.paper.tuning import feasible_K
from railfault.vibration.reader.cycles import check_cycles

PAPER_K = 30
PAPER_SIGMA = 0.2
FLOOR = 1e-3  # of the normal cycles' energy; it is added to each band, since denoising leaves some empty


class BandEnergies(BaseEstimator):
    """From cycles to what the sphere sees. The parameters are those of `PacketSphere`."""

    def __init__(self, levels: int = 3, denoise: bool = True, dual: bool = True, energy: str = "share") -> None:
        self.levels = levels
        self.denoise = denoise
        self.dual = dual
        self.energy = energy

    def fit(self, cycles: np.ndarray, y: np.ndarray) -> Self:
        from railfault.vibration.paper.wavelets import absolute_energies  # loads the compiler

        if self.energy not in ("share", "log"):
            raise InputError(f"energy must be 'share' or 'log', not {self.energy!r}.")
        if self.energy == "log":
            normal = absolute_energies(cycles[y == 0], self.levels, self.denoise, self.dual)
            self.floor_ = FLOOR * normal.sum(axis=1).mean() + 1e-300
            spread = np.log(normal + self.floor_).std(axis=0)
            spread += 0.1 * spread.mean() + 1e-9  # a band that is nearly always empty must not count without limit
            # Two normal cycles then lie about 0.2 apart, so that the paper's σ suits any unit and any engine.
            self.scale_ = PAPER_SIGMA / (spread * np.sqrt(2 * len(spread)))
        return self

    def transform(self, cycles: np.ndarray) -> np.ndarray:
        from railfault.vibration.paper.wavelets import absolute_energies, band_energies

        if self.energy == "share":
            return band_energies(cycles, self.levels, self.denoise, self.dual)
        return np.log(absolute_energies(cycles, self.levels, self.denoise, self.dual) + self.floor_) * self.scale_


class PacketSphere(AnomalyDetector):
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

    def fit(self, cycles: ArrayLike, y: ArrayLike | None = None) -> Self:
        x = check_cycles(cycles)
        abnormal = self._abnormal(y, len(x))
        self.n_features_in_ = x.shape[1]
        self.bands_ = BandEnergies(self.levels, self.denoise, self.dual, self.energy).fit(x, abnormal)
        nu = 1 / (self.C * len(x)) if self.C else self.nu
        K = feasible_K(PAPER_K, abnormal, nu) if self.K is None else self.K
        self.sphere_ = MarginSphere(self.sigma, self.nu, K, self.C).fit(self.bands_.transform(x), abnormal)
        return self

    def decision_function(self, cycles: ArrayLike) -> np.ndarray:
        """Squared distance from the centre, less the squared radius: above 0 is abnormal."""
        check_is_fitted(self)
        return self.sphere_.decision_function(self.bands_.transform(check_cycles(cycles, self.n_features_in_)))


paper_model = PacketSphere
