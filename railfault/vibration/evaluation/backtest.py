"""Training and test parts, and models run on them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import Bunch

from railfault import InputError
from railfault.scoring import Scoreboard, auc
from railfault.vibration.recommended.monitor import MIN_NORMAL


class Draw(NamedTuple):
    train: np.ndarray
    test: np.ndarray


@dataclass
class Backtest:
    """Draws of training and test rows. Scores come as one array over the draws' test rows, in turn."""

    data: Bunch
    draws: list[Draw]

    @cached_property
    def rows(self) -> np.ndarray:
        return np.concatenate([draw.test for draw in self.draws])

    @cached_property
    def truth(self) -> np.ndarray:
        """For each test row: whether it is abnormal, and its draw."""
        draw = np.repeat(np.arange(len(self.draws)), [len(draw.test) for draw in self.draws])
        return np.column_stack([self.data.y[self.rows], draw])

    @property
    def examples(self) -> int:
        """The fewest abnormal cycles that any draw trains on."""
        return min(int(self.data.y[draw.train].sum()) for draw in self.draws)

    def board(self, seed: int = 0, stretch: int = 5) -> Scoreboard:
        """An empty scoreboard whose error is 1 − AUC, averaged over the draws.

        Neighbouring cycles of a real engine are alike, so the bootstrap draws a `stretch` of them together.
        """
        recording = pd.factorize(self.data.groups)[0][self.rows]
        stretches = recording * len(self.data.y) + self.rows // stretch
        return Scoreboard(self.truth, mean_error, "1 − AUC", groups=stretches, seed=seed)

    def run(self, model: Any, X: np.ndarray | None = None) -> Bunch:
        """Fit a copy of `model` in each draw, on the cycles or on their features `X`, and score the test rows.

        Gives `score`, the fitted `models`, the `error`, and for a model with a threshold its `alarm`s and `rates`.
        """
        X, y = self.data.cycles if X is None else X, self.data.y
        models = [clone(model, safe=False).fit(X[train], y[train]) for train, _ in self.draws]
        scores = [_score(fitted, X[test]) for fitted, (_, test) in zip(models, self.draws)]
        alarm = np.concatenate([score > getattr(fitted, "threshold_", 0) for fitted, score in zip(models, scores)])
        rates = {name: _share(alarm[y[self.rows] == label]) for label, name in enumerate(("false alarms", "caught"))}
        score = np.concatenate(scores)
        return Bunch(score=score, alarm=alarm, rates=rates, models=models, error=mean_error(self.truth, score))

    def with_examples(self, count: int) -> "Backtest":
        """The same draws with only the first `count` of each one's abnormal training cycles."""
        y = self.data.y
        kept = [train[(y[train] == 0) | (y[train].cumsum() <= count)] for train, _ in self.draws]
        return Backtest(self.data, [Draw(train, draw.test) for train, draw in zip(kept, self.draws)])

    def by_state(self, score: np.ndarray) -> pd.Series:
        """The error against the normal cycles for each abnormal state."""
        states, normal = self.data.table.state.to_numpy()[self.rows], self.truth[:, 0] == 0
        parts = {state: normal | (states == state) for state in pd.unique(states[~normal])}
        return pd.Series({state: mean_error(self.truth[rows], score[rows]) for state, rows in parts.items()})


def backtest(
    data: Bunch,
    normal: int | None = 120,
    abnormal: int | None = 30,
    draws: int = 3,
    per_speed: bool = True,
    shuffle: bool = False,
    seed: int = 0,
) -> Backtest:
    """Train on up to `normal` and `abnormal` cycles (None: all) from the first half of each state; test on the rest.

    Halves go by time and, where a state has several recordings, keep each one whole. `shuffle` makes them random.
    """
    rng = np.random.default_rng(seed)
    table = data.table.assign(speed=speeds(data))[~data.table["repeat"]]
    result = []
    for _, part in table.groupby("speed") if per_speed else [(None, table)]:
        early = np.concatenate([_first_half(rows, shuffle, rng) for _, rows in part.groupby(["speed", "state"])])
        test = np.setdiff1d(part.index, early)
        pools = [np.sort(early[data.y[early] == label]) for label in (0, 1)]
        if len(pools[0]) < MIN_NORMAL:
            count = int((~part.abnormal).sum())
            raise InputError(f"A backtest needs at least {2 * MIN_NORMAL} different normal cycles; there are {count}.")
        is_all = all(most is None or len(pool) <= most for pool, most in zip(pools, (normal, abnormal)))
        for _ in range(1 if is_all else draws):
            train = np.r_[np.sort(rng.permutation(pools[0])[:normal]), rng.permutation(pools[1])[:abnormal]]
            result.append(Draw(train, test))
    return Backtest(data, result)


def unseen_speeds(test: Backtest, known: int = 0) -> Backtest:
    """From a backtest per speed: train at the other speeds or, given `known`, on that many normal cycles here."""
    speed, y = speeds(test.data), test.data.y
    firsts = {speed[draw.test[0]]: draw for draw in reversed(test.draws)}

    if len(firsts) < 2:
        raise InputError("That needs normal cycles at two speeds or more.")

    def draws() -> Iterator[Draw]:
        for at, (own, rows) in sorted(firsts.items()):
            others = [draw.train for other, draw in firsts.items() if other != at]
            yield Draw(own[y[own] == 0][-known:] if known else np.concatenate(others), rows)

    return Backtest(test.data, list(draws()))


def speeds(data: Bunch) -> np.ndarray:
    """Each cycle's operating speed in r/min, or 0. Recordings whose speeds lie within 5% of the next share one."""
    rpm = data.table.rpm.groupby(data.groups).transform("median").fillna(0)
    levels = np.unique(rpm)
    starts = levels[np.r_[True, levels[1:] > 1.05 * levels[:-1]]]
    return starts[np.searchsorted(starts, rpm, "right") - 1]


def mean_error(truth: np.ndarray, score: np.ndarray) -> float:
    """1 − AUC, averaged over the draws that have both classes. The rows come sorted by draw."""
    cuts = np.flatnonzero(np.diff(truth[:, 1])) + 1
    areas = np.array([auc(y, part) for y, part in zip(np.split(truth[:, 0], cuts), np.split(score, cuts))])
    return 1 - _share(areas[np.isfinite(areas)])


def _first_half(rows: pd.DataFrame, shuffle: bool, rng: np.random.Generator) -> np.ndarray:
    half = max(len(rows) // 2, 1)
    if shuffle:
        return rng.permutation(rows.index)[:half]
    recording = pd.factorize(rows.recording)[0]
    ends = np.bincount(recording).cumsum()[:-1]
    ends = ends[np.abs(ends - half) <= len(rows) / 3]
    return rows.index[np.argsort(recording, kind="stable")][: ends[np.abs(ends - half).argmin()] if len(ends) else half]


def _score(model: Any, X: np.ndarray) -> np.ndarray:
    return model.decision_function(X) if hasattr(model, "decision_function") else model.predict_proba(X)[:, 1] - 0.5


def _share(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan
