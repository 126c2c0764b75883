import numpy as np
import pandas as pd
import pytest

from railfault import InputError
from railfault.multifault import example, read, read_new, simulate
from railfault.multifault.evaluation.scores import set_names
from railfault.multifault.reader import read_symptoms
from railfault.tables import Ledger


@pytest.fixture
def file(tmp_path):
    def write(text, name="cases.csv", encoding="utf-8"):
        (tmp_path / name).write_text(text.replace("|", "\n"), encoding=encoding)
        return tmp_path / name

    return write


def named(cases):
    return set_names(cases.Y, cases.faults)


def test_the_example_reads_back_in_any_row_order(tmp_path):
    for name, frame in example().items():
        frame.sample(frac=1, random_state=0).to_csv(tmp_path / name, index=False)
    cases, truth = read(tmp_path / "multifault.csv"), simulate(cases=210, steps=6)
    np.testing.assert_allclose(cases.X, truth.X[:200], atol=6e-4)
    np.testing.assert_array_equal(cases.Y[:, [cases.faults.index(fault) for fault in truth.faults]], truth.Y[:200])
    assert cases.groups.tolist() == [f"E{group + 1:02d}" for group in truth.groups[:200]]
    np.testing.assert_allclose(read_new(tmp_path / "multifault_new.csv", cases).X, truth.X[200:], atol=6e-4)


@pytest.mark.parametrize("word", ["No Failure", "no fault found", "未见异常", "无异常", "良好", "检查正常"])
def test_other_words_for_healthy_are_no_fault(file, word):
    cases = read(file(f"heat,Failure Type|1.5,无输出|2.5,{word}|3.5,no signal|4.5,原因待查"))
    assert named(cases) == ["无输出", "none", "no signal"]


@pytest.mark.parametrize(
    ("rows", "value", "is_lost"),
    [
        (slice(1, None, 7), lambda usual: -999, True),
        (slice(1, None, 33), lambda usual: 1000 * usual, True),
        (slice(0, 20, 5), lambda usual: 10 * usual, False),  # the worst of the leaks
        (slice(1, None, 7), lambda usual: usual / 3, False),  # idling
        (slice(None), lambda usual: np.exp((usual - 900) / 5), False),  # a long tail
        (slice(None), lambda usual: np.where(usual > 905, usual, 0), False),  # mostly zero
    ],
)
def test_several_readings_off_the_scale_are_left_out_unless_explained(tmp_path, rows, value, is_lost):
    pressure = np.random.default_rng(0).normal(900, 5, 100).round(2)
    pressure[rows] = value(pressure[rows])
    frame = pd.DataFrame({"pressure": pressure, "leak": np.arange(100) % 5 == 0})
    frame.to_csv(tmp_path / "cases.csv", index=False)
    ledger = Ledger()
    lost = np.isnan(read(tmp_path / "cases.csv", ledger=ledger).X[:, 0])
    assert np.flatnonzero(lost).tolist() == list(range(100))[rows] * is_lost
    assert bool(ledger.warnings) == is_lost


def test_chinese_file_with_faults_in_one_cell(file):
    text = "序号,设备编号,温度(℃),故障类型,故障数|1,007,1.5,漏气、堵塞,2|2,008,2.5,正常,0|3,007,3.5,堵塞；漏气,2"
    cases = read(file(text, encoding="gbk"))
    assert (cases.parameters, cases.X.tolist()) == (["温度(℃)"], [[1.5], [2.5], [3.5]])
    assert named(cases) == ["堵塞; 漏气", "none", "堵塞; 漏气"]
    assert cases.groups.tolist() == cases.ids["设备编号"].tolist() == ["007", "008", "007"]


def test_yes_no_columns_and_overrides(file):
    path = file("x,switch,leak,clog,never|1.5,0,是,,0|2.5,1,否,√,0")
    assert read(path).faults == ["switch", "leak", "clog", "never"]
    for cases in (read(path, faults=["leak", "clog", "never"]), read(path, parameters=["x", "switch"])):
        assert (cases.Y.tolist(), cases.X.tolist()) == ([[1, 0, 0], [0, 1, 0]], [[1.5, 0], [2.5, 1]])


def test_names_are_split_only_where_that_is_plain(file):
    cases = read(file("x,faults|1,F10|2,f2|3,F2+F10|4,F2 F10|5,I/O|6,oil leak|7,NA|8,"))
    assert cases.faults == ["F2", "F10", "I/O", "NA", "oil leak"]
    assert named(cases)[2:] == ["F2; F10", "F2; F10", "I/O", "oil leak", "NA", "none"]


def test_an_undiagnosed_case_is_not_taken_for_healthy(file):
    ledger = Ledger()
    cases = read(file("case,step,x,faults|a,1,1,F1|a,2,2,|b,1,3,ok|b,2,4,ok|c,1,5,|c,2,6,|b,2,4,ok"), ledger=ledger)
    assert named(cases) == ["F1", "none"]
    assert ledger.left_out.row.tolist() == [6, 7, 8]


@pytest.mark.parametrize("times", [(9, 10), ("t9", "t10"), ("9:59:00", "10:00:00"), ("2024/1/9", "2024/1/10")])
def test_steps_are_put_in_order_and_short_cases_padded(file, times):
    cases = read(file("case,time,x,faults|a,{1},2,F1|b,{0},3,F2|a,{0},1,F1".format(*times)))
    np.testing.assert_array_equal(cases.X[:, :, 0], [[1, 2], [3, np.nan]])


