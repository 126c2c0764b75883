"""Fitting a page's tables to any width, with no column lost and no script.

Each column gets the least width at which it is readable, in em. Where the sum is more than there is room for, the type
shrinks. Where even the smallest type would not fit, each row becomes a block of labelled values.
"""

import html
import math
import re
from functools import lru_cache
from unicodedata import east_asian_width

_CELL = re.compile(r"<(t[hd])\b([^>]*)>(.*?)</\1>", re.S)
_UNBROKEN, _WIDEST = 10, 22  # em: shorter cells stay on one line, and no column asks for more
_PADDING = 1.1  # em, of a cell: page.css gives it 1, and the rest is to spare
_SMALLEST = {"screen": 11.5, "print": 8.5}  # px; page.css has the same
_STACKED = """
@media MEDIUM { @container (max-width: WIDTHpx) {
  TABLE, TABLE tbody { display: block; font-size: var(--table-size); }
  TABLE thead, TABLE tbody tr > :empty { display: none; }
  TABLE tbody tr { display: flex; flex-wrap: wrap; gap: .1em 1.1em; padding: .5em 0; border-top: 1px solid #c5ccd2; }
  TABLE tbody tr > * { padding: 0; border: 0; text-align: left; }
  TABLE tbody tr > :first-child { font-weight: 600; }
  TABLE tbody tr > .long { flex-basis: 100%; }
  TABLE tbody tr > ::before { content: attr(data-label) " "; color: #5b6670; font-weight: 400; white-space: normal; }
} }"""


def plain(markup: str) -> str:
    """The text of some HTML."""
    return html.unescape(re.sub(r"<[^>]*>", "", markup)).strip()


def _letter_width(letter: str) -> float:
    if east_asian_width(letter) in "WF" or letter in "mwMW%":
        return 1.0
    if letter in "ijlftrI.,:;'()- ":
        return 0.4
    return 0.76 if letter.isupper() else 0.64


@lru_cache(4096)
def _width(text: str) -> float:
    """In em, and on the generous side, since the reader's font is not known."""
    return sum(map(_letter_width, text))


def _longest_word(text: str) -> float:
    """Chinese may break anywhere, so four characters count as a word."""
    return max(map(_width, re.findall(r"[一-鿿]{1,4}|[^\s一-鿿]+", text)), default=0)


def _column_width(header: str, cells: list[str]) -> float:
    width = max(map(_width, cells), default=0)
    if width > _UNBROKEN:  # longer prose gets a wider column, so that its rows do not grow as fast
        width = max(_UNBROKEN, 2 * math.sqrt(width), *map(_longest_word, cells))
    return min(max(width, 1.12 * _longest_word(header)), _WIDEST)  # headers are bold


def _fit(table: str) -> tuple[str, int]:
    """The table with its widths and labels, and the em that it needs. One with merged cells is left as it is."""
    rows = [_CELL.findall(row) for row in table.split("</tr>")[:-1]]
    if len(rows) < 2 or len(set(map(len, rows))) > 1 or "</thead>" not in table.split("</tr>")[1]:
        return table, 0
    headers, *texts = ([plain(text) for _, _, text in row] for row in rows)
    widths = [_column_width(header, list(cells)) for header, cells in zip(headers, zip(*texts))]
    head = "".join(
        f'<th{_number_class(attributes)} style="min-width: {width:.1f}em">{text}</th>'
        for (_, _, text), (_, attributes, _), width in zip(rows[0], rows[1], widths)
    )
    long = [max(map(_width, cells)) > _WIDEST for cells in zip(*texts)]
    lines = ("".join(map(_labelled, row, headers, long)) for row in rows[1:])
    body = "\n".join(f"<tr>{line}</tr>" for line in lines)
    need = math.ceil(sum(widths) + _PADDING * len(widths))
    opening = f'<table class="needs-{need}" style="--needs: {need}">'
    return f"{opening}\n<thead><tr>{head}</tr></thead>\n<tbody>\n{body}\n</tbody>\n</table>", need


def _number_class(attributes: str) -> str:
    return ' class="number"' if "number" in attributes else ""


def _labelled(cell: tuple[str, str, str], header: str, long: bool) -> str:
    tag, attributes, text = cell
    classes = re.findall(r'class="([^"]*)"', attributes)
    if long:
        classes.append("long")
    named = f' class="{" ".join(classes)}"' if classes else ""
    return f'<{tag}{named} data-label="{html.escape(header)}">{text}</{tag}>'


def fit_tables(content: str) -> tuple[str, str]:
    """The content with its tables fitted, and the style rules that they need."""
    needs = set()

    def fit(match: re.Match[str]) -> str:
        table, need = _fit(match[0])
        needs.add(need)
        return f'<div class="table">{table}</div>'

    content = re.sub(r"<table\b.*?</table>", fit, content, flags=re.S)
    rules = (
        _STACKED.replace("MEDIUM", medium).replace("WIDTH", f"{need * size:g}").replace("TABLE", f".needs-{need}")
        for need in sorted(needs - {0})
        for medium, size in _SMALLEST.items()
    )
    return content, "".join(rules)
