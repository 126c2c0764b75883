"""Text, tables and figures as notebook outputs. Nothing passed here is read as HTML, Markdown or a formula."""

import base64
import inspect
import textwrap
from collections.abc import Mapping
from typing import Any

import pandas as pd
from IPython.display import display

from railfault.report.export import readable, to_html
from railfault.report.text import inert


def _display(html: str, text: str, **where: Any) -> None:
    bundle = {"text/html": f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>', "text/plain": text}
    display(bundle, raw=True, **where)


def paragraphs(*lines: str, kind: str = "", **where: Any) -> None:
    """`kind` is the paragraphs' class on a page: "decision" or "warning"."""
    start = f'<p class="{kind}">' if kind else "<p>"
    if lines:
        _display("".join(f"{start}{inert(line)}</p>" for line in lines), "\n".join(lines), **where)


def heading(text: str, level: int = 2) -> None:
    _display(f"<h{level}>{inert(text)}</h{level}>", text)


def links(text: str, targets: Mapping[str, str]) -> None:
    """A line of text, followed by links to files of the run's folder, by their labels."""
    anchors = " · ".join(f'<a href="{target}">{inert(label)}</a>' for label, target in targets.items())
    _display(f"<p>{inert(text)} · {anchors}</p>", text)


def caption(text: str) -> None:
    _display(f"<p><em>{inert(text)}</em></p>", text)


def table(frame: pd.DataFrame, title: str) -> None:
    text = f"{title}\n{frame.astype(object).map(readable).to_string(index=False)}"
    _display(f"<p><em>{inert(title)}</em></p>{to_html(frame)}", text)


def figure(png: bytes, title: str) -> None:
    display({"image/png": base64.b64encode(png).decode(), "text/plain": title}, raw=True)
    caption(title)


def source(*functions: Any) -> None:
    """The library's own code of functions or classes, for a chapter to show in place of retyping it."""
    from pygments import highlight
    from pygments.formatters import HtmlFormatter
    from pygments.lexers import PythonLexer

    code = "\n\n".join(textwrap.dedent(inspect.getsource(getattr(each, "py_func", each))) for each in functions)
    _display(highlight(code, PythonLexer(), HtmlFormatter()), code)
