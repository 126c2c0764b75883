import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import stats

from railfault import InputError, forecast, settings
from railfault.comparison import Comparison
from railfault.forecast import data, evaluation
from railfault.forecast.worklist import worklist
from railfault.forecast.worklist.remarks import frequent_units
from railfault.tables import Ledger

MONTHS = pd.period_range("2023-01", periods=36, freq="M", name="month")


@pytest.fixture
def work(tmp_path):
    """The worklist and the warnings for a frame saved as the user's file."""

    def work(frame, evaluated=None, **given):
        frame.to_csv(tmp_path / "f.csv", index=frame.index.name is not None)
        given = {"path": str(tmp_path / "f.csv"), **given}
        config = settings.resolve("forecast", data=given, evaluation={"origins": 6, **(evaluated or {})})
        ledger = Ledger()
        failures = data.own(config.data, ledger)
        models = evaluation.models(failures, config.model)
        quick = {name: entrant for name, entrant in models.items() if entrant.role in ("naive", "recommended")}
        comparison = Comparison(evaluation.task(failures, config.evaluation)).add_all(quick)
        return worklist(failures, config, comparison, ledger), ledger.warnings

    return work


def parts(**means):
    return pd.DataFrame(np.random.default_rng(0).poisson(list(means.values()), (36, len(means))), MONTHS, list(means))


def test_a_change_and_a_wild_month_are_told(work):
    counts = parts(door=10, reader=15)
    counts.iloc[-3:, 0] = 40, 42, 41
    counts.iloc[20, 1] = 55
    listed, warnings = work(counts)
    assert listed.remarks[0].startswith("door changed in 2025-10")
    assert "reader, 2024-09: 55" in warnings[0]
    assert "f.csv, row 22" in warnings[0]
    assert listed.decision.series.tolist() == ["door", "reader"]
    assert listed.decision.order[0] == listed.predictions.spares_next_quarter[0] >= 120
    assert (listed.predictions.flag == "").all()


def test_a_wild_last_month_flags_its_series_alone(work):
    counts = parts(door=10, reader=15)
    counts.iloc[-1, 0] = 40
    flags = work(counts)[0].decision.set_index("series").flag
    assert flags.to_dict() == {"door": "the latest figure is unusual", "reader": ""}


def test_a_new_part_is_ordered_and_flagged(work):
    counts = parts(door=10, reader=0)
    counts.iloc[-1, 1] = 20
    listed, warnings = work(counts)
    reader = listed.decision.set_index("series").loc["reader"]
    assert 60 < reader.order < 100
    assert reader.flag == "short history"
    assert listed.remarks[0].startswith("reader changed in 2025-12, from about 0 a month to 20.")
    assert not warnings


def test_a_first_figure_far_beyond_the_whole_file_is_a_slip(work):
    counts = parts(door=10, reader=0)
    counts.iloc[-1, 1] = 2025
    listed, warnings = work(counts)
    assert listed.decision.set_index("series").order["reader"] == 0
    assert "2025" in warnings[0]


