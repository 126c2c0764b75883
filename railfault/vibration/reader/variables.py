"""The variables of WAV, NumPy and MATLAB files, as plain arrays by name."""

import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from railfault import InputError, limits
from railfault.language import tr

ARRAYS = {".wav", ".npy", ".npz", ".mat"}


def read_variables(path: Path, file: str) -> dict[str, np.ndarray]:
    """A struct's fields are called `struct.field`. MATLAB objects are passed over, and no pickle is loaded."""
    try:
        _refuse_large(path.stat().st_size, file)
        return {name: np.squeeze(value) for name, value in _variables(path, file).items()}
    except InputError:
        raise
    except NotImplementedError as error:
        problem = tr("{file} is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
        raise InputError(problem.format(file=file)) from error
    except Exception as error:  # these parsers raise a dozen kinds on a damaged file
        problem = tr("{file} cannot be read: it is damaged, or holds more than plain arrays ({error}).")
        raise InputError(problem.format(file=file, error=str(error).split(". ")[0])) from error


def _variables(path: Path, file: str) -> dict[str, Any]:
    import scipy.io

    suffix = path.suffix.lower()
    if suffix == ".wav":
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Chunk .* not understood")  # recorders add their own
            warnings.filterwarnings("error", "Reached EOF")
            rate, signal = scipy.io.wavfile.read(path)
        return {"signal": signal, "fs": rate}
    if suffix == ".mat":
        _refuse_large(_unpacked_size(path), file)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", 'Duplicate variable name "None"')  # every object has that name
            found = scipy.io.loadmat(path, simplify_cells=True)
        return dict(_fields("", {name: value for name, value in found.items() if not name.startswith("__")}))
    if suffix == ".npz":
        with zipfile.ZipFile(path) as archive:
            _refuse_large(sum(item.file_size for item in archive.infolist()), file)
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    return {"signal": np.load(path, allow_pickle=False)}


def _unpacked_size(path: Path) -> int:
    """Each compressed variable of a MAT file starts with its size. SciPy's list skips structs and fails on objects."""
    size = 0
    with path.open("rb") as stream:
        order = {b"IM": "<II", b"MI": ">II"}.get(stream.read(128)[126:])
        while order and len(tag := stream.read(8)) == 8:
            kind, length = struct.unpack(order, tag)
            end = stream.tell() + length
            if kind == 15:  # compressed
                length = struct.unpack(order, zlib.decompressobj().decompress(stream.read(4096), 8))[1]
            size += length
            stream.seek(end)
    return size


def _fields(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """The arrays in nested structs and cells. In a list of channels, each goes by its own `Name`."""
    if hasattr(value, "_fieldnames"):
        value = {field: getattr(value, field) for field in value._fieldnames}
    if isinstance(value, dict):
        for field, inner in value.items():
            wraps_all = not name and len(value) == 1 and isinstance(inner, dict)
            yield from _fields("" if wraps_all else f"{name}.{field}".lstrip("."), inner)
    elif isinstance(value, list) or (type(value) is np.ndarray and value.dtype == object):
        items = list(value if isinstance(value, list) else value.flat)
        if all(isinstance(item, str | int | float) for item in items):
            yield name, np.array(items)
            return
        for number, item in enumerate(items, 1):
            yield from _channel(name, number, item)
    elif np.asarray(value).dtype.kind in "iufbcU":
        yield name, np.asarray(value)


def _channel(name: str, number: int, item: Any) -> Iterator[tuple[str, np.ndarray]]:
    fields = dict(_fields("", item))
    title = next((str(value) for field, value in fields.items() if field.lower() == "name" and value.size), "")
    samples = max(fields, key=lambda field: fields[field].size) if title else ""
    for field, value in fields.items():
        yield f"{name}.{title or number}" + f".{field}" * (field != samples), value


def _refuse_large(size: int, file: str) -> None:
    if size > limits.RECORDING_BYTES:
        problem = tr("{file} holds {size:.1f} GB, above the limit of {limit:g} GB. Split it.")
        raise InputError(problem.format(file=file, size=size / 1e9, limit=limits.RECORDING_BYTES / 1e9))
