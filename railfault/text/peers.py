"""What the paper compares itself with, and what a competent person would take off the shelf."""

from typing import Any

from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC, LinearSVC

from railfault.text.paper.glossary import tokenizer


def plain_svm() -> SVC:
    """The paper's untuned SVM, read as LIBSVM's defaults."""
    return SVC(C=1, gamma="auto")


def neural_network(random_state: int = 0) -> MLPClassifier:
    """The paper does not describe its network. This one has the ten tanh units that MATLAB gives by default."""
    return MLPClassifier((10,), activation="tanh", solver="lbfgs", max_iter=200, random_state=random_state)


def _jieba_words(text: str) -> list[str]:
    return [word for word in tokenizer().cut(text.lower()) if word.strip()]


def word_features() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=_jieba_words, sublinear_tf=True)


def character_features() -> TfidfVectorizer:
    return TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True)


def linear_svm(random_state: int = 0) -> LinearSVC:
    return LinearSVC(class_weight="balanced", random_state=random_state)


def peers(random_state: int = 0) -> dict[str, Any]:
    """The naive answer, and TF-IDF with a linear SVM on words, on character 1- to 5-grams and on both."""
    features = {
        "Word TF-IDF": word_features(),
        "Character TF-IDF": character_features(),
        "Word and character TF-IDF": make_union(word_features(), character_features()),
    }
    linear = {name: make_pipeline(each, linear_svm(random_state)) for name, each in features.items()}
    return {"Commonest cause": DummyClassifier(), **linear}
