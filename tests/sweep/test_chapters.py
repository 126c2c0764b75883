"""What a reader opens: the five chapters as the code now gives them."""

import json
import re
import shutil

import pandas as pd
import pytest

from railfault import settings
from railfault.report import notebooks
from railfault.sweep.command import main

# How many tables and figures each paper has.
EXHIBITS = {"text": (6, 6), "track": (2, 2), "multifault": (6, 6), "vibration": (1, 7), "forecast": (4, 6)}


@pytest.mark.parametrize("study", settings.STUDIES)
def test_a_chapter_runs_with_another_seed_and_has_every_exhibit(railfault, study, check_page, check_notebook):
    assert not any(cell.get("outputs") for cell in notebooks.read(settings.ROOT / f"notebooks/{study}.ipynb").cells)
    railfault(f"study={study}", "profile=quick", "seed=5", "threads=1")
    (run,) = railfault.runs()
    check_page(run / "report.html")
    check_notebook(run / "report.ipynb")
    for pattern, count in zip(("tables/table*", "figures/fig*"), EXHIBITS[study]):
        numbers = {re.match(r"[a-z]+(\d*)", path.name)[1] for path in run.glob(pattern)} - {""}
        assert numbers == {str(n + 1) for n in range(count)}
    claims = pd.read_csv(run / "tables/claims.csv")
    main = json.loads((run / "metrics.json").read_bytes())["claims"]
    assert (main["main"], main["main verdict"]) == (claims.claim[0], claims.verdict[0])
    assert main["holds"] + main["fails"] + main["cannot be told"] == (claims.kind == "claim").sum()
    assert claims.evidence.notna().all()
    assert set(claims.data) == set(pd.read_csv(run / "predictions.csv").data) == {"simulated"}


def test_all_without_the_public_data_keeps_its_runs_and_clears_older_ones(tmp_path, monkeypatch, capsys):
    from railfault import public
    from railfault.report.folder import write_files
    from railfault.sweep import plan

    def offline(name):
        raise public.Unavailable(f"{name} could not be downloaded")

    monkeypatch.setattr(public, "fetch", offline)
    monkeypatch.setattr(plan, "named_experiments", lambda: ["public"])
    results = shutil.copytree(
        settings.ROOT / "results/public", tmp_path / "public", ignore=shutil.ignore_patterns(".stamp")
    )
    before = {path: path.read_bytes() for path in results.rglob("*.csv")}
    write_files(results / "forecast/retired", {"tables/old.csv": b""})
    assert main(["experiment=all", f"results={tmp_path}"]) == 0
    assert "Skipped, and any earlier result kept: ttc_subway" in capsys.readouterr().out
    assert {path: path.read_bytes() for path in results.rglob("*.csv")} == before
    assert main(["experiment=public", f"results={tmp_path}"]) == 1
