"""The recommended model as a scikit-learn classifier."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from railfault.text.data.checks import TextInput
from railfault.text.recommended.model import EvidenceModel


class EvidenceSvm(EvidenceModel, TextInput, ClassifierMixin, BaseEstimator):
    """The recommended model, for a list of Chinese, English or mixed texts.

    One-against-rest SVMs on TF-IDF features times their naive-Bayes log ratio, with a calibrated softmax. A symptom
    that a record denies does not count.

    Parameters
    ----------
    C : float or None
        The SVMs' penalty. None chooses it on held-out records.
    smoothing : float
        The count added to both sides of the log ratio.
    pair_weight : float
        The weight of a pair of nearby words, against a word or a piece of one.
    folds : int
        The held-out parts on which C, the softmax's temperature and the encoder's weight are chosen.
    random_state : int or None
        Of the folds, and of the order in which the solver takes the records.
    encoder : str or None
        A BERT sentence encoder, by its name on the Hugging Face hub or its folder. A logistic regression on its
        embeddings is averaged with the SVMs, in log-probability. It needs the `encoder` extra.

    Attributes
    ----------
    classes_ : array
        The causes.
    C_, temperature_, encoder_weight_ : float
        What the held-out parts chose. The weight is from 0 to 0.9.
    held_out_ : array, records × causes
        Each record's probabilities from the SVMs that did not see it.
    """

    def logits(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return super().logits(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """Each cause's log-probability, up to a constant. With two causes, the log-odds of the second."""
        logits = self.logits(X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits


recommended_model = EvidenceSvm
