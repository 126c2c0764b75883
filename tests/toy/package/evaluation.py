import numpy as np
from railfault.toy.paper import paper_model
from railfault.toy.recommended import recommended_model
from sklearn.dummy import DummyRegressor
from sklearn.neighbors import KNeighborsRegressor

from railfault.comparison import Entrant, Split, Task
from railfault.settings import paper_params


class WearTask(Task):
    error_name = "mean absolute error"

    def fit(self, model, split):
        wheels = self.data.iloc[split.train]
        return model.fit(wheels[["load"]], wheels.wear)

    def predict(self, model, split):
        return model.predict(self.data.iloc[split.test][["load"]])

    def true_values(self, split):
        return self.data.wear.to_numpy()[split.test]

    def error(self, truth, predicted):
        return np.abs(truth - predicted).mean()


def task(data, evaluation, seed):
    def cut(rows):
        return Split(*np.split(rows, [round(len(rows) * (1 - evaluation.test_share))]))

    split = cut(np.arange(len(data)))
    if evaluation.part == "validation":
        split = cut(split.train)
    return WearTask(data, [split], f"{len(split.test)} wheels")


def models(data, model):
    return {
        "polynomial": Entrant(paper_model(**paper_params(model)), "paper"),
        "recommended": Entrant(recommended_model(**model.recommended), "recommended"),
        "mean": Entrant(DummyRegressor(), "naive"),
        "neighbours": Entrant(KNeighborsRegressor(), "peer"),
    }
