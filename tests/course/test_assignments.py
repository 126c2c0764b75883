"""The assignments, run in this process: the solutions earn their points, and mistakes earn fewer."""

import re
import sys
from functools import cache

import matplotlib.pyplot as plt
import pytest

from railfault.course import Marks, close, has_data, own
from railfault.course.sources import key, read_sources, seeded, student_copy

# Plausible mistakes, each as an edit of the solution: (the solution's text, the mistake).
MISTAKES = {
    "forecast_task1": [("np.mean(errors)", "np.sum(errors) / 4"), ("g * (x", "(1 - g + 0.1) * (x")],
    "forecast_task2": [("abs(x - memory)", "(x - memory)"), ("memory + 1", "x + 1"), ("not np.isnan(x)", "x > 0")],
    "forecast_task3": [
        ("np.maximum(forecasts[recorded], 0.1)", "forecasts[recorded]"),
        ("special.xlogy(y, y / f)", "y * np.log(y / f)"),
        ("~np.isnan(actual)", "actual > 0"),
        ("loss(weights - move)) / (2 * h)", "loss(weights)) / h"),
    ],
    "forecast_task4": [
        ("loss < best_loss", "loss <= best_loss"),
        (">= patience", "> patience"),
        ("weights = weights + velocity", "weights += velocity"),
        ("validation_loss(start)", "np.inf"),
    ],
    "forecast_task5": [
        ("(month - first) %", "0 if month == first else month %"),
        ("fit(values[:month])", "fit(values[: month + 1])"),
        ("errors < naive", "errors <= naive"),
        ("naive_errors.mean()", "np.abs(np.diff(values)).mean()"),
    ],
    "forecast_task6": [("shuffle=False", "random_state=1"), ('= "B"', '= "A"'), ("fit(X_train, y_train)", "fit(X, y)")],
    "text_task1": [("np.log(", "np.log10("), ("int(4 * iwf)", "int(4 * iwf) + 1")],
    "text_task2": [("counts > 0", "counts"), ("np.where(lengths > 0, lengths, 1)", "lengths"), ("np.max(", "np.mean(")],
    "text_task3": [("< min_gain", "<= min_gain"), ("return chosen", "return sorted(chosen)"), ("max(", "min(")],
    "text_task4": [("] < scores", "] <= scores"), ("+ margin", "+ 1"), ("total / (epochs * len(X))", "W")],
    "text_task5": [
        ("np.unique(truth)", "np.union1d(truth, predicted)"),
        ("low > 0", "low >= 0"),
        ("score(truth[rows], second[rows])", "score(truth, second)"),
    ],
    "text_task6": [("fit(table[train], labels[train])", "fit(table, labels)"), ("k=29", 'k="all"'), ('= "B"', '= "C"')],
    "track_task1": [
        ("x.sum() / t.sum()", "np.mean(x / t) + 0.01"),
        ("** 2 / t", "** 2"),
        ("(2 * variance)", "(variance)"),
    ],
    "track_task2": [
        ('steps[~steps["repaired"]]', "steps"),
        ('~steps["repaired"]', 'steps["increment"] > 0'),
        ('wear["segment"].map(drifts)', "line_drift"),
    ],
    "track_task3": [
        ("+ special.log_ndtr(", ") * (special.ndtr("),
        ("left / variance", "left / spread**2"),
        ("np.where(margin <= 0, 1, at_end + came_back)", "at_end + came_back"),
    ],
    "track_task4": [
        ("end <= first", "start < first"),
        ("len(train) and len(test)", "len(train)"),
        (" & ~np.isnan(q)", ""),
    ],
    "track_task5": [
        ("(places - above.sum()) * outcomes[tied].mean()", "outcomes[tied].sum()"),
        ("min(budget, len(risks))", "budget"),
        ("(usual - failed)", "(failed.mean() - failed)"),
    ],
    "track_task6": [("diff()", "diff(-1)"), ("by_segment.diff()", 'inspections["value"].diff()'), ('= "C"', '= "B"')],
    "multifault_task1": [("axis=1", "axis=0"), ("support.sum() / 2", "np.abs(support).sum() / 2")],
    "multifault_task2": [
        ("R.T", "R"),
        ("np.abs(np.linalg.eigvals(R))", "np.abs(np.linalg.eigvals(R).real)"),
        ("whole.sum(axis=1, keepdims=True)", "cases.shape[1]"),
        ("(1 - leak) * state[rows] + leak", "leak * state[rows] + (1 - leak)"),
    ],
    "multifault_task3": [("+ [0]", "+ [penalty]"), ("(2 * side)", "len(side)"), ("(2 * present - 1)", "present")],
    "multifault_task4": [
        ("np.logaddexp(0, -sharpness * agreement)", "np.log1p(np.exp(-sharpness * agreement))"),
        ("-sharpness * ", "-"),
        (" - np.log(counts)", ""),
    ],
    "multifault_task5": [
        ("+= sizes[group]", "+= 1"),
        ("-sizes", "sizes"),
        ("learn(X[~test], Y[~test]", "learn(X, Y"),
        ("np.array_equal(found, true)", "found == true"),
    ],
    "multifault_task6": [(".all(axis=1)", ""), ("(Y == D).all(axis=1)", "(Y.sum(1) == D.sum(1))"), ('= "A"', '= "D"')],
    "vibration_task1": [("2 * 60", "60"), ("/ 2 / 8", "/ 8"), ("/ band_width)", "/ band_width) + 1")],
    "vibration_task2": [("even, -1", "even, 1"), ("fast, 1", "fast, -1"), ("np.column_stack", "np.concatenate")],
    "vibration_task3": [("x - x.mean()", "x"), (" if power else 0", ""), ("np.mean(part**2)", "np.var(part)")],
    "vibration_task4": [("np.diag(K)", "1"), ("[-outliers]", "[-1]"), ("range(1, steps + 1)", "range(steps)")],
    "vibration_task5": [
        ("np.ceil", "np.round"),
        ("else np.inf\n    ### END SOLUTION", "else max(healthy_scores)\n    ### END SOLUTION"),
        ("score > limit", "score >= limit"),
        ("calls & abnormal", "calls"),
    ],
    "vibration_task6": [("score(reference)", "score(test)"), ("0.95", "0.05"), ('= "C"', '= "A"')],
}
SOURCES = read_sources(None)
CELLS = {key(cell): cell.source for source in SOURCES.values() for cell in source.cells}
HANDED = {key(cell): cell.source for name, source in SOURCES.items() for cell in student_copy(source, name).cells}
TASKS = list(MISTAKES)
STUDIES = list(dict.fromkeys(task.split("_")[0] for task in TASKS))
LETTER = 3  # the points for naming the planted error's line
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # mistakes divide by zero


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))


