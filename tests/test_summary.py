"""A summary of made-up runs, in which only `model.k` matters, and only to the user's model."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from railfault.comparison.resampling import Errors
from railfault.summary import answer, plots, tables
from railfault.summary.latex import to_latex
from railfault.summary.runs import Sweep

RNG = np.random.default_rng(0)
CASES = RNG.exponential(0.3, (3, 200))  # each model's error on each test case
JITTER = RNG.normal(0, 0.1, (2, 200))
JITTER -= JITTER.mean(axis=1, keepdims=True) - [[0.0], [0.001]]
DRAWS = RNG.integers(200, size=(400, 200))


def mine(k, j):
    return CASES[0] + 0.2 * (k == 1) + JITTER[j] * k


def sweep(part="test", seeds=(0,)):
    rows, details = [], {}
    for k, j, seed in product((1, 2), (0, 1), seeds):
        run = f"{k},{j},{seed}"
        cases = {("mine", "extra"): mine(k, j), ("ours", "recommended"): CASES[1], ("other", "peer"): CASES[2] + 1}
        errors = {}
        for (model, role), each in cases.items():
            settings = {"study": "s", "data": "d", "model.k": k, "model.j": j, "seed": seed}
            rows.append(settings | {"model": model, "role": role, "error": each.mean(), "error is": "e", "run": run})
            errors[model] = Errors(each.mean(keepdims=True), each[DRAWS].mean(axis=1)[None], 200, 0, True).to_dict()
        details[run] = {"errors": errors, "kind": "d", "part": part, "command": f"railfault model.k={k} model.j={j}"}
    return Sweep(pd.DataFrame(rows), details)


def sentences(runs):
    return answer.answer(runs, tables.effects(runs), tables.differences(runs))


def test_settings_are_compared_in_pairs_and_corrected_for_their_number():
    effects = tables.effects(sweep()).set_index("setting")
    assert effects.model.tolist() == ["mine", "mine"]
    assert effects["the value is"].to_dict() == {"model.k": "better than", "model.j": "not clearly different from"}
    paired = stats.ttest_rel((mine(2, 0) + mine(2, 1)) / 2, (mine(1, 0) + mine(1, 1)) / 2)
    low, high = paired.confidence_interval(0.975)
    assert effects.difference["model.k"] == pytest.approx((low + high) / 2)
    assert effects.high["model.k"] - effects.low["model.k"] == pytest.approx(high - low, rel=0.08)


def test_more_seeds_of_a_deterministic_model_change_no_interval():
    once, twice = (tables.differences(sweep(seeds=seeds)) for seeds in ((0,), (0, 1)))
    pd.testing.assert_frame_equal(once, twice)
    assert (once.high > once.low).all()


def test_the_users_model_comes_first_and_only_validation_names_a_winner():
    tested, validated = sentences(sweep()), sentences(sweep("validation"))
    assert tested[0].startswith("Against the best peer (other), your mine is better at 4 of 4 settings.")
    assert tested[1].startswith("model.k matters")
    assert tested[2].startswith("model.j makes no clear difference")
    assert "name no setting to adopt" in tested[-1]
    assert validated[-1].endswith("test part: railfault model.k=2 model.j=0")


def test_the_figures_show_what_moves():
    first, second = plots.errors(sweep()).axes
    assert (first.get_xlabel(), second.get_xlabel()) == ("model.k", "model.j")
    (bars,) = first.containers
    assert bars[0].get_ydata().tolist() == pytest.approx(CASES[0].mean() + np.array([0.2005, 0.001]))
    cells = plots.interaction(sweep()).axes[0].images[0].get_array()
    assert cells[0, 1] == pytest.approx(mine(1, 1).mean())


def test_runs_of_the_first_release_have_means_without_intervals():
    old = sweep()
    for details in old.details.values():
        details["errors"] = {}
    assert tables.means(old).error[1] == pytest.approx(CASES[1].mean())
    assert set(tables.differences(old)["the model is"]) == {"not clearly different from"}


def test_latex_keeps_the_users_text_as_text():
    frame = pd.DataFrame({"model": [r"a_b & 5% \input σ"], "error": [0.12345], "low": [0.0], "high": [np.nan]})
    assert r"a\_b \& 5\% \textbackslash{}input $\sigma$ & $0.123$ & [$0.000$, --] \\" in to_latex(frame).decode()
