"""The yearly pattern, as far as the data support one."""

import numpy as np
from scipy import ndimage, special


def _shrunk_months(residuals: np.ndarray, months: np.ndarray) -> np.ndarray:
    """The mean of each calendar month (12 × series), shrunk to zero unless an F test at 5% supports it."""
    seen = np.isfinite(residuals)
    residuals = np.nan_to_num(residuals)
    in_month = np.eye(12)[months].T
    n = in_month @ seen
    means = in_month @ residuals / np.maximum(n, 1)
    means -= means.mean(axis=0)
    freedom = np.maximum(seen.sum(axis=0) - 12, 1)
    within = (seen * (residuals - means[months]) ** 2).sum(axis=0) / freedom
    between = (n * means**2).sum(axis=0) / 11
    trust = 1 - special.fdtri(11, freedom, 0.95) * within / np.maximum(between, 1e-300)
    return means * np.maximum(trust, 0)


def seasons(z: np.ndarray, months: np.ndarray, per_year: int) -> np.ndarray:
    """Each series' yearly pattern (12 × series): the part that all share, plus its own. It takes two years to show.

    `z` is periods × series, and `months` holds each period's calendar month, from 0.
    """
    seen = np.isfinite(z)
    enough = (np.eye(12)[months].T @ seen).min(axis=0) >= 1.5 * per_year / 12
    if not enough.any():
        return np.zeros((12, z.shape[1]))
    year = np.r_[0.5, np.ones(per_year - 1), 0.5]
    total = ndimage.convolve1d(np.nan_to_num(z), year, axis=0, mode="constant")
    weight = ndimage.convolve1d(seen.astype(float), year, axis=0, mode="constant")
    residuals = z - total / np.maximum(weight, 0.5)
    spread = np.sqrt(np.nansum(residuals**2, axis=0) / np.maximum(seen.sum(axis=0), 1))
    standard = residuals / np.maximum(spread, 1e-9)
    shared = np.zeros((12, 1))
    if z.shape[1] > 2:
        pooled = np.nansum(standard.clip(-2.5, 2.5), axis=1) / np.where(seen.any(axis=1), seen.sum(axis=1), np.nan)
        shared = _shrunk_months(pooled[:, None], months)
    own = _shrunk_months(standard - shared[months], months)
    return (shared + own * enough) * spread
