"""What scores a cycle's features: the distance from the normal cycles, and two classifiers that have seen faults."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from railfault.vibration.recommended.views import Template, energy_maps, impulses, spectra

BLOCK_WEIGHTS = {"spectrum": (0.5, 1, 1, 1.5), "impulses": (1, 1), "timing": (1, 0.5), "waveform": (1,)}
DISCRIMINANT_WEIGHTS = {"spectrum": (1, 1, 1, 1), "impulses": (0.7, 0.7)}

Blocks = Sequence[np.ndarray]  # of features, each as cycles × features


@dataclass
class Features:
    """Scaled cycles, with the views that need no alignment and so are computed once."""

    cycles: np.ndarray
    blocks: dict[str, list[np.ndarray]]

    @classmethod
    def of(cls, cycles: np.ndarray) -> "Features":
        return cls(cycles, {"spectrum": spectra(cycles), "impulses": impulses(cycles)})

    def __getitem__(self, rows: Any) -> "Features":
        blocks = {view: [block[rows] for block in blocks] for view, blocks in self.blocks.items()}
        return Features(self.cycles[rows], blocks)

    def log_spectrum(self) -> np.ndarray:
        """What operating points are told apart by: the two middle resolutions, weighted alike."""
        return np.hstack([block / block.shape[1] ** 0.5 for block in self.blocks["spectrum"][1:3]])

    def of_views(self, views: Sequence[str]) -> list[np.ndarray]:
        return [block for view in views if view in self.blocks for block in self.blocks[view]]


def block_scale(blocks: Blocks, weights: Sequence[float], normal: np.ndarray) -> np.ndarray:
    """Factors that give each feature a deviation of 1 over the `normal` rows, and then each block its weight."""
    spread = normal.std(axis=0) if len(blocks) > 1 else np.ones(normal.shape[1])  # a waveform's samples share one scale
    shares = [np.full(block.shape[1], weight / block.shape[1] ** 0.5) for block, weight in zip(blocks, weights)]
    return np.concatenate(shares) / (spread + 1e-3 * spread.mean() + 1e-9)


class ViewJudge:
    """One view's shrunk Mahalanobis distance from the normal cycles and, given faults, an SVM in that metric."""

    def __init__(self, blocks: Blocks, weights: Sequence[float], abnormal: np.ndarray) -> None:
        x = np.hstack(blocks, dtype=float)
        self.mean = x[~abnormal].mean(axis=0)
        self.scale = block_scale(blocks, weights, x[~abnormal])
        x = (x - self.mean) * self.scale
        normal = x[~abnormal]
        variances, mixes = np.linalg.eigh(normal @ normal.T)
        self.variances = np.maximum(variances, 1e-12 * variances[-1] + 1e-30)
        self.axes = (mixes / np.sqrt(self.variances)).T @ normal
        ridge = 0.5 * self.variances.mean()
        self.explains = self.variances / (self.variances + ridge)
        # Distances shrink as normal cycles are added. In units of their own leave-one-out distance they do not, so
        # a threshold that was found with part of the cycles holds for all of them.
        leverage = mixes**2 @ self.explains + 1 / len(normal)
        self.usual = np.log(ridge * leverage / (1 - leverage)).mean()
        self.support = None
        if abnormal.any():
            self._fit_svm(self._whiten(x, x @ self.axes.T), abnormal)

    def evidence(self, blocks: Blocks) -> np.ndarray:
        """A column with the log of the squared distance and, given faults, one with the SVM's score."""
        x = (np.hstack(blocks) - self.mean) * self.scale
        along = x @ self.axes.T
        squared = np.vecdot(x, x) - along**2 @ self.explains
        columns = [np.log(np.maximum(squared, 1e-12)) - self.usual]
        if self.support is not None:
            columns.append(self._kernel(self._whiten(x, along), self.support) @ self.coefficients)
        return np.column_stack(columns)

    def _fit_svm(self, z: np.ndarray, abnormal: np.ndarray) -> None:
        from sklearn.svm import SVC

        self.gamma = 1 / (z.var(axis=0).sum() + 1e-30)
        svm = SVC(C=10, kernel="precomputed", class_weight="balanced").fit(self._kernel(z, z), abnormal)
        self.support = z[svm.support_]
        self.coefficients = svm.dual_coef_[0]

    def _kernel(self, x: np.ndarray, z: np.ndarray) -> np.ndarray:
        squared = np.vecdot(x, x)[:, None] + np.vecdot(z, z) - 2 * x @ z.T
        return np.exp(-self.gamma * np.maximum(squared, 0))

    def _whiten(self, x: np.ndarray, along: np.ndarray) -> np.ndarray:
        """Damp the directions in which normal cycles vary most; gently, since the SVM can weigh them itself."""
        ridge = 3 * self.variances.mean()
        return x - (along * (1 - np.sqrt(ridge / (ridge + self.variances)))) @ self.axes


