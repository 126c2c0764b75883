"""Writing results without ever losing a file of the user's.

Each folder has a manifest with the hash of every file that railfault wrote there. Only a file that still has that hash
is replaced or removed. A git-ignored copy of the manifest tracks git-ignored files when a pull changes the rest.
"""

import hashlib
import itertools
import json
import shutil
from collections.abc import Mapping
from pathlib import Path

from railfault import InputError

MANIFEST = ".files.json"
_LOCAL_MANIFEST = ".files.local.json"
_UNCOMMITTED = (".html", ".stamp", ".pdf", ".svg", ".tex")


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def manifest(folder: Path) -> dict[str, set[str]]:
    """Each file that railfault wrote in a folder, with the hashes that it may have."""
    known: dict[str, set[str]] = {}
    for path in filter(Path.is_file, (folder / MANIFEST, folder / _LOCAL_MANIFEST)):
        for name, digest in json.loads(path.read_bytes()).items():
            if not Path(name).anchor and ".." not in Path(name).parts:
                known.setdefault(name, set()).add(digest)
    return known


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.part")
    try:
        part.write_bytes(content)
        part.replace(path)
    except PermissionError as error:
        raise InputError(f"{path} cannot be written. If it is open in Excel, close it, then run again.") from error
    finally:
        part.unlink(missing_ok=True)


def write_files(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """Make `files` the folder's own files. Returns a sentence for each file of the user's that was in the way.

    A result that the user edited is renamed `name.edited.ext`. One that was never ours stays, with ours beside it.
    """
    before, after, notes = manifest(folder), {}, []
    for name, content in files.items():
        path = folder / name
        while name not in before and path.exists() and path.read_bytes() != content:
            path = path.with_stem(f"{path.stem}.new")
            notes.append(f"{name} is yours, so the result is {path.name}")
            name = path.relative_to(folder).as_posix()
        if path.exists() and _hash(path.read_bytes()) not in {*before.get(name, ()), _hash(content)}:
            free = (path.with_stem(f"{path.stem}.edited{n or ''}") for n in itertools.count())
            kept = path.rename(next(other for other in free if not other.exists()))
            notes.append(f"your edited {name} is now {kept.name}")
        _write(path, content)
        after[name] = _hash(content)
    for name in before.keys() - after.keys():
        if (path := folder / name).is_file() and _hash(path.read_bytes()) in before[name]:
            path.unlink()
    shared = {name: digest for name, digest in after.items() if not name.endswith(_UNCOMMITTED)}
    for name, listed in ((MANIFEST, shared), (_LOCAL_MANIFEST, after)):
        _write(folder / name, json.dumps(listed, indent=0, sort_keys=True).encode())
    return notes


def _sibling(folder: Path, suffix: str) -> Path:
    return folder.with_name(f".{folder.name}.{suffix}")


def recover(folder: Path) -> None:
    """Finish or undo a replacement that was cut short."""
    old = _sibling(folder, "old")
    if old.is_dir() and not folder.exists():
        old.rename(folder)
    for leftover in (old, _sibling(folder, "next")):
        shutil.rmtree(leftover, ignore_errors=True)


def replace_folder(folder: Path, files: Mapping[str, bytes]) -> list[str]:
    """`write_files`, but the folder changes all at once or not at all. The caller holds the folder's lock."""
    recover(folder)
    staged = _sibling(folder, "next")
    try:
        if folder.exists():
            shutil.copytree(folder, staged, symlinks=True, ignore=shutil.ignore_patterns("~$*"))  # Excel's locks
        notes = write_files(staged, files)
        if folder.exists():
            folder.rename(_sibling(folder, "old"))
        staged.rename(folder)
    except (PermissionError, shutil.Error) as error:
        raise InputError(f"{folder} is unchanged. Close its files in Excel, then run again.") from error
    finally:
        recover(folder)
    return notes


def remove_folder(folder: Path) -> None:
    """Remove what railfault wrote in a folder, and the folder if that was all."""
    write_files(folder, {})
    for name in (MANIFEST, _LOCAL_MANIFEST):
        (folder / name).unlink()
    for path in [*sorted(folder.rglob("*"), reverse=True), folder]:
        if path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def local_folder(results: Path) -> Path:
    """results/local/, which git ignores wherever it is."""
    local = results / "local"
    local.mkdir(parents=True, exist_ok=True)
    if not (local / ".gitignore").exists():
        (local / ".gitignore").write_text("*\n", encoding="utf-8")
    return local
