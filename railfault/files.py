"""Finding the user's files."""

import glob
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from railfault import InputError
from railfault.encoding import decode
from railfault.language import tr

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def natural(name: str) -> str:
    """A sort key that puts run2 before run10. The name itself settles a tie, such as that of 7 and 07."""
    return re.sub(r"\d+", lambda digits: "\t" + digits[0].zfill(30), name) + "\t\t" + name


def find_files(paths: Paths, suffixes: Collection[str] | None = None) -> list[Path]:
    """The files that a path, folder, glob or list of them names, in natural order (2 before 10).

    A folder or glob yields only files with one of `suffixes`, and neither hidden files nor Excel's lock files. The
    suffix "" stands for files without one. A glob that spells out a suffix yields it, whatever it is.
    """
    if not isinstance(paths, str | os.PathLike):
        return list(dict.fromkeys(file for path in paths for file in find_files(path, suffixes)))
    path = Path(os.path.expanduser(paths))  # noqa: PTH111  Path.expanduser refuses a name such as ~old.csv
    path = _on_disk(Path(paths) if Path(paths).exists() else path)  # Windows takes ~old.csv for a user's home
    if path.is_file():
        return [path]
    if path.is_dir():
        found = [path / name for name in glob.glob("**/*", root_dir=path, recursive=True)]  # noqa: PTH207
    else:
        found = [Path(name) for name in glob.glob(str(path).replace("[", "[[]"), recursive=True)]  # noqa: PTH207
        found = found or [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
    if not found and not path.is_dir():
        raise InputError(tr("No such file: {path}").format(path=readable(paths)))
    files = [file for file in found if file.is_file() and not file.name.startswith("~$")]
    if suffixes is not None and (path.is_dir() or not path.suffix[1:].isalnum()):
        files = [file for file in files if suffix(file) in suffixes]
    if not files:
        problem = tr("{path} holds no {suffixes} file. For another kind, give a pattern such as {example}")
        kinds = ", ".join(sorted(filter(None, suffixes or ["data"])))
        raise InputError(problem.format(path=readable(paths), suffixes=kinds, example='"data.path=FOLDER/*.log"'))
    return sorted(files, key=lambda file: natural(file.as_posix()))


def suffix(file: Path) -> str:
    """The extension in lower case. A name such as 2004.02.12.10.32.39 has none."""
    return file.suffix.lower() if re.fullmatch(r"\.[A-Za-z]\w{0,7}|\.7z", file.suffix) else ""


def readable(name: str | os.PathLike[str]) -> str:
    """A path as text that can be shown and saved. An archive from a Chinese Windows unpacks to names in GBK."""
    if not re.search("[\\udc80-\\udcff]", os.fspath(name)):  # how Python passes on bytes that it could not decode
        return os.fspath(name)
    parts = []
    for part in os.fsencode(name).split(b"/"):
        try:
            parts.append(decode(part))
        except UnicodeError:
            parts.append(part.decode("utf-8", "backslashreplace"))
    return "/".join(parts)


def _on_disk(path: Path) -> Path:
    """The path that `readable` shows as this one."""
    if str(path).isascii() or path.exists() or path == path.parent:
        return path
    parent = _on_disk(path.parent)
    entries = parent.iterdir() if parent.is_dir() else ()
    return next((entry for entry in entries if readable(entry.name) == path.name), parent / path.name)


def short_names(files: list[Path]) -> list[str]:
    """Each file's name below the folder that they share, so that reports hold no absolute path."""
    root = os.path.commonpath([file.absolute().parent for file in files])
    return [readable(file.absolute().relative_to(root).as_posix()) for file in files]
