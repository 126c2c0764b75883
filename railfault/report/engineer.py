"""The parts of the engineer's report: the decision, the track record, the list, and what was read."""

import datetime as dt
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from railfault import language, settings
from railfault.language import N_, tr
from railfault.report import export, show
from railfault.report.workbook import to_xlsx
from railfault.tables import Ledger
from railfault.worklist import Worklist

if TYPE_CHECKING:
    from railfault.report.run import Run

_FIRST_ROWS = 12
_MOST_WARNINGS = 6  # beside the decision; the rest are under what was read, and all are in the workbook
_LEDGER_HEADERS = N_("file"), N_("sheet"), N_("row"), N_("reason"), N_("rows used"), N_("rows left out")


def first_screen(run: "Run", work: Worklist) -> None:
    """Where the data come from, the decision, and whatever should be checked before acting on it."""
    if run.source == "own":
        show.links(_origin(run), {tr("Open the list in Excel"): "predictions.xlsx"})
    show.paragraphs(work.headline, kind="decision")
    if run.source != "public":  # a warning may quote the data's cells
        show.paragraphs(*first_warnings(run.ledger), kind="warning")
    run.say(*work.remarks)
    if work.decision is None:
        _predictions(run, work)
    else:
        frame = export.flat(work.decision)
        run.tabulate("decision.csv", frame, work.decision_caption, _FIRST_ROWS, wording=work.translated)
    # A chapter is in English, but its workbook still has the headers of the user's language.
    with language.using("zh" if run.ledger.chinese and run.config.report == "chapter" else language.current()):
        run.files["predictions.xlsx"] = _workbook(run, work)


def first_warnings(ledger: Ledger) -> list[str]:
    warnings = list(dict.fromkeys(ledger.warnings))
    if len(warnings) <= _MOST_WARNINGS:
        return warnings
    rest = tr("{count} more warnings are in the workbook.").format(count=len(warnings) - _MOST_WARNINGS)
    return [*warnings[:_MOST_WARNINGS], rest]


def track_record(run: "Run", work: Worklist) -> None:
    run.say(*work.record)
    _exhibits(run, work, "trust")


def has_details(work: Worklist) -> bool:
    return work.decision is not None or any(exhibit.section == "list" for exhibit in work.exhibits.values())


def details(run: "Run", work: Worklist) -> None:
    """The whole list, and the tables, figures and files that go with it."""
    _exhibits(run, work, "list")
    if work.decision is not None:
        _predictions(run, work)
    _exhibits(run, work, "file")
    for name, content in work.attachments.items():
        run.attach(name, content)


def what_was_read(run: "Run") -> None:
    """Where the data come from, which rows were used, and which were left out and why."""
    if run.source != "own":
        run.say(_origin(run))
    sources = run.ledger.sources
    if len(sources):
        caption = tr("{count:,} rows were used").format(count=sources["rows used"].sum())
        run.tabulate("tables/read.csv", sources, caption, 8, records=False, wording=_translated)
    if len(left_out := run.ledger.left_out):
        run.say(*_losses(run.ledger))
        caption = tr("Rows left out, numbered as Excel shows them")
        run.tabulate("tables/left_out.csv", left_out, caption, 15 if run.source == "own" else 3, wording=_translated)
    if run.source != "public":
        show.paragraphs(*list(dict.fromkeys(run.ledger.warnings))[_MOST_WARNINGS:], kind="warning")
    run.say(*dict.fromkeys(run.ledger.notes))


def _translated(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.rename(columns=tr)


def _origin(run: "Run") -> str:
    if run.source == "simulated":
        return tr("The data are simulated. They show how the methods behave, and say nothing about a real railway.")
    if run.source == "public":
        return f"Data: {settings.defaults(run.config.study, run.data.name)['public']['credit']}"
    names = [Path(path).name or path for path in (run.data.path, run.data.get("new")) if path]
    return tr("{files}, read on {date}").format(files=" + ".join(names), date=dt.date.today())


def _losses(ledger: Ledger) -> list[str]:
    sentence = tr("Left out, {reason}: {count:,} row(s).")
    return [sentence.format(reason=reason, count=n) for reason, n in ledger.left_out.reason.value_counts().items()]


def _predictions(run: "Run", work: Worklist) -> None:
    def wording(frame: pd.DataFrame) -> pd.DataFrame:
        return work.translated(frame if work.shown is None else frame[list(work.shown)])

    run.tabulate("predictions.csv", export.flat(work.predictions), work.caption, _FIRST_ROWS, wording=wording)


def _exhibits(run: "Run", work: Worklist, section: str) -> None:
    for name, (content, caption, place, rows) in work.exhibits.items():
        if place == section and callable(content):
            run.figure(name, content(), caption)
        elif place == section:
            shown = 0 if section == "file" else rows
            run.tabulate(
                f"tables/{name}.csv", export.flat(content), caption, shown, section != "trust", True, work.translated
            )


def _workbook(run: "Run", work: Worklist) -> bytes:
    listed = export.flat(work.predictions)
    decision = listed[list(work.shown or listed)].head(20) if work.decision is None else export.flat(work.decision)
    sections = {
        tr("Check before you act"): [*dict.fromkeys(run.ledger.warnings), *work.remarks],
        tr("How far to trust it"): work.record,
        tr("What was read"): [*_losses(run.ledger), *dict.fromkeys(run.ledger.notes)],
    }
    opening = [_origin(run), work.headline]
    return to_xlsx(work.translated(run.marked(listed)), opening, work.translated(decision), sections)
