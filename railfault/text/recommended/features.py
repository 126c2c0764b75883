"""The recommended model's features: words, pieces of words and pairs of nearby words, hashed to 32 bits."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from railfault.text.data.checks import HAN, normalise
from railfault.text.recommended.negation import Negation

SPACE, PUNCTUATION, LETTER, DIGIT, CHINESE = range(5)  # kinds of character
PIECE, PAIR, WORD, DENIED = range(4)  # kinds of feature, kept in a hash's last two bits
PIECE_LETTERS = 4
STEM_LETTERS = 5  # by which a word is known in a pair
REACH = 3  # a pair is at most this many tokens apart
BATCH = 200_000  # characters scanned at a time
_BASE = 0x9E3779B97F4A7C15  # odd, so that it has an inverse modulo 2**64


class Scan(NamedTuple):
    """A batch of records. A token is a word, a number or one Chinese character."""

    text: str  # the normalised records, joined
    spans: np.ndarray  # tokens x (start, stop) in `text`
    token_starts: np.ndarray  # each record's first token
    hashes: np.ndarray  # each record's distinct features
    sources: np.ndarray  # features x the two tokens that each came from
    starts: np.ndarray  # each record's first feature


def scan(texts: list[str], negation: Negation) -> Iterator[Scan]:
    """The records' features, in batches of bounded size."""
    batch_of = np.cumsum([len(text) + 1 for text in texts]) // BATCH
    edges = [0, *(np.flatnonzero(np.diff(batch_of)) + 1), len(texts)]
    for first, last in pairwise(edges):
        yield _scan([normalise(text) + "\n" for text in texts[first:last]], negation)


def _scan(texts: list[str], negation: Negation) -> Scan:
    text = "".join(texts)
    offsets = np.cumsum([0, *map(len, texts)])
    denied = np.zeros(len(text), bool)
    for offset, each in zip(offsets, texts):
        for start, stop in negation.spans(each):
            denied[offset + start : offset + stop] = True
    codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
    kinds = np.bincount(codes)
    kinds[kinds > 0] = [_kind(chr(code)) for code in np.flatnonzero(kinds)]
    kinds = kinds[codes]
    spans = _tokens(kinds)
    token_starts = np.searchsorted(spans[:, 0], offsets)
    record = np.repeat(np.arange(len(texts)), np.diff(token_starts))
    denied = denied[spans[:, 0]]

    hashes, sources = [], []
    for kind, values, left, right in _features(codes, kinds, spans):
        # Denied wording gets features of its own, so it never counts as the symptom that it names.
        together = (record[left] == record[right]) & (denied[left] == denied[right])
        bits = np.where(denied[left], DENIED, kind).astype(np.uint64)
        hashes.append((_mix(values, kind) >> 34 << 2 | bits)[together])
        sources.append(np.column_stack([left, right])[together])
    source = np.concatenate(sources)
    keys, firsts = np.unique(record[source[:, 0]].astype(np.uint64) << 32 | np.concatenate(hashes), return_index=True)
    starts = np.searchsorted(keys >> 32, np.arange(len(texts) + 1, dtype=np.uint64))
    return Scan(text, spans, token_starts, keys.astype(np.uint32), source[firsts], starts)


def _kind(character: str) -> int:
    if re.match(f"[{HAN}]", character):
        return CHINESE
    if character.isalnum():
        return LETTER if character.isalpha() else DIGIT
    return SPACE if character == " " else PUNCTUATION


def _tokens(kinds: np.ndarray) -> np.ndarray:
    edges = np.flatnonzero((np.diff(kinds, prepend=SPACE) != 0) | (kinds == CHINESE))
    spans = np.column_stack([edges[:-1], edges[1:]])
    return spans[kinds[spans[:, 0]] >= LETTER]


def _features(
    codes: np.ndarray, kinds: np.ndarray, spans: np.ndarray
) -> Iterator[tuple[int, np.ndarray, np.ndarray, np.ndarray]]:
    """Each family of features: its kind, their hashes, and the first and last token of each."""
    substring = _SubstringHash(codes)
    start, stop = spans.T
    kind = kinds[start]
    token = np.arange(len(spans))

    # A number is read with the letters before it, as in the fault code E101.
    code = (kind == DIGIT) & (kinds[start - 1] == LETTER)
    whole = substring(start[token - code], stop)
    word = (kind == LETTER) | code
    yield WORD, whole[word], (token - code)[word], token[word]
    yield PIECE, whole[~word], token[~word], token[~word]

    # Two Chinese characters in a row stand in for a word, unless punctuation parts them.
    second = token[1:][(kind[1:] == CHINESE) & (kind[:-1] == CHINESE)]
    second = second[kinds[stop[second - 1]] != PUNCTUATION]
    yield WORD, _mix(whole[second - 1], 0) + whole[second], second - 1, second

    # The first and the last piece overhang the word by one place, which marks them as its ends.
    counts = np.where(kind == LETTER, stop - start + 3 - PIECE_LETTERS, 0)
    counts[counts < 2] = 0
    owner = np.repeat(token, counts)
    place = np.arange(len(owner)) - np.repeat(np.cumsum(counts) - counts, counts)
    left = start[owner] + place - 1
    pieces = substring(np.maximum(left, start[owner]), np.minimum(left + PIECE_LETTERS, stop[owner]))
    yield PIECE, _mix(pieces, 1) + (place == 0), owner, owner

    # A pair has no order, and all numbers are alike in it.
    stem = _mix(substring(start, np.where(kind == DIGIT, start, np.minimum(start + STEM_LETTERS, stop))), 2)
    for distance in range(1, REACH + 1):
        yield PAIR, stem[:-distance] + stem[distance:], token[:-distance], token[distance:]


class _SubstringHash:
    """Rabin and Karp's polynomial hash of any substrings, from prefix sums modulo 2**64."""

    def __init__(self, codes: np.ndarray) -> None:
        powers = np.cumprod(np.full(len(codes), _BASE, np.uint64))
        self.inverses = np.cumprod(np.full(len(codes), pow(_BASE, -1, 2**64), np.uint64))
        self.sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(codes * powers)])

    def __call__(self, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return (self.sums[stop] - self.sums[start]) * self.inverses[start]


def _mix(values: np.ndarray, salt: int) -> np.ndarray:
    """Scramble hashes as SplitMix64 does, so that sums of them collide only by chance."""
    values = (values + np.uint64(salt + 1)) * np.uint64(_BASE)
    values = (values ^ values >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    return values ^ values >> 27
