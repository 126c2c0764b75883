"""The study's task and its entrants."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import Bunch

from railfault.comparison import Entrant
from railfault.settings import paper_params
from railfault.vibration.evaluation.backtest import CycleTask, backtest, mixed_speeds
from railfault.vibration.paper.detector import BandEnergies, paper_model
from railfault.vibration.paper.sphere import MarginSphere, Svdd
from railfault.vibration.paper.tuning import Tuned
from railfault.vibration.peers import LevelAlarm, off_the_shelf
from railfault.vibration.recommended import recommended_model

PAPER_SIZES = {"normal": 120, "abnormal": 30}
OWN_SIZES = {"normal": 2000, "abnormal": 500}


def task(data: Bunch, evaluation: Mapping[str, Any], seed: int) -> CycleTask:
    sizes = OWN_SIZES if data.get("source") == "own" else PAPER_SIZES
    normal, abnormal = (sizes[key] if evaluation[key] is None else evaluation[key] for key in sizes)
    test = backtest(data, normal, abnormal, evaluation["draws"], evaluation["part"], seed=seed)
    return replace(test if evaluation["per_speed"] else mixed_speeds(test), folds=evaluation["folds"])


def models(data: Bunch, model: Any) -> dict[str, Entrant]:
    printed = paper_params(model)

    def tuned(sphere: Any) -> Pipeline:
        return make_pipeline(BandEnergies(model.levels, model.denoise, model.dual, model.energy), Tuned(sphere))

    return {
        "overall level": Entrant(LevelAlarm(), "naive"),
        "hypersphere": Entrant(paper_model(**printed), "paper"),
        "hypersphere, log energies": Entrant(paper_model(**printed).set_params(energy="log"), "repaired"),
        "hypersphere, tuned": Entrant(tuned(MarginSphere()), "variant"),
        "recommended": Entrant(recommended_model(**model.recommended), "recommended"),
        "SVDD": Entrant(tuned(Svdd(negatives=False))),
        "SVDD with negatives": Entrant(tuned(Svdd())),
    } | {name: Entrant(peer) for name, peer in off_the_shelf().items()}
