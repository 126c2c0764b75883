"""The classifier on an encoder's embeddings."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize


class Head:
    """Logistic regression on whitened embeddings of unit length. `y` holds numbers below `causes`."""

    def __init__(self, embeddings: np.ndarray, y: np.ndarray, causes: int) -> None:
        self.records = np.bincount(y, minlength=causes)
        self.mean = embeddings.mean(axis=0)
        # Whitening by the covariance plus its mean eigenvalue keeps a few directions from drowning the rest.
        _, spread, directions = np.linalg.svd(embeddings - self.mean, full_matrices=False)
        self.projection = directions.T / np.sqrt(spread**2 + np.mean(spread**2) + 1e-12)
        self.classifier = LogisticRegression(C=10, class_weight="balanced", max_iter=1000)
        self.classifier.fit(self._whitened(embeddings), y)

    def logits(self, embeddings: np.ndarray) -> np.ndarray:
        """Records x causes. A cause that it never saw comes last."""
        seen = self.records > 0
        known = self.classifier.predict_log_proba(self._whitened(embeddings))
        # In so many dimensions a rare cause's few records are fitted whatever their weight, and new ones are missed.
        known -= np.log(self.records[seen]) / 2
        logits = np.repeat(known.min(axis=1, keepdims=True), len(seen), axis=1)
        logits[:, seen] = known
        return logits

    def _whitened(self, embeddings: np.ndarray) -> np.ndarray:
        return normalize((embeddings - self.mean) @ self.projection)


def held_out(embeddings: np.ndarray, y: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each record's logits from a head that did not see its fold."""
    logits = np.zeros((len(y), y.max() + 1))
    for held in np.unique(fold):
        learn = fold != held
        if len(np.unique(y[learn])) > 1:
            logits[~learn] = Head(embeddings[learn], y[learn], y.max() + 1).logits(embeddings[~learn])
    return logits
