"""Cross-validation that keeps groups whole, and the models that enter it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.utils import Bunch
from sklearn.utils.validation import has_fit_parameter

from railfault.comparison import Entrant, Split, Task
from railfault.multifault import peers
from railfault.multifault.data.readings import folds
from railfault.multifault.evaluation import scores
from railfault.multifault.paper import ElmanEcoc, paper_model
from railfault.multifault.paper.symptoms import symptom_map
from railfault.multifault.recommended import recommended_model
from railfault.sampling import sample_rows
from railfault.settings import Settings, paper_params

PAPER = "Elman + ECOC-SVM"
REPAIRED = "Elman + ECOC-SVM, U > 0"
NAIVE = "commonest set"


@dataclass(eq=False)
class FaultTask(Task):
    """Whole fault sets are predicted, and a set is right or wrong."""

    use_groups: bool = False  # whether folds keep the groups whole, and models are told them

    error_name = "share of fault sets not exactly right"
    worst_error = 1

    def cut(self, rows: np.ndarray, count: int, most: int, seed: int) -> list[Split]:
        """These cases in `count` folds. Each trains on at most about `most`, and every fault set keeps its share."""
        label = np.unique(self.data.Y, axis=0, return_inverse=True)[1]
        splits = []
        for train, test in folds(len(rows), self.data.groups[rows] if self.use_groups else None, count, seed):
            kept = sample_rows(label[rows[train]], most, seed, least=0)
            splits.append(Split(rows[train][kept], rows[test]))
        return splits

    def fit(self, model: Any, split: Split) -> Any:
        if type(model) is not ElmanEcoc:
            return self.fit_rows(model, split.train)
        key = joblib.hash((model.get_params() | {"rule": None}, split.train))
        if key not in self._trained_stages:
            self._trained_stages[key] = self.fit_rows(model, split.train)
        return self._trained_stages[key].with_rule(model.rule)

    def fit_rows(self, model: Any, rows: Any) -> Any:
        """Fit on some of the cases, with their groups if the model takes them."""
        told = self.use_groups and has_fit_parameter(model, "groups")
        model.fit(self.data.X[rows], self.data.Y[rows], **({"groups": self.data.groups[rows]} if told else {}))
        return model

    @cached_property
    def _trained_stages(self) -> dict[str, ElmanEcoc]:
        """The paper's models differ only in their rule, so they share one training."""
        return {}

    def predict(self, model: Any, split: Split) -> np.ndarray:
        return np.asarray(model.predict(self.data.X[split.test])).reshape(len(split.test), -1).astype(int)

    def ask(self, fitted: list[Any], question: Any) -> np.ndarray:
        """`question(model, X)` for every test case, each put to the copy that did not learn from it."""
        return np.concatenate([question(model, self.data.X[split.test]) for model, split in zip(fitted, self.splits)])

    def true_values(self, split: Split) -> np.ndarray:
        return self.data.Y[split.test]

    def error(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        return scores.set_error(truth, predicted)

    def units(self, split: Split) -> np.ndarray:
        """The groups, or the recordings where groups are cut across those."""
        units = self.data.get("recordings", self.data.groups)
        return split.test if units is None else units[split.test]

    def measures(self, truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
        right = (truth == predicted).all(axis=1)
        count = truth.sum(axis=1)
        by_count = {f"right with {n} true": right[count == n].mean() if n in count else np.nan for n in (1, 2, 3)}
        return scores.f1_scores(truth, predicted) | by_count

    def answers(self, predictions: Mapping[str, np.ndarray]) -> pd.DataFrame:
        split = np.repeat(np.arange(len(self.splits)), [len(split.test) for split in self.splits])
        sets = {name: scores.set_names(D, self.data.faults) for name, D in {"truth": self.truth, **predictions}.items()}
        return pd.DataFrame({"split": split + 1, "case": self.data.ids.index[self.tested] + 1, **sets})


def task(data: Bunch, evaluation: Settings, seed: int) -> FaultTask:
    """Every case is tested once. The validation part is the first fold's training part, cross-validated in turn."""
    whole = FaultTask(data, [], use_groups=evaluation.split == "groups" and data.groups is not None)
    rows = np.arange(len(data.Y))
    if evaluation.part == "validation":
        rows = whole.cut(rows, evaluation.folds, len(rows), seed)[0].train
    splits = whole.cut(rows, evaluation.folds, evaluation.max_cases, seed) if len(rows) > 1 else []
    if any(len(split.train) < 2 for split in splits):
        splits = []
    tested = sum(len(split.test) for split in splits)
    return replace(whole, splits=splits, description=f"{tested:,} held-out cases in {len(splits)} folds")


def models(data: Bunch, model: Settings) -> dict[str, Entrant]:
    paper = partial(
        paper_model, **paper_params(model), symptoms=symptom_map(data.expert_map, data.faults, data.parameters)
    )
    return {
        NAIVE: Entrant(peers.naive(), "naive"),
        PAPER: Entrant(paper(), "paper"),
        REPAIRED: Entrant(paper(rule="positive"), "repaired"),
        "Elman + half of the maximum": Entrant(paper(rule="half_max"), "variant"),
        "Elman alone": Entrant(paper(rule="none"), "variant"),
        "recommended": Entrant(recommended_model(**model.recommended), "recommended"),
    } | {name: Entrant(peer) for name, peer in peers.peers().items()}
