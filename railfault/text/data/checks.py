"""What every model here does first: check the records, and write each character in one way."""

import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from railfault import InputError, limits
from railfault.language import tr
from railfault.tables import fold

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003ffff"
LATIN = rf"[^\W_{HAN}]"  # a letter or digit of any script that is written with spaces


class _PlainCharacters(dict[int, str]):
    """A table for `str.translate`. It goes by character, so that a term is spelt the same in every context."""

    def __missing__(self, code: int) -> str:
        invisible = unicodedata.category(chr(code)) in ("Cf", "Cs")
        self[code] = "" if invisible else fold(chr(code)) if code >= 0x3400 else chr(code)
        return self[code]


_PLAIN = _PlainCharacters()


def normalise(text: str) -> str:
    """Half-width, lower-case, simplified characters, without invisible ones."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)


class TextInput:
    """Tells scikit-learn that an estimator takes a list of texts, and no table of numbers."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def as_texts(texts: Any) -> list[str]:
    """One string per record. A missing text is an empty one."""
    if isinstance(texts, str) or getattr(texts, "ndim", 1) != 1:
        raise InputError("Give the records as a list or one column of texts, such as records['text'].")
    strings = [text if isinstance(text, str) else "" if pd.isna(text) is True else str(text) for text in texts]
    if sum(map(len, strings)) > limits.TEXT_CHARACTERS:
        message = tr("The records hold more than {limit:,} characters. Use fewer, such as the latest.")
        raise InputError(message.format(limit=limits.TEXT_CHARACTERS))
    return strings


def encode_labels(labels: Any, n_records: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each record's position among them."""
    labels = np.asarray(labels, object)
    if labels.shape != (n_records,):
        raise InputError(f"Give one cause for each of the {n_records} records.")
    codes, classes = pd.factorize(pd.Series(list(labels)), sort=True)
    if (codes < 0).any():
        raise InputError(f"{(codes < 0).sum()} records have no cause. Fit on those that have one, then predict these.")
    if len(classes) == 0:
        raise InputError(tr("There is nothing to learn from: no record has a cause."))
    if len(classes) == 1:
        message = tr("Telling causes apart needs at least two of them, but every record has the cause {cause!r}.")
        raise InputError(message.format(cause=str(classes[0])))
    if len(classes) > limits.TEXT_CLASSES:
        message = tr("The records name {count:,} different causes; the limit is {limit}.")
        raise InputError(f"{message.format(count=len(classes), limit=limits.TEXT_CLASSES)} {how_to_merge()}")
    return np.asarray(classes), codes


def how_to_merge() -> str:
    return tr("To merge wordings into classes, give data.causes=FILE, a table with the columns cause and class.")
