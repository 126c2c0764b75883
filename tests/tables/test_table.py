import pandas as pd
import pytest

from railfault.tables import Ledger, Role, listed, natural, place, read_table


@pytest.fixture
def table(tmp_path):
    (tmp_path / "a.csv").write_text("No.,part,time,worn\n1,door,8:05,yes\n2,gear,08:05:30.5,no\n")
    (tmp_path / "b.csv").write_text("No.,part,time,worn\n3,axle,23:00:00,\n")
    return read_table(tmp_path, {"part": Role("part")}, ledger=Ledger())


def test_rows_are_given_by_mask_or_by_label_and_only_drop_accounts_for_them(table):
    rest = table.take([False, True, True])
    assert table.ledger.left_out.empty
    assert rest.drop(pd.Index([1, 1]), "spare").text("part").tolist() == ["axle"]
    assert table.ledger.left_out.to_numpy().tolist() == [["a.csv", "", 3, "spare"]]
    rest.name_strays(pd.Index([2]), "No.")
    assert table.ledger.warnings[0].startswith("b.csv, row 2, column No.: '3' is far off")
    assert rest.by_sheet(["up", "down"]).to_dict() == {1: "up", 2: "down"}


def test_what_a_column_holds(table):
    assert table.clock("time").tolist() == [29100, 29130.5, 82800]
    assert table.clock("part") is None
    assert list(filter(table.is_flag, table.cells)) == ["worn"]
    assert list(filter(table.is_row_number, table.cells)) == ["No."]
    assert table.matches(["part", "worn"], "door|no").tolist() == [[True, False, False], [False, True, False]]
    assert table.with_roles(part=None, step="time").others == ["No.", "part", "worn"]


def test_messages_name_places_and_headers(table):
    assert str(table.error("{sheet} lacks {x}: {headers}", x="y")) == "a.csv lacks y: No., part, time, worn"
    assert place("a.xlsx", "May", 3, "TQI") == "a.xlsx, sheet May, row 3, column TQI"
    assert listed(range(5), 2) == "0, 1, …"


def test_natural_order():
    names = ["F", "F02", "F2", "F2a", "F10", "Fa"]
    assert sorted(["Fa", "F10", "F2", "F", "F2a", "F02"], key=natural) == names
