import numpy as np
import pandas as pd
import pytest

from railfault import InputError
from railfault.multifault import example
from railfault.report.run import Run


@pytest.fixture
def work(tmp_path):
    """The worklist and the warnings for frames of past and new cases."""

    def run(past, new=None, model=None, **data):
        for key, frame in {"path": past, "new": new}.items():
            if frame is not None:
                data[key] = str(tmp_path / f"{key}.csv")
                frame.to_csv(data[key], index=False)
        model = {"recommended": {"trees": 8, "cv": 2}} | (model or {})
        one = Run("multifault", 0, data, model, {"folds": 2}, str(tmp_path / "out"), report="short")
        return one.worklist, one.ledger.warnings

    return run


@pytest.fixture
def pumps():
    """A leak lowers the pressure, and wear raises the vibration. The heat shows nothing."""
    rng = np.random.default_rng(0)
    leak, wear = rng.random((2, 240)) < [[0.25], [0.15]]
    readings = {"pressure": rng.normal(9 - leak, 0.1), "vibration": rng.normal(2 + 2 * wear, 0.2)}
    frame = pd.DataFrame({"case": [f"C{i}" for i in range(240)], **readings, "heat": rng.normal(70, 2, 240)}).round(2)
    return frame.assign(faults=np.array(["ok", "leak", "wear", "leak;wear"])[leak + 2 * wear])


def new_pumps(*rows):
    return pd.DataFrame(rows, columns=["case", "pressure", "vibration", "heat"])


@pytest.mark.parametrize("model", [{}, {"predict_with": "paper", "learning_rate": 0.01}], ids=["ours", "paper"])
def test_the_unmeasured_and_the_unknown_are_not_called_healthy(work, pumps, model):
    new = new_pumps(
        ["sound", 9, 2, 70], ["leaky", 8, 2, 70], ["no pressure", None, 2, 70], ["nothing", None, None, None],
        ["no heat", 9, 2, None], ["hot", 9, 2, 95],
    )  # fmt: skip
    result, warnings = work(pumps, new, model)
    listed = result.predictions.set_index("case")
    assert list(listed[["diagnosis", "flag"]].itertuples()) == [
        ("hot", "unknown", "unlike past cases: heat ↑"),
        ("no pressure", "cannot judge", "missing readings: pressure"),
        ("nothing", "cannot judge", "missing readings: pressure, vibration, heat"),
        ("leaky", "leak", ""),
        ("no heat", "none", "missing readings: heat"),
        ("sound", "none", ""),
    ]
    assert listed.loc["no pressure", "P(leak)"] == pytest.approx(pumps.faults.str.contains("leak").mean(), abs=0.05)
    assert listed.symptoms["leaky"] == "leak: pressure"
    assert "row 7, column heat" in warnings[0]
    assert result.headline == (
        "1 of the 6 new cases have a known fault. Look for: leak (1) in leaky. "
        "Unlike any past case, so inspect by hand (1): hot. "
        "Readings missing, so measure again (2): no pressure, nothing."
    )


def test_the_decision_names_rows_where_cases_have_no_numbers(work, pumps):
    pumps.loc[100, "heat"] = 90
    new = new_pumps(*[["", 9, 2, 70]] * 2, ["", 9, 4, 70]).drop(columns="case")
    assert "wear (1) in row 4." in work(pumps.drop(columns="case"), new)[0].headline
    assert "row 102" in work(pumps.drop(columns="case"))[0].headline


def test_readings_that_are_noise_flag_every_row(work, pumps):
    result, _ = work(pumps.drop(columns=["pressure", "vibration"]))
    assert result.predictions.flag.str.startswith("not shown to beat guessing").all()


def test_open_cases_in_the_file_come_first_and_the_record_counts_the_rest(work, pumps):
    waiting = new_pumps(["N1", 8, 4, 70], ["N2", 9, 4, 70]).assign(faults=["", "待查"])
    result, _ = work(pd.concat([pumps, waiting]))
    listed = result.predictions
    assert listed[["case", "recorded", "diagnosis"]][:2].to_numpy().tolist() == [
        ["N1", "", "leak; wear"],
        ["N2", "", "wear"],
    ]
    assert (
        f"Of 240 past cases, each diagnosed as if it were new, {(listed.recorded == listed.diagnosis).sum()} "
        in result.record[0]
    )
    assert f"gets {(pumps.faults == 'ok').sum()}." in result.record[0]


def test_an_earlier_list_of_the_first_release_is_checked(work, pumps, tmp_path):
    pumps.loc[:3, "faults"] = ["leak;wear", "ok", "leak", "wear"]
    (earlier := tmp_path / "earlier").mkdir()
    (earlier / "run.yaml").write_text("config: {study: multifault}")
    rows = "case,diagnosis,unknown\nC0,wear; leak,no\nC1,none,no\nC2,wear,no\nC3,unknown,yes\nX9,leak,no\n"
    (earlier / "predictions.csv").write_text(rows, encoding="utf-8-sig")
    result, _ = work(pumps, previous=str(earlier))
    assert "4 have been diagnosed since: 2 exactly as listed and 1 otherwise, while for 1 " in result.record[0]


def test_the_users_own_headers_stay_beside_ours(work, pumps):
    result, _ = work(pumps, new_pumps(["N1", 8, 2, 70]).assign(flag="red"))
    assert result.predictions[["flag (yours)", "flag"]].to_numpy().tolist() == [["red", ""]]


def test_what_cannot_be_learnt_is_said(work, pumps):
    leak = pumps.pop("faults").str.contains("leak") * 1
    result, _ = work(pumps.assign(leak=leak, twin=leak, burst=0))
    assert result.remarks == [
        "burst never occurs, so it will never be named.",
        "leak, twin always occur together, and cannot be told apart.",
    ]


def test_two_cases_are_too_few_to_list(work, pumps):
    with pytest.raises(InputError, match="too few cases"):
        work(pumps[:2].assign(faults=["leak", "ok"]))


def test_one_mistyped_cell_is_named_or_leaves_the_top_of_the_list(work):
    frames = [frame.astype(str).reset_index(drop=True) for frame in example().values()]
    clean, warnings = work(*frames)
    assert not warnings
    rng = np.random.default_rng(0)
    slips = [(0, "case", "{}7"), (0, "engine", "{}7"), (0, "faults", "x{}"), (0, "step", "{}00"), (1, "case", "{}7")]
    slips += [(file, rng.choice(frames[0].columns[4:]), slip) for file in (0, 1) for slip in ("{}e1", "{}e-1")]
    for file, column, slip in slips:
        changed = [frame.copy() for frame in frames]
        row = rng.integers(len(frames[file]))
        changed[file].loc[row, column] = slip.format(frames[file].loc[row, column])
        result, warnings = work(*changed)
        named = any(f"{['path', 'new'][file]}.csv, row {row + 2}," in warning for warning in warnings)
        top = [listed.predictions[["case", "diagnosis"]][:3] for listed in (clean, result)]
        assert named or top[0].equals(top[1]), (file, column, slip)


def test_a_case_with_a_known_fault_and_an_odd_reading_is_also_to_be_inspected(work, pumps):
    result, _ = work(pumps, new_pumps(["leaky and hot", 8, 2, 83]))
    assert result.headline.endswith(
        "leak (1) in leaky and hot. Unlike any past case, so inspect by hand (1): leaky and hot."
    )
