"""scikit-learn's checks. They only make tables of numbers, so the models for texts get each row written out."""

from string import ascii_lowercase

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import validate_data

from railfault.text import PsoSvc, RoughSetReducer, TfIwf, paper_model, recommended_model


class OnRows:
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = False
        tags.input_tags.two_d_array = True
        return tags

    def texts(self, X, reset=False):
        """Each value becomes a code: a letter for its column, then the number of its bin."""
        rows = np.floor(2 * validate_data(self, X, reset=reset)).clip(-99, 99)
        return [", ".join(f"{letter}{value + 99:.0f}" for letter, value in zip(ascii_lowercase, row)) for row in rows]

    def fit(self, X, y=None):
        return super().fit(self.texts(X, reset=True), y)


class Recommended(OnRows, recommended_model):
    def logits(self, X):
        return super().logits(self.texts(X))


class Paper(OnRows, paper_model):
    def table(self, X):
        return super().table(X if isinstance(X, list) and isinstance(X[0], str) else self.texts(X))


class Weights(OnRows, TfIwf):
    def transform(self, X):
        return super().transform(self.texts(X))


SWARM = {"particles": 4, "iterations": 3, "log_scale": True}


@pytest.mark.parametrize("estimator", [PsoSvc(**SWARM), RoughSetReducer()])
def test_the_estimators_for_tables(estimator):
    check_estimator(estimator, on_skip=None)


WORDING = "the refusal is right, but speaks of records and causes"
REFUSALS = dict.fromkeys(["check_classifiers_one_label", "check_fit2d_1sample", "check_requires_y_none"], WORDING)
LABELS = {
    "check_classifiers_regression_target": "a cause may be a code such as 3.1",
    "check_supervised_y_2d": "a table of causes is refused, even with one column",
}


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize(
    ("estimator", "failures"),
    [
        (Recommended(C=1, folds=2), REFUSALS | LABELS),
        (Paper(multiplier=None, cv=2, **SWARM), REFUSALS | LABELS),
        (Weights(), {"check_fit2d_1sample": WORDING}),
    ],
)
def test_the_estimators_for_texts(estimator, failures):
    check_estimator(estimator, expected_failed_checks=failures, on_skip=None)
