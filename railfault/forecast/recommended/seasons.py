"""The yearly pattern, as far as the data support one."""

from functools import cache

import numpy as np
from scipy import ndimage, special

_LEAST_YEARS = 1.5
_PASSES = 3  # of estimating the level and the pattern in turn
_f_quantile = np.vectorize(cache(special.fdtri), otypes=[float])  # most series ask for the same one


def _monthly_means(residuals: np.ndarray, in_month: np.ndarray, n: np.ndarray) -> np.ndarray:
    """The mean of each calendar month (12 × series), about zero. `n` counts the month's recorded periods."""
    means = in_month @ np.where(np.isnan(residuals), 0, residuals) / np.maximum(n, 1)
    return means - means.mean(axis=0)


def _trust(means: np.ndarray, n: np.ndarray, squares: np.ndarray, per_year: int) -> np.ndarray:
    """The share of the monthly `means` to keep: none unless an F test at 5% supports them, and all of clear ones."""
    freedom = np.maximum(n.sum(axis=0) - 12, 1)
    within = squares / freedom
    repeated = n * (n >= _LEAST_YEARS * per_year / 12)  # a month seen in one year only is no evidence of a pattern
    centre = (repeated * means).sum(axis=0) / np.maximum(repeated.sum(axis=0), 1)
    contrasts = np.maximum((repeated > 0).sum(axis=0) - 1, 1)
    between = (repeated * (means - centre) ** 2).sum(axis=0) / contrasts
    excess = np.maximum(1 - _f_quantile(contrasts, freedom, 0.95) * within / np.maximum(between, 1e-300), 0)
    return excess**2 * (3 - 2 * excess)  # an S-curve from 0 to 1


def seasons(z: np.ndarray, months: np.ndarray, per_year: int) -> tuple[np.ndarray, np.ndarray]:
    """Each series' yearly pattern (12 × series), and the weight of one period in its own month's figure.

    The pattern is the part that all series share, plus the series' own. `z` is periods × series, and `months` holds
    each period's calendar month, from 0.
    """
    seen = np.isfinite(z)
    enough = seen.sum(axis=0) >= _LEAST_YEARS * per_year
    if not enough.any():
        return np.zeros((12, z.shape[1])), np.zeros(z.shape[1])
    in_month = np.eye(12)[months].T
    n = in_month @ seen

    # At the ends and beside gaps, the moving average lacks part of the year, so it needs the pattern taken out.
    year = np.r_[0.5, np.ones(per_year - 1), 0.5]
    weight = np.maximum(ndimage.convolve1d(seen.astype(float), year, axis=0, mode="constant"), 0.5)
    means = np.zeros_like(n)
    for _ in range(_PASSES):
        total = ndimage.convolve1d(np.where(seen, z - means[months], 0), year, axis=0, mode="constant")
        residuals = z - total / weight
        means = _monthly_means(residuals, in_month, n)

    shared = np.zeros_like(means)
    if z.shape[1] > 2:
        spread = np.sqrt(np.nansum(residuals**2, axis=0) / np.maximum(seen.sum(axis=0), 1))
        standard = (residuals / np.maximum(spread, 1e-9)).clip(-2.5, 2.5)
        pooled = (np.nansum(standard, axis=1) / np.where(seen.any(axis=1), seen.sum(axis=1), np.nan))[:, None]
        pooled_n = in_month @ np.isfinite(pooled)
        pattern = _monthly_means(pooled, in_month, pooled_n)
        shared = pattern * _trust(pattern, pooled_n, np.nansum((pooled - pattern[months]) ** 2), per_year) * spread
    squares = np.nansum((residuals - means[months]) ** 2, axis=0)
    own = means - shared
    trust = enough * np.maximum(_trust(means, n, squares, per_year), _trust(own, n, squares, per_year))
    return shared + trust * own, trust * (1 / np.maximum(n, 1)).mean(axis=0)
