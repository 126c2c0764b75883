"""The book and results/README.md, from the committed results and from made-up ones."""

import json
import re

import pytest

from railfault import settings
from railfault.book import build_index
from railfault.book.index import readme
from railfault.report import page


def test_the_committed_readme_is_what_the_committed_results_give(built):
    assert readme(built) == (settings.ROOT / "results/README.md").read_text(encoding="utf-8")


def test_every_committed_notebook_is_a_clean_page_with_a_title_of_its_own(built, check_page, check_notebook):
    notebooks = [
        path
        for path in built.rglob("*.ipynb")
        if path.name == "summary.ipynb" or path.relative_to(built).parts[0] in ("papers", "public", "speed")
    ]
    pages = [built / "index.html", *built.glob("book/*.html")]
    titles = {re.search("<title>(.*)</title>", path.read_text(encoding="utf-8"))[1] for path in pages}
    assert len(titles) == len(pages) == len(notebooks) + len(["front", "search", "exhibits"]) > 15
    for path in pages:
        check_page(path, scripts=True)
    for path in notebooks:
        check_notebook(path)


@pytest.mark.parametrize("study", settings.STUDIES)
def test_a_studys_picture_and_tables_are_in_the_book(built, study):
    run = built / "papers" / study / "simulated"
    assert (run / "figures" / f"{settings.defaults(study)['paper']['picture']}.png").is_file()
    chapter = (built / f"book/papers-{study}-simulated.html").read_text(encoding="utf-8")
    for table in [*run.glob("tables/table*.csv"), run / "tables/claims.csv"]:
        assert f'href="../{table.relative_to(built).as_posix()}"' in chapter


@pytest.fixture
def sixth(tmp_path, monkeypatch):
    """The results of a study that the book has never heard of."""
    monkeypatch.setattr(settings, "STUDIES", (*settings.STUDIES, "doors"))
    monkeypatch.setattr(settings, "defaults", lambda study: {"paper": {"question": "Which door?", "picture": "gone"}})
    roles = {"theirs": ("paper", 0.4), "mended": ("repaired", 0.3), "SVM": ("peer", 0.2), "ours": ("recommended", 0.1)}
    metrics = {
        "data": "simulated",
        "error": "share wrong",
        "models": {name: {"role": role, "error": error} for name, (role, error) in roles.items()},
        "against best peer": {"peer": "SVM", "verdict": "better than"},
        "claims": {"main": "A <b>|</b> B", "main verdict": "fails", "holds": 0, "fails": 1, "cannot be told": 7},
        "captions": {"figures/first.png": "The doors"},
    }
    folder = tmp_path / "papers/doors/simulated"
    (folder / "figures").mkdir(parents=True)
    (folder / "figures/first.png").write_bytes(b"picture")
    (folder / "metrics.json").write_text(json.dumps(metrics))
    (folder / "report.ipynb").write_text(json.dumps({"cells": [{"cell_type": "markdown", "source": "# Doors"}]}))
    return tmp_path


def test_a_new_study_gets_its_card_and_row(sixth):
    front = build_index(sixth).read_text(encoding="utf-8")
    assert "1. Which door?" in front and 'alt="The doors"' in front and "<b>" not in front
    row = "| fails | 0 hold, 1 fails, 7 cannot be told | 0.400 | 0.300 | 0.200 (SVM) | 0.100 | better |"
    assert row in (sixth / "README.md").read_text(encoding="utf-8")


def test_the_book_is_rebuilt_only_when_a_page_is_missing_or_a_notebook_has_changed(sixth):
    chapter = sixth / "book/papers-doors-simulated.html"
    written = build_index(sixth).stat().st_ino
    assert build_index(sixth).stat().st_ino == written
    chapter.unlink()
    build_index(sixth)
    assert "<h1>Doors" in chapter.read_text(encoding="utf-8")
    notebook = sixth / "papers/doors/simulated/report.ipynb"
    notebook.write_text(notebook.read_text().replace("Doors", "Gates"))
    build_index(sixth)
    assert "<h1>Gates" in chapter.read_text(encoding="utf-8")


def test_only_plumbing_folds_and_an_engineers_page_has_no_code():
    drawing = {"data": {"image/svg+xml": "<svg><script>1</script></svg>"}}
    cells = [
        {"cell_type": "markdown", "source": "# 报告\n## Same\n### Same"},
        {"cell_type": "code", "source": "# Read the <file>\nchores", "metadata": {"tags": ["plumbing"]}},
        {"cell_type": "code", "source": "method", "outputs": [drawing]},
    ]
    chapter = page.single({"cells": cells}).decode()
    (folded,) = re.findall("<details>.*</details>", chapter, re.S)
    assert "<summary>Read the &lt;file&gt;</summary>" in folded and "chores" in folded
    assert "method" in chapter and "method" not in folded
    assert len(set(re.findall(r'<h[23] id="(.*?)"', chapter))) == 2
    report = page.single({"cells": cells}, language="zh", code=False).decode()
    assert '<html lang="zh-CN">' in report and "<title>报告</title>" in report and "data:image/svg+xml" in report
    assert not re.search("method|chores|<nav|<script", report)
