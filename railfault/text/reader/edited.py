"""The two small files that a run writes and the user edits: glossary.csv and causes.csv."""

import re

from railfault import InputError
from railfault.language import tr
from railfault.report.text import unguard
from railfault.tables import Paths, find_files, header_key
from railfault.tables.sheets import read_rows
from railfault.text.paper.glossary import Glossary
from railfault.text.reader.causes import spelling


def _rows(path: Paths, headers: set[str]) -> list[list[str]]:
    """The rows of such a file, below its header if it has one."""
    rows = []
    for file in find_files(path):
        listed = [list(map(unguard, row)) for row in read_rows(file)]
        rows += listed[next((i + 1 for i, row in enumerate(listed[:10]) if header_key(row[0]) in headers), 0) :]
    return [row for row in rows if row[0]]


def read_glossary(path: Paths) -> Glossary:
    """The file at `path` has a term on each row, then its synonyms in further columns or after semicolons."""
    terms: dict[str, list[str]] = {}
    for row in _rows(path, {"term", "terms", "word", "术语", "词汇", "特征词", "特征词汇", "关键词"}):
        wordings = [each.strip() for cell in row for each in re.split("[;；,，、|]", cell) if each.strip()]
        if wordings:
            terms.setdefault(wordings[0], []).extend(wordings[1:])
    if not terms:
        raise InputError(tr("The glossary {path} lists no term.").format(path=path))
    return Glossary(terms)


def read_cause_map(path: Paths) -> dict[str, str]:
    """The class of each cause, by its `spelling`. A cause whose class is blank is left out."""
    classes: dict[str, str] = {}
    for cause, name, *_ in ([*row, ""] for row in _rows(path, {"cause", "label", "原因", "故障原因"})):
        if name and (other := classes.setdefault(spelling(cause), name)) != name:
            message = tr("The cause map puts {cause!r} in both {first!r} and {second!r}. Keep one.")
            raise InputError(message.format(cause=cause, first=other, second=name))
    if not classes:
        message = tr("The cause map {path} needs a cause in its first column and a class in its second.")
        raise InputError(message.format(path=path))
    return classes
