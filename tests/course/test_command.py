"""`railfault assign` and `railfault grade`, with real kernels."""

import copy
import json
import re
import shlex
import shutil
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbformat import v4

from railfault.course import command, grading, sources
from railfault.course.lists import named_in, read_marks
from railfault.course.matching import matches
from railfault.course.sources import key, written_seed
from railfault.course.submissions import collect
from railfault.settings import ROOT
from railfault.sweep.command import main

ASSIGNMENTS = ROOT / "notebooks" / "assignments"
PAGE = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
COMMANDS = [shlex.split(line)[1:] for line in re.findall(r"(?m)^railfault .*", PAGE)]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("submissions").mkdir()


def read(path):
    return nbformat.read(path, 4)


def hand_in(notebook, name, added=(), **answers):
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        cell.source = answers.get(key(cell), cell.source)
    for position, text in added:
        notebook.cells.insert(position, v4.new_code_cell(text))
    Path("submissions", name).write_text(json.dumps(notebook), encoding="utf-8")


def solutions(study):
    cells = read(ASSIGNMENTS / f"{study}.ipynb").cells
    return {key(c): re.sub(r" *### .* SOLUTION\n?", "", c.source) for c in cells if c.metadata.nbgrader.solution}


def grades(folder):
    return pd.read_csv(Path(folder, "grades.csv"), dtype={"student": str}).fillna({"notes": "", "file": ""})


def railfault(line):
    return main(shlex.split(line))


def test_the_teachers_page_from_top_to_bottom(monkeypatch):
    monkeypatch.delenv("RAILFAULT_DATA", raising=False)
    everyone, personal, _, first, final, private_assign, private_grade = COMMANDS
    Path("class.csv").write_text(re.search(r"(?s)```csv\n(.*?)```", PAGE)[1], encoding="utf-8")
    assert main(everyone) == main(personal) == 0
    assert sorted(path.stem for path in Path("handout").iterdir()) == sorted(
        path.stem for path in ASSIGNMENTS.glob("*.ipynb")
    )
    ada, li = read("copies/ada/forecast_ada.ipynb"), read("copies/li_wei/forecast_li_wei.ipynb")
    assert len({written_seed(ada), written_seed(li), written_seed(read("handout/forecast.ipynb"))}) == 3
    hand_in(li, "HW1 Li Wei (2).ipynb", **solutions("forecast"))

    assert main(first) == 0
    table = grades("graded").set_index("student")
    assert table.loc["li_wei", "automatic"] == 80 and pd.isna(table.loc["li_wei", "total"])
    assert table.loc["ada", ["total", "notes"]].tolist() == [0, "No submission."]

    marks = pd.read_csv("graded/marks.csv").assign(mark=20, comment="很好 <b>")
    marks.to_csv("graded/marks.csv", index=False, sep=";")
    assert main(final) == 0
    assert grades("final").set_index("student").loc["li_wei", ["total", "out_of", "notes"]].tolist() == [100, 100, ""]
    feedback = Path("final/feedback/HW1 Li Wei (2).ipynb.html").read_text(encoding="utf-8")
    assert "100 of 100 points" in feedback and "很好 &lt;b&gt;" in feedback and "HIDDEN" not in feedback

    shutil.copytree(ASSIGNMENTS, "private")
    altered = read("private/forecast.ipynb")
    next(cell for cell in altered.cells if key(cell) == "forecast_task2").source += "\nassert False, 'A harder test.'"
    nbformat.write(altered, "private/forecast.ipynb")
    assert main(private_assign) == main(private_grade) == 0
    assert "A harder test." in Path("private-handout/forecast.ipynb").read_text(encoding="utf-8")
    assert grades("private-graded")["automatic"].tolist() == [0, 65]


def test_the_pages_fetch_command_fills_a_folder_that_the_assignment_finds(public_data, monkeypatch):
    from railfault.course import has_data

    assert main(COMMANDS[2]) == 0
    monkeypatch.setenv("RAILFAULT_DATA", "course-data")
    assert has_data("ltpp_roughness")


