import pandas as pd

from races import measure, plots
from railfault.report.style import to_png


def test_a_race_runs_both_sides_and_compares_their_answers():
    (row,), skipped = measure.run_races(scale=0.1, only="Recommended forecast")
    assert row["same"]
    assert row["gap"] > 0
    assert not skipped
    assert to_png(plots.ratios(pd.DataFrame([row])))


def test_growth_is_measured_at_each_size():
    table = pd.DataFrame(measure.run_growth(largest=10, only="read (1 = 7,000"))
    assert table["size"].tolist() == [1, 10]
    assert (table.MB > 50).all()
    assert to_png(plots.growth(table))


def test_every_piece_of_work_has_a_name_of_its_own():
    names = [race.work for _, _, race in measure.listed("RACES")]
    assert len(set(names)) == len(names) > 10
