"""A class's results, as files: the grades, the sheet for marking by hand, and the feedback pages."""

from pathlib import Path
from typing import Any

import pandas as pd

from railfault.course.feedback import page
from railfault.course.grading import Score, by_hand, execute, scores
from railfault.course.lists import read_marks
from railfault.course.matching import matches
from railfault.course.sources import key
from railfault.course.submissions import Submission
from railfault.report.export import to_csv

_MARKS = ["student", "file", "question", "out_of", "mark", "comment"]


def grade_all(submissions: list[Submission], students: list[str], marks: Path | None, timeout: int) -> dict[str, bytes]:
    """The content of each file, by name. The marks are checked before any notebook is run."""
    cells = [(one.file, cell) for one in submissions if one.notebook for cell in one.notebook.cells if by_hand(cell)]
    out_of = {(file, str(key(cell))): cell.metadata.nbgrader["points"] for file, cell in cells}
    given = read_marks(marks, out_of) if marks else {}
    alike = matches(submissions)  # for the teacher alone, so kept out of the feedback
    files = {}
    grades = []
    sheet = []
    for one in submissions:
        found = _scores(one, timeout)
        for score in (score for score in found if score.by_hand):
            mark, comment = given.get((one.file, score.question), (None, ""))
            if mark is not None:
                score.points = mark
            if mark is not None or comment:
                score.comment = comment
            sheet.append([one.student, one.file, score.question, score.out_of, mark, comment])
        grades.append(row := _row(one, found, alike.get(one.file, [])))
        files[f"feedback/{one.file}.html"] = page(one, found)
        print(f"{one.file}: {row['automatic']:g} automatic points. {row['notes']}".strip(), flush=True)
        one.notebook = None  # its outputs can be large
    handed = {(one.student, one.assignment) for one in submissions}
    for assignment in sorted({one.assignment for one in submissions} - {""}):
        absent = [student for student in students if (student, assignment) not in handed]
        grades += [_row(Submission("", student, assignment, notes=["No submission."]), [], []) for student in absent]
    table = pd.DataFrame(grades).sort_values(["assignment", "student"])
    return files | {"grades.csv": to_csv(table), "marks.csv": to_csv(pd.DataFrame(sheet, columns=_MARKS))}


def _scores(one: Submission, timeout: int) -> list[Score]:
    if not one.notebook:
        return []
    try:
        one.notes += execute(one.notebook, timeout)
        return scores(one.notebook)
    except Exception as error:  # whatever one submission does to its kernel, the others are still graded
        one.notes.append(f"Not graded: {type(error).__name__}: {str(error)[:200]}")
        return []


def _row(one: Submission, found: list[Score], alike: list[str]) -> dict[str, Any]:
    """The total stays empty while a mark is awaited, so that nobody takes a part of it for the whole."""
    waiting = [f"{score.question} awaits a mark." for score in found if score.points is None]
    row = {
        "student": one.student,
        "assignment": one.assignment,
        "file": one.file,
        "total": None if waiting else sum(score.points or 0 for score in found),
        "out_of": sum(score.out_of for score in found) or None,
        "automatic": sum(score.points or 0 for score in found if not score.by_hand),
        "by_hand": None if waiting else sum(score.points or 0 for score in found if score.by_hand),
        "notes": " ".join(one.notes + alike + waiting),
    }
    return row | {score.question: score.points for score in found}
