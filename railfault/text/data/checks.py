"""What every model here does first: check the records, and write each character in one way."""

import unicodedata
from functools import cache
from typing import Any

import numpy as np
import opencc
import pandas as pd

from railfault import InputError

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"
MAX_CLASSES = 500
MAX_CHARACTERS = 100_000_000
MERGE = "To merge wordings into classes, give data.causes=FILE, a table with the columns cause and class."


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


class _PlainCharacters(dict[int, str]):
    """A table for `str.translate`. It goes by character, so that a term is spelt the same in every context."""

    def __missing__(self, code: int) -> str:
        invisible = unicodedata.category(chr(code)) in ("Cf", "Cs")
        self[code] = "" if invisible else _simplifier().convert(chr(code)) if code >= 0x3400 else chr(code)
        return self[code]


_PLAIN = _PlainCharacters()


def normalise(text: str) -> str:
    """Half-width, lower-case, simplified characters, without invisible ones."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)


def as_texts(texts: Any) -> list[str]:
    """One string per record. A missing text is an empty one."""
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
        raise InputError("Give the records as a list or one column of texts, such as records['text'].")
    strings = [text if isinstance(text, str) else "" if pd.isna(text) is True else str(text) for text in texts]
    if sum(map(len, strings)) > MAX_CHARACTERS:
        raise InputError(f"The records hold more than {MAX_CHARACTERS:,} characters. Use fewer, such as the latest.")
    return strings


def encode_labels(labels: Any, n_records: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each record's position among them."""
    if np.ndim(labels) != 1 or len(labels) != n_records:
        raise InputError(f"Give one cause for each of the {n_records} records.")
    codes, classes = pd.factorize(pd.Series(list(labels)), sort=True)
    if (codes < 0).any():
        raise InputError(f"{(codes < 0).sum()} records have no cause. Fit on those that have one, then predict these.")
    if len(classes) < 2:
        found = f"every record has the cause {classes[0]!r}" if len(classes) else "no record has a cause"
        raise InputError(f"Telling causes apart needs at least two of them, but {found}.")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"The records name {len(classes):,} different causes; the limit is {MAX_CLASSES}. {MERGE}")
    return np.asarray(classes), codes
