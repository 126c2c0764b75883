"""The paper's method: a Gamma process, logistic regression, an SVM, and their stack."""
