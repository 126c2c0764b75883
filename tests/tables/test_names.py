import pandas as pd
import pytest

from railfault import InputError
from railfault.tables import read_table, values
from railfault.tables.names import date_in, year_in


@pytest.mark.parametrize(
    ("text", "month"),
    [("5", 5), ("五月份", 5), ("十二", 12), ("10月", 10), ("Sept.", 9), ("MARCH", 3), ("13", None), ("marks", None)],
)
def test_month_names(text, month):
    assert values.month_number(text) == month


@pytest.mark.parametrize(
    ("name", "day", "month"),
    [
        ("上行20240517.txt", "2024-05-17", None),
        ("2024-05/run 2024.5.17 08.30.csv", "2024-05-17", "2024-05"),
        ("17 May 2024.xlsx", "2024-05-17", None),
        ("17.05.2024.csv", "2024-05-17", None),
        ("2024年五月故障.xlsx", "2024-05", "2024-05"),
        ("faults May-2024", "2024-05", "2024-05"),
        ("line_2024_05_17.csv", "2024-05-17", None),
        ("log 202405.csv", "2024-05", "2024-05"),
        ("2024-01至2024-06.csv", "2024-06", None),
        ("depot 2024.csv", None, None),
    ],
)
def test_dates_in_names(name, day, month):
    assert date_in(name) == (day and pd.Timestamp(day))
    assert date_in(name, month_only=True) == (month and pd.Timestamp(month))


def test_a_year_in_a_name_must_be_the_only_one():
    assert [year_in(name) for name in ("2024年台账", "2023-2024", "120245")] == ["2024", "", ""]


def test_a_table_takes_dates_from_its_name_and_its_headers(tmp_path):
    path = tmp_path / "03.04.2024.csv"
    path.write_text("unit,TQI 01/02/2024,TQI 13/02/2024\na,1,2\n")
    assert list(read_table(path, {}).date_headers("tqi").values()) == [
        pd.Timestamp(2024, 2, 1),
        pd.Timestamp(2024, 2, 13),
    ]
    assert read_table(path, {}, dayfirst=True).dates_in_names().tolist() == [pd.Timestamp(2024, 4, 3)]
    with pytest.raises(InputError, match=r"its name .*data\.dayfirst"):
        read_table(path, {}).dates_in_names()
