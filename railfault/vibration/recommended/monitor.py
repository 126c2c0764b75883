"""The recommended model: three views of a cycle, each judged against the normal cycles and any known faults."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.scoring import auc
from railfault.threads import one_blas_thread
from railfault.vibration.reader.cycles import batches, check_cycles, check_labels
from railfault.vibration.recommended.views import Template, energy_maps, spectra

VIEWS = ("spectrum", "timing", "waveform")
BLOCK_WEIGHTS = {"spectrum": (0.5, 1, 1, 1.5), "timing": (1, 0.5), "waveform": (1,)}
LEAST_VOTES = {"spectrum": 1, "timing": 0.5, "waveform": 0}  # without faults; timing still notices a stray knock
FOLDS = 6
MIN_NORMAL = 6
MAX_REFERENCE = 600  # cycles of each class that the judges learn from; all of them set the threshold


class CycleMonitor(BaseEstimator):
    """Scores a cycle in standard deviations of the normal cycles' scores, and alarms at a chosen false-alarm rate.

    Each view has a judge of novelty and, given two abnormal cycles or more, a judge that has seen faults. Held-out
    stretches of the training cycles, which should be in time order, set the judges' scales and votes and the threshold.
    """

    def __init__(
        self,
        false_alarm: float = 0.01,
        views: Sequence[str] = VIEWS,
        speed_tolerance: float = 0.01,
        random_state: int | None = 0,
    ) -> None:
        self.false_alarm = false_alarm
        self.views = views
        self.speed_tolerance = speed_tolerance
        self.random_state = random_state

    @one_blas_thread()
    def fit(self, cycles: ArrayLike, y: ArrayLike | None = None) -> Self:
        x = check_cycles(cycles)
        abnormal = check_labels(y, len(x))
        self._check(abnormal)
        self.n_features_in_ = x.shape[1]
        supervised = abnormal.sum() >= 2
        rng = np.random.default_rng(self.random_state)

        fold = _folds(abnormal)

        def panel(rows: np.ndarray) -> _Panel:
            normal, faults = _spread(rows & ~abnormal), _spread(rows & abnormal & supervised)
            return _Panel(x[normal], x[faults], self.views, self.speed_tolerance, rng)

        held_out = np.empty((len(x), len(self.views) * (1 + supervised)))
        backwards = []
        for k in np.unique(fold):
            judges = panel(fold != k)
            held_out[fold == k] = judges.evidence(x[fold == k])
            if not supervised:
                backwards.append(judges.evidence(x[np.flatnonzero((fold == k) & ~abnormal)[:10], ::-1]))
        self.panel_ = panel(np.ones(len(x), dtype=bool))
        self._calibrate(held_out, backwards, abnormal)
        return self

    @one_blas_thread()
    def evidence(self, cycles: ArrayLike) -> pd.DataFrame:
        """What each view adds to each cycle's score."""
        check_is_fitted(self)
        x = check_cycles(cycles, self.n_features_in_)
        votes = (self.panel_.evidence(x) - self.centre_) * self.weights_
        return pd.DataFrame(votes.reshape(len(x), len(self.views), -1).sum(axis=2), columns=list(self.views))

    def decision_function(self, cycles: ArrayLike) -> np.ndarray:
        """Higher is more abnormal. Above `threshold_` is an alarm."""
        return self.evidence(cycles).to_numpy().sum(axis=1)

    def predict(self, cycles: ArrayLike) -> np.ndarray:
        return (self.decision_function(cycles) > self.threshold_).astype(int)

    def _calibrate(self, held_out: np.ndarray, backwards: list[np.ndarray], abnormal: np.ndarray) -> None:
        self.centre_ = held_out[~abnormal].mean(axis=0)
        self.weights_ = 1 / (held_out[~abnormal].std(axis=0) + 1e-6)
        if abnormal.sum() >= 2:
            self.weights_ *= [_vote(judge[~abnormal], judge[abnormal]) for judge in held_out.T]
        else:  # played backwards, a cycle keeps its spectrum; if a judge cannot tell, normal cycles share no shape
            votes = [_vote(*pair) for pair in zip(held_out[~abnormal].T, np.vstack(backwards).T)]
            self.weights_ *= np.maximum(votes, [LEAST_VOTES[view] for view in self.views])
        scores = (held_out - self.centre_) @ self.weights_
        spread = scores[~abnormal].std() + 1e-6
        self.weights_ /= spread
        self.decision_scores_ = scores / spread
        self.threshold_ = alarm_threshold(self.decision_scores_[~abnormal], self.false_alarm)

    def _check(self, abnormal: np.ndarray) -> None:
        if not 0 < self.false_alarm < 1:
            raise InputError(f"false_alarm is a share between 0 and 1, such as 0.01, not {self.false_alarm}.")
        if not 0 <= self.speed_tolerance <= 0.1:
            raise InputError(f"speed_tolerance is a share from 0 to 0.1, not {self.speed_tolerance}.")
        if not self.views or len(set(self.views) & set(VIEWS)) != len(self.views):
            raise InputError(f"views must list some of {', '.join(VIEWS)}, not {self.views!r}.")
        if (~abnormal).sum() < MIN_NORMAL:
            raise InputError(f"The monitor needs at least {MIN_NORMAL} normal cycles, and has {(~abnormal).sum()}.")


