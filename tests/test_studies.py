"""Every study through the two shared notebooks. Their cells run in this process, which spares a kernel each."""

import json
import re
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

import railfault
from railfault import InputError, settings, studies
from railfault.report.run import Run
from railfault.sweep.job import parameters
from railfault.sweep.plan import plan
from railfault.sweep.subcommands import write_example

every_study = pytest.mark.parametrize("study", settings.STUDIES)


def run_notebook(name, folder, *overrides):
    grid = {key: [value] for key, _, value in (text.partition("=") for text in overrides)}
    (job,) = plan([], grid | {"profile": ["quick"]}, folder)[0].jobs
    names = {}
    for cell in json.loads((settings.ROOT / f"notebooks/{name}.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
        if "parameters" in cell["metadata"].get("tags", []):
            names |= parameters(job.config) | {"output_dir": str(folder / "run")}
    return json.loads((folder / "run/metrics.json").read_bytes())


@every_study
def test_the_scores_hold_every_peer_and_each_models_answers(study, tmp_path):
    metrics = run_notebook("scores", tmp_path, f"study={study}", "report=metrics", "evaluation.part=validation")
    entrants = studies.module(study, "evaluation").models(studies.load(study), settings.resolve(study).model)
    assert metrics["models"].keys() >= {name for name, each in entrants.items() if each.role == "peer"}
    assert {"paper", "recommended", "naive", "peer"} <= {row["role"] for row in metrics["models"].values()}
    rivals = {name: row["error"] for name, row in metrics["models"].items() if row["role"] in ("peer", "naive")}
    assert metrics["against best peer"]["peer"] == min(rivals, key=rivals.get)
    assert metrics["models"].keys() <= set(pd.read_csv(tmp_path / "run/tables/test_predictions.csv"))
    frame = railfault.load_results(tmp_path).set_index("model")
    assert frame.error["recommended"] == metrics["models"]["recommended"]["error"]
    assert set(frame["evaluation.part"]) == {"validation"}


@every_study
def test_the_validation_part_is_cut_from_the_training_part(study):
    def splits(part):
        evaluation = settings.resolve(study, evaluation={"part": part}).evaluation
        return studies.module(study, "evaluation").task(studies.load(study), evaluation, 0).splits

    test, validation = splits("test"), splits("validation")
    used = np.concatenate([rows for split in validation for rows in split])
    assert not np.isin(test[0].test, used).any()
    assert not any(np.isin(split.test, split.train).any() for split in [*test, *validation])


@every_study
def test_the_papers_model_writes_a_list_in_chinese(study, tmp_path, capsys):
    overrides = [*write_example(study, tmp_path), "model.predict_with=paper", "language=zh"]
    metrics = run_notebook("apply", tmp_path, *overrides)
    listed = pd.read_csv(tmp_path / "run/predictions.csv")
    assert "flag" in listed
    assert all(header.isascii() for header in listed)
    assert "best peer" not in metrics["headline"]
    assert all(re.search("[\u4e00-\u9fff]", line) for line in [metrics["title"], *metrics["decision"]])
    book = openpyxl.load_workbook(tmp_path / "run/predictions.xlsx")
    assert book.worksheets[0].max_row == len(listed) + 1
    assert not any(name.isascii() for name in book.sheetnames)
    assert metrics["decision"][0] in [cell.value for cell in book.active["A"]]


def test_a_public_set_in_one_line_gives_the_committed_score(public_data):
    task = railfault.load("ttc_subway")
    committed = railfault.load_results(settings.ROOT / "results/public/forecast/ttc_subway").set_index("model")
    assert task.score(railfault.forecast.LastValue()) == 1
    assert task.score(railfault.forecast.recommended_model()) == pytest.approx(committed.error["recommended"], abs=1e-4)


def test_a_file_saved_during_a_run_leaves_no_result(tmp_path):
    write_example("forecast", tmp_path)
    run = Run("forecast", 0, {"path": str(path := tmp_path / "forecast.csv")}, {}, {}, str(tmp_path / "run"))
    path.write_bytes(path.read_bytes() + b"\n")
    with pytest.raises(InputError, match="changed during the run"):
        run.finish()
    assert not (tmp_path / "run").exists()


def test_a_users_model_cannot_take_the_name_of_ours():
    extra = {"recommended": {"_target_": "railfault.forecast.Mean"}}
    with pytest.raises(InputError, match="one of railfault's models has that name"):
        Run("forecast", 0, {}, {"extra": extra}, {}, None).compare()


def test_importing_changes_no_global_state():
    code = """
import os, warnings, matplotlib, numpy, pandas, sklearn.svm, scipy.stats
def state():
    return dict(matplotlib.rcParams), dict(os.environ), numpy.geterr(), sklearn.get_config()
before = state()
from railfault import settings, studies
for study in settings.STUDIES:
    for name in ("paper", "recommended", "peers", "data", "reader", "evaluation", "worklist", "plots"):
        studies.module(study, name)
assert state() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)
