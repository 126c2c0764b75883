import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat, wavfile

from railfault import InputError, limits, vibration
from railfault.tables import Ledger

# Small cycles keep these tests quick: 64 points at 480 Hz and 900 r/min.
CYCLES = np.random.default_rng(0).normal(size=(6, 64)).round(3)
SIGNAL, TIME = CYCLES.ravel(), np.arange(384) / 480
STATES = ["正常"] * 4 + ["失火"] * 2
WIDE = pd.DataFrame(CYCLES).add_prefix("x")
LONG = pd.DataFrame({"time": TIME, "vibration": SIGNAL, "rpm": 900})


def read(path, columns=None, **options):
    ledger = Ledger()
    return vibration.read(path, columns, **{"points": 64, "ledger": ledger} | options), ledger


def csv(folder, frame, name="a.csv", **options):
    frame.to_csv(folder / name, index=False, **options)
    return folder / name


def same(data, expected=CYCLES, tolerance=1e-5):
    np.testing.assert_allclose(data.cycles, expected, atol=tolerance)


RECORDINGS = {
    "plain.csv": lambda path: LONG.to_csv(path, index=False),
    "shuffled.csv": lambda path: LONG.sample(frac=1, random_state=0).to_csv(path, index=False),
    "repeated row.csv": lambda path: pd.concat([LONG, LONG[5:6]]).to_csv(path, index=False),
    "振动 900rpm.csv": lambda path: pd.DataFrame({"时间(ms)": 1000 * TIME, "加速度(m/s²)": SIGNAL}).to_csv(
        path, index=False, sep=";", decimal=",", encoding="gb18030"
    ),
    "book.xlsx": lambda path: LONG.to_excel(path, index=False, startrow=2),
    "variables.mat": lambda path: savemat(path, {"X097_DE": SIGNAL[:, None], "Fs": 480, "rpm": 900}),
    "sound.mat": lambda path: savemat(path, {"y": SIGNAL, "Fs": 480, "rpm": 900}),
    "struct.mat": lambda path: savemat(path, {"run": {"signal": SIGNAL, "t": TIME, "speed": 900}}),
    "arrays.npz": lambda path: np.savez(path, signal=SIGNAL, sample_rate=480, rpm=900),
    "float_900rpm.wav": lambda path: wavfile.write(path, 480, SIGNAL.astype("f")),
    "stereo_900rpm.wav": lambda path: wavfile.write(path, 480, np.c_[SIGNAL, SIGNAL].astype("f")),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_in_any_form_gives_the_same_cycles(tmp_path, name):
    RECORDINGS[name](tmp_path / name)
    data, _ = read(tmp_path / name)
    same(data)
    assert (data.sample_rate, data.y.sum(), set(data.groups)) == (480, 0, {name})


LABELLED = {
    "rows.csv": lambda path: WIDE.assign(状态=STATES).to_csv(path, index=False),
    "numbered.csv": lambda path: pd.DataFrame(CYCLES).assign(label=[0, 0, 0, 0, 1, 1]).to_csv(path),
    "shuffled.csv": lambda path: (
        WIDE.assign(state=STATES, cycle=range(8, 14)).iloc[::-1, ::-1].to_csv(path, index=False)
    ),
    "long.csv": lambda path: pd.DataFrame(
        {"循环": np.arange(6).repeat(64), "振动": SIGNAL, "状态": np.repeat(STATES, 64)}
    ).to_csv(path, index=False),
    "recordings.csv": lambda path: LONG.assign(state=np.repeat(STATES, 64)).to_csv(path, index=False),
    "arrays.npz": lambda path: np.savez(path, X=CYCLES, y=[0, 0, 0, 0, 1, 1]),
    "columns.mat": lambda path: savemat(path, {"cycles": CYCLES.T, "labels": np.array(STATES, object)}),
}


@pytest.mark.parametrize("name", LABELLED)
def test_states_come_from_a_column(tmp_path, name):
    LABELLED[name](tmp_path / name)
    data, _ = read(tmp_path / name)
    same(data)
    assert data.y.tolist() == [0, 0, 0, 0, 1, 1]


@pytest.mark.parametrize("header", [False, True])
def test_bare_numbers_are_cycles(tmp_path, header):
    data, _ = read(csv(tmp_path, pd.DataFrame(CYCLES), header=header))
    same(data)
    assert data.sample_rate is None


def test_a_cycle_is_never_taken_for_the_header(tmp_path):
    for states in (STATES, [0, 0, 0, 0, 1, 1]):
        path = csv(tmp_path, WIDE.assign(state=states), header=False)
        with pytest.raises(InputError, match=r"no header row.*65.*data\.columns\.state="):
            read(path)
        data, _ = read(path, {"state": 65})
        same(data)
        assert data.y.tolist() == [0, 0, 0, 0, 1, 1]


def test_a_bare_column_needs_its_rate_to_be_cut_by_speed(tmp_path):
    path = csv(tmp_path, pd.Series(SIGNAL), header=False)
    with pytest.raises(InputError, match=r"data\.sample_rate=HERTZ"):
        read(path, rpm=900)
    same(read(path, sample_rate=480, rpm=900)[0])


def test_the_users_own_columns_are_kept(tmp_path):
    data, _ = read(csv(tmp_path, WIDE.assign(机车号=["007"] * 6, 温度=80)))
    same(data)
    assert data.table.loc[0, ["机车号", "温度"]].tolist() == ["007", "80"]


@pytest.mark.parametrize(
    "names",
    [
        ("正常/1.npy", "失火/1.npy"),
        ("900rpm/OK/a.csv", "900rpm/leak/a.npy"),
        ("normal_01.npy", "misfire_02.npy"),
        ("0/a.npy", "1/a.npy"),
    ],
)
def test_states_come_from_folders_or_file_names(tmp_path, names):
    for name, cycles in zip(names, (CYCLES[:4], CYCLES[4:])):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / name, cycles) if name.endswith("npy") else np.savetxt(tmp_path / name, cycles, delimiter=",")
    data, _ = read(tmp_path)
    np.testing.assert_allclose(data.cycles[np.argsort(data.y, kind="stable")], CYCLES)
    assert data.y.sum() == 2


