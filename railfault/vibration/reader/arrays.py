"""Recordings and cycles from WAV, NumPy and MATLAB files."""

import re
from collections.abc import Mapping
from os.path import commonprefix
from pathlib import Path

import numpy as np

from railfault import InputError
from railfault.language import tr
from railfault.tables import Ledger, header_key, values
from railfault.tables.headers import ambiguous_role, find_header, find_part, missing_role, override, words
from railfault.vibration.reader import channels
from railfault.vibration.reader.cycles import MIN_POINTS
from railfault.vibration.reader.headers import HERTZ, ROLES, SECONDS, bare, stated
from railfault.vibration.reader.sources import Source
from railfault.vibration.reader.variables import read_variables

Variables = dict[str, np.ndarray]
_SERIAL = re.compile(r"([A-Za-z]*)(\d{2,})(?=\D)")  # X097 in X097_DE_time


def array_source(
    path: Path, file: str, columns: Mapping[str, str], points: int, labelled: bool, ledger: Ledger
) -> Source:
    """A WAV, NumPy or MATLAB file. Variables fill roles as headers do; channels are called 1, 2, and so on."""
    variables = read_variables(path, file)
    names = _roles(variables, {role: name for role, name in columns.items() if not name.isdigit()}, file, ledger)
    given = {role: _numbers(variables[name], file, name, role) for role, name in names.items()}
    sound = path.suffix.lower() == ".wav"
    given |= _signals(given, columns, points, file, sound)
    if "rpm" in given:
        name = names.get("rpm") or columns["rpm"]
        speed = given.pop("rpm").astype(float)
        given = channels.shaft_speed(speed, _leaf(name), _unit(name), "rpm" in columns, file, ledger) | given
    source = _source(file, given)
    _set_rate(source, variables, names, given, ledger)
    if sound and source.signal.dtype.kind in "iu":
        source.full_scale = 2.0 ** (8 * source.signal.dtype.itemsize - 1)
        source.zero = source.full_scale * (source.signal.dtype.kind == "u")
    for position in channels.spikes(source.signal) if labelled else ():
        problem = tr("{file}, sample {sample:,}: {value:g} is far off the scale of the others. Its cycle is left out.")
        ledger.warn(problem.format(file=file, sample=position + 1, value=source.signal.flat[position]))
        source.signal = np.require(source.signal, np.result_type(source.signal, np.float32), "W")
        source.signal.flat[position] = np.nan
    return source


def _leaf(name: str) -> str:
    return name.rpartition(".")[2]


def _unit(name: str) -> str:
    return bare(values.unit_in(name))


def _roles(variables: Variables, chosen: Mapping[str, str], file: str, ledger: Ledger) -> dict[str, str]:
    """The variable for each role. Where several fit, it is the one that stands nearest to the signal."""
    found = {role: _typed(chosen[role], variables, role, file) for role in chosen}
    free = [name for name in variables if not any(name in names for names in found.values())]
    for role in [role for role in ROLES if role not in chosen and role not in ("signal", "cycle")]:
        fit = [name for name in free if _could_be(role, variables[name])]
        found[role] = [fit[i] for i in ROLES[role].candidates([header_key(_leaf(name)) for name in fit])]
        if role == "rpm":
            found[role] = found[role] or [x for x in fit if "rpm" in words(x).split() and variables[x].size == 1]
        free = [name for name in free if name not in found[role]]
    signal = _one_signal(found.pop("signal", []) or _guessed_signals(variables, free), variables, file, ledger)
    names = {"signal": signal}
    for role, candidates in found.items():
        candidates = [name for name in candidates if role in chosen or _goes_with(signal, name, role)]
        nearness = [len(commonprefix([name, signal])) for name in candidates]  # noqa: RUF071
        nearest = [name for name, near in zip(candidates, nearness) if near == max(nearness)]
        if not all(np.array_equal(variables[name], variables[nearest[0]]) for name in nearest[1:]):
            raise ambiguous_role(file, role, list(variables), nearest)
        names |= dict(zip([role], nearest))
    return names


