"""Handed-in files: whose they are, which assignment they answer, and their answers put into the teacher's notebook."""

import json
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nbformat import v4
from nbgrader.utils import is_grade, is_locked, is_solution

from railfault import InputError, limits
from railfault.course.lists import named_in
from railfault.course.sources import key, seeded, student_copy, written_seed

_OTHER_VERSION = "was made from another version of the assignment. Add --source with the folder of the one handed out."


@dataclass
class Submission:
    file: str
    student: str
    assignment: str = ""
    notebook: Any = None  # the source with the student's seed and answers; None if there is nothing to grade
    notes: list[str] = field(default_factory=list)
    personal: bool | None = None  # does it say that it was made for one student, or for all?
    outdated: bool = False  # it names an assignment, but has none of that one's answer cells


def collect(folder: Path, sources: dict[str, Any], students: list[str] | None) -> list[Submission]:
    """A submission for each file in or below the folder, hidden ones aside."""
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    files = [file for file in files if not any(part.startswith((".", "__MACOSX")) for part in file.parts)]
    if not files:
        raise InputError(f"{folder} is not a folder with submissions in it.")
    found = [_submission(folder, file, sources, students) for file in files]
    outdated = [one.file for one in found if one.outdated]
    if outdated and not any(one.notebook for one in found):
        raise InputError(f"{outdated[0]} {_OTHER_VERSION}")
    kinds = [one.personal for one in found if one.assignment]
    if students is None and 2 * kinds.count(True) > len(kinds):
        raise InputError("These copies have a seed per student. Add --students with the class list that made them.")
    if students is not None and 2 * kinds.count(False) > len(kinds):
        raise InputError("These copies were made with one seed for all. Leave out --students.")
    handed = Counter((one.student, one.assignment) for one in found)
    for one in found:
        if one.notebook and handed[one.student, one.assignment] > 1:
            one.notes.append("This student handed in several files for this assignment.")
    return found


def _submission(folder: Path, file: Path, sources: dict[str, Any], students: list[str] | None) -> Submission:
    stem = file.with_suffix("").as_posix()
    named = named_in(stem, students or [])
    one = Submission(file.as_posix(), named[0] if len(named) == 1 else stem)
    try:
        handed, stamp = _read(folder / file)
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        megabytes = limits.SUBMISSION_BYTES // 10**6
        one.notes.append(f"Not graded: this is not a readable notebook of at most {megabytes} MB.")
        return one
    keys = set(map(key, handed.cells))
    answers = {name: sum(is_solution(c) and key(c) in keys for c in source.cells) for name, source in sources.items()}
    name = max(sources, key=lambda name: (answers[name], name == stamp.get("assignment")))
    if not answers[name]:
        one.outdated = name == stamp.get("assignment")
        cause = _OTHER_VERSION if one.outdated else "has none of the answer cells of any assignment."
        one.notes.append(f"Not graded: it {cause}")
        return one
    one.assignment = name
    one.personal = bool(stamp.get("student")) if stamp else None
    if students is not None and len(named) != 1:
        if stamp.get("student") not in (named or students):
            one.notes.append("Not graded: put the name of one student from the class list into the file's name.")
            return one
        one.student = stamp["student"]
        one.notes.append("The file's name does not tell whose it is, so the name inside the notebook was used.")
    if one.personal and stamp["student"] != one.student:
        one.notes.append(f"This copy was made for {str(stamp['student'])[:80]}.")
    source = seeded(sources[name], None if students is None else one.student)
    if written_seed(handed) != written_seed(source):
        one.notes.append(f"The file has the seed {written_seed(handed)}, and was graded with {written_seed(source)}.")
    one.notebook = _merge(source, student_copy(source, name), handed, one.notes)
    return one


def _read(path: Path) -> tuple[Any, dict[str, Any]]:
    """The text and names of a file's cells, and the stamp that `assign` left. Outputs and settings are not trusted."""
    if path.stat().st_size > limits.SUBMISSION_BYTES:
        raise ValueError
    content = json.loads(path.read_bytes())
    notebook = v4.new_notebook()
    for cell in content["cells"]:
        text = "".join(cell["source"]).encode(errors="replace").decode()
        notebook.cells.append((v4.new_code_cell if cell["cell_type"] == "code" else v4.new_markdown_cell)(text))
        notebook.cells[-1].id = str(key(cell))
    return notebook, dict(content.get("metadata", {}).get("railfault", {}))


def _merge(source: Any, blank: Any, handed: Any, notes: list[str]) -> Any:
    """The source's own cells and tests, around the student's answers and any cells that they added."""
    known = set(map(key, source.cells))
    last = None
    answers: dict[str | None, str] = {}
    added: dict[str | None, list[Any]] = {}
    for cell in handed.cells:
        if cell.id in known and cell.id not in answers:
            answers[last := cell.id] = cell.source
        else:
            cell.id = v4.new_raw_cell().id
            cell.metadata["student"] = True
            added.setdefault(last, []).append(cell)
    cells = added.get(None, [])
    seed = written_seed(source)
    for cell, stub in zip(source.cells, blank.cells):
        if is_solution(cell) and key(cell) not in answers:
            notes.append(f"The answer cell {key(cell)} is missing.")
        if not is_locked(cell) and written_seed(v4.new_notebook(cells=[cell])) is None:
            cell.source = answers.get(key(cell), stub.source)
            cell.metadata["student"] = cell.source.strip() not in ("", stub.source.strip())
        elif is_grade(cell) and cell.cell_type == "code" and seed is not None:
            cell.source = f"seed = {seed}\n{cell.source}"  # whatever the student's cells have set it to
        cells += [cell, *added.get(key(cell), [])]
    source.cells = cells
    return source
