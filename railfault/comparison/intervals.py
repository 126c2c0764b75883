"""Estimates with intervals, and the verdicts that follow from them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

HOLDS = "holds"
FAILS = "fails"
UNCLEAR = "cannot be told"


class Difference(NamedTuple):
    """A difference with its interval, whose ends are NaN where there is too little to judge by."""

    estimate: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        """On the claim that the difference is negative: for errors, that the first model is the better."""
        return HOLDS if self.high < 0 else FAILS if self.low > 0 else UNCLEAR

    @property
    def phrase(self) -> str:
        return {HOLDS: "better than", FAILS: "worse than", UNCLEAR: "not clearly different from"}[self.verdict]

    def __str__(self) -> str:
        if np.isnan(self.low):
            return "unknown" if np.isnan(self.estimate) else f"{self.estimate:+.3g} (too few cases for an interval)"
        return f"{self.estimate:+.3g} (95% interval {self.low:+.3g} to {self.high:+.3g})"


class Differences(dict[str, Difference]):
    """One model's differences from several others, by their names."""

    @property
    def verdict(self) -> str:
        """On the claim that it is better than all of them."""
        return all_of(*(difference.verdict for difference in self.values()))

    def __str__(self) -> str:
        return "; ".join(f"against {name}: {difference}" for name, difference in self.items())


class Variance(NamedTuple):
    """One independent source of an estimate's variance, with the degrees of freedom behind it."""

    value: float
    freedom: float


def all_of(*verdicts: str) -> str:
    """The verdict on a claim that needs each of its parts to hold."""
    return FAILS if FAILS in verdicts else UNCLEAR if UNCLEAR in verdicts or not verdicts else HOLDS


def variance_of_mean(values: ArrayLike, overlap: float = 0) -> Variance:
    """For splits that overlap, `overlap` is test size ÷ training size: Nadeau and Bengio's correction."""
    values = np.asarray(values, float)
    if len(values) < 2:
        return Variance(np.nan, np.nan)
    return Variance(float(values.var(ddof=1)) * (1 / len(values) + overlap), len(values) - 1)


def interval(estimate: float, *variances: Variance, level: float = 0.95) -> Difference:
    """Student's interval for a sum of variances, with Welch and Satterthwaite's degrees of freedom."""
    from scipy.special import stdtrit

    total = sum(variance.value for variance in variances)
    if not total > 1e-24:
        half = np.nan if np.isnan(total) else 1e-12  # rounding must not make a verdict
    else:
        freedom = total**2 / sum(variance.value**2 / variance.freedom for variance in variances)
        half = float(stdtrit(freedom, (1 + level) / 2) * np.sqrt(total))
    return Difference(estimate, estimate - half, estimate + half)


def mean_interval(values: ArrayLike, overlap: float = 0) -> Difference:
    """The mean of values, such as paired differences, with its 95% interval. See `variance_of_mean` for `overlap`."""
    values = np.asarray(values, float)
    return interval(float(values.mean()) if len(values) else np.nan, variance_of_mean(values, overlap))
