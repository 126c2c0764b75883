"""From bytes to text."""

import io
import re
from itertools import islice

import chardet

# A few words can be text in two encodings. These priors then decide: most of our users' files are in the first two.
_PRIORS = {"gb18030": 1.5, "cp1252": 1.3, "big5hkscs": 1, "cp932": 1, "cp1251": 1, "cp1250": 0.9, "cp949": 0.5}
_PRIORS |= {"utf-8": 1, "utf-8-sig": 1, "utf-16": 1}


def decode(raw: bytes) -> str:
    """Raises UnicodeError where the bytes are not text in their likeliest encoding."""
    guesses = chardet.detect_all(_words(raw), ignore_threshold=True, include_encodings=_PRIORS, compat_names=False)
    best = max(guesses, key=lambda guess: guess["confidence"] * _PRIORS.get(guess["encoding"] or "", 1))
    return raw.decode(best["encoding"] or "utf-8")


def _words(raw: bytes) -> bytes:
    """The distinct cells that are not ASCII. Among thousands of digits, the detector would not notice them."""
    lines = islice((line for line in io.BytesIO(raw) if not line.isascii()), 2000)
    cells = (cell for line in lines for cell in re.split(rb'[\r\n,;\t"]', line) if not cell.isascii())
    return b" ".join(islice(dict.fromkeys(cells), 2000)) + b"\n"