def run(cells, names):
    for cell in cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
    return names


def open_question(notebook):
    return next(place for place, cell in enumerate(notebook.cells) if "## Task 7" in cell.source)


@cache
def solved(study):
    return run(SOURCES[study].cells[: open_question(SOURCES[study])], {"__name__": "__main__"})


def attempt(task, answer, tests=CELLS, **changes):
    """The marks of an answer, as its test cell gives them."""
    names = solved(task.split("_")[0]) | changes
    exec(answer, names)
    exec(tests[task].removesuffix("marks.report()"), names)
    return names["marks"]


def solution(task):
    return CELLS[f"{task}_answer"]


def functions(answer):
    return re.findall(r"(?m)^def (\w+)", answer)


@pytest.mark.parametrize("study", STUDIES)
def test_the_solutions_run_offline_with_a_students_seed(study, monkeypatch, capsys):
    monkeypatch.delenv("RAILFAULT_DATA", raising=False)
    run(seeded(SOURCES[study], "ada").cells, {"__name__": "__main__"})
    shown = capsys.readouterr().out
    assert len(re.findall(r"earns (\d+) of \1 points", shown)) == 6 and "Simulated data" in shown


@pytest.mark.parametrize("study", STUDIES)
def test_the_open_question_runs_on_real_data(study, public_data, capsys):
    run(SOURCES[study].cells[open_question(SOURCES[study]) :], dict(solved(study)))
    assert "Real data:" in capsys.readouterr().out


@pytest.mark.parametrize("task", TASKS)
def test_the_solution_earns_all_with_other_seeds_and_no_other_answer(task):
    others = dict.fromkeys(name for other in TASKS if other[:-1] == task[:-1] for name in functions(solution(other)))
    for seed in range(1, 4):
        marks = attempt(task, solution(task), seed=seed, **others)
        assert (marks.hints, marks.earned) == ([], marks.out_of)