@pytest.mark.parametrize(("earlier_fleet", "told"), [(100, True), (300, False)])
def test_figures_scaled_to_the_present_fleet_say_so(work, earlier_fleet, told):
    fleet = np.repeat([earlier_fleet, 300], [30, 6])
    listed, _ = work(pd.DataFrame({"failures": fleet // 10, "fleet": fleet}, MONTHS))
    assert listed.exhibits["stock_backtest"].content["mean stock"][0] > 90
    assert ("scaled to today's fleet" in listed.record[0]) == told


def test_the_order_covers_the_lead_time_and_a_quarter_less_the_stock(work, tmp_path):
    counts = pd.DataFrame({"door": 20, "reader": 10, "motor": 5}, MONTHS)
    (tmp_path / "stock.csv").write_text("部件,库存,在途\nDoor,20,5\nreader,99,\ndoor,4,\nfan,1,\n", encoding="utf-8")
    listed, warnings = work(counts, {"lead_time": 2, "service_level": 0.9}, stock=str(tmp_path / "stock.csv"))
    needed = stats.poisson.ppf(0.9, [100, 25])  # with no spread in the record, counting noise is all that is left
    assert listed.decision.set_index("series").order.to_dict() == {
        "door": needed[0] - 29,
        "motor": needed[1],
        "reader": 0,
    }
    assert listed.decision.flag.tolist() == ["stock runs out before the order arrives", "not in the stock file", ""]
    assert listed.headline == f"Order for 2026-01 to 2026-05: door {needed[0] - 29:.0f}, motor {needed[1]:.0f}."
    assert "'fan'" in warnings[0]


def test_weeks_are_listed_by_their_monday_and_a_quarter_has_thirteen(work):
    weeks = pd.DataFrame({"failures": 10}, pd.date_range("2024-01-01", periods=60, freq="7D", name="date"))
    listed, _ = work(weeks, period="week")
    assert listed.predictions.week[:2].tolist() == ["2025-02-24", "2025-03-03"]
    assert len(listed.predictions) == 52
    assert listed.decision.order[0] == pytest.approx(stats.poisson.ppf(0.95, 130), abs=3)


def test_rates_without_a_fleet_get_no_spares(work):
    listed, _ = work(pd.DataFrame({"rate": [0.05, 0.06, 0.04]}, MONTHS[:3]))
    assert "spares_next_quarter" not in listed.predictions
    assert listed.decision.order.isna().all()
    assert listed.predictions.rate.between(0.04, 0.06).all()
    assert (listed.predictions.flag == "short history").all()


def test_one_month_gives_a_list_and_no_track_record(work):
    listed, _ = work(pd.DataFrame({"failures": [4]}, MONTHS[:1]))
    assert listed.predictions.failures[0] == 4
    assert listed.record == ["The history is too short to say how far the forecast can be trusted."]


def test_a_list_of_the_first_release_is_checked_against_the_new_months(work, tmp_path):
    earlier = tmp_path / "earlier"
    earlier.mkdir()
    (earlier / "run.yaml").write_text(yaml.safe_dump({"config": {"study": "forecast"}}))
    lines = ["series,month,failures,low_80,high_80,low_95,high_95,spares_next_quarter"]
    for part, figures in {"door": "10,7,13,5,16,42", "reader": "5,3,8,2,9,22"}.items():
        lines += [f"{part},{month},{figures}" for month in ("2025-10", "2025-11", "2025-12", "2026-01")]
    (earlier / "predictions.csv").write_text("\n".join(lines), encoding="utf-8-sig")
    counts = pd.DataFrame({"door": [10] * 34 + [20, 20], "reader": 5}, MONTHS)
    assert work(counts, previous=str(earlier))[0].record[:3] == [
        "For 2025-10 to 2025-12, the earlier list forecast 45 in all, and this file shows 65. "
        "Of its 6 figures, 4 lay in the 80% range.",
        "Its spares lasted the quarter for 1 of 2 parts.",
        "Its spares fell short by: door 8.",
    ]
    assert "cannot be checked yet" in work(counts[:-3], previous=str(earlier))[0].record[0]
    with pytest.raises(InputError, match="by the period of this run"):
        work(data.example()["forecast.csv"], previous=str(earlier), period="week")


def unit_log(seed, extra=0):
    rng = np.random.default_rng(seed)
    gates = np.r_[rng.integers(50, size=300), [7] * extra]
    return pd.DataFrame({"period": rng.choice(MONTHS[-12:], len(gates)), "unit": gates.astype(str), "count": 1})


def test_units_are_listed_only_beyond_chance():
    def listed(log):
        return frequent_units(forecast.Failures(parts(door=25), units=log)).unit.tolist()

    assert sum(bool(listed(unit_log(seed))) for seed in range(100)) <= 8
    assert listed(unit_log(0, extra=20)) == ["7"]


def test_gates_that_each_station_numbers_from_one_are_told_apart(work):
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"车站": rng.choice(list("ABCDE"), 300), "闸机编号": rng.integers(1, 9, 300)})
    log.iloc[::10] = "C", 4
    log["故障时间"] = pd.date_range("2025-01-01", "2025-12-31", periods=300).round("min")
    assert work(log)[0].exhibits["units"].content.unit.tolist() == ["C 4"]


@pytest.mark.parametrize(
    ("usual", "typed", "slip"),
    [
        ("读卡器", "读卡气", True),
        ("reader", "raeder", True),
        ("reader", "readr", True),
        ("reader", "gearbox", False),
        ("gate 11", "gate 12", False),
    ],
)
def test_a_part_that_is_one_character_off_a_common_one_is_named_and_flagged(work, usual, typed, slip):
    log = pd.DataFrame({"date": pd.date_range("2025-01-01", "2025-12-31"), "part": usual})
    log.loc[100, "part"] = typed
    listed, warnings = work(log)
    assert any("row 102" in warning and f"slip for {usual}" in warning for warning in warnings) == slip
    flags = listed.decision.set_index("series").flag
    assert flags.to_dict() == {usual: "", typed: "the name may be mistyped" * slip}


def corrupted(cell, rng):
    if isinstance(cell, pd.Timestamp):
        return cell + pd.DateOffset(years=int(rng.choice([-10, -1, 1, 2, 50])))
    if isinstance(cell, pd.Period):
        return cell + int(rng.choice([-120, -12, -1, 1, 12, 24]))
    return cell + "x" if isinstance(cell, str) else cell * int(rng.choice([10, 100]))


@pytest.mark.parametrize("layout", ["example", "table"])
def test_one_mistyped_cell_is_named_or_leaves_the_order_as_it_was(work, layout):
    clean = data.example()["forecast.csv"] if layout == "example" else parts(door=30, reader=12).reset_index()
    before, warnings = work(clean)
    assert not warnings
    rng = np.random.default_rng(0)
    rows = [0, len(clean) - 1, len(clean) - 2, *rng.integers(len(clean), size=5)]
    for trial, row in enumerate(rows):
        column = 0 if trial % 2 else rng.integers(clean.shape[1])
        broken = clean.copy()
        broken.iloc[row, column] = corrupted(broken.iloc[row, column], rng)
        after, warnings = work(broken)
        if not any(f"row {row + 2}" in warning for warning in warnings):
            assert after.decision.series[0] == before.decision.series[0]
            assert after.predictions.month[0] == before.predictions.month[0]
            assert after.decision.order[0] == pytest.approx(before.decision.order[0], abs=1)
