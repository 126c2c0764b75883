"""What the assignments' test cells call."""

import copy
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np


def own(function: Callable[..., Any], *banned: str) -> Callable[..., Any]:
    """The function, made to fail if it runs any code of railfault or of the `banned` packages, under whatever name.

    It gets copies of its arguments, so that an answer which alters them cannot spoil the test's own data.
    """
    packages = tuple(f"{name}." for name in ("railfault", *banned))

    def checked(*arguments: Any, **options: Any) -> Any:
        arguments, borrowed = copy.deepcopy(arguments), []

        def watch(frame: FrameType, event: str, _: Any) -> None:
            module = frame.f_globals.get("__name__")
            if event == "call" and module != __name__ and f"{module}.".startswith(packages):
                borrowed.append(module)

        before = sys.getprofile()
        sys.setprofile(watch)
        try:
            result = function(*arguments, **options)
        finally:
            sys.setprofile(before)
        if borrowed:
            raise AssertionError(f"Write this one yourself: your answer runs code from {borrowed[0]}.")
        return result

    return checked


def close(got: Any, wanted: Any, hint: str, tolerance: float = 1e-6) -> None:
    """Fail with the hint unless `got` has the shape and the values of `wanted`. The wanted values are never shown."""
    if got is None:
        raise AssertionError("There is no answer yet: a value is None, or a function lacks its `return`.")
    wanted = np.asarray(wanted, float)
    try:
        got = np.asarray(got, float)
    except (TypeError, ValueError):
        raise AssertionError(f"Expected numbers of shape {wanted.shape}. {hint}") from None
    if got.shape != wanted.shape:
        raise AssertionError(f"Expected the shape {wanted.shape}, not {got.shape}. {hint}")
    if not np.allclose(got, wanted, rtol=1e-6, atol=tolerance):
        raise AssertionError(hint)


def has_data(name: str) -> bool:
    """Does RAILFAULT_DATA hold this public set? An assignment falls back on simulated data rather than download it."""
    from railfault.public import sources

    root = os.environ.get("RAILFAULT_DATA")
    files = [row["file"] for row in sources() if row["dataset"] == name]
    found = bool(root and files and all(Path(root, name, file).expanduser().is_file() for file in files))
    print(f"Real data: {name}." if found else f"Simulated data, since RAILFAULT_DATA does not hold {name}.")
    return found
