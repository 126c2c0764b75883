"""The judges of one operating point, with the scales, votes and alarm threshold that held-out cycles give them."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp, ndtri, stdtrit

from railfault.comparison.auc import auc
from railfault.sampling import sample_rows
from railfault.vibration.recommended.judges import Features, Judges

FOLDS = 6
MIN_FAULTS = 2  # one to learn from, and one to hold out
MAX_REFERENCE = 600  # cycles of each class that the judges learn from; the others only set the threshold
SOFTNESS = 2  # of the maximum over the judges, in standard deviations
MAX_MARGIN = 1  # standard deviations; more would hide the faults that nobody has seen yet
LEAST_VOTES = {"spectrum": 1, "impulses": 0.5, "timing": 0.5, "waveform": 0}  # where no faults are known


class Panel:
    """Scores cycles of one operating point, in standard deviations of its normal cycles' `held_out` scores."""

    def __init__(
        self,
        features: Features,
        abnormal: np.ndarray,
        views: Sequence[str],
        tolerance: float,
        false_alarm: float,
        seed: int | None,
    ) -> None:
        rng = np.random.default_rng(seed)
        supervised = abnormal.sum() >= MIN_FAULTS
        usable = ~abnormal | supervised
        fold = folds(abnormal)

        def fitted(wanted: np.ndarray) -> Judges:
            rows = reference_rows(wanted & usable, abnormal)
            return Judges(features[rows], abnormal[rows], views, tolerance, rng)

        self.judges = fitted(usable)
        evidence = np.empty((len(abnormal), len(self.judges.names)))
        backwards = []
        for k in range(FOLDS):
            judges = fitted(fold != k)
            evidence[fold == k] = judges.evidence(features[fold == k])
            if not supervised:
                some = np.flatnonzero((fold == k) & ~abnormal)[:10]
                backwards.append(judges.evidence(Features.of(features.cycles[some, ::-1])))

        normal = evidence[~abnormal]
        self.centres = normal.mean(axis=0)
        self.spreads = normal.std(axis=0) + 1e-6
        if supervised:
            self.votes = votes(normal, evidence[abnormal])
        else:  # played backwards, a cycle keeps its spectrum; if a judge cannot tell, normal cycles share no shape
            self.votes = np.maximum(votes(normal, np.vstack(backwards)), [LEAST_VOTES[view] for view in views])
        combined = self._soft_maximum(evidence)
        self.centre = combined[~abnormal].mean()
        self.spread = combined[~abnormal].std() + 1e-6
        self.held_out = (combined - self.centre) / self.spread
        self.threshold = alarm_threshold(self.held_out[~abnormal], false_alarm, fold[~abnormal])
        if supervised:  # a gap below the known faults is room for more drift than the training cycles show
            gap = np.quantile(self.held_out[abnormal], 0.05) - self.threshold
            self.threshold += float(np.clip(gap / 2, 0, MAX_MARGIN))

    def excess(self, features: Features) -> np.ndarray:
        """How far each cycle scores above the threshold."""
        return (self._soft_maximum(self.judges.evidence(features)) - self.centre) / self.spread - self.threshold

    def by_view(self, features: Features) -> np.ndarray:
        """For each view, the mean of its judges' standard scores, weighted by their votes."""
        standard = (self.judges.evidence(features) - self.centres) / self.spreads
        weights = np.equal.outer(self.judges.names, self.judges.views) * self.votes[:, None]
        return standard @ (weights / weights.sum(axis=0))

    def _soft_maximum(self, evidence: np.ndarray) -> np.ndarray:
        """In a sum, the judges that cannot see a fault would dilute the one that can."""
        return logsumexp((evidence - self.centres) / self.spreads / SOFTNESS, b=self.votes, axis=1)


def votes(normal: np.ndarray, abnormal: np.ndarray) -> np.ndarray:
    """Each judge's weight, from its AUC. Each keeps a small one, for the faults that nobody has seen yet."""
    labels = np.repeat([False, True], [len(normal), len(abnormal)])
    areas = np.array([auc(labels, column) for column in np.vstack([normal, abnormal]).T])
    return np.maximum(2 * areas - 1, 0) ** 2 + 0.05


def alarm_threshold(normal_scores: np.ndarray, false_alarm: float, stretch: np.ndarray | None = None) -> float:
    """The score that a new normal cycle exceeds with probability `false_alarm`, from held-out normal scores.

    A new score is as likely to take any of n + 1 ranks; a rate under 1/(n + 1) has to assume a normal tail. Machines
    drift, so given each score's `stretch` of time, the rate must also hold in the stretch that scored highest.
    """
    ordered = np.sort(normal_scores)
    rank = int(np.ceil((len(ordered) + 1) * (1 - false_alarm) - 1e-9))
    if rank <= len(ordered):
        threshold = ordered[max(rank, 1) - 1]
    else:
        threshold = ordered[-1] + ordered.std() * (ndtri(1 / (len(ordered) + 1)) - ndtri(false_alarm))
    if stretch is None:
        return float(threshold)
    means = np.bincount(stretch, normal_scores) / np.bincount(stretch)
    within = np.sqrt(np.square(normal_scores - means[stretch]).sum() / max(len(stretch) - len(means), 1))
    deviations = -stdtrit(len(stretch) - 1, false_alarm) * np.sqrt(1 + len(means) / len(stretch))  # a prediction limit
    return float(max(threshold, means.max() + deviations * within))


def folds(abnormal: np.ndarray) -> np.ndarray:
    """Normal cycles are held out in stretches, since neighbours are alike; the few abnormal ones are dealt round."""
    fold = np.empty(len(abnormal), dtype=int)
    normals = (~abnormal).sum()
    fold[~abnormal] = np.arange(normals) * FOLDS // normals
    fold[abnormal] = np.arange(abnormal.sum()) % FOLDS
    return fold


def reference_rows(wanted: np.ndarray, abnormal: np.ndarray, most: int = MAX_REFERENCE) -> np.ndarray:
    """The `wanted` rows, or a sample of them with the `most` of each class, in their order."""
    classes = [np.flatnonzero(wanted & (abnormal == label)) for label in (False, True)]
    return np.sort(np.concatenate([rows[sample_rows(len(rows), most)] for rows in classes]))