def recommended_model(**params: Any) -> CycleMonitor:
    """The model that we recommend. It works with a few abnormal cycles or with none."""
    return CycleMonitor(**params)


def alarm_threshold(normal_scores: np.ndarray, false_alarm: float) -> float:
    """The score that a new normal cycle exceeds with probability `false_alarm`, from held-out normal scores.

    A new score is as likely to take any of n + 1 ranks. A rate under 1/(n + 1) has to assume a normal tail.
    """
    ordered = np.sort(normal_scores)
    rank = int(np.ceil((len(ordered) + 1) * (1 - false_alarm) - 1e-9))
    if rank <= len(ordered):
        return float(ordered[max(rank, 1) - 1])
    return float(ordered[-1] + ordered.std() * (ndtri(1 / (len(ordered) + 1)) - ndtri(false_alarm)))


class _Panel:
    """The judges of every view, fitted to one set of cycles."""

    def __init__(
        self, normal: np.ndarray, faults: np.ndarray, views: Sequence[str], tolerance: float, rng: np.random.Generator
    ) -> None:
        self.unit = float(np.sqrt(normal.var(axis=1, dtype=float).mean()))
        if not self.unit > 0:
            raise InputError("The normal cycles are flat, so there is nothing to learn from. Check the sensor.")
        self.views = views
        self.template = Template(self._scaled(normal), tolerance, rng) if set(views) != {"spectrum"} else None
        blocks = self._blocks(np.vstack([normal, faults]))
        self.judges = {view: _Judge(blocks[view], BLOCK_WEIGHTS[view], len(normal)) for view in views}

    def evidence(self, cycles: np.ndarray) -> np.ndarray:
        rows = []
        for batch in batches(cycles, 2**18):
            blocks = self._blocks(batch)
            rows.append(np.hstack([judge.evidence(blocks[view]) for view, judge in self.judges.items()]))
        return np.vstack(rows)

    def _scaled(self, cycles: np.ndarray) -> np.ndarray:
        centred = cycles - cycles.mean(axis=1, keepdims=True, dtype=float)
        return np.clip(centred / self.unit, -1e9, 1e9).astype(np.float32)

    def _blocks(self, cycles: np.ndarray) -> dict[str, list[np.ndarray]]:
        x = self._scaled(cycles)
        blocks = {"spectrum": spectra(x)} if "spectrum" in self.views else {}
        if self.template:
            even, phases = self.template.align(x)
            blocks |= {"timing": energy_maps(even), "waveform": [phases]}
        return blocks


