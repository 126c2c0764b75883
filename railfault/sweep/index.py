"""results/README.md, the index of our own experiments' runs, and the book beside it."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from railfault import settings
from railfault.report.folder import write_files
from railfault.sweep.freshness import STAMP, code_hash, is_fresh
from railfault.sweep.job import scratch_for
from railfault.sweep.overrides import experiment_file, named_experiments, question

Runs = dict[Path, dict[str, Any]]  # each run's folder, relative to results/, and its metrics


def _link(text: str, path: Path) -> str:
    return f"[{text}]({quote(path.as_posix())})"


def _table(headers: list[str], rows: list[list[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _runs(results: Path, experiment: str, study: str) -> Runs:
    found = sorted(results.glob(f"{experiment}/{study}/[!.]*/metrics.json"))
    return {path.parent.relative_to(results): json.loads(path.read_bytes()) for path in found}


def _verdicts(runs: Runs) -> str:
    rows, seen = [], set()
    for folder, metrics in runs.items():
        errors = {
            model: "–" if row["error"] is None else f"{row['error']:.3f}" for model, row in metrics["models"].items()
        }
        by_role = {row["role"]: errors[model] for model, row in reversed(metrics["models"].items())}
        study, claims, against = metrics["study"], metrics.get("claims"), metrics.get("against best peer")
        total = sum(value for value in claims.values() if isinstance(value, int)) if claims else 0
        rows.append(
            [
                "" if study in seen else f"**{study}**: {claims['main'] if claims else ''}",
                _link(metrics["data"], folder / "report.ipynb"),
                f"{claims['main verdict']}; {claims['holds']} of {total}" if claims else "–",
                by_role.get("paper", "–"),
                f"{errors[against['peer']]} {against['peer']}" if against else "–",
                by_role.get("recommended", "–"),
                against["verdict"].removesuffix(" than").removesuffix(" from") if against else "–",
            ]
        )
        seen.add(study)
    headers = ["Paper and its main claim", "Data", "Main claim; claims that hold", "Paper's model", "Best peer"]
    return _table([*headers, "Recommended", "Against that peer"], rows)


def _caveats(runs: Runs) -> str:
    about = {metrics["data"]: settings.conf("data", metrics["data"]).get("public", {}) for metrics in runs.values()}
    return "\n".join(f"- `{name}` {public['caveat']}" for name, public in about.items() if "caveat" in public)


def _exhibits(runs: Runs) -> str:
    rows = []
    for folder, metrics in runs.items():
        surviving = settings.defaults(metrics["study"]).get("paper", {}).get("surviving", [])
        numbered = [(re.match(r"\w+/(table|fig)(\d+)([a-z]?)_", path), path) for path in sorted(metrics["captions"])]
        for kind, number, part, path in sorted((m[1] == "fig", int(m[2]), m[3], path) for m, path in numbered if m):
            original = "survives" if f"{'fig' if kind else 'table'}{number}" in surviving else "lost"
            caption = re.split(r"\. |: ", metrics["captions"][path])[0]
            name = _link(f"{'Figure' if kind else 'Table'} {number}{part}", folder / path)
            rows.append([metrics["study"], name, caption, original])
    return _table(["Paper", "File", "Shows", "Original"], rows)


def readme(results: Path) -> str:
    runs: Runs = {}
    for study in settings.STUDIES:
        runs |= _runs(results, "papers", study) | _runs(results, "public", study)
    errors = "; ".join(dict.fromkeys(f"{metrics['study']}, {metrics['error']}" for metrics in runs.values()))
    pages = {
        name: [*results.glob(f"{name}/summary.ipynb"), *results.glob(f"{name}/speed/*/report.ipynb")]
        for name in named_experiments()
    }
    others = [
        [_link(name, paths[0].relative_to(results)), question(experiment_file(name))]
        for name, paths in pages.items()
        if paths
    ]
    parts = [
        "# Results",
        "Each data set's name opens its chapter. None of the papers published its data: `simulated` rows come from a "
        "simulator of the paper's size and shape, and the others from real public data that stand in.",
        _verdicts(runs),
        f"The figures are errors, so lower is better: {errors}. The last column is a paired 95% bootstrap interval's "
        "verdict. A claim that does not hold either fails or cannot be told from these data; `tables/claims.csv` in "
        "each run's folder gives the evidence.",
        _caveats(runs),
        "## The papers' tables and figures",
        "All are computed or redrawn here, on simulated data. Where our copy of a paper has lost the original, ours "
        "follows what the paper's text says about it.",
        _exhibits({folder: metrics for folder, metrics in runs.items() if folder.parts[0] == "papers"}),
        "## Experiments",
        _table(["Experiment", "Question"], others),
        "`railfault experiment=all` writes this folder. `railfault book` makes `index.html` from it, to read offline.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def build_index(results: Path) -> Path:
    """Write README.md and index.html, unless they are up to date."""
    with scratch_for(results, results):
        text = readme(results)
        notebooks = sorted([*results.glob("*/summary.ipynb"), *results.glob("*/*/[!.]*/report.ipynb")])
        linked = [path for path in notebooks if f"]({quote(path.relative_to(results).as_posix())})" in text]
        stamp = settings.digest(text, linked, code_hash("summary"), Path(__file__).with_name("book.py"))
        if not is_fresh(results, stamp):
            from railfault.sweep.book import book

            files = {"README.md": text.encode(), "index.html": book(results, text), STAMP: stamp.encode()}
            for note in write_files(results, files):
                print(f"Note: in {results}, {note}.")
    return results / "index.html"