class Discriminant:
    """Fisher's linear discriminant between the normal and the abnormal cycles.

    Given several operating points, it learns to ignore the directions in which speed and load move a cycle.
    Being linear, it still ranks cycles at a load that it has not met, where all are far from the normal ones.
    """

    SHRINKAGE = 0.3

    def __init__(self, blocks: Blocks, weights: Sequence[float], abnormal: np.ndarray) -> None:
        x = np.hstack(blocks, dtype=float)
        scale = block_scale(blocks, weights, x[~abnormal])
        means = np.stack([x[~abnormal].mean(axis=0), x[abnormal].mean(axis=0)])
        residuals = (x - means[abnormal.astype(int)]) * scale
        shift = (means[1] - means[0]) * scale
        # Woodbury's identity: solve with a matrix of cycles × cycles, not of features × features.
        gram = residuals @ residuals.T
        gram += (self.SHRINKAGE * gram.diagonal().mean() + 1e-12) * np.eye(len(gram))
        direction = shift - residuals.T @ np.linalg.solve(gram, residuals @ shift)
        self.mean = means[0]
        self.coefficients = scale * direction / (np.linalg.norm(direction) + 1e-30)

    def evidence(self, blocks: Blocks) -> np.ndarray:
        return (np.hstack(blocks) - self.mean) @ self.coefficients


def fit_discriminant(features: Features, abnormal: np.ndarray, views: Sequence[str]) -> Discriminant | None:
    """None without faults, or without a view that it reads."""
    weights = [weight for view in views for weight in DISCRIMINANT_WEIGHTS.get(view, ())]
    return Discriminant(features.of_views(views), weights, abnormal) if weights and abnormal.any() else None


class Judges:
    """Every judge, fitted to one set of cycles. `names` has the view of each column of `evidence`."""

    def __init__(
        self, features: Features, abnormal: np.ndarray, views: Sequence[str], tolerance: float, rng: np.random.Generator
    ) -> None:
        self.views = views
        needs_alignment = "timing" in views or "waveform" in views
        self.template = Template(features.cycles[~abnormal], tolerance, rng) if needs_alignment else None
        blocks = self._blocks(features)
        self.judges = {view: ViewJudge(blocks[view], BLOCK_WEIGHTS[view], abnormal) for view in views}
        self.discriminant = fit_discriminant(features, abnormal, views)
        self.names = [*np.repeat(views, 2 if abnormal.any() else 1), *(["discriminant"] if self.discriminant else [])]

    def evidence(self, features: Features) -> np.ndarray:
        blocks = self._blocks(features)
        columns = [judge.evidence(blocks[view]) for view, judge in self.judges.items()]
        if self.discriminant:
            columns.append(self.discriminant.evidence(features.of_views(self.views)))
        return np.column_stack(columns)

    def _blocks(self, features: Features) -> dict[str, list[np.ndarray]]:
        if not self.template:
            return features.blocks
        even, phases = self.template.align(features.cycles)
        return features.blocks | {"timing": energy_maps(even), "waveform": [phases]}
