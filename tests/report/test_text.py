import io

import numpy as np
import openpyxl
import pandas as pd

from railfault.report import export, page, style
from railfault.report.workbook import to_xlsx

TEXTS = ["=1+1", "+86", "-x", "@a", "{=A1}", "007", "扇门", "<script>alert(1)</script>", r"$\bad{$ **b**", "http://a.b"]
FRAME = pd.DataFrame({"=head": TEXTS, "n": -1.5, "x": [np.nan, np.inf] * 5})


def test_csv_opens_in_excel_with_formulas_as_text_and_numbers_as_numbers():
    raw = export.to_csv(FRAME)
    assert raw.startswith(b"\xef\xbb\xbf'=head")
    back = pd.read_csv(io.BytesIO(raw))
    assert back.iloc[:, 0].tolist() == ["'=1+1", "'+86", "'-x", "'@a", *TEXTS[4:]]
    assert (back.n == -1.5).all()


def test_a_workbook_holds_the_text_itself():
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(FRAME))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [(text, "s") for text in ["=head", *TEXTS]]
    assert sheet["B2"].value == -1.5


def test_a_cell_too_long_for_excel_is_cut_and_the_rest_of_its_row_stays():
    frame = pd.DataFrame({"text": ["长" * 40_000, "😀" * 20_000], "cause": ["BTM", "DMI"]})
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(frame))).active
    assert [cell.value for cell in sheet["B"]] == ["cause", "BTM", "DMI"]
    assert [cell.value for cell in sheet["A"][1:]] == ["长" * 32_766 + "…", "😀" * 16_383 + "…"]


def test_a_workbook_opens_on_the_decision_and_is_the_same_file_each_time():
    raw = to_xlsx(FRAME, ["=Order 5"], FRAME.head(1), {"Check": ["row 7"], "Empty": []})
    book = openpyxl.load_workbook(io.BytesIO(raw))
    assert book.worksheets[0].max_row == len(FRAME) + 1
    assert [cell.value for cell in book.active["A"] if cell.value] == ["=Order 5", "Check", "row 7", "=head", "=1+1"]
    assert book.active["A1"].data_type == "s"
    assert book.properties.created.year == 2000


def test_a_page_shows_the_text_and_renders_only_our_formulas():
    outputs = [{"data": {"text/html": export.to_html(FRAME)}}, {"text": TEXTS[7]}]
    cells = [
        {"cell_type": "markdown", "source": r"# T $\alpha$"},
        {"cell_type": "code", "source": repr(TEXTS), "outputs": outputs},
    ]
    html = page.single({"cells": cells}).decode()
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 3
    assert html.count("<math") == 1
    assert "<span>$</span>" in html


def test_a_figure_draws_any_label(recwarn):
    figure, axes = style.subplots()
    axes.barh(TEXTS, range(1, 11), log=True)
    assert style.to_png(figure).startswith(b"\x89PNG")
    assert not any("$" in label.get_text() for label in axes.get_xticklabels())
    assert not recwarn
