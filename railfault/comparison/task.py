"""What a study tells the comparison: its splits, how a model is fitted and asked, and the error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from railfault import InputError

# "repaired" is the paper's model with one step changed. A variant is shown, but is no peer to be beaten.
ModelRole = Literal["paper", "repaired", "recommended", "peer", "naive", "variant", "extra"]


class Unsuited(InputError):
    """A model cannot run on these data. The comparison leaves it out, and says why."""


class Entrant(NamedTuple):
    """An unfitted model and its role. The comparison sets its every `random_state`, unless `own_seed`."""

    model: Any
    role: ModelRole = "peer"
    own_seed: bool = False


class Split(NamedTuple):
    """The positions of the cases to learn from, and of those to test on."""

    train: np.ndarray
    test: np.ndarray


@dataclass(eq=False)
class Task:
    """Data with their splits and error. A study's subclass says how to `fit` and `predict`, and gives `true_values`.

    Arrays of truth and of predictions have a row for each test case, split after split.
    """

    data: Any
    splits: Sequence[Split]  # empty where the data are too few to test on
    description: str = ""  # of the test cases, as in "the last 20 months"
    overlapping: bool = False  # True for repeated random splits, whose errors are averaged split by split

    error_name = "error"
    worst_error = np.inf  # above which no interval reaches
    draws_training = False  # whether another seed draws other training cases for the same test cases

    def fit(self, model: Any, split: Split) -> Any:
        """Fit `model`, a fresh copy, on the training part alone, and return it."""
        raise NotImplementedError

    def predict(self, model: Any, split: Split) -> np.ndarray:
        raise NotImplementedError

    def true_values(self, split: Split) -> np.ndarray:
        raise NotImplementedError

    def error(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        """Lower is better, and NaN where undefined. It is called on every resample, so it must be quick."""
        raise NotImplementedError

    def units(self, split: Split) -> np.ndarray:
        """Each test case's independent unit. Cases of one unit are resampled together, across splits too."""
        return split.test

    def measures(self, truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
        """Further figures for a model's line of the score table."""
        return {}

    def details(self, fitted: list[Any]) -> dict[str, float]:
        """Further figures that come from the fitted copies, and not from their predictions."""
        return {}

    def fit_all(self, model: Any) -> list[Any]:
        """A fitted copy for each split."""
        from sklearn.base import clone

        return [self.fit(clone(model, safe=False), split) for split in self.splits]

    def predict_all(self, fitted: list[Any]) -> np.ndarray:
        return np.concatenate([self.predict(model, split) for model, split in zip(fitted, self.splits)])

    def score(self, model: Any) -> float:
        """A model's error, as it would stand in our tables."""
        return self.overall_error(self.predict_all(self.fit_all(model)))

    def overall_error(self, predicted: np.ndarray) -> float:
        if self.overlapping:
            return float(self.split_errors(predicted).mean())
        return float(self.error(self.truth, predicted))

    def split_errors(self, predicted: np.ndarray) -> np.ndarray:
        ends = np.cumsum([len(self.true_values(split)) for split in self.splits])[:-1]
        return np.array(list(map(self.error, np.split(self.truth, ends), np.split(predicted, ends))))

    @cached_property
    def truth(self) -> np.ndarray:
        return np.concatenate([self.true_values(split) for split in self.splits])

    @cached_property
    def tested(self) -> np.ndarray:
        """The test cases' positions in the data."""
        return np.concatenate([split.test for split in self.splits])

    def answers(self, predictions: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """Each model's answer for each test case, beside the truth. Override it where an answer is not one value."""
        split = np.repeat(np.arange(len(self.splits)), [len(split.test) for split in self.splits])
        return pd.DataFrame({"split": split + 1, "case": self.tested + 1, "truth": self.truth, **predictions})
