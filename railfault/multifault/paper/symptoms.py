"""Which parameters show which fault: for the paper's Table 3, and to explain one diagnosis."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from railfault import InputError
from railfault.language import tr
from railfault.multifault.data.readings import mean_table, parameter_columns

_FEW = 12  # parameters
_WINDOWS = 6


def symptom_map(symptoms: Mapping[str, list[str]], faults: Sequence[str], parameters: Sequence[str]) -> list[Any]:
    """Turn {fault: [parameter, …]} into each fault's column numbers. A fault left out gets None: learn its set."""
    for fault, names in symptoms.items():
        if fault not in faults:
            message = tr("The symptom map names the fault {name!r}. The data have: {known}.")
            raise InputError(message.format(name=fault, known=", ".join(faults)))
        if unknown := [name for name in names if name not in parameters]:
            message = tr("The symptom map names the parameter {name!r}. The data have: {known}.")
            raise InputError(message.format(name=unknown[0], known=", ".join(parameters)))
    return [list(map(parameters.index, symptoms[fault])) if fault in symptoms else None for fault in faults]


class Discriminant:
    """Fisher's linear discriminant for one fault, on window means of standardised sequences."""

    def fit(self, X: np.ndarray, present: np.ndarray) -> Self:
        features = mean_table(X, _WINDOWS)
        self.columns = parameter_columns(features, X.shape[2])
        sides = [features[present == side] if (present == side).any() else features for side in (0, 1)]
        centres = np.array([side.mean(axis=0) for side in sides])
        residual = features - centres[present]
        ridge = 1e-4 + 0.01 * features.shape[1] / len(features)
        self.covariance = residual.T @ residual / len(residual) + ridge * np.eye(features.shape[1])
        self.shift = centres[1] - centres[0]
        self.absent = centres[0]
        return self

    def separation(self, parameters: Any) -> float:
        """The squared Mahalanobis distance between cases with and without the fault, on these parameters."""
        used = self.columns[parameters].ravel()
        return self.shift[used] @ np.linalg.solve(self.covariance[np.ix_(used, used)], self.shift[used])

    def select(self) -> list[int]:
        """Add the most useful parameter until the set has 90% of the separation of all. If no few have, take all."""
        left = list(range(len(self.columns)))
        goal = 0.9 * self.separation(left)
        chosen: list[int] = []
        while left and len(chosen) < _FEW:
            chosen.append(left.pop(int(np.argmax([self.separation([*chosen, p]) for p in left]))))
            if self.separation(chosen) >= goal:
                return sorted(chosen)
        return sorted(chosen + left)

    def evidence(self, X: np.ndarray) -> np.ndarray:
        """Cases × parameters: what each parameter adds to the fault's log-odds, beyond an ordinary case without it."""
        precision = np.linalg.inv(self.covariance)
        weight = precision @ self.shift
        scaled = (mean_table(X, _WINDOWS) - self.absent) @ precision
        return np.column_stack(
            [scaled[:, c] @ np.linalg.solve(precision[np.ix_(c, c)], weight[c]) for c in self.columns]
        )
