import itertools
import re

import numpy as np
import pandas as pd
import pytest

from railfault.text import diagnose, recommended_model
from railfault.text.recommended.negation import Negation

SYMPTOMS = {
    "zh": {
        "door": ["车门卡滞", "车门无法打开", "门控器掉线"],
        "brake": ["制动不缓解", "闸片偏磨", "制动管漏风"],
        "screen": ["显示器黑屏", "显示器按键无反应", "显示器闪屏"],
        "radio": ["电台啸叫", "电台无蜂鸣", "电台死机"],
    },
    "en": {
        "door": ["door stuck", "door does not open", "door leaf rattling"],
        "brake": ["brake dragging", "brake pipe leaking", "brake will not release"],
        "screen": ["screen frozen", "screen gives no response", "screen flickering"],
        "radio": ["radio humming", "radio has no signal", "radio crashed"],
    },
}
FORMS = {
    "zh": ("司机报{}车在{}{}，{}", ["上行", "下行", "库内"], ["晚点2分钟", "已通知调度"]),
    "en": ("driver of unit {} at {}: {}, {}", ["depot", "platform"], ["delay 2 minutes", "control informed"]),
}


@pytest.fixture(scope="module")
def fitted():
    rng, made = np.random.default_rng(0), {}
    for language, (form, places, endings) in FORMS.items():
        labels = rng.choice(list(SYMPTOMS[language]), 240)
        parts = [(rng.integers(40), *map(rng.choice, (places, SYMPTOMS[language][each], endings))) for each in labels]
        past = pd.DataFrame({"text": [form.format(*each) for each in parts], "label": labels})
        made[language] = recommended_model().fit(past.text, past.label), past
    return made


def diagnosed(fitted, language, texts):
    model, past = fitted[language]
    return diagnose(model, texts, past)


DENIALS = {
    "zh": [
        "车门正常", "车门无故障", "车门未卡滞", "未见车门卡滞", "门控器没有掉线", "门控器未掉线", "检查车门，无异常",
        "已排除车门卡滞", "车门、门控器均良好", "車門無異常", "车门OK",
        "车门已排除", "与车门无关", "未卡滞车门",
        "门控器自检通过", "无制动管车门故障", "车门卡滞：无", "无车门卡滞、门控器掉线",
        "门控器未报警", "车门卡滞现象未出现", "门控器掉线未见", "未伴随车门卡滞", "车门没毛病", "车门符合要求",
    ],
    "en": [
        "door OK", "door is fine", "door not stuck", "no door fault", "door leaf isn't rattling", "Door: normal",
        "no sign of door leaf rattling", "door shows no errors", "door checked, no defects", "not a door fault",
        "door working", "door did not get stuck", "no power door fault", "nothing wrong with the door",
        "no fault found on the door", "door leaf rattling was not observed", "door within limits", "door in order",
        "door closes properly",
    ],
}  # fmt: skip


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_denied_symptom_does_not_count_though_no_past_record_denies_one(fitted, language):
    cases = [(denial, cause) for denial in DENIALS[language] for cause in ("brake", "screen", "radio")]
    for form, which in itertools.product(["{0}, {1}", "{1}; {0}"], range(3)):
        found = diagnosed(fitted, language, [form.format(denial, SYMPTOMS[language][c][which]) for denial, c in cases])
        assert found["cause 1"].tolist() == [cause for _, cause in cases]
        assert found["probability 1"].min() > 0.9
        assert not found["deciding words"].str.contains("门|door").any()
    assert (diagnosed(fitted, language, DENIALS[language]).flag == "every symptom is denied").all()


@pytest.mark.parametrize(
    "text",
    [
        "车门无法启动", "车门不能正常关闭", "车门工作不正常", "车门未打开", "显示器无显示", "电台无蜂鸣", "制动未缓解",
        "电台重启后恢复正常", "车门正常关闭时异响", "无线电台啸叫", "漏风多次维修未解决", "door does not open",
        "no power to the screen", "radio not OK", "radio OK after reset", "no. 3 door stuck in normal running",
        "no air pressure", "radio stopped working", "radio no longer works", "显示器无反应死机", "车门故障已排除",
        "door won't close", "door fails to close properly", "radio signal not detected", "电台信号没有", "制动不达标",
        "door stuck and not fixed",
    ],
)  # fmt: skip
def test_a_negated_function_is_still_a_symptom(fitted, text):
    assert fitted["en" if text.isascii() else "zh"][0].negation_.spans(text.lower()) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("显示器闪屏电台无故障", "显示器闪屏"),
        ("电台无故障显示器闪屏", "显示器闪屏"),
        ("车门无法打开电台正常", "车门无法打开"),
        ("电台正常但显示器闪屏", "但显示器闪屏"),
        ("screen flickering and radio is fine", "screen flickering"),
        ("screen wobbly with no radio alarm", "screen wobbly with"),
    ],
)
def test_a_denial_stops_at_the_next_symptom_without_punctuation(fitted, text, kept):
    assert fitted["en" if text.isascii() else "zh"][0].negation_.affirmed(text).strip() == kept


def test_spans_lie_in_the_text_whatever_is_written():
    rng = np.random.default_rng(0)
    pieces = [
        "无",
        "未",
        "正常",
        "不",
        "故障",
        "检查",
        "车门",
        "，",
        "、",
        ":",
        " ",
        " no ",
        " not ",
        "ok",
        "leak",
        "1",
    ]
    texts = ["".join(rng.choice(pieces, rng.integers(12))) for _ in range(1500)]
    negation = Negation(texts)
    assert all(0 <= start < stop <= len(text) for text in texts for start, stop in negation.spans(text))


@pytest.mark.parametrize(
    ("language", "text"),
    [("zh", "司机报12车在上行空调不制冷，晚点2分钟"), ("en", "driver of unit 7 at depot: toilet, delay 2 minutes")],
)
def test_a_record_whose_only_known_words_are_boiler_plate_is_flagged(fitted, language, text):
    found = diagnosed(fitted, language, [text])
    assert found.loc[0, ["flag", "deciding words"]].tolist() == ["no telling word", ""]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_a_deciding_word_is_one_that_past_records_of_that_cause_hold(fitted, language):
    rng, past = np.random.default_rng(1), fitted[language][1]
    words = [*itertools.chain(*SYMPTOMS[language].values()), "制冷", "门帘", "电池", "brakeman", "doorway", "screening"]
    texts = [" ".join(word[rng.integers(2) :] for word in rng.choice(words, 3)) for _ in range(80)]
    found = diagnosed(fitted, language, texts)
    assert (found["deciding words"] != "").mean() > 0.8
    for text, cause, phrases in zip(texts, found["cause 1"], found["deciding words"]):
        for phrase in filter(None, phrases.split("; ")):
            assert phrase in text
            assert past.text[past.label == cause].str.contains(rf"(?:^|[^a-z]){re.escape(phrase)}(?:$|[^a-z])").any()
