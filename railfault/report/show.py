"""Text, tables and figures as notebook outputs. Nothing passed here is read as HTML, Markdown or a formula."""

import base64
from typing import Any

import pandas as pd
from IPython.display import display

from railfault.report.export import readable, to_html
from railfault.report.text import inert


def _bundle(html: str, text: str) -> dict[str, str]:
    return {"text/html": f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>', "text/plain": text}


def paragraphs(*lines: str, **where: Any) -> Any:
    html = "".join(f"<p>{inert(line)}</p>" for line in lines)
    return display(_bundle(html, "\n".join(lines)), raw=True, **where)


def caption(text: str) -> None:
    display(_bundle(f"<p><em>{inert(text)}</em></p>", text), raw=True)


def table(frame: pd.DataFrame, title: str) -> None:
    text = f"{title}\n{frame.astype(object).map(readable).to_string(index=False)}"
    display(_bundle(f"<p><em>{inert(title)}</em></p>{to_html(frame)}", text), raw=True)


def figure(png: bytes, title: str) -> None:
    display({"image/png": base64.b64encode(png).decode(), "text/plain": title}, raw=True)
    caption(title)
