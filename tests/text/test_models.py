import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from railfault import InputError
from railfault.text import diagnose, paper_model, recommended_model, simulate, suspect_labels
from railfault.text.data.simulator import GLOSSARY
from railfault.text.recommended import features as scanner
from railfault.text.recommended import solver
from railfault.text.recommended.model import _temperature
from railfault.text.recommended.negation import Negation
from railfault.text.worklist.similar import most_similar

MODELS = [recommended_model(), paper_model(particles=5, iterations=5)]
PAST = pd.DataFrame(
    [(f"{n} {text}", label) for n in range(6) for text, label in
     [("the wheel rim broke", "wheel"), ("the engine caught fire", "fire"), ("列车的车门无法关闭", "door")]],
    columns=["text", "label"],
)  # fmt: skip


@pytest.fixture(scope="module")
def records():
    return simulate(1, records=600)


@pytest.fixture(scope="module")
def fitted(records):
    return recommended_model().fit(records.text, records.label)


def features(*texts, negation=None):
    batches = scanner.scan(list(texts), negation or Negation([]))
    return [set(b.hashes[i:j]) for b in batches for i, j in zip(b.starts, b.starts[1:])]


def test_features_counted_by_hand():
    # fire: the word, _fir, fire, ire_. 车门: two characters, their sequence and their pair.
    assert [len(each) for each in features("fire", "车门", "", "a b c d e", "fire fire")] == [4, 4, 0, 5 + 9, 5]


def test_features_ignore_width_case_script_and_spacing_but_not_codes():
    plain, other, code = features("btm天线故障e101", "ＢＴＭ 天 線故障 E101", "btm天线故障e102")
    assert plain == other
    assert len(plain ^ code) == 2


def test_batches_change_nothing(records, fitted, monkeypatch):
    whole = diagnose(fitted, records.text[:40], records)
    monkeypatch.setattr(scanner, "BATCH", 300)
    pd.testing.assert_frame_equal(diagnose(fitted, records.text[:40], records), whole)


def test_the_solver_agrees_with_liblinear(records):
    y = pd.Series(pd.factorize(records.label)[0])  # numbers, so that no cause's name joins the records
    model = recommended_model(C=0.5).fit(records.text, y)
    present = model.present(records.text.tolist())
    weights = len(records) / 8 / y.map(y.value_counts())
    for k, cause in enumerate(model.classes_[:3]):
        X = normalize(present.multiply(np.sqrt(model.svms_.scale[:, k])).tocsr())
        peer = LinearSVC(C=0.5, intercept_scaling=solver.BIAS**0.5, tol=1e-6)
        peer.fit(X, y == cause, sample_weight=weights)
        np.testing.assert_allclose(model.svms_.scores(present)[:, k], peer.decision_function(X), atol=0.05)


def test_a_planted_temperature_is_found():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(8000, 4))
    y = (softmax(scores / 0.4, axis=1).cumsum(axis=1) < rng.random((8000, 1))).sum(axis=1)
    assert _temperature(scores, y).temperature == pytest.approx(0.4, rel=0.06)


@pytest.mark.parametrize("model", [recommended_model(), paper_model(particles=5, iterations=5, log_scale=True)])
def test_roc_auc_with_two_causes(model, records):
    two = records[records.label.isin(["ATP", "BTM"])]
    search = GridSearchCV(model, {"random_state": [0]}, scoring="roc_auc", cv=2, error_score="raise")
    assert search.fit(two.text, two.label).best_score_ > 0.85
    assert roc_auc_score(two.label == "BTM", search.decision_function([*two.text[:-1], "zzz"])) > 0.85


def test_a_causes_name_speaks_for_it():
    model = recommended_model().fit([*PAST.text, "sparks on the roof"], [*PAST.label, "pantograph"])
    assert model.predict(["pantograph bent"]).tolist() == ["pantograph"]


def test_probabilities_are_calibrated_on_fresh_records(fitted):
    fresh = simulate(2, records=2000)
    probabilities = fitted.predict_proba(fresh.text)
    stated, right = probabilities.max(axis=1), fitted.predict(fresh.text) == fresh.label
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    for band in (stated < 0.7, stated >= 0.7):
        assert right[band].mean() == pytest.approx(stated[band].mean(), abs=0.07)


def test_random_labels_give_no_confidence(records):
    labels = np.random.default_rng(0).integers(4, size=len(records))
    assert recommended_model().fit(records.text, labels).predict_proba(simulate(2).text).max() < 0.45


@pytest.mark.parametrize("model", MODELS)
def test_models_clone_pickle_and_read_mixed_text(model):
    restored = pickle.loads(pickle.dumps(clone(model).fit(PAST.text, PAST.label)))
    assert restored.predict(["WHEEL RIM BROKE", "engine caught fire", "車門無法關閉"]).tolist() == [
        "wheel",
        "fire",
        "door",
    ]
    assert len(restored.predict(["", None, np.nan, "zzz", 17, "\ud800😀"])) == 6
    assert len(restored.predict([])) == 0


@pytest.mark.parametrize("model", MODELS)
def test_a_class_of_one_record_and_an_empty_text(model):
    model = clone(model).fit([*PAST.text, "axle snapped", ""], [*pd.factorize(PAST.label)[0], 7, 0])
    assert model.classes_.tolist() == [0, 1, 2, 7]
    assert model.predict(["the engine caught fire"]).tolist() == [1]


