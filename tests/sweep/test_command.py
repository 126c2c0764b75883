"""Whole sweeps, through the real command."""

import json
import os
import subprocess
import sys

import nbformat
import pandas as pd
import pytest

from railfault import settings


def tables(run):
    return {path.name: path.read_bytes() for path in run.glob("tables/*.csv")}


def test_a_users_model_is_swept_and_summarised_and_redone_when_it_changes(railfault):
    sweep = ["-m", *railfault.mine, "+model.extra.mine.factor=1,3", "seed=0,1"]
    railfault(*sweep)
    (folder,) = railfault.folder.glob("results/local/adhoc/summary-*")
    summary = pd.read_csv(folder / "summary.csv")
    assert list(summary)[:5] == ["study", "data", "model.extra.mine.factor", "seed", "model"]
    errors = summary.pivot(index=["model.extra.mine.factor", "seed"], columns="model", values="error")
    assert errors.mine[1].equals(errors["mean so far"][1])
    assert not errors.mine[3].equals(errors["mean so far"][3])
    assert all((folder / name).exists() for name in ("summary.ipynb", "summary.html", "summary.png", "differences.csv"))
    assert "CNN+LSTM was left out: The model needs 12 months" in (railfault.runs()[0] / "report.html").read_text(
        encoding="utf-8"
    )
    before = railfault.files(railfault.folder / "results/local/adhoc")
    assert "4 up to date, 0 to run" in railfault(*sweep)
    assert railfault.files(railfault.folder / "results/local/adhoc") == before
    with (railfault.folder / "my_models.py").open("a") as source:
        source.write("# changed\n")
    assert "0 up to date, 4 to run" in railfault(*sweep, "dry_run=true")


def test_many_jobs_start_on_four_workers_and_every_launcher_gives_the_same_tables(railfault):
    assert railfault(*railfault.quick, "seed=range(0,8)", "workers=4").count("finished") == 8
    (parallel,) = [run for run in railfault.runs() if "seed=7-" in run.name]
    for launcher in ["serial"] if os.name == "nt" else ["serial", "submitit_local"]:
        railfault(*railfault.quick, "seed=7", f"launcher={launcher}", f"results={launcher}")
        (run,) = railfault.folder.glob(f"{launcher}/local/adhoc/forecast/*")
        assert tables(run) == tables(parallel) != {}


def test_plain_papermill_gives_the_commands_tables_and_figures(railfault):
    railfault("study=forecast", "data.simulate.months=9", "seed=3", "report=short")
    notebook = settings.ROOT / "notebooks/apply.ipynb"
    small = "{study: forecast, seed: 3, data: {simulate: {months: 9}}}"
    command = [sys.executable, "-m", "papermill", notebook, "out.ipynb", "-y", small]
    subprocess.run(command, cwd=railfault.folder, check=True, capture_output=True)
    ours, plain = railfault.runs()
    assert plain.parts[-3] == "notebook"
    for name in ("predictions.csv", "predictions.xlsx", "figures/outlook.png", "tables/scores.csv"):
        assert (plain / name).read_bytes() == (ours / name).read_bytes()


def test_a_users_file_gets_a_short_report_in_which_their_text_stays_text(railfault):
    label = "=<script>$a_b$ **扇门**"
    rows = "".join(f"2020年{month}月;{label};{month % 3 + 4}\n" for month in range(1, 13))
    raw = f"故障统计\n月份;部件;故障次数\n{rows}合计;;60\n".encode("gbk")
    (source := railfault.folder / "故障 (1),终.csv").write_bytes(raw)
    railfault("study=forecast", f"data.path={source.name}")
    (run,) = railfault.runs()
    html = (run / "report.html").read_text(encoding="utf-8")
    places = [html.index(f">{title}</h2>") for title in ("要做什么", "有多可信", "读取了什么")]
    assert places == sorted(places)
    assert "<script" not in html
    assert "<math" not in html
    assert pd.read_csv(run / "tables/left_out.csv").row.tolist() == [1, 15]
    assert set(pd.read_csv(run / "predictions.csv").series) == {f"'{label}"}
    assert set(pd.read_excel(run / "predictions.xlsx", engine="openpyxl")["部件或类别"]) == {label}
    assert (railfault.folder / "results/local/.gitignore").read_text() == "*\n"
    assert source.read_bytes() == raw
    (run / "predictions.csv").write_text("my notes")
    assert "predictions.edited.csv" in railfault("study=forecast", f"data.path={source.name}", "force=true")
    assert (run / "predictions.edited.csv").read_text() == "my notes"


@pytest.mark.parametrize("study", settings.STUDIES)
def test_each_example_file_gives_a_list_to_act_on(railfault, study):
    _, *arguments = railfault("example", study).splitlines()[-1].split()
    railfault(*arguments)
    (run,) = railfault.runs()
    assert (
        len(pd.read_excel(run / "predictions.xlsx", engine="openpyxl")) == len(pd.read_csv(run / "predictions.csv")) > 0
    )
    metrics = json.loads((run / "metrics.json").read_bytes())
    assert metrics["kind"] == "own"
    assert {"recommended", "naive"} <= {model["role"] for model in metrics["models"].values()}
    assert "exists already" in railfault("example", study, status=1)


def test_an_edited_chapter_is_run_and_redone_when_it_changes(railfault):
    notebook = nbformat.read(settings.ROOT / "notebooks/forecast.ipynb", 4)
    code = "from railfault.report.run import Run\n"
    code += "Run('forecast', seed, data, model, evaluation, output_dir).finish(f'Mine {seed}')"
    notebook.cells = [cell for cell in notebook.cells if "parameters" in cell.metadata.get("tags", [])]
    notebook.cells.append(nbformat.v4.new_code_cell(code))
    nbformat.write(notebook, path := railfault.folder / "我的 (1).ipynb")
    command = ["study=forecast", f"notebook={path.name}", "seed=4"]
    assert "Mine 4" in railfault(*command)
    assert "1 up to date" in railfault(*command, "dry_run=true")
    path.write_bytes(path.read_bytes().replace(b"Mine", b"Ours"))
    assert "0 up to date" in railfault(*command, "dry_run=true")
