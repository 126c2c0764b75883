"""The tables that the recommended model's members read."""

from typing import Any, Self

import numpy as np
from scipy.special import boxcox1p
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from railfault.multifault.data.readings import flat, mean_table, window_means

_WINDOWS = {"mean": 1, "coarse": 3, "fine": 10}
_WIDEST = 400  # columns; a wider table is cut to half as many principal components
_UNSKEWED = ("coarse", "summary")

Views = dict[str, np.ndarray]


def take(views: Views, rows: np.ndarray) -> Views:
    return {name: table[rows] for name, table in views.items()}


def yeo_johnson(X: np.ndarray, power: Any) -> np.ndarray:
    return np.sign(X) * boxcox1p(np.abs(X), np.where(X >= 0, power, 2 - power))


class _Unskew:
    """Yeo and Johnson's transform with the likeliest of a few powers: far quicker than searching for each one."""

    def fit(self, X: np.ndarray) -> Self:
        powers = np.linspace(-1, 3, 9)
        slope = (np.sign(X) * np.log1p(np.abs(X))).mean(axis=0)
        likelihood = [(p - 1) * slope - np.log(yeo_johnson(X, p).var(axis=0) + 1e-12) / 2 for p in powers]
        self.powers = powers[np.argmax(likelihood, axis=0)]
        self.scaler = StandardScaler().fit(yeo_johnson(X, self.powers))
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.scaler.transform(yeo_johnson(X, self.powers))


class ViewMaker:
    """Standardised tables from sequences: window means at three resolutions, and a summary with spread and range."""

    def fit(self, X: np.ndarray) -> Self:
        self.scalers = {}
        for name, table in _tables(X).items():
            narrow = PCA(min(_WIDEST // 2, len(X)), random_state=0) if table.shape[1] > _WIDEST else None
            self.scalers[name] = make_pipeline(StandardScaler(), narrow).fit(table)
        views = self._scaled(X)
        self.unskew = {name: _Unskew().fit(views[name]) for name in _UNSKEWED}
        return self

    def transform(self, X: np.ndarray) -> Views:
        views = self._scaled(X)
        return views | {f"unskewed {name}": step.transform(views[name]) for name, step in self.unskew.items()}

    def _scaled(self, X: np.ndarray) -> Views:
        return {name: self.scalers[name].transform(table).clip(-50, 50) for name, table in _tables(X).items()}


def _tables(X: np.ndarray) -> Views:
    tables = {name: mean_table(X, count) for name, count in _WINDOWS.items()}
    summary = [flat(window_means(X, 6))]
    if X.shape[1] > 1:
        summary += [X.std(axis=1), np.abs(np.diff(X, axis=1)).mean(axis=1), X.min(axis=1), X.max(axis=1)]
    return tables | {"summary": np.hstack(summary)}
