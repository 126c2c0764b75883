"""`railfault assign` and `railfault grade`."""

from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path

from railfault import InputError


def _parser(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"railfault {command}", description=description)
    parser.add_argument("--source", type=Path, metavar="FOLDER", help="the teacher's notebooks (default: a checkout's)")
    parser.add_argument("--students", type=Path, metavar="FILE", help="a table with a column `student`: a seed each")
    return parser


def _need_nbgrader() -> None:
    if find_spec("nbgrader") is None:
        raise InputError('This command needs nbgrader, which is not installed. Run: pip install "nbgrader>=0.9.5"')


def assign(arguments: list[str]) -> None:
    parser = _parser("assign", "Make the students' copies, with no solution, hidden test or output.")
    parser.add_argument("folder", type=Path, help="where the copies go")
    parser.add_argument("assignments", nargs="*", help="names such as forecast (default: all)")
    given = parser.parse_intermixed_args(arguments)
    _need_nbgrader()
    import nbformat

    from railfault.course.lists import read_students
    from railfault.course.sources import read_sources, student_copy

    sources = read_sources(given.source)
    for name in set(given.assignments) - set(sources):
        raise InputError(f"There is no assignment {name!r}. Choose from {', '.join(sources)}.")
    students: list[str | None] = [*read_students(given.students)] if given.students else [None]
    copies = {}
    for student in students:
        for name in given.assignments or sources:
            path = given.folder / (f"{student}/{name}_{student}.ipynb" if student else f"{name}.ipynb")
            copies[path] = f"{nbformat.writes(student_copy(sources[name], name, student))}\n".encode()
    for path, content in copies.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists already, with other content. Nothing was written: give another folder.")
    for path, content in copies.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    print(f"{given.folder}: {len(copies)} notebook(s) to hand out.")


def grade(arguments: list[str]) -> None:
    parser = _parser("grade", "Grade a folder of notebooks. This runs the students' code, with your rights.")
    parser.add_argument("submissions", type=Path, help="the folder of handed-in notebooks")
    parser.add_argument("folder", type=Path, help="a new folder for grades.csv, marks.csv and feedback/")
    parser.add_argument("--marks", type=Path, metavar="FILE", help="an earlier run's marks.csv, filled in by hand")
    parser.add_argument("--timeout", type=int, default=60, metavar="SECONDS", help="for one cell (default: 60)")
    given = parser.parse_args(arguments)
    _need_nbgrader()
    from railfault.course.gradebook import grade_all
    from railfault.course.lists import read_students
    from railfault.course.sources import read_sources
    from railfault.course.submissions import collect

    if given.timeout < 1:
        raise InputError("--timeout must be at least 1 second.")
    if given.folder.exists() and (given.folder.is_file() or any(given.folder.iterdir())):
        raise InputError(f"{given.folder} is not empty, and may hold your marks. Give a new folder.")
    if given.folder.resolve().is_relative_to(given.submissions.resolve()):
        raise InputError(f"{given.folder} lies among the submissions. Give a folder outside them.")
    students = read_students(given.students) if given.students else None
    submissions = collect(given.submissions, read_sources(given.source), students)
    given.folder.mkdir(parents=True, exist_ok=True)  # a folder that cannot be made should fail before the long part
    for name, content in grade_all(submissions, students or [], given.marks, given.timeout).items():
        (given.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (given.folder / name).open("xb") as file:
            file.write(content)
    print(f"Grades are in {given.folder / 'grades.csv'}, and marks to give by hand in {given.folder / 'marks.csv'}.")