def _typed(name: str, variables: Variables, role: str, file: str) -> list[str]:
    names = [other for other in variables if role != "signal" or variables[other].size > 1]
    found = find_header(name, names) or find_header(name, list(map(_leaf, names))) or find_part(name, names)
    if name and not found:
        raise missing_role(file, role, list(variables), name)
    return [names[i] for i in found]


def _could_be(role: str, value: np.ndarray) -> bool:
    is_number = value.dtype.kind in "iufb"
    if role in ("state", "recording"):
        return value.size > 0 and (role == "recording" or not is_number or channels.is_labels(value.ravel()))
    return is_number and value.size > (role in ("time", "tachometer"))


def _goes_with(signal: str, name: str, role: str) -> bool:
    """Not another recording's speed, nor a word in some far corner of a struct."""
    own, other = _SERIAL.match(signal), _SERIAL.match(name)
    if own and other and own[1] == other[1] and own[2] != other[2]:
        return False
    return role not in ("state", "recording") or signal.startswith(name.rpartition(".")[0])


def _guessed_signals(variables: Variables, free: list[str]) -> list[str]:
    series = [name for name in free if variables[name].dtype.kind in "iufc" and variables[name].size > 1]
    series = [name for name in series if variables[name].size >= MIN_POINTS] or series
    series = [name for name in series if not channels.is_clock(variables[name].real)] or series
    usual = [series[i] for i in ROLES["signal"].candidates([header_key(_leaf(name)) for name in series])]
    return usual or channels.named_vibration(series) or [name for name in series if name == "X"] or series


def _one_signal(candidates: list[str], variables: Variables, file: str, ledger: Ledger) -> str:
    """A saved workspace may also hold the recording before, under its own serial number."""
    kinds = {_SERIAL.sub("", name, 1).lstrip("_") if _SERIAL.match(name) else name: name for name in candidates}
    if not kinds:
        problem = tr(
            "{file} holds no array of samples. A MATLAB table, timetable or timeseries cannot be read: "
            "save its columns as plain vectors."
        )
        raise InputError(problem.format(file=file))
    if len(kinds) > 1:
        raise ambiguous_role(file, "signal", list(variables), list(kinds))
    if len(candidates) == 1:
        return candidates[0]
    serials = {int(_SERIAL.findall(name + " ")[0][1]): name for name in candidates if _SERIAL.match(name)}
    own = serials.keys() & set(map(int, re.findall(r"\d+", Path(file).stem)))
    name = serials[max(own or serials)]
    say = ledger.note if own else ledger.warn
    say(tr("{file} holds {names}. Only {name} was read.").format(file=file, names=", ".join(candidates), name=name))
    return name


def _numbers(value: np.ndarray, file: str, name: str, role: str) -> np.ndarray:
    if role not in ("state", "recording") and (value.dtype.kind not in "iufb" or not value.size):
        problem = tr("{file}: {name} must hold real numbers to be the {role}.")
        raise InputError(problem.format(file=file, name=name, role=role))
    return value


def _signals(given: Variables, columns: Mapping[str, str], points: int, file: str, sound: bool) -> Variables:
    """The signal as one recording or as a cycle per row, with any other channels that the user has numbered."""
    signal = given["signal"]
    if signal.ndim not in (1, 2):
        problem = tr("{file} holds an array of shape {shape}: expected a recording, or a cycle per row.")
        raise InputError(problem.format(file=file, shape=signal.shape))
    if signal.ndim == 1:
        return {}
    numbered = {role: number for role, number in columns.items() if number.isdigit()}
    if sound or "signal" in numbered or (channels.are_channels(*sorted(signal.shape)) and points not in signal.shape):
        return _channels(file, signal if len(signal) < signal.shape[1] and not sound else signal.T, numbered)
    by_column = len(signal) == points != signal.shape[1] and np.size(given.get("state", 0)) != points
    return {"signal": signal.T} if by_column else {}


