"""Which parameters show which fault: for the paper's Table 3, and to explain one diagnosis."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from railfault import InputError
from railfault.multifault.data.readings import flat, window_means

MAX_FEATURES = 400  # windows × parameters, for anything that inverts a covariance matrix


def symptom_map(symptoms: Mapping[str, Any] | None, faults: Sequence[str], parameters: Sequence[str]) -> list[Any]:
    """Turn {fault: [parameter, …]} into each fault's column numbers. A fault left out gets None: learn its set."""
    named = {str(fault): [names] if isinstance(names, str) else names for fault, names in (symptoms or {}).items()}
    used = [str(name) for names in named.values() for name in names or ()]
    for kind, given, known in (("fault", named, faults), ("parameter", used, parameters)):
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"The symptom map names the {kind} {unknown[0]!r}. The data have: {', '.join(known)}.")
    return [[list(parameters).index(str(name)) for name in named.get(fault) or ()] or None for fault in faults]


class Discriminant:
    """Fisher's linear discriminant for one fault, on window means of standardised sequences."""

    def fit(self, X: np.ndarray, present: np.ndarray) -> Self:
        self.windows = int(np.clip(MAX_FEATURES // X.shape[2], 1, 6))
        means = window_means(X, self.windows)
        features = flat(means)
        self.columns = np.arange(features.shape[1]).reshape(means.shape[1:]).T  # a row for each parameter
        sides = [features[present == side] if (present == side).any() else features for side in (0, 1)]
        centres = np.array([side.mean(axis=0) for side in sides])
        residual = features - centres[present]
        ridge = 1e-4 + 0.01 * features.shape[1] / len(features)
        self.covariance = residual.T @ residual / len(residual) + ridge * np.eye(features.shape[1])
        self.shift, self.middle = centres[1] - centres[0], centres.mean(axis=0)
        return self

    def separation(self, parameters: Any) -> float:
        """The squared Mahalanobis distance between cases with and without the fault, on these parameters."""
        used = self.columns[parameters].ravel()
        return self.shift[used] @ np.linalg.solve(self.covariance[np.ix_(used, used)], self.shift[used])

    def select(self, share: float = 0.9, most: int = 8) -> list[int]:
        """Add the most useful parameter until the set has `share` of the separation that all of them give."""
        left = list(range(len(self.columns)))
        chosen: list[int] = []
        goal = share * self.separation(left)
        while left and len(chosen) < most and not (chosen and self.separation(chosen) >= goal):
            chosen.append(left.pop(int(np.argmax([self.separation([*chosen, p]) for p in left]))))
        return sorted(chosen)

    def evidence(self, X: np.ndarray) -> np.ndarray:
        """Cases × parameters: how far the log-odds of the fault would fall if that parameter had not been measured."""
        precision = np.linalg.inv(self.covariance)
        weight, scaled = precision @ self.shift, (flat(window_means(X, self.windows)) - self.middle) @ precision
        return np.column_stack(
            [scaled[:, c] @ np.linalg.solve(precision[np.ix_(c, c)], weight[c]) for c in self.columns]
        )
