"""What a reader opens: the committed results, and the five chapters as the code now gives them."""

import json
import re
import shutil
from html import unescape
from urllib.parse import unquote

import pandas as pd
import pytest
from matplotlib import font_manager
from noto_cjk_sans_otc import FONT_PATH

from railfault import settings
from railfault.report import notebooks
from railfault.sweep.command import main
from railfault.sweep.index import readme

# How many tables and figures each paper has.
EXHIBITS = {"text": (6, 6), "track": (2, 2), "multifault": (6, 6), "vibration": (1, 7), "forecast": (4, 6)}


def check_page(path):
    html = path.read_text(encoding="utf-8")
    assert not re.search(r"<script|<link|<iframe|url\(|@import|src=\"(?!data:)", html), "an outside request"
    anchors = set(re.findall(r' id="([^"]+)"', html))
    for link in re.findall(r'href="(?!https://)([^"]+)"', html):
        assert link[1:] in anchors if link.startswith("#") else (path.parent / unquote(link)).exists(), link
    prose = unescape(re.sub(r"<(style|details|code)\b.*?</\1>|<[^>]+>", " ", html, flags=re.S))
    assert not re.findall(r"\$|\\[a-zA-Z]{2,}", prose), "raw LaTeX"
    fonts = [font_manager.get_font(file) for file in (font_manager.findfont("DejaVu Sans"), str(FONT_PATH))]
    plain = unescape(re.sub(r"<math.*?</math>", "", html, flags=re.S))
    assert not [
        c for c in set(plain) if c == "\ufffd" or not (c.isspace() or any(f.get_char_index(ord(c)) for f in fonts))
    ]


def check_notebook(path):
    cells = json.loads(path.read_bytes())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output["output_type"] == "error" or output.get("name") == "stderr"], (
        path
    )
    shown = [output.get("text") or output["data"].get("text/plain") for output in outputs]
    text = "\n".join("".join(lines) for lines in [*shown, *(cell["source"] for cell in cells)])
    assert not re.findall(
        r"(?<![\w.])/(?:home|tmp|usr|root|work|Users)/\S+|\b[A-Z]:\\\w+|\w+Warning|0x[0-9a-f]{8}", text
    ), path
    assert "The answer appears here" not in text


def test_the_committed_results_make_a_clean_book_without_running(tmp_path):
    results = shutil.copytree(
        settings.ROOT / "results", tmp_path / "r", ignore=shutil.ignore_patterns("local", "*.html", ".stamp")
    )
    assert readme(results) == (results / "README.md").read_text(encoding="utf-8")
    assert main(["book", str(results)]) == 0
    check_page(results / "index.html")
    found = list(results.rglob("*.ipynb"))
    with_runs = ("papers", "public", "speed")  # of any other sweep, only the summary is committed and bound
    bound = [path for path in found if path.name == "summary.ipynb" or path.relative_to(results).parts[0] in with_runs]
    assert (results / "index.html").read_text(encoding="utf-8").count("<section") == len(bound) + 1 > 15
    for notebook in found:
        check_notebook(notebook)


@pytest.mark.parametrize("study", settings.STUDIES)
def test_a_chapter_runs_with_another_seed_and_has_every_exhibit(railfault, study):
    assert not any(cell.get("outputs") for cell in notebooks.source(study).cells)
    railfault(f"study={study}", "profile=quick", "seed=5", "threads=1")
    (run,) = railfault.runs()
    check_page(run / "report.html")
    check_notebook(run / "report.ipynb")
    for pattern, count in zip(("tables/table*", "figures/fig*"), EXHIBITS[study]):
        numbers = {re.match(r"[a-z]+(\d*)", path.name)[1] for path in run.glob(pattern)} - {""}
        assert numbers == {str(n + 1) for n in range(count)}
    claims = pd.read_csv(run / "tables/claims.csv")
    assert set(claims.verdict) <= {"holds", "fails", "cannot be told"}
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