def test_one_record_of_each_class():
    assert recommended_model().fit(["wheel", "fire"], ["w", "f"]).predict(["fire", "wheel"]).tolist() == ["f", "w"]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a b", "c d"], ["x", "x"], "every record has the cause 'x'"),
        (["a b", "c d"], ["x", None], "1 records have no cause"),
        (["a b", "c d"], ["x"], "one cause for each"),
        (["", "!"], ["x", "y"], "no words"),
        ([], [], "no record has a cause"),
        ("a b", ["x"], "a list"),
        (PAST, PAST.label, "one column"),
        (["a"] * 501, range(501), "limit is 500"),
    ],
)
def test_bad_input_gets_a_plain_message(model, texts, labels, message):
    with pytest.raises(InputError, match=message):
        clone(model).fit(texts, labels)


def test_the_papers_model_subsamples_openly(records):
    with pytest.warns(UserWarning, match="100 of the 600"):
        model = paper_model(glossary=GLOSSARY, max_rows=100, iterations=2, schedule="constriction")
        model.fit(records.text, records.label)
    assert (model.svm_.n_rows_, model.svm_.schedule) == (100, "constriction")


def test_a_diagnosis_gives_its_reasons_and_admits_ignorance():
    model = recommended_model().fit(PAST.text, PAST.label)
    cases = ["the unit caught fire", "发现车门无法关闭", " ", "zzz", "lunch was served late at the depot canteen"]
    found = diagnose(model, cases, PAST)
    assert found["cause 1"][:2].tolist() == found["similar record's cause"][:2].tolist() == ["fire", "door"]
    assert "fire" in found["deciding words"][0]
    assert "unit" not in found["deciding words"][0]
    assert found.flag.tolist() == ["", "", "no text", "no known word", "unfamiliar wording"]
    assert found["probability 1"][3] == pytest.approx(1 / 3, abs=1e-3)
    assert found["similar record"][2:4].isna().all()
    assert diagnose(model, ["the wheel rim broke"], PAST, threshold=1).flag[0] == "uncertain"
    assert diagnose(model, [], PAST).empty


def test_a_diagnosis_by_the_papers_model():
    model = paper_model(glossary=["wheel", "fire", "车门"], iterations=3).fit(PAST.text, PAST.label)
    found = diagnose(model, ["a fire", "zzz"], PAST)
    assert found.loc[0, ["cause 1", "flag", "deciding words"]].tolist() == ["fire", "", "fire"]
    assert found.flag[1] == "no known word"


def test_the_similar_record_is_the_brute_force_one(records, fitted):
    texts = simulate(5).text[:25]
    idf = (1 + np.log(601 / (1 + fitted.counts_))) * (fitted.features_ % 4 != scanner.DENIED)
    weight = dict(zip(fitted.features_, idf**2))

    def size(hashes):
        return sum(weight.get(each, 0) for each in hashes)

    past = [(hashes, size(hashes)) for hashes in features(*records.text, negation=fitted.negation_)]
    cosines = np.array(
        [
            [size(a & b) / (size(a) * length) ** 0.5 for b, length in past]
            for a in features(*texts, negation=fitted.negation_)
        ]
    )
    nearest, similarity = most_similar(fitted, list(texts), list(records.text))
    np.testing.assert_allclose(similarity, cosines.max(axis=1), rtol=1e-4)
    np.testing.assert_allclose(cosines[np.arange(25), nearest], similarity, rtol=1e-4)


def test_misfiled_records_head_the_doubtful_list():
    found, at_the_top = [], []
    for records in (simulate(seed, records=600) for seed in range(4)):
        doubtful = suspect_labels(recommended_model().fit(records.text, records.label), records)
        wrong = records.index[records.label != records.true_label]
        found += list(wrong.isin(doubtful.index))
        at_the_top += list(doubtful.index[:8].isin(wrong))
        assert len(doubtful) < 0.1 * len(records)
    assert np.mean(found) > 0.7
    assert np.mean(at_the_top) > 0.6  # against 3% of all records


def test_one_record_with_a_mistyped_cause_draws_no_diagnosis_from_the_right_one():
    signs = {"电机": ["电机过流报警", "电机异响", "有焦糊味"], "开关": ["信号丢失", "灯不亮", "回路断开"]}
    pairs = [(f"{a}，{b}", cause) for cause, words in signs.items() for a in words for b in words if a != b] * 8
    texts, causes = zip(*pairs, ("电机过流报警，电机异响", "电极"))
    assert set(recommended_model().fit(texts, causes).predict(texts)) == set(signs)


def test_a_first_cause_with_one_past_record_is_uncertain():
    past = pd.DataFrame([("door stuck", "door"), ("brake drags", "brake")] * 20, columns=["text", "label"])
    past.loc[len(past)] = "door stuck, horn silent at the platform", "horn"
    found = diagnose(recommended_model().fit(past.text, past.label), past.text.tail(2), past, threshold=0)
    assert list(zip(found["cause 1"], found.flag)) == [("brake", ""), ("horn", "uncertain")]
