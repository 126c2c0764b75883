import numpy as np
import pytest
from scipy.io import wavfile

from railfault import InputError, settings, vibration
from railfault.comparison import Comparison
from railfault.tables import Ledger
from railfault.vibration import evaluation, simulate
from railfault.vibration.worklist import worklist
from railfault.vibration.worklist.verdicts import is_abnormal


def run(model=None, **data):
    data = {key: str(value) if key in ("path", "new") else value for key, value in data.items()}
    config = settings.resolve("vibration", data=data, model=model or {})
    ledger = Ledger()
    loaded = vibration.load(config.data, ledger=ledger)
    entrants = evaluation.models(loaded, config.model)
    wanted = {
        name: entrant for name, entrant in entrants.items() if entrant.role in ("naive", config.model.predict_with)
    }
    comparison = Comparison(evaluation.task(loaded, config.evaluation, 0)).add_all(wanted)
    return worklist(loaded, config, comparison, ledger), ledger


def record(path, cycles, rate=7680):
    path.parent.mkdir(exist_ok=True)
    wavfile.write(path, rate, (cycles.ravel() / 1000).astype(np.float32))


def engine(seed, count, rpm=900, state="normal"):
    data = simulate(seed, normal=count, per_fault=count, rpm=rpm)
    return data.cycles[data.table.state == state]


