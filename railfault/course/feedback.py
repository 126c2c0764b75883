"""A student's feedback page. It shows their own work, and no solution or hidden test."""

import html
import re
from typing import Any

from railfault.course.grading import Score, failure
from railfault.course.submissions import Submission
from railfault.report.page import document, image


def _text(text: str) -> str:
    return f'<pre style="white-space: pre-wrap">{html.escape(text)}</pre>'


def _output(output: Any) -> str:
    data = output.get("data", {})
    if re.fullmatch(r"[\w+/=\s]+", encoded := str(data.get("image/png", ""))):
        return image("image/png", encoded, "A figure")
    return _text(str(data.get("text/plain") or output.get("text", ""))[:5000])


def _cell(cell: Any) -> str:
    if cell.cell_type != "code":
        return f'<p style="white-space: pre-wrap">{html.escape(cell.source)}</p>'
    shown = "".join(map(_output, cell.outputs)) + (_text(failure(cell)) if failure(cell) else "")
    code = f'<div style="margin: .6rem 0; background: #f8f8f8">{_text(cell.source)}</div>'
    return code + (f'<div class="output">{shown}</div>' if shown else "")


def _points(score: Score) -> str:
    if score.points is None:
        return f"{score.out_of:g} points, not marked yet"
    return f"{score.points:g} / {score.out_of:g}"


def page(submission: Submission, scores: list[Score]) -> bytes:
    title = f"{submission.assignment or submission.file}: feedback for {submission.student}"
    parts, links = [f"<h1>{html.escape(title)}</h1>"], []
    if scores:
        total, out_of = sum(score.points or 0 for score in scores), sum(score.out_of for score in scores)
        waiting = sum(score.out_of for score in scores if score.points is None)
        rest = f", with {waiting:g} more still to be marked by hand" if waiting else ""
        parts.append(f"<p><strong>{total:g} of {out_of:g} points</strong>{rest}.</p>")
    parts += [f"<p>{html.escape(note)}</p>" for note in submission.notes]
    for number, score in enumerate(scores, 1):
        links.append(f'<p><a href="#task-{number}">{html.escape(score.title)}</a><br>{_points(score)}</p>')
        colour = "#5b6670" if score.points is None else "#00704f" if score.points == score.out_of else "#b3400a"
        parts.append(f'<h2 id="task-{number}">{html.escape(score.title)}</h2>')
        parts.append(f'<p><strong style="color: {colour}">{_points(score)}</strong></p>')
        parts += [f"<p>{html.escape(line)}</p>" for line in score.comment.splitlines()]
        parts += map(_cell, score.work)
    return document(title, f"<strong>Tasks</strong>{''.join(links)}", "\n".join(parts))
