"""An assignment's source, and the copy that a student gets."""

import copy
import hashlib
import json
import re
from pathlib import Path
from typing import Any

import nbformat
from nbgrader import preprocessors
from nbgrader.utils import is_grade

from railfault import InputError
from railfault.settings import ROOT

_SEED = re.compile(r"^seed = (\d+)", re.MULTILINE)
_STEPS = "CheckCellMetadata", "LockCells", "ClearSolutions", "ClearOutput", "ClearHiddenTests", "ClearMarkScheme"


def read_sources(folder: Path | None) -> dict[str, Any]:
    """The notebooks in a folder, by name. The default is a checkout's own."""
    ours = ROOT / "notebooks" / "assignments"
    if folder is None and not ours.is_dir():
        raise InputError(
            "The assignments hold their solutions, so they are not installed with the package. "
            "Add --source FOLDER, naming a copy of the repository's notebooks/assignments."
        )
    folder = folder or ours
    sources = {path.stem: _read_source(path) for path in sorted(folder.glob("[!.]*.ipynb"))}
    if not sources:
        raise InputError(f"{folder} holds no assignment (.ipynb).")
    return sources


def _read_source(path: Path) -> Any:
    try:
        source = nbformat.reads(path.read_text(encoding="utf-8-sig"), 4)
        student_copy(source, path.stem)
    except Exception as error:  # nbformat and nbgrader raise many kinds
        raise InputError(f"{path} is not a valid nbgrader source: {str(error).splitlines()[0][:300]}") from error
    if "railfault" in source.metadata:
        raise InputError(f"{path} is a student's copy, with no hidden tests. --source needs the teacher's notebooks.")
    if not any(map(is_grade, source.cells)):
        raise InputError(f"{path} has no graded cell. Keep only assignments in the source folder.")
    for cell in filter(is_grade, source.cells):
        stated, points = re.search(r"\bMarks\(([\d.]+)\)", cell.source), cell.metadata.nbgrader["points"]
        if stated and cell.cell_type == "code" and float(stated[1]) != points:
            raise InputError(f"{path}: the cell {key(cell)} is worth {points:g} points, but says {stated[0]}.")
    return source


def key(cell: Any) -> str | None:
    """What names a cell, in the source and in every copy."""
    return cell.get("metadata", {}).get("nbgrader", {}).get("grade_id") or cell.get("id")


def _seed_cell(notebook: Any) -> Any:
    return next((cell for cell in notebook.cells if cell.cell_type == "code" and _SEED.search(cell.source)), None)


def written_seed(notebook: Any) -> int | None:
    """The number in a notebook's first line `seed = N`."""
    cell = _seed_cell(notebook)
    return int(_SEED.findall(cell.source)[0][:30]) if cell else None


def seeded(source: Any, student: str | None) -> Any:
    """A copy of the source with the student's own seed, which follows from their name and the source's seed."""
    notebook = copy.deepcopy(source)
    if student is not None:
        if (cell := _seed_cell(notebook)) is None:
            raise InputError("--students needs a line `seed = 0` in a code cell of each source.")
        digest = hashlib.sha256(json.dumps([written_seed(source), student.casefold()]).encode()).hexdigest()
        cell.source = _SEED.sub(f"seed = {int(digest, 16) % 10**9}", cell.source, count=1)
    return notebook


def student_copy(source: Any, name: str, student: str | None = None) -> Any:
    """The assignment with no solution, hidden test, marking scheme or output."""
    notebook = seeded(source, student)
    for step in (*_STEPS, "ComputeChecksums"):
        notebook, _ = getattr(preprocessors, step)().preprocess(notebook, {})
    if student is not None:  # plain nbgrader would put the source's seed back into a cell that it knows
        cell = _seed_cell(notebook)
        if "id" in cell:
            cell.id = key(cell)
        cell.metadata.pop("nbgrader", None)
    notebook.metadata.pop("widgets", None)  # saved widgets are output too
    notebook.metadata["railfault"] = {"assignment": name, "student": student}
    return notebook
