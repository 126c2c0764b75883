import numpy as np
import pandas as pd
import pytest

from railfault import InputError, track
from railfault.tables import Ledger

CLEAN = [
    ("K12+400", "2024-03-15", 13.2),
    ("K12+400", "2024-05-17", 13.9),
    ("K12+600", "2024-03-15", 7.0),
    ("K12+600", "2024-05-17", 7.7),
]
LONG = "里程,检测日期,TQI\n" + "".join(f"{place},{date},{value}\n" for place, date, value in CLEAN)


@pytest.fixture
def write(tmp_path):
    def save(text, name="tqi.csv", encoding="utf-8"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text, encoding=encoding)
        return path

    return save


def readings(table):
    return list(zip(table.segment, table.date.dt.strftime("%Y-%m-%d"), table.value))


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "检测台账\n序号,里程,2024年3月15日,2024.5.17\n1,K12+600,7.0,7.7\n2,K12+400,13.2,13.9\n",
        "km;TQI 15/03/2024;TQI 17/05/2024\n12,4;13,2;13,9\n12,6;7,0;7,7\n",
        "里程(m),20240315,20240517\n12400,13.2,13.9\n12600,7,7.7\n",
        "里程,2024-03-15 09:30,2024-05-17 09:30\nK12+600～K12+400,13.2,13.9\nK12+600-K12+800,7,7.7\n",
        "起点里程,终点里程,2024-03-15,2024-05-17\n12.6,12.4,13.2,13.9\n12.8,12.6,7,7.7\n12.84,12.8,20,21\n",
        "km,date,tqi\n12.398,2024-03-15,13.2\n12.403,2024-05-17,13.9\n12.6,2024-03-15,7\n12.601,2024-05-17,7.7\n",
        "里程,日期,左高低,右高低,左轨向,右轨向,轨距,水平,三角坑(mm),超高\n"
        + "".join(f"{place},{date},{value - 6:.1f},1,1,1,1,1,1,90\n" for place, date, value in CLEAN),
    ],
)
def test_every_shape_gives_the_same_readings(write, text):
    assert readings(track.read(write(text, encoding="gb18030"))) == CLEAN


