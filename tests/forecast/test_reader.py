import numpy as np
import pandas as pd
import pytest

from railfault import InputError, forecast
from railfault.tables import Ledger


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "f.csv").write_text(text, encoding="utf-8")
        return forecast.read_failures(tmp_path / "f.csv", **options)

    return read


def log(days):
    return "date,gate\n" + "".join(f"{day:%Y-%m-%d},G{i}\n" for i, day in enumerate(days))


def test_repeats_go_and_a_quiet_month_is_zero(read):
    ledger = Ledger()
    text = "故障时间,闸机\n2017-01-15 08:00,1\n2017-01-15 08:00,1\n2017-01-20 09:00,2\n2017-03-15 10:00,1\n,4\n"
    assert read(text, ledger=ledger).counts.failures.tolist() == [2, 0, 1]
    assert ledger.left_out[["row", "reason"]].values.tolist() == [[3, "a repeat of an earlier row"], [6, "no date"]]


def test_rows_with_nothing_but_the_same_day_are_separate_failures(read):
    assert read("date\n2017-01-15\n2017-01-15\n2017-02-15\n").counts.failures.tolist() == [2, 1]


def test_part_months_go_and_a_lost_month_is_unknown(read):
    days = pd.date_range("2017-01-20", "2017-08-10")
    text = log(days[days.month != 4])
    counts = read(text).counts.failures
    np.testing.assert_array_equal(counts, [28, 31, np.nan, 31, 30, 31])
    assert counts.index[0] == pd.Period("2017-02")
    assert read(text, unrecorded=[], keep_part_months=True).counts.failures.tolist() == [12, 28, 31, 0, 31, 30, 31, 10]


@pytest.mark.parametrize(
    "text",
    [
        "month,a,b\n2017-01,1,4\n2017-02,2,5\n2017-04,3,6\n",
        "序号,月份,a,b,合计\n1,2017年4月,3,6,9\n2,2017年1月,1,4,5\n3,2017年2月,2,5,7\n",
        "year,month,a,b\n2017,1,1,4\n2017,2,2,5\n2017,4,3,6\n",
        "year,month,a,b\n2017.0,1,1,4\n2017.0,2,2,5\n2017.0,4,3,6\n",
        "month,series,failures\n2017/1,a,1\n2017/1,b,4\n2017/2,a,2\n2017/2,b,5\n2017/4,a,3\n2017/4,b,6\n",
        "部件,2017-01,2017-02,2017-04,合计\na,1,2,3,6\nb,4,5,6,15\n合计,5,7,9,21\n",
    ],
)
def test_every_shape_of_monthly_table_gives_the_same_counts(read, text):
    counts = read(text).counts
    assert list(counts) == ["a", "b"]
    np.testing.assert_array_equal(counts, [[1, 4], [2, 5], [np.nan, np.nan], [3, 6]])


def test_the_fleet_as_a_number_a_column_or_a_file(read, tmp_path):
    assert read("month,failures\n2017-01,5\n2017-02,10\n", fleet=100).rate.failures.tolist() == [0.05, 0.1]
    by_column = read("month,failures,fleet\n2017-01,5,100\n2017-02,10,200\n")
    assert by_column.at_present_fleet.failures.tolist() == [10, 10]
    (tmp_path / "fleet.csv").write_text("月份,设备数量\n2016-06,100\n2017-02,200\n", encoding="utf-8")
    assert read("month,failures\n2017-01,5\n2017-02,10\n", fleet=str(tmp_path / "fleet.csv")).rate.equals(
        by_column.rate
    )
    assert read("month,故障率\n2017-01,5%\n2017-02,10%\n", fleet=200).counts.failures.tolist() == [10, 20]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("month,failures\n2017-01,1\n2017-02,-2\n", "row 3, column failures: '-2' is negative"),
        ("month;failures\n2017-01;980\n2017-02;1.275\n", "row 3.*decimal or thousands"),
        ("when,gate\nx,1\n", "data.columns.date="),
        ("month,failures\n2017-01,1\n2017-04,2\n2017-07,2\n2017-10,3\n2018-01,2\n", "every 3 months"),
    ],
)
def test_bad_files_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_simulated_log_reads_back_as_the_simulated_counts(read):
    counts = read(forecast.simulate_log(gates=2000).to_csv(index=False), keep_part_months=True).counts
    assert counts.equals(forecast.simulate(gates=2000))


