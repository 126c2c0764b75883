from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from railfault import language, track
from railfault.report.run import Run
from railfault.track.worklist.record import caught, check_previous
from railfault.track.worklist.sites import SET_UP
from railfault.worklist import Previous

NOTHING_KNOWN = pd.DataFrame()


def readings(values):
    rows = [(name, f"2024-0{1 + 2 * i}-01", value) for name, each in values.items() for i, value in enumerate(each)]
    return pd.DataFrame(rows, columns=["segment", "date", "value"])


def ranked(risks, line="up"):
    """Segments of 200 m from K0+000; a risk of 1 is over the limit."""
    table = pd.DataFrame({"line": line, "mileage": np.arange(len(risks)) / 5, "risk": risks, "flag": ""})
    table = table.assign(segment=table.index.astype(str), status=np.where(table.risk == 1, "over the limit", "passing"))
    table = table.sort_values("risk", ascending=False, kind="stable").replace({"risk": {1: np.nan}})
    return table.set_axis(pd.RangeIndex(1, len(risks) + 1, name="rank"))


def test_the_order_of_the_list():
    values = {"calm": [9, 9.1], "close": [14, 14.8], "over": [14.5, 15], "worse": [15, 17], "fixed": [15, 18]}
    line = readings(values | {"missed": [2]}).assign(maintained_after=lambda t: t.value == 18)
    model = track.recommended_model().fit(*track.make_samples(line, 15))
    latest = track.latest_samples(line, 15, 60)
    table = track.rank_segments(line, latest, model.predict_proba(latest)[:, 1], model.time_to_limit(latest))
    assert table.segment.tolist() == ["worse", "over", "close", "calm", "missed", "fixed"]
    assert table.status.tolist() == ["over the limit"] * 2 + ["passing"] * 3 + ["maintained since"]
    assert table.days_to_limit[2] == 0 < table.days_to_limit[3] < table.days_to_limit[4]
    assert table.flag.tolist() == ["", "", "", "", "missed the latest inspection", ""]


def test_without_a_budget_the_sites_hold_what_is_due():
    sites = track.work_sites(ranked([0.1, 0.6, 1, 0.4, 0.7, 0.2]), NOTHING_KNOWN, 0.2, None)
    assert sites.place.tolist() == ["K0+200–K0+600", "K0+800–K1+000"]
    columns = ["start", "end", "length_km", "running_km", "failures_avoided", "over_limit"]
    assert sites[columns].to_numpy().tolist() == [[0.2, 0.6, 0.4, 0.4, 1.6, 1], [0.8, 1, 0.2, 0.6, 0.7, 0]]
    assert track.work_sites(ranked([0.1, 0.2]), NOTHING_KNOWN, 0.2, None).empty


def test_a_site_keeps_to_one_track_and_slab_is_not_tamped():
    bed = pd.DataFrame({"slab": [0, 0, 1, 1]}, list("0123"))
    sites = track.work_sites(ranked([1, 1, 1, 1], ["down", "down", "down", "up"]), bed, 0.2, 5)
    assert sites.segments.tolist() == [2, 1, 1]
    assert sites.work.tolist() == ["tamp", "adjust the fasteners", "adjust the fasteners"]


def test_a_neighbour_is_preferred_to_a_slightly_riskier_segment_far_away():
    sites = track.work_sites(ranked([0.9, 0.02, 0, 0, 0.04, 0, 0.3]), NOTHING_KNOWN, 0.2, 0.6)
    assert sites.place.tolist() == ["K0+000–K0+400", "K1+200–K1+400"]


@pytest.mark.parametrize("seed", range(10))
def test_a_plan_keeps_its_budget_and_is_close_to_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    risks = (rng.random(10) ** 3).round(2)
    budget = rng.uniform(0.2, 1.5)
    sites = track.work_sites(ranked(risks), NOTHING_KNOWN, 0.2, budget)
    count = int(budget / 0.2)
    assert sites.running_km.iloc[-1] == pytest.approx(0.2 * count)
    best = max(map(sum, combinations(risks, count)))
    assert best - SET_UP * count <= sites.failures_avoided.sum() <= best + 1e-9


