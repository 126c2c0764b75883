"""The three reports that one notebook gives, chosen by the tags on its cells.

chapter   every cell
short     those tagged setup, read, trust or list; what the last three show is moved to the top
metrics   those tagged setup or metrics
"""

import re
from collections.abc import Mapping
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from railfault import settings

_SECTIONS = {"list": "What to act on", "trust": "How far to trust it", "read": "What was read"}


def source(name: str) -> Any:
    return nbformat.read(settings.ROOT / "notebooks" / f"{name}.ipynb", 4)


def _tags(cell: Any) -> set[str]:
    return set(cell.metadata.get("tags", []))


def cut(config: Mapping[str, Any]) -> Any:
    """A study's notebook with only the cells that the report needs."""
    notebook, model = source(config["study"]), config["model"]
    if config["report"] != "chapter":
        wanted = {"parameters", "setup", *(_SECTIONS if config["report"] == "short" else ["metrics"])}
        if model["predict_with"] == "paper" or model["extra"]:
            wanted.add("metrics")  # where those models are built and scored
        title = new_markdown_cell(notebook.cells[0].source.splitlines()[0])
        notebook.cells = [title, *(cell for cell in notebook.cells if _tags(cell) & wanted)]
    return notebook


def present(notebook: Any, report: str = "chapter") -> Any:
    """An executed notebook for its readers: without timestamps or the working folder, and in reading order."""
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        cell.metadata = {"tags": sorted(_tags(cell))} if _tags(cell) else {}
        if "injected-parameters" in _tags(cell):
            cell.source = re.sub(r"\noutput_dir = .*", "", cell.source).strip()
    if report == "short":
        notebook.cells = _short(notebook.cells)
    for i, cell in enumerate(notebook.cells):
        cell.id = f"c{i:03d}"
    return notebook


def _short(cells: list[Any]) -> list[Any]:
    outputs: dict[str, list[Any]] = {section: [] for section in ("setup", *_SECTIONS)}
    for cell in (cell for cell in cells if cell.cell_type == "code"):
        section = next((name for name in (*_SECTIONS, "setup") if name in _tags(cell)), "trust")
        outputs[section] += cell.outputs
        cell.outputs = []
    top = [cells[0], new_code_cell(outputs=outputs["setup"])]
    for section, heading in _SECTIONS.items():
        top += [new_markdown_cell(f"## {heading}"), new_code_cell(outputs=outputs[section])]
    note = (
        "## How this was computed\n\nAdd `report=chapter` to the command for the whole lesson and the paper's trials."
    )
    return [*top, new_markdown_cell(note), *cells[1:]]


def to_bytes(notebook: Any) -> bytes:
    return (nbformat.writes(nbformat.from_dict(notebook)) + "\n").encode()
