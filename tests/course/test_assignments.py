"""The five assignments, run in this process: the solutions earn their points, and nothing else does."""

import re
from functools import cache

import matplotlib.pyplot as plt
import pytest

from railfault.course import close, has_data, own
from railfault.course.sources import key, read_sources, seeded, student_copy
from railfault.settings import STUDIES

# Plausible mistakes, each as an edit of the solution: (the solution's text, the mistake).
MISTAKES = {
    "forecast_1": [
        ("np.abs(errors).mean()", "np.abs(errors).sum() / 5"),
        ("actual.mean()", "five_months(seed).mean()"),
    ],
    "forecast_2": [("values[width:]", "values[width - 1 : -1]"), ("len(values))", "len(values) + 1)")],
    "forecast_3": [
        ("parts = X[", "order = np.random.default_rng(0).permutation(len(y)); X, y = X[order], y[order]; parts = X["),
        ("np.append(parts[0], parts[1])", "np.append(X, y)"),
        ("np.append(parts[0], parts[1])", "parts[0]"),
        (" or 1", ""),
    ],
    "forecast_4": [("z_i, z_f, z_g, z_o =", "z_f, z_i, z_g, z_o ="), ("[h, x]", "[x, h]"), ("tanh(new_c)", "tanh(c)")],
    "forecast_5": [("t - horizon + 1", "t + 1"), ("t - horizon + 1", "t")],
    "forecast_6": [("shuffle=False", "random_state=1"), ('= "B"', '= "A"'), ("fit(X_train, y_train)", "fit(X, y)")],
    "text_1": [("np.log(", "np.log10("), ("int(4 * iwf)", "int(4 * iwf) + 1")],
    "text_2": [
        ("np.log(", "np.log10("),
        ("for word in record)", "for word in set(record))"),
        ("for record in training", "for record in training + records"),
        ("counts.total()", "sum(counts[t] for t in terms)"),
        ("max(len(record), 1)", "len(record)"),
    ],
    "text_3": [("len(block) for", "len(table) / len(blocks) for"), ("len(set(block)) == 1", "len(block) == 1")],
    "text_4": [("kept[::-1]", "kept[:]"), ("whole = distinct(kept)", "whole = len(table)")],
    "text_5": [("argmin", "argmax"), ("g = p[", "g = x["), ("inertia * v", "v"), ("x + new_v", "x + v")],
    "text_6": [("fit(table[train], labels[train])", "fit(table, labels)"), ("k=29", 'k="all"'), ('= "B"', '= "C"')],
    "track_1": [("2 / mean", "mean / 2"), ("2 / rate**2", "4 / rate")],
    "track_2": [("axis=0", "axis=0, ddof=1"), ("metres // 200", "(metres - metres.min()) // 200"), ("sum()", "mean()")],
    "track_3": [
        ("    return", "    rate = 1 / rate\n    return"),
        ("np.log(", "np.log10("),
        ("special.gammaln(shape)", "np.log(special.gamma(shape))"),
    ],
    "track_4": [
        ("shape / x.mean()", "x.mean() / shape"),
        ("increments[increments > 0]", "increments.clip(1e-9)"),
        ("increments > 0", "increments >= 0"),
        ("    return", "    shape = x.mean() ** 2 / x.var()\n    return"),
    ],
    "track_5": [
        ("1 / rate", "rate"),
        (".sf(", ".cdf("),
        ("shape * gap, scale=1", "shape, scale=gap"),
        (">= limit", "> limit"),
    ],
    "track_6": [("diff()", "diff(-1)"), ("by_segment.diff()", 'inspections["value"].diff()'), ('= "C"', '= "B"')],
    "multifault_1": [("axis=1", "axis=0"), ("support.sum() / 2", "np.abs(support).sum() / 2")],
    "multifault_2": [
        ("R.T", "R"),
        (" + state @ R.T", ""),
        ("np.tanh(state @ w + c)", "1 / (1 + np.exp(-state @ w - c))"),
    ],
    "multifault_3": [
        ("= 1, -1", "= -1, 1"),
        ("combinations(range(m), 2)", "[(i, j) for j in range(m) for i in range(j)]"),
    ],
    "multifault_4": [("M.shape[1]", "(M != 0).sum(axis=1)"), ("argmin", "argmax"), ("M.shape[1]", "M.shape[0]")],
    "multifault_5": [
        ("[np.ix_(candidates, candidates)]", "[candidates]"),
        ("U.sum() / 2", "U.mean()"),
        ("/ 2 < U", "/ 2 <= U"),
        ("votes * weights", "votes"),
        (" or [int(candidates[U.argmax()])]", ""),
    ],
    "multifault_6": [(".all(axis=1)", ""), ("(Y == D).all(axis=1)", "(Y.sum(1) == D.sum(1))"), ('= "A"', '= "D"')],
    "vibration_1": [
        ("2 * 60", "60"),
        ("/ 2 / 8", "/ 8"),
        ("int(ringing / band_width)", "int(ringing / band_width) + 1"),
    ],
    "vibration_2": [("- m)", "+ m)"), ("low[::-1]", "low"), (" % len(x)", "")],
    "vibration_3": [("b ^ (b >> 1)", "b"), ("] ** 2", "] ** 4"), (" or 1", "")],
    "vibration_4": [
        ("sigma**2", "(2 * sigma**2)"),
        ("sigma**2", "sigma"),
        ("beta @ kernel(vectors, vectors) @ beta", "beta @ beta"),
    ],
    "vibration_5": [(" & (alpha < C - 1e-8)", ""), ("1e-8", "0"), ("(outer + inner) / 2", "D[free].mean()")],
    "vibration_6": [("score(reference)", "score(test)"), ("0.95", "0.05"), ('= "C"', '= "A"')],
}

