import datetime as dt
import zipfile

import openpyxl
import pandas as pd
import pytest
import xlwt

from railfault import InputError, limits
from railfault.tables import Ledger, Role, read_table

ROLES = {"date": Role("date, 日期", required=True), "unit": Role("unit, 设备"), "value": Role("value, 数值")}
CLEAN = "日期,设备,数值\n2017-05-24,007,1.5\n2017-06-02,NA,1234.25\n2017-07-13,扇门,-2\n"
ROWS = [
    [dt.datetime(2017, 5, 24), "007", 1.5],
    [dt.datetime(2017, 6, 2), "NA", 1234.25],
    [dt.datetime(2017, 7, 13), "扇门", -2],
]


def rows(path, **options):
    table = read_table(path, ROLES, **options)
    return [list(row) for row in zip(table.dates("date"), table.labels("unit"), table.numbers("value"))]


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8", name="故障 (1),[a].csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_encodings_and_separators(save, encoding, separator):
    assert rows(save(CLEAN.replace(",", separator).replace("\n", "\r\n"), encoding)) == ROWS


FORMS = {
    "title": "2017年故障记录\n\n" + CLEAN,
    "padded title": "故障记录,,\n制表日期,2018-01-01,\n" + CLEAN,
    "empty rows and columns": "".join(f",{line},,\n,,,,,\n" for line in CLEAN.splitlines()),
    "totals and a note": CLEAN + "合计,,1233.75\n制表人：张三\n",
    "the header again": CLEAN.replace("2017-07", "日期,设备,数值\n2017-07"),
    "units": CLEAN.replace("数值\n", "数值（mm）\n,,mm\n"),
    "English": CLEAN.replace("日期,设备,数值", " DATE , Unit,Value [mm]"),
    "traditional": CLEAN.replace("设备,数值", "設備,數值"),
    "full width": CLEAN.replace("007,1.5", "　００７ ,１．５").replace("-2\n", "−2\n"),
    "decimal commas": CLEAN.replace(",", ";").replace("1234.25", "1.234,25").replace("1.5", "1,5"),
    "thousands": CLEAN.replace("1234.25", '"1,234.25"'),
    "space before quotes": CLEAN.replace(",1234.25", ', "1,234.25"'),
    "day first": CLEAN.replace("2017-05-24", "24/05/2017").replace("2017-06-02", "02/06/2017"),
    "month first": CLEAN.replace("2017-05-24", "5/24/2017").replace("2017-06-02", "6/2/2017"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_that_people_save(save, form):
    assert rows(save(FORMS[form])) == ROWS


@pytest.mark.parametrize(
    "text",
    ["2017年5月24日", "2017.5.24", "20170524", "24May2017", "42879", "May 24, 2017", "24-May-17", "2017/5/24 星期三"],
)
def test_date_spellings(save, text):
    assert rows(save(CLEAN.replace("2017-05-24", f'"{text}"'))) == ROWS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2017/5", "2017-05-01"),
        ("2017-05-24T13:05:09+08:00", "2017-05-24 13:05:09"),
        ("5/24/2017 1:05 PM", "2017-05-24 13:05"),
        ("2017年5月24日 下午1时05分", "2017-05-24 13:05"),
        ("２０１７/５/２４　１３：０５", "2017-05-24 13:05"),
        ("2017/5/24\xa08\u202fPM", "2017-05-24 20:00"),
        ("42879.5", "2017-05-24 12:00"),
        ("2017年5月24日晚8:00", "2017-05-24 20:00"),
        ("二〇一七年五月二十四日晚上八点半", "2017-05-24 20:30"),
        ("2017-05-24 凌晨12点十五分", "2017-05-24 00:15"),
        ("2017/5/24 中午1时许", "2017-05-24 13:00"),
        ("2017/5/24 中午11:40", "2017-05-24 11:40"),
        ("2017年5月24日夜里2点", "2017-05-24 02:00"),
        ("2017年5月24日上午", "2017-05-24"),
        ("5/24/2017 8 pm", "2017-05-24 20:00"),
        ("24MAY2017:13:05:09", "2017-05-24 13:05:09"),
        ("2017年5月24日8点30", "2017-05-24 08:30"),
    ],
)
def test_months_and_times(save, text, expected):
    assert rows(save(CLEAN.replace("2017-05-24", text)))[0][0] == pd.Timestamp(expected)