def test_failures_are_caught_round_by_round():
    samples = pd.DataFrame(
        {"round": [0, 0, 1, 1], "risk": [0.9, 0.8, 0.2, 0.1], "margin": [2, 1, 1, 2], "failed": [1, 0, 1, 1]}
    )
    assert caught(samples, 1) == {"failures": 3, "picks": 2, "ours": 2, "margin": 1}


def test_an_earlier_list_is_scored_on_the_next_readings():
    now = readings({"a": [13, 15.5, 9], "b": [14, 14.2], "c": [12, 15], "d": [14, 8], "e": [16, 16.5], "f": [9]})
    line = track.data.from_inspections(now.assign(maintained=now.value.isin([8, 9])), 15)
    earlier = pd.DataFrame({"segment": list("eadbcf"), "value": [16, 13, 14, 14, 12, 9]}).astype(str)
    earlier = earlier.assign(date="2024-01-01", limit="15", risk=["", "0.7", "0.5", "0.4", "0.1", "0"])
    earlier["status"] = ["over the limit", *["passing"] * 5]
    record = " ".join(check_previous(Previous(earlier, None, {}), line, 0.2))
    assert "2 of the 3 passing segments" in record and "expected about 1." in record
    assert "1 riskiest held 1 of them; the 1 closest to the limit held 0" in record
    assert "1 more were maintained" in record and "Of the 1 segment(s) that were over the limit then, 1 still" in record


def test_the_report_on_a_chinese_file(tmp_path):
    table = track.example()["track.csv"].rename(columns={"mileage": "里程", "date": "检测日期"})
    table.to_csv(path := tmp_path / "检测.csv", index=False)
    with language.using("auto"):
        work = Run("track", 0, {"path": str(path)}, {}, {"budget_km": 2}, None, report="short").worklist
        shown = [work.translated(frame.reset_index()) for frame in (work.decision, work.predictions)]
    assert all(map(language.is_chinese, [work.headline, *work.remarks, *work.record, *shown[0].columns]))
    assert set(work.decision.work) == {"tamp", "adjust the fasteners"}
    assert work.decision.running_km.iloc[-1] == 2
    listed = work.predictions
    assert not np.isinf(listed.select_dtypes("number")).any(axis=None)
    passing = listed[listed.status == "passing"]
    assert ((passing.risk >= 0.5) == (passing.days_to_limit <= 62)).all()


@pytest.mark.parametrize(("limit", "budget", "sites"), [(15, 0.1, 0), (30, None, 0), (15, 0.4, 2)])
def test_segments_without_a_mileage(tmp_path, limit, budget, sites):
    readings({"a": [13, 15.5], "b": [14, 14.2], "007": [12, 12.1]}).to_csv(path := tmp_path / "a.csv", index=False)
    data = {"path": str(path), "limit": limit}
    work = Run("track", 0, data, {}, {"budget_km": budget}, None, report="short").worklist
    assert work.decision.place.tolist() == ["a", "b"][:sites]
    assert ("starting with a." in work.headline) == bool(sites)
    assert "untested" in work.record[0]


def test_the_papers_model_can_make_the_list():
    data = {"simulate": {"segments": 80, "inspections": 10}}
    ours, papers = (
        Run("track", 0, data, {"predict_with": name}, {}, None, report="short").worklist.predictions.set_index(
            "segment"
        )
        for name in ("recommended", "paper")
    )
    assert 0.7 < ours.risk.corr(papers.risk) < 0.999


@pytest.mark.parametrize(("limit", "warnings"), [(20, 0), (150, 1)])
def test_a_limit_far_above_every_reading_is_questioned(tmp_path, limit, warnings):
    values = {f"s{i}": [9 + i / 2, 9.2 + i / 2, 9.5 + i / 2] for i in range(8)}
    readings(values).rename(columns={"value": "tqi"}).to_csv(tmp_path / "tqi.csv", index=False)
    run = Run("track", 0, {"path": str(tmp_path / "tqi.csv"), "limit": limit}, {}, {}, None, report="short")
    assert run.worklist.decision.empty
    assert len(run.ledger.warnings) == warnings