@pytest.mark.parametrize(
    "files",
    [
        {"f": "部件,2016年,,2017年\n,11月,12月,1月\na,1,2,3\nb,1,5,6\n"},
        {"f": "年份,部件,1月,11月,12月\n2016,a,,1,2\n,b,,1,5\n2017,a,3,,\n,b,6,,\n"},
        {"f": "月份,部件,故障次数\n2016-11,a,1\n,b,1\n2016-12,a,2\n,b,5\n2017-01,a,3\n,b,6\n"},
        {"f": "#,Month,a,b\n1,Nov-16,1,1\n2,Dec-16,2,5\n3,Jan-17,3,6\n"},
        {"f": "part,01/11/2016,01/12/2016,31/01/2017\na,1,2,3\nb,1,5,6\n"},
        {"2016": "part,Nov,December\na,1,2\nb,1,5\n", "2017": "part,Jan\na,3\nb,6\n"},
        {"x": "part,2016-11,2016-12\na,1,2\nb,1,5\n", "y": "part,2017-01\na,3\nb,6\n"},
        {"2016年": "月份,a,b\n十一月,1,1\n12月,2,5\n", "2017年": "月份,a,b\n1月,3,6\n"},
        {
            "2016年11月": "部件,故障次数\na,1\nb,1\n",
            "2016-12": "部件,故障次数\na,2\nb,5\n",
            "201701": "部件,故障次数\na,3\nb,6\n",
        },
        {
            "east": "month,a,b\n2016-11,1,0\n2016-12,1,2\n2017-01,1,3\n",
            "west": "month,a,b\n2016-11,0,1\n2016-12,1,3\n2017-01,2,3\n",
            "Summary": "month,a,b\n2016-11,1,1\n2016-12,2,5\n2017-01,3,6\n",
        },
    ],
)
def test_years_and_months_that_stand_elsewhere(tmp_path, files):
    for name, text in files.items():
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
    assert forecast.read(tmp_path).loc["2016-11":].to_dict("list") == {"a": [1, 2, 3], "b": [1, 5, 6]}


def test_a_copy_of_a_log_of_bare_dates_counts_once(tmp_path):
    for name in ("log.csv", "log - Copy.csv"):
        (tmp_path / name).write_text("date\n2017-01-15\n2017-01-15\n2017-02-15\n", encoding="utf-8")
    assert forecast.read(tmp_path).failures.tolist() == [2, 1]


def test_a_month_without_a_year_and_a_fleet_file_say_what_to_write(read, tmp_path):
    with pytest.raises(InputError, match="has no year"):
        read("part,1月,2月\na,1,2\n")
    (tmp_path / "fleet.csv").write_text("month,how many\n2017-01,5\n", encoding="utf-8")
    with pytest.raises(InputError, match="head exactly one column fleet or 在役数量"):
        read("month,failures\n2017-01,5\n", fleet=str(tmp_path / "fleet.csv"))


def test_full_width_counts(read):
    assert read("month,failures\n2017-01,１２\n2017-02,３\n").counts.failures.tolist() == [12, 3]


def table(header, *columns):
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in zip(*columns))


MONTHS = pd.period_range("2022-01", periods=24, freq="M")
MONDAYS = pd.date_range("2024-01-01", periods=52, freq="7D")


def test_a_series_without_a_row_had_no_failure(read):
    text = table("month,part,failures", [*MONTHS, *MONTHS[[2, 9]]], ["door"] * 24 + ["gearbox"] * 2, [9] * 24 + [1, 1])
    assert read(text).counts.gearbox.tolist() == [float(i in (2, 9)) for i in range(24)]


