"""What the assignments' test cells call."""

import copy
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

LOST = re.compile(r"Lost [\d.]+ points: .*")  # how `Marks` words a failed check


class Marks:
    """The points of one task, shared among its checks, so that a partly right answer earns a part of them.

    A test cell ends with `marks.report()`. A student's copy holds only the checks outside the hidden block.
    """

    def __init__(self, out_of: float) -> None:
        self.out_of = out_of
        self.checked = 0.0
        self.earned = 0.0
        self.hints: list[str] = []

    @contextmanager
    def check(self, points: float) -> Iterator[None]:
        """A block that earns its points unless it raises."""
        self.checked += points
        try:
            with redirect_stderr(sys.stdout):  # nbgrader gives 0 to a cell that writes a warning to stderr
                yield
        except Exception as error:
            self.hints.append(f"Lost {points:g} points: {_hint(error)}")
        else:
            self.earned += points

    def report(self) -> float | None:
        """Say what was earned. Returns partial credit as nbgrader reads it, and None for all that was checked."""
        hidden = round(self.out_of - self.checked, 6)
        if self.hints and (hidden or not self.earned):
            raise AssertionError("\n".join(self.hints))
        if hidden:
            print(f"The self-checks pass. That earns {self.earned:g} of {self.out_of:g} points.")
            print(f"Hidden tests decide the other {hidden:g}: check your answer against every rule of the task.")
            return None
        print(*self.hints, f"This task earns {self.earned:g} of {self.out_of:g} points.", sep="\n")
        return self.earned if self.hints else None


def explain(kind: str, message: str) -> str:
    """An error in words for the student."""
    wordings = {"AssertionError": message[:1000] or "A test failed.", "NotImplementedError": "No answer."}
    return wordings.get(kind, f"{kind}: {message[:1000]}")


def _hint(error: Exception) -> str:
    """One line, with the place in the student's function. A traceback would quote the hidden tests."""
    hint = " ".join(explain(type(error).__name__, str(error)).split())
    places = [
        f" (in {frame.f_code.co_name}, line {line} of its cell)"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__") == "__main__" and not frame.f_code.co_name.startswith("<")
    ]
    return hint + places[-1] if places and not isinstance(error, AssertionError | NotImplementedError) else hint


def own(function: Callable[..., Any], *banned: str) -> Callable[..., Any]:
    """The function, made to fail if it runs any code of railfault or of the `banned` packages, under whatever name.

    It gets copies of its arguments, so that an answer which alters them cannot spoil the test's own data.
    """
    packages = tuple(f"{name}." for name in ("railfault", *banned))

    def checked(*arguments: Any, **options: Any) -> Any:
        arguments = copy.deepcopy(arguments)
        borrowed = []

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
