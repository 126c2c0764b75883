"""Notebooks as they are read for a run, and as they are kept after it."""

import re
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_markdown_cell

from railfault import InputError


def read(path: Path) -> Any:
    try:
        notebook = nbformat.read(path, 4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"{path} is not a notebook.") from error
    if not any("parameters" in _tags(cell) for cell in notebook.cells):
        raise InputError(f"{path} has no cell tagged parameters, so no setting would reach it. Start from a chapter.")
    return notebook


def _tags(cell: Any) -> list[str]:
    return sorted(cell.metadata.get("tags", []))


def present(notebook: Any, title: str | None = None) -> Any:
    """An executed notebook without timestamps or the working folder. A `title` takes the place of all its prose."""
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        cell.metadata = {"tags": _tags(cell)} if _tags(cell) else {}
        if "injected-parameters" in _tags(cell):
            cell.source = re.sub(r"\noutput_dir = .*", "", cell.source).strip()
    if title:
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        notebook.cells = [new_markdown_cell(f"# {title}"), *code]
    for i, cell in enumerate(notebook.cells):
        cell.id = f"c{i:03d}"
    return notebook


def to_bytes(notebook: Any) -> bytes:
    return (nbformat.writes(nbformat.from_dict(notebook)) + "\n").encode()
