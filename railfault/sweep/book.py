"""index.html: the index and every notebook that it links to, as one file to read offline."""

import html
import json
import re
from pathlib import Path
from urllib.parse import unquote

from railfault.report import page


def _place(parts: tuple[str, ...]) -> tuple[str, str]:
    """A notebook's group and name in the navigation."""
    if parts[-1] == "summary.ipynb" or parts[0] == "speed":
        return "Experiments", parts[0]
    return ("Chapters", parts[1]) if parts[0] == "papers" else ("Real data", f"{parts[1]}: {parts[2]}")


def book(results: Path, index: str) -> bytes:
    home, sections = page.markdown(index), []
    groups: dict[str, list[str]] = {"Chapters": [], "Real data": [], "Experiments": []}
    for link in dict.fromkeys(re.findall(r'href="([^"]+\.ipynb)"', home)):
        path = Path(unquote(link))
        anchor = re.sub(r"\W+", "-", path.parent.as_posix())
        content = page.body(json.loads((results / path).read_bytes()))
        sections.append(f'<section id="{anchor}">{content}</section>')
        group, name = _place(path.parts)
        groups[group].append(f'<li><a href="#{anchor}">{html.escape(name)}</a></li>')
        home = home.replace(f'href="{link}"', f'href="#{anchor}"')
    lists = "".join(f"<strong>{group}</strong><ul>{''.join(links)}</ul>" for group, links in groups.items() if links)
    navigation = f'<p><a href="#results"><strong>railfault: results</strong></a></p>{lists}'
    return page.document("railfault", navigation, f'<section id="results">{home}</section>{"".join(sections)}')
