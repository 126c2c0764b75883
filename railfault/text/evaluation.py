"""The scores, the splits, the models to compare, and the paper's own protocol of random trials."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline

from railfault import InputError, settings
from railfault.comparison import Comparison, Entrant, Split, Task
from railfault.language import tr
from railfault.settings import Settings
from railfault.text import peers
from railfault.text.data.checks import encode_labels, how_to_merge
from railfault.text.paper.model import RoughPsoSvm
from railfault.text.paper.rough import RoughSetReducer
from railfault.text.paper.tfiwf import TfIwf, discretise
from railfault.text.reader import Records
from railfault.text.recommended.encoder import load_encoder
from railfault.text.recommended.estimator import EvidenceSvm

# Reports state the sample themselves; a baseline's last digits of convergence change nothing.
_EXPECTED_WARNINGS = "PSO-SVM learns from a|lbfgs failed|Liblinear failed|The number of unique classes"


def _per_class(truth: Any, predicted: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """F1, true positives and support, for each class that occurs on either side."""
    codes, classes = pd.factorize(np.concatenate([np.asarray(truth, object), np.asarray(predicted, object)]))
    true, said = codes.reshape(2, -1)
    hits, support, calls = (np.bincount(each, minlength=len(classes)) for each in (true[true == said], true, said))
    return 2 * hits / (support + calls), hits, support


def macro_error(truth: Any, predicted: Any) -> float:
    """1 − macro F1: every cause counts the same, however rare."""
    return float(1 - _per_class(truth, predicted)[0].mean())


def scores(truth: Any, predicted: Any) -> dict[str, float]:
    """Four scores of the `predicted` causes against the `truth`.

    The paper's F weighs each class's F1 by its correct predictions; the usual weighted F, by its records.
    """
    f1, hits, support = _per_class(truth, predicted)
    return {
        "paper's F": float(f1 @ hits / max(hits.sum(), 1)),
        "weighted F": float(f1 @ support / support.sum()),
        "macro F": float(f1.mean()),
        "accuracy": float(hits.sum() / support.sum()),
    }


def random_split(labels: pd.Series, test_share: float = 0.3, seed: int = 0) -> Split:
    """The paper's split, stratified. Every cause keeps at least one training record."""
    shuffled = labels.reset_index(drop=True).sample(frac=1, random_state=seed % 2**32)
    by_cause = shuffled.groupby(shuffled)
    size = by_cause.transform("size")
    held = (by_cause.cumcount() < np.minimum(np.floor(test_share * size + 0.5), size - 1)).sort_index()
    if not held.any():
        problem = tr("No cause has enough records to hold one back for a test.")
        raise InputError(f"{problem} {how_to_merge()}")
    return Split(np.flatnonzero(~held), np.flatnonzero(held))


def split_as_in_use(records: pd.DataFrame, test_share: float = 0.3, seed: int = 0) -> tuple[Split, str]:
    """A public set's own split, else one by date, else one at random; and a description of its test records."""
    if "test" in records and records.test.any():
        return Split(np.flatnonzero(~records.test), np.flatnonzero(records.test)), "the last year's records"
    if "date" in records and records.date.notna().mean() > 0.9:
        later = records.date > records.date.quantile(1 - test_share, interpolation="lower")
        if later.mean() > test_share / 2 and records.label[~later].nunique() > 1:
            description = tr("the records from {date:%Y-%m-%d} on").format(date=records.date[later].min())
            return Split(np.flatnonzero(~later), np.flatnonzero(later)), description
    return random_split(records.label, test_share, seed), tr("records drawn at random, for want of usable dates")


