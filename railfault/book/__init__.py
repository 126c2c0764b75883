"""The book: results/README.md, and the same results as pages that open from disk, starting at results/index.html."""

from pathlib import Path

from railfault import settings
from railfault.book.index import readme
from railfault.book.results import experiments, studies
from railfault.report.folder import write_files
from railfault.sweep.freshness import STAMP, code_hash, is_fresh
from railfault.sweep.job import scratch_for

__all__ = ["build_index"]


def build_index(results: Path) -> Path:
    """Write README.md and the book's pages, unless they are up to date. No notebook is run."""
    with scratch_for(results, results):
        text, found, others = readme(results), studies(results), experiments(results)
        notebooks = [run.notebook for study in found for run in study.runs] + [other.notebook for other in others]
        code = [code_hash("summary"), *sorted(Path(__file__).parent.glob("*.*"))]
        stamp = settings.digest(text, [study.paper for study in found], [results / path for path in notebooks], code)
        if not is_fresh(results, stamp):
            from railfault.book.pages import book

            files = {"README.md": text.encode(), **book(results, found, others), STAMP: stamp.encode()}
            for note in write_files(results, files):
                print(f"Note: in {results}, {note}.")
    return results / "index.html"
