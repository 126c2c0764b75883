"""Timing races and growth, each in a fresh process whose memory is watched from outside."""

import contextlib
import importlib
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from races import Growth, Race, Unavailable

MODULES = ("solver", "forecast", "multifault", "vibration", "track", "text", "command")
_NO_PEER = 3  # the exit status of a process that lacks its peer
_STEADY_SECONDS = 1.0  # a quick call is repeated for this long, and its least time counts


def listed(kind: str, only: str | None = None) -> list[tuple[str, int, Any]]:
    """Each of the modules' RACES or GROWTH whose name contains `only`, with its module and position."""
    found = ((name, getattr(importlib.import_module(f"races.{name}"), kind, [])) for name in MODULES)
    return [(name, i, item) for name, items in found for i, item in enumerate(items) if (only or "") in item.work]


def _timed(call: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def _steady(call: Callable[[], Any]) -> tuple[float, Any]:
    seconds, answer = _timed(call)
    times = [seconds]
    while sum(times) < _STEADY_SECONDS and len(times) < 20:
        times.append(_timed(call)[0])
    return min(times), answer


def _grow(growth: Growth, largest: int, folder: Path) -> list[tuple[int, float, float]]:
    """Each size, with the clock at the start and end of its call. Work that has several sizes is warmed up first."""
    calls = []
    for i, size in enumerate([1] * (len(growth.scales) > 1) + [size for size in growth.scales if size <= largest]):
        (folder / str(i)).mkdir()
        call = growth.prepare(size, folder / str(i))
        start = time.time()
        call()
        calls.append((size, start, time.time()))
    return calls[len(growth.scales) > 1 :]


def _work(folder: Path, module: str, position: int, side: str, scale: float) -> dict[str, Any]:
    items = importlib.import_module(f"races.{module}")
    if side == "growth":
        return {"sizes": _grow(items.GROWTH[position], int(scale), folder)}
    race = items.RACES[position]
    call, inputs = getattr(race, side), race.inputs(scale * race.first_scale)
    first, _ = _timed(lambda: call(*inputs))
    inputs = race.inputs(scale)
    steady, answer = _steady(lambda: call(*inputs))
    return {"first": first, "steady": steady, "answer": answer}


def _apart(scratch: str, *arguments: object) -> dict[str, Any]:
    """`_work` in a new process, with the memory in MB of it and its children against the clock, and its peak."""
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder) / "log").open("wb") as stream:
        command = [sys.executable, "-m", "races.measure", folder, *map(str, arguments)]
        place = {"cwd": Path(__file__).parents[1], "env": os.environ | {"TMPDIR": scratch}}
        process = psutil.Popen(command, stdout=stream, stderr=subprocess.STDOUT, **place)
        memory = {0.0: 0.0}
        family, looks = [process], 0
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                looks += 1
                if looks % 20 == 0:  # listing processes is too slow to do at every look
                    family = [process, *process.children(recursive=True)]
                memory[time.time()] = sum(member.memory_info().rss for member in family if member.is_running()) / 1e6
            time.sleep(0.025)
        if process.returncode:
            last = log.read_text(encoding="utf-8", errors="replace").strip().splitlines()[-1:]
            raise (Unavailable if process.returncode == _NO_PEER else RuntimeError)(f"{arguments}: {last}")
        return pickle.loads((Path(folder) / "result").read_bytes()) | {"memory": memory, "MB": max(memory.values())}


def _row(race: Race, ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    ratio = theirs["steady"] / ours["steady"]
    gap = float(race.gap(ours["answer"], theirs["answer"]))
    row = {"work": race.work, "peer": race.peer, "ratio": ratio, "target": race.target, "met": ratio >= race.target}
    row["first ratio"] = theirs["first"] / ours["first"]
    for name, side in (("our", ours), ("peer's", theirs)):
        row |= {f"{name} steady s": side["steady"], f"{name} first s": side["first"], f"{name} MB": side["MB"]}
    return row | {"compared": race.gap_name, "gap": gap, "allowed": race.tolerance, "same": gap <= race.tolerance}


def run_races(scale: float = 1, only: str | None = None) -> tuple[list[dict[str, Any]], list[str]]:
    """A row per race, and the races whose peer is not installed."""
    rows, skipped = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for module, position, race in listed("RACES", only):
            try:
                theirs, ours = (_apart(scratch, module, position, side, scale) for side in ("theirs", "ours"))
                rows.append(_row(race, ours, theirs))
            except Unavailable:
                skipped.append(race.work)
    return rows, skipped


def run_growth(largest: int = 100, only: str | None = None) -> list[dict[str, Any]]:
    """A row per piece of work and multiple of the paper's size."""
    rows = []
    for module, position, growth in listed("GROWTH", only):
        measured = _apart(tempfile.gettempdir(), module, position, "growth", largest)
        for size, start, end in measured["sizes"]:
            peak = max((MB for clock, MB in measured["memory"].items() if start - 0.05 <= clock <= end), default=None)
            work = growth.work.removeprefix(f"{module}: ")
            rows.append({"part": module, "work": work, "size": size, "seconds": end - start, "MB": peak})
    return rows


if __name__ == "__main__":
    _folder, _module, _position, _side, _scale = sys.argv[1:]
    try:
        _result = _work(Path(_folder), _module, int(_position), _side, float(_scale))
    except ModuleNotFoundError:
        if _side != "theirs":
            raise
        sys.exit(_NO_PEER)
    (Path(_folder) / "result").write_bytes(pickle.dumps(_result))
