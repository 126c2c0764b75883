import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import railfault
from railfault import InputError, settings, text
from railfault.comparison import Comparison
from railfault.text import Glossary, RoughSetReducer, TfIwf, discretise, scores, simulate
from railfault.text.data.simulator import GLOSSARY, SYNONYMS
from railfault.text.evaluation import macro_error, models, random_split, run_trials, summarise, task, trial_scores
from railfault.text.peers import plain_svm


def test_scores_of_a_hand_confusion_matrix():
    counts = np.array([[8, 2, 0], [1, 4, 0], [3, 2, 0]])
    truth, predicted = (np.repeat(each.ravel(), counts.ravel()) for each in np.indices((3, 3)))
    assert list(scores(truth, predicted).values()) == pytest.approx([0.689977, 0.517483, 0.447552, 0.6], abs=1e-6)
    assert scores(["a"], ["b"])["paper's F"] == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_error_is_scikit_learns(seed):
    truth, predicted = np.random.default_rng(seed).choice(list("abcdefg"), (2, 12))
    assert macro_error(truth, predicted) == pytest.approx(1 - f1_score(truth, predicted, average="macro"))


def parts(**evaluation):
    made = task(text.load(), settings.resolve("text", evaluation=evaluation).evaluation, 0)
    return [made.data.iloc[rows] for rows in made.splits[0]]


def test_the_test_records_are_later_and_validation_never_touches_them():
    train, test = parts()
    assert train.date.max() < test.date.min()
    assert len(train) + len(test) == 404
    assert abs(len(test) - 121) < 5
    learn, check = parts(part="validation")
    assert learn.date.max() < check.date.min()
    assert {*learn.index, *check.index} == set(train.index)


def test_a_public_sets_validation_part_is_cut_from_its_training_years(public_data):
    assert not railfault.load("fra_equipment", part="validation").data.test.any()


def test_a_random_split_keeps_a_lone_record_for_training():
    labels = pd.Series(["a"] * 10 + ["b"] * 20 + ["c"], range(50, 81))
    assert labels.iloc[random_split(labels).test].value_counts().to_dict() == {"b": 6, "a": 3}
    with pytest.raises(InputError, match=r"data\.causes"):
        random_split(pd.Series(list("abc")))


def test_every_entrant_beats_the_naive_answer():
    config = settings.resolve("text", model={"particles": 6, "iterations": 6})
    records = text.load()
    comparison = Comparison(task(records, config.evaluation, 0)).add_all(models(records, config.model))
    assert set(comparison.roles.values()) == {"naive", "paper", "repaired", "recommended", "peer"}
    errors = {name: figures["error"] for name, figures in comparison.metrics.items()}
    assert errors.pop("Commonest cause") > 0.9 > max(errors.values())
    assert comparison.metrics["PSO-SVM, presence"]["mentions erased"] == 0


def test_trials_get_the_nadeau_bengio_interval():
    evaluation = settings.resolve("text", evaluation={"trials": 5}).evaluation
    paper = text.paper_model(GLOSSARY, particles=3, iterations=2)
    trials = run_trials(simulate(records=150), paper, evaluation, 0)
    F = trial_scores(trials).pivot(index="trial", columns="model", values="paper's F")
    gaps = F["SVM reduced"] - F["PSO-SVM"]
    train, test = trials.task.splits[0]
    half = 2.776445 * np.sqrt(gaps.var() * (1 / 5 + len(test) / len(train)))  # Student's t with 4 degrees of freedom
    assert trials.compare("PSO-SVM", "SVM reduced") == pytest.approx(gaps.mean() + np.array([0, -half, half]))


def test_dropping_terms_that_never_occur_does_not_help_the_untuned_svm():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=300)
    X = rng.random((300, 24)) < np.where(np.arange(24) % 4 == y[:, None], 0.2, 0.01)
    padded = np.hstack([X, np.zeros((300, 24))])
    narrow, wide = (plain_svm().fit(each[:200], y[:200]).predict(each[200:]) for each in (X, padded))
    assert np.mean(narrow == wide) > 0.97


def test_table_6():
    trials = pd.DataFrame({"trial": [1, 2, 3], "model": "m", "paper's F": [0.5, 0.7, 0.9], "seconds": [1, 2, 6]})
    assert summarise(trials).loc["m"].tolist() == pytest.approx([0.7, 0.4, 0.2, 3])


def test_the_simulator_has_the_papers_shape():
    records = simulate(3)
    assert records.equals(simulate(3))
    assert not records.text.equals(simulate(4).text)
    assert (len(records), records.label.nunique(), len(GLOSSARY)) == (404, 8, 29)
    assert (records.label != records.true_label).sum() == 12
    assert not records.text.str.contains("更换|损坏|原因").any()
    assert all(set(Glossary(GLOSSARY).segment(text)) & set(GLOSSARY) for text in records.text[:30])


def test_the_reduct_drops_the_five_redundant_terms():
    records, weigh = simulate(), TfIwf(GLOSSARY)
    reducer = RoughSetReducer().fit(discretise(weigh.fit_transform(records.text)), records.label)
    assert reducer.get_feature_names_out(weigh.terms_).tolist() == list(SYNONYMS)
