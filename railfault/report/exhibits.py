"""The tables and figures that a notebook shows, kept as the files of its folder."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from railfault.language import tr
from railfault.report import export, show

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Wording = Callable[[pd.DataFrame], pd.DataFrame]


class Exhibits:
    """Shows each exhibit under its caption, and collects its file. `source` is own, public or simulated."""

    def __init__(self, source: str, data_name: str, vectors: str | None = None) -> None:
        self.source = source
        self.files: dict[str, bytes] = {}
        self.captions: dict[str, str] = {}
        self.private = ["figures/", "predictions.*"]  # of a public run: git ignores these, as they hold its rows
        self._data_name = data_name
        self._vectors = vectors

    def say(self, *paragraphs: str) -> None:
        """Show computed prose. It is plain text, so the user's labels are safe in it."""
        show.paragraphs(*filter(None, paragraphs))

    def show_source(self, *functions: Any) -> None:
        """Show the library's own code of functions or classes."""
        show.source(*functions)

    def table(
        self, name: str, frame: Any, caption: str, *, rows: int = 15, records: bool = False, measured: bool = True
    ) -> None:
        """Show a table's first `rows` rows, if any, and save it whole as tables/<name>.csv.

        `records` marks a table that quotes the data row by row: for public data it is neither shown nor committed.
        `measured=False` marks one that does not come from the run's data.
        """
        self.tabulate(f"tables/{name}.csv", export.flat(frame), caption, rows, records, measured)

    def tabulate(
        self,
        path: str,
        frame: pd.DataFrame,
        caption: str,
        rows: int,
        records: bool = True,
        measured: bool = True,
        wording: Wording = lambda frame: frame,
    ) -> None:
        """`table` at any path. `wording` turns the rows of the file into those of the page."""
        self.files[path] = export.to_csv(self.marked(frame) if measured else frame, digits=10 if records else 6)
        title = self._title(path, caption, measured)
        if records and self.source == "public":
            self.private.append(path)
            if rows:
                show.caption(f"{title} The data's rows are not ours to publish: run this notebook to get {path}.")
        elif rows:
            if len(frame) > rows:
                rest = tr("The first {rows} of {count:,} rows; all are in {path}.")
                title += " " + rest.format(rows=rows, count=len(frame), path=path)
            show.table(wording(frame.head(rows)), title)

    def figure(self, name: str, figure: "Figure", caption: str, *, measured: bool = True) -> None:
        """Show a figure and save it as figures/<name>.png. The caption says what is seen."""
        from railfault.report.style import to_png, to_vector

        footnote = {"simulated": tr("simulated data"), "public": f"data: {self._data_name}"}.get(self.source, "")
        path = f"figures/{name}.png"
        self.files[path] = to_png(figure, footnote if measured else "")
        if self._vectors:
            self.files[f"figures/{name}.{self._vectors}"] = to_vector(figure, self._vectors)
        show.figure(self.files[path], self._title(path, caption, measured))

    def attach(self, name: str, content: pd.DataFrame | str) -> None:
        """Save a file for the user to edit and pass back, such as a glossary."""
        self.files[name] = content.encode("utf-8-sig") if isinstance(content, str) else export.to_csv(content)
        self.private.append(name)

    def marked(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame, with a column that says so if its data are simulated."""
        return frame.assign(data="simulated") if self.source == "simulated" and "data" not in frame else frame

    def _title(self, path: str, caption: str, measured: bool) -> str:
        self.captions[path] = caption = caption.rstrip(".。")
        if number := re.match(r"(table|fig)(\d+[a-z]?)_", Path(path).name):
            caption = f"{'Table' if number[1] == 'table' else 'Figure'} {number[2]}. {caption}"
        ending = tr("{caption} (simulated data).") if measured and self.source == "simulated" else tr("{caption}.")
        return ending.format(caption=caption)