def test_an_empty_cell_is_zero_only_for_a_rare_part_whose_zeros_are_never_written(read):
    counts = read(
        "month,busy,rare,careful\n2017-01,40,1,0\n2017-02,,,\n2017-03,,,1\n2017-04,41,2,\n2017-05,39,,0\n"
    ).counts
    np.testing.assert_array_equal(counts.busy, [40, np.nan, np.nan, 41, 39])
    np.testing.assert_array_equal(counts.rare, [1, np.nan, 0, 2, 0])
    np.testing.assert_array_equal(counts.careful, [0, np.nan, 1, np.nan, 0])


@pytest.mark.parametrize(
    "text",
    [
        table("date,failures", MONDAYS.date, [14] * 52),
        table("date,door", MONDAYS.date, [14] * 52),
        table("date,failures", MONDAYS.date[::2], [28] * 26),
        table("week ending,failures", (MONDAYS + pd.Timedelta(days=6)).date, [14] * 52),
        table("week,failures", [f"2024-W{week:02}" for week in range(1, 53)], [14] * 52),
        table("年份,周次,故障次数", [2024] * 52, [f"第{week}周" for week in range(1, 53)], [14] * 52),
        table("date,ticket", MONDAYS.date.repeat(14), [f"T{i}" for i in range(14 * 52)]),
        "part," + ",".join(map(str, MONDAYS.date)) + "\ndoor" + ",14" * 52 + "\n",
    ],
    ids=["count", "named column", "fortnights", "week ending", "ISO weeks", "Chinese weeks", "log", "weeks across"],
)
def test_two_failures_a_day_by_the_week_are_two_a_day_by_the_month(read, text):
    counts = read(text).counts.iloc[:, 0]
    assert counts.tolist() == (2 * pd.period_range("2024-01", "2024-12", freq="M").days_in_month).tolist()
    assert read(text, period="week").counts.iloc[:, 0].tolist() == [14] * 52


def test_a_log_by_week_leaves_out_its_part_weeks_and_months_cannot_be_cut(read):
    counts = read(log(pd.date_range("2024-01-04", "2024-01-30")), period="week").counts.failures
    assert counts.to_dict() == {pd.Period(f"2024-01-{day}", "W"): 7 for day in ("08", "15", "22")}
    with pytest.raises(InputError, match="cannot be cut into weeks"):
        read(table("month,failures", MONTHS, range(24)), period="week")


def test_a_table_by_day_is_added_up(read):
    days = pd.date_range("2024-01-01", "2024-02-29").date
    failures = read(table("date,door,reader", days, [2] * 60, [1] * 60))
    assert failures.counts.to_dict("list") == {"door": [62, 58], "reader": [31, 29]}
    assert "door, reader" in failures.counted


@pytest.mark.parametrize("stray", ["2071-01-05", "2007-01-05", "2017-09-05"])
def test_a_stray_date_is_named_and_left_out(read, stray):
    ledger = Ledger()
    counts = read(log([*pd.date_range("2017-01-01", "2017-03-31"), pd.Timestamp(stray)]), ledger=ledger).counts
    assert counts.failures.tolist() == [31, 28, 31]
    assert "row 92" in ledger.warnings[0]


@pytest.mark.parametrize("row", [0, 11, 23])
def test_a_count_or_a_fleet_far_off_the_scale_is_named_and_left_out(read, row):
    typo = np.where(np.arange(24) == row, 100, 1)
    ledger = Ledger()
    failures = read(table("month,failures,fleet", MONTHS, 15 * typo, 200 * typo), ledger=ledger)
    np.testing.assert_array_equal(failures.counts.failures, np.where(typo == 1, 15, np.nan))
    assert (failures.fleet.failures == 200).all()
    assert [f"row {row + 2}," in warning for warning in ledger.warnings] == [True, True]


def test_a_month_typed_twice_is_named_and_the_table_is_still_a_table(read):
    ledger = Ledger()
    counts = read(
        table("month,door,reader", [*MONTHS[:9], *MONTHS[[10]], *MONTHS[10:]], range(24), [7] * 24), ledger=ledger
    ).counts
    assert list(counts) == ["door", "reader"]
    assert "row 11" in ledger.warnings[0]


