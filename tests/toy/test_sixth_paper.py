"""A sixth paper needs a folder, a config and a chapter. The toy study beside this file is added to a copy."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from railfault.settings import ROOT

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    root = tmp_path_factory.mktemp("checkout")
    for name in ("railfault", "conf", "notebooks", "experiments"):
        shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("*.nb?"))
    shutil.copytree(HERE / "package", root / "railfault/toy")
    shutil.copy(HERE / "toy.yaml", root / "conf/study")
    shutil.copy(HERE / "toy.ipynb", root / "notebooks")
    return root


@pytest.fixture
def railfault(checkout, tmp_path):
    def command(*arguments):
        environment = os.environ | {"PYTHONPATH": str(checkout)}
        line = [sys.executable, "-m", "railfault", *arguments]
        done = subprocess.run(
            line, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8", errors="replace"
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return command


def test_its_chapter_joins_the_papers_and_the_index(railfault, tmp_path):
    railfault("study=toy")
    run = tmp_path / "results/papers/toy/simulated"
    metrics = json.loads((run / "metrics.json").read_bytes())
    assert metrics["claims"]["main verdict"] == "holds"
    assert metrics["claims"]["holds"] == metrics["arithmetic"]["holds"] == 1
    assert metrics["against best peer"]["peer"] == "neighbours"
    assert list(pd.read_csv(run / "tables/test_predictions.csv"))[2:5] == ["truth", "polynomial", "mean"]
    assert "How worn is this wheel?" in (tmp_path / "results/README.md").read_text(encoding="utf-8")


def test_the_shared_notebook_serves_a_users_file(railfault, tmp_path):
    railfault("example", "toy")
    with (tmp_path / "toy.csv").open("a") as rows:
        rows.write("12,300\n")
    output = railfault("study=toy", "data.path=toy.csv")
    assert "Turn " in output
    assert "toy.csv, row 42, column wear: '300'" in output
    assert "best peer" not in output
    (workbook,) = tmp_path.glob("results/local/adhoc/toy/*/predictions.xlsx")
    book = openpyxl.load_workbook(workbook)
    assert book.worksheets[0].max_row == 41
    assert any("row 42" in str(cell.value) for cell in book.active["A"])
