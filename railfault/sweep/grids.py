"""Laying the command line over an experiment's grids, with `~key`, `glob()` and the groups in `--config-dir`."""

import itertools
from collections import ChainMap
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Glob

from railfault import InputError, settings
from railfault.settings import is_within
from railfault.sweep.overrides import Grid, read_experiment

GROUPS = ("study", "data", "profile")
PROFILES = ("full", "quick")


def combine(grids: list[Grid], overrides: Grid, config_dir: Path | None = None) -> list[Grid]:
    """The grids as the command line changes them. They hold only settings, our own groups and `~key`."""
    below = [expanded for grid in grids for expanded in _with_users_groups(grid, config_dir)]
    above = _with_users_groups(overrides, config_dir)
    for key in overrides:
        if key.startswith("~"):
            _check_removable(key[1:], below + above)
    merged = itertools.starmap(_merge, itertools.product(below, above))
    if combined := [resolved for grid in merged for resolved in _without_globs(grid)]:
        return combined
    raise InputError(f"glob() matches nothing here. Its groups are experiment, {', '.join(GROUPS)} and your own.")


def with_defaults(study: str, point: dict[str, Any]) -> dict[str, Any]:
    """A point of a grid, in which each `~key` has become the study's default."""
    restored: dict[str, Any] = {}
    for key in (key[1:] for key in point if key.startswith("~")):
        settings.check_key(study, key)
        restored |= {name: value for name, value in settings.known_keys(study).items() if is_within(name, key)}
    return restored | {key: value for key, value in point.items() if not key.startswith("~")}


def _check_removable(key: str, grids: list[Grid]) -> None:
    known = {*GROUPS, *itertools.chain(*grids, *map(settings.known_keys, settings.STUDIES))} - {f"~{key}"}
    if not any(is_within(name, key) for name in known):
        raise InputError(f"~{key}: there is no such setting to remove. {settings.suggest(key, known)}")


def _merge(*grids: Grid) -> Grid:
    merged: Grid = {}
    for key, values in itertools.chain(*(grid.items() for grid in grids)):
        if not key.startswith("~"):
            merged[key] = values
        elif key[1:] in GROUPS:
            merged.pop(key[1:], None)
        else:
            merged = {name: kept for name, kept in merged.items() if not is_within(name, key[1:])} | {key: values}
    return merged


def _with_users_groups(grid: Grid, config_dir: Path | None) -> list[Grid]:
    """A grid for each choice among the user's files, with that file's settings in place of its name."""
    groups = [key for key in grid if config_dir and key != "study" and (config_dir / key).is_dir()]
    choices = itertools.product(*(_options(key, grid[key], config_dir / key) for key in groups if config_dir))
    explicit = {key: values for key, values in grid.items() if key not in groups}
    return [dict(ChainMap(explicit, *reversed(chosen))) for chosen in choices]


def _options(group: str, values: list[Any], folder: Path) -> list[Grid]:
    ours = PROFILES if group == "profile" else settings.choices(group)
    files = {path.stem: path for path in sorted(folder.glob("*.yaml")) if path.stem not in ours}
    is_glob = bool(values) and isinstance(values[0], Glob)
    chosen = values[0].filter(list(files)) if is_glob else [str(value) for value in values if str(value) in files]
    others = [value for value in values if str(value) not in files]
    for value in others:
        if group not in GROUPS and isinstance(value, str):
            raise InputError(f"There is no {folder / value}.yaml. {settings.suggest(value, files)}")
    options = [grid for name in chosen for grid in read_experiment(files[name], group)]
    if group == "data":  # in place of an experiment's public set
        options = [{"data": ["simulated"]} | grid for grid in options]
    return [{group: others}, *options] if others else options


def _without_globs(grid: Grid) -> list[Grid]:
    """The grid with our groups' globs filled in. `data=glob(*)` gives each study the sets that are its own."""
    globs = {key: values[0] for key, values in grid.items() if values and isinstance(values[0], Glob)}
    if not globs:
        return [grid]
    if globs.keys() - {"data", "profile"}:
        return []
    if "profile" in globs:
        grid = grid | {"profile": globs["profile"].filter(list(PROFILES))}
    grids = [grid]
    if "data" in globs:
        names = globs["data"].filter(settings.choices("data"))
        grids = [
            grid | {"study": [study], "data": [name for name in names if settings.study_of(name) in (None, study)]}
            for study in grid.get("study", settings.STUDIES)
        ]
    return [grid for grid in grids if all(grid.values())]
