"""The one way that hot loops are compiled."""

import inspect
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba
import numba.extending


def jit(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit`, cached beside the source or, where that folder is read-only, in the user's cache folder.

    Releasing the GIL lets threads share the work, and lets a kernel notice that its command has died.
    """
    if function is None:
        return partial(jit, **options)
    # numba's cache overlooks a change in a callee from another file, so that file's checksum goes into the cached name.
    for callee in (function.__globals__[name] for name in function.__code__.co_names if name in function.__globals__):
        if numba.extending.is_jitted(callee) and callee.__module__ != function.__module__:
            function.__qualname__ += f"_{zlib.crc32(Path(inspect.getfile(callee.py_func)).read_bytes()):x}"
    return numba.njit(function, cache=True, nogil=True, **options)