def test_wide_and_long_tables_agree(read):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(5, (24, 200)), MONTHS.rename("month")).add_prefix("part ")
    long = counts.rename_axis(columns="part").stack().rename("failures")
    assert read(counts.to_csv()).counts.equals(read(long.to_csv()).counts)


def test_the_numbers_of_headerless_columns_are_no_months(tmp_path):
    (tmp_path / "2024.csv").write_text("door,30,41,52\nreader,10,20,30\nmotor,20,20,10\n", encoding="utf-8")
    with pytest.raises(InputError, match="date"):
        forecast.read(tmp_path / "2024.csv")


HEADERS = pd.period_range("2022-01", periods=24, freq="M").astype(str).tolist()


def across(headers):
    return f"part,{','.join(headers)}\ndoor{',20' * len(headers)}\nreader{',9' * len(headers)}\n"


@pytest.mark.parametrize(
    ("place", "typed"), [(23, "2032-12"), (23, "2024-12"), (23, "2022-12"), (23, "2021-12"), (0, "2002-01")]
)
def test_a_wrong_year_in_a_header_is_named_and_left_out(read, place, typed):
    headers = HEADERS.copy()
    headers[place] = typed
    counts = read(across(headers), ledger=(ledger := Ledger())).counts
    assert counts.index.astype(str).tolist() == HEADERS[:place] + HEADERS[place + 1 :]
    assert len(ledger.warnings) == 1 and typed in ledger.warnings[0]


@pytest.mark.parametrize("headers", [HEADERS, HEADERS[::-1], HEADERS[12:] + HEADERS[:12]])
def test_months_in_any_usual_order_raise_no_warning(read, headers):
    assert len(read(across(headers), ledger=(ledger := Ledger())).counts) == 24
    assert not ledger.warnings


def test_a_wrong_year_in_a_merged_cell_is_named_and_left_out(read):
    blocks = [month + "".join(f",p{i},9\n" for i in range(8)) for month in [*HEADERS[:-1], "2032-12"]]
    counts = read("month,part,failures\n" + "".join(blocks), ledger=(ledger := Ledger())).counts
    assert counts.index.astype(str).tolist() == HEADERS[:-1]
    assert "row 186" in ledger.warnings[0]


def by_year(layout, years, parts=("door",), typed=None):
    """A table with a year column, in which the `typed` year stands for one of `years`, in the first part's rows."""
    rows = []
    for place, year in enumerate(years):
        for part in parts:
            cell = typed[1] if typed and year == typed[0] and (part == parts[0] or layout == "merged") else year
            figure = 20 + place + len(part)
            if layout == "across":
                rows.append(f"{cell},{part}" + f",{figure}" * 12)
            else:
                shown = [cell if layout == "down" or (month, part) == (1, parts[0]) else "" for month in range(1, 13)]
                rows += [f"{text},{month},{part},{figure}" for month, text in enumerate(shown, 1)]
    months = ",".join(f"{month}月" for month in range(1, 13))
    return "\n".join([f"year,part,{months}" if layout == "across" else "year,month,part,failures", *rows])


@pytest.mark.parametrize("layout", ["across", "down", "merged"])
@pytest.mark.parametrize(
    ("years", "parts", "typed"),
    [
        ([2022, 2023, 2024], ["door"], (2024, 2042)),
        ([2022, 2023, 2024], ["door", "fan"], (2024, 2014)),
        ([2022, 2023, 2024], ["door", "fan"], (2023, 2025)),
        ([2021, 2022, 2023, 2024], ["door"], (2024, 2023)),
        ([2024, 2023, 2022], ["door"], (2024, 2204)),
    ],
)
def test_a_mistyped_year_in_a_year_column_is_named_and_changes_nothing(read, layout, years, parts, typed):
    if layout == "merged" and typed[1] in years:  # a year that repeats is no merged cell, so the months below lack one
        with pytest.raises(InputError, match="has no year"):
            read(by_year(layout, years, parts, typed))
        return
    counts = read(by_year(layout, years, parts, typed), ledger=(ledger := Ledger())).counts
    assert counts.equals(read(by_year(layout, years, parts)).counts)
    assert len(ledger.warnings) == 1
    assert f"column year: '{typed[1]}' breaks the order of the years, and is read as {typed[0]}" in ledger.warnings[0]