def test_a_blank_earns_nothing_and_a_slip_costs_only_its_check(monkeypatch):
    monkeypatch.delenv("RAILFAULT_DATA", raising=False)
    assert railfault("assign handout multifault") == 0
    answers = {name: text.replace("R.T", "R") for name, text in solutions("multifault").items()}
    hand_in(read("handout/multifault.ipynb"), "slip.ipynb", **answers)
    shutil.copy("handout/multifault.ipynb", "submissions/blank.ipynb")
    assert railfault("grade submissions graded") == 0
    table = grades("graded").set_index("student")
    assert table.loc["slip", ["automatic", "multifault_task2"]].tolist() == [72, 7]
    assert table.loc["blank", ["total", "out_of"]].tolist() == [0, 100]
    assert "Lost 4 points: R s differs from s R" in Path("graded/feedback/slip.ipynb.html").read_text(encoding="utf-8")


def test_copies_are_noted_despite_other_names_and_comments_and_independent_work_is_not():
    blank, right = sources.student_copy(read(ASSIGNMENTS / "track.ipynb"), "track"), solutions("track")
    code = {name: text for name, text in right.items() if name != "track_task7"}
    disguised = {name: re.sub(r"\b(wear|spread|chances|risks)\b", r"my_\1", text) for name, text in code.items()}
    hand_in(blank, "ada.ipynb", **code)
    hand_in(blank, "bob.ipynb", **{name: text.replace("\n", "  # mine\n") for name, text in disguised.items()})
    hand_in(blank, "one_alike.ipynb", **{name: code[name] for name in ("track_task2_answer", "track_task6_answer")})
    hand_in(blank, "essay.ipynb", track_task7=right["track_task7"])
    hand_in(blank, "reworded.ipynb", track_task7="I think that " + right["track_task7"].replace("sound", "good"))
    hand_in(blank, "blank.ipynb")
    hand_in(blank, "blank_too.ipynb")
    found = matches(collect(Path("submissions"), sources.read_sources(None), None))
    pairs = {file: [note.split()[1] for note in notes] for file, notes in found.items()}
    assert pairs == {
        "ada.ipynb": ["bob.ipynb"],
        "bob.ipynb": ["ada.ipynb"],
        "essay.ipynb": ["reworded.ipynb"],
        "reworded.ipynb": ["essay.ipynb"],
    }


def small_source():
    """An assignment that starts quickly: two tasks of 1 and 2 points, and an open question of 4."""

    def cell(name, text, make=v4.new_code_cell, points=None, solution=False):
        kind = dict(grade=bool(points), solution=solution, locked=not solution, grade_id=name, schema_version=3)
        return make(text, metadata={"nbgrader": kind | ({"points": points} if points else {})})

    solution, hidden = "### BEGIN SOLUTION\n{}\n### END SOLUTION", "### BEGIN HIDDEN TESTS\n{}\n### END HIDDEN TESTS"
    cells = [
        cell("start", "seed = 0"),
        cell("a", solution.format("a = seed + 1"), solution=True),
        cell("one", hidden.format("assert a == seed + 1, 'Add one.'  # secret"), points=1),
        cell("b", solution.format("b = lambda: 2"), solution=True),
        cell("two", hidden.format("assert b() == 2"), points=2),
        cell("essay", solution.format("Notes."), v4.new_markdown_cell, points=4, solution=True),
    ]
    Path("source").mkdir()
    nbformat.write(v4.new_notebook(cells=cells), "source/sums.ipynb")
    return sources.student_copy(read("source/sums.ipynb"), "sums")


RIGHT = {"a": "a = seed + 1", "b": "b = lambda: 2"}


def test_a_hang_a_crash_or_a_broken_file_costs_only_its_own_marks():
    blank = small_source()
    endless = "while True:\n    try:\n        while True: print('x' * 99)\n    except BaseException: pass"
    hand_in(blank, "hangs.ipynb", **RIGHT | {"a": endless})
    hand_in(blank, "crashes.ipynb", **RIGHT | {"b": "import os; b = lambda: os._exit(1)"})
    hand_in(blank, "exits.ipynb", [(1, "exit()")], **RIGHT)
    hand_in(blank, "warns.ipynb", **RIGHT | {"b": "import warnings; b = lambda: warnings.warn('Mind!') or 2"})
    for name, text in {"cut.ipynb": '{"cells": [', "list.ipynb": "[]", "=1+1.pdf": "%PDF", ".DS_Store": ""}.items():
        Path("submissions", name).write_text(text, encoding="utf-8")
    hand_in(v4.new_notebook(), "other.ipynb")
    before = {path: path.read_bytes() for path in Path("submissions").iterdir()}
    assert railfault("grade submissions graded --source source --timeout 6") == 0
    table = grades("graded").set_index("student")
    unread = dict.fromkeys(["cut", "list", "'=1+1", "other"], 0)
    assert table["total"].to_dict() == {"hangs": 2, "crashes": 1, "exits": 3, "warns": 3} | unread
    assert table["notes"][list(unread)].str.startswith("Not graded").all()
    assert "over 6 s" in table["notes"]["hangs"] and "ended the kernel" in table["notes"]["crashes"]
    assert before == {path: path.read_bytes() for path in Path("submissions").iterdir()}


