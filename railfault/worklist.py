"""What a study hands to the engineer, and an earlier run's list to check it against."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd
import yaml

from railfault import InputError
from railfault.language import tr
from railfault.report.text import unguard

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Exhibit(NamedTuple):
    """A further table, or a function that draws a figure."""

    content: "pd.DataFrame | Callable[[], Figure]"
    caption: str
    section: str = "list"  # "list" beside the list, "trust" beside the track record, or "file" to save it unshown
    rows: int = 10


@dataclass
class Worklist:
    """A decision, the list behind it, and how far to trust it.

    Sentences come already translated. Frames are English, with headers and fixed values marked by `N_`; they are
    translated where they are shown. A fixed value may be several joined by "; ", each with ": " and a detail after it.
    """

    title: str  # of the page: the question that it answers
    headline: str  # the decision, in a sentence or two
    predictions: pd.DataFrame  # predictions.csv; its `flag` is empty unless the row should not be trusted
    caption: str
    decision: pd.DataFrame | None = None  # decision.csv; without it, the first rows of the list stand in
    decision_caption: str = ""
    remarks: Sequence[str] = ()  # what is unusual
    record: Sequence[str] = ()  # the track record in counts, the check of `data.previous` first
    shown: Sequence[str] | None = None  # the columns of `predictions` that the page shows; None shows all
    worded: Sequence[str] = ("flag",)  # the columns, in any frame, that hold our words and not the user's
    phrases: Mapping[str, str] = field(default_factory=dict)  # columns that were filled from a marked {template}
    headers: Mapping[str, str] = field(default_factory=dict)  # translated headers that the catalogue cannot hold
    exhibits: Mapping[str, Exhibit] = field(default_factory=dict)  # by file name, under tables/ or figures/
    attachments: Mapping[str, pd.DataFrame | str] = field(default_factory=dict)  # files to edit and pass back
    figures: Mapping[str, Any] = field(default_factory=dict)  # headline numbers for metrics.json

    def translated(self, frame: pd.DataFrame) -> pd.DataFrame:
        """One of the frames in the current language."""
        frame = frame.copy()
        for column in frame.columns.intersection(list(self.worded)):
            words = {cell: _translate(cell) for cell in frame[column].dropna().unique()}
            frame[column] = frame[column].map(words)
        for column in frame.columns.intersection(list(self.phrases)):
            frame[column] = frame[column].map(partial(_rephrase, self.phrases[column]))
        return frame.rename(columns=lambda header: self.headers.get(header) or tr(header))


def _translate(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    parts = (part.partition(": ") for part in cell.split("; "))
    return "; ".join(tr(word) + colon + tr(detail) for word, colon, detail in parts)


def _rephrase(template: str, cell: Any) -> Any:
    fields = re.fullmatch(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.*)", re.escape(template)), str(cell))
    return tr(template).format(**fields.groupdict()) if fields else cell


class Previous(NamedTuple):
    """An earlier run. Its frames hold text as it was written, with "" for an empty cell."""

    predictions: pd.DataFrame
    decision: pd.DataFrame | None  # None for a study without one, and in a folder of release 0.1.0
    config: dict[str, Any]


def read_previous(folder: str, study: str) -> Previous:
    """The run whose folder `data.previous` names."""
    path = Path(folder).expanduser()
    path = path.parent if path.is_file() else path
    if not (path / "run.yaml").is_file() or not (path / "predictions.csv").is_file():
        message = tr("data.previous must be an earlier run's folder, with its predictions.csv and run.yaml: {folder}")
        raise InputError(message.format(folder=folder))
    config = yaml.safe_load((path / "run.yaml").read_bytes())["config"]
    if config["study"] != study:
        message = tr("data.previous is a run of study={other}, not of study={study}.")
        raise InputError(message.format(other=config["study"], study=study))
    decision = _read(path / "decision.csv") if (path / "decision.csv").is_file() else None
    return Previous(_read(path / "predictions.csv"), decision, config)


def _read(path: Path) -> pd.DataFrame:
    try:
        frame = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    except ValueError as error:
        message = tr("{file} is no longer as railfault wrote it. Run the earlier file again, with force=true.")
        raise InputError(message.format(file=path)) from error
    return frame.map(unguard).rename(columns=unguard)
