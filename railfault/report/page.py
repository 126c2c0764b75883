"""An executed notebook as one HTML page that needs no network and no script. Formulas are MathML."""

import base64
import hashlib
import html
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from railfault.report.page_tables import fit_tables, plain

Notebook = Mapping[str, Any]
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
HEADING = re.compile(r'<h([23]) id="([^"]+)">(.*?)</h\1>', re.S)


@cache  # the book has each chapter once per data set
def _mathml(latex: str, display: str) -> str:
    from latex2mathml.converter import convert

    mathml = convert(latex, display=display)
    mathml = re.sub(r"(?<![bp]>)<mi>(tanh|ln|log|exp)</mi>", r'<mo lspace="0.17em" rspace="0.17em">\1</mo>', mathml)
    mathml = mathml.replace("<mo>&#x02016;", '<mo stretchy="false" lspace="0" rspace="0">&#x02016;')  # a norm's bars
    return re.sub(' xmlns="[^"]*"', "", mathml)


def _formula(latex: str, options: dict[str, Any]) -> str:
    return _mathml(latex, "block" if options["display_mode"] else "inline")


markdown = MarkdownIt("commonmark", {"html": False}).enable("table").use(dollarmath_plugin, renderer=_formula).render


@cache
def _highlighted(code: str) -> str:
    from pygments import highlight
    from pygments.formatters.html import HtmlFormatter
    from pygments.lexers.python import PythonLexer

    return highlight(code, PythonLexer(), HtmlFormatter())


@cache
def _code_colours() -> str:
    from pygments.formatters.html import HtmlFormatter

    return "\n".join(HtmlFormatter().get_token_style_defs(".highlight"))


def _code(source: str, tags: list[str]) -> str:
    """Open, except settings and plumbing. Plumbing folds under the words of its first line, a comment."""
    if "plumbing" in tags:
        comment = re.match(r"#+ *(.+)\n*", source)
        label = comment[1] if comment else "Supporting code"
        source = source.removeprefix(comment[0]) if comment else source
    elif "parameters" in tags:
        label = "Default settings"
    elif "injected-parameters" in tags:
        label = "Settings of this run"
    else:
        return _highlighted(source)
    return f"<details><summary>{html.escape(label)}</summary>{_highlighted(source)}</details>"


def image(kind: str, encoded: str, description: str) -> str:
    """A picture from its base64 text. A click enlarges it, through a hidden checkbox."""
    picture = f'<img alt="{html.escape(description)}" src="data:{kind};base64,{html.escape(encoded.strip())}">'
    return f'<label class="figure"><input type="checkbox"><span>{picture}</span></label>'


def _output(output: Mapping[str, Any]) -> str:
    data = {kind: "".join(content) for kind, content in output.get("data", {}).items()}
    text = data.get("text/plain") or "".join(output.get("text", ""))
    if "image/png" in data:
        return image("image/png", data["image/png"], text)
    if "image/svg+xml" in data:
        return image("image/svg+xml", base64.b64encode(data["image/svg+xml"].encode()).decode(), text)
    return f'<div class="output">{data.get("text/html") or f"<pre>{html.escape(text)}</pre>"}</div>'


def anchored(content: str) -> str:
    """The content with an id, made of its words, on each section's and subsection's heading."""
    taken: set[str] = set()

    def anchor(heading: re.Match[str]) -> str:
        name = "-".join(re.findall(r"\w+", plain(heading[2]).lower())) or "section"
        while name in taken:
            name += "-again"
        taken.add(name)
        return f'<h{heading[1]} id="{name}">{heading[2]}</h{heading[1]}>'

    return re.sub(r"<h([23])>(.*?)</h\1>", anchor, content)


def body(notebook: Notebook, code: bool = True) -> str:
    parts = []
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            parts.append(markdown(source))
        elif code and source.strip():
            parts.append(_code(source, cell.get("metadata", {}).get("tags", [])))
        parts += map(_output, cell.get("outputs", []))
    return anchored("\n".join(parts))


def title(content: str) -> str:
    heading = re.search(r"<h1\b.*?</h1>", content, re.S)
    return plain(heading[0]) if heading else "railfault"


def contents(content: str) -> str:
    """A list of links to the sections and subsections."""
    links = (
        f'<li class="level-{level}"><a href="#{name}">{html.escape(plain(words))}</a></li>'
        for level, name, words in HEADING.findall(content)
    )
    return f'<ul class="contents">{"".join(links)}</ul>'


def document(
    title: str, navigation: str, content: str, *, language: str = "en", style: str = "", script: str = ""
) -> bytes:
    """A whole page. The browser is told to fetch nothing, and to run no script but the one given here."""
    content, table_style = fit_tables(content)
    styles = [Path(__file__).with_name("page.css").read_text(encoding="utf-8"), table_style, style]
    if 'class="highlight"' in content:
        styles.append(_code_colours())
    if navigation:
        menu = '<input type="checkbox" id="nav.open"><label for="nav.open">☰ Contents</label>'
        navigation = f"<nav>{menu}<div>{navigation}</div></nav>"
    policy = _POLICY
    if script:
        policy += f"; script-src 'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
        script = f"<script>{script}</script>"
    return f"""<!doctype html>
<html lang="{"zh-CN" if language == "zh" else "en"}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{html.escape(title)}</title><style>{"".join(styles)}</style></head>
<body>{navigation}<main>{content}</main>{script}</body></html>
""".encode()


def single(notebook: Notebook, *, language: str = "en", code: bool = True) -> bytes:
    """A run's report.html. `language` is en or zh. Without `code` the page has only prose and outputs."""
    content = body(notebook, code)
    return document(title(content), contents(content) if code else "", content, language=language)