@pytest.mark.parametrize("typed", [2023, 2025])
def test_other_parts_show_which_year_was_meant(read, typed):
    table = "across", [2023, 2024], ["door", "fan"]
    assert read(by_year(*table, (2024, typed))).counts.equals(read(by_year(*table)).counts)


@pytest.mark.parametrize("layout", ["across", "down"])
@pytest.mark.parametrize("years", [[2018, 2019, 2024], [2022, 2023, 2021], [2019, 2022, 2023], [2022, 2024]])
def test_years_with_a_gap_or_out_of_order_stay_as_typed(read, layout, years):
    assert set(read(by_year(layout, years)).counts.dropna().index.year) == set(years)


def test_a_file_named_for_a_far_year_is_named_and_left_out(tmp_path):
    for year in (2022, 2023, 2042):
        (tmp_path / f"{year}.csv").write_text(table("month,failures", range(1, 13), [year % 100] * 12))
    counts = forecast.read(tmp_path, ledger=(ledger := Ledger()))
    assert counts.index[-1] == pd.Period("2023-12")
    assert "2042.csv" in ledger.warnings[0]


@pytest.mark.parametrize(("last", "months"), [("0,0", 20), ("0,9", 24), ("20,0", 24)])
def test_months_of_zeros_in_every_series_are_not_filled_in_yet(read, last, months):
    text = "month,door,reader\n" + "".join(f"{month},{'20,9' if i < 20 else last}\n" for i, month in enumerate(HEADERS))
    assert len(read(text, ledger=(ledger := Ledger())).counts) == months
    assert any("2023-09" in warning for warning in ledger.warnings) == (months == 20)


@pytest.mark.parametrize(
    "form", ["{0:%G年第%V周}", "{0:%G-W%V}", "{0:%Y.%m.%d}-{1:%Y.%m.%d}", "{0:%Y/%m/%d}~{1:%m/%d}"]
)
def test_weeks_are_read_down_and_across(read, form):
    mondays = pd.date_range("2023-11-06", periods=20, freq="7D")
    weeks = [form.format(day, day + pd.Timedelta(days=6)) for day in mondays]
    for text in across(weeks), "week,door,reader\n" + "".join(f"{week},20,9\n" for week in weeks):
        counts = read(text, period="week").counts
        assert counts.index.start_time.tolist() == mondays.tolist()
        assert counts.sum().to_dict() == {"door": 400, "reader": 180}


def test_a_table_without_headers_is_not_misread(read):
    with pytest.raises(InputError, match="no header row"):  # the numbers of its columns are no months
        read("door" + ",20" * 11 + "\nreader" + ",9" * 11, columns={"series": "1"})
    text = "".join(f"{month},door,20\n{month},reader,9\n" for month in HEADERS)
    with pytest.raises(InputError, match=r"data\.columns\.count=3"):
        read(text, columns={"date": "1"})
    assert read(text, columns={"date": "1", "series": "2", "count": "3"}).counts.mean().tolist() == [20, 9]


def test_a_file_sorted_by_part_loses_no_row_where_the_dates_start_again(read):
    rows = [f"{month},door,9" for month in HEADERS] + ["2022-12,gearbox,1", "2023-12,gearbox,1"]
    rows += [f"{month},reader,9" for month in HEADERS]
    assert read("\n".join(["month,part,failures", *rows]), ledger=(ledger := Ledger())).counts.gearbox.sum() == 2
    assert not ledger.warnings
    rows[5] = "2023-06,door,9"
    read("\n".join(["month,part,failures", *rows]), ledger=(ledger := Ledger()))
    assert "row 7" in ledger.warnings[0]
