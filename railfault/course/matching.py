"""Submissions whose answers match, whatever their comments, layout and variable names. A match is no proof."""

import keyword
import re
from collections import defaultdict
from itertools import combinations
from typing import Any, NamedTuple

from nbgrader.utils import is_grade, is_locked, is_solution

from railfault.course.sources import key
from railfault.course.submissions import Submission

_RUN = 6  # tokens in a row, the unit that is compared
_SHORTEST = 30  # runs: shorter answers match by chance
_ALIKE = 0.8  # of two answers' runs together, the share that both have
_LISTED = 5
_REMARKS = re.compile(r'""".*?"""|#[^\n]*', re.S)


class _Answer(NamedTuple):
    prose: bool
    runs: set[int]


def _code_tokens(code: str) -> list[str]:
    """Without remarks and a function's first line, which is given. Every variable's name is the same."""
    tokens = re.findall(r"\.?\w+|\S", re.sub(r"(?m)^def .*", "", _REMARKS.sub("", code)))
    return ["name" if token.isidentifier() and not keyword.iskeyword(token) else token for token in tokens]


def _answer(cell: Any) -> _Answer:
    prose = cell.cell_type != "code"
    tokens = re.findall(r"[一-鿿]|\w+", cell.source.casefold()) if prose else _code_tokens(cell.source)
    return _Answer(prose, {hash(tuple(tokens[start : start + _RUN])) for start in range(len(tokens) - _RUN + 1)})


def _answers(submission: Submission) -> dict[str, _Answer]:
    """The student's longer answers, less whatever they took from the cells that everyone was given."""
    cells = submission.notebook.cells
    given = {run for cell in cells if is_locked(cell) and not is_grade(cell) for run in _answer(cell).runs}
    answers = {str(key(cell)): _answer(cell) for cell in cells if is_solution(cell) and cell.metadata.get("student")}
    for answer in answers.values():
        answer.runs.difference_update(given)
    return {name: answer for name, answer in answers.items() if len(answer.runs) >= _SHORTEST}


def _overlap(first: set[int], second: set[int]) -> float:
    return len(first & second) / len(first | second)


def _matching(first: dict[str, _Answer], second: dict[str, _Answer]) -> list[str]:
    """The answers that match, if they are more than chance: any prose, or half of the code and at least two."""
    both = [name for name in first if name in second]
    alike = [name for name in both if _overlap(first[name].runs, second[name].runs) >= _ALIKE]
    code = [name for name in both if not first[name].prose]
    return alike if any(first[name].prose for name in alike) or len(alike) >= max(2, len(code) / 2) else []


def matches(submissions: list[Submission]) -> dict[str, list[str]]:
    """Notes for each file that matches another student's."""
    answered = [(one, _answers(one)) for one in submissions if one.notebook]
    notes = defaultdict(list)
    for (first, ours), (second, theirs) in combinations(answered, 2):
        classmates = first.student != second.student and first.assignment == second.assignment
        if classmates and (alike := ", ".join(_matching(ours, theirs))):
            notes[first.file].append(f"Matches {second.file} in {alike}.")
            notes[second.file].append(f"Matches {first.file} in {alike}.")
    for listed in notes.values():
        if len(listed) > _LISTED:
            listed[_LISTED:] = [f"Matches {len(listed) - _LISTED} more."]
    return dict(notes)
