"""The language of the engineer's report and of messages about their files. English unless a run asks otherwise."""

import gettext
import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

CATALOGUE = Path(__file__).with_name("zh.po")
_language = "en"


def choose(language: str) -> None:
    """Set `en`, `zh`, or `auto`, which is English until `follow` sees Chinese headers."""
    global _language
    _language = language


@contextmanager
def using(language: str) -> Iterator[None]:
    before = _language
    choose(language)
    try:
        yield
    finally:
        choose(before)


def follow(headers: Iterable[str]) -> None:
    """Under `auto`, turn to Chinese if any of a file's headers is Chinese."""
    if _language == "auto" and any(map(is_chinese, headers)):
        choose("zh")


def current() -> str:
    return "zh" if _language == "zh" else "en"


def is_chinese(text: str) -> bool:
    return any("\u4e00" <= character <= "\u9fff" for character in text)


@cache
def _chinese() -> gettext.NullTranslations:
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    mofile.write_mo(compiled, pofile.read_po(io.BytesIO(CATALOGUE.read_bytes())))
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


def tr(message: str) -> str:
    """The message in the current language. Give it a literal, and fill in its {fields} afterwards with `format`."""
    return _chinese().gettext(message) if message and current() == "zh" else message


def N_(word: str) -> str:
    """Mark a header or a value of a list: it stays English in CSV files, and is translated where it is shown."""
    return word
