"""What scores a cycle's features: the distance from the normal cycles, and two classifiers that have seen faults."""

from collections.abc import Sequence

import numpy as np

Blocks = Sequence[np.ndarray]  # of features, each as cycles × features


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
