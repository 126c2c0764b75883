"""From bytes to text: the right text, or a refusal."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

# Each encoding with the weight of its score: most of our users' files are in the first two.
_WEIGHTS = {"gb18030": 1.5, "cp1252": 1.3, "big5hkscs": 1, "cp932": 1, "cp949": 1, "cp1251": 1, "cp1250": 1}
_UNICODE = dict.fromkeys(["utf-8", "utf-16", "utf-16-le", "utf-16-be"], 1)
_MARGIN = 1.3  # by which the best reading must lead the next
# What nobody types: control, private and very rare characters, and Latin or capitals inside a Cyrillic word.
_GARBLED = re.compile("[\x80-\x9f\ue000-\uf8ff\u3400-\u4dbf\U00020000-\U0003ffff]|[a-z][а-я]|[а-я][Ѐ-Я]")


def decode(raw: bytes, is_known: Callable[[str], bool] = lambda word: False) -> str:
    """The text of a file. Raises UnicodeError where the bytes do not show their encoding.

    A few words can be text in two encodings. The reading with a cell that `is_known`, such as a usual header, wins.
    """
    wide = b"\0" in raw[:1000] or raw.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not wide:
        with suppress(UnicodeError):
            return raw.decode("utf-8-sig")
    import chardet

    sample = raw[:20_000] if wide else _foreign_cells(raw)
    weights = _WEIGHTS | _UNICODE
    readings = {}
    for guess in chardet.detect_all(sample, ignore_threshold=True, include_encodings=weights, compat_names=False):
        encoding = guess["encoding"] or ("utf-8" if wide else "cp1252")
        text = sample.decode(encoding, "replace")
        words = [word for word in text.split() if len(word) > 1 and not word.isascii()]
        merit = any(map(is_known, words[:200])), guess["confidence"] * weights.get(encoding, 1)
        if len(_GARBLED.findall(text)) <= len(text) / 50:
            readings.setdefault(text, (*merit, encoding))
    ranked = sorted(readings.values(), reverse=True)
    if not ranked or (len(ranked) > 1 and ranked[0][0] == ranked[1][0] and ranked[0][1] < _MARGIN * ranked[1][1]):
        raise UnicodeError
    if _is_damaged_utf8(sample):
        raise UnicodeError
    return raw.decode(ranked[0][2])


def _foreign_cells(raw: bytes) -> bytes:
    """The distinct cells that are not ASCII. Among thousands of digits, the detector would not notice them."""
    lines = islice((line for line in io.BytesIO(raw) if not line.isascii()), 2000)
    cells = (cell for line in lines for cell in re.split(rb'[\r\n,;\t"]', line) if not cell.isascii())
    return b" ".join(islice(dict.fromkeys(cells), 2000))


def _is_damaged_utf8(sample: bytes) -> bool:
    """Whether much of it is UTF-8 all the same, as when files in two encodings were joined."""
    whole = [cell for cell in sample.decode("utf-8", "replace").split() if "\ufffd" not in cell]
    return sum(len(re.findall("[\u3000-\u9fff]|[А-я]{3}|[a-z][à-ÿ]", cell)) for cell in whole) > max(
        3, len(sample) / 30
    )