def test_numbered_files_are_not_states(tmp_path):
    for i in range(2):
        np.save(tmp_path / f"{i}.npy", CYCLES[3 * i : 3 * i + 3])
    assert not read(tmp_path)[0].y.any()


def test_an_unknown_normal_state_must_be_named(tmp_path):
    path = csv(tmp_path, WIDE.assign(state=[1, 1, 1, 1, -1, -1]))
    with pytest.raises(InputError, match=r"normal: 1, -1\? .* data\.normal=STATE"):
        read(path)
    assert read(path, normal="1")[0].y.tolist() == [0, 0, 0, 0, 1, 1]
    assert not read(path, normal="all")[0].y.any()
    assert not read(path, labelled=False)[0].y.any()


def test_two_possible_signals_must_be_told_apart(tmp_path):
    path = csv(tmp_path, pd.DataFrame({"time": TIME, "ch1": -SIGNAL, "ch2": SIGNAL}))
    with pytest.raises(InputError, match=r"ch1, ch2.*data\.columns\.signal="):
        read(path, rpm=900)
    same(read(path, {"signal": "ch2"}, rpm=900)[0])


def test_whole_numbers_of_any_width_are_one_scale(tmp_path):
    for kind, zero, scale in [("u1", 128, 2**7), ("i2", 0, 2**15), ("i4", 0, 2**31)]:
        wavfile.write(tmp_path / "a.wav", 480, np.rint(SIGNAL / 5 * scale + zero).astype(kind))
        same(read(tmp_path / "a.wav", rpm=900)[0], CYCLES / 5, 0.005)