def test_mileage_and_flags(save):
    table = read_table(save("at,ok\nK12+400,是\n3.2,\nDK0+050.5,Yes\n"), {})
    assert table.mileage("at").tolist() == pytest.approx([12.4, 3.2, 0.0505])
    assert table.flags("ok").tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,unit,value\n03/04/2017,a,1\n", "row 2, column date.*data.dayfirst=true"),
        ("date\tunit\tvalue\n2017-01-01\ta\t1,234\n", "row 2, column value.*data.decimal"),
        ("title\n\n" + CLEAN.replace("-2\n", "about 2\n"), r"\.csv, row 6, column 数值: 'about 2' is not a number"),
        (CLEAN.replace("06-02", "02-30"), "row 3.*not a date"),
        (CLEAN.replace("日期", "何时"), "何时, 设备, 数值.*data.columns.date=HEADER"),
        (CLEAN.replace("设备", "Date"), "data.columns.date=日期 or data.columns.date=Date"),
        (CLEAN.replace("NA,", "N,A,"), "row 3 has more cells than headers"),
        (CLEAN.replace(",007", ',"007') + "2017-08-01,a,1\n", "row 2: a quotation mark"),
        ("date,unit,value\n2017.9,a,1\n2017.1,a,1\n2017.11,a,1\n", "January or October"),
        ("", "no rows"),
        ("date,unit\n", "no rows"),
    ],
)
def test_what_cannot_be_read_names_its_cause(save, text, message):
    with pytest.raises(InputError, match=message):
        rows(save(text))


def test_an_unknown_role_names_the_nearest(save):
    with pytest.raises(InputError, match=r"Did you mean date\?"):
        rows(save(CLEAN), columns={"dat": "日期"})


def test_overrides_settle_what_is_ambiguous(save):
    path = save("何时 (本地)\tunit\tvalue\n03/04/2017\ta\t1,234\n")
    assert rows(path, columns={"date": "何时 (本地)"}, dayfirst=True, decimal=",") == [
        [dt.datetime(2017, 4, 3), "a", 1.234]
    ]


def test_a_workbook_with_a_title_merged_cells_a_sheet_per_month_and_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "说明"
    book.active.append(["本表每月更新"])
    book.active.append(["请勿修改"])
    for name, headers, body in [
        ("五月", ["日期", "设备", "数值"], ROWS[:2]),
        ("七月", ["Date", "Unit", "Value"], ROWS[2:]),
    ]:
        sheet = book.create_sheet(name)
        for row in [["故障记录"], [], headers, *body, ["合计", None, 9]]:
            sheet.append(row)
        sheet.merge_cells("A1:C1")
    book["五月"].merge_cells("B4:B5")
    book.save(tmp_path / "log.XLSX")
    ledger = Ledger()
    assert rows(tmp_path / "log.XLSX", ledger=ledger) == [ROWS[0], [ROWS[1][0], "007", ROWS[1][2]], ROWS[2]]
    left_out = {(sheet, row): reason for _, sheet, row, reason in ledger.left_out.values}
    assert left_out["五月", 6] == left_out["七月", 5] == "a totals row"
    assert "another table" in left_out["说明", 2]
    assert ledger.sources["rows used"].tolist() == [0, 2, 1]


def test_an_old_workbook(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    for r, row in enumerate([["date", "unit", "value"], *ROWS]):
        for c, cell in enumerate(row):
            sheet.write(r, c, cell, xlwt.easyxf(num_format_str="yyyy-mm-dd" if c == 0 else "General"))
    book.save(tmp_path / "log.xls")
    assert rows(tmp_path / "log.xls") == ROWS


def test_a_folder_is_one_table_and_a_file_that_lost_a_column_is_refused(save, tmp_path):
    header, *lines = CLEAN.splitlines(keepends=True)
    save(header + lines[2], "gbk", "10.csv")
    save(header + lines[0] + lines[1], name="2.csv")
    save("locked", name="~$2.xlsx")
    assert rows(tmp_path) == rows(tmp_path / "*.csv") == ROWS
    save(CLEAN.replace("日期", "day"), name="3.csv")
    with pytest.raises(InputError, match=r"3\.csv has no column"):
        rows(tmp_path)


def test_rows_left_out_are_logged_when_nobody_keeps_the_ledger(save, caplog):
    rows(save(FORMS["totals and a note"]))
    assert "row 5: a totals row" in caplog.text


def test_workbooks_that_would_fill_the_memory_are_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for i in range(1, 10_100):
        book.active.cell(i, i, 1)
    book.save(tmp_path / "diagonal.xlsx")
    with pytest.raises(InputError, match="101,989,801 cells"):
        rows(tmp_path / "diagonal.xlsx")
    monkeypatch.setattr(limits, "TABLE_BYTES", 10**6)
    with zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 10**7)
    with pytest.raises(InputError, match="unpacks to"):
        rows(tmp_path / "packed.xlsx")


def test_a_file_that_is_no_table_gets_a_message(tmp_path):
    (tmp_path / "broken.xlsx").write_bytes(b"PK\3\4 cut short")
    with pytest.raises(InputError, match=r"broken\.xlsx cannot be read"):
        rows(tmp_path / "broken.xlsx")


