import numpy as np
import pandas as pd
import pytest

from railfault import track
from railfault.tables import Ledger

RUNS = pd.date_range("2023-01-10", periods=8, freq="60D").strftime("%Y-%m-%d")


@pytest.fixture
def long():
    """K1+000 rises steadily and ends over the limit of 15. It is in rows 42 to 49 of the file."""
    rng = np.random.default_rng(0)
    tqi = rng.uniform(8, 11, (30, 1)) + rng.gamma(3, 0.1, (30, 8)).cumsum(axis=1)
    tqi[5] = np.linspace(12.5, 15.2, 8)
    table = {"mileage": np.repeat(np.arange(30) / 5, 8), "date": np.tile(RUNS, 30), "tqi": tqi.ravel().round(2)}
    return pd.DataFrame(table).assign(limit=15.0)


def widen(long):
    return long.pivot(index=["mileage", "limit"], columns="date", values="tqi").reset_index()


def read(table, folder):
    if table is not None:
        table.to_csv(folder / "tqi.csv", index=False)
    inspections = track.read(folder, ledger=(ledger := Ledger()))
    return inspections, " ".join(ledger.warnings)


def over_the_limit(inspections):
    latest = track.latest_samples(inspections, "limit", 60)
    return latest.index.get_level_values("segment")[latest.margin <= 0].tolist()


@pytest.mark.parametrize("order", [["mileage", "date"], ["date", "mileage"], ["tqi"]])
@pytest.mark.parametrize(
    ("row", "column", "typed"),
    [
        (42, "date", "2032-05-10"),
        (42, "date", "2024-05-10"),
        (47, "date", "2014-03-05"),
        (42, "mileage", 100),
        (42, "mileage", 1.1),
        (7, "tqi", 123),
        (43, "tqi", 1.36),
        (43, "tqi", 36.1),
        (47, "limit", 150),
        (7, "limit", 1.5),
    ],
)
def test_a_mistyped_cell_is_named_and_the_list_is_right(long, tmp_path, order, row, column, typed):
    long = long.sort_values(order)
    long.loc[row, column] = typed
    inspections, warnings = read(long, tmp_path)
    assert f"tqi.csv, row {long.index.get_loc(row) + 2}" in warnings
    assert over_the_limit(inspections) == ["K1+000"]
    assert inspections.segment.nunique() == 30 and inspections.value.between(7, 16).all()


@pytest.mark.parametrize(("column", "typed"), [(RUNS[-1], 111), (RUNS[3], 1.1), ("limit", 1.5), ("mileage", 24)])
def test_a_mistyped_cell_beside_a_column_per_date(long, tmp_path, column, typed):
    wide = widen(long)
    wide.loc[12, column] = typed
    inspections, warnings = read(wide, tmp_path)
    assert "row 14" in warnings
    assert over_the_limit(inspections) == ["K1+000"]
    assert inspections.segment[inspections.flag != ""].nunique() == 1


@pytest.mark.parametrize("runs", [5, 8])
@pytest.mark.parametrize("year", ["2032", "2013"])
@pytest.mark.parametrize("layout", ["header", "file"])
def test_a_whole_inspection_in_the_wrong_year(long, tmp_path, layout, year, runs):
    long = long[long.date.isin(RUNS[-runs:])]
    typed = year + RUNS[5][4:]
    if layout == "header":
        inspections, warnings = read(widen(long).rename(columns={RUNS[5]: typed}), tmp_path)
    else:
        for date, run in long.replace(RUNS[5], typed).groupby("date"):
            run.drop(columns="date").to_csv(tmp_path / f"{date}.csv", index=False)
        inspections, warnings = read(None, tmp_path)
    assert typed in warnings
    assert over_the_limit(inspections) == ["K1+000"] and inspections.date.nunique() == runs - 1


def test_a_mileage_that_lands_on_another_segment_names_both_rows(long, tmp_path):
    long.loc[47, "mileage"] = 2
    _, warnings = read(long, tmp_path)
    assert "row 49" in warnings and "row 89" in warnings


def test_a_spike_in_a_raw_export_is_left_out(tmp_path):
    raw = track.simulate_geometry(pd.DataFrame({"mileage": [0, 0.2], "value": [9, 12]}))
    raw.loc[100, "twist"] = 520
    inspections, warnings = read(raw.assign(date="2024-03-15"), tmp_path)
    assert "row 102, column twist" in warnings
    np.testing.assert_allclose(inspections.value, [9, 12], atol=0.02)


def test_a_stray_year_in_the_maintenance_log_takes_no_segment_off_the_list(long, tmp_path):
    long.to_csv(tmp_path / "tqi.csv", index=False)
    (tmp_path / "log.csv").write_text("km,date\n1.1,2032-02-01\n2.1,2023-04-01\n3.1,2023-06-01\n", encoding="utf-8")
    inspections = track.read(tmp_path, maintenance=tmp_path / "log.csv", ledger=(ledger := Ledger()))
    assert "log.csv, row 2" in ledger.warnings[0] and not inspections.maintained_after.any()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("log", [[], ["maintained"]])