def test_each_recording_is_judged_at_its_own_speed_or_not_at_all(tmp_path):
    for rpm in (900, 1500):
        record(tmp_path / f"known/normal_{rpm}rpm.wav", engine(0, 30, rpm), rpm * 1024 // 120)
        record(tmp_path / f"new/b_{rpm}rpm.wav", engine(1, 10, rpm, "misfire"), rpm * 1024 // 120)
    for rpm in (900, 1200):
        record(tmp_path / f"new/a_{rpm}rpm.wav", engine(2, 10, rpm), rpm * 1024 // 120)
    work, _ = run(path=tmp_path / "known", new=tmp_path / "new")
    assert dict(zip(work.decision.recording, work.decision.verdict)) == {
        "b_900rpm.wav": "abnormal",
        "b_1500rpm.wav": "abnormal",
        "a_1200rpm.wav": "cannot judge",
        "a_900rpm.wav": "normal",
    }
    unjudged = work.predictions.recording == "a_1200rpm.wav"
    assert work.predictions.alarm.isna().equals(unjudged)
    assert (work.predictions.flag != "").equals(unjudged)
    assert "of 30 normal ones" in work.record[0]


@pytest.mark.parametrize("predict_with", ["recommended", "paper"])
def test_the_band_of_an_added_tone_is_named(tmp_path, predict_with):
    record(tmp_path / "normal.wav", engine(0, 30))
    record(tmp_path / "today.wav", engine(1, 4) + 30 * np.sin(2 * np.pi * 2640 * np.arange(1024) / 7680))
    work, _ = run({"predict_with": predict_with}, path=tmp_path / "normal.wav", new=tmp_path / "today.wav", rpm=900)
    assert work.decision.loc[0, ["verdict", "band_low_hz", "band_high_hz"]].tolist() == ["abnormal", 2400, 2880]
    assert work.predictions.time_s[2] == round(2 * 120 / 900, 6)  # to the microsecond


def test_no_band_lies_above_half_the_sample_rate(tmp_path):
    noise = np.random.default_rng(0).normal(size=(2, 8000))
    record(tmp_path / "normal.wav", noise[0], 2000)
    record(tmp_path / "new/tone.wav", noise[1] + 3 * np.sin(2 * np.pi * 930 * np.arange(8000) / 2000), 2000)
    record(tmp_path / "new/faster.wav", noise[1], 8000)
    work, _ = run(path=tmp_path / "normal.wav", new=tmp_path / "new", rpm=900)
    assert work.predictions.band_high_hz.max() == 1000
    assert work.decision.loc[0, ["recording", "band_low_hz"]].tolist() == ["tone.wav", 875]
    assert work.decision.loc[1, ["verdict", "flag"]].tolist() == ["cannot judge", "sample rate not learnt"]


def test_a_spike_is_named_and_decides_nothing(tmp_path):
    normal, healthy = engine(0, 30), engine(1, 10)
    normal[[2, 9, 20], 950] = healthy[[4, 7], 100] = 1500
    record(tmp_path / "normal.wav", normal)
    record(tmp_path / "new/a.wav", healthy)
    record(tmp_path / "new/b.wav", engine(2, 3, state="misfire"))
    work, ledger = run(path=tmp_path / "normal.wav", new=tmp_path / "new", rpm=900)
    assert any("normal.wav: a spike in cycle(s) 3, 10, 21," in warning for warning in ledger.warnings)
    assert work.decision[["verdict", "flag"]].to_numpy().tolist() == [["abnormal", ""], ["normal", "spike"]]


def test_the_record_says_whether_its_rate_is_from_another_recording(tmp_path):
    record(tmp_path / "known/normal_1.wav", engine(0, 14))
    assert "expect more false alarms" in run(path=tmp_path / "known", rpm=900)[0].record[-1]
    record(tmp_path / "known/normal_2.wav", 3 * engine(1, 14))
    said = run(path=tmp_path / "known", rpm=900)[0].record
    assert "14 of 14 normal" in said[0]
    assert "14 of those false alarms are in normal_2.wav" in said[-1]
    record(tmp_path / "known/normal_2.wav", engine(1, 14))
    assert "expect about that rate" in run(path=tmp_path / "known", rpm=900)[0].record[-1]


def test_a_recording_with_no_usable_cycle_is_not_passed_over(tmp_path):
    record(tmp_path / "known.wav", engine(0, 11))
    record(tmp_path / "new/dead.wav", np.ones((5, 1024)), 8000)
    record(tmp_path / "new/short.wav", engine(1, 1)[:, :500])
    record(tmp_path / "new/failing.wav", np.r_[engine(1, 6), np.zeros((6, 1024))])
    work, ledger = run(path=tmp_path / "known.wav", new=tmp_path / "new", rpm=900)
    assert "Cannot judge: dead.wav; short.wav." in work.headline
    assert "failing.wav: a flat cycle. 6 of 12 cycles could not be used." in ledger.warnings


def test_a_slow_shafts_cycles_get_the_points_to_hold_what_has_changed(tmp_path):
    rng = np.random.default_rng(0)
    ringing = np.sin(2 * np.pi * 1700 * np.arange(16_000) / 4000)  # 1,024 points reach 1,024 Hz at 240 r/min
    record(tmp_path / "known.wav", rng.normal(size=22_000), 4000)
    record(tmp_path / "new/healthy.wav", rng.normal(size=16_000), 4000)
    data = {"path": str(tmp_path / "known.wav"), "new": str(tmp_path / "new"), "rpm": 240}
    assert vibration.load(settings.resolve("vibration", data=data).data).cycles.shape == (11, 1024)
    record(tmp_path / "new/ringing.wav", rng.normal(size=16_000) + 2 * ringing, 4000)
    work, _ = run(**data)
    assert work.decision.verdict.tolist() == ["abnormal", "normal"]
    assert work.remarks[0].startswith("ringing.wav: 1,500 to 1,750 Hz changed most, by +")


@pytest.mark.parametrize(
    ("normal", "faulty"),
    [
        (["normal", "normal_day2", "loaded_healthy_3"], ["misfire", "rubbing_normal_load", "normal_load_outer_race"]),
        (["正常", "正常_满载", "空载正常", "二号机无故障"], ["不正常", "轴承剥落", "正常转速_内圈"]),
        (["pump_ok"], ["pump_not_ok", "pump_no_good"]),
    ],
)
def test_every_name_that_says_normal_is_normal(tmp_path, normal, faulty):
    for seed, name in enumerate(normal + faulty):
        record(tmp_path / f"{name}.wav", np.random.default_rng(seed).normal(size=1024))
    data = vibration.read(tmp_path, rpm=900)
    assert set(data.groups[data.y == 0]) == {f"{name}.wav" for name in normal}


def test_a_file_named_for_a_fault_is_not_learnt_as_normal(tmp_path):
    for name in ("monday", "outer_race_fault"):
        record(tmp_path / f"{name}.wav", engine(0, 1))
    with pytest.raises(InputError, match="Which of these states is normal: monday, outer_race_fault"):
        vibration.read(tmp_path, rpm=900)


def test_few_cycles_can_judge_but_cannot_be_tested(tmp_path):
    record(tmp_path / "normal.wav", engine(0, 7))
    record(tmp_path / "today.wav", 10 * engine(1, 3))
    with pytest.raises(InputError, match="12 different normal cycles at one speed are needed; there are 7"):
        run(path=tmp_path / "normal.wav", rpm=900)
    work, _ = run(path=tmp_path / "normal.wav", new=tmp_path / "today.wav", rpm=900)
    assert work.decision.verdict.tolist() == ["abnormal"]
    assert "could not be tested" in work.record[0]


@pytest.mark.parametrize(
    ("cycles", "alarms", "far", "expected"),
    [(37, 4, 0, False), (37, 8, 0, True), (9, 3, 0, True), (1, 1, 0, True), (100, 1, 1, False), (100, 2, 2, True)],
)
def test_a_verdict_needs_more_than_chance(cycles, alarms, far, expected):
    assert is_abnormal(cycles, alarms, far, 0.01) == expected


@pytest.mark.parametrize(
    ("row", "column", "value"),
    [
        (3000, "vibration", "1500"),
        (3000, "vibration", "150"),
        (43_000, "vibration", "-9e9"),
        (9000, "rpm", "9000"),
        (9000, "time (s)", "117.1875"),
        (9000, "state", "nromal"),
    ],
)
def test_one_mistyped_cell_leaves_the_alarms_or_is_named(tmp_path, row, column, value):
    files = vibration.example()
    files["vibration_new.csv"].to_csv(tmp_path / "new.csv", index=False)
    corrupt = files["vibration.csv"].astype({column: str})
    corrupt.loc[row, column] = value
    corrupt.to_csv(tmp_path / "known.csv", index=False)
    try:
        work, ledger = run(path=tmp_path / "known.csv", new=tmp_path / "new.csv")
    except InputError as refusal:
        assert str(row + 2) in str(refusal)
        return
    alarms = work.predictions.cycle[work.predictions.alarm.fillna(0) == 1]
    assert alarms.tolist() == [7, 8, 9] or any(f"row {row + 2}" in warning for warning in ledger.warnings)


def test_a_failing_sensor_is_flagged_and_is_not_taken_for_a_verdict(tmp_path):
    healthy = engine(1, 20)
    hiss = np.random.default_rng(0).normal(0, 0.05, healthy.shape)
    recordings = {
        "dies": np.r_[healthy[:6], np.zeros((14, 1024))],
        "drops_out": np.where(np.abs(np.arange(1024) - 700) < 40, 0, healthy),
        "hiss": hiss,
        "blinks": np.r_[healthy[:17], hiss[:3]],
        "clipped": healthy.clip(-15, 15),
        "misfires_and_dies": np.r_[engine(2, 6, state="misfire"), np.zeros((14, 1024))],
    }
    record(tmp_path / "known.wav", engine(0, 30))
    for name, cycles in recordings.items():
        record(tmp_path / f"new/{name}.wav", cycles)
    work, _ = run(path=tmp_path / "known.wav", new=tmp_path / "new", rpm=900)
    assert {line.recording: (line.verdict, line.flag) for line in work.decision.itertuples()} == {
        "dies.wav": ("cannot judge", "cycles left out"),
        "drops_out.wav": ("cannot judge", "signal lost"),
        "hiss.wav": ("cannot judge", "signal lost"),
        "blinks.wav": ("normal", "signal lost"),
        "clipped.wav": ("abnormal", "clipped"),
        "misfires_and_dies.wav": ("abnormal", "cycles left out"),
    }
