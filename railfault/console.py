"""Printing to a file or pipe that is not UTF-8, as Windows gives by default."""

import codecs
import io
import sys
import unicodedata

_PLAIN = {
    "−": "-", "–": "-", "—": "-", "×": "x", "·": "*", "±": "+/-", "≈": "~", "≤": "<=", "≥": ">=", "≠": "!=",
    "→": "->", "←": "<-", "‘": "'", "’": "'", "“": '"', "”": '"', "²": "^2", "³": "^3", "°": " deg", "µ": "u",
    "。": ". ", "、": ", ",
}  # fmt: skip


def _plain(character: str) -> str:
    """A sign in ASCII. What has no such form, such as a Chinese character, keeps its code: \\u6545."""
    if character in _PLAIN:
        return _PLAIN[character]
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        return name.split()[-1].lower()
    return unicodedata.normalize("NFKC", character).encode("ascii", "backslashreplace").decode()


def _substitute(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return "".join(map(_plain, error.object[error.start : error.end])), error.end


def tolerate_any_encoding() -> None:
    """From now on this process prints what its output cannot encode in ASCII, and does not fail."""
    codecs.register_error("railfault", _substitute)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="railfault")