# Right answers that leave the work to the library, as the body of the task's function.
BORROWED = {
    "forecast_2": "X, y = forecast.windows(values, width); return X[..., 0], y",
    "forecast_3": """
        from sklearn.preprocessing import MinMaxScaler
        scaler = MinMaxScaler().fit(np.append(X[:-n_test], y[:-n_test])[:, None])
        return [p * scaler.scale_ + scaler.min_ for p in (X[:-n_test], y[:-n_test], X[-n_test:], y[-n_test:])]""",
    "forecast_5": """
        class Model:
            def fit(self, past): self.value = forecaster(past.to_numpy()[:, 0] - 99)
            def predict(self, steps): return np.full(steps, self.value)
        counts = pd.DataFrame({"n": values + 99}, pd.period_range("2020-01", periods=len(values), freq="M"))
        rows = forecast.backtest(Model(), counts, n_test + horizon - 1, horizon)
        return rows.forecast[rows.horizon == horizon]""",
    "text_2": """
        model = text.TfIwf().fit(training)
        return pd.DataFrame(model.transform(records), columns=model.terms_).reindex(columns=terms, fill_value=0)""",
    "text_3": "from railfault.text.paper.rough import dependency as theirs; return theirs(table, labels)",
    "text_4": "from railfault.text.paper.rough import reduct as theirs; return theirs(table)",
    "track_2": """
        raw = pd.DataFrame(readings, columns=track.CHANNELS).assign(mileage=metres / 1000)
        return track.tqi(raw, min_coverage=0)["tqi"]""",
    "track_3": "return stats.gamma.logpdf(x, shape, scale=1 / rate).sum()",
    "track_4": "law = track.GammaProcess().fit(increments); return law.shape_, law.rate_, law.positive_share_",
    "track_5": """
        law = track.GammaProcess(scale_by_share=True)
        law.shape_, law.rate_, law.positive_share_ = shape, rate, share
        return np.where(values >= limit, 1, law.exceedance(limit - values, gap))""",
    "multifault_3": "return multifault.ecoc.code_matrix(m)",
    "multifault_5": """
        found = (outputs > 0)[None]
        U = multifault.ecoc.similarity(votes[None], found, weights)
        return np.flatnonzero(found if found.sum() <= 2 else multifault.ecoc.screen(U, found))""",
}
# Where the library has only a part of the answer, or keeps it inside a model: a call, and then the solution itself.
HELPED = {
    "forecast_4": "forecast.paper_model()",
    "forecast_6": "forecast.windows(values)",
    "text_5": "text.swarm.learning_factors('synchronous', 1, 50)",
    "text_6": "text.discretise(table, None)",
    "track_6": "track.GammaProcess()",
    "multifault_2": "multifault.ElmanBank()",
    "multifault_4": "multifault.ecoc.code_matrix(len(M))",
    "multifault_6": "from railfault.multifault.scores import set_error; set_error(Y, D)",
    "vibration_2": "vibration.packets(np.resize(x, (1, 64)), 1, dual=False)",
    "vibration_3": "vibration.band_energies(engine.cycles[:1], levels, denoise=False)",
    "vibration_4": "vibration.MarginSphere(sigma)",
    "vibration_5": "vibration.MarginSphere(C=C)",
    "vibration_6": "vibration.Svdd()",
}
REAL = dict(zip(STUDIES, ["car_complaints", "ltpp_roughness", "hydraulic", "engine_sound", "ttc_subway"]))
SOURCES = read_sources(None)
CELLS = {key(cell): cell.source for source in SOURCES.values() for cell in source.cells}
TASKS = [f"{study}_{number}" for study in STUDIES for number in range(1, 7)]
CODED = [task for task in TASKS if not task.endswith("_1")]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # mistakes divide by zero