def test_dates_and_tracks_come_from_sheet_names(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as book:
        for name, value in {"上行2024.3.15": 9, "下行2024.3.15": 8, "上行2024.5.17": 10}.items():
            pd.DataFrame({"里程": [1.2], "TQI": [value]}).to_excel(book, sheet_name=name, index=False)
    expected = [("上行 K1+200", "2024-03-15", 9), ("上行 K1+200", "2024-05-17", 10), ("下行 K1+200", "2024-03-15", 8)]
    assert readings(track.read(path)) == expected


def test_a_folder_of_raw_exports(write, tmp_path):
    raw = track.simulate_geometry(pd.DataFrame({"mileage": [12.4, 12.6, 12.8], "value": [13.2, 7, 5]}))[:1700][::-1]
    headers = ["L_Prof_SC", "R_Prof_SC", "L_Align_SC", "R_Align_SC", "Gage", "CrossLevel", "Short_Twist"]
    export = (
        raw[track.CHANNELS].set_axis(headers, axis=1).assign(公里标=12, Meters=(raw.mileage * 1000 - 12000).round(2))
    )
    write(export.to_csv(index=False), "2024-03-15/run.csv", "gb18030")
    export.loc[1599:800, headers] = 0
    write(export.to_csv(index=False), "GJ-6_20240517_0930.csv", "gb18030")
    table = track.read(tmp_path, ledger=(ledger := Ledger()))
    assert readings(table) == [CLEAN[0], ("K12+400", "2024-05-17", 13.2), CLEAN[2]]
    assert ledger.sources.set_index("file")["rows left out"].to_dict() == {
        "2024-03-15/run.csv": 100,
        "GJ-6_20240517_0930.csv": 900,
    }


def test_rows_left_out_are_accounted_for(write):
    path = write(
        LONG + "K12+400,2024-03-15,13.2\nK12+400,2024-05-17,12\nK12+400,2024-07-01,0\nK12+400,,9\n,2024-07-01,9\n"
    )
    assert readings(track.read(path, ledger=(ledger := Ledger()))) == CLEAN
    assert ledger.left_out.row.tolist() == [6, 7, 8, 9, 10] and ledger.left_out.reason.nunique() == 5


def test_names_and_attributes_in_words(write):
    path = write(
        "区段,行别,日期,TQI,曲线半径,坡度,道床类型,钢轨类型,加减速区段,下次TQI,通过总重\n"
        "007,上行,2024-03-15,9,直线,-3‰,整体道床,60kg/m,是,10,5\n007,下行,2024-03-15,8,R=400,0,碎石,P50,否,9,6\n"
    )
    table = track.read(path).fillna(0)
    assert table.segment.tolist() == ["上行 007", "下行 007"]
    assert table.iloc[:, 4:].to_numpy().tolist() == [[0, -3, 1, 60, 1, 5], [400, 0, 0, 50, 0, 6]]
    assert "通过总重" not in track.read(path, covariates=[])


def test_a_section_that_holds_many_units_is_not_a_segment(write):
    table = track.read(write("section,km,date,tqi\nA-B,1.0,2024-03-15,9\nA-B,1.2,2024-03-15,8\n"))
    assert table.segment.tolist() == ["K1+000", "K1+200"]


def test_attributes_and_work_by_mileage(write, tmp_path):
    write(
        "行别,里程,2024-01-10,2024-03-15,2024-05-17\n"
        + "".join(f"{t},{km},9,9,9\n" for t in ("上行", "下行") for km in (1, 1.2, 1.4))
    )
    curves = write(
        "起点里程,终点里程,曲线半径\nK1+150,K1+400,600\nK1+300,K1+350,300\nK9+000,K9+100,250\n", "curves.csv"
    )
    log = write("行别,起点里程,终点里程,作业日期\n上,K1+000,K1+200,2024-02-01\n下,K1+450,,2024-06-01\n", "log.csv")
    table = track.read(tmp_path, attributes=curves, maintenance=log, ledger=(ledger := Ledger()))
    np.testing.assert_array_equal(table.radius[::3], [600, 300, np.nan] * 2)
    assert readings(table[table.maintained]) == [("上行 K1+000", "2024-03-15", 9)]
    assert readings(table[table.maintained_after]) == [("下行 K1+400", "2024-05-17", 9)]
    assert ledger.left_out[["file", "row"]].to_numpy().tolist() == [["curves.csv", 4]]


def test_attributes_and_work_by_name(write):
    path = write("segment,track,2024-01-10,2024-03-15,2024-05-17\nS1,up,9,9,9\nS1,down,9,9,9\n")
    log = write("segment,track,date\ns1,Up,2024-03-15\n", "log.csv")
    table = track.read(path, attributes=write("segment,limit\nS1,14\n", "limits.csv"), maintenance=log)
    assert table.limit.tolist() == [14] * 6
    assert table.maintained.tolist() == [False] * 4 + [True] * 2
    with pytest.raises(InputError, match="matches an inspected segment"):
        track.read(path, maintenance=write("segment,date\nS2,2024-03-15\n", "other.csv"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("km,date,roughness\n1,2024-03-15,9\n", "data.columns.value="),
        ("place,date,tqi\na,2024-03-15,9\n", "data.columns.segment="),
        ("km,tqi\n1,9\n", "file's name"),
        ("km,date,左高程,右高程\n1,2024-03-15,9,9\n", "seven channels, and 5 are missing: left_alignment.*twist"),
        ("km,03/04/2024,05/06/2024\n1,9,9\n", "data.dayfirst"),
        ("km,date,tqi\n1,2024-03-15,9\n1,2024-04-15,-9\n", "row 3, column tqi"),
        ("km,date,tqi,bed\n1,2024-03-15,9,straw\n", "row 2, column bed"),
        ("km,date,tqi\n1,2024-03-15,0\n", "not measured"),
        ("km,road,date,tqi\n1,A,2024-03-15,9\n1,B,2024-03-15,8\n", "data.columns.line=road"),
    ],
)
def test_messages_name_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        track.read(write(text))


def test_a_missing_limit_is_asked_for(write):
    with pytest.raises(InputError, match=r"data\.limit=NUMBER"):
        track.load({"path": str(write(LONG))})


def test_the_example_reads_back_as_its_simulated_line(write):
    table = track.read(write(track.example()["track.csv"].to_csv(index=False)))
    ours, simulated = track.make_samples(table, "limit")[0], track.make_samples(track.simulate(0, 60, 10), 15)[0]
    pd.testing.assert_frame_equal(ours, simulated, check_like=True, check_index_type=False)


def test_summaries_beside_a_column_per_date_are_no_covariates(write):
    path = write("里程,工区,2024-03-15,2024-05-17,最大值,是否超限,是否维修\n1.2,东,9,16,16,是,是\n")
    assert list(track.read(path)) == ["segment", "date", "value", "mileage", "工区"]
    assert "最大值" in track.read(path, covariates=["最大值"])


def test_a_track_written_once_and_a_log_with_an_unknown_header(tmp_path):
    path, log = tmp_path / "tqi.csv", tmp_path / "work.csv"
    path.write_text(
        "行别,里程,2024-01-15,2024-03-15\n上行,1.0,8,9\n,1.2,8,9\n下行,1.0,7,8\n,1.2,7,8\n", encoding="utf-8"
    )
    assert track.read(path).groupby("line").value.sum().to_dict() == {"上行": 34, "下行": 30}
    log.write_text("里程,天窗\n1.0,2024-02-01\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"里程, 天窗.*head exactly one column work date or 维修日期\.$"):
        track.read(path, maintenance=log)


def test_two_tracks_without_a_column_to_tell_them_apart_are_warned_of(write):
    path = write(track.example()["track.csv"].drop(columns="line").to_csv(index=False))
    track.read(path, ledger=(ledger := Ledger()))
    assert ledger.warnings[0].startswith("300 readings share their segment and date")