def test_tests_that_were_never_reached_earn_nothing(monkeypatch):
    monkeypatch.setattr(grading, "_ATTEMPTS", 1)
    hand_in(small_source(), "ada.ipynb", **RIGHT | {"b": "import os; os._exit(1)"})
    assert railfault("grade submissions graded --source source") == 0
    assert grades("graded").loc[0, ["one", "two"]].tolist() == [1, 0]


def test_seeds_and_tests_come_from_the_teacher():
    small_source()
    Path("class.csv").write_text("学号\n007\n008\n009\n010\n", encoding="gbk")
    assert railfault("assign copies --source source --students class.csv") == 0
    first, last = read("copies/007/sums_007.ipynb"), read("copies/010/sums_010.ipynb")
    answers = RIGHT | {"a": f"a = {written_seed(first) + 1}"}
    hand_in(first, "homework.ipynb", [(1, "def helper(): return 2")], **answers | {"b": "b = helper"})
    answers["essay"] = "<script>alert(1)</script> " + " ".join(map(str, range(60)))
    hand_in(first, "008.ipynb", **answers | {"one": "pass"})
    hand_in(first, "009.ipynb", **answers | {"a": f"seed = {written_seed(first)}\n{answers['a']}"})
    last.cells = [cell for cell in last.cells if key(cell) not in ("b", "two")]
    hand_in(last, "010.ipynb", **RIGHT)
    assert railfault("grade submissions graded --source source") == 1  # the class list was forgotten
    assert railfault("grade submissions graded --source source --students class.csv") == 0
    table = grades("graded").set_index("student")
    assert table["automatic"].to_dict() == {"007": 3, "008": 2, "009": 2, "010": 1}
    assert "name inside" in table["notes"]["007"] and "has the seed" in table["notes"]["008"]
    assert "made for 007" in table["notes"]["008"]
    assert "Matches 009.ipynb in essay" in table["notes"]["008"]
    assert "b is missing" in table["notes"]["010"]
    feedback = Path("graded/feedback/008.ipynb.html").read_text(encoding="utf-8")
    assert "Add one." in feedback and "secret" not in feedback and "<script>" not in feedback
    assert "009.ipynb" not in feedback


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # nbgrader's own
def test_plain_nbgrader_keeps_a_personal_seed_and_reads_partial_credit():
    from nbgrader.api import Gradebook
    from nbgrader.converters import Autograde, GenerateAssignment
    from nbgrader.coursedir import CourseDirectory

    small_source()
    source = read("source/sums.ipynb")
    source.cells[4].source = (
        "from railfault.course import Marks\nmarks = Marks(2)\nwith marks.check(0.5):\n    b()\n"
        "### BEGIN HIDDEN TESTS\nwith marks.check(1.5):\n    assert b() == 2\n### END HIDDEN TESTS\nmarks.report()"
    )
    personal = sources.student_copy(source, "sums", "ada")
    hand_in(personal, "sums.ipynb", a=f"a = {written_seed(personal) + 1}", b="b = lambda: 3")
    for folder in ("course/source/hw", "course/submitted/ada"):
        Path(folder).mkdir(parents=True)
    nbformat.write(source, "course/source/hw/sums.ipynb")
    Path("submissions").rename("course/submitted/ada/hw")
    course = CourseDirectory(root=str(Path("course").resolve()), assignment_id="hw")
    GenerateAssignment(coursedir=course).start()
    Autograde(coursedir=course).start()
    with Gradebook("sqlite:///course/gradebook.db") as gradebook:
        assert gradebook.find_submission("hw", "ada").score == 1.5