def quietly_fit(model: Any, X: Any, y: Any) -> Any:
    """Fit without the warnings that a report has no use for."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _EXPECTED_WARNINGS)
        return model.fit(X, y)


class DiagnosisTask(Task):
    """`data` is a frame of `text` and `label`, and a model takes a column of texts."""

    error_name = "1 − macro F1"
    worst_error = 1

    def fit(self, model: Any, split: Split) -> Any:
        train = self.data.iloc[split.train]
        return quietly_fit(model, train.text, train.label)

    def predict(self, model: Any, split: Split) -> np.ndarray:
        return np.asarray(model.predict(self.data.text.iloc[split.test]), object)

    def true_values(self, split: Split) -> np.ndarray:
        return self.data.label.to_numpy(object)[split.test]

    def error(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        return macro_error(truth, predicted)

    def measures(self, truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
        return {name: score for name, score in scores(truth, predicted).items() if name != "macro F"}

    def details(self, fitted: list[Any]) -> dict[str, float]:
        model = fitted[0]
        if isinstance(model, EvidenceSvm) and model.encoder:
            return {"encoder's weight": model.encoder_weight_}
        if not isinstance(model, RoughPsoSvm):
            return {}
        weights = model.weights_.transform(self.data.text.iloc[self.splits[0].train])
        kept = discretise(weights, model.multiplier)
        return {
            "mentions erased": 1 - kept.sum() / max(np.count_nonzero(weights), 1),
            "records left empty": float(np.mean(~kept.any(axis=1))),
            "swarm's loss": model.svm_.best_fitness_,
        }


def task(data: Records, evaluation: Settings, seed: int) -> DiagnosisTask:
    """Diagnose the latest records from the earlier ones."""
    records = data.past.tail(evaluation.max_records)
    encode_labels(records.label, len(records))
    split, description = split_as_in_use(records, evaluation.test_share, seed)
    if evaluation.part == "validation":
        records = records.iloc[split.train]
        split, description = split_as_in_use(records, evaluation.test_share, seed)
    return DiagnosisTask(records, [split], description)


def models(data: Records, model: Settings) -> dict[str, Entrant]:
    params = {key: value for key, value in settings.paper_params(model).items() if key != "try_encoder"}
    paper = RoughPsoSvm(data.glossary, **params)
    recommended = EvidenceSvm(**model.recommended)
    if recommended.encoder:
        load_encoder(recommended.encoder)  # the list depends on it, so its lack stops the run
    entrants = {
        "Commonest cause": Entrant(DummyClassifier(), "naive"),
        "PSO-SVM": Entrant(paper, "paper"),
        "PSO-SVM, presence": Entrant(clone(paper).set_params(multiplier=None), "repaired"),
        "recommended": Entrant(recommended, "recommended"),
        "SVM reduced": Entrant(peers.on_reduct(paper, peers.plain_svm())),
        "Neural network": Entrant(peers.on_reduct(paper, peers.neural_network())),
    }
    if model.try_encoder:
        with_encoder = clone(recommended).set_params(encoder=model.try_encoder)
        entrants["recommended, with encoder"] = Entrant(with_encoder, "variant")
    return entrants | {name: Entrant(peer) for name, peer in peers.off_the_shelf().items()}


@dataclass(eq=False)
class Trials(DiagnosisTask):
    """The paper's protocol: repeated random splits, scored by its own F. A model takes the rounded table.

    The glossary, where it is learnt, and the weights come from each trial's training part.
    """

    paper: Any = None

    error_name = "1 − the paper's F"

    def __post_init__(self) -> None:
        self._tables = {}
        for split in self.splits:
            train = self.data.iloc[split.train]
            weights = TfIwf(self.paper.glossary, self.paper.terms).fit(train.text, train.label)
            self._tables[id(split)] = discretise(weights.transform(self.data.text), self.paper.multiplier)

    def fit(self, model: Any, split: Split) -> Any:
        start = time.process_time()
        quietly_fit(model, self._tables[id(split)][split.train], self.data.label.iloc[split.train])
        model.seconds_ = time.process_time() - start
        return model

    def predict(self, model: Any, split: Split) -> np.ndarray:
        return np.asarray(model.predict(self._tables[id(split)][split.test]), object)

    def error(self, truth: np.ndarray, predicted: np.ndarray) -> float:
        return 1 - scores(truth, predicted)["paper's F"]


def run_trials(records: pd.DataFrame, paper: RoughPsoSvm, evaluation: Settings, seed: int) -> Comparison:
    """The paper's four models on `evaluation.trials` random splits of the records."""
    splits = [random_split(records.label, evaluation.test_share, seed + n + 1) for n in range(evaluation.trials)]
    comparison = Comparison(Trials(records, splits, "random splits", overlapping=True, paper=paper), seed)
    reducer = RoughSetReducer(paper.repair)
    comparison.add("SVM unreduced", make_pipeline(peers.plain_svm()))
    comparison.add("SVM reduced", make_pipeline(reducer, peers.plain_svm()))
    comparison.add("PSO-SVM", make_pipeline(reducer, paper.swarm()), "paper")
    comparison.add("Neural network", make_pipeline(reducer, peers.neural_network()))
    return comparison


def trial_scores(trials: Comparison) -> pd.DataFrame:
    """A row for each trial and model, with the CPU `seconds` of its fit."""
    rows = []
    for number, split in enumerate(trials.task.splits):
        for name, fitted in trials.fitted.items():
            model = fitted[number]
            found = scores(trials.task.true_values(split), trials.task.predict(model, split))
            cost = {"terms": model[-1].n_features_in_, "seconds": model.seconds_}
            rows.append({"trial": number + 1, "model": name} | found | cost)
    return pd.DataFrame(rows)


def summarise(trials: pd.DataFrame, score: str = "paper's F") -> pd.DataFrame:
    """The paper's Table 6 from a row per trial and model: one score's mean and spread, then the other means."""
    by_model = trials.drop(columns="trial").groupby("model", sort=False)
    spread = by_model[score].agg(mean="mean", range=np.ptp, deviation="std")
    return spread.join(by_model.mean().drop(columns=score))