class _Judge:
    """One view's shrunk Mahalanobis distance from the normal cycles and, given faults, an SVM in that metric."""

    def __init__(self, blocks: list[np.ndarray], weights: Sequence[float], normals: int) -> None:
        x = np.hstack(blocks, dtype=float)
        self.mean = x[:normals].mean(axis=0)
        # A waveform's samples share one scale. Other features each have their own, and each block has its weight.
        spread = x[:normals].std(axis=0) if len(blocks) > 1 else np.ones(x.shape[1])
        shares = [np.full(block.shape[1], weight / block.shape[1] ** 0.5) for block, weight in zip(blocks, weights)]
        self.scale = np.concatenate(shares) / (spread + 1e-3 * spread.mean() + 1e-9)
        x = (x - self.mean) * self.scale
        variances, mixes = np.linalg.eigh(x[:normals] @ x[:normals].T)
        self.variances = np.maximum(variances, 1e-12 * variances[-1] + 1e-30)
        self.axes = (mixes / np.sqrt(self.variances)).T @ x[:normals]
        # Distances shrink as normal cycles are added. In units of their own leave-one-out distance they do not, so
        # a threshold that was found with part of the cycles holds for all of them.
        ridge = 0.5 * self.variances.mean()
        self.explains = self.variances / (self.variances + ridge)
        leverage = mixes**2 @ self.explains + 1 / normals
        self.usual = np.log(ridge * leverage / (1 - leverage)).mean()
        self.support = None
        if len(x) > normals:
            z = self._whiten(x, x @ self.axes.T)
            self.gamma = 1 / (z.var(axis=0).sum() + 1e-30)
            svm = SVC(C=10, kernel="precomputed", class_weight="balanced")
            svm.fit(rbf_kernel(z, gamma=self.gamma), np.arange(len(x)) >= normals)
            self.support, self.coefficients = z[svm.support_], svm.dual_coef_[0]

    def evidence(self, blocks: list[np.ndarray]) -> np.ndarray:
        x = (np.hstack(blocks) - self.mean) * self.scale
        along = x @ self.axes.T
        columns = [np.log(np.maximum(np.vecdot(x, x) - along**2 @ self.explains, 1e-12)) - self.usual]
        if self.support is not None:
            columns.append(rbf_kernel(self._whiten(x, along), self.support, gamma=self.gamma) @ self.coefficients)
        return np.column_stack(columns)

    def _whiten(self, x: np.ndarray, along: np.ndarray) -> np.ndarray:
        """Damp the directions in which normal cycles vary most; gently, since the SVM can weigh them itself."""
        ridge = 3 * self.variances.mean()
        return x - (along * (1 - np.sqrt(ridge / (ridge + self.variances)))) @ self.axes


def _vote(normal: np.ndarray, abnormal: np.ndarray) -> float:
    """A judge's weight, from its AUC. Each keeps a small one, for the faults that nobody has seen yet."""
    area = auc(np.arange(len(normal) + len(abnormal)) >= len(normal), np.r_[normal, abnormal])
    return max(2 * area - 1, 0) ** 2 + 0.05


def _folds(abnormal: np.ndarray) -> np.ndarray:
    """Normal cycles are held out in stretches, since neighbours are alike; the few abnormal ones are dealt round."""
    fold = np.empty(len(abnormal), dtype=int)
    normals = (~abnormal).sum()
    fold[~abnormal] = np.arange(normals) * FOLDS // normals
    fold[abnormal] = np.arange(abnormal.sum()) % FOLDS
    return fold


def _spread(rows: np.ndarray) -> np.ndarray:
    """At most MAX_REFERENCE of the marked rows, evenly spaced."""
    marked = np.flatnonzero(rows)
    count = min(len(marked), MAX_REFERENCE)
    return marked[np.arange(count) * len(marked) // max(count, 1)]
