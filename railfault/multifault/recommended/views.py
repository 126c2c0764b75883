"""The tables that the recommended model's members read."""

from typing import Any, Self

import numpy as np
from scipy.special import boxcox1p
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from railfault.multifault.data.readings import flat, window_means
from railfault.multifault.paper.symptoms import MAX_FEATURES

_WINDOWS = (1, 3, 6, 10)  # the resolutions in time at which the logistic regressions look

Views = dict[str, np.ndarray]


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


def yeo_johnson(X: np.ndarray, power: Any) -> np.ndarray:
    return np.sign(X) * boxcox1p(np.abs(X), np.where(X >= 0, power, 2 - power))


class ViewMaker:
    """Standardised tables from sequences: window means at several resolutions, and a summary with spread and range."""

    def fit(self, X: np.ndarray) -> Self:
        steps, parameters = X.shape[1:]
        self.windows = sorted({min(w, steps) for w in _WINDOWS if w == 1 or w * parameters <= MAX_FEATURES})
        self.scalers = {}
        for name, table in self._tables(X).items():
            narrow = PCA(min(MAX_FEATURES // 2, len(X)), random_state=0) if table.shape[1] > MAX_FEATURES else None
            self.scalers[name] = make_pipeline(StandardScaler(), narrow).fit(table)
        self.coarse = f"{max(w for w in self.windows if w <= 3)}"
        self.power = {name: _Unskew().fit(t) for name, t in self._scaled(X).items() if name in self._shaped}
        return self

    def transform(self, X: np.ndarray) -> Views:
        views = self._scaled(X)
        return views | {f"{name} normal": power.transform(views[name]) for name, power in self.power.items()}

    @property
    def _shaped(self) -> tuple[str, str]:
        return self.coarse, "summary"

    def _scaled(self, X: np.ndarray) -> Views:
        return {name: self.scalers[name].transform(table).clip(-50, 50) for name, table in self._tables(X).items()}

    def _tables(self, X: np.ndarray) -> Views:
        summary = [flat(window_means(X, 6))]
        if X.shape[1] > 1:
            summary += [X.std(axis=1), np.abs(np.diff(X, axis=1)).mean(axis=1), X.min(axis=1), X.max(axis=1)]
        return {f"{w}": flat(window_means(X, w)) for w in self.windows} | {"summary": np.hstack(summary)}
