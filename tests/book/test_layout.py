"""The pages in a real browser, opened from disk. These tests skip where there is no Chromium."""

import shutil

import pandas as pd
import pytest

from railfault.report import export, page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")

SHEETS = {"laptop": (1280, "screen"), "phone": (360, "screen"), "A4": (703, "print")}  # A4 less its margins, in px
RECORD = "列车运行至上行区间时发生紧急制动，司机重启车载设备后故障依旧，回库下载数据确认应答器天线电缆接头松动。" * 2
TABLES = {
    "records": {"日期": "2027-01-02", "故障现象": RECORD, "原因": "BTM", "概率": 0.917, "相似记录": RECORD},
    "wide": {"text": RECORD, **{f"probability {n}": 0.1234 for n in range(12)}, "due": "2027-03-01"},
    "numbers": {f"inspection_{n}": 123456.0 for n in range(7)},
    "unbroken": {"file": "W" * 300, "n": 1},
}
CUT_OFF = """() => [...document.querySelectorAll("td")].filter(cell => {
    const edge = Math.min(innerWidth, cell.closest(".table").getBoundingClientRect().right);
    return cell.getBoundingClientRect().right > edge + 1 || cell.scrollWidth > cell.clientWidth + 1;
}).map(cell => cell.textContent)"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def tab(browser):
    """A tab with no network, which must meet no error."""
    tab, errors = browser.new_page(offline=True), []
    tab.on("pageerror", lambda error: errors.append(error))
    tab.on("console", lambda message: errors.append(message.text))
    yield tab
    tab.close()
    assert errors == []


def lay_out(tab, sheet):
    width, media = SHEETS[sheet]
    tab.set_viewport_size({"width": width, "height": 800})
    tab.emulate_media(media=media)


def test_no_column_is_lost_and_long_chinese_text_stays_readable(tab, tmp_path):
    outputs = [{"data": {"text/html": export.to_html(pd.DataFrame([row] * 8))}} for row in TABLES.values()]
    report = page.single(
        {"cells": [{"cell_type": "code", "source": "", "outputs": outputs}]}, language="zh", code=False
    )
    (tmp_path / "report.html").write_bytes(report)
    tab.goto((tmp_path / "report.html").as_uri())
    for sheet in SHEETS:
        lay_out(tab, sheet)
        assert tab.evaluate(CUT_OFF) == [], sheet
        cells = tab.locator("td", has_text=RECORD)
        widths = cells.evaluate_all("all => all.map(c => c.clientWidth / parseFloat(getComputedStyle(c).fontSize))")
        assert len(widths) == 24 and min(widths) > 15, sheet  # characters a line
        assert tab.locator("td:visible").count() == 8 * sum(map(len, TABLES.values()))
    lay_out(tab, "laptop")
    assert tab.locator("table").first.bounding_box()["height"] < 900
    assert tab.get_by_role("columnheader", name="故障现象").is_visible()


@pytest.mark.parametrize("name", ["index", "book/papers-text-simulated", "book/papers-track-simulated"])
def test_a_page_of_the_book_fits_every_sheet(tab, built, name):
    tab.goto((built / f"{name}.html").as_uri())
    for sheet, (width, _) in SHEETS.items():
        lay_out(tab, sheet)
        assert tab.evaluate(CUT_OFF) == [], sheet
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, sheet
    assert not tab.locator("nav").is_visible()  # in print


def test_a_reader_searches_in_chinese_enlarges_a_figure_and_turns_the_page(tab, built):
    lay_out(tab, "laptop")
    tab.goto((built / "index.html").as_uri())
    tab.get_by_role("searchbox").fill("紧制")
    tab.keyboard.press("Enter")
    assert tab.locator("#hits mark").first.inner_text() == "紧制"
    tab.locator("#query").fill("lstm (")
    assert tab.locator("#hits a[href*=forecast]").count() > 0
    tab.locator("#query").fill("紧制 no-such-word")
    assert tab.locator("#hits li").count() == 0
    tab.locator("#query").fill("紧制")
    tab.locator("#hits a").first.click()
    assert tab.locator("nav [aria-current]").inner_text().startswith("1. ")

    figure = tab.locator(".figure img").first
    small = figure.bounding_box()["width"]
    figure.click()
    assert figure.bounding_box()["width"] > 1.2 * small
    tab.keyboard.press("Escape")
    assert figure.bounding_box()["width"] == small

    tab.locator("[rel=next]").click()
    assert tab.title().startswith("2. ")
    lay_out(tab, "phone")
    section = tab.locator("nav .contents a").nth(2)
    assert not section.is_visible()
    tab.get_by_text("☰ Contents").click()
    section.click()
    assert not section.is_visible() and 0 < tab.locator(":target").bounding_box()["y"] < 120
    tab.locator("nav .contents a.current").wait_for(state="attached")
    assert tab.locator("nav .contents a.current").text_content() == section.text_content()
