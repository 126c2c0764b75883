import numpy as np
import pandas as pd
import pytest

from railfault.tables import Ledger, Role, read_table
from railfault.tables.strays import cut_off, stray_dates, stray_numbers


def log(seed, rows=400):
    days = np.sort(np.random.default_rng(seed).uniform(0, 1095, rows))
    return pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(days, "D"))


@pytest.mark.parametrize("seed", range(20))
def test_a_wrong_year_is_found_and_nothing_else(seed):
    rng, dates = np.random.default_rng(seed), log(seed)
    assert not stray_dates(dates).any()
    assert not stray_dates(dates.sample(frac=1, random_state=seed)).any()
    row = rng.integers(1, len(dates) - 1)
    dates[row] += pd.DateOffset(years=int(rng.choice([-9, -1, 1, 2, 9])))
    assert np.flatnonzero(stray_dates(dates)).tolist() == [row]


def test_a_far_year_is_found_in_any_order_but_a_later_inspection_run_is_none():
    dates = log(0).sample(frac=1, random_state=0)
    dates[7] += pd.DateOffset(years=9)
    assert dates.index[stray_dates(dates)].tolist() == [7]
    runs = pd.to_datetime(["2020-01-10", "2020-03-10", "2020-05-10", "2023-06-01"])
    assert not stray_dates(pd.Series(np.tile(runs, 40))).any()


@pytest.mark.parametrize("seed", range(20))
def test_a_slipped_digit_is_found_and_a_new_level_is_not(seed):
    counts = pd.Series(np.random.default_rng(seed).poisson(15, 36), dtype=float)
    assert not stray_numbers(counts).any()
    assert not stray_numbers(pd.concat([counts, pd.Series([140, 142, 141])], ignore_index=True)).any()
    counts[seed] = 150
    assert np.flatnonzero(stray_numbers(counts)).tolist() == [seed]


def test_each_group_has_its_own_scale_and_the_cell_is_named(tmp_path):
    rows = [f"door,{n}\ngear,{1000 + n}\n" for n in (9, 11, 10, 12, 8, 10, 11)]
    (path := tmp_path / "a.csv").write_text("part,count\n" + "".join(rows) + "door,1000\n")
    table = read_table(path, {"part": Role("part"), "count": Role("count")}, ledger=(ledger := Ledger()))
    assert table.strays("count", table.numbers("count"), by=table.text("part")).sum() == 1
    assert ledger.warnings == ["a.csv, row 16, column count: '1000' is far off the scale of the others. Check it."]


def test_yearly_visits_to_one_site_after_another_are_no_strays():
    rng = np.random.default_rng(0)
    sites = [rng.uniform(0, 3000) + np.cumsum(rng.uniform(200, 600, rng.integers(1, 12))) for _ in range(300)]
    days = np.concatenate(sites)
    assert not stray_dates(pd.Series(pd.Timestamp("1990-01-01") + pd.to_timedelta(days[days < 5000], "D"))).any()


def test_the_gap_that_cuts_dates_off_can_differ_at_the_two_ends():
    days = [-100, *range(12), 110, 111]
    dates = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))
    assert np.flatnonzero(cut_off(dates, 3, before=270, after=45)).tolist() == [13, 14]
    assert np.flatnonzero(cut_off(dates, 3, before=45, after=270)).tolist() == [0]