def workbook(path, sheets, merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, body in sheets.items():
        sheet = book.create_sheet(name)
        for row in body:
            sheet.append(row)
    for cells in merged:
        book.worksheets[0].merge_cells(cells)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("text", "row", "reason"),
    [
        (CLEAN + "制表人：张三,,审核：李四\n", 5, "a signature"),
        (CLEAN + "制表,张三,\n", 5, "a signature"),
        (CLEAN + "Prepared by J. Smith\n", 5, "a signature"),
        (CLEAN + "Page 1 of 1\n", 5, "a note"),
        (CLEAN + "共3条记录\n", 5, "a note"),
        (CLEAN + ",,1233.75\n", 5, "a totals row"),
        (CLEAN.replace("2017-07", "2017年7月\n2017-07"), 4, "a heading"),
        ("台账\n" + CLEAN.replace("2017-07", "台账\n2017-07"), 5, "the title again"),
        (
            "".join(f"{i or '序号'},{line}\n" for i, line in enumerate([*CLEAN.splitlines(), ",,"])),
            5,
            "nothing but a row number",
        ),
    ],
)
def test_rows_that_are_no_records_are_left_out_by_name(save, text, row, reason):
    ledger = Ledger()
    assert rows(save(text), ledger=ledger) == ROWS
    assert ledger.left_out[["row", "reason"]].values.tolist()[-1] == [row, reason]


@pytest.mark.parametrize("last", [",,1233", "Checked on site and found loose,a,1"])
def test_a_last_record_that_resembles_a_footer_stays(save, last):
    assert len(read_table(save(CLEAN + last), ROLES)) == 4


def test_headers_two_rows_high(tmp_path, save):
    tall = workbook(tmp_path / "a.xlsx", {"a": [["日期", "设备", "数值"], [], *ROWS]}, ["A1:A2", "B1:B2", "C1:C2"])
    grouped = workbook(
        tmp_path / "b.xlsx", {"a": [["日期", "记录"], [None, "设备", "数值"], *ROWS]}, ["A1:A2", "B1:C1"]
    )
    assert rows(tall) == rows(grouped) == rows(save(CLEAN.replace("日期,", "日期,记录,\n,"))) == ROWS


def test_zeros_that_an_export_guards_with_a_formula(save):
    assert rows(save(CLEAN.replace("007", '="007"'))) == ROWS


def test_a_long_summary_does_not_displace_short_months(tmp_path):
    months = {f"{i}月": [["日期", "设备", "数值"], row] for i, row in enumerate(ROWS)}
    path = workbook(tmp_path / "a.xlsx", {"汇总": [["日期", "次数"], ["2017-05", 1], ["2017-06", 1]], **months})
    assert rows(path) == ROWS


def test_copies_count_once_but_sheets_that_share_a_row_both_stay(tmp_path, save):
    def sheet(body):
        return [["序号", "日期", "设备", "数值"], *([i + 1, *row] for i, row in enumerate(body))]

    copies = workbook(tmp_path / "a.xlsx", {"七月": sheet(ROWS[2:]), "全年": sheet(ROWS), "全年 (2)": sheet(ROWS)})
    assert read_table(copies, ROLES).without_copies().where.sheet.tolist() == ["全年"] * 3
    shared = workbook(tmp_path / "b.xlsx", {"a": sheet(ROWS[:2]), "b": sheet(ROWS[1:])})
    assert len(read_table(shared, ROLES).without_copies()) == 4
    original = workbook(tmp_path / "c.xlsx", {"a": [["日期", "设备", "数值"], *ROWS]})
    assert rows([save(CLEAN, name="c.csv"), original]) == ROWS


@pytest.mark.parametrize(("units", "expected"), [("a--b-", "aaabb"), ("a--a-", "a--a-"), ("abc-d", "abc-d")])
def test_only_a_value_written_when_it_changes_is_carried_down(save, units, expected):
    text = "date,unit\n" + "".join(f"2017-05-24,{unit.strip('-')}\n" for unit in units)
    assert "".join(read_table(save(text), ROLES).filled_down("unit").text("unit").replace("", "-")) == expected


@pytest.mark.parametrize("form", ["%Y/{0.month}/{0.day} {0.hour}:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p"])
def test_many_times_come_back_as_they_were_written(save, form):
    times = pd.date_range("2017-01-01", periods=300, freq="100003s")
    lines = [time.strftime(form.format(time)) for time in times]
    assert read_table(save("\n".join(["date", *lines])), ROLES).dates("date").tolist() == times.tolist()


def test_each_file_keeps_its_own_decimal_mark(save, tmp_path):
    save("date;value\n2017-05-24;1,5\n2017-05-25;1.234\n2017-05-26;1,234\n2017-05-27;2,5E-2\n", name="a.csv")
    save("date;value\n2017-06-24;1.5\n2017-06-25;1.234\n2017-06-26;1,234\n", name="b.csv")
    assert read_table(tmp_path, ROLES).numbers("value").tolist() == [1.5, 1234, 1.234, 0.025, 1.5, 1.234, 1234]
