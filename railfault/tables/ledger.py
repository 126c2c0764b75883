"""The account of what was read."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable

import pandas as pd

from railfault import language
from railfault.language import tr


def place(file: str, sheet: str = "", row: int = 0, column: str = "") -> str:
    """A place in the user's files, as messages name it."""
    text = tr("{file}, sheet {sheet}").format(file=file, sheet=sheet) if sheet else file
    text = tr("{sheet}, row {row}").format(sheet=text, row=row) if row else text
    return tr("{sheet}, column {column}").format(sheet=text, column=column) if column else text


def listed(names: Iterable[object], most: int = 40) -> str:
    """Names for a message, cut short after `most`."""
    texts = list(map(str, names))
    return ", ".join(texts[:most]) + ", …" * (len(texts) > most)


class Ledger:
    """Every file and sheet read, every row left out and why, and what was assumed.

    Pass one to a study's `read`. Without one, it uses a `Ledger(log=True)`, which logs each entry as a warning.
    """

    def __init__(self, log: bool = False) -> None:
        self.log = log
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self.chinese = False  # whether the user's headers are Chinese, so that their list should be too
        self._sources: list[tuple[str, str, int]] = []
        self._left_out: list[pd.DataFrame] = []
        self._sources_with: Counter[str] = Counter()

    def follow(self, names: Collection[str]) -> None:
        """Take the language of the user's list, and of messages under `auto`, from their headers or files' names."""
        self.chinese |= any(map(language.is_chinese, names))
        language.follow(names)

    def found(self, file: str, sheet: str, rows: int) -> None:
        """Record a source with its number of rows, those to be left out included."""
        self._sources.append((file, sheet, rows))

    def leave_out(self, file: str, sheet: str, rows: Iterable[int], reason: str) -> None:
        """Record rows, numbered as Excel shows them, that do not reach the result."""
        if numbers := list(rows):
            frame = pd.DataFrame({"file": file, "sheet": sheet, "row": numbers, "reason": reason})
            self._left_out.append(frame)
            self._sources_with[reason] += 1
            if self._sources_with[reason] == 1:
                where = f"{file} {sheet}".strip()
                self._log(f"{where}: left out {len(frame)} row(s) from row {frame.row[0]}: {reason}")
            elif self._sources_with[reason] == 2:
                self._log(f"Other files or sheets lose rows too: {reason}. Pass a Ledger to list them all.")

    def note(self, text: str) -> None:
        """Record an assumption or a repair, as a sentence for the report."""
        if text not in self.notes[-3:]:  # file after file may give the same one
            self.notes.append(text)
            self._log(text)

    def warn(self, text: str) -> None:
        """Record what the user should check in their file. It stands beside the decision, wherever that is shown."""
        self.warnings.append(text)
        self._log(text)

    def extend(self, other: "Ledger") -> None:
        """Take over what another ledger has recorded."""
        self.chinese |= other.chinese
        self._sources += other._sources
        for rows in other._left_out:
            self.leave_out(rows.file[0], rows.sheet[0], rows.row, rows.reason[0])
        for text in other.notes:
            self.note(text)
        for text in other.warnings:
            self.warn(text)

    def _log(self, text: str) -> None:
        if self.log:
            logging.getLogger("railfault").warning(text)

    @property
    def left_out(self) -> pd.DataFrame:
        """A row for each row left out: file, sheet, row, reason."""
        empty = pd.DataFrame(columns=["file", "sheet", "row", "reason"])
        return pd.concat(self._left_out or [empty]).sort_values(["file", "sheet", "row"], ignore_index=True)

    @property
    def sources(self) -> pd.DataFrame:
        """A row for each file and sheet: rows used and rows left out."""
        found = pd.DataFrame(self._sources, columns=["file", "sheet", "rows"])
        rows = found.groupby(["file", "sheet"], sort=False).rows.sum()
        dropped = self.left_out.groupby(["file", "sheet"]).size().reindex(rows.index, fill_value=0)
        return pd.DataFrame({"rows used": rows - dropped, "rows left out": dropped}).reset_index()
