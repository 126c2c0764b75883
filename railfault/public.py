"""Public data: looked for in RAILFAULT_DATA, else downloaded into the user's cache, and checked by hash."""

import csv
import fnmatch
import os
import re
import sys
import time
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlsplit

import pooch
import requests

from railfault import InputError

WAITS = (1, 2, 4, 8, 16)  # seconds between the tries of one file
_LONGEST_WAIT = 120  # seconds that a server may ask for
_TIMEOUT = (15, 60)  # seconds to connect, and of silence
_silent_hosts: set[str] = set()  # which have used up their tries without an answer, and now get one try a file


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


def _address(source: dict[str, str]) -> str:
    """RAILFAULT_MIRROR takes the place of the host, or is a whole address with {set} and {file} in it."""
    mirror = os.environ.get("RAILFAULT_MIRROR", "").strip()
    if not mirror:
        return source["url"]
    if not mirror.startswith(("http://", "https://")):
        raise InputError("RAILFAULT_MIRROR must begin with https:// or http://. For a folder, set RAILFAULT_DATA.")
    if "{file}" in mirror:
        return mirror.replace("{set}", source["dataset"]).replace("{file}", quote(source["file"]))
    return mirror.rstrip("/") + urlsplit(source["url"]).path


def _download(source: dict[str, str], folder: Path) -> Path:
    pooch.get_logger().setLevel("WARNING")
    address = _address(source)
    host = urlsplit(address).netloc
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=2**16)
    waits = [] if host in _silent_hosts else list(WAITS)
    while True:
        try:
            path = pooch.retrieve(
                address, source["sha256"], source["file"], folder / source["dataset"], None, downloader
            )
            return Path(path)
        except requests.RequestException as error:
            if not waits or not _may_pass(error):
                if error.response is None:
                    _silent_hosts.add(host)
                raise _unavailable(source, address, _cause(error)) from error
            wait = max(waits.pop(0), _asked_wait(error))
            print(f"  {source['file']}: {_cause(error)}; trying again in {wait:g} s", file=sys.stderr, flush=True)
            time.sleep(wait)
        except ValueError as error:
            raise _unavailable(source, address, "another file came: its SHA-256 differs") from error
        except OSError as error:
            raise Unavailable(f"{source['dataset']}/{source['file']} could not be saved: {error}") from error


def _may_pass(error: requests.RequestException) -> bool:
    return error.response is None or error.response.status_code in (408, 429, 500, 502, 503, 504)


def _asked_wait(error: requests.RequestException) -> int:
    seconds = "" if error.response is None else error.response.headers.get("Retry-After", "")
    return min(int(seconds), _LONGEST_WAIT) if seconds.isdecimal() else 0


def _cause(error: requests.RequestException) -> str:
    if error.response is None:
        return f"no complete answer ({type(error).__name__})"
    return f"HTTP {error.response.status_code} {error.response.reason}"


def _unavailable(source: dict[str, str], address: str, cause: str) -> Unavailable:
    address = re.sub(r"//[^/]*@", "//", address)  # a mirror's password
    return Unavailable(
        f"{source['dataset']}/{source['file']} could not be downloaded from {address}: {cause}. "
        "Try again, which keeps the files that came; or set RAILFAULT_MIRROR to another host, "
        "or RAILFAULT_DATA to a folder that holds the file."
    )
