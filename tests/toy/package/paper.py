from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures


def paper_model(degree=5):
    return make_pipeline(PolynomialFeatures(degree), LinearRegression())
