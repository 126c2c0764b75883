"""From bytes to text: the right text, or a refusal."""

import io
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

# Each encoding with the weight of its score: most of our users' files are in the first two.
_WEIGHTS = {"gb18030": 1.5, "cp1252": 1.3, "big5hkscs": 1, "cp932": 1, "cp1251": 1, "cp1250": 0.9, "cp949": 0.5}
_UNICODE = dict.fromkeys(["utf-8", "utf-16", "utf-16-le", "utf-16-be"], 1)
_MARGIN = 1.3  # by which the best reading must lead the next
# What nobody types: control, private and rare characters, a run of accented letters, and mixed scripts in one word.
_GARBLED = re.compile(
    "[\ufffd\x80-\x9f†‡‰ƒˆ˜¤¦\ue000-\uf8ff\u3400-\u4dbf\U00020000-\U0003ffff]|[À-ÿ]{4}|[a-z][Ѐ-џ]|[а-я][Ѐ-Я]"
)
_WITH_SYMBOL = re.compile("[!-~]*[µμ°℃²±×√—][!-~]*")  # as in m/s²


def decode(raw: bytes, is_known: Callable[[str], bool] = lambda word: False) -> str:
    """The text of a file. Raises UnicodeError where the bytes do not show their encoding.

    A few words can be text in two encodings. The reading with a cell that `is_known`, such as a usual header, wins.
    """
    wide = raw[:1000].rstrip(b"\0").count(0) > len(raw[:1000]) / 20 or raw.startswith((b"\xff\xfe", b"\xfe\xff"))
    if not wide:
        with suppress(UnicodeError):
            return raw.decode("utf-8-sig")
    import chardet

    sample = raw[:20_000] if wide else _foreign_cells(raw)
    weights = _WEIGHTS | _UNICODE
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=weights, compat_names=False)
    scores = dict.fromkeys(_WEIGHTS, 0.0) | {guess["encoding"] or "utf-8": guess["confidence"] for guess in guesses}
    readings: dict[str, tuple[int, float, str]] = {}
    for encoding, score in scores.items():
        text = sample.decode(encoding, "replace")
        words = [word for word in text.split()[:200] if not word.isascii()]
        if len(_GARBLED.findall(text)) <= len(text) / 50:
            signs = int(any(is_known(word) for word in words if len(word) > 1))
            signs += sum(bool(_WITH_SYMBOL.fullmatch(word)) for word in words)
            reading = signs, score * weights.get(encoding, 1), encoding
            readings[text] = max(reading, readings.get(text, reading))
    best, second, *_ = [*sorted(readings.values(), reverse=True), (0, 0, ""), (0, 0, "")]
    if (best[0] == second[0] and best[1] <= _MARGIN * second[1]) or _is_damaged_utf8(sample):
        raise UnicodeError
    return raw.decode(best[2])


def _foreign_cells(raw: bytes) -> bytes:
    """The distinct cells that are not ASCII. Among thousands of digits, the detector would not notice them."""
    lines = islice((line for line in io.BytesIO(raw) if not line.isascii()), 2000)
    cells = (cell for line in lines for cell in re.split(rb'[\r\n,;\t"]', line) if not cell.isascii())
    return b" ".join(islice(dict.fromkeys(cells), 2000)) + b"\n"


def _is_damaged_utf8(sample: bytes) -> bool:
    """Whether much of it is UTF-8 all the same, as when files in two encodings were joined."""
    whole = [cell for cell in sample.decode("utf-8", "replace").split() if "\ufffd" not in cell]
    return sum(len(re.findall("[\u3000-\u9fff]|[А-я]{3}|[a-z][à-ÿ]", cell)) for cell in whole) > max(
        3, len(sample) / 30
    )
