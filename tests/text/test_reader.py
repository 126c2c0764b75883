import pandas as pd
import pytest

from railfault import InputError
from railfault.report.export import to_csv
from railfault.tables import Ledger
from railfault.text import Glossary, example, read, read_glossary
from railfault.text.data.public_sets import public_records
from railfault.text.reader import read_records


@pytest.fixture
def write(tmp_path):
    def write(content, name="log.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return tmp_path / name

    return write


def test_a_chinese_log_with_a_title_blanks_and_a_class_called_na(write):
    ledger = Ledger()
    path = write(
        "故障台账,,\n编号,故障描述,故障原因\n001,车门故障,NA\n002,,BTM\n003,天线异常,\n004,=雷达,ｎａ\n", encoding="gbk"
    )
    records = read_records(path, ledger=ledger)
    assert records.frame.text.tolist() == ["车门故障", "天线异常", "=雷达"]
    assert records.frame.label.fillna("open").tolist() == ["NA", "open", "NA"]
    assert [4, "a cause but no text"] in ledger.left_out[["row", "reason"]].to_numpy().tolist()
    assert records.beside(records.open[["text"]]).loc[0, ["编号", "row"]].tolist() == ["003", 5]


def test_only_the_symptoms_are_used(write):
    path = write("故障描述,故障现象,seen,故障原因\n更换天线,紧制,stop,BTM\n")
    assert read(path).text.tolist() == ["紧制"]
    assert read(path, {"symptom": "seen", "text": "故障描述"}).text.tolist() == ["stop"]
    assert read(path, {"text": "故障描述"}).text.tolist() == ["更换天线"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("what,cause\nfire,A\n", r"what, cause.*data\.columns\.text="),
        ("text,why\nfire,A\n", r"text, why.*data\.columns\.label="),
        ("text,故障原因,故障类型\nfire,A,B\n", r"data\.columns\.label=故障原因 or data\.columns\.label=故障类型"),
    ],
)
def test_a_missing_or_doubtful_role_names_the_override(write, content, message):
    with pytest.raises(InputError, match=message):
        read(write(content))


def test_new_cases_are_open_and_read_from_the_same_column(write):
    past = write("id,text,cause\n1,fire,A\n")
    records = read_records(past, new=write("ticket,symptom,text,cause\nT7,other,smoke,guess\n", "new.csv"))
    assert records.open.text.tolist() == ["smoke"]
    assert records.beside(records.open[["text"]]).loc[0, ["ticket", "file", "text (yours)"]].tolist() == [
        "T7", "new.csv", "smoke"
    ]  # fmt: skip


def test_ambiguous_dates_are_set_aside_openly(write):
    path, ledger = write("date,text,cause\n01/02/2024,fire,A\n"), Ledger()
    assert "date" not in read_records(path, ledger=ledger).frame
    assert "dayfirst" in " ".join(ledger.notes)
    assert read_records(path, dayfirst=True).frame.date[0] == pd.Timestamp("2024-02-01")
    with pytest.raises(InputError, match="dayfirst"):
        read_records(path, {"date": "date"})


def test_row_order_changes_nothing(write):
    frame = example()["text.csv"]
    one, other = (read_records(write(to_csv(each))).past[["text", "label"]] for each in (frame, frame[::-1]))
    assert len(one) == 195
    assert one.to_numpy().tolist() == other.to_numpy().tolist()


def test_the_cause_map_merges_and_can_be_passed_back(write):
    path = write("text,cause\na,BTM 故障\nb,應答器\nc,待查\nd,-none\ne,\n")
    causes = write("cause,class\nbtm故障,BTM\n应答器,BTM\n待查,?\n-none,\n", "map.csv")
    records = read_records(path, causes=causes)
    assert records.frame.label.fillna("open").tolist() == ["BTM", "BTM", "open", "-none", "open"]
    assert read(path, causes=write(to_csv(records.causes), "again.csv")).label.equals(records.frame.label)
    with pytest.raises(InputError, match="both"):
        read(path, causes=write("cause,class\nx,A\nX,B\n", "map.csv"))