@pytest.fixture(autouse=True)
def _no_figures(monkeypatch):
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))


def run(cells, names=None):
    """Each code cell's error, or None."""
    names, errors = {"__name__": "__main__"} if names is None else names, {}
    for cell in cells:
        if cell.cell_type == "code":
            try:
                errors[key(cell)] = exec(cell.source, names)
            except Exception as error:
                errors[key(cell)] = error
    return errors


def before_open_question(notebook):
    return notebook.cells[: next(i for i, cell in enumerate(notebook.cells) if "## Task 7" in cell.source)]


@cache
def solved(study):
    names = {"__name__": "__main__"}
    assert not any(run(before_open_question(SOURCES[study]), names).values())
    return names


def attempt(task, answer, **changes):
    names = solved(task.split("_")[0]) | changes
    exec(answer, names)
    exec(CELLS[task], names)


def with_body(task, body, keep):
    head, solution = CELLS[f"{task}_answer"].split("    ### BEGIN SOLUTION\n")
    return head + (re.sub(r"(?m)^ {8}", "    ", body) if "\n" in body else f"    {body}") + "\n" + solution * keep


@pytest.mark.parametrize("study", STUDIES)
def test_the_solutions_run_offline_with_a_students_seed(study, monkeypatch, capsys):
    monkeypatch.delenv("RAILFAULT_DATA", raising=False)
    errors = run(seeded(SOURCES[study], "ada").cells)
    assert {name: error for name, error in errors.items() if error} == {}
    shown = capsys.readouterr().out
    assert shown.count("The self-checks pass.") == 6 and "Simulated data" in shown


@pytest.mark.parametrize("study", STUDIES)
def test_the_open_question_runs_on_real_data(study, public_data, capsys):
    cells = SOURCES[study].cells[len(before_open_question(SOURCES[study])) :]
    assert not any(run(cells, dict(solved(study))).values())
    assert f"Real data: {REAL[study]}." in capsys.readouterr().out


@pytest.mark.parametrize("task", TASKS)
def test_the_solution_passes_with_other_seeds(task):
    for seed in range(1, 200 if task.endswith("_1") else 4):
        attempt(task, CELLS[f"{task}_answer"], seed=seed)


