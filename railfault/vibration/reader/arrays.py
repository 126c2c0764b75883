"""Recordings and cycles from WAV, NumPy and MATLAB files."""

import math
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from railfault import InputError, limits
from railfault.tables.headers import match_roles, missing_role, override
from railfault.vibration.reader.cycles import MIN_POINTS
from railfault.vibration.reader.sources import ROLES, Source

ARRAYS = {".wav", ".npy", ".npz", ".mat"}


def array_source(path: Path, file: str, columns: Mapping[str, str], points: int) -> Source:
    """A WAV, NumPy or MATLAB file. Variables fill roles as headers do; channels are called 1, 2, and so on."""
    try:
        variables = _variables(path, file)
    except InputError:
        raise
    except NotImplementedError as error:
        raise InputError(f"{file} is a MATLAB 7.3 file. Save it again with save(..., '-v7').") from error
    except Exception as error:  # these parsers raise a dozen kinds on a damaged file
        cause = "it holds Python objects, which are not safe to load" if "pickle" in str(error) else error
        raise InputError(f"{file} cannot be read: {cause}.") from error
    chosen = {role: name for role, name in columns.items() if not name.isdigit()}
    names = list(variables)
    matches = match_roles(names, ROLES, chosen)
    for role in (role for role, name in chosen.items() if name and role not in matches):
        raise missing_role(file, role, names, chosen[role])
    if "signal" not in matches:
        taken = {i for found in matches.values() for i in found}
        large = [i for i, value in enumerate(variables.values()) if value.size > 1 and value.dtype.kind in "iuf"]
        matches["signal"] = [i for i in large if i not in taken] or matches.pop("state", [])  # MATLAB calls sound y
    for role, found in matches.items():
        if len(found) != 1:
            raise missing_role(file, role, names)
    given = {role: variables[names[found[0]]] for role, found in matches.items()}
    return _from_arrays(file, given, columns, points, sound=path.suffix.lower() == ".wav")


def _from_arrays(
    file: str, given: dict[str, np.ndarray], columns: Mapping[str, str], points: int, sound: bool
) -> Source:
    for role in given.keys() & {"signal", "tachometer", "rpm", "sample_rate", "time"}:
        if given[role].dtype.kind not in "iufb" or not given[role].size:
            raise InputError(
                f"{file}: the {role} must be real numbers, and is {given[role].size} of {given[role].dtype}."
            )
    signal = given["signal"]
    if signal.ndim not in (1, 2):
        raise InputError(f"{file} holds an array of shape {signal.shape}: expected a recording, or a cycle per row.")
    if signal.ndim == 2 and (sound or (min(signal.shape) < MIN_POINTS and points not in signal.shape)):
        given |= _channels(file, signal if len(signal) < signal.shape[1] and not sound else signal.T, columns)
    elif signal.ndim == 2 and len(signal) == points != signal.shape[1] and np.size(given.get("state", 0)) != points:
        given["signal"] = signal.T
    source = Source(file, file, given["signal"], rpm=given.get("rpm"), tachometer=given.get("tachometer"))
    for role in given.keys() & {"state", "rpm", "tachometer", "recording"}:
        if given[role].ndim and given[role].shape != (len(source.signal),):
            raise InputError(f"{file}: the {role} has {given[role].size} values, and the signal {len(source.signal)}.")
    if "state" in given:
        labels = [f"{x:g}" if isinstance(x, float) else str(x).strip() for x in given["state"].ravel().tolist()]
        if source.signal.ndim == 1 and len(set(labels)) > 1:
            raise InputError(f"{file}: the state changes within the recording. Save a file for each state.")
        source.state = np.array(labels, object) if source.signal.ndim == 2 and given["state"].ndim else labels[0]
    if "recording" in given and source.signal.ndim == 2:
        source.own["recording"] = np.char.add(f"{file} / ", given["recording"].astype(str))
    if "sample_rate" in given:
        source.sample_rate = float(given["sample_rate"].flat[0])
    if np.size(given.get("time", 0)) == source.signal.size and np.ptp(given["time"]) > 0:
        source.time_rate = (source.signal.size - 1) / float(np.ptp(given["time"]))
    if sound and signal.dtype.kind in "iu":
        half = 2.0 ** (8 * signal.dtype.itemsize - 1)
        source.scale = (half * (signal.dtype.kind == "u"), half)
    return source


def _channels(file: str, channels: np.ndarray, columns: Mapping[str, str]) -> dict[str, np.ndarray]:
    numbers = [str(i + 1) for i in range(len(channels))]
    chosen = {role: number for role, number in columns.items() if number.isdigit()}
    rest = [number for number in numbers if number not in chosen.values()]
    if (
        "signal" not in chosen
        and rest
        and all(np.array_equal(channels[int(n) - 1], channels[int(rest[0]) - 1]) for n in rest)
    ):
        chosen["signal"] = rest[0]
    if "signal" not in chosen or not set(chosen.values()) <= set(numbers):
        raise InputError(
            f"{file} has {len(channels)} channels. Name the vibration's with {override('signal', '1')}, "
            f"and a tachometer's with {override('tachometer', '2')}"
        )
    return {role: channels[int(number) - 1] for role, number in chosen.items()}


def _variables(path: Path, file: str) -> dict[str, np.ndarray]:
    import scipy.io

    suffix = path.suffix.lower()
    _refuse_large(path.stat().st_size, file)
    if suffix == ".wav":
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Chunk .* not understood")  # recorders add their own
            warnings.filterwarnings("error", "Reached EOF")
            rate, signal = scipy.io.wavfile.read(path)
        return {"signal": signal, "fs": np.array(rate)}
    if suffix == ".mat":
        _refuse_large(sum(8 * math.prod(shape) for _, shape, _ in scipy.io.whosmat(path)), file)
        found = dict(_fields(scipy.io.loadmat(path, simplify_cells=True)))
    elif suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            _refuse_large(sum(item.file_size for item in archive.infolist()), file)
        with np.load(path, allow_pickle=False) as arrays:
            found = dict(arrays)
    else:
        found = {"signal": np.load(path, allow_pickle=False)}
    return {name: np.squeeze(value) for name, value in found.items()}


def _fields(structure: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in structure.items():
        if isinstance(value, dict):
            alone = sum(not other.startswith("__") for other in structure) == 1
            yield from ((inner if alone else f"{name}.{inner}", x) for inner, x in _fields(value))
        elif not name.startswith("__"):
            yield name, value


def _refuse_large(size: int, file: str) -> None:
    if size > limits.TABLE_BYTES:
        raise InputError(
            f"{file} holds {size / 1e9:.1f} GB, above the limit of {limits.TABLE_BYTES / 1e9:g} GB. Split it."
        )
