import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from railfault import InputError
from railfault.text import Glossary, RoughSetReducer, TfIwf, discretise, scores, simulate
from railfault.text.data.simulator import GLOSSARY, SYNONYMS
from railfault.text.evaluation import macro_error, random_split, split, summarise


def test_scores_of_a_hand_confusion_matrix():
    counts = np.array([[8, 2, 0], [1, 4, 0], [3, 2, 0]])
    truth, predicted = (np.repeat(each.ravel(), counts.ravel()) for each in np.indices((3, 3)))
    assert list(scores(truth, predicted).values()) == pytest.approx([0.689977, 0.517483, 0.447552, 0.6], abs=1e-6)
    assert scores(["a"], ["b"])["paper's F"] == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_error_is_scikit_learns(seed):
    truth, predicted = np.random.default_rng(seed).choice(list("abcdefg"), (2, 12))
    assert macro_error(truth, predicted) == pytest.approx(1 - f1_score(truth, predicted, average="macro"))


def test_the_test_records_are_later():
    train, test, _ = split(simulate())
    assert train.date.max() < test.date.min()
    assert len(train) + len(test) == 404
    assert abs(len(test) - 121) < 5


def test_a_random_split_keeps_a_lone_record_for_training():
    records = pd.DataFrame({"label": ["a"] * 10 + ["b"] * 20 + ["c"]})
    assert random_split(records)[1].label.value_counts().to_dict() == {"b": 6, "a": 3}
    with pytest.raises(InputError, match=r"data\.causes"):
        random_split(pd.DataFrame({"label": list("abc")}))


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
