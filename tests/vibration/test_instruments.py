"""Recordings laid out as instruments and public collections write them. The samples are made up."""

import os
import struct
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat, wavfile

from railfault import InputError, vibration
from railfault.tables import Ledger

# 64 points a cycle at 480 Hz and 900 r/min, so that the right cycles are the samples themselves.
CYCLES = np.random.default_rng(0).normal(size=(6, 64)).round(3)
SIGNAL, TIME, COUNT = CYCLES.ravel(), np.arange(384) / 480, range(384)
OTHER = SIGNAL[::-1]


def read(path, columns=None, **options):
    ledger = Ledger()
    return vibration.read(path, columns, points=64, ledger=ledger, **options), ledger


def lines(*columns, sep=","):
    cells = [[column] * 384 if isinstance(column, str | int) else column for column in columns]
    return "".join(sep.join(map(str, row)) + "\n" for row in zip(*cells))


def save(folder, text, name="a.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def same(data, expected=CYCLES):
    np.testing.assert_allclose(data.cycles, expected, atol=2e-3)


STEP = f"{1 / 480:.9e}"
SEGMENT = (
    f"Channels\t2\t\t\nSamples\t192\t192\t\nDate\t2024/03/01\t2024/03/01\t\nTime\t10:00:02.5\t10:00:02.5\t\n"
    f"Y_Unit_Label\tg\tg\t\nX_Dimension\tTime\tTime\t\nX0\t0.0E+0\t0.0E+0\t\nDelta_X\t{STEP}\t{STEP}\t\n"
    "***End_of_Header***\t\t\t\nX_Value\tfront\trear\tComment\n"
)
LABVIEW = "LabVIEW Measurement\t\nSeparator\tTab\nTime_Pref\tRelative\n***End_of_Header***\t\n\t\n" + SEGMENT
BLOCKS = lines("", SIGNAL, OTHER, sep="\t").splitlines(keepends=True)
BESIDE = ["Record Length,384,Points", f"Sample Interval,{STEP},s", "Source,CH1,", ",,", "Vertical Units,V,"] + [
    ",,"
] * 379
STATES_ITS_RATE = {
    "LabVIEW": (LABVIEW + "".join(BLOCKS), "front"),
    "LabVIEW, decimal commas": ((LABVIEW + lines(TIME, SIGNAL, OTHER, sep="\t")).replace(".", ","), "front"),
    "LabVIEW, two segments": (LABVIEW + "".join(BLOCKS[:192]) + "\n" + SEGMENT + "".join(BLOCKS[192:]), "2"),
    "Rigol": (f"X,CH1,Start,Increment,\nSequence,Volt,-0.4,{STEP}\n" + lines(COUNT, SIGNAL, ""), None),
    "Rigol, times": ("X,CH1,CH2,\nSecond,Volt,Volt,\n" + lines(TIME, SIGNAL, OTHER, ""), "CH1"),
    "Tektronix": (
        f"Model,MSO58\n\nHorizontal Units,s\nSample Interval,{STEP}\nLabel,vibration\nTIME,CH1\n" + lines(TIME, SIGNAL),
        None,
    ),
    "Tektronix, settings beside": (lines(BESIDE, TIME - 0.4, SIGNAL, ""), None),
    "Keysight": ("x-axis,1,2\nsecond,Volt,Volt\n" + lines(TIME, SIGNAL, OTHER), "1"),
    "PicoScope": ("Time,Channel A\n(us),(mV)\n\n" + lines(TIME * 1e6, SIGNAL), None),
    "Siglent": ("Record Length,Analog:384\nSource,CH1\nSecond,Value\n" + lines(TIME, SIGNAL), None),
    "nanoseconds": ("t_ns,ch1\n" + lines(TIME * 1e9, SIGNAL), None),
    "full-width digits": ("time,acc\n" + lines(TIME, SIGNAL).replace("0", "０", 3), None),
    "a clock": ("time,ch1\n" + lines([f"10:00:{t:09.6f}" for t in TIME], SIGNAL), None),
    "a rate over bare samples": ("采样频率：0.48 kHz\n" + lines(SIGNAL), None),
    "settings on one line": ("# fs=480 gain=2\n# sample value\n" + lines(COUNT, SIGNAL, sep=" "), None),
    "a long preamble": (
        "".join(f"gain {i},2\n" for i in range(60)) + "Sample rate (Hz),480\n" + lines(COUNT, SIGNAL),
        None,
    ),
    "aligned by spaces": ("Time (ms)   Accel (g)\n" + lines("", (TIME * 1e3).round(5), SIGNAL, sep="   "), None),
    "part of a header": (
        "time,Horizontal_vibration_signals,Vertical_vibration_signals\n" + lines(TIME, SIGNAL, OTHER),
        "horizontal",
    ),
    "x, y and z": ("time,x,y,z\n" + lines(TIME, OTHER, -OTHER, SIGNAL), "z"),
}


@pytest.mark.parametrize("form", STATES_ITS_RATE)
def test_a_file_that_states_its_rate(tmp_path, form):
    text, signal = STATES_ITS_RATE[form]
    data, ledger = read(save(tmp_path, text), {"signal": signal}, rpm=900)
    same(data)
    assert (data.table.source_rate[0], ledger.warnings) == (pytest.approx(480), [])


NEEDS_ITS_RATE = {
    "channel settings": (
        "Title:\trig\nLegend\ta\tb\nOn/Off\tON\tON\nVolts/Unit\t1\t1\n\nData\n" + lines(OTHER, SIGNAL, "", sep="\t"),
        2,
    ),
    "a clock in four columns": (lines(9, 39, 39, (TIME * 1e6).round(), SIGNAL, OTHER, sep=";"), 5),
    "26 columns": (lines(1, COUNT, SIGNAL, *[OTHER] * 23, " ", sep=" "), 3),
    "spaces and decimal commas": (lines(SIGNAL, OTHER, sep=" ").replace(".", ","), 1),
}


@pytest.mark.parametrize("form", NEEDS_ITS_RATE)
def test_columns_by_number_in_a_folder_without_extensions(tmp_path, form):
    text, signal = NEEDS_ITS_RATE[form]
    save(tmp_path, text, "2004.02.12.10.32.39")
    save(tmp_path, "Terms of use", "LICENSE")
    with pytest.raises(InputError, match=r"data\.columns\.signal=NUMBER"):
        read(tmp_path, rpm=900, sample_rate=480)
    same(read(tmp_path, {"signal": signal}, rpm=900, sample_rate=480)[0])


def test_whole_numbers_with_a_space_between_are_two_channels(tmp_path):
    counts = (512 + 100 * CYCLES).astype(int)
    path = save(tmp_path, lines(counts.ravel(), 512, sep=" "))
    same(read(path, {"signal": 1}, rpm=900, sample_rate=480)[0], counts)


def test_a_file_with_fewer_numbered_columns_is_not_the_same_sensor(tmp_path):
    save(tmp_path, lines(9, 39, SIGNAL, OTHER), "acc_1.csv")
    save(tmp_path, lines(9, 39, 70 + OTHER[:100]), "temp_1.csv")
    data, ledger = read(tmp_path, {"signal": 3})
    same(data)
    assert set(ledger.left_out.file) == {"temp_1.csv"}


def test_each_file_has_its_own_units(tmp_path):
    save(tmp_path, "Time,A\n(ms),(V)\n" + lines(TIME * 1e3, SIGNAL), "a.csv")
    path = save(tmp_path, "Time,A\n(s),(mV)\n" + lines(TIME, SIGNAL * 1e3), "b.csv")
    known, _ = read(tmp_path, rpm=900, sample_rate=1000)
    same(known, np.tile(CYCLES, (2, 1)))
    same(read(path, rpm=900, like=known)[0])


def test_times_that_are_not_seconds_are_asked_about(tmp_path):
    with pytest.raises(InputError, match=r"do not look like seconds.*time \(ms\)"):
        read(save(tmp_path, "time,acc\n" + lines(TIME * 1e3, SIGNAL)), rpm=900)


@pytest.mark.parametrize(
    ("head", "speed"),
    [
        ("speed (km/h),acc\n", 160),
        ("speed,acc\nkm/h,g\n", 160),
        ("speed,acc\n", 160),
        ("转速(Hz),acc\n", 15),
        ("Shaft speed: 900 rpm\nload,acc\n", 5),
    ],
)
def test_only_the_shaft_has_the_speed(tmp_path, head, speed):
    path = save(tmp_path, head + lines(speed, SIGNAL))
    same(read(path, rpm=900 if speed == 160 else 1234, sample_rate=480)[0])


def test_pulses_under_the_name_of_speed(tmp_path):
    pulses = np.arange(384) % 32 == 1
    data, ledger = read(save(tmp_path, "speed,acc\n" + lines(5 * pulses, SIGNAL)), sample_rate=480)
    assert data.table.rpm.tolist() == pytest.approx([900] * 5)
    assert "taken as the tachometer" in ledger.notes[0]
    path = save(tmp_path, "speed,acc\n" + lines(4095 * pulses, SIGNAL))
    with pytest.raises(InputError, match=r"data\.columns\.tachometer=speed"):
        read(path, sample_rate=480)
    assert len(read(path, {"tachometer": "speed"}, sample_rate=480)[0].y) == 5


def serial(number, signal=SIGNAL, rpm=900):
    found = {f"X{number:03}_DE_time": signal[:, None], f"X{number:03}_FE_time": -signal[:, None]}
    return found | ({f"X{number:03}RPM": rpm} if rpm else {})


def test_variables_with_serial_numbers(tmp_path):
    savemat(tmp_path / "97.mat", serial(97))
    savemat(tmp_path / "99.mat", serial(99) | serial(100, OTHER, 450) | {"ans": OTHER[:20]})
    with pytest.raises(InputError, match=r"data\.columns\.signal=DE_time or"):
        read(tmp_path, sample_rate=480)
    for part in ("DE", "DE_time"):
        data, _ = read(tmp_path, {"signal": part}, sample_rate=480)
        same(data, np.tile(CYCLES, (2, 1)))
        assert data.table.rpm.tolist() == pytest.approx([900] * 12)


def test_one_recording_without_a_speed_makes_windows_of_all(tmp_path):
    savemat(tmp_path / "B007_1.mat", serial(97, rpm=450))
    savemat(tmp_path / "Time_Normal_1.mat", serial(98, OTHER, 450) | serial(99, rpm=None))
    data, ledger = read(tmp_path, {"signal": "DE"}, sample_rate=480)
    same(data, np.tile(CYCLES, (2, 1)))
    assert (data.table.rpm.isna().all(), data.sample_rate, data.y.tolist()) == (True, 480, [1] * 6 + [0] * 6)
    assert "No speed is known for Time_Normal_1.mat" in ledger.warnings[-1]
    assert ledger.sources["rows used"].tolist() == [6, 6]
    same(read(tmp_path / "B007_1.mat", {"signal": "DE"}, sample_rate=480, like=data)[0])
    by_speed, _ = read(tmp_path / "B007_1.mat", {"signal": "DE"}, sample_rate=480)
    with pytest.raises(InputError, match=r"Add data\.rpm"):
        read(tmp_path, {"signal": "DE"}, sample_rate=480, like=by_speed)


def test_windows_last_equally_long_at_any_rate(tmp_path):
    for name, rate in (("a", 1920), ("b", 480)):
        wavfile.write(tmp_path / f"{name}.wav", rate, np.sin(2 * np.pi * 30 * np.arange(rate) / rate))
    data, _ = read(tmp_path)
    assert (len(data.y), set(data.table.source_rate)) == (14, {480})
    np.testing.assert_allclose(data.cycles[1:7], data.cycles[8:], atol=0.01)


def test_a_struct_with_the_rates_of_samples_and_shaft(tmp_path):
    savemat(
        tmp_path / "a.mat", {"BPFO": 81.1, "bearing": {"sr": 480, "rate": 15, "load": "270", "gs": SIGNAL[:, None]}}
    )
    same(read(tmp_path, sample_rate=1000)[0])


def test_a_list_of_named_channels_at_two_rates(tmp_path):
    def channels(*rows):
        return np.array([list(rows)], dtype=[(field, object) for field in ("Name", "Type", "Data", "Raster")])

    times = channels(("", 4, TIME[::16], "Mech"), ("", 4, TIME, "Host"))
    series = channels(
        ("force", 4, OTHER[::16], "Mech"),
        ("current", 4, OTHER, "Host"),
        ("speed", 4, np.full(24, 900.0), "Mech"),
        ("vibration_1", [4, 4], SIGNAL, "Host"),
    )
    about = {"Measurement": {"Status": "done", "Time": "10:00"}}
    savemat(tmp_path / "a.mat", {"N09_K001_1": {"Info": about, "X": times, "Y": series}})
    data, _ = read(tmp_path)
    same(data)
    assert data.table.rpm.tolist() == pytest.approx([900] * 6)
    same(read(tmp_path, {"signal": "current"})[0], OTHER.reshape(6, 64))


def matlab_object(name):
    """A variable of MATLAB's opaque class, as a datetime or a table is saved."""

    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + b"\0" * (-len(content) % 8)

    ids = element(6, struct.pack("<II", 13, 0)) + element(5, struct.pack("<ii", 6, 1)) + element(1, b"")
    ids += element(6, struct.pack("<6I", 0xDD000000, 2, 1, 1, 1, 1))
    names = b"".join(element(1, text) for text in (name, b"MCOS", b"datetime"))
    return element(14, element(6, struct.pack("<II", 17, 0)) + names + element(14, ids))


def test_matlab_objects_are_passed_over(tmp_path):
    for name, variables in (("a.mat", {"ch1": SIGNAL, "Tinterval": 1 / 480}), ("b.mat", {"fs": 480})):
        savemat(tmp_path / name, variables)
        with (tmp_path / name).open("ab") as stream:
            stream.write(matlab_object(b"started") + matlab_object(b"stopped"))
    same(read(tmp_path / "a.mat", rpm=900)[0])
    with pytest.raises(InputError, match="timetable"):
        read(tmp_path / "b.mat", rpm=900)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_name_in_gbk_gives_the_state(tmp_path):
    for state in ("正常", "内圈故障"):
        np.save(tmp_path / os.fsdecode(f"{state}.npy".encode("gbk")), CYCLES)
    assert read(tmp_path)[0].table.groupby("state").abnormal.all().to_dict() == {"正常": False, "内圈故障": True}
    same(read(tmp_path / "内圈故障.npy")[0])


def mistyped(folder, row, column, value):
    frame = pd.DataFrame({"time": TIME, "vibration": SIGNAL, "rpm": 900.0})
    frame.loc[row, column] = value
    frame.to_csv(folder / "a.csv", index=False)
    return folder / "a.csv"


def test_a_spike_is_named_and_not_learnt_but_is_judged(tmp_path):
    path = mistyped(tmp_path, 160, "vibration", 150)
    data, ledger = read(path)
    same(data, CYCLES[[0, 1, 3, 4, 5]])
    assert [text.split(":")[0] for text in ledger.warnings] == ["a.csv, row 162, column vibration"]
    assert read(path, labelled=False)[0].cycles.max() == pytest.approx(150)
    np.save(tmp_path / "a.npy", np.where(np.arange(384) == 160, 30000, 100 * SIGNAL).astype("i2"))
    data, ledger = read(tmp_path / "a.npy", rpm=900, sample_rate=480)
    assert (len(data.y), ledger.warnings[0].split(":")[0]) == (5, "a.npy, sample 161")


def test_a_faults_impulses_are_no_spikes(tmp_path):
    signal = np.random.default_rng(1).normal(size=6400)
    signal[500::1500] += [60, 80, 50, 70]
    data, ledger = read(save(tmp_path, "\n".join(map(str, signal))), rpm=900, sample_rate=480)
    assert (len(data.y), ledger.warnings) == (100, [])


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize(
    ("row", "column", "value"),
    [(160, "time", 33.3), (160, "time", 0.033), (0, "time", 9), (383, "time", 79), (160, "rpm", 90000), (0, "rpm", 90)],
)
def test_a_mistyped_time_or_speed_is_named_and_changes_nothing(tmp_path, row, column, value, labelled):
    data, ledger = read(mistyped(tmp_path, row, column, value), labelled=labelled)
    same(data)
    assert [text.split(":")[0] for text in ledger.warnings] == [f"a.csv, row {row + 2}, column {column}"]


def test_times_in_minutes_and_seconds_give_the_rate(tmp_path):
    signal = np.random.default_rng(0).normal(size=1000)
    rows = [f"07:{30 + i / 500:06.3f},{value:.3f},900" for i, value in enumerate(signal)]
    (tmp_path / "a.csv").write_text("\n".join(["time,Sensor [g],Drehzahl [1/min]", *rows]))
    table = read(tmp_path / "a.csv")[0].table
    assert len(table) == 15
    assert table.source_rate.unique().tolist() == [500]