def test_a_tachometer_channel_sets_the_cycles_and_a_lost_pulse_is_reported(tmp_path):
    turns = np.arange(4000) / 200 - 0.5
    pulses = (turns % 1 < 0.1) & (turns // 1 != 9)
    wavfile.write(tmp_path / "a.wav", 3000, np.c_[np.sin(2 * np.pi * turns), pulses].astype("f"))
    with pytest.raises(InputError, match="2 channels"):
        read(tmp_path / "a.wav")
    data, ledger = read(tmp_path / "a.wav", {"tachometer": 2})
    same(data, np.tile(np.sin(2 * np.pi * np.arange(64) / 32), (8, 1)), 0.03)
    assert data.table.rpm.tolist() == pytest.approx([900] * 8)
    assert ledger.left_out.row.tolist() == [5]
    with pytest.raises(InputError, match="pulses_per_rev"):
        read(tmp_path / "a.wav", {"tachometer": 2}, rpm=300)


def test_a_logged_speed_is_followed(tmp_path):
    t = np.arange(3000) / 3000
    frame = pd.DataFrame({"t": t, "acc": np.sin(2 * np.pi * (15 * t + 2 * t**2)), "转速": 60 * (15 + 4 * t)})
    same(read(csv(tmp_path, frame))[0], np.tile(np.sin(2 * np.pi * np.arange(64) / 32), (8, 1)), 0.05)


@pytest.mark.parametrize("blank", [False, True])
def test_a_gap_costs_its_cycle_and_every_row_is_accounted_for(tmp_path, blank):
    frame = LONG[:-10].assign(vibration=LONG.vibration.drop(160)) if blank else LONG[:-10].drop(160)
    data, ledger = read(csv(tmp_path, frame))
    same(data, CYCLES[[0, 1, 3, 4]])
    assert data.table.cycle.tolist() == [1, 2, 4, 5]
    assert ledger.sources["rows used"].tolist() == [4 * 64]
    assert ledger.left_out.groupby("reason").row.min().to_dict() == {
        "a gap in the cycle": 130,
        "not part of a whole cycle": 321 + blank,
    }


def test_flat_short_and_clipped_recordings_are_reported(tmp_path):
    for name, signal in {"flat": np.ones(128), "short": SIGNAL[:50], "clipped": SIGNAL.clip(-1, 1)}.items():
        np.save(tmp_path / f"{name}.npy", signal)
    data, ledger = read(tmp_path, sample_rate=480, rpm=900)
    assert set(data.groups) == {"clipped.npy"}
    assert ledger.left_out.reason.tolist() == ["a flat cycle"] * 2 + ["shorter than one working cycle"]
    assert any("clipped.npy looks clipped" in note for note in ledger.notes)
    with pytest.raises(InputError, match="shorter than one working cycle"):
        read(tmp_path / "short.npy", sample_rate=480, rpm=900)


def test_a_bad_value_is_named(tmp_path):
    frame = LONG.astype(object)
    frame.loc[7, "vibration"] = "oops"
    with pytest.raises(InputError, match=r"a\.csv, row 9, column vibration"):
        read(csv(tmp_path, frame))


def test_a_clock_that_starts_again_is_refused(tmp_path):
    with pytest.raises(InputError, match="repeats an earlier time"):
        read(csv(tmp_path, LONG.assign(time=np.tile(TIME[:192], 2))))


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "a.wav"])
def test_no_pickle_is_loaded(tmp_path, name):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    (tmp_path / name).write_bytes(pickle.dumps(Trap()))
    with pytest.raises(InputError, match="cannot be read"):
        read(tmp_path / name)
    assert not (tmp_path / "sprung").exists()


def test_an_array_is_refused_by_its_unpacked_size(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORDING_BYTES", 10**5)
    np.savez_compressed(tmp_path / "a.npz", signal=np.zeros(10**5))
    savemat(tmp_path / "a.mat", {"run": {"signal": np.zeros(10**5)}}, do_compression=True)
    for name in ("a.npz", "a.mat"):
        with pytest.raises(InputError, match="above the limit"):
            read(tmp_path / name)


def test_the_example_files_read_as_they_are(tmp_path):
    known, new = (vibration.read(csv(tmp_path, frame, name)) for name, frame in vibration.example().items())
    assert (np.bincount(known.y).tolist(), known.sample_rate, len(new.y)) == ([40, 6], 7680, 9)


def test_cycles_are_ordered_by_their_dates_and_an_empty_state_column_is_none(tmp_path):
    dated = WIDE.assign(date=[f"{day}.05.2024" for day in range(13, 19)], state="")
    same(read(csv(tmp_path, dated[::-1]))[0])


def test_a_stray_state_in_a_recording_costs_only_its_cycle(tmp_path):
    data, ledger = read(csv(tmp_path, LONG.assign(state=["normal."] + ["normal"] * 382 + ["nromal"])))
    same(data, CYCLES[:5])
    assert ledger.left_out.iloc[-1].tolist()[2:] == [385, "shorter than one working cycle"]


def test_a_state_written_only_when_it_changes(tmp_path):
    states = {0: "正常", 300: "失火"}
    lines = [f"{np.sin(i):.3f},{states.get(i, '')}" for i in range(600)]
    (tmp_path / "a.csv").write_text("\n".join(["振动,状态", *lines]), encoding="utf-8")
    assert vibration.read(tmp_path / "a.csv", sample_rate=1000, rpm=1200).y.tolist() == [0, 0, 0, 1, 1, 1]