def _channels(file: str, series: np.ndarray, chosen: dict[str, str]) -> Variables:
    by_number = {str(i + 1): channel for i, channel in enumerate(series)}
    rest = [n for n, channel in by_number.items() if n not in chosen.values() and not channels.is_clock(channel)]
    if rest and all(np.array_equal(by_number[number], by_number[rest[0]]) for number in rest[1:]):
        chosen = {"signal": rest[0]} | chosen
    if "signal" not in chosen or not set(chosen.values()) <= set(by_number):
        problem = tr(
            "{file} has {count} channels. Name the vibration's with {signal}, and a tachometer's with {pulses}"
        )
        settings = {"signal": override("signal", "1"), "pulses": override("tachometer", "2")}
        raise InputError(problem.format(file=file, count=len(series), **settings))
    return {role: by_number[number] for role, number in chosen.items()}


def _source(file: str, given: Variables) -> Source:
    signal = given["signal"]
    if signal.ndim == 1 and np.ndim(given.get("rpm", 0)) == 1:  # a speed may be logged more slowly than the signal
        slow = given["rpm"]
        given["rpm"] = np.interp(np.linspace(0, len(slow) - 1, len(signal)), np.arange(len(slow)), slow)
    for role in given.keys() & {"state", "rpm", "tachometer", "recording"}:
        if given[role].ndim and given[role].shape != (len(signal),):
            problem = tr("{file}: the {role} has {count:,} values, and the signal {length:,}.")
            raise InputError(problem.format(file=file, role=role, count=given[role].size, length=len(signal)))
    source = Source(file, file, signal, rpm=given.get("rpm"), tachometer=given.get("tachometer"))
    if "state" in given:
        labels = [f"{x:g}" if isinstance(x, float) else str(x).strip() for x in given["state"].ravel().tolist()]
        if signal.ndim == 1 and len(set(labels)) > 1:
            problem = tr("{file}: the state changes within the recording. Save a file for each state.")
            raise InputError(problem.format(file=file))
        source.state = np.array(labels, object) if signal.ndim == 2 and given["state"].ndim else labels[0]
    if "recording" in given and signal.ndim == 2:
        source.own["recording"] = np.char.add(f"{file} / ", given["recording"].astype(str))
    return source


def _set_rate(source: Source, variables: Variables, names: Mapping[str, str], given: Variables, ledger: Ledger) -> None:
    """From a stated rate or interval, and from the times: any rising series as long as the signal may be those."""
    scalars = {_leaf(name): float(x) for name, x in variables.items() if not x.ndim and x.dtype.kind in "iuf"}
    source.sample_rate = stated([[name, repr(x)] for name, x in scalars.items()], ".")[0]
    if "sample_rate" in given:
        factor = HERTZ.get(_unit(names.get("sample_rate", "")), 1)
        source.sample_rate = float(given["sample_rate"].flat[0]) * factor
    rate = scalars.get("rate", 0) * ("rate" not in map(_leaf, names.values()))  # of the samples, or of the shaft
    if rate > 500 and not source.sample_rate:
        source.sample_rate = rate
    elif 0 < rate <= 500 and source.sample_rate and source.sample_rate > 16 * rate and source.rpm is None:
        source.rpm = 60 * rate
        note = tr("The variable rate was taken as the shaft's turns a second, which is {rpm:g} r/min.")
        ledger.note(note.format(rpm=source.rpm))
    clocks = {names.get("time", ""): given["time"]} if "time" in given else variables
    for name, times in clocks.items():
        if times.dtype.kind in "iuf" and times.shape == source.signal.shape and channels.is_clock(times):
            source.has_time_unit = _unit(name) in SECONDS
            span = float(times[-1] - times[0]) * SECONDS.get(_unit(name), 1)
            source.time_rate = float(f"{(len(times) - 1) / span:.5g}") if span > 0 else None