@pytest.mark.parametrize("study", STUDIES)
def test_hand_answers_pass_when_rounded_and_fail_with_a_neighbours_seed(study):
    task = f"{study}_1"
    names = re.match(r"(.*) = None", CELLS[f"{task}_answer"])[1].split(" = ")
    digits = 1 if study == "vibration" else 3
    rounding = "".join(f"\n{name} = np.round({name}, {digits}).tolist()" for name in names)
    for seed in range(50):
        attempt(task, CELLS[f"{task}_answer"] + rounding, seed=seed)
    with pytest.raises(AssertionError):
        attempt(task, CELLS[f"{task}_answer"] + "\nseed = 2", seed=1)


@pytest.mark.parametrize("study", STUDIES)
def test_a_blank_fails_every_test(study):
    blank = student_copy(SOURCES[study], study)
    errors = run(before_open_question(blank))
    assert all(errors[task] for task in TASKS if task.startswith(study))


@pytest.mark.parametrize("task", TASKS)
def test_a_task_needs_no_other_answer(task):
    study, stubs = task.split("_")[0], {}
    for cell in student_copy(SOURCES[study], study).cells:
        if key(cell).endswith("_answer"):
            stubs |= dict.fromkeys(re.findall(r"(?m)^def (\w+)", cell.source))
    assert len(stubs) == 5
    attempt(task, CELLS[f"{task}_answer"], **stubs)


@pytest.mark.parametrize(("task", "right", "wrong"), [(task, *edit) for task in TASKS for edit in MISTAKES[task]])
def test_a_plausible_mistake_loses_the_points(task, right, wrong):
    solution = CELLS[f"{task}_answer"]
    assert right in solution
    with pytest.raises((AssertionError, ZeroDivisionError, IndexError, ValueError)):
        attempt(task, solution.replace(right, wrong))


@pytest.mark.parametrize("task", CODED)
def test_calling_the_library_loses_the_points(task):
    answer = with_body(task, (BORROWED | HELPED)[task], keep=task in HELPED)
    attempt(task, answer, own=lambda function, *banned: function)  # the answer is right, so only the call is at fault
    with pytest.raises(AssertionError, match="Write this one yourself"):
        attempt(task, answer)


@pytest.mark.parametrize("study", STUDIES)
def test_a_copy_holds_no_solution_hidden_test_or_marking_note(study):
    handed = "\n".join(cell.source for cell in student_copy(SOURCES[study], study).cells)
    assert not re.search("BEGIN|SOLUTION|HIDDEN|For the marker", handed)
    for cell in SOURCES[study].cells:
        for secret in re.findall(r"(?s)### BEGIN [A-Z ]+\n(.*?)### END", cell.source):
            assert secret.strip() not in handed
        assert not cell.get("outputs")
    assert all("### BEGIN HIDDEN TESTS" in CELLS[task] for task in TASKS)


@pytest.mark.parametrize("study", STUDIES)
def test_the_stated_points_and_minutes_add_up(study):
    cells = SOURCES[study].cells
    points = [cell.metadata.nbgrader.points for cell in cells if cell.metadata.nbgrader.grade]
    table = re.findall(r"(?m)^\| \d\. (.*) \| (\d+) \| (\d+) \|$", cells[0].source)
    headings = re.findall(r"(?m)^## Task \d\. (.*) \((\d+) points\)$", "\n".join(cell.source for cell in cells))
    assert [(title, stated) for title, _, stated in table] == headings
    assert [int(stated) for _, stated in headings] == points
    assert sum(points) == 100 and sum(int(minutes) for _, minutes, _ in table) == 180


def test_own_sees_through_a_helper_and_protects_the_arguments():
    from railfault.forecast import windows as renamed

    def helper(values):
        return renamed(values, 1)

    with pytest.raises(AssertionError, match=r"railfault\.forecast"):
        own(lambda values: helper(values))([1, 2])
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
