"""The recommended model: each cycle is judged against the normal cycles of its own operating point."""

from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from railfault import InputError
from railfault.language import tr
from railfault.threads import one_blas_thread
from railfault.vibration.base import AnomalyDetector
from railfault.vibration.reader.cycles import batches, check_cycles
from railfault.vibration.recommended.judges import Discriminant, Features, fit_discriminant
from railfault.vibration.recommended.panel import FOLDS, MIN_FAULTS, Panel, alarm_threshold, folds, reference_rows
from railfault.vibration.recommended.points import MIN_NORMAL, has_spike, is_isolated, is_outlying, operating_points

VIEWS = ("spectrum", "impulses", "timing", "waveform")
FAR = 3  # standard deviations above the threshold, which drift alone does not reach
MAX_TRAINING = 3000  # cycles of each class; more are sampled


class CycleMonitor(AnomalyDetector):
    """Scores a cycle in standard deviations of the normal cycles' scores, and alarms at a chosen false-alarm rate.

    It finds the operating points among the normal cycles, and fits a panel of judges to each. It needs no abnormal
    cycles, and gains from two or more. In `y`, 1 is abnormal. Give the cycles of each recording in time order.

    Parameters
    ----------
    false_alarm : float
        The share of normal cycles that may raise an alarm.
    views : sequence of {"spectrum", "impulses", "timing", "waveform"}
        What is compared with the normal cycles.
    speed_tolerance : float
        The share by which a cycle may be stretched to fit them, from 0 to 0.1.
    random_state : int or None
        Of the order in which cycles are aligned.

    Attributes
    ----------
    threshold_ : float
        A higher score is an alarm.
    left_out_ : ndarray
        The training rows that were not learnt from, for a spike or for being unlike all other normal cycles.
    n_operating_points_ : int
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
        self._check_settings()
        x = check_cycles(cycles)
        labels = self._abnormal(y, len(x))
        self.n_features_in_ = x.shape[1]
        rows = self._usable_rows(x, labels)
        features = self._features(x[rows])
        abnormal = labels[rows]

        spectrum = features.log_spectrum()
        stray = np.zeros(len(rows), dtype=bool)
        stray[~abnormal] = is_isolated(spectrum[~abnormal])
        normal = ~abnormal & ~stray
        _require_normal(normal.sum())
        found = operating_points(spectrum[normal])
        self.n_operating_points_ = int(found.max()) + 1
        self._centres = np.stack([spectrum[normal][found == k].mean(axis=0) for k in range(self.n_operating_points_)])
        point = self._nearest_point(features)
        point[normal] = found

        self._panels = []
        for k in range(self.n_operating_points_):
            members = np.flatnonzero((point == k) & ~stray)
            panel = self._panel(features[members], abnormal[members])
            normals = members[~abnormal[members]]
            stray[normals] = is_outlying(panel.held_out[~abnormal[members]])
            if stray[normals].any():
                members = members[~stray[members]]
                panel = self._panel(features[members], abnormal[members])
            self._panels.append(panel)
        self.threshold_ = float(np.mean([panel.threshold for panel in self._panels]))
        self.left_out_: np.ndarray = np.union1d(self.left_out_, rows[stray])
        self._fit_shared(features[~stray], abnormal[~stray], point[~stray])
        return self

    @one_blas_thread()
    def decision_function(self, cycles: ArrayLike) -> np.ndarray:
        """Higher is more abnormal. Above `threshold_` is an alarm."""
        scores = [self._with_shared(self._ask(Panel.excess, batch), batch) for batch in self._batches(cycles)]
        return self.threshold_ + np.concatenate(scores)

    @one_blas_thread()
    def evidence(self, cycles: ArrayLike) -> pd.DataFrame:
        """How far each view puts each cycle from normal, in standard deviations."""
        parts = [self._ask(Panel.by_view, batch) for batch in self._batches(cycles)]
        return pd.DataFrame(np.vstack(parts), columns=list(self.views))

    def operating_point(self, cycles: ArrayLike) -> np.ndarray:
        """The number of the operating point that each cycle is judged at: the one with the nearest spectrum."""
        return np.concatenate([self._nearest_point(batch) for batch in self._batches(cycles)])

    def _usable_rows(self, x: np.ndarray, abnormal: np.ndarray) -> np.ndarray:
        """The rows without a spike, each once. It also finds the unit in which cycles are then measured."""
        _require_normal((~abnormal).sum())
        rows = reference_rows(np.ones(len(x), dtype=bool), abnormal, MAX_TRAINING)
        self._unit = float(np.median(x[rows[~abnormal[rows]]].std(axis=1, dtype=float)))
        if not self._unit > 0:
            raise InputError(tr("The normal cycles are flat, so there is nothing to learn from. Check the sensor."))
        classes = [rows[abnormal[rows] == label] for label in (False, True)]
        self.left_out_ = np.concatenate([members[has_spike(x[members])] for members in classes])
        rows = np.setdiff1d(rows, self.left_out_)
        rows = rows[~pd.Index([x[row].tobytes() for row in rows]).duplicated()]  # a copy would not be held out
        _require_normal((~abnormal[rows]).sum())
        return rows

    def _panel(self, features: Features, abnormal: np.ndarray) -> Panel:
        return Panel(features, abnormal, self.views, self.speed_tolerance, self.false_alarm, self.random_state)

    def _fit_shared(self, features: Features, abnormal: np.ndarray, point: np.ndarray) -> None:
        """One discriminant learns from the normal cycles and the faults of all operating points."""
        self._shared: Discriminant | None = None
        self._points_with_faults = (np.bincount(point[abnormal]) >= MIN_FAULTS).sum()
        if not self._points_with_faults:
            return

        def fitted(wanted: np.ndarray) -> Discriminant | None:
            rows = reference_rows(wanted, abnormal)
            return fit_discriminant(features[rows], abnormal[rows], self.views)

        fold = np.empty(len(point), dtype=int)
        for k in np.unique(point):
            fold[point == k] = folds(abnormal[point == k])
        held_out = np.zeros(len(point))
        for k in range(FOLDS):
            if discriminant := fitted(fold != k):
                held_out[fold == k] = discriminant.evidence(features[fold == k].of_views(self.views))
        self._shared = fitted(np.ones(len(point), dtype=bool))
        self._shared_spread = held_out[~abnormal].std() + 1e-12
        self._shared_threshold = alarm_threshold(held_out[~abnormal], self.false_alarm / 2, fold[~abnormal])

    def _with_shared(self, excess: np.ndarray, features: Features) -> np.ndarray:
        """At a new load the panel finds every cycle strange, and how strange says nothing about the known faults.

        So the shared discriminant ranks the cycles that are far above the threshold. If it has seen faults at several
        operating points it is trusted further: it ranks all the alarms, and can raise one itself.
        """
        if not self._shared:
            return excess
        shared = (self._shared.evidence(features.of_views(self.views)) - self._shared_threshold) / self._shared_spread
        positive = np.where(shared > 0, 1 + shared, 1 / (1 + np.abs(shared)))  # in the same order as `shared`
        if self._points_with_faults == 1:
            return np.where(excess > FAR, FAR + positive, excess)
        return np.where((excess > 0) | (shared > 0), positive, (excess + shared) / 2)

    def _batches(self, cycles: ArrayLike) -> Iterator[Features]:
        check_is_fitted(self)
        return map(self._features, batches(check_cycles(cycles, self.n_features_in_), 2**18))

    def _ask(self, question: Callable[[Panel, Features], np.ndarray], features: Features) -> np.ndarray:
        """For each cycle, the answer of its own operating point's panel."""
        point = self._nearest_point(features)
        answers = np.concatenate([question(self._panels[k], features[point == k]) for k in np.unique(point)])
        return answers[point.argsort(kind="stable").argsort()]

    def _features(self, cycles: np.ndarray) -> Features:
        centred = cycles - cycles.mean(axis=1, keepdims=True, dtype=float)
        return Features.of(np.clip(centred / self._unit, -1e9, 1e9).astype(np.float32))

    def _nearest_point(self, features: Features) -> np.ndarray:
        spectrum = features.log_spectrum()
        return np.argmin([np.square(spectrum - centre).sum(axis=1) for centre in self._centres], axis=0)

    def _check_settings(self) -> None:
        if not 0 < self.false_alarm < 1:
            raise InputError(f"false_alarm is a share between 0 and 1, such as 0.01, not {self.false_alarm}.")
        if not 0 <= self.speed_tolerance <= 0.1:
            raise InputError(f"speed_tolerance is a share from 0 to 0.1, not {self.speed_tolerance}.")
        if not len(self.views) or len(set(self.views) & set(VIEWS)) != len(self.views):
            raise InputError(f"views must list some of {', '.join(VIEWS)}, not {self.views!r}.")


def _require_normal(count: int) -> None:
    if count < MIN_NORMAL:
        message = tr("The monitor needs at least {least} different normal cycles, and has {count}.")
        raise InputError(message.format(least=MIN_NORMAL, count=count))


recommended_model = CycleMonitor
