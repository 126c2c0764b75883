from sklearn.linear_model import Ridge


def recommended_model(alpha=1.0):
    return Ridge(alpha)
