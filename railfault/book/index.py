"""results/README.md, as pieces of Markdown that the book's own pages use too."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from railfault import settings
from railfault.book.results import Experiment, Result, Study, experiments, studies

INTRODUCTION = """\
# Railway faults: the papers, rebuilt and tested

Each chapter takes a Chinese paper on finding or forecasting railway faults from data. It builds the paper's method \
step by step, tests the paper's claims, and compares the method with the usual tools (its *peers*) and with a model \
that we recommend.

None of the papers published its data. So each chapter runs first on simulated data of the paper's size and shape, and \
then on real public data that stand in. Only some of those come from a railway."""


def _link(text: str, path: Path) -> str:
    return f"[{text}]({quote(path.as_posix())})"


def _table(headers: list[str], rows: list[list[str]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") or "–" for cell in line) + " |" for line in lines)


def _main_verdict(run: Result) -> str:
    return run.metrics.get("claims", {}).get("main verdict", "")


def _standing(run: Result) -> str:
    """Of the recommended model against the best peer."""
    return run.metrics.get("against best peer", {}).get("verdict", "").removesuffix(" than").removesuffix(" from")


def _tally(verdicts: list[str]) -> str:
    """The verdicts on several data sets, counted."""
    counts = Counter(filter(None, verdicts))
    return ", ".join(f"{verdict} on {n} set{'s' * (n > 1)}" for verdict, n in counts.most_common())


def verdicts(study: Study) -> dict[str, str]:
    """A study in a few words each."""
    return {
        "The paper's main claim": study.main_claim,
        "On simulated data": ", ".join(_main_verdict(run) for run in study.simulated),
        "On real data": _tally([_main_verdict(run) for run in study.real]),
        "Our model against the best peer, on real data": _tally([_standing(run) for run in study.real]),
    }


def _overview(found: list[Study]) -> str:
    if not found:
        return ""
    rows = [[_link(study.question, study.runs[0].notebook), *verdicts(study).values()] for study in found]
    return "## What holds\n\n" + _table(["Chapter", *verdicts(found[0])], rows)


def _all_claims(run: Result) -> str:
    if not (claims := run.metrics.get("claims")):
        return ""
    holds, fails = claims["holds"], claims["fails"]
    return (
        f"{holds} hold{'s' * (holds == 1)}, {fails} fail{'s' * (fails == 1)}, {claims['cannot be told']} cannot be told"
    )


def _error(run: Result, role: str) -> str:
    models = run.metrics.get("models", {}).values()
    errors = [model["error"] for model in models if model["role"] == role and model["error"] is not None]
    return f"{min(errors):.3f}" if errors else ""


def _best_peer(run: Result) -> str:
    peer = run.metrics.get("against best peer", {}).get("peer")
    error = run.metrics["models"][peer]["error"] if peer else None
    return "" if error is None else f"{error:.3f} ({peer})"


def _study_scores(study: Study) -> str:
    columns = {
        "Data": [_link(run.data, run.notebook) for run in study.runs],
        "Main claim": [_main_verdict(run) for run in study.runs],
        "All claims": [_all_claims(run) for run in study.runs],
        "Paper's model": [_error(run, "paper") for run in study.runs],
        "Repaired": [_error(run, "repaired") for run in study.runs],
        "Best peer": [_best_peer(run) for run in study.runs],
        "Ours": [_error(run, "recommended") for run in study.runs],
        "Ours against that peer": [_standing(run) for run in study.runs],
    }
    columns = {header: cells for header, cells in columns.items() if any(cells)}
    public = {run.data: settings.conf("data", run.data).get("public", {}) for run in study.real}
    parts = [
        f"### {study.name}: {study.question}",
        f"The error is: {error}." if (error := study.runs[0].metrics.get("error")) else "",
        _table(list(columns), [list(row) for row in zip(*columns.values())]),
        "\n".join(f"- `{name}` {about['caveat']}" for name, about in public.items() if "caveat" in about),
    ]
    return "\n\n".join(filter(None, parts))


def scores(found: list[Study]) -> str:
    explanation = (
        "The figures are errors, so lower is better. *Repaired* is the paper's method with one step changed, which the "
        "chapter names. *Ours* is the recommended model; it counts as better or worse only if a paired 95% interval "
        "says so. *Cannot be told* means that these data do not decide a claim; each run's `tables/claims.csv` has the "
        "evidence. A data set's name opens the chapter as it ran on that set."
    )
    return "\n\n".join(["## The scores", explanation, *map(_study_scores, found)])


def exhibits(found: list[Study]) -> str:
    """The papers' numbered tables and figures, as we made them."""
    parts = [
        "## The papers' tables and figures",
        "All are computed or redrawn here, on simulated data. Where our copy of a paper has lost the original, ours "
        "follows what the paper's text says about it.",
    ]
    for study in found:
        if rows := [row for run in study.simulated for row in _exhibit_rows(study, run)]:
            parts += [f"### {study.name}", _table(["File", "Shows", "Original"], rows)]
    return "\n\n".join(parts)


def _exhibit_rows(study: Study, run: Result) -> list[list[str]]:
    rows = {}
    for path, caption in run.metrics["captions"].items():
        if match := re.match(r"\w+/(table|fig)(\d+)([a-z]?)_", path):
            kind, number, part = match.groups()
            name = _link(f"{'Figure' if kind == 'fig' else 'Table'} {number}{part}", run.folder / path)
            original = "survives" if kind + number in study.paper.get("surviving", []) else "lost"
            rows[kind == "fig", int(number), path] = [name, re.split(r"\. |: ", caption)[0], original]
    return [rows[place] for place in sorted(rows)]


def experiment_list(others: list[Experiment]) -> str:
    rows = [[_link(other.name, other.notebook), other.question] for other in others]
    return "## Experiments\n\n" + _table(["Experiment", "Question"], rows) if rows else ""


def readme(results: Path) -> str:
    found = studies(results)
    parts = [
        INTRODUCTION,
        _overview(found),
        scores(found),
        experiment_list(experiments(results)),
        exhibits(found),
        "`railfault experiment=all` writes this folder. `railfault book` makes `index.html` from it, to read offline.",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
