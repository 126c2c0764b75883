"""The book's pages: the front page, one for each executed notebook, and the links between them.

Links are written relative to the results folder, and `_render` moves them to where a page is kept.
"""

import base64
import json
import re
from dataclasses import dataclass
from html import escape
from pathlib import Path
from urllib.parse import quote

from railfault.book import index
from railfault.book.results import Experiment, Result, Study
from railfault.book.search import search_page
from railfault.report import page
from railfault.report.page_tables import plain

_FRONT, _SEARCH = "index.html", "book/search.html"
_RELATIVE_LINK = re.compile(r'(<a href|<form action)="(?!#|\w+:)')


@dataclass
class Page:
    file: str
    group: str  # its heading in the navigation
    name: str
    content: str
    study: str = ""


def _asset(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _file(notebook: Path) -> str:
    return f"book/{'-'.join(notebook.parent.parts)}.html"


def _link(text: str, target: str | Path, attributes: str = "") -> str:
    return f'<a href="{quote(Path(target).as_posix())}"{attributes}>{escape(text)}</a>'


def _markdown(*parts: str) -> str:
    """A piece of the README, with its links turned from the notebooks to their pages."""
    content = page.anchored(page.markdown("\n\n".join(parts)))
    return re.sub(r'href="([^"]+\.ipynb)"', lambda link: f'href="{_file(Path(link[1]))}"', content)


def _card(results: Path, study: Study, number: int) -> str:
    run = study.runs[0]
    names = [f"figures/{study.paper.get('picture')}.png", *run.metrics["captions"]]
    figures = [name for name in names if name.endswith(".png") and (results / run.folder / name).is_file()]
    picture = ""
    if figures:
        encoded = base64.b64encode((results / run.folder / figures[0]).read_bytes()).decode()
        picture = page.image("image/png", encoded, run.metrics["captions"].get(figures[0], ""))
    facts = (f"<dt>{label}</dt><dd>{escape(words)}</dd>" for label, words in index.verdicts(study).items() if words)
    question = _link(f"{number}. {study.question}", _file(run.notebook))
    return f'<article class="card"><h3>{question}</h3>{picture}<dl>{"".join(facts)}</dl></article>'


def _front(results: Path, studies: list[Study], experiments: list[Experiment]) -> Page:
    cards = "".join(_card(results, study, number) for number, study in enumerate(studies, 1))
    tables = _markdown(index.scores(studies), index.experiment_list(experiments))
    return Page(_FRONT, "", "Front page", _markdown(index.INTRODUCTION, "## The chapters") + cards + tables)


def _notebook(results: Path, notebook: Path) -> str:
    content = page.body(json.loads((results / notebook).read_bytes()))
    return _RELATIVE_LINK.sub(lambda link: f"{link[0]}{quote(notebook.parent.as_posix())}/", content)


def _with_downloads(results: Path, run: Result, content: str) -> str:
    """A link to its CSV file after each table's caption. The tables with none are listed at the end."""
    waiting = {path: caption for path, caption in run.metrics["captions"].items() if path.endswith(".csv")}

    def linked(caption: re.Match[str]) -> str:
        words = re.sub(r"^Table \w+\. ", "", plain(caption[0]))
        path = next((path for path, start in waiting.items() if words.startswith(start)), "")
        if not waiting.pop(path, None) or not (results / run.folder / path).is_file():
            return caption[0]
        return caption[0] + " " + _link("CSV", run.folder / path, ' class="download"')

    content = re.sub(r"<em>.*?</em>", linked, content)
    tables = [path.relative_to(results) for path in sorted((results / run.folder).glob("tables/*.csv"))]
    unshown = [_link(path.name, path) for path in tables if f'href="{quote(path.as_posix())}"' not in content]
    return content + (_link_line("Further tables:", unshown) if unshown else "")


def _link_line(label: str, links: list[str]) -> str:
    return f'<p class="links">{escape(label)} {" · ".join(links)}</p>'


def _chapter(results: Path, study: Study, run: Result, number: int) -> Page:
    sets = [
        f"<strong>{escape(other.data)}</strong>" if other is run else _link(other.data, _file(other.notebook))
        for other in study.runs
    ]
    top = _link_line("This chapter on the data:", [*sets, _link("as a notebook", run.notebook)])
    content = top + _with_downloads(results, run, _notebook(results, run.notebook))
    if run in study.simulated:
        return Page(_file(run.notebook), "Chapters", f"{number}. {study.question}", content, study.name)
    return Page(_file(run.notebook), "On real data", f"{study.name}: {run.data}", content, study.name)


def _experiment(results: Path, experiment: Experiment) -> Page:
    tables = sorted((results / experiment.notebook).parent.glob("**/*.csv" if experiment.name == "speed" else "*.csv"))
    files = [_link("notebook", experiment.notebook), *(_link(path.name, path.relative_to(results)) for path in tables)]
    content = _link_line(f"The files of experiment={experiment.name}:", files) + _notebook(results, experiment.notebook)
    return Page(_file(experiment.notebook), "Experiments", experiment.name, content)


def _navigation(pages: list[Page], current: Page) -> str:
    parts = [
        f'<p class="home">{_link("railfault", _FRONT)}</p>',
        f'<form action="{_SEARCH}"><input type="search" name="q" placeholder="Search" aria-label="Search"></form>',
    ]
    for group in dict.fromkeys(other.group for other in pages if other.group):
        items = (
            _link(other.name, other.file, ' aria-current="page"') + page.contents(other.content)
            if other is current
            else _link(other.name, other.file)
            for other in pages
            if other.group == group
        )
        state = " open" if group in (current.group, "Chapters") else ""
        listed = "".join(f"<li>{item}</li>" for item in items)
        parts.append(f"<details{state}><summary>{group}</summary><ul>{listed}</ul></details>")
    return "".join(parts)


def _neighbours(pages: list[Page], place: int) -> str:
    links = []
    if place > 0:
        links.append(_link(f"← {pages[place - 1].name}", pages[place - 1].file, ' rel="prev"'))
    if place + 1 < len(pages):
        links.append(_link(f"{pages[place + 1].name} →", pages[place + 1].file, ' rel="next"'))
    return f"<footer>{''.join(links)}</footer>"


def _render(pages: list[Page], current: Page, footer: str = "", script: str = "") -> bytes:
    def moved(markup: str) -> str:
        return _RELATIVE_LINK.sub(lambda link: link[0] + "../" * current.file.count("/"), markup)

    title = page.title(current.content) if current.file == _FRONT else current.name
    return page.document(
        f"{title} – railfault",
        moved(_navigation(pages, current)),
        moved(current.content + footer),
        style=_asset("book.css"),
        script=_asset("book.js") + script,
    )


def book(results: Path, studies: list[Study], experiments: list[Experiment]) -> dict[str, bytes]:
    """The content of each page, by its path in the results folder."""
    numbered = list(enumerate(studies, 1))
    exhibits = _markdown(index.exhibits(studies).removeprefix("#"))
    pages = [
        _front(results, studies, experiments),
        *(_chapter(results, study, run, number) for number, study in numbered for run in study.simulated),
        *(_chapter(results, study, run, number) for number, study in numbered for run in study.real),
        *(_experiment(results, experiment) for experiment in experiments),
        Page("book/exhibits.html", "Reference", "The papers' tables and figures", exhibits),
    ]
    files = {one.file: _render(pages, one, _neighbours(pages, place)) for place, one in enumerate(pages)}
    search = Page(_SEARCH, "", "Search", search_page((one.file, one.name, one.study, one.content) for one in pages))
    return files | {_SEARCH: _render(pages, search, script=_asset("search.js"))}
