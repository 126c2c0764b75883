import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from railfault import language, settings, text
from railfault.comparison import Comparison
from railfault.report.export import to_csv
from railfault.tables import Ledger
from railfault.text import evaluation
from railfault.text.worklist import worklist


@pytest.fixture
def example():
    return text.example()["text.csv"].astype(str)


@pytest.fixture
def listed(tmp_path):
    def listed(frame, model=None, **data):
        (tmp_path / "log.csv").write_bytes(to_csv(frame))
        config = settings.resolve("text", data={"path": str(tmp_path / "log.csv"), **data}, model=model or {})
        ledger = Ledger()
        records = text.load(config.data, 0, ledger)
        entrants = evaluation.models(records, config.model)
        wanted = {name: each for name, each in entrants.items() if each.role in ("naive", config.model.predict_with)}
        comparison = Comparison(evaluation.task(records, config.evaluation, 0)).add_all(wanted)
        return worklist(records, config, comparison, ledger), ledger

    return listed


def test_new_cases_come_first_and_the_record_is_in_counts(listed, example, tmp_path):
    (tmp_path / "new.csv").write_text("symptom\n雷达速度异常，BTM正常\n午餐迟到\n", encoding="utf-8")
    work, _ = listed(example, new=str(tmp_path / "new.csv"))
    assert work.predictions.file.tolist() == ["new.csv"] * 2 + ["log.csv"] * 5
    assert "row 2: Radar; row 3: cannot tell" in work.headline
    assert work.decision.iloc[0].record == "雷达速度异常，BTM正常"
    assert work.decision.iloc[1][["check first", "chance", "check next"]].tolist() == ["", "", ""]
    by_flag = work.exhibits["by_flag"].content
    assert f"Tested on {by_flag.records.sum()} past cases" in work.record[0]
    assert f"right for {by_flag['first cause right'] @ by_flag.records:.0f}," in work.record[0]


def test_the_papers_model_can_make_the_list(listed, example):
    work, _ = listed(example, {"predict_with": "paper", "iterations": 3, "max_rows": 100})
    assert len(work.predictions) == 5
    assert "probability 1" not in work.predictions
    assert "a sample of 100 of the 195" in work.remarks[-1]


def test_one_corrupt_cell_leaves_the_top_of_the_list_or_is_named(listed, example):
    def top(work):
        first = work.predictions.set_index("row").loc[197:201]
        return first["cause 1"].where(first.flag == "")

    clean, rng = top(listed(example)[0]), np.random.default_rng(0)
    slips = {"date": ["2071-05-06", "2007-05-06", ""], "cause": ["1500", "BTN", "ATP"], "symptom": ["1500", "", "无"]}
    for column, slip in ((column, slip) for column, each in slips.items() for slip in each):
        frame, row = example.copy(), rng.integers(195)
        frame.loc[row, column] = slip
        work, ledger = listed(frame)
        named = any(f"row {row + 2}," in warning for warning in ledger.warnings) or row + 2 in set(ledger.left_out.row)
        assert named or (top(work) == clean)[top(work).notna() & clean.notna()].all()
        assert named or top(work).notna().sum() >= clean.notna().sum() - 1


def test_an_earlier_list_is_checked_against_the_causes_filled_in_since(listed, tmp_path):
    earlier = tmp_path / "earlier"
    earlier.mkdir()
    (earlier / "run.yaml").write_text("config: {study: text, data: {new: null}}")
    (earlier / "predictions.csv").write_text(  # as release 0.1.0 wrote it, with its own wording of a cause
        "id,text,file,row,cause 1,probability 1,cause 2,probability 2,flag\n"
        "a,smoke,log.csv,22,fire fault,0.9,wheel,0.1,\n"
        "b,smoke,log.csv,23,fire fault,0.9,wheel,0.1,\n"
        "c,bang,log.csv,24,fire fault,0.5,wheel,0.5,uncertain\n"
        "d,hiss,log.csv,25,wheel,0.5,fire fault,0.5,uncertain\n"
    )
    old = [(f"old{n}", "smoke", "fire") for n in range(8)] + [(f"older{n}", "flat", "wheel") for n in range(12)]
    since = [("d", "hiss", "TBD"), ("c", "bang", "door"), ("b", "smoke", "wheel"), ("a", "smoke", "fire")]
    work, _ = listed(pd.DataFrame(since + old, columns=["id", "text", "cause"]), previous=str(earlier))
    assert work.record[0] == (
        "Of the earlier run's 4 cases, 3 now have a cause. The first cause named was right for 1, and one of those "
        "listed for 2. Naming the commonest cause would have been right for 1."
    )
    assert work.exhibits["previous"].content.row.tolist() == [5, 4, 3]


def test_ask_answers_in_the_files_language_from_its_cache_too(example, tmp_path):
    (tmp_path / "log.csv").write_bytes(to_csv(example.rename(columns={"symptom": "故障现象", "cause": "故障原因"})))
    config = settings.resolve("text", data={"path": str(tmp_path / "log.csv"), "ask": "BTM正常，雷达速度异常"})
    with language.using("auto"):
        first = text.ask(config, tmp_path)
    (tmp_path / "log.csv").unlink()
    with language.using("auto"):
        assert text.ask(config, tmp_path) == first
    assert first.startswith("最可能的原因：Radar")


def test_ask_loads_no_heavy_library(tmp_path):
    program = (
        "import pathlib, sys; from railfault import settings, text;"
        "text.ask(settings.resolve('text', data={'ask': 'BTM'}), pathlib.Path(sys.argv[1]));"
        "print(*{'sklearn', 'jieba', 'matplotlib', 'numba'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, tmp_path]
    assert [subprocess.check_output(command, text=True).split() for _ in range(2)] == [["numba"], []]
