"""The search page. It holds the book's text, which search.js matches as substrings, so Chinese needs no segmenter."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from railfault.report.page import HEADING
from railfault.report.page_tables import plain


def _sections(content: str) -> Iterator[tuple[str, str, list[str]]]:
    """Each section's anchor, heading and lines of text."""
    content = re.sub(r'<style\b.*?</style>|<p class="links">.*?</p>|<img [^>]*>', "", content, flags=re.S)
    content = re.sub(r"</(?:t[hd]|dt)>\s*", " ", content)
    content = re.sub(r"</(?:p|dd|h\d|summary)>", "\\g<0>\n", content)
    pieces = ["", "", "", *HEADING.split(content)]  # the text above the first heading has no level, anchor or heading
    for anchor, heading, text in zip(pieces[1::4], pieces[2::4], pieces[3::4]):
        yield anchor, plain(heading), [" ".join(line.split()) for line in plain(text).splitlines()]


def search_page(pages: Iterable[tuple[str, str, str, str]]) -> str:
    """From each page's file, name, study and content. A line that a study's pages share is found on the first alone."""
    entries, seen = [], defaultdict[str, set[str]](set)
    for file, name, study, content in pages:
        earlier, here = seen[study or file], set()
        for anchor, heading, lines in _sections(content):
            if new := [line for line in lines if line and line not in earlier]:
                link = f"../{quote(file)}#{quote(anchor)}"
                entries.append({"link": link, "page": name, "heading": heading, "text": " ".join(new)})
                here.update(new)
        earlier |= here
    index = json.dumps(entries, ensure_ascii=False).replace("<", "\\u003c")
    return (
        '<h1>Search</h1><input type="search" id="query" aria-label="Words to find, in English or Chinese" autofocus>'
        '<p id="count" role="status"></p><ol id="hits"></ol>'
        f'<script type="application/json" id="sections">{index}</script>'
    )
