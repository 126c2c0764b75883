"""Finding the user's files."""

import glob
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from railfault import InputError

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def _natural(path: Path) -> list[tuple[str, int]]:
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", path.as_posix())]


def find_files(paths: Paths, suffixes: Collection[str] | None = None) -> list[Path]:
    """The files that a path, folder, glob or list of them names, in natural order (2 before 10).

    A folder or glob yields only files with one of `suffixes`, and neither hidden files nor Excel's lock files.
    """
    if not isinstance(paths, str | os.PathLike):
        return list(dict.fromkeys(file for path in paths for file in find_files(path, suffixes)))
    path = Path(os.path.expanduser(paths))  # noqa: PTH111  Path.expanduser refuses a name such as ~old.csv
    if path.is_file():
        return [path]
    if path.is_dir():
        found = [path / name for name in glob.glob("**/*", root_dir=path, recursive=True)]  # noqa: PTH207
    else:
        found = [Path(name) for name in glob.glob(str(path).replace("[", "[[]"), recursive=True)]  # noqa: PTH207
        found = found or [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not found and not path.is_dir():
        raise InputError(f"No such file: {paths}")
    files = [file for file in found if file.is_file() and not file.name.startswith("~$")]
    files = [file for file in files if suffixes is None or file.suffix.lower() in suffixes]
    if not files:
        raise InputError(f"{paths} holds no {', '.join(sorted(suffixes or ['data']))} file.")
    return sorted(files, key=_natural)


def short_names(files: list[Path]) -> list[str]:
    """Each file's name below the folder that they share, so that reports hold no absolute path."""
    root = os.path.commonpath([file.absolute().parent for file in files])
    return [file.absolute().relative_to(root).as_posix() for file in files]