def test_a_clean_file_raises_no_warning(tmp_path, seed, log):
    line = track.simulate(seed, segments=100, noise=0.15 * (seed + 1))
    missed = line[~line.maintained].sample(frac=0.03, random_state=seed).index
    inspections, warnings = read(line.drop(index=missed, columns=["segment", *log]), tmp_path)
    assert not warnings and "flag" not in inspections


@pytest.mark.parametrize("order", [["mileage", "date"], ["date"]])
def test_segments_with_dates_of_their_own(long, tmp_path, order):
    days = np.repeat(np.random.default_rng(0).integers(0, 1500, 30), 8)
    long = long.assign(date=pd.to_datetime(long.date) + pd.to_timedelta(days, "D")).sort_values(order)
    assert read(long, tmp_path)[1] == ""
    long.loc[43, "date"] += pd.DateOffset(years=1)
    assert f"row {long.index.get_loc(43) + 2}:" in read(long, tmp_path)[1]


def test_no_real_road_reading_is_taken_for_a_typo(public_data, tmp_path):
    roads = track.load("ltpp_roughness").inspections
    inspections, warnings = read(roads, tmp_path)
    assert len(inspections) == len(roads) and not warnings


def test_an_extra_reading_and_a_new_limit_are_data(long, tmp_path):
    long.loc[long.date > "2023-08", "limit"] = 14
    long.loc[len(long)] = [1.0, "2024-03-20", 8.4, 14]
    inspections, warnings = read(long, tmp_path)
    assert not warnings and len(inspections) == len(long)


def test_one_wrong_cell_of_the_example_is_named_or_leaves_the_top_of_the_list(tmp_path):
    clean = track.example()["track.csv"].astype({"limit": float, "rail": float})

    def top(inspections):
        model = track.recommended_model().fit(*track.make_samples(inspections, "limit"))
        latest = track.latest_samples(inspections, "limit", 60)
        ranked = track.rank_segments(
            inspections, latest, model.predict_proba(latest)[:, 1], model.time_to_limit(latest)
        )
        return ranked.segment[:5].tolist()

    inspections, warnings = read(clean, tmp_path)
    assert not warnings
    expected = top(inspections)
    in_the_top = np.flatnonzero(track.simulate(0, 60, 10).segment.isin(expected))
    rng = np.random.default_rng(0)
    for trial in range(60):
        table = clean.copy()
        row = rng.choice(in_the_top if trial % 2 else len(table))
        column = rng.choice(["date", "date", "mileage", "tqi", "tqi", "limit", "radius", "gradient", "line"])
        if column == "date":
            table.loc[row, column] += pd.DateOffset(years=int(rng.choice([-10, -1, 1, 9])))
        else:
            table.loc[row, column] = "dwon" if column == "line" else table.loc[row, column] * rng.choice([0.1, 2, 10])
        inspections, warnings = read(table, tmp_path)
        assert f"row {row + 2}" in warnings or top(inspections) == expected, (row, column)


@pytest.mark.parametrize("shape", [pd.DataFrame.copy, widen])
@pytest.mark.parametrize(("run", "times"), [(7, 10), (7, 0.1), (2, 1000)])
def test_a_whole_inspection_in_another_unit_is_named_and_left_out(long, tmp_path, shape, run, times):
    long.loc[long.date == RUNS[run], "tqi"] *= times
    inspections, warnings = read(shape(long), tmp_path)
    assert warnings.count("Check") == 1 and f"the readings of {RUNS[run]}" in warnings
    assert len(inspections) == 30 * 7 and inspections.value.between(7, 16).all()


def test_a_whole_line_that_was_tamped_is_kept(long, tmp_path):
    long.loc[long.date == RUNS[7], "tqi"] *= 0.5
    assert len(read(long, tmp_path)[0]) == len(long)


@pytest.mark.parametrize("column", ["mileage", "date"])
def test_a_reading_that_lacks_its_place_or_date_is_named(long, tmp_path, column):
    long.loc[47, column] = None
    assert "row 49, column tqi: '15.2' is left out" in read(long, tmp_path)[1]


def test_a_repeated_row_does_not_repeat_its_maintenance(long, tmp_path):
    long["maintained"] = long.index == 43
    inspections, _ = read(pd.concat([long, long[43:44]]), tmp_path)
    assert inspections.date[inspections.maintained].astype(str).tolist() == [RUNS[3]]


@pytest.mark.parametrize(("rows", "times"), [([43], 0), ([43], 10), (np.arange(3, 240, 8), 10)])
def test_work_noted_beside_a_reading_that_is_left_out_passes_to_the_next(long, tmp_path, rows, times):
    long["maintained"] = long.index == 43
    long.loc[rows, "tqi"] *= times
    inspections, _ = read(long, tmp_path)
    assert inspections.date[inspections.maintained].astype(str).tolist() == [RUNS[4]]