def test_a_glossary_is_read_as_written_or_as_a_plain_list(write):
    glossary = Glossary({"BTM紧制": ["BTM紧急制动", "应答器 紧制"], "+24V": [], "hot box": ["a", "b", "c"]})
    assert read_glossary(write(to_csv(glossary.to_frame()))).synonyms == glossary.synonyms
    plain = read_glossary(write("hot box\n紧制、紧急制动\n", "terms.txt"))
    assert plain.synonyms == {"hot box": [], "紧制": ["紧急制动"]}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [("car_complaints", (1123, 885, 8)), ("fra_equipment", (532, 266, 8)), ("fra_groups", (4163, 2167, 5))],
)
def test_public_sets_account_for_every_row(public_data, name, sizes):
    ledger = Ledger()
    records = public_records(name, ledger)
    assert ((~records.test).sum(), records.test.sum(), records.label.nunique()) == sizes
    assert ledger.sources["rows used"].sum() == len(records)


def test_closing_punctuation_makes_no_new_cause_and_a_dash_is_blank(write):
    labels = read(write("text,cause\na,BTM\nb,BTM。\nc,btm.\nd,—\ne,/\nf,C++\n")).label
    assert labels.fillna("open").tolist() == ["BTM", "BTM", "BTM", "open", "open", "C++"]


def test_a_copied_file_counts_once(tmp_path):
    for name in ("a.csv", "a - 副本.csv"):
        (tmp_path / name).write_text("故障现象,故障原因分析\n紧制,BTM\n紧制,BTM\n脱机,ATP\n", encoding="utf-8")
    assert read(tmp_path).label.tolist() == ["BTM", "BTM", "ATP"]


def causes_as_read(write, wordings, **options):
    frame = pd.DataFrame({"text": "smoke", "cause": wordings})
    return read_records(write(to_csv(frame)), **options)


def test_placeholders_are_open_cases(write):
    unknown = [
        "待查",
        "待分析",
        "原因不明",
        "原因待查",
        "待確認",
        "待厂家分析",
        "暂未查明",
        "未知",
        "不详",
        "分析中",
        "调查中",
        "待定",
        "已返厂待分析",
        "等供应商答复",
        "暂无结论",
        "未录入",
        "继续观察",
        "cause not found",
        "to be checked",
        "needs investigation",
        "暂无",
        "待查（疑似BTM）",
        "未知故障",
        "故障原因待进一步分析",
        "TBD",
        "t.b.c.",
        "Unknown",
        "unknown cause",
        "N/A",
        "under investigation",
        "Pending",
        "not yet determined",
        "TBD - awaiting parts",
        "cause unknown",
    ]
    known = [
        "无故障",
        "No fault found",
        "其他",
        "空调",
        "无线",
        "待机模块",
        "分析仪",
        "open circuit",
        "检修不当",
        "定位",
    ]
    records = causes_as_read(write, unknown + known)
    assert records.frame.label.dropna().tolist() == known
    assert f"{len(unknown)} records" in records.remarks[0]


def test_wordings_of_one_cause_are_merged_and_the_report_says_so(write):
    written = {
        "BTM": ["BTM", "BTM故障", "btm 故障", "BTM failure", "BTM异常"],
        "BTM天线故障": ["BTM天线故障"],
        "hot box": ["hot box", "Hot-Box fault", "faulty hot box"],
        "default": ["default"],
        "1-11": ["1-11"],
        "11-1": ["11-1"],
    }
    records = causes_as_read(write, [each for group in written.values() for each in group])
    assert records.frame.label.tolist() == [name for name, group in written.items() for _ in group]
    assert "BTM = BTM failure" in records.remarks[0]


def test_the_cause_map_overrules_both(write):
    causes = write("cause,class\nBTM异常,BTM异常\nunknown,unknown\nBTM,balise\n", "map.csv")
    records = causes_as_read(write, ["BTM", "BTM故障", "BTM异常", "unknown", "TBD"], causes=causes)
    assert records.frame.label.fillna("open").tolist() == ["balise", "balise", "BTM异常", "unknown", "open"]


@pytest.mark.parametrize(("column", "slip"), [("date", "2071-03-04"), ("cause", "BTN")])
def test_a_stray_year_or_a_lone_cause_is_named(write, column, slip):
    frame, ledger = example()["text.csv"].astype(str), Ledger()
    frame.loc[40, column] = slip
    records = read_records(write(to_csv(frame)), ledger=ledger)
    (warning,) = ledger.warnings
    assert f"log.csv, row 42, column {column}" in warning
    assert records.frame.date.max().year == 2018
