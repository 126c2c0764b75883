"""Public data: looked for in RAILFAULT_DATA, else downloaded into the user's cache, and checked by hash."""

import csv
import fnmatch
import os
from functools import cache
from pathlib import Path

import pooch

from railfault import InputError


class Unavailable(InputError):
    """A public data set is neither on this computer nor reachable."""


@cache
def sources() -> list[dict[str, str]]:
    """Every public file: dataset, file, sha256, url."""
    with Path(__file__).with_name("sources.csv").open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines))


def fetch(dataset: str, pattern: str = "*", folder: Path | None = None) -> list[Path]:
    """The paths of a data set's files whose names match `pattern`. Downloads go to `folder`, by default the cache."""
    rows = [row for row in sources() if row["dataset"] == dataset and fnmatch.fnmatchcase(row["file"], pattern)]
    if not rows:
        raise InputError(f"There is no public file {dataset}/{pattern}.")
    return [_local(row) or _download(row, folder or pooch.os_cache("railfault")) for row in rows]


def _local(source: dict[str, str]) -> Path | None:
    root = os.environ.get("RAILFAULT_DATA")
    if not root or not (path := Path(root).expanduser() / source["dataset"] / source["file"]).is_file():
        return None
    if pooch.file_hash(str(path)) != source["sha256"]:
        raise InputError(f"{path} is not the published file: its SHA-256 differs. Replace or remove it.")
    return path


def _download(source: dict[str, str], folder: Path) -> Path:
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(source["url"], source["sha256"], source["file"], folder / source["dataset"]))
    except (OSError, ValueError) as error:
        cause = "its SHA-256 differs" if "hash" in str(error) else type(error).__name__
        raise Unavailable(
            f"{source['dataset']}/{source['file']} could not be downloaded ({cause}). "
            "Connect to the internet, or set RAILFAULT_DATA to a folder that holds it."
        ) from error
