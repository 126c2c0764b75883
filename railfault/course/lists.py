"""The teacher's two tables: the class list, and the marks given by hand."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from railfault.report.text import guard, unguard
from railfault.tables import Role, fold, read_table
from railfault.tables.headers import usual_headers_only

Question = tuple[str, str]  # a submission's file, and the name of a cell in it
_STUDENT_ROLES = {"student": Role("student > student id, 学号 > name, 学生, 姓名", required=True)}
_MARK_ROLES = {name: Role(name, required=name != "comment") for name in ("file", "question", "mark", "comment")}


def words(text: str) -> str:
    """A name without its case and punctuation, and with a space around each word, number and Chinese character."""
    return " ".join(["", *re.findall(r"[一-鿿]|[0-9]+|[^\W_0-9一-鿿]+", fold(text)), ""])


def read_students(path: Path) -> list[str]:
    with usual_headers_only(_STUDENT_ROLES):
        table = read_table(path, _STUDENT_ROLES)
    names = table.text("student")
    table.refuse(names.map(words).str.strip() == "", "student", "has no letter or digit")
    table.refuse(names.str.contains(r'[<>:"/\\|?*\x00-\x1f]|^\.|\.$'), "student", "cannot be a folder's name")
    table.refuse(names.map(words).duplicated(), "student", "is listed twice, or differs only in case or punctuation")
    return names.tolist()


def named_in(text: str, students: list[str]) -> list[str]:
    """The students whom a file's name mentions. "li_wei" means Li Wei and not Li, and "s12" does not mean s1."""
    found = {student: words(student) for student in students if words(student) in words(text)}
    return [student for student, name in found.items() if sum(name in other for other in found.values()) == 1]


def read_marks(path: Path, out_of: Mapping[Question, float]) -> dict[Question, tuple[float | None, str]]:
    """The marks and comments in a filled-in marks.csv. `out_of` holds the points of each open question."""
    with usual_headers_only(_MARK_ROLES):
        table = read_table(path, _MARK_ROLES)
    known = {(guard(file), question): (file, question) for file, question in out_of} | {pair: pair for pair in out_of}
    keys = pd.Series(list(zip(table.text("file"), table.text("question"))), table.text("file").index).map(known.get)
    table.refuse(keys.isna(), "file", "is not among the submissions, or has no such open question")
    table.refuse(keys.duplicated(), "file", "is marked twice")
    marks = table.numbers("mark")
    table.refuse(marks.isna() & (table.text("mark") != ""), "mark", "is not a number")
    table.refuse((marks < 0) | (marks > keys.map(out_of.get)), "mark", "is below 0 or above the question's points")
    comments = table.text("comment").map(unguard) if "comment" in table else [""] * len(table)
    return {pair: (None if pd.isna(mark) else mark, text) for pair, mark, text in zip(keys, marks, comments)}
