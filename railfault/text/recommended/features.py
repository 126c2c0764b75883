"""The recommended model's features: pieces of words and pairs of nearby words, hashed to 32 bits."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from railfault.compiled import jit
from railfault.text.data.checks import HAN, normalise

SPACE, LETTER, DIGIT, CHINESE = range(4)
PIECE = 4  # letters in a piece of a word
STEM = 5  # letters by which a word is known in a pair
REACH = 3  # a pair is at most this many tokens apart
BATCH = 500_000  # characters scanned at a time


class Scan(NamedTuple):
    """A batch of records. A token is a word, a number or one Chinese character."""

    text: str  # the normalised records, joined
    spans: np.ndarray  # tokens x (start, stop) in `text`
    token_starts: np.ndarray  # each record's first token
    hashes: np.ndarray  # each record's distinct features; odd ones are pairs
    sources: np.ndarray  # features x the two tokens that each came from
    starts: np.ndarray  # each record's first feature


def scan(texts: list[str]) -> Iterator[Scan]:
    """The records' features, in batches of bounded size."""
    batch_of = np.cumsum([len(text) + 1 for text in texts]) // BATCH
    edges = [0, *(np.flatnonzero(np.diff(batch_of)) + 1), len(texts)]
    for first, last in pairwise(edges):
        plain = [normalise(text) + " " for text in texts[first:last]]
        text = "".join(plain)
        codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
        kinds = np.bincount(codes)
        kinds[kinds > 0] = [_kind(chr(code)) for code in np.flatnonzero(kinds)]
        kinds = kinds[codes]
        spans = _tokens(kinds)
        token_starts = np.searchsorted(spans[:, 0], np.cumsum([0, *map(len, plain)]))
        yield Scan(text, spans, token_starts, *_features(codes, kinds, spans, token_starts))


def _kind(character: str) -> int:
    if re.match(f"[{HAN}]", character):
        return CHINESE
    return LETTER if character.isalpha() else DIGIT if character.isalnum() else SPACE


def _tokens(kinds: np.ndarray) -> np.ndarray:
    edges = np.flatnonzero((np.diff(kinds, prepend=SPACE) != 0) | (kinds == CHINESE))
    spans = np.column_stack([edges[:-1], edges[1:]])
    return spans[kinds[spans[:, 0]] != SPACE]


@jit
def _mix(state: int, value: int) -> int:
    mixed = (np.uint64(state) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15) ^ np.uint64(value)
    mixed *= np.uint64(0xBF58476D1CE4E5B9)
    return np.int64((mixed ^ mixed >> np.uint64(32)) >> np.uint64(1))  # type: ignore[return-value]


@jit
def _hash(codes: np.ndarray, start: int, stop: int, state: int) -> int:
    for position in range(start, stop):
        state = _mix(state, codes[position])
    return state


@jit
def _features(
    codes: np.ndarray, kinds: np.ndarray, spans: np.ndarray, token_starts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    hashes = np.empty(len(codes) + (REACH + 2) * len(spans), np.uint32)
    sources = np.empty((len(hashes), 2), np.int32)
    starts = np.zeros(len(token_starts), np.int64)
    stems = np.zeros(len(spans), np.int64)  # all numbers share the stem 0
    count = 0
    for record in range(len(token_starts) - 1):
        first = token_starts[record]
        for token in range(first, token_starts[record + 1]):
            start, stop = spans[token]
            kind, begun = kinds[start], count
            joined = token > first and spans[token - 1, 1] == start
            # A number is read with the letters before it, as in the fault code E101.
            code = kind == DIGIT and joined and kinds[start - 1] == LETTER
            hashes[count] = _hash(codes, spans[token - code, 0], stop, 1) << 1
            count += 1
            if kind == CHINESE and token > first and kinds[spans[token - 1, 0]] == CHINESE:
                hashes[count] = _hash(codes, start, stop, stems[token - 1]) << 1
                count += 1
            if kind == LETTER and stop - start >= PIECE - 1:
                for left in range(start - 1, stop - PIECE + 2):  # the first and last piece overhang the word
                    hashes[count] = _hash(codes, max(left, start), min(left + PIECE, stop), 2 + (left < start)) << 1
                    count += 1
            sources[begun:count] = token
            if kind == CHINESE:
                sources[begun + 1 : count, 0] = token - 1
            if kind != DIGIT:
                stems[token] = _hash(codes, start, min(start + STEM, stop), 4)
            for other in range(max(first, token - REACH), token):
                hashes[count] = _mix(min(stems[other], stems[token]), max(stems[other], stems[token])) << 1 | 1
                sources[count, 0], sources[count, 1] = other, token
                count += 1
        count = starts[record + 1] = _drop_repeats(hashes, sources, starts[record], count)
    return hashes[:count], sources[:count], starts


@jit
def _drop_repeats(hashes: np.ndarray, sources: np.ndarray, start: int, stop: int) -> int:
    """Keep the first of equal features, in place, and return the new stop."""
    seen = np.full(2 * (stop - start) + 1, -1, np.int64)
    count = start
    for position in range(start, stop):
        slot = np.int64(hashes[position]) * len(seen) >> 32
        while seen[slot] >= 0 and seen[slot] != hashes[position]:
            slot = (slot + 1) % len(seen)
        if seen[slot] < 0:
            seen[slot] = hashes[count] = hashes[position]
            sources[count, 0], sources[count, 1] = sources[position, 0], sources[position, 1]
            count += 1
    return count