def test_case_numbers_may_restart_for_each_machine_or_file(file):
    assert read(file("machine,case,step,x,faults|A,1,1,1,F|B,1,1,2,G")).X.tolist() == [[1], [2]]
    paths = [file(f"case,step,x,faults|1,1,{x},F|1,2,{x + 1},F", f"{x}.csv") for x in (2, 4)]
    assert read(paths).X[:, :, 0].tolist() == [[2, 3], [4, 5]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,what|1.5,F1|2.5,F2", "data.columns.faults=HEADER"),
        ("x,faults|1,F1|2,F1|oops,F2", "row 4, column x"),
        ("case,step,x,faults|a,1,1,F1|a,1,2,F1", "row 3, column step.*twice"),
        ("case,step,x,faults|a,1,1,F1|,2,2,F1", "row 3, column case"),
        ("k,step,x,faults|a,1,1,F|b,1,2,F|c,1,3,F|a,2,4,F", "data.columns.case=HEADER"),
        ("note,faults|a,F1|b,F2", "no column of readings"),
        ("x,faults|" + "|".join(f"{i},F{i}" for i in range(70)), "70 faults"),
        ("x,leak|" + "2.5,1|3.5,0|" * 10 + "4.5,perhaps", "row 22, column leak"),
    ],
)
def test_refusals_name_the_cause(file, text, message):
    with pytest.raises(InputError, match=message):
        read(file(text))


def test_new_cases_are_matched_by_header_and_unit(file):
    known = read(file("p (kPa),q,leak|2,3,1|4,5,0"))
    assert read_new(file("Q,extra,p,leak|7,0,6,", "new.csv"), known).X.tolist() == [[6, 7]]
    for text in ("p (MPa),q|6,7", "q,r|6,7"):
        with pytest.raises(InputError, match="kPa"):
            read_new(file(text, "new.csv"), known)


def test_symptom_map(file):
    assert read_symptoms(file("fault,parameter|F1,x|F2,'-y|F1,z")) == {"F1": ["x", "z"], "F2": ["-y"]}


def test_a_capital_t_is_a_reading_a_locomotive_is_not_and_a_copy_counts_once(tmp_path):
    for name in ("a.csv", "a - Copy.csv"):
        (tmp_path / name).write_text("机车号,T,P,faults\n11,80,2,leak\n12,81,3,none\n", encoding="utf-8")
    cases = read(tmp_path)
    assert (cases.X.tolist(), cases.groups.tolist()) == ([[80, 2], [81, 3]], ["11", "12"])


@pytest.fixture
def machines():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 5, (200, 2)).round(1), columns=["heat", "load"])
    frame["gear"] = rng.integers(1, 5, 200)
    return frame.assign(leak=(rng.random(200) < 0.2) * 1, wear=(rng.random(200) < 0.15) * 1)


def saved(frame, folder):
    frame.to_csv(folder / "cases.csv", index=False)
    return folder / "cases.csv"


GIVEAWAYS = {
    "any failure": lambda f: f.leak | f.wear,
    "normal": lambda f: 1 - (f.leak | f.wear),
    "with slips": lambda f: (f.leak | f.wear) ^ (f.index < 2) * 1,
    "points": lambda f: 5 * (f.leak + f.wear),
    "code": lambda f: 10 + f.leak + 2 * f.wear,
    "cost": lambda f: (f.leak | f.wear) * f.heat * 7,
    "hours to mend": lambda f: f.heat.where(f.leak == 1),
    "UDI": lambda f: f.index + 1000,
    "shuffled": lambda f: np.random.default_rng(1).permutation(len(f)),
}


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_a_column_that_gives_the_answer_away_is_no_reading(machines, tmp_path, name):
    path = saved(machines.assign(**{name: GIVEAWAYS[name]}), tmp_path)
    for cases in (read(path, faults=["leak", "wear"]), read(path)):
        assert (cases.parameters, cases.faults) == (["heat", "load", "gear"], ["leak", "wear"])
    assert read(path, faults=["leak", "wear"], parameters=["heat", name]).parameters == ["heat", name]


def test_faults_that_exclude_one_another_all_stay(machines, tmp_path):
    frame = machines.assign(leak=machines.gear == 1, wear=machines.gear == 2, clog=machines.gear > 2)
    assert read(saved(frame.drop(columns="gear"), tmp_path)).faults == ["leak", "wear", "clog"]


def test_a_rare_faults_huge_readings_stay_and_a_slip_goes(machines, tmp_path):
    frame = pd.concat([machines] * 10, ignore_index=True).assign(burst=0)
    frame.loc[:2, ["heat", "burst"]] = [900, 1]
    frame.loc[50, "load"] = 5000
    ledger = Ledger()
    cases = read(saved(frame, tmp_path), ledger=ledger)
    assert cases.X[:3, 0].tolist() == [900] * 3
    assert np.argwhere(np.isnan(cases.X)).tolist() == [[50, 1]]
    assert ["row 52, column load" in warning for warning in ledger.warnings] == [True]


def test_a_checklist_of_passes_is_not_read_as_faults(file):
    checklist = "x,seal,cooler|1.5,√,×|2.5,√,√|3.5,×,√"
    with pytest.raises(InputError, match="a tick may mean either a fault or a pass"):
        read(file(checklist))
    read(file(checklist.replace("√", "yes").replace("×", "no")), ledger=(ledger := Ledger()))
    assert "If it means a pass" in ledger.warnings[0]
    assert read(file("x,leak,clog|1.5,×,√|2.5,×,×|3.5,√,×")).Y.tolist() == [[0, 1], [0, 0], [1, 0]]
