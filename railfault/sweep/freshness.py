"""Whether a run is up to date: its stamp is a hash of all that it depends on."""

import ast
import importlib.util
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from railfault import InputError, settings
from railfault.report import provenance
from railfault.report.folder import manifest

STAMP = ".stamp"


def is_shared(config: Mapping[str, Any]) -> bool:
    """Whether a run uses one of the two notebooks that serve every study."""
    return config["report"] != "chapter" and config["study"] in settings.STUDIES and not config["notebook"]


def notebook_file(config: Mapping[str, Any]) -> Path:
    if config["notebook"]:
        return Path(config["notebook"]).expanduser()
    name = {"short": "apply", "metrics": "scores"}[config["report"]] if is_shared(config) else config["study"]
    return settings.ROOT / "notebooks" / f"{name}.ipynb"


@cache
def code_hash(study: str = "") -> str:
    """Of the library code that a study's notebooks can reach, and the package versions."""
    package = Path(settings.__file__).parent
    own = [package, settings.ROOT / "experiments/races"] if study == "speed" else [package / study] * bool(study)
    folders = [*own, *(package / name for name in ("comparison", "tables", "report"))]
    files = [*package.glob("*.*"), *(file for folder in folders for file in folder.rglob("*.*"))]
    sources = sorted(file for file in files if file.suffix in (".py", ".po", ".css", ".csv"))
    return settings.digest(sources, provenance.versions(), sys.version)


def _local_sources(module: str, seen: set[Path]) -> set[Path]:
    """The files of a module in the working folder, and of those that it imports from there."""
    top = module.partition(".")[0]
    files = {*Path().glob(f"{top}.py"), *Path().glob(f"{top}/**/*.py")} - seen if top.isidentifier() else set()
    seen |= files
    for file in files:
        try:
            nodes = list(ast.walk(ast.parse(file.read_bytes())))
        except SyntaxError as error:
            raise InputError(f"{file}, line {error.lineno}: {error.msg}") from error
        names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        for name in names + [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]:
            if name.partition(".")[0] != "railfault":
                _local_sources(name, seen)
    return seen


def _extra_sources(config: Mapping[str, Any]) -> list[Path]:
    files: set[Path] = set()
    for key, target in settings.leaves(config["model"]["extra"]):
        if key.endswith("._target_"):
            top = str(target).partition(".")[0]
            local = _local_sources(top, set())
            installed = None if local or not top.isidentifier() else importlib.util.find_spec(top)
            if not local and not installed:
                raise InputError(f"model.extra.{key}: there is no {top}.py in the working folder, nor such a package.")
            files |= {Path(installed.origin)} if installed and installed.origin and installed.has_location else local
    return sorted(files)


def input_hash(config: Mapping[str, Any], data_hash: str) -> str:
    """Of all that the user may save while a command runs: their data, their notebook and their model."""
    return settings.digest(data_hash, notebook_file(config), _extra_sources(config))


def stamp(config: Mapping[str, Any], data_hash: str) -> str:
    return settings.digest(config, code_hash(config["study"])) + input_hash(config, data_hash)


def is_fresh(folder: Path, wanted: str) -> bool:
    """The stamp is git-ignored, so in a fresh clone nothing is up to date."""
    path = folder / STAMP
    return (
        path.is_file() and path.read_bytes() == wanted.encode() and all((folder / n).exists() for n in manifest(folder))
    )
