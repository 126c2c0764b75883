"""The paper's stepwise tuning of σ, ν and K."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from railfault import InputError
from railfault.comparison import Split, Unsuited, auc
from railfault.vibration.paper.sphere import MarginSphere, max_feasible_K

START = {"sigma": 1.0, "nu": 0.01, "K": 10}
GRIDS = {
    "sigma": (0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 1.0),
    "nu": (0.005, 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1),
    "K": (1, 5, 10, 15, 20, 25, 30, 35, 40),
}
AUC_SLACK = 0.005  # values this close to the best AUC count as equal, and the fewest support vectors decides
MAX_ROUNDS = 5


def feasible_K(K: float, y: np.ndarray, nu: float) -> float:
    """K, or the largest value below it that these labels allow."""
    if not nu > 0:
        raise InputError(f"nu and C must be above 0, but nu is {nu}.")
    return max(min(K, max_feasible_K(int((y == 0).sum()), int(y.sum()), nu)), 1)


def sweep(
    sphere: Any, X: np.ndarray, y: np.ndarray, name: str, values: Iterable[float], folds: int = 5
) -> pd.DataFrame:
    """Cross-validated AUC, and support vectors on all rows, as one parameter varies. Infeasible values get NaN."""
    splits = _splits(y, folds)
    rows = {}
    for value in values:
        model = clone(sphere).set_params(**{name: value})
        area = _validated_auc(model, X, y, splits)
        rows[value] = area, np.nan if np.isnan(area) else model.fit(X, y).n_support_
    return pd.DataFrame.from_dict(rows, orient="index", columns=["AUC", "support vectors"]).rename_axis(name)


class Tuned(BaseEstimator):
    """A sphere tuned stepwise: σ, then ν, then K from the paper's start, until a round moves the AUC by less than 1%.

    Fitted: the tuned `sphere_`, its cross-validated `auc_`, the `steps_` taken and the first round's `curves_`.
    """

    def __init__(self, sphere: Any, folds: int = 5, grids: Mapping[str, Iterable[float]] | None = None) -> None:
        self.sphere = sphere
        self.folds = folds
        self.grids = grids

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        grids = {name: values for name, values in (self.grids or GRIDS).items() if name in self.sphere.get_params()}
        start = START | {"K": feasible_K(START["K"], y, 2 * START["nu"])}  # with room for folds that fall short
        model = clone(self.sphere).set_params(**{name: start[name] for name in grids})
        self.curves_: dict[str, pd.DataFrame] = {}
        swept: dict[tuple[Any, ...], pd.DataFrame] = {}
        steps = []
        self.auc_ = 0.0
        for round_ in range(1, MAX_ROUNDS + 1):
            before = self.auc_
            for name, values in grids.items():
                others = (name, *(getattr(model, other) for other in grids if other != name))
                if fresh := others not in swept:  # a later round often asks for the same sweep again
                    swept[others] = sweep(model, X, y, name, sorted({*values, getattr(model, name)}), self.folds)
                curve = swept[others]
                value = _choice(curve)
                model.set_params(**{name: value})
                self.auc_ = curve.AUC[value]
                self.curves_.setdefault(name, curve)
                step = {"round": round_, "parameter": name, "value": value}
                steps.append(step | {**curve.loc[value], "tried": fresh * len(curve)})
            if abs(self.auc_ - before) < 0.01 * before:
                break
        self.sphere_ = model.fit(X, y)
        self.steps_ = pd.DataFrame(steps)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.sphere_.decision_function(X)


def best_on_grid(X: np.ndarray, y: np.ndarray, folds: int = 5) -> tuple[float, int]:
    """What stepwise tuning avoids: the best AUC over every combination of σ, ν and K, and how many those are."""
    splits = _splits(y, folds)
    settings = product(GRIDS["sigma"], GRIDS["nu"], GRIDS["K"])
    areas = [_validated_auc(MarginSphere(sigma, nu, K), X, y, splits) for sigma, nu, K in settings]
    return float(np.nanmax(areas)), len(areas)


def _splits(y: np.ndarray, folds: int) -> list[Split]:
    from sklearn.model_selection import StratifiedKFold

    folds = min(folds, np.bincount(y, minlength=2).min())  # so that every fold has an abnormal cycle to test on
    if folds < 2:
        raise Unsuited("Tuning by AUC needs two folds, and so at least two normal and two abnormal cycles.")
    return [Split(*rows) for rows in StratifiedKFold(folds, shuffle=True, random_state=0).split(y, y)]


def _validated_auc(sphere: Any, X: np.ndarray, y: np.ndarray, splits: list[Split]) -> float:
    """NaN if the sphere is infeasible in any fold."""
    try:
        areas = [auc(y[test], sphere.fit(X[train], y[train]).decision_function(X[test])) for train, test in splits]
    except InputError:
        return np.nan
    return float(np.mean(areas))


def _choice(curve: pd.DataFrame) -> float:
    if curve.AUC.isna().all():
        raise Unsuited(f"No value of {curve.index.name} that was tried is feasible in every fold.")
    return float(curve.loc[curve.AUC.max() - curve.AUC <= AUC_SLACK, "support vectors"].idxmin())