@pytest.mark.parametrize("study", STUDIES)
def test_hand_answers_pass_when_rounded_and_fail_with_a_neighbours_seed(study):
    task = f"{study}_task1"
    names = re.match(r"(.*) = None", solution(task))[1].split(" = ")
    digits = {"vibration": [1, 1, 0], "track": [4, 4, 2]}.get(study, [3, 3, 3])
    rounding = "".join(f"\n{name} = np.round({name}, {places}).tolist()" for name, places in zip(names, digits))
    for seed in range(100):
        assert attempt(task, solution(task) + rounding, seed=seed).hints == []
    assert attempt(task, solution(task) + "\nseed = 2", HANDED, seed=1).hints


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("value", ["0", "1.0", "None"])
def test_a_blank_or_a_constant_earns_nothing(task, value):
    answer = HANDED[f"{task}_answer"].replace("    raise NotImplementedError()", f"    return {value}")
    answer = answer.replace("raise NotImplementedError()", 'faulty_line = "?"')
    assert attempt(task, answer).earned == 0


@pytest.mark.parametrize(("task", "right", "wrong"), [(task, *edit) for task in TASKS for edit in MISTAKES[task]])
def test_a_mistake_costs_points_but_not_those_that_the_self_checks_promised(task, right, wrong):
    assert right in solution(task)
    answer = solution(task).replace(right, wrong)
    graded, seen = attempt(task, answer), attempt(task, answer, HANDED)
    assert seen.earned <= graded.earned < graded.out_of
    assert 0 < seen.checked < graded.checked == graded.out_of


@pytest.mark.parametrize("task", [task for task in TASKS if not task.endswith("1")])
def test_calling_the_library_loses_the_points(task):
    call = "    ### BEGIN SOLUTION\n    import railfault.language; railfault.language.current()\n"
    marks = attempt(task, solution(task).replace("    ### BEGIN SOLUTION\n", call))
    assert marks.earned == (LETTER if task.endswith("6") else 0)
    assert all("Write this one yourself" in hint for hint in marks.hints)


@pytest.mark.parametrize("study", SOURCES)
def test_a_copy_holds_no_solution_hidden_test_or_marking_note(study):
    handed = "\n".join(cell.source for cell in student_copy(SOURCES[study], study).cells)
    assert not re.search("BEGIN|SOLUTION|HIDDEN|For the marker", handed)
    for cell in SOURCES[study].cells:
        for secret in re.findall(r"(?s)### BEGIN [A-Z ]+\n(.*?)### END", cell.source):
            assert secret.strip() not in handed
        assert not cell.get("outputs")


@pytest.mark.parametrize("study", STUDIES)
def test_the_stated_points_and_minutes_add_up(study):
    cells = SOURCES[study].cells
    points = [cell.metadata.nbgrader.points for cell in cells if cell.metadata.nbgrader.grade]
    table = re.findall(r"(?m)^\| \d\. (.*) \| (\d+) \| (\d+) \|$", cells[0].source)
    headings = re.findall(r"(?m)^## Task \d\. (.*) \((\d+) points\)$", "\n".join(cell.source for cell in cells))
    assert [(title, stated) for title, _, stated in table] == headings
    assert [int(stated) for _, stated in headings] == points
    assert sum(points) == 100 and sum(int(minutes) for _, minutes, _ in table) == 180


def test_self_checks_say_what_they_earn_and_raise_with_each_hint(capsys):
    marks = Marks(10)
    with marks.check(4):
        pass
    assert marks.report() is None
    assert "earns 4 of 10 points" in capsys.readouterr().out
    with marks.check(1):
        close(1, 2, "Add one.")
    with pytest.raises(AssertionError, match="Lost 1 points: Add one"):
        marks.report()
    with marks.check(5):
        print("A warning.", file=sys.stderr)
    assert marks.report() == 9 and not capsys.readouterr().err


def test_own_sees_through_a_helper_and_protects_the_arguments():
    from railfault.language import is_chinese as renamed

    def helper(text):
        return renamed(text)

    with pytest.raises(AssertionError, match=r"railfault\.language"):
        own(lambda text: helper(text))("a")
    values = [2, 1]
    own(list.sort)(values)
    assert values == [2, 1]


@pytest.mark.parametrize("got", [None, 1, [[1, 1]], [1, float("nan")], "one", [1, [1]]])
def test_close_neither_broadcasts_nor_accepts_what_is_no_number(got):
    with pytest.raises(AssertionError):
        close(got, [1, 1], "A hint.")


def test_a_half_filled_data_folder_is_not_taken_for_the_data(tmp_path, monkeypatch):
    (tmp_path / "hydraulic").mkdir()
    (tmp_path / "hydraulic" / "profile.txt").touch()
    monkeypatch.setenv("RAILFAULT_DATA", str(tmp_path))
    assert not has_data("hydraulic")
