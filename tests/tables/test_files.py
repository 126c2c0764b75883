"""What offices export: nothing vanishes or doubles, and text is right or refused."""

import itertools
import zipfile

import numpy as np
import openpyxl
import pytest
import xlsxwriter

from railfault import InputError
from railfault.encoding import decode
from railfault.tables import Ledger, Role, read_table

ROLES = {"date": Role("date, 日期"), "part": Role("part, 部件"), "count": Role("count, 次数")}
HEADER = ["date", "part", "count"]
BODY = [["2024-01-05", "door", "3"], ["2024-02-05", "door", "4"], ["2024-03-05", "card reader", "5"]]


def cells(path, columns=None, **options):
    return read_table(path, ROLES, columns, **{"ledger": Ledger()} | options).cells.to_numpy().tolist()


def text(folder, rows, sep=",", name="a.csv"):
    (folder / name).write_text("".join(sep.join(row) + "\n" for row in rows), encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("label", ["{} Total", "{} 汇总", "{}累计"])
def test_the_rows_of_excels_subtotal_command_are_left_out(tmp_path, label):
    subtotals = [["", label.format(part), count] for part, count in [("door", "7"), ("card reader", "5")]]
    rows = [HEADER, *BODY[:2], subtotals[0], BODY[2], subtotals[1], ["", "Grand Total", "12"]]
    assert cells(text(tmp_path, rows)) == BODY
    records = [*BODY, ["2024-04-05", label.format("flow"), "2"]]
    assert cells(text(tmp_path, [HEADER, *records])) == records


def workbook(folder, sheets, edit=lambda book: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("word", ["total", "Average"])
def test_a_record_may_say_total_in_any_column(tmp_path, order, word):
    rows = [[f"2024-01-{day:02}", word if day % 2 else "partial", "1"] for day in range(1, 10)]
    rows = [[row[i] for i in order] for row in [HEADER, *rows]]
    assert cells(text(tmp_path, rows)) == rows[1:]


@pytest.mark.parametrize("label", ["Total", "小计", "1月合计"])
def test_subtotals_that_look_like_records_are_left_out(tmp_path, label):
    records = [[month, part, count] for month in ("2024-01", "2024-02") for part, count in (("a", "3"), ("b", "4"))]
    rows = [HEADER, *records[:2], ["2024-01", label, "7"], *records[2:], ["2024-02", label, "7"], ["Total", "", "14"]]
    assert cells(text(tmp_path, rows)) == records


def test_a_hidden_sheet_is_named_and_hidden_rows_are_data(tmp_path):
    def hide(book):
        book["draft"].sheet_state = "hidden"
        book["final"].row_dimensions[3].hidden = True
        book.active = 1

    ledger = Ledger()
    path = workbook(tmp_path, {"draft": [HEADER, *BODY, *BODY], "final": [HEADER, *BODY]}, hide)
    assert cells(path, ledger=ledger) == BODY
    assert "sheet draft is hidden" in ledger.warnings[0]


def test_a_formula_without_a_value_is_refused_only_where_it_is_data(tmp_path):
    sheets = {"log": [HEADER, *BODY, ["Total", None, "=SUM(C2:C4)"]], "notes": [["sum"], ["=1+1"]]}
    assert cells(workbook(tmp_path, sheets)) == BODY
    with pytest.raises(InputError, match=r"sheet log, row 5: cell C5 .* save it again"):
        cells(workbook(tmp_path, {"log": [HEADER, *BODY, ["2024-04-05", "door", "=4+6"]]}))


@pytest.mark.parametrize("value", [0, 10])
def test_a_placeholder_of_zero_is_no_saved_value(tmp_path, value):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        sheet.write_row(1, 0, BODY[0][:2])
        sheet.write_formula("C2", "=4+6", value=value)
    if value:
        assert cells(tmp_path / "a.xlsx") == [["2024-01-05", "door", "10"]]
    else:
        with pytest.raises(InputError, match="cell C2"):
            cells(tmp_path / "a.xlsx")


def test_numbers_stored_as_text_show_a_workbooks_decimal_mark(tmp_path):
    path = workbook(tmp_path, {"a": [["count"], ["11,44"], ["0,8"], ["1.000"], ["2,125"], [1.234], [0.5]]})
    assert read_table(path, ROLES).numbers("count").tolist() == [11.44, 0.8, 1000, 2.125, 1.234, 0.5]


@pytest.mark.parametrize(("decimal", "typed"), [(None, 2125), (".", 2125), (",", 2.125)])
def test_the_decimal_setting_leaves_a_workbooks_true_numbers_alone(tmp_path, decimal, typed):
    path = workbook(tmp_path, {"a": [["count"], [1.234], [-12.345], [1234.567], ["2,125"]]})
    assert read_table(path, ROLES, decimal=decimal).numbers("count").tolist() == [1.234, -12.345, 1234.567, typed]


def test_true_is_not_one(tmp_path):
    path = workbook(tmp_path, {"a": [["part"], [1], [True], [False], [0]]})
    assert cells(path) == [["1"], ["TRUE"], ["FALSE"], ["0"]]


@pytest.mark.parametrize("stray", ["XFD1", "XFD1048576", "B1048576"])
def test_a_stray_cell_far_away_changes_nothing(tmp_path, stray):
    def edit(book):
        book["a"][stray] = " "
        book["a"].merge_cells("B4:B5")

    path = workbook(tmp_path, {"a": [[], [], HEADER, BODY[0], ["2024-02-05", None, 4], [], BODY[2]]}, edit)
    table = read_table(path, ROLES)
    assert (table.cells.to_numpy().tolist(), table.where.row.tolist()) == (BODY, [4, 5, 7])


def ods(path, rows):
    spaces = " ".join(f'xmlns:{x}="urn:oasis:names:tc:opendocument:xmlns:{x}:1.0"' for x in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{''.join(row)}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="a">{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return path


def test_merged_cells_and_formulas_in_ods(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = [list(map(cell.format, row)) for row in [HEADER, *BODY]]
    rows[1][1] = rows[1][1].replace("cell ", 'cell table:number-rows-spanned="2" ')
    rows[2][1] = "<table:covered-table-cell/>"
    assert cells(ods(tmp_path / "a.ods", rows)) == BODY
    rows[3][2] = '<table:table-cell table:formula="of:=2+3"/>'
    with pytest.raises(InputError, match="cell C4"):
        cells(ods(tmp_path / "a.ods", rows))


def test_the_content_tells_the_format(tmp_path):
    assert cells(text(tmp_path, [HEADER, *BODY], "\t", "tabs.xls")) == BODY
    assert cells(workbook(tmp_path, {"a": [HEADER, *BODY]}).rename(tmp_path / "book.csv")) == BODY
    (tmp_path / "page.xls").write_text(
        "<html><table><tr><td colspan=3>Faults<tr><th>date<th>part<th>count<tr><td>2024-01-05<td rowspan=2><b>door</b>"
        "<td>3<tr><td>2024-02-05<td>4<tr><td>2024-03-05<td>card&nbsp;reader<td>5</table></html>"
    )
    assert cells(tmp_path / "page.xls") == BODY
    (tmp_path / "noise.csv").write_bytes(np.random.default_rng(0).bytes(4000))
    with pytest.raises(InputError, match="is not text"):
        cells(tmp_path / "noise.csv")


def test_spaces_part_columns_but_not_words_or_thousands(tmp_path):
    assert cells(text(tmp_path, [[cell.ljust(14) for cell in row] for row in [HEADER, *BODY]], "")) == BODY
    for column in (
        ["fault text", "door stuck", "lamp dark"],
        ["count", "1 234", "12 345"],
        ["fault time", "2024-01-05 08:00"],
    ):
        assert cells(text(tmp_path, [[cell] for cell in column])) == [[cell] for cell in column[1:]]


@pytest.mark.parametrize("header", [[], [HEADER], [["when", "what", "how many"]]])
def test_columns_by_number_with_or_without_a_header(tmp_path, header):
    table = read_table(text(tmp_path, header + BODY), ROLES, {"date": 1, "count": "3"})
    assert table.numbers("count").tolist() == [3, 4, 5]


def test_a_table_of_words_without_a_header_keeps_every_row(tmp_path):
    rows = [["lamp dark", "lamp"], ["hose weeping", "part"], ["door stuck", "door"]]
    assert cells(text(tmp_path, rows), {"part": 2}) == rows


@pytest.mark.parametrize("first", [["name", "2023", "2024"], ["name", "1", "2"], ["", "101", "205"]])
def test_numbers_may_be_headers(tmp_path, first):
    rows = [["door", "7", "3"], ["lamp", "2", "9"]]
    assert cells(text(tmp_path, [first, *rows])) == cells(text(tmp_path, rows)) == rows


WORDS = {
    "gbk": "扇门 读卡器 闸机 卡票 正常 上行 空调不制冷 是 应答器丢失 张三",
    "big5": "閘門 讀卡機 馬達 正常 上行 月台門 空調不冷 漏氣 電梯",
    "cp932": "ドア 改札機 モーター 正常 上り 空調故障 漏れ 読取機",
    "cp1251": "дверь Турникет мотор норма утечка датчик да нет",
    "cp1252": "Tür Lüfter réparé Kühlung señal façade café Gerät 20°C m/s²",
    "cp1250": "łożysko dveře čidlo řízení część",
    "cp949": "출입문 모터 정상 센서 고장",
    "utf-16": "扇门 Tür дверь",
}


@pytest.mark.parametrize("encoding", WORDS)
def test_a_few_words_among_digits_show_their_encoding(encoding):
    for words in itertools.combinations(WORDS[encoding].split(), 4 if encoding != "utf-16" else 2):
        table = "date,part\n" + "".join(f"2024-01-{day:02},{words[day % len(words)]}\n" for day in range(1, 29))
        assert decode(table.encode(encoding)) == table


@pytest.mark.parametrize("encoding", ["gbk", "big5"])
def test_two_words_of_chinese_are_enough(encoding):
    for first, second in itertools.combinations(WORDS[encoding].split(), 2):
        table = f"date,part\n2024-01-01,{first}\n2024-01-02,{second}\n"
        assert decode(table.encode(encoding)) == table


def test_many_columns_convert_as_one_does(tmp_path):
    rows = [["a", "b", "c"], ["1.5", "", "１２"], ["+2e-003", "NA", '"1,234.5"']]
    found = read_table(text(tmp_path, rows), {}).number_columns(["a", "b", "c"])
    np.testing.assert_array_equal(found, [[1.5, np.nan, 12], [0.002, np.nan, 1234.5]])
