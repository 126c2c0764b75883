"""What a parameter that was not measured could have read."""

from typing import Any

import numpy as np

from railfault.multifault.data.readings import Readings, as_sequences, coverage, flat, mean_table, parameter_columns
from railfault.multifault.recommended.discriminants import familiar_sets
from railfault.sampling import sample_rows

_KEPT = 1000  # training cases, to regress one parameter on the others
_DRAWS = 24
_WINDOWS = 10
_RIDGES = 0.1, 3.0, 100.0


class Imputer:
    """Multiple imputation: a ridge regression on the measured parameters, plus the residual of a training case.

    A parameter is missing from a case if it has under half of the readings that it usually has. Shorter gaps are
    bridged in time. Every method takes raw readings, and gives complete, standardised sequences.
    """

    def fit_transform(self, X: np.ndarray, Y: np.ndarray, seed: int) -> np.ndarray:
        """A training case's own gaps are filled once, with the help of its known faults."""
        self.readings = Readings().fit(X)
        self.usual = np.array([np.median(share[share > 0]) if share.any() else 0 for share in coverage(X).T])
        missing = self.missing(X)
        X = self.readings.transform(X)
        label = familiar_sets(Y)[1]
        rng = np.random.default_rng(seed)
        means = mean_table(X, _WINDOWS)
        columns = parameter_columns(means, X.shape[2])
        for parameter in np.flatnonzero(missing.any(axis=0)):
            lacking = missing[:, parameter]
            known = np.flatnonzero(~lacking)[sample_rows(label[~lacking], _KEPT, seed)]
            features = np.c_[np.delete(means, columns[parameter], axis=1), Y]
            expected, residuals = _regress(features[known], X[known, :, parameter], features[lacking])
            X[lacking, :, parameter] = expected + rng.choice(residuals, len(expected))

        kept = sample_rows(label, _KEPT, seed)
        self.cases = X[kept]
        # Every fault set lends at least one residual, and counts as much as it did in training.
        self.donors = sample_rows(label[kept], _DRAWS + label.max(), seed)
        lent = label[kept][self.donors] + 1
        self.weights = np.bincount(label + 1)[lent] / np.bincount(lent)[lent] / len(label)
        return X

    def missing(self, X: Any) -> np.ndarray:
        """Cases × parameters: True where the parameter counts as not measured."""
        return coverage(as_sequences(X)) < self.usual / 2

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Each missing parameter at its expected value."""
        return self.draws(X, vary=False)[:, 0]

    def draws(self, X: np.ndarray, vary: bool = True) -> np.ndarray:
        """Cases × draws × steps × parameters: the ways to complete each case, which count as `weights` says."""
        missing = self.missing(X)
        X = self.readings.transform(X)
        drawn = X[:, None].repeat(len(self.donors) if vary else 1, axis=1)
        for lacking in np.unique(missing[missing.any(axis=1)], axis=0):
            rows = np.flatnonzero((missing == lacking).all(axis=1))
            known, new = (mean_table(cases, _WINDOWS, ~lacking) for cases in (self.cases, X[rows]))
            expected, residuals = _regress(known, flat(self.cases[:, :, lacking]), new)
            values = expected[:, None] + (residuals[self.donors] if vary else 0)
            cells = np.ix_(rows, np.arange(drawn.shape[1]), np.arange(drawn.shape[2]), lacking)
            drawn[cells] = values.reshape(len(rows), *drawn.shape[1:3], -1)
        return drawn


def _regress(features: np.ndarray, targets: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression's predictions for `new`, and its leave-one-out residuals, which are as wide as new ones.

    Each target takes the ridge with the smallest such residuals, so readings that say nothing of it shift nothing.
    """
    centre = features.mean(axis=0)
    level = targets.mean(axis=0)
    spread, axes = np.linalg.eigh((features - centre).T @ (features - centre))
    components = (features - centre) @ axes
    agreement = components.T @ (targets - level)
    coefficients = np.zeros_like(agreement)
    residuals = targets - level
    for ridge in _RIDGES:
        trial = agreement / (spread + ridge)[:, None]
        leverage = (components**2 / (spread + ridge)).sum(axis=1, keepdims=True) + 1 / (len(features) + 1)
        left_out = (targets - level - components @ trial) / (1 - leverage)
        better = (left_out**2).sum(axis=0) < (residuals**2).sum(axis=0)
        coefficients[:, better] = trial[:, better]
        residuals[:, better] = left_out[:, better]
    return level + (new - centre) @ axes @ coefficients, residuals
