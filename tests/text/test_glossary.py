import jieba
import numpy as np
import pytest

from railfault import InputError
from railfault.text import Glossary, TfIwf, discretise, learn_glossary, simulate
from railfault.text.paper.glossary import Segmenter

JARGON = Glossary({"ATP-IO板状态": ["IO板灯位"], "ATO": [], "ATO紧制": [], "hot box": [], "C++": []})


@pytest.mark.parametrize(
    "wording",
    ["ATP-IO板状态", "atp-io 板狀態", "ＡＴＰ－ＩＯ板状态", "ATP IO 板 状 态", "ATPIO板\u200b状态", "io板燈位"],
)
def test_a_term_matches_however_it_is_typed(wording):
    assert JARGON.segment(f"检查{wording}，异常") == ["检查", "ATP-IO板状态", "异常"]


@pytest.mark.parametrize("text", ["indicator", "atom", "nato", "a to b", "ATO2", "élato"])
def test_a_latin_term_is_never_cut_from_a_longer_word(text):
    assert "ATO" not in JARGON.segment(text)


def test_the_longest_term_wins_and_signs_are_literal():
    assert JARGON.segment("ato紧制后ato正常") == ["ATO紧制", "后", "ATO", "正常"]
    assert JARGON.segment("HOT  BOX, hotbox; c++ or cc") == ["hot box", "hot box", "C++", "or", "cc"]


@pytest.mark.parametrize("terms", [{"a b": [], "c": ["A-B"]}, [" "], "ATO"])
def test_a_faulty_glossary_is_refused(terms):
    with pytest.raises(InputError):
        Glossary(terms)


def test_a_learnt_glossary_serves_the_rare_class_too():
    texts = ["wheel, again, today"] * 30 + ["fire, again, today"] * 3 + ["again, today"] * 3
    assert learn_glossary(texts, ["w"] * 30 + ["f"] * 6, size=2).terms == ["wheel", "fire"]


def test_the_partly_loaded_dictionary_cuts_as_the_whole_one_does():
    whole = jieba.Tokenizer()
    whole.FREQ, whole.total = whole.gen_pfdict(whole.get_dict_file())
    whole.initialized = True
    ours = Segmenter()
    for text in [*simulate(records=60).text, "南京市长江大桥 T恤 c++ nan"]:
        assert ours.cut(text) == whole.lcut(text)


def test_the_papers_worked_example():
    record = ["ATP-IO板状态"] + ["other"] * 22
    corpus = [record, ["ATP-IO板状态"] * 12 + ["other"] * (14544 - 35)]
    weight = TfIwf(["ATP-IO板状态"]).fit(corpus).transform([record]).item()
    assert weight == pytest.approx(0.305217, abs=1e-6)
    assert discretise([weight]).tolist() == [1]


def test_weights_use_training_counts_only():
    weights = TfIwf(["a", "z"]).fit(["a b b b", "a c c c"]).transform(["a a z q", "", None])
    np.testing.assert_allclose(weights, [[2 / 4 * np.log(8 / 2), 0], [0, 0], [0, 0]])


def test_without_labels_every_word_is_a_term():
    assert TfIwf().fit(["b a", "c a"]).get_feature_names_out().tolist() == ["a", "b", "c"]


def test_rounding_takes_a_half_up_and_never_gives_two():
    assert discretise([0, 0.2499, 0.25, 0.8]).tolist() == [0, 0, 1, 1]
    assert discretise([0, 0.001], None).tolist() == [0, 1]
    assert discretise([np.log(14544 / 13) / length for length in (28, 29)]).tolist() == [1, 0]
