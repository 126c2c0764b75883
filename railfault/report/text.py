"""Keeping the user's text from being run: as a formula in Excel, or as markup in a page."""

import html
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guard(cell: Any) -> Any:
    """A CSV cell, with an apostrophe before text that Excel would take for a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def inert(text: object) -> str:
    """Text as HTML that no browser or formula renderer acts on."""
    return html.escape(str(text)).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