def test_another_version_of_an_assignment_is_not_graded_by_this_one(capsys):
    small_source()
    Path("source/sums.ipynb").rename("source/forecast.ipynb")
    assert railfault("assign handout --source source") == 0
    hand_in(read("handout/forecast.ipynb"), "ada.ipynb", **RIGHT)
    assert railfault("grade submissions graded") == 1
    assert "another version" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("ada.ipynb,essay,5", "above the question's points"),
        ("ada.ipynb,essay,-1", "below 0"),
        ("ada.ipynb,essay,good", "good"),
        ("bob.ipynb,essay,1", "not among the submissions"),
        ("ada.ipynb,one,1", "no such open question"),
        ("ada.ipynb,essay,1\nada.ipynb,essay,2", "marked twice"),
    ],
)
def test_bad_marks_are_refused(rows, message, capsys):
    hand_in(small_source(), "ada.ipynb")
    Path("marks.csv").write_text(f"file,question,mark\n{rows}\n", encoding="utf-8")
    assert railfault("grade submissions graded --source source --marks marks.csv") == 1
    assert message in capsys.readouterr().err


def test_a_comment_that_we_guarded_for_excel_comes_back_as_typed():
    Path("marks.csv").write_text("file,question,mark,comment\nada.ipynb,essay,3,'-1: no plot\n", encoding="utf-8")
    assert read_marks(Path("marks.csv"), {("ada.ipynb", "essay"): 4}) == {("ada.ipynb", "essay"): (3, "-1: no plot")}


def test_a_class_list_without_its_column_is_told_the_header_to_write(capsys):
    small_source()
    Path("class.csv").write_text("pupil\nada\n", encoding="utf-8")
    assert railfault("assign copies --source source --students class.csv") == 1
    assert "head exactly one column student or 学号" in capsys.readouterr().err


@pytest.mark.parametrize("names", ["ada\nAda", "li wei\nli_wei", "../ada", "a:b"])
def test_names_that_would_collide_or_leave_the_folder_are_refused(names):
    small_source()
    Path("class.csv").write_text(f"student\n{names}\n", encoding="utf-8")
    assert railfault("assign copies --source source --students class.csv") == 1
    assert not Path("copies").exists()


@pytest.mark.parametrize(
    ("file", "students"),
    [("Li-Wei hw", ["li wei"]), ("li_hw", ["li"]), ("s12_final", ["s12"]), ("作业一张三丰", ["张三丰"]), ("lisa", [])],
)
def test_a_name_is_found_only_as_a_whole(file, students):
    assert named_in(file, ["li", "li wei", "s1", "s12", "张三", "张三丰"]) == students


def test_nothing_is_overwritten():
    hand_in(small_source(), "ada.ipynb")
    source = Path("source/sums.ipynb").read_bytes()
    assert railfault("assign handout --source source") == railfault("assign handout --source source") == 0
    assert railfault("assign source --source source") == 1
    for folder in ("source", "submissions", "submissions/graded", "source/sums.ipynb"):
        assert railfault(f"grade submissions {folder} --source source") == 1
    assert Path("source/sums.ipynb").read_bytes() == source
    assert [path.name for path in Path("submissions").iterdir()] == ["ada.ipynb"]


def test_what_is_missing_is_named(monkeypatch, tmp_path, capsys):
    def refusal(line):
        assert railfault(line) == 1
        return capsys.readouterr().err

    small_source()
    assert "Choose from sums" in refusal("assign handout sum --source source")
    assert "submissions in it" in refusal("grade nowhere graded --source source")
    assert railfault("assign handout --source source") == 0
    assert "a student's copy" in refusal("grade submissions graded --source handout")
    Path("class.csv").write_text("student\nsums\n", encoding="utf-8")
    assert "Leave out --students" in refusal("grade handout graded --source source --students class.csv")
    source = read("source/sums.ipynb")
    source.cells[2].source = "marks = Marks(5)"
    nbformat.write(source, "source/sums.ipynb")
    assert "is worth 1 points, but says Marks(5)" in refusal("assign other --source source")
    Path("source/broken.ipynb").write_text("{", encoding="utf-8")
    assert "broken.ipynb is not a valid" in refusal("assign other --source source")
    monkeypatch.setattr(sources, "ROOT", tmp_path)
    assert "--source FOLDER" in refusal("assign other")
    monkeypatch.setattr(command, "find_spec", lambda name: None)
    assert "needs nbgrader" in refusal("assign other")
