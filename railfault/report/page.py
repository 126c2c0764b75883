"""Executed notebooks as HTML that needs no network and no script: formulas are MathML, and code folds by itself."""

import html
import re
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def _formula(latex: str, options: dict[str, Any]) -> str:
    mathml = convert(latex, display="block" if options["display_mode"] else "inline")
    mathml = re.sub(r"(?<![bp]>)<mi>(tanh|ln|log|exp)</mi>", r'<mo lspace="0.17em" rspace="0.17em">\1</mo>', mathml)
    return re.sub(' xmlns="[^"]*"', "", mathml)


markdown = MarkdownIt("commonmark", {"html": False}).enable("table").use(dollarmath_plugin, renderer=_formula).render


def _output(output: Mapping[str, Any]) -> str:
    data = {kind: "".join(content) for kind, content in output.get("data", {}).items()}
    text = html.escape(data.get("text/plain") or "".join(output.get("text", "")))
    if "image/png" in data:
        return f'<img alt="{text}" src="data:image/png;base64,{data["image/png"].strip()}">'
    return f'<div class="output">{data.get("text/html") or f"<pre>{text}</pre>"}</div>'


def body(notebook: Mapping[str, Any]) -> str:
    """Prose and outputs, with the code that stands between two of them folded into one block."""
    pieces = []
    for cell in notebook["cells"]:
        text = "".join(cell["source"])
        pieces.append((False, markdown(text)) if cell["cell_type"] == "markdown" else (True, text))
        pieces += [(False, _output(output)) for output in cell.get("outputs", [])]
    parts = []
    for is_code, group in groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0]):
        text = "\n\n".join(piece[1] for piece in group)
        if is_code:
            first = html.escape(text.splitlines()[0])
            code = highlight(text, PythonLexer(), HtmlFormatter())
            text = f"<details><summary><code>{first}</code></summary>{code}</details>"
        parts.append(text)
    return "\n".join(parts)


def anchored(content: str, prefix: str) -> tuple[str, str]:
    """The content with an anchor on each second-level heading, and a table of contents."""
    links: list[str] = []

    def anchor(heading: re.Match[str]) -> str:
        links.append(f'<li><a href="#{prefix}-{len(links) + 1}">{heading[1]}</a></li>')
        return f'<h2 id="{prefix}-{len(links)}">{heading[1]}</h2>'

    return re.sub(r"<h2>(.*?)</h2>", anchor, content), f"<ol>{''.join(links)}</ol>"


def document(title: str, navigation: str, content: str) -> bytes:
    style = Path(__file__).with_name("page.css").read_text(encoding="utf-8")
    style += HtmlFormatter().get_style_defs(".highlight")
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{html.escape(title)}</title><style>{style}</style></head>
<body><nav>{navigation}</nav><main>{content}</main></body></html>
""".encode()


def title_of(notebook: Mapping[str, Any]) -> str:
    return "".join(notebook["cells"][0]["source"]).splitlines()[0].lstrip("# ")


def single(notebook: Mapping[str, Any]) -> bytes:
    content, contents = anchored(body(notebook), "part")
    return document(title_of(notebook), f"<strong>Contents</strong>{contents}", content)
