"""The paper's method: a Gamma process, logistic regression, an SVM, and their stack."""

from railfault.track.paper.gamma import GammaProcess
from railfault.track.paper.members import GammaClassifier, Logistic, Svm
from railfault.track.paper.stack import Stack, paper_model

__all__ = ["GammaClassifier", "GammaProcess", "Logistic", "Stack", "Svm", "paper_model"]
