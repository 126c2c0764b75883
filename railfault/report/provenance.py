"""What a run was made from: its data and its packages."""

import re
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from railfault import InputError, settings
from railfault.language import tr

RESAMPLES = ".resamples.json"  # a run's resampled errors, by which a summary pairs it with other runs


def public_sets(config: Mapping[str, Any]) -> list[str]:
    return settings.defaults(config["study"], config["data"]["name"]).get("public", {}).get("sets", [])


def data_name(config: Mapping[str, Any]) -> str:
    path = config["data"]["path"]
    return Path(path).stem or "own" if path else config["data"]["name"]


def data_hash(config: Mapping[str, Any]) -> str:
    """Of the user's files, of the public files' pinned hashes, or of the simulator's settings."""
    if config["data"]["path"]:
        return settings.digest(settings.own_files(config))
    lines = Path(settings.__file__).with_name("sources.csv").read_text(encoding="utf-8").splitlines()
    pinned = [line.split(",")[:3] for line in lines if line.partition(",")[0] in public_sets(config)]
    return settings.digest(settings.own_files(config), pinned or [config["seed"], config["data"].get("simulate")])


def modified(config: Mapping[str, Any]) -> dict[Path, tuple[int, int]]:
    """The size and time of each of the user's files. Take it before their hash."""
    return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in settings.own_files(config)}


def refuse_if_modified(config: Mapping[str, Any], before: dict[Path, tuple[int, int]]) -> None:
    """A result must not be filed under the hash of other contents than those that it read."""
    for file, _ in sorted(modified(config).items() ^ before.items()):
        message = tr("{file} changed during the run, so the result was not kept. Run the command again.")
        raise InputError(message.format(file=file.name))


@cache
def versions() -> dict[str, str]:
    """Of railfault and of each package that it names and that is installed."""
    names = {re.split(r"[^\w.-]", line)[0] for line in metadata.requires("railfault") or []} | {"railfault"}
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in sorted(names)}
    return {name: package.version for name, package in found.items() if package}
