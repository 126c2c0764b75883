"""What the paper compares itself with, and what a competent person would take off the shelf."""

from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, LinearSVC

from railfault.text.paper.glossary import segmenter
from railfault.text.paper.model import RoughPsoSvm
from railfault.text.paper.rough import RoughSetReducer
from railfault.text.paper.tfiwf import TfIwf, discretise


def plain_svm() -> SVC:
    """The paper's untuned SVM, read as scikit-learn's defaults.

    LIBSVM's γ, one over the number of terms, is far too small for a table of mostly zeros. Dropping any terms would
    then look like a gain, only because γ grew.
    """
    return SVC(C=1, gamma="scale")


def neural_network() -> MLPClassifier:
    """The paper does not describe its network. This one has MATLAB's default of ten tanh units, with weight decay."""
    return MLPClassifier((10,), activation="tanh", solver="lbfgs", alpha=1, max_iter=200, tol=1e-3, random_state=0)


def on_reduct(paper: RoughPsoSvm, classifier: Any) -> Pipeline:
    """The paper's model with another classifier in place of PSO-SVM."""
    rounding = FunctionTransformer(discretise, kw_args={"multiplier": paper.multiplier})
    return make_pipeline(TfIwf(paper.glossary, paper.terms), rounding, RoughSetReducer(paper.repair), classifier)


def _jieba_words(text: str) -> list[str]:
    return [word for word in segmenter().cut(text.lower()) if word.strip()]


def word_features() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=_jieba_words, sublinear_tf=True)


def character_features() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True)


def linear_svm() -> LinearSVC:
    return LinearSVC(class_weight="balanced", random_state=0)


def off_the_shelf() -> dict[str, Pipeline]:
    """TF-IDF with a linear SVM on words, on character 1- to 5-grams, and on both."""
    features = {
        "Word TF-IDF": word_features(),
        "Character TF-IDF": character_features(),
        "Word and character TF-IDF": make_union(word_features(), character_features()),
    }
    return {name: make_pipeline(each, linear_svm()) for name, each in features.items()}
