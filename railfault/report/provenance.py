"""What a run was made from: its data and its packages."""

import re
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from railfault import settings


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


@cache
def versions() -> dict[str, str]:
    """Of railfault and of each package that it names and that is installed."""
    names = {re.split(r"[^\w.-]", line)[0] for line in metadata.requires("railfault") or []} | {"railfault"}
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in sorted(names)}
    return {name: package.version for name, package in found.items() if package}
